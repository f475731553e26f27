/* The values of one line, for each data pattern. */
#ifndef TESTS_PATTERNS_H
#define TESTS_PATTERNS_H

#include "tests/harness/case.h"

/* Fills component j of x and y with values in the range of x's type. Every component of
 * a line is given the same `style`, which settles its scale and the like. */
void pattern_reals(const test_case *c, uint64_t style, size_t j, size_t n, double *x, double *y);

/* Whether the values still have to be shuffled. */
bool pattern_wants_shuffle(pattern p);

/* A value, perhaps zero or not finite, to join a line that holds `neighbour`. */
double pattern_initial(rng *r, wf_type type, double neighbour);

/* One integer of a line of n. */
uint64_t pattern_integer(const test_case *c, wf_type type, uint64_t style, rng *r, size_t n);

/* The floating-point weights of a line of n, or integer weight i of one. */
void pattern_weights(const test_case *c, rng *r, size_t n, double *w);
uint64_t pattern_integer_weight(const test_case *c, uint64_t style, rng *r, size_t i, size_t n);

#endif
