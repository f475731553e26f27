/* Fields as codes have them, which no pattern of the harness resembles: their results, and that
 * they are found without the exact pass or without reading on. */
#include "tests/suites/suite.h"

#include <sys/mman.h>

enum { LINES = 75, LENGTH = 12, LONG_LINE = 5000 };

static double field[LONG_LINE], results[LONG_LINE];

/* Where element i of line k lies, with the lines along this axis of a matrix. */
static double *element(int axis, size_t k, size_t i)
{
    return &field[axis ? k * LENGTH + i : i * LINES + k];
}

/* No bound settles a sum which cancels, and chunks are summed exactly. */
static void check_without_exact_pass(const wf_reduce_desc *d, const double *want, bool cancels)
{
    for (target *on = targets->target; on < targets_end(); on++) {
        took_exact_pass(on);
        CHECK_OK(wf_reduce(on->ctx, d));
        for (size_t k = 0; k < LINES; k++)
            CHECK_BITS(results[k], want[k]);
        ck_assert_msg(!took_exact_pass(on) || on->staging || cancels, "on %s: op %d, axes %u",
                      on->name, d->op, d->axes);
    }
}

static void check_lines(wf_op op, int axis, const double *want, bool cancels)
{
    const size_t shape[] = {axis ? LINES : LENGTH, axis ? LENGTH : LINES};
    const wf_reduce_desc d = {sizeof d, op, .x = {field, WF_F64, 2, .shape = shape},
                              .axes = WF_AXIS(axis), .out.data = results};
    check_without_exact_pass(&d, want, cancels);
}

START_TEST(constant_lines_have_no_variance)
{
    static const double zeros[LINES];
    for (int axis = 0; axis < 2; axis++) {
        for (size_t k = 0; k < LINES; k++)
            for (size_t i = 0; i < LENGTH; i++)
                *element(axis, k, i) = 0.1 * (double)(k + 1);
        check_lines(WF_VAR, axis, zeros, false);
        check_lines(WF_STD, axis, zeros, false);
    }
}
END_TEST

START_TEST(norms_of_subnormal_lines)
{
    double want[LINES];
    for (int axis = 0; axis < 2; axis++) {
        memset(field, 0, sizeof field);
        for (size_t k = 0; k < LINES; k++) {
            *element(axis, k, 1) = ldexp(3, (int)k - 1050);
            *element(axis, k, 7) = ldexp(-4, (int)k - 1050);
            want[k] = ldexp(5, (int)k - 1050);
        }
        check_lines(WF_NRM2, axis, want, false);
    }
}
END_TEST

/* Two doubles hold neither half of such a line. */
START_TEST(odd_pulses)
{
    double want[LINES];
    for (int axis = 0; axis < 2; axis++) {
        for (size_t k = 0; k < LINES; k++) {
            for (size_t i = 0; i < LENGTH / 2; i++) {
                *element(axis, k, i) = ldexp(0.1 + (double)k, 10 * (int)k + 200 * (int)i - 1060);
                *element(axis, k, LENGTH - 1 - i) = -*element(axis, k, i);
            }
            want[k] = k % 3 ? 0 : *element(axis, k, k % 4);
            *element(axis, k, LENGTH - 1 - k % 4) += want[k];
        }
        check_lines(WF_SUM, axis, want, true);
    }
}
END_TEST

/* Every other sum is 1 + 2^-53, which a bound that is merely small cannot round. */
START_TEST(squares_that_tie)
{
    double want[LINES];
    for (int axis = 0; axis < 2; axis++) {
        memset(field, 0, sizeof field);
        for (size_t k = 0; k < LINES; k++) {
            *element(axis, k, 0) = 1;
            for (size_t i = 0; i < 2 + k % 2; i++)
                *element(axis, k, 3 + i) = 0x1p-27;
            want[k] = k % 2 ? 1 + 0x1p-52 : 1;
        }
        check_lines(WF_SUMSQ, axis, want, false);
    }
}
END_TEST

START_TEST(orthogonal_rows_of_whole_numbers)
{
    static const double zeros[LINES];
    double x[LINES][2], y[LINES][2];
    const size_t shape[] = {LINES, 2};
    const wf_reduce_desc d = {sizeof d,
                              WF_DOT,
                              .x = {x, WF_F64, 2, .shape = shape},
                              .y = {y, WF_F64, 2, .shape = shape},
                              .axes = WF_AXIS(1),
                              .out.data = results};
    for (size_t k = 0; k < LINES; k++) {
        y[k][1] = -(x[k][0] = (double)k + 1);
        y[k][0] = x[k][1] = 2;
    }
    check_without_exact_pass(&d, zeros, false);
}
END_TEST

