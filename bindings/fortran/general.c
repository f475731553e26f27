/* The general calls for Fortran, declared in general.inc, keys.inc and moments.inc. A symbol that
 * has been released keeps its arguments, so a call that gains some takes a new one. */
#include "bindings/fortran/general.h"

#include "bindings/fortran/reduction.h"
#include "core/base/types.h"

static void reduce(const wf_fortran_arguments *given, const wf_fortran_communicator *comm,
                   wf_context *const *ctx, wf_fortran_int *stat)
{
    wf_fortran_call c;
    wf_fortran_give(wf_fortran_run_call(&c, comm, ctx, wf_fortran_read_reduction(&c, given)), stat);
}

WF_API void wf_fortran_reduce_2(wf_fortran_int op, const CFI_cdesc_t *x, const CFI_cdesc_t *out,
                                const CFI_cdesc_t *y, const wf_fortran_int *dim,
                                const CFI_cdesc_t *mask, const wf_fortran_int *map,
                                const CFI_cdesc_t *initial, const CFI_cdesc_t *offsets,
                                const wf_fortran_int *ddof, const wf_fortran_communicator *comm,
                                wf_context *const *ctx, const wf_fortran_int *flags,
                                wf_fortran_int *stat, const CFI_cdesc_t *dims,
                                const CFI_cdesc_t *spans, const CFI_cdesc_t *mask_spans,
                                const CFI_cdesc_t *weights, const CFI_cdesc_t *kept)
{
    const wf_fortran_arguments given = {.op = op,
                                        .x = x,
                                        .y = y,
                                        .weights = weights,
                                        .mask = mask,
                                        .offsets = offsets,
                                        .dims = dims,
                                        .spans = spans,
                                        .mask_spans = mask_spans,
                                        .out = out,
                                        .kept = kept,
                                        .initial = initial,
                                        .dim = dim,
                                        .map = map,
                                        .ddof = ddof,
                                        .flags = flags};
    reduce(&given, comm, ctx, stat);
}

WF_API void wf_fortran_reduce(wf_fortran_int op, const CFI_cdesc_t *x, const CFI_cdesc_t *out,
                              const CFI_cdesc_t *y, const wf_fortran_int *dim,
                              const CFI_cdesc_t *mask, const wf_fortran_int *map,
                              const CFI_cdesc_t *initial, const CFI_cdesc_t *offsets,
                              const wf_fortran_int *ddof, const wf_fortran_communicator *comm,
                              wf_context *const *ctx, const wf_fortran_int *flags,
                              wf_fortran_int *stat)
{
    wf_fortran_reduce_2(op, x, out, y, dim, mask, map, initial, offsets, ddof, comm, ctx, flags,
                        stat, NULL, NULL, NULL, NULL, NULL);
}

WF_API void wf_fortran_reduce_by_key(wf_fortran_int op, const CFI_cdesc_t *x,
                                     const CFI_cdesc_t *keys, const CFI_cdesc_t *out,
                                     const CFI_cdesc_t *y, const wf_fortran_int *dim,
                                     const CFI_cdesc_t *mask, const wf_fortran_int *map,
                                     const CFI_cdesc_t *initial, const CFI_cdesc_t *in_place,
                                     const wf_fortran_int *ddof, const wf_fortran_int *first_key,
                                     const wf_fortran_communicator *comm, wf_context *const *ctx,
                                     const wf_fortran_int *flags, wf_fortran_int *stat,
                                     const CFI_cdesc_t *spans, const CFI_cdesc_t *mask_spans,
                                     const CFI_cdesc_t *weights, const CFI_cdesc_t *kept)
{
    const wf_fortran_arguments given = {.op = op,
                                        .x = x,
                                        .y = y,
                                        .weights = weights,
                                        .mask = mask,
                                        .keys = keys,
                                        .spans = spans,
                                        .mask_spans = mask_spans,
                                        .out = out,
                                        .kept = kept,
                                        .initial = initial,
                                        .in_place = in_place,
                                        .dim = dim,
                                        .map = map,
                                        .ddof = ddof,
                                        .first_key = first_key,
                                        .flags = flags};
    reduce(&given, comm, ctx, stat);
}

WF_API void wf_fortran_count_by_key(const CFI_cdesc_t *keys, const CFI_cdesc_t *counts,
                                    const wf_fortran_int *dim, const CFI_cdesc_t *mask,
                                    const wf_fortran_int *first_key,
                                    const wf_fortran_communicator *comm, wf_context *const *ctx,
                                    const wf_fortran_int *flags, wf_fortran_int *stat,
                                    const CFI_cdesc_t *spans)
{
    const wf_fortran_arguments given = {.op = WF_COUNT_NONZERO,
                                        .mask = mask,
                                        .keys = keys,
                                        .spans = spans,
                                        .out = counts,
                                        .dim = dim,
                                        .first_key = first_key,
                                        .flags = flags};
    reduce(&given, comm, ctx, stat);
}

