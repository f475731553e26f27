#include "tools/self_check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <warpfold.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Enough elements for many threads and blocks, in a shape that fits no tile. */
enum { ROWS = 1021, COLUMNS = 509, LENGTH = ROWS * COLUMNS, MANY = 100003 };

enum { NO_GPU = -1, ALL_THREADS = 0 };

/* The input is the first `period` values of x, `repeats` times over. A dot multiplies it by itself
 * shifted one place. */
static const struct known_answer {
    const char *name;
    wf_op op;
    int period;
    double x[3];
    size_t repeats;
    double answer;
} known_answers[] = {
    {"a sum that cancels", WF_SUM, 3, {1e100, 1, -1e100}, MANY, MANY},
    {"a sum at a tie", WF_SUM, 2, {1, 0x1p-53}, 1, 1},
    {"a sum just past a tie", WF_SUM, 3, {1, 0x1p-53, 0x1p-1074}, 1, 1 + 0x1p-52},
    {"a sum that overflows midway", WF_SUM, 3, {DBL_MAX, DBL_MAX, -DBL_MAX}, 1, DBL_MAX},
    {"a sum of subnormals", WF_SUM, 1, {0x1p-1074}, MANY, MANY * 0x1p-1074},
    {"a sum of opposite infinities", WF_SUM, 2, {INFINITY, -INFINITY}, 1, NAN},
    {"a dot that cancels", WF_DOT, 3, {1 + 0x1p-30, 1 + 0x1p-29, -1}, 1, 0x1p-30 + 0x1p-59},
    {"a norm whose squares overflow", WF_NRM2, 2, {0x3p1000, 0x4p1000}, 10000, 500 * 0x1p1000},
    {"a mean of equal values", WF_MEAN, 1, {0.1}, MANY, 0.1},
    {"a variance far from zero", WF_VAR, 2, {1e15 - 1, 1e15 + 1}, MANY, 1},
    {"a product that overflows midway", WF_PROD, 3, {0x1p999, 0x1p999, 0x1p-999}, 1, 0x1p999},
    {"a minimum of zeros", WF_MIN, 2, {0.0, -0.0}, MANY, -0.0},
};

/* Each runs on the same pseudo-random matrix everywhere. */
static const struct comparison {
    const char *name;
    wf_op op;
    wf_type type;
    unsigned axes;
    bool scan;
} comparisons[] = {
    {.name = "f64 sum", .op = WF_SUM, .type = WF_F64},
    {.name = "f32 sum", .op = WF_SUM, .type = WF_F32},
    {.name = "i64 sum", .op = WF_SUM, .type = WF_I64},
    {.name = "f64 dot", .op = WF_DOT, .type = WF_F64},
    {.name = "f32 nrm2", .op = WF_NRM2, .type = WF_F32},
    {.name = "f64 std", .op = WF_STD, .type = WF_F64},
    {.name = "f32 argmax", .op = WF_ARGMAX, .type = WF_F32},
    {.name = "f64 row products", .op = WF_PROD, .type = WF_F64, .axes = WF_AXIS(1)},
    {.name = "f64 column sums", .op = WF_SUM, .type = WF_F64, .axes = WF_AXIS(0)},
    {.name = "f64 scan", .op = WF_SUM, .type = WF_F64, .scan = true},
    {.name = "f32 scan", .op = WF_SUM, .type = WF_F32, .scan = true},
};

typedef struct target {
    char name[32];
    wf_context *ctx;
    void *memory; /* as large as `host`, from wf_alloc */
    uint64_t digests[COUNT(comparisons)];
} target;

/* Holds an input on its way to the target, and then the results. */
static union {
    double f64[LENGTH + 1];
    float f32[LENGTH + 1];
} host;

static uint64_t fnv1a(const void *data, size_t bytes)
{
    const uint64_t offset_basis = 0xcbf29ce484222325, prime = 0x100000001b3;
    uint64_t hash = offset_basis;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * prime;
    return hash;
}

static uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static bool library_failed(const target *t, const char *what)
{
    printf("%s: FAILED on %s: %s\n", t->name, what, wf_last_error());
    return false;
}

static bool gives_known_answer(target *t, const struct known_answer *known)
{
    size_t n = known->period * known->repeats;
    for (size_t i = 0; i < n; i++)
        host.f64[i] = known->x[i % known->period];

    double result;
    wf_reduce_desc desc = {.size = sizeof desc,
                           .op = known->op,
                           .x = {.data = t->memory, .type = WF_F64, .rank = 1, .shape = &n},
                           .out = {.data = &result}};
    wf_status status = wf_copy(t->ctx, t->memory, &host, n * sizeof(double));
    if (known->op == WF_DOT) {
        desc.y.data = (const double *)t->memory + 1;
        n--;
    }
    if (status || wf_reduce(t->ctx, &desc))
        return library_failed(t, known->name);
    if (bits_of(result) == bits_of(known->answer))
        return true;
    printf("%s: MISMATCH on %s: %a, not %a\n", t->name, known->name, result, known->answer);
    return false;
}

