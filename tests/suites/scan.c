/* Scans: every prefix against the oracle. */
#include "tests/suites/suite.h"

static const test_case scan_kinds[] = {
    {CALL_SCAN, WF_SUM, .type = WF_F32}, {CALL_SCAN, WF_SUM, .type = WF_F64},
    {CALL_SCAN, WF_SUM, .type = WF_I32}, {CALL_SCAN, WF_MAX, .type = WF_F64},
    {CALL_SCAN, WF_SUM, .type = WF_U8},  {CALL_SCAN, WF_MIN, .type = WF_F32},
    {CALL_SCAN, WF_MIN, .type = WF_I64}, {CALL_SCAN, WF_BIT_XOR, .type = WF_U32},
};

START_TEST(every_operation_in_every_form)
{
    rng r = {21};
    for (test_case op = {.call = CALL_SCAN}; next_operation(&op);) {
        const bool floats = !is_integer(op.type);
        for (size_t k = 0; k < by_tier(floats ? FORMS : 2, (floats ? 10 : 2) * (size_t)FORMS);
             k++) {
            const form f = (form)(floats ? k % FORMS : by_tier(below(&r, FORMS), k % FORMS));
            const test_case c = draw_rest(op, &r, f, draw_length(&r, by_tier(1000, 4000)));
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(every_boundary_length)
{
    size_t lengths[MOST_BOUNDARY_LENGTHS];
    const size_t count = boundary_lengths(by_tier(2048, 32768), lengths);
    rng r = {22};
    for (size_t kind = 0; kind < by_tier(3, COUNT(scan_kinds)); kind++) {
        for (size_t k = 0; k < count; k++) {
            const test_case c = draw_rest(scan_kinds[kind], &r, FORM_FLAT, lengths[k]);
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(every_pattern)
{
    rng r = {23};
    for (size_t k = 0; k < by_tier(1, 24) * PATTERNS; k++) {
        test_case c = draw_rest(scan_kinds[k % 2], &r, FORM_FLAT, below(&r, by_tier(1500, 5000)));
        c.pattern = (pattern)(k % PATTERNS);
        check_case(&c);
    }
}
END_TEST

START_TEST(prefixes_that_keep_cancelling)
{
    rng r = {24};
    for (size_t k = 0; k < by_tier(FORMS, 30 * (size_t)FORMS); k++) {
        const form f = k % 2 ? FORM_FLAT : (form)(k / 2 % FORMS);
        test_case c = draw_rest(scan_kinds[!one_in(&r, 3)], &r, f, below(&r, by_tier(2500, 4000)));
        c.pattern = DATA_SEESAW;
        check_case(&c);
    }
}
END_TEST

START_TEST(arrays_for_many_threads)
{
    static const pattern patterns[] = {DATA_SEESAW, DATA_UNIFORM, DATA_NEAR_TIE, DATA_HUGE};
    /* A GPU shares out far shorter arrays, and its race checker is slow. */
    const size_t least = on_cuda() ? by_tier(5000, THREADED_LENGTH) : THREADED_LENGTH;
    rng r = {25};
    for (size_t k = 0; k < by_tier(5, 6 * (size_t)FORMS); k++) {
        const form f = (form)(by_tier(k * 9 / 4, k < 2 * (size_t)FORMS ? FORM_FLAT : k) % FORMS);
        const test_case kind = scan_kinds[below(&r, k % 2 ? COUNT(scan_kinds) : 2)];
        test_case c = draw_rest(kind, &r, f, least + below(&r, by_tier(100, 60000)));
        if (k % 2 == 0)
            c.pattern = PICK(&r, patterns);
        check_case(&c);
    }
}
END_TEST

START_TEST(arrays_that_fill_a_gpu)
{
    static const pattern patterns[] = {DATA_UNIFORM, DATA_SEESAW, DATA_UNIFORM, DATA_RAMP};
    for (size_t k = 0; k < COUNT(patterns); k++) {
        test_case c = flat_case(scan_kinds[k], (on_cuda() ? 3000000 : 500000) + k);
        c.pattern = patterns[k];
        c.in_place = c.total = k == 1;
        c.seed = k;
        check_case(&c);
    }
}
END_TEST

START_TEST(chunks_with_a_carry_give_the_bits_of_one_call)
{
    rng r = {26};
    for (size_t k = 0; k < by_tier(4, 100); k++) {
        const size_t n = below(&r, 6000);
        test_case c = draw_rest(scan_kinds[k % 2], &r, FORM_FLAT, n);
        c.start = c.start ? START_VALUE : START_NONE;
        c.carry = true;
        trial *t = trial_create(&c);
        run whole;
        wf_status status = WF_OK;
        run_begin(&whole, t, &targets->target[k % targets->count]);
        wf_scan_desc chunk = whole.scan;
        size_t left = n;
        do {
            size_t length = draw_length(&r, left);
            length = left < 20 ? left : length;
            chunk.x.shape = &length;
            chunk.out.shape = chunk.out.shape ? &length : NULL;
            status = wf_scan(whole.target->ctx, &chunk);
            chunk.x.data = (const char *)chunk.x.data + length * type_size(c.type);
            chunk.out.data = (char *)chunk.out.data + length * type_size(case_out_type(&c));
            left -= length;
        } while (left && status == WF_OK);
        CHECK_RUN(run_end(&whole, status));
        trial_destroy(t);
    }
}
END_TEST

START_TEST(a_nan_initial_value_is_not_skipped)
{
    enum { N = 100 }; /* whole vectors, and a few more */
    const size_t n = N;
    const double initial = NAN;
    double x[N], got[N];
    for (size_t i = 0; i < n; i++)
        x[i] = i % 7 ? (double)i : NAN;
    for (target *on = targets->target; on < targets_end(); on++) {
        for (wf_op op = WF_MIN; op <= WF_MAX; op++) {
            block data = block_create(on, on->inputs, x, sizeof x);
            const wf_scan_desc d = {.size = sizeof d,
                                    .op = op,
                                    .flags = WF_SKIP_NAN,
                                    .x = {data.data, WF_F64, 1, .shape = &n},
                                    .out.data = data.data,
                                    .initial = &initial};
            CHECK_OK(wf_scan(on->ctx, &d));
            CHECK_OK(wf_copy(on->ctx, got, data.data, sizeof got));
            block_destroy(on, &data);
            for (size_t i = 0; i < n; i++)
                CHECK_BITS(got[i], NAN);
        }
    }
}
END_TEST

/* Every prefix has at most 55 bits, so a long double adds them exactly. */
START_TEST(reruns_give_identical_bits)
{
    static const float period[] = {1e8F, 1, -1e8F, 0.1F};
    const size_t n = by_tier(1 << 12, on_cuda() || current_tier == TIER_LONG ? 1 << 24 : 1 << 18);
    const size_t bytes = n * sizeof(float);
    target *on = &targets->target[on_cuda() ? 0 : 1];
    float *x = allocate(n, sizeof *x), *want = allocate(n, sizeof *want);
    float *got = allocate(n, sizeof *got);
    long double sum = 0;
    for (size_t i = 0; i < n; i++) {
        x[i] = period[i % COUNT(period)];
        sum += x[i];
        want[i] = (float)sum;
    }
    block in = block_create(on, on->inputs, x, bytes), out = block_create(on, on->inputs, x, bytes);
    for (size_t k = 0; k < by_tier(3, 100); k++) {
        CHECK_OK(wf_copy(on->ctx, out.data, in.data, bytes));
        CHECK_OK(wf_cumsum_f32(on->ctx, (float *)in.data, n, (float *)out.data));
        CHECK_OK(wf_copy(on->ctx, got, out.data, bytes));
        ck_assert_msg(!memcmp((void *)got, (void *)want, bytes), "run %zu differs", k);
    }
    block_destroy(on, &in);
    block_destroy(on, &out);
    free(x);
    free(want);
    free(got);
}
END_TEST

void scan_suite(void)
{
    test_on(BOTH, every_operation_in_every_form);
    test_on(BOTH, every_boundary_length);
    test_on(BOTH, every_pattern);
    test_on(BOTH, prefixes_that_keep_cancelling);
    test_on(BOTH, arrays_for_many_threads);
    if (current_tier != TIER_QUICK)
        test_on(BOTH, arrays_that_fill_a_gpu);
    test_on(BOTH, chunks_with_a_carry_give_the_bits_of_one_call);
    test_on(BOTH, a_nan_initial_value_is_not_skipped);
    test_on(BOTH, reruns_give_identical_bits);
}
