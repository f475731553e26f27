/* Results that are steered onto rounding boundaries and near them, where a bound that is too small
 * gives the wrong neighbour. scripts/mutate shows that these tests notice one. */
#include "tests/harness/steer.h"
#include "tests/oracle/oracle.h"
#include "tests/suites/suite.h"

static const wf_op summed[] = {WF_SUM, WF_DOT, WF_MEAN, WF_NRM2, WF_VAR, WF_STD, WF_ASUM, WF_SUMSQ};

static double oracle_result(test_case c, aim a, uint64_t seed)
{
    enum { N = 64 };
    double x[N], y[N];
    rng r = {seed};
    for (size_t i = 0; i < N; i++) {
        x[i] = ldexp(between(&r, 1, 1 << 20), -20);
        y[i] = ldexp(between(&r, 1, 1 << 20), -20);
    }
    steer(&c, a, N - STEERING_SLOTS, N, x, y);
    c = flat_case(c, N);
    trial *t = trial_lay_out(&c);
    for (size_t i = 0; i < N; i++) {
        store_real(element_before(t, ROLE_X, 0, i), c.type, x[i]);
        if (case_takes_y(&c))
            store_real(element_before(t, ROLE_Y, 0, i), c.type, y[i]);
    }
    oracle_solve(t);
    const double result = load_real(element_after(t, ROLE_RESULTS, 0, 0), c.type);
    trial_destroy(t);
    return result;
}

/* A hair to either side gives neighbours, and a tie gives the even one. */
START_TEST(steering_hits_its_aim)
{
    for (size_t k = 0; k < 8 * COUNT(summed); k++) {
        const test_case c = {.op = summed[k % COUNT(summed)], .type = WF_F64};
        const double lower = oracle_result(c, (aim){-1, 60}, k);
        const double upper = oracle_result(c, (aim){1, 60}, k);
        CHECK_BITS(upper, nextafter(lower, INFINITY));
        if (op_sums(c.op) == 1) /* the others may need more slots to end exactly */
            CHECK_BITS(oracle_result(c, (aim){0, 0}, k),
                       load_integer(&lower, WF_F64) % 2 ? upper : lower);
    }
}
END_TEST

static const test_case statistics[] = {
    {.op = WF_MEAN, .type = WF_F64, .weight_type = WF_F64},
    {.op = WF_VAR, .type = WF_F64, .weight_type = WF_F64},
    {.op = WF_COV, .type = WF_F64},
    {.op = WF_STD, .type = WF_F64, .weight_type = WF_F64},
    {.op = WF_MEAN, .type = WF_F32, .weight_type = WF_F64},
    {.op = WF_VAR, .type = WF_CF64},
    {.op = WF_COV, .type = WF_F64, .weight_type = WF_F64},
    {.op = WF_VAR, .type = WF_F32, .weight_type = WF_F32},
    {.op = WF_COV, .type = WF_F32},
    {.op = WF_MEAN, .type = WF_F32, .weight_type = WF_F32},
    {.op = WF_VAR, .type = WF_F32, .weight_type = WF_F64},
    {.op = WF_STD, .type = WF_CF32, .weight_type = WF_I32},
};

static double steered_statistic(test_case c, aim a)
{
    static const size_t slots[STEERING_SLOTS] = {1, 2, 3, 5, 8, 13, 21, 22, 34, 55, 56, 63};
    c = flat_case(c, 64);
    trial *t = trial_create(&c);
    steer_in_place(t, 0, a, slots, STEERING_SLOTS);
    oracle_solve(t);
    const double result = load_real(element_after(t, ROLE_RESULTS, 0, 0), case_out_type(&c));
    trial_destroy(t);
    return result;
}

START_TEST(steering_hits_its_aim_in_statistics)
{
    for (size_t k = 0; k < 4 * COUNT(statistics); k++) {
        test_case c = statistics[k % COUNT(statistics)];
        const int depth = real_type(c.type) == WF_F64 ? 60 : 20;
        c.wide = case_can_widen(&c);
        c.seed = k;
        CHECK_BITS(steered_statistic(c, (aim){1, depth}),
                   nextafter(steered_statistic(c, (aim){-1, depth}), INFINITY));
    }
}
END_TEST

