/* The SIMD kernels. kernels/ is compiled once for each instruction set, and each fills a table. */
#ifndef WF_CPU_KERNELS_H
#define WF_CPU_KERNELS_H

#include "backends/cpu/panel.h"
#include "backends/cpu/picks.h"
#include "core/backend/backend.h"
#include "core/exact/prefix.h"
#include "core/problem/emit.h"

enum {
    WF_SCAN_TILE = 1 << WF_TILE_BITS,
    WF_SCAN_STRETCH = WF_SCAN_TILE / 64 /* the prefixes that one bit stands for */
};

/* A sum in the bounded pass. */
typedef struct wf_sum {
    wf_ball ball;
    double non_finite; /* the sum of the terms that are, or zero; it makes the ball void */
    bool fast;
    bool single; /* the result is a float, made of this sum alone */
    bool guessed;
    int top;            /* the bound that served the last block, if one has been guessed */
    int blocks_to_wait; /* before a shortcut is tried again */
} wf_sum;

/* Under WF_FAST any finite sum will do. */
static inline wf_ball wf_ball_accepted(wf_ball ball, bool fast)
{
    if (fast && wf_is_finite(ball.error))
        ball.error = 0;
    return ball;
}

/* Terms w * x * y, as (leading + trailing) * y. Floats have no trailing part. */
enum { WF_MOST_WEIGHED = 512 };
typedef struct wf_weighed {
    _Alignas(WF_WIDEST_VECTOR) double leading[WF_MOST_WEIGHED], trailing[WF_MOST_WEIGHED],
        y[WF_MOST_WEIGHED];
} wf_weighed;

/* One tile of a floating-point scan. */
typedef struct wf_scan_tile {
    const void *source; /* contiguous */
    wf_type source_type;
    double *x; /* receives the source, and has room to be padded to whole vectors */
    int n;
    void *out; /* contiguous, with the same room */
    wf_type out_type;
    bool exclusive;
} wf_scan_tile;

/* Whole segments of one, end to end. The arrays are padded to a multiple of WF_WIDEST_VECTOR
 * elements, and x with zeros. */
typedef struct wf_segment_tile {
    const char *x;
    const uint8_t *head; /* 1 where a segment starts, and 0 elsewhere */
    char *out;
    wf_type type, out_type;
    int n;
    bool skip_nan;
} wf_segment_tile;

/* A contiguous run of any other scan, or a panel of its lines. */
typedef struct wf_words {
    const void *x;
    void *out;
    int64_t n;
    bool exclusive;
    /* If set, the run is padded as a wf_segment_tile is. Its prefixes are then inclusive, and each
     * segment's start from the identity, which `word` must be. */
    const uint8_t *head;
    const wf_panels *panel; /* if set, the fields above are not */
    wf_prefixes prefixes;
} wf_words;

