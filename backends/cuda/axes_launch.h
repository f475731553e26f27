/* How the axes and turns kernels lay threads over a reduction. */
#ifndef WF_CUDA_AXES_LAUNCH_H
#define WF_CUDA_AXES_LAUNCH_H

#include "core/problem/problem.h"

enum {
    WF_MIDDLING_LANES = 8, /* for each that a segment had */
    WF_GRADE_BITS = 3,
    WF_LEAST_VECTOR_LANES = 8, /* outside turns; fewer would not repay a load for a run's ends */

    /* The limits of turns. A thread notes those that it postpones in one word, and counts seats,
     * rows and the bytes of a run in ints. A strand of a product is a tree in registers. */
    WF_MAX_TURNS = 32,
    WF_LONGEST_SHORT_RUN = 1 << 25,
    WF_MOST_SHORT_DIMS = 3,
    WF_LONGEST_STRAND = 32
};

typedef struct wf_teams {
    /* A team is a warp or a block, and works on a `group` of neighbouring outputs with `lanes`
     * threads for each. Runs of `width` threads have neighbouring outputs, so that columns are read
     * side by side. `splits` teams share each of the `groups`. */
    bool block;
    int width, lanes, group, splits;
    int64_t groups;

    /* A thread starts from one of the `seats`. If it takes `turns`, it has up to so many outputs,
     * which lie `leap` apart in one kept dimension, and finds each from the last by adding `step`.
     * Only a warp that has its outputs to itself does. */
    int turns;
    int64_t seats, leap, extent;
    int64_t unit; /* the outputs in one index of that dimension */
    int64_t output_step, step[WF_INDEX_STRIDE + 1];
    int stride[WF_INPUTS]; /* along dim[0] */

    bool tiny;         /* a thread takes several turns at once, as strands */
    bool aligned;      /* each quad is contiguous, whole and aligned */
    bool prefetches;   /* their next quads */
    bool dense;        /* x alone is read, and is contiguous along dim[0] */
    bool vectors;      /* every input is contiguous along it, and lanes lie side by side there */
    bool takes_pieces; /* the groups are of slices, for each listed piece of a segment */

    /* In turns, a run of x between these addresses may be read in the vectors that cover it, and so
     * may the other inputs. */
    uintptr_t first_vector, vectors_end;
} wf_teams;

/* Segments. Their dimension may be any of the kept ones; the others make the slices. */
typedef struct wf_cuts {
    int64_t segments, slices;
    int64_t unit; /* the outputs in one index of that dimension */
    int offset_bytes;
    int64_t last_offset; /* as an unsigned number, none may be greater */
    bool regroups;       /* a warp may give a segment more lanes */
    int64_t offset_step; /* from turn to turn */
    int grade_shift;     /* a segment's grade is its length, less so many bits */

    /* A segment longer than the first goes to `middling_lanes`, or if longer than the second to a
     * whole warp. One longer than the third is cut into pieces, each no longer than the last. */
    int64_t longest_shared, longest_middling, longest, piece;
    int middling_lanes;
    int most_parked; /* the pieces that have room for partials */
} wf_cuts;

typedef struct wf_piece {
    int64_t segment;
    int split, splits;
    int parked; /* the pieces whose partials come before this segment's */
} wf_piece;

#endif
