/* From the balls of many lanes to their results: wf_round_estimate, a vector at a time. */
#include "backends/cpu/kernels/balls.h"

/* A quotient that is off by a few last places still leaves an exact remainder with such
 * a divisor. */
#define GREATEST_DIVISOR 0x1p48

WF_SPECIALIZED vf64 least_if_any(vf64 error)
{
    return only_if((vi64)(error != 0), v_splat(4 * WF_LEAST_DOUBLE));
}

/* wf_ball_divide, by whole numbers. */
WF_SPECIALIZED vball divided(vball b, vf64 n, vf64 inverse)
{
    vball q;
    vf64 dropped;
    b = normalized(b);
    q.high = b.high * inverse;
    const vf64 rest = v_two_sum(v_fma(-q.high, n, b.high), b.low, &dropped);
    q.low = rest / n;
    const vf64 error = b.error + v_abs(dropped) + v_abs(v_fma(-q.low, n, rest));
    q.error = either((vi64)(n <= GREATEST_DIVISOR), error * inverse + least_if_any(error),
                     v_splat(wf_infinity()));
    return q;
}

/* n * squares - sum^2. The leading products are exact as pairs, unless sum^2 is below the least
 * safe one. Each of the four steps that gather the rest costs 2^-53 of its result. */
WF_SPECIALIZED vball spread_of(vball sum, vball squares, vf64 n)
{
    vball s;
    vf64 residual;
    sum = normalized(sum);
    const vf64 plus = n * squares.high, minus = sum.high * sum.high;
    s.high = v_two_sum(plus, -minus, &residual);
    const vf64 first = v_fma(n, squares.high, -plus) - v_fma(sum.high, sum.high, -minus);
    const vf64 second = v_fma(n, squares.low, first);
    const vf64 third = v_fma(-2 * sum.high, sum.low, second);
    s.low = third + residual;
    const vf64 steps = (v_abs(first) + v_abs(second)) + (v_abs(third) + v_abs(s.low));
    const vi64 unsafe = (vi64)((minus < WF_LEAST_SAFE_PRODUCT) & (sum.high != 0));
    s.error = WF_EPSILON * steps + sum.low * sum.low + n * squares.error +
              2 * (v_abs(sum.high) + sum.error) * sum.error +
              least_if_any(steps + v_abs(sum.low) + sum.error) +
              only_if(unsafe, v_splat(4 * WF_LEAST_DOUBLE));
    return s;
}

/* Subnormals leave no room for a quotient's trailing part, so tiny sums are lifted first. */
WF_SPECIALIZED vi64 lift_if_tiny(vball *b)
{
    const vi64 tiny = (vi64)((v_abs(b->high) + v_abs(b->low) + b->error < WF_TINY_SUM) &
                             ((b->high != 0) | (b->low != 0)));
    if (v_any(tiny)) {
        const vf64 scale = either(tiny, v_splat(wf_power_of_two(WF_LIFT)), v_splat(1));
        *b = (vball){b->high * scale, b->low * scale, b->error * scale};
    }
    return tiny & WF_LIFT;
}

__attribute__((noinline)) static unsigned round_all(const wf_recipe *r, const wf_states *s,
                                                    wf_range lanes, const int64_t *lifts,
                                                    bool in_range, wf_results *to)
{
    const wf_finish finish = r->finish;
    const wf_type type = r->out_type == WF_F32 ? WF_F32 : WF_F64;
    const bool moments = finish == WF_FINISH_VARIANCE || finish == WF_FINISH_DEVIATION;
    const bool divides = moments || finish == WF_FINISH_MEAN, filtered = s->filtered;
    const vf64 rows = v_splat((double)s->rows), less = v_splat((double)r->ddof);
    vf64 n = rows, divisor = moments ? n * (n - less) : n, inverse = divides ? 1 / divisor : n;
    vi64 any_undecided = {0}, all_finite = ~any_undecided;
    (void)in_range; /* the caller sees to that */
    for (int lane = (int)lanes.begin; lane < lanes.end; lane += WF_DOUBLES) {
        vball b = load_balls(s->balls, lane);
        vi64 doubt, finite = are_finite(b.high);
        vf64 special = moments ? v_splat(wf_nan()) : b.high;
        all_finite &= finite;
        if (divides && filtered) {
            n = load_counts(s, lane);
            divisor = moments ? n * (n - less) : n;
            inverse = 1 / divisor;
        }
        if (divides) {
            special = either((vi64)(n > less), special, v_splat(wf_nan()));
            finite &= (vi64)(n > less);
        }
        vi64 lift = lifts ? v_load(lifts + lane) : (vi64){0};
        if (finish == WF_FINISH_MEAN && type == WF_F64 && !lifts)
            lift = lift_if_tiny(&b);
        if (moments)
            b = only_finite(spread_of(b, load_balls(s->balls + 1, lane), n), (vi64)(n > 1));
        if (divides)
            b = divided(b, divisor, inverse);
        if (finish == WF_FINISH_ROOT || finish == WF_FINISH_DEVIATION)
            b = root_of(b);
        const vf64 result = round_lifted(type, only_finite(b, finite), lift, &doubt);
        store_floats(type, to->value + lane * wf_size_of(type), either(finite, result, special));
        v_store(to->undecided + lane, (vf64)doubt);
        any_undecided |= doubt;
    }
    return (v_any(any_undecided) ? WF_MET_UNDECIDED : 0) |
           (v_any(~all_finite) ? WF_MET_NON_FINITE : 0);
}