/* Each operation and type in turn, on `lines` lines of up to `longest` elements. */
static void check_lines(call call, size_t rounds, size_t lines, size_t longest, bool columns)
{
    rng r = {90 + longest};
    const size_t ops = call == CALL_SCAN ? 1 : COUNT(summed);
    for (size_t k = 0; k < (on_cuda() ? by_tier(1, rounds / 4) : by_tier(2, rounds)) * ops; k++) {
        test_case c = {.call = call, .op = summed[k % ops], .pattern = DATA_STEERED, .seed = k};
        const size_t n = longest / 8 + below(&r, longest - longest / 8 + 1);
        c.type = k / ops % 3 == 1 ? WF_F32 : WF_F64;
        c.wide = c.type == WF_F32 && k / ops % 2 == 0;
        c.exclusive = call == CALL_SCAN && one_in(&r, 2);
        c.rank = 2;
        c.shape[columns] = lines;
        c.shape[!columns] = n;
        c.axes = WF_AXIS(!columns);
        check_case(&c);
    }
}

/* A lone result is not made in a lane. */
START_TEST(whole_arrays)
{
    check_lines(CALL_REDUCE, 300, 1, 40, false);
    if (current_tier != TIER_QUICK)
        check_lines(CALL_REDUCE, 100, 1, 200, false);
}
END_TEST

/* Their sums are exact more often than not, which leaves only the bounds of what follows. */
START_TEST(floats)
{
    static const test_case kinds[] = {{.op = WF_NRM2, .wide = true, .shape = {512, 16}},
                                      {.op = WF_VAR, .wide = true, .shape = {512, 20}},
                                      {.op = WF_STD, .wide = true, .shape = {512, 32}},
                                      {.op = WF_SUM, .wide = true, .shape = {64, 2200}}};
    for (size_t k = 0; k < by_tier(1, 4) * COUNT(kinds); k++) {
        test_case c = kinds[k % COUNT(kinds)];
        c.type = WF_F32;
        c.rank = 2;
        c.shape[0] /= by_tier(32, 1);
        c.axes = WF_AXIS(1);
        c.pattern = DATA_STEERED;
        c.seed = k;
        check_case(&c);
    }
}
END_TEST

START_TEST(short_rows)
{
    check_lines(CALL_REDUCE, 12, by_tier(32, 128), 24, false);
    check_lines(CALL_REDUCE, 12, by_tier(16, 64), 128, false);
}
END_TEST

START_TEST(long_rows)
{
    check_lines(CALL_REDUCE, 12, by_tier(4, 32), 600, false);
    check_lines(CALL_REDUCE, 6, by_tier(1, 8), 5000, false);
}
END_TEST

START_TEST(columns)
{
    check_lines(CALL_REDUCE, 6, by_tier(8, 72), 400, true);
}
END_TEST

/* Alone, in short and long rows, and in columns. */
START_TEST(weights_and_covariances)
{
    static const struct {
        size_t rounds, lines, longest;
        bool columns;
    } shapes[] = {{60, 1, 60, false}, {4, 64, 40, false}, {3, 8, 1200, false}, {2, 24, 200, true}};
    static const weighting weightings[] = {WEIGHTS_POSITIVE, WEIGHTS_EQUAL, WEIGHTS_POSITIVE,
                                           WEIGHTS_SIGNED, WEIGHTS_SMALL};
    rng r = {91};
    for (size_t s = 0; s < COUNT(shapes); s++) {
        for (size_t k = 0; k < by_tier(1, shapes[s].rounds) * COUNT(statistics); k++) {
            test_case c = statistics[k % COUNT(statistics)];
            const bool columns = shapes[s].columns;
            c.pattern = DATA_STEERED;
            c.weighting = PICK(&r, weightings);
            c.seed = random_bits(&r) >> 32;
            c.wide = case_can_widen(&c) && one_in(&r, 2);
            c.ddof = c.op != WF_MEAN && !c.weight_type && one_in(&r, 2);
            c.rank = 2;
            c.shape[columns] = by_tier((shapes[s].lines + 7) / 8, shapes[s].lines);
            c.shape[!columns] = shapes[s].longest - below(&r, shapes[s].longest / 2);
            c.axes = WF_AXIS(!columns);
            check_case(&c);
        }
    }
}
END_TEST

