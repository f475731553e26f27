/* The calls for contiguous arrays, generated from the lists in <warpfold/typed.h>. Each is
 * one call of a helper, which would be compiled hundreds of times if it were inlined. */
#include "core/api/shortcut.h"
#include "core/base/error.h"
#include "core/base/scalar.h"

#include <warpfold/typed.h>

static wf_reduce_desc describe(wf_op op, wf_type type, const void *x, const size_t *shape,
                               wf_type result, void *out)
{
    return (wf_reduce_desc){.size = sizeof(wf_reduce_desc),
                            .op = op,
                            .x = {.data = x, .type = type, .rank = 1, .shape = shape},
                            .out = {.data = out, .type = result}};
}

__attribute__((noinline)) static wf_status reduce_flat(wf_context *ctx, wf_op op, wf_type type,
                                                       const void *x, const void *y, size_t n,
                                                       size_t ddof, wf_type result, void *out)
{
    if (wf_shortcut(ctx, op, type, x, y, n, result, out, NULL))
        return WF_OK;
    wf_reduce_desc desc = describe(op, type, x, &n, result, out);
    desc.y.data = y;
    desc.ddof = ddof;
    return wf_reduce(ctx, &desc);
}

/* Weights that give their type are weights even if they are a null pointer. */
__attribute__((noinline)) static wf_status reduce_weighted(wf_context *ctx, wf_op op, wf_type type,
                                                           const void *x, const void *w, size_t n,
                                                           size_t ddof, wf_type result, void *out)
{
    wf_reduce_desc desc = describe(op, type, x, &n, result, out);
    desc.weights = (wf_view){.data = w, .type = type, .rank = 1, .shape = &n};
    desc.ddof = ddof;
    return wf_reduce(ctx, &desc);
}

__attribute__((noinline)) static wf_status sum_matrix(wf_context *ctx, int axis, wf_type type,
                                                      const void *x, const size_t shape[2],
                                                      size_t ld, wf_type result, void *out)
{
    const size_t element = (size_t)wf_size_of(wf_facts_of(type).real) << wf_is_complex(type);
    ptrdiff_t strides[2] = {0, (ptrdiff_t)element};
    if (shape[0] > 1 && ld < shape[1])
        return WF_FAIL(WF_ERROR_ARGUMENT, "ld, %zu, is less than the %zu columns", ld, shape[1]);
    if (__builtin_mul_overflow(ld, element, &strides[0]))
        return WF_FAIL(WF_ERROR_ARGUMENT, "ld, %zu, overflows as a size in bytes", ld);
    wf_reduce_desc desc = describe(WF_SUM, type, x, shape, result, out);
    desc.x.rank = 2;
    desc.x.strides = strides;
    desc.axes = WF_AXIS(axis);
    return wf_reduce(ctx, &desc);
}

__attribute__((noinline)) static wf_status sum_segments(wf_context *ctx, wf_type type,
                                                        const void *x, size_t n,
                                                        const int64_t *offsets, size_t segments,
                                                        wf_type result, void *out)
{
    wf_reduce_desc desc = describe(WF_SUM, type, x, &n, result, out);
    desc.segments = (wf_segments){.offsets = offsets, .count = segments};
    /* To the general call, no offsets would mean one sum of everything. */
    return offsets || segments ? wf_reduce(ctx, &desc) : WF_OK;
}

/* Keys that give their rank are keys even if there are none, and no bins. With no type, it counts
 * them. */
__attribute__((noinline)) static wf_status reduce_by_key(wf_context *ctx, wf_op op, wf_type type,
                                                         const void *x, size_t n,
                                                         const int32_t *keys, size_t bins,
                                                         wf_type result, void *out)
{
    wf_reduce_desc desc = describe(op, type, x, &n, result, out);
    if (!type)
        desc.x = (wf_view){0};
    desc.keys = (wf_view){.data = keys, .rank = 1, .shape = &n};
    desc.bins = bins;
    return wf_reduce(ctx, &desc);
}

