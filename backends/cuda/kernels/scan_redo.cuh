/* Scans a tile of floating-point sums with a fixed_sum in each thread, which decides everything.
 *
 * Limbs add up one by one, so the threads scan those that any of them uses as integers. A thread
 * takes the items from its last head before that scan and the others after it. So a line's initial
 * value and carry are read once, before any thread or tile can come to its end and write them. */
#ifndef WF_KERNELS_SCAN_REDO_CUH
#define WF_KERNELS_SCAN_REDO_CUH

#include "backends/cuda/kernels/scan_records.cuh"

namespace wf {

/* Takes a thread's items from `first` to `end` into `sum`, and if it `writes`, puts their results
 * in their place. */
template <typename T>
WF_DEVICE void sweep_exactly(const wf_launch &l, fixed_sum *sum, line_marks marks, int first,
                             int end, bool writes)
{
    const wf_problem &p = l.problem;
    const sum_op<T> op(p.recipe);
    const bool counts = p.bytes[WF_OPERAND_CARRY];
    const bool exclusive = p.exclusive, opens_empty = p.initial == WF_INITIAL_NONE && !counts;
    const unsigned closed = wf_scan_closes_lines(&p) ? marks.tails : 0;
    sum->counted |= counts;
    T last = writes && exclusive && !(marks.heads >> first & 1) ? rounded<T>(*sum, op.type) : 0;
#pragma unroll 1
    for (int k = first; k < end; k++) {
        const int j = (int)threadIdx.x * tile<T>::items + k;
        if (marks.heads >> k & 1) {
            last = 0;
            if (opens_empty) {
                sum->clear();
            } else {
                sum->take(open_exactly(
                    *sum, p, wf_scan_opens_each_line(&p) ? line_of(l, j) : typical_line(p)));
                last = rounded<T>(*sum, op.type);
            }
        }
        if (const T x = tile<T>::item(j); op.keeps(x)) {
            sum->add(x);
            if (counts)
                sum->counter(WF_ACC_COUNT)++;
        }
        if (!writes)
            continue;
        const T result = sum->round<T>(op.type);
        tile<T>::item(j) = exclusive ? last : result;
        last = result;
        if (closed >> k & 1) {
            const int64_t line = line_of(l, j);
            if (counts)
                sum->take(close_carry(*sum, p, line));
            write_total(p, line, result);
        }
    }
}

/* Replaces each thread's sum by that of those before it. In place of `before`, it returns this
 * thread's word of the tile's total. */
WF_DEVICE block_scan<int64_t> scan_fixed_sums(fixed_sum *sum, bool has_head)
{
    __shared__ int low, high;
    __shared__ int64_t totals[WF_ACC_FIRST_LIMB + WF_SCAN_LIMBS];
    if (threadIdx.x == 0) {
        low = WF_SCAN_LIMBS;
        high = 0;
    }
    if (own_limb() < WF_SCAN_LIMBS)
        totals[threadIdx.x] = 0;
    sum->counted = __syncthreads_or(sum->counted);
    if (sum->low < sum->high) {
        atomicMin(&low, sum->low);
        atomicMax(&high, sum->high);
    }
    __syncthreads();
    const int first = low, end = high;
    block_scan<int64_t> scanned;
    int64_t carry = 0;
    /* The counters come first, numbered below the limbs. One at least is scanned, for the heads. */
#pragma unroll 1
    for (int k = sum->counted ? -WF_SCAN_COUNTERS : -1; k < end; k = k == -1 ? first : k + 1) {
        scanned = scan_threads(
            k < 0 ? sum->counter(WF_ACC_FIRST_LIMB + k) : (int64_t)sum->limb(k), has_head,
            [](int64_t a, int64_t b) { return a + b; },
            [&](int64_t total, bool) {
                if (threadIdx.x == 0)
                    totals[WF_ACC_FIRST_LIMB + k] = total;
                return INT64_C(0);
            });
        if (k < 0)
            sum->counter(WF_ACC_FIRST_LIMB + k) = scanned.before;
        else
            carry = deposit(&sum->limb(k), carry + scanned.before);
    }
    if (first < end)
        sum->carry_on(first, end, carry);
    scanned.before = own_limb() < WF_SCAN_LIMBS ? totals[threadIdx.x] : 0;
    return scanned;
}

/* A tile that is `linked` has been swept once. Any other has published nothing yet. */
template <typename T>
__device__ __noinline__ void redo_tile(const wf_launch &l, bool linked)
{
    const line_marks marks = marks_again<T>(l.problem);
    const tile_layout &t = this_tile();
    const int own = max(min(t.count - (int)threadIdx.x * tile<T>::items, +tile<T>::items), 0);
    if (linked) {
        tile<T>::load(l.problem);
        tile<T>::finish_loading();
        if (threadIdx.x == 0)
            l.flags->took_exact_pass = 1;
    }
    fixed_words words;
    fixed_sum sum = fixed_sum::zero(&words, l.scan);
#pragma unroll 1
    for (bool leading = false;; leading = true) {
        sweep_exactly<T>(l, &sum, marks, leading ? 0 : last_head(marks.heads),
                         leading && marks.heads ? last_head(marks.heads) : own,
                         leading || marks.heads);
        if (leading)
            return;
        const block_scan<int64_t> scanned = scan_fixed_sums(&sum, marks.heads);
        const int64_t total = scanned.before;
        if (!t.is_last && scanned.has_head && !linked)
            publish_exactly<T>(l, t.step, tile_prefix, total, true);
        if (__syncthreads_or(threadIdx.x == 0 && marks.heads & 1))
            continue;
        const int64_t before = look_back_exactly<T>(l, t.step - 1);
        if (!t.is_last && !scanned.has_head && (!linked || is_checkpoint(l, t.step)))
            publish_exactly<T>(l, t.step, tile_prefix, before + total, !linked);
        const fixed_sum earlier = settle(before);
        if (!scanned.follows_head)
            sum.merge(earlier);
    }
}

} // namespace wf

#endif
