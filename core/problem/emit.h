/* How each state becomes an output, or joins the partial that is there. */
#ifndef WF_CORE_PROBLEM_EMIT_H
#define WF_CORE_PROBLEM_EMIT_H

#include "core/exact/prefix.h"
#include "core/problem/order.h"
#include "core/problem/partial.h"
#include "core/problem/statistic.h"

WF_OUT_OF_LINE wf_ball wf_ball_over_count(wf_ball b, int64_t count)
{
    if (count >> WF_FRACTION_BITS)
        b.error = wf_infinity();
    return wf_ball_divide(b, (double)count);
}

/* Sets *result and returns true, unless the exact pass is needed. `moments` restates the recipe's
 * state, as a constant that spares a kernel the code that it cannot need. */
WF_INLINE bool wf_round_estimate(const wf_recipe *r, wf_estimate e, bool moments, double *result)
{
    if (moments)
        e.sum = wf_ball_over_count(wf_ball_spread(e.sum, e.squares, (double)e.count), e.count);
    if (moments || r->finish == WF_FINISH_MEAN) {
        e.nan |= e.count <= r->ddof;
        e.sum = wf_ball_over_count(e.sum, e.count - r->ddof);
    }
    if (r->finish == (moments ? WF_FINISH_DEVIATION : WF_FINISH_ROOT))
        e.sum = wf_ball_root(e.sum);
    *result = wf_nan();
    return e.nan || wf_ball_round(e.sum, r->out_type, result);
}

/* wf_round_estimate for a sum whose ball is 2^(2 * WF_LIFT) too large, and not empty. */
static inline bool wf_round_lifted(const wf_recipe *r, wf_ball sum, int64_t count, double *result)
{
    const bool root = r->finish == WF_FINISH_ROOT;
    sum = r->finish == WF_FINISH_MEAN ? wf_ball_over_count(sum, count)
          : root                      ? wf_ball_root(sum)
                                      : sum;
    return r->out_type == WF_F64 && wf_ball_round_lifted(sum, root ? WF_LIFT : 2 * WF_LIFT, result);
}

/* Writes the output and returns true, unless the exact pass is needed. */
WF_INLINE bool wf_emit_estimate(const wf_problem *p, int64_t output, wf_estimate e, bool moments)
{
    const wf_recipe *r = &p->recipe;
    const void *initial = moments ? NULL : wf_initial_of(p, WF_OPERAND_OUT, output);
    char *out = wf_output_at(p, WF_OPERAND_OUT, output);
    double result;
    if (p->kind == WF_KIND_ESTIMATES) {
        for (int k = 0; k <= moments; k++) {
            const wf_bounded_sum sum = {k ? e.squares : e.sum, e.nan ? -1 : e.count, 0};
            ((wf_bounded_sum *)out)[k] = sum;
        }
        return true;
    }
    if (initial)
        wf_ball_add(&e.sum, wf_load_float(initial, r->out_type));
    if (!wf_round_estimate(r, e, moments, &result))
        return false;
    wf_store_float(out, r->out_type, result);
    return true;
}

/* Likewise, where `sum` is that of the terms that are not finite, or the initial value is not. The
 * finite terms no longer matter to a result, though they do to a partial. */
WF_INLINE bool wf_emit_non_finite(const wf_problem *p, int64_t output, wf_estimate e, double sum)
{
    const bool moments = p->recipe.state == WF_STATE_MOMENTS;
    e.nan = true;
    if (p->kind != WF_KIND_REDUCTION)
        return p->kind == WF_KIND_ESTIMATES && sum != sum &&
               wf_emit_estimate(p, output, e, moments);
    const void *initial = wf_initial_of(p, WF_OPERAND_OUT, output);
    sum += initial ? wf_load_float(initial, p->recipe.out_type) : 0;
    wf_store_float(wf_output_at(p, WF_OPERAND_OUT, output), p->recipe.out_type,
                   moments ? wf_nan() : sum);
    return true;
}

/* Likewise for a statistic, of any kind but WF_KIND_PARTIALS. */
WF_INLINE bool wf_emit_statistic(const wf_problem *p, int64_t output, const wf_statistics *s)
{
    const wf_recipe *r = &p->recipe;
    char *out = wf_output_at(p, WF_OPERAND_OUT, output);
    double result;
    if (p->kind == WF_KIND_ESTIMATES) {
        const bool nan =
            s->non_finite != 0 && (r->finish != WF_FINISH_MEAN || s->non_finite != s->non_finite);
        WF_ROLLED
        for (int k = 0; k < r->sums; k++) {
            wf_bounded_sum sum = {s->sum[k], nan ? -1 : s->count, 0};
            sum.ball.error += s->non_finite == 0 ? 0 : wf_infinity();
            ((wf_bounded_sum *)out)[k] = sum;
        }
        return true;
    }
    if (!wf_round_statistic(r, s, &result))
        return false;
    wf_store_float(out, r->out_type, result);
    return true;
}

/* Writes an output of WF_KIND_ESTIMATES from exact sums, which are used up. */
WF_INLINE void wf_emit_extracted(const wf_problem *p, int64_t output, wf_accumulator *acc,
                                 uint32_t *room)
{
    wf_bounded_sum *out = (wf_bounded_sum *)wf_output_at(p, WF_OPERAND_OUT, output);
    WF_ROLLED
    for (int k = 0; k < wf_sums_of(&p->recipe); k++) {
        out[k].count = acc->word[WF_ACC_NANS] ? -1 : acc->word[WF_ACC_COUNT];
        out[k].lifted = 0;
        out[k].ball = wf_prefix_extract(&acc[k], room);
    }
}

