/* The arithmetic of core/exact/ball.h, with a ball in each SIMD lane. */
#ifndef WF_CPU_BALLS_H
#define WF_CPU_BALLS_H

#include "backends/cpu/kernels/entries.h"

/* Far more than underflow can take from a few roundings, and yet clear of subnormals, which are
 * slow. */
#define WF_UNDERFLOW_BOUND 0x1p-1000

#define WF_TINY_SUM 0x1p-900 /* as in wf_ball_is_tiny */

enum { SPARE_BITS = WF_FRACTION_BITS - WF_F32_FRACTION_BITS }; /* of a double over a float */

typedef struct vball {
    vf64 high, low, error;
} vball;

WF_SPECIALIZED vball load_balls(const wf_balls *balls, int lane)
{
    return (vball){(vf64)v_load(balls->high + lane), (vf64)v_load(balls->low + lane),
                   (vf64)v_load(balls->error + lane)};
}

WF_SPECIALIZED void store_balls(wf_balls *balls, int lane, vball b)
{
    v_store(balls->high + lane, b.high);
    v_store(balls->low + lane, b.low);
    v_store(balls->error + lane, b.error);
}

/* wf_count_of_lane. */
WF_SPECIALIZED vf64 load_counts(const wf_states *s, int lane)
{
    const vf64 rows = v_splat((double)s->rows);
    const vf64 unit = v_splat(1 / WF_EPSILON); /* whose last place is 1 */
    return s->filtered ? rows - ((vf64)(v_load(s->dropped + lane) | (vi64)unit) - unit) : rows;
}

/* wf_bounds_close. */
WF_SPECIALIZED void load_bounds(const wf_states *s, int which, bool weighted, int lane, vi64 *least,
                                vi64 *greatest)
{
    const wf_lane_bounds *b = wf_bounds_of(s, which);
    const vi64 none = {0}, dropped = s->filtered ? v_load(s->dropped + lane) : none;
    const vi64 zero = weighted ? none : v_greater(8, v_load(b->zeros + lane), dropped);
    *least = v_load(b->least + lane);
    *greatest = v_load(b->greatest + lane);
    *least &= ~(zero & v_greater(8, *least, none));
    *greatest &= ~(zero & v_greater(8, none, *greatest));
}

WF_SPECIALIZED vi64 are_constant(const wf_recipe *r, const wf_states *s, int which, int lane)
{
    vi64 least, greatest;
    load_bounds(s, which, r->weighted, lane, &least, &greatest);
    return ~v_greater(8, greatest, least);
}

/* Whether the numerator of a second-order result is known to be zero. */
WF_SPECIALIZED vi64 have_no_spread(const wf_recipe *r, const wf_states *s, int lane)
{
    if (!s->bounded)
        return (vi64)(load_counts(s, lane) <= 1);
    const vi64 x = are_constant(r, s, 0, lane), y = r->second_sum ? are_constant(r, s, 1, lane) : x;
    return wf_is_covariance(r) ? x | y : x & y;
}

WF_SPECIALIZED void add_low(vball *b, vf64 x)
{
    vf64 dropped;
    b->low = v_two_sum(b->low, x, &dropped);
    b->error += v_abs(dropped);
}

WF_SPECIALIZED void add_value(vball *b, vf64 x)
{
    vf64 residual;
    b->high = v_two_sum(b->high, x, &residual);
    add_low(b, residual);
}

/* For sums of floats, which have bits to spare: the addition is taken to cost 2^-53 of `low`. */
WF_SPECIALIZED void add_low_roughly(vball *b, vf64 x)
{
    b->low += x;
    b->error = v_multiply_add(v_abs(b->low), v_splat(0.5 * WF_EPSILON), b->error);
}

/* Sets bits in `rounded`, other than the sign's, if a finite sum is not exact. Of the two
 * differences that test it, the one that takes away the greater addend is exact. */
WF_SPECIALIZED vf64 add_plainly(vf64 a, vf64 b, vi64 *rounded)
{
    const vf64 sum = a + b;
    *rounded |= ((vi64)v_subtract(sum, a) ^ (vi64)b) | ((vi64)v_subtract(sum, b) ^ (vi64)a);
    return sum;
}

/* x where a condition holds, and zero elsewhere. */
WF_SPECIALIZED vf64 only_if(vi64 condition, vf64 x)
{
    return (vf64)(condition & (vi64)x);
}

