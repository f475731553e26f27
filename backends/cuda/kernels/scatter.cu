/* The bounded pass of a scatter, and the step that adds straight to running sums.
 *
 * A run of one key is added up in registers, by each thread along its strip and then across the
 * warp. Only then does it cost atomics, in the block's cache if that has the cell. */
#include "backends/cuda/kernels/cell_cache.cuh"
#include "backends/cuda/kernels/strips.cuh"

namespace wf {

/* An Op has a `rule`, finds the index of the cell that a term goes to, and adds the term to one. */
template <int Sums>
struct ball_op {
    using rule = ball_rule<Sums>;
    const wf_problem &p;

    WF_DEVICE rule make_rule() const
    {
        return {};
    }

    /* A statistic takes a turn for each of its sums. */
    WF_DEVICE int64_t index_of(int64_t offset, position) const
    {
        return (int64_t)((uint64_t)offset / sizeof(typename rule::cell)) + p.scatter.turn;
    }

    WF_DEVICE void add(typename rule::cell &cell, position at) const
    {
        cell.of[0].tally += wf_counts_terms(&p) && !p.scatter.turn;
        if constexpr (Sums > 1) {
            const double x = wf_element_value(&p, at.row, at.i);
            wf_cell_add(&cell.of[0], x);
            wf_ball_add_product(&cell.of[1].ball, x, x);
        } else {
            wf_cell_add_element(&cell.of[0], &p, at.row, at.i, (int)p.scatter.turn);
        }
    }
};

/* The cache's cells are single words. A turn finds one word of each of the problem's cells, among
 * the positions that have the words before it. */
struct word_op {
    using rule = word_rule;
    const wf_problem &p;
    uint64_t found = 0;

    WF_DEVICE rule make_rule() const
    {
        return {p.recipe.state == WF_STATE_EXTREME ? WF_COMBINE_MAX : p.recipe.combine};
    }

    WF_DEVICE int64_t index_of(int64_t offset, position at)
    {
        const uint64_t *cell = (const uint64_t *)(p.base[WF_OPERAND_CELLS] + offset);
        uint64_t word[WF_MOST_CELL_WORDS] = {};
        wf_element_words(&p, at.row, at.i, word);
        found = word[0];
#pragma unroll
        for (int k = 1; k < WF_MOST_CELL_WORDS && k <= p.scatter.turn; k++) {
            if (cell[k - 1] != found)
                return -1;
            found = word[k];
        }
        return (int64_t)((uint64_t)offset / sizeof *cell) + p.scatter.turn;
    }

