/* The vocabulary that kernels are written in: the only place that knows the instruction set.
 *
 * Functions that take a type or a width are always inlined with a constant there, which is how one
 * kernel body serves several element types. */
#ifndef WF_CPU_VECTOR_H
#define WF_CPU_VECTOR_H

#include "core/exact/ball.h"

/* The makefile names the set. The compiler's own macros would follow the user's CFLAGS, which may
 * turn on only a part of one. */
#if defined WF_AVX512
#define WF_AVX2
#define WF_LOG_VECTOR_BYTES 6
#elif defined WF_AVX2
#define WF_LOG_VECTOR_BYTES 5
#else
#define WF_LOG_VECTOR_BYTES 4
#endif
#define WF_VECTOR_BYTES (1 << WF_LOG_VECTOR_BYTES)

#if defined WF_AVX2
#include <immintrin.h>
#elif defined __x86_64__
#include <emmintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

/* SSE2 cannot compare 64-bit lanes, and does it slowly in pieces. */
#if defined __x86_64__ && !defined __SSE4_2__
#define WF_WIDEST_QUICK_COMPARISON 4
#else
#define WF_WIDEST_QUICK_COMPARISON 8
#endif

/* Without the instruction, v_fma is a library call. */
#if defined WF_AVX2 || defined __aarch64__
#define WF_HAS_FMA 1
#else
#define WF_HAS_FMA 0
#endif

#define WF_UNROLLED _Pragma("GCC unroll 16")

enum {
    WF_DOUBLES = WF_VECTOR_BYTES / 8,
    WF_LINE_BYTES = 64,
    /* Hardware prefetch stops at each page's end. L2 can wait for many more lines than L1 can, so
     * it is asked first. */
    WF_FAR_BYTES = 8192,
    WF_NEAR_BYTES = 512
};

typedef double vf64 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef float vf32_half __attribute__((vector_size(WF_VECTOR_BYTES / 2)));
typedef int64_t vi64 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef int32_t vi32_half __attribute__((vector_size(WF_VECTOR_BYTES / 2)));
typedef uint64_t vu64 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(WF_VECTOR_BYTES)));

WF_SPECIALIZED vi64 v_load(const void *at)
{
    vi64 v;
    memcpy(&v, at, sizeof v);
    return v;
}

/* Asks for the line that lies `ahead` of an address. It need not exist. */
WF_SPECIALIZED void v_prefetch(const void *at, int64_t ahead)
{
    __builtin_prefetch((void *)((uintptr_t)at + (uintptr_t)ahead));
}

/* The same, for a line that is needed much later. */
WF_SPECIALIZED void v_prefetch_far(const void *at, int64_t ahead)
{
    enum { FOR_READING = 0, INTO_L2 = 2 };
    __builtin_prefetch((void *)((uintptr_t)at + (uintptr_t)ahead), FOR_READING, INTO_L2);
}

/* For a loop that reads an array from start to end, and is about to read `bytes` of it. */
WF_SPECIALIZED void v_read_ahead(const void *at, int bytes)
{
    WF_UNROLLED
    for (int line = 0; line < bytes; line += WF_LINE_BYTES) {
        v_prefetch_far(at, WF_FAR_BYTES + line);
        if (WF_VECTOR_BYTES == WF_LINE_BYTES) /* narrower vectors leave no loads to spare */
            v_prefetch(at, WF_NEAR_BYTES + line);
    }
}

WF_SPECIALIZED void v_store(void *at, vf64 v)
{
    memcpy(at, &v, sizeof v);
}

WF_SPECIALIZED vf64 v_splat(double x)
{
    return x - (vf64){0};
}

/* The low `width` bytes of x, in every lane of that width. */
WF_SPECIALIZED vi64 v_splat_bits(int width, uint64_t x)
{
    if (width == 1)
        return (vi64)((vi8){0} + (int8_t)x);
    return width == 4 ? (vi64)((vi32){0} + (int32_t)x) : (vi64){0} + (int64_t)x;
}

/* Signed. */
WF_SPECIALIZED int64_t v_lane(int width, vi64 v, int lane)
{
    return width == 1 ? ((vi8)v)[lane] : width == 4 ? ((vi32)v)[lane] : v[lane];
}

WF_SPECIALIZED vi64 v_splat_lane(int width, vi64 v, int lane)
{
    return v_splat_bits(width, (uint64_t)v_lane(width, v, lane));
}

