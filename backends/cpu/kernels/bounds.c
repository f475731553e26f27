/* The least and the greatest of some values (wf_bounds): along a row, or in each lane. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"

/* `least` has its bits inverted, so that both are maxima. */
typedef struct vbounds {
    vi64 least, greatest, zeros;
} vbounds;

WF_SPECIALIZED vbounds no_bounds(wf_type as)
{
    const vi64 none = v_splat_bits(wf_size_of(as), sign_bit(as));
    return (vbounds){none, none, {0}};
}

/* The lanes have the type `as`, and `at` is in bytes. */
WF_SPECIALIZED void note_values(wf_type type, wf_type as, vbounds *b, const char *x, const char *w,
                                int at)
{
    const int width = wf_size_of(as);
    const vi64 sign = no_bounds(as).least;
    const vi64 bits = as == type ? v_load(x + at) : (vi64)v_widen(type, x + at),
               key = order_floats(as, bits);
    const vi64 out = v_is_zero(
        width, !w ? bits : ~sign & (as == type ? v_load(w + at) : (vi64)v_widen(type, w + at)));
    b->least = v_max(width, b->least, v_select(out, sign, ~key));
    b->greatest = v_max(width, b->greatest, v_select(out, sign, key));
    b->zeros = v_add_words(width, b->zeros, out & v_splat_bits(width, 1));
}

WF_SPECIALIZED vi64 do_vary(wf_type as, vbounds b)
{
    return v_greater(wf_size_of(as), b.greatest, ~b.least);
}

/* The key of a double, from the greatest of some keys of `type`, or of their inversions. */
WF_SPECIALIZED int64_t widened_key(wf_type type, vi64 keys, bool inverted)
{
    const int width = wf_size_of(type);
    const vi64 key =
        v_splat_bits(width, (uint64_t)(v_greatest_lane(width, keys) ^ -(int64_t)inverted));
    const vi64 value = order_floats(type, key);
    return order_floats(WF_F64, (vi64)v_widen(type, &value))[0];
}

WF_SPECIALIZED void bound_row_as(wf_type type, wf_bounds *bounds, const wf_panels *t, bool whole)
{
    const int size = wf_size_of(type), bytes = t->lanes * size;
    vbounds b = no_bounds(type);
    int at = 0;
    for (; at + WF_VECTOR_BYTES <= bytes && (whole || !v_any(do_vary(type, b)));
         at += WF_VECTOR_BYTES)
        note_values(type, type, &b, t->x.at, t->w.at, at);
    if (at < bytes && at + WF_VECTOR_BYTES > bytes) {
        char x[WF_VECTOR_BYTES] = {0}, w[WF_VECTOR_BYTES] = {0};
        memcpy(x, t->x.at + at, (size_t)(bytes - at));
        if (t->w.at)
            memcpy(w, t->w.at + at, (size_t)(bytes - at));
        note_values(type, type, &b, x, t->w.at ? w : NULL, 0);
        bounds->zeros -= (at + WF_VECTOR_BYTES - bytes) / size;
    }
    const uint64_t zeros = v_add_word_lanes((vu64)b.zeros);
    bounds->zeros += (int64_t)(size == 4 ? (zeros >> 32) + (zeros & UINT32_MAX) : zeros);
    if (v_any(~v_greater(size, ~b.least, b.greatest)))
        wf_bounds_merge(bounds, (wf_bounds){widened_key(type, b.least, true),
                                            widened_key(type, b.greatest, false), 0});
}

void WF_KERNEL(bound_row)(wf_bounds *bounds, const wf_panels *terms, bool whole)
{
    if (terms->type == WF_F32)
        bound_row_as(WF_F32, bounds, terms, whole);
    else
        bound_row_as(WF_F64, bounds, terms, whole);
}

WF_SPECIALIZED bool bound_lanes_as(wf_type type, wf_lane_bounds *bounds, const wf_panels *t,
                                   bool whole)
{
    vi64 all_vary = ~(vi64){0};
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        vbounds b = t->fresh
                        ? no_bounds(WF_F64)
                        : (vbounds){~v_load(bounds->least + lane), v_load(bounds->greatest + lane),
                                    v_load(bounds->zeros + lane)};
        for (int i = 0; i < t->rows && (whole || v_any(~do_vary(WF_F64, b))); i++)
            note_values(type, WF_F64, &b, t->x.at + i * t->x.pitch,
                        t->w.at ? t->w.at + i * t->w.pitch : NULL, lane * wf_size_of(type));
        v_store(bounds->least + lane, (vf64)~b.least);
        v_store(bounds->greatest + lane, (vf64)b.greatest);
        v_store(bounds->zeros + lane, (vf64)b.zeros);
        all_vary &= do_vary(WF_F64, b);
    }
    return !v_any(~all_vary);
}

bool WF_KERNEL(bound_lanes)(wf_lane_bounds *bounds, const wf_panels *terms, bool whole)
{
    const wf_panels t = *terms; /* which no store can alias */
    WF_ASSERT(t.lanes <= WF_MOST_SHARED_LANES);
    return t.type == WF_F32 ? bound_lanes_as(WF_F32, bounds, &t, whole)
                            : bound_lanes_as(WF_F64, bounds, &t, whole);
}

void WF_KERNEL(round_bounds)(const wf_recipe *recipe, const wf_states *s, int lanes, wf_results *to)
{
    const wf_recipe r = *recipe;
    const vf64 empty = v_splat(r.absolute ? 0 : r.minimum ? wf_infinity() : -wf_infinity());
    for (int lane = 0; lane < lanes; lane += WF_DOUBLES) {
        vi64 least, greatest;
        load_bounds(s, 0, false, lane, &least, &greatest);
        const vf64 low = (vf64)order_floats(WF_F64, least);
        const vf64 high = (vf64)order_floats(WF_F64, greatest);
        const vi64 nan = v_is_nan(WF_F64, (vi64)low) | v_is_nan(WF_F64, (vi64)high);
        const vf64 x = r.absolute  ? (vf64)v_max(8, (vi64)v_abs(low), (vi64)v_abs(high))
                       : r.minimum ? low
                                   : high;
        store_floats(r.out_type, to->value + lane * wf_size_of(r.out_type),
                     either(v_greater(8, least, greatest), empty, (vf64)((vi64)x | nan)));
    }
}
