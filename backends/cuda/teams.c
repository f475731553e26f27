#include "backends/cuda/teams.h"

#include <stdlib.h>

enum {
    LONG_RUN = 64, /* positions for a thread; a shorter run leaves much of its last tile empty */
    FEW_OUTPUTS = 1024, /* which will have whole blocks */
    LEAST_SPLIT = 32,   /* positions for each thread that repay a partial in scratch memory */
    LONGEST_UNSPLIT = 1 << 20, /* keeps a team's redoing of an undecided output short */
    NARROW = 8,                /* up to this many columns may share a warp with their own lanes */

    /* Lanes that read more of a row spread each load over too many cache lines. Those that read
     * less spend their time merging, and moments most of all. */
    BYTES_A_LANE = 96,
    MOMENTS_A_LANE = 32,

    /* Elements of one or two bytes are read so soon that a lane must take many to repay
     * its task. */
    NARROW_A_LANE = 1024,
    LEAST_NARROW_ROW = 256,

    /* Positions for a lane that tries an undecided output again. */
    ROW_RETRY = 8,
    COLUMN_RETRY = 128,

    LONGEST_TURN = 32,     /* positions */
    BYTES_A_THREAD = 2048, /* in all its turns */

    LONGEST_FOR_A_LANE = 48, /* a longer segment would hold up the other lanes of its warp */
    LONGEST_MIDDLING = 64 * WF_MIDDLING_LANES,
    PIECES_OF_AN_AXIS = 2048
};

_Static_assert(WF_MAX_TURNS <= 32 && WF_MAX_TURNS % WF_MAX_STRANDS == 0, "each turn has a bit");
_Static_assert((int)LONGEST_TURN <= WF_LONGEST_STRAND,
               "a strand's positions are counted in an int");

static int64_t bit_floor(int64_t x)
{
    return x <= 1 ? 1 : INT64_C(1) << wf_top_bit((uint64_t)x);
}

static int64_t clamp(int64_t x, int64_t least, int64_t most)
{
    return wf_imax(least, wf_imin(x, most));
}

static int64_t stride_of(const wf_dim *dim)
{
    return llabs(dim->stride[dim->stride[WF_OPERAND_X] ? WF_OPERAND_X : WF_OPERAND_Y]);
}