/* Both signs, and magnitudes spread over 2^16. Integers read the bits of the doubles. */
static void fill_randomly(wf_type type)
{
    const uint64_t multiplier = 6364136223846793005u, increment = 1442695040888963407u; /* MMIX's */
    uint64_t state = 1;
    for (size_t i = 0; i <= LENGTH; i++) {
        state = state * multiplier + increment;
        const int64_t mantissa = (int64_t)state >> (64 - DBL_MANT_DIG);
        const int exponent = (int)(state >> 20 & 15); /* the lowest bits are hardly random */
        const double value = (double)mantissa * 0x1p-58 * (1 << exponent);
        if (type == WF_F32)
            host.f32[i] = (float)value;
        else
            host.f64[i] = value;
    }
}

static bool digest_results(target *t, const struct comparison *c, uint64_t *out)
{
    fill_randomly(c->type);
    if (wf_copy(t->ctx, t->memory, &host, sizeof host))
        return library_failed(t, c->name);
    memset(&host, 0, sizeof host);

    const size_t length = LENGTH, shape[] = {ROWS, COLUMNS};
    wf_scan_desc scan = {.size = sizeof scan,
                         .op = c->op,
                         .x = {.data = t->memory, .type = c->type, .rank = 1, .shape = &length},
                         .out = {.data = &host}};
    wf_reduce_desc reduce = {.size = sizeof reduce,
                             .op = c->op,
                             .axes = c->axes,
                             .x = {.data = t->memory, .type = c->type, .rank = 2, .shape = shape},
                             .y = {.data = c->op == WF_DOT ? (double *)t->memory + 1 : NULL},
                             .out = {.data = &host}};
    if (c->scan ? wf_scan(t->ctx, &scan) : wf_reduce(t->ctx, &reduce))
        return library_failed(t, c->name);
    *out = fnv1a(&host, sizeof host);
    return true;
}

static bool run_all(target *t, const target *reference)
{
    bool passed = true;
    for (size_t i = 0; i < COUNT(known_answers); i++)
        passed &= gives_known_answer(t, &known_answers[i]);
    for (size_t i = 0; i < COUNT(comparisons); i++) {
        if (!digest_results(t, &comparisons[i], &t->digests[i])) {
            passed = false;
        } else if (t->digests[i] != reference->digests[i]) {
            printf("%s: MISMATCH with %s on %s\n", t->name, reference->name, comparisons[i].name);
            passed = false;
        }
    }
    if (passed)
        printf("%s: ok, %zu known answers, digest %016" PRIx64 "\n", t->name, COUNT(known_answers),
               fnv1a(t->digests, sizeof t->digests));
    return passed;
}

static bool check(target *t, int gpu, int threads, const target *reference)
{
    bool passed;
    t->memory = NULL;
    if (wf_context_create(&t->ctx))
        return library_failed(t, "set-up");
    if (wf_context_set_backend(t->ctx, gpu == NO_GPU ? WF_BACKEND_CPU : WF_BACKEND_CUDA) ||
        wf_context_set_device(t->ctx, gpu) || wf_context_set_threads(t->ctx, threads) ||
        wf_alloc(t->ctx, sizeof host, &t->memory))
        passed = library_failed(t, "set-up");
    else
        passed = run_all(t, reference);
    wf_free(t->ctx, t->memory);
    wf_context_destroy(t->ctx);
    return passed;
}

bool self_check(void)
{
    target serial = {.name = "cpu, one thread"}, other = {.name = "cpu, all threads"};
    bool passed = check(&serial, NO_GPU, 1, &serial);
    passed &= check(&other, NO_GPU, ALL_THREADS, &serial);

    int gpus = wf_gpu_count();
    if (gpus == 0)
        printf("cuda: skipped, %s\n", wf_cuda_unavailable(NULL));
    for (int gpu = 0; gpu < gpus; gpu++) {
        wf_gpu_info info = {.size = sizeof info};
        snprintf(other.name, sizeof other.name, "cuda, GPU %d", gpu);
        if (wf_get_gpu_info(gpu, &info) == WF_OK && !info.usable)
            printf("%s: skipped, no kernels for it\n", other.name);
        else
            passed &= check(&other, gpu, ALL_THREADS, &serial);
    }
    return passed;
}
