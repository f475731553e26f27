/* A block takes long over an exact statistic, so where many outputs are undecided, a few lanes
 * first try each again. Sums and means are added exactly, which settles cancellation and underflow.
 * Variances and covariances do not change when the data is shifted, so it is centred and scaled. */
#ifndef WF_KERNELS_RETRY_CUH
#define WF_KERNELS_RETRY_CUH

#include "backends/cuda/kernels/statistic_finish.cuh"
#include "backends/cuda/kernels/sum_reader.cuh"

namespace wf {

/* s * 2^exponent. */
struct scaled_interval {
    interval s;
    int exponent;

    /* The caller keeps `high` normal. */
    WF_DEVICE void shift(int bits)
    {
        const double factor = wf_power_of_two(bits);
        s = interval{s.high * factor, __fma_rd(s.down, factor, 0), __fma_ru(s.up, factor, 0)};
        exponent -= bits;
    }

    /* Brings `high` into [1, 2), unless the sum is zero. */
    WF_DEVICE void normalize()
    {
        constexpr int widest = 1000;
        const interval old = s;
        s = interval{old.high, 0, __dadd_ru(old.up, -old.down)};
        s.add(old.down);
        const int top = s.high == 0 ? 0 : wf_exponent_above(s.high) - 1;
        if (abs(top) > widest)
            s.high = wf_nan();
        else
            shift(-top);
    }
};

/* What lies far below the least result rounds to zero, and may be raised while it still does. */
WF_DEVICE bool store_scaled(const wf_problem &p, int64_t output, scaled_interval x)
{
    constexpr int least_unlifted = -600;
    const wf_type type = p.recipe.out_type;
    double result;
    x.normalize();
    const bool lifts = x.exponent < least_unlifted && type == WF_F64;
    if (x.exponent >= WF_EXPONENT_BIAS)
        return false;
    x.shift(max(x.exponent + (lifts ? 2 * lift_bits : 0), least_unlifted));
    if (lifts ? !wf_ball_round_lifted(x.s.ball(), 2 * lift_bits, &result)
              : !wf_ball_round(x.s.ball(), type, &result))
        return false;
    wf_store_float(wf_output_at(&p, WF_OPERAND_OUT, output), type, result);
    return true;
}

/* The whole warp calls this. Every lane of an output gets the result. */
template <typename T, typename Merge>
WF_DEVICE T merge_all(T x, int lanes, Merge merge)
{
#pragma unroll 1
    for (int step = 1; step < lanes; step *= 2)
        x = merge(x, shuffle_xor(x, step));
    return x;
}

/* Leaves sum k in the output's first lane. Returns the count, which is negative if a term is not
 * finite. */
static __device__ __noinline__ int64_t add_in_lanes(lane_sum sum, int k, const wf_launch &l,
                                                    formation f, int64_t output, const share &s)
{
    struct {
        held_lane_sum<double> finite;
        bool spoilt;

        WF_DEVICE void add_product(double x, double y)
        {
            spoilt |= !wf_is_finite(x) || !wf_is_finite(y);
            if (!spoilt)
                finite.add_product(x, y);
        }
    } terms = {{sum}, false};
    sum.clear();
    const place at = {nullptr, nullptr, nullptr, 0, output, nullptr};
    const int64_t count = any_terms::read<0>(&terms, l, at, s, some_products{k});
    terms.finite.flush();
    sum.merge_lanes(f);
    return merge_all(terms.spoilt ? -1 : count, f.lanes,
                     [](int64_t a, int64_t b) { return a < 0 || b < 0 ? -1 : a + b; });
}

WF_DEVICE scaled_interval leading_of(lane_sum sum)
{
    bool lifted;
    scaled_interval x = {sum.leading(&lifted), 0};
    x.exponent = lifted ? -2 * lift_bits : 0;
    x.normalize();
    return x;
}

WF_DEVICE bool retry_first_order(const wf_launch &l, formation f, bool holds, int64_t output,
                                 const share &s)
{
    const wf_recipe &r = l.problem.recipe;
    int32_t words[lane_sum::words];
    const lane_sum sum = {words};
    const int64_t count = add_in_lanes(sum, 0, l, f, output, s);
    holds &= count >= 0;
    if (r.state == WF_STATE_SUM)
        return holds &&
               exact_redo<any_terms>::emit_leading(
                   sum, l, output, wf_output_at(&l.problem, WF_OPERAND_OUT, output), count);
    const scaled_interval first = leading_of(sum);
    scaled_interval weights = {{(double)count, 0, 0}, 0};
    if (r.weighted) {
        add_in_lanes(sum, r.weight_sum, l, f, output, s);
        weights = leading_of(sum);
    }
    const interval mean =
        weights.s.high < 0 ? over(negated(first.s), negated(weights.s)) : over(first.s, weights.s);
    return holds && !r.outlier_sum &&
           store_scaled(l.problem, output, {mean, first.exponent - weights.exponent});
}

/* The values of x, of y or of the weights, as keys: 64-bit integers keep all their bits. */
struct operand_range {
    uint64_t least = UINT64_MAX, greatest = 0;

