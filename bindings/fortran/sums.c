/* Running sums for Fortran, declared in sums.inc. A type(wf_sums) holds one pointer. */
#include "bindings/fortran/keys.h"
#include "core/base/fpenv.h"

static wf_status read_count(size_t *count, const char *name, const CFI_cdesc_t *from)
{
    wf_fortran_array a = {0};
    if (!from)
        return WF_OK;
    WF_TRY(wf_fortran_read_integers(&a, name, from));
    if (a.rank || a.bytes < sizeof(int32_t))
        return REFUSE("%s must be an int32 or int64 scalar", name);
    const int64_t value = wf_fortran_integer_at(&a, 0);
    if (value < 0)
        return REFUSE("%s is negative", name);
    *count = (size_t)value;
    return WF_OK;
}

WF_API void wf_fortran_sums_create(wf_sums **sums, const CFI_cdesc_t *cells,
                                   const wf_fortran_int *memory, const CFI_cdesc_t *uncounted,
                                   const CFI_cdesc_t *room, wf_context *const *ctx,
                                   wf_fortran_int *stat)
{
    wf_sums_desc desc = {sizeof desc, .memory = (wf_memory)wf_fortran_or_zero(memory)};
    wf_status status = read_count(&desc.cells, "cells", cells);
    if (!status)
        status = read_count(&desc.room, "room", room);
    if (!status)
        status = wf_fortran_read_flag(&desc.uncounted, "uncounted", uncounted);
    if (!status)
        status = wf_fortran_heed(wf_sums_create(ctx ? *ctx : NULL, &desc, sums));
    wf_fortran_give(status, stat);
}

WF_API void wf_fortran_sums_destroy(wf_sums **sums, wf_context *const *ctx, wf_fortran_int *stat)
{
    const wf_status status = wf_fortran_heed(wf_sums_destroy(ctx ? *ctx : NULL, *sums));
    if (!status)
        *sums = NULL;
    wf_fortran_give(status, stat);
}

/* The cells say how many bins there are. */
static wf_status count_bins(wf_fortran_call *c, wf_sums *sums)
{
    const size_t each = wf_fortran_size(&c->results) * wf_fortran_sums_a_result(c);
    wf_sums_cells cells;
    WF_TRY(wf_fortran_heed(wf_sums_get_cells(sums, &cells)));
    if (each && cells.count % each)
        return REFUSE("a bin takes %zu cells, which do not divide the %zu running sums", each,
                      cells.count);
    c->desc.bins = each ? cells.count / each : 0;
    return WF_OK;
}

static wf_status add(wf_context *ctx, wf_sums *sums, const wf_fortran_arguments *given)
{
    wf_fortran_call c;
    WF_TRY(wf_fortran_read_inputs(&c, given));
    WF_TRY(wf_fortran_read_keys(&c, given));
    WF_TRY(wf_fortran_describe(&c));
    if (given->keys)
        WF_TRY(count_bins(&c, sums));
    else if (!given->dim && !given->dims)
        c.desc.axes = WF_NO_AXES;
    return wf_fortran_heed(wf_sums_add(ctx, sums, &c.desc));
}

WF_API void wf_fortran_sums_add(wf_sums *const *sums, const CFI_cdesc_t *x, const CFI_cdesc_t *keys,
                                const CFI_cdesc_t *y, const wf_fortran_int *dim,
                                const CFI_cdesc_t *mask, const wf_fortran_int *map,
                                const wf_fortran_int *first_key, wf_context *const *ctx,
                                const wf_fortran_int *flags, wf_fortran_int *stat,
                                const CFI_cdesc_t *dims, const CFI_cdesc_t *spans,
                                const CFI_cdesc_t *mask_spans)
{
    const wf_fortran_arguments given = {.op = y && !map ? WF_DOT : WF_SUM,
                                        .x = x,
                                        .y = y,
                                        .mask = mask,
                                        .keys = keys,
                                        .dims = dims,
                                        .spans = spans,
                                        .mask_spans = mask_spans,
                                        .dim = dim,
                                        .map = map,
                                        .first_key = first_key,
                                        .flags = flags};
    wf_fortran_give(add(ctx ? *ctx : NULL, *sums, &given), stat);
}

static wf_status round_sums(wf_context *ctx, const wf_sums *sums, wf_op op, const CFI_cdesc_t *from)
{
    wf_fortran_array out = {0};
    WF_TRY(wf_fortran_read(&out, "out", from));
    if (!out.rank)
        return REFUSE("out must be an array");
    WF_TRY(wf_fortran_fit(&out, 1, &(unsigned){0}));
    const wf_out_view view = wf_fortran_out_view(&out);
    return wf_fortran_heed(wf_sums_round(ctx, sums, op, &view));
}

WF_API void wf_fortran_sums_sum(wf_sums *const *sums, const CFI_cdesc_t *out,
                                wf_context *const *ctx, wf_fortran_int *stat)
{
    wf_fortran_give(round_sums(ctx ? *ctx : NULL, *sums, WF_SUM, out), stat);
}

WF_API void wf_fortran_sums_mean(wf_sums *const *sums, const CFI_cdesc_t *out,
                                 wf_context *const *ctx, wf_fortran_int *stat)
{
    wf_fortran_give(round_sums(ctx ? *ctx : NULL, *sums, WF_MEAN, out), stat);
}

WF_API void wf_fortran_sums_merge_ranks(wf_sums *const *sums, const wf_fortran_communicator *comm,
                                        wf_context *const *ctx, wf_fortran_int *stat)
{
    wf_status status = wf_fortran_check_communicator(comm);
    if (!status)
        status = wf_fortran_heed(comm->mpi->merge_sums(ctx ? *ctx : NULL, *sums, comm->handle));
    wf_fortran_give(status, stat);
}

static wf_status deposit(wf_sums *sums, wf_fortran_int cell, double x, const double *y)
{
    const size_t i = (size_t)cell - 1;
    wf_sums_cells cells;
    WF_TRY(wf_fortran_heed(wf_sums_get_cells(sums, &cells)));
    const wf_status status = y ? wf_deposit_product(&cells, i, x, *y) : wf_deposit(&cells, i, x);
    if (i >= cells.count)
        return REFUSE("cell is %d, but must be from 1 to %zu", wf_fortran_narrow(cell),
                      cells.count);
    return wf_fortran_heed(status);
}

WF_API void wf_fortran_deposit_f64(wf_sums *const *sums, wf_fortran_int cell, double x,
                                   const double *y, wf_fortran_int *stat)
{
    wf_fortran_give(deposit(*sums, cell, x, y), stat);
}

/* The caller may have subnormals flushed. A product of floats is an exact double. */
WF_API void wf_fortran_deposit_f32(wf_sums *const *sums, wf_fortran_int cell, float x,
                                   const float *y, wf_fortran_int *stat)
{
    const wf_fpenv caller = wf_fpenv_enter();
    const volatile float factor = x;
    const volatile double term = (double)factor * (y ? *y : 1);
    wf_fpenv_leave(&caller);
    wf_fortran_give(deposit(*sums, cell, term, NULL), stat);
}