/* `acc` is one accumulator, or two for moments. `room` is WF_SUM_ROOM digits,
 * or WF_MOMENTS_ROOM. */
WF_INLINE double wf_round_sums(const wf_recipe *r, const wf_accumulator *acc, uint32_t *room,
                               bool moments)
{
    return moments ? wf_superacc_round_moments(acc, r->finish, r->ddof, r->out_type, room)
                   : wf_superacc_round(acc, r->finish, r->out_type, room);
}

/* Writes that result, with its initial value. `acc` is used up. */
WF_INLINE void wf_emit_rounded(const wf_problem *p, int64_t output, wf_accumulator *acc,
                               uint32_t *room, bool moments)
{
    const wf_recipe *r = &p->recipe;
    const void *initial = moments ? NULL : wf_initial_of(p, WF_OPERAND_OUT, output);
    if (initial)
        wf_superacc_add(acc, wf_load_float(initial, r->out_type));
    wf_store_float(wf_output_at(p, WF_OPERAND_OUT, output), r->out_type,
                   wf_round_sums(r, acc, room, moments));
}

/* Likewise for any summed state, and a problem of any kind but a scan. A statistic needs
 * WF_WIDE_ROOM digits. */
WF_INLINE void wf_emit_exact(const wf_problem *p, int64_t output, wf_accumulator *acc,
                             uint32_t *room)
{
    const bool moments = p->recipe.state == WF_STATE_MOMENTS;
    if (p->kind == WF_KIND_ESTIMATES)
        wf_emit_extracted(p, output, acc, room);
    else if (p->kind == WF_KIND_REDUCTION && p->recipe.state == WF_STATE_STATISTIC)
        wf_store_float(wf_output_at(p, WF_OPERAND_OUT, output), p->recipe.out_type,
                       wf_round_statistic_exactly(&p->recipe, acc, room));
    else if (p->kind == WF_KIND_REDUCTION)
        wf_emit_rounded(p, output, acc, room, moments);
    for (int k = 0; p->kind == WF_KIND_PARTIALS && k < wf_sums_of(&p->recipe); k++)
        wf_detail_merge((wf_accumulator *)wf_output_at(p, WF_OPERAND_OUT, output) + k, acc + k, 1);
}

/* The key of the result of a minimum or a maximum. `initial` may be NULL. */
WF_INLINE uint64_t wf_result_key(const wf_recipe *r, wf_extreme e, const void *initial)
{
    if (e.index == WF_NO_INDEX)
        e.high = r->zero_when_empty ? wf_key_of_float(0, false) : wf_identity_key(r);
    else if (r->term != WF_TERM_VALUE)
        e.high = wf_key_of_float(wf_round_key(e, r), r->minimum);
    return initial ? wf_combine_words(WF_COMBINE_MAX, e.high, wf_key_at(initial, r->out_type, r))
                   : e.high;
}

WF_INLINE int64_t wf_result_index(wf_extreme e)
{
    return e.index == WF_NO_INDEX ? -1 : e.index;
}

WF_INLINE void wf_emit_extreme(const wf_problem *p, int64_t output, wf_extreme e)
{
    const wf_recipe *r = &p->recipe;
    char *out = wf_output_at(p, WF_OPERAND_OUT, output);
    if (p->kind == WF_KIND_PARTIALS)
        *(wf_extreme *)out = wf_extreme_merge(*(wf_extreme *)out, e);
    else if (r->finish == WF_FINISH_INDEX)
        *(int64_t *)out = wf_result_index(e);
    else
        wf_store_key(out, wf_result_key(r, e, wf_initial_of(p, WF_OPERAND_OUT, output)), r);
}

/* An integer state with its initial value, which may be NULL. */
WF_INLINE uint64_t wf_result_word(const wf_recipe *r, uint64_t x, const void *initial)
{
    return initial ? wf_combine_words(r->combine, x, wf_load_integer(initial, r->out_type)) : x;
}

WF_INLINE void wf_store_word(void *out, uint64_t x, const wf_recipe *r)
{
    if (r->finish != WF_FINISH_VALUE)
        x = (x == 0) == (r->finish == WF_FINISH_IS_ZERO);
    wf_store_integer(out, r->out_type, x);
}

WF_INLINE void wf_emit_integer(const wf_problem *p, int64_t output, uint64_t x)
{
    const wf_recipe *r = &p->recipe;
    char *out = wf_output_at(p, WF_OPERAND_OUT, output);
    if (p->kind == WF_KIND_PARTIALS)
        *(uint64_t *)out = wf_combine_words(r->combine, *(uint64_t *)out, x);
    else
        wf_store_word(out, wf_result_word(r, x, wf_initial_of(p, WF_OPERAND_OUT, output)), r);
}

WF_INLINE void wf_emit_product(const wf_problem *p, int64_t output, wf_scaled x)
{
    const wf_type type = p->recipe.out_type;
    char *out = wf_output_at(p, WF_OPERAND_OUT, output);
    if (p->kind == WF_KIND_PARTIALS) {
        wf_tree_push((wf_tree *)out, x, p->length);
        return;
    }
    const void *initial = wf_initial_of(p, WF_OPERAND_OUT, output);
    if (initial)
        x = wf_scaled_multiply(x, wf_scaled_of(wf_load_float(initial, type)));
    wf_store_float(out, type, wf_scaled_round(x, type));
}

#endif
