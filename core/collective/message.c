/* States as the records and words of a message. Rank 0 folds its initial values into its own.
 *
 * Estimates are a record for each sum, and then the counts if the results need them. An integer or
 * the key of a minimum or maximum is a value in a record, and a position has a record to itself.
 *
 * An exact sum is words that add: one for its non-finite terms, one for its count or its initial
 * value (no result needs both), and the limbs that its type can reach. Those are carried first,
 * which leaves each within 2^31 and all the others zero, so every number of ranks can add them.
 * Further sums append their limbs. */
#include "core/base/fpenv.h"
#include "core/collective/call.h"

#include <limits.h>

enum { NON_FINITE, COUNT_OR_INITIAL, FIRST_LIMB };
enum { MINUS_SHIFT = 32 }; /* the ranks that saw -inf are counted above those that saw +inf */

WF_STATIC_ASSERT(INT_MAX / 2 < WF_ACC_HEADROOM, "every number of ranks must be able to add limbs");

void wf_pack_exact(const wf_entry *e, uint64_t *words, wf_accumulator *acc, const void *initial)
{
    /* A NaN does to a sum what infinities of both signs do. */
    const bool plus = acc->word[WF_ACC_NANS] || acc->word[WF_ACC_PLUS_INFS];
    const bool minus = acc->word[WF_ACC_NANS] || acc->word[WF_ACC_MINUS_INFS];
    words[NON_FINITE] = plus | (uint64_t)minus << MINUS_SHIFT;
    words[COUNT_OR_INITIAL] = initial ? wf_bits_of(wf_load_float(initial, e->recipe.out_type))
                              : wf_needs_count(&e->recipe) ? (uint64_t)acc->word[WF_ACC_COUNT]
                                                           : 0;
    words += FIRST_LIMB;
    for (int k = 0; k < wf_sums_of(&e->recipe); words += e->limbs[k++].count) {
        if (acc[k].word[WF_ACC_WEIGHT])
            wf_detail_carry(&acc[k]);
        memcpy(words, acc[k].word + e->limbs[k].first, (size_t)e->limbs[k].count * sizeof *words);
    }
}

/* Limbs within 2^31 weigh a half. */
void wf_unpack_exact(const wf_entry *e, const uint64_t *words, int ranks, wf_accumulator *acc)
{
    const uint64_t *limbs = words + FIRST_LIMB;
    memset(acc, 0, (size_t)wf_partial_bytes(&e->recipe));
    acc->word[WF_ACC_PLUS_INFS] = (uint32_t)words[NON_FINITE] != 0;
    acc->word[WF_ACC_MINUS_INFS] = words[NON_FINITE] >> MINUS_SHIFT != 0;
    for (int k = 0; k < wf_sums_of(&e->recipe); limbs += e->limbs[k++].count) {
        acc[k].word[WF_ACC_WEIGHT] = wf_ceil_div(ranks, 2);
        memcpy(acc[k].word + e->limbs[k].first, limbs, (size_t)e->limbs[k].count * sizeof *limbs);
    }
    if (wf_needs_count(&e->recipe))
        acc->word[WF_ACC_COUNT] = (int64_t)words[COUNT_OR_INITIAL];
    else if (words[COUNT_OR_INITIAL])
        wf_superacc_add(acc, wf_double_of(words[COUNT_OR_INITIAL]));
}

void wf_round_exact(const wf_entry *e, const uint64_t *words, int ranks, void *result)
{
    wf_accumulator acc[WF_MOST_SUMS];
    uint32_t room[WF_WIDE_ROOM];
    wf_unpack_exact(e, words, ranks, acc);
    wf_store_float(result, e->recipe.out_type,
                   e->recipe.state == WF_STATE_STATISTIC
                       ? wf_round_statistic_exactly(&e->recipe, acc, room)
                       : wf_round_sums(&e->recipe, acc, room, wf_sums_of(&e->recipe) > 1));
}

