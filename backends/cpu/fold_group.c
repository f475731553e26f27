/* Feeds a group's tiles to the kernels that keep a state in each lane. */
#include "backends/cpu/group.h"
#include "core/base/fpenv.h"

enum {
    FOLDED_LANES = 128, /* enough chains to hide latency, and few to merge */
    /* Outputs that are not in lanes take turns over this many positions, whose cache lines they
     * share. */
    COLUMN_PIECE = 1024,
    FUSED_PIECE = 16384 /* the shared vector's piece stays in L2 while the others stream past */
};

/* Values often tie or cancel, and products seldom do. A variance does cancel, and floats would have
 * too few bits to spare. */
wf_pass wf_usual_pass(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    const bool rough = r->state == WF_STATE_SUM ? r->term != WF_TERM_VALUE
                                                : r->type == WF_F64 || r->finish == WF_FINISH_MEAN;
    return (wf_pass){rough && p->kind == WF_KIND_REDUCTION && r->out_type == r->type
                         ? WF_ADD_ROUGHLY
                         : WF_ADD_CAREFULLY,
                     .bounds = true};
}

static void add_sums(const wf_staging *s, wf_method method, wf_panels *terms, wf_states *states)
{
    if (method == WF_ADD_IN_LEVELS)
        s->kernels->add_levels(states, terms);
    else
        s->kernels->add_lanes(states->balls, terms, method);
    if (s->recipe.state != WF_STATE_MOMENTS)
        return;
    terms->y = terms->x;
    s->kernels->add_lanes(states->balls + 1, terms, method);
}

static void fold_tiles(const wf_grouping *how, const wf_group *g, wf_range range, int fold,
                       wf_pass pass, wf_states *states)
{
    const wf_staging *s = &how->staging;
    const wf_recipe *r = &s->recipe;
    const int64_t sets = wf_stage_sets(s);
    const wf_pairing pairing = how->call->unpaired ? wf_pairing_of(r) : WF_UNPAIRED;
    wf_stage room;
    wf_tile_walk w;
    WF_ASSERT(pairing == WF_UNPAIRED || !((g->first | g->lanes) & 1));
    wf_tile_walk_start(&w, how, g, range, fold);
    wf_fpenv_forget_overflow();
    states->rows = 0;
    states->filtered = s->filters && wf_counts_dropped(s->p);
    states->inexact = false;
    states->bounded = pass.bounds;
    if (states->filtered)
        memset(states->dropped, 0,
               (size_t)((wf_group_size(g) * fold + s->grain - 1) & -s->grain) * sizeof(int64_t));
    w.tile.may_subtract =
        r->state == WF_STATE_EXTREME || (pass.method == WF_ADD_ROUGHLY && !pass.frame);
    w.tile.dropped = states->dropped;
    w.tile.counts = states->filtered;
    w.least_rows = pass.frame ? 0 : w.least_rows;
    for (bool settled = false; !settled && wf_tile_walk_next(&w); states->rows += w.tile.rows) {
        for (int64_t j = 0; j < sets; j++) {
            wf_panels terms; /* which is too long to be cleared quickly */
            terms.ahead[0] = w.ahead[0];
            terms.ahead[1] = w.ahead[1];
            terms.fresh = !states->rows && !j;
            terms.pairing = pairing;
            wf_stage_tile(s, &w.tile, j, &room, &terms);
            states->inexact |= terms.inexact;
            if (pass.frame)
                wf_frame_terms(s, pass.frame, NULL, &room, &terms);
            if (pass.surveys)
                wf_survey_terms(s, &terms, NULL, states);
            else if (wf_shares_reads(s->p))
                wf_add_lane_sums(s->p, s->kernels, states, &terms, wf_tile_walk_weights(&w), j,
                                 pass.method);
            else if (wf_is_summed(r))
                add_sums(s, pass.method, &terms, states);
            else if (r->state == WF_STATE_EXTREME)
                s->kernels->extreme_lanes(r, states, &terms, w.index,
                                          fold * w.tile.row[WF_INDEX_STRIDE]);
            else if (r->state == WF_STATE_INTEGER)
                settled = s->kernels->integer_lanes(r, states, &terms);
            else
                s->kernels->multiply_lanes(states, &terms);
        }
    }
}

