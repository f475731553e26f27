/* The Op (scan.cu) of floating-point sums.
 *
 * A prefix is an interval (interval.cuh). Rounding is monotonic, so if both ends round alike, that
 * is the result. `high` never overflows: a finite term of 2^960 or more stays out of it and spoils
 * the ends instead, and no line has 2^63 terms. So a `high` that is not finite is the sum of the
 * terms that are not, which is the result. It starts from +0, so no result is a wrong -0. */
#ifndef WF_KERNELS_SCAN_SUMS_CUH
#define WF_KERNELS_SCAN_SUMS_CUH

#include "backends/cuda/kernels/interval.cuh"

namespace wf {

constexpr int huge_exponent = WF_EXPONENT_BIAS - 63;

/* The sum lies within high + low. A prefix of doubles that comes back to near zero, as a sine's
 * does, needs this third double in all that was summed before it. */
struct wide_interval {
    double high;
    interval low;

    WF_DEVICE void merge(wide_interval other)
    {
        double residual;
        high = wf_two_sum(high, other.high, &residual);
        low.merge(other.low);
        low.add(residual);
    }

    WF_DEVICE bool is_exact() const
    {
        return low.is_exact();
    }
};

/* a + b, rounded to odd, so that rounding it again to a float is as good as rounding once. */
WF_DEVICE double add_to_odd(double a, double b)
{
    const double below = __dadd_rd(a, b), above = __dadd_ru(a, b);
    return __double2loint(below) & 1 ? below : above;
}

/* To the nearest number of a 16-bit format, as wf_half_bits rounds. One that overflows stays beyond
 * the format's range. */
WF_DEVICE double round_to(wf_detail_format f, double x)
{
    const int unit = max(min(wf_exponent_above(x), f.limit) - f.precision, f.least);
    const double offset = wf_power_of_two(unit + WF_FRACTION_BITS);
    return copysign((fabs(x) + offset) - offset, x);
}

template <typename T>
struct sum_op {
    static constexpr bool rounds = true, is_double = sizeof(T) == 8;
    using slot = T;
    using running = interval;
    using state = std::conditional_t<is_double, wide_interval, interval>;
    static constexpr int link_words = sizeof(state) / sizeof(uint64_t);

    static constexpr wf_type slot_type = is_double ? WF_F64 : WF_F32;

    bool skips;
    wf_type type; /* of a result */

    WF_DEVICE explicit sum_op(const wf_recipe &r) : skips(r.skip_nan), type(r.out_type)
    {
    }

    WF_DEVICE bool narrows() const
    {
        return type != slot_type;
    }

    static WF_DEVICE slot identity()
    {
        return 0;
    }

    static WF_DEVICE state join(state a, state b)
    {
        a.merge(b);
        return a;
    }

    static WF_DEVICE running open(slot initial)
    {
        return is_huge(initial) ? interval{0, wf_nan(), 0} : interval{initial + 0.0, 0, 0};
    }

    WF_DEVICE bool keeps(slot x) const
    {
        return !skips || x == x;
    }

    WF_DEVICE slot kept(slot x) const
    {
        return keeps(x) ? x : 0;
    }

    /* Unless `Careful`, a huge term may overflow `high`, and so a careful step must not follow one
     * that was undecided. A finite `high` is safe from any term that is not huge. */
    template <bool Careful>
    static WF_DEVICE void add(running &prefix, slot x)
    {
        double term = x;
        if (Careful && is_huge(x)) {
            term = with_high_word(term, 0);
            prefix.down = with_high_word(prefix.down, INT32_MAX);
        }
        prefix.add(term);
    }

    /* It keeps all that a state can hold. */
    static WF_DEVICE void extend(state &s, slot x)
    {
        if constexpr (is_double) {
            running top = {s.high, 0, 0};
            add<true>(top, x);
            s.high = top.high;
            s.low.add(top.down);
        } else {
            add<true>(s, x);
        }
    }

    /* A few floats nearly always add up exactly in a double. */
    template <int Count>
    static WF_DEVICE void add_all(running &sum, const slot (&x)[Count], int first)
    {
        if constexpr (!is_double) {
            double below = 0, above = 0;
#pragma unroll
            for (int k = 0; k < Count; k++) {
                const double term = k >= first ? x[k] : 0;
                below = k ? __dadd_rd(below, term) : term;
                above = k ? __dadd_ru(above, term) : term;
            }
            if (!(below < above)) {
                sum.add(above);
                return;
            }
        }
#pragma unroll
        for (int k = 0; k < Count; k++)
            add<true>(sum, k >= first ? x[k] : 0);
    }

