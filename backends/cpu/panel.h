/* What the kernels that work on panels take. A panel has a lane for each of several outputs and a
 * row for each of some positions, or is one row of one output's positions. */
#ifndef WF_CPU_PANEL_H
#define WF_CPU_PANEL_H

#include "core/exact/ball.h"
#include "core/problem/recipe.h"

enum {
    WF_MAX_LANES = 512,    /* a page of doubles from each row, with their balls in L1 */
    WF_MAX_ROWS = 128,     /* the bounds of rough sums, and narrow counts, rely on this */
    WF_WIDEST_VECTOR = 64, /* bytes; the elements of each row fill a whole number of these */
    WF_LONGEST_RUN = 1024, /* of a sum; a longer one repays the setting up of bins */
    WF_MAX_COMPONENTS = 16,
    WF_MOST_PACKED = 3, /* components that a kernel takes apart itself */
    WF_MOST_SHARED_LANES = WF_MAX_LANES / 3 / 32 * 32, /* see wf_balls_of */
    WF_CONVERSION_CHUNK = 64,
    WF_ROWS_TO_SPARE = 16,

    WF_MOST_LEAVES = 512, /* of one output, in one call */
    WF_PRODUCT_LANES = 128,
    WF_PRODUCT_ROWS = 8, /* the leaves of a node, and so of every panel but the last */
    WF_PRODUCT_LEVELS = 23
};

WF_STATIC_ASSERT(WF_MAX_ROWS <= UINT8_MAX && WF_MAX_LANES <= INT16_MAX,
                 "rows are counted in bytes, and lanes in 16 bits");

/* Each row is contiguous. */
typedef struct wf_panel {
    const char *at;
    int64_t pitch; /* bytes from one row to the next */
} wf_panel;

/* Whether lanes are the real and imaginary parts of complex products, by turns. */
typedef enum wf_pairing { WF_UNPAIRED, WF_PAIRED, WF_PAIRED_CONJUGATE } wf_pairing;

static inline wf_pairing wf_pairing_of(const wf_recipe *r)
{
    return r->conjugate ? WF_PAIRED_CONJUGATE : WF_PAIRED;
}

/* Terms as the kernels take them: x, or x * y if there is a y, or w * x * y if there is a w too. */
typedef struct wf_panels {
    wf_panel x, y;
    wf_panel ahead[2]; /* to be prefetched meanwhile; they need not exist */
    wf_type type;
    int lanes, rows; /* a kernel rounds the lanes up to its vectors, and sets no state beyond */
    bool absolute;
    bool subtracts; /* x - y stands for both x and y */
    bool fresh;     /* the states hold nothing yet */
    bool inexact;   /* a conversion has failed, and they mean nothing */
    wf_pairing pairing;
    wf_panel w;
} wf_panels;

/* Of a row. */
static inline int wf_padded_bytes(const wf_panels *t)
{
    return (t->lanes * wf_size_of(t->type) + WF_WIDEST_VECTOR - 1) & -WF_WIDEST_VECTOR;
}

/* Run k of a panel of one row lies from cut[k] up to cut[k + 1], and belongs to lane + k. */
typedef struct wf_runs {
    int lane, count;
    int done; /* positions of the first run's output that came before it */
    const int *cut;
    int part; /* of the results, if the terms are paired; then each position has two */
} wf_runs;

static inline int wf_bytes_of_position(const wf_panels *t)
{
    return wf_size_of(t->type) << (t->pairing != WF_UNPAIRED);
}

/* Whether run k's lane holds something already. */
static inline bool wf_run_joins(const wf_panels *t, const wf_runs *runs, int k)
{
    return !t->fresh || (!k && runs->done);
}

/* Elements at three strides, in bytes. The lanes of a panel are one run after another. */
typedef struct wf_block {
    char *at;
    int64_t lane, run, row;
} wf_block;

typedef struct wf_move {
    wf_block to, from;
    int size, lanes, runs, rows; /* `lanes` in each run */
    /* If set, lane k is read from row start[k] on, and WF_ROWS_TO_SPARE more rows may be read. */
    const int64_t *start;
} wf_move;

/* To a compute type; or to WF_U8, which is then 1 for an element that is not zero, or if it
 * `tests_nan` is not NaN. There is one row, or each has WF_CONVERSION_CHUNK lanes or more. */
typedef struct wf_conversion {
    wf_type type, as;
    int lanes, rows;
    wf_panel from, ahead; /* the latter, if it is set, is prefetched meanwhile */
    char *to;
    int64_t pitch;
    bool tests_nan;
} wf_conversion;

