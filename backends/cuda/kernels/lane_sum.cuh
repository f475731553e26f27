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

/* Only the limbs that terms of type T, or their products, or doubles that hold sums of those,
 * can reach are cleared and read. */
template <typename T, bool Multiplies>
struct lane_sum {
    static constexpr int factors = Multiplies ? 2 : 1,
                         least =
                             sizeof(T) == 4 ? factors * -149 - WF_FRACTION_BITS : factors * -1074,
                         limit = factors * (sizeof(T) == 4 ? 128 : 1024) + 64;
    static constexpr int first =
                             WF_ACC_FIRST_LIMB + (least - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS,
                         end = WF_ACC_FIRST_LIMB + (limit - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS;
    static_assert(end <= WF_ACC_WORDS, "");

    int32_t *word; /* WF_ACC_WORDS of them */

    WF_DEVICE void clear() const
    {
#pragma unroll 4
        for (int k = first; k < end; k++)
            word[k] = 0;
    }

    /* A kernel has many places that call these, and one copy of each. */
    template <typename Term>
    static __device__ __noinline__ void add_values(lane_sum sum, several<Term, 4> x)
    {
        sum.assume_local();
#pragma unroll
        for (const Term term : x.of)
            if (term != 0)
                sum.add(detail::digits_of(term));
    }

    static __device__ __noinline__ void add_product(lane_sum sum, T x, T y)
    {
        sum.assume_local();
        sum.add(detail::digits_of(x, y));
    }

    /* The whole warp calls this. Each output's sum is left in its first lane. */
    WF_DEVICE void merge_lanes(formation f) const
    {
        int64_t carry = 0;
#pragma unroll 1
        for (int k = first; k < end && f.lanes > 1; k++) {
            int64_t total = word[k];
            if (!__any_sync(all_lanes, total || carry))
                continue;
#pragma unroll 1
            for (int step = 1; step < f.lanes; step *= 2)
                total += shuffle_down(total, step * f.width, lockstep(warp_size));
            carry = keep(k, total + carry);
        }
    }

    /* The leading limbs, lifted if they are too small for doubles. The next gives the sign of all
     * the rest, so the sum is at neither end unless they are equal. */
    WF_DEVICE interval leading(bool *lifted) const
    {
        constexpr int limbs = 5, least_unlifted = -800,
                      greatest = WF_EXPONENT_BIAS - WF_ACC_LIMB_BITS;
        interval s = {0, 0, 0};
        int k = highest_below(end);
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
        k = highest_below(last);
        if (k >= first)
            s.widen(word[k] < 0 ? -unit : 0, word[k] < 0 ? 0 : unit);
        return s;
    }

    WF_DEVICE void copy_to(wf_accumulator *acc) const
    {
#pragma unroll 1
        for (int k = 0; k < WF_ACC_WORDS; k++)
            acc->word[k] = k >= first && k < end ? word[k] : k == WF_ACC_WEIGHT;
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

    template <int Count>
    WF_DEVICE void add(const detail::digits<Count> &d) const
    {
        int carry = 0, k = d.first;
#pragma unroll
        for (const int64_t digit : d.digit)
            carry = keep(k, (d.sign ? -digit : digit) + word[k] + carry), k++;
#pragma unroll 1
        for (; carry && k < end; k++)
            carry = keep(k, (int64_t)word[k] + carry);
    }

    WF_DEVICE int highest_below(int k) const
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
template <typename T, bool Multiplies>
struct held_lane_sum {
    using limbs = lane_sum<T, Multiplies>;

    limbs sum; /* with no words, it ignores the terms */
    held_sum held = {};

    WF_DEVICE void flush()
    {
        const several<double, 4> parts = {held.terms.high, held.terms.down, held.residuals.high,
                                          held.residuals.down};
        if (parts.of[0] != 0 || parts.of[1] != 0 || parts.of[2] != 0 || parts.of[3] != 0)
            limbs::add_values(sum, parts);
        held = held_sum();
    }

    WF_DEVICE void add_values(const T (&x)[4])
    {
        if (!holds([&](held_sum &next) {
                next.template add_values<double>({x[0], x[1], x[2], x[3]});
            }))
            limbs::add_values(sum, several<T, 4>{x[0], x[1], x[2], x[3]});
    }

    template <int N>
    WF_DEVICE void add_products(const T (&x)[N], const T (&y)[N])
    {
        if (holds([&](held_sum &next) { next.add_products(x, y); }))
            return;
#pragma unroll
        for (int k = 0; k < N; k++)
            if (x[k] != 0 && y[k] != 0)
                limbs::add_product(sum, x[k], y[k]);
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
