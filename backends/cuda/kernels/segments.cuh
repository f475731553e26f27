/* The segments of a reduction. Teams are laid out for their mean length, so one that is far longer
 * is left to a second launch, which cuts it into pieces. */
#ifndef WF_KERNELS_SEGMENTS_CUH
#define WF_KERNELS_SEGMENTS_CUH

#include "backends/cuda/kernels/kernel.cuh"

namespace wf {

WF_DEVICE int64_t segment_of(const wf_launch &l, int64_t output)
{
    const wf_cuts &c = l.cuts;
    return c.slices == 1 ? output : (int64_t)((uint64_t)output / c.unit % c.segments);
}

WF_DEVICE int64_t output_of_segment(const wf_launch &l, int64_t segment, int64_t slice)
{
    const wf_cuts &c = l.cuts;
    const int64_t outer = (int64_t)((uint64_t)slice / c.unit);
    return slice + (outer * (c.segments - 1) + segment) * c.unit;
}

/* The first `count` of N segments whose offsets lie `step` bytes apart; the others are empty.
 * Offsets that are out of order or out of range are a fault, and give an empty segment too. */
template <int N>
WF_DEVICE auto load_segments(const wf_launch &l, const char *offset, int64_t step, int count)
{
    several<wf_range, N> runs = {};
    const auto load = [&](auto type) {
#pragma unroll
        for (int q = 0; q < N; q++, offset += step) {
            const auto *ends = reinterpret_cast<const decltype(type) *>(offset);
            if (q < count)
                runs.of[q] = wf_range{(int64_t)__ldg(ends), (int64_t)__ldg(ends + 1)};
        }
    };
    const auto is_faulty = [&](wf_range run) {
        return ((uint64_t)run.begin > (uint64_t)run.end) |
               ((uint64_t)run.end > (uint64_t)l.cuts.last_offset);
    };
    if (l.cuts.offset_bytes == 8)
        load(uint64_t());
    else
        load(uint32_t());
    bool faulty = false;
#pragma unroll
    for (const wf_range run : runs.of)
        faulty |= is_faulty(run);
    if (!faulty)
        return runs;
    l.flags->fault[l.deferred].kind = WF_FAULT_OFFSETS;
    return make_several<N>([&](int q) {
        return is_faulty(runs.of[q]) ? wf_range{0, 0} : runs.of[q];
    });
}

WF_DEVICE const char *offset_of(const wf_launch &l, int64_t output)
{
    return (const char *)l.problem.offsets + segment_of(l, output) * l.cuts.offset_bytes;
}

/* An output's positions along dim[0]. */
WF_DEVICE wf_range run_of(const wf_launch &l, int64_t output)
{
    return l.problem.offsets ? *load_segments<1>(l, offset_of(l, output), 0, 1).of : l.run;
}

/* Each word has one bit of every turn's grade. */
using grades = several<unsigned, WF_GRADE_BITS>;

/* For a thread's first `count` turns. A segment that is too long is postponed, and so is empty. */
static __device__ __noinline__ void grade_segments(const wf_launch &l, const char *offset,
                                                   int count, unsigned longest, grades *to)
{
    constexpr int n = 8;
    constexpr unsigned highest = (1u << WF_GRADE_BITS) - 1;
    static_assert(WF_MAX_TURNS % n == 0, "each turn has a bit");
    const wf_cuts &c = l.cuts;
    grades all = {};
#pragma unroll 1
    for (int turn = 0; turn < count; turn += n, offset += n * c.offset_step) {
        const auto runs = load_segments<n>(l, offset, c.offset_step, count - turn);
#pragma unroll
        for (int q = 0; q < n; q++) {
            const uint64_t length = runs.of[q].end - runs.of[q].begin;
            const unsigned grade =
                length <= longest ? min((unsigned)length >> c.grade_shift, highest) : 0;
#pragma unroll
            for (int bit = 0; bit < WF_GRADE_BITS; bit++)
                all.of[bit] |= (grade >> bit & 1) << (turn + q);
        }
    }
    *to = all;
}

/* Those of some turns that have the highest grade among them. */
WF_DEVICE unsigned longest_of(const grades &all, unsigned turns)
{
#pragma unroll
    for (int bit = WF_GRADE_BITS; bit--;)
        turns = turns & all.of[bit] ? turns & all.of[bit] : turns;
    return turns;
}

/* Only offsets that are out of order can ask for more room than there is. They are a fault, and the
 * second launch then does nothing. */
WF_DEVICE bool pieces_fit(const wf_launch &l, uint64_t pieces, uint64_t parked)
{
    return pieces <= WF_MAX_PIECES && parked <= (uint64_t)l.cuts.most_parked;
}

/* Lists a segment's pieces, if this output is that of its first slice. One atomic addition
 * reserves their places in the list and, if there are several, those of their partials. */
WF_DEVICE void list_segment(const wf_launch &l, int64_t output, int64_t length)
{
    const int64_t segment = segment_of(l, output);
    if (output != segment * l.cuts.unit || !pieces_fit(l, (uint32_t)__ldcg(&l.scratch->pieces), 0))
        return;
    const int splits = (int)wf_ceil_div(length, l.cuts.piece);
    const uint64_t wanted = (uint64_t)(splits > 1 ? splits : 0) << 32 | (unsigned)splits;
    const uint64_t before = atomicAdd(&l.scratch->pieces, wanted), after = before + wanted;
#pragma unroll 1
    for (int k = 0; k < splits && pieces_fit(l, (uint32_t)after, after >> 32); k++)
        l.scratch->u.split.piece[(uint32_t)before + k] =
            wf_piece{segment, k, splits, (int)(before >> 32)};
}

/* Lists those of a thread's turns that are to be cut, and returns the others. */
static __device__ __noinline__ unsigned list_pieces(const wf_launch &l, int64_t first,
                                                    unsigned turns)
{
#pragma unroll 1
    for (unsigned left = turns; left; left &= left - 1) {
        const int turn = __ffs((int)left) - 1;
        const int64_t output = first + turn * l.teams.output_step;
        const wf_range run = run_of(l, output);
        if (run.end - run.begin > l.cuts.longest) {
            list_segment(l, output, run.end - run.begin);
            turns &= ~(1u << turn);
        }
    }
    return turns;
}

WF_DEVICE int listed_pieces(const wf_launch &l)
{
    const uint64_t counts = l.scratch->pieces;
    return pieces_fit(l, (uint32_t)counts, counts >> 32) ? (int)counts : 0;
}

} // namespace wf

#endif
