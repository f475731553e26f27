/* A thread's sums in the bounded pass, and what they become as a partial. */
#ifndef WF_KERNELS_BOUNDED_SUM_CUH
#define WF_KERNELS_BOUNDED_SUM_CUH

#include "backends/cuda/kernels/interval.cuh"
#include "core/problem/element.h"

namespace wf {

/* Products of small doubles underflow, which leaves an interval nothing but width. So a thread
 * lifts each factor by 2^lift_bits until it meets one that is not small, and then lowers its sums.
 * The least lifted product is safe to take the root of, and 2^112 of the greatest stay finite. */
constexpr int lift_bits = 640, small_bits = -200;
static_assert(2 * (lift_bits - 1074) >= -968 + WF_FRACTION_BITS &&
                  2 * (lift_bits + small_bits) + 112 < WF_EXPONENT_BIAS,
              "");

template <typename T>
WF_DEVICE bool are_small(const T (&a)[4], const T (&b)[4])
{
    int largest = 0;
#pragma unroll
    for (int k = 0; k < 4; k++)
        largest =
            max(largest, max(__double2hiint(a[k]) & INT32_MAX, __double2hiint(b[k]) & INT32_MAX));
    return largest < __double2hiint(wf_power_of_two(small_bits));
}

template <typename T>
WF_DEVICE void lift(T (&to)[4], const T (&from)[4])
{
#pragma unroll
    for (int k = 0; k < 4; k++)
        to[k] = (T)(from[k] * wf_power_of_two(lift_bits));
}

/* For one lifted factor. What `high` loses joins the ends. */
WF_DEVICE void lower_once(interval *s)
{
    const double factor = wf_power_of_two(-lift_bits), high = s->high * factor;
    *s = interval{high, __fma_rd(s->down, factor, __fma_rd(s->high, factor, -high)),
                  __fma_ru(s->up, factor, __fma_ru(s->high, factor, -high))};
}

/* A tally is a count, below marks that merge by OR. Both infinities together mean NaN. */
constexpr uint64_t plus_mark = UINT64_C(1) << 63, minus_mark = plus_mark >> 1,
                   lowered_mark = plus_mark >> 2, count_bits = lowered_mark - 1;

/* Of a term that is not finite. */
WF_DEVICE uint64_t marks_of(double term)
{
    return (term < 0 ? 0 : plus_mark) | (term > 0 ? 0 : minus_mark);
}

/* Of a tally that has some. */
WF_DEVICE double sum_of_marks(uint64_t tally)
{
    return !(tally & plus_mark) ? -wf_infinity() : tally & minus_mark ? wf_nan() : wf_infinity();
}

/* What the bits of some doubles have in common: their value, or one of these NaNs. */
constexpr uint64_t common_to_none = ~UINT64_C(0), nothing_common = common_to_none - 1;

WF_DEVICE uint64_t merge_common(uint64_t a, uint64_t b)
{
    return b == common_to_none || b == a ? a : a == common_to_none ? b : nothing_common;
}

template <bool Present>
struct common_value {
};
template <>
struct common_value<true> {
    uint64_t common;
};

/* Sums of floats cannot overflow, so the non-finite terms add up in `high` itself. Doubles mark
 * them apart. Only a variance of doubles needs `common`, since no interval can prove it zero. */
template <typename T, int Sums, bool Multiplies>
struct bounded_partial : common_value<sizeof(T) == 8 && Sums == 2> {
    static constexpr bool marks = sizeof(T) == 8, lifts = marks && Multiplies,
                          compares = marks && Sums == 2;

    interval sum[Sums];
    uint64_t tally;

    WF_DEVICE int64_t count() const
    {
        return (int64_t)(marks ? tally & count_bits : tally);
    }

    WF_DEVICE bool is_lifted() const
    {
        return lifts && !(tally & lowered_mark);
    }

    WF_DEVICE bool is_finite() const
    {
        return marks ? tally < minus_mark : wf_is_finite(sum->high);
    }

    /* The sum of the terms that are not finite. */
    WF_DEVICE double non_finite() const
    {
        return marks ? sum_of_marks(tally) : sum->high;
    }

    /* The last sum is of products, and a first one of values. */
    WF_DEVICE void lower()
    {
#pragma unroll
        for (int k = 0; k < Sums + 1; k++)
            lower_once(&sum[k < Sums ? k : Sums - 1]);
        tally |= lowered_mark;
    }

    WF_DEVICE void merge(bounded_partial other)
    {
        if (is_lifted() && !other.is_lifted())
            lower();
        if (other.is_lifted() && !is_lifted())
            other.lower();
#pragma unroll
        for (int k = 0; k < Sums; k++)
            sum[k].merge(other.sum[k]);
        tally = (tally + other.count()) | (marks ? other.tally & ~count_bits : 0);
        if constexpr (compares)
            this->common = merge_common(this->common, other.common);
    }
};

template <typename T, int Sums, bool Multiplies>
struct bounded_sum {
    using partial_type = bounded_partial<T, Sums, Multiplies>;

    partial_type x = {};
    uint64_t ones = 0, zeros = 0; /* the bits that are so in some value */

    WF_DEVICE void add_values(const T (&values)[4])
    {
        x.sum->add_values(values);
        mark(values, {1, 1, 1, 1});
    }

    WF_DEVICE void add_products(const T (&a)[4], const T (&b)[4])
    {
        if (x.is_lifted() && stays_small(a, b)) {
            T lifted_a[4], lifted_b[4];
            lift(lifted_a, a);
            lift(lifted_b, b);
            x.sum->add_products(lifted_a, lifted_b);
            return;
        }
        x.sum->add_products(a, b);
        mark(a, b);
    }

    WF_DEVICE void add_moments(T (&values)[4], unsigned keep, bool is_long)
    {
#pragma unroll
        for (int k = 0; k < 4 && partial_type::compares; k++) {
            ones |= wf_bits_of(values[k]);
            zeros |= keep >> k & 1 ? ~wf_bits_of(values[k]) : 0;
        }
        if (x.is_lifted() && stays_small(values, values))
            lift(values, values);
        if (is_long && sizeof(T) == 8)
            x.sum[1].add_later_squares({values[0], values[1], values[2], values[3]});
        else
            x.sum[1].add_products(values, values);
        add_values(values);
    }

    /* One product of any_terms, which is never lifted. */
    WF_DEVICE void add_factors(wf_factors f)
    {
        x.tally |= lowered_mark;
        x.sum->add_product(f.a, f.b);
        mark({f.a}, {f.b});
    }

    WF_DEVICE partial_type partial(int64_t count)
    {
        x.tally |= (uint64_t)count;
        if constexpr (partial_type::compares)
            x.common = ones & zeros ? nothing_common : ones | zeros ? ones : common_to_none;
        return x;
    }

private:
    WF_DEVICE bool stays_small(const T (&a)[4], const T (&b)[4])
    {
        if (are_small(a, b))
            return true;
        if (!x.sum[Sums - 1].is_zero())
            x.lower();
        x.tally |= lowered_mark;
        return false;
    }

    /* A term that is not finite has just left `high` so. */
    WF_DEVICE void mark(const T (&a)[4], const T (&b)[4])
    {
        if (partial_type::marks && !wf_is_finite(x.sum->high)) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                if (!wf_is_finite(a[k]) || !wf_is_finite(b[k]))
                    x.tally |= marks_of(a[k] * b[k]);
            }
        }
    }
};

} // namespace wf

#endif
