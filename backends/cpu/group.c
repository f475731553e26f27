/* Which outputs make a group, and where its tiles lie. */
#include "backends/cpu/group.h"

#include <stdlib.h>

enum {
    LONGEST_ROW_IN_LANES = WF_MAX_ROWS, /* a longer one repays the setting up of bins */
    LEAST_TALL = 1 << 11,               /* elements; they repay the merging of lanes */
    DEPTH = 8, /* rows read side by side, which repay the loading and storing of states */
    LEAST_DEPTH = 4,
    ALIASED_BYTES = 2048,
    LONGEST_SCAN_IN_LANES = 512,
    FEW_RUNS = 4,                   /* fewer do not repay a group */
    LONGEST_SEARCHED_RUN = 1 << 16, /* a search may end at once */
    FEW_ROWS = 32                   /* of these, L2 has room for all that the next group reads */
};

WF_STATIC_ASSERT((int)DEPTH <= (int)WF_MAX_ROWS, "a tile would have too many rows");

/* Lanes share a part, if that decides what they read. */
static bool may_be_lanes(const wf_problem *p, int d)
{
    return d < p->rank && p->dim[d].extent > 1 &&
           !(p->recipe.components > 1 && p->dim[d].stride[WF_INDEX_STRIDE]);
}

/* An index is kept in a lane as wide as an element, or as a 32-bit one. */
static bool indices_fit(const wf_problem *p)
{
    int64_t reach = 0;
    for (int d = 0; d < p->reduced; d++)
        reach += p->dim[d].extent * llabs(p->dim[d].stride[WF_INDEX_STRIDE]);
    return reach < INT32_MAX;
}

int wf_cost_of_run(const wf_problem *p)
{
    const int size = wf_size_of(p->recipe.stored[WF_STORED_X]);
    const bool gathered = p->recipe.components > 1 || !wf_is_dense(p);
    if (gathered)
        return p->recipe.components > 1 ? 4 : 12;
    return wf_is_summed(&p->recipe)              ? 36
           : size < 4                            ? 40
           : p->recipe.finish == WF_FINISH_INDEX ? 32
                                                 : 24;
}

static bool may_fold_in_runs(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    const bool searches = r->state == WF_STATE_INTEGER && r->finish != WF_FINISH_VALUE;
    if (p->kind != WF_KIND_REDUCTION || p->entries || p->reduced > 1 || wf_is_columns(p) ||
        r->state == WF_STATE_PRODUCT || r->term == WF_TERM_ONE || wf_is_half(r->out_type) ||
        (r->finish == WF_FINISH_INDEX && p->dim[0].stride[WF_INDEX_STRIDE] <= 0))
        return false;
    return p->offsets || (p->dim[1].extent >= FEW_RUNS && p->length >= 2 * wf_cost_of_run(p) &&
                          p->length <= (searches && wf_is_direct(p) && wf_is_dense(p) &&
                                                !(p->features & WF_FILTERS)
                                            ? LONGEST_SEARCHED_RUN
                                            : WF_LONGEST_RUN));
}

bool wf_folds_in_lanes(const wf_problem *p)
{
    if (p->outputs < 2 || !p->length || p->fused || !may_be_lanes(p, p->reduced) ||
        !wf_can_stage(p) || p->length >> WF_FRACTION_BITS)
        return false;
    if (p->recipe.state == WF_STATE_PRODUCT &&
        (p->reduced > 1 || p->length / WF_PRODUCT_ROWS >> (WF_PRODUCT_LEVELS - 1)))
        return false;
    if (p->recipe.state == WF_STATE_STATISTIC && p->kind == WF_KIND_PARTIALS)
        return false;
    if (p->recipe.finish == WF_FINISH_INDEX && !indices_fit(p))
        return false;
    /* Only one axis of a reduction can be folded to fill the lanes. */
    if (p->outputs <= WF_FEW_COLUMNS && p->length > LEAST_TALL &&
        (p->reduced > 1 || p->kind == WF_KIND_SCAN))
        return false;
    return p->offsets || p->length <= LONGEST_ROW_IN_LANES || wf_is_columns(p) ||
           may_fold_in_runs(p) ||
           (p->kind == WF_KIND_SCAN && p->length <= LONGEST_SCAN_IN_LANES &&
            p->dim[1].extent >= WF_MOST_TALL);
}

