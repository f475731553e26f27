/* An exact sum of finite terms that one thread keeps to itself, in local memory.
 *
 * It has a wf_accumulator's limbs, each kept in [-2^31, 2^31) by carrying at once. So it has room
 * for any number of terms, a carry seldom goes far, and the highest limb that is not zero outweighs
 * all below it. */
#ifndef WF_KERNELS_LANE_SUM_CUH
#define WF_KERNELS_LANE_SUM_CUH

#include "backends/cuda/kernels/bounded_sum.cuh"
#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/thread_sum.cuh"

namespace wf {

/* Only a window of limbs is ever cleared and read. It grows by whole steps to take in each term,
 * with two limbs above for carries. */
struct lane_sum {
    static constexpr int step = 4, carries = 2, words = WF_ACC_WORDS + 1;
    static constexpr int highest_first =
        WF_ACC_FIRST_LIMB +
        (2 * (WF_EXPONENT_BIAS - WF_FRACTION_BITS) - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS;
    static_assert(words % step == 0 && WF_ACC_FIRST_LIMB >= step &&
                      highest_first + decltype(detail::digits_of(1.0, 1.0))::count + carries <=
                          words,
                  "the widest window fits, above the words that describe it");

    struct window {
        int low, high;
    };

    int32_t *word; /* the first two hold the window */

    WF_DEVICE void clear() const
    {
        word[0] = words, word[1] = 0;
    }

    /* A kernel has many places that call these, and one copy of each. */
    template <typename Term>
    static __device__ __noinline__ void add_values(lane_sum sum, several<Term, 4> x)
    {
        sum.assume_local();
        window own = {sum.word[0], sum.word[1]};
#pragma unroll
        for (const Term term : x.of)
            if (term != 0)
                sum.add(detail::digits_of(term), &own);
    }

    template <typename T>
    static __device__ __noinline__ void add_product(lane_sum sum, T x, T y)
    {
        sum.assume_local();
        window own = {sum.word[0], sum.word[1]};
        sum.add(detail::digits_of(x, y), &own);
    }

    /* The whole warp calls this. Each output's sum is left in its first lane. */
    WF_DEVICE void merge_lanes(formation f) const
    {
        if (f.lanes == 1)
            return;
        const window own = {word[0], word[1]};
        window all = own;
#pragma unroll
        for (int other = 1; other < warp_size; other *= 2)
            all = joined(all, shuffle_xor(all, other));
        int64_t carry = 0;
#pragma unroll 1
        for (int k = all.low; k < all.high; k += step) {
            const bool inside = k >= own.low && k < own.high;
            const auto total = fold_lanes(
                f, make_several<step>([&](int j) -> int64_t { return inside ? word[k + j] : 0; }),
                [](const auto &a, const auto &b) {
                    return make_several<step>([&](int j) { return a.of[j] + b.of[j]; });
                });
#pragma unroll
            for (int j = 0; j < step && f.lane == 0; j++)
                carry = keep(k + j, total.of[j] + carry);
        }
        if (f.lane == 0)
            word[0] = all.low, word[1] = all.high;
    }

    /* The leading limbs, lifted if they are too small for doubles. The next gives the sign of all
     * the rest, so the sum is at neither end unless they are equal. */
    WF_DEVICE interval leading(bool *lifted) const
    {
        constexpr int limbs = 5, least_unlifted = -800,
                      greatest = WF_EXPONENT_BIAS - WF_ACC_LIMB_BITS;
        interval s = {0, 0, 0};
        const int first = word[0];
        int k = highest_between(first, word[1]);
        int exponent = WF_ACC_LOW_EXPONENT + (k - WF_ACC_FIRST_LIMB) * WF_ACC_LIMB_BITS;
        *lifted = k >= first && exponent < least_unlifted;
        exponent += *lifted ? 2 * lift_bits : 0;
        if (k < first || exponent > greatest)
            return k < first ? s : interval{0, -wf_infinity(), wf_infinity()};
        double unit = wf_power_of_two(exponent);
        const int last = max(k - limbs + 1, first);
#pragma unroll 1
        for (s.add(word[k] * unit); k > last; s.add(word[k] * unit))
            k--, unit *= wf_power_of_two(-WF_ACC_LIMB_BITS);
        k = highest_between(first, last);
        if (k >= first)
            s.widen(word[k] < 0 ? -unit : 0, word[k] < 0 ? 0 : unit);
        return s;
    }

    WF_DEVICE void copy_to(wf_accumulator *acc) const
    {
#pragma unroll 1
        for (int k = 0; k < WF_ACC_WORDS; k++)
            acc->word[k] = k >= word[0] && k < word[1] ? word[k] : k == WF_ACC_WEIGHT;
    }

private:
    /* Lets a function that is not inlined use local memory's own instructions. */
    WF_DEVICE void assume_local() const
    {
#ifdef __CUDA_ARCH__
        __builtin_assume(__isLocal(word));
#endif
    }

    /* Returns the carry. */
    WF_DEVICE int keep(int k, int64_t total) const
    {
        word[k] = (int32_t)total;
        return (int)((total - (int32_t)total) >> WF_ACC_LIMB_BITS);
    }

    static WF_DEVICE window joined(window a, window b)
    {
        return window{min(a.low, b.low), max(a.high, b.high)};
    }

    WF_DEVICE window widened(window own, window wanted) const
    {
        const window all = joined(own, {wanted.low & -step, (wanted.high + step - 1) & -step});
#pragma unroll 1
        for (int k = all.low; k < all.high; k += step) {
#pragma unroll
            for (int j = 0; j < step && (k < own.low || k >= own.high); j++)
                word[k + j] = 0;
        }
        word[0] = all.low, word[1] = all.high;
        return all;
    }

    /* The window holds the sum, so a carry ends within it. */
    template <int Count>
    WF_DEVICE void add(const detail::digits<Count> &d, window *own) const
    {
        if (d.first < own->low || d.first + Count + carries > own->high)
            *own = widened(*own, {d.first, d.first + Count + carries});
        const auto old = make_several<Count>([&](int j) { return word[d.first + j]; });
        int carry = 0, k = d.first;
#pragma unroll
        for (int j = 0; j < Count; j++)
            carry = keep(k++, (d.sign ? -(int64_t)d.digit[j] : d.digit[j]) + old.of[j] + carry);
#pragma unroll 1
        for (; carry; k++)
            carry = keep(k, (int64_t)word[k] + carry);
    }

    /* Returns less than `first` if all are zero. */
    WF_DEVICE int highest_between(int first, int k) const
    {
#pragma unroll 1
        while (k - 4 >= first && !(word[k - 1] | word[k - 2] | word[k - 3] | word[k - 4]))
            k -= 4;
#pragma unroll 1
        while (k > first && !word[k - 1])
            k--;
        return k - 1;
    }
};

/* A lane_sum behind registers, which hold runs of terms of like size. */
template <typename T>
struct held_lane_sum {
    lane_sum sum; /* with no words, it ignores the terms */
    held_sum held = {};

