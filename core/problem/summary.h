/* A summary: the entries of a batch that one read of a view serves. It is a problem of moments
 * that also finds the extremes, and has an output for each entry. If it is of WF_KIND_ESTIMATES,
 * those that are not summed are partials. */
#ifndef WF_CORE_PROBLEM_SUMMARY_H
#define WF_CORE_PROBLEM_SUMMARY_H

#include "core/problem/emit.h"

/* What the bounded pass learns. */
typedef struct wf_summary {
    wf_estimate moments;
    double non_finite;      /* the sum of the values that are, or zero */
    double least, greatest; /* both NaN if a value is, and the identities if there is none */
} wf_summary;

/* The entries' outputs are laid out alike, in elements. */
WF_INLINE char *wf_entry_at(const wf_problem *p, const wf_summary_entry *e, int64_t output)
{
    const int64_t offset = wf_output_offset(p, WF_OPERAND_OUT, output),
                  bytes = p->bytes[WF_OPERAND_OUT];
    const int64_t elements =
        p->kind == WF_KIND_REDUCTION ? offset >> wf_top_bit((uint64_t)bytes) : offset / bytes;
    return p->base[WF_OPERAND_OUT] + e->out + elements * e->bytes;
}

WF_INLINE wf_recipe wf_recipe_of_entry(const wf_problem *p, const wf_summary_entry *e)
{
    wf_recipe r = p->recipe;
    r.state = e->state;
    r.term = e->term;
    r.finish = e->finish;
    r.combine = e->state == WF_STATE_EXTREME ? WF_COMBINE_MAX : WF_COMBINE_ADD;
    r.out_type = e->type;
    r.ddof = e->ddof;
    r.minimum = e->minimum;
    r.absolute = r.zero_when_empty = e->absolute;
    return r;
}

/* The problem that an entry was before it was fused. */
static inline void wf_problem_of_entry(wf_problem *alone, const wf_problem *p, int k)
{
    const wf_summary_entry *e = &p->entry[k];
    *alone = *p;
    alone->entries = 0;
    alone->recipe = wf_recipe_of_entry(p, e);
    if (p->kind == WF_KIND_ESTIMATES && !wf_is_summed(&alone->recipe))
        alone->kind = WF_KIND_PARTIALS;
    alone->features = (p->features & ~WF_HAS_FUSED) | (e->absolute ? WF_HAS_ABSOLUTE : 0);
    alone->base[WF_OPERAND_OUT] += e->out;
    alone->bytes[WF_OPERAND_OUT] = e->bytes;
    for (int d = 0; d < p->rank; d++)
        alone->dim[d].stride[WF_OPERAND_OUT] =
            p->dim[d].stride[WF_OPERAND_OUT] / p->bytes[WF_OPERAND_OUT] * e->bytes;
}

WF_INLINE double wf_extreme_of_entry(const wf_recipe *r, const wf_summary *s)
{
    const double largest = s->greatest > -s->least ? s->greatest : -s->least;
    return r->minimum         ? s->least
           : !r->absolute     ? s->greatest
           : s->moments.count ? fabs(largest)
                              : 0;
}

/* An infinity leaves a ball that says nothing. */
WF_INLINE void wf_leave_entry_unfinished(const wf_recipe *r, const wf_summary *s, char *out)
{
    const wf_estimate *e = &s->moments;
    if (r->state == WF_STATE_INTEGER)
        *(int64_t *)out += e->count;
    if (r->state == WF_STATE_EXTREME && e->count) {
        const wf_extreme own = {wf_key_of_float(wf_extreme_of_entry(r, s), r->minimum), 0, 0};
        *(wf_extreme *)out = wf_extreme_merge(*(wf_extreme *)out, own);
    }
    for (int k = 0; wf_is_summed(r) && k < wf_sums_of(r); k++) {
        wf_bounded_sum sum = {k || r->term == WF_TERM_SQUARE ? e->squares : e->sum,
                              s->least != s->least ? -1 : e->count, 0};
        sum.ball.error += s->non_finite == 0 ? 0 : wf_infinity();
        ((wf_bounded_sum *)out)[k] = sum;
    }
}

WF_INLINE bool wf_round_entry(const wf_recipe *r, const wf_summary *s, double *result)
{
    const bool moments = r->state == WF_STATE_MOMENTS, squares = r->term == WF_TERM_SQUARE;
    wf_estimate e = s->moments;
    if (r->state == WF_STATE_EXTREME) {
        *result = wf_extreme_of_entry(r, s);
        return true;
    }
    if (s->non_finite != 0) {
        *result = moments || s->least != s->least ? wf_nan()
                  : squares                       ? wf_infinity()
                                                  : s->non_finite;
        return true;
    }
    if (moments && s->least == s->greatest && e.count > r->ddof) {
        *result = 0;
        return true;
    }
    e.sum = squares ? e.squares : e.sum;
    return wf_round_estimate(r, e, moments, result);
}

/* Writes the entries that are decided, and returns true if all are. */
WF_INLINE bool wf_emit_summary(const wf_problem *p, int64_t output, const wf_summary *s)
{
    bool decided = true;
    WF_ROLLED
    for (const wf_summary_entry *e = p->entry; e < p->entry + p->entries; e++) {
        const wf_recipe r = wf_recipe_of_entry(p, e);
        char *out = wf_entry_at(p, e, output);
        double result;
        if (p->kind == WF_KIND_ESTIMATES)
            wf_leave_entry_unfinished(&r, s, out);
        else if (e->state == WF_STATE_INTEGER)
            *(int64_t *)out = s->moments.count;
        else if (wf_round_entry(&r, s, &result))
            wf_store_float(out, e->type, result);
        else
            decided = false;
    }
    return decided;
}

/* wf_emit_rounded for moments, which may be a summary's. */
WF_INLINE void wf_emit_rounded_moments(const wf_problem *p, int64_t output, wf_accumulator *acc,
                                       uint32_t *room)
{
    const wf_recipe *r = &p->recipe;
    const wf_summary_entry own = {
        0,     r->ddof, r->state, r->term, r->finish, r->out_type, (int)p->bytes[WF_OPERAND_OUT],
        false, false};
    acc[1].word[WF_ACC_COUNT] = acc[0].word[WF_ACC_COUNT];
    WF_ROLLED
    for (int k = 0; k < wf_imax(p->entries, 1); k++) {
        const wf_summary_entry e = p->entries ? p->entry[k] : own;
        if (e.state == WF_STATE_MOMENTS)
            wf_store_float(wf_entry_at(p, &e, output), e.type,
                           wf_superacc_round_moments(acc, e.finish, e.ddof, e.type, room));
        else if (e.state == WF_STATE_SUM)
            wf_store_float(
                wf_entry_at(p, &e, output), e.type,
                wf_superacc_round(&acc[e.term == WF_TERM_SQUARE], e.finish, e.type, room));
    }
}

#endif
