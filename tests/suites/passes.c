/* Shows that the suite's data reaches both the bounded pass and the exact one. */
#include "tests/suites/suite.h"

/* Whether any of these seeds needs the exact pass. */
static bool some_seed_takes_it(test_case c, pattern p, size_t seeds, target *on)
{
    bool took = false;
    c.pattern = p;
    took_exact_pass(on);
    for (c.seed = 0; c.seed < seeds && !took; c.seed++) {
        trial *t = trial_create(&c);
        CHECK_RUN(run_trial(t, on));
        trial_destroy(t);
        took = took_exact_pass(on);
        ck_assert_msg(!took_exact_pass(on), "the query did not clear its answer");
    }
    return took;
}

static void check_both_passes(test_case c)
{
    static const wf_op ops[] = {WF_SUM, WF_DOT, WF_MEAN, WF_NRM2};
    for (size_t k = 0; k < (c.call == CALL_SCAN ? 2 : by_tier(3, 2 * COUNT(ops))); k++) {
        char text[CASE_TEXT];
        c.op = ops[k / 2];
        c.type = k % 2 ? WF_F32 : WF_F64;
        case_format(&c, text);
        for (target *on = targets->target; on < unstaged_targets_end(); on++) {
            ck_assert_msg(!some_seed_takes_it(c, DATA_UNIFORM, by_tier(1, 4), on),
                          "on %s: plain data took the exact pass for %s", on->name, text);
            ck_assert_msg(some_seed_takes_it(c, DATA_NEAR_TIE, 100, on),
                          "on %s: no near tie took the exact pass for %s", on->name, text);
        }
    }
}

START_TEST(whole_arrays)
{
    check_both_passes(flat_case((test_case){0}, 5000));
}
END_TEST

START_TEST(rows_and_columns)
{
    check_both_passes((test_case){.rank = 2, .shape = {9, 300}, .axes = WF_AXIS(1)});
    check_both_passes((test_case){.rank = 2, .shape = {300, 9}, .axes = WF_AXIS(0)});
}
END_TEST

START_TEST(segments)
{
    check_both_passes(flat_case((test_case){.cut = CUT_RAGGED, .segment_length = 100}, 2000));
}
END_TEST

START_TEST(scans)
{
    check_both_passes(flat_case((test_case){.call = CALL_SCAN}, 2000));
}
END_TEST

/* Weights from 0 to 4 keep plain data far from the ends of the range. */
START_TEST(statistics)
{
    static const test_case kinds[] = {{.op = WF_MEAN, .type = WF_F64, .weight_type = WF_F64},
                                      {.op = WF_VAR, .type = WF_F64, .weight_type = WF_F64},
                                      {.op = WF_COV, .type = WF_F64},
                                      {.op = WF_STD, .type = WF_CF64}};
    for (size_t k = 0; k < by_tier(1, 3) * COUNT(kinds); k++) {
        const size_t shape = k / COUNT(kinds);
        test_case c = kinds[k % COUNT(kinds)];
        char text[CASE_TEXT];
        c.weighting = WEIGHTS_SMALL;
        c.rank = 2;
        c.shape[shape == 2] = shape ? 9 : 1;
        c.shape[shape != 2] = shape ? 300 : 2000;
        c.axes = WF_AXIS(shape != 2);
        case_format(&c, text);
        for (target *on = targets->target; on < unstaged_targets_end(); on++) {
            ck_assert_msg(!some_seed_takes_it(c, DATA_UNIFORM, by_tier(1, 4), on),
                          "on %s: plain data took the exact pass for %s", on->name, text);
            ck_assert_msg(some_seed_takes_it(c, DATA_STEERED, 100, on),
                          "on %s: no steered result took the exact pass for %s", on->name, text);
        }
    }
}
END_TEST

/* Their sums cancel by twice a double's precision, unless the data is centred. Where that is not
 * exact, as for steered data, the exact pass must still follow. */
START_TEST(long_statistics_far_from_zero)
{
    enum { ELEMENTS = (1 << 18) + 26 }; /* enough to be centred, as in backends/cuda/reduce.c */
    static const test_case kinds[] = {
        {.op = WF_VAR, .type = WF_F64, .weight_type = WF_F64, .shape = {ELEMENTS / 3, 3}},
        {.op = WF_COV, .type = WF_F64, .shape = {ELEMENTS, 1}},
        {.op = WF_STD, .type = WF_CF64, .shape = {ELEMENTS / 2, 2}},
        {.op = WF_STD,
         .type = WF_F64,
         .weight_type = WF_F32,
         .mask_type = WF_U8,
         .shape = {ELEMENTS, 1}}};
    for (size_t k = 0; k < by_tier(1, COUNT(kinds)); k++) {
        test_case c = kinds[k];
        c.weighting = WEIGHTS_SMALL;
        c.rank = 2;
        c.axes = WF_AXIS(0);
        ck_assert_msg(!some_seed_takes_it(c, DATA_OFFSET, 1, targets->target),
                      "kind %zu took the exact pass", k);
        if (current_tier != TIER_QUICK)
            ck_assert_msg(some_seed_takes_it(c, DATA_STEERED, 20, targets->target),
                          "kind %zu never took the exact pass", k);
    }
}
END_TEST

void passes_suite(void)
{
    test_on(BOTH, whole_arrays);
    test_on(BOTH, rows_and_columns);
    test_on(BOTH, segments);
    test_on(BOTH, scans);
    test_on(BOTH, statistics);
    test_on(CUDA, long_statistics_far_from_zero);
}
