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
#define WF_STRIDED_KERNELS(name, ...)                                                              \
    WF_KERNEL(axes_##name, WF_GENERAL_RESIDENT_BLOCKS, wf::reduce_axes<__VA_ARGS__>)               \
    WF_KERNEL(segments_##name, WF_GENERAL_RESIDENT_BLOCKS, wf::reduce_segments<__VA_ARGS__>)
#define WF_TYPED_KERNELS(name, ...)                                                                \
    WF_KERNEL(flat_##name, WF_RESIDENT_BLOCKS, wf::reduce_flat<__VA_ARGS__>)                       \
    WF_STRIDED_KERNELS(name, __VA_ARGS__)
#define WF_ANY_KERNELS(name, ...)                                                                  \
    WF_KERNEL(combine_##name, 1, wf::combine<__VA_ARGS__::state>)                                  \
    WF_STRIDED_KERNELS(name, __VA_ARGS__)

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
#pragma unroll 2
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

template <typename State>
__device__ __noinline__ void emit_with_care(const wf_launch &l, bool holds, int64_t output,
                                            typename State::partial x)
{
    const bool undecided = holds && !State::emit(l.problem, output, x);
    for (unsigned left = __ballot_sync(all_lanes, undecided); left; left &= left - 1)
        State::redo(l, shuffle(output, __ffs((int)left) - 1));
}

/* The whole warp calls this. Lanes that hold a whole output emit it; the warp redoes any that the
 * bound leaves undecided. Only the commonest case is inline, to leave the registers to the loads.
 */
template <typename State>
WF_DEVICE void emit_or_redo(const wf_launch &l, bool holds, int64_t output,
                            const typename State::partial &x)
{
    if constexpr (State::may_be_undecided) {
        holds = holds && !State::emit_if_plain(l.problem, output, x);
        if (__any_sync(all_lanes, holds))
            emit_with_care<State>(l, holds, output, x);
    } else if (holds) {
        State::emit(l.problem, output, x);
    }
}

/* A long output that is undecided waits for the exact kernel, which has the whole GPU. */
template <typename State>
WF_DEVICE void emit_or_list(const wf_launch &l, int64_t output, const typename State::partial &x)
{
    if (State::emit(l.problem, output, x))
        return;
    l.scratch->undecided[atomicAdd(&l.scratch->undecided_count, 1u)] = output;
    l.notes->undecided = 1;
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
    if (threadIdx.x > 0)
        return;
    emit_or_list<state>(l, 0, x);
    if (l.waits_next) {
        __threadfence_system();
        *(volatile int *)&l.notes->finished = 1;
    }
}

/* Merges the threads that lie `l.group` apart. The results are in the first `l.group` threads. */
template <typename State>
WF_DEVICE auto merge_across(const wf_launch &l, int lane, typename State::partial x)
{
    __shared__ typename State::partial handed[WF_BLOCK / 2];
    const int column = (int)threadIdx.x - lane * l.group;
#pragma unroll 1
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

/* A kernel that serves one way round only has fewer registers to find. */
enum class lying { either, along, across };

template <typename Reader, lying Way = lying::either>
WF_DEVICE void reduce_axes(const wf_launch &l)
{
    const bool across = Way == lying::either ? l.across : Way == lying::across;
    using state = typename Reader::state;
    const wf_problem &p = l.problem;
    const int lane = across ? (int)threadIdx.x / l.group : lane_index() & (l.lanes - 1);
    const int column = across ? (int)threadIdx.x % l.group : lane_index() / l.lanes;
    const int teams = (int)gridDim.x * (across ? 1 : WF_BLOCK_WARPS);
    int64_t group = across ? (int)blockIdx.x : grid_warp_index();
    int split = 0;
    if (l.splits > 1) { /* then there is a team for every split of every group */
        empty_list(l);
        split = (int)group / (int)l.groups;
        group = split < l.splits ? (int)group % (int)l.groups : l.groups;
    }
#pragma unroll 1
    for (; group < l.groups; group += teams) {
        const int64_t output = group * l.group + column;
        const bool busy = output < p.outputs && lane < l.lanes;
        auto x = state::identity(p.recipe);
        if (busy)
            x = Reader::read(l, output, wf_range{p.first, p.first + p.length},
                             share{lane, l.lanes, split, l.splits});
        x = across ? merge_across<state>(l, lane, x)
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
#pragma unroll 1
    for (; n > 0; n--)
        bits &= bits - 1;
    return __ffs((int)bits) - 1;
}

/* Lane k brings a range of output first + k, and gets its partial. Short ranges are read by their
 * own lanes, middling ones by four lanes each, and long ones by the whole warp in turn. They wait
 * in shared memory, and so do the partials, which leaves the registers to the loads. */
template <typename Reader>
WF_DEVICE auto read_ranges(const wf_launch &l, int64_t first, wf_range range)
{
    using state = typename Reader::state;
    constexpr int longest_for_one = 16, longest_for_four = 256;
    union slot {
        wf_range range;
        typename state::partial partial;
    };
    __shared__ slot all[WF_BLOCK_WARPS][warp_size];
    slot *slots = all[warp_index()];
    const int64_t length = range.end - range.begin;
    int wanted = length <= longest_for_one ? 1 : length <= longest_for_four ? 4 : warp_size;
    slots[lane_index()].range = range;
#pragma unroll 1
    for (unsigned left = all_lanes; left; left = __ballot_sync(all_lanes, wanted)) {
        __syncwarp();
        const int lanes = shuffle(wanted, __ffs((int)left) - 1);
        const unsigned alike = __ballot_sync(all_lanes, wanted == lanes);
        const int source =
            lanes == 1 ? lane_index() : nth_bit(alike, lanes == 4 ? lane_index() / 4 : 0);
        const int lane = lane_index() & (lanes - 1);
        const bool busy = source >= 0 && alike >> source & 1;
        if (wanted == lanes && __popc(alike & ((1u << lane_index()) - 1)) * lanes < warp_size)
            wanted = 0;
        auto x = state::identity(l.problem.recipe);
        range = busy ? slots[source].range : wf_range{0, 0};
        if (range.begin < range.end)
            x = Reader::read(l, first + source, range, share{lane, lanes, 0, 1});
        x = warp_reduce(x, merger<state>{l.problem.recipe}, lockstep(lanes));
        __syncwarp();
        if (busy && lane == 0)
            slots[source].partial = x;
    }
    __syncwarp();
    return slots[lane_index()].partial;
}

/* A segment that runs far out of its first cell is cut into pieces, one for each cell. The cuts
 * fall at the cells' edges, which shares the work evenly. A product's must be nodes of its tree, so
 * they count from its own start, and the cells' weight is a power of two. */
struct cuts {
    int first_cell, pieces;
    int64_t origin; /* piece k starts k weights after this position */
};

WF_DEVICE cuts cuts_of(const wf_launch &l, int64_t segment, wf_range range)
{
    const bool ordered = l.problem.recipe.state == WF_STATE_PRODUCT;
    if (range.end - range.begin <= l.longest_uncut)
        return cuts{0, 1, range.begin};
    const int cell = (int)((uint64_t)(range.begin + segment) / (uint64_t)l.cell_weight);
    const int64_t origin = ordered ? range.begin : cell * l.cell_weight - segment;
    return cuts{cell, (int)((uint64_t)(range.end - origin - 1) / (uint64_t)l.cell_weight) + 1,
                origin};
}

/* A cell holds at most one first piece and one later piece. */
WF_DEVICE int piece_slot(int first_cell, int piece)
{
    return 2 * (first_cell + piece) + (piece == 0);
}

/* What falls to a cell of a segment. Its slot is -1 if that is all of it, or none. */
struct piece {
    wf_range range;
    int slot;
};

WF_DEVICE piece piece_of(const wf_launch &l, int cell, int64_t segment, bool starts_here)
{
    const wf_range range = checked_range(l, segment);
    const cuts c = cuts_of(l, segment, range);
    const int number = cell - c.first_cell;
    if (c.pieces == 1)
        return piece{starts_here ? range : wf_range{0, 0}, -1};
    if (number < 0 || number >= c.pieces)
        return piece{{0, 0}, -1};
    const int64_t from = c.origin + number * l.cell_weight;
    return piece{{wf_greatest(from, range.begin), wf_least(from + l.cell_weight, range.end)},
                 piece_slot(c.first_cell, number)};
}

template <typename Reader>
WF_DEVICE void reduce_segments(const wf_launch &l)
{
    const int number = grid_warp_index();
    empty_list(l);
    if (number >= l.cells)
        return;
    const wf_cell cell = find_cell(l, number);
    if (lane_index() == 0)
        l.scratch->u.split.long_segment[number] = -1;
    /* The first lane of the first round has the segment that began before this cell, if any. */
    bool starts_here = lane_index() > 0;
#pragma unroll 1
    for (int64_t first = cell.first - 1; first < cell.end; first += warp_size, starts_here = true) {
        const int64_t segment = first + lane_index();
        const bool exists = segment >= 0 && segment < cell.end;
        const piece mine = exists ? piece_of(l, number, segment, starts_here) : piece{{0, 0}, -1};
        const auto x = read_ranges<Reader>(l, first, mine.range);
        if (mine.slot >= 0)
            store_partial(l, mine.slot, x);
        if (mine.slot >= 0 && starts_here)
            l.scratch->u.split.long_segment[number] = segment;
        emit_or_redo<typename Reader::state>(l, exists && starts_here && mine.slot < 0, segment, x);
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
    return split_output{segment,
                        min(cuts_of(l, segment, wf_range_of(&p, segment)).pieces, l.cells - entry)};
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
#pragma unroll 1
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
