/* The sums of rough.h, one in each SIMD lane. */
#include "backends/cpu/kernels/rough.h"

WF_STATIC_ASSERT(2 * WF_MAX_ROWS <= MOST_ROUGH_TERMS, "a panel would have too many terms");

WF_SPECIALIZED operands operands_at(wf_type type, term_form form, const wf_panels *t, int i,
                                    int lane)
{
    const int at = lane * wf_size_of(type);
    if (form == SQUARED_DIFFERENCES) {
        const vf64 d =
            v_widen_difference(type, t->x.at + i * t->x.pitch + at, t->y.at + i * t->y.pitch + at);
        return (operands){d, d, d};
    }
    const vf64 x = v_widen(type, t->x.at + i * t->x.pitch + at);
    return (operands){x, reads_y(form) ? v_widen(type, t->y.at + i * t->y.pitch + at) : x,
                      form == TRIPLES ? v_widen(type, t->w.at + i * t->w.pitch + at) : x};
}

WF_SPECIALIZED void store_float_sums(wf_balls *balls, bool fresh, bool exactly, int lane, vf64 sum,
                                     vf64 error)
{
    vball b = {sum, {0}, error};
    if (!fresh) {
        vf64 residual;
        b = load_balls(balls, lane);
        b.error += error;
        b.high = v_two_sum(b.high, sum, &residual);
        if (exactly)
            add_low(&b, residual);
        else
            add_low_roughly(&b, residual);
    }
    store_balls(balls, lane, b);
}

WF_SPECIALIZED vi64 find_nonzero(term_form form, const wf_panels *t, int lane)
{
    vi64 nonzero = {0};
    for (int i = 0; i < t->rows; i++) {
        const operands o = operands_at(WF_F64, form, t, i, lane);
        const factors f = factors_of(form, t->pairing, o.x, o.y, o.w);
        if (form == COMPLEX_PRODUCTS)
            nonzero |= are_nonzero(f.x[0], f.y[0], f.y[0]) | are_nonzero(f.x[1], f.y[1], f.y[1]);
        else
            nonzero |= form == SQUARES || form == SQUARED_DIFFERENCES ? (vi64)o.x
                                                                      : are_nonzero(o.x, o.y, o.w);
    }
    return (vi64)((vf64)(nonzero & INT64_MAX) != 0);
}

/* A loop that takes a whole line in a few steps asks faster than memory accepts. Asking again a
 * little later measured better than asking once. */
WF_SPECIALIZED void fetch_insistently(wf_type type, const wf_panels *t, int operand, int i, int at)
{
    fetch_along(t, operand, i, at);
    if (type == WF_F64 && WF_VECTOR_BYTES == WF_LINE_BYTES)
        fetch_ahead(t, operand, i, at - WF_NEAR_BYTES / 2);
}

/* Doubles go straight into their balls. */
WF_SPECIALIZED void add_rough_panel(wf_type type, term_form form, wf_balls *balls,
                                    const wf_panels *t)
{
    const term_form sum = form == SQUARED_DIFFERENCES ? SQUARES : form;
    const int width = type == WF_F64                                ? 1
                      : form == COMPLEX_PRODUCTS || form == TRIPLES ? 2
                                                                    : WF_WIDENED_ABREAST;
    const int n = t->rows * products_in(form);
    for (int lane = 0; lane < t->lanes; lane += width * WF_DOUBLES) {
        const vball b =
            t->fresh || type == WF_F32 ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        rough_sum s[WF_WIDENED_ABREAST] = {{b.high, b.low, {0}, {0}}};
        for (int i = 0; i < t->rows; i++) {
            fetch_insistently(type, t, 0, i, lane * wf_size_of(type));
            if (reads_y(form))
                fetch_insistently(type, t, 1, i, lane * wf_size_of(type));
            WF_UNROLLED
            for (int k = 0; k < width; k++) {
                const operands o = operands_at(type, form, t, i, lane + k * WF_DOUBLES);
                add_rough_terms(type, sum, &s[k], factors_of(sum, t->pairing, o.x, o.y, o.w));
            }
        }
        if (type == WF_F32) {
            WF_UNROLLED
            for (int k = 0; k < width; k++)
                store_float_sums(balls, t->fresh, false, lane + k * WF_DOUBLES, s[k].high,
                                 (sum == SQUARES ? s[k].high : s[k].size) * (n * WF_EPSILON));
            continue;
        }
        s->size = v_abs(b.high) + (sum == SQUARES ? v_abs(s->high) : s->size);
        vi64 nonzero = (vi64)(s->size + v_abs(b.low) != 0);
        if (form != VALUES && v_any(~nonzero))
            nonzero |= find_nonzero(form, t, lane);
        store_balls(balls, lane,
                    (vball){s->high, s->low, b.error + rough_error(form, *s, b.low, nonzero, n)});
    }
}

