#include "backends/cuda/turns.h"

#include "backends/cuda/shape.h"

enum {
    POSITIONS_A_THREAD = 4096, /* in all its turns */

    /* A run that is shorter than this fills a tile too little, unless its vectors take most of one.
     * So does a run of few bytes. */
    LEAST_SHORT = 16,
    LONGEST_TINY = 24,
    MOST_TINY_BYTES = 64
};

_Static_assert(WF_MAX_TURNS <= 32 && WF_MAX_TURNS % WF_MAX_STRANDS == 0, "each turn has a bit");
_Static_assert((int)LONGEST_TINY <= WF_LONGEST_STRAND, "only a segment may be postponed");

static const int inputs[] = {WF_OPERAND_X, WF_OPERAND_Y, WF_OPERAND_MASK};
enum { INPUTS = sizeof inputs / sizeof *inputs };

/* The elements from the last multiple of `width` of them up to an operand's first. */
static int64_t phase_of(const wf_problem *p, int operand, int64_t width)
{
    return (int64_t)((uintptr_t)p->base[operand] / p->bytes[operand] % width);
}

/* Whether every run of every input starts and ends with a group of so many elements. */
static bool is_whole(const wf_problem *p, int64_t width)
{
    bool whole = !p->offsets && (p->dim[0].extent | p->first | p->length) % width == 0;
    for (const int *operand = inputs; operand < inputs + INPUTS; operand++) {
        const int64_t bytes = p->bytes[*operand];
        whole &= !bytes || phase_of(p, *operand, width) == 0;
        for (int d = 1; d < p->rank && bytes; d++)
            whole &= p->dim[d].stride[*operand] / bytes % width == 0;
    }
    return whole;
}

/* Whether an input's elements lie as those of x do. */
static bool lies_like_x(const wf_problem *p, int operand, int64_t width)
{
    bool alike = phase_of(p, operand, width) == phase_of(p, WF_OPERAND_X, width);
    for (int d = 1; d < p->rank; d++)
        alike &= p->dim[d].stride[operand] / p->bytes[operand] ==
                 p->dim[d].stride[WF_OPERAND_X] / p->bytes[WF_OPERAND_X];
    return alike;
}

/* Vectors may cover any run that starts and ends with one. Otherwise they bring strays, which must
 * be the view's own elements. So x must have no gaps, and the other inputs must lie as it does. */
void wf_find_vectors(wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t bytes = p->bytes[WF_OPERAND_X], width = WF_LOAD_BYTES / bytes;
    if (p->recipe.components > 1 || p->fused || !p->length)
        return;
    l->teams.aligned = is_whole(p, WF_QUAD);
    if (length_of(l) < width * l->rows)
        return;
    const bool whole = is_whole(p, width);
    bool alike = true;
    for (int k = 0; k < INPUTS; k++)
        alike &= !p->bytes[inputs[k]] || lies_like_x(p, inputs[k], width);
    int64_t span = bytes;
    for (int d = 0; d < p->rank && alike; d++) {
        const wf_dim *dim = &p->dim[d];
        if (dim->extent == 1 || !dim->stride[WF_OPERAND_X])
            continue;
        alike = dim->stride[WF_OPERAND_X] == span;
        span *= dim->extent;
    }
    const uintptr_t first = (uintptr_t)p->base[WF_OPERAND_X], rest = WF_LOAD_BYTES - 1;
    l->teams.first_vector = whole ? 0 : (first + rest) & ~rest;
    l->teams.vectors_end = whole ? UINTPTR_MAX : alike ? (first + span) & ~rest : 0;
}

