/* Scans of contiguous integers and extremes. Each vector is scanned in steps that double, and then
 * joins what came before it, so only one operation a vector waits for the last. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"
#include "core/problem/line.h"

/* Taken both ways round, two zeros give both signs. With a NaN it means nothing. */
WF_SPECIALIZED vi64 extreme_of_floats(wf_type type, bool least, vi64 a, vi64 b)
{
    const vi64 one = v_extreme_floats(type, least, a, b),
               other = v_extreme_floats(type, least, b, a);
    return least ? one | other : one & other;
}

/* A line in each lane. */
WF_SPECIALIZED void scan_across(wf_type from, wf_type type, wf_combine how, const wf_recipe *r,
                                const wf_words *words, char *held)
{
    const wf_panels t = *words->panel; /* which no store can alias */
    const wf_prefixes to = words->prefixes;
    const int width = wf_size_of(type);
    const bool least = r->minimum;
    const vi64 flip = how == WF_COMBINE_MAX && !wf_is_float(type) ? key_flip(type, r) : (vi64){0};
    for (int lane = 0; lane < t.lanes; lane += WF_VECTOR_BYTES / width) {
        vi64 word = v_load(held + lane * width);
        vi64 nan = wf_is_float(type) ? v_is_nan(type, word) : (vi64){0};
        vi64 shown = v_select(nan, nans_of(type), word);
        word ^= flip;
        for (int i = 0; i < t.rows; i++) {
            const char *x = t.x.at + i * t.x.pitch + lane * wf_size_of(from);
            const vi64 v = from == type ? v_load(x) : v_widen_integers(from, x), before = shown;
            fetch_ahead(&t, 0, i, lane * wf_size_of(from));
            fetch_ahead(&t, 1, i, lane * width);
            word = !wf_is_float(type) ? combine(width, how, word, v ^ flip)
                   : least            ? extreme_of_floats(type, true, word, v)
                                      : extreme_of_floats(type, false, word, v);
            if (wf_is_float(type))
                nan |= v_is_nan(type, v);
            shown = v_select(nan, nans_of(type), word ^ flip);
            v_store(to.at + i * to.pitch + lane * width, (vf64)(to.exclusive ? before : shown));
        }
        v_store(held + lane * width, (vf64)shown);
    }
}

/* Segments end to end, as in segment_scans.c. Each starts from `identity`, which for floats is
 * an infinity, and above a skipped NaN. */
WF_SPECIALIZED void scan_flagged(wf_type from, wf_type type, wf_combine how, const wf_words *w,
                                 vi64 neutral, vi64 identity, vi64 flip, vi64 nan_key)
{
    const int width = wf_size_of(type), lanes = WF_VECTOR_BYTES / width;
    vi64 before = identity;
    for (int64_t i = 0; i < w->n; i += lanes) {
        vi64 v =
            to_lanes(type, how, v_widen_to(width, from, (const char *)w->x + i * wf_size_of(from)),
                     flip, nan_key);
        vi64 open = v_is_zero(width, v_widen_to(width, WF_U8, (const char *)w->head + i));
        WF_UNROLLED
        for (int step = 0; step < WF_LOG_VECTOR_BYTES; step++)
            if (1 << step >= width) {
                const vi64 earlier = v_shift_up(v, neutral, 1 << step);
                v = combine(width, how, v, v_select(open, earlier, neutral));
                open &= v_shift_up(open, ~(vi64){0}, 1 << step);
            }
        v = combine(width, how, v, v_select(open, before, identity));
        v_store((char *)w->out + i * width, (vf64)from_lanes(type, how, v, flip));
        before = v_splat_lane(width, v, lanes - 1);
    }
}

