/* What the device header's exact accumulators cost in a user's kernel, beside a plain sum that ends
 * in shuffles and one atomic a block. Every exact result is checked against the library's. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <warpfold.h>
#include <warpfold/device.cuh>

namespace {

constexpr size_t n = size_t(1) << 27;
constexpr int threads = 256;
constexpr int loads_in_flight = 4; /* enough for the plain sum to be bound by memory */
constexpr int runs = 11;

enum method { plain, per_thread, per_block };

struct results {
    wf_accumulator exact;
    double plain;
};

void require(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "user_kernel: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

void require(cudaError_t status)
{
    require(status == cudaSuccess, cudaGetErrorString(status));
}

/* Random signs and fractions, with exponents shuffled over a range of `spread`. */
template <typename T>
__global__ void fill(T *x, int spread)
{
    for (size_t i = wf::grid_thread_index(); i < 2 * n; i += wf::grid_thread_count()) {
        uint64_t bits = i;
        for (int round = 0; round < 3; round++)
            bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15u + 1;
        x[i] = (T)ldexp((double)(int64_t)bits, (int)((bits >> 8) % spread) - spread / 2 - 63);
    }
}

template <typename T>
struct plain_sum {
    T value = 0;

    __device__ void add(T x)
    {
        value += x;
    }

    __device__ void add_product(T x, T y)
    {
        value += x * y;
    }
};

/* The second operand follows the first in memory. */
template <bool Dot, typename Sum, typename T>
__device__ void add_all(Sum &sum, const T *x)
{
    constexpr size_t tile = (size_t)threads * loads_in_flight;
    static_assert(n % tile == 0, "there is no tail");
    for (size_t i = blockIdx.x * tile + threadIdx.x; i < n; i += gridDim.x * tile) {
        T a[loads_in_flight], b[loads_in_flight];
#pragma unroll
        for (int k = 0; k < loads_in_flight; k++) {
            a[k] = x[i + k * threads];
            b[k] = Dot ? x[n + i + k * threads] : 0;
        }
#pragma unroll
        for (int k = 0; k < loads_in_flight; k++)
            Dot ? sum.add_product(a[k], b[k]) : sum.add(a[k]);
    }
}

template <typename T, bool Dot, method Method>
__global__ void __launch_bounds__(threads) kernel(const T *x, results *out)
{
    if constexpr (Method == plain) {
        plain_sum<T> sum;
        add_all<Dot>(sum, x);
        const T total = wf::block_reduce(sum.value, [](T a, T b) { return a + b; });
        if (threadIdx.x == 0)
            atomicAdd(&out->plain, (double)total);
    } else if constexpr (Method == per_thread) {
        __shared__ wf::block_accumulator shared;
        wf::thread_accumulator sum(shared);
        add_all<Dot>(sum, x);
        sum.finish(&out->exact);
    } else {
        __shared__ wf::block_accumulator sum;
        sum.clear();
        add_all<Dot>(sum, x);
        sum.collect(&out->exact);
    }
}

/* The median time for one element, in picoseconds, on a grid that just fills the GPU. */
template <typename T, bool Dot, method Method>
double measure(const T *x, results *out, double expected)
{
    int processors = 0, blocks_each = 0;
    require(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel<T, Dot, Method>,
                                                          threads, 0));
    cudaEvent_t start, stop;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    float milliseconds[runs];
    for (float &time : milliseconds) {
        require(cudaMemsetAsync(out, 0, sizeof *out));
        require(cudaEventRecord(start));
        kernel<T, Dot, Method><<<processors * blocks_each, threads>>>(x, out);
        require(cudaEventRecord(stop));
        require(cudaEventSynchronize(stop));
        require(cudaEventElapsedTime(&time, start, stop));
    }
    require(cudaEventDestroy(start));
    require(cudaEventDestroy(stop));

    results got;
    double sum = 0;
    require(cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost));
    require(Method == plain || (wf_acc_sum_f64(&got.exact, &sum) == WF_OK && sum == expected),
            "an exact result differs from the library's");
    std::sort(milliseconds, milliseconds + runs);
    return 1e9 * milliseconds[runs / 2] / n;
}

template <typename T, bool Dot>
void report(void *memory, results *out, int wide_spread)
{
    T *x = static_cast<T *>(memory);
    for (const int spread : {1, wide_spread}) {
        double expected = 0;
        fill<<<1024, threads>>>(x, spread);
        const wf_status status =
            Dot ? wf_dot(nullptr, x, x + n, n, &expected) : wf_sum(nullptr, x, n, &expected);
        require(status == WF_OK, wf_last_error());
        printf("| f%zu %s | %s | %.2f | %.2f | %.2f |\n", 8 * sizeof(T), Dot ? "dot" : "sum",
               spread == 1 ? "uniform" : "wide", measure<T, Dot, plain>(x, out, expected),
               measure<T, Dot, per_thread>(x, out, expected),
               measure<T, Dot, per_block>(x, out, expected));
    }
}

} // namespace

int main()
{
    cudaDeviceProp gpu;
    void *memory = nullptr;
    results *out = nullptr;
    require(cudaGetDeviceProperties(&gpu, 0));
    require(cudaMalloc(&memory, 2 * n * sizeof(double)));
    require(cudaMalloc(&out, sizeof *out));
    printf("%s, %zu elements, median of %d runs, picoseconds an element\n\n", gpu.name, n, runs);
    printf("| Operation | Data | Plain | `thread_accumulator` | `block_accumulator` |\n");
    printf("|---|---|---|---|---|\n");
    report<float, false>(memory, out, 100);
    report<double, false>(memory, out, 600);
    report<float, true>(memory, out, 100);
    report<double, true>(memory, out, 600);
    require(cudaFree(memory));
    require(cudaFree(out));
    return 0;
}
