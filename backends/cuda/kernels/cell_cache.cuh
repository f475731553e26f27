/* Adding to cells that all threads share (core/problem/cell.h), through a block's cache of them.
 *
 * A Rule has a `cell` of some `words`, in which all zeros is nothing. It merges one cell into
 * another in registers, and into words `pitch` apart by atomics. */
#ifndef WF_KERNELS_CELL_CACHE_CUH
#define WF_KERNELS_CELL_CACHE_CUH

#include "backends/cuda/kernels/kernel.cuh"
#include "core/problem/cell.h"

namespace wf {

/* Each addition to `high` or `low` returns what it found there, so the thread knows exactly what it
 * dropped, and passes that on. Once all have finished, the words are a ball of all the terms, in
 * whatever order they came. `error` takes at most one rounding for each merge. */
template <int Sums>
struct ball_rule {
    using cell = several<wf_cell, Sums>;
    static constexpr int words = sizeof(cell) / sizeof(uint64_t);

    static WF_DEVICE double add_exactly(uint64_t *word, double x)
    {
        return x == 0 ? 0 : detail::residual_of(atomicAdd((double *)word, x), x);
    }

    /* Adds a finite term to a ball's words, from `high` on or from `low` on. */
    static WF_DEVICE void add(uint64_t *word, int pitch, bool to_low, double x)
    {
        x = add_exactly(word + (1 + to_low) * pitch, x);
        x = to_low ? x : add_exactly(word + 2 * pitch, x);
        if (x != 0)
            atomicAdd((double *)(word + 3 * pitch), fabs(x));
    }

    WF_DEVICE void merge(cell &into, const cell &other) const
    {
#pragma unroll
        for (int k = 0; k < Sums; k++)
            wf_cell_merge(&into.of[k], &other.of[k]);
    }

    WF_DEVICE void merge(uint64_t *word, int pitch, const cell &other) const
    {
        const uint64_t tally = other.of[0].tally;
        if (tally & WF_DETAIL_COUNT)
            atomicAdd(detail::atomic_word(word), tally & WF_DETAIL_COUNT);
        if (tally & WF_DETAIL_MARKS)
            atomicOr(detail::atomic_word(word), tally & WF_DETAIL_MARKS);
#pragma unroll
        for (int k = 0; k < Sums; k++, word += pitch * words / Sums) {
            wf_ball rest = {0, other.of[k].ball.low, other.of[k].ball.error};
            wf_ball_add_low(&rest, add_exactly(word + pitch, other.of[k].ball.high));
            rest.error += fabs(add_exactly(word + 2 * pitch, rest.low));
            if (rest.error != 0)
                atomicAdd((double *)(word + 3 * pitch), rest.error);
        }
    }
};

static_assert(offsetof(wf_cell, ball) == sizeof(uint64_t) && ball_rule<1>::words == 4,
              "a cell's words are its tally, and its ball's high, low and error");

struct word_rule {
    using cell = uint64_t;
    static constexpr int words = 1;
    wf_combine how;

    WF_DEVICE void merge(cell &into, cell other) const
    {
        into = wf_combine_cells(how, into, other);
    }

    WF_DEVICE void merge(uint64_t *word, int, cell other) const
    {
        unsigned long long *at = detail::atomic_word(word), found = 0, expected;
        if (!other)
            return;
        switch (how) {
        case WF_COMBINE_ADD:
            atomicAdd(at, other);
            break;
        case WF_COMBINE_AND: /* of inverted words */
        case WF_COMBINE_OR:
            atomicOr(at, other);
            break;
        case WF_COMBINE_XOR:
            atomicXor(at, other);
            break;
        case WF_COMBINE_MAX:
            atomicMax(at, other);
            break;
        case WF_COMBINE_MULTIPLY:
            do {
                expected = found;
                found = atomicCAS(at, expected, wf_combine_cells(how, expected, other));
            } while (found != expected);
        }
    }
};

/* A cell on its way to the one with this index, or nothing if that is negative. */
template <typename Rule>
struct addend {
    int64_t index = -1;
    typename Rule::cell cell = {};

