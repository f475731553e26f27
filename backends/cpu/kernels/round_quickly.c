/* Rounds most vectors of sums, means and float statistics in a few steps, and leaves the others to
 * round.c and quotients.c.
 *
 * A quotient of a double by a whole number n is not rounded twice by way of a tie t that has few
 * bits. For n t is a double, so any other differs from it by 2^-53 of it or more, and the quotient
 * does not round to t. That settles the means of exact sums, which are often ties. */
#include "backends/cpu/kernels/reals.h"

enum { MOST_EXACT_DIVISOR = 1 << (SPARE_BITS - 1) };

/* Each returns false unless it decides every lane that is `wanted`. */

WF_SPECIALIZED bool round_float_sums(wf_finish finish, vball b, vf64 n, vi64 wanted, vf64 *result)
{
    const bool mean = finish == WF_FINISH_MEAN;
    if (!v_any(((vi64)b.low | (vi64)b.error) & wanted)) {
        *result = (mean ? b.high / n : b.high) + 0.0;
        return true;
    }
    vreal r = real_of(b);
    if (mean)
        r = (vreal){r.centre / n, (r.radius + r.radius) / n};
    r.radius = only_if((vi64)(v_abs(b.low) + b.error > 0), r.radius);
    return round_reals(r, wanted, result);
}

/* The reach covers twice the error, and the rounding of each end's low part. */
WF_SPECIALIZED bool round_double_sums(vball b, vi64 wanted, vf64 *result)
{
    vi64 differ = v_is_nan(WF_F64, (vi64)(b.low + b.error));
    *result = (b.high + b.low) + 0.0;
    if (v_any((vi64)b.error)) {
        const vf64 reach =
            only_if((vi64)(b.error > 0), 2 * b.error + 2 * WF_EPSILON * v_abs(b.low));
        differ |= (vi64)(b.high + (b.low - reach) != b.high + (b.low + reach));
    }
    return !v_any(differ & wanted);
}

/* The first quotient is off by a few last places, and leaves an exact remainder. */
WF_SPECIALIZED bool round_double_means(vball b, vf64 n, vf64 inverse, vi64 wanted, vf64 *result)
{
    vf64 dropped;
    if (v_any((vi64)b.error & wanted))
        return false;
    b = normalized(b);
    const vf64 first = b.high * inverse;
    *result = first + v_two_sum(v_fma(-first, n, b.high), b.low, &dropped) / n + 0.0;
    return !v_any(wanted &
                  (vi64)((dropped != 0) | ((v_abs(b.high) < WF_TINY_SUM) & (b.high != 0))));
}

WF_SPECIALIZED bool round_float_roots(bool moments, bool root, const wf_states *s, int lane, vf64 n,
                                      vf64 divisor, vf64 inverse, vi64 wanted, vf64 *result)
{
    vreal r = real_of(load_balls(s->balls, lane));
    if (moments) {
        const vreal squares = real_of(load_balls(s->balls + 1, lane));
        r = real_difference(real_product((vreal){n, {0}}, squares), real_product(r, r));
        r = only_real((vi64)(n > 1),
                      real_quotient(r, (vreal){divisor, WF_EPSILON * divisor}, inverse));
    }
    return round_reals(root ? real_root(r) : r, wanted, result);
}

WF_SPECIALIZED int round_sums_as(wf_finish finish, wf_type type, const wf_recipe *r,
                                 const wf_states *s, wf_range lanes, wf_results *to, unsigned *met)
{
    const bool moments = finish == WF_FINISH_VARIANCE, root = r->finish != WF_FINISH_VARIANCE;
    const bool divides = moments || finish == WF_FINISH_MEAN, filtered = s->filtered;
    const vf64 less = v_splat(moments ? (double)r->ddof : 0);
    vf64 n = v_splat((double)s->rows), divisor = moments ? n * (n - less) : n;
    vf64 inverse = divides ? 1 / divisor : n;
    /* Vectors after one with a NaN are taken as if they had one too, which is predictable. */
    vi64 unwanted = {0}, non_finite = {0};
    int lane = (int)lanes.begin;
    for (; lane < lanes.end; lane += WF_DOUBLES) {
        const vball b = load_balls(s->balls, lane);
        vi64 wanted = are_finite(b.high);
        vf64 result;
        if (divides && filtered) {
            n = load_counts(s, lane);
            divisor = moments ? n * (n - less) : n;
            inverse = 1 / divisor;
        }
        if (divides)
            wanted &= (vi64)(n > less);
        if (!(moments || finish == WF_FINISH_ROOT
                  ? round_float_roots(moments, root, s, lane, n, divisor, inverse, wanted, &result)
              : type == WF_F32 ? round_float_sums(finish, b, n, wanted, &result)
              : divides        ? round_double_means(b, n, inverse, wanted, &result)
                               : round_double_sums(b, wanted, &result)))
            break;
        unwanted |= ~wanted;
        if (v_any(unwanted)) {
            const vi64 infinite = (vi64)(v_abs(b.high) == wf_infinity());
            non_finite |= ~are_finite(b.high);
            result =
                either(wanted, result,
                       moments ? v_splat(wf_nan()) : either(infinite, b.high, v_splat(wf_nan())));
        }
        store_numbers(type, to->value + lane * wf_size_of(type), result);
        v_store(to->undecided + lane, (vf64){0});
    }
    *met |= v_any(non_finite) ? WF_MET_NON_FINITE : 0;
    return lane;
}

