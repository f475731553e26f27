#include "backends/cpu/output.h"
#include "core/problem/summary.h"

enum {
    LONGEST_LIFTED = 1 << 16, /* one thread does that, where a team would share the exact pass */
    /* Columns take the exact pass together, by turns over some rows, and so share cache lines. */
    EXACT_ACCUMULATORS = 16,
    EXACT_PIECE = 1024,
    LEAST_TRIED_IN_LANES = 6 /* fewer leave too many lanes empty */
};

/* Along a row, the exact pass is as quick as the bounded one on ordinary data. */
bool wf_skips_bounded_pass(const wf_problem *p)
{
    return p->kind == WF_KIND_PARTIALS && wf_is_summed(&p->recipe) &&
           (p->offsets || !wf_folds_in_lanes(p));
}

__attribute__((noinline)) void wf_cpu_emit_exact(wf_cpu_call *call, int64_t output,
                                                 wf_accumulator *acc)
{
    uint32_t room[WF_WIDE_ROOM];
    if (call->problem->entries)
        wf_emit_rounded_moments(call->problem, output, acc, room);
    else
        wf_emit_exact(call->problem, output, acc, room);
    if (call->problem->kind == WF_KIND_REDUCTION)
        wf_cpu_note(&call->took_exact_pass);
}

/* An exact estimate is as good as an exact partial. */
__attribute__((noinline)) static bool emit_as_partial(wf_cpu_call *call, int64_t output,
                                                      const wf_estimate *e)
{
    wf_accumulator acc[2];
    if (!wf_ball_is_exact(e->sum) || !wf_ball_is_exact(e->squares))
        return false;
    memset(acc, 0, sizeof acc);
    wf_prefix_gather(&acc[0], e->sum);
    wf_prefix_gather(&acc[1], e->squares);
    acc[0].word[WF_ACC_COUNT] = e->count;
    wf_cpu_emit_exact(call, output, acc);
    return true;
}

bool wf_cpu_emit_lifted(wf_cpu_call *call, int64_t output, wf_ball lifted, int64_t count)
{
    const wf_problem *p = call->problem;
    char *out = wf_output_at(p, WF_OPERAND_OUT, output);
    double result;
    if (p->kind == WF_KIND_ESTIMATES)
        *(wf_bounded_sum *)out = (wf_bounded_sum){lifted, count, 1};
    else if (wf_round_lifted(&p->recipe, lifted, count, &result))
        wf_store_float(out, p->recipe.out_type, result);
    else
        return false;
    return true;
}

__attribute__((noinline)) static bool emit_statistic(const wf_problem *p, int64_t output,
                                                     wf_folded *folded)
{
    const bool x = !wf_bounds_vary(folded->bounds[0]), y = !wf_bounds_vary(folded->bounds[1]);
    folded->statistics.constant =
        wf_bounded_operands(p) && (wf_is_covariance(&p->recipe) ? x || y : x && y);
    return p->kind != WF_KIND_PARTIALS && wf_emit_statistic(p, output, &folded->statistics);
}

static double value_of_bound(int64_t key)
{
    return wf_double_of((uint64_t)(key < 0 ? key ^ INT64_MAX : key));
}

__attribute__((noinline)) static bool emit_summary(const wf_problem *p, int64_t output,
                                                   const wf_folded *folded)
{
    wf_summary s = {folded->estimate, folded->non_finite, wf_infinity(), -wf_infinity()};
    if (s.moments.count) {
        s.least = value_of_bound(folded->extremes.least);
        s.greatest = value_of_bound(folded->extremes.greatest);
    }
    if (isunordered(s.least, s.greatest))
        s.least = s.greatest = wf_nan();
    return wf_emit_summary(p, output, &s);
}

bool wf_cpu_emit(wf_cpu_call *call, int64_t output, wf_folded *folded)
{
    const wf_problem *p = call->problem;
    wf_estimate *e = &folded->estimate;
    if (p->recipe.state == WF_STATE_STATISTIC)
        return emit_statistic(p, output, folded);
    if (p->entries)
        return emit_summary(p, output, folded);
    if (wf_is_summed(&p->recipe)) {
        if (folded->non_finite != 0)
            return wf_emit_non_finite(p, output, *e, folded->non_finite);
        if (p->kind == WF_KIND_PARTIALS)
            return emit_as_partial(call, output, e);
        e->sum = wf_ball_accepted(e->sum, wf_is_fast(p));
        if (wf_ball_is_tiny(e->sum) && wf_may_lift(p) && e->count <= LONGEST_LIFTED)
            return wf_cpu_emit_lifted(
                call, output, wf_fold_lifted(call, output, wf_range_of(p, output)), e->count);
        return wf_emit_estimate(p, output, *e, p->recipe.state == WF_STATE_MOMENTS);
    }
    if (p->recipe.state == WF_STATE_EXTREME)
        wf_emit_extreme(p, output, folded->extreme);
    else if (p->recipe.state == WF_STATE_INTEGER)
        wf_emit_integer(p, output, folded->word);
    else
        wf_emit_product(p, output, folded->product);
    return true;
}

