/* A case made real: the bytes of each operand before the call, and the bytes expected after it. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "tests/harness/case.h"

typedef enum role {
    ROLE_X,
    ROLE_Y = ROLE_X + WF_MAX_ARRAYS,
    ROLE_MASK = ROLE_Y + WF_MAX_ARRAYS,
    ROLE_KEYS,
    ROLE_WEIGHTS,
    ROLE_OFFSETS,
    ROLE_INITIAL,
    ROLE_PREFIXES,     /* a scan's output, unless it is in place */
    ROLE_RESULTS,      /* a reduction's output, or a scan's totals */
    ROLE_ACCUMULATORS, /* what wf_accumulate adds to, or a scan's carry */
    ROLES
} role;

/* Bytes that belong to no element hold signalling NaNs. An input ends with its last element. */
typedef struct operand {
    unsigned char *before; /* NULL if the case has no such operand */
    unsigned char *after;  /* NULL if the call must not change it */
    size_t size;
    size_t lowest; /* offset of the lowest element */
    size_t origin; /* offset of element (0, 0, ...) */
    wf_type type;
    bool strided;
    ptrdiff_t strides[WF_MAX_RANK];
    ptrdiff_t *across; /* from the origin to each line */
    ptrdiff_t *along;  /* from there to each position */
} operand;

/* A line is the positions behind one result. */
typedef struct trial {
    test_case c;
    operand operand[ROLES];
    size_t lines, positions;
    int out_rank;
    size_t out_shape[WF_MAX_RANK];
    size_t segments, *offsets;
    size_t lines_per_step; /* lines from one segment or bin to the next */

    /* In a batch: the entry after this one, and the first, which owns the inputs of the others. */
    struct trial *next;
    const struct trial *first;
} trial;

typedef struct span {
    size_t begin, end;
} span;

/* Lays the operands out, with no data in them yet. */
trial *trial_lay_out(const test_case *c);

/* Fills the inputs with the case's pattern, unless they are another's, and the starting values. */
void trial_fill(trial *t);

/* Lays out, fills, and asks the oracle, for each entry of the case's batch too. */
trial *trial_create(const test_case *c);
void trial_destroy(trial *t);

static inline span line_span(const trial *t, size_t line)
{
    if (!t->offsets)
        return (span){0, t->positions};
    const size_t segment = line / t->lines_per_step % t->segments;
    return (span){t->offsets[segment], t->offsets[segment + 1]};
}

static inline ptrdiff_t element_offset(const operand *o, size_t line, size_t position)
{
    return (ptrdiff_t)o->origin + o->across[line] + (o->along ? o->along[position] : 0);
}

static inline unsigned char *element_before(const trial *t, role which, size_t line,
                                            size_t position)
{
    return t->operand[which].before + element_offset(&t->operand[which], line, position);
}

static inline unsigned char *element_after(const trial *t, role which, size_t line, size_t position)
{
    return t->operand[which].after + element_offset(&t->operand[which], line, position);
}

/* Component j of an element of ROLE_X or ROLE_Y, or with j = 0 a weight. */
static inline unsigned char *component(const trial *t, role which, size_t line, size_t position,
                                       size_t j)
{
    if (t->c.separate)
        return element_before(t, (role)(which + j), line, position);
    return element_before(t, which, line, position) +
           j * type_size(real_type(t->operand[which].type));
}

static inline size_t bin_of(const trial *t, size_t line)
{
    return t->c.keys ? line / t->lines_per_step % (size_t)t->c.bins : 0;
}

/* Whether the position has the line's key, and passes the mask. */
static inline bool belongs(const trial *t, size_t line, size_t position)
{
    if (t->c.keys && load_integer(element_before(t, ROLE_KEYS, line, position),
                                  case_key_type(&t->c)) != (size_t)t->c.first_key + bin_of(t, line))
        return false;
    if (!t->c.mask_type)
        return true;
    const unsigned char *mask = element_before(t, ROLE_MASK, line, position);
    /* A float's sign is shifted out. Comparing it with zero would depend on the thread's modes. */
    const size_t unused = 64 - 8 * type_size(t->c.mask_type) + !is_integer(t->c.mask_type);
    return load_integer(mask, t->c.mask_type) << unused;
}

static inline bool is_output(role which)
{
    return which >= ROLE_PREFIXES;
}

static inline bool is_borrowed(const trial *t, role which)
{
    return t->first && !is_output(which);
}

static inline role prefix_role(const trial *t)
{
    return t->c.in_place ? ROLE_X : ROLE_PREFIXES;
}

/* Accumulators, or reals of the output, for each line. */
static inline size_t result_parts(const trial *t)
{
    return is_complex(case_out_type(&t->c)) ? 2 : 1;
}

#endif
