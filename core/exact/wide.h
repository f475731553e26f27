/* Exact quotients of sums of products of accumulators, which are far wider than those are. */
#ifndef WF_CORE_EXACT_WIDE_H
#define WF_CORE_EXACT_WIDE_H

#include "core/exact/superaccumulator.h"

enum {
    /* How far a factor may lie above or below an accumulator's range. */
    WF_MOST_SHIFTED_LIMBS = 40,
    WF_WIDE_DIGITS = 2 * (WF_ACC_LIMBS + WF_MOST_SHIFTED_LIMBS + 1),
    WF_BITS_A_STEP = 28,              /* of a quotient; times a digit, they fit an int64_t */
    WF_WIDE_ROOM = 3 * WF_WIDE_DIGITS /* a numerator, a divisor and a remainder */
};

WF_STATIC_ASSERT((int)WF_WIDE_ROOM >= (int)WF_MOMENTS_ROOM, "this room serves any rounding");

/* The sum of limb[k] * 2^(32 * (k + shift)) over low <= k < high, in an accumulator's units. No
 * limb is beyond 2^32. */
typedef struct wf_factor {
    const int64_t *limb;
    int low, high, shift;
} wf_factor;

typedef struct wf_product {
    wf_factor a, b;
    bool negative;
} wf_product;

/* Some limbs of an accumulator that has been carried. */
WF_OUT_OF_LINE wf_factor wf_factor_of(const wf_accumulator *acc, int low, int high, int shift)
{
    wf_factor f = {acc->word + WF_ACC_FIRST_LIMB, low, high, shift};
    WF_ROLLED
    while (f.low < f.high && !f.limb[f.high - 1])
        f.high--;
    WF_ROLLED
    while (f.low < f.high && !f.limb[f.low])
        f.low++;
    return f;
}

/* n is not negative. */
WF_INLINE wf_factor wf_factor_of_count(int64_t n, int64_t limb[2])
{
    const wf_factor f = {limb, 0, 2, WF_LIMBS_BELOW_ONE};
    limb[0] = n & UINT32_MAX;
    limb[1] = n >> WF_ACC_LIMB_BITS;
    return f;
}

/* Of factors that wf_factor_of has trimmed: the highest limb outweighs the others. */
WF_INLINE bool wf_factor_is_positive(wf_factor f)
{
    return f.low < f.high && f.limb[f.high - 1] > 0;
}

/* A column at a time, in two's complement. One factor of each product may be shifted. `room` holds
 * WF_WIDE_DIGITS. */
WF_OUT_OF_LINE wf_detail_magnitude wf_sum_of_products(const wf_product *products, int count,
                                                      uint32_t *room)
{
    wf_detail_magnitude m = {room, WF_WIDE_DIGITS, 0,
                             2 * WF_ACC_LOW_EXPONENT - WF_MOST_SHIFTED_LIMBS * WF_ACC_LIMB_BITS,
                             false};
    const wf_product *const end = products + count;
    WF_ROLLED
    for (const wf_product *t = products; t < end; t++) {
        const int shift = t->a.shift + t->b.shift + WF_MOST_SHIFTED_LIMBS;
        if (t->a.low == t->a.high || t->b.low == t->b.high)
            continue;
        m.low = (int)wf_imin(m.low, t->a.low + t->b.low + shift);
        m.high = (int)wf_imax(m.high, t->a.high + t->b.high + shift + 1);
    }
    __extension__ __int128 column = 0;
    WF_ROLLED
    for (int k = m.low; k < m.high; k++) {
        WF_ROLLED
        for (const wf_product *t = products; t < end; t++) {
            const int at = k - t->a.shift - t->b.shift - WF_MOST_SHIFTED_LIMBS;
            const int last = (int)wf_imin(t->a.high - 1, at - t->b.low);
            WF_ROLLED
            for (int i = (int)wf_imax(t->a.low, at - t->b.high + 1); i <= last; i++)
                column += __extension__(__int128)(t->negative ? -t->a.limb[i] : t->a.limb[i]) *
                          t->b.limb[at - i];
        }
        room[k] = (uint32_t)column;
        column >>= WF_ACC_LIMB_BITS;
    }
    m.negative = column < 0;
    int64_t borrow = 0;
    WF_ROLLED
    for (int k = m.low; m.negative && k < m.high; k++) {
        borrow -= room[k];
        room[k] = (uint32_t)borrow;
        borrow >>= WF_ACC_LIMB_BITS;
    }
    wf_detail_trim(&m);
    return m;
}

/* The three digits below number `high`, to a double's precision. */
WF_INLINE double wf_leading_digits(const wf_detail_magnitude *m, int high)
{
    return (wf_detail_digit(m, high - 1) * 0x1p32 + wf_detail_digit(m, high - 2)) * 0x1p32 +
           wf_detail_digit(m, high - 3);
}

/* Long division of nonzero magnitudes. The remainder starts one digit below the divisor's top, so
 * it is always the less. The leading digits give their ratio to 2^-50, so a step's guess, being
 * taken a little low, is right or one short. `rest` holds WF_WIDE_DIGITS. */
WF_OUT_OF_LINE wf_detail_unrounded wf_wide_quotient(const wf_detail_magnitude *n,
                                                    const wf_detail_magnitude *d, uint32_t *rest)
{
    const int digits = (int)wf_imax(n->high - n->low + 1, d->high - d->low);
    const int from_n = n->high + 1 - digits, from_d = d->high - digits;
    wf_detail_unrounded q = {0, n->exponent - d->exponent + (from_n - from_d) * WF_ACC_LIMB_BITS,
                             n->negative != d->negative, false};
    WF_ROLLED
    for (int k = 0; k < digits; k++)
        rest[k] = wf_detail_digit(n, from_n + k);
    const wf_detail_magnitude remainder = {rest, 0, digits, 0, false};
    const double inverse = 1 / wf_leading_digits(d, d->high);
    WF_ROLLED
    while (!(q.mantissa >> (WF_DETAIL_ROOT_INPUT_BITS - 1))) {
        const int found = q.mantissa ? wf_detail_top_bit_128(q.mantissa) + 1 : 0;
        const int bits = (int)wf_imin(WF_DETAIL_ROOT_INPUT_BITS - found, WF_BITS_A_STEP);
        const int64_t scale = INT64_C(1) << bits;
        const int64_t guess =
            (int64_t)(wf_leading_digits(&remainder, digits) * inverse * (double)scale - 0x1p-10);
        int64_t carry = 0, borrow = 0;
        WF_ROLLED
        for (int k = 0; k < digits; k++, carry >>= WF_ACC_LIMB_BITS, borrow >>= WF_ACC_LIMB_BITS) {
            const int64_t digit = wf_detail_digit(d, from_d + k);
            carry += scale * rest[k] - guess * digit;
            rest[k] = (uint32_t)carry;
            borrow += rest[k] - digit;
        }
        const bool fits = carry + borrow >= 0;
        borrow = 0;
        WF_ROLLED
        for (int k = 0; fits && k < digits; k++, borrow >>= WF_ACC_LIMB_BITS) {
            borrow += (int64_t)rest[k] - wf_detail_digit(d, from_d + k);
            rest[k] = (uint32_t)borrow;
        }
        q.mantissa = q.mantissa << bits | (uint64_t)(guess + fits);
        q.exponent -= bits;
    }
    WF_ROLLED
    for (int k = 0; k < digits; k++)
        q.inexact |= rest[k] != 0;
    return q;
}

#endif
