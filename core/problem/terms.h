/* What one position adds to each sum of a summed state, as exact products of two doubles.
 *
 * A statistic has these sums, where w is 1 if there are no weights:
 *
 *     first     w * x; for a mean, w times the term
 *     products  w * x^2; for a covariance w * x * y, and for complex parts w * (x^2 + y^2)
 *     second    w * y
 *     weights   w
 *     outliers  those products of three doubles that lie beyond an accumulator's range, scaled back
 *               into it: the huge into its upper half, and the tiny into its lower
 *
 * The first alone says what is not finite. */
#ifndef WF_CORE_PROBLEM_TERMS_H
#define WF_CORE_PROBLEM_TERMS_H

#include "core/exact/wide.h"
#include "core/problem/element.h"

enum { WF_OUTLIER_BITS = WF_MOST_SHIFTED_LIMBS * WF_ACC_LIMB_BITS };

/* The exponents at which both halves of a product of mantissas are doubles, and at which one is. */
enum {
    WF_LEAST_OF_A_PAIR = -1074 + 2 * WF_FRACTION_BITS,
    WF_MOST_OF_A_PAIR = WF_EXPONENT_BIAS - 2,
    WF_LEAST_OF_THREE = WF_LEAST_OF_A_PAIR + 1 - WF_EXPONENT_BIAS,
    WF_MOST_OF_THREE = WF_MOST_OF_A_PAIR + WF_EXPONENT_BIAS,
    WF_OUTLIER_MARGIN = 3 * (WF_FRACTION_BITS + 1) + 64 + 2 * WF_ACC_LIMB_BITS
};

WF_STATIC_ASSERT(3 * -1074 + WF_OUTLIER_BITS >= WF_LEAST_OF_THREE &&
                     3 * WF_EXPONENT_BIAS - WF_OUTLIER_BITS <= WF_MOST_OF_THREE,
                 "every outlier must be scaled into range");
WF_STATIC_ASSERT(WF_LEAST_OF_THREE + WF_OUTLIER_BITS + WF_OUTLIER_MARGIN < 0 &&
                     WF_MOST_OF_THREE - WF_OUTLIER_BITS - WF_OUTLIER_MARGIN > 0,
                 "no sum of tiny outliers, and no bit of a huge one, may come near the limb of 1");

/* A 64-bit integer is two doubles. Neither has the other sign, and one that is zero when the whole
 * is not must be left out, lest it meet an infinity. */
WF_INLINE int wf_pieces_of(wf_type type)
{
    return wf_is_integer(type) && wf_size_of(type) == 8 ? 2 : 1;
}

WF_INLINE double wf_piece_of(const wf_problem *p, const wf_row *row, int operand, int64_t i,
                             int64_t piece)
{
    const wf_type type = wf_stored_type(&p->recipe, operand);
    if (wf_pieces_of(type) == 1)
        return operand == WF_OPERAND_X ? wf_element_value(p, row, i)
                                       : wf_component(p, row, operand, i, 0);
    const uint64_t x = *(const uint64_t *)wf_component_at(p, row, operand, i, 0);
    const bool negative = wf_is_signed(type) && x & WF_SIGN_BIT;
    const uint64_t size = negative ? -x : x;
    const double part = piece ? (uint32_t)size : 0x1p32 * (uint32_t)(size >> 32);
    return negative ? -part : part;
}

/* Whether sum k of a statistic multiplies two values, besides the weight. */
WF_INLINE bool wf_sum_multiplies(const wf_recipe *r, int k)
{
    if (k && k == r->outlier_sum)
        return true;
    return r->finish == WF_FINISH_MEAN ? !k && r->term != WF_TERM_VALUE : k == WF_PRODUCT_SUM;
}

/* How many products a position adds to sum k. */
WF_INLINE int64_t wf_products_of(const wf_recipe *r, int k)
{
    if (r->state != WF_STATE_STATISTIC)
        return wf_element_products(r);
    const int x = wf_pieces_of(r->stored[WF_STORED_X]), y = wf_pieces_of(r->stored[WF_STORED_Y]);
    const int w = r->weighted ? wf_pieces_of(wf_stored_type(r, wf_weights_operand(r))) : 1;
    if (!wf_sum_multiplies(r, k))
        return (int64_t)w * (!k ? x : k == r->weight_sum ? 1 : y);
    const int64_t pairs = r->finish == WF_FINISH_MEAN  ? r->components
                          : r->term == WF_TERM_SQUARE  ? 2
                          : r->term == WF_TERM_PRODUCT ? x * y
                                                       : x * x;
    return r->weighted ? 2 * pairs * w : pairs;
}

