/* Floating-point sums of runs, each into a lane's ball. */
#include "backends/cpu/kernels/rough.h"

/* What one part of a complex dot does to y: it may swap neighbours, and then negates some. */
typedef struct twist {
    vi64 swaps, signs;
} twist;

WF_SPECIALIZED twist twist_of(wf_pairing pairing, int part)
{
    const vi64 none = {0},
               negates = v_splat_bits(8, part == (pairing != WF_PAIRED) ? WF_SIGN_BIT : 0);
    return (twist){part ? ~none : none, v_interleave(8, none, negates, false)};
}

WF_SPECIALIZED vf64 twisted(twist t, vf64 y)
{
    return (vf64)(v_select(t.swaps, (vi64)v_swap_neighbours(y), (vi64)y) ^ t.signs);
}

/* A vector of terms from byte `at` on; or if they are the `last`, so many bytes of them. */
WF_SPECIALIZED operands operands_of_run(wf_type type, term_form form, const wf_panels *t, int at,
                                        bool last, int bytes)
{
    const char *from[] = {t->x.at, t->y.at, t->w.at};
    const int readable = t->lanes * wf_size_of(type) - at;
    vf64 v[3];
    WF_UNROLLED
    for (int k = 0; k < 3; k++) {
        if (k && (k == 1 ? !reads_y(form) : form != TRIPLES)) {
            v[k] = v[0];
        } else if (last) {
            const vi64 first = v_load_first(from[k] + at, bytes, readable);
            v[k] = v_widen(type, &first);
        } else {
            v_prefetch_far(from[k] + at, WF_FAR_BYTES);
            v[k] = v_widen(type, from[k] + at);
        }
    }
    return (operands){v[0], v[1], v[2]};
}

WF_SPECIALIZED void add_to_run(wf_type type, term_form form, twist tw, rough_sum *s, operands o)
{
    const term_form real = form == COMPLEX_PRODUCTS ? PRODUCTS : form;
    o.y = form == COMPLEX_PRODUCTS ? twisted(tw, o.y) : o.y;
    add_rough_terms(type, real, s, factors_of(real, WF_UNPAIRED, o.x, o.y, o.w));
}

static vi64 has_nonzero(term_form form, twist tw, const wf_panels *t, int begin, int end)
{
    vi64 nonzero = {0};
    for (int at = begin; at < end; at += WF_VECTOR_BYTES) {
        const int bytes = (int)wf_imin(end - at, WF_VECTOR_BYTES);
        const operands o = form == TRIPLES ? operands_of_run(WF_F64, TRIPLES, t, at, true, bytes)
                                           : operands_of_run(WF_F64, PRODUCTS, t, at, true, bytes);
        nonzero |= are_nonzero(o.x, form == COMPLEX_PRODUCTS ? twisted(tw, o.y) : o.y, o.w);
    }
    return nonzero;
}

/* Each lane has a sum of its own, and they are merged as further terms: one for a `high`, and one
 * for a `low`. B is then the total of the lanes' bounds. */
WF_SPECIALIZED wf_ball ball_of_run(wf_type type, term_form form, twist tw, const wf_panels *t,
                                   int begin, int end)
{
    const int vector = WF_DOUBLES * wf_size_of(type);
    const int depth = (end - begin) / vector + 1 + 2 * WF_LOG_DOUBLES;
    rough_sum s = {{0}, {0}, {0}, {0}};
    int at = begin;
    for (; at + vector < end; at += vector)
        add_to_run(type, form, tw, &s, operands_of_run(type, form, t, at, false, 0));
    add_to_run(type, form, tw, &s, operands_of_run(type, form, t, at, true, end - at));
    s.size = v_total(form == SQUARES ? s.high : s.size);
    if (type == WF_F32)
        return (wf_ball){(form == SQUARES ? s.size : v_total(s.high))[0], 0,
                         s.size[0] * (depth * WF_EPSILON)};
    WF_UNROLLED
    for (int k = WF_LOG_DOUBLES - 1; k >= 0; k--) {
        vf64 residual;
        s.high = v_two_sum(s.high, v_rotate(s.high, 1 << k), &residual);
        s.low = (s.low + v_rotate(s.low, 1 << k)) + residual;
    }
    if (form == TRIPLES)
        s.magnified = v_total(s.magnified);
    const bool nonzero =
        s.size[0] != 0 || (form != VALUES && v_any(has_nonzero(form, tw, t, begin, end)));
    const vf64 error = rough_error(form, s, (vf64){0}, v_splat_bits(8, -(uint64_t)nonzero), depth);
    return (wf_ball){s.high[0], s.low[0], error[0]};
}

