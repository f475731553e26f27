/* The kernels' rough sums hold their true values, in lanes and along runs. */
#include "backends/cpu/kernels.h"
#include "tests/harness/support.h"
#include "tests/internal/internal.h"

#include <mpfr.h>

enum { TRIALS = 3000, BITS = 4096, LANES = WF_WIDEST_VECTOR / sizeof(float), MOST_ROWS = 12 };
enum { VALUES, SQUARES, PRODUCTS, TRIPLES, FORMS };

static double factor[3][MOST_ROWS * LANES];
static float narrow[3][MOST_ROWS * LANES];

/* Some doubles are so small that their products underflow. */
static wf_panels draw_terms(rng *r, int trial)
{
    const int form = trial % FORMS, rows = between(r, 1, MOST_ROWS), spread = between(r, 0, 60);
    const bool floats = trial / FORMS % 2, tiny = !floats && one_in(r, 4);
    wf_panel panel[3];
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < MOST_ROWS * LANES; i++) {
            const double x = ldexp((double)(int64_t)random_bits(r),
                                   (tiny && k != 2 ? -590 : -63) - between(r, 0, spread));
            narrow[k][i] = (float)x;
            factor[k][i] = floats ? narrow[k][i] : x;
            if (k && form < (k == 1 ? PRODUCTS : TRIPLES))
                factor[k][i] = k == 1 && form == SQUARES ? factor[0][i] : 1;
        }
        panel[k] = floats ? (wf_panel){(char *)narrow[k], LANES * sizeof(float)}
                          : (wf_panel){(char *)factor[k], LANES * sizeof(double)};
    }
    const wf_panel none = {NULL, 0};
    return (wf_panels){.x = panel[0],
                       .y = form == VALUES ? none : panel[form != SQUARES],
                       .type = floats ? WF_F32 : WF_F64,
                       .lanes = LANES,
                       .rows = rows,
                       .fresh = true,
                       .w = form == TRIPLES ? panel[2] : none};
}

/* Of twice every `step`-th of the first n terms. */
static void check_holds(wf_ball b, int step, int n, int trial)
{
    MPFR_DECL_INIT(term, BITS);
    MPFR_DECL_INIT(rest, BITS);
    mpfr_set_d(rest, b.high, MPFR_RNDN);
    mpfr_add_d(rest, rest, b.low, MPFR_RNDN);
    for (int i = 0; i < n; i += step) {
        mpfr_set_d(term, 2, MPFR_RNDN);
        for (int k = 0; k < 3; k++)
            mpfr_mul_d(term, term, factor[k][i], MPFR_RNDN);
        mpfr_sub(rest, rest, term, MPFR_RNDN);
    }
    const double distance = fabs(mpfr_get_d(rest, MPFR_RNDA));
    ck_assert_msg(distance <= b.error * (1 + n * WF_EPSILON) &&
                      b.error < (trial / FORMS % 2 ? 0x1p-35 : 0x1p-80),
                  "trial %d is off by %a, with a bound of %a", trial, distance, b.error);
}

START_TEST(lanes_hold_their_rough_sums)
{
    static wf_balls balls;
    rng r = {8};
    for (int trial = 0; trial < TRIALS; trial++) {
        wf_panels terms = draw_terms(&r, trial);
        for (int turn = 0; turn < 2; turn++, terms.fresh = false)
            wf_kernels_generic.add_lanes(&balls, &terms, WF_ADD_ROUGHLY);
        check_holds(wf_ball_at(&balls, 0), LANES, terms.rows * LANES, trial);
    }
}
END_TEST

START_TEST(runs_hold_their_rough_sums)
{
    static wf_balls balls;
    rng r = {9};
    for (int trial = 0; trial < TRIALS; trial++) {
        wf_panels terms = draw_terms(&r, trial);
        const int cut[] = {0, between(&r, 0, terms.rows * LANES)};
        terms.lanes = cut[1];
        for (int turn = 0; turn < 2; turn++, terms.fresh = false)
            wf_kernels_generic.add_runs(&balls, &terms, &(wf_runs){.count = 1, .cut = cut},
                                        WF_ADD_ROUGHLY);
        check_holds(wf_ball_at(&balls, 0), 1, cut[1], trial);
    }
}
END_TEST

void add_roughness_tests(TCase *tests)
{
    tcase_add_test(tests, lanes_hold_their_rough_sums);
    tcase_add_test(tests, runs_hold_their_rough_sums);
}
