/* How the axes and turns kernels lay threads over a reduction. */
#ifndef WF_CUDA_AXES_LAUNCH_H
#define WF_CUDA_AXES_LAUNCH_H

#include "core/problem/problem.h"

enum {
    WF_MAX_TURNS = 32,           /* a thread notes those that it postpones in one word */
    WF_LONGEST_STRAND = 1 << 30, /* it counts their positions in an int */
    WF_MIDDLING_LANES = 4
};

/* For elements of so many bytes. Fewer have runs too short to repay a load for their ends. */
#define WF_LEAST_VECTOR_LANES(bytes) ((bytes) == 2 ? 4 : 8)

typedef struct wf_teams {
    /* A team is a warp or a block, and works on a `group` of neighbouring outputs with `lanes`
     * threads for each. Runs of `width` threads have neighbouring outputs, so that columns are read
     * side by side. `splits` teams share each of the `groups`. */
    bool block;
    int width, lanes, group, splits;
    int64_t groups;

    /* A thread starts from one of the `seats`, and takes up to `turns` outputs, which lie `leap`
     * apart in one kept dimension. So it finds each from the last by adding `step`. Only a warp
     * that has its outputs to itself takes several. */
    int turns;
    int64_t seats, leap, extent;
    int64_t unit; /* the outputs in one index of that dimension */
    int64_t output_step, step[WF_INDEX_STRIDE + 1];

    bool dense;        /* x alone is read, and is contiguous along dim[0] */
    bool vectors;      /* every input is contiguous along it, and lanes lie side by side there */
    bool prefetches;   /* a thread's next tiles, when it takes turns */
    bool takes_pieces; /* the groups are of slices, for each listed piece of a segment */
} wf_teams;

/* Segments. Their dimension may be any of the kept ones; the others make the slices. */
typedef struct wf_cuts {
    int64_t segments, slices;
    int64_t unit; /* the outputs in one index of that dimension */
    int offset_bytes;
    int64_t last_offset; /* as an unsigned number, none may be greater */
    bool leaps;          /* a thread's turns are at different segments */
    int64_t offset_step;

    /* A segment longer than the first goes to WF_MIDDLING_LANES, or if longer than the second to a
     * whole warp. One longer than the third is cut into pieces, each no longer than the last. */
    int64_t longest_shared, longest_middling, longest, piece;
    int most_parked; /* the pieces that have room for partials */
} wf_cuts;

typedef struct wf_piece {
    int64_t segment;
    int split, splits;
    int parked; /* the pieces whose partials come before this segment's */
} wf_piece;

#endif
