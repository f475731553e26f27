/* Calls for contiguous arrays, generated from one list. Each is wf_reduce or wf_scan with the
 * context's flags, and is named wf_<operation>_<type>:
 *
 *     wf_sum_f64(ctx, x, n, &sum)           and the other operations on one array
 *     wf_dot_f64(ctx, x, y, n, &dot)        and wf_dotc for complex types
 *     wf_var_f64(ctx, x, n, ddof, &var)     and wf_std
 *     wf_cov_f64(ctx, x, y, n, ddof, &cov)
 *     wf_weighted_mean_f64(ctx, x, w, n, &mean)         w has x's type
 *     wf_weighted_var_f64(ctx, x, w, n, ddof, &var)     and wf_weighted_std
 *     wf_sum_rows_f64(ctx, x, rows, cols, ld, out)      x[r * ld + c], ld >= cols; and wf_sum_cols
 *     wf_sum_segments_f64(ctx, x, n, offsets, segments, out)
 *     wf_sum_by_key_f64(ctx, x, n, keys, bins, out)     and mean, min and max; keys are int32_t
 *     wf_count_by_key(ctx, keys, n, bins, counts)
 *     wf_cumsum_f64(ctx, x, n, out)         inclusive; out may be x
 *
 * The type _f32_f64 takes floats and gives doubles; _f16 and _bf16 take `const void *` and give
 * floats. Without the suffix, a C11 macro or a C++ overload picks the call from the types of x and
 * out, but never one for 16-bit floats. x may be NULL if n is 0. */
#ifndef WARPFOLD_TYPED_H
#define WARPFOLD_TYPED_H

#include <warpfold/general.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> wf_cf32;
typedef std::complex<double> wf_cf64;
#else
typedef float _Complex wf_cf32;
typedef double _Complex wf_cf64;
#endif

/* clang-format off */

/* Each list gives X(name, op, suffix, element, element type, result, result type). */
#define WF_HALVES_TO(X, name, op, R, result) \
    X(name, op, f16, void, WF_F16, R, result) \
    X(name, op, bf16, void, WF_BF16, R, result)
#define WF_HALVES(X, name, op) WF_HALVES_TO(X, name, op, float, WF_F32)
#define WF_FLOATS(X, name, op) \
    X(name, op, f32, float, WF_F32, float, WF_F32) \
    X(name, op, f32_f64, float, WF_F32, double, WF_F64) \
    X(name, op, f64, double, WF_F64, double, WF_F64)
#define WF_FLOATS_TO(X, name, op, R, result) \
    X(name, op, f32, float, WF_F32, R, result) \
    X(name, op, f64, double, WF_F64, R, result)
#define WF_INTEGERS(X, name, op) \
    X(name, op, i8, int8_t, WF_I8, int8_t, WF_I8) \
    X(name, op, i16, int16_t, WF_I16, int16_t, WF_I16) \
    X(name, op, i32, int32_t, WF_I32, int32_t, WF_I32) \
    X(name, op, i64, int64_t, WF_I64, int64_t, WF_I64) \
    X(name, op, u16, uint16_t, WF_U16, uint16_t, WF_U16) \
    X(name, op, u32, uint32_t, WF_U32, uint32_t, WF_U32) \
    X(name, op, u64, uint64_t, WF_U64, uint64_t, WF_U64) \
    X(name, op, u8, uint8_t, WF_U8, uint8_t, WF_U8)
#define WF_INTEGERS_SPLIT(X, name, op, S, if_signed, U, if_unsigned) \
    X(name, op, i8, int8_t, WF_I8, S, if_signed) \
    X(name, op, i16, int16_t, WF_I16, S, if_signed) \
    X(name, op, i32, int32_t, WF_I32, S, if_signed) \
    X(name, op, i64, int64_t, WF_I64, S, if_signed) \
    X(name, op, u16, uint16_t, WF_U16, U, if_unsigned) \
    X(name, op, u32, uint32_t, WF_U32, U, if_unsigned) \
    X(name, op, u64, uint64_t, WF_U64, U, if_unsigned) \
    X(name, op, u8, uint8_t, WF_U8, U, if_unsigned)
#define WF_INTEGERS_WIDE(X, name, op) \
    WF_INTEGERS_SPLIT(X, name, op, int64_t, WF_I64, uint64_t, WF_U64)
