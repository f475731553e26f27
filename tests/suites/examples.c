/* Results worked out on paper from the documented rules. They hold the oracle to account too. */
#include "tests/suites/suite.h"
#include <float.h>

#define INF ((double)INFINITY)
#define QNAN ((double)NAN)

typedef struct example {
    wf_op op;
    double expected;
    size_t n;
    double x[4], y[4];
} example;

static void check_examples(const example *examples, size_t count, test_case c)
{
    for (const example *e = examples; e < examples + count; e++) {
        const int64_t index = e->op == WF_ARGMIN || e->op == WF_ARGMAX ? (int64_t)e->expected : 0;
        const float expected = (float)e->expected;
        float x[COUNT(e->x)], y[COUNT(e->y)];
        const bool single = c.type == WF_F32;
        for (size_t i = 0; i < COUNT(x); i++) {
            x[i] = (float)e->x[i];
            y[i] = (float)e->y[i];
        }
        c = flat_case(c, e->n);
        c.op = e->op;
        c.seed = by_tier((uint64_t)(e - examples), 0);
        const void *second = single ? (const void *)y : e->y;
        const void *real = single ? (const void *)&expected : &e->expected;
        check_literal(c, single ? (const void *)x : e->x, case_takes_y(&c) ? second : NULL,
                      case_out_type(&c) == WF_I64 ? &index : real);
    }
}

START_TEST(rounding_once)
{
    static const example doubles[] = {
        {WF_SUM, 1, 3, .x = {1e100, 1, -1e100}},
        {WF_SUM, 1, 2, .x = {1, 0x1p-53}},
        {WF_SUM, 1 + 0x1p-51, 2, .x = {1 + 0x1p-52, 0x1p-53}},
        {WF_SUM, 1 + 0x1p-52, 3, .x = {1, 0x1p-53, 0x1p-1074}},
        {WF_SUM, 1 - 0x1p-53, 3, .x = {1, -0x1p-54, -0x1p-1074}},
        {WF_SUM, DBL_MAX, 3, .x = {DBL_MAX, DBL_MAX, -DBL_MAX}},
        {WF_SUM, INF, 2, .x = {DBL_MAX, 0x1p970}},
        {WF_SUM, DBL_MAX, 3, .x = {DBL_MAX, 0x1p970, -0x1p-1074}},
        {WF_DOT, 0x1p-104, 2, {1 + 0x1p-52, -1}, {1 + 0x1p-52, 1 + 0x1p-51}},
        {WF_DOT, 3, 3, {DBL_MAX, 1, DBL_MAX}, {DBL_MAX, 3, -DBL_MAX}},
        {WF_DOT, 0x1p-1074, 2, {0x1p-1074, 0x1p-1074}, {0.5, 0x1p-1074}},
        {WF_MEAN, DBL_MAX, 2, .x = {DBL_MAX, DBL_MAX}},
        {WF_MEAN, 1.0 / 3, 3, .x = {1e300, 1, -1e300}},
        {WF_NRM2, 0x5p1000, 2, .x = {0x3p1000, 0x4p1000}},
        {WF_NRM2, 0x5p-1074, 2, .x = {0x3p-1074, 0x4p-1074}},
        {WF_NRM2, 1, 3, .x = {1, 0x1p-26, 0x1p-53}},
        {WF_NRM2, 1 + 0x1p-52, 4, .x = {1, 0x1p-26, 0x1p-53, 0x1p-1074}},
        {WF_VAR, 1, 2, .x = {0x1p53 - 1, 0x1p53 - 3}},
        {WF_VAR, INF, 2, .x = {DBL_MAX, -DBL_MAX}},
        {WF_STD, DBL_MAX, 2, .x = {DBL_MAX, -DBL_MAX}},
        {WF_PROD, 6, 4, .x = {0x1p1000, 0x3p1000, 0x1p-1000, 0x2p-1000}},
        {WF_PROD, (0.1 * 0.3) * (0.7 * 0.9), 4, .x = {0.1, 0.3, 0.7, 0.9}},
    };
    static const example floats[] = {
        {WF_SUM, 1, 2, .x = {1, 0x1p-24}},
        {WF_SUM, 1 + 0x1p-23, 3, .x = {1, 0x1p-24, 0x1p-100}}, /* wrong if rounded via double */
        {WF_SUM, FLT_MAX, 3, .x = {FLT_MAX, FLT_MAX, -FLT_MAX}},
        {WF_NRM2, 0x5p120, 2, .x = {0x3p120, 0x4p120}},
        {WF_MEAN, 0x2p-149, 2, .x = {0x3p-149, 0}},
    };
    check_examples(doubles, COUNT(doubles), (test_case){.type = WF_F64});
    check_examples(floats, COUNT(floats), (test_case){.type = WF_F32});
}
END_TEST

