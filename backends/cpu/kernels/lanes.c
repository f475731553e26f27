/* Floating-point sums, one in each SIMD lane, whose error is what they have really dropped. */
#include "backends/cpu/kernels/factors.h"

enum { LANES_BETWEEN_TRIES = 64 }; /* of plain addition that has just failed */

/* wf_ball_add, or wf_ball_add_product. */
WF_SPECIALIZED void add_term(wf_type type, term_form form, bool first, vball *b, vf64 x, vf64 y)
{
    const vf64 term = form == VALUES ? x : x * y;
    if (first)
        b->high = term;
    else
        add_value(b, term);
    if (form == VALUES || type == WF_F32)
        return;
    if (first)
        b->low = v_fma(x, y, -term);
    else
        add_low(b, v_fma(x, y, -term));
    b->error += lost_to_underflow(x, y);
}

WF_SPECIALIZED void add_row(wf_type type, term_form form, bool lifted, bool first, vball *b,
                            const wf_panels *t, int i, int lane)
{
    vf64 x = load_row(type, t, 0, i, lane), y = reads_y(form) ? load_row(type, t, 1, i, lane) : x;
    if (lifted) {
        x = v_lift(x);
        y = v_lift(y);
    }
    const factors f = factors_of(form, t->pairing, x, y, x);
    add_term(type, form, first, b, f.x[0], f.y[0]);
    if (form == COMPLEX_PRODUCTS)
        add_term(type, form, false, b, f.x[1], f.y[1]);
}

WF_SPECIALIZED void add_panels(wf_type type, term_form form, bool lifted, wf_balls *balls,
                               const wf_panels *t, int lane)
{
    const bool starts = t->fresh && form != COMPLEX_PRODUCTS && !lifted;
    for (; lane < t->lanes; lane += WF_DOUBLES) {
        vball b = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        if (starts)
            add_row(type, form, lifted, true, &b, t, 0, lane);
        for (int i = starts; i < t->rows; i++)
            add_row(type, form, lifted, false, &b, t, i, lane);
        store_balls(balls, lane, b);
    }
}

/* w * x * y is (p + e) * y, where p is w * x rounded. What underflow takes from e, y magnifies. */
WF_SPECIALIZED void add_weighed(wf_type type, wf_balls *balls, const wf_panels *t)
{
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        vball b = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        vf64 magnified = {0};
        vi64 seen = {0};
        for (int i = 0; i < t->rows; i++) {
            const vf64 x = load_row(type, t, 0, i, lane), y = load_row(type, t, 1, i, lane);
            const vf64 w = v_widen(type, t->w.at + i * t->w.pitch + lane * wf_size_of(type));
            const factors f = factors_of(TRIPLES, WF_UNPAIRED, x, y, w);
            add_term(WF_F64, PRODUCTS, false, &b, f.x[0], y);
            if (type == WF_F32)
                continue;
            add_term(WF_F64, PRODUCTS, false, &b, f.x[1], y);
            const vi64 lost = (vi64)(lost_to_underflow(w, x) != 0);
            magnified += only_if(lost, v_abs(y));
            seen |= lost;
        }
        if (type == WF_F64)
            b.error += only_if(seen, (magnified + 1) * WF_UNDERFLOW_BOUND);
        store_balls(balls, lane, b);
    }
}

WF_SPECIALIZED void add_typed_panels(wf_type type, bool lifted, wf_balls *balls, const wf_panels *t)
{
    if (t->w.at)
        add_weighed(type, balls, t);
    else if (type == WF_F64 && !t->y.at)
        add_panels(type, VALUES, false, balls, t, 0);
    else if (t->pairing != WF_UNPAIRED)
        add_panels(type, COMPLEX_PRODUCTS, lifted, balls, t, 0);
    else
        add_panels(type, PRODUCTS, lifted, balls, t, 0);
}

/* Floats seldom round when doubles add them. */
static void add_floats(wf_balls *balls, const wf_panels *terms, bool exactly)
{
    wf_panels t = *terms;
    for (int lane = 0; lane < terms->lanes; lane = t.lanes) {
        lane = WF_KERNEL(add_float_lanes)(balls, terms, lane, exactly);
        t.lanes = (int)wf_imin(lane + LANES_BETWEEN_TRIES, terms->lanes);
        add_panels(WF_F32, VALUES, false, balls, &t, lane);
    }
}

__attribute__((noinline)) static void add_with_residuals(wf_balls *balls, const wf_panels *terms,
                                                         bool lifted)
{
    const wf_panels t = *terms; /* which no store can alias */
    switch (t.type) {
    case WF_F32:
        add_typed_panels(WF_F32, false, balls, &t);
        break;
    case WF_F64:
        add_typed_panels(WF_F64, lifted, balls, &t);
        break;
    case WF_NOT_FLOAT:
        WF_UNREACHABLE();
    }
}

/* With AVX-512, values that come from rows far apart arrive sooner at the careful loop's pace. */
static bool gains_by_roughness(const wf_panels *t)
{
    if (!t->y.at)
        return !t->absolute &&
               (WF_VECTOR_BYTES < WF_LINE_BYTES || t->x.pitch == wf_padded_bytes(t));
    return !t->absolute || t->subtracts || form_of_terms(t) == SQUARES;
}

void WF_KERNEL(add_lanes)(wf_balls *balls, const wf_panels *terms, wf_method method)
{
    WF_ASSERT(terms->rows >= 1 && terms->rows <= WF_MAX_ROWS);
    WF_ASSERT(method != WF_ADD_IN_LEVELS);
    if (terms->type == WF_F32 && !terms->y.at)
        add_floats(balls, terms, method != WF_ADD_ROUGHLY);
    else if (method == WF_ADD_ROUGHLY && gains_by_roughness(terms))
        WF_KERNEL(add_lanes_roughly)(balls, terms);
    else
        add_with_residuals(balls, terms, method == WF_ADD_LIFTED);
}
