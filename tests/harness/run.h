/* Runs a trial on a target, and compares every byte of every operand. A failure comes back as a
 * message that holds the case, and lasts until the thread's next one; NULL is success. */
#ifndef TESTS_RUN_H
#define TESTS_RUN_H

#include "tests/harness/target.h"
#include "tests/harness/trial.h"

typedef struct run {
    const trial *trial;
    target *target;
    block block[ROLES];
    wf_view rest[2][WF_MAX_ARRAYS - 1];
    wf_reduce_desc reduce;
    wf_scan_desc scan;
    wf_accumulator *accumulators;
    struct run *next; /* the batch's next entry */
} run;

/* Puts the operands in their places and describes the call. */
void run_begin(run *r, const trial *t, target *on);

/* Lists the descriptions of the run's batch, and returns how many there are. */
size_t run_entries(const run *r, wf_reduce_desc descs[static MOST_IN_BATCH]);

/* Makes the call. A test may make it in some other way instead. */
wf_status run_call(const run *r);

/* Waits, checks and frees. */
const char *run_end(run *r, wf_status status);

/* Frees without checking. */
void run_abandon(run *r);

/* Begin, call and end, and a check of which backend ran. */
const char *run_trial(const trial *t, target *on);

/* Staging visits the GPU for each chunk, and for each row that is cut into segments. */
bool takes_too_long(const trial *t, const target *on);

/* Runs on every target of the set, or only on the first and on one that the seed picks. */
const char *run_trial_on_set(const trial *t, target_set *set, bool every);

/* Has a crash print the case that was running. */
void report_case_on_crash(void);

#endif
