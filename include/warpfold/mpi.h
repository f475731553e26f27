/* Reductions and scans over the ranks of a communicator (pkg-config name warpfold-mpi). Every rank
 * gets the bits that one process would get from all the data, however the data is divided.
 *
 * Each call is collective over an intracommunicator. Operations, maps, types, ddof and output
 * shapes must match on all ranks. In a blocking call, a mismatch or any other mistake fails the
 * call on every rank and writes nothing: a rank at fault gets its own status, and the rest get
 * WF_ERROR_MPI. Ranks may hold nothing and may use different backends. MPI sees only host memory.
 * Only rank 0's initial value counts.
 *
 * The calls for contiguous arrays are named and typed as in <warpfold/typed.h>:
 *
 *     wf_mpi_sum_f64(ctx, x, n, &sum, comm)              and the other operations on one array
 *     wf_mpi_dot_f64(ctx, x, y, n, &dot, comm)           and wf_mpi_dotc
 *     wf_mpi_var_f64(ctx, x, n, ddof, &var, comm)        and wf_mpi_std
 *     wf_mpi_cov_f64(ctx, x, y, n, ddof, &cov, comm)
 *     wf_mpi_weighted_mean_f64(ctx, x, w, n, &mean, comm)       and with ddof, _var and _std
 *     wf_mpi_argmax_f64(ctx, x, n, first, &index, comm)  x[0] has the global index `first`
 *     wf_mpi_sum_by_key_f64(ctx, x, n, keys, bins, out, comm)   and the others by key
 *     wf_mpi_cumsum_f64(ctx, x, n, out, comm)            the ranks' arrays, end to end
 *
 * There is no floating-point product, since its formula depends on where each element lies. */
#ifndef WARPFOLD_MPI_H
#define WARPFOLD_MPI_H

/* The C++ bindings, which MPI 3 removed, would need another library. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif

#include <mpi.h>
#include <warpfold.h>
#include <warpfold/origin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As wf_reduce, with each result taken over all ranks. Returns with the results in place, in host
 * or device memory. Argmin and argmax need `origin`; for the rest it may be NULL. */
WF_API wf_status wf_mpi_reduce(wf_context *ctx, const wf_reduce_desc *desc,
                               const wf_mpi_origin *origin, MPI_Comm comm);

/* Any mix of reductions in one call. `origins` is NULL or has an entry for each description.
 * No entry may read another's output, even as its initial value. */
WF_API wf_status wf_mpi_reduce_batch(wf_context *ctx, const wf_reduce_desc *descs,
                                     const wf_mpi_origin *origins, size_t count, MPI_Comm comm);

typedef struct wf_mpi_request wf_mpi_request;

/* Does the local part of a batch and starts its collective. Inputs and descriptions are then free;
 * the outputs, the context and the communicator must last until the request is complete. An error
 * that fails the call on every rank is reported on completion. If this call itself fails,
 * nothing is pending and *request is NULL. */
WF_API wf_status wf_mpi_reduce_start(wf_context *ctx, const wf_reduce_desc *descs,
                                     const wf_mpi_origin *origins, size_t count, MPI_Comm comm,
                                     wf_mpi_request **request);

/* Waits for the collective, writes the results, frees the request and sets *request to NULL, even
 * on failure. This is a use of the request's context. A NULL *request does nothing. */
WF_API wf_status wf_mpi_wait(wf_mpi_request **request);

/* Does the same and sets *done to 1 if that needs no waiting. Otherwise sets *done to 0. */
WF_API wf_status wf_mpi_test(wf_mpi_request **request, int *done);

/* The bytes of the message that wf_mpi_reduce_start sends for this batch, which holds exact
 * partials. A blocking call sends far fewer. Not collective. */
WF_API wf_status wf_mpi_payload_bytes(const wf_reduce_desc *descs, size_t count, size_t *bytes);

/* As wf_scan, with each line running on from rank to rank, in rank order. Ranks have the same
 * lines, of any lengths, and each gets the totals of the whole lines. Leave desc->carry NULL. */
WF_API wf_status wf_mpi_scan(wf_context *ctx, const wf_scan_desc *desc, MPI_Comm comm);

/* Replaces each of `count` accumulators, in host or device memory, by its merge over all ranks,
 * normalized. */
WF_API wf_status wf_mpi_acc_merge(wf_context *ctx, wf_accumulator *acc, size_t count,
                                  MPI_Comm comm);

/* Replaces each rank's running sums by their merge over all ranks. */
WF_API wf_status wf_mpi_sums_merge(wf_context *ctx, wf_sums *sums, MPI_Comm comm);

