/* Where a thread is, in blocks and grids of one to three dimensions. x varies fastest. */
#ifndef WARPFOLD_THREAD_CUH
#define WARPFOLD_THREAD_CUH

#include <stdint.h>

namespace wf {

inline constexpr int warp_size = 32;

/* Threads in the block, and this one's flat position among them. */
__device__ __forceinline__ int block_size()
{
    return (int)(blockDim.x * blockDim.y * blockDim.z);
}

__device__ __forceinline__ int thread_index()
{
    return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

/* This thread's position in its warp, its warp's in the block, and the warps in the block. */
__device__ __forceinline__ int lane_index()
{
    return thread_index() & (warp_size - 1);
}

__device__ __forceinline__ int warp_index()
{
    return (int)((unsigned)thread_index() / warp_size);
}

__device__ __forceinline__ int warp_count()
{
    return (int)(((unsigned)block_size() + warp_size - 1) / warp_size);
}

/* Threads in the grid, and this one's flat position among them. Each block is one run. */
__device__ __forceinline__ uint64_t grid_thread_count()
{
    return (uint64_t)gridDim.x * gridDim.y * gridDim.z * (unsigned)block_size();
}

__device__ __forceinline__ uint64_t grid_thread_index()
{
    const uint64_t block = ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block * (unsigned)block_size() + (unsigned)thread_index();
}

} // namespace wf

#endif
