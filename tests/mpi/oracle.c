/* The suite's random cases, divided among the ranks. Every rank makes the whole case and the
 * oracle's answer to it, and hands the library only its own block. */
#include "tests/harness/draw.h"
#include "tests/harness/run.h"
#include "tests/mpi/ranks.h"

enum {
    MOST_ELEMENTS = 400,
    BATCHES = 12,
    BATCH = 6,
    SCANS_EACH = 4,
    STATISTICS = 120,
    SUMMARIES = 200
};

typedef struct piece {
    trial *trial;
    run run;
    wf_mpi_origin origin;
    size_t shape[WF_MAX_RANK];
    int64_t *offsets;
} piece;

/* Halves the ranks again and again, cutting any reduced axis anywhere, its ends included. */
static void find_block(piece *p, rng r)
{
    const test_case *c = &p->trial->c;
    p->origin = (wf_mpi_origin){.size = sizeof p->origin};
    for (int a = 0; a < c->rank; a++)
        p->origin.extents[a] = (int64_t)(p->shape[a] = c->shape[a]);
    for (int low = 0, high = ranks; high - low > 1;) {
        int axis;
        do
            axis = between(&r, 0, c->rank - 1);
        while (c->axes && !(c->axes >> axis & 1));
        const size_t cut = one_in(&r, 8) ? 0 : below(&r, p->shape[axis] + 1);
        const bool swap = c->call == CALL_REDUCE && one_in(&r, 2);
        const int middle = (low + high) / 2;
        const bool later = (my_rank >= middle) != swap;
        p->origin.first[axis] += later ? (int64_t)cut : 0;
        p->shape[axis] = later ? p->shape[axis] - cut : cut;
        *(my_rank >= middle ? &low : &high) = middle;
    }
}

static void narrow(const piece *p, wf_view *v, role which)
{
    const operand *o = &p->trial->operand[which];
    if (!v->data)
        return;
    for (int a = 0; a < p->trial->c.rank; a++)
        v->data = (const char *)v->data + p->origin.first[a] * o->strides[a];
    v->strides = o->strides;
    v->shape = v->shape ? p->shape : NULL;
}

static void clip_segments(piece *p, int axis)
{
    const trial *t = p->trial;
    p->offsets = allocate(t->segments + 1, sizeof *p->offsets);
    for (size_t s = 0; s <= t->segments; s++) {
        const int64_t at = (int64_t)t->offsets[s] - p->origin.first[axis];
        p->offsets[s] = at < 0 ? 0 : at > (int64_t)p->shape[axis] ? (int64_t)p->shape[axis] : at;
    }
    p->run.scan.segments = (wf_segments){.offsets = p->offsets, .count = t->segments};
}

static void narrow_scan(piece *p)
{
    const trial *t = p->trial;
    const role which = prefix_role(t);
    wf_scan_desc *scan = &p->run.scan;
    wf_view out = {.data = scan->out.data, .shape = scan->out.shape};
    narrow(p, &out, which);
    scan->x = p->run.reduce.x;
    scan->out.data = (void *)out.data;
    scan->out.shape = out.shape;
    scan->out.strides = out.strides;

    /* The other ranks' prefixes must stay as they were. */
    for (size_t line = 0; line < t->lines; line++)
        for (size_t at = line_span(t, line).begin; at < line_span(t, line).end; at++)
            if (at - (size_t)p->origin.first[scan->axis] >= p->shape[scan->axis])
                memcpy(element_after(t, which, line, at), element_before(t, which, line, at),
                       type_size(t->operand[which].type));
}

static void piece_of_case(piece *p, test_case c, target *on)
{
    *p = (piece){.trial = trial_create(&c)};
    run_begin(&p->run, p->trial, on);
    find_block(p, (rng){c.seed});
    if (p->trial->offsets)
        clip_segments(p, p->run.scan.axis);
    for (run *entry = &p->run; entry; entry = entry->next) {
        wf_reduce_desc *desc = &entry->reduce;
        narrow(p, &desc->x, ROLE_X);
        narrow(p, &desc->y, ROLE_Y);
        narrow(p, &desc->mask, ROLE_MASK);
        narrow(p, &desc->keys, ROLE_KEYS);
        narrow(p, &desc->weights, ROLE_WEIGHTS);
        desc->segments = p->run.scan.segments;
    }
    for (int j = 1; j < WF_MAX_ARRAYS; j++) {
        narrow(p, &p->run.rest[0][j - 1], (role)(ROLE_X + j));
        narrow(p, &p->run.rest[1][j - 1], (role)(ROLE_Y + j));
    }
    if (c.call == CALL_SCAN)
        narrow_scan(p);
    if (my_rank && c.seed % 2)
        p->run.reduce.initial = p->run.scan.initial = NULL;
}

static void piece_begin(piece *p, test_case operation, rng *r, target *on)
{
    const form f = (form)below(r, FORMS);
    test_case c = draw_rest(operation, r, f, draw_length(r, MOST_ELEMENTS));
    c.carry = 0;
    if (one_in(r, 3))
        draw_keys(&c, r);
    piece_of_case(p, c, on);
}

static void piece_end(piece *p, wf_status status)
{
    const char *problem = run_end(&p->run, status);
    if (problem)
        fault("%s", problem);
    free(p->offsets);
    trial_destroy(p->trial);
}

