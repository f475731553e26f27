/* A blocking batch of reductions. The ranks merge what their bounded passes have found, and so all
 * have the same records, and agree on which results those leave undecided. */
#include "core/base/fpenv.h"
#include "core/collective/call.h"

static wf_ball ball_at(const wf_record_sums *sums, int64_t k)
{
    return (wf_ball){sums->high[k], sums->low[k], sums->error[k]};
}

static bool decide_statistic(const wf_recipe *r, const wf_estimate *e, const wf_record_sums *sums,
                             int64_t first, double *result)
{
    wf_statistics s = {.count = e->count, .non_finite = e->nan ? wf_nan() : 0};
    for (int k = 0; k < r->sums; k++) {
        s.sum[k] = ball_at(sums, first + k);
        if (sums->lifted[first + k] && !wf_ball_is_zero(s.sum[k]))
            s.sum[k].error = wf_infinity();
    }
    return wf_round_statistic(r, &s, result);
}

/* Rounds output k of an entry, whose first sum is number j of `sums`. */
static bool decide_one(const wf_collective *call, const wf_entry *e, int64_t k,
                       const wf_record_sums *sums, int64_t j, double *result)
{
    const wf_recipe *r = &e->recipe;
    const int each = wf_sums_of(r);
    wf_record *records = wf_records_of(call, e);
    wf_estimate estimate = {ball_at(sums, j), ball_at(sums, j + each - 1), 0,
                            records[k * each].nan};
    if (wf_needs_count(r))
        estimate.count = (int64_t)*wf_record_value(records + e->outputs * each, k);
    if (r->state == WF_STATE_STATISTIC)
        return decide_statistic(r, &estimate, sums, j, result);
    if (estimate.nan || !(sums->lifted[j] | sums->lifted[j + each - 1]))
        return wf_round_estimate(r, estimate, each > 1, result);
    return each == 1 && wf_round_lifted(r, estimate.sum, estimate.count, result);
}

/* Sets the results that the records decide, and returns whether that is all of them. */
static bool decide(const wf_collective *call, const wf_entry *e)
{
    const wf_record_ops *ops = wf_host_backend->records(call->ctx->state.isa);
    const int each = wf_sums_of(&e->recipe), piece = WF_MOST_READ_RECORDS / each;
    const bool plain = e->recipe.finish == WF_FINISH_VALUE && e->recipe.out_type == WF_F64;
    bool *undecided = memset((bool *)call->extra + e->first_output, false, (size_t)e->outputs),
         all = true;
    for (int64_t first = 0; first < e->outputs; first += piece) {
        const int n = (int)wf_imin(e->outputs - first, piece);
        _Alignas(64) wf_record_sums sums;
        ops->read(&sums, wf_records_of(call, e) + first * each, n * each, call->standing.ranks);
        if (plain)
            memcpy(wf_result_of(call, e, first), sums.rounded, (size_t)n * sizeof *sums.rounded);
        for (int64_t j = 0; j < n; j++) {
            double result = 0;
            if (plain && sums.rounded[j] == sums.rounded[j] &&
                !wf_records_of(call, e)[first + j].nan)
                continue;
            if (decide_one(call, e, first + j, &sums, j * each, &result))
                wf_store_float(wf_result_of(call, e, first + j), e->recipe.out_type, result);
            else
                undecided[first + j] = true, all = false;
        }
    }
    return all;
}

static bool finish_entries(const wf_collective *call)
{
    const wf_fpenv caller = wf_fpenv_enter();
    bool all = true;
    for (const wf_entry *e = call->entries; e < call->entries + call->count; e++) {
        if (wf_is_summed(&e->recipe))
            all &= decide(call, e);
        else
            wf_call_finish_exact(call, e);
    }
    wf_fpenv_leave(&caller);
    return all;
}

static wf_status work_locally(wf_collective *call, const wf_reduce_desc *descs, size_t count,
                              bool flat)
{
    WF_TRY(wf_call_measure_batch(call, descs, count));
    WF_TRY(wf_call_allocate(call, wf_redo_bytes(call)));
    if (!flat || !wf_call_try_shortcut(call)) {
        WF_TRY(wf_call_check_batch(call, descs));
        WF_TRY(wf_call_reduce(call));
    }
    wf_call_pack(call);
    return WF_OK;
}

static wf_status exchange(wf_collective *call, const wf_transport *t)
{
    if (call->standing.status == WF_OK && call->records < WF_OPENING_RECORDS)
        return wf_open(&call->standing, call->message, t);
    wf_record opening[WF_OPENING_RECORDS] = {{0}};
    WF_TRY(wf_open(&call->standing, opening, t));
    return t->allreduce(t, call->message + 1, (int)call->records, WF_MERGE_RECORDS);
}

wf_status wf_private_collective_reduce(wf_context *ctx, const wf_reduce_desc *descs,
                                       const wf_mpi_origin *origins, size_t count, bool flat,
                                       const wf_transport *t)
{
    wf_collective call;
    wf_call_open(&call, ctx, t, WF_CALL_REDUCE, WF_KIND_ESTIMATES);
    call.origins = origins;
    wf_standing_note(&call.standing, work_locally(&call, descs, count, flat));
    wf_status status = exchange(&call, t);
    if (status == WF_OK && !finish_entries(&call))
        status = wf_call_redo(&call, t);
    if (status == WF_OK)
        status = wf_call_write(&call);
    wf_call_close(&call);
    return status;
}