/* Reads an array that has `each` of `what` for every result. */
static wf_status read_states(wf_fortran_call *c, const char *name, const CFI_cdesc_t *from,
                             size_t each, const char *what)
{
    wf_fortran_array *acc = &c->array[ACCUMULATORS];
    const size_t needed = each * wf_fortran_size(&c->results);
    WF_TRY(wf_fortran_read_derived(acc, name, from));
    if (from && (wf_fortran_size(acc) != needed || !wf_fortran_is_contiguous(acc)))
        return REFUSE("%s must be %zu contiguous %s", name, needed, what);
    return WF_OK;
}

static wf_status accumulate(wf_context *ctx, const wf_fortran_arguments *given,
                            const CFI_cdesc_t *acc)
{
    wf_fortran_call c;
    WF_TRY(wf_fortran_read_inputs(&c, given));
    WF_TRY(read_states(&c, "acc", acc, wf_fortran_sums_a_result(&c), "accumulators"));
    WF_TRY(wf_fortran_describe(&c));
    return wf_fortran_heed(wf_accumulate(ctx, &c.desc, c.array[ACCUMULATORS].data));
}

WF_API void wf_fortran_accumulate_2(wf_fortran_int op, const CFI_cdesc_t *x, const CFI_cdesc_t *acc,
                                    const CFI_cdesc_t *y, const wf_fortran_int *dim,
                                    const CFI_cdesc_t *mask, const wf_fortran_int *map,
                                    const CFI_cdesc_t *offsets, wf_context *const *ctx,
                                    const wf_fortran_int *flags, wf_fortran_int *stat,
                                    const CFI_cdesc_t *dims, const CFI_cdesc_t *spans,
                                    const CFI_cdesc_t *mask_spans)
{
    const wf_fortran_arguments given = {.op = op,
                                        .x = x,
                                        .y = y,
                                        .mask = mask,
                                        .offsets = offsets,
                                        .dims = dims,
                                        .spans = spans,
                                        .mask_spans = mask_spans,
                                        .dim = dim,
                                        .map = map,
                                        .flags = flags};
    wf_fortran_give(accumulate(ctx ? *ctx : NULL, &given, acc), stat);
}

WF_API void wf_fortran_accumulate(wf_fortran_int op, const CFI_cdesc_t *x, const CFI_cdesc_t *acc,
                                  const CFI_cdesc_t *y, const wf_fortran_int *dim,
                                  const CFI_cdesc_t *mask, const wf_fortran_int *map,
                                  const CFI_cdesc_t *offsets, wf_context *const *ctx,
                                  const wf_fortran_int *flags, wf_fortran_int *stat)
{
    wf_fortran_accumulate_2(op, x, acc, y, dim, mask, map, offsets, ctx, flags, stat, NULL, NULL,
                            NULL);
}

static wf_status accumulate_moments(wf_context *ctx, const wf_fortran_arguments *given,
                                    const CFI_cdesc_t *moments)
{
    wf_fortran_call c;
    WF_TRY(wf_fortran_read_inputs(&c, given));
    WF_TRY(read_states(&c, "moments", moments, 1, "moments"));
    WF_TRY(wf_fortran_describe(&c));
    return wf_fortran_heed(wf_accumulate_moments(ctx, &c.desc, c.array[ACCUMULATORS].data));
}

WF_API void wf_fortran_accumulate_moments(const CFI_cdesc_t *x, const CFI_cdesc_t *moments,
                                          const wf_fortran_int *dim, const CFI_cdesc_t *mask,
                                          const CFI_cdesc_t *offsets, const CFI_cdesc_t *dims,
                                          const CFI_cdesc_t *spans, wf_context *const *ctx,
                                          const wf_fortran_int *flags, wf_fortran_int *stat)
{
    const wf_fortran_arguments given = {.op = WF_VAR,
                                        .x = x,
                                        .mask = mask,
                                        .offsets = offsets,
                                        .dims = dims,
                                        .spans = spans,
                                        .dim = dim,
                                        .flags = flags};
    wf_fortran_give(accumulate_moments(ctx ? *ctx : NULL, &given, moments), stat);
}

