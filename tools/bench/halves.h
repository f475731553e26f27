/* 16-bit floats, for which C++17 has no type. */
#ifndef WF_BENCH_HALVES_H
#define WF_BENCH_HALVES_H

#include <cmath>
#include <cstring>
#include <warpfold.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace bench {

/* Scaled down by this, a float has an f16's bits, so many places up. */
constexpr float f16_scale = 0x1p112f;
constexpr int f16_shift = 13;
constexpr uint32_t half_sign = 0x8000, f16_infinity = 0x7c00, f32_infinity = 0x7f800000;

WF_INLINE uint32_t bits_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

WF_INLINE float float_of(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Cuts off the bits that do not fit. */
WF_INLINE uint16_t half_bits(float x, wf_type type)
{
    const uint32_t upper = bits_of(x) >> 16;
    if (type == WF_BF16)
        return uint16_t(upper);
    const uint32_t size = fabsf(x) < 0x1p16f ? bits_of(fabsf(x) / f16_scale) >> f16_shift
                                             : f16_infinity | uint32_t(x != x);
    return uint16_t((upper & half_sign) | size);
}

struct f16 {
    uint16_t bits;

    operator float() const
    {
#ifdef __F16C__
        return _cvtsh_ss(bits);
#else
        const uint32_t size = bits & ~half_sign, sign = (bits & half_sign) << 16;
        const uint32_t moved = size << f16_shift | sign;
        return float_of(size < f16_infinity ? moved : moved | f32_infinity) * f16_scale;
#endif
    }
};

struct bf16 {
    uint16_t bits;

    operator float() const
    {
        return float_of(uint32_t(bits) << 16);
    }
};

} // namespace bench

#endif
