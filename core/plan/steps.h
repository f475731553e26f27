/* The steps of planning that reductions and scans share. */
#ifndef WF_CORE_PLAN_STEPS_H
#define WF_CORE_PLAN_STEPS_H

#include "core/plan/axis_map.h"
#include "core/plan/types.h"

static inline wf_element wf_element_of(wf_type real, bool is_complex, int64_t components)
{
    return (wf_element){wf_complex_if(is_complex, real), wf_size_of(real) * components,
                        wf_size_of(real)};
}

static inline wf_view wf_view_of(const wf_out_view *v)
{
    return (wf_view){v->data, v->type, v->rank, v->shape, v->strides, v->memory};
}

void wf_job_start(wf_job *job, wf_kind kind, const char *name, unsigned flags);

/* `result` is where an initial value in place would lie. */
wf_status wf_plan_initial(wf_problem *p, const void *initial, const void *result);

/* Puts the problem in canonical form, and checks its length and overlaps. */
wf_status wf_job_finish(wf_job *job);

#endif
