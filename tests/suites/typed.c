/* The typed calls and the users' own OpenMP loops, from C99, C11 and C++11. */
#include "tests/callers/callers.h"
#include "tests/suites/suite.h"
#include <omp.h>

static test_case case_for(const typed_call *f, rng *r)
{
    test_case c = {.op = f->op, .type = f->type};
    c.call = f->kind == FAMILY_SCAN ? CALL_SCAN : CALL_REDUCE;
    if (f->kind == FAMILY_WEIGHTED_MEAN || f->kind == FAMILY_WEIGHTED_VAR)
        c.weight_type = f->type;
    c.wide = case_out_type(&c) != f->result;
    ck_assert_msg(case_out_type(&c) == f->result, "%s has the wrong result type", f->name);
    c = flat_case(c, 20 + below(r, 200));
    draw_data(&c, r);
    c.pattern = c.op == WF_PROD ? DATA_BALANCED : one_in(r, 2) ? DATA_UNIFORM : DATA_SPECIAL;
    c.flags = one_in(r, 2) ? WF_SKIP_NAN : 0;
    c.ddof = case_takes_ddof(&c) ? between(r, 0, 2) : 0;
    c.in_place = f->kind == FAMILY_SCAN && f->result == f->type && one_in(r, 2);
    if (f->kind == FAMILY_ROWS || f->kind == FAMILY_COLS) {
        c.rank = 2;
        c.shape[1] = 2 + below(r, 9);
        c.axes = WF_AXIS(f->kind == FAMILY_ROWS);
        c.x_layout = LAYOUT_HALO;
    } else if (f->kind == FAMILY_SEGMENTS) {
        c.cut = CUT_RAGGED;
        c.segment_length = 10;
    } else if (f->kind == FAMILY_BY_KEY) {
        c.keys = KEYS_RANDOM;
        c.bins = between(r, 1, 30);
    }
    return c;
}

static void check_call(const typed_call *f, rng *r)
{
    const test_case c = case_for(f, r);
    trial *t = trial_create(&c);
    target *on = &targets->target[0];
    run placed;
    const size_t size = type_size(c.type);
    ck_assert(size != 0);
    run_begin(&placed, t, on);
    const arguments a = {.ctx = on->ctx,
                         .x = placed.reduce.x.data,
                         .y = c.weight_type ? placed.reduce.weights.data : placed.reduce.y.data,
                         .n = c.shape[0],
                         .ddof = (size_t)c.ddof,
                         .rows = c.shape[0],
                         .cols = c.shape[1],
                         .ld = (size_t)t->operand[ROLE_X].strides[0] / size,
                         .segments = t->segments,
                         .bins = (size_t)c.bins,
                         .keys = placed.reduce.keys.data,
                         .offsets = placed.reduce.segments.offsets,
                         .out =
                             c.call == CALL_SCAN ? placed.scan.out.data : placed.reduce.out.data};
    CHECK_OK(wf_context_set_flags(on->ctx, c.flags));
    const char *problem = run_end(&placed, f->call(&a));
    CHECK_OK(wf_context_set_flags(on->ctx, 0));
    trial_destroy(t);
    ck_assert_msg(!problem, "%s: %s", f->name, problem);
}

static void check_calls(const language *l)
{
    rng r = {51};
    ck_assert_uint_gt(l->call_count, 0);
    for (size_t k = 0; k < by_tier(1, 4) * l->call_count; k++)
        check_call(&l->calls[k % l->call_count], &r);
}

START_TEST(by_full_name_from_c99)
{
    check_calls(&language_c99);
}
END_TEST

START_TEST(generic_macros_from_c11)
{
    check_calls(&language_c11);
}
END_TEST

START_TEST(overloads_from_cxx)
{
#ifdef TESTS_HAVE_CXX
    check_calls(&language_cxx);
#else
    skip("no C++ compiler");
#endif
}
END_TEST