static inline void store_ball(wf_balls *balls, const wf_panels *t, const wf_runs *runs, int k,
                              wf_ball b)
{
    const int lane = runs->lane + k;
    if (wf_run_joins(t, runs, k))
        wf_ball_merge(&b, wf_ball_at(balls, lane));
    balls->high[lane] = b.high;
    balls->low[lane] = b.low;
    balls->error[lane] = b.error;
}

WF_SPECIALIZED void add_rough_runs(wf_type type, term_form form, wf_balls *balls,
                                   const wf_panels *t, const wf_runs *runs)
{
    const int size = wf_size_of(type) * products_in(form);
    const twist tw = twist_of(t->pairing, runs->part);
    for (int k = 0; k < runs->count; k++)
        store_ball(balls, t, runs, k,
                   ball_of_run(type, form, tw, t, runs->cut[k] * size, runs->cut[k + 1] * size));
}

WF_SPECIALIZED void add_typed_runs(wf_type type, wf_balls *balls, const wf_panels *t,
                                   const wf_runs *runs)
{
    switch (form_of_terms(t)) {
    case VALUES:
        add_rough_runs(type, VALUES, balls, t, runs);
        break;
    case SQUARES:
        add_rough_runs(type, SQUARES, balls, t, runs);
        break;
    case PRODUCTS:
        add_rough_runs(type, PRODUCTS, balls, t, runs);
        break;
    case COMPLEX_PRODUCTS:
        add_rough_runs(type, COMPLEX_PRODUCTS, balls, t, runs);
        break;
    case TRIPLES:
        add_rough_runs(type, TRIPLES, balls, t, runs);
        break;
    case SQUARED_DIFFERENCES:
        WF_UNREACHABLE();
    }
}

static void add_runs_carefully(wf_balls *balls, const wf_panels *t, const wf_runs *runs)
{
    WF_ASSERT(!t->w.at && t->pairing == WF_UNPAIRED);
    for (int k = 0; k < runs->count; k++) {
        const int at = runs->cut[k] * wf_size_of(t->type), n = runs->cut[k + 1] - runs->cut[k];
        const wf_terms terms = {t->x.at + at, t->y.at ? t->y.at + at : NULL, n, t->type,
                                t->absolute};
        store_ball(balls, t, runs, k, WF_KERNEL(add_few)(&terms));
    }
}

WF_STATIC_ASSERT(2 * WF_LONGEST_RUN <= MOST_ROUGH_TERMS, "a run would have too many terms");

void WF_KERNEL(add_runs)(wf_balls *balls, const wf_panels *terms, const wf_runs *runs,
                         wf_method method)
{
    const wf_panels t = *terms; /* which no store can alias */
    if (method != WF_ADD_ROUGHLY || (t.absolute && form_of_terms(&t) != SQUARES))
        add_runs_carefully(balls, terms, runs);
    else if (t.type == WF_F32)
        add_typed_runs(WF_F32, balls, &t, runs);
    else
        add_typed_runs(WF_F64, balls, &t, runs);
}

WF_SPECIALIZED void twist_row(wf_type type, char *to, const wf_panels *t, twist tw)
{
    const int bytes = t->lanes * wf_size_of(type), vector = WF_DOUBLES * wf_size_of(type);
    const char *y = t->y.at;
    for (int at = 0; at < bytes; at += vector) {
        const vi64 v = v_load_first(y + at, (int)wf_imin(bytes - at, vector), bytes - at);
        v_prefetch_far(y + at, WF_FAR_BYTES);
        store_numbers(type, to + at, twisted(tw, v_widen(type, &v)));
    }
}

void WF_KERNEL(twist)(void *to, const wf_panels *terms, int part)
{
    if (terms->type == WF_F32)
        twist_row(WF_F32, to, terms, twist_of(terms->pairing, part));
    else
        twist_row(WF_F64, to, terms, twist_of(terms->pairing, part));
}
