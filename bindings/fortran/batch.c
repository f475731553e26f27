/* Batches for Fortran, declared in batch.inc. A type(wf_batch) holds one pointer, which is null
 * while the batch is empty. */
#include "bindings/fortran/reduction.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct entry {
    struct entry *previous;
    wf_fortran_call call;
} entry;

typedef struct batch {
    entry *last;
    size_t count;
    wf_status status; /* the first refusal, which fails the run */
    char cause[WF_MESSAGE_BYTES];
} batch;

#define NO_MEMORY "out of host memory for a batch"

/* Stands for any batch that could not be allocated, and is never written. */
static batch unmade = {.status = WF_ERROR_MEMORY, .cause = NO_MEMORY};

/* Adds to the last message that it is about reduction k, counted from 0. */
static wf_status blame(size_t k, wf_status status)
{
    char cause[WF_MESSAGE_BYTES];
    if (!status)
        return WF_OK;
    (void)snprintf(cause, sizeof cause, "%s", wf_fortran_last_error());
    return wf_fortran_refuse(status, "reduction %zu of the batch: %s", k + 1, cause);
}

static wf_status standing(const batch *b)
{
    return b->status ? wf_fortran_refuse(b->status, "%s", b->cause) : WF_OK;
}

static void note(batch *b, wf_status status)
{
    b->status = status;
    if (status)
        (void)snprintf(b->cause, sizeof b->cause, "%s", wf_fortran_last_error());
}

/* Returns the new entry's call, or NULL if the batch has failed. */
static wf_fortran_call *append(batch *b)
{
    if (b->status)
        return NULL;
    entry *e = malloc(sizeof *e);
    if (!e) {
        note(b, wf_fortran_refuse(WF_ERROR_MEMORY, NO_MEMORY));
        return NULL;
    }
    e->previous = b->last;
    b->last = e;
    b->count++;
    return &e->call;
}

static wf_status run_and_empty(batch *b, const wf_fortran_communicator *comm,
                               wf_context *const *ctx)
{
    wf_reduce_desc *descs = calloc(b->count + 1, sizeof *descs);
    wf_mpi_origin *origins = calloc(b->count + 1, sizeof *origins);
    wf_status status =
        descs && origins ? standing(b) : wf_fortran_refuse(WF_ERROR_MEMORY, NO_MEMORY);
    size_t k = b->count;
    for (const entry *e = b->last; e && descs && origins && !status; e = e->previous) {
        descs[--k] = e->call.desc;
        status = blame(k, wf_fortran_read_origin(&e->call, comm, &origins[k]));
    }
    status =
        wf_fortran_run((wf_fortran_reductions){descs, origins, b->count, true}, comm, ctx, status);
    free(origins);
    free(descs);
    while (b->last) {
        entry *e = b->last;
        b->last = e->previous;
        free(e);
    }
    return status;
}

WF_API void wf_fortran_batch_add(batch **handle, wf_fortran_int op, const CFI_cdesc_t *x,
                                 const CFI_cdesc_t *out, const CFI_cdesc_t *y,
                                 const wf_fortran_int *dim, const CFI_cdesc_t *mask,
                                 const wf_fortran_int *map, const CFI_cdesc_t *offsets,
                                 const wf_fortran_int *ddof, const CFI_cdesc_t *dims,
                                 const CFI_cdesc_t *weights, const CFI_cdesc_t *spans,
                                 const CFI_cdesc_t *mask_spans, const CFI_cdesc_t *keys,
                                 const wf_fortran_int *first_key, const wf_fortran_int *flags,
                                 wf_fortran_int *stat)
{
    const wf_fortran_arguments given = {.op = op,
                                        .x = x,
                                        .y = y,
                                        .weights = weights,
                                        .mask = mask,
                                        .keys = keys,
                                        .offsets = offsets,
                                        .dims = dims,
                                        .spans = spans,
                                        .mask_spans = mask_spans,
                                        .out = out,
                                        .dim = dim,
                                        .map = map,
                                        .ddof = ddof,
                                        .first_key = first_key,
                                        .flags = flags};
    batch *b = *handle ? *handle : calloc(1, sizeof *b);
    b = *handle = b ? b : &unmade;
    wf_fortran_call *c = append(b);
    if (c)
        note(b, blame(b->count - 1, wf_fortran_read_reduction(c, &given)));
    wf_fortran_give(standing(b), stat);
}

