/* The steps of a scatter that follow its bounded pass, and the rounding of running sums. */
#include "backends/cuda/kernels/cell_cache.cuh"
#include "backends/cuda/kernels/strips.cuh"
#include "core/problem/cell_steps.h"

namespace wf {

/* A warp's room to round in. On a thread's stack, a launch would reserve as much for
 * all threads. */
template <int Sums, int Room>
struct desk {
    wf_accumulator acc[Sums];
    uint32_t room[Room];
};
using small_desk = desk<2, WF_MOMENTS_ROOM>;
using large_desk = desk<WF_MOST_SUMS, WF_WIDE_ROOM>; /* for statistics */
constexpr int large_desks = WF_BLOCK_WARPS * sizeof(small_desk) / sizeof(large_desk);

/* The whole warp calls this. Those lanes that have work do it one by one, on empty sums. */
template <typename Work>
WF_DEVICE void take_turns(bool has_work, wf_accumulator *acc, int sums, Work work)
{
    for (unsigned due = __ballot_sync(all_lanes, has_work); due; due &= due - 1) {
        for (int k = lane_index(); k < sums * WF_ACC_WORDS; k += warp_size)
            acc[k / WF_ACC_WORDS].word[k % WF_ACC_WORDS] = 0;
        __syncwarp();
        if (lane_index() == __ffs((int)due) - 1)
            work();
        __syncwarp();
    }
}

union settling_room {
    cell_cache<word_rule>::memory cache;
    small_desk small[WF_BLOCK_WARPS];
    large_desk large[large_desks];
};

/* Calls visit(item, there) in whole warps, for a block's share of `items`. */
template <typename Visit>
WF_DEVICE void for_share(unsigned share, int64_t items, Visit visit)
{
    for (int64_t item = (int64_t)share * WF_BLOCK + threadIdx.x; item - lane_index() < items;
         item += (int64_t)grid_thread_count())
        visit(item, item < items);
}

/* Returns whether there is none. */
WF_DEVICE bool report(const wf_launch &l, wf_fault fault)
{
    if (fault.kind && grid_thread_index() == 0)
        l.flags->fault[l.deferred] = fault;
    return !fault.kind;
}

WF_DEVICE void finish_cells(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    wf_table *table = p.scatter.table;
    const uint64_t bad_key = table->bad_key;
    unsigned long long undecided = 0;
    if (!report(l, {bad_key ? WF_FAULT_KEY : WF_FAULT_NONE, bad_key, p.scatter.end_key}))
        return;
    for_share(blockIdx.x, p.outputs, [&](int64_t output, bool there) {
        undecided += there && !wf_finish_cell(&p, output);
    });
    if (undecided)
        atomicAdd(detail::atomic_word(&table->undecided), undecided);
}

WF_DEVICE void read_out(const wf_launch &l)
{
    __shared__ desk<1, WF_SUM_ROOM> desks[WF_BLOCK_WARPS];
    auto &mine = desks[warp_index()];
    const wf_problem &p = l.problem;
    if (!report(l, wf_loss_of(&p.scatter.sums, p.scatter.sums.head->lost)))
        return;
    for_share(blockIdx.x, p.outputs, [&](int64_t output, bool there) {
        take_turns(there && !wf_read_out(&p, output), mine.acc, 1,
                   [&] { wf_read_out_exactly(&p, output, mine.acc, mine.room); });
    });
}

/* Calls take(cell, k, digits) for each term of sum k that goes to a cell which `wants` it. */
template <typename Wants, typename Take>
WF_DEVICE void read_terms(const wf_launch &l, unsigned share, Wants wants, Take take)
{
    const wf_problem &p = l.problem;
    binner bins;
    for_share(share, l.scatter.walk.strips, [&](int64_t number, bool there) {
        if (!there)
            return;
        read_positions<WF_OPERAND_CELLS>(l, number, bins, [&](int64_t offset, position at) {
            wf_cell *cell = (wf_cell *)(p.base[WF_OPERAND_CELLS] + offset);
            if (!wants(cell))
                return;
#pragma unroll 1
            for (int k = 0; k < wf_sums_of(&p.recipe); k++)
#pragma unroll 1
                for (int64_t j = 0; j < wf_products_of(&p.recipe, k); j++)
                    take(cell, k, wf_element_digits(&p, at.row, at.i, j, k));
        });
    });
}

/* The ends only grow, so one that has been seen far enough needs no atomic. */
WF_DEVICE void survey(const wf_launch &l, unsigned share)
{
    const auto extend = [](unsigned *end, unsigned to) {
        if (__ldcg(end) < to)
            atomicMax(end, to);
    };
    read_terms(
        l, share, [](const wf_cell *cell) { return (cell->tally & WF_UNDECIDED) != 0; },
        [&](wf_cell *cell, int k, wf_detail_digits d) {
            const wf_window more = wf_window_of(d);
            extend(&cell[k].exact.window.depth, more.depth);
            extend(&cell[k].exact.window.height, more.height);
        });
}

WF_DEVICE void place(const wf_problem &p, unsigned share, bool surveyed)
{
    for_share(share, p.outputs, [&](int64_t output, bool there) {
        wf_cell *cell = there ? (wf_cell *)wf_cell_of(&p, output) : nullptr;
        const int words =
            cell && cell->tally & WF_UNDECIDED ? (int)wf_measure_cell(&p, cell, surveyed) : 0;
        const int end = warp_inclusive_scan(words, [](int a, int b) { return a + b; });
        unsigned long long start = 0;
        if (lane_index() == warp_size - 1 && end)
            start = atomicAdd(detail::atomic_word(&p.scatter.table->placed_words), end);
        start = shuffle(start, warp_size - 1);
        if (words)
            wf_place_cell(&p, cell, (int64_t)start + end - words, words);
    });
}

/* Limbs in the cache would wrap unseen, so where they may, all go straight to the pool. */
WF_DEVICE void add_to_windows(const wf_launch &l, unsigned share, int64_t round,
                              cell_cache<word_rule>::memory &shared)
{
    const wf_problem &p = l.problem;
    const wf_scatter &s = p.scatter;
    const int64_t words = s.pool_words + wf_widest_cell(&p);
    cell_cache<word_rule> cache(shared, {WF_COMBINE_ADD}, s.pool, words,
                                words <= cell_cache<word_rule>::slots);
    int64_t start = 0;
    read_terms(
        l, share,
        [&](const wf_cell *cell) { return (start = wf_place_in_round(&p, cell, round)) >= 0; },
        [&](const wf_cell *cell, int k, wf_detail_digits d) {
            const int64_t at = wf_place_of_digits(&p, cell, start, k, &d);
#pragma unroll
            for (int i = 0; i < WF_DETAIL_PRODUCT_DIGITS; i++)
                if (d.digit[i] && s.wraps)
                    (void)detail::add_to_limb(s.pool + at + i, s.pool + words, d.digit[i]);
                else if (d.digit[i])
                    cache.add({at + i, (uint64_t)d.digit[i]});
        });
    cache.empty();
}

/* Outputs are dealt to warps in turn, so that even a few keep many busy. */
WF_DEVICE void round_windows(const wf_problem &p, unsigned share, int64_t round,
                             settling_room &shared)
{
    const bool large = p.recipe.state == WF_STATE_STATISTIC;
    const int desks = large ? large_desks : WF_BLOCK_WARPS, mine = warp_index();
    if (mine >= desks)
        return;
    wf_accumulator *acc = large ? shared.large[mine].acc : shared.small[mine].acc;
    uint32_t *room = large ? shared.large[mine].room : shared.small[mine].room;
    const int64_t warps = (int64_t)gridDim.x * desks;
    for (int64_t first = (int64_t)share * desks + mine; first < p.outputs;
         first += warps * warp_size) {
        const int64_t output = first + lane_index() * warps;
        const int64_t start =
            output < p.outputs
                ? wf_place_in_round(&p, (const wf_cell *)wf_cell_of(&p, output), round)
                : -1;
        take_turns(start >= 0, acc, wf_sums_of(&p.recipe),
                   [&] { wf_round_cell(&p, output, start, acc, room); });
    }
}

/* The whole block calls this, after a barrier. */
WF_DEVICE void take_step(const wf_launch &l, wf_step step, int64_t round, unsigned share,
                         bool surveyed)
{
    __shared__ settling_room shared;
    if (step == WF_STEP_SURVEY && surveyed)
        survey(l, share);
    else if (step == WF_STEP_PLACE)
        place(l.problem, share, surveyed);
    else if (step == WF_STEP_ADD)
        add_to_windows(l, share, round, shared.cache);
    else if (step == WF_STEP_ROUND)
        round_windows(l.problem, share, round, shared);
}

/* The whole block calls this. A step has a ticket for each block, though a block may take any
 * number of them. It waits only for tickets taken before its own, whose blocks are running, so
 * nothing depends on how many blocks are resident. */
WF_DEVICE uint64_t next_ticket(wf_table *table, bool has_done_one)
{
    __shared__ unsigned long long ticket;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        if (has_done_one)
            atomicAdd(detail::atomic_word(&table->tickets_done), 1);
        ticket = atomicAdd(detail::atomic_word(&table->tickets_taken), 1);
        while (*(volatile uint64_t *)&table->tickets_done < ticket - ticket % gridDim.x)
            __nanosleep(200);
        __threadfence();
    }
    __syncthreads();
    return ticket;
}