/* A GPU first tries these in single doubles: as strands, in one lane, and in several that merge. */
START_TEST(short_statistics_of_floats)
{
    static const test_case kinds[] = {{.op = WF_VAR, .type = WF_F32, .weight_type = WF_F32},
                                      {.op = WF_COV, .type = WF_F32},
                                      {.op = WF_MEAN, .type = WF_F32, .weight_type = WF_F32},
                                      {.op = WF_STD, .type = WF_CF32},
                                      {.op = WF_STD, .type = WF_F32, .weight_type = WF_F32}};
    static const size_t lengths[] = {15, 61, 26, 250, 2};
    rng r = {92};
    for (size_t k = 0; k < by_tier(2, 4 * COUNT(lengths)) * COUNT(kinds); k++) {
        test_case c = kinds[k % COUNT(kinds)];
        const size_t round = k / COUNT(kinds), n = lengths[round % COUNT(lengths)];
        const bool steered = n > STEERING_SLOTS && round < 3 * COUNT(lengths);
        c.pattern = steered ? DATA_STEERED : (pattern)below(&r, PATTERNS);
        c.weighting = (weighting)below(&r, steered ? WEIGHTS_SIGNED + 1 : WEIGHTINGS);
        c.seed = random_bits(&r) >> 32;
        c.ddof = c.op != WF_MEAN && !steered && one_in(&r, 2);
        c.mask_type = one_in(&r, 4) ? WF_U8 : 0;
        c.rank = 2;
        c.shape[0] = by_tier(16, 200);
        c.shape[1] = n;
        c.axes = WF_AXIS(1);
        check_case(&c);
    }
}
END_TEST

START_TEST(prefixes)
{
    check_lines(CALL_SCAN, 48, by_tier(16, 64), 30, false);
    check_lines(CALL_SCAN, 48, by_tier(8, 32), 200, true);
    check_lines(CALL_SCAN, 48, by_tier(2, 8), 2000, false);
}
END_TEST

/* The second segment's tie is broken by a term that its ball dropped two vectors before. */
START_TEST(a_tie_in_one_of_several_segments)
{
    enum { LENGTH = 24, SEGMENTS = 3 };
    const double x[SEGMENTS][LENGTH] = {{1e300, NAN},
                                        {1, 0x1p-100, 0x1p-200, -0x1p-100, [LENGTH - 1] = 0x1p-53},
                                        {-0.0, 0x1p-1074}};
    const int64_t offsets[] = {0, LENGTH, 2 * LENGTH, 3 * LENGTH};
    const size_t shape[] = {SEGMENTS * LENGTH};
    double got[SEGMENTS][LENGTH];
    const wf_scan_desc d = {sizeof d, WF_SUM, .x = {x, WF_F64, 1, .shape = shape}, .out.data = got,
                            .segments = {offsets, .count = SEGMENTS}};
    for (target *on = targets->target; on < targets_end(); on++) {
        CHECK_OK(wf_scan(on->ctx, &d));
        for (int i = 0; i < LENGTH; i++) {
            CHECK_BITS(got[0][i], i ? NAN : 1e300);
            CHECK_BITS(got[1][i], i < LENGTH - 1 ? 1 : 1 + 0x1p-52);
            CHECK_BITS(got[2][i], i ? 0x1p-1074 : 0);
        }
    }
}
END_TEST

void boundaries_suite(void)
{
    test_on(CPU, steering_hits_its_aim);
    test_on(CPU, steering_hits_its_aim_in_statistics);
    test_on(BOTH, whole_arrays);
    test_on(BOTH, floats);
    test_on(BOTH, short_rows);
    test_on(BOTH, long_rows);
    test_on(BOTH, columns);
    test_on(BOTH, weights_and_covariances);
    test_on(BOTH, short_statistics_of_floats);
    test_on(BOTH, prefixes);
    test_on(CPU, a_tie_in_one_of_several_segments);
}