static wf_status describe_scan(wf_fortran_call *c, wf_scan_desc *desc, const CFI_cdesc_t *out,
                               const CFI_cdesc_t *initial, const CFI_cdesc_t *total,
                               const CFI_cdesc_t *carry)
{
    if (!wf_fortran_has_one_axis(c))
        return REFUSE("x has rank %d, so a scan needs dim", c->array[X].rank);
    WF_TRY(wf_fortran_read_output(&c->array[OUT], "out", out, &c->array[X]));
    WF_TRY(wf_fortran_read_initial(c, initial, c->array[OUT].type));
    WF_TRY(wf_fortran_read_output(&c->array[TOTAL], "total", total, &c->results));
    WF_TRY(read_states(c, "carry", carry, wf_is_complex(c->array[X].type) ? 2 : 1, "accumulators"));
    WF_TRY(wf_fortran_fit(c->array, INITIAL, &c->axes));
    desc->axis = wf_fortran_first_axis(c);
    desc->x = wf_fortran_view(&c->array[X]);
    desc->out = wf_fortran_out_view(&c->array[OUT]);
    desc->total = wf_fortran_out_view(&c->array[TOTAL]);
    desc->segments = c->desc.segments;
    desc->initial = c->array[INITIAL].data;
    desc->carry = c->array[ACCUMULATORS].data;
    return WF_OK;
}

static wf_status scan_over_ranks(wf_context *ctx, const wf_scan_desc *desc,
                                 const wf_fortran_communicator *comm, wf_status so_far)
{
    WF_TRY(wf_fortran_check_communicator(comm));
    if (so_far)
        return wf_fortran_refuse_over_ranks(comm, so_far);
    return wf_fortran_heed(comm->mpi->scan(ctx, desc, comm->handle));
}

void wf_fortran_scan(wf_fortran_int op, const CFI_cdesc_t *x, const CFI_cdesc_t *out,
                     const wf_fortran_int *dim, const CFI_cdesc_t *exclusive,
                     const CFI_cdesc_t *initial, const CFI_cdesc_t *total,
                     const CFI_cdesc_t *offsets, const CFI_cdesc_t *carry,
                     const wf_fortran_communicator *comm, wf_context *const *ctx,
                     const wf_fortran_int *flags, wf_fortran_int *stat)
{
    wf_context *context = ctx ? *ctx : NULL;
    wf_scan_desc desc = {sizeof desc, (wf_op)wf_fortran_narrow(op),
                         .flags = (unsigned)wf_fortran_or_zero(flags)};
    const wf_fortran_arguments given = {.x = x, .offsets = offsets, .dim = dim};
    wf_fortran_call c;
    wf_status status = wf_fortran_read_inputs(&c, &given);
    if (!status)
        status = wf_fortran_read_flag(&desc.exclusive, "exclusive", exclusive);
    if (!status)
        status = describe_scan(&c, &desc, out, initial, total, carry);
    if (comm)
        status = scan_over_ranks(context, &desc, comm, status);
    else if (!status)
        status = wf_fortran_heed(wf_scan(context, &desc));
    wf_fortran_give(status, stat);
}

WF_API void wf_fortran_scan_in_place(wf_fortran_int op, const CFI_cdesc_t *x,
                                     const wf_fortran_int *dim, const CFI_cdesc_t *exclusive,
                                     const CFI_cdesc_t *initial, const CFI_cdesc_t *total,
                                     const CFI_cdesc_t *offsets, const CFI_cdesc_t *carry,
                                     const wf_fortran_communicator *comm, wf_context *const *ctx,
                                     const wf_fortran_int *flags, wf_fortran_int *stat)
{
    wf_fortran_scan(op, x, x, dim, exclusive, initial, total, offsets, carry, comm, ctx, flags,
                    stat);
}

/* Each element is `each` accumulators. */
static wf_status merge_ranks(const char *name, const CFI_cdesc_t *from, size_t each,
                             const wf_fortran_communicator *comm, wf_context *const *ctx)
{
    wf_fortran_array acc = {0};
    WF_TRY(wf_fortran_check_communicator(comm));
    wf_status status = wf_fortran_read_derived(&acc, name, from);
    if (!status && !wf_fortran_is_contiguous(&acc))
        status = REFUSE("%s must be contiguous", name);
    if (status)
        return wf_fortran_refuse_over_ranks(comm, status);
    return wf_fortran_heed(
        comm->mpi->merge(ctx ? *ctx : NULL, acc.data, each * wf_fortran_size(&acc), comm->handle));
}

WF_API void wf_fortran_acc_merge_ranks(const CFI_cdesc_t *acc, const wf_fortran_communicator *comm,
                                       wf_context *const *ctx, wf_fortran_int *stat)
{
    wf_fortran_give(merge_ranks("acc", acc, 1, comm, ctx), stat);
}

WF_API void wf_fortran_moments_merge_ranks(const CFI_cdesc_t *moments,
                                           const wf_fortran_communicator *comm,
                                           wf_context *const *ctx, wf_fortran_int *stat)
{
    wf_fortran_give(merge_ranks("moments", moments, 2, comm, ctx), stat);
}
