/* What the suites share. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include "tests/harness/draw.h"
#include "tests/harness/run.h"
#include <check.h>
#include <math.h>
#include <strings.h>

/* clang-format off */
#define SUITES(X) \
    X(harness) X(examples) X(known_answers) X(reduce) X(shapes) X(strands) X(scan) X(passes) \
    X(spreads) X(limits) X(boundaries) X(fields) X(decays) X(lanes) X(adder) X(released) \
    X(keys) X(sums) X(saved_sums) X(statistics) \
    X(batch) X(typed) X(accumulator) X(checkpoint) X(moments) X(errors) X(settings) \
    X(threads) X(fp_modes) X(process) X(huge)
/* clang-format on */

#define DECLARE_SUITE(name) void name##_suite(void);
SUITES(DECLARE_SUITE)

typedef enum tier { TIER_QUICK, TIER_DEFAULT, TIER_LONG } tier;
enum { CPU = 1, CUDA = 2, BOTH = CPU | CUDA };

/* Enough elements for a team of threads. */
enum { THREADED_LENGTH = 70000 };

extern tier current_tier;
extern target_set *targets; /* those of the running test */

/* Runs a test once for each of the backends, if Check's variables select it. */
void test_on(unsigned backends, const TTest *test);
bool on_cuda(void);

/* Marks the running test as skipped. It must then return. */
void skip(const char *reason);

static inline size_t by_tier(size_t quick, size_t otherwise)
{
    return current_tier == TIER_QUICK ? quick : otherwise;
}

static inline target *targets_end(void)
{
    return targets->target + targets->count;
}

/* Staged data need not go through the bounded pass or the fast one. */
static inline target *unstaged_targets_end(void)
{
    return on_cuda() ? targets->target + 1 : targets_end();
}

/* Operations and types that together reach every family of kernels, the most important first. */
extern const test_case kernel_kinds[];
extern const size_t kernel_kind_count;

/* Each group is the first so many of kernel_kinds. */
enum {
    PLAIN_SUM_KINDS = 2,    /* of floats and of doubles */
    ACCUMULATING_KINDS = 3, /* wf_accumulate takes them */
    STATE_KINDS = 8         /* every state that a kernel carries */
};

enum { MOST_BOUNDARY_LENGTHS = 256 };

/* Lengths on both sides of every tile, warp, block and chunk. Returns how many there are. */
size_t boundary_lengths(size_t most, size_t lengths[static MOST_BOUNDARY_LENGTHS]);

test_case flat_case(test_case c, size_t n);

/* Checks a case on the running test's targets. */
void check_case(const test_case *c);

/* Checks a contiguous case with the given inputs: the oracle and the library must both give the
 * `expected` results, or prefixes for a scan. If that is NULL, they must agree. */
void check_literal(test_case c, const void *x, const void *y, const void *expected);

typedef struct literal {
    const void *x, *y, *weights, *mask, *keys;
} literal;

/* The same, with more inputs. Those that the case does not have are ignored. */
void check_operands(test_case c, literal given, const void *expected);

/* Fails if a run gave a message. */
#define CHECK_RUN(run) check_run(run, __FILE__, __LINE__)
void check_run(const char *problem, const char *file, int line);

#define CHECK_OK(call) CHECK_RUN((call) == WF_OK ? NULL : wf_last_error())

/* The call must give this status, and a message that matches `cause`: an extended regular
 * expression, with case ignored. */
#define CHECK_ERROR(call, status, cause) CHECK_RUN(error_mismatch(call, status, cause))
const char *error_mismatch(wf_status got, wf_status want, const char *cause);
bool text_matches(const char *text, const char *expression);

#define CHECK_BITS(got, want) CHECK_RUN(bits_mismatch(got, want))
const char *bits_mismatch(double got, double want);

/* Mends the checksum that ends saved bytes, so that a change looks intended. */
void reseal(unsigned char *saved, size_t bytes);

wf_info info_of(wf_context *ctx);

/* Since it was last asked. */
bool took_exact_pass(target *on);

#endif
