/* Finishes outputs whose sums share a read (statistic.h), a group at a time. */
#include "backends/cpu/output.h"
#include "core/problem/summary.h"

/* Returns whether the entry is decided in every lane. */
static bool round_entry(const wf_grouping *how, const wf_recipe *r, const wf_states *states,
                        int lanes, wf_results *to)
{
    const wf_cpu_kernels *kernels = how->call->kernels;
    if (wf_is_half(r->out_type))
        return false;
    if (r->state == WF_STATE_EXTREME)
        kernels->round_bounds(r, states, lanes, to);
    for (int k = 0; r->state == WF_STATE_INTEGER && k < lanes; k++)
        ((int64_t *)to->value)[k] = wf_count_of_lane(states, k);
    const unsigned met = wf_is_summed(r) ? kernels->round_sums(r, states, lanes, NULL, to) : 0;
    return !(met & WF_MET_UNDECIDED) && (!met || wf_lanes_kept_in_range(how));
}

/* Returns a bit for each entry that it has not written. The states are used up. */
static unsigned write_entries(const wf_grouping *how, const wf_group *g, wf_states *states)
{
    const wf_problem *p = how->call->problem;
    const wf_block first = wf_group_block(p, g, WF_OPERAND_OUT, 0);
    const int64_t lane = first.lane / p->bytes[WF_OPERAND_OUT],
                  run = first.run / p->bytes[WF_OPERAND_OUT];
    unsigned left = (1u << p->entries) - 1;
    wf_results results;
    /* Sums of squares come last, and take the place of the values' sums and of the bounds. */
    for (int squares = 0; squares < 2 && left; squares++) {
        if (squares)
            states->balls[0] = states->balls[1];
        for (int k = 0; k < p->entries; k++) {
            const wf_summary_entry *e = &p->entry[k];
            const wf_recipe r = wf_recipe_of_entry(p, e);
            const int size = wf_size_of(e->type);
            if ((e->term == WF_TERM_SQUARE) != squares ||
                !round_entry(how, &r, states, wf_group_size(g), &results))
                continue;
            wf_group_store(how, g,
                           (wf_block){wf_entry_at(p, e, g->first), lane * size, run * size, 0},
                           size, results.value, 1, 0);
            left &= ~(1u << k);
        }
    }
    return left;
}

/* Not inlined, for the sake of the stack. */
__attribute__((noinline)) static unsigned summarize_lanes(const wf_grouping *how, const wf_group *g,
                                                          wf_range range)
{
    wf_states states;
    wf_fold_lanes(how, g, range, wf_usual_pass(how->call->problem), &states);
    return write_entries(how, g, &states);
}

/* An entry that stays undecided in any lane is taken again alone, since it then has all the further
 * passes of its state. */
__attribute__((noinline)) static void reduce_entry(wf_cpu_call *call, int k, const wf_group *g,
                                                   wf_range range, const uint8_t *alone)
{
    wf_problem entry;
    wf_cpu_call own = {.state = call->state, .problem = &entry, .kernels = call->kernels};
    wf_grouping how;
    wf_problem_of_entry(&entry, call->problem, k);
    wf_grouping_init(&how, &own);
    WF_ASSERT(how.in_lanes && wf_group_size(g) <= how.most_lanes);
    wf_reduce_group(&how, g, range, alone);
    if (atomic_load_explicit(&own.took_exact_pass, memory_order_relaxed))
        wf_cpu_note(&call->took_exact_pass);
}

void wf_summarize_group(wf_grouping *how, const wf_group *g, wf_range range, const uint8_t *alone)
{
    for (unsigned left = summarize_lanes(how, g, range); left; left &= left - 1)
        reduce_entry(how->call, __builtin_ctz(left), g, range, alone);
    for (int k = 0; alone && k < wf_group_size(g); k++)
        if (alone[k])
            wf_reduce_one(how->call, g->first + k);
}

/* Returns false if a sum is not finite, or has outliers. */
static bool set_lane(const wf_problem *p, wf_states *states, int lane, const wf_folded *folded)
{
    const wf_recipe *r = &p->recipe;
    const wf_statistics *s = &folded->statistics;
    bool plain = (p->entries ? folded->non_finite : s->non_finite) == 0;
    for (int k = 0; k < wf_sums_of(r); k++) {
        const wf_ball b = !p->entries ? s->sum[k]
                          : k         ? folded->estimate.squares
                                      : folded->estimate.sum;
        const bool outliers = k && k == r->outlier_sum;
        plain &= outliers ? wf_ball_is_zero(b) : wf_is_finite(b.high);
        if (outliers)
            break;
        wf_balls *to = wf_balls_of(states, k);
        to->high[lane] = b.high;
        to->low[lane] = b.low;
        to->error[lane] = b.error;
    }
    for (int k = 0; k < wf_bounded_operands(p); k++) {
        const wf_bounds b = p->entries ? folded->extremes : folded->bounds[k];
        wf_bounds_of(states, k)->least[lane] = b.least;
        wf_bounds_of(states, k)->greatest[lane] = b.greatest;
        wf_bounds_of(states, k)->zeros[lane] = 0;
    }
    states->dropped[lane] = states->rows - (p->entries ? folded->estimate.count : s->count);
    return plain;
}

__attribute__((noinline)) bool wf_emit_together(const wf_grouping *how, const wf_group *g,
                                                const wf_folded *folded)
{
    enum { GRAIN = WF_WIDEST_VECTOR / sizeof(double) };
    const wf_problem *p = how->call->problem;
    const int count = wf_group_size(g);
    wf_states states;
    states.rows = p->length;
    states.filtered = states.bounded = true;
    for (int lane = 0; lane < count || lane % GRAIN; lane++)
        if (!set_lane(p, &states, lane, &folded[wf_imin(lane, count - 1)]))
            return false;
    if (p->entries)
        return !write_entries(how, g, &states);
    wf_results results;
    if (how->call->kernels->round_statistics(&p->recipe, &states, count, NULL, false, &results))
        return false;
    wf_group_store(how, g, wf_group_block(p, g, WF_OPERAND_OUT, 0), wf_size_of(p->recipe.out_type),
                   results.value, 1, 0);
    return true;
}
