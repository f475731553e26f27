#include "backends/cpu/stage.h"

WF_STATIC_ASSERT(WF_STAGE_BYTES / sizeof(float) / 16 <= -INT8_MIN && WF_MAX_ROWS <= -INT8_MIN,
                 "the map kernel counts the narrowest vectors of a tile in bytes");

static bool is_scored(const wf_recipe *r)
{
    return r->state == WF_STATE_EXTREME &&
           (r->term == WF_TERM_LENGTH || r->term == WF_TERM_PRODUCT);
}

bool wf_can_stage(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    const unsigned vectors =
        WF_HAS_COMPONENTS | WF_HAS_X1 | WF_HAS_X2 | WF_HAS_X3 | WF_HAS_Y1 | WF_HAS_Y2 | WF_HAS_Y3;
    if (!wf_has_only(p, WF_PLAIN_TERMS | WF_FILTERS | WF_HAS_Y | WF_HAS_WEIGHTS |
                            WF_HAS_DIFFERENCE | WF_HAS_ABSOLUTE | WF_HAS_CONVERSION |
                            WF_HAS_PIECES | WF_HAS_LONE | vectors))
        return false;
    /* A difference of floats is taken as a float, which cannot hold an integer weight. */
    if (r->difference && r->type == WF_F32 && wf_is_integer(r->stored[WF_STORED_WEIGHTS]))
        return false;
    /* Rounded products of doubles give the extreme's rounding, but not its place. */
    if (is_scored(r) && r->term == WF_TERM_PRODUCT && r->type == WF_F64)
        return p->kind == WF_KIND_REDUCTION && r->finish == WF_FINISH_VALUE && !wf_narrows(r);
    return !is_scored(r) || r->components <= WF_MAX_COMPONENTS;
}

static uint64_t bits_of(wf_type type, double x)
{
    uint64_t held = 0;
    wf_store_float(&held, type, x);
    return wf_load_integer(&held, wf_size_of(type) == 4 ? WF_U32 : WF_U64);
}

/* What x becomes where its position is left out. */
static uint64_t fill_of(const wf_recipe *r)
{
    if (r->state == WF_STATE_INTEGER)
        return r->term == WF_TERM_ZERO ? 1 : wf_combine_identity(r->combine);
    if (r->state != WF_STATE_EXTREME)
        return bits_of(r->type, r->state == WF_STATE_PRODUCT);
    if (!wf_is_float(r->type))
        return wf_flip_integer(wf_identity_key(r), r);
    if (r->minimum)
        return bits_of(r->type, wf_infinity());
    return is_scored(r) && (r->absolute || r->term == WF_TERM_LENGTH)
               ? 0
               : bits_of(r->type, -wf_infinity());
}

/* Plain sums of short integers take them as they are stored. */
static wf_type type_to_fetch(const wf_problem *p, bool ragged)
{
    const wf_recipe *r = &p->recipe;
    const wf_type stored = r->stored[WF_STORED_X];
    const bool sums =
        wf_widens(r) && r->combine == WF_COMBINE_ADD && p->kind != WF_KIND_SCAN &&
        (r->term == WF_TERM_VALUE || (r->term == WF_TERM_SQUARE && wf_is_signed(stored)));
    return sums && !ragged && wf_has_only(p, WF_PLAIN_TERMS | WF_HAS_CONVERSION) ? stored : r->type;
}

