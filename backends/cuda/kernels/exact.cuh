/* The exact pass over long outputs: those that the bounded pass listed as undecided, or all of them
 * if the problem wants partials. It is launched without asking, since the host may not wait, and
 * usually finds nothing to do. The grid's blocks are shared evenly among the outputs. */
#ifndef WF_KERNELS_EXACT_CUH
#define WF_KERNELS_EXACT_CUH

#include "backends/cuda/kernels/kinds.cuh"
#include "backends/cuda/kernels/retry.cuh"

#define WF_SUM_KERNELS(kernels, name, ...)                                                         \
    kernels(name, wf::sum_reader<__VA_ARGS__>)                                                     \
        WF_KERNEL(exact_##name, WF_EXACT_RESIDENT_BLOCKS, wf::reduce_exactly<__VA_ARGS__>)

namespace wf {

using block_superacc = basic_block_accumulator<warp_size>;

/* Terms that are read one sum at a time may have any number. */
template <typename Terms>
constexpr int most_sums = Terms::has_vectors ? Terms::sums : WF_MOST_SUMS;

template <int Most>
WF_DEVICE int sums_of(const wf_launch &l)
{
    return Most == WF_MOST_SUMS ? wf_sums_of(&l.problem.recipe) : Most;
}

/* The whole block calls this. */
template <typename Visit>
WF_DEVICE void for_each_word(wf_accumulator *acc, int sums, Visit visit)
{
    for (int k = (int)threadIdx.x; k < sums * WF_ACC_WORDS; k += WF_BLOCK)
        visit(acc[k / WF_ACC_WORDS].word[k % WF_ACC_WORDS], k / WF_ACC_WORDS, k % WF_ACC_WORDS);
}

/* The whole block calls this. A partial may lie across the bus, so all threads fetch it. */
template <int Most>
__device__ __noinline__ void finish_exactly(const wf_launch &l, int64_t output,
                                            wf_accumulator *total)
{
    __shared__ wf_accumulator held[Most];
    __shared__ uint32_t room[room_for<Most>];
    const wf_problem &p = l.problem;
    const int sums = sums_of<Most>(l);
    wf_accumulator *out = (wf_accumulator *)wf_output_at(&p, WF_OPERAND_OUT, output);
    if (p.kind == WF_KIND_PARTIALS)
        for_each_word(held, sums, [&](int64_t &word, int sum, int k) { word = out[sum].word[k]; });
    __syncthreads();
    if (p.kind == WF_KIND_PARTIALS) {
        if ((int)threadIdx.x < sums)
            wf_detail_merge(&held[threadIdx.x], &total[threadIdx.x], 1);
    } else if (p.kind == WF_KIND_ESTIMATES && threadIdx.x == 0) {
        wf_emit_extracted(&p, output, total, room);
    } else if (threadIdx.x == 0) {
        emit_rounded<Most>(p, output, total, room);
        if (l.listed)
            note_exact_pass(l);
    }
    __syncthreads();
    if (p.kind == WF_KIND_PARTIALS)
        for_each_word(held, sums, [&](int64_t &word, int sum, int k) { out[sum].word[k] = word; });
}

/* Gives read(sum) a thread's sums, and empties them into the superaccumulators afterwards. */
template <typename Sum, int Sums, typename Read>
WF_DEVICE int64_t read_through(block_superacc *superacc, Read read)
{
    Sum sum[Sums];
#pragma unroll
    for (int k = 0; k < Sums; k++)
        sum[k].superacc = &superacc[k];
    const int64_t count = read(sum);
#pragma unroll
    for (int k = 0; k < Sums; k++)
        sum[k].flush();
    return count;
}

/* Inlined spills are twice as quick, but take long to compile, so only dense sums of floats and
 * doubles get them. */
template <typename Terms>
WF_DEVICE int64_t read_portion(block_superacc *superacc, const wf_launch &l, int64_t output,
                               wf_range run, wf_range rows, some_products products, int team,
                               int teams)
{
    using dense_sum =
        tile_sum<block_superacc, Terms::sums == 1 && sizeof(typename Terms::bits) >= 4>;
    using other_sum = std::conditional_t<Terms::has_vectors, tile_sum<block_superacc, false>,
                                         thread_sum<block_superacc>>;
    const place at = place_of(l.problem, output);
    if constexpr (Terms::has_vectors)
        if (wf_is_vectorizable(&l.problem, output))
            return read_through<dense_sum, Terms::sums>(superacc, [&](dense_sum *sum) {
                return Terms::template read_vectors<WF_EXACT_TILE_BYTES>(sum, l, at, run, team,
                                                                         teams);
            });
    /* Rows may be short, so each warp is a team. */
    const share s = share_of(l, run, rows, lane_index(), warp_size,
                             team * WF_BLOCK_WARPS + warp_index(), teams * WF_BLOCK_WARPS);
    return read_through<other_sum, Terms::sums>(superacc, [&](other_sum *sum) {
        return Terms::template read<WF_EXACT_TILE_BYTES>(sum, l, at, s, products);
    });
}

/* Each term in a thread's registers leaves them as at most four. */
static_assert(4 * (int64_t)WF_TERMS_AT_ONCE <= block_superacc::max_terms, "a portion must fit");

/* Sets `total` to this block's share of an output's sums, from number `first` on. It reads them in
 * portions that the superaccumulators have room for. */
template <typename Terms>
WF_DEVICE void read_exactly(wf_accumulator *total, const wf_launch &l, int64_t output, int first,
                            int team, int teams)
{
    __shared__ block_superacc superacc[Terms::sums];
    const wf_range run = run_of(l, output);
    const int64_t products = Terms::has_vectors ? 1 : wf_products_of(&l.problem.recipe, first);
    const int64_t at_once = wf_imin(products, WF_TERMS_AT_ONCE);
    const int64_t some_run =
        wf_imin(wf_imax(run.end - run.begin, 1), WF_TERMS_AT_ONCE / (int)at_once);
    const int64_t some_rows = WF_TERMS_AT_ONCE / (int)(at_once * some_run);
    for_each_word(total, Terms::sums, [](int64_t &word, int, int) { word = 0; });
#pragma unroll 1
    for (int64_t j = 0, i = run.begin, row = 0; row < l.rows;) {
        const wf_range part = {i, wf_imin(i + some_run, run.end)};
        const wf_range rows = {row, wf_imin(row + some_rows, l.rows)};
#pragma unroll
        for (int k = 0; k < Terms::sums; k++)
            superacc[k].clear();
        int64_t count = read_portion<Terms>(superacc, l, output, part, rows,
                                            some_products{first, {j, j + at_once}}, team, teams);
        count = block_reduce(count, [](int64_t a, int64_t b) { return a + b; });
        if (threadIdx.x == 0)
            total->word[WF_ACC_COUNT] += count;
        if (threadIdx.x < Terms::sums && total[threadIdx.x].word[WF_ACC_WEIGHT])
            wf_detail_carry(&total[threadIdx.x]);
        for (int k = 0; k < Terms::sums; k++)
            superacc[k].collect(&total[k]);
        j = j + at_once < products ? j + at_once : 0;
        i = j ? i : part.end < run.end ? part.end : run.begin;
        row = j || i > run.begin ? row : rows.end;
    }
}

/* The whole block calls this, as one of `teams` that share the output and use joint sums from
 * number `joint` on. */
template <typename Terms>
WF_DEVICE void reduce_output(const wf_launch &l, int64_t output, int team, int teams, int64_t joint)
{
    constexpr int most = most_sums<Terms>;
    __shared__ wf_accumulator total[most];
    const int sums = sums_of<most>(l);
#pragma unroll 1
    for (int k = 0; k < sums; k += Terms::sums)
        read_exactly<Terms>(total + k, l, output, k, team, teams);
    if (teams > 1) {
        wf_joint_sum *joints = &l.scratch->joint[joint];
        for_each_word(total, sums, [&](int64_t &word, int sum, int k) {
            detail::add_atomically(&joints[sum / 2].acc[sum % 2].word[k], word);
        });
        if (!arrives_last(&joints->arrived, (unsigned)teams))
            return;
        for_each_word(total, sums, [&](int64_t &word, int sum, int k) {
            word = __ldcg(&joints[sum / 2].acc[sum % 2].word[k]);
            joints[sum / 2].acc[sum % 2].word[k] = 0;
        });
    }
    finish_exactly<most>(l, output, total);
}

WF_DEVICE bool is_due(const wf_launch &l, int64_t output)
{
    return !l.marked || is_marked_undecided(l.problem, output);
}

/* The whole block calls this. It retries what is undecided among the `entries` of the list, or the
 * outputs if that overflowed, from `first` on. Returns how many it leaves in the queue. */
WF_DEVICE unsigned retry_some(const wf_launch &l, int64_t first, int64_t entries, bool overflowed,
                              int64_t *queue)
{
    __shared__ unsigned queued;
    const int64_t entry = first + threadIdx.x / l.retry_lanes;
    const int64_t output = overflowed || entry >= entries ? entry : l.scratch->undecided[entry];
    const bool busy = entry < entries && is_due(l, output);
    if (!__syncthreads_or(busy))
        return 0;
    if (threadIdx.x == 0) {
        queued = 0;
        note_exact_pass(l);
    }
    __syncthreads();
    if (__any_sync(all_lanes, busy) && !retry(l, l.retry_lanes, busy, output) && busy &&
        threadIdx.x % l.retry_lanes == 0)
        queue[atomicAdd(&queued, 1u)] = output;
    __syncthreads();
    return queued;
}

template <typename Terms>
WF_DEVICE void reduce_exactly(const wf_launch &l)
{
    constexpr bool may_retry = !Terms::has_vectors;
    __shared__ int64_t queue[may_retry ? WF_BLOCK : 1];
    const unsigned listed = l.listed ? l.scratch->undecided_count : 0;
    const bool overflowed = may_retry && listed > WF_MAX_PARTIALS;
    const bool retries = overflowed || (may_retry && listed > gridDim.x);
    const int64_t outputs = l.listed && !overflowed ? listed : l.problem.outputs;
    if (!outputs)
        return;
    const int joints = (sums_of<most_sums<Terms>>(l) + 1) / 2;
    const int teams = !retries && outputs < gridDim.x && outputs * joints <= WF_MAX_JOINTS
                          ? (int)(gridDim.x / (unsigned)outputs)
                          : 1;
    const int64_t each = retries ? WF_BLOCK / l.retry_lanes : 1;
    for (int64_t unit = blockIdx.x * each; unit < outputs * teams; unit += gridDim.x * each) {
        const int64_t entry = teams > 1 ? (int)unit % (int)outputs : unit;
        const int64_t output = l.listed && !retries ? l.scratch->undecided[entry] : entry;
        unsigned count = 1;
        if constexpr (may_retry)
            count = retries ? retry_some(l, entry, outputs, overflowed, queue) : is_due(l, output);
#pragma unroll 1
        for (unsigned k = 0; k < count; k++)
            reduce_output<Terms>(l, retries ? queue[k] : output,
                                 teams > 1 ? (int)unit / (int)outputs : 0, teams, entry * joints);
    }
    if (l.listed && arrives_last(&l.scratch->arrived, gridDim.x) && threadIdx.x == 0)
        l.scratch->undecided_count = 0;
}

} // namespace wf

#endif
