/* A rank's own part of a call: checking its descriptions, and reducing its data. */
#include "core/api/shortcut.h"
#include "core/collective/call.h"
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/problem/partial_array.h"
#include "core/run/queue.h"

#include <stdlib.h>

/* wf_reduce_batch would chain such entries. Here all initial values are read before any result is
 * known, which would silently lose the earlier one. Strided outputs may interleave, so they
 * pass. `hull` covers the earlier outputs, and spares a long batch the search. */
static wf_status refuse_chain(const wf_collective *call, const wf_entry *e, const void *initial,
                              wf_span hull)
{
    const wf_span read = initial == e->out ? e->span : (wf_span){(char *)initial, 1, 1};
    if (!wf_spans_meet(read, hull))
        return WF_OK;
    for (const wf_entry *earlier = call->entries; earlier < e; earlier++) {
        const wf_span written = earlier->span;
        if (wf_spans_meet(read, written) &&
            (read.begin == written.begin ||
             (read.bytes == read.packed_bytes && written.bytes == written.packed_bytes)))
            return WF_FAIL(WF_ERROR_UNSUPPORTED,
                           "its initial value is the result of entry %td, which is not known until "
                           "the collective ends",
                           earlier - call->entries);
    }
    return WF_OK;
}

static wf_status check_entry(wf_collective *call, wf_entry *e, const wf_reduce_desc *descs,
                             wf_span *hull)
{
    wf_job job;
    WF_TRY(wf_sized_read(WF_SIZED_REDUCTION, &e->desc, descs, (size_t)(e - call->entries)));
    WF_TRY(wf_plan_reduction(&job, &e->desc, call->ctx->flags));
    WF_TRY(wf_call_aim(call, e, &e->desc.out, job.problem.initial_at));
    if (e->has_initial)
        WF_TRY(refuse_chain(call, e, e->desc.initial, *hull));
    *hull = wf_span_around(*hull, e->span);
    return WF_OK;
}

wf_status wf_call_check_batch(wf_collective *call, const wf_reduce_desc *descs)
{
    wf_span hull = {0};
    WF_TRY(wf_context_open(&call->ctx));
    for (wf_entry *e = call->entries; e < call->entries + call->count; e++)
        WF_TRY(wf_call_blame(call, e, check_entry(call, e, descs, &hull)));
    return WF_OK;
}

static wf_status read_origin(const wf_reduce_desc *desc, const wf_mpi_origin *origins, size_t k,
                             wf_mpi_origin *origin, wf_origin *out)
{
    if (!origins)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s needs the origin of x in the global array",
                       wf_op_name(desc->op));
    WF_TRY(wf_sized_read(WF_SIZED_ORIGIN, origin, origins, k));
    int64_t *extents = origin->extents;
    bool outermost = true;
    for (int a = 0; a < desc->x.rank; a++) {
        if (desc->axes && !(desc->axes >> a & 1))
            continue;
        const uint64_t start = outermost ? (uint64_t)origin->first[a] : 0;
        extents[a] = origin->extents[a] ? origin->extents[a] : (int64_t)(start + desc->x.shape[a]);
        outermost = false;
    }
    *out = (wf_origin){origin->first, extents};
    return WF_OK;
}

static wf_status submit(wf_collective *call, wf_queue *q, const wf_entry *e)
{
    wf_unfinished to = {wf_is_summed(&e->recipe) ? call->sums : WF_KIND_PARTIALS,
                        .at = call->states + e->first_state_byte};
    wf_mpi_origin given;
    wf_origin origin;
    wf_job job;
    if (e->recipe.finish == WF_FINISH_INDEX) {
        WF_TRY(read_origin(&e->desc, call->origins, (size_t)(e - call->entries), &given, &origin));
        to.origin = &origin;
    }
    WF_TRY(wf_plan_unfinished(&job, &e->desc, call->ctx->flags, &to));
    job.declared[WF_OPERAND_OUT] = WF_MEMORY_HOST;
    if (to.kind == WF_KIND_PARTIALS)
        wf_partials_clear(&e->recipe, to.at, e->outputs);
    return wf_queue_submit(q, &job);
}

wf_status wf_call_reduce(wf_collective *call)
{
    wf_status status = WF_OK;
    wf_job held;
    wf_queue q;
    call->states = call->state_bytes <= (int64_t)sizeof call->small_states
                       ? (char *)call->small_states
                       : malloc((size_t)call->state_bytes);
    if (!call->states)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for the state of each result");
    wf_queue_open(&q, call->ctx, call->count > 1 ? &held : NULL);
    for (const wf_entry *e = call->entries; e < call->entries + call->count && status == WF_OK; e++)
        status = wf_call_blame(call, e, submit(call, &q, e));
    return wf_queue_close(&q, status);
}

void wf_call_free_states(wf_collective *call)
{
    if (call->states != (char *)call->small_states)
        free(call->states);
    call->states = NULL;
}

bool wf_call_try_shortcut(wf_collective *call)
{
    wf_entry *e = call->entries;
    const wf_reduce_desc *d = &e->desc;
    const int64_t bytes = wf_size_of(e->recipe.out_type);
    if (wf_context_resolve(&call->ctx) != WF_OK ||
        !wf_shortcut(call->ctx, d->op, d->x.type, d->x.data, d->y.data, *d->x.shape, d->out.type,
                     d->out.data, (wf_bounded_sum *)call->small_states))
        return false;
    call->states = (char *)call->small_states;
    e->out = d->out.data;
    e->span = (wf_span){e->out, bytes, bytes};
    e->location = (wf_location){.kind = WF_IN_HOST, .device = -1};
    return true;
}
