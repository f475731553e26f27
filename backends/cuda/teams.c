#include "backends/cuda/teams.h"

#include "backends/cuda/shape.h"
#include "backends/cuda/turns.h"

enum {
    LONG_RUN = 64, /* positions for a thread; a shorter run leaves much of its last tile empty */
    FEW_OUTPUTS = 1024, /* which will have whole blocks */
    LEAST_SPLIT = 32,   /* positions for each thread that repay a partial in scratch memory */
    LONGEST_UNSPLIT = 1 << 20, /* keeps a team's redoing of an undecided output short */
    NARROW = 8,                /* up to this many columns may share a warp with their own lanes */

    /* Lanes that read more of a row spread each load over too many cache lines, unless they read it
     * in vectors. Those that read less spend their time merging. */
    WORDS_A_LANE = 32,
    FACTOR_BYTES_A_LANE = 192,

    /* The bytes of a row that is read in vectors. */
    LEAST_FOR_TWO = 224,
    LEAST_OF_X_FOR_TWO = WF_TILE_BYTES + WF_LOAD_BYTES,
    LEAST_FOR_FOUR = 896,
    LEAST_A_LANE = 512,

    /* Elements of one or two bytes stay packed outside turns, so more of them are in flight. That
     * repays a task for each row from this length on. */
    LEAST_PACKED_ROW = 1500,
    PACKED_A_LANE = 1024,

    /* Positions for a lane that tries an undecided output again. */
    ROW_RETRY = 8,
    COLUMN_RETRY = 128,
    CREW_RETRY = 16,

    LONGEST_FOR_A_LANE = 160, /* a longer segment would hold up the other lanes of its warp */
    MIDDLING_A_LANE = 64,
    PIECES_OF_AN_AXIS = 2048
};

static int64_t bit_floor(int64_t x)
{
    return x <= 1 ? 1 : INT64_C(1) << wf_top_bit((uint64_t)x);
}

static void move_dim(wf_problem *p, int from, int to)
{
    const wf_dim moved = p->dim[from];
    for (; from > to; from--)
        p->dim[from] = p->dim[from - 1];
    for (; from < to; from++)
        p->dim[from] = p->dim[from + 1];
    p->dim[to] = moved;
}

/* Tiles run along the dimension that fills them best. Lanes share the innermost one: along it, or
 * else by taking a row each. */
static void order_reduced(wf_launch *l)
{
    wf_problem *p = &l->problem;
    const int64_t lanes =
        clamp(p->length / LEAST_SPLIT, 1, p->outputs < FEW_OUTPUTS ? WF_BLOCK : WF_WARP);
    int64_t longest = p->dim[0].extent / lanes;
    int best = 0;
    for (int d = 1; d < p->reduced && longest < LONG_RUN; d++)
        if (p->dim[d].extent > longest)
            longest = p->dim[best = d].extent;
    move_dim(p, best, 0);
    for (int d = 2; d < p->reduced; d++)
        if (stride_of(&p->dim[d]) < stride_of(&p->dim[1]))
            move_dim(p, d, 1);
    l->rows_abreast = p->reduced > 1 && stride_of(&p->dim[1]) < stride_of(&p->dim[0]);
}

/* Outputs that read the same elements come first, and segments go where they lie in memory. */
static void order_kept(wf_launch *l)
{
    wf_problem *p = &l->problem;
    const int first = p->reduced + (p->offsets != NULL);
    for (int d = first + 1; d < p->rank; d++)
        if (!stride_of(&p->dim[d]))
            move_dim(p, d, first);
    if (!p->offsets)
        return;
    const int64_t segments = p->dim[1].extent;
    int to = 1;
    l->cuts = (wf_cuts){.segments = segments,
                        .slices = p->outputs / segments,
                        .unit = 1,
                        .offset_bytes = wf_size_of(p->offset_type),
                        .last_offset =
                            p->offset_type == WF_I32 ? wf_imin(p->length, INT32_MAX) : p->length};
    while (to + 1 < p->rank && stride_of(&p->dim[to + 1]) < stride_of(p->dim))
        l->cuts.unit *= p->dim[++to].extent;
    move_dim(p, 1, to);
}

void wf_order_dimensions(wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const bool ordered = p->recipe.state == WF_STATE_PRODUCT;
    if (!ordered)
        order_reduced(l);
    order_kept(l);
    for (int d = 1; d < p->reduced; d++)
        l->rows *= p->dim[d].extent;
    l->run = ordered ? (wf_range){p->first, p->first + p->length} : (wf_range){0, p->dim[0].extent};
}

static int64_t position_bytes(const wf_problem *p)
{
    return wf_imax(p->bytes[WF_OPERAND_X], 4);
}

