/* From the types that are only stored to those that kernels take, a chunk at a time. Each step is
 * exact: a type of under 32 bits widens to 32, and one of 32 bits to a double. A 64-bit integer
 * becomes a double only if it is small. */
#include "backends/cpu/kernels/entries.h"

enum {
    CHUNK = WF_CONVERSION_CHUNK,
    HALF_FRACTION_BITS = 10,
    HALF_EXPONENTS = 31 << WF_F32_FRACTION_BITS, /* where a float has them */
    HALF_REBIAS = (127 - 15) << WF_F32_FRACTION_BITS
};

/* A subnormal is made normal by its bits, as that number less the least normal one. */
WF_SPECIALIZED void widen_halves(const uint16_t *from, uint32_t *to)
{
#if defined WF_AVX512
    WF_UNROLLED
    for (int i = 0; i < CHUNK; i += 2 * WF_DOUBLES)
        v_store(to + i, (vf64)_mm512_cvtph_ps(_mm256_loadu_si256((const void *)(from + i))));
#else
    const int32_t least_normal = HALF_REBIAS + (1 << WF_F32_FRACTION_BITS);
    for (int i = 0; i < CHUNK; i += 2 * WF_DOUBLES) {
        const vu32 bits = (vu32)v_widen_to(4, WF_U16, (const char *)(from + i)),
                   sign = bits & WF_HALF_SIGN;
        const vi32 size = (vi32)(bits ^ sign) << (WF_F32_FRACTION_BITS - HALF_FRACTION_BITS);
        const vi32 subnormal = size < 1 << WF_F32_FRACTION_BITS;
        const vi32 moved = size + HALF_REBIAS + ((size >= HALF_EXPONENTS) & HALF_REBIAS) +
                           (subnormal & 1 << WF_F32_FRACTION_BITS);
        v_store(to + i,
                (vf64)((vu32)((vf32)moved - (vf32)(subnormal & least_normal)) | sign << 16));
    }
#endif
}

WF_SPECIALIZED void widen_to_words(wf_type type, const char *from, uint32_t *to)
{
    WF_UNROLLED
    for (int i = 0; i < CHUNK; i += 2 * WF_DOUBLES) {
        const vu32 v =
            (vu32)v_widen_to(4, type == WF_BF16 ? WF_U16 : type, from + i * wf_size_of(type));
        v_store(to + i, (vf64)(type == WF_BF16 ? v << 16 : v));
    }
}

/* An unsigned word is a signed one, less 2^31, that has its top bit inverted. */
WF_SPECIALIZED void widen_to_doubles(bool floats, bool is_signed, const char *from, double *to)
{
    const uint32_t flip = is_signed ? 0 : UINT32_C(1) << 31;
    if (floats) {
        WF_UNROLLED
        for (int i = 0; i < CHUNK; i += WF_DOUBLES)
            v_store(to + i, v_widen(WF_F32, from + i * sizeof(float)));
        return;
    }
#pragma omp simd
    for (int i = 0; i < CHUNK; i++)
        to[i] = (double)(int32_t)(((const uint32_t *)from)[i] ^ flip) + (double)flip;
}

/* Adding a small integer to the bits of 1.5 * 2^52 adds it to that number. Returns false if one
 * may be too great for that. */
WF_SPECIALIZED bool narrow_to_doubles(bool is_signed, const char *from, double *to)
{
    const vf64 start = v_splat(1.5 / WF_EPSILON);
    const uint64_t below = (uint64_t)is_signed << (WF_FRACTION_BITS - 2);
    vu64 seen = {0};
    for (int i = 0; i < CHUNK; i += WF_DOUBLES) {
        const vu64 x = (vu64)v_load(from + i * sizeof(uint64_t));
        seen |= x + below;
        v_store(to + i, (vf64)(x + (vu64)start) - start);
    }
    return !v_any((vi64)(seen >> (WF_FRACTION_BITS - 1)));
}

/* The elements whose bits, under `used`, lie from `least` to `least + span`. */
typedef struct bit_test {
    uint64_t used, least, span;
} bit_test;

static bit_test bit_test_of(const wf_conversion *c)
{
    const uint64_t used = UINT64_MAX >> (64 - 8 * wf_size_of(c->type) + wf_is_float(c->type));
    return c->tests_nan ? (bit_test){used, 0, wf_detail_infinity(wf_format_of(c->type))}
                        : (bit_test){used, 1, used - 1};
}

