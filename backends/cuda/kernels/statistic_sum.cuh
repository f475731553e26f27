/* A thread's sums of a statistic (core/problem/terms.h) in the bounded pass. Each is an interval,
 * so outliers need no scaling: one that is huge leaves an end that is not finite, and one that is
 * tiny parts the ends. The sums and moments of operands that must be widened come here too. */
#ifndef WF_KERNELS_STATISTIC_SUM_CUH
#define WF_KERNELS_STATISTIC_SUM_CUH

#include "backends/cuda/kernels/bounded_sum.cuh"
#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/statistic_finish.cuh"
#include "backends/cuda/kernels/walk.cuh"

namespace wf {

template <bool Present>
struct common_values {
};
template <>
struct common_values<true> {
    uint64_t common[2]; /* to the values of x that have weight, and to those of y */
};

/* Two sums are those of a weighted mean, and three have that of the products between them. The last
 * is then that of y, which may be the weights. Doubles are lifted as a bounded_partial's are, but
 * for weights. */
template <int Sums, bool Lifts>
struct statistic_partial : common_values<(Sums > 2)> {
    interval sum[Sums];
    uint64_t tally; /* as a bounded_partial's */

    WF_DEVICE bool is_lifted() const
    {
        return Lifts && !(tally & lowered_mark);
    }

    WF_DEVICE void lower(const wf_recipe &r)
    {
        lower_once(&sum[0]);
        if constexpr (Sums > 2) {
            lower_once(&sum[1]);
            lower_once(&sum[1]);
            if (!r.weighted)
                lower_once(&sum[2]);
        }
        tally |= lowered_mark;
    }
};

template <int Sums, bool Lifts>
constexpr bool is_wide<statistic_partial<Sums, Lifts>> = true;

/* For two operands, of which y may be the weights or absent. A sink that `widens` also takes maps,
 * means and the other summed states. */
template <typename T, int Sums>
struct statistic_sink : reading<bits_of<T>, y_use::operand> {
    using bits = bits_of<T>;
    static constexpr bool lifts = sizeof(T) == 8, widens = lifts && Sums > 2;
    using partial_type = statistic_partial<Sums, lifts>;

    const wf_recipe &r;
    interval first = {0, 0, 0}, products = {0, 0, 0}, last = {0, 0, 0};
    bits sample[2] = {}; /* the first x and y that had weight */

    /* Registers are scarce, so one holds these, below the upper half of a tally's marks. */
    static constexpr uint32_t sampled = 1, x_differs = 2, y_differs = 4,
                              lowered = lowered_mark >> 32,
                              both_marks = (plus_mark | minus_mark) >> 32;
    uint32_t seen;

    WF_DEVICE explicit statistic_sink(const wf_launch &l)
        : r(l.problem.recipe), seen(lifts && !is_statistic() ? lowered : 0)
    {
    }

    WF_DEVICE void add(const quad<bits> &q)
    {
        T x[4], y[4];
        memcpy(x, q.x, sizeof x);
        memcpy(y, q.y, sizeof y);
        if (widens && (r.absolute || (r.state == WF_STATE_SUM && r.term == WF_TERM_SQUARE))) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                x[k] = fabs(x[k]);
                y[k] = r.weighted ? y[k] : r.term == WF_TERM_SQUARE ? x[k] : fabs(y[k]);
            }
        }
        if (has_products())
            compare(x, y, q.keep);
        if (lifts && !(seen & lowered))
            lift_or_lower(x, y);
        const bool weighs = is_weighted() ||
                            (!is_statistic() && r.state == WF_STATE_SUM && r.term != WF_TERM_VALUE);
        if (weighs)
            add_weighted(x, y);
        else
            add_unweighted(x, y);
        if (is_statistic())
            last.add_values(y);
        if (!wf_is_finite(first.high + last.high) && seen < both_marks)
            mark(x, y, weighs);
    }

    WF_DEVICE partial_type partial(int64_t count) const
    {
        partial_type x;
        x.sum[0] = first, x.sum[1] = products, x.sum[Sums - 1] = last;
        x.tally = (uint64_t)(seen & (both_marks | lowered)) << 32 | (uint64_t)count;
#pragma unroll
        for (int k = 0; k < 2; k++) {
            if constexpr (Sums > 2)
                x.common[k] = !(seen & sampled)       ? common_to_none
                              : seen & x_differs << k ? nothing_common
                                                      : sample[k];
        }
        return x;
    }

