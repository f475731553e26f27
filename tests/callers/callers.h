/* Code that a user might write, compiled from body.h in each language that the header serves. */
#ifndef TESTS_CALLERS_H
#define TESTS_CALLERS_H

#include <warpfold.h>

typedef enum family {
    FAMILY_UNARY,
    FAMILY_DOT,
    FAMILY_VAR,
    FAMILY_COV,
    FAMILY_WEIGHTED_MEAN,
    FAMILY_WEIGHTED_VAR,
    FAMILY_ROWS,
    FAMILY_COLS,
    FAMILY_SEGMENTS,
    FAMILY_BY_KEY,
    FAMILY_SCAN
} family;

/* The parameters of all the typed calls. */
typedef struct arguments {
    wf_context *ctx;
    const void *x, *y; /* y may be the weights */
    size_t n, ddof, rows, cols, ld, segments, bins;
    const int64_t *offsets;
    const int32_t *keys;
    void *out;
} arguments;

typedef struct typed_call {
    const char *name;
    family kind;
    wf_op op;
    wf_type type, result;
    wf_status (*call)(const arguments *a);
} typed_call;

typedef struct language {
    const typed_call *calls;
    size_t call_count;

    /* OpenMP loops that add x[i], or x[i] * y[i], to *acc. Each returns the size of its team. */
    int (*sum_f32)(const float *x, size_t n, int threads, wf_accumulator *acc);
    int (*sum_f64)(const double *x, size_t n, int threads, wf_accumulator *acc);
    int (*dot_f32)(const float *x, const float *y, size_t n, int threads, wf_accumulator *acc);
    int (*dot_f64)(const double *x, const double *y, size_t n, int threads, wf_accumulator *acc);
} language;

#ifdef __cplusplus
extern "C" {
#endif

extern const language language_c99; /* calls by full name */
extern const language language_c11; /* calls through _Generic, under -ffast-math */
extern const language language_cxx; /* calls through overloads, under -ffast-math */

#ifdef __cplusplus
}
#endif

#endif
