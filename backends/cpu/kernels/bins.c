/* A block's sum in two bins, after Demmel and Nguyen's binned sums.
 *
 * A bin is a double that starts at 1.5 * 2^e. While it stays in that binade, adding a term to it
 * rounds the term to a multiple of 2^(e - 52), the bin's growth is exactly that multiple, and what
 * is left of the term is exactly representable. A coarse bin and a fine one hold 85 bits below the
 * bound 2^top on a block's terms. If nothing is left after both, the block's sum is exact; if
 * something is, it is at most half a fine step for each term.
 *
 * The loop watches the coarse bin's exponent, and so notices a term beyond the bound. */
#include "backends/cpu/kernels/bins.h"

WF_STATIC_ASSERT(LEAST_TOP + COARSE_ABOVE_TOP - FINE_BELOW_COARSE > 1 - WF_EXPONENT_BIAS,
                 "the fine bin must be normal, and its step above the least double");
WF_STATIC_ASSERT(STEP <= 1 << 10 && GREATEST_TOP + COARSE_ABOVE_TOP + 10 < WF_EXPONENT_BIAS,
                 "the lanes' steps must add up in an int64_t, and to a finite double");
/* Each addition across lanes costs 2^-53 of a total below BLOCK / 2 coarse steps. */
WF_STATIC_ASSERT((CHAINS + WF_DOUBLES) * (BLOCK / 2) <= 1 << (2 * CHAIN_BITS + 2),
                 "2^CHAIN_BITS fine steps must cover the lanes' total of what products leave");

/* What the bins have gained, as two doubles. */
WF_SPECIALIZED void empty_bins(double part[2], const vf64 *bins, int exponent)
{
    vi64 lanes = {0};

    WF_UNROLLED
    for (int c = 0; c < CHAINS; c++)
        lanes += (vi64)bins[c] - (vi64)v_splat(1.5 * wf_power_of_two(exponent));
    value_of_steps(part, lanes, exponent);
}

/* What is left of a product of doubles is rounded, so it is summed as an ordinary double. With g
 * the coarse step, each term adds at most 2^-46 g of error, and the lanes' total 2^-37 g. */
WF_SPECIALIZED wf_block_sum bin(loader how, bool absolute, const wf_terms *t, int64_t apart,
                                int top)
{
    const int size = wf_size_of(type_of(how)), vector = WF_DOUBLES * size;
    const int turn = turn_bytes(apart, STEP * size), arrays = how >= FLOAT_PRODUCTS ? 2 : 1;
    const int coarse_exponent = top + COARSE_ABOVE_TOP;
    const int fine_exponent = coarse_exponent - FINE_BELOW_COARSE;
    const double fine_step = WF_EPSILON * wf_power_of_two(fine_exponent);
    const vf64 start = v_splat(1.5 * wf_power_of_two(coarse_exponent));
    vf64 coarse[CHAINS], fine[CHAINS];
    vi64 strayed = {0}, dropped = {0};
    WF_UNROLLED
    for (int c = 0; c < CHAINS; c++) {
        coarse[c] = start;
        fine[c] = v_splat(how == DOUBLE_PRODUCTS ? 0 : 1.5 * wf_power_of_two(fine_exponent));
    }
    for (int64_t done = 0; done < t->n * size; done += turn) {
        read_ahead(t->x, apart, done, turn, arrays);
        if (arrays == 2)
            read_ahead(t->y, apart, done, turn, arrays);
        WF_UNROLLED
        for (int k = 0; k < turn; k += vector) {
            const int c = k / vector % CHAINS;
            const int64_t at = place(apart, done, k);
            const vf64 was = coarse[c], fine_was = fine[c];
            if (how == DOUBLE_PRODUCTS) {
                const vf64 x = load(how, absolute, t->x, at), y = load(how, absolute, t->y, at);
                coarse[c] = v_fma(x, y, was);
                fine[c] += v_fma(x, y, was - coarse[c]);
            } else {
                const vf64 term = load_term(how, absolute, t, at);
                coarse[c] += term;
                const vf64 left = v_subtract(term, coarse[c] - was);
                fine[c] += left;
                dropped = v_now(dropped | ((vi64)v_subtract(fine[c], fine_was) ^ (vi64)left));
            }
            strayed = v_now(strayed | ((vi64)coarse[c] ^ (vi64)start));
        }
    }
    wf_block_sum b = {.held = !(v_or_lanes(strayed) >> WF_FRACTION_BITS)};
    if (!b.held)
        return b;
    empty_bins(b.part, coarse, coarse_exponent);
    if (how == DOUBLE_PRODUCTS) {
        b.part[2] = v_add_lanes((fine[0] + fine[1]) + (fine[2] + fine[3]));
        b.error = (double)(t->n + (1 << CHAIN_BITS)) * fine_step;
    } else {
        empty_bins(b.part + 2, fine, fine_exponent);
        b.error = v_or_lanes(dropped) & ~WF_SIGN_BIT ? (double)t->n * fine_step : 0;
    }
    return b;
}

WF_SPECIALIZED wf_block_sum bin_as(loader how, const wf_terms *t, int64_t apart, int top)
{
    if (is_stranded(apart))
        return t->absolute ? bin(how, true, t, apart, top) : bin(how, false, t, apart, top);
    return t->absolute ? bin(how, true, t, 0, top) : bin(how, false, t, 0, top);
}

wf_block_sum WF_KERNEL(add_in_bins)(const wf_terms *block, int64_t apart, int top)
{
    const wf_terms t = *block;
    WF_ASSERT(t.n <= BLOCK);
    switch (loader_of(&t)) {
    case FLOATS:
        return bin_as(FLOATS, &t, apart, top);
    case DOUBLES:
        return bin_as(DOUBLES, &t, apart, top);
    case FLOAT_PRODUCTS:
        return bin_as(FLOAT_PRODUCTS, &t, apart, top);
    default:
        return bin_as(DOUBLE_PRODUCTS, &t, apart, top);
    }
}
