/* Scatters: problems whose positions go to their outputs through cells (core/problem/cell.h). Those
 * with keys are scatters, and so are those that add to running sums, or read them.
 *
 * core/run/scatter.c takes one through its steps, and a backend runs a step at a time. A step reads
 * inputs or writes outputs, and all that it carries on is in the table, so it can be
 * cut anywhere. */
#ifndef WF_CORE_PROBLEM_SCATTER_H
#define WF_CORE_PROBLEM_SCATTER_H

#include <stdbool.h>
#include <warpfold/cells.h>
#include <warpfold/general.h>

typedef enum wf_step {
    WF_STEP_SCATTER, /* the bounded pass: adds each position to its cell */
    WF_STEP_FINISH,  /* writes the outputs that their cells decide, and counts the others */
    WF_STEP_SURVEY,  /* measures the windows of those */
    WF_STEP_PLACE,   /* lays them end to end */
    WF_STEP_ADD,     /* adds positions to the windows of one round */
    WF_STEP_ROUND,   /* writes that round's outputs */
    WF_STEP_SETTLE,  /* on a GPU: as many of the last four as are needed, without the host */

    /* These need no table. */
    WF_STEP_DEPOSIT, /* adds its one position to each running sum */
    WF_STEP_READ_OUT /* rounds running sums, which stand in place of the cells */
} wf_step;

static inline bool wf_reads_inputs(wf_step step)
{
    return step == WF_STEP_SCATTER || step == WF_STEP_SURVEY || step == WF_STEP_ADD ||
           step == WF_STEP_DEPOSIT;
}

/* The start of a scatter's memory. The cells follow it, and the pool follows them. */
typedef struct wf_table {
    uint64_t bad_key; /* the greatest that is past the bins, or zero */
    uint64_t undecided, placed_words;
    uint64_t tickets_taken, tickets_done; /* of WF_STEP_SETTLE */
    uint64_t unused[3];
} wf_table;

typedef struct wf_scatter {
    wf_step step;
    int64_t turn; /* the round; or for a GPU's WF_STEP_SCATTER, the word or the sum to find */

    wf_type key_type;
    uint64_t first_key; /* that of the first bin that the problem has */
    uint64_t end_key;   /* the least that is past the caller's bins; not zero */

    wf_table *table;
    int64_t *pool, pool_words;
    bool wraps; /* see core/problem/window.h */

    wf_sums_cells sums; /* whose first parts are the out operand, or the cells to read out */
} wf_scatter;

#endif
