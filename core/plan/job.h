/* A problem on its way through core/: planned from a description, routed, then queued or staged. */
#ifndef WF_CORE_PLAN_JOB_H
#define WF_CORE_PLAN_JOB_H

#include "core/context/context.h"
#include "core/problem/features.h"

typedef struct wf_job {
    wf_problem problem;
    const char *name;

    unsigned flags;
    wf_memory declared[WF_OPERANDS];

    /* Set by wf_route. */
    const wf_backend_ops *backend;
    const char *reason;
    bool uses_gpu; /* for its kernels or its memory; if so, `anchor` and `target` are set */
    wf_completion completion; /* awaited if the caller will read a result on the host */
    wf_location anchor;
    wf_gpu_target target;
    unsigned foreign;               /* operands that the backend cannot reach */
    unsigned on_gpu;                /* operands that the driver knows */
    ptrdiff_t mapping[WF_OPERANDS]; /* of each of those: see wf_location */
    bool fetches_initial;           /* the backend cannot reach the initial value */
} wf_job;

/* Where a rank's view lies in a global array; both are indexed by axis. */
typedef struct wf_origin {
    const int64_t *first, *extents;
} wf_origin;

/* Checks a description, which is of this release's size (core/base/sized.h), and puts it in
 * canonical form. */
wf_status wf_plan_reduction(wf_job *job, const wf_reduce_desc *desc, unsigned flags);
wf_status wf_plan_scan(wf_job *job, const wf_scan_desc *desc, unsigned flags);

/* Where a job is to leave its outputs unfinished, in place of desc->out and desc->initial. */
typedef struct wf_unfinished {
    wf_kind kind;            /* WF_KIND_PARTIALS, WF_KIND_ESTIMATES or WF_KIND_RUNNING */
    void *at;                /* an array in row-major order */
    const wf_origin *origin; /* may be NULL */
    /* If `count` is not zero, the job has only outputs from `first` on: no more than that many, and
     * at least one. The array starts with the first. */
    int64_t first, count;
} wf_unfinished;

/* Running sums are added to through wf_plan_unfinished, and rounded through this. */
wf_status wf_plan_read_out(wf_job *job, const wf_sums_cells *sums, wf_op op, const wf_out_view *out,
                           unsigned flags);

wf_status wf_plan_unfinished(wf_job *job, const wf_reduce_desc *desc, unsigned flags,
                             const wf_unfinished *to);

/* Checks that a description only adds terms to sums. `call` and `sums` name them in messages. It
 * comes before planning, which would misjudge the size of other states. */
wf_status wf_check_adding(const wf_reduce_desc *desc, const char *call, const char *sums);

#endif