void wf_staging_init(wf_staging *s, const wf_problem *p, const wf_cpu_kernels *kernels, bool ragged)
{
    const wf_recipe *r = &p->recipe;
    const wf_type type = type_to_fetch(p, ragged);
    const int size = wf_size_of(type);
    const bool extreme = r->state == WF_STATE_EXTREME;
    wf_recipe *plain = &s->recipe;
    s->p = p;
    s->kernels = kernels;
    s->grain = WF_WIDEST_VECTOR / size;
    s->capacity =
        WF_STAGE_BYTES / (int)wf_imax(wf_imax(size, sizeof(float)), p->bytes[WF_OPERAND_MASK]);
    if (r->state == WF_STATE_STATISTIC && p->bytes[WF_OPERAND_Y] && p->bytes[WF_OPERAND_WEIGHTS])
        s->capacity /= 2; /* they share a panel */
    s->type = type;
    s->converts = type == r->type && p->features & (WF_HAS_CONVERSION | WF_HAS_PIECES);
    s->filters = ragged || p->features & WF_FILTERS;
    s->maps = s->filters || r->difference || r->term == WF_TERM_ONE ||
              (r->absolute && (r->state == WF_STATE_INTEGER || r->state == WF_STATE_PRODUCT ||
                               r->state == WF_STATE_STATISTIC));
    s->subtracts = r->difference && !s->filters && wf_is_float(r->type) && r->components == 1 &&
                   (extreme ? r->finish == WF_FINISH_VALUE && !is_scored(r)
                            : r->state == WF_STATE_SUM && r->term == WF_TERM_SQUARE);
    s->fill = fill_of(r);
    if (!s->maps && size < 4)
        s->capacity = WF_STAGE_BYTES / size;
    *plain = *r;
    plain->type = type;
    /* Squares are in the order of magnitudes. */
    plain->absolute |= extreme && r->term == WF_TERM_SQUARE;
    plain->term = extreme ? WF_TERM_VALUE : r->term == WF_TERM_SQUARE ? WF_TERM_PRODUCT : r->term;
    if (r->state == WF_STATE_INTEGER && (r->difference || r->absolute))
        plain->type = size == 1 ? WF_U8 : size == 4 ? WF_U32 : WF_U64;
    if (r->term == WF_TERM_ONE) { /* a sum of the bytes that say what is kept */
        plain->type = WF_U8;
        plain->term = WF_TERM_VALUE;
    }
    if (is_scored(r)) {
        const bool length = r->term == WF_TERM_LENGTH;
        s->capacity =
            WF_STAGE_BYTES / (int)wf_imax(size * wf_bit_ceil(r->components), sizeof(double));
        s->fill = length       ? r->minimum ? ~WF_HUGE_LENGTH : WF_ZERO_LENGTH
                  : !s->fill   ? 0
                  : r->minimum ? wf_bits_of(wf_infinity())
                               : wf_bits_of(-wf_infinity());
        plain->type = length ? WF_U64 : WF_F64;
        plain->minimum &= !length;
        plain->absolute = false;
    }
}

/* One set of terms on its way. */
typedef struct stager {
    const wf_staging *s;
    const wf_tile *tile;
    wf_stage *room;
    int lanes; /* padded to the grain */
    wf_panel mask;
    int mask_size;
    bool inexact;
} stager;

/* Where elements of `size` bytes lie, from `skip` bytes into those of an operand. */
WF_SPECIALIZED wf_move locate(const stager *g, int operand, int64_t skip, int size, char *room)
{
    const wf_tile *t = g->tile;
    wf_move c = {{room, size, (int64_t)t->lanes * size, (int64_t)g->lanes * size},
                 {(char *)t->at[operand] + skip, t->lane[operand], t->run[operand],
                  t->row[operand] * t->fold},
                 size,
                 t->lanes,
                 t->runs,
                 t->rows,
                 t->start};
    if (c.from.run == c.from.lane * c.lanes) {
        c.lanes *= c.runs;
        c.runs = 1;
    }
    return c;
}

static bool has_dense_rows(const wf_move *c)
{
    return c->runs == 1 && c->from.lane == c->size && !c->start;
}

/* The padding is kept, and is zero. */
static void pad(const stager *g, bool keeps, int size, char *room)
{
    const wf_tile *t = g->tile;
    const int lanes = t->lanes * t->runs;
    if (lanes < g->lanes)
        memset(room + lanes * size, keeps, (size_t)(t->rows * g->lanes - lanes) * (size_t)size);
}

