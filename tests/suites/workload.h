/* A fixed set of trials that reaches each kind of kernel and shape, for tests that vary the
 * conditions of a call and not the call. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "tests/suites/suite.h"

enum { WORKLOAD_TRIALS = 3 * FORMS };

typedef struct workload {
    trial *trial[WORKLOAD_TRIALS];
    size_t count;
} workload;

/* n, but less in the quick tier on CUDA, whose race checker takes milliseconds over
 * some elements. */
static inline size_t length_to_check(size_t n)
{
    return on_cuda() ? by_tier(n / 10, n) : n;
}

/* Trials of about n elements. Those of THREADED_LENGTH are fewer in the quick tier. */
workload workload_create(uint64_t seed, size_t n);
void workload_destroy(workload *w);

/* Does no floating-point arithmetic of its own, and may run on any thread. */
const char *workload_run(const workload *w, target *on);

#endif
