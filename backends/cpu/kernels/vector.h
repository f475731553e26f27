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
    WF_LOG_DOUBLES = WF_LOG_VECTOR_BYTES - 3,
    WF_LINE_BYTES = 64,
    /* Vectors of floats that are taken from a row at once. With AVX2, two share a line's
       prefetches. */
    WF_ABREAST = WF_VECTOR_BYTES == WF_LINE_BYTES / 2 ? 2 : 1,
    WF_WIDENED_ABREAST = 2 * WF_ABREAST, /* the vectors of doubles that they make */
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
typedef int16_t vi16 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(WF_VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(WF_VECTOR_BYTES)));

WF_SPECIALIZED vi64 v_load(const void *at)
{
    vi64 v;
    memcpy(&v, at, sizeof v);
    return v;
}

/* All ones in so many bytes, and zeros in the rest. */
WF_SPECIALIZED vi64 v_first_bytes(int bytes)
{
    static const int64_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return v_load((const char *)(edge + 8) - bytes);
}

#ifndef WF_AVX512
__attribute__((noinline, cold, unused)) static vi64 v_load_at_end(const void *at, int bytes)
{
    vi64 v = {0};
    memcpy(&v, at, (size_t)bytes);
    return v;
}
#endif

/* So many bytes, and then zeros. It reads no more than are `readable`. */
WF_SPECIALIZED vi64 v_load_first(const void *at, int bytes, int64_t readable)
{
#if defined WF_AVX512
    (void)readable;
    return (vi64)_mm512_maskz_loadu_epi8(bytes ? UINT64_MAX >> (64 - bytes) : 0, at);
#else
    return readable < WF_VECTOR_BYTES ? v_load_at_end(at, bytes)
                                      : v_load(at) & v_first_bytes(bytes);
#endif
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
    if (width == 2)
        return (vi64)((vi16){0} + (int16_t)x);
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

/* Likewise for their differences, which are rounded to their own type. */
WF_SPECIALIZED vf64 v_widen_difference(wf_type type, const void *x, const void *y)
{
    vf32_half narrow[2];
    if (type == WF_F64)
        return (vf64)v_load(x) - (vf64)v_load(y);
    memcpy(&narrow[0], x, sizeof *narrow);
    memcpy(&narrow[1], y, sizeof *narrow);
    narrow[0] -= narrow[1];
    return v_widen(WF_F32, narrow);
}

WF_SPECIALIZED vi64 v_subtract_floats(wf_type type, vi64 x, vi64 y)
{
    return type == WF_F32 ? (vi64)((vf32)x - (vf32)y) : (vi64)((vf64)x - (vf64)y);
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

#if defined WF_AVX512
#define WF_EXTEND(is_signed, from, to, v)                                                          \
    (vi64)((is_signed) ? _mm512_cvtepi##from##_epi##to(v) : _mm512_cvtepu##from##_epi##to(v))
#elif defined WF_AVX2
#define WF_EXTEND(is_signed, from, to, v)                                                          \
    (vi64)((is_signed) ? _mm256_cvtepi##from##_epi##to(v) : _mm256_cvtepu##from##_epi##to(v))
#endif

/* An integer for each lane of this width, as wf_load_integer widens it. */
WF_SPECIALIZED vi64 v_widen_to(int width, wf_type type, const char *at)
{
    const int size = wf_size_of(type), lanes = WF_VECTOR_BYTES / width;
    if (size == width)
        return v_load(at);
#ifdef WF_EXTEND
    const bool is_signed = wf_is_signed(type);
    int32_t few;
    memcpy(&few, at, sizeof few);
    if (width == 2 * size) {
#if defined WF_AVX512
        const __m256i half = _mm256_loadu_si256((const void *)at);
#else
        const __m128i half = _mm_loadu_si128((const void *)at);
#endif
        return size == 4 ? WF_EXTEND(is_signed, 32, 64, half) : WF_EXTEND(is_signed, 16, 32, half);
    }
    const __m128i piece = lanes * size == 4   ? _mm_cvtsi32_si128(few)
                          : lanes * size == 8 ? _mm_loadl_epi64((const void *)at)
                                              : _mm_loadu_si128((const void *)at);
    if (width == 4)
        return WF_EXTEND(is_signed, 8, 32, piece);
    return size == 2 ? WF_EXTEND(is_signed, 16, 64, piece) : WF_EXTEND(is_signed, 8, 64, piece);
#else
    vi64 v = {0};
    vi32 words = {0};
    WF_UNROLLED
    for (int k = 0; k < lanes; k++)
        if (width == 4)
            words[k] = (int32_t)wf_load_integer(at + k * size, type);
        else
            v[k] = (int64_t)wf_load_integer(at + k * size, type);
    return width == 4 ? (vi64)words : v;
#endif
}

WF_SPECIALIZED vi64 v_widen_integers(wf_type type, const char *at)
{
    return v_widen_to(8, type, at);
}

/* The whole products of the low 32 bits of 64-bit lanes. */
WF_SPECIALIZED vi64 v_multiply_low_halves(bool is_signed, vi64 a, vi64 b)
{
#if defined WF_AVX512
    const __m512i l = (__m512i)a, r = (__m512i)b;
    return (vi64)(is_signed ? _mm512_mul_epi32(l, r) : _mm512_mul_epu32(l, r));
#elif defined WF_AVX2
    const __m256i l = (__m256i)a, r = (__m256i)b;
    return (vi64)(is_signed ? _mm256_mul_epi32(l, r) : _mm256_mul_epu32(l, r));
#else
    if (is_signed)
        return (vi64){(int64_t)(int32_t)a[0] * (int32_t)b[0],
                      (int64_t)(int32_t)a[1] * (int32_t)b[1]};
    return (vi64)(((vu64)a & UINT32_MAX) * ((vu64)b & UINT32_MAX));
#endif
}

/* In each 32 bits, the wrapping sum of two products of signed 16-bit lanes. */
WF_SPECIALIZED vi64 v_multiply_pairs(vi64 a, vi64 b)
{
#if defined WF_AVX512
    return (vi64)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined WF_AVX2
    return (vi64)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined __x86_64__
    return (vi64)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    const vi32 low = ((vi32)((vu32)a << 16) >> 16) * ((vi32)((vu32)b << 16) >> 16);
    return (vi64)((vu32)low + (vu32)(((vi32)a >> 16) * ((vi32)b >> 16)));
#endif
}

/* Widens the low byte of each 16 bits, or the high. */
WF_SPECIALIZED vi64 v_bytes_of_pairs(bool is_signed, vi64 v, bool high)
{
    const vu16 top = high ? (vu16)v : (vu16)v << 8;
    return is_signed ? (vi64)((vi16)top >> 8) : (vi64)(top >> 8);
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
#elif defined WF_AVX2
    const __m256i l = (__m256i)a, r = (__m256i)b;
    if (width == 8)
        return (vi64)_mm256_blendv_pd((vf64)b, (vf64)a, (vf64)(a > b));
    return (vi64)(width == 4 ? _mm256_max_epi32(l, r) : _mm256_max_epi8(l, r));
#else
    return v_select(v_greater(width, a, b), a, b);
#endif
}

/* The lesser or the greater of floats. If either is NaN, or both are zeros, it gives b. */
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
    const vi64 l = least ? a : b, r = least ? b : a;
    return v_select(type == WF_F32 ? (vi64)((vf32)l < (vf32)r) : (vi64)((vf64)l < (vf64)r), a, b);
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

/* Whether any lane is a number other than zero. */
WF_SPECIALIZED bool v_any_nonzero(vf64 v)
{
#if defined WF_AVX512
    return _mm512_cmp_pd_mask(v, (vf64){0}, _CMP_NEQ_OQ);
#elif defined WF_AVX2
    return _mm256_movemask_pd(_mm256_cmp_pd(v, (vf64){0}, _CMP_NEQ_OQ));
#else
    return v_any((vi64)(v_abs(v) > 0));
#endif
}

/* A bit for each lane, from lanes that are all ones or zero. */
WF_SPECIALIZED uint64_t v_bits(int width, vi64 v)
{
#if defined WF_AVX512
    if (width == 1)
        return _mm512_movepi8_mask((__m512i)v);
    return width == 4 ? _mm512_movepi32_mask((__m512i)v) : _mm512_movepi64_mask((__m512i)v);
#elif defined WF_AVX2
    if (width == 1)
        return (uint32_t)_mm256_movemask_epi8((__m256i)v);
    return (uint32_t)(width == 4 ? _mm256_movemask_ps((vf32)v) : _mm256_movemask_pd((vf64)v));
#elif defined __x86_64__
    if (width == 1)
        return (uint32_t)_mm_movemask_epi8((__m128i)v);
    return (uint32_t)(width == 4 ? _mm_movemask_ps((vf32)v) : _mm_movemask_pd((vf64)v));
#else
    uint64_t bits = 0;
    WF_UNROLLED
    for (int k = 0; k < WF_VECTOR_BYTES / width; k++)
        bits |= (uint64_t)(v_lane(width, v, k) & 1) << k;
    return bits;
#endif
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

WF_SPECIALIZED vf64 v_rotate(vf64 v, int lanes)
{
    return (vf64)v_shift_words_up((vi64)v, (vi64)v, lanes);
}

/* The sum of the lanes, in each of them. */
WF_SPECIALIZED vf64 v_total(vf64 v)
{
    WF_UNROLLED
    for (int k = WF_LOG_DOUBLES - 1; k >= 0; k--)
        v += v_rotate(v, 1 << k);
    return v;
}

WF_SPECIALIZED uint64_t v_add_word_lanes(vu64 v)
{
    WF_UNROLLED
    for (int k = WF_LOG_DOUBLES - 1; k >= 0; k--)
        v += (vu64)v_rotate((vf64)v, 1 << k);
    return v[0];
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
