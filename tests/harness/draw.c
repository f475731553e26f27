#include "tests/harness/draw.h"

enum {
    MOST_ACCUMULATORS = 600,      /* each takes over a kilobyte */
    MOST_BINS = 5000,             /* past what a GPU's block can cache */
    MOST_ORACLE_VISITS = 1 << 19, /* it looks at every position for each bin */
    MOST_FEW = 70                 /* a short side of a shape reaches just past two warps */
};

bool next_combination(test_case *c)
{
    if ((int)++c->type <= LAST_TYPE)
        return true;
    c->type = WF_F32;
    if ((int)++c->map < MAPS)
        return true;
    c->map = WF_MAP_NONE;
    return (int)++c->op < OPS;
}

bool next_operation(test_case *c)
{
    while (next_combination(c))
        if (case_is_supported(c))
            return true;
    return false;
}

wf_op draw_adding_op(rng *r)
{
    wf_op op;
    do
        op = (wf_op)below(r, OPS);
    while (!op_sums(op));
    return op;
}

/* Mostly one of those that a batch takes from a single read. */
static wf_op draw_summary_op(rng *r)
{
    static const wf_op ops[] = {WF_MIN, WF_MAX, WF_MEAN, WF_STD,  WF_MIN,   WF_MAX,    WF_MEAN,
                                WF_VAR, WF_SUM, WF_NRM2, WF_ASUM, WF_SUMSQ, WF_MAXABS, WF_COUNT};
    return one_in(r, 12) ? (wf_op)below(r, OPS) : PICK(r, ops);
}

void draw_operation(test_case *c, rng *r)
{
    static const wf_type float_types[] = {WF_F32, WF_F64, WF_F32, WF_F64, WF_F16, WF_BF16};
    /* Floating-point sums have the most ways to go wrong. */
    const bool floats = one_in(r, 2);
    const bool sums = one_in(r, 2);
    const bool plain = one_in(r, 2);
    do {
        c->y_type = c->weight_type = WF_TYPE_DEFAULT;
        c->op = sums ? draw_adding_op(r) : (wf_op)below(r, OPS);
        c->map = plain ? WF_MAP_NONE : (wf_map)below(r, MAPS);
        c->type = (wf_type)between(r, 1, LAST_TYPE);
        if (floats)
            c->type = PICK(r, float_types);
    } while (!case_is_supported(c));
    draw_operands(c, r);
}

/* The first of a few draws that the case supports, or else zero. */
static void draw_type_of(test_case *c, wf_type *operand, rng *r)
{
    for (int tries = 0; tries < 8; tries++) {
        *operand = (wf_type)between(r, 1, one_in(r, 3) ? WF_F64 : LAST_TYPE);
        if (case_is_supported(c))
            return;
    }
    *operand = WF_TYPE_DEFAULT;
}

void draw_operands(test_case *c, rng *r)
{
    if ((case_takes_y(c) || c->op == WF_COUNT) && one_in(r, 3))
        draw_type_of(c, &c->y_type, r);
    if (case_takes_weights(c) && one_in(r, 2))
        draw_type_of(c, &c->weight_type, r);
}

void draw_out_type(test_case *c, rng *r)
{
    const wf_type narrow = is_half(c->type) && !one_in(r, 4) ? c->type : WF_F32;
    c->wide = case_can_widen(c) && one_in(r, 3);
    c->narrow = narrow;
    if (c->wide || !case_can_narrow(c, narrow) || !one_in(r, is_half(narrow) ? 2 : 6))
        c->narrow = WF_TYPE_DEFAULT;
}

void draw_data(test_case *c, rng *r)
{
    c->pattern = (pattern)below(r, PATTERNS);
    if (c->op == WF_PROD && !one_in(r, 3))
        c->pattern = DATA_BALANCED;
    else if (op_sums(c->op) == 1 && one_in(r, 5))
        c->pattern = one_in(r, 2) ? DATA_TIE : DATA_NEAR_TIE;
    else if (op_sums(c->op) == 2 && one_in(r, 5))
        c->pattern = DATA_STEERED;
    if (c->weight_type)
        c->weighting = (weighting)below(r, WEIGHTINGS);
    c->misalign = one_in(r, 2) ? 0 : between(r, 1, MISALIGNMENTS - 1);
    c->seed = random_bits(r) >> 32;
}

static void draw_scan_options(test_case *c, rng *r)
{
    c->exclusive = one_in(r, 2);
    c->in_place = case_out_type(c) == c->type && one_in(r, 3);
    c->total = c->start == START_OWN_OUTPUT || one_in(r, 2);
    c->carry = c->op == WF_SUM && !is_integer(c->type) && one_in(r, 4);
}

