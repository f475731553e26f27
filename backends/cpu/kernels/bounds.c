/* The least and the greatest of some values (wf_bounds): along a row, or in each lane. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"

/* `least` has its bits inverted, so that both are maxima. */
typedef struct vbounds {
    vi64 least, greatest, zeros;
} vbounds;

WF_SPECIALIZED vbounds no_bounds(void)
{
    const vi64 none = v_splat_bits(8, WF_SIGN_BIT);
    return (vbounds){none, none, {0}};
}

/* `at` is in bytes. */
WF_SPECIALIZED void note_values(wf_type type, vbounds *b, const char *x, const char *w, int at)
{
    const vi64 bits = (vi64)v_widen(type, x + at), key = order_floats(WF_F64, bits);
    const vi64 out = w ? (vi64)(v_widen(type, w + at) == 0) : v_is_zero(8, bits);
    b->least = v_max(8, b->least, v_select(out, no_bounds().least, ~key));
    b->greatest = v_max(8, b->greatest, v_select(out, no_bounds().greatest, key));
    b->zeros -= out;
}

WF_SPECIALIZED vi64 do_vary(vbounds b)
{
    return v_greater(8, b.greatest, ~b.least);
}

WF_SPECIALIZED void bound_row_as(wf_type type, wf_bounds *bounds, const wf_panels *t, bool whole)
{
    const int size = wf_size_of(type), vector = WF_DOUBLES * size, bytes = t->lanes * size;
    vbounds b = no_bounds();
    int at = 0;
    for (; at + vector <= bytes && (whole || !v_any(do_vary(b))); at += vector)
        note_values(type, &b, t->x.at, t->w.at, at);
    if (at < bytes && at + vector > bytes) {
        char x[WF_VECTOR_BYTES] = {0}, w[WF_VECTOR_BYTES] = {0};
        memcpy(x, t->x.at + at, (size_t)(bytes - at));
        if (t->w.at)
            memcpy(w, t->w.at + at, (size_t)(bytes - at));
        note_values(type, &b, x, t->w.at ? w : NULL, 0);
        bounds->zeros -= (at + vector - bytes) / size;
    }
    wf_bounds_merge(bounds,
                    (wf_bounds){~v_greatest_lane(8, b.least), v_greatest_lane(8, b.greatest),
                                (int64_t)v_add_word_lanes((vu64)b.zeros)});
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
                        ? no_bounds()
                        : (vbounds){~v_load(bounds->least + lane), v_load(bounds->greatest + lane),
                                    v_load(bounds->zeros + lane)};
        for (int i = 0; i < t->rows && (whole || v_any(~do_vary(b))); i++)
            note_values(type, &b, t->x.at + i * t->x.pitch,
                        t->w.at ? t->w.at + i * t->w.pitch : NULL, lane * wf_size_of(type));
        v_store(bounds->least + lane, (vf64)~b.least);
        v_store(bounds->greatest + lane, (vf64)b.greatest);
        v_store(bounds->zeros + lane, (vf64)b.zeros);
        all_vary &= do_vary(b);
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
