/* What one thread makes of some positions of one output. */
#ifndef WF_CPU_FOLD_H
#define WF_CPU_FOLD_H

#include "backends/cpu/call.h"

/* The state of one output; the recipe says which member. */
typedef union wf_folded {
    struct {
        wf_estimate estimate; /* whose `nan` is not set */
        double non_finite;    /* as in wf_sum */
        wf_bounds extremes;   /* of a summary */
    };
    struct {
        wf_statistics statistics; /* whose `constant` is not set */
        wf_bounds bounds[2];
    };
    wf_extreme extreme;
    uint64_t word;
    wf_scaled product;
} wf_folded;

/* The part of one row that lies from position `at` up to position `end`. */
typedef struct wf_piece {
    int64_t row;
    wf_range range;
} wf_piece;

static inline wf_piece wf_piece_at(const wf_problem *p, int64_t at, int64_t end)
{
    const int64_t extent = p->dim[0].extent, row = p->reduced > 1 ? at / extent : 0;
    return (wf_piece){row, {at - row * extent, wf_imin(end - row * extent, extent)}};
}

/* The bounded pass, for summed states; the only pass, for other states. */
void wf_fold(wf_cpu_call *call, int64_t output, wf_range range, wf_folded *folded);

/* Whether wf_fold_lifted takes the problem: sums of products of doubles, with nothing to
 * join them. */
bool wf_may_lift(const wf_problem *p);

/* The bounded pass with each factor multiplied by 2^WF_LIFT. */
wf_ball wf_fold_lifted(wf_cpu_call *call, int64_t output, wf_range range);

/* The exact pass: adds to an accumulator for each sum. */
void wf_fold_exact(wf_cpu_call *call, int64_t output, wf_range range, wf_accumulator *acc);

/* `later` covers the positions that follow those of `folded`. */
void wf_folded_merge(const wf_recipe *r, wf_folded *folded, const wf_folded *later);

#endif
