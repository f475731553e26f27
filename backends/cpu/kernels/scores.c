/* What extremes of products and of vectors compare: doubles, or the keys of squared lengths. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/shuffles.h"

WF_STATIC_ASSERT(2 * WF_GREATEST_KEYED_EXPONENT + 2 * WF_MAX_COMPONENTS + WF_LENGTH_BIAS < 4095,
                 "a length's exponent must fit its key");

/* Brings each lane's greatest component into [1, 2), unless it is huge. Returns its exponent. */
WF_SPECIALIZED vi64 scale_components(vf64 *c, int components, vi64 *huge)
{
    const vi64 field = (vi64)v_splat(wf_infinity());
    vi64 top = {0}, any = {0}, lifted = {0};
    for (int j = 0; j < components; j++) {
        top = v_max(4, top, (vi64)c[j] & field);
        any |= (vi64)c[j];
    }
    const vi64 tiny = (vi64)(top == 0) & (vi64)((vf64)(any & ~field) != 0);
    if (__builtin_expect(v_any(tiny), 0)) {
        for (int j = 0; j < components; j++) {
            c[j] = either(tiny, v_lift(only_if(tiny, c[j])), c[j]);
            top = v_max(4, top, (vi64)c[j] & field);
        }
        lifted = tiny & (int64_t)WF_LIFT << WF_FRACTION_BITS;
    }
    *huge = (vi64)((vf64)top >= wf_power_of_two(WF_GREATEST_KEYED_EXPONENT));
    const vi64 exponent = (top - (vi64)v_splat(1)) & ~*huge;
    for (int j = 0; j < components; j++)
        c[j] *= (vf64)((vi64)v_splat(1) - exponent);
    return exponent - lifted;
}

/* wf_element_length. Floats need no scaling, since their squares are normal doubles. */
WF_SPECIALIZED vi64 length_keys(wf_type type, vf64 *c, int components, vi64 flip)
{
    const uint64_t bias = (uint64_t)(WF_LENGTH_BIAS - WF_EXPONENT_BIAS) << WF_FRACTION_BITS;
    vi64 huge;
    const vu64 exponent = type == WF_F64 ? (vu64)scale_components(c, components, &huge) : (vu64){0};
    vf64 chain = c[0] * c[0];
    for (int j = 1; j < components; j++)
        chain = type == WF_F64 ? v_fma(c[j], c[j], chain) : v_multiply_add(c[j], c[j], chain);
    vi64 key = (vi64)((vu64)chain + bias + exponent + exponent);
    key = v_select((vi64)(chain == 0), v_splat_bits(8, WF_ZERO_LENGTH), key);
    if (type == WF_F32)
        huge = (vi64)(chain == wf_infinity());
    return (v_select(huge, v_splat_bits(8, WF_HUGE_LENGTH), key) ^ flip) |
           v_is_nan(WF_F64, (vi64)chain);
}

/* If they are `packed`, the panels are one, a vector apart, and hold the components by turns. */
WF_SPECIALIZED void score_few(wf_type type, int components, bool packed, vi64 flip,
                              const wf_panel *panels, const wf_panels *t, double *to)
{
    const int vector = WF_DOUBLES * wf_size_of(type), step = packed ? components * vector : vector;
    for (int i = 0; i < t->rows; i++) {
        const char *from[WF_MOST_PACKED];
        const char *ahead =
            t->rows > 1 ? row_ahead(t, 0, i) : (const char *)((uintptr_t)t->x.at + WF_FAR_BYTES);
        WF_UNROLLED
        for (int j = 0; j < components; j++)
            from[j] =
                packed ? t->x.at + i * t->x.pitch + j * vector : panels[j].at + i * panels[j].pitch;
        for (int lane = 0, at = 0; lane < t->lanes;
             lane += WF_DOUBLES, to += WF_DOUBLES, at += step) {
            vf64 v[WF_MOST_PACKED], c[WF_MOST_PACKED];
            WF_UNROLLED
            for (int j = 0; j < components; j++)
                c[j] = v[j] = v_widen(type, from[j] + at);
            if (packed) {
                WF_UNROLLED
                for (int j = 0; j < components; j++) {
                    if (j * vector % WF_LINE_BYTES < vector)
                        v_prefetch_far(ahead, at + j * vector);
                    c[j] = components == 2 ? v_alternate(v[0], v[1], j) : v_thirds(v, j);
                }
            }
            v_store(to, (vf64)length_keys(type, c, components, flip));
        }
    }
}

WF_SPECIALIZED void score_as(wf_type type, const wf_recipe *r, const wf_panel *from,
                             const wf_panels *t, double *to)
{
    const vi64 flip = v_splat_bits(8, r->minimum ? UINT64_MAX : 0);
    if (r->term == WF_TERM_LENGTH && (r->components == 2 || r->components == 3)) {
        if (r->components == 2)
            score_few(type, 2, !from, flip, from, t, to);
        else
            score_few(type, 3, !from, flip, from, t, to);
        return;
    }
    const int factors = r->term == WF_TERM_LENGTH ? (int)r->components : 2;
    for (int i = 0; i < t->rows; i++) {
        for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES, to += WF_DOUBLES) {
            vf64 c[WF_MAX_COMPONENTS + 1];
            c[0] = c[1] = (vf64){0};
            for (int j = 0; j < factors; j++)
                c[j] = v_widen(type, from[j].at + i * from[j].pitch + lane * wf_size_of(type));
            if (r->term == WF_TERM_LENGTH)
                v_store(to, (vf64)length_keys(type, c, factors, flip));
            else
                v_store(to, r->absolute ? v_abs(c[0] * c[1]) : c[0] * c[1]);
        }
    }
}

void WF_KERNEL(score)(const wf_recipe *recipe, const wf_panel *from, const wf_panels *terms,
                      void *to)
{
    const wf_recipe r = *recipe;
    const wf_panels t = *terms; /* which no store can alias */
    WF_ASSERT(from || (r.components >= 2 && r.components <= WF_MOST_PACKED));
    switch (r.type) {
    case WF_F32:
        score_as(WF_F32, &r, from, &t, to);
        break;
    case WF_F64:
        score_as(WF_F64, &r, from, &t, to);
        break;
    case WF_NOT_FLOAT:
        WF_UNREACHABLE();
    }
}
