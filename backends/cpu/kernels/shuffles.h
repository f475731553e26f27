/* The part of the vector vocabulary that rearranges elements. A piece is 16 bytes of a vector. */
#ifndef WF_CPU_SHUFFLES_H
#define WF_CPU_SHUFFLES_H

#include "backends/cpu/kernels/vector.h"

/* Line k lies k steps from `at`, or if they are ragged start[k] steps. */
typedef struct wf_lines {
    char *at;
    int64_t step;
    const int64_t *start;
    bool ragged;
} wf_lines;

WF_SPECIALIZED void *in_line(wf_lines l, int k, int64_t offset)
{
    return l.at + offset + (l.ragged ? l.start[k] : k) * l.step;
}

#if defined WF_AVX2
/* GCC has intrinsics for these two only from release 10. */
WF_SPECIALIZED __m256i load_two_pieces(wf_lines l, int k, int apart, int64_t offset)
{
    const __m256i low = _mm256_castsi128_si256(_mm_loadu_si128(in_line(l, k, offset)));
    return _mm256_inserti128_si256(low, _mm_loadu_si128(in_line(l, k + apart, offset)), 1);
}

WF_SPECIALIZED void store_two_pieces(wf_lines l, int k, int apart, int64_t offset, __m256i v)
{
    _mm_storeu_si128(in_line(l, k, offset), _mm256_castsi256_si128(v));
    _mm_storeu_si128(in_line(l, k + apart, offset), _mm256_extracti128_si256(v, 1));
}
#endif

/* Piece j of a vector lies `offset` bytes into line k + j * apart. */
WF_SPECIALIZED vi64 v_load_pieces(wf_lines l, int k, int apart, int64_t offset)
{
#if defined WF_AVX512
    return (vi64)_mm512_inserti64x4(_mm512_castsi256_si512(load_two_pieces(l, k, apart, offset)),
                                    load_two_pieces(l, k + 2 * apart, apart, offset), 1);
#elif defined WF_AVX2
    return (vi64)load_two_pieces(l, k, apart, offset);
#else
    (void)apart;
    return v_load(in_line(l, k, offset));
#endif
}

WF_SPECIALIZED void v_store_pieces(wf_lines l, int k, int apart, int64_t offset, vi64 v)
{
#if defined WF_AVX512
    store_two_pieces(l, k, apart, offset, _mm512_castsi512_si256((__m512i)v));
    store_two_pieces(l, k + 2 * apart, apart, offset, _mm512_extracti64x4_epi64((__m512i)v, 1));
#elif defined WF_AVX2
    store_two_pieces(l, k, apart, offset, (__m256i)v);
#else
    (void)apart;
    v_store(in_line(l, k, offset), (vf64)v);
#endif
}

#if defined WF_AVX512
#define WF_UNPACK(half, bits, a, b)                                                                \
    (vi64) _mm512_unpack##half##_epi##bits((__m512i)(a), (__m512i)(b))
#elif defined WF_AVX2
#define WF_UNPACK(half, bits, a, b)                                                                \
    (vi64) _mm256_unpack##half##_epi##bits((__m256i)(a), (__m256i)(b))
#elif defined __x86_64__
#define WF_UNPACK(half, bits, a, b) (vi64) _mm_unpack##half##_epi##bits((__m128i)(a), (__m128i)(b))
#endif

/* In each piece, takes elements from a and b by turns: those of the low halves, or of the high. */
WF_SPECIALIZED vi64 v_interleave(int width, vi64 a, vi64 b, bool high)
{
#ifdef WF_UNPACK
    if (width == 1)
        return high ? WF_UNPACK(hi, 8, a, b) : WF_UNPACK(lo, 8, a, b);
    if (width == 2)
        return high ? WF_UNPACK(hi, 16, a, b) : WF_UNPACK(lo, 16, a, b);
    if (width == 4)
        return high ? WF_UNPACK(hi, 32, a, b) : WF_UNPACK(lo, 32, a, b);
    return high ? WF_UNPACK(hi, 64, a, b) : WF_UNPACK(lo, 64, a, b);
#else
    const int half = high ? WF_VECTOR_BYTES / 2 : 0;
    vi8 mixed = {0};
    WF_UNROLLED
    for (int k = 0; k < WF_VECTOR_BYTES; k++)
        mixed[k] = ((vi8)(k / width % 2 ? b : a))[half + k / width / 2 * width + k % width];
    return (vi64)mixed;
#endif
}

