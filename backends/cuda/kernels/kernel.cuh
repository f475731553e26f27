/* What every kernel starts from. */
#ifndef WF_KERNELS_KERNEL_CUH
#define WF_KERNELS_KERNEL_CUH

#include "backends/cuda/launch.h"

#include <utility>
#include <warpfold/device.cuh>

#define WF_DEVICE __device__ __forceinline__

/* The threads that a multiprocessor holds. The assembler warns of a kernel that asks for more. */
#if __CUDA_ARCH__ == 750
#define WF_MOST_THREADS 1024
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
#define WF_MOST_THREADS 2048
#else
#define WF_MOST_THREADS 1536
#endif

/* An entry point, with registers left for `blocks` on each multiprocessor. */
#define WF_KERNEL(name, blocks, ...)                                                               \
    extern "C" __global__ void __launch_bounds__(                                                  \
        WF_BLOCK, (blocks)*WF_BLOCK < WF_MOST_THREADS ? (blocks) : WF_MOST_THREADS / WF_BLOCK)     \
        wf_##name(const __grid_constant__ wf_launch launch)                                        \
    {                                                                                              \
        __VA_ARGS__(launch);                                                                       \
    }

namespace wf {

template <typename Bits>
using float_of = std::conditional_t<sizeof(Bits) == 4, float, double>;

template <typename To, typename From>
WF_DEVICE To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From), "a cast keeps every bit");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

constexpr unsigned all_lanes = ~0u;

/* An array that a function can return. */
template <typename T, int N>
struct several {
    T of[N];
};

template <typename Make, int... K>
WF_DEVICE auto make_several(Make make, std::integer_sequence<int, K...>)
{
    return several<decltype(make(0)), sizeof...(K)>{{make(K)...}};
}

template <int N, typename Make>
WF_DEVICE auto make_several(Make make)
{
    return make_several(make, std::make_integer_sequence<int, N>());
}

/* Into the cache that all blocks share. An address outside the data is no fault, but is slow. */
WF_DEVICE void prefetch([[maybe_unused]] const void *at)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
#endif
}

/* Into this multiprocessor's. */
WF_DEVICE void prefetch_near([[maybe_unused]] const void *at)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L1 [%0];" ::"l"(at));
#endif
}

} // namespace wf

#endif