    WF_DEVICE void flush()
    {
        const several<double, 4> parts = {held.terms.high, held.terms.down, held.residuals.high,
                                          held.residuals.down};
        if (parts.of[0] != 0 || parts.of[1] != 0 || parts.of[2] != 0 || parts.of[3] != 0)
            lane_sum::add_values(sum, parts);
        held = held_sum();
    }

    WF_DEVICE void add_values(const T (&x)[4])
    {
        if (!holds([&](held_sum &next) {
                next.template add_values<double>({x[0], x[1], x[2], x[3]});
            }))
            lane_sum::add_values(sum, several<T, 4>{x[0], x[1], x[2], x[3]});
    }

    template <int N>
    WF_DEVICE void add_products(const T (&x)[N], const T (&y)[N])
    {
        if (holds([&](held_sum &next) { next.add_products(x, y); }))
            return;
#pragma unroll
        for (int k = 0; k < N; k++)
            if (x[k] != 0 && y[k] != 0)
                lane_sum::add_product(sum, x[k], y[k]);
    }

    WF_DEVICE void add_product(T x, T y)
    {
        add_products<1>({x}, {y});
    }

private:
    template <typename Add>
    WF_DEVICE bool holds(Add add)
    {
        if (!sum.word)
            return true;
        held_sum next = held;
        add(next);
        if (next.is_exact())
            held = next;
        else
            flush();
        return next.is_exact();
    }
};

} // namespace wf

#endif
