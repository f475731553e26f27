/* The keys (core/exact/key.h) of a recipe's elements. */
#ifndef WF_CORE_PROBLEM_ORDER_H
#define WF_CORE_PROBLEM_ORDER_H

#include "core/exact/key.h"
#include "core/problem/recipe.h"

/* Turns a widened integer into its key, and back. */
WF_INLINE uint64_t wf_flip_integer(uint64_t x, const wf_recipe *r)
{
    x ^= wf_is_signed(r->type) ? WF_SIGN_BIT : 0;
    return r->minimum ? ~x : x;
}

/* The key of one element of `type`, as it is. */
WF_INLINE uint64_t wf_key_at(const void *at, wf_type type, const wf_recipe *r)
{
    if (wf_is_float(type))
        return wf_key_of_float(wf_load_float(at, type), r->minimum);
    return wf_flip_integer(wf_load_integer(at, type), r);
}

/* The key of what an empty minimum or maximum gives. */
WF_INLINE uint64_t wf_identity_key(const wf_recipe *r)
{
    if (wf_is_float(r->type))
        return wf_key_of_float(-wf_infinity(), false);
    const int unused_bits = 64 - 8 * wf_size_of(r->stored[WF_STORED_X]);
    const uint64_t greatest = UINT64_MAX >> (unused_bits + wf_is_signed(r->type));
    const uint64_t least = wf_is_signed(r->type) ? ~greatest : 0;
    return wf_flip_integer(r->minimum ? greatest : least, r);
}

WF_INLINE void wf_store_key(void *at, uint64_t key, const wf_recipe *r)
{
    if (wf_is_float(r->out_type))
        wf_store_float(at, r->out_type, wf_float_of_key(key, r->minimum));
    else
        wf_store_integer(at, r->out_type, wf_flip_integer(key, r));
}

/* The value of a two-word key, or its root, rounded once. */
WF_OUT_OF_LINE double wf_round_key(wf_extreme e, const wf_recipe *r)
{
    wf_u128 key = (wf_u128)e.high << 64 | e.low;
    const bool inverted = !(e.high & WF_SIGN_BIT);
    if (e.high == WF_NAN_KEY)
        return wf_nan();
    key = inverted ? ~key : key;
    const int exponent = (int)(key >> WF_KEY_MANTISSA_BITS) & WF_KEY_INFINITE;
    const wf_detail_unrounded x = {key & (((wf_u128)1 << WF_KEY_MANTISSA_BITS) - 1),
                                   exponent - WF_KEY_BIAS, inverted != r->minimum, false};
    if (exponent == WF_KEY_INFINITE)
        return x.negative ? -wf_infinity() : wf_infinity();
    return wf_round(r->finish == WF_FINISH_ROOT && x.mantissa ? wf_detail_root(x) : x, r->out_type);
}

#endif
