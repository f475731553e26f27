/* How a thread walks its share of a short output, where whatever is not arithmetic counts. So
 * positions and strides are ints, within the limits of axes_launch.h, and a run's ends are not
 * loaded apart, but with the strays that share their vectors. */
#ifndef WF_KERNELS_SHORT_WALK_CUH
#define WF_KERNELS_SHORT_WALK_CUH

#include "backends/cuda/kernels/share.cuh"

namespace wf {

/* In every row_step-th row from `row` on, the part of `length` positions that falls to one of
 * 2^shift lanes. */
struct short_share {
    int length, row, row_step, lane, shift;
};

/* One instruction, which the compiler would not find. */
WF_DEVICE const char *advanced(const char *at, int a, int b)
{
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(at) : "r"(a), "r"(b));
    return at;
#else
    return at + (int64_t)a * b;
#endif
}

/* A lane's slots in a run: `count` of them from position `first` on, of which the `skipped` ones
 * lie before the run. They come a vector at a time, or singly. */
struct slots {
    int width, first, count, skipped;
};

template <typename Sink>
WF_DEVICE slots slots_of(const wf_launch &l, const char *x, const short_share &s)
{
    constexpr int width = vector_width<Sink>;
    const wf_teams &g = l.teams;
    const int lanes = 1 << s.shift;
    if (Sink::components == 1 && g.vectors_end) {
        const int strays = -unaligned<Sink>(l.problem, WF_OPERAND_X, x, 0) & (width - 1);
        const int all = s.length + strays, first = s.lane * width - strays;
        const int last = max(0, min((all & (lanes * width - 1)) - s.lane * width, width));
        const unsigned bytes = s.length * (unsigned)l.problem.bytes[WF_OPERAND_X];
        if (((uintptr_t)x >= g.first_vector) & ((uintptr_t)x + bytes <= g.vectors_end))
            return slots{width, first, (all >> s.shift & -width) + last, max(0, -first)};
    }
    return slots{1, s.lane, (s.length + lanes - 1 - s.lane) >> s.shift, 0};
}

/* From the first position of the output's first row. Returns how many it kept. */
template <int Bytes, bool = false, typename Sink>
WF_DEVICE int walk(Sink &sink, const wf_launch &l, const place &start, const short_share &s)
{
    constexpr int size = tile_size<Sink>(Bytes), width = vector_width<Sink>;
    const wf_problem &p = l.problem;
    const int lanes = 1 << s.shift;
    int kept = 0;
#pragma unroll 1
    for (int row = s.row; row < (int)l.rows; row += s.row_step) {
        const place at = row ? place_of_short_row(p, start, row) : start;
        if constexpr (Sink::indexed)
            sink.start_row(at.index);
        slots own = slots_of<Sink>(l, at.x, s);
        kept += own.count - own.skipped;
#pragma unroll 1
        for (; own.count > own.skipped;
             own = slots{own.width, own.first + size * lanes, own.count - size, 0}) {
            const int live = min(own.count, size);
            const extent e = {~0u >> (32 - live) & ~0u << own.skipped, live,
                              ((own.skipped | live) & (own.width - 1)) != 0};
            const auto t = load_filtered<Sink, size, true>(
                l, at, e, [&](auto *item, auto type, const char *base, int operand) {
                    using element = const decltype(type);
                    const int stride = l.teams.stride[operand];
                    const char *next = advanced(base, own.first, stride);
                    if constexpr (Sink::components == 1)
                        if (own.width > 1)
                            return load_vectors<size, width, reuse::late>(item, (element *)next,
                                                                          lanes, live);
                    load_strided<size>(
                        item, live, [&] { return __ldcs((element *)next); },
                        [&] { next = advanced(next, lanes, stride); });
                });
            kept -= __popc(t.dropped);
            t.feed(sink, [&](int k) {
                const int within = k & (own.width - 1);
                return at.index + (own.first + (k - within) * lanes + within) *
                                      p.dim[0].stride[WF_INDEX_STRIDE];
            });
        }
    }
    return kept;
}

} // namespace wf

#endif