/* As numerator_of and statistic_of, in quotients.c. */
WF_SPECIALIZED bool round_float_statistic(bool mean, const wf_recipe *r, const wf_states *s,
                                          int lane, vreal weight, vi64 wanted, vf64 *result)
{
    const bool covariance = wf_is_covariance(r);
    const vreal first = real_of(load_balls(s->balls, lane));
    vreal n = first, d = weight;
    vi64 plain = are_positive(weight);
    if (!mean) {
        const vreal second =
            r->second_sum ? real_of(load_balls(wf_balls_of(s, r->second_sum), lane)) : first;
        const vreal products = real_of(load_balls(wf_balls_of(s, WF_PRODUCT_SUM), lane));
        n = real_difference(real_product(weight, products),
                            real_product(first, covariance ? second : first));
        if (r->second_sum && !covariance)
            n = real_difference(n, real_product(second, second));
        plain &= are_finite(n.radius);
        n = only_real(~have_no_spread(r, s, lane), n);
        if (r->ddof) {
            const vf64 ddof = v_splat((double)r->ddof);
            d = real_difference(d, (vreal){ddof, WF_EPSILON * ddof});
        }
        d = real_product(weight, d);
        plain &= are_positive(d) & (covariance ? plain : (vi64)(n.centre >= 2 * n.radius));
    }
    vreal q = real_quotient(n, d, 1 / d.centre);
    if (!mean && r->finish == WF_FINISH_DEVIATION)
        q = real_root(q);
    return round_reals(q, wanted, result) && !v_any(wanted & ~plain);
}

/* Sums of floats cannot overflow, so a NaN among them, or no weight at all, makes a NaN. */
WF_SPECIALIZED int round_statistics_as(bool mean, const wf_recipe *r, const wf_states *s,
                                       wf_range lanes, wf_results *to)
{
    int lane = (int)lanes.begin;
    for (; lane < lanes.end; lane += WF_DOUBLES) {
        const vreal weight = r->weighted ? real_of(load_balls(wf_balls_of(s, r->weight_sum), lane))
                                         : (vreal){load_counts(s, lane), {0}};
        const vi64 nan = v_is_nan(WF_F64, v_load(s->balls->high + lane)) |
                         (vi64)((weight.centre == 0) & (weight.radius == 0));
        vf64 result;
        if (!round_float_statistic(mean, r, s, lane, weight, ~nan, &result))
            break;
        store_numbers(WF_F32, to->value + lane * sizeof(float),
                      either(nan, v_splat(wf_nan()), result));
        v_store(to->undecided + lane, (vf64){0});
    }
    return lane;
}

int WF_KERNEL(round_quickly)(const wf_recipe *recipe, const wf_states *s, wf_range lanes,
                             wf_results *to, unsigned *met)
{
    const wf_recipe copy = *recipe, *r = &copy; /* which no store can alias */
    const bool floats = r->type == WF_F32 && r->out_type == WF_F32,
               mean = r->finish == WF_FINISH_MEAN;
    if (s->rows >= MOST_EXACT_DIVISOR || (!floats && r->out_type != WF_F64))
        return (int)lanes.begin;
    if (r->state == WF_STATE_STATISTIC)
        return !floats ? (int)lanes.begin
               : mean  ? round_statistics_as(true, r, s, lanes, to)
                       : round_statistics_as(false, r, s, lanes, to);
    if (r->finish == WF_FINISH_VALUE)
        return floats ? round_sums_as(WF_FINISH_VALUE, WF_F32, r, s, lanes, to, met)
                      : round_sums_as(WF_FINISH_VALUE, WF_F64, r, s, lanes, to, met);
    if (mean)
        return floats ? round_sums_as(WF_FINISH_MEAN, WF_F32, r, s, lanes, to, met)
                      : round_sums_as(WF_FINISH_MEAN, WF_F64, r, s, lanes, to, met);
    if (!floats)
        return (int)lanes.begin;
    return r->finish == WF_FINISH_ROOT
               ? round_sums_as(WF_FINISH_ROOT, WF_F32, r, s, lanes, to, met)
               : round_sums_as(WF_FINISH_VARIANCE, WF_F32, r, s, lanes, to, met);
}
