/* A scan over ranks. Each rank reduces its piece of every line, and then scans that piece from the
 * merge of the pieces before it. The merge of all pieces gives the totals. */
#include "core/base/fpenv.h"
#include "core/collective/call.h"
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/problem/line.h"

static size_t body_bytes(const wf_collective *call)
{
    return (size_t)call->records * sizeof(wf_record) + (size_t)call->words * sizeof(uint64_t);
}

static wf_status work_locally(wf_collective *call, const wf_scan_desc *desc)
{
    wf_entry *e = call->entries;
    wf_job job;
    WF_TRY(wf_context_open(&call->ctx));
    if (desc->carry)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "a scan over ranks takes no carry");
    WF_TRY(wf_plan_scan(&job, desc, call->ctx->flags));
    call->count = 1;
    WF_TRY(wf_recipe_of_scan(&e->recipe, desc, 0));
    e->desc = (wf_reduce_desc){.size = sizeof e->desc,
                               .op = desc->op,
                               .flags = desc->flags,
                               .axes = WF_AXIS(desc->axis),
                               .x = desc->x,
                               .segments = desc->segments};
    WF_TRY(wf_call_measure(call, e));
    WF_TRY(wf_call_allocate(call, body_bytes(call)));
    WF_TRY(wf_call_aim(call, e, &desc->total, desc->initial));
    WF_TRY(wf_call_reduce(call));
    wf_call_pack(call);
    return WF_OK;
}

/* Replaces the states by what each line starts from: a carry, or else a value. `before` is the
 * merge of the lower ranks' messages. */
static void find_starts(const wf_collective *call, void *before)
{
    const wf_entry *e = call->entries;
    const wf_recipe *r = &e->recipe;
    const wf_fpenv caller = wf_fpenv_enter();
    const bool first = call->standing.rank == 0;
    for (int64_t line = 0; line < e->outputs; line++) {
        const void *initial = wf_initial_for(call, e, line);
        wf_accumulator *carry = (wf_accumulator *)call->states + (wf_is_summed(r) ? line : 0);
        char *value = call->states + line * wf_size_of(r->out_type);
        if (!wf_is_summed(r) && first) {
            wf_line_store(value,
                          initial ? wf_line_load(initial, r->out_type, r) : wf_line_identity(r), r);
        } else if (!wf_is_summed(r)) {
            wf_store_record(e, before, line, value);
        } else if (first) {
            wf_acc_clear(carry);
            wf_superacc_add(carry, initial ? wf_load_float(initial, r->out_type) : 0);
        } else {
            wf_unpack_exact(e, (uint64_t *)before + line * e->exact_words, call->standing.ranks,
                            carry);
        }
    }
    wf_fpenv_leave(&caller);
}

static wf_status scan_piece(const wf_collective *call, wf_scan_desc piece)
{
    if (wf_is_summed(&call->entries->recipe)) {
        piece.total = (wf_out_view){0};
        piece.initial = NULL;
        piece.carry = (wf_accumulator *)call->states;
    } else {
        piece.total = (wf_out_view){.data = call->states, .memory = WF_MEMORY_HOST};
        piece.initial = call->states;
    }
    return wf_scan(call->ctx, &piece);
}

static wf_status exchange_and_scan(wf_collective *call, const wf_scan_desc *desc,
                                   const wf_transport *t)
{
    wf_record opening[WF_OPENING_RECORDS] = {{0}};
    uint64_t *wanting_totals = opening[1].word;
    *wanting_totals = call->standing.status == WF_OK && call->entries->out;
    WF_TRY(wf_open(&call->standing, opening, t));

    const wf_merge how = call->words ? WF_ADD_WORDS : WF_MERGE_RECORDS;
    const int count = (int)(call->words + call->records);
    memcpy(call->extra, call->message + 1, body_bytes(call));
    WF_TRY(t->exscan(t, call->extra, count, how));
    if (*wanting_totals)
        WF_TRY(t->allreduce(t, call->message + 1, count, how));
    find_starts(call, call->extra);
    WF_TRY(scan_piece(call, *desc));
    if (call->entries->out)
        wf_call_finish_exact(call, call->entries);
    return wf_call_write(call);
}

wf_status wf_private_collective_scan(wf_context *ctx, const wf_scan_desc *desc,
                                     const wf_transport *t)
{
    wf_scan_desc ours;
    wf_collective call;
    wf_call_open(&call, ctx, t, WF_CALL_SCAN, WF_KIND_PARTIALS);
    if (wf_standing_note(&call.standing, wf_sized_read(WF_SIZED_SCAN, &ours, desc, 0)))
        wf_standing_note(&call.standing, work_locally(&call, &ours));
    const wf_status status = exchange_and_scan(&call, &ours, t);
    wf_call_close(&call);
    return status;
}
