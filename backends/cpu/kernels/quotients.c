/* From the balls of many lanes to their statistics: wf_round_statistic, a vector at a time.
 *
 * The trailing part of a product or quotient of normalized balls takes a few roundings, of numbers
 * below 2^-51 of the leading part, and leaves out terms of that size squared. 2^-100 of the leading
 * part covers those, and underflow too unless that part is tiny. Nothing is added if the operands
 * show that nothing was lost, so exact sums decide ties. */
#include "backends/cpu/kernels/balls.h"

#define TRAILING_ERROR 0x1p-100
#define LEAST_LEADING 0x1p-800

WF_SPECIALIZED vi64 are_zero(vball b)
{
    return (vi64)((b.high == 0) & (b.error == 0));
}

WF_SPECIALIZED vi64 are_narrow(vball b)
{
    return (vi64)(b.error * WF_NARROWNESS < v_abs(b.high)) & are_finite(b.high);
}

WF_SPECIALIZED vball difference_of(vball a, vball b)
{
    add_value(&a, -b.high);
    a = normalized(a);
    add_value(&a, -b.low);
    a.error += b.error;
    return normalized(a);
}

/* As in wf_ball_add_trailing, each error counts twice in their product. */
WF_SPECIALIZED vball product_of(vball a, vball b)
{
    const vf64 high = a.high * b.high;
    const vi64 rough = (vi64)((a.low != 0) | (b.low != 0) | (a.error + b.error != 0));
    const vi64 tiny = (vi64)(v_abs(high) < LEAST_LEADING) & ~(are_zero(a) | are_zero(b));
    return (vball){high, v_fma(a.low, b.high, v_fma(a.high, b.low, v_fma(a.high, b.high, -high))),
                   (v_abs(a.high) + a.error) * b.error + (v_abs(b.high) + b.error) * a.error +
                       only_if(rough, TRAILING_ERROR * v_abs(high)) +
                       only_if(tiny, v_splat(LEAST_LEADING))};
}

/* d is narrow, and so over half of its `high`. */
WF_SPECIALIZED vball quotient_of(vball n, vball d)
{
    vball q;
    vf64 dropped;
    q.high = n.high / d.high;
    const vf64 size = v_abs(q.high);
    const vf64 rest =
        v_fma(-q.high, d.low, v_two_sum(v_fma(-q.high, d.high, n.high), n.low, &dropped));
    q.low = rest / d.high;
    const vi64 may_underflow =
        (vi64)((rest != 0) & ((v_abs(rest) < LEAST_LEADING) | (v_abs(q.low) < LEAST_LEADING)));
    const vi64 rough = (vi64)((d.low != 0) | (dropped != 0) | (n.error + d.error != 0) |
                              (v_fma(-q.low, d.high, rest) != 0));
    const vi64 safe = (vi64)((v_abs(n.high) >= LEAST_LEADING) & (size >= LEAST_LEADING));
    q.error = 2 * (n.error + size * d.error) / v_abs(d.high) +
              only_if(rough | may_underflow, TRAILING_ERROR * size);
    q.error = either(safe | are_zero(n), q.error, v_splat(wf_infinity()));
    return q;
}

/* A vector of a statistic's sums. */
typedef struct vsums {
    vball first, second, products, weight;
    vi64 no_spread;
} vsums;

/* W * products, less the squares or the product of the first and the second sums. */
WF_SPECIALIZED vball numerator_of(const wf_recipe *r, const vsums *s, vball weight)
{
    const bool covariance = wf_is_covariance(r);
    const vball first = normalized(s->first),
                second = r->second_sum ? normalized(s->second) : first;
    vball n = difference_of(product_of(weight, normalized(s->products)),
                            product_of(first, covariance ? second : first));
    if (r->second_sum && !covariance)
        n = difference_of(n, product_of(second, second));
    return only_finite(n, ~s->no_spread);
}

/* Marks the lanes that are in `doubt`, and adds to those that are `nan`. */
WF_SPECIALIZED vball statistic_of(const wf_recipe *r, const vsums *s, vi64 *doubt, vi64 *nan)
{
    const vball weight = normalized(s->weight);
    vball n, d = weight;
    *doubt = ~are_narrow(weight);
    *nan |= are_zero(weight);
    if (r->finish == WF_FINISH_MEAN) {
        n = normalized(s->first);
    } else {
        vball less = weight;
        if (r->ddof) {
            const wf_ball ddof = wf_ball_of_count(r->ddof);
            less = difference_of(weight, (vball){v_splat(ddof.high), v_splat(ddof.low), {0}});
        }
        *nan |= ~*doubt & (are_zero(less) | (are_narrow(less) & (vi64)(less.high < 0)));
        n = numerator_of(r, s, weight);
        d = normalized(product_of(weight, less));
        *doubt |= ~are_narrow(less) | ~are_narrow(d);
        if (!wf_is_covariance(r)) {
            *doubt |= ~(are_narrow(n) | are_zero(n));
            *nan |= ~*doubt & (vi64)(n.high < 0);
        }
    }
    const vball q = quotient_of(n, d);
    return r->finish == WF_FINISH_DEVIATION ? root_of(q) : q;
}

__attribute__((noinline)) static unsigned round_quotients(const wf_recipe *recipe,
                                                          const wf_states *s, wf_range lanes,
                                                          const int64_t *lifts, bool in_range,
                                                          wf_results *to)
{
    const wf_recipe r = *recipe;
    const bool mean = r.finish == WF_FINISH_MEAN;
    const vi64 trusted = v_splat_bits(8, in_range ? UINT64_MAX : 0);
    vi64 any_undecided = {0}, all_finite = ~any_undecided;
    for (int lane = (int)lanes.begin; lane < lanes.end; lane += WF_DOUBLES) {
        const vsums sums = {load_balls(s->balls, lane),
                            load_balls(wf_balls_of(s, r.second_sum), lane),
                            load_balls(wf_balls_of(s, mean ? 0 : WF_PRODUCT_SUM), lane),
                            r.weighted ? load_balls(wf_balls_of(s, r.weight_sum), lane)
                                       : (vball){load_counts(s, lane), {0}, {0}},
                            mean ? (vi64){0} : have_no_spread(&r, s, lane)};
        const vf64 first = sums.first.high, weight = sums.weight.high + sums.weight.low;
        const vi64 finite =
            are_finite(first) & are_finite(sums.second.high) & are_finite(sums.weight.high);
        vi64 nan = mean ? v_is_nan(WF_F64, (vi64)first) | ~are_finite(sums.weight.high) : ~finite;
        vi64 doubt, unrounded;
        const vball q = statistic_of(&r, &sums, &doubt, &nan);
        const vf64 result = round_lifted(r.out_type, only_finite(q, finite & ~nan),
                                         lifts ? v_load(lifts + lane) : (vi64){0}, &unrounded);
        store_floats(r.out_type, to->value + lane * wf_size_of(r.out_type),
                     (vf64)((vi64)either(finite, result, first * weight) | nan));
        doubt = ((doubt | unrounded) & ~nan) | ~(finite | trusted);
        v_store(to->undecided + lane, (vf64)doubt);
        any_undecided |= doubt;
        all_finite &= finite;
    }
    return (v_any(any_undecided) ? WF_MET_UNDECIDED : 0) |
           (v_any(~all_finite) ? WF_MET_NON_FINITE : 0);
}

unsigned WF_KERNEL(round_statistics)(const wf_recipe *recipe, const wf_states *s, int lanes,
                                     const int64_t *lift, bool in_range, wf_results *to)
{
    return round_by_turns(round_quotients, recipe, s, lanes, lift, in_range, to);
}
