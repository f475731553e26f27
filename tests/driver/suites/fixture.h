/* Every test runs in a process of its own, in which neither the library nor the driver has started.
 * It plays the application through the driver's own calls. */
#ifndef TESTS_DRIVER_FIXTURE_H
#define TESTS_DRIVER_FIXTURE_H

#include "tests/driver/fake/control.h"
#include "tests/driver/suites/hooks.h"
#include "tests/harness/support.h"

#include <check.h>
#include <string.h>
#include <warpfold.h>

#define DRIVER(call) ck_assert_int_eq(call, CUDA_SUCCESS)
#define SUCCEEDS(call) ck_assert_msg((call) == WF_OK, "%s failed: %s", #call, wf_last_error())
#define FAILS(call, status, words) check_failure(#call, call, status, words)

/* How much a counter of the driver has grown since a copy was taken. */
#define SINCE(before, counter) (fake_cuda_counters().counter - (before).counter)

void check_failure(const char *call, wf_status got, wf_status expected, const char *words);

/* Makes the GPU's primary context current, as cudaSetDevice does. */
CUcontext use_gpu(int device);
CUcontext current_context(void);

/* Streams that the legacy stream does not wait for, in the current context. */
CUstream new_stream(void);

wf_context *new_context(wf_backend backend);
wf_context *new_context_on(CUstream stream);

/* The GPUs that have had a context, one bit each. */
unsigned gpus_with_contexts(void);

/* Runs a part of a test in a child process, and gives what it returns. */
bool in_child(bool (*part)(const void *argument), const void *argument);

typedef enum memory { HOST, PINNED, MANAGED, DEVICE, POOL } memory;

/* A copy of the bytes. All but HOST need a current context. It lasts as long as the process. */
void *place(memory where, const void *bytes, size_t size);

/* What the memory holds at this moment, whatever work is queued. */
double peek(const double *value);

#endif
