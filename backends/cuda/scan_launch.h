/* The scans' part of launch.h: their kernels, sizes, scratch memory and geometry. */
#ifndef WF_CUDA_SCAN_LAUNCH_H
#define WF_CUDA_SCAN_LAUNCH_H

#include "backends/cuda/tuning.h"
#include "core/problem/problem.h"

/* clang-format off */
#define WF_SCAN_MODULES(X) X(scan)

#define WF_SCAN_KINDS(X) \
    X(chain)      /* a scan of lines laid end to end, a tile for each block */ \
    X(survey)     /* finds each tile's segments; one variant has it for all */ \
    X(nans)       /* shares NaNs between the parts of complex elements; likewise */ \
    X(lanes)      /* a scan with a thread for each line, or for each partition of one */ \
    X(converting) /* the same for wf_scan_converts, which in one kernel would make it spill */ \
    X(upsweep)    /* finds the partitions' totals */ \
    X(carry)      /* turns those into prefixes */

#define WF_SCANS \
    (WF_KIND(chain) | WF_KIND(lanes) | WF_KIND(converting) | WF_KIND(upsweep) | WF_KIND(carry))

/* By the type or the size of a slot, which holds a result and for sums an element too. It has at
 * least 4 bytes. */
#define WF_SCAN_VARIANTS(X) \
    X(scan, sum_scan_f32, WF_SCANS) X(scan, sum_scan_f64, WF_SCANS) \
    X(scan, word_scan_4, WF_SCANS) X(scan, word_scan_8, WF_SCANS) \
    X(scan, add_scan_4, WF_SCANS | WF_KIND(survey) | WF_KIND(nans)) \
    X(scan, add_scan_8, WF_SCANS)
/* clang-format on */

enum {
    /* A tile waits in shared memory, of which a block may have 48 KiB. That also sets how many
     * blocks are resident; sums need more of it, for their exact work. */
    WF_SCAN_THREAD_BYTES = 128,
    WF_SCAN_TILE_BYTES = WF_BLOCK * WF_SCAN_THREAD_BYTES,
    WF_SUM_SCAN_BLOCKS = 4,
    WF_WORD_SCAN_BLOCKS = 5,
    WF_LANE_SCAN_BLOCKS = 4,
    WF_SURVEY_BLOCKS = 8,
    WF_LANE_BATCH_BYTES = 64, /* what a thread asks for before it uses any of it */

    WF_SEARCHING_LANES = 8, /* for each end of a tile, so that all of a launch's search at once */
    /* No tile goes much further back than this for an exact prefix. */
    WF_STEPS_BETWEEN_CHECKPOINTS = 64,

    /* Rows with gaps between them have a thread each to find them, unless they are so short that
     * they have one to scan them. */
    WF_MAX_TILE_ROWS = WF_BLOCK,
    WF_LONGEST_SHORT_ROW = 32,

    /* This many columns at a time use all of each cache line that they fetch. */
    WF_MAX_CHAINS = WF_WARP,
    WF_HANDOVER_LINKS = 2 * WF_MAX_CHAINS,
    WF_SCAN_SCRATCH_WORDS = 13 << 16,
    /* A launch of so few tiles zeroes its own links sooner than another could start. */
    WF_MAX_TIDY_TILES = 512,

    /* The words of an accumulator that count terms, and limbs enough for any value of the rest. */
    WF_SCAN_COUNTERS = WF_ACC_FIRST_LIMB - WF_ACC_COUNT,
    WF_SCAN_LIMBS = WF_ACC_LIMBS + 2
};

/* The words of a state, and of a link (kernels/scan_chain.cuh), which has two states and for sums a
 * word about records. */
#define WF_STATE_WORDS(is_sum, bytes) (2 * (is_sum) + (bytes) / 4)
#define WF_LINK_WORDS(is_sum, bytes) (2 * WF_STATE_WORDS(is_sum, bytes) + (is_sum))

/* The words of an exact record (kernels/scan_records.cuh). */
#define WF_RECORD_WORDS(limbs) (WF_SCAN_COUNTERS + ((limbs) + 1) / 2)

/* The links of a short scan. It is zero between calls. */
typedef struct wf_tidy_links {
    uint64_t word[(WF_HANDOVER_LINKS + WF_MAX_TIDY_TILES) * WF_LINK_WORDS(true, sizeof(double))];
    unsigned arrived;
} wf_tidy_links;

/* It may hold anything between calls. */
typedef struct wf_scan_scratch {
    /* Links, then records, then ranges of segments; or a state for each partition. */
    uint64_t word[WF_SCAN_SCRATCH_WORDS];
    uint64_t declined; /* the kernels that were tried first do not suit the data */
} wf_scan_scratch;

/* Where only a kernel can tell which of two ways suits the data, both are launched. */
typedef enum wf_scan_turn {
    WF_SCAN_ALWAYS,
    WF_SCAN_UNLESS_DECLINED,
    WF_SCAN_IF_DECLINED
} wf_scan_turn;

/* A row is all of the scanned axis: a line, or a slice with all its segments. Row r belongs to
 * chain r % chains, whose rows are laid end to end and cut into tiles, one for each step. A launch
 * takes as many steps of every chain as scratch memory has links for. */
typedef struct wf_scan_geometry {
    int64_t rows;
    int64_t first_step;
    int steps, chains, tile_items;
    int parity;            /* of the launch's number */
    bool linear;           /* each row of x and of out goes on where the one before it ends */
    int64_t aligned_items; /* if x is one aligned array of slots, its length */

    uint64_t *links;
    bool tidies;              /* they are those of wf_tidy_links */
    int first_zeroed, zeroed; /* the words of the launch's links */
    int records, ranges;      /* where they start in scratch memory */
    int first_checkpoint;     /* among the records, after one for each link */
    int first_limb, limbs;    /* those that a sum can reach */

    /* How far a block or a thread prefetches along its line, in positions, or zero. */
    int ahead;

    /* For the kernels with a thread for each lane: a line, or a partition of one. */
    int64_t lanes, partition_length;
    int partitions, lanes_per_block;
    int run; /* of a line's partitions, for each thread of the carry kernel */

    wf_scan_turn turn;
    int64_t longest_for_lanes; /* if set, the survey declines them for a longer segment */
} wf_scan_geometry;

/* The first dimension that counts rows. */
WF_INLINE int wf_scan_row_dim(const wf_problem *p)
{
    return p->offsets ? 2 : 1;
}

/* Whether each line starts from a value of its own, which its end may overwrite. */
WF_INLINE bool wf_scan_opens_each_line(const wf_problem *p)
{
    return p->initial == WF_INITIAL_IN_PLACE || p->bytes[WF_OPERAND_CARRY];
}

WF_INLINE bool wf_scan_closes_lines(const wf_problem *p)
{
    return p->write_total || p->bytes[WF_OPERAND_CARRY];
}

#endif
