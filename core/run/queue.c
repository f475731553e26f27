#include "core/run/queue.h"

#include "core/context/trace.h"
#include "core/problem/summary.h"
#include "core/run/dispatch.h"
#include "core/run/fuse.h"
#include "core/run/route.h"
#include "core/run/scatter.h"
#include "core/run/stage.h"
#include "core/run/transfer.h"

#include <stdlib.h>

typedef struct wf_delivery {
    wf_transfer transfer;
    wf_span home;
} wf_delivery;

void wf_queue_open(wf_queue *q, wf_context *ctx, wf_job *held)
{
    *q = (wf_queue){.ctx = ctx, .held = held, .started = ctx->settings.trace ? wf_clock() : 0};
}

static wf_status release_held(wf_queue *q)
{
    if (!q->held || !q->holding)
        return WF_OK;
    const wf_problem *p = &q->held->problem;
    const wf_backend_ops *backend = q->held->backend;
    q->holding = false;
    if (!p->entries || (backend->takes_summary && backend->takes_summary(p)))
        return wf_dispatch(q->ctx, q->held, p, NULL);
    for (int k = 0; k < p->entries; k++) {
        wf_problem alone;
        wf_problem_of_entry(&alone, p, k);
        WF_TRY(wf_dispatch(q->ctx, q->held, &alone, NULL));
    }
    return WF_OK;
}

/* Runs what is held, waits, and hands over the results in the staging buffer. */
static wf_status flush(wf_queue *q)
{
    WF_TRY(release_held(q));
    if (q->unsynced)
        WF_TRY(q->finished ? wf_gpu->collect(&q->target) : wf_gpu->sync(&q->target));
    for (size_t k = 0; k < q->deliveries; k++)
        WF_TRY(wf_transfer_deliver(NULL, &q->ctx->deliveries[k].transfer));
    q->deliveries = q->staging_used = 0;
    q->undelivered = (wf_span){0};
    q->unsynced = q->must_wait = false;
    return WF_OK;
}

/* Whether the job starts from, or overwrites, an earlier result that has not been delivered. */
static bool awaits_result(const wf_queue *q, const wf_problem *p)
{
    if (!q->deliveries)
        return false;
    const wf_span out = wf_span_of(p, WF_OPERAND_OUT), initial = wf_span_of(p, WF_OPERAND_INITIAL);
    if (!wf_spans_meet(out, q->undelivered) && !wf_spans_meet(initial, q->undelivered))
        return false;
    for (size_t k = 0; k < q->deliveries; k++) {
        const wf_span home = q->ctx->deliveries[k].home;
        if (wf_spans_meet(initial, home) || wf_spans_meet(out, home))
            return true;
    }
    return false;
}

static wf_status make_room(wf_queue *q, wf_job *job, size_t bytes)
{
    wf_context *ctx = q->ctx;
    if (q->deliveries == ctx->delivery_room) {
        const size_t room = 2 * ctx->delivery_room + 1;
        wf_delivery *grown = realloc(ctx->deliveries, room * sizeof *grown);
        if (!grown)
            return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for a list of results");
        ctx->deliveries = grown;
        ctx->delivery_room = room;
    }
    const size_t needed = q->staging_used + bytes;
    if (q->deliveries && q->staging_target == job->target.id && needed <= q->staging_bytes)
        return WF_OK;
    if (q->deliveries)
        WF_TRY(flush(q));
    q->staging_target = job->target.id;
    q->staging_bytes = needed <= ctx->settings.staging ? needed : bytes;
    return wf_gpu->staging(&job->target, &q->staging_bytes, &q->staging);
}

static wf_status redirect_output(wf_queue *q, wf_job *job)
{
    wf_problem *p = &job->problem;
    const size_t bytes = wf_transfer_bytes(p, WF_OPERAND_OUT);
    WF_TRY(make_room(q, job, bytes));
    wf_delivery *delivery = &q->ctx->deliveries[q->deliveries++];
    delivery->home = wf_span_of(p, WF_OPERAND_OUT);
    q->undelivered = wf_span_around(q->undelivered, delivery->home);
    wf_transfer_redirect(&delivery->transfer, p, WF_OPERAND_OUT, q->staging + q->staging_used,
                         false);
    q->staging_used += bytes;
    return wf_operand_is_read(p, WF_OPERAND_OUT) ? wf_transfer_fetch(NULL, &delivery->transfer)
                                                 : WF_OK;
}

static wf_status hold(wf_queue *q, const wf_job *job)
{
    if (q->holding && wf_fuse(q->held, job))
        return WF_OK;
    WF_TRY(release_held(q));
    *q->held = *job;
    q->holding = true;
    return WF_OK;
}

static void note_for_trace(wf_queue *q, const wf_job *job)
{
    q->name = q->name ? "batch" : job->name;
    WF_EACH_OPERAND (operand, wf_operands_of(&job->problem) & WF_ALL_STRIDED)
        q->bytes += wf_span_of(&job->problem, operand).packed_bytes;
}

wf_status wf_queue_submit_routed(wf_queue *q, wf_job *job)
{
    wf_problem *p = &job->problem;
    const bool may_hold = q->held && wf_may_fuse(p);
    if (!may_hold)
        WF_TRY(release_held(q));
    if (awaits_result(q, p))
        WF_TRY(flush(q));
    WF_TRY(wf_prepare(q->ctx, job));
    if (q->ctx->settings.trace)
        note_for_trace(q, job);

    if (job->uses_gpu)
        q->target = job->target;
    if (job->foreign == 1u << WF_OPERAND_OUT && job->backend->gpu && p->kind != WF_KIND_SCAN &&
        wf_transfer_bytes(p, WF_OPERAND_OUT) <= q->ctx->settings.staging) {
        WF_TRY(redirect_output(q, job));
        job->foreign = 0;
        if (!q->held && job->anchor.kind == WF_IN_DEVICE)
            job->completion = WF_AWAITED_NEXT;
    } else if (job->foreign) {
        WF_TRY(flush(q));
        if (!p->scatters)
            return wf_stage(q->ctx, job, p, job->foreign);
    }
    q->must_wait |= job->completion != WF_DEFERRED;
    q->unsynced |= job->backend->gpu && !job->target.capturing;
    if (p->scatters)
        return wf_run_scatter(q->ctx, job);
    return may_hold ? hold(q, job)
                    : wf_dispatch(q->ctx, job, p,
                                  job->completion == WF_AWAITED_NEXT ? &q->finished : NULL);
}

wf_status wf_queue_submit(wf_queue *q, wf_job *job)
{
    WF_TRY(wf_route(q->ctx, job));
    return wf_queue_submit_routed(q, job);
}

wf_status wf_queue_close(wf_queue *q, wf_status status)
{
    wf_context *ctx = q->ctx;
    if (status == WF_OK)
        status = q->must_wait || ctx->settings.trace ? flush(q) : release_held(q);
    if (status != WF_OK && q->deliveries)
        wf_abandon(&q->target);
    if (status == WF_OK && q->name)
        wf_trace_call(ctx, q->name, q->bytes, q->started);
    return status;
}

wf_status wf_queue_run(wf_context *ctx, wf_job *job)
{
    wf_queue q;
    wf_queue_open(&q, ctx, NULL);
    return wf_queue_close(&q, wf_queue_submit(&q, job));
}