/* No sum has more. */
WF_INLINE int64_t wf_most_products(const wf_recipe *r)
{
    return wf_imax(wf_products_of(r, 0), wf_products_of(r, wf_sums_of(r) > 1));
}

/* The j-th pair of values whose products make a statistic's second-order term. */
WF_INLINE wf_factors wf_pair_of(const wf_problem *p, const wf_row *row, int64_t i, int64_t j)
{
    const wf_recipe *r = &p->recipe;
    if (r->finish == WF_FINISH_MEAN)
        return wf_element_factors(p, row, i, j);
    const int first = r->term == WF_TERM_SQUARE && j ? WF_OPERAND_Y : WF_OPERAND_X;
    const int pieces = wf_pieces_of(r->stored[WF_STORED_X]);
    const wf_factors f = {wf_piece_of(p, row, first, i, j & (pieces - 1)),
                          wf_piece_of(p, row, r->term == WF_TERM_PRODUCT ? WF_OPERAND_Y : first, i,
                                      j >> (pieces - 1))};
    return f;
}

/* The leading or the trailing half of w * f.a, with f.b. It is nothing unless the product is an
 * outlier just if one is asked for. */
WF_INLINE wf_factors wf_weigh_pair(double w, wf_factors f, bool trailing, bool outlier)
{
    const wf_factors nothing = {0, 0}, not_finite = {w, f.a * f.b};
    const double product = w * f.a;
    if (!wf_is_finite(w) || !wf_is_finite(f.a) || !wf_is_finite(f.b))
        return trailing || outlier ? nothing : not_finite;
    if (fabs(product) >= WF_LEAST_SAFE_PRODUCT && wf_is_finite(product)) {
        f.a = trailing ? fma(w, f.a, -product) : product;
        return outlier ? nothing : f;
    }
    const wf_scaled u = wf_scaled_of(w), a = wf_scaled_of(f.a), b = wf_scaled_of(f.b);
    const int64_t exponent = u.exponent + a.exponent + b.exponent;
    const int64_t shift = exponent < WF_LEAST_OF_THREE  ? WF_OUTLIER_BITS
                          : exponent > WF_MOST_OF_THREE ? -WF_OUTLIER_BITS
                                                        : 0;
    const int64_t first =
        wf_imax(WF_LEAST_OF_A_PAIR, wf_imin((exponent + shift) / 2, WF_MOST_OF_A_PAIR));
    const double leading = u.mantissa * a.mantissa;
    f.a =
        (trailing ? fma(u.mantissa, a.mantissa, -leading) : leading) * wf_power_of_two((int)first);
    f.b = b.mantissa * wf_power_of_two((int)(exponent + shift - first));
    return outlier == (shift != 0) ? f : nothing;
}

WF_OUT_OF_LINE wf_factors wf_statistic_factors(const wf_problem *p, const wf_row *row, int64_t i,
                                               int k, int64_t j)
{
    const wf_recipe *r = &p->recipe;
    const int weights = wf_weights_operand(r);
    const int pieces = r->weighted ? wf_pieces_of(wf_stored_type(r, weights)) : 1;
    const double w = r->weighted ? wf_piece_of(p, row, weights, i, j & (pieces - 1)) : 1;
    wf_factors f = {1, w};
    if (pieces > 1 && w == 0 && wf_component(p, row, weights, i, 0) != 0)
        return f;
    j >>= pieces - 1;
    if (wf_sum_multiplies(r, k)) {
        f = wf_pair_of(p, row, i, j >> r->weighted);
        if (r->weighted)
            f = wf_weigh_pair(w, f, j & 1, k && k == r->outlier_sum);
    } else if (!k || k != r->weight_sum) {
        f.a = wf_piece_of(p, row, k ? WF_OPERAND_Y : WF_OPERAND_X, i, j);
    }
    if (k)
        return f;
    if (!wf_is_finite(w) ||
        (r->second_sum && !wf_is_finite(wf_component(p, row, WF_OPERAND_Y, i, 0))))
        f.a = wf_nan();
    return f;
}

/* The j-th product that position i adds to sum k. */
WF_INLINE wf_factors wf_factors_of(const wf_problem *p, const wf_row *row, int64_t i, int k,
                                   int64_t j)
{
    if (p->recipe.state == WF_STATE_STATISTIC)
        return wf_statistic_factors(p, row, i, k, j);
    wf_factors f = wf_element_factors(p, row, i, j);
    f.b = k ? f.a : f.b;
    return f;
}

#endif
