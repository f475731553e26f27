/* From the bits of a stored element to the type in which a kernel takes it. */
#ifndef WF_KERNELS_WIDEN_CUH
#define WF_KERNELS_WIDEN_CUH

#include "backends/cuda/kernels/kernel.cuh"
#include "core/base/half.h"

namespace wf {

WF_DEVICE float float_of_f16(uint16_t bits)
{
#ifdef __CUDA_ARCH__
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
#else
    return (float)wf_half_value(bits, WF_F16);
#endif
}

WF_DEVICE float float_of_bf16(uint16_t bits)
{
    return bit_cast<float>((uint32_t)bits << 16);
}

WF_DEVICE float float_of_half(uint16_t bits, wf_type type)
{
    return type == WF_F16 ? float_of_f16(bits) : float_of_bf16(bits);
}

/* Elements of up to eight bytes. */
template <int Size>
struct stored_words {
    uint32_t low[Size], high[Size];

    WF_DEVICE uint64_t whole(int k) const
    {
        return (uint64_t)high[k] << 32 | low[k];
    }
};

/* Makes each item the bits of a double, from an element of any real type that a double holds. */
template <int Size>
WF_DEVICE void widen(uint64_t (&item)[Size], const stored_words<Size> &words, wf_type type)
{
    const auto each = [&](auto convert) {
#pragma unroll
        for (int k = 0; k < Size; k++)
            item[k] = wf_bits_of(convert(words.low[k]));
    };
    if (type == WF_F64) {
#pragma unroll
        for (int k = 0; k < Size; k++)
            item[k] = words.whole(k);
    } else if (type == WF_F32) {
        each([](uint32_t x) { return bit_cast<float>(x); });
    } else if (wf_is_half(type)) {
        each([=](uint32_t x) { return float_of_half((uint16_t)x, type); });
    } else {
        const uint32_t sign = (uint32_t)wf_is_signed(type) << (8 * wf_size_of(type) - 1);
        each([=](uint32_t x) { return (double)(x ^ sign) - sign; });
    }
}

} // namespace wf

#endif
