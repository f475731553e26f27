#include <warpfold.h>
#include <warpfold/device.cuh>

__global__ void fill(double *x)
{
    x[threadIdx.x] = wf::warp_all_reduce(1.0, [](double a, double b) { return a + b; });
}

// Without a GPU the same values are summed from the host.
int main()
{
    double on_host[32], *x = on_host, sum = 0;
    for (double &value : on_host)
        value = 32;
    if (!wf_cuda_unavailable(nullptr)) {
        if (cudaMalloc(&x, sizeof on_host) != cudaSuccess)
            return 1;
        fill<<<1, 32>>>(x);
    }
    return wf_sum(nullptr, x, 32, &sum) != WF_OK || sum != 32 * 32;
}
