/* The general calls that take one description. */
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/problem/layout.h"
#include "core/run/queue.h"
#include "core/run/route.h"

wf_status wf_reduce(wf_context *ctx, const wf_reduce_desc *desc)
{
    wf_job job;
    WF_TRY(wf_context_open(&ctx));
    wf_reduce_desc ours;
    WF_TRY(wf_sized_read(WF_SIZED_REDUCTION, &ours, desc, 0));
    WF_TRY(wf_plan_reduction(&job, &ours, ctx->flags));
    return wf_queue_run(ctx, &job);
}

wf_status wf_workspace_size_for(wf_context *ctx, const wf_reduce_desc *desc, size_t *bytes)
{
    wf_job job;
    wf_reduce_desc ours;
    if (!bytes)
        return WF_FAIL(WF_ERROR_ARGUMENT, "bytes is a null pointer");
    WF_TRY(wf_context_open(&ctx));
    WF_TRY(wf_sized_read(WF_SIZED_REDUCTION, &ours, desc, 0));
    WF_TRY(wf_plan_reduction(&job, &ours, ctx->flags));
    *bytes = wf_workspace_for(&job.problem);
    return WF_OK;
}

/* Accumulators elsewhere are not read here; one past its headroom stays so, and fails to round. */
static wf_status check_headroom(const wf_problem *p, int operand)
{
    wf_location location;
    if (!p->outputs || !p->bytes[operand])
        return WF_OK;
    WF_TRY(wf_gpu->locate(p->base[operand], 1, &location));
    for (int64_t k = 0; location.kind == WF_IN_HOST && k < p->outputs; k++)
        for (int sum = 0; sum < wf_sums_of(&p->recipe); sum++)
            WF_TRY(wf_check_accumulator((const wf_accumulator *)wf_output_at(p, operand, k) + sum));
    return WF_OK;
}

wf_status wf_accumulate(wf_context *ctx, const wf_reduce_desc *desc, wf_accumulator *acc)
{
    wf_job job;
    WF_TRY(wf_context_open(&ctx));
    wf_reduce_desc ours;
    WF_TRY(wf_sized_read(WF_SIZED_REDUCTION, &ours, desc, 0));
    WF_TRY(wf_check_adding(&ours, "wf_accumulate", "an accumulator"));
    WF_TRY(
        wf_plan_unfinished(&job, &ours, ctx->flags, &(wf_unfinished){WF_KIND_PARTIALS, .at = acc}));
    WF_TRY(check_headroom(&job.problem, WF_OPERAND_OUT));
    return wf_queue_run(ctx, &job);
}

wf_status wf_accumulate_moments(wf_context *ctx, const wf_reduce_desc *desc, wf_moments *moments)
{
    wf_job job;
    wf_recipe r;
    WF_TRY(wf_context_open(&ctx));
    wf_reduce_desc ours;
    WF_TRY(wf_sized_read(WF_SIZED_REDUCTION, &ours, desc, 0));
    WF_TRY(wf_recipe_of_reduction(&r, &ours, 0));
    if (r.weighted)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "wf_accumulate_moments takes no weights");
    if (wf_sums_of(&r) != 2)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "moments cannot take %s of the type %s",
                       wf_op_name(ours.op), wf_type_name(wf_shape_giver(&ours).type));
    if (ours.out.data)
        return WF_FAIL(WF_ERROR_ARGUMENT, "wf_accumulate_moments takes no out view");
    WF_TRY(wf_plan_unfinished(&job, &ours, ctx->flags,
                              &(wf_unfinished){WF_KIND_PARTIALS, .at = moments}));
    WF_TRY(check_headroom(&job.problem, WF_OPERAND_OUT));
    return wf_queue_run(ctx, &job);
}

wf_status wf_scan(wf_context *ctx, const wf_scan_desc *desc)
{
    wf_job job;
    WF_TRY(wf_context_open(&ctx));
    wf_scan_desc ours;
    WF_TRY(wf_sized_read(WF_SIZED_SCAN, &ours, desc, 0));
    WF_TRY(wf_plan_scan(&job, &ours, ctx->flags));
    WF_TRY(check_headroom(&job.problem, WF_OPERAND_CARRY));
    return wf_queue_run(ctx, &job);
}