    static WF_DEVICE bool is_long(const wf_recipe &r, int operand)
    {
        return wf_pieces_of(wf_stored_type(&r, operand)) > 1;
    }

    static __device__ __noinline__ uint64_t key_at(const wf_problem &p, const wf_row &row,
                                                   int operand, int64_t i)
    {
        const wf_type type = wf_stored_type(&p.recipe, operand);
        if (!is_long(p.recipe, operand))
            return wf_key_of_float(wf_piece_of(&p, &row, operand, i, 0), false);
        return *(const uint64_t *)wf_component_at(&p, &row, operand, i, 0) ^
               (wf_is_signed(type) ? WF_SIGN_BIT : 0);
    }
};

/* Takes an operand's keys to values near 1, exactly or to NaN. Doubles within a factor of two of
 * each other have exact differences (Sterbenz), and others have nothing to gain from centring. */
struct centring {
    bool is_long;
    uint64_t least;
    double centre, size;

    static WF_DEVICE centring of(operand_range keys, bool is_long)
    {
        if (is_long)
            return centring{true, keys.least, 0, 1};
        const double low = wf_float_of_key(keys.least, false),
                     high = wf_float_of_key(keys.greatest, false);
        if (high <= 2 * low || 2 * high <= low)
            return centring{false, 0, low, high - low};
        return centring{false, 0, 0, fmax(fabs(low), fabs(high))};
    }

