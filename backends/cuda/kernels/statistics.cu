/* Weighted means and variances, covariances, and sums whose operands must be widened. What they
 * leave undecided goes to the exact kernel of sum_any. */
#include "backends/cuda/kernels/centred.cuh"
#include "backends/cuda/kernels/kinds.cuh"
#include "backends/cuda/kernels/statistic_sum.cuh"

namespace wf {

static __device__ __noinline__ bool emit_statistics(const wf_problem &p, int64_t output,
                                                    const wf_statistics &s)
{
    const wf_recipe &r = p.recipe;
    const bool moments = r.state == WF_STATE_MOMENTS, finishes = p.kind == WF_KIND_REDUCTION;
    if (r.state == WF_STATE_STATISTIC)
        return wf_emit_statistic(&p, output, &s);
    wf_estimate e = {s.sum[0], s.sum[1], s.count, s.non_finite != s.non_finite};
    if (finishes && s.non_finite != 0)
        return wf_emit_non_finite(&p, output, e, s.non_finite);
    if (finishes && moments && s.constant)
        e.sum = e.squares = wf_ball{0, 0, 0};
    return wf_emit_estimate(&p, output, e, moments);
}

/* For a result of doubles that is `factors` lifts too large. */
static __device__ __noinline__ bool store_lifted(char *out, interval s, bool root, int factors)
{
    double result;
    const bool decided = wf_ball_round_lifted(root ? wf_ball_root(s.ball()) : s.ball(),
                                              (root ? 1 : factors) * lift_bits, &result);
    if (decided)
        *(double *)out = result;
    return decided;
}

template <int Sums, bool Lifts>
struct statistic_state {
    using partial = statistic_partial<Sums, Lifts>;
    static constexpr bool ordered = false, may_be_undecided = true, last_is_y = Sums < WF_MOST_SUMS;

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        partial x = {};
        if constexpr (Sums > 2)
            x.common[0] = x.common[1] = common_to_none;
        return x;
    }

    static WF_DEVICE partial merge(const wf_recipe &r, partial a, partial b)
    {
        if (a.is_lifted() != b.is_lifted()) {
            if (a.is_lifted())
                a.lower(r);
            else
                b.lower(r);
        }
#pragma unroll
        for (int k = 0; k < Sums; k++)
            a.sum[k].merge(b.sum[k]);
        a.tally = (a.tally + (b.tally & count_bits)) | (b.tally & ~count_bits);
        if constexpr (Sums > 2) {
            a.common[0] = merge_common(a.common[0], b.common[0]);
            a.common[1] = merge_common(a.common[1], b.common[1]);
        }
        return a;
    }

    static WF_DEVICE bool is_constant([[maybe_unused]] const wf_recipe &r,
                                      [[maybe_unused]] const partial &x)
    {
        if constexpr (Sums > 2) {
            const bool same_x = x.common[0] != nothing_common,
                       same_y = x.common[1] != nothing_common;
            return wf_is_covariance(&r) ? same_x || same_y : same_x && (!r.second_sum || same_y);
        } else {
            return false;
        }
    }

    static WF_DEVICE bool has_products(const wf_recipe &r)
    {
        return Sums > 2 && (!Lifts || is_second_order(r));
    }

    static WF_DEVICE interval weights_of(const wf_recipe &r, const partial &x)
    {
        return Sums == 2 || r.weighted ? x.sum[Sums - 1]
                                       : interval{(double)(x.tally & count_bits), 0, 0};
    }

    /* Those that are common where outputs are short. */
    static WF_DEVICE bool is_nan(const wf_recipe &r, const partial &x)
    {
        const double most = upper_end(weights_of(r, x));
        if (has_products(r))
            return x.tally >= minus_mark || most <= (double)min(r.ddof, (int64_t)INT32_MAX);
        return x.tally >= (plus_mark | minus_mark) ||
               (r.finish == WF_FINISH_MEAN && most == 0 && lower_end(weights_of(r, x)) == 0);
    }

