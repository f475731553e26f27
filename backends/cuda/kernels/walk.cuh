/* How a thread walks its share of an output, and feeds it to a sink. */
#ifndef WF_KERNELS_WALK_CUH
#define WF_KERNELS_WALK_CUH

#include "backends/cuda/kernels/share.cuh"
#include "core/problem/element.h"

namespace wf {

template <typename Sink>
constexpr int vector_width = WF_LOAD_BYTES / sizeof(typename Sink::bits);

/* The positions from an operand's element number i up to its next vector. */
template <typename Sink>
WF_DEVICE int unaligned(const wf_problem &p, int operand, const char *at, int64_t i)
{
    const uintptr_t element = Sink::widens ? (uintptr_t)at >> (__ffs((int)p.bytes[operand]) - 1)
                                           : (uintptr_t)at / sizeof(typename Sink::bits);
    return (int)(-(element + i) % vector_width<Sink>);
}

/* Whether walk_vectors can take a row of inputs that are contiguous. */
template <typename Sink>
WF_DEVICE bool has_vectors(const wf_problem &p, const place &at, int lanes)
{
    constexpr int width = vector_width<Sink>;
    const int mask_bytes = (int)p.bytes[WF_OPERAND_MASK];
    const int head = unaligned<Sink>(p, WF_OPERAND_X, at.x, 0);
    const uintptr_t mask = (uintptr_t)at.mask + (uintptr_t)(head * mask_bytes);
    constexpr int least_lanes = WF_LEAST_VECTOR_LANES(sizeof(typename Sink::bits));
    static_assert(2 * least_lanes >= width, "a lane takes two elements of each end");
    return lanes >= least_lanes &&
           !(p.features & WF_HAS_Y && unaligned<Sink>(p, WF_OPERAND_Y, at.y, 0) != head) &&
           !(mask_bytes && mask & (width * mask_bytes - 1));
}

/* Reads a run in 16-byte loads, as one of `lanes` side by side, in one of `teams` that take a tile
 * each in turn. Returns how many positions it kept. */
template <int Size, bool Filters, typename Sink>
WF_DEVICE int64_t walk_vectors(Sink &sink, const wf_launch &l, const place &at, wf_range run,
                               int lane, int lanes, int team, int teams)
{
    constexpr int width = vector_width<Sink>, loads = Size / width;
    static_assert((int64_t)Size * WF_BLOCK * WF_MAX_PARTIALS <= INT32_MAX,
                  "an int counts the positions of all the lanes' tiles");
    const int64_t body =
        wf_imin(run.begin + unaligned<Sink>(l.problem, WF_OPERAND_X, at.x, run.begin), run.end);
    const int64_t tail = run.end - (run.end - body) % width, step = (int64_t)lanes * width;
    const auto index_of = [&](int64_t i) {
        return at.index + i * l.problem.dim[0].stride[WF_INDEX_STRIDE];
    };
    int64_t kept = 0;
    int64_t i = body + team * loads * step + lane * width;
    const int64_t leap = teams * loads * step;
    const auto feed = [&](const auto &t, int64_t from) {
        kept += __popc(t.keep);
        t.feed(sink,
               [=](int k) { return index_of(from + (k & -width) * lanes + (k & (width - 1))); });
    };

    /* Halves and shorts stay packed unless they are filtered, which leaves room for two tiles. */
    if constexpr (sizeof(typename Sink::bits) == 2 && !Sink::indexed) {
#pragma unroll 1
        for (;
             !(Filters && l.problem.features & WF_FILTERS) && tail - i > leap + (loads - 1) * step;
             i += 2 * leap) {
            const auto one = load_vectors<Sink, Size, width, false>(l, at, i, lanes, loads);
            const auto other =
                load_vectors<Sink, Size, width, false>(l, at, i + leap, lanes, loads);
            feed(one, i);
            feed(other, i + leap);
        }
    }
#pragma unroll 1
    for (; i < tail; i += leap) {
        int inside = loads;
        if (tail - i <= (loads - 1) * step) {
#pragma unroll
            for (int k = 1; k < loads; k++)
                inside -= (int)(tail - i) <= k * (int)step;
        }
        feed(load_vectors<Sink, Size, width, Filters>(l, at, i, lanes, inside), i);
    }

    /* The few elements before and after the vectors are two strands of one quad. */
    const int before = (int)(body - run.begin) - lane, after = (int)(run.end - tail) - lane;
    if (team > 0 || (before <= 0 && after <= 0))
        return kept;
    const auto edge = [=](int q) { return (q ? tail : run.begin) + lane; };
    int unused[2] = {};
    const auto t = load_tile<Sink, quad_size / 2, Filters>(
        l, at, [&](int q, int operand) { return edge(q) * l.problem.dim[0].stride[operand]; },
        lanes, {(before > 0) + (before > lanes), (after > 0) + (after > lanes)}, unused);
    if constexpr (Sink::indexed)
        sink.start_row(at.index);
    sink.add(t, [=](int k) { return index_of(edge(k / 2) + k % 2 * lanes); });
    return kept + __popc(t.keep);
}

/* Likewise, for whole blocks and an output that wf_is_vectorizable. */
template <int Bytes, typename Sink>
WF_DEVICE void walk_blocks(Sink &sink, const wf_launch &l, const place &at, wf_range run, int team,
                           int teams)
{
    walk_vectors<tile_size<Sink>(Bytes), false>(sink, l, at, run, (int)threadIdx.x, WF_BLOCK, team,
                                                teams);
}

/* Prefetches the tiles that follow those from position `done` on. Each lane takes one position of
 * each strand, so between them neighbours cover all that they will load. */
template <int N>
WF_DEVICE void prefetch_next(const wf_launch &l, const place &at, const strands<N> &s, int done)
{
    const bool wraps = done + quad_size >= s.count;
    const int k = min((wraps ? 0 : done + quad_size) + lane_index() % quad_size, s.count - 1);
    const int64_t step = l.teams.step[WF_OPERAND_X];
    const char *next = at.x + s.offset(l, 0, k, WF_OPERAND_X) + (wraps ? N * step : 0);
#pragma unroll
    for (int q = 0; q < N; q++, next += step)
        if (q + (wraps ? N : 0) < s.turns)
            prefetch(next);
}

/* For any strides, from the start of the first strand's output. Returns how many positions of each
 * strand were kept. */
template <int Bytes, bool Vectors = false, typename Sink, int N>
WF_DEVICE auto walk_strides(Sink *sinks, const wf_launch &l, const place &start,
                            const strands<N> &s)
{
    constexpr int each = N > 1 ? quad_size : tile_size<Sink>(Bytes);
    several<typename strands<N>::counter, N> kept = {};
    int64_t row = s.rows.begin;
    int uneven = 0;
#pragma unroll
    for (const int fewer : s.fewer)
        uneven = max(uneven, fewer);
#pragma unroll 1
    do {
        const place at = l.rows > 1 && s.count ? place_of_row(l.problem, start, row) : start;
#pragma unroll
        for (int q = 0; q < N; q++) {
            if constexpr (Sink::indexed)
                sinks[q].start_row(at.index + s.offset(l, q, 0, WF_INDEX_STRIDE));
        }
        if constexpr (Vectors && N == 1 && Sink::components == 1) {
            if (l.teams.vectors && has_vectors<Sink>(l.problem, at, s.lanes)) {
                *kept.of += walk_vectors<each, true>(*sinks, l, at, s.run,
                                                     (int)(*s.first - s.run.begin), s.lanes, 0, 1);
                continue;
            }
        }
#pragma unroll
        for (int q = 0; q < N; q++)
            kept.of[q] += s.count - s.fewer[q];
#pragma unroll 1
        for (decltype(s.count) done = 0; done < s.count; done += each) {
            const int left = N > 1 ? (int)(s.count - done) : (int)wf_imin(s.count - done, each);
            if constexpr (N > 1)
                if (s.turns)
                    prefetch_next(l, at, s, done);
            const auto load = [&](auto inside) {
                return load_tile<Sink, each>(
                    l, at, [&](int q, int operand) { return s.offset(l, q, done, operand); },
                    s.lanes, make_several<N>(inside).of, kept.of);
            };
            /* Most tiles need no predicate, or only one for each place in a quad. */
            const auto t = __all_sync(__activemask(), N > 1 ? uneven == 0 : left == each)
                               ? load([&](int) { return N > 1 ? left : each; })
                               : load([&](int q) { return left - s.fewer[q]; });
#pragma unroll
            for (int q = 0; q < N; q++)
                t.template part<each>(q * each).feed(sinks[q], [&](int k) {
                    return at.index + s.offset(l, q, done + k, WF_INDEX_STRIDE);
                });
        }
    } while (l.rows > 1 && s.count && (row += s.row_step) < s.rows.end);
    return kept;
}

/* Calls visit(row, i) for each kept position, for the recipes that only core/problem/element.h
 * knows. */
template <typename Visit>
WF_DEVICE void walk_elements(const wf_launch &l, int64_t output, const share &s, Visit visit)
{
#pragma unroll 1
    for (int64_t number = s.rows.begin; number < s.rows.end && s.count; number += s.row_step) {
        wf_row row;
        wf_row_locate(&row, &l.problem, output, number);
#pragma unroll 1
        for (int64_t i = *s.first; i < *s.first + s.count * s.lanes; i += s.lanes)
            if (wf_element_is_kept(&l.problem, &row, i))
                visit(row, i);
    }
}

/* A Reader for a sink that holds its own partial. */
template <typename State, typename Sink>
struct sink_reader : reading<typename Sink::bits, Sink::y, Sink::components> {
    using state = State;

    template <int N>
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const strands<N> &s)
    {
        auto sinks = make_several<N>([&](int) { return Sink(l); });
        walk_strides<WF_TILE_BYTES, true>(sinks.of, l, at, s);
        return make_several<N>([&](int q) { return sinks.of[q].partial(); });
    }

    static WF_DEVICE auto read_vectors(const wf_launch &l, const place &at, int team, int teams)
    {
        Sink sink(l);
        walk_blocks<WF_TILE_BYTES>(sink, l, at, l.run, team, teams);
        return sink.partial();
    }
};

/* The base of a Reader that uses walk_elements. */
using element_reader = reading<uint64_t, y_use::operand>;

} // namespace wf

#endif
