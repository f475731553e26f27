/* The exact side of a chain of floating-point sums.
 *
 * In place, a tile's elements are gone once it is stored, so each tile leaves its exact total
 * behind: as the state in its link where that is exact, and otherwise as a record of limbs. Any
 * tile can then add up its exact prefix, as far back as a link or a record that holds one. Few need
 * to. Only records count terms, so with a carry every tile writes one.
 *
 * Within a block, an exact sum is a word for each thread, numbered as in a wf_accumulator. The
 * whole block calls each function here. */
#ifndef WF_KERNELS_SCAN_RECORDS_CUH
#define WF_KERNELS_SCAN_RECORDS_CUH

#include "backends/cuda/kernels/scan_chain.cuh"
#include "backends/cuda/kernels/scan_fixed.cuh"

namespace wf {

static_assert(WF_ACC_FIRST_LIMB + WF_SCAN_LIMBS < WF_BLOCK, "each word has a thread");

/* A link and its record take more words than this, so a launch has fewer tiles than would
 * overflow a block_accumulator with their elements, or with their records' limbs. */
constexpr int least_words_for_a_tile = WF_LINK_WORDS(true, sizeof(float)) + WF_RECORD_WORDS(0);
static_assert((int64_t)WF_SCAN_SCRATCH_WORDS / least_words_for_a_tile * tile<float>::size <=
                  block_accumulator::max_terms,
              "a look-back's counts must fit");

struct exact_room {
    basic_block_accumulator<8> terms;
    wf_accumulator collected;
    int passed[WF_BLOCK];
    int nearest, low, high;
    fixed_words settled;
};

WF_DEVICE exact_room &room()
{
    __shared__ exact_room shared;
    return shared;
}

WF_DEVICE bool holds_counter()
{
    return threadIdx.x - WF_ACC_COUNT < WF_SCAN_COUNTERS;
}

/* The number of this thread's limb, which may be out of range. */
WF_DEVICE int own_limb()
{
    return (int)threadIdx.x - WF_ACC_FIRST_LIMB;
}

WF_DEVICE void add_to_word(int word, int32_t amount)
{
    const unsigned sign = amount < 0 ? ~0u : 0;
    if (amount)
        room().terms.add_digits<1, 1>({{word, {((unsigned)amount ^ sign) - sign}, sign}});
}

static __device__ __noinline__ int64_t collect_terms()
{
    const bool has_word = threadIdx.x < WF_ACC_WORDS;
    if (has_word)
        room().collected.word[threadIdx.x] = 0;
    room().terms.collect(&room().collected);
    return has_word ? room().collected.word[threadIdx.x] : 0;
}

/* Carries words, each below 2^62, into a sum in shared memory that lasts until the next call. */
static __device__ __noinline__ fixed_span settle_words(int64_t word)
{
    exact_room &r = room();
    const fixed_sum sum = {{}, &r.settled};
    const int k = own_limb();
    const bool holds_limb = k >= 0 && k < WF_SCAN_LIMBS;
    const bool counted = __syncthreads_or(holds_counter() && word);
    if (threadIdx.x == 0) {
        r.low = sum.low;
        r.high = sum.high;
    }
    if (holds_counter())
        sum.counter((int)threadIdx.x) = word;
    for (;;) {
        const int carry = holds_limb ? (int)deposit(&sum.limb(k), word) : 0;
        r.passed[threadIdx.x] = carry;
        if (!__syncthreads_or(carry))
            break;
        if (holds_limb)
            word = (int64_t)sum.limb(k) + r.passed[threadIdx.x - 1];
        __syncthreads();
    }
    if (holds_limb && word) {
        atomicMin(&r.low, k);
        atomicMax(&r.high, k + 1);
    }
    __syncthreads();
    return fixed_span{r.low, r.high, counted};
}

WF_DEVICE fixed_sum settle(int64_t word)
{
    return fixed_sum{settle_words(word), &room().settled};
}

/* The last word of a link: which record was written last, and its limbs that may not be zero. */
struct record_note {
    uint8_t written, part, low, high;
};
static_assert(WF_SCAN_LIMBS <= UINT8_MAX, "a note numbers limbs with bytes");

struct record {
    volatile int64_t *counters;
    volatile int32_t *limb;

