/* The extreme of a contiguous array. Vectors find each block's greatest key. For a position, they
 * search the winning block again in pieces, and only the winning piece is read an element at a
 * time. */
#include "backends/cpu/kernels/order.h"

enum {
    CHAINS = 4,
    STEP_BYTES = CHAINS * WF_VECTOR_BYTES,
    BLOCK_BYTES = 16384, /* memory idles while a block's lanes are merged */
    PIECE_BYTES = 512
};

WF_SPECIALIZED uint64_t key_at(wf_type type, const wf_recipe *r, const char *at)
{
    if (!wf_is_float(type))
        return wf_key_at(at, type, r);
    const double x = wf_load_float(at, type);
    return wf_key_of_float(r->absolute ? fabs(x) : x, r->minimum);
}

WF_SPECIALIZED uint64_t greatest_in_vectors(wf_type type, const wf_recipe *r, const char *x,
                                            int64_t bytes)
{
    const int width = wf_size_of(type);
    const uint64_t sign = sign_bit(type);
    const vi64 keep = v_splat_bits(width, r->absolute ? ~sign : UINT64_MAX);
    const vi64 flip = key_flip(type, r);
    vi64 best[CHAINS], nan = {0};
    WF_UNROLLED
    for (int c = 0; c < CHAINS; c++)
        best[c] = v_splat_bits(width, sign);
    for (int64_t at = 0; at < bytes; at += STEP_BYTES) {
        v_read_ahead(x + at, STEP_BYTES);
        WF_UNROLLED
        for (int64_t c = 0; c < CHAINS; c++) {
            const vi64 v = v_load(x + at + c * WF_VECTOR_BYTES);
            best[c] = v_max(width, best[c], keys_of(type, v & keep, flip));
            if (wf_is_float(type))
                nan |= v_is_nan(type, v);
        }
    }
    if (v_or_lanes(nan))
        return WF_NAN_KEY;
    const vi64 all = v_max(width, v_max(width, best[0], best[1]), v_max(width, best[2], best[3]));
    int64_t greatest = INT64_MIN;
    for (int k = 0; k < WF_VECTOR_BYTES / width; k++) {
        const int64_t lane = width == 1 ? ((vi8)all)[k] : width == 4 ? ((vi32)all)[k] : all[k];
        greatest = wf_greatest(greatest, lane);
    }
    const vi64 element = elements_of(type, v_splat_bits(width, (uint64_t)greatest), flip);
    if (wf_is_float(type))
        return wf_key_of_float(type == WF_F32 ? ((vf32)element)[0] : ((vf64)element)[0],
                               r->minimum);
    const uint64_t widened = type == WF_I32 ? (uint64_t)(int64_t)((vi32)element)[0]
                                            : (uint64_t)element[0] & (2 * sign - 1);
    return wf_flip_integer(widened, r);
}

/* Returns the greatest key in a range of bytes, and narrows the range to the piece that has it. */
WF_SPECIALIZED uint64_t narrow(wf_type type, const wf_recipe *r, const char *x, wf_range *range,
                               int64_t piece, bool last)
{
    const wf_range all = *range;
    uint64_t best = 0;
    for (int64_t at = all.begin; at < all.end; at += piece) {
        const int64_t bytes = wf_least(all.end - at, piece);
        const int64_t whole = bytes / STEP_BYTES * STEP_BYTES;
        uint64_t key = whole ? greatest_in_vectors(type, r, x + at, whole) : 0;
        for (int64_t k = whole; k < bytes; k += wf_size_of(type))
            key = wf_combine_words(WF_COMBINE_MAX, key, key_at(type, r, x + at + k));
        if (at == all.begin || key > best || (last && key == best)) {
            best = key;
            *range = (wf_range){at, at + bytes};
        }
    }
    return best;
}

WF_SPECIALIZED wf_extreme find(wf_type type, const wf_recipe *r, const char *x, int64_t n,
                               bool last)
{
    const int width = wf_size_of(type);
    const bool wants_index = r->finish == WF_FINISH_INDEX;
    wf_range winner = {0, n * width};
    uint64_t best;
    do {
        const bool is_short = wants_index && winner.end - winner.begin <= BLOCK_BYTES;
        best = narrow(type, r, x, &winner, is_short ? PIECE_BYTES : BLOCK_BYTES, last);
    } while (wants_index && winner.end - winner.begin > PIECE_BYTES);
    int64_t i = last ? winner.end / width - 1 : winner.begin / width;
    while (wants_index && key_at(type, r, x + i * width) != best)
        i += last ? -1 : 1;
    return (wf_extreme){best, 0, i};
}

wf_extreme WF_KERNEL(find_extreme)(const wf_recipe *r, const void *x, int64_t n, bool last)
{
    switch (r->type) {
    case WF_F32:
        return find(WF_F32, r, x, n, last);
    case WF_F64:
        return find(WF_F64, r, x, n, last);
    case WF_I32:
        return find(WF_I32, r, x, n, last);
    case WF_I64:
        return find(WF_I64, r, x, n, last);
    case WF_U32:
        return find(WF_U32, r, x, n, last);
    case WF_U64:
        return find(WF_U64, r, x, n, last);
    default:
        return find(WF_U8, r, x, n, last);
    }
}