static target *next_target(void)
{
    static size_t turn;
    return &targets.target[(turn++ + (size_t)my_rank) % targets.count];
}

static bool spans_ranks(const test_case *c)
{
    return c->op != WF_PROD || is_integer(c->type);
}

void every_reduction(void)
{
    rng r = {(uint64_t)ranks};
    for (test_case operation = {.call = CALL_REDUCE}; next_operation(&operation);) {
        piece p;
        if (!spans_ranks(&operation))
            continue;
        test_case c = operation;
        draw_operands(&c, &r);
        piece_begin(&p, c, &r, next_target());
        piece_end(&p, wf_mpi_reduce(p.run.target->ctx, &p.run.reduce, &p.origin, WORLD));
    }
}

/* Every other batch is started, and its descriptions are wiped before it is awaited. */
void mixed_batches(void)
{
    rng r = {(uint64_t)ranks << 8};
    for (int round = 0; round < BATCHES; round++) {
        target *on = next_target();
        piece pieces[BATCH];
        wf_reduce_desc descs[BATCH];
        wf_mpi_origin origins[BATCH];
        wf_mpi_request *request = NULL;
        for (int k = 0; k < BATCH; k++) {
            test_case operation = {.call = CALL_REDUCE};
            do
                draw_operation(&operation, &r);
            while (!spans_ranks(&operation));
            piece_begin(&pieces[k], operation, &r, on);
            descs[k] = pieces[k].run.reduce;
            origins[k] = pieces[k].origin;
        }
        wf_status status =
            round % 2 ? wf_mpi_reduce_start(on->ctx, descs, origins, BATCH, WORLD, &request)
                      : wf_mpi_reduce_batch(on->ctx, descs, origins, BATCH, WORLD);
        memset(descs, -1, sizeof descs);
        memset(origins, -1, sizeof origins);
        if (status == WF_OK)
            status = wf_mpi_wait(&request);
        for (int k = 0; k < BATCH; k++)
            piece_end(&pieces[k], status);
    }
}

static bool batch_spans_ranks(const trial *t)
{
    while (t && spans_ranks(&t->c))
        t = t->next;
    return !t;
}

/* A blocking call decides most results from estimates, and one that is started sends exact sums. */
static void check_entries(const test_case *c, bool blocking)
{
    piece p;
    wf_reduce_desc descs[MOST_IN_BATCH];
    wf_mpi_origin origins[MOST_IN_BATCH];
    wf_mpi_request *request = NULL;
    piece_of_case(&p, *c, next_target());
    wf_context *ctx = p.run.target->ctx;
    const size_t count = run_entries(&p.run, descs);
    for (size_t k = 0; k < count; k++)
        origins[k] = p.origin;
    const wf_status status = blocking
                                 ? wf_mpi_reduce_batch(ctx, descs, origins, count, WORLD)
                                 : wf_mpi_reduce_start(ctx, descs, origins, count, WORLD, &request);
    piece_end(&p, status == WF_OK ? wf_mpi_wait(&request) : status);
}

/* Half have results on and near rounding boundaries, of which some need the exact round. */
void statistics(void)
{
    static const wf_op ops[] = {WF_MEAN, WF_VAR, WF_COV, WF_STD};
    static const wf_type types[] = {WF_F64, WF_F64, WF_F32, WF_CF64, WF_I64, WF_F16, WF_F64};
    rng r = {(uint64_t)ranks << 24};
    for (size_t k = 0; k < STATISTICS; k++) {
        test_case c = {.op = ops[k % COUNT(ops)], .type = types[k % COUNT(types)]};
        const form f = (form)below(&r, FORMS);
        c.op = case_is_supported(&c) ? c.op : WF_VAR;
        c.weight_type = one_in(&r, 4) ? WF_TYPE_DEFAULT : one_in(&r, 4) ? WF_F32 : WF_F64;
        c = draw_variant(c, &r, f, draw_length(&r, 4 * (size_t)MOST_ELEMENTS));
        c.pattern = one_in(&r, 2) ? DATA_STEERED : c.pattern;
        if (one_in(&r, 4))
            draw_keys(&c, &r);
        check_entries(&c, !one_in(&r, 4));
    }
}

void summaries_of_one_view(void)
{
    rng r = {(uint64_t)ranks << 32};
    for (size_t k = 0; k < SUMMARIES; k++) {
        const test_case c = draw_summaries(&r, (form)(k % FORMS), draw_length(&r, MOST_ELEMENTS));
        trial *t = trial_create(&c);
        if (batch_spans_ranks(t))
            check_entries(&c, k % 4);
        trial_destroy(t);
    }
}

void every_scan(void)
{
    rng r = {(uint64_t)ranks << 16};
    for (test_case operation = {.call = CALL_SCAN}; next_operation(&operation);) {
        const bool exact = operation.op == WF_SUM && !is_integer(operation.type);
        for (int k = 0; k < (exact ? 8 * SCANS_EACH : SCANS_EACH); k++) {
            piece p;
            piece_begin(&p, operation, &r, next_target());
            piece_end(&p, wf_mpi_scan(p.run.target->ctx, &p.run.scan, WORLD));
        }
    }
}
