#include "tools/bench/gpu_peers.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/version.cuh>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdexcept>

namespace bench {

namespace {

/* Enough for any call here, so that no call is timed asking for its size. */
constexpr size_t scratch_bytes = size_t(64) << 20;

void *scratch()
{
    static void *memory = nullptr;
    if (!memory)
        require(cudaMalloc(&memory, scratch_bytes));
    return memory;
}

template <typename T, typename R = T, typename F>
peer_call with_scratch(F run)
{
    return [=](const arrays &a) {
        size_t bytes = scratch_bytes;
        require(run(scratch(), bytes, static_cast<const T *>(a.x), static_cast<R *>(a.out), a));
    };
}

/* Lengths are ints, which gives CUB its 32-bit offsets. */
template <typename T, typename R = T>
peer_call sum(int n)
{
    return with_scratch<T, R>([=](void *temp, size_t &bytes, const T *x, R *out, const arrays &) {
        return cub::DeviceReduce::Sum(temp, bytes, x, out, n);
    });
}

struct add_floats {
    __host__ __device__ float operator()(float a, float b) const
    {
        return a + b;
    }
};

template <typename T>
peer_call sum_in_floats(int n)
{
    return with_scratch<T, float>(
        [=](void *temp, size_t &bytes, const T *x, float *out, const arrays &) {
            return cub::DeviceReduce::Reduce(temp, bytes, x, out, n, add_floats{}, 0.0f);
        });
}

template <typename T>
peer_call reduce(wf_op op, int n)
{
    if (op == WF_SUM)
        return sum<T>(n);
    if (op != WF_ARGMAX)
        return with_scratch<T>([=](void *temp, size_t &bytes, const T *x, T *out, const arrays &) {
            return op == WF_MIN ? cub::DeviceReduce::Min(temp, bytes, x, out, n)
                                : cub::DeviceReduce::Max(temp, bytes, x, out, n);
        });
#if CUB_VERSION >= 200800
    return with_scratch<T, int64_t>(
        [=](void *temp, size_t &bytes, const T *x, int64_t *index, const arrays &) {
            T *largest = reinterpret_cast<T *>(index + 1);
            return cub::DeviceReduce::ArgMax(temp, bytes, x, largest, index, n);
        });
#else
    return {};
#endif
}

template <typename T>
peer_call gpu_to_gpu([[maybe_unused]] int n)
{
#if CUB_VERSION >= 300200
    return [=](const arrays &a) {
        namespace execution = cuda::execution;
        require(cub::DeviceReduce::Reduce(static_cast<const T *>(a.x), static_cast<T *>(a.out), n,
                                          cuda::std::plus<T>{}, T{},
                                          execution::require(execution::determinism::gpu_to_gpu)));
    };
#else
    return {};
#endif
}

template <typename T>
peer_call scan(int n)
{
    return with_scratch<T>([=](void *temp, size_t &bytes, const T *x, T *out, const arrays &) {
        return cub::DeviceScan::InclusiveSum(temp, bytes, x, out, n);
    });
}

template <typename T>
peer_call segments(const size_t *count)
{
    return with_scratch<T>([=](void *temp, size_t &bytes, const T *x, T *out, const arrays &a) {
        const auto *offsets = static_cast<const int64_t *>(a.y);
        return cub::DeviceSegmentedReduce::Sum(temp, bytes, x, out, int(*count), offsets,
                                               offsets + 1);
    });
}

void require_cublas(cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        throw std::runtime_error(cublasGetStatusString(status));
}

cublasHandle_t handle()
{
    static cublasHandle_t made = nullptr;
    if (!made) {
        require_cublas(cublasCreate(&made));
        require_cublas(cublasSetPointerMode(made, CUBLAS_POINTER_MODE_DEVICE));
    }
    return made;
}

template <typename T, typename Dot, typename Nrm2>
peer_call level_one(wf_op op, int n, Dot dot, Nrm2 nrm2)
{
    return [=](const arrays &a) {
        const T *x = static_cast<const T *>(a.x), *y = static_cast<const T *>(a.y);
        T *out = static_cast<T *>(a.out);
        require_cublas(op == WF_DOT ? dot(handle(), n, x, 1, y, 1, out)
                                    : nrm2(handle(), n, x, 1, out));
    };
}

} // namespace

void require(cudaError_t status)
{
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

std::string cub_version()
{
    return text("%d.%d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
}

peer_call cub_reduce(wf_op op, wf_type type, size_t n)
{
    if (type == WF_I32 || type == WF_I64)
        return type == WF_I32 ? sum<int32_t, int64_t>(int(n)) : sum<int64_t>(int(n));
    return type == WF_F32 ? reduce<float>(op, int(n)) : reduce<double>(op, int(n));
}

peer_call cub_narrow_sum(wf_type type, size_t n)
{
    if (type == WF_U16)
        return sum<uint16_t, uint64_t>(int(n));
    if (type == WF_I8 || type == WF_I16)
        return type == WF_I8 ? sum<int8_t, int64_t>(int(n)) : sum<int16_t, int64_t>(int(n));
    return type == WF_F16 ? sum_in_floats<__half>(int(n)) : sum_in_floats<__nv_bfloat16>(int(n));
}

peer_call cub_gpu_to_gpu_sum(wf_type type, size_t n)
{
    return type == WF_F32 ? gpu_to_gpu<float>(int(n)) : gpu_to_gpu<double>(int(n));
}

peer_call cub_scan(wf_type type, size_t n)
{
    if (type == WF_I32 || type == WF_I64)
        return type == WF_I32 ? scan<int32_t>(int(n)) : scan<int64_t>(int(n));
    return type == WF_F32 ? scan<float>(int(n)) : scan<double>(int(n));
}

peer_call cub_segments(wf_type type, const size_t *count)
{
    return type == WF_F32 ? segments<float>(count) : segments<double>(count);
}

peer_call cublas(wf_op op, wf_type type, size_t n)
{
    return type == WF_F32 ? level_one<float>(op, int(n), cublasSdot, cublasSnrm2)
                          : level_one<double>(op, int(n), cublasDdot, cublasDnrm2);
}

} // namespace bench
