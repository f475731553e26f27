/* The extremes of runs, each into a lane's word. */
#include "backends/cpu/kernels/order.h"

typedef struct key_reader {
    const char *x;
    int readable; /* bytes */
    vi64 keep, flip, least;
} key_reader;

WF_SPECIALIZED vi64 keys_in_run(wf_type type, const key_reader *k, vi64 elements)
{
    return to_lanes(type, WF_COMBINE_MAX, elements & k->keep, k->flip, ~k->least);
}

WF_SPECIALIZED vi64 last_keys_in_run(wf_type type, const key_reader *k, int at, int end)
{
    return v_select(v_first_bytes(end - at),
                    keys_in_run(type, k, v_load_first(k->x + at, end - at, k->readable - at)),
                    k->least);
}

/* In bytes. The run has that key. */
WF_SPECIALIZED int place_of_key(wf_type type, const key_reader *k, vi64 key, int at, int end)
{
    const int width = wf_size_of(type);
    for (;; at += WF_VECTOR_BYTES) {
        const vi64 keys = last_keys_in_run(type, k, at, (int)wf_imin(at + WF_VECTOR_BYTES, end));
        const uint64_t found = v_bits(width, v_is_zero(width, keys ^ key));
        if (found)
            return at + __builtin_ctzll(found) * width;
    }
}

WF_SPECIALIZED void find_in_runs(wf_type type, const wf_recipe *r, wf_states *s, const wf_panels *t,
                                 const wf_runs *runs, int64_t step)
{
    const int width = wf_size_of(type);
    const bool indexed = r->finish == WF_FINISH_INDEX;
    const wf_type bits = width == 1 ? WF_U8 : width == 4 ? WF_U32 : WF_U64;
    const wf_type held = width == 1 && indexed ? WF_U32 : bits;
    const vi64 least = v_splat_bits(width, sign_bit(type));
    const key_reader reader = {t->x.at, t->lanes * width, t->absolute ? ~least : ~(vi64){0},
                               key_flip(type, r), least};
    for (int k = 0; k < runs->count; k++) {
        const int begin = runs->cut[k] * width, end = runs->cut[k + 1] * width;
        const int lane = (runs->lane + k) * wf_size_of(held), done = k ? 0 : runs->done;
        vi64 best = least;
        int at = begin;
        for (; at + WF_VECTOR_BYTES < end; at += WF_VECTOR_BYTES) {
            v_prefetch_far(reader.x + at, WF_FAR_BYTES);
            best = v_max(width, best, keys_in_run(type, &reader, v_load(reader.x + at)));
        }
        best = v_max(width, best, last_keys_in_run(type, &reader, at, end));
        best = v_splat_bits(width, (uint64_t)v_greatest_lane(width, best));
        if (done) {
            const vi64 word = v_splat_bits(width, wf_load_integer(s->word + lane, held));
            if (!v_any(v_greater(width, best,
                                 to_lanes(type, WF_COMBINE_MAX, word, reader.flip, ~least))))
                continue;
        }
        const vi64 element = from_lanes(type, WF_COMBINE_MAX, best, reader.flip);
        wf_store_integer(s->word + lane, held,
                         (uint64_t)v_lane(width, element, 0) & (2 * sign_bit(type) - 1));
        if (!indexed)
            continue;
        const int place = place_of_key(type, &reader, best, begin, end);
        wf_store_integer(s->index + lane, held,
                         (uint64_t)((done + (place - begin) / width) * step));
    }
}

void WF_KERNEL(extreme_runs)(const wf_recipe *r, wf_states *s, const wf_panels *t,
                             const wf_runs *runs, int64_t step)
{
    switch (t->type) {
    case WF_F32:
        find_in_runs(WF_F32, r, s, t, runs, step);
        break;
    case WF_F64:
        find_in_runs(WF_F64, r, s, t, runs, step);
        break;
    case WF_U8:
        find_in_runs(WF_U8, r, s, t, runs, step);
        break;
    case WF_I32:
    case WF_U32:
        find_in_runs(WF_U32, r, s, t, runs, step);
        break;
    case WF_I64:
    case WF_U64:
        find_in_runs(WF_U64, r, s, t, runs, step);
        break;
    case WF_NOT_REAL:
        WF_UNREACHABLE();
    }
}
