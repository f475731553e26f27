/* The spans from which frames are chosen: down the lanes of a panel, or along its runs. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"

typedef struct vspan {
    vi64 low, high, zeros; /* the last has lost 1 for each */
} vspan;

WF_SPECIALIZED vspan no_span(wf_type type)
{
    const vi64 infinity =
        type == WF_F32 ? (vi64)((vf32){0} + (float)wf_infinity()) : (vi64)v_splat(wf_infinity());
    return (vspan){infinity, infinity | v_splat_bits(wf_size_of(type), sign_bit(type)), {0}};
}

/* `by` is x itself, or the magnitudes of its weights. A lane of all ones is a NaN. */
WF_SPECIALIZED void widen_span(wf_type type, vspan *s, vi64 x, vi64 by)
{
    const vi64 out = v_is_zero(wf_size_of(type), by);
    s->low = v_extreme_floats(type, true, x | out, s->low);
    s->high = v_extreme_floats(type, false, x | out, s->high);
    s->zeros = v_add_words(wf_size_of(type), s->zeros, out);
}

WF_SPECIALIZED vi64 bits_that_count(wf_type type, const wf_panels *t)
{
    return v_splat_bits(wf_size_of(type), t->w.at ? ~sign_bit(type) : UINT64_MAX);
}

/* The k-th vector of doubles that a span's lanes make. */
WF_SPECIALIZED vspan span_of_doubles(wf_type type, const vspan *s, int k)
{
    const int at = k * WF_VECTOR_BYTES / 2;
    return (vspan){
        (vi64)v_widen(type, (const char *)&s->low + at),
        (vi64)v_widen(type, (const char *)&s->high + at),
        v_widen_integers(type == WF_F32 ? WF_I32 : WF_I64, (const char *)&s->zeros + at)};
}

WF_SPECIALIZED vspan joined_spans(vspan a, vspan b)
{
    return (vspan){v_extreme_floats(WF_F64, true, a.low, b.low),
                   v_extreme_floats(WF_F64, false, a.high, b.high), a.zeros + b.zeros};
}

WF_SPECIALIZED void survey_lanes(wf_type type, wf_spans *spans, const wf_panels *t)
{
    const int size = wf_size_of(type);
    const int halves = (int)sizeof(double) / size;
    const wf_panel by = t->w.at ? t->w : t->x;
    const vi64 counts = bits_that_count(type, t);
    for (int lane = 0; lane * size < wf_padded_bytes(t);) {
        vspan s = no_span(type);
        for (int i = 0; i < t->rows; i++) {
            fetch_along(t, 0, i, lane * size);
            widen_span(type, &s, v_load(t->x.at + i * t->x.pitch + lane * size),
                       v_load(by.at + i * by.pitch + lane * size) & counts);
        }
        WF_UNROLLED
        for (int k = 0; k < halves; k++, lane += WF_DOUBLES) {
            vspan own = span_of_doubles(type, &s, k);
            if (!t->fresh)
                own =
                    joined_spans(own, (vspan){v_load(spans->low + lane), v_load(spans->high + lane),
                                              -v_load(spans->zeros + lane)});
            v_store(spans->low + lane, (vf64)own.low);
            v_store(spans->high + lane, (vf64)own.high);
            v_store(spans->zeros + lane, (vf64)-own.zeros);
        }
    }
}

WF_SPECIALIZED void survey_runs(wf_type type, wf_spans *spans, const wf_panels *t,
                                const wf_runs *runs)
{
    const int size = wf_size_of(type), step = wf_bytes_of_position(t), readable = t->lanes * size;
    const char *x = t->x.at, *by = t->w.at ? t->w.at : x;
    const vi64 counts = bits_that_count(type, t);
    for (int k = 0; k < runs->count; k++) {
        const int end = runs->cut[k + 1] * step, lane = runs->lane + k;
        int at = runs->cut[k] * step;
        vspan s = no_span(type);
        for (; at + WF_VECTOR_BYTES < end; at += WF_VECTOR_BYTES) {
            v_prefetch_far(x + at, WF_FAR_BYTES);
            widen_span(type, &s, v_load(x + at), v_load(by + at) & counts);
        }
        widen_span(type, &s, v_load_first(x + at, end - at, readable - at),
                   v_load_first(by + at, end - at, readable - at) & counts);
        vspan all = span_of_doubles(type, &s, 0);
        if (type == WF_F32)
            all = joined_spans(all, span_of_doubles(type, &s, 1));
        WF_UNROLLED
        for (int j = WF_LOG_DOUBLES - 1; j >= 0; j--)
            all = joined_spans(all, (vspan){(vi64)v_rotate((vf64)all.low, 1 << j),
                                            (vi64)v_rotate((vf64)all.high, 1 << j),
                                            (vi64)v_rotate((vf64)all.zeros, 1 << j)});
        if (wf_run_joins(t, runs, k))
            all = joined_spans(all, (vspan){(vi64)v_splat(spans->low[lane]),
                                            (vi64)v_splat(spans->high[lane]),
                                            v_splat_bits(8, (uint64_t)-spans->zeros[lane])});
        spans->low[lane] = ((vf64)all.low)[0];
        spans->high[lane] = ((vf64)all.high)[0];
        spans->zeros[lane] = -all.zeros[0] - (at + WF_VECTOR_BYTES - end) / size;
    }
}

void WF_KERNEL(survey)(wf_spans *spans, const wf_panels *terms, const wf_runs *runs)
{
    const wf_panels t = *terms; /* which no store can alias */
    if (runs && t.type == WF_F32)
        survey_runs(WF_F32, spans, &t, runs);
    else if (runs)
        survey_runs(WF_F64, spans, &t, runs);
    else if (t.type == WF_F32)
        survey_lanes(WF_F32, spans, &t);
    else
        survey_lanes(WF_F64, spans, &t);
}