static void form_warps(wf_teams *g, int64_t width, int64_t lanes)
{
    g->block = false;
    g->lanes = (int)lanes;
    g->width = lanes == 1 ? WF_WARP : (int)width;
    g->group = WF_WARP / (g->width * g->lanes) * g->width;
}

/* A product's lanes must be a node of its tree. */
static void form_blocks(wf_launch *l, int64_t outputs, int64_t columns, int64_t lanes)
{
    wf_teams *g = &l->teams;
    g->block = true;
    g->width = g->group =
        (int)wf_imin(outputs, WF_BLOCK / wf_imin(lanes, WF_BLOCK / wf_imin(columns, WF_WARP)));
    g->lanes = WF_BLOCK / g->width;
    if (l->problem.recipe.state == WF_STATE_PRODUCT)
        g->lanes = (int)bit_floor(g->lanes);
}

static bool has_packed_rows(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return p->bytes[WF_OPERAND_X] < 4 && p->recipe.state != WF_STATE_PRODUCT && wf_is_dense(p) &&
           length_of(l) / l->rows >= LEAST_PACKED_ROW;
}

/* A lone lane takes half a sector with each vector, so a second one soon pays, and so do four. They
 * pay later where partials have more sums to merge. */
static int64_t lanes_for_vectors(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const wf_recipe *r = &p->recipe;
    int64_t bytes = length_of(l) * (p->bytes[WF_OPERAND_X] + p->bytes[WF_OPERAND_Y]);
    if (r->state == WF_STATE_MOMENTS ||
        (r->state == WF_STATE_STATISTIC && r->finish != WF_FINISH_MEAN && r->type != WF_F32))
        bytes /= 2;
    else if (length_of(l) * p->bytes[WF_OPERAND_X] >= LEAST_OF_X_FOR_TWO)
        bytes = wf_imax(bytes, LEAST_FOR_TWO);
    return bytes < LEAST_FOR_TWO    ? 1
           : bytes < LEAST_FOR_FOUR ? 2
                                    : wf_imax(bit_floor(bytes / LEAST_A_LANE), 4);
}

/* How many would share a contiguous output best. */
static int64_t useful_lanes(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t length = length_of(l);
    int64_t share = WORDS_A_LANE << (wf_size_of(p->recipe.type) > 4 || columns_of(l) > 1);
    if (p->recipe.state == WF_STATE_PRODUCT)
        share = wf_ceil_div(FACTOR_BYTES_A_LANE, position_bytes(p));
    else if (has_packed_rows(l))
        share = wf_imin(PACKED_A_LANE, length / WF_LEAST_VECTOR_LANES);
    else if (l->teams.vectors_end)
        return lanes_for_vectors(l);
    return wf_bit_ceil(wf_ceil_div(length, share));
}

static bool is_narrow(const wf_launch *l)
{
    const int64_t columns = columns_of(l);
    return columns == 1 ||
           (columns <= NARROW && columns * position_bytes(&l->problem) <= WF_SECTOR_BYTES);
}

void wf_choose_retries(wf_launch *l)
{
    l->crew_lanes = (int)clamp(bit_floor(length_of(l) / CREW_RETRY), 1, WF_WARP);
    l->retry_lanes =
        (int)clamp(bit_floor(length_of(l) / (is_narrow(l) ? ROW_RETRY : COLUMN_RETRY)), 1, WF_WARP);
}

/* Lanes are added until loads fill their sectors, and then only until the GPU is half full. */
static void form_teams(wf_launch *l, int64_t threads)
{
    const wf_problem *p = &l->problem;
    const int64_t length = length_of(l), columns = columns_of(l);
    const bool narrow = is_narrow(l);
    const int64_t useful = useful_lanes(l);
    const int64_t wanted =
        wf_imin(wf_bit_ceil(wf_ceil_div(threads / 2, p->outputs)), bit_floor(length / LEAST_SPLIT));
    const int64_t lanes =
        narrow ? wf_imin(wf_imax(useful, wanted), bit_floor(WF_WARP / columns)) : 1;
    if (wanted >= (narrow ? WF_BLOCK_WARPS * lanes : 2))
        form_blocks(l, p->outputs, columns, narrow ? WF_BLOCK : wanted);
    else
        form_warps(&l->teams, columns, lanes);
}