    /* The whole warp calls this. Of neighbouring lanes with one index, the first takes all. */
    WF_DEVICE void join_neighbours(const Rule &rule)
    {
        const int lane = lane_index();
        const bool leads = shuffle_up(index, 1) != index || index < 0 || lane == 0;
        const unsigned later_leaders = __ballot_sync(all_lanes, leads) >> lane >> 1;
        const int reach = later_leaders ? __ffs((int)later_leaders) : warp_size - lane;
#pragma unroll 1
        for (int step = 1; __any_sync(all_lanes, step < reach); step *= 2) {
            const typename Rule::cell other = shuffle_down(cell, step);
            if (step < reach)
                rule.merge(cell, other);
        }
        index = leads ? index : -1;
    }
};

/* Direct-mapped. The first cell to come to a slot keeps it, which is apt to be a hot one, and
 * others go to global memory. A cell has several slots, for different lanes, so that they do not
 * queue. */
template <typename Rule>
class cell_cache {
public:
    static constexpr int slots = WF_CACHE_WORDS / Rule::words < WF_MOST_CACHE_SLOTS
                                     ? WF_CACHE_WORDS / Rule::words
                                     : WF_MOST_CACHE_SLOTS;
    static_assert(slots % WF_BLOCK == 0, "whole warps empty the cache");

    struct memory {
        uint64_t word[Rule::words][slots];
        unsigned tag[slots]; /* one more than the index of the slot's cell, or zero */
    };

    /* The whole block constructs together, for `count` cells. They must fit if it `holds_all`. */
    WF_DEVICE cell_cache(memory &shared, Rule rule, void *cells, int64_t count, bool holds_all)
        : m(shared), rule(rule), global((uint64_t *)cells), holds_all(holds_all),
          replicas(holds_all ? min(1 << wf_top_bit(slots / (unsigned)count), (int)WF_BLOCK)
                             : WF_HOT_REPLICAS)
    {
        for (int slot = (int)threadIdx.x; slot < slots; slot += WF_BLOCK) {
            m.tag[slot] = holds_all && slot / replicas < count ? slot / replicas + 1 : 0;
#pragma unroll
            for (int k = 0; k < Rule::words; k++)
                m.word[k][slot] = 0;
        }
        __syncthreads();
    }

    /* If the cell has a slot or can claim one, calls add(word, pitch) on that and returns true. */
    template <typename Add>
    WF_DEVICE bool takes(int64_t index, Add add)
    {
        const unsigned slot = ((unsigned)index * replicas + (threadIdx.x & (replicas - 1))) % slots;
        if (!holds_all && !claims(slot, index))
            return false;
        add(&m.word[0][slot], slots);
        return true;
    }

    WF_DEVICE uint64_t *global_cell(int64_t index) const
    {
        return global + index * Rule::words;
    }

    WF_DEVICE void add(const addend<Rule> &a)
    {
        const auto merge = [&](uint64_t *word, int pitch) { rule.merge(word, pitch, a.cell); };
        if (a.index >= 0 && !takes(a.index, merge))
            merge(global_cell(a.index), 1);
    }

    /* Whether each lane of a warp has its own slot for every cell. */
    WF_DEVICE bool parts_lanes() const
    {
        return replicas >= warp_size;
    }

    /* The whole block calls this, once. */
    WF_DEVICE void empty()
    {
        __syncthreads();
#pragma unroll 1
        for (int slot = (int)threadIdx.x; slot < slots; slot += WF_BLOCK) {
            const auto words = make_several<Rule::words>([&](int k) { return m.word[k][slot]; });
            addend<Rule> a;
            a.index = (int64_t)m.tag[slot] - 1;
            memcpy(&a.cell, &words, sizeof words);
            a.join_neighbours(rule);
            if (a.index >= 0)
                rule.merge(global_cell(a.index), 1, a.cell);
        }
    }

private:
    memory &m;
    const Rule rule;
    uint64_t *const global;
    const bool holds_all;
    const int replicas;

    WF_DEVICE bool claims(unsigned slot, int64_t index)
    {
        if (index >= UINT32_MAX)
            return false;
        const unsigned tag = (unsigned)index + 1, found = atomicCAS(&m.tag[slot], 0, tag);
        return !found || found == tag;
    }
};

} // namespace wf

#endif
