/* Reductions and scans across a block of any shape and size, in the order of thread_index().
 *
 * Every thread of the block must make the call, which holds two barriers. Calls may follow one
 * another with no barrier between. `op` is as for the warp calls. Each type takes static shared
 * memory for 32 values, or 64 if a kernel needs more than block_reduce. */
#ifndef WARPFOLD_BLOCK_CUH
#define WARPFOLD_BLOCK_CUH

#include <warpfold/warp.cuh>

namespace wf {
namespace detail {

/* A call writes the totals before its first barrier and reads them before its second. It writes
 * the results between the two and reads them afterwards. So a barrier always separates one call's
 * reads from the next call's writes. */
enum slot_use { warp_totals, warp_results };

/* One T for each warp that a block can have. Raw bytes, since T may have a constructor. */
template <typename T, slot_use Use>
__device__ __forceinline__ T *slots()
{
    struct alignas(T) storage {
        unsigned char bytes[warp_size * sizeof(T)];
    };
    __shared__ storage memory;
    return static_cast<T *>(static_cast<void *>(&memory));
}

/* Holds the first barrier. The result is in thread 0. */
template <typename T, typename Op>
__device__ __forceinline__ T reduce_through_slots(T value, Op op)
{
    T *totals = slots<T, warp_totals>();
    value = warp_reduce(value, op, present_lanes());
    if (lane_index() == 0)
        totals[warp_index()] = value;
    __syncthreads();
    if (thread_index() < warp_count())
        value = warp_reduce(totals[thread_index()], op, first_lanes(warp_count()));
    return value;
}

/* From each thread's inclusive prefix within its warp, the inclusive prefix of every warp. */
template <typename T, typename Op>
__device__ __forceinline__ const T *scan_warp_totals(T prefix, Op op, T *total)
{
    T *totals = slots<T, warp_totals>(), *results = slots<T, warp_results>();
    const int thread = thread_index();
    if (lane_index() == present_lanes().size - 1)
        totals[warp_index()] = prefix;
    __syncthreads();
    if (thread < warp_count())
        results[thread] = warp_inclusive_scan(totals[thread], op, first_lanes(warp_count()));
    __syncthreads();
    if (total)
        *total = results[warp_count() - 1];
    return results;
}

} // namespace detail

/* The result is in thread 0; what the others get is unspecified. The order is warp_reduce's
 * aligned binary tree, continued over the whole block. */
template <typename T, typename Op>
__device__ __forceinline__ T block_reduce(T value, Op op)
{
    value = detail::reduce_through_slots(value, op);
    __syncthreads();
    return value;
}

/* block_reduce's result, in every thread. */
template <typename T, typename Op>
__device__ __forceinline__ T block_all_reduce(T value, Op op)
{
    T *result = detail::slots<T, detail::warp_results>();
    value = detail::reduce_through_slots(value, op);
    if (thread_index() == 0)
        *result = value;
    __syncthreads();
    return *result;
}

/* Combines the values of the threads up to and including this one. Any thread may ask for the
 * block's total, into a variable of its own. */
template <typename T, typename Op>
__device__ __forceinline__ T block_inclusive_scan(T value, Op op,
                                                  detail::optional_out<T> total = nullptr)
{
    value = warp_inclusive_scan(value, op, present_lanes());
    const T *warps = detail::scan_warp_totals(value, op, total);
    if (warp_index() > 0)
        value = op(warps[warp_index() - 1], value);
    return value;
}

/* Combines the values of the threads below. Thread 0 gets `identity`, which op never sees. */
template <typename T, typename Op, typename Identity>
__device__ __forceinline__ T block_exclusive_scan(T value, Op op, Identity identity,
                                                  detail::optional_out<T> total = nullptr)
{
    const T prefix = warp_inclusive_scan(value, op, present_lanes());
    const T lower = shuffle_up(prefix, 1, present_lanes());
    const T *warps = detail::scan_warp_totals(prefix, op, total);
    if (warp_index() == 0)
        return lane_index() ? lower : detail::first_prefix(identity, value);
    const T earlier = warps[warp_index() - 1];
    return lane_index() ? T(op(earlier, lower)) : earlier;
}

} // namespace wf

#endif
