/* The library on each kind of CUDA memory, and across the life of CUDA contexts. */
#include "tests/gpu/workload.h"

#include <cuda.h>
#include <dlfcn.h>

namespace {

std::shared_ptr<void> pool_bytes(size_t bytes)
{
    void *memory = nullptr;
    EXPECT_CUDA(cudaMallocAsync(&memory, bytes, cudaStreamLegacy));
    return {memory, [](void *p) { cudaFreeAsync(p, cudaStreamLegacy); }};
}

std::shared_ptr<void> registered_bytes(size_t bytes)
{
    const size_t page = 1 << 16; /* no smaller than any in use, so that no two buffers share one */
    const size_t rounded = (bytes + page - 1) / page * page;
    const std::shared_ptr<void> pages(aligned_alloc(page, rounded), free);
    EXPECT_CUDA(cudaHostRegister(pages.get(), rounded, cudaHostRegisterDefault));
    return {pages.get(), [pages](void *p) { cudaHostUnregister(p); }};
}

TEST(device_memory)
{
    check_workloads(make_context().get(), device_bytes);
}

TEST(device_memory_staged_to_the_cpu)
{
    check_workloads(make_context(WF_BACKEND_CPU).get(), device_bytes, "cpu");
}

TEST(pool_memory)
{
    check_workloads(make_context().get(), pool_bytes);
}

TEST(managed_memory)
{
    check_workloads(make_context().get(), managed_bytes);
}

void check_page_locked(allocator allocate)
{
    check_workloads(make_context().get(), allocate, "cpu");
    const context forced = make_context(WF_BACKEND_CUDA);
    check_workloads(forced.get(), allocate);
    EXPECT_WF(wf_context_set_flags(forced.get(), WF_ASYNC));
    check_workloads(forced.get(), allocate);
}

TEST(pinned_memory)
{
    check_page_locked(pinned_bytes);
}

TEST(registered_memory)
{
    check_page_locked(registered_bytes);
}

/* Looked up at run time, so that the program starts on a machine with no driver. */
template <typename... Arguments>
void call_driver(const char *name, Arguments... arguments)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    EXPECT(driver);
    const auto function = reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(driver, name));
    EXPECT_THAT(function && function(arguments...) == CUDA_SUCCESS, "%s failed", name);
}

CUcontext current_cuda_context()
{
    CUcontext current = nullptr;
    call_driver("cuCtxGetCurrent", &current);
    return current;
}

TEST(cuda_context_of_the_caller)
{
    const context ctx = make_context();
    const std::vector<double> x = cancelling_data(3);
    EXPECT_CUDA(cudaFree(nullptr));
    const CUcontext primary = current_cuda_context();
    CUcontext own = nullptr;
    call_driver("cuCtxCreate_v2", &own, 0u, CUdevice(0));
    {
        check_workloads(ctx.get(), device_bytes);
        EXPECT(current_cuda_context() == own);

        /* The data leads to its context, whichever is current. */
        const buffer<double> in(x);
        for (const CUcontext other : {primary, CUcontext()}) {
            double sum = 0;
            call_driver("cuCtxSetCurrent", other); /* null pops, and may uncover another */
            const CUcontext current = current_cuda_context();
            EXPECT_WF(wf_sum(ctx.get(), in.get(), x.size(), &sum));
            EXPECT(sum == host_sum(x));
            EXPECT(current_cuda_context() == current);
        }
        call_driver("cuCtxSetCurrent", own);
    }
    call_driver("cuCtxDestroy_v2", own);
    call_driver("cuCtxSetCurrent", primary);
    check_workloads(ctx.get(), device_bytes);
}

TEST(contexts_outlive_a_device_reset)
{
    const context reused = make_context();
    context abandoned = make_context();
    check_workloads(reused.get(), device_bytes);
    check_workloads(abandoned.get(), device_bytes);
    EXPECT_CUDA(cudaDeviceReset());

    /* This memory may lie where the old scratch did, which must be neither freed nor written. */
    const std::vector<double> x = ordinary_data(4);
    buffer<double> bystander(x);
    abandoned.reset();
    check_workloads(reused.get(), device_bytes);
    EXPECT(bystander.read() == x);
}

TEST_FROM_TIER(extended, nearly_full_gpu)
{
    const std::vector<double> x = cancelling_data(5);
    const double want = host_sum(x);
    const buffer<double> in(x);
    const context warm = make_context(), cold = make_context();
    double sum = 0;
    EXPECT_WF(wf_sum(warm.get(), in.get(), x.size(), &sum));

    std::vector<std::shared_ptr<void>> ballast;
    void *piece = nullptr;
    for (size_t bytes = size_t(1) << 34; bytes >= 1 << 20; bytes /= 2)
        while (cudaMalloc(&piece, bytes) == cudaSuccess)
            ballast.emplace_back(piece, cudaFree);
    EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);

    sum = 0;
    EXPECT_WF(wf_sum(warm.get(), in.get(), x.size(), &sum));
    EXPECT(sum == want);
    sum = -7;
    const wf_status status = wf_sum(cold.get(), in.get(), x.size(), &sum);
    EXPECT_THAT(status == WF_OK ? sum == want : status == WF_ERROR_MEMORY && sum == -7,
                "status %d, sum %a: %s", status, sum, wf_last_error());
    EXPECT(wf_alloc(cold.get(), size_t(1) << 30, &piece) == WF_ERROR_MEMORY);

    ballast.clear();
    check_workloads(cold.get(), device_bytes);
}

} // namespace
