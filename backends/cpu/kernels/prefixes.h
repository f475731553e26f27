/* Rounds a vector of a scan's prefixes from their balls. */
#ifndef WF_CPU_PREFIXES_H
#define WF_CPU_PREFIXES_H

#include "backends/cpu/kernels/balls.h"

#include <float.h>

/* Leaves `low` and `error` as they are where `high` is not finite. */
WF_SPECIALIZED vball with_term(wf_type type, wf_type out_type, vball b, vf64 x)
{
    vf64 residual;
    b.high = v_two_sum(b.high, x, &residual);
    if (type == WF_F32 && out_type == WF_F32)
        add_low_roughly(&b, only_if(~v_is_nan(WF_F64, (vi64)residual), residual));
    else
        add_low(&b, only_if(are_finite(b.high), residual));
    return b;
}

/* Returns false unless a few steps decide every lane.
 *
 * For a double, the reach covers twice the error and the rounding of each end's low part. A float
 * is that of the double sum, which is within two of its last places of the truth, unless that is so
 * near to a tie. Sums of floats that are below the least normal one need no rounding. Where both
 * types are floats, `low` is last set by add_low_roughly, so it is zero if the error is. */
WF_SPECIALIZED bool round_prefix_quickly(wf_type type, wf_type out_type, vball b, vf64 *prefix)
{
    enum { NEAR = 4 };
    if (out_type == WF_F64) {
        const vf64 reach =
            only_if((vi64)(b.error > 0),
                    v_multiply_add(v_abs(b.low), v_splat(2 * WF_EPSILON), b.error + b.error));
        *prefix = b.high + (b.low - reach);
        return !v_any(((vi64)*prefix ^ (vi64)(b.high + (b.low + reach))) |
                      v_is_nan(WF_F64, (vi64)b.low));
    }
    const uint64_t spare = (UINT64_C(1) << SPARE_BITS) - 1, tie = spare / 2 + 1;
    *prefix = b.high + b.low;
    const vi64 near = (vi64)((((vu64)*prefix - tie + NEAR) & (spare - (2 * NEAR - 1))) == 0);
    const vi64 loose = (vi64)(b.error > WF_EPSILON / 4 * v_abs(*prefix)) |
                       (type == WF_F64 ? v_is_nan(WF_F64, (vi64)b.low) : (vi64){0});
    const vi64 tiny = type == WF_F64 ? (vi64)(v_abs(*prefix) < FLT_MIN) : (vi64){0};
    const vi64 inexact = (vi64)((type == WF_F32 ? b.error : v_abs(b.low) + b.error) > 0);
    return !v_any(((near | tiny) & inexact) | loose);
}

/* Clears what infinities and NaNs have left beside `high`. */
WF_SPECIALIZED vball at_its_word(vball b)
{
    const vi64 finite = are_finite(b.high);
    return (vball){b.high, only_if(finite, b.low), only_if(finite, b.error)};
}

/* Returns the lanes that are undecided. One whose `high` is not finite is taken at its word, and
 * its `low` and `error` are finite. */
WF_SPECIALIZED vi64 store_prefixes(wf_type type, wf_type out_type, vball b, char *to)
{
    vf64 prefix;
    vi64 doubt = {0};
    if (__builtin_expect(!round_prefix_quickly(type, out_type, b, &prefix), 0)) {
        const vi64 finite = are_finite(b.high);
        prefix = either(finite, round_balls(out_type, only_finite(b, finite), &doubt), b.high);
    }
    store_floats(out_type, to, prefix);
    return doubt;
}

#endif