void wf_fold_lanes(const wf_grouping *how, const wf_group *g, wf_range range, wf_pass pass,
                   wf_states *states)
{
    const wf_problem *p = how->call->problem;
    const bool plain = p->recipe.state != WF_STATE_STATISTIC && !wf_is_plain_complex_dot(p);
    if (g->in_runs && (pass.surveys || pass.method == WF_ADD_ROUGHLY ||
                       (pass.method == WF_ADD_CAREFULLY && plain)))
        wf_fold_runs(how, g, (int)range.end, pass, states);
    else
        fold_tiles(how, g, range, 1, pass, states);
}

bool wf_lanes_kept_in_range(const wf_grouping *how)
{
    const wf_recipe *r = &how->staging.recipe;
    if (r->outlier_sum &&
        r->finish == WF_FINISH_MEAN) /* its terms are split, and inf - inf is NaN */
        return false;
    return r->type == WF_F32 || !wf_fpenv_may_have_overflowed();
}

static bool extreme_of_lane(const wf_staging *s, const wf_states *states, int lane, int64_t origin,
                            wf_extreme *e)
{
    const wf_type type = wf_word_type(&s->recipe);
    const int size = wf_size_of(type);
    const int64_t dropped = states->filtered ? states->dropped[lane] : 0;
    const char *word = states->word + lane * size;
    *e = wf_extreme_none();
    if (dropped == states->rows)
        return true;
    e->high = wf_key_at(word, type, &s->recipe);
    e->index = origin;
    if (s->recipe.finish == WF_FINISH_INDEX) {
        if (dropped && wf_is_fill(s, word, size))
            return false;
        e->index +=
            (int64_t)wf_load_integer(states->index + lane * size, size == 4 ? WF_I32 : WF_I64);
    }
    return wf_unstage_key(s, e);
}

static wf_scaled product_of_lane(const wf_states *states, int lane)
{
    const int64_t nodes = wf_ceil_div(states->rows, WF_PRODUCT_ROWS);
    wf_scaled root = {1, states->exponent[lane]};
    for (int k = 0; nodes >> k; k++)
        if (nodes >> k & 1)
            root = wf_scaled_multiply(wf_scaled_of(states->level[k][lane]), root);
    return root;
}

static wf_bounds bounds_of_lane(const wf_problem *p, const wf_states *states, int which, int lane)
{
    const wf_lane_bounds *b = wf_bounds_of(states, which);
    if (which >= wf_bounded_operands(p))
        return wf_no_bounds();
    WF_ASSERT(states->bounded);
    return wf_bounds_close((wf_bounds){b->least[lane], b->greatest[lane], b->zeros[lane]},
                           p->recipe.weighted, states->rows - wf_count_of_lane(states, lane));
}

__attribute__((noinline)) static void
statistic_of_lane(const wf_problem *p, const wf_states *states, int lane, wf_folded *folded)
{
    const wf_recipe *r = &p->recipe;
    wf_statistics *s = &folded->statistics;
    *s = (wf_statistics){.count = wf_count_of_lane(states, lane)};
    for (int k = 0; k < r->sums - (r->outlier_sum != 0); k++) {
        s->sum[k] = wf_ball_at(wf_balls_of(states, k), lane);
        if (!wf_is_finite(s->sum[k].high) && (!k || k == r->second_sum || k == r->weight_sum))
            s->non_finite = k ? wf_nan() : s->sum->high;
    }
    for (int k = 0; k < 2; k++)
        folded->bounds[k] = bounds_of_lane(p, states, k, lane);
}

