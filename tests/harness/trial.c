/* Turns a case's layouts and cuts into strides, offsets and buffers. */
#include "tests/harness/trial.h"
#include "tests/harness/draw.h"
#include "tests/oracle/oracle.h"

enum {
    MARGIN = 128,   /* bytes of poison before an operand, and after one that is written */
    PADDED_AXES = 3 /* the innermost; padding all eight would take too much memory */
};

/* A signalling NaN as a double, and as the float in either half. */
#define POISON_32 UINT32_C(0x7fa5a5a5)
#define POISON_64 UINT64_C(0x7ff5a5a57fa5a5a5)

typedef struct array {
    int rank;
    const size_t *shape;
    wf_type type;
    size_t element; /* bytes */
    layout layout;
    size_t misalign;
    bool written;
} array;

static bool reduces(const test_case *c, int axis)
{
    return !c->axes || (c->axes & WF_AXIS(axis));
}

static void choose_strides(const array *a, rng *r, ptrdiff_t *strides)
{
    const bool scrambled = a->layout == LAYOUT_SCRAMBLED;
    int order[WF_MAX_RANK] = {0};
    size_t step = a->element;
    for (int k = 0; k < a->rank; k++) {
        const int other = scrambled ? between(r, 0, k) : k;
        order[k] = order[other];
        order[other] = a->layout == LAYOUT_FORTRAN ? k : a->rank - 1 - k;
    }
    if (a->layout == LAYOUT_FIELD || (scrambled && one_in(r, 3)))
        step += type_size(real_type(a->type)) * (1 + below(r, 3));
    for (int k = 0; k < a->rank; k++) {
        const int axis = order[k];
        const bool padded = a->layout == LAYOUT_HALO || (scrambled && one_in(r, 3));
        const bool reversed = a->layout == LAYOUT_REVERSED || (scrambled && one_in(r, 3));
        strides[axis] = reversed ? -(ptrdiff_t)step : (ptrdiff_t)step;
        if ((a->layout == LAYOUT_BROADCAST && one_in(r, 2)) ||
            (a->layout == LAYOUT_SAME_ROW && axis == 0))
            strides[axis] = 0;
        else
            step *= (a->shape[axis] ? a->shape[axis] : 1) +
                    (padded && k < PADDED_AXES ? 1 + below(r, 4) : 0);
    }
}

static uint64_t poison_for(wf_type type)
{
    if (is_half(type))
        return (infinity_bits(type) | 0x25) * UINT64_C(0x1000100010001);
    return type_size(real_type(type)) == 4 ? POISON_32 * UINT64_C(0x100000001) : POISON_64;
}

static void lay_out(operand *o, const array *a, rng *r)
{
    const size_t real = type_size(real_type(a->type));
    const uint64_t poison = poison_for(a->type);
    size_t reach = a->element;
    o->type = a->type;
    o->strided = a->layout != LAYOUT_CONTIGUOUS;
    choose_strides(a, r, o->strides);
    o->origin = o->lowest = MARGIN + a->misalign * real;
    for (int k = 0; k < a->rank; k++) {
        const size_t bytes = (a->shape[k] ? a->shape[k] - 1 : 0) * (size_t)labs(o->strides[k]);
        reach += bytes;
        o->origin += o->strides[k] < 0 ? bytes : 0;
    }
    o->size = o->lowest + reach + (a->written ? MARGIN : 0);
    o->before = allocate(o->size + sizeof poison, 1);
    for (size_t at = 0; at < o->size; at += sizeof poison)
        memcpy(o->before + at, &poison, sizeof poison);
    o->after = a->written ? allocate(o->size, 1) : NULL;
}

/* The offset of every index of a shape, in row-major order. */
static ptrdiff_t *tabulate(int rank, const size_t *shape, const ptrdiff_t *strides, size_t count)
{
    ptrdiff_t *table = allocate(count, sizeof *table);
    size_t filled = 1;
    for (int k = rank - 1; k >= 0 && count; filled *= shape[k--])
        for (size_t i = filled; i < filled * shape[k]; i++)
            table[i] = table[i - filled] + strides[k];
    return table;
}