static void pack_estimates(const wf_collective *call, const wf_entry *e, const wf_bounded_sum *sums)
{
    const int each = wf_sums_of(&e->recipe), ranks = call->standing.ranks;
    wf_record *records = wf_records_of(call, e), *counts = records + e->outputs * each;
    const wf_record_ops *ops = wf_host_backend->records(call->ctx->state.isa);
    if (!e->has_initial)
        ops->write(records, sums, e->outputs * each, ranks);
    for (int64_t k = 0; e->has_initial && k < e->outputs; k++) {
        wf_bounded_sum sum = sums[k];
        if (sum.lifted) /* each part may lose half of the least double */
            sum = (wf_bounded_sum){{wf_lower(sum.ball.high, 2 * WF_LIFT),
                                    wf_lower(sum.ball.low, 2 * WF_LIFT),
                                    wf_lower(sum.ball.error, 2 * WF_LIFT) + 4 * WF_LEAST_DOUBLE},
                                   sum.count,
                                   0};
        wf_ball_add(&sum.ball, wf_load_float(wf_initial_for(call, e, k), e->recipe.out_type));
        ops->write(&records[k], &sum, 1, ranks);
    }
    if (!wf_needs_count(&e->recipe))
        return;
    wf_records_clear(counts, wf_records_for(e->outputs), WF_COMBINE_ADD);
    for (int64_t k = 0; k < e->outputs; k++)
        *wf_record_value(counts, k) = (uint64_t)sums[k * each].count;
}

static void pack_positions(const wf_collective *call, const wf_entry *e, const wf_extreme *extremes)
{
    wf_record *records = wf_records_of(call, e);
    wf_records_clear(records, e->outputs, WF_MERGE_EXTREME);
    for (int64_t k = 0; k < e->outputs; k++)
        memcpy(records[k].word, &extremes[k], sizeof *extremes);
}

/* Rounding keeps the order of keys, so a rank may round its own extreme. */
static void pack_values(const wf_collective *call, const wf_entry *e, const void *states)
{
    const wf_recipe *r = &e->recipe;
    wf_record *records = wf_records_of(call, e);
    wf_records_clear(records, wf_records_for(e->outputs), r->combine);
    for (int64_t k = 0; k < e->outputs; k++) {
        const void *initial = wf_initial_for(call, e, k);
        *wf_record_value(records, k) =
            r->state == WF_STATE_EXTREME
                ? wf_result_key(r, ((const wf_extreme *)states)[k], initial)
                : wf_result_word(r, ((const uint64_t *)states)[k], initial);
    }
}

static void pack_entry(const wf_collective *call, const wf_entry *e)
{
    void *states = call->states + e->first_state_byte;
    if (e->recipe.finish == WF_FINISH_INDEX)
        pack_positions(call, e, states);
    else if (!wf_is_summed(&e->recipe))
        pack_values(call, e, states);
    else if (call->sums == WF_KIND_ESTIMATES)
        pack_estimates(call, e, states);
    else
        for (int64_t k = 0; k < e->outputs; k++)
            wf_pack_exact(e, wf_words_of(call, e, k),
                          (wf_accumulator *)states + k * wf_sums_of(&e->recipe),
                          wf_initial_for(call, e, k));
}

void wf_call_pack(wf_collective *call)
{
    const wf_fpenv caller = wf_fpenv_enter();
    for (const wf_entry *e = call->entries; e < call->entries + call->count; e++)
        pack_entry(call, e);
    wf_fpenv_leave(&caller);
}

void wf_store_record(const wf_entry *e, wf_record *records, int64_t output, void *result)
{
    wf_extreme position;
    if (e->recipe.finish == WF_FINISH_INDEX) {
        memcpy(&position, records[output].word, sizeof position);
        *(int64_t *)result = wf_result_index(position);
    } else if (e->recipe.state == WF_STATE_EXTREME) {
        wf_store_key(result, *wf_record_value(records, output), &e->recipe);
    } else {
        wf_store_word(result, *wf_record_value(records, output), &e->recipe);
    }
}

void wf_call_finish_exact(const wf_collective *call, const wf_entry *e)
{
    const wf_fpenv caller = wf_fpenv_enter();
    for (int64_t k = 0; k < e->outputs; k++) {
        if (wf_is_summed(&e->recipe))
            wf_round_exact(e, wf_words_of(call, e, k), call->standing.ranks,
                           wf_result_of(call, e, k));
        else
            wf_store_record(e, wf_records_of(call, e), k, wf_result_of(call, e, k));
    }
    wf_fpenv_leave(&caller);
}