static wf_panel fetch(const stager *g, int operand, int64_t skip, int size, char *room)
{
    const wf_move c = locate(g, operand, skip, size, room);
    if (has_dense_rows(&c) && c.lanes == g->lanes)
        return (wf_panel){c.from.at, c.from.row};
    pad(g, operand == WF_OPERAND_MASK, size, room);
    g->s->kernels->copy(&c);
    return (wf_panel){room, c.to.row};
}

/* Elements of `type`, as those of another. As WF_U8, they say which positions they keep. */
static wf_panel fetch_as(stager *g, int operand, int64_t skip, wf_type type, wf_type as, char *room)
{
    const int size = wf_size_of(type), rows = g->tile->rows;
    const wf_move move = locate(g, operand, skip, size, g->room->spare);
    const wf_panel to = {room, (int64_t)g->lanes * wf_size_of(as)};
    wf_conversion c = {type,
                       as,
                       move.lanes,
                       rows,
                       {move.from.at, move.from.row},
                       {NULL, 0},
                       room,
                       to.pitch,
                       as == WF_U8 && operand != WF_OPERAND_MASK};
    const bool one_row = rows == 1 || (move.lanes == g->lanes && move.from.row == move.to.row);
    if (has_dense_rows(&move) && (one_row || move.lanes >= WF_CONVERSION_CHUNK)) {
        pad(g, as == WF_U8, wf_size_of(as), room);
        if (one_row) {
            c.lanes *= rows;
            c.rows = 1;
            c.ahead.at = (const char *)((uintptr_t)c.from.at + WF_STAGE_BYTES);
        }
    } else {
        pad(g, operand == WF_OPERAND_MASK, size, g->room->spare);
        g->s->kernels->copy(&move);
        c.from.at = g->room->spare;
        c.lanes = g->lanes * rows;
        c.rows = 1;
    }
    g->inexact |= !g->s->kernels->convert(&c);
    return to;
}

/* Component j of x, of y or of the weights, as wf_component gives it. */
static wf_panel fetch_component(stager *g, int operand, int64_t j, wf_type as, char *room)
{
    const wf_problem *p = g->s->p;
    const wf_type type = wf_stored_type(&p->recipe, operand);
    const int size = wf_size_of(type), pitch = g->lanes * wf_size_of(as);
    if (j && p->recipe.lone[operand != WF_OPERAND_X])
        return (wf_panel){memset(room, 0, (size_t)pitch * (size_t)g->tile->rows), pitch};
    const bool apart = j && p->bytes[operand + 1];
    const int64_t skip = apart ? 0 : j * size;
    operand += apart ? (int)j : 0;
    return type == as ? fetch(g, operand, skip, size, room)
                      : fetch_as(g, operand, skip, type, as, room);
}

WF_SPECIALIZED void keep_if(wf_type type, const stager *g, wf_panel from)
{
    const int lanes = g->lanes;
    for (int i = 0; i < g->tile->rows; i++) {
        const char *row = from.at + i * from.pitch;
        uint8_t *keep = g->room->keep + i * lanes;
#pragma omp simd
        for (int k = 0; k < lanes; k++)
            keep[k] &= wf_load_integer(row + k * wf_size_of(type), type) != 0;
    }
}

/* Whether the map kernel cannot see every value that might be NaN. */
static bool skips_apart(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    return r->skip_nan &&
           (r->components > 1 || p->bytes[WF_OPERAND_WEIGHTS] || r->term == WF_TERM_ONE);
}