    static WF_DEVICE bool store(const wf_recipe &r, char *out, const partial &x)
    {
        if (is_nan(r, x))
            return store_nan(out, r.out_type);
        if (x.tally >= minus_mark)
            return false;
        const bool root = has_products(r) && r.finish == WF_FINISH_DEVIATION;
        interval s = *x.sum;
        if (has_products(r)) {
            const second_order_sums sums = {weights_of(r, x), s, x.sum[Sums - 1], x.sum[1]};
            const bool constant = is_constant(r, x);
            if (r.out_type == WF_F32 && !x.is_lifted() &&
                store_rough(out, rough_second_order_of(r, sums, constant), root))
                return true;
            s = second_order_of(r, sums, constant);
        } else if (Sums == 2 || r.finish == WF_FINISH_MEAN) {
            s = over(s, weights_of(r, x));
        }
        if (x.is_lifted() && !s.is_zero())
            return r.out_type == WF_F64 && store_lifted(out, s, root, has_products(r) ? 2 : 1);
        return store_if_decided(out, r.out_type, s, root);
    }

    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const wf_recipe &r = l.problem.recipe;
        if (!last_is_y || !l.plain_bytes || r.finish == WF_FINISH_ROOT)
            return due;
        return store_each<N>(l, out, due, [&](char *at, int q) { return store(r, at, x.of[q]); });
    }

    static __device__ __noinline__ bool emit(const wf_launch &l, int64_t output, partial x)
    {
        const wf_problem &p = l.problem;
        const wf_recipe &r = p.recipe;
        wf_statistics s = {};
        if (x.is_lifted())
            x.lower(r);
        if (last_is_y && r.finish == WF_FINISH_MEAN)
            x.sum[1] = x.sum[Sums - 1];
#pragma unroll
        for (int k = 0; k < Sums; k++)
            s.sum[k] = x.sum[k].ball();
        s.count = (int64_t)(x.tally & count_bits);
        s.non_finite = x.tally < minus_mark ? 0 : sum_of_marks(x.tally);
        s.constant = is_constant(r, x);
        if (emit_statistics(p, output, s))
            return true;
        mark_undecided(p, output);
        return false;
    }
};

template <typename T, int Sums>
struct statistic_reader : reading<bits_of<T>, y_use::operand> {
    using sink = statistic_sink<T, Sums>;
    using state = statistic_state<Sums, sink::lifts>;

    template <typename Share>
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const Share &s)
    {
        sink sums(l);
        return sums.partial(walk<WF_TILE_BYTES, true>(sums, l, at, s));
    }

    template <int N>
    static WF_DEVICE auto read_strands(const wf_launch &l, const place &at, const strands<N> &s)
    {
        auto sinks = make_several<N>([&](int) { return sink(l); });
        const auto count = walk_strands(sinks.of, l, at, s);
        return make_several<N>([&](int q) { return sinks.of[q].partial(count.of[q]); });
    }

    static WF_DEVICE auto read_vectors(const wf_launch &l, const place &at, int team, int teams)
    {
        sink sums(l);
        walk_blocks<WF_TILE_BYTES>(sums, l, at, l.run, team, teams);
        return sums.partial(team == 0 && threadIdx.x == 0 ? l.run.end - l.run.begin : 0);
    }

    /* An exact statistic needs more room than a warp has, so it is left to the exact kernel. The
     * sink takes absolute values itself, which would be too late to centre them. */
    static __device__ __noinline__ void redo(const wf_launch &l, formation f, bool holds,
                                             int64_t output)
    {
        if constexpr (Sums > 2) {
            if (state::has_products(l.problem.recipe) && !l.problem.recipe.absolute) {
                if (holds)
                    note_exact_pass(l);
                holds = redo_centred<state>(
                    l, f, holds, output, sink(l),
                    [](const sink &sums, int64_t n) { return sums.partial(n); });
            }
        }
        if (holds)
            list_undecided(l, output);
    }
};

struct any_statistic_reader : element_reader {
    using state = statistic_state<WF_MOST_SUMS, false>;

    static WF_DEVICE void redo(const wf_launch &l, formation, bool holds, int64_t output)
    {
        if (holds)
            list_undecided(l, output);
    }

    static WF_DEVICE auto read(const wf_launch &l, const place &at, const share &s)
    {
        any_statistic_sum sum;
        walk_elements(l, at.output, s,
                      [&](const wf_row &row, int64_t i) { sum.add(l.problem, row, i); });
        return sum.x;
    }
};

} // namespace wf

WF_TYPED_KERNELS(means_f32, wf::statistic_reader<float, 2>)
WF_TYPED_KERNELS(means_f64, wf::statistic_reader<double, 2>)
WF_TYPED_KERNELS(statistics_f32, wf::statistic_reader<float, 3>)
WF_TYPED_KERNELS(statistics_f64, wf::statistic_reader<double, 3>)
WF_AXES_KERNEL(statistics_any, wf::any_statistic_reader)