unsigned WF_KERNEL(round_sums)(const wf_recipe *r, const wf_states *s, int lanes,
                               const int64_t *lift, wf_results *to)
{
    return round_by_turns(round_all, r, s, lanes, lift, true, to);
}

/* The root of a key's mantissa is rounded, so it must not be rounded again to a subnormal or from
 * halfway between two floats. */
WF_SPECIALIZED vf64 length_of_key(const wf_recipe *r, vu64 key, vi64 *undecided)
{
    const vi64 nan = (vi64)(key == UINT64_MAX);
    key = r->minimum ? ~key : key;
    const vi64 zero = (vi64)(key == WF_ZERO_LENGTH);
    const vi64 exponent = (vi64)(key >> WF_FRACTION_BITS) - WF_LENGTH_BIAS;
    const vu64 fraction = key & ((UINT64_C(1) << WF_FRACTION_BITS) - 1);
    vf64 x = only_if(~zero, (vf64)(fraction | wf_bits_of(1)));
    *undecided = (vi64)(key == WF_HUGE_LENGTH);
    if (r->finish == WF_FINISH_ROOT) {
        const vi64 half = (vi64)(((vu64)exponent + 2 * WF_LENGTH_BIAS) >> 1) - WF_LENGTH_BIAS;
        x = scaled_by(v_sqrt(x + only_if(-(exponent & 1), x)), half & ~zero);
        if (r->out_type == WF_F32)
            *undecided |= (vi64)(rounded_to_float(x * (1 - WF_EPSILON)) !=
                                 rounded_to_float(x * (1 + WF_EPSILON)));
        *undecided |= (vi64)(half < 1 - WF_EXPONENT_BIAS) & ~zero;
    } else {
        x = scaled_by(x, exponent & ~zero);
    }
    *undecided &= ~nan;
    return either(nan, v_splat(wf_nan()), x);
}

unsigned WF_KERNEL(round_extremes)(const wf_recipe *recipe, wf_type held, const wf_states *s,
                                   int lanes, wf_results *to)
{
    const wf_recipe r = *recipe;
    const vf64 empty = v_splat(r.zero_when_empty ? 0 : r.minimum ? wf_infinity() : -wf_infinity());
    vi64 any_undecided = {0};
    for (int lane = 0; lane < lanes; lane += WF_DOUBLES) {
        const char *word = s->word + lane * wf_size_of(held);
        vf64 x = held == WF_F32 ? v_widen(WF_F32, word) : (vf64)v_load(word);
        vi64 doubt = {0};
        if (r.term == WF_TERM_LENGTH)
            x = length_of_key(&r, (vu64)x, &doubt);
        if (r.term == WF_TERM_SQUARE)
            x *= x;
        if (s->filtered) {
            const vi64 none = (vi64)(v_load(s->dropped + lane) == s->rows);
            x = either(none, empty, x);
            doubt &= ~none;
        }
        store_floats(r.out_type, to->value + lane * wf_size_of(r.out_type), x);
        v_store(to->undecided + lane, (vf64)doubt);
        any_undecided |= doubt;
    }
    return v_any(any_undecided) ? WF_MET_UNDECIDED : 0;
}
