#include "core/problem/partial_array.h"

#include "core/base/fpenv.h"
#include "core/problem/emit.h"

void wf_partials_clear(const wf_recipe *r, void *partials, int64_t count)
{
    memset(partials, 0, (size_t)(count * wf_partial_bytes(r)));
    for (int64_t k = 0; k < count; k++) {
        if (r->state == WF_STATE_EXTREME)
            ((wf_extreme *)partials)[k] = wf_extreme_none();
        else if (r->state == WF_STATE_INTEGER)
            ((uint64_t *)partials)[k] = wf_combine_identity(r->combine);
    }
}

__attribute__((noinline)) static void finish_one(const wf_problem *p, int64_t output)
{
    void *partial = wf_output_at(p, WF_OPERAND_X, output);
    uint32_t room[WF_WIDE_ROOM];
    if (p->recipe.state == WF_STATE_EXTREME)
        wf_emit_extreme(p, output, *(wf_extreme *)partial);
    else if (p->recipe.state == WF_STATE_INTEGER)
        wf_emit_integer(p, output, *(uint64_t *)partial);
    else if (p->recipe.state == WF_STATE_PRODUCT)
        wf_emit_product(p, output, wf_tree_root(partial));
    else
        wf_emit_exact(p, output, partial, room);
}

void wf_partials_finish(const wf_problem *p)
{
    const wf_fpenv caller = wf_fpenv_enter();
    for (int64_t output = 0; output < p->outputs; output++)
        finish_one(p, output);
    wf_fpenv_leave(&caller);
}