/* Reads `from` and writes `type`. An integer's signedness matters there only if they differ. */
WF_SPECIALIZED int64_t scan_as(wf_type from, wf_type type, wf_combine how, const wf_recipe *r,
                               const wf_words *words, uint64_t *word)
{
    const wf_words w = *words; /* which no store can alias */
    const int width = wf_size_of(type), lanes = WF_VECTOR_BYTES / width;
    if (w.panel)
        scan_across(from, type, how, r, words, (char *)word);
    if (w.panel || (!w.head && how == WF_COMBINE_MAX && width > WF_WIDEST_QUICK_COMPARISON))
        return 0;
    const vi64 flip = key_flip(type, r), least = v_splat_bits(width, sign_bit(type));
    const vi64 neutral = how == WF_COMBINE_MAX ? least : v_splat_bits(8, wf_combine_identity(how));
    const vi64 nan_key = r->skip_nan ? least : ~least;
    _Alignas(WF_VECTOR_BYTES) char held[WF_VECTOR_BYTES] = {0};
    wf_line_store(held, *word, r);
    vi64 before = to_lanes(type, how, v_splat_lane(width, v_load(held), 0), flip, ~least);
    if (w.head) {
        scan_flagged(from, type, how, &w, neutral, how == WF_COMBINE_MAX ? before : neutral, flip,
                     nan_key);
        return w.n;
    }
    int64_t i = 0;
    for (; i + lanes <= w.n; i += lanes) {
        const char *x = (const char *)w.x + i * wf_size_of(from);
        vi64 v = to_lanes(type, how, from == type ? v_load(x) : v_widen_integers(from, x), flip,
                          nan_key);
        v_read_ahead(x, 1);
        WF_UNROLLED
        for (int step = 0; step < WF_LOG_VECTOR_BYTES; step++)
            if (1 << step >= width)
                v = combine(width, how, v, v_shift_up(v, neutral, 1 << step));
        const vi64 own = w.exclusive ? v_shift_up(v, neutral, width) : v;
        v_store((char *)w.out + i * width,
                (vf64)from_lanes(type, how, combine(width, how, before, own), flip));
        before = combine(width, how, before, v_splat_lane(width, v, lanes - 1));
    }
    v_store(held, (vf64)from_lanes(type, how, before, flip));
    *word = wf_line_load(held, r->out_type, r);
    return i;
}

/* Only sums widen. */
WF_SPECIALIZED int64_t scan_integers(wf_type type, const wf_recipe *r, const wf_words *w,
                                     uint64_t *word)
{
    switch (r->combine) {
    case WF_COMBINE_ADD:
        if (wf_size_of(r->out_type) == wf_size_of(type))
            return scan_as(type, type, WF_COMBINE_ADD, r, w, word);
        return type == WF_U32 && r->type == WF_I32
                   ? scan_as(WF_I32, WF_U64, WF_COMBINE_ADD, r, w, word)
                   : scan_as(type, WF_U64, WF_COMBINE_ADD, r, w, word);
    case WF_COMBINE_AND:
        return scan_as(type, type, WF_COMBINE_AND, r, w, word);
    case WF_COMBINE_OR:
        return scan_as(type, type, WF_COMBINE_OR, r, w, word);
    case WF_COMBINE_XOR:
        return scan_as(type, type, WF_COMBINE_XOR, r, w, word);
    default:
        return scan_as(type, type, WF_COMBINE_MAX, r, w, word);
    }
}

int64_t WF_KERNEL(scan_words)(const wf_recipe *r, const wf_words *w, uint64_t *word)
{
    switch (r->type) {
    case WF_F32:
        return scan_as(WF_F32, WF_F32, WF_COMBINE_MAX, r, w, word);
    case WF_F64:
        return scan_as(WF_F64, WF_F64, WF_COMBINE_MAX, r, w, word);
    case WF_U8:
        return scan_integers(WF_U8, r, w, word);
    case WF_I32:
    case WF_U32:
        return scan_integers(WF_U32, r, w, word);
    case WF_I64:
    case WF_U64:
        return scan_integers(WF_U64, r, w, word);
    case WF_NOT_REAL:
        break;
    }
    WF_UNREACHABLE();
}
