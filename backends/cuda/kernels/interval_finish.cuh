/* From intervals to results. Every step rounds outwards, and rounding is monotonic, so a result is
 * decided when both ends give it. */
#ifndef WF_KERNELS_INTERVAL_FINISH_CUH
#define WF_KERNELS_INTERVAL_FINISH_CUH

#include "backends/cuda/kernels/interval.cuh"

namespace wf {

WF_DEVICE double lower_end(interval s)
{
    return __dadd_rd(s.high, s.down);
}

WF_DEVICE double upper_end(interval s)
{
    return __dadd_ru(s.high, s.up);
}

WF_DEVICE interval interval_of(wf_ball b)
{
    return interval{b.high, __fma_rd(-2, b.error, b.low), __fma_ru(2, b.error, b.low)};
}

/* Within 2^-51 of 1 / n, for n from 2^-900 to 2^900. The guess has 19 bits, and the step trebles
 * them. */
WF_DEVICE double inverse_of(double n)
{
    double guess;
#ifdef __CUDA_ARCH__
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(n));
#else
    guess = __hiloint2double(__double2hiint(1 / n), 0);
#endif
    const double error = fma(-n, guess, 1.0);
    return fma(fma(error, error, error), guess, guess);
}

/* s / n, for n >= 1. Any two guesses q and c would do, since the remainder is bounded, and dividing
 * it could only shrink it. Good ones leave none where the quotient is a tie. */
WF_DEVICE interval over(interval s, double n)
{
    const double inverse = inverse_of(n), q = (s.high + s.down) * inverse;
    const double below = __dadd_rd(__fma_rd(-q, n, s.high), s.down);
    const double above = __dadd_ru(__fma_ru(-q, n, s.high), s.up);
    const double rough = below * inverse, c = fma(fma(-rough, n, below), inverse, rough);
    const double least = __fma_rd(-c, n, below), most = __fma_ru(-c, n, above);
    return interval{q, least >= 0 ? c : __dadd_rd(c, least), most <= 0 ? c : __dadd_ru(c, most)};
}

/* s / d, or NaN unless d is positive, narrow, and far from the ends of the range. The remainder of
 * any guess q is bounded, and 1 / d is within 2^-41 of `inverse`, which the slack covers. */
WF_DEVICE interval over(interval s, interval d)
{
    const double most = upper_end(d), inverse = inverse_of(most), q = (s.high + s.down) * inverse;
    const bool narrow = most - lower_end(d) <= most * 0x1p-42 && most > 0x1p-900 && most < 0x1p900;
    const double below =
        __fma_rd(-q, q < 0 ? d.down : d.up, __dadd_rd(__fma_rd(-q, d.high, s.high), s.down));
    const double above =
        __fma_ru(-q, q < 0 ? d.up : d.down, __dadd_ru(__fma_ru(-q, d.high, s.high), s.up));
    const double slack = __fma_ru(fabs(below) + fabs(above), inverse * 0x1p-40, 0);
    return interval{narrow ? q : wf_nan(), __fma_rd(below, inverse, -slack),
                    __fma_ru(above, inverse, slack)};
}

/* All that a result of floats needs of an interval. */
struct ends {
    double below, above;
};

WF_DEVICE ends ends_of(interval s)
{
    return ends{lower_end(s), upper_end(s)};
}

constexpr int most_for_ends = 1 << 26;

/* For a whole n from 1 to most_for_ends. Each end is not outward, but rounds to the float that its
 * quotient would. For n times a tie of floats is a double, so a quotient that is not a tie lies
 * further from one than half a last place of a double, by 2^-26 of that. The last step has it to
 * 2^-100 before rounding. */
WF_DEVICE ends over(ends s, double n)
{
    const double inverse = inverse_of(n);
    const auto divide = [=](double x) {
        const double q = x * inverse;
        return fma(fma(-q, n, x), inverse, q);
    };
    return ends{divide(s.below), divide(s.above)};
}

/* n * squares - sum^2, for the sums of floats, whose squares neither underflow nor overflow. */
WF_DEVICE ends spread_of(ends sum, ends squares, double n)
{
    const double far = -sum.below > sum.above ? sum.below : sum.above;
    const double near = sum.below > 0 ? sum.below : sum.above < 0 ? sum.above : 0;
    const double most = far * far, least = near * near;
    return ends{__dadd_rd(__fma_rd(n, squares.below, -most), fma(-far, far, most)),
                __dadd_ru(__fma_ru(n, squares.above, -least), fma(-near, near, least))};
}

/* The same for doubles, and a whole n. If the sum is h + d, its square is h^2 + d (2h + d). The
 * second part lies within `reach` of its value at d = down. */
