/* Random cases, drawn in steps so that a test can fix some parts and leave the rest to chance. */
#ifndef TESTS_DRAW_H
#define TESTS_DRAW_H

#include "tests/harness/case.h"

typedef enum form {
    FORM_FLAT,
    FORM_STRIDED_WHOLE,
    FORM_SHORT_ROWS,
    FORM_LONG_ROWS,
    FORM_NARROW_COLUMNS,
    FORM_WIDE_COLUMNS,
    FORM_MIDDLE_AXIS,
    FORM_ANY_AXES,
    FORM_SHORT_SEGMENTS,
    FORM_LONG_SEGMENTS,
    FORM_SEGMENTED_AXIS,
    FORMS
} form;

/* Steps through every operation, map and type, starting from a case with no type. False after the
 * last. */
bool next_combination(test_case *c);

/* The same, through those that c->call supports. */
bool next_operation(test_case *c);

/* An operation that takes sums. */
wf_op draw_adding_op(rng *r);

/* Sets a supported operation, map and type for c->call, and sometimes draws the operands. */
void draw_operation(test_case *c, rng *r);

/* Sometimes gives y a type of its own, and adds weights, where the operation takes them. */
void draw_operands(test_case *c, rng *r);

/* Sometimes asks for a wider or a narrower output than the default. */
void draw_out_type(test_case *c, rng *r);

/* Sets the pattern, the seed and the misalignment. */
void draw_data(test_case *c, rng *r);

/* Sets the output's type, flags, mask, initial value, vector size and the options of a scan. */
void draw_options(test_case *c, rng *r);

/* Sets a shape of about n elements, its axes, segments and layouts. Comes after the options. */
void draw_shape(test_case *c, rng *r, form f, size_t n);

/* Gives the case keys, if it can take any. Comes after the shape. */
void draw_keys(test_case *c, rng *r);

/* A later entry of a case's batch. Most could share a read with the first, and some only nearly
 * could. */
test_case draw_follower(const test_case *first, rng *r);

/* A length up to `most`, with every magnitude as likely, and often next to a power of two. */
size_t draw_length(rng *r, size_t most);

/* The data, options and shape for an operation. */
test_case draw_rest(test_case operation, rng *r, form f, size_t n);

/* The same, after drawing the operands. */
test_case draw_variant(test_case operation, rng *r, form f, size_t n);

/* Every step. */
test_case draw_case(rng *r, call call, form f, size_t n);

/* A batch of reductions over one view. */
test_case draw_summaries(rng *r, form f, size_t n);

#endif
