/* The kernels' sums of w * x * y hold their true values. Results seldom show a mistake here,
 * because the errors of a statistic's other sums hide it. */
#include "backends/cpu/kernels.h"
#include "tests/harness/support.h"
#include "tests/internal/internal.h"

#include <mpfr.h>

enum { TRIALS = 600, BITS = 4096, LANES = WF_WIDEST_VECTOR / sizeof(double), ROWS = 12 };
enum { X, Y, W, N = LANES * ROWS };

static double factor[3][N];

/* In one trial in three w * x underflows, and y magnifies what that loses. */
static wf_panels draw_terms(rng *r, int trial)
{
    const int exponent[] = {trial % 3 ? 0 : -530, trial % 3 ? 0 : 400, trial % 3 ? 0 : -530};
    const int64_t pitch = LANES * sizeof(double);
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < N; i++)
            factor[k][i] = ldexp((double)(int64_t)random_bits(r), exponent[k] - between(r, 63, 66));
    return (wf_panels){.x = {(char *)factor[X], pitch},
                       .y = {(char *)factor[Y], pitch},
                       .type = WF_F64,
                       .lanes = LANES,
                       .rows = ROWS,
                       .fresh = true,
                       .w = {(char *)factor[W], pitch}};
}

/* Of every `step`-th term. */
static void check_holds(wf_ball b, int step, int trial)
{
    MPFR_DECL_INIT(term, BITS);
    MPFR_DECL_INIT(rest, BITS);
    mpfr_set_d(rest, b.high, MPFR_RNDN);
    mpfr_add_d(rest, rest, b.low, MPFR_RNDN);
    for (int i = 0; i < N; i += step) {
        mpfr_set_d(term, factor[W][i], MPFR_RNDN);
        mpfr_mul_d(term, term, factor[X][i], MPFR_RNDN);
        mpfr_mul_d(term, term, factor[Y][i], MPFR_RNDN);
        mpfr_sub(rest, rest, term, MPFR_RNDN);
    }
    const double distance = fabs(mpfr_get_d(rest, MPFR_RNDA));
    ck_assert_msg(distance <= b.error * (1 + N * WF_EPSILON) && b.error < 0x1p-70,
                  "trial %d is off by %a, with a bound of %a", trial, distance, b.error);
}

START_TEST(lanes_hold_their_weighted_products)
{
    static wf_balls balls;
    rng r = {6};
    for (int trial = 0; trial < TRIALS; trial++) {
        const wf_panels terms = draw_terms(&r, trial);
        wf_kernels_generic.add_lanes(&balls, &terms, trial % 2 ? WF_ADD_ROUGHLY : WF_ADD_CAREFULLY);
        check_holds(wf_ball_at(&balls, 0), LANES, trial);
    }
}
END_TEST

START_TEST(rows_hold_their_weighted_products)
{
    const wf_recipe covariance = {.state = WF_STATE_STATISTIC,
                                  .term = WF_TERM_PRODUCT,
                                  .finish = WF_FINISH_VARIANCE,
                                  .weighted = true,
                                  .second_sum = 2,
                                  .weight_sum = 3};
    rng r = {7};
    for (int trial = 0; trial < TRIALS; trial++) {
        wf_panels terms = draw_terms(&r, trial);
        wf_sum sums[WF_MOST_SUMS] = {{.guessed = false}};
        terms.lanes = N;
        terms.rows = 1;
        ck_assert_int_eq(wf_kernels_generic.add_together(&covariance, sums, NULL, &terms), N);
        check_holds(sums[WF_PRODUCT_SUM].ball, 1, trial);
    }
}
END_TEST

void add_weighing_tests(TCase *tests)
{
    tcase_add_test(tests, lanes_hold_their_weighted_products);
    tcase_add_test(tests, rows_hold_their_weighted_products);
}
