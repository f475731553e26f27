/* The rounding of balls, and that of <warpfold/rounding.h>, by type. */
#ifndef WF_CORE_EXACT_ROUND_H
#define WF_CORE_EXACT_ROUND_H

#include "core/exact/ball.h"

/* The number with these bits in a type's format. A narrower one is returned as the equal double. */
WF_INLINE double wf_number_of(uint64_t bits, wf_type type)
{
    const uint32_t narrow = (uint32_t)bits;
    float single;
    switch (type) {
    case WF_F32:
        memcpy(&single, &narrow, sizeof single);
        return single;
    case WF_F64:
        return wf_double_of(bits);
    case WF_F16:
    case WF_BF16:
        return wf_half_value(narrow, type);
    case WF_NO_FLOAT_AT_ALL:
        break;
    }
    WF_UNREACHABLE();
}

WF_INLINE double wf_round(wf_detail_unrounded x, wf_type type)
{
    return wf_number_of(wf_detail_round(x, wf_format_of(type)), type);
}

WF_OUT_OF_LINE bool wf_ball_round_half(wf_ball b, wf_type type, double *result)
{
    b = wf_ball_normalize(b);
    const double reach = wf_ball_reach(b);
    const unsigned bits = wf_half_bits((b.high + 0.0) - reach, type);
    *result = wf_half_value(bits, type);
    return bits == wf_half_bits((b.high + 0.0) + reach, type) && wf_is_finite(reach);
}

WF_INLINE bool wf_ball_round(wf_ball b, wf_type type, double *result)
{
    double half;
    switch (type) {
    case WF_F32:
        return wf_ball_round_f32(b, result);
    case WF_F64:
        return wf_ball_round_f64(b, result);
    case WF_F16:
    case WF_BF16:
        if (!wf_ball_round_half(b, type, &half))
            return false;
        *result = half;
        return true;
    case WF_NO_FLOAT_AT_ALL:
        break;
    }
    WF_UNREACHABLE();
}

#endif
