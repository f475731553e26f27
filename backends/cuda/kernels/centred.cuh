/* A second bounded pass, for variances and covariances of data that lies far from zero. They do not
 * change when the data is shifted, so one of its values is taken from all, and then little
 * cancels. It gives up unless every difference is exact. */
#ifndef WF_KERNELS_CENTRED_CUH
#define WF_KERNELS_CENTRED_CUH

#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/segments.cuh"
#include "backends/cuda/kernels/walk.cuh"

namespace wf {

/* The whole warp calls this, before lanes redo the outputs that some of them hold. A block's lanes
 * are not at hand, so each holder is alone, which only many repay. Returns whether they should. */
WF_DEVICE bool form_to_redo(formation *f, bool holds)
{
    constexpr int worth_a_lane_each = 8;
    if (!f->block)
        return true;
    *f = formation{false, warp_size, 0, 1};
    return __popc(__ballot_sync(all_lanes, holds)) >= worth_a_lane_each;
}

WF_DEVICE share share_to_redo(const wf_launch &l, formation f, bool holds, int64_t output)
{
    const wf_range run = shuffle((int)holds, f.leader()) ? run_of(l, output) : wf_range{0, 0};
    return share_of(l, run, {0, l.rows}, f.lane, f.lanes, 0, 1);
}

template <typename T>
struct centre {
    T x, y;
    int found;
};

/* It first only `seeks` a position that has weight. */
template <typename Sink>
struct centred_sink : Sink {
    using bits = typename Sink::bits;
    using T = float_of<bits>;

    const wf_recipe &recipe;
    centre<T> c = {0, 0, false};
    bool seeks = true, exact = true;

    /* One of the two differences that are checked is exact, as in FastTwoSum. */
    WF_DEVICE bits shifted(bits item, T by, bool counts)
    {
        const T x = bit_cast<T>(item), difference = x - by;
        exact &= !counts || (difference + by == x && x - difference == by);
        return counts ? bit_cast<bits>(difference) : 0;
    }

    WF_DEVICE void add(quad<bits> q)
    {
        constexpr bool has_y = Sink::y == y_use::operand;
#pragma unroll
        for (int k = 0; k < quad_size; k++) {
            const T y = bit_cast<T>(q.y[k]);
            const bool counts = q.keep >> k & 1 && !(has_y && recipe.weighted && y == 0);
            if (seeks && counts)
                c = centre<T>{bit_cast<T>(q.x[k]), y, true};
            q.x[k] = shifted(q.x[k], c.x, counts);
            if (has_y && recipe.second_sum)
                q.y[k] = shifted(q.y[k], c.y, counts);
        }
        if (!seeks)
            Sink::add(q);
    }
};

/* The whole warp calls this, with an empty sink, of which partial_of(sink, count) gives the
 * partial. Returns whether this lane still holds an undecided output. */
template <typename State, typename Sink, typename PartialOf>
WF_DEVICE bool redo_centred(const wf_launch &l, formation f, bool holds, int64_t output, Sink empty,
                            PartialOf partial_of)
{
    if (!form_to_redo(&f, holds))
        return holds;
    const share s = share_to_redo(l, f, holds, output);
    const place at = place_of(l.problem, output);
    centred_sink<Sink> sink = {empty, l.problem.recipe};
    int64_t count;
#pragma unroll 1
    for (;; sink.seeks = false) {
        count = walk<WF_EXACT_TILE_BYTES>(sink, l, at, s);
        if (!sink.seeks)
            break;
        sink.c = shuffle(fold_lanes(f, sink.c, [](auto a, auto b) { return a.found ? a : b; }),
                         f.leader());
    }
    const int exact = fold_lanes(f, (int)sink.exact, [](int a, int b) { return a & b; });
    const auto x = merge_in_warp<State>(l.problem.recipe, f, partial_of(sink, count));
    return holds && !(exact && State::emit(l, output, x));
}

} // namespace wf

#endif