WF_API wf_status wf_mpi_count_by_key(wf_context *ctx, const int32_t *keys, size_t n, size_t bins,
                                     int64_t *counts, MPI_Comm comm);

#ifdef __cplusplus
}
#endif

/* clang-format off */
#define WF_MPI_UNARY_CALLS(X) \
    WF_LIKE_SUM(X, mpi_sum, WF_SUM) \
    WF_FLOATS(X, mpi_asum, WF_ASUM) \
    WF_LIKE_NRM2(X, mpi_sumsq, WF_SUMSQ) \
    WF_LIKE_NRM2(X, mpi_nrm2, WF_NRM2) \
    WF_LIKE_MEAN(X, mpi_mean, WF_MEAN) \
    WF_INTEGERS_WIDE(X, mpi_prod, WF_PROD) \
    WF_LIKE_MAX(X, mpi_min, WF_MIN) \
    WF_LIKE_MAX(X, mpi_max, WF_MAX) \
    WF_LIKE_NRM2(X, mpi_maxabs, WF_MAXABS) \
    WF_INTEGERS(X, mpi_bit_and, WF_BIT_AND) \
    WF_INTEGERS(X, mpi_bit_or, WF_BIT_OR) \
    WF_INTEGERS(X, mpi_bit_xor, WF_BIT_XOR) \
    WF_LIKE_ANY(X, mpi_any, WF_ANY) \
    WF_LIKE_ANY(X, mpi_all, WF_ALL) \
    WF_LIKE_COUNT(X, mpi_count_nonzero, WF_COUNT_NONZERO)
#define WF_MPI_DOT_CALLS(X) WF_LIKE_SUM(X, mpi_dot, WF_DOT) WF_COMPLEXES(X, mpi_dotc, WF_DOTC)
#define WF_MPI_VAR_CALLS(X) WF_LIKE_VAR(X, mpi_var, WF_VAR) WF_LIKE_VAR(X, mpi_std, WF_STD)
#define WF_MPI_COV_CALLS(X) WF_LIKE_COV(X, mpi_cov, WF_COV)
#define WF_MPI_WEIGHTED_MEAN_CALLS(X) WF_LIKE_COV(X, mpi_weighted_mean, WF_MEAN)
#define WF_MPI_WEIGHTED_VAR_CALLS(X) \
    WF_LIKE_COV(X, mpi_weighted_var, WF_VAR) WF_LIKE_COV(X, mpi_weighted_std, WF_STD)
#define WF_MPI_INDEX_CALLS(X) \
    WF_LIKE_ARGMAX(X, mpi_argmin, WF_ARGMIN) WF_LIKE_ARGMAX(X, mpi_argmax, WF_ARGMAX)
#define WF_MPI_BY_KEY_CALLS(X) \
    WF_LIKE_SUM(X, mpi_sum_by_key, WF_SUM) \
    WF_LIKE_MEAN(X, mpi_mean_by_key, WF_MEAN) \
    WF_LIKE_MAX(X, mpi_min_by_key, WF_MIN) \
    WF_LIKE_MAX(X, mpi_max_by_key, WF_MAX)