/* Such as the parts of many complex columns. Taken a run at a time, they would each read every
 * line. */
static bool has_runs_abreast(const wf_problem *p)
{
    const wf_dim *inner = &p->dim[p->reduced];
    return inner->extent <= WF_FEW_COLUMNS && may_be_lanes(p, p->reduced + 1) &&
           inner[1].extent >= WF_MOST_TALL / WF_FEW_COLUMNS &&
           llabs(wf_leading_stride(inner + 1)) < llabs(wf_leading_stride(p->dim));
}

static bool is_tall(const wf_problem *p, int64_t outputs)
{
    return !has_runs_abreast(p) && outputs <= WF_MOST_TALL && p->length >= LEAST_TALL / outputs &&
           p->reduced == 1 && wf_is_columns(p) && p->kind != WF_KIND_SCAN &&
           p->recipe.state != WF_STATE_PRODUCT;
}

/* Light states gain more from longer rows, a search may end sooner, and rows that alias would
 * overflow an 8-way cache. */
static int depth_of(const wf_grouping *how)
{
    const wf_problem *p = how->call->problem;
    const wf_recipe *r = &p->recipe;
    const bool values = r->state == WF_STATE_SUM && r->term == WF_TERM_VALUE;
    const bool wide = wf_size_of(r->type) == 8,
               searches = r->state == WF_STATE_INTEGER && r->finish != WF_FINISH_VALUE;
    const bool light = wide && (!wf_is_summed(r) || (values && !how->direct));
    const bool aliases =
        p->dim[0].stride[WF_OPERAND_X] % ALIASED_BYTES == 0 && (wide || p->bytes[WF_OPERAND_Y]);
    const bool shallow = light || searches || aliases || p->kind == WF_KIND_SCAN;
    return shallow && r->state != WF_STATE_PRODUCT ? LEAST_DEPTH : DEPTH;
}

void wf_grouping_init(wf_grouping *how, wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    const wf_staging *s = &how->staging;
    const wf_dim *inner = &p->dim[p->reduced];
    how->call = call;
    how->in_lanes = wf_folds_in_lanes(p);
    how->most_lanes = WF_MOST_TALL;
    how->stacks = how->direct = how->in_runs = false;
    how->habit = (wf_habit){0, 0};
    if (!how->in_lanes)
        return;
    wf_staging_init(&how->staging, p, call->kernels, p->offsets != NULL);
    how->in_runs = !call->unpaired && may_fold_in_runs(p); /* only tiles pair their lanes */
    if (how->in_runs)
        wf_staging_init(&how->run_staging, p, call->kernels, false);
    const int size = wf_size_of(s->type);
    how->direct = !s->maps && !s->converts && !p->bytes[WF_OPERAND_WEIGHTS] &&
                  p->recipe.components == 1 && s->recipe.type == s->type &&
                  !(p->recipe.state == WF_STATE_EXTREME && p->bytes[WF_OPERAND_Y]) &&
                  inner->stride[WF_OPERAND_X] == size &&
                  inner->stride[WF_OPERAND_Y] == p->bytes[WF_OPERAND_Y] && !p->offsets;
    how->depth = depth_of(how);
    const bool wide = wf_is_columns(p) && inner->extent > WF_MOST_TALL;
    how->stacks = !wide && !p->offsets && !how->in_runs && !is_tall(p, inner->extent) &&
                  may_be_lanes(p, p->reduced + 1);
    /* Unless they are wide columns, a tile takes its outputs whole, and so reads in order. */
    const int64_t deepest = p->offsets     ? LEAST_DEPTH
                            : how->in_runs ? DEPTH
                            : wide         ? how->depth
                                           : WF_MAX_ROWS;
    const int64_t rows = p->offsets ? deepest : wf_imin(p->length, deepest);
    int64_t most = wide && how->direct ? WF_MAX_LANES : s->capacity / rows;
    most = wf_imax(most, wf_is_columns(p) ? WF_MOST_TALL : 2 * WF_WIDEST_VECTOR / sizeof(double));
    if (s->converts) /* a transposition takes whole vectors of the elements as they are stored */
        most = wf_imax(most, WF_WIDEST_VECTOR / wf_size_of(p->recipe.stored[WF_STORED_X]));
    most = wf_imin(wf_imin(most, wf_most_lanes(p)), s->capacity);
    if (p->recipe.state == WF_STATE_PRODUCT)
        most = wf_imin(most, WF_PRODUCT_LANES);
    how->most_lanes = (int)wf_imax(most & -s->grain, s->grain);
}