/* What underflow can take from products of doubles and their residuals. */
WF_SPECIALIZED vf64 lost_to_underflow(vf64 x, vf64 y)
{
    return only_if((vi64)((v_abs(x * y) < WF_LEAST_SAFE_PRODUCT) & (x != 0) & (y != 0)),
                   v_splat(WF_LEAST_DOUBLE));
}

WF_SPECIALIZED vf64 either(vi64 condition, vf64 if_set, vf64 if_clear)
{
    return (vf64)v_select(condition, (vi64)if_set, (vi64)if_clear);
}

WF_SPECIALIZED vi64 are_finite(vf64 x)
{
    return (vi64)(v_abs(x) < wf_infinity());
}

/* Zeros in the other lanes, whose NaNs would keep a whole vector from rounding's quick way. */
WF_SPECIALIZED vball only_finite(vball b, vi64 finite)
{
    return (vball){only_if(finite, b.high), only_if(finite, b.low), only_if(finite, b.error)};
}

WF_SPECIALIZED vball normalized(vball b)
{
    b.high = v_two_sum(b.high, b.low, &b.low);
    return b;
}

/* wf_ball_root. Multiplying by a reciprocal adds 2^-105 to the error of Newton's step. */
WF_SPECIALIZED vball root_of(vball b)
{
    const double newton_error = 0x1p-100;
    b = normalized(b);
    const vi64 safe = (vi64)(b.high >= WF_LEAST_SAFE_PRODUCT / WF_EPSILON);
    const vf64 root = v_sqrt(either(safe, b.high, v_splat(1))), inverse = 1 / root;
    const vf64 rest = v_fma(-root, root, b.high) + b.low;
    const vf64 error =
        b.error * inverse + only_if((vi64)((rest != 0) | (b.error != 0)), root * newton_error);
    const vf64 unsafe = only_if((vi64)((b.high != 0) | (b.error != 0)), v_splat(wf_infinity()));
    return (vball){only_if(safe, root), only_if(safe, rest * (0.5 * inverse)),
                   either(safe, error, unsafe)};
}

WF_SPECIALIZED vf64 rounded_to_float(vf64 x)
{
    const vf32_half narrow = v_narrow(x);
    return v_widen(WF_F32, &narrow);
}

/* wf_ball_round. For floats it gives a double that converts to the result. */
WF_SPECIALIZED vf64 round_balls(wf_type type, vball b, vi64 *undecided)
{
    const vi64 loose = (vi64)(type == WF_F64 ? b.error : (vf64)((vi64)b.error | (vi64)b.low));
    if (!v_any(loose & INT64_MAX)) {
        const vf64 sum = (b.high + b.low) + 0.0;
        *undecided = ~are_finite(sum);
        return sum;
    }
    b = normalized(b);
    b.high += 0.0;
    if (type == WF_F64) {
        const vf64 reach =
            only_if((vi64)(b.error != 0), 2 * b.error + 2 * WF_EPSILON * v_abs(b.low));
        const vf64 lower = b.high + (b.low - reach);
        *undecided = ~((vi64)(lower == b.high + (b.low + reach)) & are_finite(lower));
        return lower;
    }
    /* A ball that lies between two neighbouring doubles rounds to the float that the odd
     * one does. */
    const vi64 between = (vi64)(v_abs(b.low) > 4 * b.error);
    const vu64 inwards = (vu64)(((vi64)b.high ^ (vi64)b.low) & between) >> 63;
    const vf64 centre = (vf64)((vi64)((vu64)b.high - inwards) | (between & 1));
    const vf64 reach =
        only_if(~between & (vi64)(b.error != 0), 12 * b.error + WF_EPSILON * v_abs(b.high));
    const vf64 lower = rounded_to_float(centre - reach);
    *undecided =
        (vi64)((vi64)lower != (vi64)rounded_to_float(centre + reach)) | ~are_finite(reach + b.low);
    return lower;
}

/* wf_ball_round_lifted; only doubles are lifted. A subnormal is read off the bits of its sum with
 * the least normal number. */
WF_SPECIALIZED vf64 round_lifted(wf_type type, vball b, vi64 lift, vi64 *undecided)
{
    if (!v_any(lift))
        return round_balls(type, b, undecided);
    const vu64 excess = (vu64)lift << WF_FRACTION_BITS;
    const vf64 least_normal = (vf64)(excess + (UINT64_C(1) << WF_FRACTION_BITS));
    b = normalized(b);
    const vi64 zero = (vi64)((b.high == 0) & (b.error == 0));
    const vi64 subnormal = (vi64)(v_abs(b.high) < least_normal) & ~zero;
    const vi64 signless = subnormal & ~(vi64)(v_abs(b.high) > 4 * b.error);
    add_value(&b, only_if(subnormal, (vf64)(((vi64)b.high & INT64_MIN) | (vi64)least_normal)));
    const vu64 rounded = (vu64)round_balls(WF_F64, b, undecided);
    *undecided |= signless;
    return only_if(~zero, (vf64)(rounded - (vu64)either(subnormal, least_normal, (vf64)excess)));
}

