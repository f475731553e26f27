/* Exact partials, and sums that underflow, on data of every spread. The inline accumulator is the
 * reference: it shares no arithmetic with the kernels, and accumulator.c checks it with
 * the oracle. */
#include "tests/suites/suite.h"

enum { MOST = 20000 };

static double x[MOST], y[MOST];

/* Exponents from `top` down over `spread`: decaying along rows, or shuffled. Mantissas are full, or
 * all ones and of one sign, which strains every carry. */
static void fill(double *array, size_t n, rng *r, int top, int spread)
{
    const bool decays = one_in(r, 2), strains = one_in(r, 4), has_zeros = one_in(r, 4);
    for (size_t i = 0; i < n; i++) {
        const int drop = decays ? (int)((size_t)spread * (i % 512) / 512) : between(r, 0, spread);
        const double mantissa = strains ? 1 - 0x1p-53 : (double)(int64_t)random_bits(r) * 0x1p-63;
        array[i] = has_zeros && one_in(r, 3) ? 0 : ldexp(mantissa, top - drop);
    }
}

static void narrow(void *to, double *array, size_t n)
{
    for (size_t i = 0; i < n; i++)
        array[i] = ((float *)to)[i] = (float)array[i];
}

static void check_accumulated(wf_op op, wf_type type, size_t n)
{
    static float narrow_x[MOST], narrow_y[MOST];
    wf_accumulator want = {{0}};
    if (type == WF_F32) {
        narrow(narrow_x, x, n);
        narrow(narrow_y, y, n);
    }
    for (size_t i = 0; i < n; i++)
        wf_acc_add_product_f64(&want, op == WF_ASUM ? fabs(x[i]) : x[i],
                               op == WF_DOT     ? y[i]
                               : op == WF_SUMSQ ? x[i]
                                                : 1);
    CHECK_OK(wf_acc_normalize(&want));
    for (target *on = targets->target; on < unstaged_targets_end(); on++) {
        block a = block_create(on, on->inputs, type == WF_F32 ? (void *)narrow_x : x,
                               n * type_size(type));
        block b = block_create(on, on->inputs, type == WF_F32 ? (void *)narrow_y : y,
                               n * type_size(type));
        const wf_reduce_desc d = {sizeof d, op, .x = {a.data, type, 1, .shape = &n},
                                  .y = {.data = op == WF_DOT ? b.data : NULL}};
        wf_accumulator got = {{0}};
        CHECK_OK(wf_accumulate(on->ctx, &d, &got));
        CHECK_OK(wf_acc_normalize(&got));
        ck_assert_msg(!memcmp(&got, &want, sizeof got), "on %s: op %d, type %d, %zu terms from %a",
                      on->name, op, type, n, x[0]);
        block_destroy(on, &b);
        block_destroy(on, &a);
    }
}

START_TEST(partials_of_every_spread)
{
    static const wf_op ops[] = {WF_SUM, WF_DOT, WF_DOT, WF_SUMSQ, WF_ASUM};
    static const int tops[] = {0,    0,    30,   1024, 1021,  512,  510,
                               -430, -485, -537, -970, -1022, -1060};
    static const int float_tops[] = {0, 127, -100, -140};
    rng r = {77};
    for (size_t k = 0; k < by_tier(40, 1500); k++) {
        const wf_type type = k % 4 ? WF_F64 : WF_F32;
        const size_t n = 1 + draw_length(&r, k % 10 ? 3000 : MOST - 1);
        for (double *array = x; array; array = array == x ? y : NULL) {
            const int top = type == WF_F32 ? PICK(&r, float_tops) : PICK(&r, tops);
            fill(array, n, &r, top, (int)draw_length(&r, type == WF_F32 ? 280 : 2100));
        }
        for (int special = one_in(&r, 6) ? 3 : 0; special--;) {
            double *array = one_in(&r, 2) ? x : y;
            array[below(&r, n)] = special ? (3 - 2 * special) * INFINITY : NAN;
        }
        check_accumulated(PICK(&r, ops), type, n);
    }
}
END_TEST

static void check_rows(target *on, wf_op op, size_t rows, size_t n)
{
    static double results[MOST];
    block a = block_create(on, on->inputs, x, rows * n * sizeof *x),
          b = block_create(on, on->inputs, y, rows * n * sizeof *y);
    const wf_reduce_desc d = {sizeof d,
                              op,
                              op == WF_MEAN ? WF_MAP_PRODUCT : WF_MAP_NONE,
                              .axes = WF_AXIS(1),
                              .x = {a.data, WF_F64, 2, .shape = (size_t[]){rows, n}},
                              .y = {.data = op == WF_NRM2 ? NULL : b.data},
                              .out = {.data = results}};
    CHECK_OK(wf_reduce(on->ctx, &d));
    for (size_t row = 0; row < rows; row++) {
        wf_accumulator acc = {{0}};
        double want;
        for (size_t i = row * n; i < (row + 1) * n; i++)
            wf_acc_add_product_f64(&acc, x[i], op == WF_NRM2 ? x[i] : y[i]);
        CHECK_OK((op == WF_NRM2   ? wf_acc_sqrt_f64
                  : op == WF_MEAN ? wf_acc_mean_f64
                                  : wf_acc_sum_f64)(&acc, &want));
        CHECK_BITS(results[row], want);
    }
    block_destroy(on, &b);
    block_destroy(on, &a);
}

