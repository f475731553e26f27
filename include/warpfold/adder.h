/* The adder: an exact sum for your own loops, which buffers terms for the SIMD kernels.
 *
 *     wf_adder adder = {0};
 *     #pragma omp parallel for reduction(+ : adder)
 *     for (size_t i = 0; i < n; i++) {
 *         r[i] -= alpha * w[i];
 *         wf_adder_add_product_f64(&adder, r[i], r[i]);
 *     }
 *     wf_adder_finish(&adder, &acc);
 *
 * The inline calls only store, so no compiler flag or floating-point mode can change a result. */
#ifndef WARPFOLD_ADDER_H
#define WARPFOLD_ADDER_H

#include <warpfold/accumulator.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WF_ADDER_TERMS = 512 }; /* of each kind that can wait */

/* Plain data in host memory, empty when it is all zeros. One thread uses it at a time. Its fields
 * are not API. */
typedef struct wf_adder {
    int64_t held_f64, held_products_f64, held_f32, held_products_f32;
    wf_accumulator acc;
    double f64[WF_ADDER_TERMS], x_f64[WF_ADDER_TERMS], y_f64[WF_ADDER_TERMS];
    float f32[WF_ADDER_TERMS], x_f32[WF_ADDER_TERMS], y_f32[WF_ADDER_TERMS];
} wf_adder;

/* Empties an adder, more quickly than zeroing all of it does. */
static inline void wf_adder_clear(wf_adder *adder)
{
    memset(adder, 0, offsetof(wf_adder, f64));
}

/* Sums the terms of each buffer that is full. The inline calls do this when they must. */
WF_API void wf_adder_drain(wf_adder *adder);

/* The count is stored last on either path, which lets a compiler keep it in a register. */
static inline void wf_detail_hold(wf_adder *adder, int64_t *count, int64_t held)
{
    if (held == WF_ADDER_TERMS) {
        *count = held;
        wf_adder_drain(adder);
        held = 0;
    }
    *count = held;
}

/* Each adds one term exactly, and counts it. */
static inline void wf_adder_add_f64(wf_adder *adder, double x)
{
    const int64_t held = adder->held_f64;
    adder->f64[held] = x;
    wf_detail_hold(adder, &adder->held_f64, held + 1);
}

static inline void wf_adder_add_f32(wf_adder *adder, float x)
{
    const int64_t held = adder->held_f32;
    adder->f32[held] = x;
    wf_detail_hold(adder, &adder->held_f32, held + 1);
}

static inline void wf_adder_add_product_f64(wf_adder *adder, double x, double y)
{
    const int64_t held = adder->held_products_f64;
    adder->x_f64[held] = x;
    adder->y_f64[held] = y;
    wf_detail_hold(adder, &adder->held_products_f64, held + 1);
}

static inline void wf_adder_add_product_f32(wf_adder *adder, float x, float y)
{
    const int64_t held = adder->held_products_f32;
    adder->x_f32[held] = x;
    adder->y_f32[held] = y;
    wf_detail_hold(adder, &adder->held_products_f32, held + 1);
}

/* Adds the terms of `other`, which keeps them, to `adder`. They must be different objects. A
 * failure is also reported by the next wf_adder_finish, since an OpenMP reduction cannot
 * return it. */
WF_API wf_status wf_adder_merge(wf_adder *adder, const wf_adder *other);

/* Adds the terms and their count to an accumulator in host memory, and empties the adder. A call
 * that fails changes neither. */
WF_API wf_status wf_adder_finish(wf_adder *adder, wf_accumulator *into);

#ifdef __cplusplus
}
#endif

#if defined _OPENMP && _OPENMP >= 201307
#pragma omp declare reduction(+ : wf_adder : wf_adder_merge(&omp_out, &omp_in)) initializer(wf_adder_clear(&omp_priv))
#endif

#endif