START_TEST(zeros_nans_and_nothing)
{
    static const example examples[] = {
        {WF_SUM, 0, .n = 0},
        {WF_MAXABS, 0, .n = 0},
        {WF_NRM2, 0, .n = 0},
        {WF_PROD, 1, .n = 0},
        {WF_MIN, INF, .n = 0},
        {WF_MAX, -INF, .n = 0},
        {WF_ARGMIN, -1, .n = 0},
        {WF_MEAN, QNAN, .n = 0},
        {WF_VAR, QNAN, .n = 0},
        {WF_SUM, 0, 2, .x = {-0.0, -0.0}},
        {WF_MEAN, 0, 2, .x = {-1, 1}},
        {WF_MIN, -0.0, 2, .x = {0, -0.0}},
        {WF_MAX, 0, 2, .x = {-0.0, 0}},
        {WF_ARGMAX, 1, 3, .x = {-0.0, 0, 0}},
        {WF_ARGMAX, 0, 2, .x = {-INF, -INF}},
        {WF_PROD, -0.0, 2, .x = {-3, 0}},
        {WF_SUM, QNAN, 2, .x = {1, -QNAN}},
        {WF_SUM, QNAN, 2, .x = {INF, -INF}},
        {WF_SUM, -INF, 3, .x = {FLT_MAX, FLT_MAX, -INF}},
        {WF_DOT, QNAN, 1, {INF}, {0}},
        {WF_PROD, QNAN, 2, .x = {INF, 0}},
        {WF_NRM2, QNAN, 2, .x = {INF, QNAN}},
        {WF_VAR, QNAN, 2, .x = {1, INF}},
        {WF_MAX, QNAN, 3, .x = {1, -QNAN, INF}},
        {WF_ARGMIN, 1, 4, .x = {0, QNAN, -INF, QNAN}},
    };
    static const example underflows[] = {
        {WF_DOT, -0.0, 1, {-0x1p-600}, {0x1p-600}},
        {WF_MEAN, -0.0, 3, .x = {-0x1p-1074, 0, 0}},
    };
    static const example skipping[] = {
        {WF_MEAN, 2, 3, .x = {1, QNAN, 3}},  {WF_ARGMAX, 2, 3, .x = {QNAN, 1, 3}},
        {WF_ARGMAX, -1, 1, .x = {QNAN}},     {WF_DOT, 6, 3, {QNAN, 2, INF}, {1, 3, QNAN}},
        {WF_SUM, QNAN, 2, .x = {INF, -INF}},
    };
    static const example samples[] = {
        {WF_VAR, QNAN, 1, .x = {5}},
        {WF_VAR, 2, 2, .x = {5, 7}},
    };
    check_examples(examples, COUNT(examples), (test_case){.type = WF_F32});
    check_examples(examples, COUNT(examples), (test_case){.type = WF_F64});
    check_examples(underflows, COUNT(underflows), (test_case){.type = WF_F64});
    check_examples(skipping, COUNT(skipping), (test_case){.type = WF_F64, .flags = WF_SKIP_NAN});
    check_examples(samples, COUNT(samples), (test_case){.type = WF_F64, .ddof = 1});
}
END_TEST

static test_case simple(wf_op op, wf_map map, wf_type type, size_t n)
{
    return flat_case((test_case){.op = op, .map = map, .type = type}, n);
}

START_TEST(integers_maps_and_complex_numbers)
{
    const int32_t ends[] = {INT32_MAX, INT32_MIN}, swapped[] = {INT32_MIN, INT32_MAX};
    const double z[] = {1, 2, 3, -4}, w[] = {5, 6, 0, 1};
    test_case largest_norm = simple(WF_MAX, WF_MAP_LENGTH, WF_F64, 2);
    largest_norm.components = 2;
    check_literal(simple(WF_SUM, 0, WF_U8, 2), (uint8_t[]){255, 255}, NULL, &(uint64_t){510});
    check_literal(simple(WF_SUM, 0, WF_I64, 2), (int64_t[]){INT64_MAX, 1}, NULL,
                  &(int64_t){INT64_MIN});
    check_literal(simple(WF_MAX, 0, WF_I32, 0), NULL, NULL, &ends[1]);
    check_literal(simple(WF_SUM, WF_MAP_ABS_DIFF, WF_I32, 2), ends, swapped,
                  &(int64_t){2 * (int64_t)UINT32_MAX});
    check_literal(simple(WF_SUM, WF_MAP_ABS_DIFF, WF_F64, 2), (double[]){1, 1},
                  (double[]){-0x1p-53, 1 - 0x1p-53}, &(double){1});
    check_literal(simple(WF_DOT, 0, WF_CF64, 2), z, w, (double[]){-3, 19});
    check_literal(simple(WF_DOTC, 0, WF_CF64, 2), z, w, (double[]){13, -1});
    check_literal(simple(WF_MAXABS, 0, WF_CF64, 2), z, NULL, &(double){5});
    check_literal(largest_norm, (double[]){1, 1, 0x3p1000, 0x4p1000}, NULL, &(double){0x5p1000});
}
END_TEST

