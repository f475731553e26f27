/* A second bounded pass, for variances and covariances of data that lies far from zero. They do not
 * change when the data is shifted, so one of its values is taken from all, and then little
 * cancels. It gives up unless every difference is exact. */
#ifndef WF_KERNELS_CENTRED_CUH
#define WF_KERNELS_CENTRED_CUH

#include "backends/cuda/kernels/crew.cuh"
#include "backends/cuda/kernels/walk.cuh"

namespace wf {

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
 * partial. Returns whether this lane still holds an undecided output. A glance at each lane's first
 * quad nearly always finds a centre. */
template <typename State, typename Sink, typename PartialOf>
WF_DEVICE bool redo_centred(const wf_launch &l, const crew &c, Sink empty, PartialOf partial_of)
{
    const share s = c.share_to_read(l);
    const place at = place_of(l.problem, c.output);
    centred_sink<Sink> sink = {empty, l.problem.recipe};
    int64_t count;
#pragma unroll 1
    for (bool glances = true;; glances = false) {
        share some = s;
        if (glances) {
            some.count = wf_imin(s.count, quad_size);
            some.rows.end = wf_imin(s.rows.end, s.rows.begin + 1);
        }
        count = walk<WF_EXACT_TILE_BYTES>(sink, l, at, some);
        if (!sink.seeks)
            break;
        sink.c = shuffle(fold_lanes(c.f, sink.c, [](auto a, auto b) { return a.found ? a : b; }),
                         c.f.leader());
        sink.seeks = glances && __any_sync(all_lanes, c.holds && !sink.c.found);
    }
    const int exact = fold_lanes(c.f, (int)sink.exact, [](int a, int b) { return a & b; });
    const auto x = merge_in_warp<State>(l.problem.recipe, c.f, partial_of(sink, count));
    return c.holds && !(exact && emit<State>(l, c.output, at.out, x));
}

} // namespace wf

#endif