wf_status wf_count_by_key(wf_context *ctx, const int32_t *keys, size_t n, size_t bins,
                          int64_t *counts)
{
    return reduce_by_key(ctx, WF_COUNT_NONZERO, WF_TYPE_DEFAULT, NULL, n, keys, bins, WF_I64,
                         counts);
}

__attribute__((noinline)) static wf_status scan_flat(wf_context *ctx, wf_type type, const void *x,
                                                     size_t n, wf_type result, void *out)
{
    const wf_scan_desc desc = {.size = sizeof desc,
                               .x = {.data = x, .type = type, .rank = 1, .shape = &n},
                               .out = {.data = out, .type = result}};
    return wf_scan(ctx, &desc);
}

#define UNARY(name, op, suffix, T, type, R, result)                                                \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, R *out)                  \
    {                                                                                              \
        return reduce_flat(ctx, op, type, x, NULL, n, 0, result, out);                             \
    }
#define DOT(name, op, suffix, T, type, R, result)                                                  \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, R *out)      \
    {                                                                                              \
        return reduce_flat(ctx, op, type, x, y, n, 0, result, out);                                \
    }
#define VAR(name, op, suffix, T, type, R, result)                                                  \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, size_t ddof, R *out)     \
    {                                                                                              \
        return reduce_flat(ctx, op, type, x, NULL, n, ddof, result, out);                          \
    }
#define COV(name, op, suffix, T, type, R, result)                                                  \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, size_t ddof, \
                                   R *out)                                                         \
    {                                                                                              \
        return reduce_flat(ctx, op, type, x, y, n, ddof, result, out);                             \
    }
#define WEIGHTED_MEAN(name, op, suffix, T, type, R, result)                                        \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, R *out)      \
    {                                                                                              \
        return reduce_weighted(ctx, op, type, x, y, n, 0, result, out);                            \
    }
#define WEIGHTED_VAR(name, op, suffix, T, type, R, result)                                         \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, size_t ddof, \
                                   R *out)                                                         \
    {                                                                                              \
        return reduce_weighted(ctx, op, type, x, y, n, ddof, result, out);                         \
    }
#define MATRIX(axis, name, suffix, T, type, R, result)                                             \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t rows, size_t cols,          \
                                   size_t ld, R *out)                                              \
    {                                                                                              \
        return sum_matrix(ctx, axis, type, x, (size_t[]){rows, cols}, ld, result, out);            \
    }
#define ROWS(name, op, ...) MATRIX(1, name, __VA_ARGS__)
#define COLS(name, op, ...) MATRIX(0, name, __VA_ARGS__)
#define SEGMENTS(name, op, suffix, T, type, R, result)                                             \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, const int64_t *offsets,  \
                                   size_t segments, R *out)                                        \
    {                                                                                              \
        return sum_segments(ctx, type, x, n, offsets, segments, result, out);                      \
    }
#define BY_KEY(name, op, suffix, T, type, R, result)                                               \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, const int32_t *keys,     \
                                   size_t bins, R *out)                                            \
    {                                                                                              \
        return reduce_by_key(ctx, op, type, x, n, keys, bins, result, out);                        \
    }
#define SCAN(name, op, suffix, T, type, R, result)                                                 \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, R *out)                  \
    {                                                                                              \
        return scan_flat(ctx, type, x, n, result, out);                                            \
    }

WF_UNARY_CALLS(UNARY)
WF_DOT_CALLS(DOT)
WF_VAR_CALLS(VAR)
WF_COV_CALLS(COV)
WF_WEIGHTED_MEAN_CALLS(WEIGHTED_MEAN)
WF_WEIGHTED_VAR_CALLS(WEIGHTED_VAR)
WF_ROWS_CALLS(ROWS)
WF_COLS_CALLS(COLS)
WF_SEGMENTS_CALLS(SEGMENTS)
WF_BY_KEY_CALLS(BY_KEY)
WF_SCAN_CALLS(SCAN)
WF_HALF_CALLS()