START_TEST(a_prefix_that_overflows_spoils_no_other)
{
    test_case c = simple(WF_SUM, 0, WF_F64, 5);
    c.call = CALL_SCAN;
    check_literal(c, (double[]){DBL_MAX, DBL_MAX, -DBL_MAX, 1, -DBL_MAX}, NULL,
                  (double[]){DBL_MAX, INF, DBL_MAX, DBL_MAX, 1});
    c.type = WF_U8;
    check_literal(c, (uint8_t[]){200, 50, 10, 0, 255}, NULL, (uint8_t[]){200, 250, 4, 4, 3});
}
END_TEST

START_TEST(exclusive_scan_of_ones_in_place)
{
    const size_t n = by_tier(10003, 100003);
    float *ones = allocate(n, sizeof *ones), *counts = allocate(n, sizeof *counts);
    test_case c = {CALL_SCAN, .type = WF_F32, .exclusive = true, .in_place = true};
    for (size_t i = 0; i < n; i++) {
        ones[i] = 1;
        counts[i] = (float)i;
    }
    check_literal(flat_case(c, n), ones, NULL, counts);
    free(ones);
    free(counts);
}
END_TEST

START_TEST(empty_segments_and_zero_strides)
{
    for (target *on = targets->target; on < targets_end(); on++) {
        block x = block_create(on, on->inputs, (double[]){5, 7, 3}, 3 * sizeof(double));
        const double *data = (const double *)x.data;
        double out[] = {-1, -1, -1};
        const wf_reduce_desc norm = {
            .size = sizeof norm,
            .op = WF_NRM2,
            .x = {data + 2, WF_F64, 1, (size_t[]){4}, .strides = (ptrdiff_t[]){0}},
            .out = {.data = out}};
        CHECK_OK(wf_sum_segments_f64(on->ctx, data, 2, (int64_t[]){0, 0, 2, 2}, 3, out));
        CHECK_BITS(out[0], 0);
        CHECK_BITS(out[1], 12);
        CHECK_BITS(out[2], 0);
        CHECK_OK(wf_reduce(on->ctx, &norm));
        CHECK_BITS(out[0], 6);
        CHECK_OK(wf_sum_f64(on->ctx, NULL, 0, out));
        CHECK_BITS(out[0], 0);
        CHECK_OK(wf_cumsum_f64(on->ctx, NULL, 0, out));
        block_destroy(on, &x);
    }
}
END_TEST

/* A running float sum would stop at 2^24. */
START_TEST(columns_of_ones)
{
    const size_t shape[] = {by_tier(1 << 12, 1 << 25), 2}, n = shape[0] * shape[1];
    target *on = &targets->target[0];
    float *ones = allocate(n, sizeof *ones), out[3][2];
    for (size_t i = 0; i < n; i++)
        ones[i] = 1;
    block x = block_create(on, on->inputs, ones, n * sizeof *ones);
    free(ones);
    wf_reduce_desc d = {
        .size = sizeof d, .axes = WF_AXIS(0), .x = {x.data, WF_F32, 2, .shape = shape}};
    CHECK_OK(wf_sum_cols_f32(on->ctx, (float *)x.data, shape[0], 2, 2, out[0]));
    for (int k = 1; k <= 2; k++) {
        d.op = k == 1 ? WF_MEAN : WF_VAR;
        d.out.data = out[k];
        CHECK_OK(wf_reduce(on->ctx, &d));
    }
    block_destroy(on, &x);
    for (int column = 0; column < 2; column++) {
        CHECK_BITS(out[0][column], (double)shape[0]);
        CHECK_BITS(out[1][column], 1);
        CHECK_BITS(out[2][column], 0);
    }
}
END_TEST

void examples_suite(void)
{
    test_on(BOTH, rounding_once);
    test_on(BOTH, zeros_nans_and_nothing);
    test_on(BOTH, integers_maps_and_complex_numbers);
    test_on(BOTH, a_prefix_that_overflows_spoils_no_other);
    test_on(BOTH, exclusive_scan_of_ones_in_place);
    test_on(BOTH, empty_segments_and_zero_strides);
    test_on(BOTH, columns_of_ones);
}
