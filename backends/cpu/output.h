/* How one thread finishes outputs, by as many passes as each needs. */
#ifndef WF_CPU_OUTPUT_H
#define WF_CPU_OUTPUT_H

#include "backends/cpu/group.h"

/* Whether a problem's outputs start with the exact pass. */
bool wf_skips_bounded_pass(const wf_problem *p);

/* Each writes an output and returns true, unless it needs the exact pass. */
bool wf_cpu_emit(wf_cpu_call *call, int64_t output, wf_folded *folded);
bool wf_cpu_emit_lifted(wf_cpu_call *call, int64_t output, wf_ball lifted, int64_t count);

/* `acc` is used up. */
void wf_cpu_emit_exact(wf_cpu_call *call, int64_t output, wf_accumulator *acc);

/* Rounds a group's statistics or summaries in lanes. Returns false if any needs wf_cpu_emit. */
bool wf_emit_together(const wf_grouping *how, const wf_group *g, const wf_folded *folded);

void wf_reduce_one(wf_cpu_call *call, int64_t output);

/* The exact pass, for the outputs first + list[k]. */
void wf_reduce_exactly(wf_cpu_call *call, int64_t first, const int *list, int count);

/* Any outputs: in lanes where that is quicker. */
void wf_reduce_outputs(wf_cpu_call *call, wf_range outputs);

/* A group that is not tall; and the first few of some segments, where it returns how many. */
void wf_reduce_lanes(wf_grouping *how, const wf_group *g);
int wf_reduce_segments(wf_grouping *how, wf_range segments);

/* Spares the next group the attempts that come before a frame. */
void wf_start_in_frame(wf_grouping *how);

/* Some positions of such a group. `alone`, if it is set, marks segments that the lanes
 * leave out. */
void wf_reduce_group(wf_grouping *how, const wf_group *g, wf_range range, const uint8_t *alone);
void wf_summarize_group(wf_grouping *how, const wf_group *g, wf_range range, const uint8_t *alone);

#endif
