/* Lines that lie side by side, but are too few to fill a GPU, are cut into partitions. One kernel
 * finds the total of each, and another turns those into the prefixes from which lanes start.
 *
 * There is no room for a floating-point sum's exact prefixes. A lane that needs one, and whose
 * state does not hold it, declines the whole scan, which other kernels then do from the start. In
 * place that would be too late, so there any such state declines it before a result is stored. */
#ifndef WF_KERNELS_SCAN_PARTITIONS_CUH
#define WF_KERNELS_SCAN_PARTITIONS_CUH

#include "backends/cuda/kernels/scan_batch.cuh"
#include "backends/cuda/kernels/scan_chain.cuh"

namespace wf {

/* A lane's total, and later the prefix at its end. */
template <typename Op>
WF_DEVICE typename Op::state &state_of_lane(const wf_launch &l, int64_t index)
{
    static_assert(sizeof(typename Op::state) <=
                      WF_STATE_WORDS(Op::rounds, sizeof(typename Op::slot)) * sizeof(uint64_t),
                  "the host makes room for these");
    return ((typename Op::state *)l.scratch->u.scan.word)[index];
}

/* Whether other partitions of its line come before a lane, and whether none comes after it. */
WF_DEVICE bool continues_line(const wf_launch &l, int64_t index)
{
    return l.scan.partitions && index >= l.scan.rows;
}

WF_DEVICE bool ends_line(const wf_launch &l, int64_t index)
{
    return index >= l.scan.lanes - l.problem.outputs;
}

template <bool Converts, typename Op>
WF_DEVICE typename Op::state extend_by_lane(const wf_launch &l, lane_line line,
                                            typename Op::state total)
{
    constexpr int batch = lane_batch<typename Op::slot, Converts>;
    const Op op(l.problem.recipe);
#pragma unroll 1
    while (line.length) {
        typename Op::slot item[batch];
        const int count = load_batch<Converts>(l, line, item);
#pragma unroll
        for (int k = 0; k < batch; k++)
            if (Op::rounds || k < count)
                op.extend(total, op.kept(item[k]));
        advance(l.problem, &line, count);
    }
    return total;
}

template <typename Op>
WF_DEVICE void find_totals(const wf_launch &l)
{
    const Op op(l.problem.recipe);
    if (blockIdx.x == 0 && threadIdx.x == 0)
        declined(l) = false;
    for_each_lane(l, [&](int64_t index) {
        lane_line line = find_line(l, index);
        typename Op::state total = {};
        if (!continues_line(l, index))
            total = op.widen(op.open(initial_of(op, l.problem, line.number)));
        state_of_lane<Op>(l, index) = converts(l.problem)
                                          ? extend_by_lane<true, Op>(l, line, total)
                                          : extend_by_lane<false, Op>(l, line, total);
    });
}

/* A team of threads takes a line, with a run of its partitions for each. */
template <typename Op>
WF_DEVICE void carry_totals(const wf_launch &l)
{
    using state = typename Op::state;
    const Op op(l.problem.recipe);
    const auto join = [&](state a, state b) { return op.join(a, b); };
    const int lines = (int)l.scan.rows, run = l.scan.run, totals = l.scan.partitions - 1;
    const int team = (totals + run - 1) / run, teams = WF_BLOCK / team;
    const int own_team = (int)threadIdx.x / team, rank = (int)threadIdx.x % team;
    const int line = (int)blockIdx.x * teams + own_team, first = rank * run * lines + line;
    const int count = own_team < teams && line < lines ? min(run, totals - rank * run) : 0;

    state sum = state();
#pragma unroll 4
    for (int k = 0; k < count; k++)
        sum = join(sum, state_of_lane<Op>(l, first + k * lines));
    sum = scan_threads(sum, rank == 0, join, [](state, bool) { return state(); }).before;
    if (rank == 0)
        sum = state();
    constexpr int batch = 4;
#pragma unroll 1
    for (int done = 0; done < count; done += batch) {
        state total[batch];
#pragma unroll
        for (int k = 0; k < batch; k++)
            total[k] = state_of_lane<Op>(l, first + min(done + k, count - 1) * lines);
#pragma unroll
        for (int k = 0; k < batch && done + k < count; k++) {
            state_of_lane<Op>(l, first + (done + k) * lines) = sum = join(sum, total[k]);
            if constexpr (Op::rounds)
                if (wf_scans_in_place(&l.problem) && !op.is_known(sum))
                    declined(l) = true;
        }
    }
}

} // namespace wf

#endif