WF_API void wf_fortran_batch_run(batch **handle, const wf_fortran_communicator *comm,
                                 wf_context *const *ctx, wf_fortran_int *stat)
{
    batch empty = {0};
    wf_fortran_give(run_and_empty(*handle ? *handle : &empty, comm, ctx), stat);
    if (*handle != &unmade)
        free(*handle);
    *handle = NULL;
}

/* Whether an operation has a use for each argument that only some take. */
typedef struct uses {
    bool y, weights, ddof;
} uses;

static uses uses_of(int64_t op)
{
    const bool spreads = op == WF_VAR || op == WF_STD || op == WF_COV;
    return (uses){op == WF_DOT || op == WF_DOTC || op == WF_COV, spreads || op == WF_MEAN, spreads};
}

/* The last dimension of `out` has a place for each operation. */
static wf_status read_each(wf_fortran_call *c, const wf_fortran_arguments *given, size_t k,
                           size_t count)
{
    wf_fortran_array *out = &c->array[OUT];
    WF_TRY(wf_fortran_read_inputs(c, given));
    wf_fortran_array model = c->results;
    memmove(model.shape + 1, model.shape, (size_t)model.rank * sizeof *model.shape);
    model.shape[0] = count;
    model.rank++;
    WF_TRY(wf_fortran_read_output(out, "out", given->out, &model));
    if (wf_fortran_size(out))
        out->data = (char *)out->data + (ptrdiff_t)k * out->strides[0];
    wf_fortran_drop_axes(out, WF_AXIS(0));
    return wf_fortran_describe(c);
}

/* What no operation uses goes to all, so that the library refuses it. */
static void add_each(batch *b, const CFI_cdesc_t *from, const wf_fortran_arguments *all)
{
    wf_fortran_array ops = {0};
    uses some = {0};
    note(b, wf_fortran_read_integers(&ops, "ops", from));
    if (!b->status && ops.rank != 1)
        note(b, REFUSE("ops must be a list of operations"));
    const size_t count = b->status ? 0 : ops.shape[0];
    for (size_t k = 0; k < count; k++) {
        const uses own = uses_of(wf_fortran_integer_at(&ops, k));
        some = (uses){some.y || own.y, some.weights || own.weights, some.ddof || own.ddof};
    }
    for (size_t k = 0; k < count; k++) {
        wf_fortran_arguments given = *all;
        given.op = wf_fortran_narrow(wf_fortran_integer_at(&ops, k));
        const uses own = uses_of(given.op);
        given.y = some.y && !own.y ? NULL : all->y;
        given.weights = some.weights && !own.weights ? NULL : all->weights;
        given.ddof = some.ddof && !own.ddof ? NULL : all->ddof;
        wf_fortran_call *c = append(b);
        if (c)
            note(b, read_each(c, &given, k, count));
    }
}

WF_API void wf_fortran_reduce_each(const CFI_cdesc_t *ops, const CFI_cdesc_t *x,
                                   const CFI_cdesc_t *out, const CFI_cdesc_t *y,
                                   const wf_fortran_int *dim, const CFI_cdesc_t *mask,
                                   const wf_fortran_int *ddof, const CFI_cdesc_t *dims,
                                   const CFI_cdesc_t *weights, const CFI_cdesc_t *spans,
                                   const CFI_cdesc_t *mask_spans,
                                   const wf_fortran_communicator *comm, wf_context *const *ctx,
                                   const wf_fortran_int *flags, wf_fortran_int *stat)
{
    const wf_fortran_arguments given = {.x = x,
                                        .y = y,
                                        .weights = weights,
                                        .mask = mask,
                                        .dims = dims,
                                        .spans = spans,
                                        .mask_spans = mask_spans,
                                        .out = out,
                                        .dim = dim,
                                        .ddof = ddof,
                                        .flags = flags};
    batch b = {0};
    add_each(&b, ops, &given);
    wf_fortran_give(run_and_empty(&b, comm, ctx), stat);
}