/* The element maps (core/problem/element.h) and the filters, for one component. */
typedef struct wf_mapping {
    wf_type type;
    int lanes, rows;
    wf_panel x, y, mask;
    int mask_size;
    bool skip_nan, difference, absolute, negate;
    uint64_t fill[2];   /* the bits that x and y get where a position is left out */
    char *to[2];        /* dense panels, which may be x and y; the second may be NULL */
    int64_t *dropped;   /* if set, each lane's gains the number that were left out */
    uint64_t *left_out; /* or for one row, a bit for each lane */
} wf_mapping;

/* The keys of squared lengths: unsigned, and inverted for a minimum. One is a double's bits with a
 * twelfth for the exponent, which is still too few for the very longest vectors. */
enum { WF_LENGTH_BIAS = 2 * 1074 + 1, WF_GREATEST_KEYED_EXPONENT = 950 /* of a component */ };
#define WF_ZERO_LENGTH UINT64_C(1)
#define WF_HUGE_LENGTH (UINT64_MAX - 1)

typedef struct wf_balls {
    double high[WF_MAX_LANES], low[WF_MAX_LANES], error[WF_MAX_LANES];
} wf_balls;

static inline wf_ball wf_ball_at(const wf_balls *balls, int64_t lane)
{
    return (wf_ball){balls->high[lane], balls->low[lane], balls->error[lane]};
}

/* The least and the greatest of some doubles, as signed keys: their bits, with the magnitudes of
 * negative ones inverted. NaNs lie beyond the infinities. Values whose weight is zero are left out.
 * If there are no weights, a +0 may stand for a position that was left out, and may then be counted
 * in `zeros` instead. */
typedef struct wf_bounds {
    int64_t least, greatest, zeros;
} wf_bounds;

typedef struct wf_lane_bounds {
    int64_t least[WF_MAX_LANES], greatest[WF_MAX_LANES], zeros[WF_MAX_LANES];
} wf_lane_bounds;

static inline wf_bounds wf_no_bounds(void)
{
    return (wf_bounds){INT64_MAX, INT64_MIN, 0};
}

static inline void wf_bounds_merge(wf_bounds *b, wf_bounds other)
{
    *b = (wf_bounds){wf_imin(b->least, other.least), wf_imax(b->greatest, other.greatest),
                     b->zeros + other.zeros};
}

static inline bool wf_bounds_vary(wf_bounds b)
{
    return b.least < b.greatest;
}

/* Takes in the zeros that are not among the `dropped` positions. */
static inline wf_bounds wf_bounds_close(wf_bounds b, bool weighted, int64_t dropped)
{
    if (!weighted && b.zeros > dropped)
        wf_bounds_merge(&b, (wf_bounds){0, 0, 0});
    return b;
}

/* The least and the greatest of each lane's values. They leave out NaNs, and those whose weight is
 * zero; or if there are no weights, each +0, and those are counted. */
typedef struct wf_spans {
    double low[WF_MOST_SHARED_LANES], high[WF_MOST_SHARED_LANES];
    int64_t zeros[WF_MOST_SHARED_LANES];
} wf_spans;

enum { WF_FRAMED_X, WF_FRAMED_Y, WF_FRAMED_WEIGHTS, WF_FRAMED_OPERANDS };

enum {
    WF_LEVELS = 52,
    WF_LEVELLED_LANES = WF_WIDEST_VECTOR / sizeof(float),
    WF_MOST_LEVELLED = 4095
};

/* Exact sums (kernels/levels.c). Only those from `least` to `greatest` may be other than zero. */
typedef struct wf_levels {
    int64_t count[WF_LEVELS * WF_LEVELLED_LANES];
    double beyond[WF_LEVELLED_LANES]; /* not zero if a term was huge or not finite */
    int least, greatest;
    bool has_beyond;
} wf_levels;

/* A state for each lane. */
typedef struct wf_states {
    union {
        /* Of the terms, and for moments of their squares. Unless an addition has overflowed, a
         * `high` that is not finite is the sum that IEEE 754 gives. */
        _Alignas(WF_WIDEST_VECTOR) wf_balls balls[2];

        /* Of wf_word_type. An extreme is held as an element, and its index is as wide. */
        struct {
            char word[WF_MAX_LANES * sizeof(uint64_t)], index[WF_MAX_LANES * sizeof(int64_t)];
        };

        struct {
            wf_balls of_levels; /* which are balls[0] */
            wf_levels levels;
        };

        wf_spans spans[WF_FRAMED_OPERANDS];

        /* A wf_tree of nodes, whose exponents are added up apart. */
        struct {
            int64_t exponent[WF_PRODUCT_LANES];
            double level[WF_PRODUCT_LEVELS][WF_PRODUCT_LANES];
        };
    };
    int64_t dropped[WF_MAX_LANES]; /* positions left out; set only if `filtered` */
    int64_t rows;
    bool filtered;
    bool inexact; /* as some panels were */
    bool bounded; /* a statistic has the bounds of its operands */
    bool all_vary[2];
} wf_states;

