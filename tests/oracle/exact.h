/* Exact sums, and rounding once. */
#ifndef TESTS_EXACT_H
#define TESTS_EXACT_H

#include "tests/harness/types.h"

#include <mpfr.h>

enum {
    PRODUCT_BITS = 106,
    TERM_BITS = 3 * 64,                         /* a weight times two values, of any types */
    SUM_BITS = WF_ACC_LIMBS * WF_ACC_LIMB_BITS, /* holds any sum of products of doubles */
    WEIGHTED_SUM_BITS = SUM_BITS * 3 / 2,       /* or of such terms */
    FRACTION_BITS = 2 * SUM_BITS
};

typedef struct exact {
    mpfr_t finite;
    int64_t count, nans, plus_infinities, minus_infinities;
} exact;

/* A statistic is above / below. Its sum of the highest order, by growing, adds `rate` times as much
 * to `above`. */
typedef struct fraction {
    mpfr_t above, below, rate;
} fraction;

void fraction_init(fraction *f);
void fraction_clear(fraction *f);

void exact_init(exact *sum);
void exact_init_weighted(exact *sum);
void exact_clear(exact *sum);

/* Adds x * y. The caller counts the terms. */
void exact_add(exact *sum, double x, double y);
void exact_add_term(exact *sum, mpfr_srcptr term);

/* NaN or an infinity if the sum is one, and otherwise zero. */
double non_finite(const exact *sum);

/* Stops the program if an MPFR call has rounded. */
void must_be_exact(int ternary);

void exact_from_accumulator(exact *sum, const wf_accumulator *acc);
void exact_to_accumulator(const exact *sum, wf_accumulator *acc);

/* Each gives a value of `type`, held in a double. */
double exact_sum(const exact *sum, wf_type type);
double exact_mean(const exact *sum, wf_type type);
double exact_root(const exact *sum, wf_type type);
double exact_variance(const exact *sum, const exact *squares, int ddof, bool root, wf_type type);
double round_once(mpfr_srcptr x, wf_type type);
double round_root(mpfr_srcptr x, wf_type type);

/* Of a / b, or of its root. An exact zero is positive. */
double round_quotient(mpfr_srcptr a, mpfr_srcptr b, bool root, wf_type type);

/* x * y, into PRODUCT_BITS. */
void exact_product(mpfr_ptr product, double x, double y);

#endif