void draw_options(test_case *c, rng *r)
{
    static const wf_type masks[] = {WF_U8, WF_U8, WF_I32, WF_U32};
    static const wf_type other_masks[] = {WF_I8,  WF_I16,  WF_U16, WF_I64, WF_U64,
                                          WF_F16, WF_BF16, WF_F32, WF_F64};
    draw_out_type(c, r);
    c->flags = one_in(r, 5) ? WF_SKIP_NAN : 0;
    if ((!op_sums(c->op) || is_integer(c->type)) && one_in(r, 8))
        c->flags |= WF_FAST; /* which changes only floating-point sums */
    if (case_takes_initial(c) && one_in(r, 3))
        c->start = one_in(r, 2) ? START_VALUE : START_OWN_OUTPUT;
    if (case_takes_ddof(c))
        c->ddof = between(r, 0, one_in(r, 4) ? 5 : 1);
    if (case_takes_vectors(c)) {
        c->components = between(r, 0, one_in(r, 8) ? 11 : WF_MAX_ARRAYS);
        c->separate = c->components > 1 && c->components <= WF_MAX_ARRAYS && one_in(r, 2);
    }
    if (c->call == CALL_SCAN)
        draw_scan_options(c, r);
    else if (one_in(r, 4))
        c->mask_type = one_in(r, 4) ? PICK(r, other_masks) : PICK(r, masks);
}

size_t draw_length(rng *r, size_t most)
{
    size_t bits = 0;
    while (most >> bits > 1)
        bits++;
    const size_t power = (size_t)1 << below(r, bits + 1);
    const size_t n = one_in(r, 3) ? power - 1 + below(r, 3) : power + below(r, power);
    return n < most ? n : most;
}

static void set_shape(test_case *c, unsigned axes, int rank, size_t a, size_t b, size_t d)
{
    const size_t shape[WF_MAX_RANK] = {a, b, d};
    memcpy(c->shape, shape, sizeof shape);
    c->rank = rank;
    c->axes = axes;
}

/* Shares about n elements among the axes, in random order. */
static void draw_extents(test_case *c, rng *r, int rank, size_t n)
{
    c->rank = rank;
    for (int k = 0; k < rank; k++) {
        const size_t extent =
            k == rank - 1 ? n : 1 + draw_length(r, rank > 3 && n > 16 ? 4 : n / 4);
        const int other = between(r, 0, k);
        c->shape[k] = c->shape[other];
        c->shape[other] = extent;
        n = extent ? (n + extent - 1) / extent : 0;
    }
}

static void draw_cut(test_case *c, rng *r, size_t length)
{
    static const wf_type types[] = {WF_TYPE_DEFAULT, WF_I64, WF_I32, WF_U64, WF_U32};
    c->cut = (cut)between(r, CUT_EVEN, CUTS - 1);
    c->segment_length = (int)length;
    c->offset_type = PICK(r, types);
}

static void draw_layouts(test_case *c, rng *r)
{
    c->x_layout = (layout)below(r, c->in_place ? LAYOUT_BROADCAST : LAYOUTS);
    if (case_takes_y(c))
        c->y_layout = one_in(r, 2) ? c->x_layout : (layout)below(r, LAYOUTS);
    if (c->mask_type)
        c->mask_layout = one_in(r, 2) ? c->x_layout : (layout)below(r, LAYOUTS);
    if (c->weight_type)
        c->weight_layout = one_in(r, 2) ? c->x_layout : (layout)below(r, LAYOUTS);
    c->out_layout = one_in(r, 2) ? LAYOUT_CONTIGUOUS : (layout)below(r, LAYOUT_BROADCAST);
}

static void draw_form(test_case *c, rng *r, form f, size_t n)
{
    const size_t few = 1 + draw_length(r, n < MOST_FEW ? n : MOST_FEW);
    const size_t some = 1 + draw_length(r, n / few / 2);
    const bool one_axis = c->call == CALL_SCAN || f == FORM_SEGMENTED_AXIS;
    switch (f) {
    case FORM_SHORT_ROWS:
    case FORM_NARROW_COLUMNS:
        set_shape(c, WF_AXIS(f == FORM_SHORT_ROWS ? 1 : 0), 2, n / few, few, 0);
        break;
    case FORM_LONG_ROWS:
    case FORM_WIDE_COLUMNS:
        set_shape(c, WF_AXIS(f == FORM_LONG_ROWS ? 1 : 0), 2, few, n / few, 0);
        break;
    case FORM_MIDDLE_AXIS:
        set_shape(c, WF_AXIS(1), 3, few / 8 + 2, n / (few / 8 + 2) / some, some);
        break;
    case FORM_STRIDED_WHOLE:
        draw_extents(c, r, one_axis ? 1 : between(r, 1, 4), n);
        break;
    case FORM_ANY_AXES:
    case FORM_SEGMENTED_AXIS:
        draw_extents(c, r, between(r, 2, one_in(r, 2) ? 3 : WF_MAX_RANK), n);
        c->axes =
            one_axis ? WF_AXIS(below(r, (size_t)c->rank)) : (unsigned)below(r, WF_AXIS(c->rank));
        if (one_in(r, 30))
            c->shape[below(r, (size_t)c->rank)] = 0;
        break;
    default:
        set_shape(c, 0, 1, n, 0, 0);
    }
    if (f >= FORM_SHORT_SEGMENTS)
        draw_cut(c, r, f == FORM_LONG_SEGMENTS ? n / (1 + few % 6) + 1 : few);
}

