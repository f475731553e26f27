/* A state is one or more normalized accumulators, of whose 139 words a handful are not zero. Each
 * of those is packed as a byte with its place and a varint, and the byte END follows the last. An
 * integer's state travels as an accumulator's count, since both merge by wrapping addition. */
#include "bindings/python/states.h"

#include "core/problem/partial.h"
#include "core/problem/partial_array.h"
#include "core/run/queue.h"

#include <stdlib.h>

enum {
    END = 255,
    VARINT_BITS = 7,
    MORE = 1 << VARINT_BITS,
    MOST_WORD_BYTES = 1 + (64 + VARINT_BITS - 1) / VARINT_BITS,
    MOST_PACKED_BYTES = WF_ACC_WORDS * MOST_WORD_BYTES + 1,
    MOST_HELD = 512 /* accumulators that are not yet packed; they should stay in the cache */
};

WF_STATIC_ASSERT((int)WF_ACC_WORDS <= END, "a word's place fits a byte");

static wf_status out_of_memory(void)
{
    return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for the states of a chunk");
}

static wf_status mismatch(void)
{
    return WF_FAIL(WF_ERROR_FORMAT, "a chunk's states are damaged, or are of another reduction");
}

static wf_status pack(wf_accumulator *acc, wf_packed *to)
{
    WF_TRY(wf_acc_normalize(acc));
    if (to->room - to->size < MOST_PACKED_BYTES) {
        const size_t room = 2 * to->room + MOST_PACKED_BYTES;
        unsigned char *grown = realloc(to->data, room);
        if (!grown)
            return out_of_memory();
        *to = (wf_packed){grown, to->size, room};
    }
    unsigned char *at = to->data + to->size;
    for (int k = 0; k < WF_ACC_WORDS; k++) {
        const uint64_t word = (uint64_t)acc->word[k];
        if (!word)
            continue;
        *at++ = (unsigned char)k;
        uint64_t rest = word << 1 ^ -(word >> 63); /* the sign goes last, so -1 is short too */
        for (; rest >= MORE; rest >>= VARINT_BITS)
            *at++ = (unsigned char)(rest | MORE);
        *at++ = (unsigned char)rest;
    }
    *at++ = END;
    to->size = (size_t)(at - to->data);
    return WF_OK;
}

/* Adds the next accumulator, word by word. */
static wf_status add_next(wf_accumulator *acc, wf_packed_reader *from)
{
    while (from->at < from->end && *from->at < WF_ACC_WORDS) {
        int64_t *word = &acc->word[*from->at++];
        uint64_t bits = 0;
        for (unsigned shift = 0, byte = MORE; byte & MORE; shift += VARINT_BITS) {
            if (from->at == from->end || shift >= 64)
                return mismatch();
            byte = *from->at++;
            bits |= (uint64_t)(byte & (MORE - 1)) << shift;
        }
        *word = (int64_t)((uint64_t)*word + (bits >> 1 ^ -(bits & 1)));
    }
    return from->at < from->end && *from->at++ == END ? WF_OK : mismatch();
}

static wf_status check_adding(const wf_job *job)
{
    const wf_problem *p = &job->problem;
    const wf_recipe *r = &p->recipe;
    const bool adds =
        wf_is_summed(r) || (r->state == WF_STATE_INTEGER && r->combine == WF_COMBINE_ADD);
    if (!adds || p->scatters || p->offsets)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "this %s cannot be taken in chunks", job->name);
    return WF_OK;
}

static wf_status gather(const wf_reduce_desc *desc, size_t results, void *held, wf_packed *to)
{
    wf_context *ctx = NULL;
    wf_job job;
    const wf_recipe *r = &job.problem.recipe;
    wf_unfinished some = {.kind = WF_KIND_PARTIALS, .at = held, .count = 1};
    if (!results)
        return WF_OK;
    WF_TRY(wf_context_open(&ctx));
    WF_TRY(wf_plan_unfinished(&job, desc, 0, &some));
    WF_TRY(check_adding(&job));
    const int64_t outputs = (int64_t)results * (r->complex_result ? 2 : 1);
    for (some.count = MOST_HELD / wf_sums_of(r); some.first < outputs;) {
        WF_TRY(wf_plan_unfinished(&job, desc, 0, &some));
        const int64_t taken = job.problem.outputs;
        job.declared[WF_OPERAND_OUT] = WF_MEMORY_HOST;
        wf_partials_clear(r, held, taken);
        WF_TRY(wf_queue_run(ctx, &job));
        for (int64_t k = 0; k < taken * wf_sums_of(r); k++) {
            wf_accumulator *acc = (wf_accumulator *)held + k, word;
            if (!wf_is_summed(r)) {
                word = (wf_accumulator){.word[WF_ACC_COUNT] = ((int64_t *)held)[k]};
                acc = &word;
            }
            WF_TRY(pack(acc, to));
        }
        some.first += taken;
    }
    return WF_OK;
}

wf_status wf_states_gather(const wf_reduce_desc *desc, size_t results, wf_packed *to)
{
    void *held = malloc(MOST_HELD * sizeof(wf_accumulator));
    const wf_status status = held ? gather(desc, results, held, to) : out_of_memory();
    free(held);
    return status;
}

wf_status wf_states_merge(wf_packed_reader *parts, size_t count, wf_packed *to)
{
    while (parts->at < parts->end) {
        wf_accumulator sum = {{0}};
        for (size_t k = 0; k < count; k++)
            WF_TRY(add_next(&sum, &parts[k]));
        WF_TRY(pack(&sum, to));
    }
    for (size_t k = 0; k < count; k++)
        if (parts[k].at != parts[k].end)
            return mismatch();
    return WF_OK;
}

wf_status wf_states_finish(const wf_reduce_desc *desc, size_t results, wf_packed_reader from)
{
    wf_job job;
    wf_problem *p = &job.problem;
    wf_accumulator sums[2 * WF_MOST_SUMS]; /* a complex result is two outputs */
    WF_TRY(wf_plan_reduction(&job, desc, 0));
    WF_TRY(check_adding(&job));
    if (p->outputs > 2)
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "states are finished through a description of one result");
    const int64_t count = p->outputs * wf_sums_of(&p->recipe);
    wf_layout_attach(p, WF_OPERAND_X,
                     wf_is_summed(&p->recipe) ? (void *)sums : &sums->word[WF_ACC_COUNT],
                     wf_partial_bytes(&p->recipe));
    for (size_t result = 0; result < results; result++) {
        memset(sums, 0, (size_t)count * sizeof *sums);
        for (int64_t k = 0; k < count; k++) {
            WF_TRY(add_next(&sums[k], &from));
            WF_TRY(wf_acc_normalize(&sums[k]));
        }
        wf_partials_finish(p);
        p->base[WF_OPERAND_OUT] += p->outputs * p->bytes[WF_OPERAND_OUT];
    }
    return from.at == from.end ? WF_OK : mismatch();
}
