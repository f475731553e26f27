/* An exact sum for one thread, which is cheap to round after every term.
 *
 * It has the limbs of a wf_accumulator, always carried into [-2^31, 2^31). The limbs below any one
 * then add up to less than one of its units, with the sign of the highest that is not zero. So the
 * top three limbs, which hold over 62 bits, and the sign of the next decide a rounding. */
#ifndef WF_KERNELS_SCAN_FIXED_CUH
#define WF_KERNELS_SCAN_FIXED_CUH

#include "backends/cuda/kernels/scan_sums.cuh"
#include "core/problem/line.h"

namespace wf {

/* Keeps the low bits of a value in a limb, and returns the carry. */
WF_DEVICE int64_t deposit(int32_t *limb, int64_t value)
{
    const int32_t kept = (int32_t)value;
    *limb = kept;
    return (value >> WF_ACC_LIMB_BITS) + (kept < 0);
}

WF_DEVICE int exponent_of_limb(int k)
{
    return WF_ACC_LOW_EXPONENT + k * WF_ACC_LIMB_BITS;
}

/* Only the limbs that the scan can reach (wf_scan_geometry) are set, and a margin below them for
 * the zeros that end a term and that a rounding reads. */
struct fixed_words {
    static constexpr int margin = 3;
    int64_t counters[WF_SCAN_COUNTERS];
    int32_t limbs[margin + WF_SCAN_LIMBS];
};

/* Limbs below `low` are zero, and `high` is just above the highest that is not. */
struct fixed_span {
    int low = WF_SCAN_LIMBS, high = 0;
    bool counted = false; /* some counter may not be zero */
};

/* The span stays in registers, so calls that are not inlined take a copy and return the
 * new span. */
struct fixed_sum : fixed_span {
    fixed_words *words;

    WF_DEVICE static fixed_sum zero(fixed_words *words, const wf_scan_geometry &g)
    {
        fixed_sum sum = {{g.first_limb - fixed_words::margin, g.first_limb + g.limbs, true}, words};
        sum.clear();
        return sum;
    }

    WF_DEVICE void take(fixed_span span)
    {
        static_cast<fixed_span &>(*this) = span;
    }

    WF_DEVICE int32_t &limb(int k) const
    {
        return words->limbs[fixed_words::margin + k];
    }

    /* By its word in a wf_accumulator. */
    WF_DEVICE int64_t &counter(int word) const
    {
        return words->counters[word - WF_ACC_COUNT];
    }

    WF_DEVICE void clear()
    {
        for (int k = 0; counted && k < WF_SCAN_COUNTERS; k++)
            words->counters[k] = 0;
#pragma unroll 4
        for (int k = low; k < high; k++)
            limb(k) = 0;
        take(fixed_span());
    }

    /* Ends an addition to the limbs from `first` to `end`. */
    WF_DEVICE void carry_on(int first, int end, int64_t carry)
    {
#pragma unroll 1
        for (; carry && end < WF_SCAN_LIMBS; end++)
            carry = deposit(&limb(end), carry + limb(end));
        low = min(low, first);
        if (end < high)
            return;
#pragma unroll 1
        for (high = end; high > low && !limb(high - 1); high--)
            ;
        if (high == low)
            take({WF_SCAN_LIMBS, 0, counted});
    }

    /* It does not count the term. */
    template <typename T>
    WF_DEVICE void add(T x)
    {
        if (!wf_is_finite(x)) {
            counter(x != x ? WF_ACC_NANS : x > 0 ? WF_ACC_PLUS_INFS : WF_ACC_MINUS_INFS)++;
            counted = true;
        } else if (x != 0) {
            const auto d = detail::digits_of(x);
            const int first = d.first - WF_ACC_FIRST_LIMB, sign = (int)d.sign | 1;
            int64_t carry = 0;
#pragma unroll
            for (int j = 0; j < d.count; j++)
                carry =
                    deposit(&limb(first + j), carry + limb(first + j) + (int64_t)d.digit[j] * sign);
            carry_on(first, first + d.count, carry);
        }
    }