/* Folds into one mask of bytes the filters that the map kernel cannot apply itself. */
static void find_kept(stager *g)
{
    const wf_problem *p = g->s->p;
    const wf_recipe *r = &p->recipe;
    const wf_tile *t = g->tile;
    const int lanes = g->lanes;
    if (!t->length)
        memset(g->room->keep, 1, (size_t)t->rows * (size_t)lanes);
    for (int i = 0; t->length && i < t->rows; i++) {
        const uint16_t *length = t->length, row = (uint16_t)(t->done + i);
        uint8_t *keep = g->room->keep + i * lanes;
#pragma omp simd
        for (int k = 0; k < lanes; k++)
            keep[k] = row < length[k];
    }
    if (g->mask_size == 1)
        keep_if(WF_U8, g, g->mask);
    else if (g->mask_size)
        keep_if(WF_U32, g, g->mask);
    if (!skips_apart(p))
        return;
    WF_EACH_OPERAND (operand, p->features & (WF_HAS_X | WF_HAS_Y | WF_HAS_WEIGHTS)) {
        const bool lone = operand == WF_OPERAND_WEIGHTS || r->lone[operand != WF_OPERAND_X];
        const int64_t components = !wf_is_float(wf_stored_type(r, operand)) ? 0
                                   : lone                                   ? 1
                                                                            : r->components;
        for (int64_t j = 0; j < components; j++)
            keep_if(WF_U8, g, fetch_component(g, operand, j, WF_U8, g->room->x));
    }
}

/* What find_kept makes serves a tile's later sets too. */
static void fetch_filters(stager *g, bool first_set)
{
    const wf_problem *p = g->s->p;
    const int size = (int)p->bytes[WF_OPERAND_MASK];
    const bool narrows = g->s->converts && size > 1;
    const bool folded = g->tile->length || (!narrows && size > wf_size_of(p->recipe.type)) ||
                        skips_apart(p) || p->recipe.term == WF_TERM_ONE;
    char *room = !g->s->converts ? g->room->spare : folded ? g->room->y : (char *)g->room->keep;
    if (size && (first_set || !folded)) {
        g->mask =
            narrows ? fetch_as(g, WF_OPERAND_MASK, 0, p->recipe.stored[WF_STORED_MASK], WF_U8, room)
                    : fetch(g, WF_OPERAND_MASK, 0, size, room);
        g->mask_size = narrows ? 1 : size;
    }
    if (folded) {
        if (first_set)
            find_kept(g);
        g->mask = (wf_panel){(const char *)g->room->keep, g->lanes};
        g->mask_size = 1;
    }
}

/* Component j of x, or of x - y, goes to *x, which may lie in `room`. Any other
 * operand goes to *y. If `*absolute` is left set, the kernel is to take absolute values. */
static int64_t stage_factors(stager *g, int64_t j, bool counts, char *room, wf_panel *x,
                             wf_panel *y, bool *absolute)
{
    const wf_problem *p = g->s->p;
    const wf_recipe *r = &p->recipe;
    const wf_tile *t = g->tile;
    const bool product = r->term == WF_TERM_PRODUCT;
    const int64_t part = r->complex_result && r->components > 1 ? t->part : 0;
    const bool statistic = r->state == WF_STATE_STATISTIC;
    const bool keeps_y = product || (statistic && p->bytes[WF_OPERAND_Y] && !r->difference);
    j = product && r->lone[1] ? part : j;
    const bool negate = product && j == 1 && part == r->conjugate;
    *x = fetch_component(g, WF_OPERAND_X, r->term == WF_TERM_VALUE ? part : j, g->s->type, room);
    *y = (wf_panel){NULL, 0};
    if (p->bytes[WF_OPERAND_Y])
        *y = fetch_component(g, WF_OPERAND_Y, product ? j ^ part : j, r->type, g->room->y);
    if (!g->s->maps && !negate)
        return 0;
    const bool filters_y = keeps_y && g->s->filters;
    const wf_mapping m = {r->type,
                          g->lanes,
                          t->rows,
                          *x,
                          *y,
                          g->mask,
                          g->mask_size,
                          r->skip_nan && r->components == 1,
                          r->difference,
                          *absolute && !product,
                          negate,
                          {is_scored(r) ? fill_of(r) : g->s->fill,
                           wf_is_float(r->type) ? bits_of(r->type, !statistic) : 1},
                          {room, filters_y ? g->room->y : NULL},
                          counts && t->counts ? t->dropped : NULL,
                          t->left_out};
    const int64_t pitch = (int64_t)g->lanes * wf_size_of(r->type);
    *absolute &= product;
    *x = (wf_panel){room, pitch};
    if (filters_y || !keeps_y)
        *y = (wf_panel){keeps_y ? g->room->y : NULL, pitch};
    const int64_t dropped = g->s->kernels->map(&m);
    return counts ? dropped : 0;
}