wf_group wf_group_at(const wf_grouping *how, int64_t first, int64_t end)
{
    const wf_problem *p = how->call->problem;
    const wf_dim *inner = &p->dim[p->reduced];
    const int64_t run = p->rank > p->reduced + 1 ? first / inner->extent : 0;
    const int64_t most = wf_imin(end - first, how->most_lanes);
    wf_group g = {first,       (int)wf_imin(most, (run + 1) * inner->extent - first), 1, NULL, NULL,
                  how->in_runs};
    if (how->stacks && g.lanes == inner->extent)
        g.runs = (int)wf_imin(most / g.lanes, inner[1].extent - run % inner[1].extent);
    return g;
}

bool wf_group_is_tall(const wf_grouping *how, const wf_group *g)
{
    const wf_problem *p = how->call->problem;
    const bool narrow = g->lanes < WF_MOST_TALL || g->lanes == p->dim[p->reduced].extent;
    return g->runs == 1 && narrow && is_tall(p, g->lanes);
}

/* The strides from one run of a group to the next. */
static const int64_t *run_strides(const wf_problem *p, const wf_group *g)
{
    return p->dim[p->reduced + (g->runs > 1)].stride;
}

wf_block wf_group_block(const wf_problem *p, const wf_group *g, int operand, int64_t position)
{
    const int64_t along = p->dim[0].stride[operand];
    return (wf_block){wf_output_at(p, operand, g->first) + position * along,
                      p->dim[p->reduced].stride[operand], run_strides(p, g)[operand], along};
}

static void copy_group(const wf_grouping *how, const wf_group *g, wf_block to, wf_block from,
                       int size, int rows)
{
    wf_move c = {to, from, size, g->lanes, g->runs, rows, NULL};
    if (to.run == to.lane * g->lanes && from.run == from.lane * g->lanes) {
        c.lanes *= c.runs;
        c.runs = 1;
    }
    how->call->kernels->copy(&c);
}

void wf_group_load(const wf_grouping *how, const wf_group *g, wf_block from, int size, void *to)
{
    copy_group(how, g, (wf_block){to, size, (int64_t)g->lanes * size, 0}, from, size, 1);
}

void wf_group_store(const wf_grouping *how, const wf_group *g, wf_block to, int size,
                    const void *from, int rows, int64_t pitch)
{
    copy_group(how, g, to, (wf_block){(char *)from, size, (int64_t)g->lanes * size, pitch}, size,
               rows);
}

void wf_tile_walk_start(wf_tile_walk *w, const wf_grouping *how, const wf_group *g, wf_range range,
                        int fold)
{
    const wf_problem *p = how->call->problem;
    const wf_staging *s = &how->staging;
    const int lanes = wf_group_size(g) * fold, padded = (lanes + s->grain - 1) & -s->grain;
    w->how = how;
    w->group = g;
    w->left = range;
    const bool in_place =
        how->direct && g->runs * fold == 1 && lanes == padded && p->kind != WF_KIND_SCAN;
    w->least_rows = in_place ? how->depth : 0;
    w->most_rows = (int)wf_imin(s->capacity / padded, WF_MAX_ROWS);
    if (p->recipe.state == WF_STATE_PRODUCT)
        w->most_rows &= -WF_PRODUCT_ROWS;
    w->tile = (wf_tile){.lane = p->dim[p->reduced].stride,
                        .run = fold > 1 ? p->dim[0].stride : run_strides(p, g),
                        .row = p->dim[0].stride,
                        .lanes = g->lanes,
                        .runs = g->runs * fold,
                        .fold = fold,
                        .start = g->start,
                        .length = g->length};
    if (p->recipe.components > 1)
        w->tile.part = p->index_origin + wf_output_offset(p, WF_INDEX_STRIDE, g->first);
}

