/* Makes groups of segments. Those that would cost more in a group go alone. */
#include "backends/cpu/output.h"

enum {
    SEGMENT_ALONE = 200, /* what one costs beside its positions, in the unit of wf_cost_of_run */
    LEAST_BITS = 2,
    SURELY_SHORT = 8
};

WF_STATIC_ASSERT(WF_LONGEST_RUN <= UINT16_MAX, "a group keeps lengths in 16 bits");

/* Returns the length up to which segments are cheapest in the group. Read across, they are all as
 * long as the longest. */
static int64_t choose_longest(const wf_grouping *how, const int64_t *start, int count,
                              bool *in_runs)
{
    enum { CLASSES = 64 };
    int16_t count_of[CLASSES] = {0}; /* by the least power of two that holds a segment */
    int64_t best = 0, alone = count, positions = 0;
    int64_t least_cost = (int64_t)count * SEGMENT_ALONE;
    for (int k = 0; k < count; k++)
        count_of[1 + wf_top_bit((uint64_t)wf_imax(start[k + 1] - start[k], 1 << LEAST_BITS) - 1)]++;
    for (int bits = LEAST_BITS; 1 << bits <= WF_LONGEST_RUN; bits++) {
        alone -= count_of[bits];
        positions += count_of[bits] * (INT64_C(3) << bits) / 4;
        const int64_t cost = ((int64_t)count << bits) - positions / 2 + alone * SEGMENT_ALONE;
        if (cost < least_cost && 1 << bits <= WF_MAX_ROWS) {
            least_cost = cost;
            best = 1 << bits;
        }
    }
    *in_runs = how->in_runs &&
               count * wf_cost_of_run(how->call->problem) + alone * SEGMENT_ALONE < least_cost;
    return *in_runs ? WF_LONGEST_RUN : best;
}

static int64_t longest_up_to(const int64_t *start, int count, int64_t most)
{
    int64_t longest = 0;
    for (int k = 0; k < count; k++) {
        const int64_t own = start[k + 1] - start[k];
        longest = wf_imax(longest, own <= most ? own : 0);
    }
    return longest;
}

WF_SPECIALIZED void list_starts(wf_type type, const wf_problem *p, int64_t first, int count,
                                int64_t *start)
{
    const int64_t length = p->length;
    const void *offsets = p->offsets;
    for (int k = 0; k <= count; k++)
        start[k] = wf_imin(wf_imax(wf_load_offset(offsets, type, first + k), 0), length);
}

int wf_reduce_segments(wf_grouping *how, wf_range segments)
{
    const wf_problem *p = how->call->problem;
    const int count = (int)wf_imin(segments.end - segments.begin, how->most_lanes);
    int64_t start[WF_MAX_LANES + 1];
    uint16_t length[WF_MAX_LANES] = {0};
    uint8_t alone[WF_MAX_LANES];
    if (p->offset_type == WF_I64)
        list_starts(WF_I64, p, segments.begin, count, start);
    else
        list_starts(p->offset_type, p, segments.begin, count, start);
    const int64_t longest = longest_up_to(start, count, INT64_MAX);
    int64_t rows = longest;
    bool in_runs = how->in_runs && wf_cost_of_run(p) < longest;
    if (longest > SURELY_SHORT)
        rows = longest_up_to(start, count, choose_longest(how, start, count, &in_runs));
    /* Read across, a lane takes all the rows, so it must not start too near the last segment's end.
     */
    const int64_t last_start = wf_segment_start(p, p->outputs) - rows - WF_ROWS_TO_SPARE;
    if (!rows || start[0] > last_start) {
        for (int k = 0; k < count; k++)
            wf_reduce_one(how->call, segments.begin + k);
        return count;
    }
    const bool any_alone = rows < longest || start[count - 1] > last_start;
    for (int k = 0; k < count; k++)
        length[k] = (uint16_t)(start[k + 1] - start[k]);
    for (int k = 0; any_alone && k < count; k++) {
        alone[k] = start[k + 1] - start[k] > rows || start[k] > last_start;
        length[k] = alone[k] ? 0 : length[k];
        start[k] = wf_imin(start[k], last_start);
    }
    const wf_group g = {segments.begin, count, 1, start, length, in_runs};
    wf_reduce_group(how, &g, (wf_range){0, rows}, any_alone ? alone : NULL);
    return count;
}
