/* A lane: the line, or the partition of one, that a single thread reads a batch at a time. */
#ifndef WF_KERNELS_SCAN_BATCH_CUH
#define WF_KERNELS_SCAN_BATCH_CUH

#include "backends/cuda/kernels/scan_line.cuh"

namespace wf {

struct lane_line {
    int64_t number, length; /* of its line, and what is left of the lane */
    char *x, *out;
};

/* Calls visit(index) for each of this thread's lanes. */
template <typename Visit>
WF_DEVICE void for_each_lane(const wf_launch &l, Visit visit)
{
    const int each = l.scan.lanes_per_block;
    if ((int)threadIdx.x >= each)
        return;
#pragma unroll 1
    for (int64_t index = (int64_t)blockIdx.x * each + threadIdx.x; index < l.scan.lanes;
         index += (int64_t)gridDim.x * each)
        visit(index);
}

/* Rows are counted before segments or partitions, so that neighbouring lanes lie side by side. */
WF_DEVICE lane_line find_line(const wf_launch &l, int64_t index)
{
    const wf_problem &p = l.problem;
    lane_line line = {index, p.length, p.base[WF_OPERAND_X], p.base[WF_OPERAND_OUT]};
    wf_range range = {0, p.length};
    if (p.offsets || l.scan.partitions) {
        const int64_t s = (int64_t)((uint64_t)index / (uint64_t)l.scan.rows);
        const int64_t each = l.scan.partition_length;
        range = p.offsets ? checked(l, {offset_at(p, s), offset_at(p, s + 1)})
                          : wf_range{s * each, wf_imin((s + 1) * each, p.length)};
        index -= s * l.scan.rows;
        line.number = p.offsets ? index * p.dim[1].extent + s : index;
        line.length = range.end - range.begin;
    }
    move_to_row(p, index, range.begin, &line.x, &line.out);
    return line;
}

template <typename Slot, bool Converts = false>
constexpr int lane_batch = Converts ? converted_batch : WF_LANE_BATCH_BYTES / sizeof(Slot);

WF_DEVICE void advance(const wf_problem &p, lane_line *line, int64_t count)
{
    line->x += count * p.dim[0].stride[WF_OPERAND_X];
    line->out += count * p.dim[0].stride[WF_OPERAND_OUT];
    line->length -= count;
}

/* Calls visit(k) for each k below `count`. A short batch costs only the groups that it reaches. */
template <int Batch, typename Visit>
WF_DEVICE void for_each_of_batch(int count, Visit visit)
{
    constexpr int group = 4;
#pragma unroll
    for (int first = 0; first < Batch; first += group) {
        if (first >= count)
            break;
#pragma unroll
        for (int k = first; k < first + group; k++)
            visit(k);
    }
}

template <int Batch>
WF_DEVICE void prefetch_batch(const wf_launch &l, const lane_line &line)
{
    const int64_t stride = l.problem.dim[0].stride[WF_OPERAND_X];
    if (l.scan.ahead && line.length >= l.scan.ahead + Batch) {
        const char *at = line.x + l.scan.ahead * stride;
#pragma unroll
        for (int k = 0; k < Batch; k++, at += stride)
            prefetch(at);
    }
}

template <typename Slot>
__device__ __noinline__ several<Slot, converted_batch> convert_batch(const wf_launch &l,
                                                                     lane_line line)
{
    const wf_problem &p = l.problem;
    const int64_t stride = p.dim[0].stride[WF_OPERAND_X];
    const bool paired = std::is_floating_point<Slot>::value && p.recipe.components > 1;
    const int64_t row = !paired ? 0 : p.offsets ? line.number / p.dim[1].extent : line.number;
    prefetch_batch<converted_batch>(l, line);
    return load_converted<Slot>(p, make_several<converted_batch>([&](int k) -> const char * {
                                    return line.x + k * stride;
                                }),
                                (int)wf_imin(line.length, converted_batch), (int)row % 2);
}

/* Loads the lane's next batch, with zeros past its end, and returns the number of elements. */
template <bool Converts, typename Slot, int Batch>
WF_DEVICE int load_batch(const wf_launch &l, const lane_line &line, Slot (&item)[Batch])
{
    const wf_problem &p = l.problem;
    if constexpr (Converts) {
        const auto x = convert_batch<Slot>(l, line);
#pragma unroll
        for (int k = 0; k < converted_batch; k++)
            item[k] = x.of[k];
        return (int)wf_imin(line.length, converted_batch);
    }
    const int64_t stride = p.dim[0].stride[WF_OPERAND_X];
    const int count = (int)wf_imin(line.length, Batch);
    prefetch_batch<Batch>(l, line);
    with_element_type<Slot>(p, [&](auto stored) {
        decltype(stored) x[Batch] = {};
        const char *at = line.x;
        for_each_of_batch<Batch>(count, [&](int k) {
            if (k < count)
                x[k] = *global((const decltype(stored) *)at);
            at += stride;
        });
#pragma unroll
        for (int k = 0; k < Batch; k++)
            item[k] = (Slot)x[k];
    });
    return count;
}

} // namespace wf

#endif