/* The even lanes of a and then of b, or their odd ones. */
WF_SPECIALIZED vf64 v_alternate(vf64 a, vf64 b, bool odd)
{
#if WF_VECTOR_BYTES == 64
    return odd ? WF_SHUFFLE(a, b, 1, 3, 5, 7, 9, 11, 13, 15)
               : WF_SHUFFLE(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
#elif WF_VECTOR_BYTES == 32
    return odd ? WF_SHUFFLE(a, b, 1, 3, 5, 7) : WF_SHUFFLE(a, b, 0, 2, 4, 6);
#else
    return odd ? WF_SHUFFLE(a, b, 1, 3) : WF_SHUFFLE(a, b, 0, 2);
#endif
}

/* Every third lane of three vectors, from lane `first` on. */
WF_SPECIALIZED vf64 v_thirds(const vf64 v[3], int first)
{
#if WF_VECTOR_BYTES == 64
    if (first == 0)
        return WF_SHUFFLE(WF_SHUFFLE(v[0], v[1], 0, 3, 6, 9, 12, 15, 0, 0), v[2], 0, 1, 2, 3, 4, 5,
                          10, 13);
    if (first == 1)
        return WF_SHUFFLE(WF_SHUFFLE(v[0], v[1], 1, 4, 7, 10, 13, 0, 0, 0), v[2], 0, 1, 2, 3, 4, 8,
                          11, 14);
    return WF_SHUFFLE(WF_SHUFFLE(v[0], v[1], 2, 5, 8, 11, 14, 0, 0, 0), v[2], 0, 1, 2, 3, 4, 9, 12,
                      15);
#elif WF_VECTOR_BYTES == 32
    const vf64 a = WF_SHUFFLE(v[0], v[1], 0, 1, 6, 7), b = WF_SHUFFLE(v[0], v[2], 2, 3, 4, 5);
    const vf64 c = WF_SHUFFLE(v[1], v[2], 0, 1, 6, 7);
    if (first == 0)
        return WF_SHUFFLE(a, b, 0, 5, 2, 7);
    return first == 1 ? WF_SHUFFLE(a, c, 1, 4, 3, 6) : WF_SHUFFLE(b, c, 0, 5, 2, 7);
#else
    if (first == 0)
        return WF_SHUFFLE(v[0], v[1], 0, 3);
    return first == 1 ? WF_SHUFFLE(v[0], v[2], 1, 2) : WF_SHUFFLE(v[1], v[2], 0, 3);
#endif
}

WF_SPECIALIZED vf64 v_swap_neighbours(vf64 v)
{
#if WF_VECTOR_BYTES == 64
    return WF_SHUFFLE(v, v, 1, 0, 3, 2, 5, 4, 7, 6);
#elif WF_VECTOR_BYTES == 32
    return WF_SHUFFLE(v, v, 1, 0, 3, 2);
#else
    return WF_SHUFFLE(v, v, 1, 0);
#endif
}

enum { WF_CAN_PERMUTE = WF_VECTOR_BYTES > 16 }; /* in one instruction */

/* The 32-bit words of v that `index` names, modulo their number. */
WF_SPECIALIZED vi64 v_permute(vi64 v, vi32 index)
{
#if defined WF_AVX512
    return (vi64)_mm512_permutexvar_epi32((__m512i)index, (__m512i)v);
#elif defined WF_AVX2
    return (vi64)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)index);
#else
    for (int k = 0; k < 4; k++)
        index[k] = ((vi32)v)[index[k] & 3];
    return (vi64)index;
#endif
}

#endif
