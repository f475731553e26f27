/* Checks on what callers pass. */
#ifndef WF_CORE_PLAN_CHECK_H
#define WF_CORE_PLAN_CHECK_H

#include "core/base/sized.h"
#include "core/plan/job.h"

/* Far beyond any memory, and low enough that sums of a few offsets cannot overflow. */
#define WF_GREATEST_SIZE (INT64_MAX / 16)

/* An accumulator in host memory is there, and within its headroom. */
wf_status wf_check_accumulator(const wf_accumulator *acc);
wf_status wf_check_moments(const wf_moments *m);

wf_status wf_check_flags(unsigned flags);

/* The rank and shape of the view that sets them. */
wf_status wf_check_shape(const wf_view *v, const char *name);

/* An operand's name in messages. */
const char *wf_operand_name(const wf_problem *p, int operand);

/* Refuses more terms for one result than its arithmetic has room for. */
wf_status wf_check_length(const wf_problem *p);

/* Refuses outputs that are known to overlap themselves or another operand. */
wf_status wf_check_overlap(const wf_problem *p);

/* Checks offsets[0] to offsets[count], in host memory, numbering them from `first`. */
wf_status wf_check_offsets(const void *offsets, wf_type type, int64_t first, int64_t count,
                           int64_t extent);

/* Returns `status`. If that is a failure, its message gains the number of a batch's entry. */
static inline wf_status wf_blame_entry(size_t k, wf_status status)
{
    return status ? WF_FAIL(status, "entry %zu of the batch: %s", k, wf_last_error()) : WF_OK;
}

#endif
