/* The lanes' products, quotients, roots and spreads hold their true values. Results seldom show a
 * mistake here, because the margin of the final rounding hides the least terms of these bounds. */
#define WF_ISA under_test
#include "backends/cpu/kernels/quotients.c" /* NOLINT(bugprone-suspicious-include): for its steps */
#include "backends/cpu/kernels/round.c"     /* NOLINT(bugprone-suspicious-include): likewise */
#include "backends/cpu/kernels/round_quickly.c" /* NOLINT(bugprone-suspicious-include): likewise */
#include "tests/harness/support.h"
#include "tests/internal/internal.h"

#include <mpfr.h>

enum { TRIALS = 20000, BITS = 1024 };

/* Some have few bits, so that steps are exact and one term of a bound must do alone. */
static double draw_number(rng *r, int exponent)
{
    const int bits = one_in(r, 2) ? WF_FRACTION_BITS : between(r, 1, WF_FRACTION_BITS);
    return ldexp(1 + ldexp((double)(random_bits(r) >> (64 - bits)), -bits), exponent);
}

/* Sets `value` to an end of the ball. */
static vball draw_ball(rng *r, mpfr_ptr value)
{
    const double high = draw_number(r, between(r, -3, 3));
    const double low = one_in(r, 4) ? 0 : draw_number(r, -between(r, 48, 60));
    const double error = one_in(r, 2) ? 0 : draw_number(r, -between(r, 50, 110));
    mpfr_set_d(value, high, MPFR_RNDN);
    mpfr_add_d(value, value, low, MPFR_RNDN);
    mpfr_add_d(value, value, one_in(r, 2) ? error : -error, MPFR_RNDN);
    return (vball){v_splat(high), v_splat(low), v_splat(error)};
}

/* The factor is for the few roundings of `error` itself: see core/exact/ball.h. */
static void check_holds(vball b, mpfr_ptr value, int trial)
{
    mpfr_sub_d(value, value, b.high[0], MPFR_RNDN);
    mpfr_sub_d(value, value, b.low[0], MPFR_RNDN);
    const double distance = fabs(mpfr_get_d(value, MPFR_RNDA));
    ck_assert_msg(distance <= b.error[0] * (1 + 8 * WF_EPSILON) && b.error[0] < 0x1p-30,
                  "trial %d is off by %a, with a bound of %a", trial, distance, b.error[0]);
}

START_TEST(lanes_hold_their_quotients)
{
    MPFR_DECL_INIT(value, BITS);
    rng r = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        const double n = floor(draw_number(&r, between(&r, 0, ilogb(GREATEST_DIVISOR) - 1)));
        const vball b = draw_ball(&r, value);
        mpfr_div_d(value, value, n, MPFR_RNDN);
        check_holds(divided(b, v_splat(n), v_splat(1 / n)), value, trial);
    }
}
END_TEST

START_TEST(lanes_hold_their_roots)
{
    MPFR_DECL_INIT(value, BITS);
    rng r = {2};
    for (int trial = 0; trial < TRIALS; trial++) {
        const vball b = draw_ball(&r, value);
        mpfr_sqrt(value, value, MPFR_RNDN);
        check_holds(root_of(b), value, trial);
    }
}
END_TEST

START_TEST(lanes_hold_their_spreads)
{
    MPFR_DECL_INIT(square, BITS);
    MPFR_DECL_INIT(value, BITS);
    rng r = {3};
    for (int trial = 0; trial < TRIALS; trial++) {
        const int n = between(&r, 1, 1000);
        const vball sum = draw_ball(&r, square), squares = draw_ball(&r, value);
        mpfr_sqr(square, square, MPFR_RNDN);
        mpfr_mul_si(value, value, n, MPFR_RNDN);
        mpfr_sub(value, value, square, MPFR_RNDN);
        check_holds(spread_of(sum, squares, v_splat(n)), value, trial);
    }
}
END_TEST

START_TEST(lanes_hold_the_steps_of_statistics)
{
    MPFR_DECL_INIT(u, BITS);
    MPFR_DECL_INIT(v, BITS);
    MPFR_DECL_INIT(value, BITS);
    rng r = {4};
    for (int trial = 0; trial < TRIALS; trial++) {
        const vball a = normalized(draw_ball(&r, u)), b = normalized(draw_ball(&r, v));
        mpfr_mul(value, u, v, MPFR_RNDN);
        check_holds(product_of(a, b), value, trial);
        mpfr_sub(value, u, v, MPFR_RNDN);
        check_holds(difference_of(a, b), value, trial);
        mpfr_div(value, u, v, MPFR_RNDN);
        check_holds(quotient_of(a, b), value, trial);
    }
}
END_TEST

static vball ball_of(vreal a)
{
    return (vball){a.centre, {0}, a.radius};
}

START_TEST(reals_hold_their_steps)
{
    MPFR_DECL_INIT(u, BITS);
    MPFR_DECL_INIT(v, BITS);
    MPFR_DECL_INIT(value, BITS);
    rng r = {5};
    for (int trial = 0; trial < TRIALS; trial++) {
        vball wide[] = {draw_ball(&r, u), draw_ball(&r, v)};
        const double shift = ldexp(1, -between(&r, 44, 56));
        wide[trial % 2].error += shift;
        mpfr_add_d(trial % 2 ? v : u, trial % 2 ? v : u, shift, MPFR_RNDN);
        const vreal a = real_of(wide[0]), b = real_of(wide[1]);
        mpfr_mul(value, u, v, MPFR_RNDN);
        check_holds(ball_of(real_product(a, b)), value, trial);
        mpfr_sub(value, u, v, MPFR_RNDN);
        check_holds(ball_of(real_difference(a, b)), value, trial);
        mpfr_div(value, u, v, MPFR_RNDN);
        check_holds(ball_of(real_quotient(a, b, 1 / b.centre)), value, trial);
        mpfr_sqrt(value, u, MPFR_RNDN);
        check_holds(ball_of(real_root(a)), value, trial);
    }
}
END_TEST

void add_finish_tests(TCase *tests)
{
    tcase_add_test(tests, reals_hold_their_steps);
    tcase_add_test(tests, lanes_hold_their_quotients);
    tcase_add_test(tests, lanes_hold_their_roots);
    tcase_add_test(tests, lanes_hold_their_spreads);
    tcase_add_test(tests, lanes_hold_the_steps_of_statistics);
}
