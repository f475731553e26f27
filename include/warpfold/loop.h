/* Exact sums over a loop of the caller's, on the backend that suits its data. This is the C side of
 * wf::sum in <warpfold.hpp>, which is the easy way to use it. */
#ifndef WARPFOLD_LOOP_H
#define WARPFOLD_LOOP_H

#include <warpfold/general.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WF_MAX_LOOP_SUMS 16

/* What a loop's kernel is launched with. The library makes it, and may add fields at its end. */
typedef struct wf_loop_launch {
    void *stream; /* NULL is the legacy stream */
    int multiprocessors;
    wf_accumulator *sums; /* in device memory, and empty; the kernel adds its terms here */
    void *out; /* if not NULL, a second kernel must deliver the sums to this device memory */
} wf_loop_launch;

typedef struct wf_loop_desc {
    size_t size;      /* sizeof(wf_loop_desc) */
    const void *data; /* any of the arrays that the loop uses; they must all live where it does */
    size_t indices;
    size_t sums; /* 1 to WF_MAX_LOOP_SUMS */

    void *closure;

    /* Adds the terms of the indices from `begin` up to `end` to `sums`. Threads call it at once,
     * each with a range and accumulators of its own. */
    void (*on_cpu)(void *closure, size_t begin, size_t end, wf_accumulator *sums);

    /* Optional. Queues the whole loop in the current CUDA context. Returns NULL, or why
     * it cannot. */
    const char *(*on_gpu)(void *closure, const wf_loop_launch *launch);

    /* One for each sum, in host or device memory: results of WF_F32 or WF_F64, or, for
     * WF_TYPE_DEFAULT, accumulators that gain the terms. */
    void *out;
    wf_type out_type;
} wf_loop_desc;

/* Runs the loop where `data` lives, and waits unless `out` is in device memory too. A loop's arrays
 * cannot be staged, so forcing a backend that cannot reach them gives WF_ERROR_UNSUPPORTED. */
WF_API wf_status wf_sum_loop(wf_context *ctx, const wf_loop_desc *desc);

#ifdef __cplusplus
}
#endif

#endif
