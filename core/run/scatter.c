#include "core/run/scatter.h"

#include "core/problem/table.h"
#include "core/run/dispatch.h"
#include "core/run/stage.h"

static wf_status take_step(wf_context *ctx, const wf_job *job, wf_step step, int64_t turn)
{
    const unsigned used = wf_reads_inputs(step)   ? (1u << WF_INPUTS) - 1
                          : step == WF_STEP_PLACE ? 0
                                                  : WF_HAS_OUT;
    wf_problem p = job->problem;
    p.scatter.step = step;
    p.scatter.turn = turn;
    if (wf_reads_inputs(step) && !p.length)
        return WF_OK;
    if (!wf_reads_inputs(step) && step != WF_STEP_SETTLE)
        wf_layout_follow_cells(&p);
    return job->foreign & used ? wf_stage(ctx, job, &p, job->foreign & used)
                               : wf_dispatch(ctx, job, &p, NULL);
}

/* Waits for the steps so far, and reports a key that was past the bins. */
static wf_status read_table(const wf_job *job, wf_table *now)
{
    const wf_scatter *s = &job->problem.scatter;
    if (job->backend->gpu) {
        const size_t bytes = sizeof *now;
        WF_TRY(wf_gpu->copy(&job->target, &(wf_copy_2d){now, s->table, bytes, bytes, bytes, 1}));
        WF_TRY(wf_gpu->sync(&job->target));
    } else {
        *now = *s->table;
    }
    return now->bad_key ? wf_fault_status((wf_fault){WF_FAULT_KEY, now->bad_key, s->end_key})
                        : WF_OK;
}

static wf_status settle(wf_context *ctx, const wf_job *job)
{
    const wf_problem *p = &job->problem;
    wf_table now;
    WF_TRY(read_table(job, &now));
    if (!now.undecided)
        return WF_OK;
    ctx->state.took_exact_pass |= p->kind == WF_KIND_REDUCTION;
    if (wf_needs_survey(p, now.undecided))
        WF_TRY(take_step(ctx, job, WF_STEP_SURVEY, 0));
    WF_TRY(take_step(ctx, job, WF_STEP_PLACE, 0));
    WF_TRY(read_table(job, &now));
    for (int64_t round = 0; round * p->scatter.pool_words < (int64_t)now.placed_words; round++) {
        WF_TRY(take_step(ctx, job, WF_STEP_ADD, round));
        WF_TRY(take_step(ctx, job, WF_STEP_ROUND, round));
    }
    return WF_OK;
}

static wf_status take_steps(wf_context *ctx, const wf_job *job)
{
    const wf_problem *p = &job->problem;
    const bool only_queued = job->backend->gpu && !job->foreign;
    wf_table now;
    /* A GPU finds the words of an extreme by turns, and the sums of a statistic. */
    const int turns =
        p->recipe.state == WF_STATE_STATISTIC ? p->recipe.sums : wf_cell_words(&p->recipe);
    for (int turn = 0; turn < (job->backend->gpu ? turns : 1); turn++)
        WF_TRY(take_step(ctx, job, WF_STEP_SCATTER, turn));
    if (!only_queued)
        WF_TRY(read_table(job, &now));
    WF_TRY(take_step(ctx, job, WF_STEP_FINISH, 0));
    if (!wf_may_need_windows(p))
        return WF_OK;
    return only_queued ? take_step(ctx, job, WF_STEP_SETTLE, 0) : settle(ctx, job);
}

wf_status wf_run_scatter(wf_context *ctx, wf_job *job)
{
    wf_problem *p = &job->problem;
    void *memory;
    if (!p->outputs)
        return WF_OK;
    if (!wf_needs_table(p))
        return take_step(ctx, job, p->scatter.step, 0);
    const wf_table_size size = wf_table_size_of(p);
    if (job->backend->gpu) {
        WF_TRY(wf_gpu->table(&job->target, size.bytes, &memory));
        WF_TRY(wf_gpu->clear(&job->target, memory, size.zeros));
    } else {
        WF_TRY(wf_host_scratch_reserve(&ctx->state.table, size.bytes, "cells"));
        memory = ctx->state.table.memory;
        job->backend->clear(&ctx->state, memory, size.zeros);
    }
    wf_table_attach(p, memory);
    return take_steps(ctx, job);
}
