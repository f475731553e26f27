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

#endif
