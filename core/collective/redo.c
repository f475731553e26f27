/* The exact round, for the results that a blocking call's records left undecided. It takes as many
 * messages as it needs, each of bounded size. A rank reads its data again only for an output whose
 * own estimate was not exact. */
#include "core/base/fpenv.h"
#include "core/collective/call.h"
#include "core/plan/operation.h"
#include "core/run/queue.h"

enum {
    MOST_WORDS = 1 << 15,
    MOST_HELD = 256, /* accumulators from one reading */
    /* With keys each reading takes in all the data, so it serves this many, or one bin in
     * so many. */
    LEAST_HELD_BY_KEY = 1 << 14,
    MOST_READINGS_BY_KEY = 16,
    /* Reading this many positions for nothing costs about as much as another job does. */
    WORTH_A_JOB = 1 << 12,
    WORTH_A_LAUNCH = 1 << 22
};

typedef struct cursor {
    const wf_entry *entry;
    int64_t output;
} cursor;

typedef struct redoing {
    wf_collective *call;
    const bool *undecided;
    uint64_t *words; /* the number of ranks that have failed, and then the sums */
    int64_t room;

    /* The outputs whose exact partials are at hand. */
    wf_accumulator *held;
    const wf_entry *held_entry;
    wf_range held_outputs;
} redoing;

static int64_t flag_bytes(const wf_collective *call)
{
    return wf_ceil_div(call->outputs, sizeof(uint64_t)) * (int64_t)sizeof(uint64_t);
}

static int64_t word_room(const wf_collective *call)
{
    return wf_imin(1 + call->exact_words, MOST_WORDS);
}

static int64_t most_held(const wf_entry *e)
{
    const int64_t sums = wf_is_summed(&e->recipe) ? e->outputs * wf_sums_of(&e->recipe) : 0;
    return wf_imin(sums, wf_has_keys(&e->desc)
                             ? wf_imax(LEAST_HELD_BY_KEY, sums / MOST_READINGS_BY_KEY)
                             : MOST_HELD);
}

size_t wf_redo_bytes(const wf_collective *call)
{
    int64_t held = 0;
    for (size_t k = 0; k < call->count; k++)
        held = wf_imax(held, most_held(&call->entries[k]));
    return (size_t)flag_bytes(call) + (size_t)word_room(call) * sizeof(uint64_t) +
           (size_t)held * sizeof(wf_accumulator);
}

/* Moves to the next undecided output, from this one on. Returns false if there is none. */
static bool seek(const redoing *r, cursor *c)
{
    for (; c->entry < r->call->entries + r->call->count; c->entry++, c->output = 0)
        for (; wf_is_summed(&c->entry->recipe) && c->output < c->entry->outputs; c->output++)
            if (r->undecided[c->entry->first_output + c->output])
                return true;
    return false;
}

static const wf_bounded_sum *estimate_of(const redoing *r, cursor c)
{
    return (const wf_bounded_sum *)(r->call->states + c.entry->first_state_byte) +
           c.output * wf_sums_of(&c.entry->recipe);
}

static bool is_exact(const redoing *r, cursor c)
{
    const wf_bounded_sum *sum = estimate_of(r, c);
    bool exact = true;
    for (int k = 0; k < wf_sums_of(&c.entry->recipe); k++)
        exact &= wf_ball_is_exact(sum[k].ball) && !sum[k].lifted;
    return exact;
}

/* How many outputs to read from this one on: up to the last that is needed before a long gap. */
static int64_t outputs_to_read(const redoing *r, cursor first)
{
    const wf_entry *e = first.entry;
    const int64_t end = wf_imin(e->outputs, first.output + most_held(e) / wf_sums_of(&e->recipe));
    const int64_t worth = wf_has_keys(&e->desc)             ? INT64_MAX
                          : r->call->ctx->last_backend->gpu ? WORTH_A_LAUNCH
                                                            : WORTH_A_JOB;
    int64_t last = first.output, gap = 0;
    for (cursor c = {e, last + 1}; c.output < end && gap < worth; c.output++) {
        const bool needed = r->undecided[e->first_output + c.output] && !is_exact(r, c);
        gap = needed ? 0 : gap + 1 + estimate_of(r, c)->count;
        last = needed ? c.output : last;
    }
    return last + 1 - first.output;
}