    /* Unless `Careful`, what is not finite is left undecided, and so is a float within a double's
     * last place of a tie. */
    template <bool Careful>
    static WF_DEVICE slot result(running prefix, bool &decided)
    {
        const bool special = Careful && !is_ordinary(prefix);
        if constexpr (is_double) {
            const double below = prefix.high + prefix.down, above = prefix.high + prefix.up;
            decided &= below == above || special;
            return special ? canonical(prefix.high) : above;
        } else if constexpr (Careful) {
            const float below = (float)add_to_odd(prefix.high, prefix.down),
                        above = (float)(special ? prefix.high : add_to_odd(prefix.high, prefix.up));
            decided &= __float_as_uint(below) == __float_as_uint(above) || special;
            return canonical(above);
        } else {
            /* An exact zero rounds down to -0, which is no disagreement. */
            const float below = (float)(__dadd_rd(prefix.high, prefix.down) + 0.0),
                        above = (float)__dadd_ru(prefix.high, prefix.up);
            decided &= __float_as_uint(below) == __float_as_uint(above) && above == above;
            return above;
        }
    }

    /* A careful result, which may be narrower than a slot. */
    WF_DEVICE slot any_result(running prefix, bool &decided) const
    {
        if (!narrows())
            return result<true>(prefix, decided);
        const wf_detail_format format = is_double        ? wf_format_of(WF_F32)
                                        : type == WF_F16 ? wf_format_of(WF_F16)
                                                         : wf_format_of(WF_BF16);
        const auto end = [&](double low) {
            const double odd = add_to_odd(prefix.high, low);
            return (float)(is_double ? odd : round_to(format, odd));
        };
        const float below = end(prefix.down), above = end(prefix.up);
        const bool special = !is_ordinary(prefix), spoilt = !wf_is_finite(prefix.up - prefix.down);
        decided &= (__float_as_uint(below) == __float_as_uint(above) && !spoilt) || special;
        return special ? canonical((slot)prefix.high) : above;
    }

    static WF_DEVICE slot result_of_opening(slot initial)
    {
        return canonical(initial + 0);
    }

    static WF_DEVICE bool is_ordinary(running prefix)
    {
        return wf_is_finite(prefix.high);
    }

    /* Whether a state or a prefix says all that later results can depend on. */
    template <typename Interval>
    static WF_DEVICE bool is_known(Interval s)
    {
        return s.is_exact() || !wf_is_finite(s.high);
    }

    /* Whether a prefix is so vague that some result of a tile would probably stay undecided. */
    static WF_DEVICE bool is_loose(state s)
    {
        constexpr double tolerance = is_double ? 0x1p-69 : 0x1p-40; /* 2^-16 of a last place */
        const running prefix = narrow(s);
        return is_ordinary(prefix) &&
               !(prefix.up - prefix.down <= tolerance * fabs(prefix.high + prefix.up));
    }

    /* Calls add(double) with parts that sum to what is_known. */
    template <typename Add>
    static WF_DEVICE void for_each_part(state s, Add add)
    {
        double a = s.high, b, c = 0;
        if constexpr (is_double)
            b = s.low.high, c = s.low.down;
        else
            b = s.down;
        if (!wf_is_finite(a))
            b = c = 0;
#pragma unroll 1
        while (a != 0 || b != 0 || c != 0) {
            if (a != 0)
                add(a);
            a = b, b = c, c = 0;
        }
    }

    static WF_DEVICE state widen(running prefix)
    {
        if constexpr (is_double)
            return state{prefix.high, {prefix.down, 0, __dadd_ru(prefix.up, -prefix.down)}};
        else
            return prefix;
    }

    static WF_DEVICE running narrow(state s)
    {
        if constexpr (is_double) {
            interval prefix = {s.high, s.low.down, s.low.up};
            prefix.add(wf_is_finite(s.low.high) ? s.low.high : 0);
            return prefix;
        } else {
            return s;
        }
    }

    /* No word of a link is zero. The one that would be is a NaN, and becomes another. */
    static WF_DEVICE void pack(state s, uint64_t (&words)[link_words])
    {
        memcpy(words, &s, sizeof s);
        for (uint64_t &word : words)
            word = ~word ? ~word : 1;
    }

    static WF_DEVICE state unpack(const uint64_t (&words)[link_words])
    {
        uint64_t bits[link_words];
        state s;
        for (int k = 0; k < link_words; k++)
            bits[k] = ~words[k];
        memcpy(&s, bits, sizeof s);
        return s;
    }

    static WF_DEVICE slot canonical(slot x)
    {
        if constexpr (is_double)
            return x == x ? x : wf_nan();
        else
            return x == x ? x : wf_nan_f32();
    }

private:
    static WF_DEVICE double with_high_word(double x, int word)
    {
        return __hiloint2double(word, __double2loint(x));
    }

    static WF_DEVICE bool is_huge(slot x)
    {
        constexpr int shift = WF_FRACTION_BITS - 32 + 1; /* with the sign shifted out */
        constexpr unsigned least = (unsigned)(huge_exponent + WF_EXPONENT_BIAS) << shift;
        constexpr unsigned infinite = (2u * WF_EXPONENT_BIAS + 1) << shift;
        return is_double && 2 * (unsigned)__double2hiint(x) - least < infinite - least;
    }
};

} // namespace wf

#endif