static bool is_tiny(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t run = length_of(l) / l->rows;
    const int64_t bytes = run * (p->bytes[WF_OPERAND_X] + p->bytes[WF_OPERAND_Y]);
    if (l->teams.lanes > 1 || p->length > UINT32_MAX) /* where a strand begins */
        return false;
    if (p->recipe.state == WF_STATE_PRODUCT)
        return l->rows == 1 && run <= (columns_of(l) > 1 ? WF_LONGEST_STRAND : LONGEST_TINY);
    if (bytes <= MOST_TINY_BYTES)
        return run <= LONGEST_TINY;
    return run < LEAST_SHORT &&
           !(l->teams.vectors_end && run > 2 * WF_QUAD && bytes <= WF_TILE_BYTES);
}

/* Strands take any stride, but may leave a segment to a walk that does not. */
static bool is_within_limits(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    for (int k = 0; k < INPUTS && (p->offsets || !is_tiny(l)); k++)
        if (llabs(p->dim[0].stride[inputs[k]]) > INT32_MAX)
            return false;
    return !p->fused && p->reduced <= WF_MOST_SHORT_DIMS &&
           (p->offsets ? l->cuts.longest : p->length) <= WF_LONGEST_SHORT_RUN;
}

/* Turns spread the cost of finding an output. There are so many that blocks come in whole waves. */
static int64_t count_turns(const wf_launch *l, int64_t warps)
{
    const wf_teams *g = &l->teams;
    const int64_t waves = wf_ceil_div(wf_ceil_div(l->problem.outputs, g->group), warps);
    const int64_t most = clamp(POSITIONS_A_THREAD / (length_of(l) / g->lanes + 1), 1, WF_MAX_TURNS);
    const int64_t strands = is_tiny(l) && waves > 1 ? WF_MAX_STRANDS : 1;
    return wf_ceil_div(waves, wf_ceil_div(waves, most) * strands) * strands;
}

/* It slows warps that come back to a sector for more, and gains nothing beside a second input. */
static bool prefetches(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return l->rows == 1 && !(p->features & (WF_HAS_Y | WF_HAS_MASK)) &&
           (columns_of(l) * wf_imax(p->bytes[WF_OPERAND_X], 4) >= 2 * WF_SECTOR_BYTES ||
            length_of(l) <= WF_QUAD);
}

/* A thread's turns lie far apart, so a hard part of the data is shared among many. */
void wf_lay_out_turns(wf_launch *l, int64_t warps)
{
    wf_teams *g = &l->teams;
    const wf_problem *p = &l->problem;
    const int64_t turns = count_turns(l, warps);

    /* The outermost dimension that leaves few threads idle in the last turn, or the longest. */
    int d = p->reduced;
    for (int other = d + 1; other < p->rank; other++)
        if (p->dim[other].extent >= wf_imin(p->dim[d].extent, 8 * turns))
            d = other;
    const int64_t extent = p->dim[d].extent;
    int64_t unit = 1, leap = wf_ceil_div(extent, turns);
    for (int inner = p->reduced; inner < d; inner++)
        unit *= p->dim[inner].extent;
    const int64_t grain = wf_imax(g->group / (unit & -unit), 1);
    if (leap >= 8 * grain) /* so that each turn is aligned as the first is */
        leap = wf_ceil_div(leap, grain) * grain;
    const int64_t seats = p->outputs / extent * leap;
    if (seats > INT32_MAX || !is_within_limits(l))
        return;

    g->turns = (int)wf_ceil_div(extent, leap);
    g->seats = seats, g->leap = leap, g->extent = extent, g->unit = unit;
    g->output_step = leap * unit;
    for (int operand = 0; operand <= WF_INDEX_STRIDE; operand++)
        g->step[operand] = leap * p->dim[d].stride[operand];
    for (int k = 0; k < INPUTS; k++)
        g->stride[inputs[k]] = (int)p->dim[0].stride[inputs[k]];
    if (p->offsets && g->turns > 1 && unit == l->cuts.unit && extent == l->cuts.segments)
        l->cuts.offset_step = leap * l->cuts.offset_bytes;
    g->tiny = is_tiny(l);
    g->prefetches = prefetches(l);
}