/* WF_DOUBLES elements, as doubles. */
WF_SPECIALIZED vf64 v_widen(wf_type type, const void *at)
{
    vf32_half narrow;
    if (type == WF_F64)
        return (vf64)v_load(at);
    memcpy(&narrow, at, sizeof narrow);
#if defined WF_AVX512
    return _mm512_cvtps_pd(narrow);
#elif defined WF_AVX2
    return _mm256_cvtps_pd(narrow);
#elif defined __x86_64__
    return _mm_cvtps_pd((vf32)(vi64){(int64_t)narrow, 0});
#elif defined __aarch64__
    return (vf64)vcvt_f64_f32((float32x2_t)narrow);
#else
    return (vf64){narrow[0], narrow[1]};
#endif
}

/* Rounds to floats. */
WF_SPECIALIZED vf32_half v_narrow(vf64 v)
{
#if defined WF_AVX512
    return _mm512_cvtpd_ps(v);
#elif defined WF_AVX2
    return _mm256_cvtpd_ps(v);
#elif defined __x86_64__
    return (vf32_half)((vi64)_mm_cvtpd_ps(v))[0];
#elif defined __aarch64__
    return (vf32_half)vcvt_f32_f64((float64x2_t)v);
#else
    return (vf32_half){(float)v[0], (float)v[1]};
#endif
}

/* WF_DOUBLES integers, as wf_load_integer widens them. */
WF_SPECIALIZED vi64 v_widen_integers(wf_type type, const char *at)
{
    vi64 v = {0};
    if (wf_size_of(type) == 8)
        return v_load(at);
#if defined WF_AVX512
    if (type == WF_U8)
        return (vi64)_mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)at));
    const __m256i narrow = _mm256_loadu_si256((const void *)at);
    v = (vi64)(wf_is_signed(type) ? _mm512_cvtepi32_epi64(narrow) : _mm512_cvtepu32_epi64(narrow));
#elif defined WF_AVX2
    int32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    if (type == WF_U8)
        return (vi64)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(bytes));
    const __m128i narrow = _mm_loadu_si128((const void *)at);
    v = (vi64)(wf_is_signed(type) ? _mm256_cvtepi32_epi64(narrow) : _mm256_cvtepu32_epi64(narrow));
#else
    for (int k = 0; k < WF_DOUBLES; k++)
        v[k] = (int64_t)wf_load_integer(at + k * wf_size_of(type), type);
#endif
    return v;
}

/* An unsigned byte for each lane of this width. */
WF_SPECIALIZED vi64 v_widen_bytes(int width, const char *at)
{
    if (width != 4)
        return width == 1 ? v_load(at) : v_widen_integers(WF_U8, at);
#if defined WF_AVX512
    return (vi64)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)at));
#elif defined WF_AVX2
    return (vi64)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)at));
#else
    const uint8_t *byte = (const uint8_t *)at;
    return (vi64)(vi32){byte[0], byte[1], byte[2], byte[3]};
#endif
}

WF_SPECIALIZED vf64 v_sqrt(vf64 v)
{
#if defined WF_AVX512
    return _mm512_sqrt_pd(v);
#elif defined WF_AVX2
    return _mm256_sqrt_pd(v);
#else
    return (vf64){sqrt(v[0]), sqrt(v[1])};
#endif
}

WF_SPECIALIZED vf64 v_abs(vf64 v)
{
    return (vf64)((vi64)v & INT64_MAX);
}

