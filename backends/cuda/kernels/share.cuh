/* Which positions of an output a thread reads, and where they lie. */
#ifndef WF_KERNELS_SHARE_CUH
#define WF_KERNELS_SHARE_CUH

#include "backends/cuda/kernels/filter.cuh"
#include "backends/cuda/kernels/load.cuh"

namespace wf {

/* In every row_step-th of some rows, `count` positions along dim[0], which lie `lanes` apart from
 * `first` on. */
struct share {
    wf_range rows;
    int row_step, lanes;
    int64_t first, count;
    wf_range run; /* which the lanes share */
};

/* For one of `lanes` that read side by side, in one of `teams`. Teams take different rows if there
 * are enough, and share them if not, as so many more lanes: memory is quickest when the whole GPU
 * moves through it together. Where rows lie side by side, each lane is a team. */
WF_DEVICE share share_of(const wf_launch &l, wf_range run, wf_range rows, int lane, int lanes,
                         int team, int teams)
{
    share s = {rows, 1, lanes, 0, 0, {0, 0}};
    if (l.rows > 1) {
        if (l.rows_abreast) {
            team = team * lanes + lane;
            teams *= lanes;
            lane = 0, s.lanes = 1;
        }
        const int taken = (int)wf_imin(rows.end - rows.begin, teams);
        s.rows.begin += team % taken;
        s.row_step = teams;
        team /= taken;
        teams /= taken;
    }
    if (team >= teams || run.begin == run.end)
        return s;
    lane += team * s.lanes;
    s.lanes *= teams;
    s.run = run;
    const uint64_t reach = (uint64_t)(run.end - run.begin) + (s.lanes - 1 - lane);
    s.first = run.begin + lane;
    s.count = (int64_t)(s.lanes & (s.lanes - 1) ? reach / (unsigned)s.lanes
                                                : reach >> (31 - __clz(s.lanes)));
    return s;
}

/* Moves to the index-th point of dim[from] to dim[to - 1]. */
template <typename Move>
WF_DEVICE void locate(const wf_problem &p, int from, int to, int64_t index, Move move)
{
#pragma unroll 1
    for (int d = from; d < to - 1; d++) {
        const int64_t outer = (int64_t)((uint64_t)index / (uint64_t)p.dim[d].extent);
        move(p.dim[d].stride, index - outer * p.dim[d].extent);
        index = outer;
    }
    move(p.dim[to - 1].stride, index);
}

WF_DEVICE place place_of(const wf_problem &p, int64_t output)
{
    place at = {p.base[WF_OPERAND_X],
                p.base[WF_OPERAND_Y],
                p.base[WF_OPERAND_MASK],
                p.index_origin,
                output,
                p.base[WF_OPERAND_OUT]};
    locate(p, p.reduced, p.rank, output,
           [&](const int64_t *stride, int64_t steps) { at = at.moved_across(stride, steps); });
    if (p.fused) {
        at.x = p.base[WF_OPERAND_X] + p.fused_x[output];
        at.out = p.base[WF_OPERAND_OUT] + p.fused_out[output];
    }
    return at;
}

/* From the start of an output to that of one of its rows. */
WF_DEVICE place place_of_row(const wf_problem &p, place at, int64_t row)
{
    locate(p, 1, p.reduced, row,
           [&](const int64_t *stride, int64_t steps) { at = at.moved(stride, steps); });
    return at;
}

/* Likewise for a short output, with no long division. */
WF_DEVICE place place_of_short_row(const wf_problem &p, const place &at, unsigned row)
{
    static_assert(WF_MOST_SHORT_DIMS == 3, "");
    if (p.reduced == 2)
        return at.moved(p.dim[1].stride, row);
    const unsigned extent = (unsigned)p.dim[1].extent;
    return at.moved(p.dim[1].stride, row % extent).moved(p.dim[2].stride, row / extent);
}

} // namespace wf

#endif
