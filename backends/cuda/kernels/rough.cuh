/* A first try at short statistics of floats, in single doubles. That nearly always decides a result
 * of floats, in a third of the operations and half the registers that intervals take. No product of
 * a few floats underflows or overflows a double, so a sum is finite if its operands are. */
#ifndef WF_KERNELS_ROUGH_CUH
#define WF_KERNELS_ROUGH_CUH

#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/statistic_finish.cuh"
#include "backends/cuda/kernels/tile.cuh"

namespace wf {

/* A state (kinds.cuh) whose partial gives the ends of its result, or says that it is NaN. */
template <typename Partial>
struct rough_state {
    using partial = Partial;
    static constexpr bool ordered = false, may_be_undecided = true;

    static WF_DEVICE partial merge(const wf_recipe &r, partial a, const partial &b)
    {
        a.merge(r, b);
        return a;
    }

    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const wf_recipe &r = l.problem.recipe;
        auto s = make_several<N>([&](int q) { return x.of[q].result(r); });
        if (Partial::has_root && r.finish == WF_FINISH_DEVIATION)
            s = make_several<N>([&](int q) { return root_of(s.of[q]); });
        unsigned decided = 0;
        const auto results = make_several<N>([&](int q) {
            float result;
            const bool is_nan = x.of[q].is_nan(r);
            decided |= (unsigned)(round_interval(s.of[q], &result) | is_nan) << q;
            return is_nan ? wf_nan_f32() : result;
        });
        store_all<float, N>(l, out, due & decided, [&](int q) { return results.of[q]; });
        return due & ~decided;
    }

    static WF_DEVICE bool emit(const wf_launch &, int64_t, const partial &)
    {
        return false;
    }
};

/* Both sums are rounded outwards, so they stay points while they are exact. That decides ties,
 * which equal weights make common. */
struct rough_mean {
    static constexpr bool has_root = false, needs_zeros = true;

    ends first = {0, 0}, weights = {0, 0};

    WF_DEVICE void add(const wf_recipe &, const quad<uint32_t> &q)
    {
#pragma unroll
        for (int k = 0; k < quad_size; k++) {
            const double x = bit_cast<float>(q.x[k]), w = bit_cast<float>(q.y[k]);
            first = ends{__fma_rd(x, w, first.below), __fma_ru(x, w, first.above)};
            weights = ends{__dadd_rd(weights.below, w), __dadd_ru(weights.above, w)};
        }
    }

    WF_DEVICE void close(const wf_recipe &, int)
    {
    }

    WF_DEVICE void merge(const wf_recipe &, const rough_mean &b)
    {
        first = ends{__dadd_rd(first.below, b.first.below), __dadd_ru(first.above, b.first.above)};
        weights = ends{__dadd_rd(weights.below, b.weights.below),
                       __dadd_ru(weights.above, b.weights.above)};
    }

    WF_DEVICE bool is_nan(const wf_recipe &) const
    {
        return (first.above != first.above) | !wf_is_finite(weights.above) |
               ((weights.below == 0) & (weights.above == 0));
    }

    /* The mean is within |first - q * weights| / weights of any guess q. A good one leaves no
     * remainder where the mean is a tie. */
    WF_DEVICE ends result(const wf_recipe &) const
    {
        const double inverse = weights.below > 0 ? inverse_of(weights.below) : wf_nan();
        const double guess = first.above * inverse;
        const double q = fma(fma(-guess, weights.below, first.above), inverse, guess);
        const double least = __fma_rd(-q, q < 0 ? weights.below : weights.above, first.below);
        const double most = __fma_ru(-q, q < 0 ? weights.above : weights.below, first.above);
        const double reach = (fabs(least) + fabs(most)) * (2 * inverse);
        return ends{__dadd_rd(q, -reach), __dadd_ru(q, reach)};
    }
};

/* A weighted variance, a covariance or a complex variance, from deviations d and e of x and y. They
 * are taken from the first position that has weight, so little cancels, and those of a constant
 * field are zero.
 *
 *                first   second   products   size_x    size_y
 *     weighted   w d     w        w d d      |w| d d   |w|
 *     covariance d       e        d e        d d       e e
 *     complex    d       e        d d + e e  d d       e e
 *
 * Written out in full, each sum is of terms that have met at most `roundings`, each by a relative
 * 2^-53. By Cauchy and Schwarz, the sizes bound the sums of those terms' magnitudes. So the error
 * of the numerator is at most 4 * roundings * 2^-53 of `scale`, and twice that covers the roundings
 * of the sizes and of the numerator itself. */
struct rough_spread {
    static constexpr bool has_root = true, needs_zeros = false;
    static constexpr int roundings_of_a_term = 3, roundings_of_a_merge = 8;

    double first = 0, second = 0, products = 0, size_x = 0, size_y = 0;
    float centre_x = wf_nan_f32(), centre_y = 0; /* the first is NaN until they are found */
    int count = 0, roundings = 0;

    WF_DEVICE bool has_centre() const
    {
        return centre_x == centre_x;
    }

