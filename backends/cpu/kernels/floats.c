/* Blocks of floats that plain double-precision addition can sum, at a third of the cost of bins. */
#include "backends/cpu/kernels/block.h"

enum {
    NOT_FINITE = 255, /* the exponent field */
    PART_BITS = 9,    /* a part takes at most 2^9 terms */
    WIDEST_SPREAD = WF_FRACTION_BITS - WF_F32_FRACTION_BITS - PART_BITS,
    VECTOR = WF_DOUBLES * sizeof(float) /* the bytes that widen to one */
};

_Static_assert(BLOCK / PARTS <= 1 << PART_BITS, "a part would take too many terms");
_Static_assert(BLOCK / STEP + CHAINS + WF_DOUBLES <= 2 << CHAIN_BITS,
               "a square would go through too many additions");

WF_SPECIALIZED void gather_parts(double part[PARTS], const vf64 sums[CHAINS])
{
    typedef double parts __attribute__((vector_size(PARTS * sizeof(double))));
    parts all[STEP / PARTS];
    memcpy(all, sums, sizeof all);
    WF_UNROLLED
    for (int k = 1; k < STEP / PARTS; k++)
        all[0] += all[k];
    memcpy(part, all, sizeof *all);
}

/* If the exponents of the nonzero terms differ by at most WIDEST_SPREAD, any sum of 2^PART_BITS of
 * them is a multiple of the least term's last place, and below 2^53 of those: nothing rounds. */
WF_SPECIALIZED wf_block_sum add_close(bool absolute, const char *x, int64_t n, int64_t apart)
{
    const int turn = turn_bytes(apart, CHAINS * VECTOR);
    const vi64 magnitude = v_splat_bits(4, INT32_MAX), sign = ~magnitude;
    vf64 sums[CHAINS] = {{0}};
    vi64 largest = {0};
    vi64 least = {0}; /* 2^31 less the magnitude, which is negative for a zero */
    for (int64_t done = 0; done < n * wf_size_of(WF_F32); done += turn) {
        read_ahead(x, apart, done, turn, 1);
        WF_UNROLLED
        for (int k = 0; k < turn; k += VECTOR) {
            const int c = k / VECTOR % CHAINS;
            const char *at = x + place(apart, done, k);
            sums[c] += load(FLOATS, absolute, at, 0);
            if (c % 2)
                continue;
            const vi64 size = v_load(at) & magnitude;
            largest = v_now(v_max(4, largest, size));
            least = v_now(v_max(4, least, (vi64)((vu32)sign - (vu32)size)));
        }
    }
    const int top = (int)(v_greatest_lane(4, largest) >> WF_F32_FRACTION_BITS);
    const int bottom =
        (int)(((INT64_C(1) << 31) - v_greatest_lane(4, least)) >> WF_F32_FRACTION_BITS);
    wf_block_sum b = {.held = top < NOT_FINITE && top - bottom <= WIDEST_SPREAD};
    gather_parts(b.part, sums);
    return b;
}

wf_block_sum WF_KERNEL(add_close_floats)(const wf_terms *block, int64_t apart)
{
    const wf_terms t = *block;
    if (is_stranded(apart))
        return t.absolute ? add_close(true, t.x, t.n, apart) : add_close(false, t.x, t.n, apart);
    return t.absolute ? add_close(true, t.x, t.n, 0) : add_close(false, t.x, t.n, 0);
}

/* Squares of floats are exact, and never underflow or cancel, so each of the additions that a term
 * goes through costs at most 2^-53 of the block's sum. That is ample for a
 * single-precision result. */
WF_SPECIALIZED wf_block_sum add_squares(const char *x, int64_t n, int64_t apart)
{
    const int turn = turn_bytes(apart, CHAINS * VECTOR);
    vf64 sums[CHAINS] = {{0}};
    for (int64_t done = 0; done < n * wf_size_of(WF_F32); done += turn) {
        read_ahead(x, apart, done, turn, 1);
        WF_UNROLLED
        for (int k = 0; k < turn; k += VECTOR) {
            const int c = k / VECTOR % CHAINS;
            const vf64 v = v_widen(WF_F32, x + place(apart, done, k));
            sums[c] = v_multiply_add(v, v, sums[c]);
        }
    }
    const double sum = v_add_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
    return (wf_block_sum){{sum}, sum * WF_EPSILON * (1 << CHAIN_BITS), wf_is_finite(sum)};
}

wf_block_sum WF_KERNEL(add_float_squares)(const wf_terms *block, int64_t apart)
{
    return is_stranded(apart) ? add_squares(block->x, block->n, apart)
                              : add_squares(block->x, block->n, 0);
}
