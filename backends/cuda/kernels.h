/* Finding and launching kernels. Modules load on first use, and are never unloaded. */
#ifndef WF_CUDA_KERNELS_H
#define WF_CUDA_KERNELS_H

#include "backends/cuda/stream.h"
#include "backends/cuda/variant.h"

typedef struct wf_kernel {
    CUkernel handle;
    int threads;  /* in a block */
    int resident; /* how many blocks the stream's GPU runs at once */
} wf_kernel;

/* Succeeds if nothing is known against running kernels on a GPU. Needs no context. */
wf_status wf_kernels_probe(int device);

/* Succeeds if they do load there. */
wf_status wf_kernels_load(const wf_cuda_stream *stream);

bool wf_kernel_exists(wf_kernel_kind kind, wf_variant variant);

/* These need the stream's context current. */
wf_status wf_kernel_find(const wf_cuda_stream *stream, wf_kernel_kind kind, wf_variant variant,
                         wf_kernel *kernel);
wf_status wf_kernel_launch(const wf_cuda_stream *stream, wf_kernel kernel, int64_t blocks,
                           wf_launch *launch);
wf_status wf_kernel_run(const wf_cuda_stream *stream, wf_kernel_kind kind, wf_variant variant,
                        int64_t blocks, wf_launch *launch);

/* Each chooses kernels and their geometry, and queues them. `finished` is wf_run's. */
wf_status wf_cuda_reduce(const wf_cuda_stream *stream, wf_launch *launch, bool *finished);
bool wf_cuda_takes_summary(const wf_problem *p);
wf_status wf_cuda_scan(const wf_cuda_stream *stream, wf_launch *launch);
wf_status wf_cuda_scatter(const wf_cuda_stream *stream, wf_launch *launch);

#endif
