/* Partials: the mergeable states of unfinished results.
 *
 * A problem of WF_KIND_PARTIALS merges into its output, in place, the exact state of each result:
 *
 *     WF_STATE_SUM      wf_accumulator
 *     WF_STATE_MOMENTS  two of them: the values, then their squares
 *     WF_STATE_STATISTIC  one for each of its sums
 *     WF_STATE_EXTREME  wf_extreme
 *     WF_STATE_INTEGER  uint64_t
 *     WF_STATE_PRODUCT  wf_tree, which gains one node
 *
 * Staging, wf_accumulate and MPI all work that way. */
#ifndef WF_CORE_PROBLEM_PARTIAL_H
#define WF_CORE_PROBLEM_PARTIAL_H

#include "core/exact/ball.h"
#include "core/exact/key.h"
#include "core/exact/scaled.h"
#include "core/exact/superaccumulator.h"
#include "core/problem/problem.h"

/* What the bounded pass learns of a sum or of moments. */
typedef struct wf_estimate {
    wf_ball sum, squares;
    int64_t count;
    bool nan; /* a term was NaN. A ball can turn NaN by overflow, which proves nothing. */
} wf_estimate;

/* An output of WF_KIND_ESTIMATES is one of these for each sum. It is written, not
 * merged. A ball that is not finite says nothing. */
typedef struct wf_bounded_sum {
    wf_ball ball;
    int64_t count;  /* or -1 if a term was NaN */
    int64_t lifted; /* 1 if the ball is 2^(2 * WF_LIFT) too large, and otherwise 0 */
} wf_bounded_sum;

WF_INLINE int64_t wf_partial_bytes(const wf_recipe *r)
{
    switch (r->state) {
    case WF_STATE_SUM:
    case WF_STATE_MOMENTS:
    case WF_STATE_STATISTIC:
        return wf_sums_of(r) * (int64_t)sizeof(wf_accumulator);
    case WF_STATE_EXTREME:
        return sizeof(wf_extreme);
    case WF_STATE_INTEGER:
        return sizeof(uint64_t);
    case WF_STATE_PRODUCT:
        return sizeof(wf_tree);
    }
    WF_UNREACHABLE();
}

/* Some words of an accumulator. */
typedef struct wf_limbs {
    int first, count;
} wf_limbs;

/* Those that sum k of a recipe can reach, up to the bit that is `above` its terms' limit. */
WF_INLINE wf_limbs wf_limbs_of(const wf_recipe *r, int k, int above)
{
    const wf_detail_format format = wf_format_of(r->type);
    const int factors = r->state == WF_STATE_STATISTIC  ? (r->type == WF_F32 ? 3 : 2)
                        : k || r->term != WF_TERM_VALUE ? 2
                                                        : 1;
    const int first = (factors * format.least - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS;
    const int last = (factors * format.limit + above - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS;
    const wf_limbs limbs = {WF_ACC_FIRST_LIMB + first, last - first + 1};
    return limbs;
}

/* The bytes of one output that is not a result. A running sum is known by its first part. */
WF_INLINE int64_t wf_unfinished_bytes(wf_kind kind, const wf_recipe *r)
{
    if (kind == WF_KIND_RUNNING)
        return sizeof(double);
    return kind == WF_KIND_ESTIMATES ? wf_sums_of(r) * (int64_t)sizeof(wf_bounded_sum)
                                     : wf_partial_bytes(r);
}

#endif
