/* A kernel of your own on the device headers. It applies a stencil, lists where the result is
 * large, and fuses in a dot product that has the library's bits for any launch shape. */
#include <cmath>
#include <warpfold/device.cuh>

#include "must.h"

constexpr int n = 100000, blocks = 40;
constexpr double peak_height = 3;

struct problem {
    double x[n], y[n];
    wf_accumulator dot;
    int peaks[n], peak_count;
};

__global__ void stencil(problem *p)
{
    __shared__ wf::block_accumulator shared;
    wf::thread_accumulator dot(shared);
    for (int start = blockIdx.x * blockDim.x; start < n; start += gridDim.x * blockDim.x) {
        const int i = start + threadIdx.x;
        if (i < n) {
            p->y[i] = 2 * p->x[i] - p->x[(i + n - 1) % n] - p->x[(i + 1) % n];
            dot.add_product(p->x[i], p->y[i]);
        }

        /* A scan places each thread's peak, so the block needs only one atomic. */
        const int is_peak = i < n && p->y[i] > peak_height;
        const auto plus = [](int a, int b) { return a + b; };
        int peaks;
        const int slot = wf::block_exclusive_scan(is_peak, plus, 0, &peaks);
        const int base =
            wf::block_all_reduce(threadIdx.x == 0 ? atomicAdd(&p->peak_count, peaks) : 0, plus);
        if (is_peak)
            p->peaks[base + slot] = i;
    }
    dot.finish(&p->dot);
}

int main()
{
    if (const char *why = wf_cuda_unavailable(nullptr)) {
        printf("This example needs a GPU: %s\n", why);
        return 0;
    }
    problem *p;
    must(cudaMallocManaged(&p, sizeof *p));
    for (int i = 0; i < n; i++)
        p->x[i] = sin((double)i * i);

    for (const int threads : {64, 100, 256}) {
        wf_acc_clear(&p->dot);
        p->peak_count = 0;
        stencil<<<blocks, threads>>>(p);
        must(cudaGetLastError());
        must(cudaDeviceSynchronize());

        double fused, separate;
        must(wf_acc_sum_f64(&p->dot, &fused));
        must(wf_dot_f64(nullptr, p->x, p->y, n, &separate));
        printf("%3d threads a block: %d peaks, fused dot %a, wf_dot %a\n", threads, p->peak_count,
               fused, separate);
        if (fused != separate) {
            fprintf(stderr, "the two dots differ\n");
            return EXIT_FAILURE;
        }
    }
    must(cudaFree(p));
}
