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

    /* The mean or the variance, given a count that is no more than `longest`. */
    static constexpr int64_t longest = 1 << 26; /* the product of two counts is then exact */
    static WF_DEVICE interval mean_of(const wf_recipe &r, const partial &x)
    {
        const double n = (int)x.count();
        interval s = x.sum[0];
        if constexpr (moments && sizeof(T) == 4) {
            s = spread_of(s, x.sum[1], n);
        } else if constexpr (moments) {
            s = interval_of(wf_ball_spread(s.ball(), x.sum[1].ball(), n));
        }
        return over(s, moments ? n * (int)(x.count() - r.ddof) : n);
    }

    /* Each step is taken for all the turns at once, which hides its latency. */
    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const wf_recipe &r = l.problem.recipe;
        if (l.problem.bytes[WF_OPERAND_OUT] != sizeof(T))
            return due;
        T result[N];
        auto s = make_several<N>([&](int q) { return x.of[q].sum[0]; });
        unsigned decided = due;
        const auto require = [&](int q, bool holds) { decided &= holds ? ~0u : ~(1u << q); };
#pragma unroll
        for (int q = 0; q < N; q++) {
            const bool zero = (s.of[q].high == 0) & (s.of[q].down == 0) & (s.of[q].up == 0);
            require(q, x.of[q].is_finite());
            require(q, !x.of[q].is_lifted() || (zero && !moments));
        }
        if (moments || r.finish == WF_FINISH_MEAN) {
#pragma unroll
            for (int q = 0; q < N; q++) {
                s.of[q] = mean_of(r, x.of[q]);
                require(q, (x.of[q].count() <= longest) & (x.of[q].count() > r.ddof));
            }
        }
        if (Multiplies && r.finish == (moments ? WF_FINISH_DEVIATION : WF_FINISH_ROOT)) {
#pragma unroll
            for (int q = 0; q < N; q++)
                require(q, round_root(s.of[q], &result[q]));
        } else {
#pragma unroll
            for (int q = 0; q < N; q++)
                require(q, round_interval(s.of[q], &result[q]));
        }
        store_each<N>(l, out, decided, [&](char *at, int q) {
            *(T *)at = result[q];
            return true;
        });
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
            if (sizeof(T) == 4 && r.out_type == WF_F32 && r.finish == WF_FINISH_VALUE) {
                interval s = x.sum[0];
                float result;
                s.add(start);
                if (round_open_interval(s, &result)) {
                    *(float *)out = result;
                    return true;
                }
            }
        }
        return wf_emit_estimate(&p, output, estimate(), moments);
    }
};

} // namespace wf

#endif
