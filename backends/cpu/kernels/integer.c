/* Integer reductions of contiguous arrays and of runs, in wrapping 64-bit arithmetic.
 *
 * Narrow elements are summed without their signs, neighbour to neighbour, in fields of twice their
 * width. A block is too short for such a field to overflow. */
#include "backends/cpu/kernels/entries.h"

enum { BLOCK_VECTORS = 128 };

WF_STATIC_ASSERT(BLOCK_VECTORS * 2 * UINT8_MAX <= UINT16_MAX, "a field would overflow");

typedef struct integers {
    const char *x, *y;
    int64_t bytes, readable;
} integers;

/* Adds each field of `width` bytes to its neighbour. */
WF_SPECIALIZED vu64 add_neighbours(int width, vu64 v)
{
    const uint64_t even = width == 8 ? 0 : UINT64_MAX / ((UINT64_C(1) << 8 * width % 64) + 1);
    return width == 8 ? v : (v & even) + (v >> 8 * width % 64 & even);
}

/* The bytes of the fields in which terms come out. */
WF_SPECIALIZED int width_of_terms(wf_type type, wf_term term)
{
    if (term == WF_TERM_NONZERO)
        return wf_size_of(type);
    return wf_size_of(type) >= 4 ? 8 : term == WF_TERM_PRODUCT ? 4 : wf_size_of(type);
}

/* Products of narrow types are squares, but for bytes without a sign, so none is negative. */
WF_SPECIALIZED vu64 terms_of(wf_type type, wf_term term, vi64 x, vi64 y)
{
    const int width = wf_size_of(type);
    const bool is_signed = wf_is_signed(type);
    if (term == WF_TERM_NONZERO)
        return (vu64)(v_splat_bits(width, 1) & ~v_is_zero(width, x));
    if (term == WF_TERM_VALUE && width == 4)
        return (vu64)v_widen_integers(type, (char *)&x) +
               (vu64)v_widen_integers(type, (char *)&x + WF_VECTOR_BYTES / 2);
    if (term == WF_TERM_VALUE)
        return (vu64)(is_signed && width < 4
                          ? x ^ v_splat_bits(width, UINT64_C(1) << (8 * width - 1))
                          : x);
    if (width == 8)
        return (vu64)x * (vu64)y;
    if (width == 4)
        return (vu64)v_multiply_low_halves(is_signed, x, y) +
               (vu64)v_multiply_low_halves(is_signed, (vi64)((vu64)x >> 32), (vi64)((vu64)y >> 32));
    if (width == 2)
        return (vu64)v_multiply_pairs(x, y);
    return (vu64)v_multiply_pairs(v_bytes_of_pairs(is_signed, x, false),
                                  v_bytes_of_pairs(is_signed, y, false)) +
           (vu64)v_multiply_pairs(v_bytes_of_pairs(is_signed, x, true),
                                  v_bytes_of_pairs(is_signed, y, true));
}

WF_SPECIALIZED uint64_t add(wf_type type, wf_term term, integers a)
{
    const int width = width_of_terms(type, term);
    const bool product = term == WF_TERM_PRODUCT;
    vu64 total = {0};
    int64_t at = 0;
    do {
        const int64_t last =
            wf_imin(at + (BLOCK_VECTORS - 1) * WF_VECTOR_BYTES, a.bytes - WF_VECTOR_BYTES);
        vu64 sum = {0};
        for (; at < last; at += WF_VECTOR_BYTES) {
            sum += add_neighbours(
                width, terms_of(type, term, v_load(a.x + at), v_load((product ? a.y : a.x) + at)));
        }
        const int bytes = (int)wf_imin(a.bytes - at, WF_VECTOR_BYTES);
        const vi64 x = v_load_first(a.x + at, bytes, a.readable - at);
        const vi64 y = product ? v_load_first(a.y + at, bytes, a.readable - at) : x;
        sum += add_neighbours(width, terms_of(type, term, x, y));
        WF_UNROLLED
        for (int wider = 2; wider < 8; wider *= 2)
            sum = wider > width ? add_neighbours(wider, sum) : sum;
        total += sum;
    } while ((at += WF_VECTOR_BYTES) < a.bytes);
    const bool biased = term == WF_TERM_VALUE && wf_is_signed(type) && width < 4;
    return v_add_word_lanes(total) - (biased ? (uint64_t)(at / width) << (8 * width - 1) : 0);
}

/* Whether any element is zero, or is not. */
WF_SPECIALIZED bool has_hit(int width, wf_term term, integers a)
{
    const vi64 inverted = v_splat_bits(8, term == WF_TERM_ZERO ? 0 : UINT64_MAX);
    int64_t at = 0;
    for (; at + WF_VECTOR_BYTES < a.bytes; at += WF_VECTOR_BYTES)
        if (v_any(v_is_zero(width, v_load(a.x + at)) ^ inverted))
            return true;
    const int bytes = (int)(a.bytes - at);
    return v_any(v_first_bytes(bytes) &
                 (v_is_zero(width, v_load_first(a.x + at, bytes, a.readable - at)) ^ inverted));
}

