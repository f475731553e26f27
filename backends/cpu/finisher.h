/* A group's outputs on their way from lanes to results. */
#ifndef WF_CPU_FINISHER_H
#define WF_CPU_FINISHER_H

#include "backends/cpu/output.h"

/* An output is pending until it has a value in `results`, or has been written. */
typedef struct wf_finisher {
    wf_grouping *how;
    const wf_problem *p;
    const wf_group *g;
    wf_range range;
    int size;
    wf_states states;
    wf_results results;
} wf_finisher;

/* Sets the results of a summed state, by as many passes in lanes as may help. Returns true if any
 * is undecided, and only then says which. */
bool wf_decide_sums(wf_finisher *f);

#endif