static void lay_out_like_x(trial *t, role which, array a, rng *r)
{
    operand *o = &t->operand[which];
    ptrdiff_t across[WF_MAX_RANK] = {0}, along[WF_MAX_RANK] = {0};
    size_t reduced[WF_MAX_RANK] = {0};
    int kept = 0, gone = 0;
    a.rank = t->c.rank;
    a.shape = t->c.shape;
    lay_out(o, &a, r);
    for (int k = 0; k < a.rank; k++) {
        if (reduces(&t->c, k)) {
            reduced[gone] = a.shape[k];
            along[gone++] = o->strides[k];
            kept += gone == 1 && (t->c.cut || t->c.keys);
        } else {
            across[kept++] = o->strides[k];
        }
    }
    o->across = tabulate(t->out_rank, t->out_shape, across, t->lines);
    o->along = tabulate(gone, reduced, along, t->positions);
}

static void lay_out_per_line(trial *t, role which, array a, rng *r)
{
    operand *o = &t->operand[which];
    a.rank = t->out_rank;
    a.shape = t->out_shape;
    lay_out(o, &a, r);
    o->across = tabulate(a.rank, a.shape, o->strides, t->lines);
}

static size_t segment_length(const trial *t, rng *r)
{
    const size_t usual = t->c.segment_length > 0 ? (size_t)t->c.segment_length : 1;
    if (t->c.cut == CUT_EVEN)
        return usual;
    if (t->c.cut == CUT_SKEWED)
        return one_in(r, 24) ? below(r, t->positions / 2 + 2) : below(r, 6);
    return one_in(r, 4) ? 0 : below(r, 2 * usual + 1);
}

static void cut_axis(trial *t, rng *r)
{
    const size_t slack = t->c.cut == CUT_RAGGED ? t->positions / 8 + 1 : 1;
    const size_t most = 2 * t->positions + 4;
    const size_t end = t->positions - below(r, slack);
    size_t at = below(r, slack);
    t->offsets = allocate(most + 1, sizeof *t->offsets);
    t->offsets[0] = at;
    while (t->segments < most && (at < end || (t->c.cut != CUT_EVEN && one_in(r, 2)))) {
        at += segment_length(t, r);
        at = at < end ? at : end;
        t->offsets[++t->segments] = at;
    }
}

static void find_lines(trial *t, rng *r)
{
    const test_case *c = &t->c;
    t->positions = t->lines = t->lines_per_step = 1;
    for (int k = 0; k < c->rank; k++) {
        size_t extent = c->shape[k];
        if (reduces(c, k)) {
            t->positions *= extent;
            if (!c->cut && (!c->keys || c->axes & (WF_AXIS(k) - 1) || (!c->axes && k)))
                continue;
            if (c->cut)
                cut_axis(t, r);
            extent = c->cut ? t->segments : (size_t)c->bins;
        }
        t->lines_per_step = reduces(c, k) ? 1 : t->lines_per_step * extent;
        t->out_shape[t->out_rank++] = extent;
        t->lines *= extent;
    }
}

static array array_of(wf_type type, layout layout, size_t misalign, bool written)
{
    return (array){0, NULL, type, type_size(type), layout, misalign, written};
}

