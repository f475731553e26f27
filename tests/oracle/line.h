/* One line as the oracle reads it, and the solvers for each family of operations. */
#ifndef TESTS_LINE_H
#define TESTS_LINE_H

#include "tests/harness/trial.h"
#include "tests/oracle/exact.h"

typedef struct line {
    const trial *t;
    const test_case *c;
    size_t index;
    span span;
    size_t components;
    wf_type out; /* the real type of the output */
    const unsigned char *initial;
} line;

/* Whether the position belongs to the line, and passes WF_SKIP_NAN. */
bool line_keeps(const line *l, size_t i);

/* Component j of a floating-point operand. A real one's imaginary part is zero. */
double line_read(const line *l, role which, size_t i, size_t j);

/* Multiplies `term` by component j of an operand of any type, exactly. */
void line_multiply(const line *l, role which, size_t i, size_t j, mpfr_ptr term);

/* The position's weight, which is 1 if there are none, in TERM_BITS. */
void line_weight(const line *l, size_t i, mpfr_ptr weight);

/* Component j of x, or of x - y under the maps that take a difference. */
double line_operand(const line *l, size_t i, size_t j);

/* The value under a map that needs no product: NONE, ABS or ABS_DIFF. */
double line_plain_value(const line *l, size_t i);

/* Where the line's result and the prefix at a position go, or NULL if they are not wanted. */
unsigned char *line_result(const line *l);
unsigned char *line_prefix(const line *l, size_t i);

/* Stores a value of the output type, unless `to` is NULL. Any NaN becomes the one NaN. */
void line_store(const line *l, unsigned char *to, double value);

/* Each sets *f and returns zero, or else returns the result, which is not finite. */
double weighted_mean_of(const line *l, size_t part, fraction *f);
double moments_of(const line *l, fraction *f);

void solve_sum(const line *l);
void solve_moments(const line *l);
void solve_product(const line *l);
void solve_extreme(const line *l);
void solve_extreme_scan(const line *l);
void solve_count(const line *l);
void solve_integers(const line *l);

#endif
