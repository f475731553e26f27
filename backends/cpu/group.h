/* Folds neighbouring outputs together, one in each SIMD lane. */
#ifndef WF_CPU_GROUP_H
#define WF_CPU_GROUP_H

#include "backends/cpu/fold.h"
#include "backends/cpu/stage.h"
#include "backends/cpu/statistic.h"

enum {
    WF_MOST_TALL = 64, /* outputs in a group that is tall, or not in lanes */
    WF_FEW_COLUMNS = 4 /* so many long ones are not scanned in lanes, nor in bands */
};

/* What is the same for all of a problem's groups. */
typedef struct wf_grouping {
    wf_cpu_call *call;
    bool in_lanes; /* if not, the rest is unset */
    wf_staging staging;
    bool in_runs;           /* groups may be read along their outputs (fold_runs.c) */
    wf_staging run_staging; /* set only if so */
    int most_lanes;
    int depth;      /* the rows of a tile of wide columns */
    bool direct;    /* whole vectors of neighbours need no staging */
    bool stacks;    /* a group may take several runs */
    wf_habit habit; /* unless the call has one */
} wf_grouping;

/* Consecutive outputs: some runs along the innermost kept dimension. */
typedef struct wf_group {
    int64_t first;
    int lanes, runs; /* `lanes` in each run */

    /* For segments, or NULL: where each starts, and how long it is. */
    const int64_t *start;
    const uint16_t *length;
    bool in_runs; /* is quicker read along its outputs */
} wf_group;

static inline int wf_group_size(const wf_group *g)
{
    return g->lanes * g->runs;
}

/* Whether outputs are better folded in lanes than one by one, and can be. */
bool wf_folds_in_lanes(const wf_problem *p);

/* About what it costs to read an output along its run, beside its positions. The unit is an element
 * of a tile that has a lane for each output, where a run's positions cost half of one. */
int wf_cost_of_run(const wf_problem *p);

void wf_grouping_init(wf_grouping *how, wf_cpu_call *call);

/* The greatest group of the outputs from `first` up to `end`. */
wf_group wf_group_at(const wf_grouping *how, int64_t first, int64_t end);

/* How many outputs can be added in levels together, where a tile has room for so many elements. It
 * must hold all their rows, unless they are one strip. */
static inline int wf_most_in_levels(const wf_grouping *how, int64_t rows, int capacity)
{
    const int grain = how->staging.grain;
    return rows > WF_MAX_ROWS ? grain : (int)wf_imax(capacity / rows & -grain, grain);
}

/* Whether a group has too few outputs to fill the lanes, and enough positions to make up for it. */
bool wf_group_is_tall(const wf_grouping *how, const wf_group *g);

/* Where a group's elements of an operand lie, from some position along dim[0] on. */
wf_block wf_group_block(const wf_problem *p, const wf_group *g, int operand, int64_t position);

/* Copies between a group's elements of an operand and a panel of them. */
void wf_group_load(const wf_grouping *how, const wf_group *g, wf_block from, int size, void *to);
void wf_group_store(const wf_grouping *how, const wf_group *g, wf_block to, int size,
                    const void *from, int rows, int64_t pitch);

/* A walk over the tiles of some positions of a group. */
typedef struct wf_tile_walk {
    const wf_grouping *how;
    const wf_group *group;
    wf_range left; /* the positions that no tile has covered yet */
    int most_rows;
    int least_rows; /* of tiles that are read in place, and so need not fit a stage */
    wf_tile tile;
    int64_t index; /* of the tile's first row, from the problem's origin */
    wf_panel ahead[2];
} wf_tile_walk;

/* Each lane takes every `fold`-th position, so a tile has that many lanes for each output. */
void wf_tile_walk_start(wf_tile_walk *w, const wf_grouping *how, const wf_group *g, wf_range range,
                        int fold);
bool wf_tile_walk_next(wf_tile_walk *w);

/* What to prefetch of an operand whose part of the tile starts at `first`, after `done` rows. */
wf_panel wf_tile_walk_ahead(const wf_tile_walk *w, int operand, const char *first, int64_t done);

/* Likewise for the current tile's weights, wherever they are. */
wf_panel wf_tile_walk_weights(const wf_tile_walk *w);

/* How a pass takes sums. */
typedef struct wf_pass {
    wf_method method;
    bool bounds;           /* a statistic or a summary also finds those of its operands */
    bool surveys;          /* it finds only the operands' spans */
    const wf_frame *frame; /* or NULL */
} wf_pass;

/* Whether it matters how many positions were left out. */
static inline bool wf_counts_dropped(const wf_problem *p)
{
    return wf_needs_count(&p->recipe) || p->recipe.state == WF_STATE_EXTREME ||
           p->kind != WF_KIND_REDUCTION;
}

/* For a pass that only the exact one will follow. */
wf_pass wf_usual_pass(const wf_problem *p);

/* What those passes do with a set of staged terms, which may have runs. */
void wf_survey_terms(const wf_staging *s, const wf_panels *terms, const wf_runs *runs,
                     wf_states *states);
void wf_frame_terms(const wf_staging *s, const wf_frame *frame, const wf_runs *runs, wf_stage *room,
                    wf_panels *terms);

/* The range is not empty. */
void wf_fold_lanes(const wf_grouping *how, const wf_group *g, wf_range range, wf_pass pass,
                   wf_states *states);

/* The same for whole outputs of a group that is `in_runs`. */
void wf_fold_runs(const wf_grouping *how, const wf_group *g, int longest, wf_pass pass,
                  wf_states *states);

/* After wf_fold_lanes: whether the lanes' sums that are not finite can be believed. */
bool wf_lanes_kept_in_range(const wf_grouping *how);

/* Returns false if the lane holds too little, and wf_fold must take its output again. */
bool wf_folded_of_lane(const wf_grouping *how, const wf_group *g, const wf_states *states, int lane,
                       bool in_range, wf_folded *folded);

/* wf_fold for each output of a group, reading the memory that they share once. */
void wf_fold_group(const wf_grouping *how, const wf_group *g, wf_range range, wf_folded *folded);

#endif
