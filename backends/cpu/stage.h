/* Brings tiles of any layout, under any map and filter, into the panels that kernels take. A
 * position that is left out gets a value that changes nothing. */
#ifndef WF_CPU_STAGE_H
#define WF_CPU_STAGE_H

#include "backends/cpu/call.h"
#include "core/problem/element.h"

enum { WF_STAGE_BYTES = 8192 }; /* of one panel; a few stay in L1 beside their source */

/* Where a tile's elements lie. Strides are listed by operand. */
typedef struct wf_tile {
    const char *at[WF_INPUTS];
    const int64_t *lane, *run, *row;
    int lanes, runs, rows; /* `lanes` in each run */
    int fold;              /* steps of `row` from one row to the next */
    int64_t part;          /* of a complex result */

    /* For segments, or NULL: lane k starts start[k] rows on, and keeps length[k] - done of them. */
    const int64_t *start;
    const uint16_t *length;
    int done;

    bool counts;      /* by lane */
    int64_t *dropped; /* as in wf_mapping */
    uint64_t *left_out;
    bool may_subtract; /* the kernel takes panels that subtract */
} wf_tile;

/* What is the same for all of a problem's tiles. */
typedef struct wf_staging {
    const wf_problem *p;
    const wf_cpu_kernels *kernels;
    wf_recipe recipe; /* of the panels, with no map but a product or an absolute value */
    wf_type type;     /* in which x and y are fetched */
    int capacity;     /* elements in a tile, with its rows padded to the grain */
    int grain;
    bool maps, filters;
    bool subtracts; /* the only map is a difference of floats, to be squared or compared */
    bool converts;  /* `spare` then holds elements as they are stored */
    uint64_t fill;  /* the element that a position which is left out becomes */
} wf_staging;

typedef struct wf_stage {
    _Alignas(WF_WIDEST_VECTOR) char x[WF_STAGE_BYTES], y[WF_STAGE_BYTES], spare[WF_STAGE_BYTES];
    uint8_t keep[WF_STAGE_BYTES / sizeof(float)];
} wf_stage;

/* Whether tiles of this problem can be staged. */
bool wf_can_stage(const wf_problem *p);

/* `ragged` says that tiles will have lengths. */
void wf_staging_init(wf_staging *s, const wf_problem *p, const wf_cpu_kernels *kernels,
                     bool ragged);

/* Whether each position adds two products to a part, of numbers that are used as they lie. */
static inline bool wf_is_plain_complex_dot(const wf_problem *p)
{
    return p->recipe.complex_result && p->recipe.components > 1 &&
           p->recipe.term == WF_TERM_PRODUCT &&
           wf_has_only(p, WF_BARE | WF_HAS_Y | WF_HAS_COMPONENTS | WF_HAS_PARTS | WF_HAS_INITIAL |
                              WF_HAS_OFFSETS);
}

/* How many sets of terms a tile has: one for each product that a position adds to a sum. */
static inline int64_t wf_stage_sets(const wf_staging *s)
{
    const wf_recipe *r = &s->p->recipe;
    const bool lone = r->term == WF_TERM_PRODUCT && s->p->features & WF_HAS_LONE;
    return wf_is_summed(r) && !lone ? wf_element_products(r) : 1;
}

/* Sets the panels to set j of a tile, where they lie or in `room`. With the first set, it counts
 * the positions that are left out: in tile->dropped if it `counts`, or for one row in what it
 * returns. A statistic's panels are its operands: x, any second value or factor, and any weights.
 */
int64_t wf_stage_tile(const wf_staging *s, const wf_tile *tile, int64_t j, wf_stage *room,
                      wf_panels *panels);

/* Sets a statistic's y and w, from x and from the problem's operands of those names. */
void wf_name_operands(const wf_recipe *r, wf_panel y, wf_panel weights, wf_panels *panels);

/* Whether an element of a panel or of a lane may stand for a position that was left out. */
static inline bool wf_is_fill(const wf_staging *s, const void *element, int size)
{
    const wf_type bits = size == 1 ? WF_U8 : size == 4 ? WF_U32 : WF_U64;
    const uint64_t used = UINT64_MAX >> (64 - 8 * wf_size_of(s->recipe.type));
    return wf_load_integer(element, bits) == (s->fill & used);
}

/* From the key of a panel's element to that of its position. Returns false if the former holds too
 * little. */
bool wf_unstage_key(const wf_staging *s, wf_extreme *e);

#endif
