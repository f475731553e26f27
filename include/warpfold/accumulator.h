/* The exact accumulator. Any split of the data, merged in any order, rounds to the same bits.
 *
 *     wf_accumulator acc = {{0}};
 *     #pragma omp parallel for reduction(+ : acc)
 *     for (size_t i = 0; i < n; i++)
 *         wf_acc_add_product_f64(&acc, x[i], y[i]);
 *     wf_acc_sum_f64(&acc, &dot);
 *
 * These calls take accumulators in host memory; wf_accumulate adds whole views from anywhere. */
#ifndef WARPFOLD_ACCUMULATOR_H
#define WARPFOLD_ACCUMULATOR_H

#include <warpfold/digits.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Empties an accumulator. */
WF_INLINE void wf_acc_clear(wf_accumulator *acc)
{
    memset(acc, 0, sizeof *acc);
}

/* Each adds one term exactly, and counts it. They never run out of headroom. */
WF_INLINE void wf_acc_add_f64(wf_accumulator *acc, double x)
{
    wf_detail_add(acc, wf_detail_value_digits(wf_detail_unpack_f64(x)), WF_DETAIL_VALUE_DIGITS);
    acc->word[WF_ACC_COUNT]++;
}

WF_INLINE void wf_acc_add_f32(wf_accumulator *acc, float x)
{
    wf_detail_add(acc, wf_detail_value_digits(wf_detail_unpack_f32(x)), WF_DETAIL_VALUE_DIGITS);
    acc->word[WF_ACC_COUNT]++;
}

WF_INLINE void wf_acc_add_product_f64(wf_accumulator *acc, double x, double y)
{
    wf_detail_add(acc, wf_detail_product_digits(wf_detail_unpack_f64(x), wf_detail_unpack_f64(y)),
                  WF_DETAIL_PRODUCT_DIGITS);
    acc->word[WF_ACC_COUNT]++;
}

WF_INLINE void wf_acc_add_product_f32(wf_accumulator *acc, float x, float y)
{
    wf_detail_add(acc, wf_detail_product_digits(wf_detail_unpack_f32(x), wf_detail_unpack_f32(y)),
                  WF_DETAIL_VALUE_DIGITS); /* 48 bits fit where a double's 53 do */
    acc->word[WF_ACC_COUNT]++;
}

/* Adds `other` to `acc`, or removes it, counts included; they may be the same object. If either is
 * past its headroom, or a count overflows, the call fails and marks `acc` as past its headroom, so
 * a caller that cannot see the status (an OpenMP reduction) still gets an error when it rounds. */
WF_API wf_status wf_acc_merge(wf_accumulator *acc, const wf_accumulator *other);
WF_API wf_status wf_acc_subtract(wf_accumulator *acc, const wf_accumulator *other);

/* Restores the headroom after the caller has added accumulators word by word. Equal contents then
 * have equal words. */
WF_API wf_status wf_acc_normalize(wf_accumulator *acc);

/* The sum, the sum over the count, and the root of the sum, each rounded once. The mean is NaN
 * unless the count is positive, and the root of a negative sum is NaN. An infinity that was
 * subtracted without having been added counts as one of the other sign. */
WF_API wf_status wf_acc_sum_f64(const wf_accumulator *acc, double *out);
WF_API wf_status wf_acc_sum_f32(const wf_accumulator *acc, float *out);
WF_API wf_status wf_acc_mean_f64(const wf_accumulator *acc, double *out);
WF_API wf_status wf_acc_mean_f32(const wf_accumulator *acc, float *out);
WF_API wf_status wf_acc_sqrt_f64(const wf_accumulator *acc, double *out);
WF_API wf_status wf_acc_sqrt_f32(const wf_accumulator *acc, float *out);

/* The size of a saved accumulator in the format that wf_acc_save writes. */
#define WF_ACC_SAVED_BYTES 1128

/* Writes WF_ACC_SAVED_BYTES that any machine and any later release can load. `bytes` is the room at
 * `to`. Equal contents give equal bytes. */
WF_API wf_status wf_acc_save(const wf_accumulator *acc, void *to, size_t bytes);

/* Replaces `acc` by the one saved at the start of `from`, which holds `bytes`. Truncated, damaged
 * or unknown input gives WF_ERROR_FORMAT and leaves `acc` as it was. */
WF_API wf_status wf_acc_load(wf_accumulator *acc, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif

#if defined _OPENMP && _OPENMP >= 201307
#pragma omp declare reduction(+ : wf_accumulator : wf_acc_merge(&omp_out, &omp_in))                \
    initializer(wf_acc_clear(&omp_priv))
#endif

#endif
