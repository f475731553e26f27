/* Reductions of whole contiguous arrays. */
#include "tests/oracle/oracle.h"
#include "tests/suites/suite.h"
#include <float.h>

START_TEST(every_operation)
{
    rng r = {1};
    for (test_case op = {0}; next_operation(&op);) {
        for (size_t k = 0; k < by_tier(1, 12); k++) {
            const test_case c =
                draw_variant(op, &r, FORM_FLAT, draw_length(&r, by_tier(300, 5000)));
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(every_boundary_length)
{
    size_t lengths[MOST_BOUNDARY_LENGTHS];
    const size_t count = boundary_lengths(by_tier(2048, 32768), lengths);
    rng r = {2};
    for (size_t kind = 0; kind < by_tier(STATE_KINDS, kernel_kind_count); kind++) {
        for (size_t k = 0; k < count; k++) {
            test_case c = flat_case(kernel_kinds[kind], lengths[k]);
            draw_data(&c, &r);
            if (one_in(&r, 2)) /* so that every element matters */
                c.pattern = c.op == WF_PROD ? DATA_BALANCED : DATA_UNIFORM;
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(every_misalignment)
{
    rng r = {3};
    for (size_t kind = 0; kind < by_tier(STATE_KINDS, kernel_kind_count); kind++) {
        const int reals = 64 / (int)type_size(real_type(kernel_kinds[kind].type));
        for (int misalign = 0; misalign < reals; misalign += (int)by_tier(5, 1)) {
            for (size_t k = 0; k < by_tier(1, 3); k++) {
                test_case c = flat_case(kernel_kinds[kind], 1 + below(&r, k == 1 ? 20 : 3000));
                draw_data(&c, &r);
                c.misalign = misalign;
                check_case(&c);
            }
        }
    }
}
END_TEST

START_TEST(every_pattern)
{
    rng r = {4};
    for (test_case op = {0}; next_operation(&op);) {
        if (op.map != WF_MAP_NONE || is_integer(op.type))
            continue;
        for (size_t k = 0; k < by_tier(2, 4 * (size_t)PATTERNS); k++) {
            test_case c = flat_case(op, draw_length(&r, by_tier(600, 6000)));
            draw_data(&c, &r);
            c.pattern = (pattern)(by_tier(c.seed, k) % PATTERNS);
            c.wide = case_can_widen(&c) && one_in(&r, 2);
            check_case(&c);
        }
    }
}
END_TEST

/* Where a wrong error bound or tie rule shows. */
START_TEST(ties_and_cancellation)
{
    static const wf_op ops[] = {WF_SUM,  WF_SUM,  WF_SUM,   WF_DOT, WF_DOT,
                                WF_MEAN, WF_ASUM, WF_SUMSQ, WF_NRM2};
    static const pattern patterns[] = {DATA_TIE, DATA_NEAR_TIE, DATA_NEAR_TIE, DATA_RESIDUE,
                                       DATA_CANCEL};
    rng r = {5};
    for (size_t k = 0; k < by_tier(100, 4000); k++) {
        test_case c = flat_case((test_case){0}, 3 + draw_length(&r, by_tier(1000, 5000)));
        c.op = PICK(&r, ops);
        c.type = one_in(&r, 3) ? WF_F32 : WF_F64;
        draw_data(&c, &r);
        c.pattern = PICK(&r, patterns);
        c.wide = case_can_widen(&c) && one_in(&r, 2);
        check_case(&c);
    }
}
END_TEST

START_TEST(arrays_for_many_threads)
{
    rng r = {6};
    for (size_t k = 0; k < by_tier(STATE_KINDS, 3 * kernel_kind_count); k++) {
        const size_t n = THREADED_LENGTH + below(&r, by_tier(1000, 100000));
        test_case c = flat_case(kernel_kinds[k % kernel_kind_count], n);
        draw_data(&c, &r);
        if (k >= 2 * kernel_kind_count)
            draw_options(&c, &r);
        check_case(&c);
    }
}
END_TEST

/* Long enough that each thread of a full GPU takes several tiles, and that staging takes chunks. */
START_TEST(arrays_that_fill_a_gpu)
{
    static const pattern patterns[STATE_KINDS] = {DATA_UNIFORM,  DATA_NEAR_TIE, DATA_SPREAD,
                                                  DATA_SPIKE,    DATA_OFFSET,   DATA_UNIFORM,
                                                  DATA_BALANCED, DATA_UNIFORM};
    for (size_t k = 0; k < COUNT(patterns); k++) {
        test_case c = flat_case(kernel_kinds[k], (on_cuda() ? 6000000 : 600000) + k);
        c.pattern = patterns[k];
        c.seed = k;
        check_case(&c);
    }
}
END_TEST

static double result_of(const trial *t, target *on)
{
    run r;
    run_begin(&r, t, on);
    CHECK_OK(run_call(&r));
    CHECK_OK(wf_wait(on->ctx));
    const unsigned char *out = block_fetch(on, &r.block[ROLE_RESULTS]);
    const double result = load_real(out + t->operand[ROLE_RESULTS].origin, t->c.type);
    run_abandon(&r);
    return result;
}

/* Blocks of 256 added pairwise lose at most this many roundings of the sum of magnitudes. */
enum { BLOCKED_PAIRWISE_ROUNDINGS = 256 + 32 };

START_TEST(fast_flag_is_close_and_repeatable)
{
    static const wf_op ops[] = {WF_SUM, WF_ASUM, WF_DOT, WF_SUMSQ, WF_MEAN, WF_NRM2};
    rng r = {7};
    for (size_t k = 0; k < by_tier(6, 48); k++) {
        const size_t n = k % 5 == 4 ? by_tier(THREADED_LENGTH, 500000) : 1 + below(&r, 5000);
        const wf_type type = (k + k / COUNT(ops)) % 2 ? WF_F32 : WF_F64;
        const test_case c = flat_case((test_case){.op = ops[k % COUNT(ops)], .type = type}, n);
        trial *t = trial_lay_out(&c);
        for (size_t i = 0; i < n; i++) /* positive, so the result is the sum of magnitudes */
            for (int second = 0; second <= case_takes_y(&c); second++)
                store_real(element_before(t, second ? ROLE_Y : ROLE_X, 0, i), type,
                           0.1 + 1e-9 * (double)below(&r, 1000));
        oracle_solve(t);
        t->c.flags = WF_FAST;
        const double exact = load_real(element_after(t, ROLE_RESULTS, 0, 0), type);
        const double rounding = (type == WF_F32 ? FLT_EPSILON : DBL_EPSILON) / 2;
        for (target *on = targets->target; on < unstaged_targets_end(); on++) {
            const double fast = result_of(t, on);
            CHECK_BITS(result_of(t, on), fast);
            ck_assert_msg(fabs(fast - exact) <= BLOCKED_PAIRWISE_ROUNDINGS * rounding * exact,
                          "on %s: %a is far from %a", on->name, fast, exact);
        }
        trial_destroy(t);
    }
}
END_TEST

START_TEST(fast_flag_keeps_subnormals)
{
    double x[300], sum;
    for (size_t n = 1; n <= COUNT(x); n++) {
        x[n - 1] = 0x1p-1070;
        for (target *on = targets->target; on < targets_end(); on++) {
            const wf_reduce_desc d = {.size = sizeof d,
                                      .flags = WF_FAST,
                                      .x = {x, WF_F64, 1, .shape = &n},
                                      .out = {.data = &sum}};
            CHECK_OK(wf_reduce(on->ctx, &d));
            CHECK_BITS(sum, (double)n * x[0]);
        }
    }
}
END_TEST

/* Sums and dots of small integers are exact in any order, so the oracle's bits are required. */
START_TEST(fast_flag_loses_no_element)
{
    rng r = {8};
    for (size_t k = 0; k < by_tier(10, 400); k++) {
        test_case c = {.op = (wf_op)below(&r, WF_NRM2), .flags = WF_FAST, .pattern = DATA_SMALL};
        c.type = one_in(&r, 2) ? WF_F32 : WF_F64;
        c.misalign = between(&r, 0, MISALIGNMENTS - 1);
        c.seed = k;
        c = flat_case(c, draw_length(&r, 20000));
        check_case(&c);
    }
}
END_TEST

void reduce_suite(void)
{
    test_on(BOTH, every_operation);
    test_on(BOTH, every_boundary_length);
    test_on(BOTH, every_misalignment);
    test_on(BOTH, every_pattern);
    test_on(BOTH, ties_and_cancellation);
    test_on(BOTH, arrays_for_many_threads);
    if (current_tier != TIER_QUICK)
        test_on(BOTH, arrays_that_fill_a_gpu);
    test_on(BOTH, fast_flag_is_close_and_repeatable);
    test_on(BOTH, fast_flag_loses_no_element);
    test_on(CPU, fast_flag_keeps_subnormals);
}