bool wf_folded_of_lane(const wf_grouping *how, const wf_group *g, const wf_states *states, int lane,
                       bool in_range, wf_folded *folded)
{
    const wf_staging *s = &how->staging;
    const wf_recipe *r = &s->recipe;
    const int64_t step = s->p->dim[0].stride[WF_INDEX_STRIDE];
    /* A group that is folded has further lanes for the positions after the first. */
    const int64_t start = g->start ? g->start[lane] : lane / wf_group_size(g);
    if (r->state == WF_STATE_EXTREME)
        return extreme_of_lane(s, states, lane, s->p->index_origin + start * step,
                               &folded->extreme);
    if (r->state == WF_STATE_INTEGER) {
        const wf_type type = wf_word_type(r);
        folded->word = wf_load_integer(states->word + lane * wf_size_of(type), type);
    } else if (r->state == WF_STATE_PRODUCT) {
        folded->product = product_of_lane(states, lane);
    } else if (r->state == WF_STATE_STATISTIC) {
        statistic_of_lane(s->p, states, lane, folded);
        return !states->inexact && (folded->statistics.non_finite == 0 || in_range);
    } else {
        wf_estimate *e = &folded->estimate;
        *e = (wf_estimate){wf_ball_at(states->balls, lane),
                           r->state == WF_STATE_MOMENTS ? wf_ball_at(states->balls + 1, lane)
                                                        : (wf_ball){0, 0, 0},
                           wf_count_of_lane(states, lane), false};
        folded->extremes = bounds_of_lane(s->p, states, 0, lane);
        folded->non_finite = wf_is_finite(e->sum.high) ? 0 : e->sum.high;
        return folded->non_finite == 0 || in_range;
    }
    return true;
}

/* Sets `folded`, or if `joins` merges into it. */
__attribute__((noinline)) static void fold_in_lanes(const wf_grouping *how, const wf_group *g,
                                                    wf_range range, int fold, bool joins,
                                                    wf_folded *folded, bool *lost)
{
    const wf_recipe *r = &how->call->problem->recipe;
    const int size = wf_group_size(g);
    wf_states states;
    fold_tiles(how, g, range, fold, wf_usual_pass(how->call->problem), &states);
    const bool in_range = !wf_is_summed(r) || wf_lanes_kept_in_range(how);
    for (int lane = 0; lane < size * fold; lane++) {
        const int k = lane % size;
        const bool first = !joins && lane < size;
        wf_folded later;
        lost[k] |= !wf_folded_of_lane(how, g, &states, lane, in_range, first ? &folded[k] : &later);
        if (!first && !lost[k])
            wf_folded_merge(r, &folded[k], &later);
    }
}

/* How many rows to take as one: enough to fill whole vectors, if a tile has room for that. */
static int fold_of(const wf_grouping *how, const wf_group *g)
{
    const wf_staging *s = &how->staging;
    const int most = (int)wf_imin(s->capacity / 4, wf_most_lanes(s->p)) / g->lanes;
    const int whole = s->grain / (int)wf_imin(g->lanes & -g->lanes, s->grain);
    if (!wf_group_is_tall(how, g))
        return 1;
    return (int)wf_imax(whole > most ? most
                                     : wf_imin(FOLDED_LANES / g->lanes, most) / whole * whole,
                        whole > most ? 1 : whole);
}

static void fold_by_turns(const wf_grouping *how, const wf_group *g, wf_range range,
                          wf_folded *folded)
{
    const wf_problem *p = how->call->problem;
    int64_t piece = range.end - range.begin, at = range.begin;
    if (p->recipe.state != WF_STATE_PRODUCT && (p->fused || wf_is_columns(p)))
        piece = p->fused ? FUSED_PIECE : COLUMN_PIECE;
    do {
        const wf_range part = {at, wf_imin(at + piece, range.end)};
        for (int k = 0; k < wf_group_size(g); k++) {
            wf_folded later;
            wf_fold(how->call, g->first + k, part, at == range.begin ? &folded[k] : &later);
            if (at != range.begin)
                wf_folded_merge(&p->recipe, &folded[k], &later);
        }
    } while ((at += piece) < range.end);
}

void wf_fold_group(const wf_grouping *how, const wf_group *g, wf_range range, wf_folded *folded)
{
    if (!how->in_lanes || how->call->problem->offsets || range.begin >= range.end) {
        fold_by_turns(how, g, range, folded);
        return;
    }
    const int fold = fold_of(how, g);
    const int64_t cut = range.end - (range.end - range.begin) % fold;
    bool lost[WF_MAX_LANES] = {false};
    if (range.begin < cut)
        fold_in_lanes(how, g, (wf_range){range.begin, cut}, fold, false, folded, lost);
    if (cut < range.end)
        fold_in_lanes(how, g, (wf_range){cut, range.end}, 1, range.begin < cut, folded, lost);
    for (int k = 0; k < wf_group_size(g); k++)
        if (lost[k])
            wf_fold(how->call, g->first + k, range, &folded[k]);
}
