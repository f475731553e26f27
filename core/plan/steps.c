#include "core/plan/steps.h"

#include "core/plan/check.h"
#include "core/problem/layout.h"
#include "core/problem/window.h"

void wf_job_start(wf_job *job, wf_kind kind, const char *name, unsigned flags)
{
    wf_problem_clear(&job->problem);
    job->problem.kind = kind;
    job->name = name;
    job->flags = flags;
    job->declared[WF_OPERAND_INITIAL] = WF_MEMORY_UNKNOWN;
}

wf_status wf_plan_initial(wf_problem *p, const void *initial, const void *result)
{
    if ((uintptr_t)initial & (uintptr_t)(wf_size_of(p->recipe.out_type) - 1))
        return WF_FAIL(WF_ERROR_ARGUMENT, "the initial value is not aligned to its type");
    if (initial)
        p->initial = initial == result ? WF_INITIAL_IN_PLACE : WF_INITIAL_POINTER;
    p->initial_at = initial;
    p->features |= initial ? WF_HAS_INITIAL : 0;
    return WF_OK;
}

wf_status wf_job_finish(wf_job *job)
{
    wf_problem *p = &job->problem;
    p->features |= wf_features_of(&p->recipe);
    wf_layout_simplify(p);
    WF_TRY(wf_check_length(p));
    if (p->scatters && p->outputs && wf_is_summed(&p->recipe))
        p->scatter.wraps = p->length * wf_most_products(&p->recipe) >= WF_TERMS_WITHOUT_WRAP;
    return wf_check_overlap(p);
}
