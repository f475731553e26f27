/* Many outputs of fields that decay through the subnormals, or lie far from zero. Bounded passes
 * lift or centre these, and the oracle shows where that would round twice or lose a bit. */
#include "tests/oracle/oracle.h"
#include "tests/suites/suite.h"

/* Both `line` and the place `along` it run from 0 to 1. */
typedef double field(rng *r, double line, double along);

static double noise(rng *r)
{
    return ldexp((double)(random_bits(r) >> 11), -52) - 1;
}

static double from_line_to_line(rng *r, double line, double along)
{
    (void)along;
    return ldexp(noise(r), (int)(-1080 * line));
}

/* It crosses from small values to others, in either direction. */
static double along_each_line(rng *r, double line, double along)
{
    return ldexp(noise(r), (int)(-700 * line - 300 * (line < 0.2 ? along : 1 - along)));
}

/* A few values are too far from the rest for their differences to be exact. */
static double far_from_zero(rng *r, double line, double along)
{
    const double level = ldexp(288.15, (int)(-1000 * line * line));
    return line < 0.5 && along > 0.9 && one_in(r, 8)
               ? level * noise(r) / 64
               : level * (1 + ldexp(noise(r), -(int)(line * 1000) % 50));
}

/* Half of these sums are ties, but for what is too small for two doubles to hold. */
static double pulse(rng *r, double line, double along)
{
    const double size = 1.5 + noise(r) / 2;
    return along < 0.2 ? size : ldexp(line < 0.5 ? size : -size, -200 - (int)(300 * along));
}

static void fill_role(trial *t, role which, field *f, wf_type type, rng *r)
{
    for (size_t k = 0; k < t->lines; k++)
        for (size_t i = 0; i < t->positions; i++)
            store_real(element_before(t, which, k, i), type,
                       f ? f(r, (double)k / (double)t->lines, (double)i / (double)t->positions)
                         : 1.5 + noise(r));
}

/* With `bounded`, a GPU must not need a further pass. */
static void check_field(test_case c, field *f, size_t length, bool columns, bool bounded)
{
    rng r = {length};
    char text[CASE_TEXT];
    c.rank = 2;
    c.shape[columns] = by_tier(2400, 24000) / length;
    c.shape[!columns] = length;
    c.axes = WF_AXIS(!columns);
    trial *t = trial_lay_out(&c);
    fill_role(t, ROLE_X, f, c.type, &r);
    if (case_takes_y(&c))
        fill_role(t, ROLE_Y, f, c.type, &r);
    if (c.weight_type)
        fill_role(t, ROLE_WEIGHTS, NULL, c.weight_type, &r);
    oracle_solve(t);
    took_exact_pass(targets->target);
    const char *problem = run_trial_on_set(t, targets, !on_cuda());
    trial_destroy(t);
    CHECK_RUN(problem);
    case_format(&c, text);
    ck_assert_msg(!(bounded && on_cuda() && took_exact_pass(targets->target)),
                  "the exact pass ran for %s", text);
}

static void check_each_operation(field *f, bool bounded)
{
    static const test_case kinds[] = {{.op = WF_MEAN},
                                      {.op = WF_DOT},
                                      {.op = WF_NRM2},
                                      {.op = WF_VAR},
                                      {.op = WF_STD, .ddof = 1},
                                      {.op = WF_COV},
                                      {.op = WF_MEAN, .weight_type = WF_F64},
                                      {.op = WF_VAR, .weight_type = WF_F64},
                                      {.op = WF_STD, .weight_type = WF_F64}};
    static const size_t lengths[] = {3, 40, 300};
    for (size_t k = 0; k < by_tier(1, 2 * COUNT(lengths)) * COUNT(kinds); k++) {
        const size_t shape = k % COUNT(kinds) + k / COUNT(kinds);
        test_case c = kinds[k % COUNT(kinds)];
        c.type = WF_F64;
        c.seed = 1;
        check_field(c, f, lengths[shape % COUNT(lengths)], shape % 2, bounded);
    }
}

START_TEST(lines_of_every_size)
{
    check_each_operation(from_line_to_line, true);
}
END_TEST

START_TEST(lines_that_rise_or_fall)
{
    check_each_operation(along_each_line, false);
}
END_TEST

START_TEST(lines_far_from_zero)
{
    check_each_operation(far_from_zero, false);
}
END_TEST

START_TEST(ties_that_a_tail_breaks)
{
    const test_case c = {.op = WF_SUM, .type = WF_F64, .seed = 1};
    check_field(c, pulse, 10, false, true);
    check_field(c, pulse, 10, true, true);
}
END_TEST

void decays_suite(void)
{
    test_on(BOTH, lines_of_every_size);
    test_on(BOTH, lines_that_rise_or_fall);
    test_on(BOTH, lines_far_from_zero);
    test_on(BOTH, ties_that_a_tail_breaks);
}