static void lay_out_inputs(trial *t, rng *r)
{
    const test_case *c = &t->c;
    const size_t arrays = c->separate ? case_components(c) : 1;
    array x = array_of(c->type, c->x_layout, (size_t)c->misalign, c->in_place);
    array y = array_of(case_y_type(c), c->y_layout, 0, false);
    x.element = type_size(real_type(x.type)) * case_components_of(c, x.type) / arrays;
    y.element = type_size(real_type(y.type)) * case_components_of(c, y.type) / arrays;
    y.misalign = one_in(r, 2) ? x.misalign : below(r, MISALIGNMENTS);
    for (size_t j = 0; j < arrays; j++) {
        lay_out_like_x(t, (role)(ROLE_X + j), x, r);
        if (case_takes_y(c))
            lay_out_like_x(t, (role)(ROLE_Y + j), y, r);
    }
    if (c->mask_type)
        lay_out_like_x(t, ROLE_MASK, array_of(c->mask_type, c->mask_layout, y.misalign, false), r);
    if (c->keys)
        lay_out_like_x(t, ROLE_KEYS, array_of(case_key_type(c), c->key_layout, y.misalign, false),
                       r);
    if (c->weight_type)
        lay_out_like_x(t, ROLE_WEIGHTS,
                       array_of(c->weight_type, c->weight_layout, y.misalign, false), r);
    if (c->cut) {
        const size_t count = t->segments + 1;
        operand *o = &t->operand[ROLE_OFFSETS];
        array a = array_of(c->offset_type ? c->offset_type : WF_I64, 0, y.misalign, false);
        a.rank = 1;
        a.shape = &count;
        lay_out(o, &a, r);
        for (size_t s = 0; s < count; s++)
            store_integer(o->before + o->origin + s * a.element, a.type, t->offsets[s]);
    }
    if (c->start == START_VALUE) {
        array a = array_of(case_out_type(c), LAYOUT_CONTIGUOUS, y.misalign, false);
        lay_out(&t->operand[ROLE_INITIAL], &a, r);
        t->operand[ROLE_INITIAL].across = allocate(t->lines, sizeof(ptrdiff_t));
    }
}

static void lay_out_outputs(trial *t, rng *r)
{
    const test_case *c = &t->c;
    const size_t misalign = one_in(r, 2) ? (size_t)c->misalign : below(r, MISALIGNMENTS);
    const array out = array_of(case_out_type(c), c->out_layout, misalign, true);
    if (c->call == CALL_SCAN && !c->in_place)
        lay_out_like_x(t, ROLE_PREFIXES, out, r);
    if (c->call == CALL_REDUCE || c->total)
        lay_out_per_line(t, ROLE_RESULTS, out, r);
    if (c->call == CALL_ACCUMULATE || c->carry) {
        array a = array_of(WF_I64, LAYOUT_CONTIGUOUS, misalign, true);
        a.element = result_parts(t) * sizeof(wf_accumulator);
        lay_out_per_line(t, ROLE_ACCUMULATORS, a, r);
    }
}

trial *trial_lay_out(const test_case *c)
{
    trial *t = allocate(1, sizeof *t);
    rng r = {~c->seed};
    t->c = *c;
    find_lines(t, &r);
    lay_out_inputs(t, &r);
    lay_out_outputs(t, &r);
    return t;
}

static trial *lay_out_follower(const trial *first, rng *r)
{
    trial *t = allocate(1, sizeof *t);
    *t = *first;
    t->c = draw_follower(&first->c, r);
    t->first = first;
    t->next = NULL;
    const bool lacks[ROLES] = {[ROLE_Y] = !case_takes_y(&t->c),
                               [ROLE_MASK] = !t->c.mask_type,
                               [ROLE_WEIGHTS] = !t->c.weight_type,
                               [ROLE_INITIAL] = true,
                               [ROLE_RESULTS] = true};
    for (int which = 0; which < ROLES; which++)
        if (lacks[which])
            t->operand[which] = (operand){0};
    lay_out_outputs(t, r);
    return t;
}

trial *trial_create(const test_case *c)
{
    trial *first = trial_lay_out(c), *t = first;
    rng r = {c->seed + 1};
    for (int k = 0; t; k++, t = t->next) {
        trial_fill(t);
        oracle_solve(t);
        t->next = k < c->batch ? lay_out_follower(first, &r) : NULL;
    }
    return first;
}

void trial_destroy(trial *t)
{
    for (trial *next; t; t = next) {
        next = t->next;
        for (operand *o = t->operand + (t->first ? ROLE_PREFIXES : 0); o < t->operand + ROLES;
             o++) {
            free(o->before);
            free(o->after);
            free(o->across);
            free(o->along);
        }
        if (!t->first)
            free(t->offsets);
        free(t);
    }
}
