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

/* s / n, for n >= 1. Any two guesses q and c would do, since the remainder is bounded, and dividing
 * it could only shrink it. Good ones leave none where the quotient is a tie. */
WF_DEVICE interval over(interval s, double n)
{
    const double guess = __fdividef(1, (float)n), better = fma(fma(-n, guess, 1.0), guess, guess);
    const double inverse = fma(fma(-n, better, 1.0), better, better),
                 q = (s.high + s.down) * inverse;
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
    const double most = upper_end(d), inverse = 1 / most, q = (s.high + s.down) * inverse;
    const bool narrow = most - lower_end(d) <= most * 0x1p-42 && most > 0x1p-900 && most < 0x1p900;
    const double below =
        __fma_rd(-q, q < 0 ? d.down : d.up, __dadd_rd(__fma_rd(-q, d.high, s.high), s.down));
    const double above =
        __fma_ru(-q, q < 0 ? d.up : d.down, __dadd_ru(__fma_ru(-q, d.high, s.high), s.up));
    const double slack = __fma_ru(fabs(below) + fabs(above), inverse * 0x1p-40, 0);
    return interval{narrow ? q : wf_nan(), __fma_rd(below, inverse, -slack),
                    __fma_ru(above, inverse, slack)};
}

/* n * squares - sum^2, for the sums of floats, whose squares neither underflow nor overflow. */
WF_DEVICE interval spread_of(interval sum, interval squares, double n)
{
    const double below = lower_end(sum), above = upper_end(sum);
    const double far = -below > above ? below : above;
    const double near = below > 0 ? below : above < 0 ? above : 0;
    const double most = far * far, least = near * near;
    const double low = __dadd_rd(__fma_rd(n, lower_end(squares), -most), fma(-far, far, most));
    const double high = __dadd_ru(__fma_ru(n, upper_end(squares), -least), fma(-near, near, least));
    return interval{high, __dadd_rd(low, -high), 0};
}

/* Each sets *result and returns true if it is decided. An exact zero rounds down to -0, which is no
 * disagreement. */
WF_DEVICE bool round_interval(interval s, float *result)
{
    const float other = (float)(lower_end(s) + 0.0);
    *result = (float)upper_end(s);
    return (other == *result) & (__float_as_uint(other) == __float_as_uint(*result));
}

/* Sums of doubles do not underflow, so a zero here is exact. */
WF_DEVICE bool round_interval(interval s, double *result)
{
    *result = s.high + s.up + 0.0;
    return (*result == s.high + s.down) & wf_is_finite(*result);
}

/* For a sum that is at neither end, where one end may be a tie. The odd doubles just inside stand
 * for the ends: no tie of floats is odd, or lies between two neighbouring doubles. */
WF_DEVICE bool round_open_interval(interval s, float *result)
{
    const auto inside = [](double end, bool shrinks) {
        return (float)wf_double_of((wf_bits_of(end) - shrinks) | 1);
    };
    const double below = lower_end(s), above = upper_end(s);
    *result = inside(above, above > 0);
    return below < above && wf_is_finite(above - below) && below != 0 && above != 0 &&
           __float_as_uint(*result) == __float_as_uint(inside(below, below < 0));
}

/* The root of the upper end is within 2^-41 of that of a lower end which is within as much
 * of it. */
WF_DEVICE bool round_root(interval s, float *result)
{
    const double below = lower_end(s), above = upper_end(s);
    const double root = above > 0 ? sqrt(above) : 0;
    *result = (float)(root * (1 + 2 * WF_EPSILON));
    return above - below <= above * 0x1p-41 && *result == (float)(root * (1 - 0x1p-40));
}

WF_DEVICE bool round_root(interval s, double *result)
{
    return wf_ball_round_f64(wf_ball_root(s.ball()), result);
}

} // namespace wf

#endif
