/* Facts about element types, and access to elements by type. */
#ifndef TESTS_TYPES_H
#define TESTS_TYPES_H

#include "tests/harness/support.h"
#include <math.h>
#include <warpfold.h>

typedef enum type_class { FLOATING, SIGNED, UNSIGNED, COMPLEX } type_class;

typedef struct type_facts {
    type_class class_of;
    size_t size;
    wf_type real, wide;
} type_facts;

/* With no default, so that a new type cannot be left out. */
static inline type_facts facts_of(wf_type type)
{
    switch (type) {
    case WF_F32:
        return (type_facts){FLOATING, 4, WF_F32, WF_F64};
    case WF_F64:
        return (type_facts){FLOATING, 8, WF_F64, WF_F64};
    case WF_I32:
        return (type_facts){SIGNED, 4, WF_I32, WF_I64};
    case WF_I64:
        return (type_facts){SIGNED, 8, WF_I64, WF_I64};
    case WF_U32:
        return (type_facts){UNSIGNED, 4, WF_U32, WF_U64};
    case WF_U64:
        return (type_facts){UNSIGNED, 8, WF_U64, WF_U64};
    case WF_U8:
        return (type_facts){UNSIGNED, 1, WF_U8, WF_U64};
    case WF_CF32:
        return (type_facts){COMPLEX, 8, WF_F32, WF_CF64};
    case WF_CF64:
        return (type_facts){COMPLEX, 16, WF_F64, WF_CF64};
    case WF_I8:
        return (type_facts){SIGNED, 1, WF_I8, WF_I64};
    case WF_I16:
        return (type_facts){SIGNED, 2, WF_I16, WF_I64};
    case WF_U16:
        return (type_facts){UNSIGNED, 2, WF_U16, WF_U64};
    case WF_F16:
        return (type_facts){FLOATING, 2, WF_F16, WF_F64};
    case WF_BF16:
        return (type_facts){FLOATING, 2, WF_BF16, WF_F64};
    case WF_TYPE_DEFAULT:
        break;
    }
    return (type_facts){FLOATING, 0, WF_TYPE_DEFAULT, WF_TYPE_DEFAULT};
}

static inline bool is_complex(wf_type type)
{
    return facts_of(type).class_of == COMPLEX;
}

static inline bool is_signed(wf_type type)
{
    return facts_of(type).class_of == SIGNED;
}

static inline bool is_integer(wf_type type)
{
    return is_signed(type) || facts_of(type).class_of == UNSIGNED;
}

static inline wf_type real_type(wf_type type)
{
    return facts_of(type).real;
}

static inline wf_type wide_type(wf_type type)
{
    return facts_of(type).wide;
}

static inline size_t type_size(wf_type type)
{
    return facts_of(type).size;
}

/* The 16-bit floats. */
static inline bool is_half(wf_type type)
{
    return type == WF_F16 || type == WF_BF16;
}

typedef struct format {
    int precision;
    int least; /* exponent of the least subnormal */
    int most;
} format;

/* Integers have a double's. */
static inline format format_of(wf_type type)
{
    return type == WF_F16              ? (format){11, -24, 15}
           : type == WF_BF16           ? (format){8, -133, 127}
           : real_type(type) == WF_F32 ? (format){24, -149, 127}
                                       : (format){53, -1074, 1023};
}

/* The exponent of the last place of a finite number. */
static inline int last_place(format f, double x)
{
    return x == 0 || ilogb(x) - f.precision < f.least ? f.least : ilogb(x) - f.precision + 1;
}

/* The nearest number of the type, with ties to even. */
static inline double nearest(wf_type type, double x)
{
    if (!is_half(type) || !isfinite(x))
        return real_type(type) == WF_F32 ? (float)x : x;
    const format f = format_of(type);
    const double rounded = ldexp(nearbyint(ldexp(x, -last_place(f, x))), last_place(f, x));
    return fabs(rounded) < ldexp(2, f.most) ? rounded : copysign(INFINITY, x);
}

static inline uint64_t infinity_bits(wf_type type)
{
    const format f = format_of(type);
    return (uint64_t)(2 * f.most + 1) << (f.precision - 1);
}

/* The one NaN that results may be. */
static inline uint64_t nan_bits(wf_type type)
{
    return infinity_bits(type) | UINT64_C(1) << (format_of(type).precision - 2);
}

enum { HALF_SIGN = 0x8000 };

static inline double load_real(const void *from, wf_type type)
{
    if (!is_half(type))
        return real_type(type) == WF_F32 ? *(const float *)from : *(const double *)from;
    const format f = format_of(type);
    const unsigned bits = *(const uint16_t *)from, size = bits % HALF_SIGN;
    const unsigned binade = size >> (f.precision - 1), steps = binade ? binade - 1 : 0;
    const double x = size > infinity_bits(type) ? NAN
                     : size == infinity_bits(type)
                         ? INFINITY
                         : ldexp(size - (steps << (f.precision - 1)), f.least + (int)steps);
    return bits & HALF_SIGN ? -x : x;
}

static inline uint16_t half_bits(wf_type type, double value)
{
    const format f = format_of(type);
    const double x = fabs(nearest(type, value));
    const unsigned sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(x))
        return (uint16_t)(sign | (isnan(x) ? nan_bits(type) : infinity_bits(type)));
    const unsigned steps = (unsigned)(last_place(f, x) - f.least);
    return (uint16_t)(sign + (steps << (f.precision - 1)) + (unsigned)ldexp(x, -last_place(f, x)));
}

static inline void store_real(void *to, wf_type type, double value)
{
    if (is_half(type))
        *(uint16_t *)to = half_bits(type, value);
    else if (real_type(type) == WF_F32)
        *(float *)to = (float)value;
    else
        *(double *)to = value;
}

static inline uint64_t greatest_integer(wf_type type)
{
    return UINT64_MAX >> (0 - 8 * type_size(type)) % 64 >> is_signed(type);
}

/* Widens an integer to 64 bits. Of a float, gives the bits. Every target is little-endian. */
static inline uint64_t load_integer(const void *from, wf_type type)
{
    uint64_t bits = 0;
    memcpy(&bits, from, type_size(real_type(type)));
    return is_signed(type) && bits > greatest_integer(type) ? bits | ~greatest_integer(type) : bits;
}

static inline void store_integer(void *to, wf_type type, uint64_t value)
{
    memcpy(to, &value, type_size(real_type(type)));
}

static inline uint64_t least_integer(wf_type type)
{
    return is_signed(type) ? ~greatest_integer(type) : 0;
}

#endif
