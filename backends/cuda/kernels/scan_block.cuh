/* A block's scan of one tile: each thread sums its items, the block and the chain give it the
 * prefix before them, and it sweeps them again for their results. A tile is stored only once all of
 * it is decided, so its elements are there to be read again, in place too. */
#ifndef WF_KERNELS_SCAN_BLOCK_CUH
#define WF_KERNELS_SCAN_BLOCK_CUH

#include "backends/cuda/kernels/scan_redo.cuh"

namespace wf {

/* Of the thread's items from its last head, which starts from `initial`. They are taken from the
 * end, so that the lanes keep in step. */
template <typename Op>
WF_DEVICE typename Op::running sum_items(const Op &op, unsigned heads, typename Op::slot initial)
{
    using items = tile<typename Op::slot>;
    const int first = last_head(heads);
    typename Op::running sum = heads ? op.open(initial) : typename Op::running();
    typename Op::slot x[items::group];
    int at = items::items - items::group;
#pragma unroll 1
    for (; at >= first; at -= items::group) {
        items::read(at, x);
        op.add_all(sum, x, 0);
    }
    if (at + items::group > first) {
        items::read(at, x);
        op.add_all(sum, x, first - at);
    }
    return sum;
}

/* Turns the thread's NaNs into zeros. Returns the items that were not NaNs, as bits. */
template <typename T>
WF_DEVICE unsigned drop_nans()
{
    unsigned kept = 0;
#pragma unroll 2
    for (int at = 0; at < tile<T>::items; at += tile<T>::group) {
        T x[tile<T>::group];
        unsigned numbers = 0;
        tile<T>::read(at, x);
#pragma unroll
        for (int k = 0; k < tile<T>::group; k++) {
            numbers |= (unsigned)(x[k] == x[k]) << k;
            x[k] = x[k] == x[k] ? x[k] : 0;
        }
        tile<T>::write(at, x);
        kept |= numbers << at;
    }
    return kept;
}

/* A thread's way through its items. */
template <typename Op>
struct sweep {
    using slot = typename Op::slot;
    using items = tile<slot>;
    static constexpr int group = 4;
    typename Op::running prefix;
    slot last; /* the prefix's result */
    bool decided = true;

    template <bool Careful, bool MayNarrow = false>
    WF_DEVICE slot step(const Op &op, slot x, bool exclusive)
    {
        const slot before = last;
        op.template add<Careful>(prefix, x);
        last = MayNarrow ? op.any_result(prefix, decided)
                         : op.template result<Careful>(prefix, decided);
        return exclusive ? before : last;
    }

    WF_DEVICE void open(const Op &op, slot initial)
    {
        prefix = op.open(initial);
        last = op.result_of_opening(initial);
    }

    /* Takes the group of items from `at` on, unless it is undecided and could be more careful. */
    template <bool Careful, bool Headed>
    WF_DEVICE bool take(const Op &op, int at, unsigned heads, const sweep &opened, bool exclusive)
    {
        sweep next = *this;
        slot x[group];
        items::read(at, x);
#pragma unroll
        for (int k = 0; k < group; k++) {
            if (Headed && heads >> k & 1) {
                next.prefix = opened.prefix;
                next.last = opened.last;
            }
            x[k] = next.template step<Careful>(op, x[k], exclusive);
        }
        if (!Careful && !next.decided)
            return false;
        items::write(at, x);
        *this = next;
        return true;
    }

