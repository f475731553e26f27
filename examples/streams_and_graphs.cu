// A sum queued on a stream behind the kernel that fills its input, then both replayed as a graph.
// A result bound for device memory never makes the host wait.
#include "must.h"

constexpr int block = 256, n = 4096 * block;

__global__ void advance(double *x)
{
    x[blockIdx.x * block + threadIdx.x] += 1;
}

static void step(wf_context *ctx, cudaStream_t stream, double *x, double *sum)
{
    advance<<<n / block, block, 0, stream>>>(x);
    must(wf_sum(ctx, x, n, sum));
}

static void show(wf_context *ctx, const char *label, const double *sum)
{
    double on_host;
    must(wf_wait(ctx)); // errors of queued calls come out here
    must(wf_copy(ctx, &on_host, sum, sizeof on_host));
    printf("%s %.0f\n", label, on_host);
}

int main()
{
    cudaStream_t stream;
    double *x, *sum;
    must(cudaStreamCreate(&stream));
    must(cudaMalloc(&x, n * sizeof *x));
    must(cudaMalloc(&sum, sizeof *sum));
    must(cudaMemsetAsync(x, 0, n * sizeof *x, stream));

    wf_context *ctx;
    must(wf_context_create(&ctx));
    must(wf_context_set_stream(ctx, stream));

    // This is also the warm-up call that capture needs: it loads the kernels.
    step(ctx, stream, x, sum);
    show(ctx, "stream", sum);

    // A graph gets scratch memory of its own, which must outlive it.
    size_t bytes;
    void *workspace;
    must(wf_workspace_size(ctx, &bytes));
    must(cudaMalloc(&workspace, bytes));
    must(wf_context_set_workspace(ctx, workspace, bytes));

    cudaGraph_t graph;
    cudaGraphExec_t steps;
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step(ctx, stream, x, sum);
    must(cudaStreamEndCapture(stream, &graph));
    must(cudaGraphInstantiate(&steps, graph));
    for (int i = 0; i < 9; i++)
        must(cudaGraphLaunch(steps, stream));
    show(ctx, "graph", sum);

    must(cudaGraphExecDestroy(steps));
    must(cudaGraphDestroy(graph));
    wf_context_destroy(ctx);
    must(cudaFree(workspace));
    must(cudaFree(sum));
    must(cudaFree(x));
    must(cudaStreamDestroy(stream));
}
