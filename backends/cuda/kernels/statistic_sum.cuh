/* A thread's sums of a statistic (core/problem/terms.h) in the bounded pass. Each is an interval,
 * so outliers need no scaling: one that is huge leaves an end that is not finite, and one that is
 * tiny parts the ends. The sums and moments of operands that must be widened come here too. */
#ifndef WF_KERNELS_STATISTIC_SUM_CUH
#define WF_KERNELS_STATISTIC_SUM_CUH

#include "backends/cuda/kernels/bounded_sum.cuh"
#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/walk.cuh"
#include "core/problem/statistic.h"

namespace wf {

template <int Sums>
struct statistic_partial {
    interval sum[Sums];
    uint64_t tally;     /* as a bounded_partial's */
    uint64_t common[2]; /* to the values of x that have weight, and to those of y */
};

template <int Sums>
constexpr bool is_wide<statistic_partial<Sums>> = true;

WF_DEVICE bool is_second_order(const wf_recipe &r)
{
    return r.finish == WF_FINISH_VARIANCE || r.finish == WF_FINISH_DEVIATION;
}

/* For two operands, of which y may be the weights or absent. The last sum is that of y. */
template <typename T>
struct statistic_sink : reading<bits_of<T>, y_use::operand> {
    using bits = bits_of<T>;
    static constexpr bool widens = sizeof(T) == 8;
    static constexpr int sums = 3;

    const wf_recipe &r;
    interval first = {0, 0, 0}, products = {0, 0, 0}, last = {0, 0, 0};
    uint64_t marks = 0;
    bits ones[2] = {}, zeros[2] = {}; /* the bits that are so in some value */

    WF_DEVICE explicit statistic_sink(const wf_launch &l) : r(l.problem.recipe)
    {
    }

    template <typename Position>
    WF_DEVICE void add(const quad<bits> &q, Position)
    {
        T x[4], y[4];
        memcpy(x, q.x, sizeof x);
        memcpy(y, q.y, sizeof y);
        if (r.absolute || (widens && r.state == WF_STATE_SUM && r.term == WF_TERM_SQUARE)) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                x[k] = fabs(x[k]);
                y[k] = r.weighted ? y[k] : r.term == WF_TERM_SQUARE ? x[k] : fabs(y[k]);
            }
        }
        const bool weighs =
            r.weighted || (widens && r.state == WF_STATE_SUM && r.term != WF_TERM_VALUE);
        if (weighs)
            add_weighted(x, y);
        else
            add_unweighted(x, y);
        if (!widens || r.state == WF_STATE_STATISTIC)
            last.add_values(y);
        if (is_second_order(r))
            compare(x, y, q.keep);
        if (!wf_is_finite(first.high + last.high) && marks != (plus_mark | minus_mark))
            mark(x, y, weighs);
    }

    WF_DEVICE auto partial(int64_t count) const
    {
        return statistic_partial<sums>{
            {first, products, last},
            marks | (uint64_t)count,
            {common_of(ones[0], zeros[0]), common_of(ones[1], zeros[1])}};
    }

private:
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
        add_products(first, x, w);
        if (!is_second_order(r))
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
        if (!is_second_order(r))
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
        if (ones[0] & zeros[0] && (!wf_is_covariance(&r) || ones[1] & zeros[1]))
            return;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (!(keep >> k & 1) || (r.weighted && y[k] == 0))
                continue;
            ones[0] |= bit_cast<bits>(x[k]), zeros[0] |= ~bit_cast<bits>(x[k]);
            ones[1] |= bit_cast<bits>(y[k]), zeros[1] |= ~bit_cast<bits>(y[k]);
        }
    }

    /* An operand that is not finite has just left a sum so. */
    WF_DEVICE void mark(const T (&x)[4], const T (&y)[4], bool weighs)
    {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (!isfinite(y[k]) && r.state == WF_STATE_STATISTIC)
                marks = plus_mark | minus_mark;
            else if (!isfinite(x[k]) || !isfinite(y[k]))
                marks |= marks_of(weighs ? x[k] * y[k] : x[k]);
        }
    }
};

/* For any recipe, a position at a time. */
struct any_statistic_sum {
    static constexpr int sums = WF_MOST_SUMS;

    statistic_partial<sums> x = {{}, 0, {common_to_none, common_to_none}};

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
