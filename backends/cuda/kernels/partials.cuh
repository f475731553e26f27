/* What every kind of kernel does with partials: merge them, and park them in scratch memory. */
#ifndef WF_KERNELS_PARTIALS_CUH
#define WF_KERNELS_PARTIALS_CUH

#include "backends/cuda/kernels/kernel.cuh"

namespace wf {

/* A team is a warp or a block. The `lanes` threads that share an output lie `width` apart in it. */
struct formation {
    bool block;
    int width, lane, lanes;

    /* In a warp, the first of them. */
    WF_DEVICE int leader() const
    {
        return lane_index() - lane * width;
    }
};

/* The whole warp calls this. Each output's partial is left in its first lane. */
template <typename T, typename Merge>
WF_DEVICE T fold_lanes(formation f, T x, Merge merge)
{
#pragma unroll 1
    for (int step = 1; step < f.lanes; step *= 2)
        x = merge(x, shuffle_down(x, step * f.width, lockstep(warp_size)));
    return x;
}

template <typename State>
WF_DEVICE auto merge_in_warp(const wf_recipe &r, formation f, typename State::partial x)
{
    return fold_lanes(f, x, [&](const auto &a, const auto &b) { return State::merge(r, a, b); });
}

/* Likewise, for any team. */
template <typename State>
WF_DEVICE auto merge_lanes(const wf_recipe &r, formation f, typename State::partial x)
{
    __shared__ typename State::partial handed[WF_BLOCK / 2];
    if (!f.block)
        return merge_in_warp<State>(r, f, x);
#pragma unroll 1
    for (int step = 1; step < f.lanes; step *= 2) {
        const int role = (f.lane | step) < f.lanes ? f.lane & (2 * step - 1) : -1;
        const int slot = (int)threadIdx.x + ((f.lane & -2 * step) / 2 - f.lane) * f.width;
        __syncthreads();
        if (role == step)
            handed[slot] = x;
        __syncthreads();
        if (role == 0)
            x = State::merge(r, x, handed[slot]);
    }
    return x;
}

/* Whether a partial needs a wide slot of scratch memory, for which wf_choose_variant must allow. */
template <typename Partial>
constexpr bool is_wide = false;

template <typename Partial>
WF_DEVICE void store_partial(const wf_launch &l, int slot, const Partial &x)
{
    static_assert(sizeof x <= (is_wide<Partial> ? WF_WIDE_PARTIAL_BYTES : WF_PARTIAL_BYTES) &&
                      sizeof x % 8 == 0,
                  "a slot is whole words");
    uint64_t words[sizeof x / 8], *to = l.scratch->u.split.partials + slot * (sizeof x / 8);
    memcpy(words, &x, sizeof x);
#pragma unroll
    for (const uint64_t word : words)
        *to++ = word;
}

/* Another block may have written it during this launch, before this one's arrives_last. */
template <typename Partial>
WF_DEVICE Partial load_partial(const wf_launch &l, int slot)
{
    uint64_t words[sizeof(Partial) / 8];
    const uint64_t *from = l.scratch->u.split.partials + slot * (sizeof words / 8);
    Partial x;
#pragma unroll
    for (uint64_t &word : words)
        word = *from++;
    memcpy(&x, words, sizeof x);
    return x;
}

/* One lane's part of merging `count` partials, which lie `pitch` apart from slot `first` on. */
template <typename State>
WF_DEVICE auto gather(const wf_launch &l, int first, int pitch, int count, int lane, int lanes)
{
    using partial = typename State::partial;
    const auto load = [&](int k) { return load_partial<partial>(l, first + k * pitch); };
    if constexpr (State::ordered) {
        const int node = (int)wf_bit_ceil((count + lanes - 1) / lanes);
        const int mine = min(count - lane * node, node);
        first += lane * node * pitch;
#pragma unroll 1
        for (int step = 1; step < mine; step *= 2) /* in place, level by level */
#pragma unroll 1
            for (int k = 0; k + step < mine; k += 2 * step)
                store_partial(l, first + k * pitch,
                              State::merge(l.problem.recipe, load(k), load(k + step)));
        return mine > 0 ? load(0) : State::identity(l.problem.recipe);
    } else {
        partial x = State::identity(l.problem.recipe);
#pragma unroll 1
        for (int k = lane + lanes; k < count; k += lanes) /* so that only the first is waited for */
            prefetch_near(l.scratch->u.split.partials + (first + k * pitch) * (sizeof x / 8));
#pragma unroll 1
        for (int k = lane; k < count; k += lanes)
            x = State::merge(l.problem.recipe, x, load(k));
        return x;
    }
}

/* Whether this is the last of `teams` to get here; it then sees what the others wrote. The count
 * is left at zero. */
WF_DEVICE bool arrives_last(unsigned *arrived, unsigned teams, bool block = true)
{
    bool last = false;
    if (block)
        __syncthreads();
    __syncwarp();
    if ((block ? (int)threadIdx.x : lane_index()) == 0) {
        __threadfence();
        last = atomicInc(arrived, teams - 1) == teams - 1;
        __threadfence();
    }
    __syncwarp();
    return block ? __syncthreads_or(last) : __any_sync(all_lanes, last);
}

/* The flag lies across the bus, where a write for each output would take longer than the pass. The
 * first look is into the nearest cache, which the store brings up to date. */
WF_DEVICE void note_exact_pass(const wf_launch &l)
{
    if (l.scratch->noted_call == l.call)
        return;
    if (__ldcg(&l.scratch->noted_call) != l.call)
        l.flags->took_exact_pass = 1;
    l.scratch->noted_call = l.call;
}

/* An emit_plain (kinds.cuh), from store(out, q), which may decline one turn's result. */
template <int N, typename Store>
WF_DEVICE unsigned store_each(const wf_launch &l, char *out, unsigned due, Store store)
{
    unsigned declined = 0;
#pragma unroll
    for (int q = 0; q < N; q++, out += l.teams.step[WF_OPERAND_OUT])
        if (due & 1u << q && !store(out, q))
            declined |= 1u << q;
    return declined;
}

/* Likewise, for results that are all of one type. */
template <typename T, int N, typename Result>
WF_DEVICE unsigned store_all(const wf_launch &l, char *out, unsigned due, Result result)
{
    const auto results = make_several<N>([&](int q) { return (T)result(q); });
    return store_each<N>(l, out, due, [&](char *at, int q) {
        *(T *)at = results.of[q];
        return true;
    });
}

/* Emits the `due` ones of a thread's partials, the first of which is that of `output`. Returns
 * those that are undecided. */
template <typename State, int N>
WF_DEVICE unsigned emit_turns(const wf_launch &l, int64_t output, char *out,
                              several<typename State::partial, N> x, unsigned due)
{
    due = State::emit_plain(l, out, x, due);
#pragma unroll 1
    for (int q = 0; q < N && due >> q; q++) {
        if (due >> q & 1 && State::emit(l, output + q * l.teams.output_step, *x.of))
            due ^= 1u << q;
#pragma unroll
        for (int k = 1; k < N; k++)
            x.of[k - 1] = x.of[k];
    }
    return due;
}

/* Returns false if the result is undecided. */
template <typename State>
WF_DEVICE bool emit(const wf_launch &l, int64_t output, char *out, const typename State::partial &x)
{
    return !emit_turns<State, 1>(l, output, out, {x}, 1);
}

/* An undecided output that its team does not redo waits for the exact kernel, which has the whole
 * GPU. The list holds all that were split. A count past its end says that it overflowed. */
WF_DEVICE void list_undecided(const wf_launch &l, int64_t output)
{
    if (__ldcg(&l.scratch->undecided_count) > WF_MAX_PARTIALS)
        return;
    const unsigned entry = atomicAdd(&l.scratch->undecided_count, 1u);
    if (entry < WF_MAX_PARTIALS)
        l.scratch->undecided[entry] = output;
    if (!entry)
        l.flags->undecided = 1;
}

/* So a kernel that may list more also fills each with ones: a NaN that no result is. */
WF_DEVICE void mark_undecided(const wf_problem &p, int64_t output)
{
    auto *out = (uint16_t *)wf_output_at(&p, WF_OPERAND_OUT, output);
#pragma unroll 1
    for (int k = 0; k < p.bytes[WF_OPERAND_OUT] / 2; k++)
        out[k] = UINT16_MAX;
}

WF_DEVICE bool is_marked_undecided(const wf_problem &p, int64_t output)
{
    const auto *out = (const uint16_t *)wf_output_at(&p, WF_OPERAND_OUT, output);
    return out[p.bytes[WF_OPERAND_OUT] / 2 - 1] == UINT16_MAX;
}

} // namespace wf

#endif
