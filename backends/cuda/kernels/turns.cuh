/* Outputs that a warp has to itself, of which each thread takes several in turn (axes_launch.h). */
#ifndef WF_KERNELS_TURNS_CUH
#define WF_KERNELS_TURNS_CUH

#include "backends/cuda/kernels/axes.cuh"

namespace wf {

/* As many as the registers hold, with a quad and a partial for each. */
template <typename Reader>
__host__ __device__ constexpr int strand_count()
{
    constexpr size_t bytes = sizeof(typename Reader::state::partial);
    return bytes > 64 ? 1 : bytes > 56 || Reader::position_bytes > 8 ? 2 : (int)WF_MAX_STRANDS;
}

/* A thread's outputs, as a bit for each turn. */
struct agenda {
    unsigned due, too_long, undecided;

    /* Returns the length of the `turns`' run, or zero if it is left for later. */
    WF_DEVICE int admit(wf_range run, unsigned longest, unsigned turns)
    {
        const bool fits = (uint64_t)(run.end - run.begin) <= longest;
        too_long |= fits ? 0 : due & turns;
        due &= ~too_long;
        return fits ? (int)(run.end - run.begin) : 0;
    }
};

/* For a thread with an output in the first `busy` turns, and no lane beside it. */
template <typename Reader>
WF_DEVICE void take_strands(const wf_launch &l, const task &t, int busy, agenda *a)
{
    constexpr int n = strand_count<Reader>();
    const wf_teams &g = l.teams;
    const wf_cuts &c = l.cuts;
    const char *offset = c.offset_step ? offset_of(l, t.output) : nullptr;
    const wf_range run = busy && !c.offset_step ? run_of(l, t.output) : wf_range{0, 0};
    const int length = a->admit(run, WF_LONGEST_STRAND, ~0u);
    place at = place_of(l.problem, t.output).moved(l.problem.dim[0].stride, run.begin);
#pragma unroll 1
    for (int turn = 0; turn < busy; turn += n, at = at.moved_across(g.step, n)) {
        strands<n> s = {{}, {}, length, length && turn + n <= busy, turn + 2 * n > busy};
#pragma unroll
        for (int q = 0; q < n; q++)
            s.length[q] = turn + q < busy ? length : 0;
        if (c.offset_step) {
            const auto runs = load_segments<n>(l, offset, c.offset_step, busy - turn);
            uint64_t lengths = 0;
#pragma unroll
            for (int q = 0; q < n; q++, offset += c.offset_step) {
                if (turn + n + q < busy)
                    prefetch(offset + n * c.offset_step);
                s.begin[q] = (unsigned)runs.of[q].begin;
                s.length[q] = (int)(runs.of[q].end - runs.of[q].begin);
                lengths |= runs.of[q].end - runs.of[q].begin;
            }
#pragma unroll
            for (int q = 0; q < n && lengths >= WF_LONGEST_STRAND; q++)
                s.length[q] = a->admit(runs.of[q], WF_LONGEST_STRAND, 1u << (turn + q));
#pragma unroll
            for (const int own : s.length)
                s.longest = max(s.longest, own);
        }
        a->undecided |= emit_turns<typename Reader::state>(l, t.output + turn * g.output_step,
                                                           at.out, Reader::read_strands(l, at, s),
                                                           a->due >> turn & ~(~0u << n))
                        << turn;
    }
}

/* The whole warp calls this. The thread has an output in the first `busy` of the turns. A turn
 * lasts as long as its longest segment, so each thread takes its own longest first. */
template <typename Reader>
WF_DEVICE void take_turns(const wf_launch &l, const task &t, int busy, int turns, unsigned longest,
                          agenda *a)
{
    using state = typename Reader::state;
    const wf_problem &p = l.problem;
    const wf_teams &g = l.teams;
    short_share s = l.rows_abreast ? short_share{0, t.f.lane, t.f.lanes, 0, 0}
                                   : short_share{0, 0, 1, t.f.lane, 31 - __clz(t.f.lanes)};
    const char *offset = p.offsets ? offset_of(l, t.output) : nullptr;
    __shared__ grades graded[WF_TURNS_BLOCK]; /* registers are scarcer */
    const bool sorts = l.cuts.offset_step && turns > 1;
    if (sorts)
        grade_segments(l, offset, busy, longest, &graded[threadIdx.x]);
    place at = place_of(p, t.output);
    int turn = 0;
#pragma unroll 1
    for (unsigned left = low_bits(turns, WF_MAX_TURNS); left; left ^= 1u << turn) {
        const int last = turn;
        turn = __ffs((int)(sorts ? longest_of(graded[threadIdx.x], left) : left)) - 1;
        at = at.moved_across(g.step, turn - last);
        wf_range run = turn < busy ? l.run : wf_range{0, 0};
        place from = at;
        if (offset) {
            run = *load_segments<1>(l, offset + turn * l.cuts.offset_step, 0, busy - turn).of;
            from = at.moved(p.dim[0].stride, run.begin);
        }
        s.length = a->admit(run, longest, 1u << turn);
        typename state::partial x;
        if constexpr (state::ordered)
            x = Reader::read(l, at, {run.begin, run.begin + s.length}, t);
        else
            x = Reader::read(l, from, s);
        x = merge_in_warp<state>(p.recipe, t.f, x);
        if (a->due >> turn & 1 && !emit<state>(l, t.output + turn * g.output_step, at.out, x))
            a->undecided |= 1u << turn;
    }
}

/* The whole warp calls this. Each output's lanes take their own next undecided turn. */
template <typename Reader>
WF_DEVICE void redo_turns(const wf_launch &l, const task &t, unsigned undecided)
{
    undecided = shuffle(undecided, t.f.leader());
#pragma unroll 1
    for (; __any_sync(all_lanes, undecided); undecided &= undecided - 1)
        Reader::redo(l, t.f, undecided && t.f.lane == 0,
                     t.output + max(0, __ffs((int)undecided) - 1) * l.teams.output_step);
}

/* From a seat to its first output. Returns in how many turns it has one. */
WF_DEVICE int leave_seat(const wf_teams &g, task *t)
{
    const unsigned line = (unsigned)t->output / (unsigned)g.unit, outer = line / (unsigned)g.leap;
    const int64_t index = line - outer * (unsigned)g.leap;
    if (!t->busy)
        return (int)(t->output = 0);
    t->output += outer * (g.extent - g.leap) * g.unit;
    return g.turns - (index + (g.turns - 1) * g.leap >= g.extent);
}

/* One loop serves the turns and then the segments that they postponed, so that a kernel holds one
 * copy of the work. */
template <typename Reader>
WF_DEVICE void reduce_in_turns(const wf_launch &l)
{
    task t;
    if (!first_task(l, &t))
        return;
    int busy = leave_seat(l.teams, &t), turns = l.teams.turns;
    unsigned longest = l.problem.offsets ? (int)l.cuts.longest_shared : (int)WF_LONGEST_SHORT_RUN;
    const int64_t first = t.output;
    unsigned postponed = 0;
#pragma unroll 1
    for (bool tiny = l.teams.tiny;; tiny = false) {
        t.f.block = false, t.split = 0, t.splits = 1; /* which the compiler cannot know */
        agenda a = {t.f.lane ? 0 : low_bits(busy, WF_MAX_TURNS), 0, 0};
        if (tiny)
            take_strands<Reader>(l, t, busy, &a);
        else
            take_turns<Reader>(l, t, busy, turns, longest, &a);
        if (!__any_sync(all_lanes, a.undecided | a.too_long | postponed))
            return;
        if constexpr (Reader::state::may_be_undecided)
            redo_turns<Reader>(l, t, a.undecided);
        if (a.too_long)
            postponed = list_pieces(l, first, a.too_long);
        if (!__any_sync(all_lanes, postponed))
            return;
        t = regroup(l, first, &postponed);
        busy = t.busy, turns = 1, longest = WF_LONGEST_SHORT_RUN;
    }
}

} // namespace wf

#endif
