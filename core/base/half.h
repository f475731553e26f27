/* 16-bit floats, by their bits. */
#ifndef WF_CORE_BASE_HALF_H
#define WF_CORE_BASE_HALF_H

#include "core/base/types.h"

enum { WF_HALF_SIGN = 1 << 15 };

WF_INLINE double wf_half_value(unsigned bits, wf_type type)
{
    const wf_detail_format f = wf_format_of(type);
    const unsigned size = bits & (WF_HALF_SIGN - 1), infinity = (unsigned)wf_detail_infinity(f);
    const int field = (int)wf_imax(size >> (f.precision - 1), 1) - 1;
    const int units = (int)size - (field << (f.precision - 1));
    const double x = size < infinity    ? units * wf_power_of_two(f.least + field)
                     : size == infinity ? wf_infinity()
                                        : wf_nan();
    return bits & WF_HALF_SIGN ? -x : x;
}

/* The nearest, ties to even. Adding a power of two whose last place is the result's rounds to whole
 * units, and their leading bit, with any carry, adds to the exponent field. */
WF_INLINE unsigned wf_half_bits(double x, wf_type type)
{
    const wf_detail_format f = wf_format_of(type);
    const int above = wf_exponent_above(x);
    const unsigned sign = wf_bits_of(x) & WF_SIGN_BIT ? WF_HALF_SIGN : 0;
    if (above > f.limit)
        return (unsigned)(x != x ? wf_detail_nan(f) : sign | wf_detail_infinity(f));
    const int unit = (int)wf_imax(above - f.precision, f.least);
    const double offset = wf_power_of_two(unit + WF_FRACTION_BITS);
    const uint64_t units = wf_bits_of(fabs(x) + offset) - wf_bits_of(offset);
    return sign | (((unsigned)(unit - f.least) << (f.precision - 1)) + (unsigned)units);
}

#endif
