/* Every layout but the flat one: rows, columns, interiors and segments. axes_launch.h says
 * how threads are laid over them. */
#ifndef WF_KERNELS_AXES_CUH
#define WF_KERNELS_AXES_CUH

#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/segments.cuh"
#include "backends/cuda/kernels/walk.cuh"

namespace wf {

/* What a thread does in step with its team. */
struct task {
    formation f;
    int64_t output;
    bool busy;         /* it has one */
    int split, splits; /* this is one of so many teams that share their outputs */
    int slot, counter; /* where the first parks this output's partial, and all count themselves */
};

/* Sets the formation. Returns which of the team's outputs is this thread's, or `group` for none. */
WF_DEVICE int take_place(const wf_teams &g, formation *f)
{
    const unsigned thread = g.block ? threadIdx.x : (unsigned)lane_index();
    const unsigned row = thread / g.width, bundle = row / g.lanes;
    const int member = (int)(bundle * g.width + thread % g.width);
    *f = formation{g.block, g.width, (int)(g.block ? row : row % g.lanes), g.lanes};
    return min(member, g.group);
}

/* Returns whether the team has one. */
WF_DEVICE bool first_task(const wf_launch &l, task *t)
{
    const wf_teams &g = l.teams;
    *t = task{{}, 0, 0, 0, g.splits, 0, 0};
    const int member = take_place(g, &t->f);
    int64_t group =
        g.block ? blockIdx.x : (int64_t)blockIdx.x * (blockDim.x / warp_size) + warp_index();
    if (g.splits > 1) {
        t->split = (int)group / (int)g.groups;
        group = t->counter = (int)group % (int)g.groups;
    }
    const int64_t seat = group * g.group + member;
    if (member < g.group && seat < g.seats) {
        t->output = seat;
        t->busy = true;
        t->slot = (int)seat;
    }
    return t->split < g.splits && group < g.groups;
}

WF_DEVICE task piece_task(const wf_launch &l, int64_t number)
{
    const wf_teams &g = l.teams;
    const int64_t entry = (int64_t)((uint64_t)number / g.groups), group = number - entry * g.groups;
    const wf_piece piece = l.scratch->u.split.piece[entry];
    task t = {{}, 0, 0, piece.split, piece.splits, 0, 0};
    const int member = take_place(g, &t.f);
    const int64_t slice = group * g.group + member;
    t.busy = member < g.group && slice < l.cuts.slices;
    t.output = output_of_segment(l, piece.segment, t.busy ? slice : 0);
    if (t.splits > 1) {
        t.slot = (int)(piece.parked * l.cuts.slices + slice);
        t.counter = (int)(piece.parked * g.groups + group);
    }
    return t;
}

/* The whole team calls this, with its partials merged. The last team to do so returns true, and
 * each of its lanes then has a part of what all the teams had. */
template <typename State>
WF_DEVICE bool join_teams(const wf_launch &l, const task &t, bool busy, typename State::partial *x)
{
    const int pitch = (int)(l.teams.takes_pieces ? l.cuts.slices : l.teams.seats);
    if (busy && t.f.lane == 0)
        store_partial(l, t.slot + t.split * pitch, *x);
    if (!arrives_last(&l.scratch->teams_arrived[t.counter], (unsigned)t.splits, t.f.block))
        return false;
    *x = gather<State>(l, t.slot, pitch, busy ? t.splits : 0, t.f.lane, t.f.lanes);
    return true;
}

/* Returns whether the output is a segment that is left to other lanes of the warp. */
template <typename Reader>
WF_DEVICE bool do_task(const wf_launch &l, const task &t, int64_t longest)
{
    using state = typename Reader::state;
    const wf_problem &p = l.problem;
    wf_range run = t.busy ? run_of(l, t.output) : wf_range{0, 0};
    const int64_t length = run.end - run.begin;
    const bool too_long = p.offsets && length > longest, busy = t.busy && !too_long;
    run.end = too_long ? run.begin : run.end;
    const place at = place_of(p, t.output);
    typename state::partial x;
    if constexpr (state::ordered)
        x = Reader::read(l, at, run, t);
    else
        x = Reader::read(l, at,
                         share_of(l, run, {0, l.rows}, t.f.lane, t.f.lanes, t.split, t.splits));
    bool emits = true;
#pragma unroll 1
    for (bool whole = t.splits == 1; emits; whole = true) {
        x = merge_lanes<state>(p.recipe, t.f, x);
        if (whole)
            break;
        emits = join_teams<state>(l, t, busy, &x);
    }
    if (emits) {
        const bool undecided = busy && t.f.lane == 0 && !emit<state>(l, t.output, at.out, x);
        if constexpr (state::may_be_undecided) {
            if (t.splits > 1 && undecided)
                list_undecided(l, t.output);
            if (t.splits == 1 && __any_sync(all_lanes, undecided))
                Reader::redo(l, t.f, undecided, t.output);
        }
    }
    return too_long && t.f.lane == 0 && t.split == 0 &&
           (length <= l.cuts.longest || list_pieces(l, t.output, 1));
}

/* The whole warp calls this. Each lane has a bit for each turn, from output `first` on, whose
 * segment was too long for its lanes. Takes a few that are middling, or one that is long, or
 * of columns one for each lane. */
WF_DEVICE task regroup(const wf_launch &l, int64_t first, unsigned *postponed)
{
    const int64_t output = first + (__ffs((int)*postponed) - 1) * l.teams.output_step;
    if (!l.cuts.regroups) {
        const bool busy = *postponed;
        *postponed &= *postponed - 1;
        return task{{false, warp_size, 0, 1}, busy ? output : 0, busy, 0, 1, 0, 0};
    }
    const wf_range run = *postponed ? run_of(l, output) : wf_range{0, 0};
    const unsigned middling =
        __ballot_sync(all_lanes, *postponed && run.end - run.begin <= l.cuts.longest_middling);
    const int lanes = middling ? l.cuts.middling_lanes : warp_size;
    const unsigned alike = middling ? middling : __ballot_sync(all_lanes, *postponed);
    if (alike >> lane_index() & 1 && __popc(alike & low_bits(lane_index(), 32)) * lanes < warp_size)
        *postponed &= *postponed - 1;
    unsigned later = alike;
#pragma unroll
    for (int k = 1; k < warp_size / WF_MIDDLING_LANES; k++)
        later &= later - (lane_index() >= k * lanes);
    const formation f = {false, 1, lane_index() & (lanes - 1), lanes};
    return task{f, shuffle(output, __ffs((int)(later ? later : alike)) - 1), later != 0, 0, 1, 0,
                0};
}

/* One loop serves every source of tasks, so that a kernel holds one copy of the work. Rounds after
 * the first take pieces, or what was postponed. */
template <typename Reader>
WF_DEVICE void do_tasks(const wf_launch &l)
{
    const wf_teams &g = l.teams;
    int64_t first = 0;
    unsigned postponed = 0;
#pragma unroll 1
    for (int round = 0;; round++) {
        task t;
        if (g.takes_pieces) {
            const int64_t number = (int64_t)round * gridDim.x + blockIdx.x;
            if (number >= listed_pieces(l) * g.groups)
                return;
            t = piece_task(l, number);
        } else if (round == 0) {
            if (!first_task(l, &t))
                return;
            first = t.output;
        } else {
            if (!__any_sync(all_lanes, postponed))
                return;
            t = regroup(l, first, &postponed);
        }
        postponed |=
            do_task<Reader>(l, t, round || g.takes_pieces ? INT64_MAX : l.cuts.longest_shared);
    }
}

template <typename Reader>
WF_DEVICE void reduce_axes(const wf_launch &l)
{
    if (l.teams.takes_pieces && !l.scratch->pieces)
        return;
    do_tasks<Reader>(l);
    if (l.teams.takes_pieces && arrives_last(&l.scratch->arrived, gridDim.x) && threadIdx.x == 0)
        l.scratch->pieces = 0;
}

} // namespace wf

#endif
