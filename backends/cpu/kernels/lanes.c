/* Floating-point sums, one in each SIMD lane. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/shuffles.h"

typedef enum term_form { VALUES, PRODUCTS, COMPLEX_PRODUCTS, SQUARES } term_form;

/* Floats seldom round when doubles add them. Adds nothing, and returns false, if any did. */
WF_SPECIALIZED bool add_floats_plainly(vball *b, const wf_panels *t, int first, int lane)
{
    vf64 sum = b->high;
    vi64 differ = {0};
    for (int i = first; i < t->rows; i++)
        sum = add_plainly(sum, load_row(WF_F32, t, 0, i, lane), &differ);
    if (v_any(differ & INT64_MAX & are_finite(sum)))
        return false;
    b->high = sum;
    return true;
}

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

/* The factors of a row's product; or of its two, if they are complex. */
typedef struct factors {
    vf64 x[2], y[2];
} factors;

WF_SPECIALIZED factors load_factors(wf_type type, term_form form, bool lifted, const wf_panels *t,
                                    int i, int lane)
{
    vf64 x = load_row(type, t, 0, i, lane);
    vf64 y = form == VALUES || form == SQUARES ? x : load_row(type, t, 1, i, lane);
    if (lifted) {
        x = v_lift(x);
        y = v_lift(y);
    }
    if (form != COMPLEX_PRODUCTS)
        return (factors){{x, x}, {y, y}};
    /* x0 * (y0, y1) + x1 * (-y1, y0), and conjugating negates x1. */
    const vi64 sign = v_splat_bits(8, t->pairing == WF_PAIRED ? WF_SIGN_BIT : 0);
    const vi64 signs = v_interleave(8, sign, sign ^ INT64_MIN, false);
    return (factors){{(vf64)v_interleave(8, (vi64)x, (vi64)x, false),
                      (vf64)(v_interleave(8, (vi64)x, (vi64)x, true) ^ signs)},
                     {y, v_swap_neighbours(y)}};
}

WF_SPECIALIZED void add_row(wf_type type, term_form form, bool lifted, bool first, vball *b,
                            const wf_panels *t, int i, int lane)
{
    const factors f = load_factors(type, form, lifted, t, i, lane);
    add_term(type, form, first, b, f.x[0], f.y[0]);
    if (form == COMPLEX_PRODUCTS)
        add_term(type, form, false, b, f.x[1], f.y[1]);
}

/* Products of floats are exact, and each addition costs at most 2^-53 of its result. Squares make
 * the last result the greatest. */
WF_SPECIALIZED void add_floats_roughly(term_form form, vball *b, const wf_panels *t, int lane)
{
    vf64 sum = {0}, results = {0};
    for (int i = 0; i < t->rows; i++) {
        const factors f = load_factors(WF_F32, form, false, t, i, lane);
        WF_UNROLLED
        for (int k = 0; k <= (form == COMPLEX_PRODUCTS); k++) {
            sum = v_multiply_add(f.x[k], f.y[k], sum);
            results += v_abs(sum);
        }
    }
    if (t->fresh)
        b->high = sum;
    else
        add_value(b, sum);
    b->error += WF_EPSILON * (form == SQUARES ? (double)t->rows * sum : results);
}

/* Each of the two additions that lead to `low` costs at most 2^-53 of its result. Underflow takes
 * less than the least double from each product that is not zero, and from the bound. */
WF_SPECIALIZED void add_doubles_roughly(term_form form, vball *b, const wf_panels *t, int lane)
{
    const double most_lost = 4 * WF_MAX_ROWS * WF_LEAST_DOUBLE, small = 0x1p-900;
    vf64 results = {0};
    vi64 seen = {0};
    for (int i = 0; i < t->rows; i++) {
        const factors f = load_factors(WF_F64, form, false, t, i, lane);
        WF_UNROLLED
        for (int k = 0; k <= (form == COMPLEX_PRODUCTS); k++) {
            const vf64 x = f.x[k], y = f.y[k], product = x * y;
            vf64 residual;
            b->high = v_two_sum(b->high, product, &residual);
            residual += v_fma(x, y, -product);
            b->low += residual;
            results += v_abs(residual) + v_abs(b->low);
            seen |= form == SQUARES ? (vi64)x : (vi64)x & (vi64)(y != 0);
        }
    }
    /* Where it can be, that bound is kept clear of subnormals, which are slow. */
    const vf64 size = v_abs(b->high);
    const vf64 lost = either((vi64)(size < small), v_splat(most_lost), most_lost / small * size);
    b->error += WF_EPSILON * results + only_if((vi64)((seen & INT64_MAX) != 0), lost);
}

