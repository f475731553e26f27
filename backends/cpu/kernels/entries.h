/* The kernels' names, which end in the instruction set that they were compiled for. */
#ifndef WF_CPU_ENTRIES_H
#define WF_CPU_ENTRIES_H

#include "backends/cpu/kernels.h"
#include "backends/cpu/kernels/vector.h"

#ifndef WF_ISA
#define WF_ISA generic
#endif

#define WF_PASTE(name, isa) wf_##name##_##isa
#define WF_EXPAND(name, isa) WF_PASTE(name, isa)
#define WF_KERNEL(name) WF_EXPAND(name, WF_ISA)

void WF_KERNEL(add_terms)(wf_sum *sum, const wf_terms *terms);
void WF_KERNEL(add_exactly)(wf_accumulator *acc, const wf_terms *terms);
void WF_KERNEL(lift)(double *to, const double *from, int64_t n);
void WF_KERNEL(twist)(void *to, const wf_panels *terms, int part);
void WF_KERNEL(write_records)(wf_record *records, const wf_bounded_sum *sums, int64_t count,
                              int ranks);
void WF_KERNEL(read_records)(wf_record_sums *sums, const wf_record *records, int count, int ranks);
wf_scaled WF_KERNEL(multiply)(wf_type type, const void *x, int n);
int WF_KERNEL(add_together)(const wf_recipe *r, wf_sum *sums, wf_bounds *bounds,
                            const wf_panels *terms);
bool WF_KERNEL(weigh)(wf_weighed *to, const wf_panels *terms);
void WF_KERNEL(bound_row)(wf_bounds *bounds, const wf_panels *terms, bool whole);
bool WF_KERNEL(bound_lanes)(wf_lane_bounds *bounds, const wf_panels *terms, bool whole);
unsigned WF_KERNEL(round_statistics)(const wf_recipe *recipe, const wf_states *s, int lanes,
                                     const int64_t *lift, bool in_range, wf_results *to);
void WF_KERNEL(round_bounds)(const wf_recipe *recipe, const wf_states *s, int lanes,
                             wf_results *to);
bool WF_KERNEL(convert)(const wf_conversion *c);
void WF_KERNEL(copy)(const wf_move *c);
int64_t WF_KERNEL(map)(const wf_mapping *mapping);
void WF_KERNEL(score)(const wf_recipe *recipe, const wf_panel *from, const wf_panels *terms,
                      void *to);
void WF_KERNEL(add_lanes)(wf_balls *balls, const wf_panels *terms, wf_method method);
void WF_KERNEL(choose_frame)(const wf_recipe *recipe, const wf_states *s, int lanes, bool paired,
                             wf_frame *frame);
wf_panel WF_KERNEL(move_to_frame)(const wf_frame *frame, int which, const wf_panels *terms,
                                  const wf_runs *runs, char *room);
void WF_KERNEL(survey)(wf_spans *spans, const wf_panels *terms, const wf_runs *runs);
void WF_KERNEL(add_levels)(wf_states *states, const wf_panels *terms);
unsigned WF_KERNEL(scan_levels)(wf_states *states, const wf_panels *terms, wf_type out_type,
                                const wf_prefixes *to, int64_t *undecided);
void WF_KERNEL(multiply_lanes)(wf_states *states, const wf_panels *terms);
void WF_KERNEL(extreme_lanes)(const wf_recipe *r, wf_states *s, const wf_panels *terms,
                              int64_t first, int64_t step);
bool WF_KERNEL(integer_lanes)(const wf_recipe *recipe, wf_states *s, const wf_panels *terms);
void WF_KERNEL(add_runs)(wf_balls *balls, const wf_panels *terms, const wf_runs *runs,
                         wf_method method);
void WF_KERNEL(extreme_runs)(const wf_recipe *r, wf_states *s, const wf_panels *t,
                             const wf_runs *runs, int64_t step);
void WF_KERNEL(integer_runs)(const wf_recipe *r, wf_states *s, const wf_panels *t,
                             const wf_runs *runs);
unsigned WF_KERNEL(scan_lanes)(wf_balls *balls, const wf_panels *terms, wf_type out_type,
                               const wf_prefixes *to, int64_t *undecided);
unsigned WF_KERNEL(round_sums)(const wf_recipe *r, const wf_states *s, int lanes,
                               const int64_t *lift, wf_results *to);
unsigned WF_KERNEL(round_extremes)(const wf_recipe *recipe, wf_type held, const wf_states *s,
                                   int lanes, wf_results *to);
void WF_KERNEL(round_products)(wf_type type, const wf_states *s, int lanes, wf_results *to);
wf_extreme WF_KERNEL(find_extreme)(const wf_recipe *r, const void *x, int64_t n, bool last);
uint64_t WF_KERNEL(fold_integers)(const wf_recipe *r, const void *x, const void *y, int64_t n);
uint64_t WF_KERNEL(scan_tile)(wf_ball *near, wf_accumulator *rest, const wf_scan_tile *tile);
uint64_t WF_KERNEL(scan_segments)(const wf_segment_tile *t);
wf_ball WF_KERNEL(extract)(wf_accumulator *rest);
int64_t WF_KERNEL(scan_words)(const wf_recipe *r, const wf_words *words, uint64_t *word);
void WF_KERNEL(pick)(wf_picks *s);
void WF_KERNEL(scatter)(const wf_picks *s);
void WF_KERNEL(deposit)(const wf_picks *s);

/* Of terms that are not plain floats. It takes no absolute values. */
void WF_KERNEL(add_lanes_roughly)(wf_balls *balls, const wf_panels *terms);

/* Of plain floats, from `lane` on. If it must add `exactly` it stops where it cannot. Returns the
 * first lane that it has left. */
int WF_KERNEL(add_float_lanes)(wf_balls *balls, const wf_panels *terms, int lane, bool exactly);

/* Rounds the first of some lanes that are not lifted, and returns the first that it has left. */
int WF_KERNEL(round_quickly)(const wf_recipe *recipe, const wf_states *s, wf_range lanes,
                             wf_results *to, unsigned *met);

/* By TwoSum, which needs no bound and no setting up. */
wf_ball WF_KERNEL(add_few)(const wf_terms *t);

/* Adds whole blocks in ordinary arithmetic while they stay finite. Returns how many terms. */
int64_t WF_KERNEL(add_fast)(wf_ball *ball, const wf_terms *terms);

#endif
