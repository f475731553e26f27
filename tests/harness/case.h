/* One call to the library, described completely: the same case always makes the same bytes. */
#ifndef TESTS_CASE_H
#define TESTS_CASE_H

#include "tests/harness/types.h"

/* Counts of the public enumerators. */
enum { OPS = WF_COUNT + 1, MAPS = WF_MAP_DISTANCE + 1, LAST_TYPE = WF_BF16 };

enum { MISALIGNMENTS = 16 }; /* floats in 64 bytes */
enum { MOST_IN_BATCH = 12 };

typedef enum call { CALL_REDUCE, CALL_SCAN, CALL_ACCUMULATE, CALLS } call;

typedef enum layout {
    LAYOUT_CONTIGUOUS, /* passed as NULL strides */
    LAYOUT_FORTRAN,
    LAYOUT_HALO,
    LAYOUT_FIELD, /* of an array of structs */
    LAYOUT_REVERSED,
    LAYOUT_SCRAMBLED, /* axes in any order and direction, with gaps */
    LAYOUT_BROADCAST, /* some strides are zero; this and the next are for inputs only */
    LAYOUT_SAME_ROW,  /* the first stride is zero */
    LAYOUTS
} layout;

typedef enum cut {
    CUT_NONE,
    CUT_EVEN,   /* each segment is segment_length long */
    CUT_RAGGED, /* up to twice that, many empty, with positions left over at both ends */
    CUT_SKEWED, /* mostly tiny, with a few that take much of the axis */
    CUTS
} cut;

typedef enum key_order {
    KEYS_NONE,
    KEYS_RANDOM,
    KEYS_IN_RUNS,
    KEYS_SORTED,
    KEYS_SKEWED, /* a few bins get nearly all */
    KEY_ORDERS
} key_order;

typedef enum start { START_NONE, START_VALUE, START_OWN_OUTPUT, STARTS } start;

/* Each holds for every result by itself: the kept elements of each row cancel, tie, and so on. */
typedef enum pattern {
    DATA_UNIFORM,    /* at a moderate scale */
    DATA_SMALL,      /* integers up to 4 */
    DATA_SPREAD,     /* exponents shuffled over a range */
    DATA_FULL_RANGE, /* every finite exponent */
    DATA_SUBNORMAL,
    DATA_HUGE,     /* partial sums overflow */
    DATA_CANCEL,   /* to exactly zero */
    DATA_RESIDUE,  /* cancels, but for something tiny */
    DATA_TIE,      /* the result lies halfway between two floats */
    DATA_NEAR_TIE, /* or a hair to one side */
    DATA_SEESAW,   /* prefixes keep falling back to a tie or near it */
    DATA_POWERS,   /* sparse powers of two, about a significand apart */
    DATA_OFFSET,   /* a large mean and a tiny variance */
    DATA_TWO_VALUES,
    DATA_RAMP,     /* magnitudes rise or fall all the way */
    DATA_SPIKE,    /* an outlier, perhaps repeated */
    DATA_BALANCED, /* the product stays in range */
    DATA_ZEROS,    /* of both signs */
    DATA_SPECIAL,  /* with NaNs and infinities, or an integer type's limits */
    DATA_STEERED,  /* ordinary data, and a few values that take the result near a boundary */
    PATTERNS
} pattern;

typedef enum weighting {
    WEIGHTS_POSITIVE,
    WEIGHTS_EQUAL,  /* which leaves a mean, and a variance with no ddof, on its tie */
    WEIGHTS_SMALL,  /* integers from 0 to 4 */
    WEIGHTS_SIGNED, /* some are negative */
    WEIGHTS_FULL_RANGE,
    WEIGHTS_CANCEL,  /* to ddof, or to just beside it */
    WEIGHTS_SPECIAL, /* with zeros, NaNs and infinities, or an integer type's limits */
    WEIGHTINGS
} weighting;

typedef struct test_case {
    call call;
    wf_op op;
    wf_map map;
    wf_type type;
    wf_type y_type; /* zero for x's; a count has a y if this is set */
    int wide;       /* ask for the wide output type */
    wf_type narrow; /* or for this one, WF_F32 or x's 16-bit type, in each part */
    unsigned flags;
    int ddof;
    int components;
    int separate; /* components lie in arrays of their own */

    int rank;
    size_t shape[WF_MAX_RANK];
    unsigned axes; /* exactly one for a scan */
    layout x_layout, y_layout, mask_layout, out_layout;
    int misalign; /* reals between a 64-byte boundary and x */

    wf_type mask_type; /* zero for no mask */
    cut cut;
    int segment_length;
    wf_type offset_type;
    start start;

    key_order keys; /* some are below the first key, if their type can be */
    int bins, first_key;
    wf_type key_type;
    layout key_layout;

    wf_type weight_type; /* zero for no weights */
    layout weight_layout;
    weighting weighting;

    int exclusive, in_place, total, carry;

    int batch; /* entries that follow this one over the same inputs, with operations from
                * the seed */

    pattern pattern;
    uint64_t seed;
} test_case;

enum { CASE_TEXT = 768 };

const char *op_name(wf_op op);

/* Writes the case as words that case_parse reads back. Fields that are zero are left out. */
void case_format(const test_case *c, char text[CASE_TEXT]);

/* False if a word is unknown, or if the harness cannot make the case. */
bool case_parse(test_case *c, const char *text);

/* What the interface promises about a case's call, operation, map and types. */
bool case_is_supported(const test_case *c);
bool case_takes_y(const test_case *c);
bool case_takes_weights(const test_case *c);
bool case_takes_ddof(const test_case *c);
bool case_takes_initial(const test_case *c);
bool case_takes_keys(const test_case *c);
bool case_leads_batches(const test_case *c);
bool case_takes_vectors(const test_case *c);
bool case_adds_squares(const test_case *c);
bool case_can_widen(const test_case *c);
bool case_can_narrow(const test_case *c, wf_type to);
bool case_gives_floats(const test_case *c);
wf_type case_out_type(const test_case *c);

/* WF_F32 or WF_F64: that of a difference, and of a floating-point result's parts by default. */
wf_type case_compute_type(const test_case *c);

/* How many sums an operation takes of floating-point data: 1, 2 for moments, or 0. */
int op_sums(wf_op op);

bool map_is_difference(wf_map map);

static inline wf_type case_key_type(const test_case *c)
{
    return c->key_type ? c->key_type : WF_I32;
}

static inline wf_type case_y_type(const test_case *c)
{
    return c->y_type ? c->y_type : c->type;
}

static inline bool case_is_complex(const test_case *c)
{
    return is_complex(c->type) || is_complex(c->y_type);
}

/* Reals in one element: of an operand of this type, or of the one that has more. */
size_t case_components_of(const test_case *c, wf_type type);
size_t case_components(const test_case *c);
size_t case_elements(const test_case *c);

#endif
