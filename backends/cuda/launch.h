/* What the host side and the kernels agree on: the list of kernels, their one parameter, and the
 * layout of scratch memory. */
#ifndef WF_CUDA_LAUNCH_H
#define WF_CUDA_LAUNCH_H

#include "backends/cuda/axes_launch.h"
#include "backends/cuda/scan_launch.h"
#include "backends/cuda/scatter_launch.h"
#include "core/problem/features.h"

#include <warpfold/loop.h>

/* clang-format off */

/* Each is kernels/<name>.cu. */
#define WF_MODULES(X) X(sum) X(dot) X(moments) X(statistics) X(vectors) X(extremum) X(integer) \
    X(product) WF_SCAN_MODULES(X) WF_SCATTER_MODULES(X)

/* X(module, variant, kinds): the kernels that exist. The module has wf_<kind>_<variant> for each of
 * the kinds, whose sets are named in kernels.c. A variant takes elements into a state: those of one
 * type, any of one size in bytes, or, for `any`, whatever core/problem/element.h defines. */
#define WF_VARIANTS(X) \
    X(sum, values_f32, TYPED_SUMS) X(sum, values_f64, TYPED_SUMS) \
    X(sum, halves, TYPED_SUMS) X(sum, sum_any, ANY_SUMS) \
    X(dot, squares_f32, TYPED_SUMS) X(dot, squares_f64, TYPED_SUMS) \
    X(dot, pairs_f32, TYPED_SUMS) X(dot, pairs_f64, TYPED_SUMS) \
    X(moments, moments_f32, TYPED_SUMS) X(moments, moments_f64, TYPED_SUMS) \
    X(moments, half_moments, TYPED_SUMS) \
    X(moments, summary_f32, LONG) X(moments, summary_f64, LONG) \
    X(statistics, means_f32, TYPED) X(statistics, means_f64, TYPED) \
    X(statistics, statistics_f32, TYPED) X(statistics, statistics_f64, TYPED) \
    X(statistics, centred_f64, AXES) X(statistics, statistics_any, AXES) \
    X(vectors, vectors_f32, STRIDED) X(vectors, vectors_f64, STRIDED) \
    X(vectors, complex_pairs_f32, STRIDED) X(vectors, complex_pairs_f64, STRIDED) \
    X(extremum, keys_1, TYPED) X(extremum, keys_2, TYPED) X(extremum, keys_4, TYPED) \
    X(extremum, keys_8, TYPED) \
    X(extremum, lengths_f32, STRIDED) X(extremum, lengths_f64, STRIDED) X(extremum, keys_any, AXES) \
    X(integer, words_1, TYPED) X(integer, words_2, TYPED) X(integer, words_4, TYPED) \
    X(integer, words_8, TYPED) \
    X(integer, word_pairs_1, TYPED) X(integer, word_pairs_4, TYPED) \
    X(integer, word_pairs_8, TYPED) X(integer, words_any, AXES) \
    X(product, product_f32, STRIDED) X(product, product_f64, STRIDED) X(product, product_any, AXES) \
    WF_SCAN_VARIANTS(X) WF_SCATTER_VARIANTS(X)

#define WF_KERNEL_KINDS(X) \
    X(flat)     /* one contiguous output */ \
    X(axes)     /* any other layout, segments included */ \
    X(turns)    /* the same, where each warp has its outputs to itself */ \
    X(exact)    /* the exact pass over long outputs */ \
    WF_SCAN_KINDS(X) WF_SCATTER_KINDS(X)

#define WF_KIND(name) (1u << WF_KERNEL_##name)

/* clang-format on */

enum { WF_LOAD_BYTES = 16 }; /* the widest load */

/* The positions in a thread's tile of `bytes`. Even a single byte takes a whole register. */
#define WF_TILE_ELEMENTS(bytes, position_bytes)                                                    \
    ((bytes) / ((position_bytes) < 4 ? 4 : (position_bytes)))