    WF_DEVICE void merge(const fixed_sum &other)
    {
        int64_t carry = 0;
        for (int k = 0; other.counted && k < WF_SCAN_COUNTERS; k++)
            words->counters[k] += other.words->counters[k];
        counted |= other.counted;
#pragma unroll 2
        for (int k = other.low; k < other.high; k++)
            carry = deposit(&limb(k), carry + limb(k) + other.limb(k));
        if (other.low < other.high)
            carry_on(other.low, other.high, carry);
    }

    /* As wf_detail_non_finite. */
    WF_DEVICE double non_finite() const
    {
        if (!counted)
            return 0;
        const int64_t plus = counter(WF_ACC_PLUS_INFS), minus = counter(WF_ACC_MINUS_INFS);
        const bool up = plus > 0 || minus<0, down = minus> 0 || plus < 0;
        if (counter(WF_ACC_NANS) || (up && down))
            return wf_nan();
        return up ? wf_infinity() : down ? -wf_infinity() : 0;
    }

    /* To a type that T holds. */
    template <typename T>
    WF_DEVICE T round(wf_type type) const
    {
        const double special = non_finite();
        if (special != 0 || low >= high)
            return sum_op<T>::canonical((T)special);
        const int last = high - 3, exponent = exponent_of_limb(last);
        const int32_t a = limb(last + 2), b = limb(last + 1), c = limb(last);
        if (exponent <= -WF_EXPONENT_BIAS || exponent > WF_EXPONENT_BIAS ||
            type != sum_op<T>::slot_type)
            return (T)round_far(a, b, c, highest_below(last), exponent, type);

        /* `rest` has at most 45 bits. Scaling is exact, or overflows as the result does. */
        double rest;
        const double top = wf_two_sum(a * 0x1p64, b * 0x1p32, &rest);
        const auto with = [&](double fraction) {
            const double lower = rest + (c + fraction);
            return (T)((sizeof(T) == 4 ? add_to_odd(top, lower) : top + lower) *
                       wf_power_of_two(exponent));
        };
        /* Only a tie is worth a search through the lower limbs. */
        const T below = with(-0.5), above = with(0.5);
        if (below == above)
            return above;
        const int32_t next = highest_below(last);
        return next > 0 ? above : next < 0 ? below : with(0);
    }

private:
    /* The highest limb below the k-th that is not zero, if there is one. */
    WF_DEVICE int32_t highest_below(int k) const
    {
        int32_t found = 0;
#pragma unroll 1
        while (!found && k > low)
            found = limb(--k);
        return found;
    }

