/* Complex dots, with the two parts of each result in neighbouring lanes. The lanes then read the
 * numbers as they lie, and each finds the other half of its factors next door. Threads
 * and groups take outputs in even numbers, so no pair is split. */
#include "backends/cpu/group.h"

/* The dimension that counts the parts, or 0. */
static int find_parts(const wf_problem *p)
{
    if (!wf_is_plain_complex_dot(p) || p->offsets || p->kind == WF_KIND_PARTIALS)
        return 0;
    for (int d = p->reduced; d < p->rank; d++)
        if (p->dim[d].stride[WF_INDEX_STRIDE] && p->dim[d].extent == 2)
            return d;
    return 0;
}

/* Makes each part a dot of reals, and keeps the outputs in their order. */
static void spread_parts(wf_problem *p)
{
    wf_dim *parts = &p->dim[p->reduced];
    const int size = wf_size_of(p->recipe.type);
    p->recipe.components = 1;
    p->features &= ~(unsigned)WF_HAS_COMPONENTS;
    p->bytes[WF_OPERAND_X] = parts->stride[WF_OPERAND_X] = size;
    p->bytes[WF_OPERAND_Y] = parts->stride[WF_OPERAND_Y] = size;
    parts->stride[WF_INDEX_STRIDE] =
        p->initial != WF_INITIAL_NONE && p->initial != WF_INITIAL_IN_PLACE;
    bool continues = p->rank > p->reduced + 1;
    for (int operand = 0; continues && operand <= WF_INDEX_STRIDE; operand++)
        continues = parts[1].stride[operand] == 2 * parts->stride[operand];
    if (!continues)
        return;
    parts->extent *= parts[1].extent;
    memmove(parts + 1, parts + 2, (size_t)(--p->rank - p->reduced - 1) * sizeof *parts);
}

/* Not inlined, for the sake of the stack. */
__attribute__((noinline)) static wf_status reduce_pairs(wf_cpu_call *call, int parts)
{
    const wf_problem *p = call->problem;
    wf_problem unpaired = *p;
    wf_dim *kept = &unpaired.dim[p->reduced];
    memmove(kept + 1, kept, (size_t)(parts - p->reduced) * sizeof *kept);
    *kept = p->dim[parts];
    wf_problem paired = unpaired;
    spread_parts(&paired);
    if (wf_folds_in_lanes(&paired)) {
        call->problem = &paired;
        call->unpaired = &unpaired;
    }
    const wf_status status = wf_share_reduction(call);
    call->problem = p;
    call->unpaired = NULL;
    return status;
}

wf_status wf_cpu_reduce(wf_cpu_call *call)
{
    const int parts = find_parts(call->problem);
    return parts ? reduce_pairs(call, parts) : wf_share_reduction(call);
}
