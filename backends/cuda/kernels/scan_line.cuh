/* What the scan kernels need of a line: its elements' types, its offsets and its two ends. */
#ifndef WF_KERNELS_SCAN_LINE_CUH
#define WF_KERNELS_SCAN_LINE_CUH

#include "backends/cuda/kernels/scan_convert.cuh"

namespace wf {

WF_DEVICE volatile uint64_t &declined(const wf_launch &l)
{
    return l.scratch->u.scan.declined;
}

WF_DEVICE bool has_turn(const wf_launch &l)
{
    return l.scan.turn == WF_SCAN_ALWAYS || (l.scan.turn == WF_SCAN_IF_DECLINED) == !!declined(l);
}

/* Each calls `work` with a value of the type that x, or out, has in memory, unless the scan
 * converts. */
template <typename Slot, typename Work>
WF_DEVICE void with_element_type(const wf_problem &p, Work work)
{
    if (std::is_same<Slot, float>::value || p.bytes[WF_OPERAND_X] == sizeof(Slot))
        work(Slot());
    else if constexpr (std::is_floating_point<Slot>::value)
        work(float());
    else if (sizeof(Slot) == 4 || p.recipe.type == WF_U8)
        work(uint8_t());
    else if (p.recipe.type == WF_I32)
        work(int32_t());
    else
        work(uint32_t());
}

template <typename Slot, typename Work>
WF_DEVICE void with_result_type(const wf_problem &p, Work work)
{
    if (std::is_same<Slot, uint32_t>::value && p.recipe.out_type == WF_U8)
        work(uint8_t());
    else
        work(Slot());
}

template <bool MayConvert = true, typename Op>
WF_DEVICE typename Op::slot initial_of(const Op &op, const wf_problem &p, int64_t line)
{
    typename Op::slot value = op.identity();
    const void *at = wf_initial_of(&p, WF_OPERAND_TOTAL, line);
    if (MayConvert && at && converts(p))
        value = load_result<typename Op::slot>(p.recipe, at);
    else if (at)
        with_result_type<typename Op::slot>(
            p, [&](auto stored) { value = *(const decltype(stored) *)at; });
    return value;
}

template <bool MayConvert = true, typename Slot>
WF_DEVICE void write_total(const wf_problem &p, int64_t line, Slot total)
{
    if (!p.write_total)
        return;
    char *at = wf_output_at(&p, WF_OPERAND_TOTAL, line);
    if (MayConvert && converts(p))
        return store_result(p.recipe, at, total);
    with_result_type<Slot>(p,
                           [&](auto stored) { *(decltype(stored) *)at = (decltype(stored))total; });
}

/* Moves addresses in x and in out from the first element to a position in a row. */
WF_DEVICE void move_to_row(const wf_problem &p, int64_t row, int64_t position, char **x, char **out)
{
    const auto move = [&](int d, int64_t steps) {
        *x += steps * p.dim[d].stride[WF_OPERAND_X];
        *out += steps * p.dim[d].stride[WF_OPERAND_OUT];
    };
    move(0, position);
#pragma unroll 1
    for (int d = wf_scan_row_dim(&p); row; d++) {
        const int64_t outer =
            d + 1 < p.rank ? (int64_t)((uint64_t)row / (uint64_t)p.dim[d].extent) : 0;
        move(d, row - outer * p.dim[d].extent);
        row = outer;
    }
}

/* wf_load_offset with no branch, so that several loads can be in flight. */
WF_DEVICE int64_t offset_at(const wf_problem &p, int64_t s)
{
    if (wf_size_of(p.offset_type) == sizeof(int64_t))
        return ((const int64_t *)p.offsets)[s];
    const int64_t narrow = ((const int32_t *)p.offsets)[s];
    return wf_is_signed(p.offset_type) ? narrow : narrow & UINT32_MAX;
}

/* A segment's range, or if that is out of order or out of bounds, a fault and an empty one. */
WF_DEVICE wf_range checked(const wf_launch &l, wf_range range)
{
    if (range.begin >= 0 && range.begin <= range.end && range.end <= l.problem.length)
        return range;
    l.flags->fault[l.deferred].kind = WF_FAULT_OFFSETS;
    return wf_range{0, 0};
}

} // namespace wf

#endif
