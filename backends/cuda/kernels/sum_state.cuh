/* Sums and moments as a state (kinds.cuh). */
#ifndef WF_KERNELS_SUM_STATE_CUH
#define WF_KERNELS_SUM_STATE_CUH

#include "backends/cuda/kernels/bounded_sum.cuh"
#include "backends/cuda/kernels/interval_finish.cuh"
#include "backends/cuda/kernels/partials.cuh"
#include "core/problem/emit.h"

namespace wf {

/* For a result of doubles, from sums of lifted terms. */
template <bool Moments>
WF_DEVICE bool emit_lifted(const wf_problem &p, int64_t output, wf_estimate e)
{
    const wf_recipe &r = p.recipe;
    const bool root = r.finish == WF_FINISH_ROOT || r.finish == WF_FINISH_DEVIATION;
    double result;
    if (Moments)
        e.sum = wf_ball_over_count(wf_ball_spread(e.sum, e.squares, (double)e.count), e.count);
    if (Moments || r.finish == WF_FINISH_MEAN)
        e.sum = wf_ball_over_count(e.sum, e.count - r.ddof);
    if (!wf_ball_round_lifted(root ? wf_ball_root(e.sum) : e.sum, root ? lift_bits : 2 * lift_bits,
                              &result))
        return false;
    *(double *)wf_output_at(&p, WF_OPERAND_OUT, output) = result;
    return true;
}

/* Lifts a sum as products are, if its mean may be subnormal. */
WF_DEVICE bool lift_if_tiny(interval *s)
{
    const double factor = wf_power_of_two(lift_bits);
    if (!(fabs(s->high) + fabs(s->down) + fabs(s->up) < 0x1p-900))
        return false;
    *s = interval{s->high * factor * factor, s->down * factor * factor, s->up * factor * factor};
    return true;
}

/* Of a result that was rounded while lifted. Declines one that would be rounded again, unless that
 * is far below the least double. */
WF_DEVICE bool lower_result(double *result, bool root)
{
    const double factor = wf_power_of_two(-lift_bits), size = fabs(*result) * (root ? 1 : factor);
    *result = *result * (root ? 1 : factor) * factor;
    return size >= wf_power_of_two(lift_bits - 1021) || size < wf_power_of_two(lift_bits - 1076);
}

template <typename T, int Sums, bool Multiplies>
struct sum_state {
    using partial = bounded_partial<T, Sums, Multiplies>;
    static constexpr bool ordered = false, may_be_undecided = true, moments = Sums > 1;

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return bounded_sum<T, Sums, Multiplies>().partial(0);
    }

    static WF_DEVICE partial merge(const wf_recipe &, partial a, const partial &b)
    {
        a.merge(b);
        return a;
    }

    static WF_DEVICE bool has_no_mean(const wf_recipe &r, const partial &x)
    {
        return (moments || r.finish == WF_FINISH_MEAN) && x.count() <= r.ddof;
    }

    /* Whether the intervals have no say in the result, which is then set. */
    static WF_DEVICE bool is_foregone(const wf_recipe &r, const partial &x, double *result)
    {
        *result = moments || has_no_mean(r, x) ? wf_nan() : x.non_finite();
        if (!x.is_finite() || has_no_mean(r, x))
            return true;
        *result = 0;
        if constexpr (partial::compares)
            return x.common != nothing_common;
        return false;
    }

    /* The product of two counts must be exact, and for floats no more than most_for_ends. */
    static constexpr int longest = sizeof(T) == 4 && moments ? 1 << 13 : most_for_ends;

    static WF_DEVICE auto sum_of(const partial &x, int k)
    {
        if constexpr (sizeof(T) == 4)
            return ends_of(x.sum[k]);
        else
            return x.sum[k];
    }

