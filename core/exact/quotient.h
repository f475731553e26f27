/* Products and quotients of balls (core/exact/ball.h), for statistics of several sums. */
#ifndef WF_CORE_EXACT_QUOTIENT_H
#define WF_CORE_EXACT_QUOTIENT_H

#include "core/exact/ball.h"

#ifndef WF_NARROWNESS /* tests/cxx/ball.cpp gives one for its format */
#define WF_NARROWNESS 0x1p20
#endif

WF_INLINE wf_ball wf_ball_negate(wf_ball b)
{
    const wf_ball negated = {-b.high, -b.low, b.error};
    return negated;
}

/* The leading products come first, so that they cancel before the others are added. */
WF_INLINE void wf_ball_add_leading(wf_ball *s, wf_ball a, wf_ball b)
{
    wf_ball_add_product(s, a.high, b.high);
}

/* The rest of a * b, for normalized balls. Each error counts twice in their product, which covers
 * the factor by which both may be short. */
WF_INLINE void wf_ball_add_trailing(wf_ball *s, wf_ball a, wf_ball b)
{
    *s = wf_ball_normalize(*s);
    wf_ball_add_product(s, a.high, b.low);
    wf_ball_add_product(s, a.low, b.high);
    wf_ball_add_product(s, a.low, b.low);
    s->error += wf_scaled_error((fabs(a.high) + a.error) * b.error, b.error) +
                wf_scaled_error((fabs(b.high) + b.error) * a.error, a.error);
}

/* Whether a normalized ball is within 2^-19 of `high`, and so has its sign. */
WF_INLINE bool wf_ball_is_narrow(wf_ball b)
{
    return b.error * WF_NARROWNESS < fabs(b.high) && wf_is_finite(b.high);
}

WF_INLINE bool wf_ball_is_zero(wf_ball b)
{
    return b.error == 0 && b.high + b.low == 0;
}

/* n / d, for a normalized d. Any two guesses at the quotient would do, since their remainder is a
 * ball; good ones leave none where it is a tie. A narrow d is over half of its `high`. */
WF_INLINE wf_ball wf_ball_quotient(wf_ball n, wf_ball d)
{
    wf_ball q = {0, 0, 0};
    n = wf_ball_normalize(n);
    WF_ROLLED
    for (int step = 0; step < 2; step++) {
        const double guess = n.high / d.high;
        wf_ball_add_product(&n, -guess, d.high);
        n = wf_ball_normalize(n);
        wf_ball_add_product(&n, -guess, d.low);
        n = wf_ball_normalize(n);
        n.error += guess == 0 ? 0 : wf_scaled_error(fabs(guess) * d.error, d.error);
        q.high = q.low;
        q.low = guess;
    }
    const double rest = fabs(n.high) + fabs(n.low) + n.error;
    q.error = wf_ball_is_narrow(d) ? wf_scaled_error(2 * rest / fabs(d.high), rest) : wf_infinity();
    return q;
}

#endif
