/* Each sum's terms are products of up to three panels, which the kernels of plain sums can take.
 * Along a row, one kernel makes all the sums at once wherever it can. */
#include "backends/cpu/statistic.h"

enum { PIECE = 2 * WF_MOST_WEIGHED, MOST_SUMMANDS = 5 }; /* a piece stays in L1 for all its sums */

/* Terms of one sum: x, x * y, or w * x * y. */
typedef struct summand {
    int sum;
    wf_panel x, y, w;
} summand;

static summand weighed(int sum, wf_panel x, wf_panel y, wf_panel w)
{
    return y.at ? (summand){sum, x, y, w} : (summand){sum, x, w, y};
}

/* Returns how many there are. Those of one sum are neighbours. */
static int list_summands(const wf_recipe *r, const wf_panels *t, int64_t set, summand *list)
{
    const bool mean = r->finish == WF_FINISH_MEAN;
    const wf_panel none = {NULL, 0};
    int count = 0;
    if (r->weighted && !set)
        list[count++] = weighed(r->weight_sum, t->w, none, none);
    list[count++] = weighed(0, t->x, mean ? t->y : none, t->w);
    if (r->second_sum)
        list[count++] = weighed(r->second_sum, t->y, none, t->w);
    if (!mean)
        list[count++] = weighed(WF_PRODUCT_SUM, t->x, wf_is_covariance(r) ? t->y : t->x, t->w);
    if (!mean && r->term == WF_TERM_SQUARE)
        list[count++] = weighed(WF_PRODUCT_SUM, t->y, t->y, t->w);
    return count;
}

static wf_panels part_of_row(const wf_panels *t, int first, int most)
{
    const int64_t skipped = (int64_t)first * wf_size_of(t->type);
    wf_panels part = *t;
    part.lanes = (int)wf_imin(t->lanes - first, most);
    part.x.at += skipped;
    part.y.at = t->y.at ? t->y.at + skipped : NULL;
    part.w.at = t->w.at ? t->w.at + skipped : NULL;
    return part;
}

static void add_terms(const wf_cpu_kernels *kernels, wf_row_sums *s, int k, wf_terms terms)
{
    if (s->exact)
        kernels->exact(&s->exact[k], &terms);
    else
        kernels->sum(&s->sum[k], &terms);
}

/* A term that the kernel `weigh` has left out, or that is zero. The bounded pass drops a tiny one,
 * and gives up at a huge one. */
static void add_odd_term(const wf_recipe *r, wf_row_sums *s, int k, double w, wf_factors f)
{
    const bool finite = wf_is_finite(w) && wf_is_finite(f.a) && wf_is_finite(f.b);
    if (finite && (w == 0 || f.a == 0 || f.b == 0))
        return;
    for (int half = 0; s->exact && half < (r->outlier_sum ? 4 : 2); half++) {
        const wf_factors part = wf_weigh_pair(w, f, half & 1, half >> 1);
        wf_superacc_add_product(&s->exact[half >> 1 ? r->outlier_sum : k], part.a, part.b);
    }
    if (s->exact)
        return;
    if (!finite)
        s->sum[k].non_finite += w * (f.a * f.b);
    else
        s->sum[k].ball.error +=
            wf_is_finite(w * f.a) ? 2 * WF_LEAST_SAFE_PRODUCT * (fabs(f.b) + 1) : wf_infinity();
}

/* Not inlined, for the sake of the stack. */
__attribute__((noinline)) static void add_triples(const wf_recipe *r, const wf_cpu_kernels *kernels,
                                                  wf_row_sums *s, int k, const wf_panels *terms)
{
    wf_weighed split;
    for (int done = 0; done < terms->lanes; done += WF_MOST_WEIGHED) {
        const wf_panels t = part_of_row(terms, done, WF_MOST_WEIGHED);
        const bool whole = kernels->weigh(&split, &t);
        add_terms(kernels, s, k, (wf_terms){split.leading, split.y, t.lanes, WF_F64, false});
        if (t.type == WF_F64)
            add_terms(kernels, s, k, (wf_terms){split.trailing, split.y, t.lanes, WF_F64, false});
        for (int i = 0, at = 0; !whole && i < t.lanes; i++, at += wf_size_of(t.type))
            if (split.y[i] == 0)
                add_odd_term(r, s, k, wf_load_float(t.w.at + at, t.type),
                             (wf_factors){wf_load_float(t.x.at + at, t.type),
                                          wf_load_float(t.y.at + at, t.type)});
    }
}

static bool is_non_finite(const wf_row_sums *s, int k)
{
    if (!s->exact)
        return s->sum[k].non_finite != 0;
    const int64_t *word = s->exact[k].word;
    return word[WF_ACC_NANS] || word[WF_ACC_PLUS_INFS] || word[WF_ACC_MINUS_INFS];
}

