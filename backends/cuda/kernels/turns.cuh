/* Many short outputs, of which each thread takes several in turn (axes_launch.h). */
#ifndef WF_KERNELS_TURNS_CUH
#define WF_KERNELS_TURNS_CUH

#include "backends/cuda/kernels/axes.cuh"

namespace wf {

/* As many as the registers hold, with a quad and a partial for each. */
template <typename Reader>
constexpr int strand_count = WF_MAX_STRANDS / (Reader::position_bytes > 8 ||
                                                       sizeof(typename Reader::state::partial) > 56
                                                   ? 2
                                                   : 1);

/* For runs that a power of two of lanes have to themselves. */
template <int N>
WF_DEVICE void take_runs(strands<N> *s, const several<wf_range, N> &runs, int lane)
{
    int own[N], most = 0;
#pragma unroll
    for (int q = 0; q < N; q++) {
        const wf_range run = runs.of[q];
        own[q] = ((int)(run.end - run.begin) + s->lanes - 1 - lane) >> (31 - __clz(s->lanes));
        s->first[q] = run.begin + lane;
        most = max(most, own[q]);
    }
    s->count = most;
#pragma unroll
    for (int q = 0; q < N; q++)
        s->fewer[q] = most - own[q];
}

/* Outputs that a thread leaves for later, as a bit for each turn. */
struct leftovers {
    unsigned too_long, undecided;
};

/* The thread has an output in the first `busy` turns. It calls nothing that would crowd its work
 * out of the registers. */
template <typename Reader>
WF_DEVICE leftovers take_turns(const wf_launch &l, const task &t, int busy)
{
    using state = typename Reader::state;
    constexpr int n = strand_count<Reader>;
    static_assert(n > 1, "walk_strides takes a single strand to be whole");
    const wf_problem &p = l.problem;
    const wf_teams &g = l.teams;
    const wf_cuts &c = l.cuts;
    leftovers left = {0, 0};
    const char *offset = c.leaps ? offset_of(l, t.output) : nullptr;
    wf_range run = busy && !c.leaps ? run_of(l, t.output) : wf_range{0, 0};
    if (p.offsets && run.end - run.begin > c.longest_shared) {
        left.too_long = low_bits(busy, WF_MAX_TURNS);
        run.end = run.begin;
    }

    /* An ordered state's reader shares out whole runs by itself. */
    const int lane = state::ordered ? 0 : t.f.lane;
    const share one = state::ordered
                          ? share{{0, 1}, 1, 1, {run.begin}, run.end - run.begin, {0}, 0, run}
                          : share_of(l, run, {0, l.rows}, lane, t.f.lanes, 0, 1);
    strands<n> s = {one.rows, one.row_step, one.lanes, {}, (int)one.count, {}, 0, {}};
#pragma unroll
    for (int64_t &first : s.first)
        first = *one.first;
    place at = place_of(p, t.output);
    char *out = wf_output_at(&p, WF_OPERAND_OUT, t.output);
#pragma unroll 1
    for (int turn = 0; turn < g.turns; turn += n) {
        if (c.leaps) {
            auto runs = load_segments<n>(l, offset, c.offset_step, busy - turn);
#pragma unroll
            for (int q = 0; q < n; q++, offset += c.offset_step) {
                if (turn + n + q < busy)
                    prefetch(offset + n * c.offset_step);
                if (runs.of[q].end - runs.of[q].begin > c.longest_shared) {
                    left.too_long |= 1u << (turn + q);
                    runs.of[q].end = runs.of[q].begin;
                }
            }
            take_runs(&s, runs, lane);
        } else if (turn + n > busy) {
#pragma unroll
            for (int q = 0; q < n; q++)
                s.fewer[q] = turn + q < busy ? 0 : s.count;
        }
        s.turns = g.prefetches ? busy - turn : 0;
        several<typename state::partial, n> x;
        if constexpr (state::ordered)
            x = Reader::read(l, at, s, t);
        else
            x = Reader::read(l, at, s);
        merge_in_warp<state>(p.recipe, t.f, &x);
        const unsigned due = t.f.lane ? 0 : low_bits(busy - turn, n) & ~left.too_long >> turn;
        left.undecided |= emit_turns<state>(l, at.output, out, x, due) << turn;
        at = at.moved(g.step, n);
        at.output += n * g.output_step;
        out += n * g.step[WF_OPERAND_OUT];
    }
    return left;
}

template <typename Reader>
__device__ __noinline__ void take_postponed(const wf_launch &l, int64_t first, unsigned postponed)
{
    do_tasks<Reader>(l, 1, first, postponed);
}

template <typename Reader>
WF_DEVICE void reduce_in_turns(const wf_launch &l)
{
    const wf_teams &g = l.teams;
    task t;
    if (!first_task(l, &t))
        return;
    const int64_t line = (int64_t)((uint64_t)t.output / g.unit);
    const int64_t outer = (int64_t)((uint64_t)line / g.leap), index = line - outer * g.leap;
    t.output += outer * (g.extent - g.leap) * g.unit;
    t.f.block = false, t.split = 0, t.splits = 1; /* as they are, which the compiler cannot know */
    leftovers left = take_turns<Reader>(
        l, t, t.busy ? g.turns - (index + (g.turns - 1) * g.leap >= g.extent) : 0);
    if constexpr (Reader::state::may_be_undecided) {
#pragma unroll 1
        for (int turn = 0; __any_sync(all_lanes, left.undecided); turn++, left.undecided >>= 1)
            if (__any_sync(all_lanes, left.undecided & 1))
                Reader::redo(l, t.f, left.undecided & 1, t.output + turn * g.output_step);
    }
    const unsigned postponed =
        left.too_long && t.f.lane == 0 ? list_pieces(l, t.output, left.too_long) : 0;
    if (__any_sync(all_lanes, postponed))
        take_postponed<Reader>(l, t.output, postponed);
}

} // namespace wf

#endif