__attribute__((noinline)) void wf_reduce_exactly(wf_cpu_call *call, int64_t first, const int *list,
                                                 int count)
{
    const wf_problem *p = call->problem;
    const int sums = wf_sums_of(&p->recipe);
    const bool by_turns = count > 1 && p->length > EXACT_PIECE && wf_is_columns(p);
    const int most = by_turns ? EXACT_ACCUMULATORS / sums : 1;
    wf_accumulator acc[EXACT_ACCUMULATORS];
    for (int n; count; count -= n, list += n) {
        const wf_range whole = wf_range_of(p, first + *list);
        const int64_t piece = by_turns ? EXACT_PIECE : whole.end - whole.begin;
        n = (int)wf_imin(count, most);
        memset(acc, 0, (size_t)(n * sums) * sizeof *acc);
        for (int64_t at = whole.begin; at < whole.end; at += piece)
            for (int k = 0; k < n; k++)
                wf_fold_exact(call, first + list[k], (wf_range){at, wf_imin(at + piece, whole.end)},
                              acc + k * sums);
        for (int k = 0; k < n; k++)
            wf_cpu_emit_exact(call, first + list[k], acc + k * sums);
    }
}

void wf_reduce_one(wf_cpu_call *call, int64_t output)
{
    const wf_problem *p = call->problem;
    wf_folded folded;
    if (p->kind != WF_KIND_PARTIALS || !wf_is_summed(&p->recipe)) {
        wf_fold(call, output, wf_range_of(p, output), &folded);
        if (wf_cpu_emit(call, output, &folded))
            return;
    }
    wf_reduce_exactly(call, output, &(int){0}, 1);
}

/* Rounding several sums costs as much as reading a row of some hundreds. */
static bool emits_together(const wf_problem *p)
{
    return wf_shares_reads(p) && p->kind == WF_KIND_REDUCTION && !p->offsets &&
           !wf_is_half(p->recipe.out_type);
}

/* Returns false if so many outputs are undecided that they are better tried again in lanes. */
__attribute__((noinline)) static bool reduce_few(const wf_grouping *how, const wf_group *g)
{
    const wf_problem *p = how->call->problem;
    wf_folded folded[WF_MOST_TALL];
    int undecided[WF_MOST_TALL], count = 0;
    wf_fold_group(how, g, wf_range_of(how->call->problem, g->first), folded);
    if (emits_together(how->call->problem) && wf_emit_together(how, g, folded))
        return true;
    for (int k = 0; k < wf_group_size(g); k++)
        if (!wf_cpu_emit(how->call, g->first + k, &folded[k]))
            undecided[count++] = k;
    if (how->in_lanes && p->kind == WF_KIND_REDUCTION && !p->entries &&
        wf_is_second_order(&p->recipe) && count >= LEAST_TRIED_IN_LANES &&
        2 * count >= wf_group_size(g))
        return false;
    wf_reduce_exactly(how->call, g->first, undecided, count);
    return true;
}

void wf_reduce_outputs(wf_cpu_call *call, wf_range outputs)
{
    const wf_problem *p = call->problem;
    wf_grouping how;
    if (p->outputs > 1)
        wf_grouping_init(&how, call);
    const bool singly = p->outputs <= 1 || wf_skips_bounded_pass(p) ||
                        (!how.in_lanes && !p->fused && !wf_is_columns(p) && !emits_together(p));
    while (outputs.begin < outputs.end) {
        if (singly) {
            wf_reduce_one(call, outputs.begin++);
        } else if (p->offsets) {
            outputs.begin += wf_reduce_segments(&how, outputs);
        } else {
            const wf_group g = wf_group_at(&how, outputs.begin, outputs.end);
            if (how.in_lanes && !wf_group_is_tall(&how, &g)) {
                wf_reduce_lanes(&how, &g);
            } else if (!reduce_few(&how, &g)) {
                wf_start_in_frame(&how);
                wf_reduce_lanes(&how, &g);
            }
            outputs.begin += wf_group_size(&g);
        }
    }
}
