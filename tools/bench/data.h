/* The benchmark's data. An element depends on its index alone, so any thread on the host or the
 * device can make it. */
#ifndef WF_BENCH_DATA_H
#define WF_BENCH_DATA_H

#include "tools/bench/halves.h"

namespace bench {

enum class pattern {
    normal,       /* mean 0, deviation 1; for integers, random bits */
    shuffled,     /* exponents over a range of 100 (floats) or 600 (doubles) */
    full_range,   /* every exponent, subnormals included */
    three_scales, /* three distant magnitudes, so that atomics collide in a wide accumulator */
    spikes,       /* normal, but one element in 64 is shuffled */
    near_overflow,
    weights, /* from 1 to 2 */
    decay,   /* normal, falling steadily to the type's least value */
    constant,
    some_nan, /* normal, but one element in 64 is NaN */
    seesaw    /* a tiny value, a huge one and its negation, again and again */
};

enum class key_order {
    none,
    random,
    runs, /* of 64 */
    sorted,
    skewed /* by Zipf's law */
};

struct data {
    pattern shape = pattern::normal;
    bool cancels = false; /* the second half is the first, reversed and negated */
    uint64_t seed = 0;
    key_order keys = key_order::none; /* if set, the elements are keys to so many bins */
    size_t bins = 0;
};

WF_INLINE uint64_t random_bits(uint64_t i)
{
    i = (i + 1) * 0x9e3779b97f4a7c15u;
    i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9u;
    i = (i ^ i >> 27) * 0x94d049bb133111ebu;
    return i ^ i >> 31;
}

/* Box and Muller's transform, cheaply in floats; `fraction` fills a double's low bits. */
WF_INLINE double random_normal(uint64_t bits, double fraction)
{
    const float radius = sqrtf(-2 * logf(float((bits >> 41) * 2 + 1) * 0x1p-24f));
    const float angle = float(bits & 0xffffff) * 0x1p-24f * 6.2831853f;
    return double(radius * cosf(angle)) * (1 + fraction * 0x1p-20);
}

WF_INLINE double random_float(data d, bool single, uint64_t i)
{
    const bool undoes = d.shape == pattern::seesaw && i % 3 == 2;
    const uint64_t bits = random_bits(i - undoes + (d.seed << 40)), more = random_bits(bits);
    const double fraction = double(int64_t(more >> 12)) * 0x1p-52;
    const double mantissa = more & 1 ? 1 + fraction : -1 - fraction;
    const int spread = single ? 100 : 600, least = single ? -149 : -1074, top = single ? 126 : 1022;
    const int draw = int(bits >> 33);
    switch (d.shape) {
    case pattern::full_range:
        return ldexp(mantissa, least + draw % (top - least + 1));
    case pattern::three_scales:
        return ldexp(mantissa, (draw % 3 - 1) * spread);
    case pattern::seesaw:
        return ldexp(undoes ? -mantissa : mantissa, i % 3 ? draw % spread : -spread);
    case pattern::weights:
        return 1 + fraction;
    case pattern::constant:
        return 0.1;
    case pattern::near_overflow:
        return ldexp(mantissa, top - draw % 4);
    default:
        if (d.shape == pattern::shuffled || (d.shape == pattern::spikes && more % 128 < 2))
            return ldexp(mantissa, draw % spread - spread / 2);
        if (d.shape == pattern::some_nan && more % 128 < 2)
            return NAN;
        return random_normal(bits, fraction);
    }
}

WF_INLINE size_t random_key(data d, size_t i, size_t n)
{
    const uint64_t bits = random_bits((d.keys == key_order::runs ? i / 64 : i) + (d.seed << 40));
    if (d.keys == key_order::skewed)
        return size_t(exp2f(float(bits >> 40) * 0x1p-24f * log2f(float(d.bins + 1))) - 1) % d.bins;
    return d.keys == key_order::sorted ? i * d.bins / n : bits % d.bins;
}

/* Writes element i of n. Unsigned bytes are a mask that keeps three elements in four. */
WF_INLINE void write_element(void *array, wf_type type, data d, size_t i, size_t n)
{
    const bool mirrored = d.cancels && i >= n / 2;
    const size_t source = mirrored ? n - 1 - i : i;
    const int depth = type == WF_F64 ? 1074 : type == WF_F16 ? 24 : 149;
    const int fall = d.shape == pattern::decay ? int(source * depth / n) : 0;
    const double scale = ldexp(mirrored ? -1.0 : 1.0, -fall);
    const uint64_t bits = random_bits(d.shape == pattern::constant ? 0 : i);
    if (d.bins)
        static_cast<int32_t *>(array)[i] = int32_t(random_key(d, i, n));
    else if (type == WF_F32)
        static_cast<float *>(array)[i] = float(scale * random_float(d, true, source));
    else if (type == WF_F64)
        static_cast<double *>(array)[i] = scale * random_float(d, false, source);
    else if (type == WF_F16 || type == WF_BF16)
        static_cast<uint16_t *>(array)[i] =
            half_bits(float(scale * random_float(d, true, source)), type);
    else if (type == WF_I8)
        static_cast<uint8_t *>(array)[i] = uint8_t(bits);
    else if (type == WF_I16 || type == WF_U16)
        static_cast<uint16_t *>(array)[i] = uint16_t(bits);
    else if (type == WF_I32)
        static_cast<uint32_t *>(array)[i] = uint32_t(bits);
    else if (type == WF_I64)
        static_cast<uint64_t *>(array)[i] = bits;
    else
        static_cast<uint8_t *>(array)[i] = bits % 4 != 0;
}

} // namespace bench

#endif