WF_DEVICE interval spread_of(interval sum, interval squares, double n)
{
    const double h = sum.high, d = sum.down, width = __dadd_ru(sum.up, -d);
    const double reach = __fma_ru(2 * __dadd_ru(__dadd_ru(fabs(h), fabs(d)), width), width, 0);
    const double leading = n * squares.high, dropped = fma(n, squares.high, -leading);
    interval s = {leading, __fma_rd(n, squares.down, dropped), __fma_ru(n, squares.up, dropped)};
    s.add_product(-h, h);
    s.widen(__fma_rd(-2 * h, d, __fma_rd(-d, d, -reach)),
            __fma_ru(-2 * h, d, __fma_ru(-d, d, reach)));
    return s;
}

/* Each sets *result and returns true if it is decided. An exact zero rounds down to -0, which is no
 * disagreement. */
WF_DEVICE bool round_interval(ends s, float *result)
{
    const float other = (float)(s.below + 0.0);
    *result = (float)s.above;
    return (other == *result) & (__float_as_uint(other) == __float_as_uint(*result));
}

WF_DEVICE bool round_interval(interval s, float *result)
{
    return round_interval(ends_of(s), result);
}

/* Sums of doubles do not underflow, so a zero here is exact. */
WF_DEVICE bool round_interval(interval s, double *result)
{
    *result = s.high + s.up + 0.0;
    return (*result == s.high + s.down) & wf_is_finite(*result);
}

WF_DEVICE double odd_inside(double end, bool shrinks)
{
    return wf_double_of((wf_bits_of(end) - shrinks) | 1);
}

/* For a sum that is at neither end, where one end may be a tie. The odd doubles just inside stand
 * for the ends: no tie of floats is odd, or lies between two neighbouring doubles. */
WF_DEVICE bool round_open_interval(interval s, float *result)
{
    const double below = lower_end(s), above = upper_end(s);
    *result = (float)odd_inside(above, above > 0);
    return below < above && wf_is_finite(above - below) && below != 0 && above != 0 &&
           __float_as_uint(*result) == __float_as_uint((float)odd_inside(below, below < 0));
}

/* The same holds of a tie's distance from `high`, which is a multiple of an eighth of its last
 * place, if that is two last places of an end at least. */
WF_DEVICE bool round_open_interval(interval s, double *result)
{
    const double most = fabs(s.high) / 16;
    *result = s.high + odd_inside(s.up, s.up > 0);
    return s.down < s.up && -most < s.down && s.up < most && most > 0x1p-900 &&
           wf_is_finite(*result) && *result == s.high + odd_inside(s.down, s.down < 0);
}

/* Within 2^-51 of 1 / sqrt(x), for a normal x > 0, as in inverse_of. Otherwise not finite. */
WF_DEVICE double inverse_root_of(double x)
{
    double guess;
#ifdef __CUDA_ARCH__
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
#else
    guess = __hiloint2double(__double2hiint(1 / sqrt(fabs(x) < 0x1p-1022 ? 0 : x)), 0);
#endif
    const double error = fma(-x * guess, guess, 1.0);
    return fma(guess * error, fma(error, 0.375, 0.5), guess);
}

/* A number over the root of a greater one is less than its own root. The margin also covers ends
 * that were not rounded outwards. */
WF_DEVICE ends root_of(ends s)
{
    const double inverse = s.above > 0 ? inverse_root_of(s.above) : 0;
    return ends{s.below >= 0 && wf_is_finite(inverse) ? s.below * (inverse * (1 - 0x1p-49))
                                                      : wf_nan(),
                fabs(s.above) * (inverse * (1 + 0x1p-49))};
}

WF_DEVICE bool round_root(ends s, float *result)
{
    return round_interval(root_of(s), result);
}

WF_DEVICE bool round_root(interval s, float *result)
{
    return round_root(ends_of(s), result);
}

/* The root is g + (s - g^2) / (g + the root), for any guess g. While that remainder is small, the
 * divisor's inverse is within 2^-41 of half of `inverse`, which the slack covers. */
WF_DEVICE bool round_root(interval s, double *result)
{
    const double x = s.high + s.up, inverse = inverse_root_of(x), g = x * inverse;
    const double below = __dadd_rd(__fma_rd(-g, g, s.high), s.down);
    const double above = __dadd_ru(__fma_ru(-g, g, s.high), s.up);
    const double size = fabs(below) + fabs(above), half = inverse / 2;
    const double slack = __fma_ru(size, half * 0x1p-40, 0);
    const interval root = {g, __fma_rd(below, half, -slack), __fma_ru(above, half, slack)};
    const bool decided = round_interval(root, result) & (size <= x * 0x1p-42);
    *result = decided ? *result : 0;
    return decided | ((x == 0) & (s.down == s.up));
}

} // namespace wf

#endif
