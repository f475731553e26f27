/* The exact pass over long outputs: those that the bounded pass listed as undecided, or all of them
 * if the problem wants partials. It is launched without asking, since the host may not wait, and
 * usually finds nothing to do. The grid's blocks are shared evenly among the outputs. */
#ifndef WF_KERNELS_EXACT_CUH
#define WF_KERNELS_EXACT_CUH

#include "backends/cuda/kernels/kinds.cuh"
#include "backends/cuda/kernels/sum_reader.cuh"

#define WF_SUM_KERNELS(kernels, name, ...)                                                         \
    kernels(name, wf::sum_reader<__VA_ARGS__>)                                                     \
        WF_KERNEL(exact_##name, WF_EXACT_RESIDENT_BLOCKS, wf::reduce_exactly<__VA_ARGS__>)

namespace wf {

using block_superacc = basic_block_accumulator<warp_size>;

template <int Sums>
struct block_sums {
    wf_accumulator acc[Sums];

    template <typename Visit>
    WF_DEVICE void for_each_word(Visit visit)
    {
        for (int k = (int)threadIdx.x; k < Sums * WF_ACC_WORDS; k += WF_BLOCK)
            visit(acc[k / WF_ACC_WORDS].word[k % WF_ACC_WORDS], k / WF_ACC_WORDS, k % WF_ACC_WORDS);
    }
};

/* The whole block calls this. A partial may lie across the bus, so all threads fetch it. */
template <int Sums>
__device__ __noinline__ void finish_exactly(const wf_launch &l, int64_t output,
                                            block_sums<Sums> &total)
{
    __shared__ block_sums<Sums> held;
    __shared__ uint32_t room[room_for<Sums>];
    const wf_problem &p = l.problem;
    wf_accumulator *out = (wf_accumulator *)wf_output_at(&p, WF_OPERAND_OUT, output);
    if (p.kind == WF_KIND_PARTIALS)
        held.for_each_word([&](int64_t &word, int sum, int k) { word = out[sum].word[k]; });
    __syncthreads();
    if (p.kind == WF_KIND_PARTIALS && threadIdx.x < Sums) {
        wf_detail_merge(&held.acc[threadIdx.x], &total.acc[threadIdx.x], 1);
    } else if (p.kind == WF_KIND_ESTIMATES && threadIdx.x == 0) {
        wf_emit_extracted(&p, output, total.acc, room);
    } else if (threadIdx.x == 0) {
        wf_emit_rounded(&p, output, total.acc, room, Sums > 1);
        if (l.listed)
            note_exact_pass(l);
    }
    __syncthreads();
    if (p.kind == WF_KIND_PARTIALS)
        held.for_each_word([&](int64_t &word, int sum, int k) { out[sum].word[k] = word; });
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

/* Inlined spills are twice as quick, but take long to compile, so only dense sums get them. */
template <typename Terms>
WF_DEVICE int64_t read_portion(block_superacc *superacc, const wf_launch &l, int64_t output,
                               wf_range run, wf_range rows, wf_range products, int team, int teams)
{
    using dense_sum = tile_sum<block_superacc, Terms::sums == 1>;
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
        return Terms::template read<WF_EXACT_TILE_BYTES>(sum, l, at, s, products).of[0];
    });
}

/* Each term in a thread's registers leaves them as at most four. */
static_assert(4 * (int64_t)WF_TERMS_AT_ONCE <= block_superacc::max_terms, "a portion must fit");

/* Sets `total` to this block's share of an output, which it reads in portions that the
 * superaccumulators have room for. */
template <typename Terms>
WF_DEVICE void read_exactly(block_sums<Terms::sums> &total, const wf_launch &l, int64_t output,
                            int team, int teams)
{
    __shared__ block_superacc superacc[Terms::sums];
    const wf_range run = run_of(l, output);
    const int64_t products = wf_element_products(&l.problem.recipe);
    const int64_t some_products = wf_imin(products, WF_TERMS_AT_ONCE);
    const int64_t some_run =
        wf_imin(wf_imax(run.end - run.begin, 1), WF_TERMS_AT_ONCE / (int)some_products);
    const int64_t some_rows = WF_TERMS_AT_ONCE / (int)(some_products * some_run);
    total.for_each_word([](int64_t &word, int, int) { word = 0; });
#pragma unroll 1
    for (int64_t j = 0, i = run.begin, row = 0; row < l.rows;) {
        const wf_range part = {i, wf_imin(i + some_run, run.end)};
        const wf_range rows = {row, wf_imin(row + some_rows, l.rows)};
#pragma unroll
        for (int k = 0; k < Terms::sums; k++)
            superacc[k].clear();
        int64_t count = read_portion<Terms>(superacc, l, output, part, rows,
                                            wf_range{j, j + some_products}, team, teams);
        count = block_reduce(count, [](int64_t a, int64_t b) { return a + b; });
        if (threadIdx.x == 0)
            total.acc->word[WF_ACC_COUNT] += count;
        if (threadIdx.x < Terms::sums && total.acc[threadIdx.x].word[WF_ACC_WEIGHT])
            wf_detail_carry(&total.acc[threadIdx.x]);
        for (int k = 0; k < Terms::sums; k++)
            superacc[k].collect(&total.acc[k]);
        j = j + some_products < products ? j + some_products : 0;
        i = j ? i : part.end < run.end ? part.end : run.begin;
        row = j || i > run.begin ? row : rows.end;
    }
}

template <typename Terms>
WF_DEVICE void reduce_exactly(const wf_launch &l)
{
    __shared__ block_sums<Terms::sums> total;
    const bool listed = l.listed;
    const int64_t outputs = listed ? l.scratch->undecided_count : l.problem.outputs;
    if (!outputs)
        return;
    const int teams = outputs < gridDim.x ? (int)(gridDim.x / (unsigned)outputs) : 1;
    for (int64_t unit = blockIdx.x; unit < outputs * teams; unit += gridDim.x) {
        const int64_t entry = teams > 1 ? (int)unit % (int)outputs : unit;
        const int64_t output = listed ? l.scratch->undecided[entry] : entry;
        read_exactly<Terms>(total, l, output, teams > 1 ? (int)unit / (int)outputs : 0, teams);
        if (teams > 1) {
            wf_joint_sum *joint = &l.scratch->joint[entry];
            total.for_each_word([&](int64_t &word, int sum, int k) {
                detail::add_atomically(&joint->acc[sum].word[k], word);
            });
            if (!arrives_last(&joint->arrived, (unsigned)teams))
                break;
            total.for_each_word([&](int64_t &word, int sum, int k) {
                word = __ldcg(&joint->acc[sum].word[k]);
                joint->acc[sum].word[k] = 0;
            });
        }
        finish_exactly(l, output, total);
    }
    if (listed && arrives_last(&l.scratch->arrived, gridDim.x) && threadIdx.x == 0)
        l.scratch->undecided_count = 0;
}

} // namespace wf

#endif
