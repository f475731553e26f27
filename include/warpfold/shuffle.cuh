/* Logical warps, and shuffles of any trivially copyable type within them. */
#ifndef WARPFOLD_SHUFFLE_CUH
#define WARPFOLD_SHUFFLE_CUH

#include <string.h>
#include <type_traits>
#include <warpfold/thread.cuh>

namespace wf {

/* The run of lanes that work together. Each call that takes one also takes a plain width, 1 to 32,
 * which cuts the warp into runs of that many lanes and a shorter last one if any are left over.
 * Every lane of a run must make the call; other runs need not. */
struct logical_warp {
    int first;     /* the run's lowest lane */
    int rank;      /* this lane's position in the run */
    int size;      /* lanes in the run */
    int span;      /* the longest run in `mask`, which sets how many steps all of them take */
    unsigned mask; /* the lanes that make the call together */
    bool native;   /* a whole, aligned power of two, whose edges the hardware knows */

    /* Only the lowest `count` lanes of each run take part, and the others must not call. */
    __device__ __forceinline__ logical_warp(int width = warp_size, int count = warp_size)
    {
        const int lane = lane_index();
        const bool aligned = (width & (width - 1)) == 0;
        rank = aligned ? lane & (width - 1) : (int)((unsigned)lane % (unsigned)width);
        first = width == warp_size ? 0 : lane - rank;
        size = count < width ? count : width;
        if (!aligned && size > warp_size - first)
            size = warp_size - first;
        span = size;
        mask = ~0u >> (warp_size - size) << first;
        native = aligned && size == width;
    }
};

/* A partly filled warp: lanes 0 to count - 1, which alone make the call. `count` is at least 1. */
__device__ __forceinline__ logical_warp first_lanes(int count)
{
    return logical_warp(warp_size, count);
}

/* The lanes that this warp has: fewer than 32 in the last warp of some blocks. */
__device__ __forceinline__ logical_warp present_lanes()
{
    logical_warp lanes = first_lanes(block_size() - warp_index() * warp_size);
    lanes.span =
        warp_size; /* a constant, so that the steps unroll and share one test of the mask */
    return lanes;
}

/* The same runs as `width` gives, with a promise that all 32 lanes make the call together. That
 * saves the hardware's test for which runs have arrived. */
__device__ __forceinline__ logical_warp lockstep(int width)
{
    logical_warp lanes(width);
    lanes.span = width;
    lanes.mask = ~0u;
    return lanes;
}

namespace detail {

/* Passes each 32-bit word of `value` through `move`. */
template <typename T, typename Move>
__device__ __forceinline__ T move_words(T value, Move move)
{
    static_assert(std::is_trivially_copyable<T>::value, "a shuffle copies bytes");
    unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)] = {};
    memcpy(words, &value, sizeof(T));
    for (unsigned &word : words)
        word = move(word);
    memcpy(static_cast<void *>(&value), words, sizeof(T));
    return value;
}

__device__ __forceinline__ int hardware_width(logical_warp lanes)
{
    return lanes.native ? lanes.size : warp_size;
}

} // namespace detail

/* The value of the lane at position `source` in the run, which must be below the run's size. */
template <typename T>
__device__ __forceinline__ T shuffle(T value, int source, logical_warp lanes = warp_size)
{
    return detail::move_words(
        value, [=](unsigned word) { return __shfl_sync(lanes.mask, word, lanes.first + source); });
}

/* The value of the run's first lane. */
template <typename T>
__device__ __forceinline__ T broadcast(T value, logical_warp lanes = warp_size)
{
    return shuffle(value, 0, lanes);
}

/* The value of the lane `delta` (0 to 31) below or above this one, or at this position xor `bits`
 * (0 to 31). A lane whose source lies outside its run gets its own value. */
template <typename T>
__device__ __forceinline__ T shuffle_up(T value, int delta, logical_warp lanes = warp_size)
{
    const unsigned step = lanes.native || delta <= lanes.rank ? delta : 0;
    return detail::move_words(value, [=](unsigned word) {
        return __shfl_up_sync(lanes.mask, word, step, detail::hardware_width(lanes));
    });
}

template <typename T>
__device__ __forceinline__ T shuffle_down(T value, int delta, logical_warp lanes = warp_size)
{
    const unsigned step = lanes.native || lanes.rank + delta < lanes.size ? delta : 0;
    return detail::move_words(value, [=](unsigned word) {
        return __shfl_down_sync(lanes.mask, word, step, detail::hardware_width(lanes));
    });
}

template <typename T>
__device__ __forceinline__ T shuffle_xor(T value, int bits, logical_warp lanes = warp_size)
{
    const int source = lanes.rank ^ bits;
    int flip = bits < lanes.size ? bits : 0;
    if (!lanes.native)
        flip = source < lanes.size ? (lanes.first + source) ^ (lanes.first + lanes.rank) : 0;
    return detail::move_words(
        value, [=](unsigned word) { return __shfl_xor_sync(lanes.mask, word, flip); });
}

} // namespace wf

#endif