#define WF_INTEGERS_TO(X, name, op, R, result) \
    WF_INTEGERS_SPLIT(X, name, op, R, result, R, result)
#define WF_REALS_TO(X, name, op, R, result) \
    WF_FLOATS_TO(X, name, op, R, result) WF_INTEGERS_TO(X, name, op, R, result)
#define WF_COMPLEXES(X, name, op) \
    X(name, op, cf32, wf_cf32, WF_CF32, wf_cf32, WF_CF32) \
    X(name, op, cf64, wf_cf64, WF_CF64, wf_cf64, WF_CF64)
#define WF_COMPLEXES_REAL(X, name, op) \
    X(name, op, cf32, wf_cf32, WF_CF32, float, WF_F32) \
    X(name, op, cf64, wf_cf64, WF_CF64, double, WF_F64)

/* The types that each family of operations takes. */
#define WF_LIKE_SUM(X, name, op) \
    WF_FLOATS(X, name, op) WF_INTEGERS_WIDE(X, name, op) WF_COMPLEXES(X, name, op)
#define WF_LIKE_COV(X, name, op) WF_FLOATS(X, name, op) WF_INTEGERS_TO(X, name, op, double, WF_F64)
#define WF_LIKE_MEAN(X, name, op) WF_LIKE_COV(X, name, op) WF_COMPLEXES(X, name, op)
#define WF_LIKE_VAR(X, name, op) WF_LIKE_COV(X, name, op) WF_COMPLEXES_REAL(X, name, op)
#define WF_LIKE_NRM2(X, name, op) WF_FLOATS(X, name, op) WF_COMPLEXES_REAL(X, name, op)
#define WF_LIKE_PROD(X, name, op) WF_FLOATS(X, name, op) WF_INTEGERS_WIDE(X, name, op)
#define WF_LIKE_MAX(X, name, op) WF_FLOATS(X, name, op) WF_INTEGERS(X, name, op)
#define WF_LIKE_ARGMAX(X, name, op) WF_REALS_TO(X, name, op, int64_t, WF_I64)
#define WF_LIKE_ANY(X, name, op) WF_REALS_TO(X, name, op, int32_t, WF_I32)
#define WF_LIKE_COUNT(X, name, op) WF_REALS_TO(X, name, op, int64_t, WF_I64)
#define WF_LIKE_CUMSUM(X, name, op) WF_LIKE_MAX(X, name, op) WF_COMPLEXES(X, name, op)

/* The calls, by their parameters. */
#define WF_UNARY_CALLS(X) \
    WF_LIKE_SUM(X, sum, WF_SUM) \
    WF_FLOATS(X, asum, WF_ASUM) \
    WF_LIKE_NRM2(X, sumsq, WF_SUMSQ) \
    WF_LIKE_NRM2(X, nrm2, WF_NRM2) \
    WF_LIKE_MEAN(X, mean, WF_MEAN) \
    WF_LIKE_PROD(X, prod, WF_PROD) \
    WF_LIKE_MAX(X, min, WF_MIN) \
    WF_LIKE_MAX(X, max, WF_MAX) \
    WF_LIKE_NRM2(X, maxabs, WF_MAXABS) \
    WF_LIKE_ARGMAX(X, argmin, WF_ARGMIN) \
    WF_LIKE_ARGMAX(X, argmax, WF_ARGMAX) \
    WF_INTEGERS(X, bit_and, WF_BIT_AND) \
    WF_INTEGERS(X, bit_or, WF_BIT_OR) \
    WF_INTEGERS(X, bit_xor, WF_BIT_XOR) \
    WF_LIKE_ANY(X, any, WF_ANY) \
    WF_LIKE_ANY(X, all, WF_ALL) \
    WF_LIKE_COUNT(X, count_nonzero, WF_COUNT_NONZERO)
#define WF_DOT_CALLS(X) WF_LIKE_SUM(X, dot, WF_DOT) WF_COMPLEXES(X, dotc, WF_DOTC)
#define WF_VAR_CALLS(X) WF_LIKE_VAR(X, var, WF_VAR) WF_LIKE_VAR(X, std, WF_STD)
#define WF_COV_CALLS(X) WF_LIKE_COV(X, cov, WF_COV)
#define WF_WEIGHTED_MEAN_CALLS(X) WF_LIKE_COV(X, weighted_mean, WF_MEAN)
#define WF_WEIGHTED_VAR_CALLS(X) \
    WF_LIKE_COV(X, weighted_var, WF_VAR) WF_LIKE_COV(X, weighted_std, WF_STD)