/* Shrinks the kept axes and lengthens the segments until there are few enough lines. */
static void limit_lines(test_case *c)
{
    size_t room = MOST_ACCUMULATORS;
    for (int k = 0; k < c->rank; k++) {
        if (c->axes && !(c->axes & WF_AXIS(k))) {
            c->shape[k] = c->shape[k] < room ? c->shape[k] : room;
            room /= c->shape[k] ? c->shape[k] : 1;
        }
    }
    for (int k = 0; k < c->rank && c->cut; k++)
        if ((!c->axes || (c->axes & WF_AXIS(k))) && c->shape[k] / room > (size_t)c->segment_length)
            c->segment_length = (int)(c->shape[k] / room);
}

void draw_shape(test_case *c, rng *r, form f, size_t n)
{
    draw_form(c, r, f, n);
    if (c->call == CALL_ACCUMULATE || c->carry)
        limit_lines(c);
    if (f == FORM_STRIDED_WHOLE || f == FORM_ANY_AXES || (f != FORM_FLAT && one_in(r, 3)))
        draw_layouts(c, r);
}

void draw_keys(test_case *c, rng *r)
{
    static const wf_type types[] = {WF_TYPE_DEFAULT, WF_I32, WF_I64, WF_U32, WF_U64,
                                    WF_U8,           WF_I8,  WF_I16, WF_U16};
    size_t lines = 1;
    if (!case_takes_keys(c))
        return;
    for (int k = 0; k < c->rank; k++)
        lines *= c->axes && !(c->axes & WF_AXIS(k)) && c->shape[k] ? c->shape[k] : 1;
    c->keys = (key_order)between(r, KEYS_RANDOM, KEY_ORDERS - 1);
    c->key_type = PICK(r, types);
    c->key_layout = one_in(r, 2) ? c->x_layout : (layout)below(r, LAYOUTS);
    c->first_key = one_in(r, 4) ? between(r, 1, 3) : 0;
    const size_t limits[] = {greatest_integer(case_key_type(c)) - (size_t)c->first_key,
                             MOST_ORACLE_VISITS / (case_elements(c) + 1),
                             (c->call == CALL_ACCUMULATE ? MOST_ACCUMULATORS : MOST_BINS) / lines};
    size_t most = SIZE_MAX;
    for (size_t k = 0; k < COUNT(limits); k++)
        most = limits[k] < most ? limits[k] : most;
    c->bins = 1 + (int)draw_length(r, most);
}

static bool may_follow(const test_case *c, const test_case *first)
{
    return case_is_supported(c) && (!c->keys || case_takes_keys(c)) &&
           (!case_takes_y(c) || case_takes_y(first));
}

test_case draw_follower(const test_case *first, rng *r)
{
    test_case c = *first;
    do {
        c.op = draw_summary_op(r);
        c.map = one_in(r, 16) ? WF_MAP_ABS : one_in(r, 4) ? first->map : WF_MAP_NONE;
        c.y_type = WF_TYPE_DEFAULT;
        c.y_type = case_takes_y(&c) ? first->y_type : WF_TYPE_DEFAULT;
        c.weight_type = case_takes_weights(&c) ? first->weight_type : WF_TYPE_DEFAULT;
    } while (!may_follow(&c, first));
    draw_out_type(&c, r);
    c.flags = (first->flags & WF_SKIP_NAN) ^ (one_in(r, 24) ? WF_SKIP_NAN : 0);
    c.mask_type = one_in(r, 24) ? WF_TYPE_DEFAULT : first->mask_type;
    c.ddof = case_takes_ddof(&c) ? between(r, 0, 2) : 0;
    c.start = case_takes_initial(&c) && one_in(r, 16) ? START_OWN_OUTPUT : START_NONE;
    c.out_layout = one_in(r, 4) ? (layout)below(r, LAYOUT_BROADCAST) : first->out_layout;
    c.batch = 0;
    c.seed = random_bits(r) >> 32;
    return c;
}

test_case draw_rest(test_case operation, rng *r, form f, size_t n)
{
    draw_data(&operation, r);
    draw_options(&operation, r);
    draw_shape(&operation, r, f, n);
    return operation;
}

test_case draw_variant(test_case operation, rng *r, form f, size_t n)
{
    draw_operands(&operation, r);
    return draw_rest(operation, r, f, n);
}

test_case draw_case(rng *r, call call, form f, size_t n)
{
    test_case c = {.call = call};
    draw_operation(&c, r);
    return draw_rest(c, r, f, n);
}

test_case draw_summaries(rng *r, form f, size_t n)
{
    static const wf_type types[] = {WF_F32, WF_F64, WF_F32, WF_F64, WF_F64, WF_F16, WF_BF16};
    test_case c = {.batch = between(r, 1, one_in(r, 4) ? MOST_IN_BATCH - 1 : 4)};
    do {
        c.op = draw_summary_op(r);
        c.type = one_in(r, 8) ? (wf_type)between(r, 1, LAST_TYPE) : PICK(r, types);
    } while (!case_is_supported(&c));
    c = one_in(r, 8) ? draw_variant(c, r, f, n) : draw_rest(c, r, f, n);
    c.start = one_in(r, 4) ? c.start : START_NONE;
    return c;
}