WF_SPECIALIZED void test_words(int size, bit_test t, const void *from, uint8_t *to)
{
#pragma omp simd
    for (int i = 0; i < CHUNK; i++)
        to[i] = size == 2 ? (uint16_t)((((const uint16_t *)from)[i] & (uint16_t)t.used) -
                                       (uint16_t)t.least) <= (uint16_t)t.span
                : size == 4
                    ? (((const uint32_t *)from)[i] & (uint32_t)t.used) - (uint32_t)t.least <=
                          (uint32_t)t.span
                    : (((const uint64_t *)from)[i] & t.used) - t.least <= t.span;
}

WF_SPECIALIZED bool convert_chunk(wf_type type, wf_type as, bit_test test, const char *from,
                                  void *to)
{
    _Alignas(WF_VECTOR_BYTES) uint32_t room[CHUNK];
    uint32_t *words = as == WF_F64 ? room : to;
    if (as == WF_U8) {
        if (wf_size_of(type) == 2)
            test_words(2, test, from, to);
        else if (wf_size_of(type) == 4)
            test_words(4, test, from, to);
        else
            test_words(8, test, from, to);
        return true;
    }
    switch (type) {
    case WF_F16:
        widen_halves((const uint16_t *)from, words);
        break;
    case WF_BF16:
        widen_to_words(WF_BF16, from, words);
        break;
    case WF_I8:
        widen_to_words(WF_I8, from, words);
        break;
    case WF_U8:
        widen_to_words(WF_U8, from, words);
        break;
    case WF_I16:
        widen_to_words(WF_I16, from, words);
        break;
    case WF_U16:
        widen_to_words(WF_U16, from, words);
        break;
    case WF_F32:
    case WF_I32:
    case WF_U32:
        break;
    case WF_I64:
    case WF_U64:
        return narrow_to_doubles(wf_is_signed(type), from, to);
    case WF_F64:
    case WF_NOT_SCALAR:
        WF_UNREACHABLE();
    }
    if (as == WF_F64)
        widen_to_doubles(wf_is_float(type), type != WF_U32,
                         wf_size_of(type) < 4 ? (const char *)room : from, to);
    return true;
}

/* The last chunk of a row overlaps the one before. */
WF_SPECIALIZED bool convert_rows_as(wf_type type, wf_type as, const wf_conversion *conversion)
{
    const wf_conversion c = *conversion; /* which no store can alias */
    const int size = wf_size_of(type), new_size = wf_size_of(as);
    const bit_test test = bit_test_of(&c);
    bool exact = true;
    for (int i = 0; i < c.rows; i++)
        for (int next = 0; next < c.lanes; next += CHUNK) {
            const int lane = (int)wf_imin(next, c.lanes - CHUNK);
            const char *from = c.from.at + i * c.from.pitch + lane * size;
            for (int at = 0; c.ahead.at && at < CHUNK * size; at += WF_LINE_BYTES)
                v_prefetch_far(c.ahead.at, i * c.ahead.pitch + lane * size + at);
            exact &= convert_chunk(type, as, test, from, c.to + i * c.pitch + lane * new_size);
        }
    return exact;
}

static bool convert_rows(const wf_conversion *c)
{
    if (c->as == WF_F32 && wf_is_half(c->type))
        return c->type == WF_BF16 ? convert_rows_as(WF_BF16, WF_F32, c)
                                  : convert_rows_as(WF_F16, WF_F32, c);
    return convert_rows_as(c->type, c->as, c);
}

bool WF_KERNEL(convert)(const wf_conversion *c)
{
    _Alignas(WF_VECTOR_BYTES) char from[CHUNK * sizeof(double)], to[sizeof from];
    if (c->lanes >= CHUNK)
        return convert_rows(c);
    WF_ASSERT(c->rows == 1);
    memset(from, 0, sizeof from);
    memcpy(from, c->from.at, (size_t)c->lanes * (size_t)wf_size_of(c->type));
    const bool exact = convert_rows(&(wf_conversion){.type = c->type,
                                                     .as = c->as,
                                                     .tests_nan = c->tests_nan,
                                                     .lanes = CHUNK,
                                                     .rows = 1,
                                                     .from = {from, 0},
                                                     .to = to});
    memcpy(c->to, to, (size_t)c->lanes * (size_t)wf_size_of(c->as));
    return exact;
}