/* One wave, since each further task costs a team some microseconds. */
static void choose_splits(wf_launch *l, int64_t teams)
{
    wf_teams *g = &l->teams;
    const wf_problem *p = &l->problem;
    const int64_t groups = wf_ceil_div(p->outputs, g->group), length = length_of(l);
    int64_t splits = wf_imax(teams / groups, wf_ceil_div(length, LONGEST_UNSPLIT));
    splits = wf_imin(splits, length / ((int64_t)g->lanes * LEAST_SPLIT));
    splits = wf_imin(splits, l->most_partials / p->outputs);

    /* Teams that share rows get as many each. A product's nodes are powers of two. */
    const int64_t sharers = l->rows_abreast ? g->lanes : 1;
    if (p->recipe.state == WF_STATE_PRODUCT && !p->offsets && splits > 1)
        splits =
            wf_ceil_div(length, g->lanes * wf_bit_ceil(wf_ceil_div(length, splits * g->lanes)));
    else if (l->rows > 1 && splits * sharers > l->rows)
        splits = wf_ceil_div(splits * sharers / l->rows * l->rows, sharers);
    g->splits = (int)wf_imax(splits, 1);
}

/* A segment stays with its team while that keeps no thread busy for much of the launch. The list of
 * pieces, and the partials of those that share a segment, then fit their room. */
static void choose_cuts(wf_launch *l, int64_t threads)
{
    const wf_teams *g = &l->teams;
    wf_cuts *c = &l->cuts;
    const int64_t length = l->problem.length, mean = length_of(l);
    c->regroups = !g->block && g->splits == 1 && c->unit < NARROW;
    const int64_t sharers = c->regroups ? WF_WARP : (int64_t)g->lanes * g->splits;
    const int64_t each = wf_imax(length * c->slices / threads / 4, 4 * LONG_RUN);
    c->most_parked = (int)(l->most_partials / c->slices);
    c->piece = wf_imax(wf_ceil_div(length, PIECES_OF_AN_AXIS),
                       WF_BLOCK * LEAST_SPLIT / wf_imin(c->unit, WF_WARP));
    c->piece =
        c->most_parked > 1 ? wf_imax(c->piece, wf_ceil_div(2 * length, c->most_parked)) : length;
    c->longest =
        wf_imax(wf_imax(wf_imin(each, length) * wf_imin(sharers, length / each + 1), 4 * mean),
                wf_ceil_div(length, WF_MAX_PIECES - PIECES_OF_AN_AXIS));
    const int64_t shared = wf_imax((int64_t)g->lanes * LONGEST_FOR_A_LANE, 4 * mean);
    c->longest_shared =
        c->regroups && g->lanes < WF_WARP ? wf_imin(shared, c->longest) : c->longest;
    c->middling_lanes = (int)wf_imin((int64_t)g->lanes * WF_MIDDLING_LANES, WF_WARP);
    c->longest_middling = (int64_t)c->middling_lanes * MIDDLING_A_LANE;
    c->grade_shift = (int)clamp(wf_top_bit((uint64_t)c->longest_shared | 1) - WF_GRADE_BITS, 0, 31);
}

static bool has_vectors(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return wf_is_dense(p) && !l->rows_abreast &&
           p->dim[0].stride[WF_OPERAND_MASK] == p->bytes[WF_OPERAND_MASK];
}

int64_t wf_lay_out_teams(wf_launch *l, int resident, bool may_take_turns)
{
    wf_teams *g = &l->teams;
    const wf_problem *p = &l->problem;
    const int64_t threads = (int64_t)resident * WF_BLOCK;
    may_take_turns &= !has_packed_rows(l);
    g->dense = wf_is_dense(p) && !(p->features & (WF_FILTERS | WF_HAS_Y));
    g->vectors = has_vectors(l);
    if (may_take_turns && g->vectors)
        wf_find_vectors(l);
    form_teams(l, threads);
    const int teams_a_block = g->block ? 1 : WF_BLOCK_WARPS;
    choose_splits(l, (int64_t)resident * teams_a_block);
    if (p->offsets)
        choose_cuts(l, threads);
    g->seats = p->outputs;
    if (may_take_turns && !g->block && g->splits == 1)
        wf_lay_out_turns(l, (int64_t)resident * WF_BLOCK_WARPS);
    g->groups = wf_ceil_div(g->seats, g->group);
    return wf_ceil_div(g->groups * g->splits, g->turns ? WF_TURNS_BLOCK / WF_WARP : teams_a_block);
}

int64_t wf_lay_out_pieces(wf_launch *l, int resident)
{
    wf_teams *g = &l->teams;
    form_blocks(l, l->cuts.slices, l->cuts.unit, WF_BLOCK);
    g->takes_pieces = true;
    g->groups = wf_ceil_div(l->cuts.slices, g->group);
    return wf_imin(
        resident,
        wf_imin(wf_ceil_div(l->problem.length, wf_imin(l->cuts.piece, l->cuts.longest)), resident) *
            wf_imin(g->groups, resident));
}
