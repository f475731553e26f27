/* Running sums: making them, adding to them, merging and rounding them. */
#include "core/run/sums.h"

#include "core/base/fpenv.h"
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/problem/carried.h"
#include "core/problem/deposit.h"
#include "core/run/queue.h"

#include <inttypes.h>
#include <stdlib.h>

wf_status wf_sums_create(wf_context *ctx, const wf_sums_desc *desc, wf_sums **out)
{
    wf_sums_desc ours;
    if (!out)
        return WF_FAIL(WF_ERROR_ARGUMENT, "out is a null pointer");
    WF_TRY(wf_context_open(&ctx));
    WF_TRY(wf_sized_read(WF_SIZED_SUMS, &ours, desc, 0));
    wf_sums *sums = malloc(sizeof *sums);
    if (!sums)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for running sums");
    const wf_status status = wf_sums_open(ctx, &ours, sums);
    if (status == WF_OK)
        *out = sums;
    else
        free(sums);
    return status;
}

wf_status wf_sums_destroy(wf_context *ctx, wf_sums *sums)
{
    if (sums)
        WF_TRY(wf_sums_close(ctx, sums));
    free(sums);
    return WF_OK;
}

wf_status wf_sums_clear(wf_context *ctx, wf_sums *sums)
{
    WF_TRY(wf_check_sums(sums));
    WF_TRY(wf_context_resolve(&ctx));
    return wf_sums_empty(ctx, sums);
}

wf_status wf_sums_get_info(wf_context *ctx, const wf_sums *sums, wf_sums_info *info)
{
    wf_detail_sums_head head;
    WF_TRY(wf_check_sums(sums));
    WF_TRY(wf_sized_check(WF_SIZED_SUMS_INFO, info));
    const wf_sums_cells *cells = &sums->cells;
    WF_TRY(wf_copy(ctx, &head, cells->head, sizeof head));
    const wf_sums_info ours = {.cells = cells->count,
                               .memory = cells->pool ? WF_MEMORY_DEVICE : WF_MEMORY_HOST,
                               .uncounted = !cells->counted,
                               .room = cells->room,
                               .wide = head.taken < cells->room ? head.taken : cells->room};
    wf_sized_write(WF_SIZED_SUMS_INFO, info, &ours);
    return WF_OK;
}

wf_status wf_sums_get_cells(wf_sums *sums, wf_sums_cells *cells)
{
    WF_TRY(wf_check_sums(sums));
    if (!cells)
        return WF_FAIL(WF_ERROR_ARGUMENT, "cells is a null pointer");
    *cells = sums->cells;
    return WF_OK;
}

/* Runs a job, of which one operand stands for the sums. */
static wf_status run_on(wf_context *ctx, const wf_sums *sums, wf_job *job, int operand,
                        const char *outputs)
{
    if ((size_t)job->problem.outputs != sums->cells.count)
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "mismatched shapes: there are %zu running sums, but %" PRId64 " %s",
                       sums->cells.count, job->problem.outputs, outputs);
    job->problem.scatter.sums = sums->cells;
    job->declared[operand] = sums->cells.pool ? WF_MEMORY_UNKNOWN : WF_MEMORY_HOST;
    return wf_queue_run(ctx, job);
}

wf_status wf_sums_add(wf_context *ctx, wf_sums *sums, const wf_reduce_desc *desc)
{
    wf_job job;
    wf_problem *p = &job.problem;
    wf_reduce_desc ours;
    WF_TRY(wf_check_sums(sums));
    WF_TRY(wf_context_open(&ctx));
    WF_TRY(wf_sized_read(WF_SIZED_REDUCTION, &ours, desc, 0));
    if (ours.segments.offsets)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "running sums take axes or keys, but not segments");
    WF_TRY(wf_check_adding(&ours, "wf_sums_add", "running sums"));
    WF_TRY(wf_plan_unfinished(&job, &ours, ctx->flags,
                              &(wf_unfinished){WF_KIND_RUNNING, .at = sums->cells.part}));
    if (p->length == 1 && !p->bytes[WF_OPERAND_KEYS] && p->recipe.components == 1)
        p->scatter.step = WF_STEP_DEPOSIT;
    WF_TRY(run_on(ctx, sums, &job, WF_OPERAND_OUT, "outputs"));
    return sums->cells.pool ? WF_OK : wf_sums_check_whole(sums);
}

static wf_status add_field(wf_context *ctx, wf_sums *sums, const void *x, wf_type type)
{
    WF_TRY(wf_check_sums(sums));
    const wf_reduce_desc desc = {sizeof desc, WF_SUM, .axes = WF_NO_AXES,
                                 .x = {x, type, 1, .shape = &sums->cells.count}};
    return wf_sums_add(ctx, sums, &desc);
}

wf_status wf_sums_add_field_f64(wf_context *ctx, wf_sums *sums, const double *x)
{
    return add_field(ctx, sums, x, WF_F64);
}

wf_status wf_sums_add_field_f32(wf_context *ctx, wf_sums *sums, const float *x)
{
    return add_field(ctx, sums, x, WF_F32);
}

static wf_status add_by_key(wf_context *ctx, wf_sums *sums, const void *x, wf_type type, size_t n,
                            const int32_t *keys)
{
    WF_TRY(wf_check_sums(sums));
    const wf_reduce_desc desc = {sizeof desc, WF_SUM, .x = {x, type, 1, .shape = &n},
                                 .keys = {.data = keys}, .bins = sums->cells.count};
    return wf_sums_add(ctx, sums, &desc);
}

