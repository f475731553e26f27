/* What the library must give, worked out with MPFR from the documented rules alone. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "tests/harness/trial.h"
#include "tests/oracle/exact.h"

/* Sets the expected bytes of every operand that the call writes. */
void oracle_solve(trial *t);

/* The exact value of a line's weighted mean (its real part), variance or covariance. False if that
 * is not a finite number. */
bool oracle_fraction(const trial *t, size_t index, fraction *f);

/* The normal form of an accumulator that holds each x[i], times y[i] unless y is NULL. */
void oracle_accumulator(const double *x, const double *y, size_t n, wf_accumulator *acc);

#endif
