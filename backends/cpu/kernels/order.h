/* Elements as keys: signed integers of their own width, of which the extreme is the greatest. A
 * NaN's key means nothing. */
#ifndef WF_CPU_ORDER_H
#define WF_CPU_ORDER_H

#include "backends/cpu/kernels/entries.h"

WF_SPECIALIZED uint64_t sign_bit(wf_type type)
{
    return UINT64_C(1) << (8 * wf_size_of(type) - 1);
}

/* The bits that every key has inverted. */
WF_SPECIALIZED vi64 key_flip(wf_type type, const wf_recipe *r)
{
    const bool is_unsigned = !wf_is_float(r->type) && !wf_is_signed(r->type);
    return v_splat_bits(wf_size_of(type),
                        (is_unsigned ? sign_bit(type) : 0) ^ (r->minimum ? UINT64_MAX : 0));
}

/* Negative floats have their magnitudes inverted. This is its own inverse. */
WF_SPECIALIZED vi64 order_floats(wf_type type, vi64 v)
{
    const int width = wf_size_of(type);
    const vi64 magnitude = v_splat_bits(width, sign_bit(type) - 1);
    return wf_is_float(type) ? v ^ (v_greater(width, (vi64){0}, v) & magnitude) : v;
}

WF_SPECIALIZED vi64 keys_of(wf_type type, vi64 elements, vi64 flip)
{
    return order_floats(type, elements) ^ flip;
}

WF_SPECIALIZED vi64 elements_of(wf_type type, vi64 keys, vi64 flip)
{
    return order_floats(type, keys ^ flip);
}

WF_SPECIALIZED vi64 combine(int width, wf_combine how, vi64 a, vi64 b)
{
    switch (how) {
    case WF_COMBINE_ADD:
        return v_add_words(width, a, b);
    case WF_COMBINE_MULTIPLY: /* only of 64-bit words */
        return (vi64)((vu64)a * (vu64)b);
    case WF_COMBINE_AND:
        return a & b;
    case WF_COMBINE_OR:
        return a | b;
    case WF_COMBINE_XOR:
        return a ^ b;
    default:
        return v_max(width, a, b);
    }
}

WF_SPECIALIZED vi64 nans_of(wf_type type)
{
    return v_splat_bits(wf_size_of(type), type == WF_F32 ? WF_F32_NAN_BITS : wf_bits_of(wf_nan()));
}

/* NaNs become `nan_key`. */
WF_SPECIALIZED vi64 to_lanes(wf_type type, wf_combine how, vi64 v, vi64 flip, vi64 nan_key)
{
    const vi64 keys = how == WF_COMBINE_MAX ? keys_of(type, v, flip) : v;
    return wf_is_float(type) ? v_select(v_is_nan(type, v), nan_key, keys) : keys;
}

WF_SPECIALIZED vi64 from_lanes(wf_type type, wf_combine how, vi64 lanes, vi64 flip)
{
    const vi64 v = how == WF_COMBINE_MAX ? elements_of(type, lanes, flip) : lanes;
    return wf_is_float(type) ? v_select(v_is_nan(type, v), nans_of(type), v) : v;
}

#endif