    WF_DEVICE double centred(uint64_t key) const
    {
        if (!is_long)
            return wf_float_of_key(key, false) - centre;
        return (key - least) >> WF_FRACTION_BITS ? wf_nan() : (double)(key - least);
    }
};

/* The power of two that brings a size near 1, if it is far from that. */
WF_DEVICE int scale_for(double size)
{
    constexpr int near = 100, farthest = 1000;
    const int top = size == 0 ? 0 : wf_exponent_above(size);
    return abs(top) < near ? 0 : max(-farthest, min(-top, farthest));
}

WF_DEVICE double scaled_exactly(double x, int bits)
{
    const double scaled = x * wf_power_of_two(bits);
    return scaled * wf_power_of_two(-bits) == x ? scaled : wf_nan();
}

WF_DEVICE bool retry_second_order(const wf_launch &l, formation f, bool holds, int64_t output,
                                  const share &s)
{
    const wf_problem &p = l.problem;
    const wf_recipe &r = p.recipe;
    const int weights = wf_weights_operand(&r);
    const auto walk = [&](auto visit) {
        walk_elements(l, output, s, [&](const wf_row &row, int64_t i) {
            const double w = r.weighted ? wf_component(&p, &row, weights, i, 0) : 1;
            if (w == 0)
                return;
            const uint64_t x = operand_range::key_at(p, row, WF_OPERAND_X, i);
            visit(x, r.second_sum ? operand_range::key_at(p, row, WF_OPERAND_Y, i) : x, w);
        });
    };
    struct ranges {
        operand_range x, y;
        double w;
    } seen = {{}, {}, 0};
    const auto merge_ranges = [](ranges a, ranges b) {
        return ranges{{min(a.x.least, b.x.least), max(a.x.greatest, b.x.greatest)},
                      {min(a.y.least, b.y.least), max(a.y.greatest, b.y.greatest)},
                      fmax(a.w, b.w)};
    };
    walk([&](uint64_t x, uint64_t y, double w) {
        seen = merge_ranges(seen, ranges{{x, x}, {y, y}, fabs(w)});
    });
    seen = merge_all(seen, f.lanes, merge_ranges);
    holds &= !r.weighted || !operand_range::is_long(r, weights) || seen.w < 1 / WF_EPSILON;

    const bool covariance = wf_is_covariance(&r);
    const centring of_x = centring::of(seen.x, operand_range::is_long(r, WF_OPERAND_X));
    const centring of_y =
        centring::of(seen.y, operand_range::is_long(r, r.second_sum ? WF_OPERAND_Y : WF_OPERAND_X));
    const int x_bits = scale_for(covariance ? of_x.size : fmax(of_x.size, of_y.size));
    const int y_bits = covariance ? scale_for(of_y.size) : x_bits;
    const int w_bits = r.ddof ? 0 : scale_for(seen.w);
    second_order_sums sums = {};
    walk([&](uint64_t x_key, uint64_t y_key, double weight) {
        const double w = scaled_exactly(weight, w_bits);
        const interval x = {scaled_exactly(of_x.centred(x_key), x_bits), 0, 0};
        const interval y = {scaled_exactly(of_y.centred(y_key), y_bits), 0, 0};
        interval wx = {0, 0, 0}, wy = {0, 0, 0};
        wx.add_product(w, x.high);
        wy.add_product(w, y.high);
        sums.weights.add(w);
        sums.first.merge(wx);
        sums.second.merge(wy);
        add_product(&sums.products, wx, covariance ? y : x);
        if (r.second_sum && !covariance)
            add_product(&sums.products, wy, y);
    });
    sums = merge_all(sums, f.lanes, [](second_order_sums a, const second_order_sums &b) {
        a.weights.merge(b.weights);
        a.first.merge(b.first);
        a.second.merge(b.second);
        a.products.merge(b.products);
        return a;
    });
    scaled_interval result = {second_order_of(r, sums, false), -x_bits - y_bits};
    if (r.finish == WF_FINISH_DEVIATION)
        result = scaled_interval{interval_of(wf_ball_root(result.s.ball())), -x_bits};
    return holds && store_scaled(p, output, result);
}

/* The whole warp calls this, with `lanes` neighbours for each output. Returns whether this is the
 * first of them, and has written the result. */
static __device__ __noinline__ bool retry(const wf_launch &l, int lanes, bool busy, int64_t output)
{
    constexpr int64_t most_a_lane = 1 << 13; /* products; a block is quicker over more */
    const formation f = {false, 1, lane_index() & (lanes - 1), lanes};
    wf_range run = busy ? run_of(l, output) : wf_range{0, 0};
    busy &= (run.end - run.begin) * l.rows <= most_a_lane * lanes / l.problem.recipe.components;
    run.end = busy ? run.end : run.begin;
    const share s = share_of(l, run, {0, l.rows}, f.lane, lanes, 0, 1);
    const bool holds = busy && f.lane == 0;
    return is_second_order(l.problem.recipe) ? retry_second_order(l, f, holds, output, s)
                                             : retry_first_order(l, f, holds, output, s);
}

} // namespace wf

#endif
