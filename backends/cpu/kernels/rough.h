/* Short sums to about twice their terms' precision, with a bound that is worked out only at the
 * end. Let u be 2^-53, and let B bound the magnitudes of n terms and of every sum on the way.
 *
 * Floats and their products are added as doubles, and each addition costs at most u B. A product of
 * three also rounds once, which for all of them costs as much again as one addition.
 *
 * Doubles go through TwoSum, whose last steps also take in what a product p has lost. Those steps
 * round three numbers, which come to at most 3 u B + 7 u |p|, and add at most u B + 2 u |p| to
 * `low`. The terms' magnitudes come to at most B, so all told that costs less than n u |low| + (n +
 * 3) (n + 9) u^2 B / 2.
 *
 * Underflow takes less than the least double from a product, which that bound covers unless B is
 * tiny; or from the trailing part of w * x, which y then magnifies. */
#ifndef WF_CPU_ROUGH_H
#define WF_CPU_ROUGH_H

#include "backends/cpu/kernels/factors.h"

enum { MOST_ROUGH_TERMS = 1 << 12 }; /* the bounds above leave out factors of 1 + n u */

typedef struct rough_sum {
    vf64 high, low;
    vf64 size;      /* the magnitudes of the terms, unless they are squares */
    vf64 magnified; /* those of y */
} rough_sum;

WF_SPECIALIZED void add_rough_product(wf_type type, term_form form, rough_sum *s, vf64 x, vf64 y,
                                      vf64 trailing)
{
    const vf64 was = s->high, term = form == VALUES ? x : x * y;
    s->high = type == WF_F32 && form == SQUARES ? v_multiply_add(x, x, was) : was + term;
    if (form != SQUARES)
        s->size += v_abs(term);
    if (type == WF_F32)
        return;
    const vf64 kept = s->high - was;
    vf64 left = form == VALUES ? v_subtract(x, kept) : v_fma(x, y, -kept);
    if (form == TRIPLES) {
        left = v_fma(trailing, y, left);
        s->magnified += v_abs(y);
    }
    s->low += v_subtract(was, s->high - kept) + left;
}

WF_SPECIALIZED void add_rough_terms(wf_type type, term_form form, rough_sum *s, factors f)
{
    add_rough_product(type, form, s, f.x[0], f.y[0], f.x[1]);
    if (form == COMPLEX_PRODUCTS)
        add_rough_product(type, form, s, f.x[1], f.y[1], f.x[1]);
}

/* Whether products of doubles that come to nothing may have underflowed. */
WF_SPECIALIZED vi64 are_nonzero(vf64 x, vf64 y, vf64 w)
{
    return (vi64)((x != 0) & (y != 0) & (w != 0));
}

/* What `depth` additions of doubles cost, where they began with `low`. `nonzero` marks the lanes
 * that have a term which is not zero. */
WF_SPECIALIZED vf64 rough_error(term_form form, rough_sum s, vf64 low, vi64 nonzero, int depth)
{
    const double u = 0.5 * WF_EPSILON;
    const vf64 lost = form == TRIPLES ? (s.magnified + 1) * WF_UNDERFLOW_BOUND
                                      : only_if((vi64)(s.size < WF_TINY_SUM),
                                                v_splat(4 * MOST_ROUGH_TERMS * WF_LEAST_DOUBLE));
    const double cost = (depth + 3) * (depth + 9) * (0.5 * u * u);
    return only_if(nonzero, v_multiply_add(s.size, v_splat(cost),
                                           v_multiply_add(v_abs(low), v_splat(depth * u), lost)));
}

#endif
