/* One problem on the CPU. */
#ifndef WF_CPU_CALL_H
#define WF_CPU_CALL_H

#include "backends/cpu/kernels.h"
#include "core/backend/backend.h"
#include "core/problem/features.h"

#include <stdatomic.h>

/* A thread's groups start with the attempt (retry.c) that an earlier one needed, for a while. */
typedef struct wf_habit {
    int attempt, groups;
} wf_habit;

typedef struct wf_cpu_call {
    wf_backend_state *state;
    const wf_problem *problem;
    /* If set, the problem holds only for whole pairs of lanes (pairs.c), and this one, which has
     * the same outputs, serves any output that is taken alone. */
    const wf_problem *unpaired;
    const wf_cpu_kernels *kernels;
    wf_habit *habit; /* if set, one thread takes this problem and others like it */
    atomic_bool took_exact_pass;
    atomic_bool settled; /* the one output is known, whatever the other positions hold */
} wf_cpu_call;

/* Looks first, so that threads do not fight over the cache line. */
static inline void wf_cpu_note(atomic_bool *flag)
{
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, true, memory_order_relaxed);
}

/* These take no segments that have further axes. */
wf_status wf_cpu_reduce(wf_cpu_call *call);
wf_status wf_cpu_scan(wf_cpu_call *call);

/* wf_cpu_reduce, once its lanes are paired. */
wf_status wf_share_reduction(wf_cpu_call *call);

/* The steps of a scatter that read inputs, and the others. */
wf_status wf_cpu_scatter(wf_cpu_call *call);
wf_status wf_cpu_take_cells(wf_cpu_call *call);

/* The backend's `clear`. */
void wf_cpu_clear(wf_backend_state *state, void *memory, size_t bytes);

/* Takes any problem but a scatter. */
wf_status wf_cpu_run(wf_cpu_call *call);

#endif