WF_SPECIALIZED void add_panels(wf_type type, term_form form, wf_method method, wf_balls *balls,
                               const wf_panels *t)
{
    const bool lifted = method == WF_ADD_LIFTED;
    bool plainly = type == WF_F32 && form == VALUES;
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        vball b = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        if (method == WF_ADD_ROUGHLY && type == WF_F32) {
            add_floats_roughly(form, &b, t, lane);
        } else if (method == WF_ADD_ROUGHLY) {
            add_doubles_roughly(form, &b, t, lane);
        } else {
            if (t->fresh)
                add_row(type, form, lifted, true, &b, t, 0, lane);
            plainly = plainly && add_floats_plainly(&b, t, t->fresh, lane);
            for (int i = t->fresh; !plainly && i < t->rows; i++)
                add_row(type, form, lifted, false, &b, t, i, lane);
        }
        store_balls(balls, lane, b);
    }
}

WF_SPECIALIZED void add_by(wf_type type, wf_method method, wf_balls *balls, const wf_panels *t)
{
    if (t->pairing != WF_UNPAIRED)
        add_panels(type, COMPLEX_PRODUCTS, method, balls, t);
    else if (method == WF_ADD_ROUGHLY && t->y.at == t->x.at && t->y.pitch == t->x.pitch)
        add_panels(type, SQUARES, method, balls, t);
    else if (method == WF_ADD_ROUGHLY || t->y.at)
        add_panels(type, PRODUCTS, method, balls, t);
    else
        add_panels(type, VALUES, method, balls, t);
}

/* w * x * y is (p + e) * y, where p is w * x rounded. Roughly, each of the three steps that lead to
 * `low` costs at most 2^-53 of its result. What underflow takes from e, y magnifies. */
WF_SPECIALIZED void add_weighed(wf_type type, bool roughly, wf_balls *balls, const wf_panels *t)
{
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        vball b = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        vf64 results = {0}, magnified = {0};
        vi64 seen = {0};
        for (int i = 0; i < t->rows; i++) {
            const vf64 x = load_row(type, t, 0, i, lane), y = load_row(type, t, 1, i, lane);
            const vf64 w = v_widen(type, t->w.at + i * t->w.pitch + lane * wf_size_of(type));
            const vf64 p = w * x, e = type == WF_F64 ? v_fma(w, x, -p) : (vf64){0};
            if (roughly) {
                vf64 residual, left = v_fma(p, y, -(p * y));
                left = type == WF_F64 ? v_fma(e, y, left) : left;
                b.high = v_two_sum(b.high, p * y, &residual);
                residual += left;
                b.low += residual;
                results += v_abs(left) + v_abs(residual) + v_abs(b.low);
                magnified += v_abs(y);
                seen |= (vi64)x;
            } else {
                add_term(WF_F64, PRODUCTS, false, &b, p, y);
                if (type == WF_F32)
                    continue;
                add_term(WF_F64, PRODUCTS, false, &b, e, y);
                const vi64 lost = (vi64)(lost_to_underflow(w, x) != 0);
                magnified += only_if(lost, v_abs(y));
                seen |= lost;
            }
        }
        b.error += WF_EPSILON * results;
        if (type == WF_F64)
            b.error +=
                only_if((vi64)((seen & INT64_MAX) != 0), (magnified + 1) * WF_UNDERFLOW_BOUND);
        store_balls(balls, lane, b);
    }
}

WF_SPECIALIZED void add_typed_panels(wf_type type, wf_method method, wf_balls *balls,
                                     const wf_panels *t)
{
    if (t->w.at)
        add_weighed(type, method == WF_ADD_ROUGHLY, balls, t);
    else if (method == WF_ADD_ROUGHLY && t->y.at)
        add_by(type, WF_ADD_ROUGHLY, balls, t);
    else if (method == WF_ADD_LIFTED && type == WF_F64)
        add_by(type, WF_ADD_LIFTED, balls, t);
    else
        add_by(type, WF_ADD_CAREFULLY, balls, t);
}

void WF_KERNEL(add_lanes)(wf_balls *balls, const wf_panels *terms, wf_method method)
{
    const wf_panels t = *terms; /* which no store can alias */
    WF_ASSERT(t.rows >= 1 && t.rows <= WF_MAX_ROWS);
    if (method == WF_ADD_DISTILLED) {
        WF_KERNEL(distil_lanes)(balls, terms);
        return;
    }
    switch (t.type) {
    case WF_F32:
        add_typed_panels(WF_F32, method, balls, &t);
        break;
    case WF_F64:
        add_typed_panels(WF_F64, method, balls, &t);
        break;
    case WF_NOT_FLOAT:
        WF_UNREACHABLE();
    }
}
