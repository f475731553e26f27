/* Tests that every rank runs together. One passes if no rank has noted a fault. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include "tests/harness/target.h"
#include <warpfold/mpi.h>

#define WORLD MPI_COMM_WORLD

extern int my_rank, ranks;

/* Notes a fault and goes on, since the other ranks are waiting for this one's next call. */
void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define EXPECT(condition)                                                                          \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : fault("%s:%d: %s (last error: %s)", __FILE__, __LINE__, #condition, wf_last_error()))

static inline bool error_says(const char *words)
{
    return strstr(wf_last_error(), words) != NULL;
}

/* The sum of n doubles. */
static inline wf_reduce_desc flat_sum(const double *x, const size_t *n, void *out)
{
    return (wf_reduce_desc){.size = sizeof(wf_reduce_desc),
                            .x = {.data = x, .type = WF_F64, .rank = 1, .shape = n},
                            .out = {.data = out}};
}

/* oracle.c: each rank runs on its own targets, in turn. */
extern target_set targets;
void every_reduction(void);
void mixed_batches(void);
void statistics(void);
void summaries_of_one_view(void);
void every_scan(void);

/* calls.c */
void typed_calls(void);
void merged_moments(void);
void ends_of_the_range(void);
void lone_squares_that_overflow(void);
void released_structs(void);
void payload_sizes(void);
void requests_in_any_order(void);
void other_communicators(void);
void concurrent_threads(void);

/* rounds.c */
void one_collective(void);
void fused_dots(void);
void some_results_are_undecided(void);
void some_statistics_are_undecided(void);
void weights_that_cancel_across_ranks(void);
void cancelling_with_initial_values(void);
void merged_accumulators(void);

/* sums.c */
void many_bins(void);
void a_bad_key_on_one_rank(void);
void merged_running_sums(void);

/* errors.c */
void unreadable_descriptions(void);
void errors_reach_every_rank(void);
void several_ranks_fail(void);
void error_on_the_gpu(int gpu_rank);
void scan_errors(void);
void different_calls(void);
void refusals(void);
void outside_mpi(const char *when);

#endif