    WF_DEVICE void add(uint64_t &cell, position) const
    {
        make_rule().merge(cell, found);
    }
};

/* Calls read(number, bins, cache, &run) in whole warps, for each strip and for some past
 * the last. */
template <typename Rule, typename Read>
WF_DEVICE void scatter_strips(const wf_launch &l, Rule rule, bool few, Read read)
{
    __shared__ typename cell_cache<Rule>::memory shared;
    const wf_problem &p = l.problem;
    binner bins;
    cell_cache<Rule> cache(shared, rule, p.base[WF_OPERAND_CELLS],
                           l.scatter.cell_words / Rule::words, few);
    for (int64_t number = (int64_t)grid_thread_index();
         number - lane_index() < l.scatter.walk.strips; number += (int64_t)grid_thread_count()) {
        addend<Rule> run;
        read(number, bins, cache, &run);
        if (__any_sync(all_lanes, run.index >= 0)) {
            run.join_neighbours(rule);
            cache.add(run);
        }
    }
    bins.report(p);
    cache.empty();
}

/* Ends the run unless it has this index. Returns its cell. */
template <typename Rule>
WF_DEVICE auto &run_at(int64_t index, cell_cache<Rule> &cache, addend<Rule> *run)
{
    if (index != run->index) {
        cache.add(*run);
        *run = {index, {}};
    }
    return run->cell;
}

template <typename Op>
WF_DEVICE void scatter_positions(const wf_launch &l)
{
    Op op = {l.problem};
    const bool few = l.scatter.cell_words / Op::rule::words <= cell_cache<typename Op::rule>::slots;
    scatter_strips(
        l, op.make_rule(), few, [&](int64_t number, binner &bins, auto &cache, auto *run) {
            if (number < l.scatter.walk.strips)
                read_positions<WF_OPERAND_CELLS>(l, number, bins, [&](int64_t offset, position at) {
                    const int64_t index = op.index_of(offset, at);
                    if (index >= 0)
                        op.add(run_at(index, cache, run), at);
                });
        });
}

using sum_cache = cell_cache<ball_rule<1>>;

/* The whole warp calls this, with a finite term for a cell in global memory, or else zero.
 *
 * There an atomic costs the same for one word of a sector as for two. A double's last bits would
 * fall through to `low` in a second one, so a neighbouring lane takes them there in the first. */
WF_DEVICE void add_in_pairs(const sum_cache &cache, int index, double x)
{
    const bool odd = lane_index() & 1;
    const double lead = wf_double_of(wf_bits_of(x) >> WF_TRAILING_BITS << WF_TRAILING_BITS);
    const double own = odd ? x - lead : lead, handed = shuffle_xor(odd ? lead : x - lead, 1);
    const int other = shuffle_xor(index, 1);
    ball_rule<1>::add(cache.global_cell(odd ? other : index), 1, odd, odd ? handed : own);
    __syncwarp();
    ball_rule<1>::add(cache.global_cell(odd ? index : other), 1, odd, odd ? own : handed);
}

/* The whole warp calls this, with a finite term, or else a negative index. */
template <bool Few, typename T>
WF_DEVICE void add_alone(sum_cache &cache, int index, T x, bool counts)
{
    const auto add = [&](uint64_t *word, int pitch, T term) {
        if (counts)
            atomicAdd(detail::atomic_word(word), 1);
        ball_rule<1>::add(word, pitch, false, term);
    };
    const bool missed =
        index >= 0 && !cache.takes(index, [&](uint64_t *word, int pitch) { add(word, pitch, x); });
    if (missed)
        add(cache.global_cell(index), 1, sizeof(T) == 4 ? x : 0);
    if (!Few && sizeof(T) == 8 && __any_sync(all_lanes, missed))
        add_in_pairs(cache, index, missed ? x : 0);
}

/* The whole warp calls this. Runs are added up first if they would queue, and only they can take
 * terms that are not finite. */
template <typename T>
WF_DEVICE bool needs_runs(const sum_cache &cache, const binned_values<T> &v)
{
    const int *index = v.index.of;
    const bool repeats =
        index[0] >= 0 && index[0] == index[1] && index[WF_BATCH - 2] == index[WF_BATCH - 1];
    T zeros = 0;
#pragma unroll
    for (const T x : v.x.of)
        zeros = fma(x, T(0), zeros);
    return __any_sync(all_lanes, zeros != 0) ||
           (!cache.parts_lanes() &&
            __popc(__ballot_sync(all_lanes, repeats)) >= WF_LANES_WITH_RUNS);
}

static_assert(sum_cache::slots == WF_FEW_CELLS, "the host knows which cells the cache holds");

template <typename T, bool Few>
WF_DEVICE void scatter_values(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    const wf_walk &walk = l.scatter.walk;
    const bool counts = wf_counts_terms(&p);
    scatter_strips(
        l, ball_rule<1>(), Few, [&](int64_t number, binner &bins, auto &cache, auto *run) {
            wf_strip s = wf_strip_at(&p, &walk, number,
                                     WF_HAS_X | WF_HAS_MASK | WF_HAS_KEYS | 1u << WF_OPERAND_CELLS);
            s.length = number < walk.strips ? s.length : 0;
#pragma unroll 1
            for (int first = 0; first < walk.length; first += WF_BATCH) {
                const binned_values<T> v({p, s, first}, bins);
                if (!needs_runs(cache, v)) {
#pragma unroll
                    for (int k = 0; k < WF_BATCH; k++)
                        add_alone<Few>(cache, v.index.of[k], v.x.of[k], counts);
                    continue;
                }
#pragma unroll
                for (int k = 0; k < WF_BATCH; k++) {
                    if (v.index.of[k] < 0)
                        continue;
                    wf_cell *cell = run_at(v.index.of[k], cache, run).of;
                    cell->tally += counts;
                    wf_cell_add(cell, v.x.of[k]);
                }
            }
        });
}

/* Counts a term for the running sum at this offset, and returns its number. A deposit's strip is
 * one position, and no other has its sum. */
WF_DEVICE size_t count_deposit(const wf_problem &p, int64_t offset)
{
    const size_t i = wf_running_index(&p, p.base[WF_OPERAND_OUT] + offset);
    if (p.scatter.sums.counted)
        atomicAdd(detail::atomic_word(p.scatter.sums.tally + i), 1);
    return i;
}

WF_DEVICE void deposit_positions(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    binner bins;
    for (int64_t number = (int64_t)grid_thread_index(); number < l.scatter.walk.strips;
         number += (int64_t)grid_thread_count())
        read_positions<WF_OPERAND_OUT>(l, number, bins, [&](int64_t offset, position at) {
            const wf_factors f = wf_element_factors(&p, at.row, at.i, 0);
            const size_t i = count_deposit(p, offset);
            if (p.recipe.term == WF_TERM_VALUE)
                detail::add_to_parts<false>(p.scatter.sums, i, f.a);
            else
                detail::add_product_to_parts<false>(p.scatter.sums, i, f.a, f.b);
        });
}

template <typename T>
WF_DEVICE void deposit_values(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    for (int64_t number = (int64_t)grid_thread_index(); number < l.scatter.walk.strips;
         number += (int64_t)grid_thread_count()) {
        const wf_strip s =
            wf_strip_at(&p, &l.scatter.walk, number, WF_HAS_X | WF_HAS_MASK | WF_HAS_OUT);
        const double x = *(const T *)(p.base[WF_OPERAND_X] + s.offset[WF_OPERAND_X]);
        const wf_type mask = p.recipe.stored[WF_STORED_MASK];
        if ((p.recipe.skip_nan && x != x) ||
            (mask && !wf_mask_keeps(p.base[WF_OPERAND_MASK] + s.offset[WF_OPERAND_MASK], mask)))
            continue;
        detail::add_to_parts<false>(p.scatter.sums, count_deposit(p, s.offset[WF_OPERAND_OUT]),
                                    p.recipe.absolute ? fabs(x) : x);
    }
}

} // namespace wf