    /* A term of floats that is not finite has left the ends NaN, which decide nothing.
     * Each step is taken for all the turns at once, which hides its latency. */
    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const wf_recipe &r = l.problem.recipe;
        if (l.plain_bytes != sizeof(T))
            return due;
        T result[N];
        unsigned decided = due;
        const auto require = [&](int q, bool holds) { decided &= holds ? ~0u : ~(1u << q); };
        auto s = make_several<N>([&](int q) { return sum_of(x.of[q], 0); });
#pragma unroll
        for (int q = 0; q < N && partial::marks; q++)
            require(q, x.of[q].is_finite());
        if (moments || r.finish == WF_FINISH_MEAN) {
#pragma unroll
            for (int q = 0; q < N; q++) {
                const int64_t count = x.of[q].count();
                const double n = (int)count;
                if constexpr (moments)
                    s.of[q] = spread_of(s.of[q], sum_of(x.of[q], 1), n);
                s.of[q] = over(s.of[q], moments ? n * (int)(count - r.ddof) : n);
                require(q, (count <= longest) & (count > (moments ? r.ddof : 0)));
            }
        }
        const bool root =
            Multiplies && r.finish == (moments ? WF_FINISH_DEVIATION : WF_FINISH_ROOT);
        if (root) {
#pragma unroll
            for (int q = 0; q < N; q++)
                require(q, round_root(s.of[q], &result[q]));
        } else {
#pragma unroll
            for (int q = 0; q < N; q++)
                require(q, round_interval(s.of[q], &result[q]));
        }
#pragma unroll
        for (int q = 0; q < N; q++) {
            if constexpr (partial::lifts)
                if (x.of[q].is_lifted())
                    require(q, lower_result(&result[q], root));
        }
        store_all<T, N>(l, out, decided, [&](int q) { return result[q]; });
        due ^= decided;
        return !due ? 0 : store_each<N>(l, out, due, [&](char *at, int q) {
            double foregone;
            if (!is_foregone(r, x.of[q], &foregone))
                return false;
            wf_store_float(at, sizeof(T) == 4 ? WF_F32 : WF_F64, foregone);
            return true;
        });
    }

    static __device__ __noinline__ bool emit(const wf_launch &l, int64_t output, partial x)
    {
        const wf_problem &p = l.problem;
        const wf_recipe &r = p.recipe;
        const auto estimate = [&] {
            return wf_estimate{x.sum[0].ball(), x.sum[Sums - 1].ball(), x.count(),
                               !x.is_finite() && x.non_finite() != x.non_finite()};
        };
        if (!moments && l.plain_bytes && x.is_finite() && lower_end(*x.sum) < 0 &&
            upper_end(*x.sum) > 0)
            return false; /* it has cancelled, and not even its sign is known */
        const bool finishes = p.kind == WF_KIND_REDUCTION;
        if (x.is_lifted() && (!finishes || p.initial != WF_INITIAL_NONE || r.out_type != WF_F64))
            x.lower();
        if (finishes) {
            const void *initial = moments ? nullptr : wf_initial_of(&p, WF_OPERAND_OUT, output);
            const double start = initial ? wf_load_float(initial, r.out_type) : 0;
            char *out = wf_output_at(&p, WF_OPERAND_OUT, output);
            double foregone;
            if (is_foregone(r, x, &foregone) || !wf_is_finite(start)) {
                wf_store_float(out, r.out_type, foregone + start);
                return true;
            }
            if (x.is_lifted())
                return emit_lifted<moments>(p, output, estimate());
            interval s = *x.sum;
            if (sizeof(T) == 8 && r.finish == WF_FINISH_MEAN && r.out_type == WF_F64 && !initial &&
                lift_if_tiny(&s))
                return emit_lifted<false>(p, output, wf_estimate{s.ball(), {}, x.count(), false});
            T result;
            s.add(start);
            if (r.out_type == (sizeof(T) == 4 ? WF_F32 : WF_F64) && r.finish == WF_FINISH_VALUE &&
                round_open_interval(s, &result)) {
                *(T *)out = result;
                return true;
            }
        }
        return wf_emit_estimate(&p, output, estimate(), moments);
    }
};

} // namespace wf

#endif
