#include "tools/bench/gpu.h"

#include <algorithm>

namespace bench {

namespace {

constexpr int threads = 256;

__global__ void fill_kernel(void *array, wf_type type, data contents, size_t n)
{
    const size_t i = size_t(blockIdx.x) * threads + threadIdx.x;
    if (i < n)
        write_element(array, type, contents, i, n);
}

/* Only reads. The store that keeps the loads alive is all but never made. */
__global__ void read_kernel(const uint4 *__restrict__ x, size_t n, unsigned *out)
{
    unsigned seen = 0;
#pragma unroll 4
    for (size_t i = size_t(blockIdx.x) * threads + threadIdx.x; i < n; i += gridDim.x * threads) {
        const uint4 v = x[i];
        seen ^= v.x ^ v.y ^ v.z ^ v.w;
    }
    if (seen == 0x12345678)
        *out = seen;
}

} // namespace

gpu::~gpu()
{
    if (!before)
        return;
    for (void *array : {own.x, own.y, own.out})
        cudaFree(array);
    cudaFreeHost(pinned_x);
    cudaFreeHost(pinned_other);
    cudaEventDestroy(before);
    cudaEventDestroy(after);
}

std::string gpu::start()
{
    int device = 0;
    cudaDeviceProp properties;
    require(cudaGetDevice(&device));
    require(cudaGetDeviceProperties(&properties, device));
    require(cudaEventCreate(&before));
    require(cudaEventCreate(&after));
    for (void **array : {&own.x, &own.y, &own.out})
        require(cudaMalloc(array, capacity));
    for (void **array : {&pinned_x, &pinned_other})
        require(cudaMallocHost(array, capacity));

    /* CUB's gpu_to_gpu takes its scratch from this pool, which should keep it between calls. */
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    require(cudaDeviceGetDefaultMemPool(&pool, device));
    require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));

    ctx = make_context(WF_BACKEND_CUDA);
    checker = make_context(WF_BACKEND_CPU);
    bandwidth = read_bandwidth(properties.multiProcessorCount);
    return text("GPU: %s, reads %.0f GB/s; CUB %s; 2^28 elements unless marked", properties.name,
                bandwidth / 1e9, cub_version().c_str());
}

double gpu::read_bandwidth(int multiprocessors)
{
    constexpr int launches = 4;
    double least = HUGE_VAL;
    fill(own.y, {WF_F64, elements});
    for (const int blocks_each : {8, 8, 32, 32, 128, 128})
        least = std::min(least, seconds({}, [&] {
                             for (int k = 0; k < launches; k++)
                                 read_kernel<<<multiprocessors * blocks_each, threads>>>(
                                     static_cast<uint4 *>(own.y), capacity / sizeof(uint4),
                                     static_cast<unsigned *>(own.out));
                         }));
    require(cudaGetLastError());
    return double(launches * capacity) / least;
}

size_t gpu::memory_in_use()
{
    size_t available = 0, total = 0;
    require(cudaMemGetInfo(&available, &total));
    return total - available;
}

void gpu::fill(void *array, const operand &with)
{
    fill_kernel<<<unsigned((with.n + threads - 1) / threads), threads>>>(array, with.type,
                                                                         with.contents, with.n);
    require(cudaGetLastError());
}

void gpu::set_bytes(void *array, int byte, size_t bytes)
{
    if (array == &host_result)
        memset(array, byte, bytes);
    else
        require(cudaMemset(array, byte, bytes));
}

void gpu::copy(void *to, const void *from, size_t bytes)
{
    require(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

double gpu::seconds(const row &r, const std::function<void()> &work)
{
    if (r.host_result) {
        require(cudaDeviceSynchronize());
        return wall_seconds(work);
    }
    float milliseconds = 0;
    require(cudaEventRecord(before));
    work();
    require(cudaEventRecord(after));
    require(cudaEventSynchronize(after));
    require(cudaEventElapsedTime(&milliseconds, before, after));
    return milliseconds / 1e3;
}

arrays gpu::place(const row &r)
{
    return {r.host_input ? on_host(own.x, r.x.bytes()) : own.x, own.y,
            r.host_result ? &host_result : own.out};
}

void *gpu::on_host(void *array, size_t bytes)
{
    if (array == pinned_x || array == &host_result)
        return array;
    void *mirror = array == own.x ? pinned_x : pinned_other;
    copy(mirror, array, bytes);
    return mirror;
}

} // namespace bench
