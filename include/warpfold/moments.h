/* A variance that is built from chunks. Any split of the data, merged in any order, gives the bits
 * of one call on all of it.
 *
 *     wf_moments m = {{{0}}, {{0}}};
 *     wf_accumulate_moments(ctx, &first_chunk, &m);
 *     wf_accumulate_moments(ctx, &second_chunk, &m);
 *     wf_moments_var_f64(&m, ddof, &var);
 *
 * These calls take moments in host memory. */
#ifndef WARPFOLD_MOMENTS_H
#define WARPFOLD_MOMENTS_H

#include <warpfold/accumulator.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Plain data, and empty when zeroed. The first accumulator counts the values and has their mean,
 * and an array of n is also 2 * n accumulators, which wf_mpi_acc_merge merges over ranks. */
typedef struct wf_moments {
    wf_accumulator values, squares;
} wf_moments;

WF_INLINE void wf_moments_clear(wf_moments *m)
{
    memset(m, 0, sizeof *m);
}

/* Adds one value. Every float is a double. */
WF_INLINE void wf_moments_add(wf_moments *m, double x)
{
    const wf_detail_number number = wf_detail_unpack_f64(x);
    wf_acc_add_f64(&m->values, x);
    wf_detail_add(&m->squares, wf_detail_product_digits(number, number), WF_DETAIL_PRODUCT_DIGITS);
}

/* As wf_acc_merge. */
WF_API wf_status wf_moments_merge(wf_moments *m, const wf_moments *other);

/* The variance and the standard deviation, each rounded once. They are NaN if the count is no more
 * than `ddof`, or a value is not finite. */
WF_API wf_status wf_moments_var_f64(const wf_moments *m, size_t ddof, double *out);
WF_API wf_status wf_moments_var_f32(const wf_moments *m, size_t ddof, float *out);
WF_API wf_status wf_moments_std_f64(const wf_moments *m, size_t ddof, double *out);
WF_API wf_status wf_moments_std_f32(const wf_moments *m, size_t ddof, float *out);

/* As wf_acc_save and wf_acc_load, with the same promise. */
#define WF_MOMENTS_SAVED_BYTES (16 + 2 * WF_ACC_SAVED_BYTES)
WF_API wf_status wf_moments_save(const wf_moments *m, void *to, size_t bytes);
WF_API wf_status wf_moments_load(wf_moments *m, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif

#if defined _OPENMP && _OPENMP >= 201307
#pragma omp declare reduction(+ : wf_moments : wf_moments_merge(&omp_out, &omp_in))                \
    initializer(wf_moments_clear(&omp_priv))
#endif

#endif