/* Those that have an operand of their own. */
static wf_panel stage_weights(stager *g)
{
    const wf_problem *p = g->s->p;
    char *room = g->room->y + (p->bytes[WF_OPERAND_Y] ? WF_STAGE_BYTES / 2 : 0);
    const wf_panel weights = fetch_component(g, WF_OPERAND_WEIGHTS, 0, p->recipe.type, room);
    if (!g->s->filters)
        return weights;
    g->s->kernels->map(&(wf_mapping){.type = p->recipe.type,
                                     .lanes = g->lanes,
                                     .rows = g->tile->rows,
                                     .x = weights,
                                     .mask = g->mask,
                                     .mask_size = g->mask_size,
                                     .to = {room}});
    return (wf_panel){room, (int64_t)g->lanes * wf_size_of(p->recipe.type)};
}

void wf_name_operands(const wf_recipe *r, wf_panel y, wf_panel weights, wf_panels *panels)
{
    const wf_panel none = {NULL, 0};
    panels->y = r->reads_y && !r->difference ? y : r->term == WF_TERM_SQUARE ? panels->x : none;
    panels->w = !r->weighted ? none : wf_weights_operand(r) == WF_OPERAND_Y ? y : weights;
}

static void score(const stager *g, const wf_panel *from, wf_panels *panels)
{
    const int lanes = panels->lanes;
    panels->lanes = g->lanes;
    g->s->kernels->score(&g->s->p->recipe, from, panels, g->room->spare);
    panels->lanes = lanes;
    panels->x = (wf_panel){g->room->spare, g->lanes * (int64_t)sizeof(double)};
    panels->y.at = NULL;
}

/* The panels hold the first component, or the two factors. */
static void stage_scores(stager *g, wf_panels *panels)
{
    const wf_recipe *r = &g->s->p->recipe;
    const int rows = g->tile->rows, bytes = g->lanes * rows * wf_size_of(r->type);
    wf_panel from[WF_MAX_COMPONENTS + 1];
    WF_ASSERT(bytes * r->components <= WF_STAGE_BYTES);
    from[0] = panels->x;
    from[1] = panels->y;
    for (int64_t j = 1; j < r->components; j++)
        stage_factors(g, j, false, g->room->x + j * bytes, from + j, from + j + 1,
                      &panels->absolute);
    score(g, from, panels);
}

/* Whether whole vectors, which need no map, follow each other at this stride. */
static bool is_packed(const stager *g, const int64_t *stride)
{
    const wf_problem *p = g->s->p;
    const int64_t components = p->recipe.components;
    return is_scored(&p->recipe) && components > 1 && components <= WF_MOST_PACKED &&
           wf_has_only(p, WF_PLAIN_TERMS | WF_HAS_COMPONENTS) && !g->tile->start &&
           stride[WF_OPERAND_X] == components * wf_size_of(p->recipe.type);
}