/* The signatures that are fixed, spelled out. */
START_TEST(statistics_and_narrow_types_by_name)
{
    const double x[] = {10, 20, NAN}, w[] = {1, 3, 5};
    const int64_t times[] = {INT64_MAX, INT64_MAX, INT64_MAX - 3072};
    const int16_t shorts[] = {INT16_MIN, INT16_MIN, 1};
    const uint16_t halves[] = {0x3c00, 0x4100};
    wf_context *ctx = targets->target[0].ctx;
    double wide;
    float narrow;
    int64_t whole;
    CHECK_OK(wf_weighted_var_f64(ctx, x, w, 2, 0, &wide));
    CHECK_BITS(wide, 18.75);
    CHECK_OK(wf_cov_f64(ctx, x, w, 2, 1, &wide));
    CHECK_BITS(wide, 10);
    CHECK_OK(wf_mean_i64(ctx, times, 3, &wide));
    CHECK_BITS(wide, 0x1p63 - 1024);
    CHECK_OK(wf_sum_i16(ctx, shorts, 3, &whole));
    ck_assert_int_eq(whole, -65535);
    CHECK_OK(wf_sum_f16(ctx, halves, 2, &narrow));
    CHECK_BITS(narrow, 3.5);
    CHECK_OK(wf_sum_bf16(ctx, halves, 2, &narrow));
    CHECK_BITS(narrow, 8 + 0x1p-7);
    CHECK_OK(wf_context_set_flags(ctx, WF_SKIP_NAN));
    CHECK_OK(wf_weighted_mean_f64(ctx, x, w, 3, &wide));
    CHECK_OK(wf_context_set_flags(ctx, 0));
    CHECK_BITS(wide, 17.5);

    CHECK_ERROR(wf_weighted_mean_f64(ctx, x, NULL, 2, &wide), WF_ERROR_ARGUMENT, "weights.*null");
    CHECK_BITS(wide, 17.5);
    CHECK_OK(wf_weighted_mean_f64(ctx, NULL, NULL, 0, &wide));
    CHECK_BITS(wide, NAN);
}
END_TEST

static int call_loop(const language *l, const run *r, int threads)
{
    const void *x = r->reduce.x.data, *y = r->reduce.y.data;
    const size_t n = r->trial->positions;
    wf_accumulator *acc = r->accumulators;
    if (r->trial->c.type == WF_F32)
        return y ? l->dot_f32(x, y, n, threads, acc) : l->sum_f32(x, n, threads, acc);
    return y ? l->dot_f64(x, y, n, threads, acc) : l->sum_f64(x, n, threads, acc);
}

START_TEST(openmp_loops_give_the_exact_sum)
{
    const language *const languages[] = {
        &language_c99,
        &language_c11,
#ifdef TESTS_HAVE_CXX
        &language_cxx,
#endif
    };
    rng r = {52};
    for (size_t k = 0; k < by_tier(1, 2) * 4 * PATTERNS; k++) {
        test_case c = {CALL_ACCUMULATE, k & 1 ? WF_DOT : WF_SUM, .type = k & 2 ? WF_F32 : WF_F64};
        c = flat_case(c, 1 + draw_length(&r, by_tier(3000, 20000)));
        draw_data(&c, &r);
        c.pattern = (pattern)(k / 4 % PATTERNS);
        trial *t = trial_create(&c);
        for (size_t l = 0; l < COUNT(languages); l++) {
            const int threads = between(&r, 1, 4);
            run placed;
            run_begin(&placed, t, &targets->target[0]);
            const int team = call_loop(languages[l], &placed, threads);
            CHECK_RUN(run_end(&placed, WF_OK));
            ck_assert(team == threads || omp_get_dynamic() || team == omp_get_thread_limit());
        }
        trial_destroy(t);
    }
}
END_TEST

void typed_suite(void)
{
    test_on(BOTH, by_full_name_from_c99);
    test_on(CPU, generic_macros_from_c11);
    test_on(CPU, overloads_from_cxx);
    test_on(BOTH, statistics_and_narrow_types_by_name);
    test_on(CPU, openmp_loops_give_the_exact_sum);
}
