/* Double-double arithmetic with an error bound: the bounded pass.
 *
 * A ball holds a true value within `error` of high + low. Bounds come from the residuals that were
 * really dropped, so an exact ball has error 0 and decides ties and zeros. Overflow leaves an
 * infinity or a NaN, and such a ball decides nothing.
 *
 * `error` is itself summed in floating point, so "within" needs a factor. A rounding leaves it
 * short by a factor of at most 1 + 2^-53, and 2^52 roundings by less than e^(1/2). Rounding a ball
 * doubles `error`, which covers that. */
#ifndef WF_CORE_EXACT_BALL_H
#define WF_CORE_EXACT_BALL_H

#include "core/base/scalar.h"

#ifndef WF_EPSILON /* tests/cxx/ball.cpp gives a format of a few bits */
#define WF_EPSILON 0x1p-52
#define WF_LEAST_DOUBLE 0x1p-1074

/* A product at least this large has no bit below 2^-1074, so an FMA gives its exact residual. */
#define WF_LEAST_SAFE_PRODUCT 0x1p-968
#endif

/* A term costs `error` at most three roundings. A fourth for each is ample for merging and
 * finishing, so a ball may take 2^50 terms. Calls with more are refused. */
enum { WF_BALL_TERM_BITS = WF_FRACTION_BITS - 2 };

typedef struct wf_ball {
    double high, low, error;
} wf_ball;

/* TwoSum (Knuth, after Moller). Returns a + b rounded, and sets *residual to what the rounding
 * dropped. */
WF_INLINE double wf_two_sum(double a, double b, double *residual)
{
    const double sum = a + b;
    const double b_kept = sum - a;
    *residual = (a - (sum - b_kept)) + (b - b_kept);
    return sum;
}

WF_INLINE void wf_ball_add_low(wf_ball *b, double x)
{
    double dropped;
    b->low = wf_two_sum(b->low, x, &dropped);
    b->error += fabs(dropped);
}

WF_INLINE void wf_ball_add(wf_ball *b, double x)
{
    double residual;
    b->high = wf_two_sum(b->high, x, &residual);
    wf_ball_add_low(b, residual);
}

WF_INLINE void wf_ball_add_product(wf_ball *b, double x, double y)
{
    const double product = x * y;
    wf_ball_add(b, product);
    wf_ball_add_low(b, fma(x, y, -product));
    if (fabs(product) < WF_LEAST_SAFE_PRODUCT && x != 0 && y != 0)
        b->error += WF_LEAST_DOUBLE;
}

WF_INLINE void wf_ball_merge(wf_ball *b, wf_ball other)
{
    wf_ball_add(b, other.high);
    wf_ball_add_low(b, other.low);
    b->error += other.error;
}

/* A lone square that overflows leaves no error, but is not exact. */
WF_INLINE bool wf_ball_is_exact(wf_ball b)
{
    return b.error == 0 && wf_is_finite(b.high + b.low);
}

/* The same value, with `low` no more than half a unit in the last place of `high`. */
WF_INLINE wf_ball wf_ball_normalize(wf_ball b)
{
    b.high = wf_two_sum(b.high, b.low, &b.low);
    return b;
}

/* `scaled` is `error` times or over something, and may have underflowed. */
WF_INLINE double wf_scaled_error(double scaled, double error)
{
    return error == 0 ? 0 : scaled + WF_LEAST_DOUBLE;
}

/* n is a whole number from 1 to 2^53, so the FMAs give exact remainders even near underflow. */
WF_INLINE wf_ball wf_ball_divide(wf_ball b, double n)
{
    wf_ball q;
    double dropped;
    b = wf_ball_normalize(b);
    q.high = b.high / n;
    const double rest = wf_two_sum(fma(-q.high, n, b.high), b.low, &dropped);
    q.low = rest / n;
    const double error = b.error + fabs(dropped) + fabs(fma(-q.low, n, rest));
    q.error = wf_scaled_error(error / n, error);
    return q;
}

/* The true value is not negative. One Newton step from a correctly rounded root leaves a relative
 * error below 2^-102, and |sqrt(a) - sqrt(b)| <= |a - b| / sqrt(b) carries the old error over. */