/* Takes n times the greatest term for B. If that is below 2^53 of the last places of the least one
 * that is not zero, nothing rounds. */
WF_SPECIALIZED int add_rough_floats(bool absolute, wf_balls *balls, const wf_panels *t, int lane,
                                    bool exactly)
{
    const vi64 magnitude = v_splat_bits(4, INT32_MAX);
    const int widest = SPARE_BITS - wf_top_bit(2 * (uint64_t)t->rows - 1);
    const double cost = (double)(t->rows * t->rows) * (0.5 * WF_EPSILON);
    for (; lane < t->lanes; lane += WF_WIDENED_ABREAST * WF_DOUBLES) {
        const int at = lane * wf_size_of(WF_F32);
        vf64 sum[WF_WIDENED_ABREAST] = {{0}};
        vi64 largest[WF_ABREAST] = {{0}}, least[WF_ABREAST] = {{0}}; /* as in floats.c */
        vi64 any_rounds = {0};
        for (int i = 0; i < t->rows; i++) {
            const char *row = t->x.at + i * t->x.pitch + at;
            fetch_along(t, 0, i, at);
            WF_UNROLLED
            for (int k = 0; k < WF_ABREAST; k++) {
                const vi64 size = v_load(row + k * WF_VECTOR_BYTES) & magnitude;
                largest[k] = v_now(v_max(4, largest[k], size));
                least[k] = v_now(v_max(4, least[k], (vi64)((vu32)~magnitude - (vu32)size)));
            }
            WF_UNROLLED
            for (int k = 0; k < WF_WIDENED_ABREAST; k++) {
                const vf64 x = v_widen(WF_F32, row + k * WF_VECTOR_BYTES / 2);
                sum[k] += absolute ? v_abs(x) : x;
            }
        }
        WF_UNROLLED
        for (int k = 0; k < WF_ABREAST; k++) {
            const vi32 spread = (vi32)((vu32)largest[k] + (vu32)least[k] - (vu32)~magnitude);
            largest[k] &= (vi64)((spread > widest << WF_F32_FRACTION_BITS) &
                                 ((vf32)largest[k] < (float)wf_infinity()));
            any_rounds |= largest[k];
        }
        if (exactly && v_any(any_rounds))
            return lane;
        WF_UNROLLED
        for (int k = 0; k < WF_WIDENED_ABREAST; k++)
            store_float_sums(balls, t->fresh, exactly, lane + k * WF_DOUBLES, sum[k],
                             cost * v_widen(WF_F32, (char *)largest + k * WF_VECTOR_BYTES / 2));
    }
    return t->lanes;
}

int WF_KERNEL(add_float_lanes)(wf_balls *balls, const wf_panels *terms, int lane, bool exactly)
{
    const wf_panels t = *terms; /* which no store can alias */
    return t.absolute ? add_rough_floats(true, balls, &t, lane, exactly)
                      : add_rough_floats(false, balls, &t, lane, exactly);
}

WF_SPECIALIZED void add_typed_roughly(wf_type type, wf_balls *balls, const wf_panels *t)
{
    switch (form_of_terms(t)) {
    case VALUES:
        if (type == WF_F64)
            add_rough_panel(type, VALUES, balls, t);
        break;
    case SQUARES:
        add_rough_panel(type, SQUARES, balls, t);
        break;
    case SQUARED_DIFFERENCES:
        add_rough_panel(type, SQUARED_DIFFERENCES, balls, t);
        break;
    case PRODUCTS:
        add_rough_panel(type, PRODUCTS, balls, t);
        break;
    case COMPLEX_PRODUCTS:
        add_rough_panel(type, COMPLEX_PRODUCTS, balls, t);
        break;
    case TRIPLES:
        add_rough_panel(type, TRIPLES, balls, t);
        break;
    }
}

void WF_KERNEL(add_lanes_roughly)(wf_balls *balls, const wf_panels *terms)
{
    const wf_panels t = *terms; /* which no store can alias */
    if (t.type == WF_F32)
        add_typed_roughly(WF_F32, balls, &t);
    else
        add_typed_roughly(WF_F64, balls, &t);
}
