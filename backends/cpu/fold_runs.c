/* Folds a group whose outputs are rows or segments of some length. Tiles take the positions in the
 * order in which they lie, and a kernel puts each output's run into that output's lane. */
#include "backends/cpu/group.h"
#include "core/base/fpenv.h"

enum { MOST_IN_PLACE = 1 << 12 }; /* positions of a tile, which stay in L1 for a further sum */

typedef struct run_walk {
    const wf_problem *p;
    const wf_staging *s;
    const wf_group *g;
    int length;   /* of each output, unless they are segments */
    int capacity; /* of a tile */
    bool adjoin;  /* each output starts where the one before ends */
    int lane, done;
    int *cut;
} run_walk;

static bool rows_adjoin(const wf_problem *p)
{
    WF_EACH_OPERAND (operand, p->features & ((1u << WF_INPUTS) - 1))
        if (p->dim[1].stride[operand] != p->length * p->dim[0].stride[operand])
            return false;
    return true;
}

static int length_of(const run_walk *w, int lane)
{
    return lane >= w->g->lanes ? 0 : w->g->start ? w->g->length[lane] : w->length;
}

/* Cuts the next tile into runs, of which the last may be unfinished. */
static wf_runs next_runs(run_walk *w, int lanes, wf_tile *t)
{
    const wf_problem *p = w->p;
    const int64_t *start = w->g->start, *along = p->dim[0].stride;
    wf_runs runs = {w->lane, 0, w->done, w->cut, 0};
    int64_t first = -1;
    int filled = 0, first_lane = 0;
    if (!start && !w->done && w->lane < w->g->lanes && w->length <= w->capacity) {
        const int whole = (int)wf_imin(w->capacity / w->length, w->g->lanes - w->lane);
        for (int k = 1; k <= whole; k++)
            w->cut[k] = k * w->length;
        first = 0, first_lane = w->lane, filled = whole * w->length;
        runs.count = whole;
        w->lane += whole;
    }
    for (; w->lane < lanes; w->lane++, w->done = 0) {
        const int left = length_of(w, w->lane) - w->done;
        const int64_t begin = left ? (start ? start[w->lane] : 0) + w->done : 0;
        if (left && filled &&
            (start ? begin != first + filled
                   : !w->adjoin && (runs.done || filled + left > w->capacity)))
            break;
        if (left && !filled)
            first = begin, first_lane = w->lane;
        const int taken = (int)wf_imin(left, w->capacity - filled);
        w->cut[++runs.count] = filled += taken;
        if (taken < left) {
            w->done += taken;
            break;
        }
    }
    const int rows = w->adjoin || filled <= w->length ? 1 : filled / w->length;
    *t = (wf_tile){.lane = along,
                   .run = p->dim[1].stride,
                   .row = along,
                   .lanes = filled / rows,
                   .runs = rows,
                   .rows = 1};
    WF_EACH_OPERAND (operand, p->features & ((1u << WF_INPUTS) - 1))
        t->at[operand] =
            wf_output_at(p, operand, w->g->first + first_lane) + wf_imax(first, 0) * along[operand];
    if (p->recipe.components > 1)
        t->part = p->index_origin + wf_output_offset(p, WF_INDEX_STRIDE, w->g->first);
    return runs;
}

static int count_bits(const uint64_t *bits, int begin, int end)
{
    int count = 0;
    for (int at = begin; at < end; at = (at | 63) + 1) {
        const uint64_t word = bits[at / 64] >> at % 64;
        count += __builtin_popcountll(end - at < 64 ? word << (64 - (end - at)) : word);
    }
    return count;
}

static void set_panels_in_place(const run_walk *w, const wf_tile *t, wf_panels *terms)
{
    const wf_recipe *r = &w->p->recipe;
    const wf_panel y = {t->at[WF_OPERAND_Y], 0};
    terms->x = (wf_panel){t->at[WF_OPERAND_X], 0};
    terms->y = r->term == WF_TERM_SQUARE && r->state != WF_STATE_EXTREME ? terms->x : y;
    terms->type = w->s->recipe.type;
    terms->lanes = t->lanes * (int)r->components;
    terms->absolute = w->s->recipe.absolute;
    if (r->state == WF_STATE_STATISTIC)
        wf_name_operands(r, y, (wf_panel){t->at[WF_OPERAND_WEIGHTS], 0}, terms);
    if (wf_is_plain_complex_dot(w->p))
        terms->pairing = wf_pairing_of(r);
}

