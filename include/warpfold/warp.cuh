/* Reductions and scans across a logical warp.
 *
 * `op` must be associative and free of side effects. It need not commute: the operand from lower
 * lanes is always on the left. It only ever sees values from this run, or results made of them. */
#ifndef WARPFOLD_WARP_CUH
#define WARPFOLD_WARP_CUH

#include <warpfold/shuffle.cuh>

namespace wf {

/* Passed in place of an exclusive scan's identity; the first thread then keeps its own value. */
struct no_identity {};

namespace detail {

/* What an exclusive scan gives its first thread. */
template <typename T>
__device__ __forceinline__ T first_prefix(no_identity, T own)
{
    return own;
}

template <typename Identity, typename T>
__device__ __forceinline__ T first_prefix(Identity identity, T)
{
    return identity;
}

/* T *, in a form that leaves T to be deduced elsewhere, so that nullptr can be passed. */
template <typename T>
using optional_out = typename std::add_pointer<T>::type;

} // namespace detail

/* The result is in the run's first lane; what the others get is unspecified. The order is fixed:
 * positions 2k and 2k + 1 combine, then neighbouring pairs, and so on up the aligned binary tree.
 * A node with no right neighbour passes up unchanged. */
template <typename T, typename Op>
__device__ __forceinline__ T warp_reduce(T value, Op op, logical_warp lanes = warp_size)
{
    for (int delta = 1; delta < lanes.span; delta *= 2) {
        const T higher = shuffle_down(value, delta, lanes);
        /* In a full tree nothing from past the edge reaches the first lane, so none need test. */
        if (lanes.native || lanes.rank + delta < lanes.size)
            value = op(value, higher);
    }
    return value;
}

/* warp_reduce's result, in every lane. */
template <typename T, typename Op>
__device__ __forceinline__ T warp_all_reduce(T value, Op op, logical_warp lanes = warp_size)
{
    return broadcast(warp_reduce(value, op, lanes), lanes);
}

/* Position i holds an element of component i % components (1 to 32). Each position below
 * `components` gets its component's result, by the same tree over that component's elements. */
template <typename T, typename Op>
__device__ __forceinline__ T warp_reduce_interleaved(T value, Op op, int components,
                                                     logical_warp lanes = warp_size)
{
    for (int delta = components; delta < lanes.span; delta *= 2) {
        const T higher = shuffle_down(value, delta, lanes);
        if (lanes.rank + delta < lanes.size)
            value = op(value, higher);
    }
    return value;
}

/* Combines the values of the run's lanes up to and including this one. */
template <typename T, typename Op>
__device__ __forceinline__ T warp_inclusive_scan(T value, Op op, logical_warp lanes = warp_size)
{
    for (int delta = 1; delta < lanes.span; delta *= 2) {
        const T lower = shuffle_up(value, delta, lanes);
        if (lanes.rank >= delta)
            value = op(lower, value);
    }
    return value;
}

/* Also sets every lane's *total to the last prefix. `total` is null in all lanes or in none. */
template <typename T, typename Op>
__device__ __forceinline__ T warp_inclusive_scan(T value, Op op, detail::optional_out<T> total,
                                                 logical_warp lanes = warp_size)
{
    value = warp_inclusive_scan(value, op, lanes);
    if (total)
        *total = shuffle(value, lanes.size - 1, lanes);
    return value;
}

/* The inclusive prefix of the lane below. The first lane gets `identity`, which op never sees. */
template <typename T, typename Op, typename Identity>
__device__ __forceinline__ T warp_exclusive_scan(T value, Op op, Identity identity,
                                                 detail::optional_out<T> total = nullptr,
                                                 logical_warp lanes = warp_size)
{
    const T lower = shuffle_up(warp_inclusive_scan(value, op, total, lanes), 1, lanes);
    return lanes.rank ? lower : detail::first_prefix(identity, value);
}

} // namespace wf

#endif