/* A summary, or a statistic of the second order, uses a third of the lanes. The next third holds
 * its third and fourth sums, and the last the bounds of x and y. */
static inline wf_balls *wf_balls_of(const wf_states *s, int sum)
{
    WF_ASSERT(sum < 4);
    return (wf_balls *)(s->balls[sum & 1].high + (sum >> 1) * WF_MOST_SHARED_LANES);
}

static inline wf_lane_bounds *wf_bounds_of(const wf_states *s, int which)
{
    return (wf_lane_bounds *)(s->balls[which].high + 2 * WF_MOST_SHARED_LANES);
}

static inline int64_t wf_count_of_lane(const wf_states *s, int lane)
{
    return s->rows - (s->filtered ? s->dropped[lane] : 0);
}

static inline bool wf_is_second_order(const wf_recipe *r)
{
    return r->finish == WF_FINISH_VARIANCE || r->finish == WF_FINISH_DEVIATION;
}

enum { WF_MOST_LIFT = 2000 }; /* leaves the least normal double finite */

/* A frame has no y that is x again, and no weights that cannot be scaled. */
static inline bool wf_is_framed(const wf_recipe *r, int operand)
{
    if (operand == WF_FRAMED_WEIGHTS)
        return r->weighted && !r->ddof && r->type == WF_F64 && r->out_type == WF_F64;
    return operand == WF_FRAMED_X || (r->reads_y && !r->difference);
}

/* Each operand of a lane becomes (x - centre) * scale, which makes its result 2^lift too great. */
typedef struct wf_frame {
    _Alignas(
        WF_WIDEST_VECTOR) char centre[WF_FRAMED_OPERANDS][WF_MOST_SHARED_LANES * sizeof(double)];
    double scale[WF_FRAMED_OPERANDS][WF_MOST_SHARED_LANES];
    int64_t lift[WF_MOST_SHARED_LANES];
    bool moves[WF_FRAMED_OPERANDS]; /* if not, that operand stays as it is in every lane */
} wf_frame;

/* Whether an integer state needs 64 bits, whatever the elements' width. */
static inline bool wf_widens(const wf_recipe *r)
{
    return r->state == WF_STATE_INTEGER && r->finish == WF_FINISH_VALUE &&
           (r->combine == WF_COMBINE_ADD || r->combine == WF_COMBINE_MULTIPLY);
}

/* The type of a lane's word, where `r` describes the panels. */
static inline wf_type wf_word_type(const wf_recipe *r)
{
    if (wf_widens(r))
        return WF_U64;
    return r->finish == WF_FINISH_INDEX && wf_size_of(r->type) < 4 ? WF_U32 : r->type;
}

/* Whether the kernel round_sums takes a recipe. */
static inline bool wf_rounds_sums_in_lanes(const wf_recipe *r)
{
    return wf_is_summed(r) && r->state != WF_STATE_STATISTIC && !wf_is_half(r->out_type);
}

/* How terms are added to balls. */
typedef enum wf_method {
    WF_ADD_CAREFULLY, /* the error is what was dropped, so it is zero if nothing was */
    WF_ADD_LIFTED,    /* likewise, of products whose factors are multiplied by 2^WF_LIFT */
    /* To about twice the elements' precision, with a bound that seldom decides a tie or a zero,
     * unless the terms are floats of like sizes. */
    WF_ADD_ROUGHLY,
    /* Up to WF_MOST_LEVELLED terms that are not products, however much they cancel. A lane whose
     * terms are huge gets an infinite error. */
    WF_ADD_IN_LEVELS
} wf_method;

/* From states to results. */
typedef struct wf_results {
    _Alignas(WF_WIDEST_VECTOR) char value[WF_MAX_LANES * sizeof(double)];
    int64_t undecided[WF_MAX_LANES]; /* nonzero if the value means nothing */
} wf_results;

/* What a kernel met among its lanes. */
enum { WF_MET_UNDECIDED = 1, WF_MET_NON_FINITE = 2 /* a `high`, which it took at its word */ };

/* Some rows of a scan's prefixes. */
typedef struct wf_prefixes {
    char *at;
    int64_t pitch;
    bool exclusive;
} wf_prefixes;

#endif
