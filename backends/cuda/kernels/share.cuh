/* Which positions of an output a thread reads, and where they lie. */
#ifndef WF_KERNELS_SHARE_CUH
#define WF_KERNELS_SHARE_CUH

#include "backends/cuda/kernels/load.cuh"

namespace wf {

/* A thread's share of the outputs of N successive turns. It reads these strands at once, each into
 * a sink of its own, so that it has a whole tile in flight however short the outputs are.
 *
 * In every row_step-th of some rows, strand q has count - fewer[q] positions along dim[0], which
 * lie `lanes` apart from first[q] on. */
template <int N>
struct strands {
    using counter = std::conditional_t<N == 1, int64_t, int>; /* by WF_LONGEST_STRAND */

    wf_range rows;
    int row_step, lanes;
    int64_t first[N];
    counter count;
    int fewer[N];
    int turns;    /* that the thread may prefetch, from these on */
    wf_range run; /* which a single strand's lanes share */

    /* Of a strand's position number k, from the start of a row of the first strand's output. */
    WF_DEVICE int64_t offset(const wf_launch &l, int q, counter k, int operand) const
    {
        return (first[q] + (int64_t)k * lanes) * l.problem.dim[0].stride[operand] +
               q * l.teams.step[operand];
    }
};

using share = strands<1>;

/* For one of `lanes` that read side by side, in one of `teams`. Teams take different rows if there
 * are enough, and share them if not, as so many more lanes: memory is quickest when the whole GPU
 * moves through it together. Where rows lie side by side, each lane is a team. */
WF_DEVICE share share_of(const wf_launch &l, wf_range run, wf_range rows, int lane, int lanes,
                         int team, int teams)
{
    share s = {rows, 1, lanes, {0}, 0, {0}, 0, {0, 0}};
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
    s.first[0] = run.begin + lane;
    s.count = (int64_t)(s.lanes & (s.lanes - 1) ? reach / (unsigned)s.lanes
                                                : reach >> (31 - __clz(s.lanes)));
    return s;
}

WF_DEVICE place place_of(const wf_problem &p, int64_t output)
{
    const auto at = [&](int operand) {
        return p.bytes[operand] ? wf_output_at(&p, operand, output) : p.base[WF_OPERAND_X];
    };
    return place{at(WF_OPERAND_X), at(WF_OPERAND_Y), at(WF_OPERAND_MASK),
                 p.index_origin + wf_output_offset(&p, WF_INDEX_STRIDE, output), output};
}

/* From the start of an output to that of one of its rows. */
WF_DEVICE place place_of_row(const wf_problem &p, place at, int64_t row)
{
#pragma unroll 1
    for (int d = 1; d < p.reduced - 1; d++) {
        const int64_t outer = (int64_t)((uint64_t)row / (uint64_t)p.dim[d].extent);
        at = at.moved(p.dim[d].stride, row - outer * p.dim[d].extent);
        row = outer;
    }
    return at.moved(p.dim[p.reduced - 1].stride, row);
}

} // namespace wf

#endif
