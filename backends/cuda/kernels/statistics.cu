/* Weighted means and variances, covariances, and sums whose operands must be widened. What they
 * leave undecided goes to the exact kernel of sum_any. */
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

template <int Sums>
struct statistic_state {
    using partial = statistic_partial<Sums>;
    static constexpr bool ordered = false, may_be_undecided = true, last_is_y = Sums < WF_MOST_SUMS;

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return partial{{}, 0, {common_to_none, common_to_none}};
    }

    static WF_DEVICE partial merge(const wf_recipe &, partial a, const partial &b)
    {
#pragma unroll
        for (int k = 0; k < Sums; k++)
            a.sum[k].merge(b.sum[k]);
        a.tally = (a.tally + (b.tally & count_bits)) | (b.tally & ~count_bits);
        a.common[0] = merge_common(a.common[0], b.common[0]);
        a.common[1] = merge_common(a.common[1], b.common[1]);
        return a;
    }

    static WF_DEVICE bool is_constant(const wf_recipe &r, const partial &x)
    {
        const bool same_x = x.common[0] != nothing_common, same_y = x.common[1] != nothing_common;
        return wf_is_covariance(&r) ? same_x || same_y : same_x && (!r.second_sum || same_y);
    }

    static WF_DEVICE interval weights_of(const wf_recipe &r, const partial &x)
    {
        return r.weighted ? x.sum[2] : interval{(double)(x.tally & count_bits), 0, 0};
    }

    static __device__ __noinline__ bool store_second_order(const wf_recipe &r, char *at, partial x)
    {
        const second_order_sums sums = {weights_of(r, x), x.sum[0], x.sum[2], x.sum[1]};
        return store_if_decided(at, r.out_type, second_order_of(r, sums, is_constant(r, x)),
                                r.finish == WF_FINISH_DEVIATION);
    }

    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const wf_recipe &r = l.problem.recipe;
        if (!last_is_y || r.finish == WF_FINISH_ROOT)
            return due;
        return store_each<N>(l, out, due, [&](char *at, int q) {
            const partial &own = x.of[q];
            if (own.tally >= minus_mark)
                return false;
            if (is_second_order(r))
                return store_second_order(r, at, own);
            const bool mean = r.finish == WF_FINISH_MEAN;
            return store_if_decided(at, r.out_type,
                                    mean ? over(*own.sum, weights_of(r, own)) : *own.sum, false);
        });
    }

    static __device__ __noinline__ bool emit(const wf_launch &l, int64_t output, partial x)
    {
        const wf_problem &p = l.problem;
        const wf_recipe &r = p.recipe;
        wf_statistics s = {};
        if (last_is_y && r.finish == WF_FINISH_MEAN)
            x.sum[1] = x.sum[2];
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

/* An exact statistic needs more room than a warp has. */
struct listing_reader {
    static WF_DEVICE void redo(const wf_launch &l, formation, bool holds, int64_t output)
    {
        if (holds)
            list_undecided(l, output);
    }
};

template <typename T>
struct statistic_reader : reading<bits_of<T>, y_use::operand>, listing_reader {
    using sink = statistic_sink<T>;
    using state = statistic_state<sink::sums>;

    template <int N>
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const strands<N> &s)
    {
        auto sinks = make_several<N>([&](int) { return sink(l); });
        const auto count = walk_strides<WF_TILE_BYTES, true>(sinks.of, l, at, s);
        return make_several<N>([&](int q) { return sinks.of[q].partial(count.of[q]); });
    }

    static WF_DEVICE auto read_vectors(const wf_launch &l, const place &at, int team, int teams)
    {
        const auto read_into = [&](auto sums) {
            walk_blocks<WF_TILE_BYTES>(sums, l, at, l.run, team, teams);
            return sums.partial(team == 0 && threadIdx.x == 0 ? l.run.end - l.run.begin : 0);
        };
        const wf_problem &p = l.problem;
        const bool lean = p.recipe.weighted && p.recipe.finish == WF_FINISH_MEAN &&
                          !(p.features & (WF_HAS_CONVERSION | WF_HAS_ABSOLUTE));
        return lean ? read_into(statistic_sink<T, true>(l)) : read_into(sink(l));
    }
};

struct any_statistic_reader : element_reader, listing_reader {
    using state = statistic_state<any_statistic_sum::sums>;

    static WF_DEVICE auto read(const wf_launch &l, const place &at, const share &s)
    {
        any_statistic_sum sum;
        walk_elements(l, at.output, s,
                      [&](const wf_row &row, int64_t i) { sum.add(l.problem, row, i); });
        return several<state::partial, 1>{sum.x};
    }
};

} // namespace wf

WF_TYPED_KERNELS(statistics_f32, wf::statistic_reader<float>)
WF_TYPED_KERNELS(statistics_f64, wf::statistic_reader<double>)
WF_AXES_KERNEL(statistics_any, wf::any_statistic_reader)
