/* What panels add to the sums of a statistic (core/problem/terms.h) or of a summary. */
#ifndef WF_CPU_STATISTIC_H
#define WF_CPU_STATISTIC_H

#include "backends/cpu/call.h"

/* Of one output. */
typedef struct wf_row_sums {
    wf_sum sum[WF_MOST_SUMS];
    wf_accumulator *exact; /* takes their place in the exact pass */
    wf_bounds bounds[2];   /* of x and y */
} wf_row_sums;

/* Whether a problem's states are those of this file. */
static inline bool wf_shares_reads(const wf_problem *p)
{
    return p->recipe.state == WF_STATE_STATISTIC || p->entries;
}

/* How many of x and y have bounds. A statistic needs them only to tell that they are constant. */
static inline int wf_bounded_operands(const wf_problem *p)
{
    if (p->entries)
        return 1;
    if (!wf_shares_reads(p) || p->kind != WF_KIND_REDUCTION || p->recipe.finish == WF_FINISH_MEAN)
        return 0;
    return p->recipe.second_sum ? 2 : 1;
}

/* A mean has two sums at most in lanes, and no bounds. */
static inline int wf_most_lanes(const wf_problem *p)
{
    return wf_shares_reads(p) && p->recipe.finish != WF_FINISH_MEAN ? WF_MOST_SHARED_LANES
                                                                    : WF_MAX_LANES;
}

/* Each takes a set of terms (backends/cpu/stage.h). `filled` says that the row has positions that
 * were left out. */
void wf_add_row_sums(const wf_problem *p, const wf_cpu_kernels *kernels, wf_row_sums *sums,
                     const wf_panels *terms, int64_t set, bool filled);
void wf_add_lane_sums(const wf_problem *p, const wf_cpu_kernels *kernels, wf_states *states,
                      const wf_panels *terms, wf_panel weights_ahead, int64_t set,
                      wf_method method);
void wf_add_run_sums(const wf_problem *p, const wf_cpu_kernels *kernels, wf_states *states,
                     const wf_panels *terms, const wf_runs *runs, int64_t set);

#endif