#define WF_ROWS_CALLS(X) WF_LIKE_SUM(X, sum_rows, WF_SUM)
#define WF_COLS_CALLS(X) WF_LIKE_SUM(X, sum_cols, WF_SUM)
#define WF_SEGMENTS_CALLS(X) WF_LIKE_SUM(X, sum_segments, WF_SUM)
#define WF_BY_KEY_CALLS(X) \
    WF_LIKE_SUM(X, sum_by_key, WF_SUM) \
    WF_LIKE_MEAN(X, mean_by_key, WF_MEAN) \
    WF_LIKE_MAX(X, min_by_key, WF_MIN) \
    WF_LIKE_MAX(X, max_by_key, WF_MAX)
#define WF_SCAN_CALLS(X) WF_LIKE_CUMSUM(X, cumsum, WF_SUM)

/* Those of 16-bit floats, which have no overloads. P is the prefix of each family's X. */
#define WF_HALF_CALLS(P) \
    WF_HALVES(P##UNARY, sum, WF_SUM) \
    WF_HALVES(P##UNARY, asum, WF_ASUM) \
    WF_HALVES(P##UNARY, sumsq, WF_SUMSQ) \
    WF_HALVES(P##UNARY, nrm2, WF_NRM2) \
    WF_HALVES(P##UNARY, mean, WF_MEAN) \
    WF_HALVES(P##UNARY, prod, WF_PROD) \
    WF_HALVES(P##UNARY, min, WF_MIN) \
    WF_HALVES(P##UNARY, max, WF_MAX) \
    WF_HALVES(P##UNARY, maxabs, WF_MAXABS) \
    WF_HALVES_TO(P##UNARY, argmin, WF_ARGMIN, int64_t, WF_I64) \
    WF_HALVES_TO(P##UNARY, argmax, WF_ARGMAX, int64_t, WF_I64) \
    WF_HALVES_TO(P##UNARY, any, WF_ANY, int32_t, WF_I32) \
    WF_HALVES_TO(P##UNARY, all, WF_ALL, int32_t, WF_I32) \
    WF_HALVES_TO(P##UNARY, count_nonzero, WF_COUNT_NONZERO, int64_t, WF_I64) \
    WF_HALVES(P##DOT, dot, WF_DOT) \
    WF_HALVES(P##VAR, var, WF_VAR) \
    WF_HALVES(P##VAR, std, WF_STD) \
    WF_HALVES(P##COV, cov, WF_COV) \
    WF_HALVES(P##WEIGHTED_MEAN, weighted_mean, WF_MEAN) \
    WF_HALVES(P##WEIGHTED_VAR, weighted_var, WF_VAR) \
    WF_HALVES(P##WEIGHTED_VAR, weighted_std, WF_STD) \
    WF_HALVES(P##ROWS, sum_rows, WF_SUM) \
    WF_HALVES(P##COLS, sum_cols, WF_SUM) \
    WF_HALVES(P##SEGMENTS, sum_segments, WF_SUM) \
    WF_HALVES(P##BY_KEY, sum_by_key, WF_SUM) \
    WF_HALVES(P##BY_KEY, mean_by_key, WF_MEAN) \
    WF_HALVES(P##BY_KEY, min_by_key, WF_MIN) \
    WF_HALVES(P##BY_KEY, max_by_key, WF_MAX) \
    WF_HALVES(P##SCAN, cumsum, WF_SUM)

#ifdef __cplusplus
/* The second of these is WF_OVERLOAD, unless the suffix is one that puts another before it. */
#define WF_OVERLOAD_FOR(suffix) WF_SECOND(WF_NO_OVERLOAD_##suffix, WF_OVERLOAD, ~)
#define WF_NO_OVERLOAD_f16 ~, WF_NOTHING
#define WF_NO_OVERLOAD_bf16 ~, WF_NOTHING
#define WF_NOTHING(...)
#define WF_SECOND(...) WF_SECOND_OF(__VA_ARGS__)
#define WF_SECOND_OF(first, second, ...) second
#define WF_OVERLOAD(name, callee, parameters, arguments) \
    static inline wf_status name parameters { return callee arguments; }
#define WF_DECLARE(name, suffix, parameters, arguments) \
    extern "C" WF_API wf_status wf_##name##_##suffix parameters; \
    WF_OVERLOAD_FOR(suffix)(wf_##name, wf_##name##_##suffix, parameters, arguments)
#else
#define WF_DECLARE(name, suffix, parameters, arguments) \
    WF_API wf_status wf_##name##_##suffix parameters;
#endif

#define WF_DECLARE_UNARY(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, (wf_context *ctx, const T *x, size_t n, R *out), (ctx, x, n, out))
#define WF_DECLARE_DOT(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, (wf_context *ctx, const T *x, const T *y, size_t n, R *out), \
               (ctx, x, y, n, out))
#define WF_DECLARE_VAR(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, (wf_context *ctx, const T *x, size_t n, size_t ddof, R *out), \
               (ctx, x, n, ddof, out))
#define WF_DECLARE_COV(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, const T *y, size_t n, size_t ddof, R *out), \
               (ctx, x, y, n, ddof, out))
#define WF_DECLARE_ROWS(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, size_t rows, size_t cols, size_t ld, R *out), \
               (ctx, x, rows, cols, ld, out))
#define WF_DECLARE_SEGMENTS(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, size_t n, const int64_t *offsets, size_t segments, \
                R *out), \
               (ctx, x, n, offsets, segments, out))
#define WF_DECLARE_BY_KEY(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, size_t n, const int32_t *keys, size_t bins, R *out), \
               (ctx, x, n, keys, bins, out))
#define WF_DECLARE_WEIGHTED_MEAN WF_DECLARE_DOT
#define WF_DECLARE_WEIGHTED_VAR WF_DECLARE_COV
#define WF_DECLARE_COLS WF_DECLARE_ROWS
#define WF_DECLARE_SCAN WF_DECLARE_UNARY

WF_UNARY_CALLS(WF_DECLARE_UNARY)
WF_DOT_CALLS(WF_DECLARE_DOT)
WF_VAR_CALLS(WF_DECLARE_VAR)
WF_COV_CALLS(WF_DECLARE_COV)
WF_WEIGHTED_MEAN_CALLS(WF_DECLARE_WEIGHTED_MEAN)
WF_WEIGHTED_VAR_CALLS(WF_DECLARE_WEIGHTED_VAR)
WF_ROWS_CALLS(WF_DECLARE_ROWS)
WF_COLS_CALLS(WF_DECLARE_COLS)
WF_SEGMENTS_CALLS(WF_DECLARE_SEGMENTS)
WF_BY_KEY_CALLS(WF_DECLARE_BY_KEY)
WF_SCAN_CALLS(WF_DECLARE_SCAN)
WF_HALF_CALLS(WF_DECLARE_)

#ifdef __cplusplus
extern "C"
#endif
WF_API wf_status wf_count_by_key(wf_context *ctx, const int32_t *keys, size_t n, size_t bins,
                                 int64_t *counts);

#if !defined __cplusplus && defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L

/* A function type names the pair of element and result, so one selection covers both. */
#define WF_CASE(name, op, suffix, T, type, R, result) , R (*)(T): wf_##name##_##suffix
#define WF_PICK(types, name, x, out) \
    _Generic((__typeof__(*(out)) (*)(__typeof__(*(x))))0 types(WF_CASE, name, 0))

#define wf_sum(ctx, x, n, out) WF_PICK(WF_LIKE_SUM, sum, x, out)(ctx, x, n, out)
#define wf_asum(ctx, x, n, out) WF_PICK(WF_FLOATS, asum, x, out)(ctx, x, n, out)
#define wf_sumsq(ctx, x, n, out) WF_PICK(WF_LIKE_NRM2, sumsq, x, out)(ctx, x, n, out)
#define wf_nrm2(ctx, x, n, out) WF_PICK(WF_LIKE_NRM2, nrm2, x, out)(ctx, x, n, out)
#define wf_mean(ctx, x, n, out) WF_PICK(WF_LIKE_MEAN, mean, x, out)(ctx, x, n, out)
#define wf_prod(ctx, x, n, out) WF_PICK(WF_LIKE_PROD, prod, x, out)(ctx, x, n, out)
#define wf_min(ctx, x, n, out) WF_PICK(WF_LIKE_MAX, min, x, out)(ctx, x, n, out)
#define wf_max(ctx, x, n, out) WF_PICK(WF_LIKE_MAX, max, x, out)(ctx, x, n, out)
#define wf_maxabs(ctx, x, n, out) WF_PICK(WF_LIKE_NRM2, maxabs, x, out)(ctx, x, n, out)
#define wf_argmin(ctx, x, n, out) WF_PICK(WF_LIKE_ARGMAX, argmin, x, out)(ctx, x, n, out)
#define wf_argmax(ctx, x, n, out) WF_PICK(WF_LIKE_ARGMAX, argmax, x, out)(ctx, x, n, out)
#define wf_bit_and(ctx, x, n, out) WF_PICK(WF_INTEGERS, bit_and, x, out)(ctx, x, n, out)
#define wf_bit_or(ctx, x, n, out) WF_PICK(WF_INTEGERS, bit_or, x, out)(ctx, x, n, out)
#define wf_bit_xor(ctx, x, n, out) WF_PICK(WF_INTEGERS, bit_xor, x, out)(ctx, x, n, out)
#define wf_any(ctx, x, n, out) WF_PICK(WF_LIKE_ANY, any, x, out)(ctx, x, n, out)
#define wf_all(ctx, x, n, out) WF_PICK(WF_LIKE_ANY, all, x, out)(ctx, x, n, out)
#define wf_count_nonzero(ctx, x, n, out) \
    WF_PICK(WF_LIKE_COUNT, count_nonzero, x, out)(ctx, x, n, out)
#define wf_dot(ctx, x, y, n, out) WF_PICK(WF_LIKE_SUM, dot, x, out)(ctx, x, y, n, out)
#define wf_dotc(ctx, x, y, n, out) WF_PICK(WF_COMPLEXES, dotc, x, out)(ctx, x, y, n, out)
#define wf_var(ctx, x, n, ddof, out) WF_PICK(WF_LIKE_VAR, var, x, out)(ctx, x, n, ddof, out)
#define wf_std(ctx, x, n, ddof, out) WF_PICK(WF_LIKE_VAR, std, x, out)(ctx, x, n, ddof, out)
#define wf_cov(ctx, x, y, n, ddof, out) WF_PICK(WF_LIKE_COV, cov, x, out)(ctx, x, y, n, ddof, out)
#define wf_weighted_mean(ctx, x, w, n, out) \
    WF_PICK(WF_LIKE_COV, weighted_mean, x, out)(ctx, x, w, n, out)
#define wf_weighted_var(ctx, x, w, n, ddof, out) \
    WF_PICK(WF_LIKE_COV, weighted_var, x, out)(ctx, x, w, n, ddof, out)
#define wf_weighted_std(ctx, x, w, n, ddof, out) \
    WF_PICK(WF_LIKE_COV, weighted_std, x, out)(ctx, x, w, n, ddof, out)
#define wf_sum_rows(ctx, x, rows, cols, ld, out) \
    WF_PICK(WF_LIKE_SUM, sum_rows, x, out)(ctx, x, rows, cols, ld, out)
#define wf_sum_cols(ctx, x, rows, cols, ld, out) \
    WF_PICK(WF_LIKE_SUM, sum_cols, x, out)(ctx, x, rows, cols, ld, out)
#define wf_sum_segments(ctx, x, n, offsets, segments, out) \
    WF_PICK(WF_LIKE_SUM, sum_segments, x, out)(ctx, x, n, offsets, segments, out)
#define wf_sum_by_key(ctx, x, n, keys, bins, out) \
    WF_PICK(WF_LIKE_SUM, sum_by_key, x, out)(ctx, x, n, keys, bins, out)
#define wf_mean_by_key(ctx, x, n, keys, bins, out) \
    WF_PICK(WF_LIKE_MEAN, mean_by_key, x, out)(ctx, x, n, keys, bins, out)
#define wf_min_by_key(ctx, x, n, keys, bins, out) \
    WF_PICK(WF_LIKE_MAX, min_by_key, x, out)(ctx, x, n, keys, bins, out)
#define wf_max_by_key(ctx, x, n, keys, bins, out) \
    WF_PICK(WF_LIKE_MAX, max_by_key, x, out)(ctx, x, n, keys, bins, out)
#define wf_cumsum(ctx, x, n, out) WF_PICK(WF_LIKE_CUMSUM, cumsum, x, out)(ctx, x, n, out)

#endif
/* clang-format on */

#endif