    WF_DEVICE record(const wf_launch &l, int number)
    {
        uint64_t *first =
            l.scratch->u.scan.word + l.scan.records + number * WF_RECORD_WORDS(l.scan.limbs);
        counters = (int64_t *)first;
        limb = (int32_t *)(first + WF_SCAN_COUNTERS) - l.scan.first_limb;
    }
};

/* A record is written once. Only a checkpoint has room for that of its prefix beside
 * its total's. */
WF_DEVICE bool is_checkpoint(const wf_launch &l, int step)
{
    return step >= 0 && step < l.scan.steps && (step + 1) % WF_STEPS_BETWEEN_CHECKPOINTS == 0;
}

/* Of a step of this block's chain. */
template <typename T>
WF_DEVICE record record_of(const wf_launch &l, int step, link_part part)
{
    if (part == tile_total || !is_checkpoint(l, step))
        return record(l, link<sum_op<T>>(l, step).number);
    return record(l, l.scan.first_checkpoint + step / WF_STEPS_BETWEEN_CHECKPOINTS * l.scan.chains +
                         this_tile().chain);
}

/* Writes the record of a step of this block's chain, and if asked, its link's state too. */
template <typename T>
__device__ __noinline__ void publish_exactly(const wf_launch &l, int step, link_part part,
                                             int64_t word, bool with_state)
{
    const link<sum_op<T>> to(l, step);
    const record r = record_of<T>(l, step, part);
    const fixed_sum sum = settle(word);
    if (holds_counter())
        r.counters[threadIdx.x - WF_ACC_COUNT] = word;
    else if (own_limb() >= sum.low && own_limb() < sum.high)
        r.limb[own_limb()] = sum.limb(own_limb());
    __syncthreads();
    if (threadIdx.x == 0) {
        const record_note note = {true, (uint8_t)part, (uint8_t)sum.low, (uint8_t)sum.high};
        uint32_t bits;
        memcpy(&bits, &note, sizeof bits);
        __threadfence();
        to.word(to.words - 1) = bits;
        if (with_state)
            to.publish(part, enclose<T>(sum));
    }
}

/* The exact prefix at the end of a step of this block's chain. */
template <typename T>
__device__ __noinline__ int64_t look_back_exactly(const wf_launch &l, int last_step)
{
    using op = sum_op<T>;
    const bool states_serve = !l.problem.bytes[WF_OPERAND_CARRY];
    __shared__ record_note of_prefix;
    if (threadIdx.x == 0)
        room().nearest = WF_BLOCK;
    room().terms.clear();
    for (;; last_step -= WF_BLOCK) {
        const int step = last_step - (int)threadIdx.x;
        const link<op> other(l, step);
        typename op::state known = {}, total, prefix;
        record_note note = {false, tile_prefix, 0, 0};
        while (other.exists(l, step)) {
            const uint32_t bits = (uint32_t)other.word(other.words - 1);
            const bool has_total = other.read(tile_total, &total);
            const bool has_prefix = other.read(tile_prefix, &prefix);
            memcpy(&note, &bits, sizeof note);
            if (states_serve && has_prefix && op::is_known(prefix)) {
                known = prefix;
                note = {false, tile_prefix, 0, 0};
                break;
            }
            if (note.written)
                break;
            if (states_serve && has_total && op::is_known(total)) {
                known = total;
                break;
            }
        }
        if (note.written)
            __threadfence();
        if (note.part == tile_prefix)
            atomicMin(&room().nearest, (int)threadIdx.x);
        __syncthreads();
        const int nearest = room().nearest;
        if ((int)threadIdx.x == nearest)
            of_prefix = note;
        if ((int)threadIdx.x <= nearest)
            op::for_each_part(known, [](double x) { room().terms.add(x); });
        if ((int)threadIdx.x < nearest && note.written) {
            const record r(l, other.number);
            int32_t counts[WF_SCAN_COUNTERS];
            for (int k = 0; k < WF_SCAN_COUNTERS; k++)
                counts[k] = (int32_t)r.counters[k];
#pragma unroll 1
            for (int first = note.low; first < note.high; first += 4) {
                int32_t limbs[4];
                for (int k = 0; k < 4; k++)
                    limbs[k] = first + k < note.high ? r.limb[first + k] : 0;
                for (int k = 0; k < 4; k++)
                    add_to_word(WF_ACC_FIRST_LIMB + first + k, limbs[k]);
            }
            for (int k = 0; k < WF_SCAN_COUNTERS; k++)
                add_to_word(WF_ACC_COUNT + k, counts[k]);
        }
        __syncthreads();
        if (nearest == WF_BLOCK)
            continue;

        /* A prefix's record may be long, and its counts large, so each thread takes its word. */
        const record r = record_of<T>(l, last_step - nearest, tile_prefix);
        int64_t word = 0;
        if (of_prefix.written && holds_counter())
            word = r.counters[threadIdx.x - WF_ACC_COUNT];
        else if (own_limb() >= of_prefix.low && own_limb() < of_prefix.high)
            word = r.limb[own_limb()];
        return word + collect_terms();
    }
}

/* Records the tile's total. That is the sum of `own` over the threads that are `included`, which is
 * that of their items from their last heads on, with the initial value if there is a head. `count`
 * is how many of this thread's were not skipped; only a tile with no head is asked for it. */
template <typename T>
__device__ __noinline__ void record_total(const wf_launch &l, link_part part, bool included,
                                          unsigned heads, interval own, int count)
{
    using op = sum_op<T>;
    auto &terms = room().terms;
    terms.clear();
    if (l.problem.bytes[WF_OPERAND_CARRY])
        add_to_word(WF_ACC_COUNT, count);
    if (included && own.is_exact()) {
        op::for_each_part(op::widen(own), [&](double x) { terms.add(x); });
    } else if (included) {
        constexpr int group = 4;
        const int first = last_head(heads);
        if (heads)
            terms.add(initial_of(op(l.problem.recipe), l.problem, typical_line(l.problem)));
#pragma unroll 1
        for (int at = tile<T>::items - group; at + group > first; at -= group) {
            T x[group];
            decltype(detail::digits_of(T())) digits[group];
            tile<T>::read(at, x);
#pragma unroll
            for (int k = 0; k < group; k++)
                digits[k] = detail::digits_of(at + k >= first ? x[k] : 0);
            terms.add_digits(digits);
        }
    }
    publish_exactly<T>(l, this_tile().step, part, collect_terms(), false);
}

} // namespace wf

#endif