typedef struct wf_cpu_kernels {
    const char *name;
    void (*sum)(wf_sum *sum, const wf_terms *terms);
    /* Adds the terms, and does not count them. */
    void (*exact)(wf_accumulator *acc, const wf_terms *terms);
    /* Multiplies by 2^WF_LIFT. */
    void (*lift)(double *to, const double *from, int64_t n);
    /* From the y of one row of paired terms, the factors whose dot with x is one part. It writes
     * whole vectors. */
    void (*twist)(void *to, const wf_panels *terms, int part);
    wf_record_ops records;
    /* n is not zero. The index is the position in x: the last among ties, if `last`. */
    wf_extreme (*extreme)(const wf_recipe *r, const void *x, int64_t n, bool last);
    uint64_t (*integer)(const wf_recipe *r, const void *x, const void *y, int64_t n);
    /* The node over n leaves, which is a power of two. */
    wf_scaled (*multiply)(wf_type type, const void *x, int n);
    /* Advances the prefix and returns 0. Or leaves it, and returns a bit for each stretch of the
     * tile that has an undecided prefix; it has written the others. */
    uint64_t (*scan)(wf_ball *near, wf_accumulator *rest, const wf_scan_tile *tile);
    /* Likewise for inclusive prefixes that start from zero. They are void after an overflow. */
    uint64_t (*scan_segments)(const wf_segment_tile *tile);
    /* As wf_prefix_extract, but limbs that are left count as error even if they cancel. */
    wf_ball (*extract)(wf_accumulator *rest);
    /* Advances `word` (core/problem/line.h) over the first words, and returns how many. For a
     * panel, it advances an element of the output's type for each lane. */
    int64_t (*scan_words)(const wf_recipe *r, const wf_words *words, uint64_t *word);

    /* These take one row, of any length. The first adds its first positions to all the sums of a
     * statistic, or to a summary's and to any bounds, and returns how many. */
    int (*add_together)(const wf_recipe *r, wf_sum *sums, wf_bounds *bounds,
                        const wf_panels *terms);
    /* Returns false if it made zeros of terms that are not finite, or that two doubles
     * cannot hold. */
    bool (*weigh)(wf_weighed *to, const wf_panels *terms);
    /* Of x. Unless the bounds must be `whole`, it may stop once they differ. */
    void (*bound_row)(wf_bounds *bounds, const wf_panels *terms, bool whole);

    /* Returns false if a 64-bit integer may not be the double that it became. */
    bool (*convert)(const wf_conversion *conversion);
    void (*copy)(const wf_move *copy);
    /* Returns how many positions it left out, unless it counts them by lane. */
    int64_t (*map)(const wf_mapping *mapping);
    /* A dense panel of products as doubles, or of the keys of lengths, from one for each factor or
     * component. If there are none, the components of each lane lie together in x. */
    void (*score)(const wf_recipe *r, const wf_panel *from, const wf_panels *terms, void *to);

    /* Each takes a panel into the lanes' states. */
    void (*add_lanes)(wf_balls *balls, const wf_panels *terms, wf_method method);
    void (*multiply_lanes)(wf_states *states, const wf_panels *terms);
    /* Row i has the index first + i * step. */
    void (*extreme_lanes)(const wf_recipe *r, wf_states *states, const wf_panels *terms,
                          int64_t first, int64_t step);
    /* Returns true if further rows cannot matter. */
    bool (*integer_lanes)(const wf_recipe *r, wf_states *states, const wf_panels *terms);
    /* As bound_row. Returns true if every lane's bounds differ. */
    bool (*bound_lanes)(wf_lane_bounds *bounds, const wf_panels *terms, bool whole);
    /* Sets bits in `undecided`, and returns what it met. */
    unsigned (*scan_lanes)(wf_balls *balls, const wf_panels *terms, wf_type out_type,
                           const wf_prefixes *to, int64_t *undecided);

    /* As add_lanes and scan_lanes, for WF_ADD_IN_LEVELS. A scan that is fresh starts from the
     * balls' `high`. Only a panel whose rows are one cache line can be followed by another. */
    void (*add_levels)(wf_states *states, const wf_panels *terms);
    unsigned (*scan_levels)(wf_states *states, const wf_panels *terms, wf_type out_type,
                            const wf_prefixes *to, int64_t *undecided);

    /* Each takes the runs of one row into the lanes' states. Weighted and complex products can
     * only be added roughly. Position i of an output has the index i * step, which is positive. */
    void (*add_runs)(wf_balls *balls, const wf_panels *terms, const wf_runs *runs,
                     wf_method method);
    void (*extreme_runs)(const wf_recipe *r, wf_states *states, const wf_panels *terms,
                         const wf_runs *runs, int64_t step);
    void (*integer_runs)(const wf_recipe *r, wf_states *states, const wf_panels *terms,
                         const wf_runs *runs);

    /* Of x: in lanes, or in runs if there are any. */
    void (*survey)(wf_spans *spans, const wf_panels *terms, const wf_runs *runs);
    /* From the spans of the operands. Lanes that are `paired` get the same scales. */
    void (*choose_frame)(const wf_recipe *r, const wf_states *states, int lanes, bool paired,
                         wf_frame *frame);
    /* Makes a dense panel of x, as the frame's operand `which`. The room may be x's own; for runs,
     * it must have a vector to spare. */
    wf_panel (*move_to_frame)(const wf_frame *frame, int which, const wf_panels *terms,
                              const wf_runs *runs, char *room);

    /* The results, each over 2^lift[lane] if that is set. Returns what it met. */
    unsigned (*round_sums)(const wf_recipe *r, const wf_states *states, int lanes,
                           const int64_t *lift, wf_results *to);
    /* Likewise for the values of floating-point extremes, whose words have the type `held`. */
    unsigned (*round_extremes)(const wf_recipe *r, wf_type held, const wf_states *states, int lanes,
                               wf_results *to);
    /* Likewise. Sums that are not finite decide a result only if they kept `in_range`. */
    unsigned (*round_statistics)(const wf_recipe *r, const wf_states *states, int lanes,
                                 const int64_t *lift, bool in_range, wf_results *to);
    /* The extremes of a summary. */
    void (*round_bounds)(const wf_recipe *r, const wf_states *states, int lanes, wf_results *to);
    void (*round_products)(wf_type type, const wf_states *states, int lanes, wf_results *to);

    /* Sets the picks of a strip; adds those to their cells; adds a strip to running sums. */
    void (*pick)(wf_picks *picks);
    void (*scatter)(const wf_picks *picks);
    void (*deposit)(const wf_picks *picks);
} wf_cpu_kernels;

extern const wf_cpu_kernels wf_kernels_generic, wf_kernels_avx2, wf_kernels_avx512;

#endif