/* Columns go on with later rows, and then with the next group's. Outputs that lie one after another
 * go on with the memory that follows them. */
wf_panel wf_tile_walk_ahead(const wf_tile_walk *w, int operand, const char *first, int64_t done)
{
    const wf_problem *p = w->how->call->problem;
    const wf_tile *t = &w->tile;
    const int64_t size = p->bytes[operand], row = t->row[operand] * t->fold;
    const int64_t pitch = size * t->lanes * t->runs;
    const int64_t span = t->runs > 1 ? t->runs * t->run[operand] : t->lanes * t->lane[operand];
    const uintptr_t at = (uintptr_t)first;
    if (span <= llabs(row) && !t->start) {
        const int64_t extent = p->dim[0].extent;
        const int64_t lead =
            extent <= FEW_ROWS ? extent : wf_imax(t->fold > 1 ? 2 * t->rows : t->rows, DEPTH);
        const bool wraps = done + lead >= extent;
        const int64_t distance = wraps ? span + (lead - extent) * row : lead * row;
        return (wf_panel){(const char *)(at + (uintptr_t)distance), row};
    }
    if (!t->start && span / 2 / pitch > p->length)
        return (wf_panel){first, 0};
    const int64_t next = t->start ? t->start[t->lanes - 1] * row : span;
    return (wf_panel){(const char *)(at + (uintptr_t)(next + done * (pitch - row))), pitch};
}

bool wf_tile_walk_next(wf_tile_walk *w)
{
    const wf_problem *p = w->how->call->problem;
    wf_tile *t = &w->tile;
    if (w->left.begin >= w->left.end)
        return false;
    const wf_piece piece = wf_piece_at(p, w->left.begin, w->left.end);
    const int64_t first = piece.range.begin, left = piece.range.end - first;
    t->rows =
        (int)wf_imin(t->fold > 1 ? left / t->fold : left, wf_imax(w->most_rows, w->least_rows));
    t->done = (int)w->left.begin;
    WF_EACH_OPERAND (operand, p->features & ((1u << WF_INPUTS) - 1))
        t->at[operand] = wf_output_at(p, operand, w->group->first) +
                         wf_row_offset(p, operand, piece.row) + first * t->row[operand];
    w->index = wf_row_offset(p, WF_INDEX_STRIDE, piece.row) + first * t->row[WF_INDEX_STRIDE];
    w->ahead[0] = w->ahead[1] = wf_tile_walk_ahead(w, WF_OPERAND_X, t->at[WF_OPERAND_X], first);
    if (p->bytes[WF_OPERAND_Y])
        w->ahead[1] = wf_tile_walk_ahead(w, WF_OPERAND_Y, t->at[WF_OPERAND_Y], first);
    w->left.begin += (int64_t)t->rows * t->fold;
    return true;
}

wf_panel wf_tile_walk_weights(const wf_tile_walk *w)
{
    const wf_problem *p = w->how->call->problem;
    const int64_t begin = w->left.begin - (int64_t)w->tile.rows * w->tile.fold;
    if (!p->bytes[WF_OPERAND_WEIGHTS])
        return w->ahead[1];
    return wf_tile_walk_ahead(w, WF_OPERAND_WEIGHTS, w->tile.at[WF_OPERAND_WEIGHTS],
                              wf_piece_at(p, begin, w->left.end).range.begin);
}