private:
    WF_DEVICE bool is_statistic() const
    {
        return !widens || r.state == WF_STATE_STATISTIC;
    }

    WF_DEVICE bool is_weighted() const
    {
        return Sums == 2 || r.weighted;
    }

    WF_DEVICE bool has_products() const
    {
        return widens ? is_second_order(r) : Sums > 2;
    }

    WF_DEVICE void lift_or_lower(T (&x)[4], T (&y)[4])
    {
        if (is_weighted() ? are_small(x, x) : are_small(x, y)) {
            lift(x, x);
            if (!is_weighted())
                lift(y, y);
            return;
        }
        seen |= lowered;
        if (first.is_zero() && products.is_zero() && (is_weighted() || last.is_zero()))
            return;
        partial_type sums = partial(0);
        sums.lower(r);
        first = sums.sum[0], last = sums.sum[Sums - 1];
        products = Sums > 2 ? sums.sum[1] : products;
    }

    /* A product of floats is exact in a double. */
    static WF_DEVICE void add_products(interval &s, const T (&a)[4], const T (&b)[4])
    {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if constexpr (sizeof(T) == 4)
                s.add((double)a[k] * b[k]);
            else
                s.add_product(a[k], b[k]);
        }
    }

    /* What w * x drops lies between two ends, which differ only if it underflows. */
    WF_DEVICE void add_weighted(const T (&x)[4], const T (&w)[4])
    {
        if (sizeof(T) == 4 && !has_products() && r.out_type != WF_F64)
            return first.add_products(x, w);
        add_products(first, x, w);
        if (!has_products())
            return;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const double product = (double)x[k] * w[k];
            products.add_product(product, x[k]);
            if constexpr (sizeof(T) == 8) {
                const double size = fabs(x[k]), leading = size * w[k];
                products.down = __fma_rd(__fma_rd(size, w[k], -leading), size, products.down);
                products.up = __fma_ru(__fma_ru(size, w[k], -leading), size, products.up);
            }
        }
    }

    WF_DEVICE void add_unweighted(const T (&x)[4], const T (&y)[4])
    {
        first.add_values(x);
        if (!has_products())
            return;
        if (r.term == WF_TERM_PRODUCT) {
            add_products(products, x, y);
            return;
        }
        add_products(products, x, x);
        if (r.term == WF_TERM_SQUARE)
            add_products(products, y, y);
    }

    /* Ordinary data differs within its first quad. */
    WF_DEVICE void compare(const T (&x)[4], const T (&y)[4], unsigned keep)
    {
        if (seen & x_differs && (!wf_is_covariance(&r) || seen & y_differs))
            return;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (!(keep >> k & 1) || (r.weighted && y[k] == 0))
                continue;
            if (!(seen & sampled))
                sample[0] = bit_cast<bits>(x[k]), sample[1] = bit_cast<bits>(y[k]);
            seen |= sampled | (bit_cast<bits>(x[k]) != sample[0] ? x_differs : 0) |
                    (bit_cast<bits>(y[k]) != sample[1] ? y_differs : 0);
        }
    }

    /* An operand that is not finite has just left a sum so. */
    WF_DEVICE void mark(const T (&x)[4], const T (&y)[4], bool weighs)
    {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (!isfinite(y[k]) && is_statistic())
                seen |= both_marks;
            else if (!isfinite(x[k]) || !isfinite(y[k]))
                seen |= (uint32_t)(marks_of(weighs ? x[k] * y[k] : x[k]) >> 32);
        }
    }
};

/* For any recipe, a position at a time. */
struct any_statistic_sum {
    statistic_partial<WF_MOST_SUMS, false> x = {{{common_to_none, common_to_none}}, {}, 0};

    WF_DEVICE void add(const wf_problem &p, const wf_row &row, int64_t i)
    {
        const wf_recipe &r = p.recipe;
#pragma unroll 1
        for (int k = 0; k < wf_sums_of(&r); k++) {
#pragma unroll 1
            for (int64_t j = 0, end = wf_products_of(&r, k); j < end; j++) {
                const wf_factors f = wf_factors_of(&p, &row, i, k, j);
                x.sum[k].add_product(f.a, f.b);
                if (!k && (!wf_is_finite(f.a) || !wf_is_finite(f.b)))
                    x.tally |= marks_of(f.a * f.b);
            }
        }
        x.tally++;
        if (!is_second_order(r) ||
            (r.weighted && wf_component(&p, &row, wf_weights_operand(&r), i, 0) == 0))
            return;
#pragma unroll 1
        for (int k = 0; k < (r.second_sum ? 2 : 1); k++) {
            const double value =
                k ? wf_component(&p, &row, WF_OPERAND_Y, i, 0) : wf_element_value(&p, &row, i);
            x.common[k] = p.features & WF_HAS_PIECES /* two such integers may be one double */
                              ? nothing_common
                              : merge_common(x.common[k], wf_bits_of(value));
        }
    }
};

} // namespace wf

#endif