WF_OUT_OF_LINE wf_ball wf_ball_root(wf_ball b)
{
    const double newton_error = 16 * WF_EPSILON * WF_EPSILON;
    wf_ball r = {0, 0, 0};
    b = wf_ball_normalize(b);
    if (b.high >= WF_LEAST_SAFE_PRODUCT / WF_EPSILON) {
        r.high = sqrt(b.high);
        const double rest = fma(-r.high, r.high, b.high) + b.low;
        r.low = rest / (2 * r.high);
        r.error = b.error / r.high + (rest != 0 || b.error != 0 ? r.high * newton_error : 0);
    } else if (b.high != 0 || b.error != 0) {
        r.error = wf_infinity();
    }
    return r;
}

/* n * squares - sum^2, which is n^2 times the variance of n values. */
WF_INLINE wf_ball wf_ball_spread(wf_ball sum, wf_ball squares, double n)
{
    wf_ball s = {0, 0, 0};
    sum = wf_ball_normalize(sum);
    wf_ball_add_product(&s, n, squares.high);
    wf_ball_add_product(&s, -sum.high, sum.high);
    s = wf_ball_normalize(s);
    wf_ball_add_product(&s, n, squares.low);
    wf_ball_add_product(&s, -2 * sum.high, sum.low);
    wf_ball_add_product(&s, -sum.low, sum.low);
    s.error += n * squares.error;
    s.error += wf_scaled_error(2 * (fabs(sum.high) + sum.error) * sum.error, sum.error);
    return s;
}

/* If every value in the ball rounds alike, each sets *result to that and returns true. Rounding is
 * monotonic, so it is enough to try a point at or beyond each end. */
WF_INLINE bool wf_ball_round_f64(wf_ball b, double *result)
{
    if (b.error == 0) {
        *result = (b.high + b.low) + 0.0;
        return wf_is_finite(*result);
    }
    b = wf_ball_normalize(b);
    const double reach = 2 * b.error + 2 * WF_EPSILON * fabs(b.low);
    *result = b.high + (b.low - reach);
    return *result == b.high + (b.low + reach) && wf_is_finite(*result);
}

/* How far from a normalized ball's `high` to try, for a narrower format. */
WF_INLINE double wf_ball_reach(wf_ball b)
{
    double reach = 4 * b.error + 2 * fabs(b.low);
    if (reach != 0)
        reach += WF_EPSILON * fabs(b.high);
    return reach;
}

WF_INLINE bool wf_ball_round_f32(wf_ball b, double *result)
{
    b = wf_ball_normalize(b);
    const double reach = wf_ball_reach(b);
    b.high += 0.0;
    *result = (double)(float)(b.high - reach);
    return wf_bits_of(*result) == wf_bits_of((double)(float)(b.high + reach)) &&
           wf_is_finite(reach);
}

/* Products of doubles reach far below the least double, where a ball has nothing but error. A sum
 * of them can be taken again with each factor lifted by 2^WF_LIFT, which makes even the least one
 * safe. */
enum { WF_LIFT = 600 };

WF_STATIC_ASSERT(2 * (WF_LIFT - 1074) >= -968,
                 "a lifted product must be at least WF_LEAST_SAFE_PRODUCT");

/* Whether underflow may be what keeps a ball from deciding. */
WF_INLINE bool wf_ball_is_tiny(wf_ball b)
{
    return b.error != 0 && fabs(b.high) + fabs(b.low) + b.error < 0x1p-900;
}

/* x over 2^lift, where `lift` is even. */
WF_INLINE double wf_lower(double x, int lift)
{
    return x * wf_power_of_two(-lift / 2) * wf_power_of_two(-lift / 2);
}

/* wf_ball_round_f64 for a ball that is 2^lift too large. Subnormal results are spaced as the least
 * normal ones are, so adding the least normal number rounds to them. */
WF_INLINE bool wf_ball_round_lifted(wf_ball b, int lift, double *result)
{
    const double least_normal = wf_power_of_two(lift + 1 - WF_EXPONENT_BIAS);
    b = wf_ball_normalize(b);
    const bool subnormal = fabs(b.high) < least_normal && (b.high != 0 || b.error != 0);
    const double offset = subnormal ? copysign(least_normal, b.high) : 0;
    if (subnormal && !(fabs(b.high) > 4 * b.error))
        return false; /* even the sign is in doubt */
    wf_ball_add(&b, offset);
    if (!wf_ball_round_f64(b, result))
        return false;
    *result = wf_lower(*result - offset, lift);
    *result = subnormal ? copysign(*result, offset) : *result;
    return true;
}

#endif