/* Fetches each component as if it were a lane, or else a row. */
static void stage_packed(const stager *g, bool as_lanes, wf_panels *panels)
{
    const wf_recipe *r = &g->s->p->recipe;
    const int components = (int)r->components, size = wf_size_of(r->type);
    const int64_t step[WF_INPUTS] = {[WF_OPERAND_X] = size};
    wf_panel from[WF_MOST_PACKED];
    wf_tile reals = *g->tile;
    stager split = *g;
    split.tile = &reals;
    if (as_lanes) {
        reals.lane = step;
        reals.lanes *= components;
        split.lanes *= components;
    } else {
        reals.row = step;
        reals.rows *= components;
    }
    panels->x = fetch(&split, WF_OPERAND_X, 0, size, g->room->x);
    for (int j = 0; j < components; j++)
        from[j] = (wf_panel){panels->x.at + j * panels->x.pitch, components * panels->x.pitch};
    score(g, as_lanes ? NULL : from, panels);
}

int64_t wf_stage_tile(const wf_staging *s, const wf_tile *tile, int64_t j, wf_stage *room,
                      wf_panels *panels)
{
    const wf_recipe *r = &s->p->recipe;
    const int lanes = (tile->lanes * tile->runs + s->grain - 1) & -s->grain;
    stager g = {s, tile, room, lanes, {NULL, 0}, 0, false};
    if (s->filters || r->term == WF_TERM_ONE)
        fetch_filters(&g, j == 0);
    panels->type = s->recipe.type;
    panels->lanes = tile->lanes * tile->runs;
    panels->rows = tile->rows;
    panels->absolute = s->recipe.absolute;
    panels->w = (wf_panel){NULL, 0};
    panels->inexact = false;
    panels->subtracts = tile->may_subtract && s->subtracts;
    if (r->term == WF_TERM_ONE) {
        panels->x = g.mask;
        panels->y = (wf_panel){NULL, 0};
        return 0;
    }
    if (is_packed(&g, tile->lane) || (tile->fold == 1 && is_packed(&g, tile->row))) {
        stage_packed(&g, is_packed(&g, tile->lane), panels);
        return 0;
    }
    if (panels->subtracts) {
        panels->x = fetch_component(&g, WF_OPERAND_X, 0, r->type, room->x);
        panels->y = fetch_component(&g, WF_OPERAND_Y, 0, r->type, room->y);
        return 0;
    }
    const int64_t dropped =
        stage_factors(&g, j, j == 0, room->x, &panels->x, &panels->y, &panels->absolute);
    if (r->state == WF_STATE_STATISTIC) {
        wf_name_operands(r, panels->y,
                         s->p->bytes[WF_OPERAND_WEIGHTS] ? stage_weights(&g) : panels->y, panels);
        panels->inexact = g.inexact;
    } else if (is_scored(r)) {
        stage_scores(&g, panels);
    } else if (r->term == WF_TERM_SQUARE && r->state != WF_STATE_EXTREME) {
        panels->y = panels->x;
    }
    return dropped;
}

bool wf_unstage_key(const wf_staging *s, wf_extreme *e)
{
    const wf_recipe *r = &s->p->recipe;
    const int64_t index = e->index;
    if (r->term == WF_TERM_VALUE)
        return true;
    if (r->term != WF_TERM_LENGTH) {
        const double x = wf_float_of_key(e->high, r->minimum);
        /* Each magnitude stands for its square. */
        *e = wf_key_of_product(x, r->term == WF_TERM_SQUARE ? x : 1, 0, r->minimum);
    } else {
        const uint64_t key = r->minimum ? ~e->high : e->high;
        const uint64_t fraction = key & ((UINT64_C(1) << WF_FRACTION_BITS) - 1);
        const double mantissa = e->high == WF_NAN_KEY   ? wf_nan()
                                : key == WF_ZERO_LENGTH ? 0
                                                        : wf_double_of(fraction | wf_bits_of(1));
        if (key == WF_HUGE_LENGTH)
            return false;
        *e = wf_key_of_product(mantissa, 1, (int)(key >> WF_FRACTION_BITS) - WF_LENGTH_BIAS,
                               r->minimum);
    }
    e->index = index;
    return true;
}
