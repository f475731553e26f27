#include "core/run/fuse.h"
#include "core/problem/summary.h"

static bool is_plain_dot(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    return !p->scatters && r->state == WF_STATE_SUM && r->term == WF_TERM_PRODUCT &&
           r->finish == WF_FINISH_VALUE && wf_has_only(p, WF_BARE | WF_HAS_Y) && p->rank == 2 &&
           p->outputs == 1 && wf_is_dense(p);
}

/* A result wider than the data would show how roughly a summary keeps the squares of floats. */
static bool is_entry(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    const bool extreme = r->state == WF_STATE_EXTREME;
    const wf_kind unfinished = wf_is_summed(r) ? WF_KIND_ESTIMATES : WF_KIND_PARTIALS;
    if ((p->kind != WF_KIND_REDUCTION && p->kind != unfinished) ||
        !wf_is_float(r->stored[WF_STORED_X]) || r->fast ||
        !wf_has_only(p, WF_BARE | WF_FILTERS | WF_HAS_OFFSETS | WF_HAS_CONVERSION |
                            (r->zero_when_empty ? WF_HAS_ABSOLUTE : 0)))
        return false;
    if (r->state == WF_STATE_SUM || r->state == WF_STATE_MOMENTS)
        return wf_size_of(r->out_type) <= wf_size_of(r->type);
    return extreme ? r->term == WF_TERM_VALUE && r->finish == WF_FINISH_VALUE
                   : r->term == WF_TERM_ONE;
}

bool wf_may_fuse(const wf_problem *p)
{
    return is_plain_dot(p) || is_entry(p);
}

static int64_t distance(const char *from, const char *to)
{
    return (int64_t)((uintptr_t)to - (uintptr_t)from);
}

static bool fuse_dot(wf_problem *p, const wf_problem *next)
{
    char *x = next->base[WF_OPERAND_X], *y = next->base[WF_OPERAND_Y];
    if (p->outputs == WF_MAX_FUSED || p->length != next->length || p->kind != next->kind ||
        p->recipe.type != next->recipe.type || p->recipe.out_type != next->recipe.out_type ||
        p->recipe.fast != next->recipe.fast)
        return false;
    if (!p->fused) {
        char *first_x = p->base[WF_OPERAND_X];
        if (first_x == x || first_x == y) {
            p->base[WF_OPERAND_X] = p->base[WF_OPERAND_Y];
            p->base[WF_OPERAND_Y] = first_x;
        }
        p->fused_x[0] = p->fused_out[0] = p->dim[1].stride[WF_OPERAND_Y] = 0;
    }
    if (p->base[WF_OPERAND_Y] != x && p->base[WF_OPERAND_Y] != y)
        return false;
    p->fused = true;
    p->features |= WF_HAS_FUSED;
    p->fused_x[p->outputs] = distance(p->base[WF_OPERAND_X], p->base[WF_OPERAND_Y] == y ? x : y);
    p->fused_out[p->outputs] = distance(p->base[WF_OPERAND_OUT], next->base[WF_OPERAND_OUT]);
    p->dim[1].extent = ++p->outputs;
    return true;
}

static bool reads_the_same(const wf_problem *p, const wf_problem *next)
{
    bool same = p->rank == next->rank && p->reduced == next->reduced &&
                p->offsets == next->offsets && p->offset_type == next->offset_type &&
                p->recipe.skip_nan == next->recipe.skip_nan &&
                wf_operands_of(p) == wf_operands_of(next) &&
                !memcmp(p->recipe.stored, next->recipe.stored, sizeof p->recipe.stored);
    WF_EACH_OPERAND (operand, p->features & (WF_HAS_X | WF_HAS_MASK)) {
        same &= p->base[operand] == next->base[operand];
        for (int d = 0; same && d < p->rank; d++)
            same = p->dim[d].extent == next->dim[d].extent &&
                   p->dim[d].stride[operand] == next->dim[d].stride[operand];
    }
    return same;
}

/* Of two entries with one output the later must win, so they stay apart. */
static bool writes_alike(const wf_problem *p, const wf_problem *next)
{
    const int64_t out = distance(p->base[WF_OPERAND_OUT], next->base[WF_OPERAND_OUT]);
    bool alike = out != 0;
    for (int k = 1; k < p->entries; k++)
        alike &= p->entry[k].out != out;
    for (int d = p->reduced; d < p->rank; d++)
        alike &= p->dim[d].stride[WF_OPERAND_OUT] / p->bytes[WF_OPERAND_OUT] ==
                 next->dim[d].stride[WF_OPERAND_OUT] / next->bytes[WF_OPERAND_OUT];
    return alike;
}

static void add_entry(wf_problem *p, const wf_problem *from)
{
    const wf_recipe *r = &from->recipe;
    p->entry[p->entries++] =
        (wf_summary_entry){.out = distance(p->base[WF_OPERAND_OUT], from->base[WF_OPERAND_OUT]),
                           .ddof = r->ddof,
                           .state = r->state,
                           .term = r->term,
                           .finish = r->finish,
                           .type = r->out_type,
                           .bytes = (int)from->bytes[WF_OPERAND_OUT],
                           .minimum = r->minimum,
                           .absolute = r->absolute};
}

static bool fuse_entry(wf_problem *p, const wf_problem *next)
{
    if (p->entries == WF_MAX_ENTRIES || !reads_the_same(p, next) || !writes_alike(p, next))
        return false;
    if (!p->entries) {
        const wf_summary_entry moments = {
            .state = WF_STATE_MOMENTS, .finish = WF_FINISH_VARIANCE, .type = p->recipe.type};
        add_entry(p, p);
        p->kind = p->kind == WF_KIND_PARTIALS ? WF_KIND_ESTIMATES : p->kind;
        p->recipe = wf_recipe_of_entry(p, &moments);
        p->features = (p->features & ~WF_HAS_ABSOLUTE) | WF_HAS_FUSED;
    }
    add_entry(p, next);
    return true;
}

bool wf_fuse(wf_job *held, const wf_job *job)
{
    wf_problem *p = &held->problem;
    const bool dot = p->features & WF_HAS_Y;
    if (held->backend != job->backend || held->target.id != job->target.id ||
        dot != is_plain_dot(&job->problem))
        return false;
    return dot ? fuse_dot(p, &job->problem) : fuse_entry(p, &job->problem);
}