/* It is launched without asking, and usually finds nothing to do. */
WF_DEVICE void settle(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    wf_table *table = p.scatter.table;
    const uint64_t undecided = table->undecided;
    const bool whole = p.scatter.step == WF_STEP_SETTLE;
    if (!undecided)
        return;
    if (p.kind == WF_KIND_REDUCTION && grid_thread_index() == 0)
        l.flags->took_exact_pass = 1;
    for (bool again = false; whole || !again; again = true) {
        wf_step step = p.scatter.step;
        int64_t round = p.scatter.turn;
        unsigned share = blockIdx.x;
        if (whole) {
            const uint64_t ticket = next_ticket(table, again);
            const int64_t number = (int64_t)(ticket / gridDim.x);
            share = (unsigned)(ticket % gridDim.x);
            round = number / 2 - 1;
            step = round < 0    ? number ? WF_STEP_PLACE : WF_STEP_SURVEY
                   : number % 2 ? WF_STEP_ROUND
                                : WF_STEP_ADD;
            if (round >= 0 && round * p.scatter.pool_words >= (int64_t)table->placed_words)
                return;
        }
        take_step(l, step, round, share, wf_needs_survey(&p, undecided));
    }
}

} // namespace wf

WF_KERNEL(finish_cells, WF_SCATTER_BLOCKS, wf::finish_cells)
WF_KERNEL(read_out_cells, WF_SCATTER_BLOCKS, wf::read_out)
WF_KERNEL(settle_cells, WF_SETTLE_BLOCKS, wf::settle)