    /* Every line starts from `initial`, and leaves nothing. The whole warp calls this. */
    WF_DEVICE void run(const Op &op, unsigned heads, slot initial, bool exclusive, bool hopeful)
    {
        const bool headed = __any_sync(all_lanes, heads);
        sweep opened;
        opened.open(op, initial);
#pragma unroll 1
        for (int at = 0; at < items::items; at += group, heads >>= group) {
            if (hopeful && (headed ? take<false, true>(op, at, heads, opened, exclusive)
                                   : take<false, false>(op, at, 0, opened, exclusive)))
                continue;
            if (Op::rounds)
                take<true, true>(op, at, heads, opened, exclusive);
        }
    }
};

/* sweep::run for lines that have totals, or results narrower than a sum's slots. The line of the
 * thread's last head may end in another thread and overwrite its initial value, which is therefore
 * given. Returns whether all is decided.
 */
template <typename Op>
__device__ __noinline__ bool sweep_generally(const wf_launch &l, sweep<Op> s, line_marks marks,
                                             typename Op::slot initial)
{
    using items = tile<typename Op::slot>;
    const wf_problem &p = l.problem;
    const Op op(p.recipe);
#pragma unroll 1
    for (int k = 0; k < items::items; k++) {
        const int j = (int)threadIdx.x * items::items + k;
        if (marks.heads >> k & 1)
            s.open(op, marks.heads >> k == 1 || p.initial != WF_INITIAL_IN_PLACE
                           ? initial
                           : initial_of(op, p, line_of(l, j)));
        items::item(j) = s.template step<true, true>(op, items::item(j), p.exclusive);
        if (marks.tails >> k & 1)
            write_total(p, line_of(l, j), s.last);
    }
    return s.decided;
}

/* No item stands for an empty segment, so its total is written apart. */
template <typename Op>
__device__ __noinline__ void close_empty_segments(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    const tile_layout &t = this_tile();
    const Op op(p.recipe);
    for_each_segment<1>(p, t.segments.end, [&](int64_t number, int64_t rows, wf_range range) {
        if (range.begin != range.end)
            return;
        const int64_t line = (t.number_of(l, t.first.row + rows) - rows) * p.dim[1].extent + number;
        if constexpr (Op::rounds) {
            if (p.bytes[WF_OPERAND_CARRY]) {
                fixed_words words;
                fixed_sum sum = fixed_sum::zero(&words, l.scan);
                sum.take(open_exactly(sum, p, line));
                write_total(p, line, rounded<typename Op::slot>(sum, p.recipe.out_type));
                return;
            }
        }
        write_total(p, line, op.result_of_opening(initial_of(op, p, line)));
    });
}

/* Whether the block's tile is the last of its launch, and its chain goes on. */
WF_DEVICE bool hands_over(const wf_launch &l)
{
    return this_tile().step == l.scan.steps - 1 && !this_tile().is_last;
}

/* What the first warp learns for the whole block, where sums are rounded. */
template <typename Op>
struct tile_facts {
    typename Op::state total;
    bool needs_record;  /* its link does not hold its exact total */
    bool needs_past;    /* neither its link nor its record holds its exact prefix */
    bool follows_loose; /* the chain's prefix was of no use, and has been left out */
};

template <typename Op>
WF_DEVICE tile_facts<Op> &facts()
{
    __shared__ tile_facts<Op> shared;
    return shared;
}

/* The first warp's part in scan_threads. */
template <typename Op>
WF_DEVICE typename Op::state pass_along(const Op &op, const wf_launch &l, typename Op::state total,
                                        bool has_head, bool starts_line)
{
    using state = typename Op::state;
    const tile_layout &t = this_tile();
    const bool publishes = threadIdx.x == 0 && !t.is_last;
    if (publishes)
        link<Op>(l, t.step).publish(has_head ? tile_prefix : tile_total, total);
    const state before = starts_line ? state() : look_back(op, l);
    const state prefix = has_head ? total : op.join(before, total);
    bool loose = false;
    if constexpr (Op::rounds)
        loose = broadcast((int)op.is_loose(before));
    if (publishes && !has_head && !loose)
        link<Op>(l, t.step).publish(tile_prefix, prefix);
    if constexpr (Op::rounds) {
        const bool counts = l.problem.bytes[WF_OPERAND_CARRY];
        if (threadIdx.x == 0)
            facts<Op>() = {total, publishes && (counts || !op.is_known(total)),
                           publishes && !has_head && (counts || !op.is_known(prefix)), loose};
    } else if (publishes && hands_over(l)) {
        link<Op>(l, t.step + 1).publish(tile_prefix, prefix);
    }
    return loose ? state() : before;
}

/* An interval never narrows, so after a cancellation it would stay loose to the end of its line.
 * This gives the prefix before the tile from the exact one, and passes that on to later tiles. */
template <typename T>
__device__ __noinline__ typename sum_op<T>::state tighten(const wf_launch &l, bool has_head)
{
    using op = sum_op<T>;
    const tile_layout &t = this_tile();
    const typename op::state before = enclose<T>(settle(look_back_exactly<T>(l, t.step - 1)));
    if (threadIdx.x == 0 && !t.is_last && !has_head)
        link<op>(l, t.step).publish(tile_prefix, op::join(before, facts<op>().total));
    return before;
}

/* Replaces the items by their results. Returns whether all of this thread's are decided. */
template <typename Op>
WF_DEVICE bool scan_items(const wf_launch &l, unsigned heads)
{
    using slot = typename Op::slot;
    using state = typename Op::state;
    const wf_problem &p = l.problem;
    const Op op(p.recipe);
    slot initial = op.identity();
    if (heads && p.initial != WF_INITIAL_NONE) {
        const int j = (int)threadIdx.x * tile<slot>::items + last_head(heads);
        initial =
            initial_of(op, p, p.initial == WF_INITIAL_IN_PLACE ? line_of(l, j) : typical_line(p));
    }
    [[maybe_unused]] unsigned kept = ~0u >> (32 - tile<slot>::items);
    if constexpr (Op::rounds)
        if (op.skips)
            kept = drop_nans<slot>();

    const typename Op::running own = sum_items(op, heads, initial);
    block_scan<state> scanned = scan_threads(
        op.widen(own), heads, [&](state a, state b) { return op.join(a, b); },
        [&](state total, bool has_head) {
            return pass_along(op, l, total, has_head, broadcast(heads) & 1);
        });
    if constexpr (Op::rounds) {
        if (facts<Op>().needs_record)
            record_total<slot>(l, scanned.has_head ? tile_prefix : tile_total,
                               !scanned.precedes_head, heads, own, __popc(kept));
        if (facts<Op>().follows_loose) {
            const state before = tighten<slot>(l, scanned.has_head);
            if (!scanned.follows_head)
                scanned.before = op.join(before, scanned.before);
        }
    }

    const bool has_items =
        (int)(threadIdx.x / warp_size) * tile<slot>::warp_items < this_tile().count;
    sweep<Op> s = {op.narrow(scanned.before), slot()};
    if (p.exclusive && !(heads & 1))
        s.last = op.any_result(s.prefix, s.decided);
    if (p.write_total || op.narrows()) {
        const line_marks marks = marks_again<slot>(p);
        if (__any_sync(all_lanes, marks.heads | marks.tails) || (op.narrows() && has_items))
            return sweep_generally(l, s, marks, initial);
    }
    if (has_items)
        s.run(op, heads, initial, p.exclusive,
              __all_sync(all_lanes, op.is_ordinary(s.prefix) && op.is_ordinary(own)));
    return s.decided;
}

/* scan_items, and the exact work that floating-point sums may need. */
template <typename T>
WF_DEVICE void scan_sums(const wf_launch &l, line_marks marks)
{
    const tile_layout &t = this_tile();
    bool checkpoint = false;
    /* Only redo_tile takes a carry, or never reads an initial value after a total is written. */
    if (wf_scan_opens_each_line(&l.problem) && __syncthreads_or(marks.heads || marks.tails))
        redo_tile<T>(l, false);
    else if (__syncthreads_or(!scan_items<sum_op<T>>(l, marks.heads)))
        redo_tile<T>(l, true);
    else
        checkpoint = !l.scan.tidies && is_checkpoint(l, t.step) && facts<sum_op<T>>().needs_past;
    if (const bool hands = hands_over(l); hands || checkpoint)
        publish_exactly<T>(l, t.step + hands, tile_prefix, look_back_exactly<T>(l, t.step), hands);
}

template <typename Op>
WF_DEVICE void scan_tile(const wf_launch &l)
{
    using items = tile<typename Op::slot>;
    const wf_problem &p = l.problem;
    const tile_layout &t = this_tile();
    if (!has_turn(l))
        return;
    const bool started = items::start_loading(l);
    find_tile(l);
    if (!t.count && (t.step || l.scan.first_step))
        return;
    if (!started)
        items::load(p);
    if (p.offsets)
        mark_segments(l);
    if (p.offsets && p.write_total)
        close_empty_segments<Op>(l);
    if (!t.count)
        return;
    const line_marks marks = marks_of<items::items>(p);
    items::finish_loading();
    if constexpr (Op::rounds)
        scan_sums<typename Op::slot>(l, marks);
    else
        scan_items<Op>(l, marks.heads);
    if (l.scan.tidies && threadIdx.x < warp_size)
        leave_links(l);
    items::store(p);
}

} // namespace wf

#endif
