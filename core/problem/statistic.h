/* From a statistic's sums (core/problem/terms.h) to its result. With W the sum of the weights, or
 * the count, a mean is first / W, and the others are
 *
 *     (W * products - first * first) / (W * (W - ddof))
 *
 * but that a covariance has first * second, and complex data also takes away second * second. */
#ifndef WF_CORE_PROBLEM_STATISTIC_H
#define WF_CORE_PROBLEM_STATISTIC_H

#include "core/exact/quotient.h"
#include "core/problem/terms.h"

/* What the bounded pass learns. A pass that scales no outliers leaves their ball zero, and they
 * show in the others' errors. */
typedef struct wf_statistics {
    wf_ball sum[WF_MOST_SUMS];
    int64_t count;
    double non_finite; /* the sum of the first's terms that are, or zero */
    bool constant;     /* the numerator of a second-order result is known to be zero */
} wf_statistics;

WF_INLINE void wf_statistics_merge(wf_statistics *s, const wf_statistics *other, int sums)
{
    for (int k = 0; k < sums; k++)
        wf_ball_merge(&s->sum[k], other->sum[k]);
    s->count += other->count;
    s->non_finite += other->non_finite;
    s->constant = false;
}

/* n is not negative. */
WF_INLINE wf_ball wf_ball_of_count(int64_t n)
{
    const wf_ball b = {0x1p32 * (double)(n >> 32), (double)(n & UINT32_MAX), 0};
    return wf_ball_normalize(b);
}

WF_INLINE bool wf_is_covariance(const wf_recipe *r)
{
    return r->second_sum && r->term == WF_TERM_PRODUCT;
}

WF_INLINE wf_ball wf_numerator_of(const wf_recipe *r, const wf_statistics *s, wf_ball weight)
{
    const int terms = r->second_sum && !wf_is_covariance(r) ? 3 : 2;
    wf_ball n = {0, 0, 0};
    WF_ROLLED
    for (int step = 0; step < 2 * terms && !s->constant; step++) {
        const int t = step < terms ? step : step - terms, k = t == 2 ? r->second_sum : 0;
        const wf_ball a = t ? wf_ball_negate(wf_ball_normalize(s->sum[k])) : weight;
        const wf_ball b = wf_ball_normalize(s->sum[!t                    ? WF_PRODUCT_SUM
                                                   : wf_is_covariance(r) ? r->second_sum
                                                                         : k]);
        if (step < terms)
            wf_ball_add_leading(&n, a, b);
        else
            wf_ball_add_trailing(&n, a, b);
    }
    return wf_ball_normalize(n);
}

/* Sets *result and returns true, unless the exact pass is needed. */
WF_OUT_OF_LINE bool wf_round_statistic(const wf_recipe *r, const wf_statistics *s, double *result)
{
    const bool mean = r->finish == WF_FINISH_MEAN;
    const wf_ball weight =
        r->weighted ? wf_ball_normalize(s->sum[r->weight_sum]) : wf_ball_of_count(s->count);
    wf_ball numerator = s->sum[0], divisor = weight;
    *result = wf_nan();
    if (s->non_finite != s->non_finite || (s->non_finite != 0 && !mean) || wf_ball_is_zero(weight))
        return true;
    if (!wf_ball_is_narrow(weight))
        return false;
    if (s->non_finite != 0) {
        *result = s->non_finite * weight.high;
        return true;
    }
    if (r->outlier_sum && !wf_ball_is_zero(s->sum[r->outlier_sum]))
        return false;
    if (!mean) {
        wf_ball less = weight;
        wf_ball_merge(&less, wf_ball_negate(wf_ball_of_count(r->ddof)));
        less = wf_ball_normalize(less);
        if (!wf_ball_is_narrow(less) || less.high < 0)
            return wf_ball_is_narrow(less) || wf_ball_is_zero(less);
        numerator = wf_numerator_of(r, s, weight);
        if (!wf_ball_is_zero(numerator) && !wf_is_covariance(r) &&
            (!wf_ball_is_narrow(numerator) || numerator.high < 0))
            return wf_ball_is_narrow(numerator);
        divisor.high = divisor.low = divisor.error = 0;
        wf_ball_add_leading(&divisor, weight, less);
        wf_ball_add_trailing(&divisor, weight, less);
    }
    const wf_ball q = wf_ball_quotient(numerator, wf_ball_normalize(divisor));
    return wf_ball_round(r->finish == WF_FINISH_DEVIATION ? wf_ball_root(q) : q, r->out_type,
                         result);
}

/* The accumulators, one for each sum, are carried. `room` is WF_WIDE_ROOM digits. */
WF_OUT_OF_LINE double wf_round_statistic_exactly(const wf_recipe *r, wf_accumulator *acc,
                                                 uint32_t *room)
{
    const bool mean = r->finish == WF_FINISH_MEAN;
    const double non_finite = wf_double_of(wf_detail_non_finite(acc, wf_detail_binary64()));
    int64_t limbs[3][2];
    wf_factor sum[WF_MOST_SUMS];
    WF_ROLLED
    for (int k = 0; k < r->sums; k++) {
        wf_detail_carry(&acc[k]);
        sum[k] = wf_factor_of(&acc[k], 0, WF_ACC_LIMBS, 0);
    }
    const wf_factor weight =
        r->weighted ? sum[r->weight_sum] : wf_factor_of_count(acc->word[WF_ACC_COUNT], limbs[0]);
    const wf_factor scale = mean ? wf_factor_of_count(1, limbs[1]) : weight;
    const wf_product below[] = {{scale, weight, false},
                                {wf_factor_of_count(mean ? 0 : r->ddof, limbs[2]), weight, true}};
    const wf_detail_magnitude divisor = wf_sum_of_products(below, 2, room);
    if (divisor.low >= divisor.high || (!mean && (non_finite != 0 || divisor.negative ||
                                                  (r->weighted && !wf_factor_is_positive(weight)))))
        return wf_nan();
    if (non_finite != 0)
        return divisor.negative ? -non_finite : non_finite;

    wf_product above[5] = {{scale, sum[mean ? 0 : WF_PRODUCT_SUM], false}};
    int terms = 1;
    for (int huge = 0; r->outlier_sum && huge < 2; huge++) {
        const wf_product outliers = {
            scale,
            wf_factor_of(&acc[r->outlier_sum], huge ? WF_LIMBS_BELOW_ONE : 0,
                         huge ? (int)WF_ACC_LIMBS : (int)WF_LIMBS_BELOW_ONE,
                         huge ? WF_MOST_SHIFTED_LIMBS : -WF_MOST_SHIFTED_LIMBS),
            false};
        above[terms++] = outliers;
    }
    for (int k = 0; !mean && k < (r->second_sum && !wf_is_covariance(r) ? 2 : 1); k++) {
        const wf_product square = {sum[k ? r->second_sum : 0],
                                   sum[k || wf_is_covariance(r) ? r->second_sum : 0], true};
        above[terms++] = square;
    }
    const wf_detail_magnitude numerator = wf_sum_of_products(above, terms, room + WF_WIDE_DIGITS);
    if (numerator.low >= numerator.high)
        return 0;
    if (numerator.negative && !mean && !wf_is_covariance(r))
        return wf_nan();
    const wf_detail_unrounded q = wf_wide_quotient(&numerator, &divisor, room + 2 * WF_WIDE_DIGITS);
    return wf_round(r->finish == WF_FINISH_DEVIATION ? wf_detail_root(q) : q, r->out_type);
}

#endif
