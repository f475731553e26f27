/* A reduction or a scan over ranks, and the steps that they share. */
#ifndef WF_CORE_COLLECTIVE_CALL_H
#define WF_CORE_COLLECTIVE_CALL_H

#include "core/collective/opening.h"
#include "core/plan/job.h"
#include "core/problem/layout.h"

/* One description of a batch. An output is a real result, or one part of a complex one. Outputs are
 * numbered in row-major order. */
typedef struct wf_entry {
    wf_reduce_desc desc; /* its pointers last only until the call returns */

    /* The same on every rank. */
    wf_recipe recipe;
    int64_t outputs;
    int rank;
    int64_t shape[WF_MAX_RANK];
    wf_limbs limbs[WF_MOST_SUMS];
    int exact_words; /* for each output, if it is summed */
    int64_t first_record, first_word, first_output, first_state_byte;

    /* Where the results go. */
    char *out; /* NULL if there is nothing to write */
    int64_t strides[WF_MAX_RANK];
    wf_span span;
    wf_location location;
    bool has_initial; /* only on rank 0 */
} wf_entry;

/* Room for a blocking dot, exact round included. */
enum { WF_SMALL_MESSAGE_WORDS = 320, WF_SMALL_STATE_WORDS = 16 };

typedef struct wf_collective {
    wf_standing standing;
    wf_context *ctx;
    const wf_mpi_origin *origins;

    /* How sums go out: as records if this is WF_KIND_ESTIMATES, and as words if it is
     * WF_KIND_PARTIALS. Other states always go as records. */
    wf_kind sums;

    size_t count;
    wf_entry *entries, only_entry;
    int64_t records, words, outputs, state_bytes; /* of all entries */
    int64_t exact_words;                          /* that their sums would take */

    /* One allocation: a lead record, the records and the words; then eight bytes an output for its
     * result, and as many spare, for its initial value and later to reorder results in; then
     * `extra`. */
    wf_record *message;
    char *results, *spare, *extra;
    char *states; /* this rank's own estimates or partials */

    /* Spares a small call its allocations. */
    uint64_t small_message[WF_SMALL_MESSAGE_WORDS], small_states[WF_SMALL_STATE_WORDS];
} wf_collective;

static inline wf_record *wf_records_of(const wf_collective *call, const wf_entry *e)
{
    return call->message + 1 + e->first_record;
}

static inline uint64_t *wf_words_of(const wf_collective *call, const wf_entry *e, int64_t output)
{
    return (uint64_t *)(call->message + 1 + call->records) + e->first_word +
           output * e->exact_words;
}

static inline char *wf_result_of(const wf_collective *call, const wf_entry *e, int64_t output)
{
    return call->results + e->first_output * (int64_t)sizeof(uint64_t) +
           output * wf_size_of(e->recipe.out_type);
}

/* NULL if this rank has none to give. */
static inline const char *wf_initial_for(const wf_collective *call, const wf_entry *e,
                                         int64_t output)
{
    return e->has_initial ? call->spare + (wf_result_of(call, e, output) - call->results) : NULL;
}

/* call.c: sizes and memory */

/* Starts a call with no entries. Close it whatever happens next. */
void wf_call_open(wf_collective *call, wf_context *ctx, const wf_transport *t, wf_call_name name,
                  wf_kind sums);
void wf_call_close(wf_collective *call);

/* Makes an entry for each description. It reads only what must match on all ranks, so the sizes are
 * the same whatever else is wrong. */
wf_status wf_call_measure_batch(wf_collective *call, const wf_reduce_desc *descs, size_t count);

/* Likewise for one entry that has its description and recipe. */
wf_status wf_call_measure(wf_collective *call, wf_entry *e);

wf_status wf_call_allocate(wf_collective *call, size_t extra_bytes);

/* Returns `status`. If that is a failure in a batch, its message gains the entry's number. */
wf_status wf_call_blame(const wf_collective *call, const wf_entry *e, wf_status status);

/* local.c: this rank's data */

/* Checks the descriptions in full, and finds their outputs and initial values. */
wf_status wf_call_check_batch(wf_collective *call, const wf_reduce_desc *descs);

/* Checks and reduces a lone call for contiguous arrays and returns true, or else does neither. */
bool wf_call_try_shortcut(wf_collective *call);

/* Reduces into call->states, which it allocates. */
wf_status wf_call_reduce(wf_collective *call);
void wf_call_free_states(wf_collective *call);

/* message.c: states as records and words */

/* Fills the message from call->states. */
void wf_call_pack(wf_collective *call);

/* Sets an output's exact words from its accumulators, which it may carry, and its initial value. */
void wf_pack_exact(const wf_entry *e, uint64_t *words, wf_accumulator *acc, const void *initial);
void wf_unpack_exact(const wf_entry *e, const uint64_t *words, int ranks, wf_accumulator *acc);
void wf_round_exact(const wf_entry *e, const uint64_t *words, int ranks, void *result);

/* The result that merged records hold, for a state that is not summed. */
void wf_store_record(const wf_entry *e, wf_record *records, int64_t output, void *result);

/* Sets an entry's results from the merged message, unless it went as estimates. */
void wf_call_finish_exact(const wf_collective *call, const wf_entry *e);

/* outputs.c: the caller's memory */

/* Notes where an entry's results go, and on rank 0 reads its initial values. The view
 * is checked. */
wf_status wf_call_aim(wf_collective *call, wf_entry *e, const wf_out_view *out,
                      const void *initial);

/* Writes the results of every entry, and waits for them to arrive. */
wf_status wf_call_write(const wf_collective *call);

/* redo.c: the exact round */

/* The call's `extra` must have this many bytes, of which the first say which outputs
 * are undecided. */
size_t wf_redo_bytes(const wf_collective *call);

/* Finds the results of those outputs. Every rank has the same ones, and there is at least one. */
wf_status wf_call_redo(wf_collective *call, const wf_transport *t);

#endif