/* Only the low `width` bytes of the result count. And is or, of inverted bits. */
static uint64_t combine_bits(wf_combine how, int width, integers a)
{
    const vi64 inverted = v_splat_bits(8, how == WF_COMBINE_AND ? UINT64_MAX : 0);
    const vi64 cancels = v_splat_bits(8, how == WF_COMBINE_XOR ? UINT64_MAX : 0);
    vi64 bits = {0};
    int64_t at = 0;
    for (; at + WF_VECTOR_BYTES < a.bytes; at += WF_VECTOR_BYTES) {
        const vi64 v = v_load(a.x + at) ^ inverted;
        bits = (bits & (cancels | ~v)) ^ v;
    }
    const int bytes = (int)(a.bytes - at);
    const vi64 v =
        v_first_bytes(bytes) & (v_load_first(a.x + at, bytes, a.readable - at) ^ inverted);
    const wf_combine plain = how == WF_COMBINE_XOR ? how : WF_COMBINE_OR;
    uint64_t word = 0;
    bits = (bits & (cancels | ~v)) ^ v;
    for (int k = 0; k < WF_DOUBLES; k++)
        word = wf_combine_words(plain, word, (uint64_t)bits[k]);
    for (int half = 4; half >= width; half /= 2)
        word = wf_combine_words(plain, word, word >> 8 * half);
    return word ^ (uint64_t)inverted[0];
}

WF_SPECIALIZED uint64_t fold(wf_type type, const wf_recipe *r, integers a)
{
    const int width = wf_size_of(type);
    uint64_t word = 1;
    if (r->finish != WF_FINISH_VALUE)
        return has_hit(width, r->term, a);
    if (r->combine == WF_COMBINE_ADD)
        return r->term == WF_TERM_VALUE     ? add(type, WF_TERM_VALUE, a)
               : r->term == WF_TERM_PRODUCT ? add(type, WF_TERM_PRODUCT, a)
                                            : add(type, WF_TERM_NONZERO, a);
    if (r->combine != WF_COMBINE_MULTIPLY) {
        wf_store_integer(&word, type, combine_bits(r->combine, width, a));
        return wf_load_integer(&word, type);
    }
#pragma omp simd reduction(* : word)
    for (int64_t at = 0; at < a.bytes; at += width)
        word *= wf_load_integer(a.x + at, type);
    return word;
}

WF_SPECIALIZED uint64_t fold_narrow(wf_type type, const wf_recipe *r, integers a)
{
    WF_ASSERT(r->term == WF_TERM_VALUE || (a.x == a.y && type != WF_U16));
    return r->term == WF_TERM_VALUE || type == WF_U16 ? add(type, WF_TERM_VALUE, a)
                                                      : add(type, WF_TERM_PRODUCT, a);
}

/* Of each run if there are cuts, and otherwise of all. */
WF_SPECIALIZED void fold_each(wf_type type, const wf_recipe *r, integers all, const int *cut,
                              int count, uint64_t *word)
{
    const int size = wf_size_of(type);
    for (int k = 0; k < count; k++) {
        const int64_t at = cut ? cut[k] * size : 0, end = cut ? cut[k + 1] * size : all.bytes;
        const integers a = {all.x + at, all.y + at, end - at, all.bytes - at};
        word[k] = size == 2 || type == WF_I8 ? fold_narrow(type, r, a) : fold(type, r, a);
    }
}

__attribute__((noinline)) static void fold_any(const wf_recipe *recipe, const char *x,
                                               const char *y, int64_t n, const int *cut, int count,
                                               uint64_t *word)
{
    const wf_recipe r = *recipe; /* which no store can alias */
    const integers a = {x, y ? y : x, n * wf_size_of(r.type), 0};
    switch (r.type) {
    case WF_I8:
        fold_each(WF_I8, &r, a, cut, count, word);
        break;
    case WF_I16:
        fold_each(WF_I16, &r, a, cut, count, word);
        break;
    case WF_U16:
        fold_each(WF_U16, &r, a, cut, count, word);
        break;
    case WF_I32:
        fold_each(WF_I32, &r, a, cut, count, word);
        break;
    case WF_U32:
        fold_each(WF_U32, &r, a, cut, count, word);
        break;
    case WF_U8:
        fold_each(WF_U8, &r, a, cut, count, word);
        break;
    case WF_I64:
    case WF_U64:
        fold_each(WF_U64, &r, a, cut, count, word);
        break;
    case WF_NO_INTEGER_AT_ALL:
        WF_UNREACHABLE();
    }
}

uint64_t WF_KERNEL(fold_integers)(const wf_recipe *r, const void *x, const void *y, int64_t n)
{
    uint64_t word;
    fold_any(r, x, y, n, NULL, 1, &word);
    return word;
}

void WF_KERNEL(integer_runs)(const wf_recipe *r, wf_states *s, const wf_panels *t,
                             const wf_runs *runs)
{
    const wf_combine how = r->finish == WF_FINISH_VALUE ? r->combine : WF_COMBINE_OR;
    const int width = wf_size_of(wf_word_type(r)), count = runs->count;
    const wf_type bits = width == 1 ? WF_U8 : width == 4 ? WF_U32 : WF_U64;
    char *to = s->word + runs->lane * width;
    uint64_t word[WF_MAX_LANES];
    fold_any(r, t->x.at, t->y.at, t->lanes, runs->cut, count, word);
    if (count > 0 && runs->done)
        word[0] = wf_combine_words(how, word[0], wf_load_integer(to, bits));
    for (int k = 0; k < count; k++)
        wf_store_integer(to + k * width, bits, word[k]);
}
