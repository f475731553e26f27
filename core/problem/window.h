/* The exact pass of a scatter: the windows of its undecided cells (core/problem/cell.h).
 *
 * A term adds less than 2^32 to a limb, so 2^31 terms cannot wrap one. With more, a limb that wraps
 * tells the next but one (wf_detail_wrap), and each window has two more limbs for that. */
#ifndef WF_CORE_PROBLEM_WINDOW_H
#define WF_CORE_PROBLEM_WINDOW_H

#include "core/problem/cell.h"

enum { WF_WINDOW_COUNTERS = WF_ACC_FIRST_LIMB - WF_ACC_NANS };

#define WF_TERMS_WITHOUT_WRAP (INT64_C(1) << (63 - WF_ACC_LIMB_BITS))

WF_STATIC_ASSERT((2 * (WF_EXPONENT_BIAS + 1) - 1 - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS +
                         WF_DETAIL_WRAP_LIMBS <
                     WF_ACC_LIMBS,
                 "the greatest product must leave limbs to wrap into");

/* Marks a cell whose ball has no further use. */
WF_INLINE void wf_leave_undecided(wf_cell *cell, int sums)
{
    cell->tally |= WF_UNDECIDED;
    for (int k = 0; k < sums; k++)
        cell[k].exact.window.depth = cell[k].exact.window.height = 0;
}

/* Only a partial or a statistic needs to know how many terms were not finite. Its windows start
 * with those counts. */
WF_INLINE int wf_counters_of(const wf_problem *p)
{
    return p->kind == WF_KIND_PARTIALS || p->recipe.state == WF_STATE_STATISTIC ? WF_WINDOW_COUNTERS
                                                                                : 0;
}

WF_INLINE int wf_window_start(wf_window w)
{
    return WF_ACC_WORDS - (int)w.depth;
}

WF_INLINE int wf_window_words(const wf_problem *p, wf_window w)
{
    return w.height
               ? (int)w.height - wf_window_start(w) + (p->scatter.wraps ? WF_DETAIL_WRAP_LIMBS : 0)
               : 0;
}

/* The window that any terms of sum k fit. */
WF_INLINE wf_window wf_widest_window(const wf_recipe *r, int k)
{
    const wf_limbs limbs = wf_limbs_of(r, k, -1);
    const wf_window w = {(unsigned)(WF_ACC_WORDS - limbs.first),
                         (unsigned)(limbs.first + limbs.count)};
    return w;
}

/* The most words that one cell can take in the pool. */
WF_INLINE int64_t wf_widest_cell(const wf_problem *p)
{
    int64_t words = wf_counters_of(p);
    for (int k = 0; k < wf_sums_of(&p->recipe); k++)
        words += wf_window_words(p, wf_widest_window(&p->recipe, k));
    return words;
}

/* Few cells can all have the widest windows, which saves the read that would measure them. */
WF_INLINE bool wf_needs_survey(const wf_problem *p, uint64_t undecided)
{
    return (int64_t)undecided * wf_widest_cell(p) > p->scatter.pool_words;
}

/* The j-th term that position i adds to sum k. */
WF_INLINE wf_detail_digits wf_element_digits(const wf_problem *p, const wf_row *row, int64_t i,
                                             int64_t j, int k)
{
    const wf_factors f = wf_factors_of(p, row, i, k, j);
    const wf_detail_number a = wf_detail_unpack_f64(f.a);
    return f.b == 1 ? wf_detail_value_digits(a)
                    : wf_detail_product_digits(a, wf_detail_unpack_f64(f.b));
}

/* The limbs to which a term adds something. */
WF_INLINE wf_window wf_window_of(wf_detail_digits d)
{
    wf_window w = {0, 0};
    for (int k = 0; k < WF_DETAIL_PRODUCT_DIGITS; k++)
        if (d.digit[k] && d.first >= WF_ACC_FIRST_LIMB) {
            w.depth = w.depth ? w.depth : (unsigned)(WF_ACC_WORDS - d.first - k);
            w.height = (unsigned)(d.first + k + 1);
        }
    return w;
}

/* Settles an undecided cell's windows, and returns the words that it takes in the pool. */
WF_INLINE int64_t wf_measure_cell(const wf_problem *p, wf_cell *cell, bool surveyed)
{
    int64_t words = wf_counters_of(p);
    for (int k = 0; k < wf_sums_of(&p->recipe); k++) {
        if (!surveyed)
            cell[k].exact.window = wf_widest_window(&p->recipe, k);
        words += wf_window_words(p, cell[k].exact.window);
    }
    return wf_imax(words, 1); /* so that it starts within some round */
}

/* The pool is wf_widest_cell longer than a round, since a cell may start at its very end. What the
 * first round may use is cleared here, and each round clears what it has used. */
WF_INLINE void wf_place_cell(const wf_problem *p, wf_cell *cell, int64_t place, int64_t words)
{
    const int64_t end = wf_imin(place + words, p->scatter.pool_words + wf_widest_cell(p));
    cell->exact.place = place;
    WF_ROLLED
    for (; place < end; place++)
        p->scatter.pool[place] = 0;
}

/* Where a cell starts in the pool during a round, or -1 if that does not take it. */
WF_INLINE int64_t wf_place_in_round(const wf_problem *p, const wf_cell *cell, int64_t round)
{
    if (!(cell->tally & WF_UNDECIDED))
        return -1;
    const int64_t place = cell->exact.place - round * p->scatter.pool_words;
    return (uint64_t)place < (uint64_t)p->scatter.pool_words ? place : -1;
}

/* Where in the pool the first digit of a term of sum k goes, for a cell that starts at `place`.
 * Digits that are zero may lie outside the window. A term that is not finite is counted once. */
WF_INLINE int64_t wf_place_of_digits(const wf_problem *p, const wf_cell *cell, int64_t place, int k,
                                     wf_detail_digits *d)
{
    if (d->first < WF_ACC_FIRST_LIMB) {
        d->digit[0] = !k && wf_counters_of(p);
        return place + d->first - WF_ACC_NANS;
    }
    place += wf_counters_of(p);
    WF_ROLLED
    for (int before = 0; before < k; before++)
        place += wf_window_words(p, cell[before].exact.window);
    return place + d->first - wf_window_start(cell[k].exact.window);
}

/* Adds limbs of any size to the words of an accumulator from `first` on. */
WF_INLINE void wf_gather_limbs(wf_accumulator *acc, int first, const int64_t *limb, int count)
{
    acc->word[WF_ACC_WEIGHT] += 2;
    WF_ROLLED
    for (int k = 0; k < count; k++) {
        const bool top = first + k == WF_ACC_WORDS - 1;
        const int64_t low = top ? limb[k] : (int32_t)(uint32_t)limb[k];
        acc->word[first + k] += low;
        if (!top)
            acc->word[first + k + 1] += (limb[k] >> WF_ACC_LIMB_BITS) + (low < 0);
    }
}

/* Moves a cell's windows from the pool into empty accumulators, one for each sum. */
WF_INLINE void wf_gather_cell(const wf_problem *p, const wf_cell *cell, int64_t place,
                              wf_accumulator *acc)
{
    int64_t *const start = p->scatter.pool + place, *word = start;
    acc->word[WF_ACC_COUNT] = (int64_t)(cell->tally & WF_DETAIL_COUNT);
    for (int k = 0; k < wf_counters_of(p); k++)
        acc->word[WF_ACC_NANS + k] = *word++;
    WF_ROLLED
    for (int k = 0; k < wf_sums_of(&p->recipe); k++) {
        const int words = wf_window_words(p, cell[k].exact.window);
        wf_gather_limbs(&acc[k], wf_window_start(cell[k].exact.window), word, words);
        word += words;
    }
    WF_ROLLED
    while (word > start)
        *--word = 0;
}

#endif