    WF_DEVICE void add(const wf_recipe &r, const quad<uint32_t> &q)
    {
        float x[quad_size], y[quad_size];
        memcpy(x, q.x, sizeof x);
        memcpy(y, q.y, sizeof y);
        if (!has_centre()) {
#pragma unroll
            for (int k = quad_size; k--;)
                if (q.keep >> k & 1 && (!r.weighted || y[k] != 0))
                    centre_x = x[k], centre_y = r.weighted ? 0 : y[k];
        }
        const float from = has_centre() ? centre_x : 0;
        const auto d = make_several<quad_size>(
            [&](int k) { return (double)(q.keep >> k & 1 ? x[k] : from) - from; });
        const auto e = make_several<quad_size>(
            [&](int k) { return (double)(q.keep >> k & 1 ? y[k] : centre_y); });
        if (r.weighted) {
#pragma unroll
            for (int k = 0; k < quad_size; k++)
                add_weighted(d.of[k], e.of[k]);
        } else {
#pragma unroll
            for (int k = 0; k < quad_size; k++)
                add_pair(d.of[k], e.of[k] - centre_y);
        }
    }

    WF_DEVICE void close(const wf_recipe &r, int kept)
    {
        if (is_complex(r))
            products = size_x + size_y;
        count = kept;
        roundings = kept + roundings_of_a_term;
    }

    /* Moves b to this centre. A deviation then has two terms, and (d + shift)^2 is at most twice
     * the sum of their squares. */
    WF_DEVICE void merge(const wf_recipe &r, const rough_spread &b)
    {
        if (!has_centre())
            centre_x = b.centre_x, centre_y = b.centre_y;
        const double shift_x = b.has_centre() ? (double)b.centre_x - centre_x : 0;
        const double shift_y = b.has_centre() ? (double)b.centre_y - centre_y : 0;
        const double n = b.count, moved_x = fma(shift_x, r.weighted ? b.second : n, b.first);
        const double moved_y = fma(shift_y, n, b.second);
        const bool crossed = wf_is_covariance(&r);
        first += moved_x;
        second += moved_y;
        products += fma(shift_y, crossed ? moved_x : b.second + moved_y,
                        fma(shift_x, crossed ? b.second : b.first + moved_x, b.products));
        size_x = fma(2.0, fma(shift_x * shift_x, r.weighted ? b.size_y : n, b.size_x), size_x);
        size_y = fma(r.weighted ? 1.0 : 2.0, fma(shift_y * shift_y, n, b.size_y), size_y);
        count += b.count;
        roundings = max(roundings, b.roundings) + roundings_of_a_merge;
    }

    WF_DEVICE bool is_nan(const wf_recipe &r) const
    {
        return !wf_is_finite(size_x + size_y) | (weights(r) + doubt_of_weights(r) <= least_ddof(r));
    }

    WF_DEVICE ends result(const wf_recipe &r) const
    {
        const double w = weights(r), less = w - least_ddof(r), inverse = inverse_of(w * less);
        double numerator = fma(w, products, -first * (wf_is_covariance(&r) ? second : first));
        double scale = size_x * size_y;
        if (wf_is_covariance(&r)) {
            scale = scale > 0 ? w * scale * inverse_root_of(scale) : 0;
        } else if (is_complex(r)) {
            scale = w * (size_x + size_y);
            numerator = fma(-second, second, numerator);
        }
        const double q = fma(numerator, inverse, 0.0), doubt = doubt_of_weights(r) * w * inverse;
        const double reach = fma(fabs(q), fma(4.0, doubt, 0x1p-49), scale * error() * inverse);
        const bool holds = (less > 0) & (doubt < 0x1p-20) & (r.ddof <= INT32_MAX) &
                           (wf_is_covariance(&r) | (q >= reach));
        return ends{holds ? q - reach : wf_nan(), q + reach};
    }

private:
    static WF_DEVICE bool is_complex(const wf_recipe &r)
    {
        return r.second_sum && !wf_is_covariance(&r);
    }

    WF_DEVICE void add_weighted(double d, double w)
    {
        const double weighted = w * d;
        first += weighted;
        second += w;
        products = fma(weighted, d, products);
        size_x = fma(fabs(weighted), fabs(d), size_x);
        size_y += fabs(w);
    }

    WF_DEVICE void add_pair(double d, double e)
    {
        first += d;
        second += e;
        products = fma(d, e, products);
        size_x = fma(d, d, size_x);
        size_y = fma(e, e, size_y);
    }

    WF_DEVICE double error() const
    {
        return roundings * 0x1p-50;
    }

    WF_DEVICE double weights(const wf_recipe &r) const
    {
        return r.weighted ? second : count;
    }

    WF_DEVICE double doubt_of_weights(const wf_recipe &r) const
    {
        return r.weighted ? size_y * error() : 0;
    }

    static WF_DEVICE double least_ddof(const wf_recipe &r)
    {
        return (int)min(r.ddof, (int64_t)INT32_MAX);
    }
};

template <typename Partial>
struct rough_sink : reading<uint32_t, y_use::operand> {
    static constexpr bool needs_zeros = Partial::needs_zeros;

    const wf_recipe &r;
    Partial sums;

    WF_DEVICE explicit rough_sink(const wf_launch &l) : r(l.problem.recipe)
    {
    }

    WF_DEVICE void add(const quad<uint32_t> &q)
    {
        sums.add(r, q);
    }

    WF_DEVICE Partial partial(int kept)
    {
        sums.close(r, kept);
        return sums;
    }
};

} // namespace wf

#endif
