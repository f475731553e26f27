/* How a thread walks its share of an output, and feeds it to a sink. */
#ifndef WF_KERNELS_WALK_CUH
#define WF_KERNELS_WALK_CUH

#include "backends/cuda/kernels/short_walk.cuh"
#include "backends/cuda/kernels/strands.cuh"
#include "core/problem/element.h"

namespace wf {

/* Whether walk_vectors can take a row of inputs that are contiguous. */
template <typename Sink>
WF_DEVICE bool has_vectors(const wf_problem &p, const place &at, int lanes)
{
    constexpr int width = vector_width<Sink>;
    const int mask_bytes = (int)p.bytes[WF_OPERAND_MASK];
    const int head = unaligned<Sink>(p, WF_OPERAND_X, at.x, 0);
    const uintptr_t mask = (uintptr_t)at.mask + (uintptr_t)(head * mask_bytes);
    static_assert(2 * WF_LEAST_VECTOR_LANES >= width, "a lane takes two elements of each end");
    return lanes >= WF_LEAST_VECTOR_LANES &&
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
    const auto load = [&](auto filters, int64_t from, int inside) {
        const extent e = {low_bits(inside * width, Size), Sink::takes_tiles ? Size : inside * width,
                          false};
        return load_filtered<Sink, Size, decltype(filters)::value>(
            l, at, e, [&](auto *item, auto type, const char *base, int) {
                load_vectors<Size, width, reuse::never>(item, (const decltype(type) *)base + from,
                                                        lanes, inside * width);
            });
    };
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
            const auto one = load(std::false_type(), i, loads);
            const auto other = load(std::false_type(), i + leap, loads);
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
        feed(load(std::bool_constant<Filters>(), i, inside), i);
    }

    /* The few elements before and after the vectors are the two halves of one quad. */
    const int before = (int)(body - run.begin) - lane, after = (int)(run.end - tail) - lane;
    if (team > 0 || (before <= 0 && after <= 0))
        return kept;
    const auto edge = [=](int k) { return (k / 2 ? tail : run.begin) + (lane + k % 2 * lanes); };
    const unsigned there =
        (before > 0) | (before > lanes) << 1 | (after > 0) << 2 | (after > lanes) << 3;
    const auto t = load_filtered<Sink, quad_size, Filters>(
        l, at, extent{there, quad_size, false}, [&](auto *item, auto type, const char *base, int) {
#pragma unroll
            for (int k = 0; k < quad_size; k++)
                if (there & 1u << k)
                    item[k] = __ldcs((const decltype(type) *)base + edge(k));
        });
    if constexpr (Sink::indexed)
        sink.start_row(at.index);
    t.feed(sink, [=](int k) { return index_of(edge(k)); });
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

/* For any strides, from the start of an output. Returns how many positions it kept. */
template <int Bytes, bool Vectors = false, typename Sink>
WF_DEVICE int64_t walk(Sink &sink, const wf_launch &l, const place &start, const share &s)
{
    constexpr int size = tile_size<Sink>(Bytes);
    const int64_t *stride = l.problem.dim[0].stride;
    int64_t kept = 0;
#pragma unroll 1
    for (int64_t row = s.rows.begin; row < s.rows.end && s.count; row += s.row_step) {
        const place at = l.rows > 1 ? place_of_row(l.problem, start, row) : start;
        if constexpr (Sink::indexed)
            sink.start_row(at.index);
        if constexpr (Vectors && Sink::components == 1) {
            if (l.teams.vectors && has_vectors<Sink>(l.problem, at, s.lanes)) {
                kept += walk_vectors<size, true>(sink, l, at, s.run, (int)(s.first - s.run.begin),
                                                 s.lanes, 0, 1);
                continue;
            }
        }
#pragma unroll 1
        for (int64_t done = 0; done < s.count; done += size) {
            const place from = at.moved(stride, s.first + done * s.lanes);
            const int live = (int)wf_imin(s.count - done, size);
            const auto t = load_filtered<Sink, size, true>(
                l, from, extent{low_bits(live, size), live, false},
                [&](auto *item, auto type, const char *base, int operand) {
                    const int64_t step = stride[operand] * s.lanes;
                    load_strided<size>(
                        item, live, [&] { return __ldcs((const decltype(type) *)base); },
                        [&] { base += step; });
                });
            kept += __popc(t.keep);
            t.feed(sink, [&](int k) { return from.index + k * s.lanes * stride[WF_INDEX_STRIDE]; });
        }
    }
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
        for (int64_t i = s.first; i < s.first + s.count * s.lanes; i += s.lanes)
            if (wf_element_is_kept(&l.problem, &row, i))
                visit(row, i);
    }
}

/* A Reader for a sink that holds its own partial. */
template <typename State, typename Sink>
struct sink_reader : reading<typename Sink::bits, Sink::y, Sink::components> {
    using state = State;

    template <typename Share>
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const Share &s)
    {
        Sink sink(l);
        walk<WF_TILE_BYTES, true>(sink, l, at, s);
        return sink.partial();
    }

    template <int N>
    static WF_DEVICE auto read_strands(const wf_launch &l, const place &at, const strands<N> &s)
    {
        auto sinks = make_several<N>([&](int) { return Sink(l); });
        walk_strands(sinks.of, l, at, s);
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
