/* The kinds of reduction kernel, written once for every state.
 *
 * A Reader turns a thread's share of an output into a partial of its `state`, which says how
 * partials merge and how one becomes a result. `emit` takes any problem, and returns false if the
 * result is undecided. `emit_plain` is inline. It takes the partials of several turns and a bit for
 * each that is due, and returns those that it declines: all, if wf_launch.plain_bytes is zero.
 * Merges follow the aligned binary tree throughout, which is all that an `ordered` state
 * (the product) needs. */
#ifndef WF_KERNELS_KINDS_CUH
#define WF_KERNELS_KINDS_CUH

#include "backends/cuda/kernels/flat.cuh"
#include "backends/cuda/kernels/turns.cuh"
#include "core/problem/emit.h"

#define WF_AXES_KERNEL(name, ...)                                                                  \
    WF_KERNEL(axes_##name, WF_STRIDED_RESIDENT_BLOCKS, wf::reduce_axes<__VA_ARGS__>)
#define WF_TURNS_KERNEL(name, ...)                                                                 \
    WF_KERNEL(turns_##name, WF_STRIDED_RESIDENT_BLOCKS, wf::reduce_in_turns<__VA_ARGS__>)
#define WF_STRIDED_KERNELS(name, ...)                                                              \
    WF_TURNS_KERNEL(name, __VA_ARGS__) WF_AXES_KERNEL(name, __VA_ARGS__)
#define WF_FLAT_KERNEL(name, ...)                                                                  \
    WF_KERNEL(flat_##name, WF_FLAT_RESIDENT_BLOCKS, wf::reduce_flat<__VA_ARGS__>)
#define WF_LONG_KERNELS(name, ...)                                                                 \
    WF_FLAT_KERNEL(name, __VA_ARGS__) WF_AXES_KERNEL(name, __VA_ARGS__)
#define WF_TYPED_KERNELS(name, ...)                                                                \
    WF_FLAT_KERNEL(name, __VA_ARGS__) WF_STRIDED_KERNELS(name, __VA_ARGS__)

#endif