#define WF_MPI_SCAN_CALLS(X) WF_LIKE_CUMSUM(X, mpi_cumsum, WF_SUM)
#define WF_MPI_HALF_CALLS(P) \
    WF_HALVES(P##UNARY, mpi_sum, WF_SUM) \
    WF_HALVES(P##UNARY, mpi_asum, WF_ASUM) \
    WF_HALVES(P##UNARY, mpi_sumsq, WF_SUMSQ) \
    WF_HALVES(P##UNARY, mpi_nrm2, WF_NRM2) \
    WF_HALVES(P##UNARY, mpi_mean, WF_MEAN) \
    WF_HALVES(P##UNARY, mpi_min, WF_MIN) \
    WF_HALVES(P##UNARY, mpi_max, WF_MAX) \
    WF_HALVES(P##UNARY, mpi_maxabs, WF_MAXABS) \
    WF_HALVES_TO(P##INDEX, mpi_argmin, WF_ARGMIN, int64_t, WF_I64) \
    WF_HALVES_TO(P##INDEX, mpi_argmax, WF_ARGMAX, int64_t, WF_I64) \
    WF_HALVES_TO(P##UNARY, mpi_any, WF_ANY, int32_t, WF_I32) \
    WF_HALVES_TO(P##UNARY, mpi_all, WF_ALL, int32_t, WF_I32) \
    WF_HALVES_TO(P##UNARY, mpi_count_nonzero, WF_COUNT_NONZERO, int64_t, WF_I64) \
    WF_HALVES(P##DOT, mpi_dot, WF_DOT) \
    WF_HALVES(P##VAR, mpi_var, WF_VAR) \
    WF_HALVES(P##VAR, mpi_std, WF_STD) \
    WF_HALVES(P##COV, mpi_cov, WF_COV) \
    WF_HALVES(P##WEIGHTED_MEAN, mpi_weighted_mean, WF_MEAN) \
    WF_HALVES(P##WEIGHTED_VAR, mpi_weighted_var, WF_VAR) \
    WF_HALVES(P##WEIGHTED_VAR, mpi_weighted_std, WF_STD) \
    WF_HALVES(P##BY_KEY, mpi_sum_by_key, WF_SUM) \
    WF_HALVES(P##BY_KEY, mpi_mean_by_key, WF_MEAN) \
    WF_HALVES(P##BY_KEY, mpi_min_by_key, WF_MIN) \
    WF_HALVES(P##BY_KEY, mpi_max_by_key, WF_MAX) \
    WF_HALVES(P##SCAN, mpi_cumsum, WF_SUM)

#define WF_MPI_DECLARE_UNARY(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, (wf_context *ctx, const T *x, size_t n, R *out, MPI_Comm comm), \
               (ctx, x, n, out, comm))
#define WF_MPI_DECLARE_DOT(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, const T *y, size_t n, R *out, MPI_Comm comm), \
               (ctx, x, y, n, out, comm))
#define WF_MPI_DECLARE_VAR(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, size_t n, size_t ddof, R *out, MPI_Comm comm), \
               (ctx, x, n, ddof, out, comm))
#define WF_MPI_DECLARE_COV(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, const T *y, size_t n, size_t ddof, R *out, \
                MPI_Comm comm), \
               (ctx, x, y, n, ddof, out, comm))
#define WF_MPI_DECLARE_INDEX(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, size_t n, int64_t first, R *out, MPI_Comm comm), \
               (ctx, x, n, first, out, comm))
#define WF_MPI_DECLARE_BY_KEY(name, op, suffix, T, type, R, result) \
    WF_DECLARE(name, suffix, \
               (wf_context *ctx, const T *x, size_t n, const int32_t *keys, size_t bins, R *out, \
                MPI_Comm comm), \
               (ctx, x, n, keys, bins, out, comm))
#define WF_MPI_DECLARE_WEIGHTED_MEAN WF_MPI_DECLARE_DOT
#define WF_MPI_DECLARE_WEIGHTED_VAR WF_MPI_DECLARE_COV
#define WF_MPI_DECLARE_SCAN WF_MPI_DECLARE_UNARY

WF_MPI_UNARY_CALLS(WF_MPI_DECLARE_UNARY)
WF_MPI_DOT_CALLS(WF_MPI_DECLARE_DOT)
WF_MPI_VAR_CALLS(WF_MPI_DECLARE_VAR)
WF_MPI_COV_CALLS(WF_MPI_DECLARE_COV)
WF_MPI_WEIGHTED_MEAN_CALLS(WF_MPI_DECLARE_WEIGHTED_MEAN)
WF_MPI_WEIGHTED_VAR_CALLS(WF_MPI_DECLARE_WEIGHTED_VAR)
WF_MPI_INDEX_CALLS(WF_MPI_DECLARE_INDEX)
WF_MPI_BY_KEY_CALLS(WF_MPI_DECLARE_BY_KEY)
WF_MPI_SCAN_CALLS(WF_MPI_DECLARE_SCAN)
WF_MPI_HALF_CALLS(WF_MPI_DECLARE_)

#ifdef WF_PICK
#define WF_MPI_UNARY(types, name, ctx, x, n, out, comm) \
    WF_PICK(types, mpi_##name, x, out)(ctx, x, n, out, comm)

#define wf_mpi_sum(...) WF_MPI_UNARY(WF_LIKE_SUM, sum, __VA_ARGS__)
#define wf_mpi_asum(...) WF_MPI_UNARY(WF_FLOATS, asum, __VA_ARGS__)
#define wf_mpi_sumsq(...) WF_MPI_UNARY(WF_LIKE_NRM2, sumsq, __VA_ARGS__)
#define wf_mpi_nrm2(...) WF_MPI_UNARY(WF_LIKE_NRM2, nrm2, __VA_ARGS__)
#define wf_mpi_mean(...) WF_MPI_UNARY(WF_LIKE_MEAN, mean, __VA_ARGS__)
#define wf_mpi_prod(...) WF_MPI_UNARY(WF_INTEGERS_WIDE, prod, __VA_ARGS__)
#define wf_mpi_min(...) WF_MPI_UNARY(WF_LIKE_MAX, min, __VA_ARGS__)
#define wf_mpi_max(...) WF_MPI_UNARY(WF_LIKE_MAX, max, __VA_ARGS__)
#define wf_mpi_maxabs(...) WF_MPI_UNARY(WF_LIKE_NRM2, maxabs, __VA_ARGS__)
#define wf_mpi_bit_and(...) WF_MPI_UNARY(WF_INTEGERS, bit_and, __VA_ARGS__)
#define wf_mpi_bit_or(...) WF_MPI_UNARY(WF_INTEGERS, bit_or, __VA_ARGS__)
#define wf_mpi_bit_xor(...) WF_MPI_UNARY(WF_INTEGERS, bit_xor, __VA_ARGS__)
#define wf_mpi_any(...) WF_MPI_UNARY(WF_LIKE_ANY, any, __VA_ARGS__)
#define wf_mpi_all(...) WF_MPI_UNARY(WF_LIKE_ANY, all, __VA_ARGS__)
#define wf_mpi_count_nonzero(...) WF_MPI_UNARY(WF_LIKE_COUNT, count_nonzero, __VA_ARGS__)
#define wf_mpi_cumsum(...) WF_MPI_UNARY(WF_LIKE_CUMSUM, cumsum, __VA_ARGS__)
#define wf_mpi_sum_by_key(ctx, x, n, keys, bins, out, comm) \
    WF_PICK(WF_LIKE_SUM, mpi_sum_by_key, x, out)(ctx, x, n, keys, bins, out, comm)
#define wf_mpi_mean_by_key(ctx, x, n, keys, bins, out, comm) \
    WF_PICK(WF_LIKE_MEAN, mpi_mean_by_key, x, out)(ctx, x, n, keys, bins, out, comm)
#define wf_mpi_min_by_key(ctx, x, n, keys, bins, out, comm) \
    WF_PICK(WF_LIKE_MAX, mpi_min_by_key, x, out)(ctx, x, n, keys, bins, out, comm)
#define wf_mpi_max_by_key(ctx, x, n, keys, bins, out, comm) \
    WF_PICK(WF_LIKE_MAX, mpi_max_by_key, x, out)(ctx, x, n, keys, bins, out, comm)
#define wf_mpi_dot(ctx, x, y, n, out, comm) \
    WF_PICK(WF_LIKE_SUM, mpi_dot, x, out)(ctx, x, y, n, out, comm)
#define wf_mpi_dotc(ctx, x, y, n, out, comm) \
    WF_PICK(WF_COMPLEXES, mpi_dotc, x, out)(ctx, x, y, n, out, comm)
#define wf_mpi_var(ctx, x, n, ddof, out, comm) \
    WF_PICK(WF_LIKE_VAR, mpi_var, x, out)(ctx, x, n, ddof, out, comm)
#define wf_mpi_std(ctx, x, n, ddof, out, comm) \
    WF_PICK(WF_LIKE_VAR, mpi_std, x, out)(ctx, x, n, ddof, out, comm)
#define wf_mpi_cov(ctx, x, y, n, ddof, out, comm) \
    WF_PICK(WF_LIKE_COV, mpi_cov, x, out)(ctx, x, y, n, ddof, out, comm)
#define wf_mpi_weighted_mean(ctx, x, w, n, out, comm) \
    WF_PICK(WF_LIKE_COV, mpi_weighted_mean, x, out)(ctx, x, w, n, out, comm)
#define wf_mpi_weighted_var(ctx, x, w, n, ddof, out, comm) \
    WF_PICK(WF_LIKE_COV, mpi_weighted_var, x, out)(ctx, x, w, n, ddof, out, comm)
#define wf_mpi_weighted_std(ctx, x, w, n, ddof, out, comm) \
    WF_PICK(WF_LIKE_COV, mpi_weighted_std, x, out)(ctx, x, w, n, ddof, out, comm)
#define wf_mpi_argmin(ctx, x, n, first, out, comm) \
    WF_PICK(WF_LIKE_ARGMAX, mpi_argmin, x, out)(ctx, x, n, first, out, comm)
#define wf_mpi_argmax(ctx, x, n, first, out, comm) \
    WF_PICK(WF_LIKE_ARGMAX, mpi_argmax, x, out)(ctx, x, n, first, out, comm)
#endif
/* clang-format on */

#endif
