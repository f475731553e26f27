/* Cells: the state of each output of a scatter, to which positions come in any order. All zeros is
 * a cell that holds nothing.
 *
 * A sum's cell is a ball, so every bin has a scale of its own. If that leaves it undecided, the
 * cell gets a window: the limbs of an accumulator that its terms reach, in a pool that all share.
 * Windows are laid end to end, and a round takes those that start within one pool's length. So the
 * number of reads is bounded by the type's range, however many bins are undecided. */
#ifndef WF_CORE_PROBLEM_CELL_H
#define WF_CORE_PROBLEM_CELL_H

#include "core/problem/element.h"
#include "core/problem/emit.h"

#define WF_UNDECIDED (UINT64_C(1) << 62) /* in a tally, above the marks */

WF_STATIC_ASSERT(WF_DETAIL_COUNT >> WF_BALL_TERM_BITS, "a tally must count any call's terms");

/* Words of an accumulator. Both ends only grow, and zeros are no words. */
typedef struct wf_window {
    unsigned depth;  /* from the first word to WF_ACC_WORDS */
    unsigned height; /* the word after the last */
} wf_window;

/* An output has one for each sum, side by side. Only the first's tally and place mean anything. */
typedef struct wf_cell {
    uint64_t tally; /* as in <warpfold/cells.h> */
    union {
        wf_ball ball; /* of the finite terms */
        struct {
            wf_window window;
            int64_t place;
        } exact;
    };
} wf_cell;

/* Other states are words, which hold their difference in bits from the identity. Those of an
 * extreme are its key's and then its inverted index, and the greatest in that order is kept. */
enum { WF_MOST_CELL_WORDS = 3 };

WF_INLINE int wf_cell_words(const wf_recipe *r)
{
    if (r->state != WF_STATE_EXTREME)
        return 1;
    return 1 + (r->term != WF_TERM_VALUE) + (r->finish == WF_FINISH_INDEX);
}

WF_INLINE int64_t wf_cell_bytes(const wf_recipe *r)
{
    return wf_is_summed(r) ? wf_sums_of(r) * (int64_t)sizeof(wf_cell)
                           : wf_cell_words(r) * (int64_t)sizeof(uint64_t);
}

WF_INLINE uint64_t wf_combine_cells(wf_combine how, uint64_t a, uint64_t b)
{
    const uint64_t identity = wf_combine_identity(how);
    return wf_combine_words(how, a ^ identity, b ^ identity) ^ identity;
}

/* The words of a cell that holds only position i. */
WF_INLINE void wf_element_words(const wf_problem *p, const wf_row *row, int64_t i, uint64_t *word)
{
    const wf_recipe *r = &p->recipe;
    if (r->state == WF_STATE_INTEGER) {
        word[0] = wf_element_integer(p, row, i) ^ wf_combine_identity(r->combine);
        return;
    }
    const wf_extreme e = wf_element_key(p, row, i);
    word[0] = e.high;
    word[1] = r->term != WF_TERM_VALUE ? e.low : ~(uint64_t)e.index;
    word[2] = ~(uint64_t)e.index;
}

/* Whether anything will read the count in a tally. */
WF_INLINE bool wf_counts_terms(const wf_problem *p)
{
    if (p->kind == WF_KIND_RUNNING)
        return p->scatter.sums.counted;
    return p->kind == WF_KIND_PARTIALS || wf_needs_count(&p->recipe);
}

/* x is not finite. */
WF_INLINE uint64_t wf_marks_of(double x)
{
    return (x < 0 ? 0 : WF_DETAIL_PLUS_INF) | (x > 0 ? 0 : WF_DETAIL_MINUS_INF);
}

/* The sum of the terms that are not finite, or zero. */
WF_INLINE double wf_marked_sum(uint64_t tally)
{
    return (tally & WF_DETAIL_PLUS_INF ? wf_infinity() : 0) -
           (tally & WF_DETAIL_MINUS_INF ? wf_infinity() : 0);
}

/* Neither counts its term. */
WF_INLINE void wf_cell_add(wf_cell *cell, double x)
{
    if (wf_is_finite(x))
        wf_ball_add(&cell->ball, x);
    else
        cell->tally |= wf_marks_of(x);
}

