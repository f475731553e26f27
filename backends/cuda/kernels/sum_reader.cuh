/* Sums and moments as a Reader (kinds.cuh): the bounded pass, and the exact pass over the outputs
 * that one team has to itself. */
#ifndef WF_KERNELS_SUM_READER_CUH
#define WF_KERNELS_SUM_READER_CUH

#include "backends/cuda/kernels/centred.cuh"
#include "backends/cuda/kernels/kinds.cuh"
#include "backends/cuda/kernels/lane_sum.cuh"
#include "backends/cuda/kernels/sum_state.cuh"
#include "backends/cuda/kernels/terms.cuh"
#include "core/problem/summary.h"

namespace wf {

template <int Sums>
constexpr int room_for = Sums > 2   ? (int)WF_WIDE_ROOM
                         : Sums > 1 ? (int)WF_MOMENTS_ROOM
                                    : WF_SUM_ROOM;

/* A kernel with room for more than two sums takes any state. */
template <int Sums>
WF_DEVICE void emit_rounded(const wf_problem &p, int64_t output, wf_accumulator *acc,
                            uint32_t *room)
{
    if constexpr (Sums > 2)
        wf_emit_exact(&p, output, acc, room);
    else if constexpr (Sums > 1)
        wf_emit_rounded_moments(&p, output, acc, room);
    else
        wf_emit_rounded(&p, output, acc, room, false);
}

/* A thread reads the terms into a `Running`, which gives a partial of the state. */
template <typename Terms, typename Running, typename State>
struct bounded_reader : Terms {
    using state = State;

    template <typename Share>
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const Share &s)
    {
        Running sum;
        return sum.partial(Terms::template read<WF_TILE_BYTES>(&sum, l, at, s));
    }

    template <int N>
    static WF_DEVICE auto read_strands(const wf_launch &l, const place &at, const strands<N> &s)
    {
        Running sum[N];
        auto sinks = make_several<N>([&](int q) { return Terms::sink_of(l, sum + q); });
        const auto count = walk_strands(sinks.of, l, at, s);
        return make_several<N>([&](int q) { return sum[q].partial(count.of[q]); });
    }

    static WF_DEVICE auto read_vectors(const wf_launch &l, const place &at, int team, int teams)
    {
        Running sum;
        const int64_t count =
            Terms::template read_vectors<WF_TILE_BYTES>(&sum, l, at, l.run, team, teams);
        return sum.partial(count);
    }
};

template <typename Terms>
struct exact_redo {
    using T = typename Terms::element;
    using state = sum_state<T, Terms::sums, Terms::multiplies>;
    using partial = typename state::partial;

    /* The whole warp calls this. Each undecided output is redone by its crew. That settles what
     * cancels, at the speed of all outputs at once. The warp takes what is left in turn, and rounds
     * it exactly. An undecided output's terms are all finite. */
    static __device__ __noinline__ void redo(const wf_launch &l, formation f, bool holds,
                                             int64_t output)
    {
        int32_t words[lane_sum::words];
        if (lane_index() == 0)
            note_exact_pass(l);
        crew c = form_crew(l, f, holds, output);
        if constexpr (Terms::sums == 1) {
            const tally t = read_exactly(words, 0, l, c);
            c.holds = c.holds && !emit_leading(lane_sum{words}, l, c.output, t.out, t.count);
        } else if constexpr (sizeof(typename Terms::bits) > 2) { /* halves cancel too little */
            bounded_sum<T, Terms::sums, true> sum;
            if (!l.problem.entries)
                c.holds =
                    redo_centred<state>(l, c, Terms::sink_of(l, &sum),
                                        [&](const auto &, int64_t n) { return sum.partial(n); });
        }
        unsigned left = __ballot_sync(all_lanes, c.holds);
#pragma unroll 1
        for (; left; left &= left - 1)
            round_exactly(words, l, shuffle(c.output, __ffs((int)left) - 1));
    }

    static WF_DEVICE bool emit_leading(lane_sum sum, const wf_launch &l, int64_t output, char *out,
                                       int64_t count)
    {
        partial x = state::identity(l.problem.recipe);
        bool lifted;
        x.sum[0] = sum.leading(&lifted);
        x.tally = (uint64_t)count | (partial::lifts && !lifted ? lowered_mark : 0);
        if (sizeof(T) == 4 || !lifted || partial::lifts)
            return emit<state>(l, output, out, x);
        return l.problem.initial == WF_INITIAL_NONE && l.problem.recipe.out_type == WF_F64 &&
               emit_lifted<false>(l.problem, output,
                                  wf_estimate{x.sum[0].ball(), {}, count, false});
    }

private:
    struct tally {
        int64_t count;
        char *out;
    };

    /* The whole warp calls this. Leaves one of an output's sums in its first lane, with
     * the count. */
    static __device__ __noinline__ tally read_exactly(int32_t *words, int which, const wf_launch &l,
                                                      crew c)
    {
        const lane_sum kept = {words};
        held_lane_sum<T> sum[Terms::sums];
#pragma unroll
        for (int k = 0; k < Terms::sums; k++)
            sum[k].sum.word = k == which || Terms::sums == 1 ? words : nullptr;
        kept.clear();
        const place at = place_of(l.problem, c.output);
        const int64_t count =
            Terms::template read<WF_EXACT_TILE_BYTES>(sum, l, at, c.share_to_read(l));
#pragma unroll
        for (auto &each : sum)
            each.flush();
        kept.merge_lanes(c.f);
        return tally{fold_lanes(c.f, count, [](int64_t a, int64_t b) { return a + b; }), at.out};
    }

    static WF_DEVICE void round_exactly(int32_t *words, const wf_launch &l, int64_t output)
    {
        __shared__ wf_accumulator sums[WF_BLOCK_WARPS][Terms::sums];
        __shared__ uint32_t room[WF_BLOCK_WARPS][room_for<Terms::sums>];
        wf_accumulator *acc = sums[warp_index()];
#pragma unroll 1
        for (int k = 0; k < Terms::sums; k++) {
            const crew all = {{false, 1, lane_index(), warp_size}, true, output};
            const int64_t count = read_exactly(words, k, l, all).count;
            if (lane_index() == 0) {
                lane_sum{words}.copy_to(&acc[k]);
                acc[k].word[WF_ACC_COUNT] = count;
            }
        }
        if (lane_index() == 0)
            emit_rounded<Terms::sums>(l.problem, output, acc, room[warp_index()]);
    }
};

template <typename Terms,
          typename Running = bounded_sum<typename Terms::element, Terms::sums, Terms::multiplies>,
          typename State = typename exact_redo<Terms>::state>
struct sum_reader : bounded_reader<Terms, Running, State> {
    static WF_DEVICE void redo(const wf_launch &l, formation f, bool holds, int64_t output)
    {
        exact_redo<Terms>::redo(l, f, holds, output);
    }
};

} // namespace wf

#endif
