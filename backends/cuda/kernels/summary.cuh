/* Summaries (core/problem/summary.h): moments, with the extremes beside them. */
#ifndef WF_KERNELS_SUMMARY_CUH
#define WF_KERNELS_SUMMARY_CUH

#include "backends/cuda/kernels/sum_reader.cuh"

namespace wf {

/* A float's bits as a signed integer that is ordered as they are, with the NaNs beyond both
 * infinities. Inverting the magnitudes of the negative ones is its own inverse. */
template <typename Key>
WF_DEVICE Key in_order(Key bits)
{
    return bits ^ (Key)((std::make_unsigned_t<Key>)(bits >> (8 * sizeof bits - 1)) >> 1);
}

template <typename T>
struct extremes {
    using key = std::make_signed_t<bits_of<T>>;

    key least, greatest;

    static WF_DEVICE extremes between(T least, T greatest)
    {
        return extremes{in_order(bit_cast<key>(least)), in_order(bit_cast<key>(greatest))};
    }

    WF_DEVICE void merge(extremes other)
    {
        least = other.least < least ? other.least : least;
        greatest = other.greatest > greatest ? other.greatest : greatest;
    }
};

template <typename T>
struct summary_partial {
    bounded_partial<T, 2, true> moments;
    extremes<T> range;
};

template <typename T>
constexpr bool is_wide<summary_partial<T>> = true;

/* Comparing numbers is cheaper than comparing keys, but is blind to NaNs and to the sign of zero.
 * If the least is zero, only a zero can be negative, and likewise for the greatest. */
template <typename T>
struct summary_sum {
    bounded_sum<T, 2, true> moments;
    T least = (T)wf_infinity(), greatest = (T)-wf_infinity();
    int some_signs = 0, all_signs = -1;
    bool nan = false;

    WF_DEVICE void compare(T x)
    {
        const int sign = (int)(bit_cast<bits_of<T>>(x) >> (8 * sizeof x - 32));
        least = sizeof x == 4 ? fminf(x, least) : x < least ? x : least;
        greatest = sizeof x == 4 ? fmaxf(x, greatest) : x > greatest ? x : greatest;
        some_signs |= sign, all_signs &= sign;
    }

    /* A value that is kept stands in for those that are not. */
    WF_DEVICE void add_moments(T (&values)[4], unsigned keep, bool)
    {
        if (keep == quad<T>::whole) {
#pragma unroll
            for (const T x : values)
                compare(x);
        } else if (keep) {
            const T kept = keep & 1   ? values[0]
                           : keep & 2 ? values[1]
                           : keep & 4 ? values[2]
                                      : values[3];
#pragma unroll
            for (int k = 0; k < 4; k++)
                compare(keep >> k & 1 ? values[k] : kept);
        }
        moments.add_moments(values, keep, true);
        if (moments.x.sum->high != moments.x.sum->high)
            nan |= isnan(values[0]) || isnan(values[1]) || isnan(values[2]) || isnan(values[3]);
    }

    /* The extremes tell a constant field, so what its values have in common goes unused. */
    WF_DEVICE summary_partial<T> partial(int64_t count)
    {
        least = least != 0 ? least : some_signs < 0 ? (T)-0.0 : 0;
        greatest = greatest != 0 ? greatest : all_signs < 0 ? (T)-0.0 : 0;
        moments.ones = moments.zeros = 0;
        return summary_partial<T>{moments.partial(count),
                                  extremes<T>::between(least, nan ? (T)wf_nan() : greatest)};
    }
};

template <typename T>
constexpr bool is_bounded_sum<summary_sum<T>> = true;

template <typename T>
struct summary_state {
    using partial = summary_partial<T>;
    static constexpr bool ordered = false, may_be_undecided = true;

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return summary_sum<T>().partial(0);
    }

    static WF_DEVICE partial merge(const wf_recipe &, partial a, const partial &b)
    {
        a.moments.merge(b.moments);
        a.range.merge(b.range);
        return a;
    }

    static WF_DEVICE unsigned emit_plain(const wf_launch &, char *, const several<partial, 1> &,
                                         unsigned due)
    {
        return due;
    }

    static __device__ __noinline__ bool emit(const wf_launch &l, int64_t output, partial x)
    {
        auto &m = x.moments;
        if (m.is_lifted())
            m.lower();
        wf_summary s = {{m.sum[0].ball(), m.sum[1].ball(), m.count(), false},
                        m.is_finite() ? 0 : m.non_finite(),
                        bit_cast<T>(in_order(x.range.least)),
                        bit_cast<T>(in_order(x.range.greatest))};
        if (s.least != s.least || s.greatest != s.greatest)
            s.least = s.greatest = wf_nan();
        return wf_emit_summary(&l.problem, output, &s);
    }
};

/* Its exact pass is that of the moments. */
template <typename T>
using summary_reader =
    sum_reader<typed_terms<T, term_kind::moments>, summary_sum<T>, summary_state<T>>;

} // namespace wf

#endif
