/* wf_prefix_extract from the top down, at a cost that does not grow with the accumulator's spread.
 *
 * A 128-bit integer takes in limbs until it has 105 bits or reaches 2^-1074, so two doubles hold it
 * exactly. No limb exceeds weight * 2^32, so all those below a limb come to less than weight + 1 of
 * its units. That bound underflows in limbs that only products reach, and gains the
 * least double. */
#include "backends/cpu/kernels/entries.h"

__extension__ typedef __int128 wide;

enum {
    DOUBLE_BITS = WF_FRACTION_BITS + 1,
    HELD_BITS = 2 * DOUBLE_BITS - 1, /* the last limb may carry into one more */
    LEAST_EXPONENT = -1074,
    /* Limbs whose units are doubles, and whose sum at the usual weight is finite. */
    LEAST_LIMB = (LEAST_EXPONENT - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS + 1,
    GREATEST_LIMB =
        (WF_EXPONENT_BIAS - 2 * WF_ACC_LIMB_BITS - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS
};

WF_STATIC_ASSERT(WF_ACC_USUAL_WEIGHT < 1 << (DOUBLE_BITS - WF_ACC_LIMB_BITS - 1),
                 "a limb and the weight must add up exactly in a double");

static int exponent_of_limb(int k)
{
    return WF_ACC_LOW_EXPONENT + WF_ACC_LIMB_BITS * k;
}

/* The highest limb below `end` that is not zero, or -1. */
static int highest_limb(const int64_t *limb, int end)
{
    while (end >= 2 * WF_DOUBLES &&
           !v_any(v_load(limb + end - WF_DOUBLES) | v_load(limb + end - 2 * WF_DOUBLES)))
        end -= 2 * WF_DOUBLES;
    if (end >= WF_DOUBLES && !v_any(v_load(limb + end - WF_DOUBLES)))
        end -= WF_DOUBLES;
    while (end && !limb[end - 1])
        end--;
    return end - 1;
}

static int bits_in(wide v)
{
    return 1 + wf_detail_top_bit_128((v < 0 ? -(wf_u128)v : (wf_u128)v) | 1);
}

static wf_ball take_leading_bits(wf_accumulator *rest, int top)
{
    int64_t *limb = rest->word + WF_ACC_FIRST_LIMB;
    int k = top + 1, bits;
    wide v = 0;
    do {
        if (!v)
            k = (int)wf_imax(highest_limb(limb, k) + 1, LEAST_LIMB);
        const int64_t room = wf_imin(HELD_BITS - bits_in(v), exponent_of_limb(k) - LEAST_EXPONENT);
        bits = (int)wf_imax(wf_imin(room, WF_ACC_LIMB_BITS), 0);
        v = v * ((wide)1 << bits) + (limb[--k] >> (WF_ACC_LIMB_BITS - bits));
        limb[k] &= (INT64_C(1) << (WF_ACC_LIMB_BITS - bits)) - 1;
    } while (bits == WF_ACC_LIMB_BITS);
    const int exponent = exponent_of_limb(k + 1) - bits, next = highest_limb(limb, k + 1);
    wf_ball near = {ldexp((double)(int64_t)(v >> DOUBLE_BITS), exponent + DOUBLE_BITS),
                    ldexp((double)(int64_t)(v & ((INT64_C(1) << DOUBLE_BITS) - 1)), exponent), 0};
    if (next >= 0)
        near.error = WF_LEAST_DOUBLE +
                     ldexp(fabs((double)limb[next]) + (double)rest->word[WF_ACC_WEIGHT] + 1,
                           exponent_of_limb(next));
    return wf_ball_normalize(near);
}

wf_ball WF_KERNEL(extract)(wf_accumulator *rest)
{
    uint32_t room[WF_SUM_ROOM];
    const int top = highest_limb(rest->word + WF_ACC_FIRST_LIMB, WF_ACC_LIMBS);
    const bool usual = top <= GREATEST_LIMB &&
                       (uint64_t)rest->word[WF_ACC_WEIGHT] <= WF_ACC_USUAL_WEIGHT &&
                       !wf_detail_non_finite(rest, wf_detail_binary64());
    return usual ? take_leading_bits(rest, top) : wf_prefix_extract(rest, room);
}