/* Each row is smaller than the last, from normal results through subnormal ones to zeros of both
 * signs. Short mantissas make ties there. */
START_TEST(products_that_underflow)
{
    static const size_t lengths[] = {1, 3, 16, 130};
    static const wf_op ops[] = {WF_DOT, WF_MEAN, WF_NRM2};
    enum { ROWS = 150 };
    rng r = {78};
    for (size_t k = 0; k < by_tier(12, 48); k++) {
        const size_t n = lengths[k % COUNT(lengths)];
        const wf_op op = ops[k % COUNT(ops)];
        const bool ties = k / 6 % 2;
        for (size_t i = 0; i < ROWS * n; i++) {
            const int exponent = (op == WF_NRM2 && k % 2 ? -940 : -440) - (int)(i / n);
            x[i] = ldexp(ties ? between(&r, -3, 3) : (double)(int64_t)random_bits(&r) * 0x1p-63,
                         exponent);
            y[i] = ldexp(ties ? between(&r, -3, 3) : (double)(int64_t)random_bits(&r) * 0x1p-63,
                         exponent);
        }
        for (target *on = targets->target; on < unstaged_targets_end(); on++) {
            took_exact_pass(on);
            check_rows(on, op, ROWS, n);
            ck_assert(on_cuda() || ties || op == WF_NRM2 || !took_exact_pass(on));
        }
    }
}
END_TEST

START_TEST(zero_dots_need_no_exact_pass)
{
    static const size_t lengths[] = {5, 1000, MOST};
    for (size_t i = 0; i < MOST; i++) {
        x[i] = i % 2 ? 0.3 : -0.0;
        y[i] = i % 2 ? 0 : 1e300;
    }
    for (target *on = targets->target; on < unstaged_targets_end(); on++)
        for (size_t k = 0; k < COUNT(lengths); k++) {
            took_exact_pass(on);
            check_rows(on, WF_DOT, 1, lengths[k]);
            ck_assert_msg(!took_exact_pass(on), "on %s, %zu terms", on->name, lengths[k]);
        }
}
END_TEST

/* Where there is land, the weights are zero or the mask drops the fill value. */
START_TEST(constant_fields_need_no_exact_pass)
{
    enum { LAND = 5 };
    static const size_t shapes[][2] = {{1, MOST}, {20, 1000}, {500, 40}, {1000, 20}};
    static double w[MOST], out[MOST];
    static uint8_t mask[MOST];
    rng r = {80};
    for (size_t k = 0; k < 16 * COUNT(shapes); k++) {
        const bool masked = k & 1, columns = k & 2, covariance = k & 4, zero = k & 8;
        const size_t *shape = shapes[k / 16];
        for (size_t i = 0; i < MOST; i++) {
            mask[i] = i < 2 * shape[1] || i % shape[1] < 2 || !one_in(&r, LAND);
            x[i] = !mask[i] ? 1e20 : zero ? 0 : 35.1;
            y[i] = ldexp((double)(random_bits(&r) >> 11), -53);
            w[i] = mask[i] || masked ? 1 + y[i] * y[i] : 0;
        }
        const wf_reduce_desc d = {sizeof d,
                                  covariance ? WF_COV : WF_STD,
                                  .axes = WF_AXIS(!columns),
                                  .x = {x, WF_F64, 2, .shape = shape},
                                  .y = {.data = covariance ? y : NULL},
                                  .mask = {.data = masked ? mask : NULL},
                                  .out = {.data = out},
                                  .weights = {.data = masked && covariance ? NULL : w}};
        for (target *on = targets->target; on < targets_end(); on++) {
            took_exact_pass(on);
            memset(out, 1, sizeof out);
            CHECK_OK(wf_reduce(on->ctx, &d));
            ck_assert_msg(!took_exact_pass(on), "on %s, case %zu", on->name, k);
            size_t zeros = 0;
            while (zeros < shape[columns] && out[zeros] == 0)
                zeros++;
            ck_assert_uint_eq(zeros, shape[columns]);
        }
    }
}
END_TEST

/* On a GPU such a dot starts in the exact kernel, but is read only once. */
START_TEST(widened_dots_of_plain_data_are_read_once)
{
    static float terms[MOST];
    rng r = {79};
    for (size_t i = 0; i < MOST; i++)
        terms[i] = (float)(1 + (double)(random_bits(&r) >> 11) * 0x1p-53);
    target *on = targets->target;
    block a = block_create(on, on->inputs, terms, sizeof terms);
    double dot;
    took_exact_pass(on);
    CHECK_OK(wf_dot_f32_f64(on->ctx, (float *)a.data, (float *)a.data + 4, MOST - 4, &dot));
    ck_assert(dot > MOST && !took_exact_pass(on));
    block_destroy(on, &a);
}
END_TEST

void spreads_suite(void)
{
    test_on(BOTH, partials_of_every_spread);
    test_on(BOTH, products_that_underflow);
    test_on(BOTH, zero_dots_need_no_exact_pass);
    test_on(CPU, constant_fields_need_no_exact_pass);
    test_on(BOTH, widened_dots_of_plain_data_are_read_once);
}
