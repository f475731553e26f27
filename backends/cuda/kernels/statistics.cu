/* Weighted means and variances, covariances, and sums whose operands must be widened. What they
 * leave undecided goes to the exact kernel of sum_any. */
#include "backends/cuda/kernels/centred.cuh"
#include "backends/cuda/kernels/kinds.cuh"
#include "backends/cuda/kernels/rough.cuh"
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
            s = second_order_of(r, {weights_of(r, x), s, x.sum[Sums - 1], x.sum[1]},
                                is_constant(r, x));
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

/* For a sink that makes its partial from the count. */
template <typename State, typename Sink>
struct counting_reader : reading<typename Sink::bits, y_use::operand> {
    using state = State;

    template <typename Share>
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const Share &s)
    {
        Sink sums(l);
        return sums.partial(walk<WF_TILE_BYTES, true>(sums, l, at, s));
    }

    template <int N>
    static WF_DEVICE auto read_strands(const wf_launch &l, const place &at, const strands<N> &s)
    {
        auto sinks = make_several<N>([&](int) { return Sink(l); });
        const auto count = walk_strands(sinks.of, l, at, s);
        return make_several<N>([&](int q) { return sinks.of[q].partial(count.of[q]); });
    }
};

template <typename T, int Sums>
struct statistic_reader
    : counting_reader<statistic_state<Sums, sizeof(T) == 8>, statistic_sink<T, Sums>> {
    using sink = statistic_sink<T, Sums>;
    using state = statistic_state<Sums, sink::lifts>;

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
                const crew c = form_crew(l, f, holds, output);
                output = c.output;
                holds = redo_centred<state>(
                    l, c, sink(l), [](const sink &sums, int64_t n) { return sums.partial(n); });
            }
        }
        if (holds)
            list_undecided(l, output);
    }
};

/* What a rough pass leaves undecided goes to the usual one. */
template <typename Partial, int Sums>
struct rough_reader : counting_reader<rough_state<Partial>, rough_sink<Partial>> {
    static __device__ __noinline__ void redo(const wf_launch &l, formation f, bool holds,
                                             int64_t output)
    {
        using usual = statistic_reader<float, Sums>;
        const crew c = form_crew(l, f, holds, output);
        typename usual::sink sums(l);
        const place at = place_of(l.problem, c.output);
        const int64_t count = walk<WF_EXACT_TILE_BYTES>(sums, l, at, c.share_to_read(l));
        const auto x =
            merge_in_warp<typename usual::state>(l.problem.recipe, c.f, sums.partial(count));
        holds = c.holds && !emit<typename usual::state>(l, c.output, at.out, x);
        if (__any_sync(all_lanes, holds))
            usual::redo(l, c.f, holds, c.output);
    }
};

/* A second launch, for the long outputs that the first has listed and marked. Their teams cannot
 * agree on a centre, so every thread looks for one at the same few positions. A result takes the
 * place of its mark. */
struct centred_reader : reading<uint64_t, y_use::operand> {
    using usual = statistic_reader<double, 3>;

    struct state : usual::state {
        static constexpr bool may_be_undecided = false;

        static WF_DEVICE unsigned emit_plain(const wf_launch &, char *, const several<partial, 1> &,
                                             unsigned due)
        {
            return due;
        }

        static WF_DEVICE bool emit(const wf_launch &l, int64_t output, const partial &x)
        {
            return !is_marked_undecided(l.problem, output) || x.tally >= minus_mark ||
                   usual::state::emit(l, output, x);
        }
    };

    /* The terms are finite, so a mark is free to say that a difference was not exact. */
    static WF_DEVICE auto read(const wf_launch &l, const place &at, const share &s)
    {
        constexpr int samples = 8;
        const int64_t length = l.run.end - l.run.begin;
        const auto apart = [](int64_t n) { return (int)wf_imin(n / samples + 1, INT32_MAX); };
        share some = {{0, wf_imin(l.rows, (int64_t)samples * apart(l.rows))},
                      apart(l.rows),
                      apart(length),
                      l.run.begin,
                      wf_imin(wf_ceil_div(length, apart(length)), samples),
                      l.run};
        centred_sink<usual::sink> sink = {usual::sink(l), l.problem.recipe};
        int64_t count = 0;
#pragma unroll 1
        for (bool due = s.count && is_marked_undecided(l.problem, at.output); due;
             due = sink.seeks, sink.seeks = false, some = s)
            count = walk<WF_TILE_BYTES>(sink, l, at, some);
        auto x = sink.partial(count);
        x.tally |= sink.exact ? 0 : minus_mark;
        return x;
    }
};

WF_DEVICE void reduce_centred(const wf_launch &l)
{
    if (l.scratch->undecided_count)
        reduce_axes<centred_reader>(l);
}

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

WF_LONG_KERNELS(means_f32, wf::statistic_reader<float, 2>)
WF_TURNS_KERNEL(means_f32, wf::rough_reader<wf::rough_mean, 2>)
WF_TYPED_KERNELS(means_f64, wf::statistic_reader<double, 2>)
WF_LONG_KERNELS(statistics_f32, wf::statistic_reader<float, 3>)
WF_TURNS_KERNEL(statistics_f32, wf::rough_reader<wf::rough_spread, 3>)
WF_TYPED_KERNELS(statistics_f64, wf::statistic_reader<double, 3>)
WF_KERNEL(axes_centred_f64, WF_STRIDED_RESIDENT_BLOCKS, wf::reduce_centred)
WF_AXES_KERNEL(statistics_any, wf::any_statistic_reader)
