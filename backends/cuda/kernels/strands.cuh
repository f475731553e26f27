/* How a thread reads tiny outputs. It takes those of several turns at once, a quad of each into a
 * sink of its own. That keeps a tile in flight, and shares all but the arithmetic among them. */
#ifndef WF_KERNELS_STRANDS_CUH
#define WF_KERNELS_STRANDS_CUH

#include "backends/cuda/kernels/share.cuh"

namespace wf {

/* Strand q is the whole output of the turn q after the present one. If they are
 * `even`, each run has the `longest` length, which is not zero, and begins at position 0. */
template <int N>
struct strands {
    unsigned begin[N];
    int length[N], longest;
    int even, last; /* the latter unless the thread has as many more */
};

/* Each lane takes one position of each quad, so between them neighbours cover all that they will
 * load next. */
template <int N>
WF_DEVICE void prefetch_strands(const wf_launch &l, const char *x, const strands<N> &s, int done)
{
    const bool wraps = done + quad_size >= s.longest;
    const int position =
        min((wraps ? 0 : done + quad_size) + lane_index() % quad_size, s.longest - 1) - done;
    const int64_t step = l.teams.step[WF_OPERAND_X];
    x += position * l.problem.dim[0].stride[WF_OPERAND_X] + (wraps ? N * step : 0);
#pragma unroll
    for (int q = 0; q < N && !(wraps && s.last); q++, x += step)
        prefetch(x);
}

/* From the start of the first strand's output. Returns how many positions of each were kept. */
template <typename Sink, int N>
WF_DEVICE auto walk_strands(Sink *sinks, const wf_launch &l, const place &start,
                            const strands<N> &s)
{
    constexpr int size = N * quad_size;
    const int64_t *stride = l.problem.dim[0].stride, *step = l.teams.step;
    auto kept = make_several<N>([&](int q) { return s.length[q]; });
#pragma unroll 1
    for (int done = 0, row = 0;;) {
        place at = start;
        if (done | row)
            at = (row ? place_of_short_row(l.problem, at, row) : at).moved(stride, (unsigned)done);
        const auto index_of = [&](int q, int k) {
            return at.index + q * step[WF_INDEX_STRIDE] +
                   ((int64_t)s.begin[q] + k) * stride[WF_INDEX_STRIDE];
        };
#pragma unroll
        for (int q = 0; q < N && !done; q++) {
            if constexpr (Sink::indexed)
                sinks[q].start_row(index_of(q, 0));
        }
        if (l.teams.prefetches && s.even)
            prefetch_strands(l, at.x, s, done);
        const auto bits_of_quad = [&](int length) {
            return ~(~0u << max(0, min(length - done, quad_size)));
        };
        unsigned there = bits_of_quad(s.longest) * (0x11111111u >> (32 - size));
        if (!s.even) {
            there = 0;
#pragma unroll
            for (int q = 0; q < N; q++)
                there += bits_of_quad(s.length[q]) << q * quad_size;
        }
        const auto load = [&](auto *item, auto type, const char *base, int operand) {
            const auto load_each = [&](auto begin, auto wanted) {
#pragma unroll
                for (int q = 0; q < N; q++, base += step[operand]) {
                    const char *next = base + begin(q) * stride[operand];
#pragma unroll
                    for (int k = 0; k < quad_size; k++, next += stride[operand])
                        if (wanted(q, k))
                            item[q * quad_size + k] = __ldg((const decltype(type) *)next);
                }
            };
            if (Sink::components == 1 && l.teams.aligned && s.even) {
#pragma unroll
                for (int q = 0; q < N; q++, base += step[operand])
                    load_vectors<quad_size, quad_size, reuse::soon>(
                        item + q * quad_size, (const decltype(type) *)base, 1, quad_size);
            } else if (s.even) {
                load_each([](int) { return 0; },
                          [&](int, int k) { return !k || k < s.longest - done; });
            } else {
                load_each([&](int q) { return s.begin[q]; },
                          [&](int q, int k) { return there & 1u << (q * quad_size + k); });
            }
        };
        const auto t = load_filtered<Sink, size, true>(l, at, extent{there, size, false}, load);
#pragma unroll
        for (int q = 0; q < N && l.problem.features & WF_FILTERS; q++)
            kept.of[q] -= __popc(t.dropped & ~(~0u << quad_size) << q * quad_size);
#pragma unroll
        for (int q = 0; q < N; q++)
            t.quad_at(q * quad_size).feed(sinks[q], [&](int k) { return index_of(q, k); });
        if ((done += quad_size) < s.longest)
            continue;
        if (++row == (int)l.rows)
            return kept;
        done = 0;
#pragma unroll
        for (int q = 0; q < N; q++)
            kept.of[q] += s.longest;
    }
}

} // namespace wf

#endif
