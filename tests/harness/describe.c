/* The first half of a run: places the operands and fills in the public descriptions. */
#include "tests/harness/run.h"

/* Of element (0, 0, ...). A block that starts at a guard page lacks the operand's margin. */
static unsigned char *address(const run *r, role which)
{
    const operand *o = &r->trial->operand[which];
    const block *b = &r->block[which];
    return o->before ? b->data + (o->origin - (o->size - b->size)) : NULL;
}

static wf_memory declared(const run *r, role which)
{
    if (!r->target->explicit_views || !address(r, which))
        return WF_MEMORY_UNKNOWN;
    return on_device(r->block[which].place) ? WF_MEMORY_DEVICE : WF_MEMORY_HOST;
}

/* Whether the operand has the type that it is taken to have if its view names none. */
static bool has_default_type(const test_case *c, role which, wf_type type)
{
    if (which == ROLE_MASK || which == ROLE_KEYS)
        return type == (which == ROLE_MASK ? WF_U8 : WF_I32);
    if (which == ROLE_WEIGHTS)
        return type == (is_integer(c->type) ? WF_F64 : real_type(c->type));
    return is_output(which) ? !c->wide && !c->narrow : type == c->type;
}

static wf_view view(const run *r, role which)
{
    const trial *t = r->trial;
    const operand *o = &t->operand[which];
    wf_view v = {.data = address(r, which), .memory = declared(r, which)};
    if (!v.data)
        return v;
    if (o->strided || r->target->explicit_views)
        v.strides = o->strides;
    if (which == ROLE_X || r->target->explicit_views) {
        v.type = o->type;
        v.rank = which == ROLE_RESULTS ? t->out_rank : t->c.rank;
        v.shape = which == ROLE_RESULTS ? t->out_shape : t->c.shape;
    }
    if (!has_default_type(&t->c, which, o->type))
        v.type = o->type;
    return v;
}

static wf_out_view out_view(const run *r, role which)
{
    const wf_view v = view(r, which);
    return (wf_out_view){address(r, which), v.type, v.rank, v.shape, v.strides, v.memory};
}

/* The views of the second and later components, if they lie in arrays of their own. */
static const wf_view *rest(run *r, role first)
{
    wf_view *views = r->rest[first == ROLE_Y];
    for (int j = 1; j < WF_MAX_ARRAYS; j++)
        views[j - 1] = view(r, (role)(first + j));
    return views[0].data ? views : NULL;
}

static void describe(run *r)
{
    const test_case *c = &r->trial->c;
    const wf_segments segments = {address(r, ROLE_OFFSETS), r->trial->segments, c->offset_type,
                                  declared(r, ROLE_OFFSETS)};
    const void *initial = address(r, c->start == START_OWN_OUTPUT ? ROLE_RESULTS : ROLE_INITIAL);
    r->accumulators = (wf_accumulator *)address(r, ROLE_ACCUMULATORS);
    r->reduce = (wf_reduce_desc){.size = sizeof r->reduce,
                                 .op = c->op,
                                 .map = c->map,
                                 .flags = c->flags,
                                 .axes = c->axes,
                                 .x = view(r, ROLE_X),
                                 .y = view(r, ROLE_Y),
                                 .mask = view(r, ROLE_MASK),
                                 .out = out_view(r, ROLE_RESULTS),
                                 .segments = segments,
                                 .initial = initial,
                                 .ddof = (size_t)c->ddof,
                                 .components = (size_t)c->components,
                                 .x_rest = rest(r, ROLE_X),
                                 .y_rest = rest(r, ROLE_Y),
                                 .keys = view(r, ROLE_KEYS),
                                 .bins = (size_t)c->bins,
                                 .first_key = (size_t)c->first_key,
                                 .weights = view(r, ROLE_WEIGHTS)};
    r->scan = (wf_scan_desc){.size = sizeof r->scan,
                             .op = c->op,
                             .flags = c->flags,
                             .axis = c->axes ? __builtin_ctz(c->axes) : 0,
                             .exclusive = c->exclusive,
                             .x = r->reduce.x,
                             .out = out_view(r, prefix_role(r->trial)),
                             .segments = segments,
                             .total = r->reduce.out,
                             .initial = initial,
                             .carry = r->accumulators};
}

static void begin_entry(run *r, const trial *t, target *on, const run *first)
{
    rng places = {t->c.seed};
    *r = (run){.trial = t, .target = on};
    for (int which = 0; which < ROLES; which++) {
        const operand *o = &t->operand[which];
        place p = is_output((role)which) ? on->outputs : on->inputs;
        if (p == PLACE_EITHER)
            p = one_in(&places, 2) ? PLACE_HOST : PLACE_DEVICE;
        const size_t dropped = p == PLACE_AFTER_GUARD ? o->lowest : 0;
        if (o->before)
            r->block[which] = is_borrowed(t, (role)which)
                                  ? first->block[which]
                                  : block_create(on, p, o->before + dropped, o->size - dropped);
    }
    describe(r);
}

void run_begin(run *r, const trial *t, target *on)
{
    begin_entry(r, t, on, r);
    for (run *last = r; last->trial->next; last = last->next) {
        last->next = allocate(1, sizeof *last->next);
        begin_entry(last->next, last->trial->next, on, r);
    }
}

size_t run_entries(const run *r, wf_reduce_desc descs[static MOST_IN_BATCH])
{
    size_t count = 0;
    for (; r; r = r->next)
        descs[count++] = r->reduce;
    return count;
}
