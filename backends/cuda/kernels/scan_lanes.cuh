/* A scan with a thread for each lane (scan_batch.cuh), for lines that lie side by side. A thread
 * stores the results of a batch once all are decided.
 *
 * A floating-point sum also has a fixed_sum, which lags behind until a result is undecided and then
 * catches up by reading the lane again. In place it cannot, so there it takes each batch that the
 * interval does not hold exactly. So it does with a carry, which needs every term. */
#ifndef WF_KERNELS_SCAN_LANES_CUH
#define WF_KERNELS_SCAN_LANES_CUH

#include "backends/cuda/kernels/scan_block.cuh"
#include "backends/cuda/kernels/scan_partitions.cuh"

namespace wf {

/* Scans a batch and moves on, unless the batch needs a fixed_sum. */
template <bool Converts, typename Op>
WF_DEVICE bool scan_batch(const wf_launch &l, lane_line *line, sweep<Op> *from)
{
    using slot = typename Op::slot;
    constexpr int batch = lane_batch<slot, Converts>;
    const wf_problem &p = l.problem;
    const Op op(p.recipe);
    slot item[batch];
    const int count = load_batch<Converts>(l, *line, item);
    /* Zeros past the end change no sum, and a branch for each would keep the steps apart. */
    sweep<Op> s = {from->prefix, from->last};
    for_each_of_batch<batch>(count, [&](int k) {
        if (Op::rounds || k < count)
            item[k] = s.template step<true, Converts>(op, op.kept(item[k]), p.exclusive);
    });
    if constexpr (Op::rounds) {
        if (!s.decided || (wf_scans_in_place(&p) && count < line->length && !op.is_known(s.prefix)))
            return false;
    }
    const auto store = [&](auto narrow) {
        char *at = line->out;
        for_each_of_batch<batch>(count, [&](int k) {
            if (k < count)
                *global((decltype(narrow(slot())) *)at) = narrow(item[k]);
            at += p.dim[0].stride[WF_OPERAND_OUT];
        });
    };
    if constexpr (Converts)
        with_narrowing<slot>(p.recipe, store);
    else
        with_result_type<slot>(
            p, [&](auto stored) { store([](slot x) { return (decltype(stored))x; }); });
    *from = s;
    advance(p, line, count);
    return true;
}

/* Adds what is left of a lane to a sum. It does not count the terms. */
template <bool Converts, typename T>
__device__ __noinline__ fixed_span plus_lane(fixed_sum sum, const wf_launch &l, lane_line line)
{
    const sum_op<T> op(l.problem.recipe);
#pragma unroll 1
    while (line.length) {
        T item[lane_batch<T, Converts>];
        const int count = load_batch<Converts>(l, line, item);
#pragma unroll 1
        for (int k = 0; k < count; k++)
            sum.add(op.kept(item[k]));
        advance(l.problem, &line, count);
    }
    return sum;
}

/* scan_batch with `sum` beside it. Returns whether the interval decided every result. */
template <bool Converts, typename T>
WF_DEVICE bool redo_batch(const wf_launch &l, lane_line *line, sweep<sum_op<T>> *s, fixed_sum *sum)
{
    const wf_problem &p = l.problem;
    const sum_op<T> op(p.recipe);
    const bool exclusive = p.exclusive;
    T item[lane_batch<T, Converts>];
    const int count = load_batch<Converts>(l, *line, item);
    bool decided = true;
    int kept = 0;
#pragma unroll 1
    for (int k = 0; k < count; k++) {
        const T x = item[k], before = s->last;
        kept += op.keeps(x);
        sum->add(op.kept(x));
        s->template step<true, Converts>(op, op.kept(x), false);
        if (!s->decided)
            s->last = sum->round<T>(Converts ? op.type : op.slot_type);
        char *at = line->out + k * p.dim[0].stride[WF_OPERAND_OUT];
        if (Converts)
            store_result(p.recipe, at, exclusive ? before : s->last);
        else
            *(T *)global(at) = exclusive ? before : s->last;
        decided &= s->decided;
        s->decided = true;
    }
    if (p.bytes[WF_OPERAND_CARRY])
        sum->counter(WF_ACC_COUNT) += kept;
    advance(p, line, count);
    return decided;
}

/* Takes over a lane of which `left` elements remain. Returns whether the interval decided them. */
template <bool Converts, typename T>
__device__ __noinline__ bool finish_lane(const wf_launch &l, int64_t index, int64_t left,
                                         sweep<sum_op<T>> s)
{
    using op = sum_op<T>;
    const wf_problem &p = l.problem;
    const bool has_carry = p.bytes[WF_OPERAND_CARRY];
    lane_line line = find_line(l, index);
    int64_t taken_at = line.length; /* what was left of the lane where `sum` stands */
    bool decided = true, tight = !has_carry;
    fixed_words words;
    fixed_sum sum = fixed_sum::zero(&words, l.scan);
    if (!continues_line(l, index)) {
        sum.take(open_exactly(sum, p, line.number));
    } else if (const auto before = state_of_lane<op>(l, index - l.scan.rows);
               op::is_known(before)) {
        assign<T>(&sum, before);
    } else {
        declined(l) = true;
        return false;
    }
    if (left == line.length && (has_carry || p.exclusive))
        s.last = rounded<T>(sum, Converts ? p.recipe.out_type : op::slot_type);
    s.decided = true;
    advance(p, &line, line.length - left);
#pragma unroll 1
    while (line.length) {
        if (!tight)
            s.prefix = op::narrow(enclose<T>(sum));
        /* A batch that failed before this call would fail again. */
        while (!has_carry && line.length && line.length < left &&
               scan_batch<Converts>(l, &line, &s))
            ;
        if (!line.length)
            break;
        if (const int64_t behind = taken_at - line.length; behind && op::is_known(s.prefix))
            assign<T>(&sum, op::widen(s.prefix));
        else if (behind)
            sum.take(plus_lane<Converts, T>(
                sum, l,
                {line.number, behind, line.x - behind * p.dim[0].stride[WF_OPERAND_X], line.out}));
        tight = redo_batch<Converts>(l, &line, &s, &sum);
        decided &= tight;
        taken_at = line.length;
    }
    if (has_carry)
        close_carry(sum, p, line.number);
    if (ends_line(l, index))
        write_total<Converts>(p, line.number, s.last);
    return decided;
}

/* Returns whether the interval, if there is one, decided every result. */
template <bool Converts, typename Op>
WF_DEVICE bool scan_lane(const wf_launch &l, int64_t index)
{
    const wf_problem &p = l.problem;
    const Op op(p.recipe);
    lane_line line = find_line(l, index);
    sweep<Op> s;
    if (continues_line(l, index)) {
        s.prefix = op.narrow(state_of_lane<Op>(l, index - l.scan.rows));
        s.last = Converts ? op.any_result(s.prefix, s.decided)
                          : op.template result<true>(s.prefix, s.decided);
    } else {
        s.open(op, initial_of<Converts>(op, p, line.number));
    }
    const bool has_carry = Op::rounds && p.bytes[WF_OPERAND_CARRY];
    if (!has_carry && s.decided) {
#pragma unroll 1
        while (line.length && scan_batch<Converts>(l, &line, &s))
            ;
    }
    if constexpr (Op::rounds)
        if (has_carry || line.length)
            return finish_lane<Converts>(l, index, line.length, s);
    /* Finding the line again spares the loop two registers. */
    if (p.write_total && ends_line(l, index))
        write_total<Converts>(p, find_line(l, index).number, s.last);
    return true;
}

template <bool Converts, typename Op>
WF_DEVICE void scan_in_lanes(const wf_launch &l)
{
    bool decided = true;
    if (has_turn(l))
        for_each_lane(l, [&](int64_t index) { decided &= scan_lane<Converts, Op>(l, index); });
    /* The flag is in the host's memory, so a block writes it once. */
    if (Op::rounds && __syncthreads_or(!decided) && threadIdx.x == 0)
        l.flags->took_exact_pass = 1;
}

} // namespace wf

#endif
