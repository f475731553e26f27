/* What core/ and a backend know of each other. */
#ifndef WF_CORE_BACKEND_BACKEND_H
#define WF_CORE_BACKEND_BACKEND_H

#include "core/backend/gpu.h"
#include "core/problem/record.h"

#include <warpfold/loop.h>

/* n contiguous terms: x, or x * y if there is a y. */
typedef struct wf_terms {
    const void *x, *y;
    int64_t n;
    wf_type type;
    bool absolute;
} wf_terms;

/* A plain sum of the contiguous terms x, |x| or x * y, all floats or all doubles. */
typedef struct wf_short_sum {
    const void *x, *y;
    void *out;
    int64_t n;
    wf_type type, out_type;
    bool absolute, fast;
    wf_bounded_sum *estimate; /* if not NULL, this is written in place of `out` */
} wf_short_sum;

/* When the caller will wait for a problem. */
typedef enum wf_completion {
    WF_DEFERRED,    /* not in this call, so faults are left to wf_wait */
    WF_AWAITED,     /* before the call returns */
    WF_AWAITED_NEXT /* before it queues anything else, for a result in the staging buffer */
} wf_completion;

/* How a problem is to run. The CPU backend finishes every problem, and needs none of this. */
typedef struct wf_run {
    const wf_gpu_target *target;
    wf_completion completion;
    bool finished; /* the backend sets it if, under WF_AWAITED_NEXT, it has done the waiting */
} wf_run;

/* The arithmetic of records. Every rank of a call names the same number of ranks, and has the
 * default floating-point environment. */
typedef struct wf_record_ops {
    void (*write)(wf_record *records, const wf_bounded_sum *sums, int64_t count, int ranks);
    void (*read)(wf_record_sums *sums, const wf_record *merged, int count, int ranks);
} wf_record_ops;

typedef struct wf_backend_ops {
    const char *name;
    /* Every operand is within the backend's reach. The work may only be queued on return. */
    wf_status (*run)(wf_backend_state *state, const wf_problem *problem, wf_run *run);

    /* Optional. Whether `run` should be given this summary, rather than each of its entries. */
    bool (*takes_summary)(const wf_problem *summary);
    /* Optional. Writes what `run` would, or returns false and leaves the sum to it. */
    bool (*try_short_sum)(wf_backend_state *state, const wf_short_sum *sum);
    /* Only for the host. */
    const wf_record_ops *(*records)(wf_isa limit);
    /* Likewise. Adds terms exactly, and counts them, in the calling thread. */
    void (*accumulate)(wf_isa limit, wf_accumulator *acc, const wf_terms *terms);
    /* Likewise. Zeroes memory, with the threads that will use it. */
    void (*clear)(wf_backend_state *state, void *memory, size_t bytes);
    /* Runs a caller's loop, and adds its terms to `sums` in host memory. If `sums` is NULL, the
     * loop's own kernel writes the results, and is only queued. */
    wf_status (*loop)(wf_backend_state *state, const wf_loop_desc *loop, wf_accumulator *sums,
                      const wf_gpu_target *target);
    void (*describe)(const wf_backend_state *state, wf_info *info);
    const wf_gpu_ops *gpu;
} wf_backend_ops;

/* The backend for host memory, the one for a GPU, and the latter's `gpu`. */
extern const wf_backend_ops *const wf_host_backend, *const wf_device_backend;
#define wf_gpu (wf_device_backend->gpu)

/* Finds where some memory lives, or believes what the caller has declared. */
wf_status wf_locate(const void *begin, size_t bytes, wf_memory declared, wf_location *location);

/* The error that reports a fault, or WF_OK for none. */
wf_status wf_fault_status(wf_fault fault);

#endif