START_TEST(lines_that_are_not_finite)
{
    static const double odd[][3] = {{NAN, 1, NAN},
                                    {INFINITY, 1, INFINITY},
                                    {1, -INFINITY, -INFINITY},
                                    {INFINITY, -INFINITY, NAN},
                                    {1, 1, LENGTH}};
    double want[LINES];
    for (int axis = 0; axis < 2; axis++) {
        for (size_t k = 0; k < LINES; k++) {
            for (size_t i = 0; i < LENGTH; i++)
                *element(axis, k, i) = 1;
            *element(axis, k, k % 6) = odd[k % COUNT(odd)][0];
            *element(axis, k, 6 + k % 4) = odd[k % COUNT(odd)][1];
            want[k] = odd[k % COUNT(odd)][2];
        }
        check_lines(WF_SUM, axis, want, false);
    }
}
END_TEST

/* Each sum is halfway between two floats, give or take a term that a double would lose. */
START_TEST(floats_beside_a_tie)
{
    static float x[3][LINES], want[LINES], got[LINES];
    const size_t shape[] = {3, LINES};
    const wf_reduce_desc d = {sizeof d, WF_SUM, .x = {x, WF_F32, 2, .shape = shape},
                              .axes = WF_AXIS(0), .out.data = got};
    for (size_t k = 0; k < LINES; k++) {
        const float sign = k % 2 ? -1 : 1, below = 1 + (float)(k / 2 % 2) * 0x1p-23f;
        const bool up = k / 4 % 2;
        x[0][k] = sign * below;
        x[1][k] = sign * 0x1p-24f;
        x[2][k] = sign * (up ? 0x1p-90f : -0x1p-90f);
        want[k] = sign * (up ? below + 0x1p-23f : below);
    }
    for (target *on = targets->target; on < targets_end(); on++) {
        took_exact_pass(on);
        CHECK_OK(wf_reduce(on->ctx, &d));
        for (size_t k = 0; k < LINES; k++)
            CHECK_BITS(got[k], want[k]);
        ck_assert(!took_exact_pass(on) || on->staging);
    }
}
END_TEST

static double sample(int kind, size_t i, rng *r)
{
    const double t = (double)i / LONG_LINE - 0.5;
    switch (kind) {
    case 0:
        return sin((double)i * (8 * atan(1) / 700));
    case 1:
        return t * exp2(-4000 * t * t);
    case 2:
        return ldexp(1 + (double)below(r, 1000) / 1000, between(r, -60, 60));
    default:
        return i == 700 ? INFINITY : i == 2100 ? -INFINITY : 0.1;
    }
}

/* The inline accumulator is the reference. */
static void check_prefixes(wf_type type, const void *x, bool exclusive)
{
    static double want[LONG_LINE];
    const size_t n = LONG_LINE;
    const wf_scan_desc d = {sizeof d, WF_SUM, .exclusive = exclusive,
                            .x = {x, type, 1, .shape = &n}, .out.data = results};
    wf_accumulator acc = {{0}};
    for (size_t i = 0; i < n; i++) {
        if (!exclusive || i)
            wf_acc_add_f64(&acc, type == WF_F32 ? ((const float *)x)[i - exclusive]
                                                : ((const double *)x)[i - exclusive]);
        CHECK_OK(type == WF_F32 ? wf_acc_sum_f32(&acc, (void *)((char *)want + 4 * i))
                                : wf_acc_sum_f64(&acc, &want[i]));
    }
    for (target *on = targets->target; on < targets_end(); on++) {
        CHECK_OK(wf_scan(on->ctx, &d));
        ck_assert_msg(!memcmp(results, want, n * type_size(type)), "on %s: type %d, from %a",
                      on->name, type, field[1]);
    }
}

START_TEST(scans_of_sines_pulses_weights_and_infinities)
{
    static float narrow[LONG_LINE];
    rng r = {5};
    for (int kind = 0; kind < 4; kind++) {
        for (size_t i = 0; i < LONG_LINE; i++)
            narrow[i] = (float)(field[i] = sample(kind, i, &r));
        for (int exclusive = 0; exclusive < 2; exclusive++) {
            check_prefixes(WF_F64, field, exclusive);
            check_prefixes(WF_F32, narrow, exclusive);
        }
    }
}
END_TEST

/* All but the array's start cannot be read. */
START_TEST(any_stops_at_a_hit)
{
    enum { READABLE = 1 << 16, BYTES = 1 << 22 };
    uint8_t *x = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int hit = 0;
    ck_assert(x != MAP_FAILED && !mprotect(x, READABLE, PROT_READ | PROT_WRITE));
    x[3] = 1;
    for (target *on = targets->target; on < targets_end(); on++, hit = 0) {
        if (on->threads != 1)
            continue;
        CHECK_OK(wf_any_u8(on->ctx, x, BYTES, &hit));
        ck_assert_int_eq(hit, 1);
    }
    munmap(x, BYTES);
}
END_TEST

void fields_suite(void)
{
    test_on(BOTH, constant_lines_have_no_variance);
    test_on(BOTH, norms_of_subnormal_lines);
    test_on(BOTH, odd_pulses);
    test_on(BOTH, squares_that_tie);
    test_on(BOTH, orthogonal_rows_of_whole_numbers);
    test_on(BOTH, lines_that_are_not_finite);
    test_on(BOTH, floats_beside_a_tie);
    test_on(BOTH, scans_of_sines_pulses_weights_and_infinities);
    test_on(CPU, any_stops_at_a_hit);
}
