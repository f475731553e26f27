/* The shapes of a reduction, written once for every state.
 *
 * A Reader turns a thread's share of an output into a partial of its `state`, which says how
 * partials merge and how one becomes a result. Merges follow the aligned binary tree throughout,
 * which is all that an `ordered` state (the product) needs. */
#ifndef WF_KERNELS_SHAPES_CUH
#define WF_KERNELS_SHAPES_CUH

#include "backends/cuda/kernels/cells.cuh"

#define WF_KERNEL(name, blocks, ...)                                                               \
    extern "C" __global__ void __launch_bounds__(WF_BLOCK, blocks)                                 \
        wf_##name(const __grid_constant__ wf_launch launch)                                        \
    {                                                                                              \
        __VA_ARGS__(launch);                                                                       \
    }
#define WF_STRIDED_KERNELS(name, blocks, ...)                                                      \
    WF_KERNEL(axes_##name, blocks, wf::reduce_axes<__VA_ARGS__>)                                   \
    WF_KERNEL(segments_##name, blocks, wf::reduce_segments<__VA_ARGS__>)
#define WF_TYPED_KERNELS(name, blocks, ...)                                                        \
    WF_KERNEL(flat_##name, WF_RESIDENT_BLOCKS, wf::reduce_flat<__VA_ARGS__>)                       \
    WF_STRIDED_KERNELS(name, blocks, __VA_ARGS__)
#define WF_ANY_KERNELS(name, blocks, ...)                                                          \
    WF_KERNEL(combine_##name, 1, wf::combine<__VA_ARGS__::state>)                                  \
    WF_STRIDED_KERNELS(name, blocks, __VA_ARGS__)

namespace wf {

template <typename State>
struct merger {
    using partial = typename State::partial;
    const wf_recipe &recipe;

    WF_DEVICE partial operator()(const partial &a, const partial &b) const
    {
        return State::merge(recipe, a, b);
    }
};

/* A Reader for a sink that holds its own partial. */
template <typename State, typename Sink>
struct sink_reader {
    using state = State;

    static WF_DEVICE auto read(const wf_launch &l, int64_t output, wf_range range, share s)
    {
        Sink sink(l.problem);
        walk_strides(sink, l, output, range, s);
        return sink.partial();
    }

    static WF_DEVICE auto read_vectors(const wf_problem &p, int team, int teams)
    {
        Sink sink(p);
        walk_vectors(sink, p, 0, wf_range{0, p.length}, team, teams);
        return sink.partial();
    }
};

template <typename Partial>
WF_DEVICE void store_partial(const wf_launch &l, int64_t slot, const Partial &x)
{
    static_assert(sizeof x <= WF_PARTIAL_BYTES && sizeof x % 8 == 0, "a slot is whole words");
    reinterpret_cast<Partial *>(l.scratch->u.split.partials)[slot] = x;
}

/* From L2, since another block may have written it during this launch. */
template <typename Partial>
WF_DEVICE Partial load_partial(const wf_launch &l, int64_t slot)
{
    uint64_t words[sizeof(Partial) / 8];
    const uint64_t *from = l.scratch->u.split.partials + slot * (sizeof words / 8);
    Partial x;
#pragma unroll
    for (uint64_t &word : words)
        word = __ldcg(from++);
    memcpy(&x, words, sizeof x);
    return x;
}

/* One thread's part of merging `count` partials, of which slot_of gives the places. */
template <typename State, typename Slot>
WF_DEVICE auto gather(const wf_launch &l, int count, int thread, int threads, Slot slot_of)
{
    using partial = typename State::partial;
    if constexpr (State::ordered) {
        const int node = (int)wf_power_above((count + threads - 1) / threads);
        wf_tree tree;
        tree.leaves = 0;
        for (int k = thread * node; k < min(count, (thread + 1) * node); k++)
            wf_tree_push(&tree, load_partial<partial>(l, slot_of(k)), 1);
        return wf_tree_root(&tree);
    } else {
        partial x = State::identity(l.problem.recipe);
#pragma unroll 4
        for (int k = thread; k < count; k += threads)
            x = State::merge(l.problem.recipe, x, load_partial<partial>(l, slot_of(k)));
        return x;
    }
}

/* Whether this is the last of `blocks` to get here; it then sees what the others wrote. */
WF_DEVICE bool arrives_last(unsigned *arrived, unsigned blocks)
{
    bool last = false;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(arrived, blocks - 1) == blocks - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

/* The whole warp calls this. Lanes that hold a whole output emit it; the warp redoes any that the
 * bound leaves undecided. */
template <typename State>
WF_DEVICE void emit_or_redo(const wf_launch &l, bool holds, int64_t output,
                            const typename State::partial &x)
{
    const bool undecided = holds && !State::emit(l.problem, output, x);
    if constexpr (State::may_be_undecided)
        for (unsigned left = __ballot_sync(all_lanes, undecided); left; left &= left - 1)
            State::redo(l, shuffle(output, __ffs((int)left) - 1));
}

/* A long output that is undecided waits for the exact kernel, which has the whole GPU. */
template <typename State>
WF_DEVICE void emit_or_list(const wf_launch &l, int64_t output, const typename State::partial &x)
{
    if (!State::emit(l.problem, output, x))
        l.scratch->undecided[atomicAdd(&l.scratch->undecided_count, 1u)] = output;
}

WF_DEVICE void empty_list(const wf_launch &l)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        l.scratch->undecided_count = 0;
}

template <typename Reader>
WF_DEVICE void reduce_flat(const wf_launch &l)
{
    using state = typename Reader::state;
    const merger<state> merge{l.problem.recipe};
    empty_list(l);
    auto x = block_reduce(Reader::read_vectors(l.problem, (int)blockIdx.x, (int)gridDim.x), merge);
    if (gridDim.x > 1) {
        if (threadIdx.x == 0)
            store_partial(l, blockIdx.x, x);
        if (!arrives_last(&l.scratch->arrived, gridDim.x))
            return;
        x = block_reduce(
            gather<state>(l, (int)gridDim.x, (int)threadIdx.x, WF_BLOCK, [](int k) { return k; }),
            merge);
    }
    if (threadIdx.x == 0)
        emit_or_list<state>(l, 0, x);
}

/* Merges the threads that lie `l.group` apart. The results are in the first `l.group` threads. */
template <typename State>
WF_DEVICE auto merge_across(const wf_launch &l, int lane, typename State::partial x)
{
    __shared__ typename State::partial handed[WF_BLOCK / 2];
    const int column = (int)threadIdx.x - lane * l.group;
    for (int step = 1; step < l.lanes; step *= 2) {
        const int role = lane < l.lanes ? lane & (2 * step - 1) : -1;
        auto &slot = handed[role < 0 ? 0 : (lane & -2 * step) / 2 * l.group + column];
        __syncthreads();
        if (role == step)
            slot = x;
        __syncthreads();
        if (role == 0)
            x = State::merge(l.problem.recipe, x, slot);
    }
    return x;
}

template <typename Reader>
WF_DEVICE void reduce_axes(const wf_launch &l)
{
    using state = typename Reader::state;
    const wf_problem &p = l.problem;
    const int lane = l.across ? (int)threadIdx.x / l.group : lane_index() & (l.lanes - 1);
    const int column = l.across ? (int)threadIdx.x % l.group : lane_index() / l.lanes;
    const int teams = (int)gridDim.x * (l.across ? 1 : WF_BLOCK_WARPS);
    int64_t group = l.across ? (int)blockIdx.x : grid_warp_index();
    int split = 0;
    if (l.splits > 1) { /* then there is a team for every split of every group */
        empty_list(l);
        split = (int)group / (int)l.groups;
        group = split < l.splits ? (int)group % (int)l.groups : l.groups;
    }
    for (; group < l.groups; group += teams) {
        const int64_t output = group * l.group + column;
        const bool busy = output < p.outputs && lane < l.lanes;
        auto x = state::identity(p.recipe);
        if (busy)
            x = Reader::read(l, output, wf_range{p.first, p.first + p.length},
                             share{lane, l.lanes, split, l.splits});
        x = l.across ? merge_across<state>(l, lane, x)
                     : warp_reduce(x, merger<state>{p.recipe}, lockstep(l.lanes));
        if (l.splits == 1)
            emit_or_redo<state>(l, busy && lane == 0, output, x);
        else if (busy && lane == 0)
            store_partial(l, output * l.splits + split, x);
    }
}

/* The position of the n-th set bit, or -1. */
WF_DEVICE int nth_bit(unsigned bits, int n)
{
    for (; n > 0; n--)
        bits &= bits - 1;
    return __ffs((int)bits) - 1;
}

/* Each lane brings a range and gets its partial. Short ones are read by their own lanes, middling
 * ones by four lanes each, and long ones by the whole warp in turn. */
template <typename Reader>
WF_DEVICE auto read_ranges(const wf_launch &l, int64_t output, wf_range range)
{
    using state = typename Reader::state;
    constexpr int longest_for_one = 16, longest_for_four = 256;
    const int64_t length = range.end - range.begin;
    const int wanted = length <= longest_for_one ? 1 : length <= longest_for_four ? 4 : warp_size;
    auto mine = state::identity(l.problem.recipe);
    bool waiting = length > 0;
    for (unsigned left; (left = __ballot_sync(all_lanes, waiting));) {
        const int lanes = shuffle(wanted, __ffs((int)left) - 1);
        const unsigned alike = __ballot_sync(all_lanes, waiting && wanted == lanes);
        int source = lane_index(), turn = lane_index();
        int64_t its_output = output;
        wf_range its_range = range;
        if (lanes > 1) {
            source = nth_bit(alike, lanes == warp_size ? 0 : lane_index() / 4);
            turn = __popc(alike & ((1u << lane_index()) - 1)) * lanes;
            its_output = shuffle(output, max(source, 0));
            its_range = shuffle(range, max(source, 0));
        }
        auto x = state::identity(l.problem.recipe);
        if (source >= 0 && alike >> source & 1)
            x = Reader::read(l, its_output, its_range,
                             share{lane_index() & (lanes - 1), lanes, 0, 1});
        if (lanes > 1)
            x = shuffle(warp_reduce(x, merger<state>{l.problem.recipe}, lockstep(lanes)),
                        turn % warp_size);
        if (waiting && wanted == lanes && turn < warp_size) {
            mine = x;
            waiting = false;
        }
    }
    return mine;
}

/* A segment longer than a cell's weight, a power of two, is cut into pieces of that length from its
 * own start, so that each is a node of its tree. A piece belongs to the cell that it starts in, and
 * a cell starts at most one first piece and one later piece. */
WF_DEVICE int piece_slot(int first_cell, int piece)
{
    return 2 * (first_cell + piece) + (piece == 0);
}

template <typename Reader>
WF_DEVICE void reduce_segments(const wf_launch &l)
{
    using state = typename Reader::state;
    const int number = grid_warp_index();
    empty_list(l);
    if (number >= l.cells)
        return;
    const wf_cell cell = find_cell(l, number);
    if (lane_index() == 0)
        l.scratch->u.split.long_segment[number] = -1;
    __syncwarp();
    for (int64_t first = wf_greatest(cell.first - 1, 0); first < cell.end; first += warp_size) {
        const int64_t segment = first + lane_index();
        const bool starts_here = segment >= cell.first && segment < cell.end;
        wf_range range = segment < cell.end ? checked_range(l, segment) : wf_range{0, 0};
        const bool cut = range.end - range.begin > l.cell_weight;
        int piece = 0;
        if (segment < cell.first) {
            piece = number - (int)((range.begin + segment) >> wf_top_bit((uint64_t)l.cell_weight));
            range.begin = piece > 0 ? range.begin + piece * l.cell_weight : range.end;
        }
        range.end = wf_least(range.end, range.begin + l.cell_weight);
        const bool has_piece = cut && range.begin < range.end;
        const auto x = read_ranges<Reader>(l, segment, range);
        if (has_piece)
            store_partial(l, piece_slot(number - piece, piece), x);
        if (has_piece && starts_here)
            l.scratch->u.split.long_segment[number] = segment;
        emit_or_redo<state>(l, starts_here && !cut, segment, x);
    }
}

/* An output whose partials wait in scratch memory. */
struct split_output {
    int64_t output;
    int count;
};

/* Axes list every output; segments list one, or none, for each cell. */
WF_DEVICE split_output split_output_at(const wf_launch &l, int entry)
{
    const wf_problem &p = l.problem;
    if (!p.offsets)
        return split_output{entry, entry < p.outputs ? l.splits : 0};
    const int64_t segment = entry < l.cells ? l.scratch->u.split.long_segment[entry] : -1;
    if (segment < 0)
        return split_output{0, 0};
    const wf_range range = wf_range_of(&p, segment);
    return split_output{segment, (int)wf_least(wf_divide_up(range.end - range.begin, l.cell_weight),
                                               l.cells - entry)};
}

/* Each block takes one entry for each of its warps. A warp merges a short list of partials by
 * itself, and the block merges the long ones in turn. */
template <typename State>
WF_DEVICE void combine(const wf_launch &l)
{
    constexpr int most_for_a_warp = 4 * warp_size;
    __shared__ split_output entries[WF_BLOCK_WARPS];
    const merger<State> merge{l.problem.recipe};
    const auto entry_of = [](int warp) { return (int)(blockIdx.x + warp * gridDim.x); };
    const auto part = [&](int warp, int thread, int threads) {
        const int entry = entry_of(warp);
        return gather<State>(l, entries[warp].count, thread, threads, [&](int k) {
            return l.problem.offsets ? piece_slot(entry, k) : entry * l.splits + k;
        });
    };
    if (threadIdx.x < WF_BLOCK_WARPS)
        entries[threadIdx.x] = split_output_at(l, entry_of((int)threadIdx.x));
    __syncthreads();
    const split_output mine = entries[warp_index()];
    if (mine.count && mine.count <= most_for_a_warp) {
        const auto x = warp_reduce(part(warp_index(), lane_index(), warp_size), merge);
        if (lane_index() == 0)
            emit_or_list<State>(l, mine.output, x);
    }
    for (int warp = 0; warp < WF_BLOCK_WARPS; warp++) {
        if (entries[warp].count <= most_for_a_warp)
            continue;
        const auto x = block_reduce(part(warp, (int)threadIdx.x, WF_BLOCK), merge);
        if (threadIdx.x == 0)
            emit_or_list<State>(l, entries[warp].output, x);
    }
}

} // namespace wf

#endif