/* Fused, even where that takes a library call. */
WF_SPECIALIZED vf64 v_fma(vf64 a, vf64 b, vf64 c)
{
#if defined WF_AVX512
    return _mm512_fmadd_pd(a, b, c);
#elif defined WF_AVX2
    return _mm256_fmadd_pd(a, b, c);
#elif defined __aarch64__
    return (vf64)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
#else
    return (vf64){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
#endif
}

/* a - b. Processors with AVX2 alone have FMA units that would idle beside the adders. */
WF_SPECIALIZED vf64 v_subtract(vf64 a, vf64 b)
{
#if defined WF_AVX2 && !defined WF_AVX512
    return _mm256_fnmadd_pd(b, v_splat(1), a);
#else
    return a - b;
#endif
}

/* v * 2^WF_LIFT. A processor may take a hundred times as long to multiply a subnormal, so that one
 * is made normal by its bits: it is that number less the least normal one. */
WF_SPECIALIZED vf64 v_lift(vf64 v)
{
    const vi64 least_normal = v_splat_bits(8, UINT64_C(1) << WF_FRACTION_BITS);
    const vi64 added =
        (vi64)(v_abs(v) < (vf64)least_normal) & (((vi64)v & INT64_MIN) | least_normal);
    return (vf64)((vi64)v | added) * wf_power_of_two(WF_LIFT) -
           (vf64)added * wf_power_of_two(WF_LIFT);
}

WF_SPECIALIZED vf64 v_two_sum(vf64 a, vf64 b, vf64 *residual)
{
    const vf64 sum = a + b;
    const vf64 b_kept = sum - a;
    *residual = v_subtract(a, sum - b_kept) + v_subtract(b, b_kept);
    return sum;
}

/* a * b + c, fused where that is quicker. */
WF_SPECIALIZED vf64 v_multiply_add(vf64 a, vf64 b, vf64 c)
{
#if WF_HAS_FMA
    return v_fma(a, b, c);
#else
    return a * b + c;
#endif
}

WF_SPECIALIZED vf32 v_multiply_add_floats(vf32 a, vf32 b, vf32 c)
{
#if defined WF_AVX512
    return _mm512_fmadd_ps(a, b, c);
#elif defined WF_AVX2
    return _mm256_fmadd_ps(a, b, c);
#else
    return a * b + c;
#endif
}

/* Wrapping. */
WF_SPECIALIZED vi64 v_add_words(int width, vi64 a, vi64 b)
{
    if (width == 1)
        return (vi64)((vu8)a + (vu8)b);
    return width == 4 ? (vi64)((vu32)a + (vu32)b) : (vi64)((vu64)a + (vu64)b);
}

/* Has v computed here. GCC would put off an unrolled loop's accumulations to its end, and run out
 * of AVX2's 16 registers. */
WF_SPECIALIZED vi64 v_now(vi64 v)
{
#if defined WF_AVX2 && !defined WF_AVX512
    __asm__("" : "+x"(v));
#endif
    return v;
}

WF_SPECIALIZED vi64 v_select(vi64 mask, vi64 if_set, vi64 if_clear)
{
    return (if_set & mask) | (if_clear & ~mask);
}

/* All ones where the signed lanes of a exceed those of b. */
WF_SPECIALIZED vi64 v_greater(int width, vi64 a, vi64 b)
{
    if (width == 1)
        return (vi64)((vi8)a > (vi8)b);
    return width == 4 ? (vi64)((vi32)a > (vi32)b) : (vi64)(a > b);
}

WF_SPECIALIZED vi64 v_is_zero(int width, vi64 v)
{
    if (width == 1)
        return (vi64)((vi8)v == 0);
    return width == 4 ? (vi64)((vi32)v == 0) : (vi64)(v == 0);
}

WF_SPECIALIZED vi64 v_max(int width, vi64 a, vi64 b)
{
#if defined WF_AVX512
    const __m512i l = (__m512i)a, r = (__m512i)b;
    if (width == 1)
        return (vi64)_mm512_max_epi8(l, r);
    return (vi64)(width == 4 ? _mm512_max_epi32(l, r) : _mm512_max_epi64(l, r));
#else
#if defined WF_AVX2
    const __m256i l = (__m256i)a, r = (__m256i)b;
    if (width == 8)
        return (vi64)_mm256_blendv_pd((vf64)b, (vf64)a, (vf64)(a > b));
    if (width == 4)
        return (vi64)_mm256_max_epi32(l, r);
#endif
    return v_select(v_greater(width, a, b), a, b);
#endif
}

/* The lesser or the greater of floats. Of NaNs, or of two zeros, it may give either. */
WF_SPECIALIZED vi64 v_extreme_floats(wf_type type, bool least, vi64 a, vi64 b)
{
#if defined WF_AVX512
#define WF_EXTREME(name, as) (vi64) _mm512_##name((as)a, (as)b)
#elif defined WF_AVX2
#define WF_EXTREME(name, as) (vi64) _mm256_##name((as)a, (as)b)
#elif defined __x86_64__
#define WF_EXTREME(name, as) (vi64) _mm_##name((as)a, (as)b)
#endif
#ifdef WF_EXTREME
    if (type == WF_F32)
        return least ? WF_EXTREME(min_ps, vf32) : WF_EXTREME(max_ps, vf32);
    return least ? WF_EXTREME(min_pd, vf64) : WF_EXTREME(max_pd, vf64);
#else
    const vi64 less = type == WF_F32 ? (vi64)((vf32)a < (vf32)b) : (vi64)((vf64)a < (vf64)b);
    return least ? v_select(less, a, b) : v_select(less, b, a);
#endif
}

WF_SPECIALIZED vi64 v_is_nan(wf_type type, vi64 v)
{
    /* NOLINTNEXTLINE(misc-redundant-expression) */
    return type == WF_F32 ? (vi64)((vf32)v != (vf32)v) : (vi64)((vf64)v != (vf64)v);
}

WF_SPECIALIZED uint64_t v_or_lanes(vi64 v)
{
    uint64_t any = 0;
    WF_UNROLLED
    for (int k = 0; k < WF_DOUBLES; k++)
        any |= (uint64_t)v[k];
    return any;
}

/* Whether any bit is set. */
WF_SPECIALIZED bool v_any(vi64 v)
{
#if defined WF_AVX512
    return _mm512_test_epi64_mask((__m512i)v, (__m512i)v);
#elif defined WF_AVX2
    return !_mm256_testz_si256((__m256i)v, (__m256i)v);
#else
    return v_or_lanes(v);
#endif
}

WF_SPECIALIZED uint64_t v_add_word_lanes(vu64 v)
{
    uint64_t sum = 0;
    WF_UNROLLED
    for (int k = 0; k < WF_DOUBLES; k++)
        sum += v[k];
    return sum;
}

WF_SPECIALIZED double v_add_lanes(vf64 v)
{
    double sum = v[0];
    WF_UNROLLED
    for (int k = 1; k < WF_DOUBLES; k++)
        sum += v[k];
    return sum;
}

#ifdef __clang__
#define WF_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define WF_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vi64){__VA_ARGS__})
#endif

/* `words` is 1, 2 or 4, and less than WF_DOUBLES. */
WF_SPECIALIZED vi64 v_shift_words_up(vi64 v, vi64 fill, int words)
{
#if WF_VECTOR_BYTES == 64
    if (words == 4)
        return WF_SHUFFLE(fill, v, 4, 5, 6, 7, 8, 9, 10, 11);
    return words == 2 ? WF_SHUFFLE(fill, v, 6, 7, 8, 9, 10, 11, 12, 13)
                      : WF_SHUFFLE(fill, v, 7, 8, 9, 10, 11, 12, 13, 14);
#elif WF_VECTOR_BYTES == 32
    return words == 2 ? WF_SHUFFLE(fill, v, 2, 3, 4, 5) : WF_SHUFFLE(fill, v, 3, 4, 5, 6);
#else
    (void)words;
    return WF_SHUFFLE(fill, v, 1, 2);
#endif
}

/* Moves every byte to a higher address by a power of two, and takes the first ones from `fill`. */
WF_SPECIALIZED vi64 v_shift_up(vi64 v, vi64 fill, int bytes)
{
    const vu64 earlier = (vu64)v_shift_words_up(v, fill, (bytes + 7) / 8);
    if (bytes >= 8)
        return (vi64)earlier;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        return (vi64)((vu64)v >> 8 * bytes | earlier << (64 - 8 * bytes));
    return (vi64)((vu64)v << 8 * bytes | earlier >> (64 - 8 * bytes));
}

WF_SPECIALIZED int64_t v_greatest_lane(int width, vi64 v)
{
    WF_UNROLLED
    for (int k = WF_LOG_VECTOR_BYTES - 1; k >= 0; k--)
        if (1 << k >= width)
            v = v_max(width, v, v_shift_up(v, v, 1 << k));
    return v_lane(width, v, 0);
}

/* Inclusive prefix sums of the lanes. */
WF_SPECIALIZED vf64 v_prefix(vf64 v)
{
    const vf64 zero = {0};
#if WF_VECTOR_BYTES == 64
    v += WF_SHUFFLE(zero, v, 7, 8, 9, 10, 11, 12, 13, 14);
    v += WF_SHUFFLE(zero, v, 6, 7, 8, 9, 10, 11, 12, 13);
    return v + WF_SHUFFLE(zero, v, 4, 5, 6, 7, 8, 9, 10, 11);
#elif WF_VECTOR_BYTES == 32
    v += WF_SHUFFLE(zero, v, 0, 4, 2, 6);
    const vf64 odd = WF_SHUFFLE(v, v, 1, 1, 3, 3);
    return v + WF_SHUFFLE(zero, odd, 0, 1, 4, 5);
#else
    return v + WF_SHUFFLE(zero, v, 0, 2);
#endif
}

WF_SPECIALIZED vf64 v_last(vf64 v)
{
    return v_splat(v[WF_DOUBLES - 1]);
}

#endif