static wf_status read_again(redoing *r, cursor c)
{
    wf_context *ctx = r->call->ctx;
    const wf_unfinished to = {WF_KIND_PARTIALS, r->held, NULL, c.output, outputs_to_read(r, c)};
    wf_job job;
    WF_TRY(wf_plan_unfinished(&job, &c.entry->desc, ctx->flags, &to));
    job.declared[WF_OPERAND_OUT] = WF_MEMORY_HOST;
    r->held_entry = c.entry;
    r->held_outputs = (wf_range){c.output, c.output + job.problem.outputs};
    memset(r->held, 0, (size_t)(job.problem.outputs * wf_partial_bytes(&c.entry->recipe)));
    return wf_queue_run(ctx, &job);
}

static wf_status pack(redoing *r, cursor c, uint64_t *words)
{
    const wf_entry *e = c.entry;
    const int sums = wf_sums_of(&e->recipe);
    wf_accumulator own[WF_MOST_SUMS], *acc = own;
    if (is_exact(r, c)) {
        memset(own, 0, (size_t)sums * sizeof *own);
        own->word[WF_ACC_COUNT] = estimate_of(r, c)->count;
        for (int k = 0; k < sums; k++)
            wf_prefix_gather(&own[k], estimate_of(r, c)[k].ball);
    } else {
        if (r->held_entry != e || c.output >= r->held_outputs.end)
            WF_TRY(wf_call_blame(r->call, e, read_again(r, c)));
        acc = r->held + (c.output - r->held_outputs.begin) * sums;
    }
    wf_pack_exact(e, words, acc, wf_initial_for(r->call, e, c.output));
    return WF_OK;
}

/* Does the outputs from *next on that fit one message, and moves past them. */
static wf_status exchange(redoing *r, cursor *next, const wf_transport *t)
{
    wf_standing *standing = &r->call->standing;
    cursor c = *next;
    int64_t used = 1;
    for (; seek(r, next) && used + next->entry->exact_words <= r->room; next->output++) {
        if (standing->status == WF_OK)
            wf_standing_note(standing, pack(r, *next, r->words + used));
        if (standing->status != WF_OK)
            memset(r->words + used, 0, (size_t)next->entry->exact_words * sizeof *r->words);
        used += next->entry->exact_words;
    }
    r->words[0] = standing->status != WF_OK;
    WF_TRY(t->allreduce(t, r->words, (int)used, WF_ADD_WORDS));
    if (r->words[0])
        return wf_open(standing, (wf_record[WF_OPENING_RECORDS]){{0}}, t);
    for (int64_t at = 1; at < used && seek(r, &c); at += c.entry->exact_words, c.output++)
        wf_round_exact(c.entry, r->words + at, t->ranks, wf_result_of(r->call, c.entry, c.output));
    return WF_OK;
}

wf_status wf_call_redo(wf_collective *call, const wf_transport *t)
{
    redoing r = {.call = call,
                 .undecided = (bool *)call->extra,
                 .words = (uint64_t *)(call->extra + flag_bytes(call)),
                 .room = word_room(call)};
    const wf_fpenv caller = wf_fpenv_enter();
    wf_status status = WF_OK;
    r.held = (wf_accumulator *)(r.words + r.room);
    call->ctx->state.took_exact_pass = true;
    for (cursor next = {call->entries, 0}; status == WF_OK && seek(&r, &next);)
        status = exchange(&r, &next, t);
    wf_fpenv_leave(&caller);
    return status;
}