/* Of an output; for segments, their mean. */
static int64_t length_of(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return p->offsets ? wf_ceil_div(p->length, l->cuts.segments) : p->length;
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

/* How many neighbouring outputs lie closer together than the positions of one. */
static int64_t columns_of(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t along = stride_of(&p->dim[l->rows_abreast]);
    int64_t columns = 1;
    for (int d = p->reduced; d < p->rank && stride_of(&p->dim[d]) < along && !p->fused; d++)
        columns *= p->dim[d].extent;
    return p->offsets ? l->cuts.unit : columns;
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

/* Positions that a lane should have of a contiguous output. */
static int64_t share_of_a_lane(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t bytes = position_bytes(p);
    if (p->bytes[WF_OPERAND_X] < 4 && p->recipe.state != WF_STATE_PRODUCT && wf_is_dense(p) &&
        length_of(l) >= LEAST_NARROW_ROW)
        return wf_imin(NARROW_A_LANE, length_of(l) / WF_LEAST_VECTOR_LANES(p->bytes[WF_OPERAND_X]));
    if (p->recipe.state == WF_STATE_MOMENTS || p->recipe.state == WF_STATE_STATISTIC)
        return MOMENTS_A_LANE;
    if (p->recipe.state == WF_STATE_PRODUCT && length_of(l) * bytes > BYTES_A_LANE)
        return wf_imax(WF_PRODUCT_TILE_BYTES / bytes, 4);
    return wf_imax(BYTES_A_LANE / bytes, 4);
}

static bool is_narrow(const wf_launch *l)
{
    const int64_t columns = columns_of(l);
    return columns == 1 ||
           (columns <= NARROW && columns * position_bytes(&l->problem) <= WF_SECTOR_BYTES);
}

/* Segments of a middling mean are often many short ones and a few long. Where there are enough,
 * each lane sizes up one, and warps regroup for those that are not short. */
static bool sizes_up_segments(const wf_launch *l, int64_t threads)
{
    return l->problem.offsets && is_narrow(l) && l->problem.outputs >= threads &&
           length_of(l) > LONGEST_FOR_A_LANE && length_of(l) <= LONGEST_MIDDLING;
}

/* Lanes are added until loads fill their sectors, and then only until the GPU is half full. */
static void form_teams(wf_launch *l, int64_t threads)
{
    const wf_problem *p = &l->problem;
    const int64_t length = length_of(l), columns = columns_of(l);
    const bool narrow = is_narrow(l);
    const int64_t useful = wf_bit_ceil(wf_ceil_div(length, share_of_a_lane(l)));
    const int64_t wanted =
        wf_imin(wf_bit_ceil(wf_ceil_div(threads / 2, p->outputs)), bit_floor(length / LEAST_SPLIT));
    const int64_t lanes =
        narrow ? wf_imin(wf_imax(useful, wanted), bit_floor(WF_WARP / columns)) : 1;
    if (sizes_up_segments(l, threads))
        form_warps(&l->teams, columns, 1);
    else if (wanted >= (narrow ? WF_BLOCK_WARPS * lanes : 2))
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

/* Turns spread the cost of finding an output, and give a thread's strands an output each. That
 * leaves fewer teams, which only short outputs repay before the GPU is full several times over. */
static int64_t count_turns(const wf_launch *l, int64_t teams)
{
    const wf_teams *g = &l->teams;
    const wf_problem *p = &l->problem;
    const int64_t waves = wf_ceil_div(wf_ceil_div(p->outputs, g->group), teams);
    const int64_t each = wf_ceil_div(length_of(l), g->lanes);
    if (g->block || g->splits > 1 || p->fused || each > LONGEST_TURN ||
        waves < (each <= 16 ? 2 : 4))
        return 1;
    const int64_t most = clamp(BYTES_A_THREAD / ((each + 1) * position_bytes(p)) / WF_MAX_STRANDS,
                               1, WF_MAX_TURNS / WF_MAX_STRANDS);
    const int64_t rounds = wf_ceil_div(waves, WF_MAX_STRANDS);
    return wf_ceil_div(rounds, wf_ceil_div(rounds, most)) * WF_MAX_STRANDS;
}

static void lay_out_turns(wf_launch *l, int64_t turns)
{
    wf_teams *g = &l->teams;
    const wf_problem *p = &l->problem;

    /* The outermost dimension that leaves few threads idle in the last turn, or the longest. */
    int d = p->reduced;
    for (int other = d + 1; other < p->rank; other++)
        if (p->dim[other].extent >= wf_imin(p->dim[d].extent, 8 * turns))
            d = other;
    g->unit = 1;
    for (int inner = p->reduced; inner < d; inner++)
        g->unit *= p->dim[inner].extent;
    const int64_t grain = d == p->reduced ? g->group : 1;
    g->extent = p->dim[d].extent;
    g->leap = wf_imin(wf_ceil_div(g->extent, turns * grain) * grain, g->extent);
    g->turns = (int)wf_ceil_div(g->extent, g->leap);
    g->seats = p->outputs / g->extent * g->leap;
    g->groups = wf_ceil_div(g->seats, g->group);
    g->output_step = g->leap * g->unit;
    for (int operand = 0; operand <= WF_INDEX_STRIDE; operand++)
        g->step[operand] = g->leap * p->dim[d].stride[operand];
    l->cuts.offset_step = g->leap * l->cuts.offset_bytes;
    l->cuts.leaps =
        p->offsets && g->turns > 1 && g->unit == l->cuts.unit && g->extent == l->cuts.segments;
}

/* A segment stays with its team while that keeps no thread busy for much of the launch. The list of
 * pieces, and the partials of those that share a segment, then fit their room. */
static void choose_cuts(wf_launch *l, int64_t threads)
{
    const wf_teams *g = &l->teams;
    wf_cuts *c = &l->cuts;
    const int64_t length = l->problem.length, mean = length_of(l);
    const bool regroups = !g->block && g->splits == 1 && c->unit < NARROW;
    const int64_t sharers = regroups ? WF_WARP : (int64_t)g->lanes * g->splits;
    const int64_t each = wf_imax(length * c->slices / threads / 4, 4 * LONG_RUN);
    c->most_parked = (int)(l->most_partials / c->slices);
    c->piece = wf_imax(wf_ceil_div(length, PIECES_OF_AN_AXIS),
                       WF_BLOCK * LEAST_SPLIT / wf_imin(c->unit, WF_WARP));
    c->piece =
        c->most_parked > 1 ? wf_imax(c->piece, wf_ceil_div(2 * length, c->most_parked)) : length;
    c->longest =
        wf_imax(wf_imax(wf_imin(each, length) * wf_imin(sharers, length / each + 1), 4 * mean),
                wf_ceil_div(length, WF_MAX_PIECES - PIECES_OF_AN_AXIS));
    const int64_t shared = wf_imax((int64_t)g->lanes * LONGEST_FOR_A_LANE,
                                   sizes_up_segments(l, threads) ? 0 : 2 * mean);
    c->longest_shared = regroups && g->lanes < WF_WARP ? wf_imin(shared, c->longest) : c->longest;
    c->longest_middling = LONGEST_MIDDLING;
    if (g->turns > 1)
        c->longest_shared = wf_imin(c->longest_shared, WF_LONGEST_STRAND);
}

static bool has_vectors(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return wf_is_dense(p) && !l->rows_abreast &&
           p->dim[0].stride[WF_OPERAND_MASK] == p->bytes[WF_OPERAND_MASK];
}

/* It slows warps that come back to a sector for more, and gains nothing beside a second input. */
static bool prefetches(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const wf_teams *g = &l->teams;
    const int64_t abreast = g->lanes > 1 ? g->lanes * g->width : columns_of(l);
    return !l->cuts.leaps && l->rows == 1 && !(p->features & (WF_HAS_Y | WF_HAS_MASK)) &&
           (abreast * p->bytes[WF_OPERAND_X] >= 2 * WF_SECTOR_BYTES || length_of(l) <= 4);
}

int64_t wf_lay_out_teams(wf_launch *l, int resident, bool may_take_turns)
{
    const wf_teams *g = &l->teams;
    const int64_t threads = (int64_t)resident * WF_BLOCK;
    form_teams(l, threads);
    const int teams_a_block = g->block ? 1 : WF_BLOCK_WARPS;
    choose_splits(l, (int64_t)resident * teams_a_block);
    lay_out_turns(l, may_take_turns ? count_turns(l, (int64_t)resident * teams_a_block) : 1);
    l->teams.dense = wf_is_dense(&l->problem) && !(l->problem.features & (WF_FILTERS | WF_HAS_Y));
    l->teams.vectors = has_vectors(l);
    l->teams.prefetches = prefetches(l);
    l->retry_lanes =
        (int)clamp(bit_floor(length_of(l) / (is_narrow(l) ? ROW_RETRY : COLUMN_RETRY)), 1, WF_WARP);
    if (l->problem.offsets)
        choose_cuts(l, threads);
    return wf_ceil_div(g->groups * g->splits, teams_a_block);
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