    static __device__ __noinline__ double round_far(int32_t a, int32_t b, int32_t c, int32_t next,
                                                    int exponent, wf_type type)
    {
        const wf_u128 value = ((wf_u128)a << 64) + ((wf_u128)b << 32) + (wf_u128)c;
        const bool negative = a < 0, inwards = next && (next < 0) != negative;
        return wf_round({(negative ? -value : value) - inwards, exponent, negative, next != 0},
                        type);
    }
};

/* For the places that seldom run. */
static __device__ __noinline__ fixed_span plus(fixed_sum sum, double x)
{
    sum.add(x);
    return sum;
}

template <typename T>
__device__ __noinline__ T rounded(fixed_sum sum, wf_type type)
{
    return sum.round<T>(type);
}

/* Starts again from a state that is_known. */
template <typename T>
WF_DEVICE void assign(fixed_sum *sum, typename sum_op<T>::state known)
{
    sum->clear();
    sum_op<T>::for_each_part(known, [&](double x) { sum->take(plus(*sum, x)); });
}

/* A state that holds the sum: its leading limbs, give or take a unit of the last. */
template <typename T>
__device__ __noinline__ typename sum_op<T>::state enclose(fixed_sum sum)
{
    using op = sum_op<T>;
    constexpr int most_limbs = op::is_double ? 6 : 4;
    constexpr int least_normal = (-WF_EXPONENT_BIAS - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS + 1;
    const double special = sum.non_finite();
    if (special != 0 || sum.low >= sum.high)
        return op::widen({special, 0, 0});
    if (exponent_of_limb(sum.high) > huge_exponent)
        return op::widen({0, -wf_infinity(), wf_infinity()});
    const int last = max(max(sum.high - most_limbs, sum.low), least_normal);
    const double unit = sum.low < last ? wf_power_of_two(exponent_of_limb(last)) : 0;
    typename op::state s = op::widen({0, 0, 0});
#pragma unroll 1
    for (int k = sum.high - 1; k >= last; k--)
        s = op::join(s, op::widen({sum.limb(k) * wf_power_of_two(exponent_of_limb(k)), 0, 0}));
    return op::join(s, op::widen({0, -unit, unit}));
}

/* A line's carry, unless it has none or that is past its headroom, where it stays. */
WF_DEVICE wf_accumulator *carry_of(const wf_problem &p, int64_t line)
{
    if (!p.bytes[WF_OPERAND_CARRY])
        return nullptr;
    auto *carry = (wf_accumulator *)wf_output_at(&p, WF_OPERAND_CARRY, line);
    return wf_detail_counts_fit(carry) ? carry : nullptr;
}

/* Starts again from a line's initial value and carry. */
static __device__ __noinline__ fixed_span open_exactly(fixed_sum sum, const wf_problem &p,
                                                       int64_t line)
{
    sum.clear();
    if (const wf_accumulator *from = carry_of(p, line)) {
        int64_t carry = 0;
        int first = WF_ACC_LIMBS;
        for (int word = WF_ACC_COUNT; word < WF_ACC_FIRST_LIMB; word++)
            sum.counter(word) = from->word[word];
#pragma unroll 8
        for (int k = 0; k < WF_ACC_LIMBS; k++) {
            const int64_t value = from->word[WF_ACC_FIRST_LIMB + k];
            first = value ? min(first, k) : first;
            carry = deposit(&sum.limb(k), carry + value);
        }
        if (first < WF_ACC_LIMBS)
            sum.carry_on(first, WF_ACC_LIMBS, carry);
    }
    sum.counted = p.bytes[WF_OPERAND_CARRY];
    return plus(sum, wf_line_initial(&p, line));
}

/* Leaves all but the initial value in the line's carry. The total, which may hold that value, is
 * written afterwards. */
static __device__ __noinline__ fixed_span close_carry(fixed_sum sum, const wf_problem &p,
                                                      int64_t line)
{
    wf_accumulator *carry = carry_of(p, line);
    if (!carry)
        return sum;
    const double initial = wf_line_initial(&p, line);
    if (wf_is_finite(initial))
        sum.take(plus(sum, -initial));
    else
        sum.counter(wf_detail_unpack_f64(initial).counter)--;
    for (int word = WF_ACC_COUNT; word < WF_ACC_FIRST_LIMB; word++)
        carry->word[word] = sum.counter(word);

    /* This is the form that wf_detail_carry leaves. */
    constexpr int last = WF_ACC_LIMBS - 1;
    const int64_t top = sum.limb(last) + sum.limb(last + 1) * (INT64_C(1) << WF_ACC_LIMB_BITS);
#pragma unroll 7
    for (int k = 0; k < last; k++)
        carry->word[WF_ACC_FIRST_LIMB + k] = sum.limb(k);
    carry->word[WF_ACC_FIRST_LIMB + last] = top;
    carry->word[WF_ACC_WEIGHT] =
        (sum.low < sum.high) + ((top < 0 ? ~top : top) >> WF_ACC_LIMB_BITS);
    return sum;
}

} // namespace wf

#endif
