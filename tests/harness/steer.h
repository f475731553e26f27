/* Steers exact results onto rounding boundaries, or to chosen distances from them. */
#ifndef TESTS_STEER_H
#define TESTS_STEER_H

#include "tests/harness/trial.h"

/* The result is to lie side * 2^-depth last places from halfway between two neighbouring numbers of
 * the output's type. A side of 0 is a tie. */
typedef struct aim {
    int side, depth;
} aim;

enum { STEERING_SLOTS = 12 };

/* Replaces up to STEERING_SLOTS of the n finite values, from `first` on, so that their result under
 * the case's operation is at the aim, or as near as those slots and the type's range allow. Maps
 * that take a difference get zeros for y. */
void steer(const test_case *c, aim a, size_t first, size_t n, double *x, double *y);

/* Whether the case is a statistic of floats that `steer` cannot aim: one with weights, with two
 * operands or of complex data. */
bool is_steered_in_place(const test_case *c);

/* Steers one of those, in a line that has its data. The slots are these positions of it. */
void steer_in_place(const trial *t, size_t line, aim a, const size_t *slots, size_t count);

/* Gives two positions of such a line large values that cancel, in one operand, and zeros in the
 * others. The error of one sum then outweighs the rest, so its bound alone must be right. */
void swamp_one_sum(const trial *t, size_t line, const size_t pair[2], rng *r);

/* Steers the prefix after each `period` values of a scan, to an aim of its own. */
void steer_prefixes(const test_case *c, rng *r, size_t period, size_t n, double *x, double *y);

/* Of any depth that a bound could mistake. */
aim draw_aim(rng *r);

#endif
