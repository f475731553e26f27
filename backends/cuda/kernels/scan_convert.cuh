/* Between slots and the types that no scan kernel has. The host marks such a scan with
 * WF_HAS_CONVERSION, and kernels then leave their own loops for functions that are not inlined. */
#ifndef WF_KERNELS_SCAN_CONVERT_CUH
#define WF_KERNELS_SCAN_CONVERT_CUH

#include "backends/cuda/kernels/widen.cuh"
#include "core/problem/line.h"

namespace wf {

constexpr int converted_batch = 8;

WF_DEVICE bool converts(const wf_problem &p)
{
    return p.features & WF_HAS_CONVERSION;
}

/* Lets the compiler know that an address, wherever it was kept, is not one in shared memory. */
template <typename T>
WF_DEVICE T *global(T *at)
{
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(at));
#endif
    return at;
}

/* A slot of words holds a float of its own width by its bits. */
template <typename Slot, typename T>
WF_DEVICE Slot slot_of_float(T x)
{
    return bit_cast<Slot>((float_of<Slot>)x);
}

/* x is one of the type's values, or lies beyond them all. */
WF_DEVICE uint16_t half_of_float(float x, wf_type type)
{
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return x != x ? (uint16_t)wf_detail_nan(wf_format_of(type == WF_F16 ? WF_F16 : WF_BF16))
           : type == WF_F16 ? bits
                            : (uint16_t)(__float_as_uint(x) >> 16);
#else
    return (uint16_t)wf_half_bits(x, type);
#endif
}

/* Loads the first `count` elements, and gives zeros for the rest. Of a complex element it takes one
 * part, or a NaN if the other is one. Rounding is monotonic, so an extreme may round as
 * it loads. */
template <typename Slot, int Count>
WF_DEVICE several<Slot, Count>
load_converted(const wf_problem &p, const several<const char *, Count> &at, int count, int part)
{
    constexpr bool sums = std::is_floating_point<Slot>::value;
    const wf_type type = p.recipe.stored[WF_STORED_X];
    const auto load = [&](auto stored, int index) {
        return make_several<Count>([&](int k) {
            return k < count ? global((const decltype(stored) *)at.of[k])[index] : stored;
        });
    };
    const auto load_floats = [&](auto stored) {
        const auto x = load(stored, part);
        auto slots = make_several<Count>([&](int k) { return slot_of_float<Slot>(x.of[k]); });
        if constexpr (sums) {
            if (p.recipe.components > 1) {
                const auto y = load(stored, part ^ 1);
#pragma unroll
                for (int k = 0; k < Count; k++)
                    slots.of[k] = y.of[k] == y.of[k] ? slots.of[k] : (Slot)wf_nan();
            }
        }
        return slots;
    };
    if (!std::is_same<Slot, float>::value && type == WF_F64)
        return load_floats(double());
    if (type == WF_F32)
        return load_floats(float());
    if (!sums && type == WF_I8) {
        const auto x = load(int8_t(), 0);
        return make_several<Count>([&](int k) { return (Slot)x.of[k]; });
    }
    const auto x = load(uint16_t(), 0);
    if (sums || wf_is_half(type))
        return make_several<Count>(
            [&](int k) { return slot_of_float<Slot>(float_of_half(x.of[k], type)); });
    return make_several<Count>(
        [&](int k) { return (Slot)(type == WF_I16 ? (int16_t)x.of[k] : (int)x.of[k]); });
}

/* Calls `work` with a function that turns a slot into a result. A sum has been rounded already. */
template <typename Slot, typename Work>
WF_DEVICE void with_narrowing(const wf_recipe &r, Work work)
{
    const wf_type type = r.out_type;
    if (std::is_same<Slot, uint64_t>::value || wf_size_of(type) == sizeof(Slot)) {
        work([](Slot x) { return x; });
    } else if constexpr (std::is_same<Slot, double>::value) {
        work([](Slot x) { return x == x ? (float)x : wf_nan_f32(); });
    } else if constexpr (sizeof(Slot) == 4) {
        if (std::is_same<Slot, float>::value || wf_is_half(type))
            return work([=](Slot x) { return half_of_float(bit_cast<float>(x), type); });
        /* An empty extreme is the limit of a slot, and becomes that of the result. */
        const bool clamps = r.state == WF_STATE_EXTREME && wf_is_signed(type);
        const int most = !clamps ? INT32_MAX : type == WF_I8 ? INT8_MAX : INT16_MAX;
        const auto clamp = [=](Slot x) { return max(min((int)x, most), -most - 1); };
        if (type == WF_I8)
            work([=](Slot x) { return (uint8_t)clamp(x); });
        else
            work([=](Slot x) { return (uint16_t)clamp(x); });
    }
}

/* One value of the output's type. */
template <typename Slot>
__device__ __noinline__ Slot load_result(const wf_recipe &r, const void *at)
{
    if (std::is_floating_point<Slot>::value || wf_is_float(r.out_type))
        return slot_of_float<Slot>(wf_load_float(at, r.out_type));
    return (Slot)wf_load_integer(at, r.out_type);
}

template <typename Slot>
__device__ __noinline__ void store_result(const wf_recipe &r, char *at, Slot x)
{
    with_narrowing<Slot>(r, [&](auto narrow) { *(decltype(narrow(x)) *)at = narrow(x); });
}

} // namespace wf

#endif