wf_status wf_sums_add_by_key_f64(wf_context *ctx, wf_sums *sums, const double *x, size_t n,
                                 const int32_t *keys)
{
    return add_by_key(ctx, sums, x, WF_F64, n, keys);
}

wf_status wf_sums_add_by_key_f32(wf_context *ctx, wf_sums *sums, const float *x, size_t n,
                                 const int32_t *keys)
{
    return add_by_key(ctx, sums, x, WF_F32, n, keys);
}

wf_status wf_sums_round(wf_context *ctx, const wf_sums *sums, wf_op op, const wf_out_view *out)
{
    wf_job job;
    WF_TRY(wf_check_sums(sums));
    WF_TRY(wf_context_open(&ctx));
    if (!out)
        return WF_FAIL(WF_ERROR_ARGUMENT, "out is a null pointer");
    if (op != WF_SUM && op != WF_MEAN)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "running sums round to a sum or a mean, not to %s",
                       wf_op_name(op));
    if (op == WF_MEAN && !sums->cells.counted)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "uncounted running sums have no mean");
    if (out->type != WF_F32 && out->type != WF_F64)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "out has the type %s, but must have f32 or f64",
                       wf_type_name(out->type));
    WF_TRY(wf_plan_read_out(&job, &sums->cells, op, out, ctx->flags));
    return run_on(ctx, sums, &job, WF_OPERAND_CELLS, "elements in out");
}

wf_status wf_sums_sum_f64(wf_context *ctx, const wf_sums *sums, double *out)
{
    return wf_sums_round(ctx, sums, WF_SUM, &(wf_out_view){.data = out, .type = WF_F64});
}

wf_status wf_sums_sum_f32(wf_context *ctx, const wf_sums *sums, float *out)
{
    return wf_sums_round(ctx, sums, WF_SUM, &(wf_out_view){.data = out, .type = WF_F32});
}

wf_status wf_sums_mean_f64(wf_context *ctx, const wf_sums *sums, double *out)
{
    return wf_sums_round(ctx, sums, WF_MEAN, &(wf_out_view){.data = out, .type = WF_F64});
}

wf_status wf_sums_mean_f32(wf_context *ctx, const wf_sums *sums, float *out)
{
    return wf_sums_round(ctx, sums, WF_MEAN, &(wf_out_view){.data = out, .type = WF_F32});
}

static wf_status add_contents(wf_context *ctx, const wf_sums *into, const wf_sums *from)
{
    wf_sums view;
    wf_carried sum;
    wf_status status = wf_sums_fetch(ctx, from, &view);
    const wf_fpenv caller = wf_fpenv_enter();
    for (size_t i = 0; status == WF_OK && i < view.cells.count; i++)
        if ((status = wf_carried_read(&view.cells, i, &sum)) == WF_OK)
            status = wf_carried_add(&into->cells, i, &sum);
    wf_fpenv_leave(&caller);
    wf_sums_close(ctx, &view);
    return status;
}

wf_status wf_sums_merge(wf_context *ctx, wf_sums *sums, const wf_sums *other)
{
    wf_sums merged;
    WF_TRY(wf_check_sums(sums));
    WF_TRY(wf_check_sums(other));
    WF_TRY(wf_check_sums_match(sums, other->cells.count, other->cells.counted, "other"));
    wf_status status = wf_sums_open_like(sums, &merged);
    if (status == WF_OK)
        status = add_contents(ctx, &merged, sums);
    if (status == WF_OK)
        status = add_contents(ctx, &merged, other);
    if (status == WF_OK)
        status = wf_sums_store(ctx, sums, &merged);
    wf_sums_close(ctx, &merged);
    return status;
}

/* Counts a term, if it has a cell here. */
static wf_status admit(const wf_sums_cells *cells, size_t i)
{
    if (!cells || !cells->head)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the cells are not from wf_sums_get_cells");
    if (cells->pool)
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "the running sums are in GPU memory, where only kernels can deposit");
    if (i >= cells->count) {
        wf_lose_term(cells, WF_DETAIL_NO_SUCH_CELL);
        return WF_FAIL(WF_ERROR_ARGUMENT, "there is no cell %zu in %zu running sums", i,
                       cells->count);
    }
    if (cells->counted)
        __atomic_fetch_add(&cells->tally[i], 1, __ATOMIC_RELAXED);
    return WF_OK;
}

static wf_status outcome(const wf_sums_cells *cells)
{
    const uint64_t lost = __atomic_load_n(&cells->head->lost, __ATOMIC_RELAXED);
    return lost ? wf_fault_status(wf_loss_of(cells, lost)) : WF_OK;
}

wf_status wf_deposit(const wf_sums_cells *cells, size_t i, double x)
{
    WF_TRY(admit(cells, i));
    const wf_fpenv caller = wf_fpenv_enter();
    wf_running_add(cells, i, x, true);
    wf_fpenv_leave(&caller);
    return outcome(cells);
}

wf_status wf_deposit_product(const wf_sums_cells *cells, size_t i, double x, double y)
{
    WF_TRY(admit(cells, i));
    const wf_fpenv caller = wf_fpenv_enter();
    wf_running_add_product(cells, i, x, y, true);
    wf_fpenv_leave(&caller);
    return outcome(cells);
}