/* Whether an output's x and y can both be read in aligned loads of the widest kind. */
WF_INLINE bool wf_is_vectorizable(const wf_problem *p, int64_t output)
{
    const uintptr_t x = (uintptr_t)wf_output_at(p, WF_OPERAND_X, output);
    const uintptr_t y =
        p->bytes[WF_OPERAND_Y] ? (uintptr_t)wf_output_at(p, WF_OPERAND_Y, output) : x;
    return p->reduced == 1 &&
           wf_has_only(p, WF_PLAIN_TERMS | WF_HAS_Y | WF_HAS_DIFFERENCE | WF_HAS_ABSOLUTE |
                              WF_HAS_CONVERSION) &&
           (!p->bytes[WF_OPERAND_Y] || p->bytes[WF_OPERAND_Y] == p->bytes[WF_OPERAND_X]) &&
           wf_is_dense(p) && (x - y) % WF_LOAD_BYTES == 0;
}

/* Written by kernels, in pinned host memory. */
typedef struct wf_status_flags {
    wf_fault fault[2]; /* of a call that waits, and of one that does not */
    int finished;      /* the one result of a call that waits is there, or is undecided */
    int undecided;     /* some long output was listed for the exact pass */
    int took_exact_pass;
} wf_status_flags;

/* Exact sums that several blocks add to. The last to arrive finishes them and leaves them zero. */
typedef struct wf_joint_sum {
    wf_accumulator acc[2];
    unsigned arrived;
} wf_joint_sum;

enum {
    WF_MAX_JOINTS = WF_MAX_EXACT_BLOCKS / 2,
    WF_PARTIAL_BYTES = 64,
    WF_WIDE_PARTIAL_BYTES = 144
};

typedef struct wf_scratch {
    /* Zero between calls. */
    unsigned arrived, undecided_count;
    unsigned long long pieces; /* how many are listed, and above bit 32 how many park partials */
    unsigned teams_arrived[WF_MAX_PARTIALS];
    wf_joint_sum joint[WF_MAX_JOINTS];
    wf_tidy_links scan_links;

    unsigned long long noted_call; /* the last that took the exact pass, or zero */

    /* The rest may hold anything between calls. */
    int64_t undecided[WF_MAX_PARTIALS];
    union {
        struct {
            wf_piece piece[WF_MAX_PIECES];
            uint64_t partials[WF_MAX_PARTIALS * (WF_PARTIAL_BYTES / 8)];
        } split;
        wf_scan_scratch scan;
        wf_accumulator loop[WF_MAX_LOOP_SUMS]; /* those in use are zeroed before the launch */
    } u;
} wf_scratch;

/* A scatter's table lies over the last part, and may reach past its end. */
#define WF_TABLE_OFFSET offsetof(wf_scratch, undecided)

/* What turns an element of any type into an unsigned key of its own width, or of 32 bits if
 * that is more: order((x & keep) ^ flip) + bias, where `order` applies if_negative. In order,
 * floats run from the negative NaNs to the positive ones. The bias moves -inf to 0, which wraps the
 * former round to the top too, where `ceiling` makes all NaNs equal. */
typedef struct wf_key_masks {
    uint64_t keep, flip, if_negative, bias, ceiling;
} wf_key_masks;

typedef struct wf_launch {
    wf_scratch *scratch;
    wf_status_flags *flags;
    bool deferred;           /* the call will not wait */
    bool waits_next;         /* the call does nothing else before it waits */
    bool listed;             /* the exact pass takes the undecided outputs, not all */
    bool marked;             /* and of those, only the ones that are still marked so */
    int plain_bytes;         /* of a result, if each is written as it is, with no initial value */
    unsigned long long call; /* a number that no other call has */

    /* An output's positions are `rows` runs along dim[0]. A product's run covers them all. */
    wf_range run;
    int64_t rows;
    bool rows_abreast;                      /* neighbouring lanes take neighbouring rows */
    int64_t component_at[2][WF_MAX_ARRAYS]; /* in x and in y: bytes from the first component */
    int retry_lanes;   /* for each output, where the exact kernel has many to try again */
    int crew_lanes;    /* the most that repay reading one again within its warp */
    int most_partials; /* that scratch memory holds, of this variant's */
    wf_key_masks keys;
    wf_teams teams;
    wf_cuts cuts;
    union {
        wf_scan_geometry scan;
        wf_scatter_geometry scatter;
    };

    wf_problem problem;
} wf_launch;

#endif