WF_KERNEL(scatter_few_cells_f32, WF_SCATTER_BLOCKS, wf::scatter_values<float, true>)
WF_KERNEL(scatter_few_cells_f64, WF_SCATTER_BLOCKS, wf::scatter_values<double, true>)
WF_KERNEL(scatter_terms_f32, WF_MANY_CELLS_BLOCKS, wf::scatter_values<float, false>)
WF_KERNEL(scatter_terms_f64, WF_MANY_CELLS_BLOCKS, wf::scatter_values<double, false>)
WF_KERNEL(scatter_terms_any, WF_SCATTER_BLOCKS, wf::scatter_positions<wf::ball_op<1>>)
WF_KERNEL(scatter_moment_terms, WF_SCATTER_BLOCKS, wf::scatter_positions<wf::ball_op<2>>)
WF_KERNEL(scatter_word_terms, WF_SCATTER_BLOCKS, wf::scatter_positions<wf::word_op>)
WF_KERNEL(deposit_terms_f32, WF_SCATTER_BLOCKS, wf::deposit_values<float>)
WF_KERNEL(deposit_terms_f64, WF_SCATTER_BLOCKS, wf::deposit_values<double>)
WF_KERNEL(deposit_terms_any, WF_SCATTER_BLOCKS, wf::deposit_positions)
