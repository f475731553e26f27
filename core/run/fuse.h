/* Entries of a batch become one problem, which reads what they share once: dots that share a
 * vector, or a summary (core/problem/summary.h). */
#ifndef WF_CORE_RUN_FUSE_H
#define WF_CORE_RUN_FUSE_H

#include "core/plan/job.h"

/* Whether a problem is one that others can join. */
bool wf_may_fuse(const wf_problem *p);

/* Makes `job` a part of the held one, if it can, and then returns true. */
bool wf_fuse(wf_job *held, const wf_job *job);

#endif