static bool is_read_in_place(const wf_problem *p, const wf_staging *s)
{
    const wf_recipe *r = &p->recipe;
    const bool plain =
        r->components == 1
            ? !(r->state == WF_STATE_EXTREME && p->bytes[WF_OPERAND_Y]) && r->term != WF_TERM_LENGTH
            : wf_is_plain_complex_dot(p);
    return plain && !s->maps && !s->converts && wf_is_dense(p) &&
           p->dim[0].stride[WF_OPERAND_WEIGHTS] == p->bytes[WF_OPERAND_WEIGHTS];
}

static void take_runs(const run_walk *w, wf_panels *terms, const wf_runs *runs, int64_t set,
                      wf_method method, wf_states *states)
{
    const wf_cpu_kernels *kernels = w->s->kernels;
    const wf_recipe *r = &w->s->recipe;
    if (r->state == WF_STATE_STATISTIC) {
        wf_add_run_sums(w->p, kernels, states, terms, runs, set);
    } else if (wf_is_summed(r)) {
        kernels->add_runs(states->balls, terms, runs, method);
        terms->y = terms->x;
        if (r->state == WF_STATE_MOMENTS)
            kernels->add_runs(states->balls + 1, terms, runs, method);
    } else if (r->state == WF_STATE_EXTREME) {
        kernels->extreme_runs(r, states, terms, runs, w->p->dim[0].stride[WF_INDEX_STRIDE]);
    } else {
        kernels->integer_runs(r, states, terms, runs);
    }
}

void wf_fold_runs(const wf_grouping *how, const wf_group *g, int longest, wf_pass pass,
                  wf_states *states)
{
    const wf_problem *p = how->call->problem;
    const wf_staging *s = &how->run_staging;
    const int lanes = (g->lanes + s->grain - 1) & -s->grain;
    const bool in_place = is_read_in_place(p, s);
    const bool counts = s->filters && wf_counts_dropped(p);
    uint64_t left_out[WF_STAGE_BYTES / sizeof(float) / 64];
    wf_stage room;
    int cut[WF_MAX_LANES + 1];
    run_walk w = {p, s, g, longest, s->capacity, g->start || rows_adjoin(p), 0, 0, cut};
    cut[0] = 0;
    WF_ASSERT(g->runs == 1);
    if (pass.frame)
        w.capacity = (s->capacity - s->grain) / (in_place ? (int)p->recipe.components : 1);
    else if (in_place)
        w.capacity = wf_sums_of(&p->recipe) > 1 ? MOST_IN_PLACE : longest * lanes;
    if (in_place && !w.adjoin)
        w.capacity = (int)wf_imin(w.capacity, longest);
    wf_fpenv_forget_overflow();
    states->rows = longest;
    states->filtered = counts || (g->start && wf_counts_dropped(p));
    states->inexact = states->bounded = false;
    for (int k = 0; states->filtered && k < lanes; k++)
        states->dropped[k] = longest - length_of(&w, k);
    while (w.lane < lanes) {
        wf_tile t;
        wf_runs runs = next_runs(&w, lanes, &t);
        const bool stages = !in_place && t.lanes;
        runs.part = (int)t.part;
        t.left_out = counts ? left_out : NULL;
        for (int64_t j = 0; j < (stages ? wf_stage_sets(s) : 1); j++) {
            wf_panels terms = {.fresh = !j};
            if (stages)
                wf_stage_tile(s, &t, j, &room, &terms);
            else
                set_panels_in_place(&w, &t, &terms);
            states->inexact |= terms.inexact;
            if (pass.frame)
                wf_frame_terms(s, pass.frame, &runs, &room, &terms);
            if (pass.surveys)
                wf_survey_terms(s, &terms, &runs, states);
            else
                take_runs(&w, &terms, &runs, j, pass.method, states);
        }
        for (int k = 0; counts && k < runs.count; k++)
            states->dropped[runs.lane + k] += count_bits(left_out, w.cut[k], w.cut[k + 1]);
    }
    /* As in lanes, the rows beyond a segment count as zeros that were left out. */
    for (int j = 0; pass.surveys && j < WF_FRAMED_OPERANDS; j++)
        for (int k = 0; wf_is_framed(&p->recipe, j) && k < lanes; k++)
            states->spans[j].zeros[k] += longest - length_of(&w, k);
    /* The identity of a short integer is not that of its compute type. */
    const bool narrows = g->start && p->recipe.state == WF_STATE_EXTREME &&
                         wf_is_integer(p->recipe.type) && wf_narrows(&p->recipe);
    const wf_type held = wf_word_type(&s->recipe);
    for (int k = 0; narrows && k < g->lanes; k++)
        if (!g->length[k])
            wf_store_integer(states->word + k * wf_size_of(held), held, s->fill);
}