static void add_apart(const wf_recipe *r, const wf_cpu_kernels *kernels, wf_row_sums *s,
                      const wf_panels *terms, int64_t set)
{
    summand list[MOST_SUMMANDS];
    const int count = list_summands(r, terms, set, list);
    for (const summand *m = list; m < list + count; m++) {
        if (m->w.at)
            add_triples(
                r, kernels, s, m->sum,
                &(wf_panels){
                    .x = m->x, .y = m->y, .type = terms->type, .lanes = terms->lanes, .w = m->w});
        else
            add_terms(kernels, s, m->sum,
                      (wf_terms){m->x.at, m->y.at, terms->lanes, terms->type, false});
    }
    /* The first sum alone says what is not finite, and only a mean can be infinite. */
    if (r->state == WF_STATE_STATISTIC && r->finish != WF_FINISH_MEAN && !s->exact &&
        is_non_finite(s, 0))
        s->sum->non_finite = wf_nan();
    if (!(r->weighted && is_non_finite(s, r->weight_sum)) &&
        !(r->second_sum && is_non_finite(s, r->second_sum)))
        return;
    if (s->exact)
        wf_superacc_add(s->exact, wf_nan());
    else
        s->sum->non_finite = wf_nan();
}

/* Infinities of both signs also make a sum NaN, but leave a summary's extremes open. */
static bool is_all_nan(const wf_problem *p, const wf_row_sums *s)
{
    const int64_t infinity = (int64_t)wf_bits_of(wf_infinity());
    return isnan(s->sum->non_finite) &&
           (!p->entries || s->bounds->greatest > infinity || s->bounds->least < ~infinity);
}

static bool needs_squares(const wf_problem *p)
{
    bool needs = false;
    for (int k = 0; k < p->entries; k++)
        needs |= p->entry[k].state == WF_STATE_MOMENTS || p->entry[k].term == WF_TERM_SQUARE;
    return needs;
}

void wf_add_row_sums(const wf_problem *p, const wf_cpu_kernels *kernels, wf_row_sums *sums,
                     const wf_panels *terms, int64_t set, bool filled)
{
    const bool bounds_all = p->entries && !sums->exact;
    wf_bounds *on_the_way = bounds_all && !filled ? sums->bounds : NULL;
    wf_recipe r = p->recipe;
    if (is_all_nan(p, sums))
        return;
    if (p->entries && !needs_squares(p))
        r.finish = WF_FINISH_MEAN;
    for (int done = 0; done < terms->lanes && !is_all_nan(p, sums);) {
        wf_panels rest = part_of_row(terms, done, terms->lanes);
        if (!sums->exact)
            done += kernels->add_together(&r, sums->sum, on_the_way, &rest);
        if (done == terms->lanes)
            break;
        rest = part_of_row(terms, done, PIECE);
        add_apart(&r, kernels, sums, &rest, set);
        if (on_the_way)
            kernels->bound_row(on_the_way, &rest, true);
        done += rest.lanes;
    }
    for (int k = 0; !sums->exact && !on_the_way && k < wf_bounded_operands(p); k++) {
        wf_panels values = *terms;
        values.x = k ? terms->y : terms->x;
        if (bounds_all || !wf_bounds_vary(sums->bounds[k]))
            kernels->bound_row(&sums->bounds[k], &values, bounds_all);
    }
}

static wf_panels terms_of_summand(const wf_panels *terms, const summand *list, int j)
{
    wf_panels t = *terms;
    t.x = list[j].x;
    t.y = list[j].y;
    t.w = list[j].w;
    t.fresh = terms->fresh && (!j || list[j].sum != list[j - 1].sum);
    return t;
}

void wf_add_lane_sums(const wf_problem *p, const wf_cpu_kernels *kernels, wf_states *states,
                      const wf_panels *terms, wf_panel weights_ahead, int64_t set, wf_method method)
{
    summand list[MOST_SUMMANDS];
    const int count = list_summands(&p->recipe, terms, set, list);
    wf_panels t;
    for (int j = 0; j < count; j++) {
        const summand *m = &list[j];
        const bool of_weights = p->recipe.weighted && m->sum == p->recipe.weight_sum;
        t = terms_of_summand(terms, list, j);
        t.ahead[0] = of_weights ? weights_ahead : terms->ahead[m->sum != 0];
        kernels->add_lanes(wf_balls_of(states, m->sum), &t, method);
    }
    t = *terms;
    for (int k = 0; states->bounded && k < wf_bounded_operands(p); k++) {
        t.x = k ? terms->y : terms->x;
        if (t.fresh || p->entries || !states->all_vary[k])
            states->all_vary[k] = kernels->bound_lanes(wf_bounds_of(states, k), &t, p->entries);
    }
}

void wf_add_run_sums(const wf_problem *p, const wf_cpu_kernels *kernels, wf_states *states,
                     const wf_panels *terms, const wf_runs *runs, int64_t set)
{
    summand list[MOST_SUMMANDS];
    const int count = list_summands(&p->recipe, terms, set, list);
    for (int j = 0; j < count; j++) {
        const wf_panels t = terms_of_summand(terms, list, j);
        kernels->add_runs(wf_balls_of(states, list[j].sum), &t, runs, WF_ADD_ROUGHLY);
    }
}