/* Any NaNs are the ones that results have. */
WF_SPECIALIZED void store_numbers(wf_type type, void *at, vf64 x)
{
    const vf32_half narrow = v_narrow(x);
    if (type == WF_F64)
        v_store(at, x);
    else
        memcpy(at, &narrow, sizeof narrow);
}

/* wf_store_float. */
WF_SPECIALIZED void store_floats(wf_type type, void *at, vf64 x)
{
    store_numbers(type, at, either(v_is_nan(WF_F64, (vi64)x), v_splat(wf_nan()), x));
}

/* Rounds a range of lanes, each over 2^lift[lane] if that is set, and returns what it met. */
typedef unsigned rounder(const wf_recipe *r, const wf_states *s, wf_range lanes,
                         const int64_t *lift, bool in_range, wf_results *to);

/* Gives the quick steps their turn, and waits ever longer after they have failed. */
WF_SPECIALIZED unsigned round_by_turns(rounder *slowly, const wf_recipe *r, const wf_states *s,
                                       int lanes, const int64_t *lift, bool in_range,
                                       wf_results *to)
{
    const bool lifted = lift && r->out_type == WF_F64;
    unsigned met = 0;
    WF_ASSERT(!wf_is_half(r->out_type) && !(s->rows >> WF_FRACTION_BITS));
    for (int lane = 0, wait = WF_DOUBLES; lane < lanes; lane += wait) {
        const int begin = lane;
        if (!lifted)
            lane = WF_KERNEL(round_quickly)(r, s, (wf_range){lane, lanes}, to, &met);
        wait = lane > begin ? WF_DOUBLES : 8 * wait;
        if (lane < lanes)
            met |= slowly(r, s, (wf_range){lane, wf_imin(lane + wait, lanes)}, lift, in_range, to);
    }
    return met;
}

/* x * 2^exponent, rounded once, where |x| is from 1 to 4, or is zero or not finite. */
WF_SPECIALIZED vf64 scaled_by(vf64 x, vi64 exponent)
{
    const vi64 most = v_splat_bits(8, WF_EXPONENT_BIAS - 3);
    if (!v_any(v_greater(8, exponent, most) | v_greater(8, -most, exponent)))
        return x * (vf64)((exponent + WF_EXPONENT_BIAS) << WF_FRACTION_BITS);
    for (int step = 0; step < 2; step++) {
        const vi64 part = -v_max(8, -v_max(8, exponent, -most), -most);
        x *= (vf64)((part + WF_EXPONENT_BIAS) << WF_FRACTION_BITS);
        exponent -= part;
    }
    return x;
}

/* What to prefetch while row i is read. It need not exist. */
WF_SPECIALIZED const char *row_ahead(const wf_panels *t, int operand, int i)
{
    return (const char *)((uintptr_t)t->ahead[operand].at +
                          (uintptr_t)(i * t->ahead[operand].pitch));
}

/* While row i is read from byte `at` on. */
WF_SPECIALIZED void fetch_ahead(const wf_panels *t, int operand, int i, int at)
{
    v_prefetch_far(row_ahead(t, operand, i), at);
}

/* Likewise, and also for the rest of that row, which may lie in L2. */
WF_SPECIALIZED void fetch_along(const wf_panels *t, int operand, int i, int at)
{
    const wf_panel *from = operand ? &t->y : &t->x;
    v_prefetch(from->at + i * from->pitch + at, WF_NEAR_BYTES);
    fetch_ahead(t, operand, i, at);
}

WF_SPECIALIZED vf64 load_row(wf_type type, const wf_panels *t, int operand, int i, int lane)
{
    const wf_panel *from = operand ? &t->y : &t->x;
    const char *at = from->at + i * from->pitch + lane * wf_size_of(type);
    fetch_along(t, operand, i, lane * wf_size_of(type));
    return (vf64)((vi64)v_widen(type, at) & v_splat_bits(8, UINT64_MAX >> t->absolute));
}

#endif
