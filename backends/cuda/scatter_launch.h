/* The scatters' part of launch.h: their kernels, sizes and geometry. */
#ifndef WF_CUDA_SCATTER_LAUNCH_H
#define WF_CUDA_SCATTER_LAUNCH_H

#include "backends/cuda/tuning.h"
#include "core/problem/strip.h"

/* clang-format off */
#define WF_SCATTER_MODULES(X) X(scatter) X(cells)

/* By the steps of core/problem/scatter.h. */
#define WF_SCATTER_KINDS(X) \
    X(scatter) X(deposit) X(finish) X(read_out) \
    X(settle) /* also each of the steps that it stands for */

#define WF_ADDING (WF_KIND(scatter) | WF_KIND(deposit))

#define WF_SCATTER_VARIANTS(X) \
    X(scatter, terms_f32, WF_ADDING) X(scatter, terms_f64, WF_ADDING) \
    X(scatter, few_cells_f32, WF_KIND(scatter)) X(scatter, few_cells_f64, WF_KIND(scatter)) \
    X(scatter, terms_any, WF_ADDING) \
    X(scatter, moment_terms, WF_KIND(scatter)) X(scatter, word_terms, WF_KIND(scatter)) \
    X(cells, cells, WF_KIND(finish) | WF_KIND(read_out) | WF_KIND(settle))
/* clang-format on */

enum {
    WF_SCATTER_BLOCKS = 4,
    WF_MANY_CELLS_BLOCKS = 3, /* more would spill, and crowd the cells out of L2 */
    WF_SETTLE_BLOCKS = 2,
    WF_BATCH = 8,             /* the neighbouring positions that a thread loads at once */
    WF_LONGEST_STRIP = 256,   /* down a column, where runs of one key are apt to be long */
    WF_CACHE_WORDS = 1 << 12, /* with its tags, in the 48 KiB that a block may have */
    WF_MOST_CACHE_SLOTS = 1 << 11,
    WF_FEW_CELLS = 1 << 10, /* of sums, which all have slots */
    WF_HOT_REPLICAS = 4,    /* of each cell in a cache that cannot hold them all */
    WF_LANES_WITH_RUNS = 8, /* of a warp, which repay looking for runs in all */

    /* Those of a double that go straight to a cell's low word. With fewer, more terms need a second
     * atomic; with more, more cells are undecided. */
    WF_TRAILING_BITS = 16,
    WF_MOST_INT_CELLS = INT32_MAX /* the typed kernels number them in an int */
};

typedef struct wf_scatter_geometry {
    wf_walk walk;       /* along dim[0] */
    int64_t cell_words; /* from the problem's first cell to the end of its last */
} wf_scatter_geometry;

#endif