WF_INLINE void wf_cell_add_product(wf_cell *cell, double x, double y)
{
    if (wf_is_finite(x) && wf_is_finite(y))
        wf_ball_add_product(&cell->ball, x, y);
    else
        cell->tally |= wf_marks_of(x * y);
}

/* Adds position i to the cell of sum k, and does not count it. */
WF_INLINE void wf_cell_add_element(wf_cell *cell, const wf_problem *p, const wf_row *row, int64_t i,
                                   int k)
{
    const wf_recipe *r = &p->recipe;
    WF_ROLLED
    for (int64_t j = 0; j < wf_products_of(r, k); j++) {
        const wf_factors f = wf_factors_of(p, row, i, k, j);
        if (f.b == 1)
            wf_cell_add(cell, f.a);
        else
            wf_cell_add_product(cell, f.a, f.b);
    }
}

WF_INLINE uint64_t wf_merge_tallies(uint64_t a, uint64_t b)
{
    return (a + (b & WF_DETAIL_COUNT)) | (b & WF_DETAIL_MARKS);
}

WF_INLINE void wf_cell_merge(wf_cell *cell, const wf_cell *other)
{
    cell->tally = wf_merge_tallies(cell->tally, other->tally);
    wf_ball_merge(&cell->ball, other->ball);
}

WF_INLINE void *wf_cell_of(const wf_problem *p, int64_t output)
{
    return wf_output_at(p, WF_OPERAND_CELLS, output);
}

/* The number of the running sum whose first part is at this address. */
WF_INLINE size_t wf_running_index(const wf_problem *p, const void *part)
{
    return (size_t)((const double *)part - p->scatter.sums.part);
}

/* What is wrong with running sums whose head has this `lost`, if anything. */
WF_INLINE wf_fault wf_loss_of(const wf_sums_cells *sums, uint64_t lost)
{
    const wf_fault fault = {lost ? WF_FAULT_LOST_TERM : WF_FAULT_NONE, lost, sums->room};
    return fault;
}

/* Writes an output from the words of its cell. No float has a key of zero, and an integer that has
 * is the identity. */
WF_INLINE void wf_emit_words(const wf_problem *p, int64_t output, const uint64_t *word)
{
    const wf_recipe *r = &p->recipe;
    if (r->state == WF_STATE_INTEGER) {
        wf_emit_integer(p, output, word[0] ^ wf_combine_identity(r->combine));
        return;
    }
    const bool indexed = r->finish == WF_FINISH_INDEX;
    const uint64_t last = word[wf_cell_words(r) - 1];
    wf_extreme e = {word[0], r->term != WF_TERM_VALUE ? word[1] : 0, indexed ? (int64_t)~last : 0};
    if (!(indexed ? last : word[0]))
        e = wf_extreme_none();
    wf_emit_extreme(p, output, e);
}

WF_OUT_OF_LINE bool wf_emit_statistic_cell(const wf_problem *p, int64_t output, const wf_cell *cell)
{
    wf_statistics s = {
        {{0, 0, 0}}, (int64_t)(cell->tally & WF_DETAIL_COUNT), wf_marked_sum(cell->tally), false};
    for (int k = 0; k < p->recipe.sums; k++)
        s.sum[k] = cell[k].ball;
    return p->kind == WF_KIND_PARTIALS ? !s.count : wf_emit_statistic(p, output, &s);
}

/* Writes an output of any kind but WF_KIND_RUNNING and returns true, unless it needs a window. */
WF_INLINE bool wf_emit_cell(const wf_problem *p, int64_t output, const wf_cell *cell, bool moments)
{
    const wf_estimate e = {cell->ball, cell[moments].ball, (int64_t)(cell->tally & WF_DETAIL_COUNT),
                           false};
    if (p->kind == WF_KIND_PARTIALS)
        return !e.count;
    const void *initial = wf_initial_of(p, WF_OPERAND_OUT, output);
    if (!(cell->tally & WF_DETAIL_MARKS) &&
        (!initial || wf_is_finite(wf_load_float(initial, p->recipe.out_type))))
        return wf_emit_estimate(p, output, e, moments);
    const wf_estimate unbounded = {{0, 0, wf_infinity()}, {0, 0, wf_infinity()}, e.count, false};
    return wf_emit_non_finite(p, output, e, wf_marked_sum(cell->tally)) ||
           wf_emit_estimate(p, output, unbounded, moments);
}

#endif
