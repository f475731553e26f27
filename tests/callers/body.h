/* Defines LANGUAGE, a table of callers. CALLEE(name, suffix) spells the function to call. */
#include "tests/callers/callers.h"
#include <omp.h>

/* clang-format off */

/* The _Generic macros use the lists that we are walking, and a macro cannot expand inside itself.
 * LATER holds a call back until RESCAN reads it again, when the walk is over. */
#define LATER()
#define RESCAN(...) __VA_ARGS__

#define CALLER(name, suffix, T, R, ...) \
    static wf_status call_##name##_##suffix(const arguments *a) \
    { \
        const T *x = (const T *)a->x; \
        R *out = (R *)a->out; \
        return CALLEE(name, suffix) LATER() (a->ctx, x, __VA_ARGS__, out); \
    }
#define UNARY(name, op, suffix, T, type, R, result) CALLER(name, suffix, T, R, a->n)
#define DOT(name, op, suffix, T, type, R, result) CALLER(name, suffix, T, R, (const T *)a->y, a->n)
#define VAR(name, op, suffix, T, type, R, result) CALLER(name, suffix, T, R, a->n, a->ddof)
#define COV(name, op, suffix, T, type, R, result) \
    CALLER(name, suffix, T, R, (const T *)a->y, a->n, a->ddof)
#define ROWS(name, op, suffix, T, type, R, result) \
    CALLER(name, suffix, T, R, a->rows, a->cols, a->ld)
#define SEGMENTS(name, op, suffix, T, type, R, result) \
    CALLER(name, suffix, T, R, a->n, a->offsets, a->segments)
#define BY_KEY(name, op, suffix, T, type, R, result) \
    CALLER(name, suffix, T, R, a->n, a->keys, a->bins)
#define WEIGHTED_MEAN DOT
#define WEIGHTED_VAR COV
#define COLS ROWS
#define SCAN UNARY

/* P is as in WF_HALF_CALLS. */
#define TYPED_CALLS(P) \
    WF_UNARY_CALLS(P##UNARY) WF_DOT_CALLS(P##DOT) WF_VAR_CALLS(P##VAR) WF_COV_CALLS(P##COV) \
    WF_WEIGHTED_MEAN_CALLS(P##WEIGHTED_MEAN) WF_WEIGHTED_VAR_CALLS(P##WEIGHTED_VAR) \
    WF_ROWS_CALLS(P##ROWS) WF_COLS_CALLS(P##COLS) WF_SEGMENTS_CALLS(P##SEGMENTS) \
    WF_BY_KEY_CALLS(P##BY_KEY) WF_SCAN_CALLS(P##SCAN)

RESCAN(TYPED_CALLS())

/* These have only their full names. */
#undef CALLEE
#define CALLEE(name, suffix) wf_##name##_##suffix
RESCAN(WF_HALF_CALLS())

#define ENTRY(kind, name, op, suffix, T, type, R, result) \
    {"wf_" #name "_" #suffix, kind, op, type, result, call_##name##_##suffix},
#define ENTRY_UNARY(...) ENTRY(FAMILY_UNARY, __VA_ARGS__)
#define ENTRY_DOT(...) ENTRY(FAMILY_DOT, __VA_ARGS__)
#define ENTRY_VAR(...) ENTRY(FAMILY_VAR, __VA_ARGS__)
#define ENTRY_COV(...) ENTRY(FAMILY_COV, __VA_ARGS__)
#define ENTRY_WEIGHTED_MEAN(...) ENTRY(FAMILY_WEIGHTED_MEAN, __VA_ARGS__)
#define ENTRY_WEIGHTED_VAR(...) ENTRY(FAMILY_WEIGHTED_VAR, __VA_ARGS__)
#define ENTRY_ROWS(...) ENTRY(FAMILY_ROWS, __VA_ARGS__)
#define ENTRY_COLS(...) ENTRY(FAMILY_COLS, __VA_ARGS__)
#define ENTRY_SEGMENTS(...) ENTRY(FAMILY_SEGMENTS, __VA_ARGS__)
#define ENTRY_BY_KEY(...) ENTRY(FAMILY_BY_KEY, __VA_ARGS__)
#define ENTRY_SCAN(...) ENTRY(FAMILY_SCAN, __VA_ARGS__)

static const typed_call calls[] = {TYPED_CALLS(ENTRY_) WF_HALF_CALLS(ENTRY_)};

#define LOOP(name, add, ...) \
    static int name(__VA_ARGS__, size_t n, int threads, wf_accumulator *out) \
    { \
        wf_accumulator acc = *out; \
        int team = 0; \
        _Pragma("omp parallel for num_threads(threads) reduction(+ : acc) reduction(max : team)") \
        for (size_t i = 0; i < n; i++) { \
            add; \
            team = omp_get_num_threads(); \
        } \
        *out = acc; \
        return team; \
    }

LOOP(sum_f32, wf_acc_add_f32(&acc, x[i]), const float *x)
LOOP(sum_f64, wf_acc_add_f64(&acc, x[i]), const double *x)
LOOP(dot_f32, wf_acc_add_product_f32(&acc, x[i], y[i]), const float *x, const float *y)
LOOP(dot_f64, wf_acc_add_product_f64(&acc, x[i], y[i]), const double *x, const double *y)

/* clang-format on */

const language LANGUAGE = {calls,  sizeof calls / sizeof calls[0], sum_f32, sum_f64, dot_f32,
                           dot_f64};
