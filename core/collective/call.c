/* The size of a call over ranks, and its memory. */
#include "core/collective/call.h"
#include "core/plan/check.h"
#include "core/plan/operation.h"

#include <limits.h>
#include <stdlib.h>

enum { COUNT_BITS = 63 }; /* no sum has more terms than a count can hold */

void wf_call_open(wf_collective *call, wf_context *ctx, const wf_transport *t, wf_call_name name,
                  wf_kind sums)
{
    wf_standing_open(&call->standing, t, name);
    call->ctx = ctx;
    call->origins = NULL;
    call->sums = sums;
    call->count = 0;
    call->entries = &call->only_entry;
    call->records = call->words = call->outputs = call->state_bytes = call->exact_words = 0;
    call->message = NULL;
    call->states = NULL;
}

void wf_call_close(wf_collective *call)
{
    wf_call_free_states(call);
    if (call->message != (wf_record *)call->small_message)
        free(call->message);
    if (call->entries != &call->only_entry)
        free(call->entries);
}

wf_status wf_call_blame(const wf_collective *call, const wf_entry *e, wf_status status)
{
    return call->count == 1 ? status : wf_blame_entry((size_t)(e - call->entries), status);
}

static wf_status too_large(void)
{
    return WF_FAIL(WF_ERROR_ARGUMENT, "too many results for one collective: its size overflows");
}

static wf_status measure_shape(wf_entry *e, const wf_reduce_desc *desc)
{
    const bool keyed = wf_has_keys(desc),
               cut = keyed || desc->segments.offsets || desc->segments.count;
    const wf_view x = wf_shape_giver(desc);
    const unsigned reduced = desc->axes ? desc->axes : UINT_MAX;
    e->rank = 0;
    e->outputs = e->recipe.complex_result ? 2 : 1;
    if (!desc->axes && !cut)
        return WF_OK;
    if (x.rank != 1 || !(reduced & 1))
        WF_TRY(wf_check_shape(&x, wf_counts_keys(desc) ? "keys" : "x"));
    for (int a = 0; a < x.rank; a++) {
        /* Bins stand for all the reduced axes. To cut several is an error that can travel. */
        if (reduced >> a & 1 && !(cut && a == __builtin_ctz(reduced)))
            continue;
        const size_t extent = !(reduced >> a & 1) ? x.shape[a]
                              : keyed             ? desc->bins
                                                  : desc->segments.count;
        if (__builtin_mul_overflow(e->outputs, extent, &e->outputs) || e->outputs > INT_MAX)
            return too_large();
        e->shape[e->rank++] = (int64_t)extent;
    }
    return WF_OK;
}

/* message.c says what the records and words hold. */
static void reserve(wf_collective *call, wf_entry *e)
{
    const wf_recipe *r = &e->recipe;
    e->first_record = call->records;
    e->first_word = call->words;
    e->first_output = call->outputs;
    e->first_state_byte = call->state_bytes;
    call->outputs += e->outputs;
    if (!wf_is_summed(r)) {
        e->exact_words = 0;
        call->records += r->finish == WF_FINISH_INDEX ? e->outputs : wf_records_for(e->outputs);
        call->state_bytes += e->outputs * wf_partial_bytes(r);
        return;
    }
    e->exact_words = 2;
    for (int k = 0; k < wf_sums_of(r); k++) {
        e->limbs[k] = wf_limbs_of(r, k, COUNT_BITS);
        e->exact_words += e->limbs[k].count;
    }
    call->exact_words += e->outputs * e->exact_words;
    call->state_bytes += e->outputs * wf_unfinished_bytes(call->sums, r);
    if (call->sums == WF_KIND_PARTIALS)
        call->words += e->outputs * e->exact_words;
    else
        call->records +=
            e->outputs * wf_sums_of(r) + (wf_needs_count(r) ? wf_records_for(e->outputs) : 0);
}

wf_status wf_call_measure(wf_collective *call, wf_entry *e)
{
    const wf_reduce_desc *desc = &e->desc;
    const uint64_t facts[] = {desc->op,
                              desc->map,
                              desc->x.type,
                              e->recipe.out_type,
                              desc->ddof,
                              desc->first_key,
                              e->recipe.stored[WF_STORED_Y],
                              e->recipe.stored[WF_STORED_WEIGHTS],
                              e->recipe.lone[0],
                              e->recipe.lone[1]};
    e->out = NULL;
    e->span = (wf_span){0};
    e->has_initial = false;
    WF_TRY(measure_shape(e, desc));
    reserve(call, e);
    if ((1 + call->records) * WF_RECORD_WORDS + call->exact_words > INT_MAX)
        return too_large();
    for (size_t k = 0; k < sizeof facts / sizeof *facts; k++)
        wf_standing_sign(&call->standing, facts[k]);
    for (int a = 0; a < e->rank; a++)
        wf_standing_sign(&call->standing, (uint64_t)e->shape[a]);
    wf_standing_sign(&call->standing, (uint64_t)e->rank);
    return WF_OK;
}

static wf_status measure_entry(wf_collective *call, wf_entry *e)
{
    const wf_reduce_desc *desc = &e->desc;
    const bool counts = desc->op == WF_COUNT; /* which needs no more to match */
    const wf_reduce_desc matching = {.op = desc->op,
                                     .map = desc->map,
                                     .x.type = wf_shape_giver(desc).type,
                                     .y.type = counts ? WF_TYPE_DEFAULT : desc->y.type,
                                     .out.type = desc->out.type,
                                     .weights = counts ? (wf_view){0} : desc->weights};
    WF_TRY(wf_recipe_of_reduction(&e->recipe, &matching, 0));
    if (e->recipe.state == WF_STATE_PRODUCT)
        return WF_FAIL(WF_ERROR_UNSUPPORTED,
                       "a floating-point product cannot span ranks: its result would depend on "
                       "how the data is divided");
    e->recipe.ddof = wf_ddof_of(desc);
    return wf_call_measure(call, e);
}

wf_status wf_call_measure_batch(wf_collective *call, const wf_reduce_desc *descs, size_t count)
{
    if (count && !descs)
        return wf_sized_check(WF_SIZED_REDUCTION, descs);
    wf_entry *entries = count > 1 ? calloc(count, sizeof *entries) : call->entries;
    if (!entries)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for a collective call");
    call->entries = entries;
    call->count = count;
    for (size_t k = 0; k < count; k++) {
        WF_TRY(wf_sized_peek(WF_SIZED_REDUCTION, &entries[k].desc, descs, k));
        WF_TRY(wf_call_blame(call, &entries[k], measure_entry(call, &entries[k])));
    }
    return WF_OK;
}

wf_status wf_call_allocate(wf_collective *call, size_t extra_bytes)
{
    const size_t used =
        (size_t)(1 + call->records) * sizeof(wf_record) + (size_t)call->words * sizeof(uint64_t);
    const size_t message = (size_t)wf_imax((int64_t)used, WF_OPENING_RECORDS * sizeof(wf_record));
    const size_t results = (size_t)call->outputs * sizeof(uint64_t);
    const size_t bytes = message + 2 * results + extra_bytes;
    call->message =
        bytes <= sizeof call->small_message ? (void *)call->small_message : malloc(bytes);
    if (!call->message)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for the message of a collective call");
    memset((char *)call->message + used, 0, message - used);
    call->results = (char *)call->message + message;
    call->spare = call->results + results;
    call->extra = call->spare + results;
    return WF_OK;
}
