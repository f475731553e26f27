/* Weights, covariances, counts and mixed types, on results worked out from the documented rules. */
#include "tests/oracle/oracle.h"
#include "tests/suites/suite.h"
#include <float.h>

#define INF ((double)INFINITY)
#define QNAN ((double)NAN)
#define MOST DBL_MAX
#define LEAST 0x1p-1074

enum { MOST_VALUES = 9 };

/* Whole, as one segment, and as one bin. */
static void check_each_way(test_case c, size_t n, literal given, const void *expected)
{
    static const int32_t zeros[MOST_VALUES];
    check_operands(flat_case(c, n), given, expected);
    if (n) {
        test_case cut = flat_case(c, n);
        cut.cut = CUT_EVEN;
        cut.segment_length = (int)n;
        check_operands(cut, given, expected);
    }
    c.keys = KEYS_SORTED;
    c.bins = 1;
    given.keys = zeros;
    check_operands(flat_case(c, n), given, expected);
}

typedef struct example {
    wf_op op;
    int ddof;
    double expected;
    size_t n;
    double x[MOST_VALUES], w[MOST_VALUES], y[MOST_VALUES];
} example;

static void check_examples(const example *examples, size_t count, test_case c)
{
    c.type = WF_F64;
    for (const example *e = examples; e < examples + count; e++) {
        c.op = e->op;
        c.ddof = e->ddof;
        c.seed = by_tier((uint64_t)(e - examples), 0);
        check_each_way(c, e->n, (literal){.x = e->x, .y = e->y, .weights = e->w}, &e->expected);
    }
}

static const test_case weighted = {.weight_type = WF_F64};

START_TEST(weights)
{
    static const example plain[] = {
        {WF_MEAN, 0, 17.5, 2, {10, 20}, .w = {1, 3}},
        {WF_VAR, 0, 18.75, 2, {10, 20}, .w = {1, 3}},
        {WF_VAR, 1, 25, 2, {10, 20}, .w = {1, 3}},
        {WF_STD, 1, 5, 2, {10, 20}, .w = {1, 3}},
        {WF_COV, 0, -3.75, 2, {10, 20}, {1, 3}, {2, 0}},
        {WF_MEAN, 0, QNAN, 3, {10, QNAN, 20}, .w = {1, 5, 3}},
        {WF_MEAN, 0, QNAN, .n = 0},
        {WF_STD, 0, QNAN, .n = 0},
        {WF_MEAN, 0, 1, 2, {1, 1 + 0x1p-52}, .w = {3, 3}},
        {WF_MEAN, 0, 1 + 0x1p-52, 2, {1, 1 + 0x1p-52}, .w = {3, 3 + 0x1p-51}},
        {WF_MEAN, 0, 1 + 0x1p-52, 3, {1, 1 + 0x1p-52, 2}, .w = {MOST, MOST, LEAST}},
    };
    static const example skipping[] = {
        {WF_MEAN, 0, 17.5, 3, {10, QNAN, 20}, .w = {1, 5, 3}},
        {WF_MEAN, 0, 17.5, 3, {10, INF, 20}, .w = {1, QNAN, 3}},
        {WF_VAR, 0, 18.75, 3, {10, QNAN, 20}, .w = {1, INF, 3}},
        {WF_COV, 0, -3.75, 3, {10, 7, 20}, {1, 5, 3}, {2, QNAN, 0}},
        {WF_MEAN, 0, QNAN, 1, {QNAN}, .w = {1}},
    };
    check_examples(plain, COUNT(plain), weighted);
    check_examples(skipping, COUNT(skipping),
                   (test_case){.weight_type = WF_F64, .flags = WF_SKIP_NAN});
    check_each_way(
        (test_case){.op = WF_MEAN, .type = WF_F64, .weight_type = WF_F64, .mask_type = WF_U8}, 3,
        (literal){.x = skipping->x, .weights = skipping->w, .mask = (uint8_t[]){1, 0, 1}},
        &skipping->expected);
}
END_TEST

START_TEST(weights_that_cancel_or_are_negative)
{
    static const example examples[] = {
        {WF_MEAN, 0, QNAN, 2, {10, 20}, .w = {1, -1}},
        {WF_MEAN, 0, QNAN, 2, {10, 20}, .w = {0, -0.0}},
        {WF_VAR, 0, QNAN, 2, {10, 20}, .w = {1, -1}},
        {WF_MEAN, 0, QNAN, 6, {1, 2, 3, 4, 5, 6}, .w = {MOST, 1, LEAST, -MOST, -1, -LEAST}},
        {WF_MEAN, 0, 5, 5, {3, 7, 5, 3, 7}, .w = {MOST, 1, LEAST, -MOST, -1}},
        {WF_VAR, 0, 0, 5, {3, 7, 5, 3, 7}, .w = {MOST, 1, LEAST, -MOST, -1}},
        {WF_MEAN, 0, 17.5, 2, {10, 20}, .w = {-1, -3}},
        {WF_MEAN, 0, 0, 2, {3, -1}, .w = {-1, -3}},
        {WF_VAR, 0, QNAN, 2, {10, 20}, .w = {-1, -3}},
        {WF_COV, 0, QNAN, 2, {10, 20}, {-1, -3}, {10, 20}},
        {WF_VAR, 0, QNAN, 2, {0, 1}, .w = {2, -1}},
        {WF_STD, 0, QNAN, 2, {0, 1}, .w = {2, -1}},
        {WF_COV, 0, -2, 2, {0, 1}, {2, -1}, {0, 1}},
        {WF_VAR, 0, QNAN, 2, {0, LEAST}, .w = {1, -LEAST}}, /* however little below zero */
        {WF_VAR, 1, QNAN, 2, {0, 1}, .w = {0.5, 0.5}},
        {WF_VAR, 1, QNAN, 2, {4, 4}, .w = {1, -LEAST}},
        {WF_VAR, 1, 1, 2, {0, 1}, .w = {1, LEAST}},
    };
    check_examples(examples, COUNT(examples), weighted);
}
END_TEST

START_TEST(values_and_weights_that_are_not_finite)
{
    static const example examples[] = {
        {WF_MEAN, 0, INF, 2, {INF, 1}, .w = {LEAST, 1}},
        {WF_MEAN, 0, -INF, 2, {INF, 1}, .w = {-1, 3}},
        {WF_MEAN, 0, -INF, 2, {INF, 1}, .w = {1, -3}},
        {WF_MEAN, 0, INF, 2, {INF, -INF}, .w = {2, -1}},
        {WF_MEAN, 0, INF, 2, {INF, -MOST}, .w = {1, MOST}},
        {WF_MEAN, 0, QNAN, 2, {INF, -INF}, .w = {2, 1}},
        {WF_MEAN, 0, QNAN, 2, {INF, 1}, .w = {0, 1}},
        {WF_MEAN, 0, QNAN, 2, {INF, 1}, .w = {1, -1}},
        {WF_MEAN, 0, QNAN, 2, {1, 1}, .w = {INF, 1}},
        {WF_MEAN, 0, QNAN, 2, {1, 1}, .w = {1, -QNAN}},
        {WF_VAR, 0, QNAN, 2, {INF, 1}, .w = {1, 1}},
        {WF_VAR, 0, QNAN, 2, {INF, 1}, .w = {0, 1}},
        {WF_STD, 0, QNAN, 2, {0, 0}, .w = {INF, 1}},
        {WF_COV, 0, QNAN, 2, {0, 0}, {1, 1}, {1, -INF}},
    };
    check_examples(examples, COUNT(examples), weighted);
}
END_TEST

/* An accumulator spans the products of two doubles, and these are of three. */
START_TEST(terms_beyond_an_accumulator)
{
#define A 0x1.0000004p600
#define B 0x1.0000002p400 /* A * B is a tie */
    static const example examples[] = {
        {WF_MEAN, 0, MOST, 2, {MOST, MOST}, .w = {MOST, MOST}},
        {WF_MEAN, 0, 2 * LEAST, 2, {LEAST, 3 * LEAST}, .w = {LEAST, LEAST}},
        {WF_STD, 0, MOST, 2, {MOST, -MOST}, .w = {MOST, MOST}},
        {WF_VAR, 0, INF, 2, {MOST, -MOST}, .w = {MOST, MOST}},
        {WF_VAR, 0, 0, 2, {MOST, MOST}, .w = {MOST, LEAST}},
        {WF_STD, 0, LEAST, 2, {LEAST, -LEAST}, .w = {LEAST, LEAST}},
        {WF_VAR, 0, 9 * LEAST, 2, {0x3p-537, -0x3p-537}, .w = {LEAST, LEAST}},
        {WF_COV, 0, -0.0, 2, {LEAST, -LEAST}, {LEAST, LEAST}, {-LEAST, LEAST}},
        {WF_COV, 0, -0x3p900, 2, {0x3p1000, -0x3p1000}, {MOST, MOST}, {-0x1p-100, 0x1p-100}},
        {WF_VAR, 0, 18.75, 4, {MOST, 10, MOST, 20}, .w = {MOST, 1, -MOST, 3}},
        {WF_COV, 0, A * B, 2, {A, -A}, {MOST, MOST}, {B, -B}},
        /* The least term that there can be breaks that tie. */
        {WF_COV,
         0,
         A * B + 0x1p948,
         5,
         {A, -A, LEAST, -LEAST},
         {MOST, MOST, LEAST, LEAST, -2 * LEAST},
         {B, -B, LEAST, -LEAST}},
        {WF_COV,
         0,
         A * B,
         5,
         {A, -A, LEAST, -LEAST},
         {MOST, MOST, LEAST, LEAST, -2 * LEAST},
         {B, -B, -LEAST, LEAST}},
    };
#undef A
#undef B
    check_examples(examples, COUNT(examples), weighted);
}
END_TEST

START_TEST(covariances_and_complex_variances)
{
    static const example examples[] = {
        {WF_COV, 0, 2.875, 4, {1, 2, 3, 4}, .y = {2, 4, 6, 9}},
        {WF_COV, 1, 11.5 / 3, 4, {1, 2, 3, 4}, .y = {2, 4, 6, 9}},
        {WF_COV, 0, -1, 2, {0x1p53 - 1, 0x1p53 - 3}, .y = {0x1p52, 0x1p52 + 2}},
        {WF_COV, 0, 0, 3, {0.1, 0.1, 0.1}, .y = {0.3, -MOST, 7}},
        {WF_COV, 0, -INF, 2, {MOST, -MOST}, .y = {-2, 2}},
        {WF_COV, 1, QNAN, 1, {1}, .y = {1}},
        {WF_COV, 0, QNAN, 2, {1, 2}, .y = {0, INF}},
    };
    const double z[] = {1, 2, 3, -4}, far[] = {0x3p1000, 0x4p1000, -0x3p1000, -0x4p1000};
    test_case c = {.op = WF_VAR, .type = WF_CF64};
    check_examples(examples, COUNT(examples), (test_case){0});
    check_each_way(c, 2, (literal){.x = z}, &(double){10});
    check_each_way(c, 2, (literal){.x = (double[]){1, 2, 3, INF}}, &(double){QNAN});
    c.op = WF_STD;
    check_each_way(c, 2, (literal){.x = far}, &(double){0x5p1000});
    c = (test_case){.op = WF_VAR, .type = WF_CF64, .weight_type = WF_F64};
    check_each_way(c, 2, (literal){.x = z, .weights = (double[]){1, 3}}, &(double){7.5});
    c.op = WF_MEAN;
    check_each_way(c, 2, (literal){.x = z, .weights = (double[]){1, 3}}, (double[]){2.5, -2.5});
}
END_TEST

/* A rounded dot over a rounded sum misses the mean of about one in six. */
START_TEST(constant_fields)
{
    enum { LONGEST = 700 };
    double x[LONGEST], w[LONGEST];
    rng r = {71};
    for (size_t k = 0; k < by_tier(6, 60); k++) {
        const double value =
            ldexp((double)(random_bits(&r) >> 11), k % 6 ? -48 : between(&r, -1074, 970));
        test_case c = flat_case(weighted, 1 + below(&r, LONGEST));
        for (size_t i = 0; i < c.shape[0]; i++) {
            x[i] = value;
            w[i] = ldexp((double)(random_bits(&r) >> 11), -53);
        }
        c.type = WF_F64;
        c.seed = k;
        c.op = WF_MEAN;
        check_operands(c, (literal){.x = x, .weights = w}, &value);
        c.op = k % 3 == 0 ? WF_VAR : k % 3 == 1 ? WF_STD : WF_COV;
        check_operands(c, (literal){.x = x, .y = w, .weights = w}, &(double){0});
    }
}
END_TEST

static void check_plain(wf_op op, wf_type type, size_t n, const void *x, const void *expected)
{
    check_each_way((test_case){.op = op, .type = type}, n, (literal){.x = x}, expected);
}

START_TEST(statistics_of_integers)
{
    const int64_t epoch = INT64_C(1800000000000000000), ends[] = {INT64_MIN, INT64_MAX};
    const int64_t tie = (INT64_C(1) << 62) + 512, heavy[] = {tie + 1, -tie};
    int64_t times[9];
    for (size_t i = 0; i < COUNT(times); i++)
        times[i] = epoch + (int64_t)i;
    check_plain(WF_MEAN, WF_I64, COUNT(times), times, &(double){1.8e18});
    check_plain(WF_VAR, WF_I64, COUNT(times), times, &(double){60.0 / 9});
    check_plain(WF_VAR, WF_I64, 3, (int64_t[]){4000000001, 4000000002, 4000000006},
                &(double){4.666666666666667});
    check_plain(WF_MEAN, WF_I64, 2, ends, &(double){-0.5});
    check_plain(WF_STD, WF_I64, 2, ends, &(double){0x1p63});
    check_plain(WF_MEAN, WF_U64, 2, (uint64_t[]){UINT64_MAX, UINT64_MAX}, &(double){0x1p64});
    check_plain(WF_MEAN, WF_I64, 2, (int64_t[]){tie, tie}, &(double){0x1p62});
    check_plain(WF_MEAN, WF_I64, 2, (int64_t[]){tie, tie + 1}, &(double){0x1p62 + 1024});
    check_plain(WF_MEAN, WF_I8, 3, (int8_t[]){-128, -128, 127}, &(double){-43});
    check_plain(WF_STD, WF_U16, 2, (uint16_t[]){0, 65535}, &(double){32767.5});
    check_plain(WF_MEAN, WF_I32, 0, NULL, &(double){QNAN});
    check_each_way((test_case){.op = WF_COV, .type = WF_I64, .y_type = WF_F32}, 2,
                   (literal){.x = times, .y = (float[]){3, 1}}, &(double){-0.5});
    check_each_way((test_case){.op = WF_MEAN, .type = WF_F64, .weight_type = WF_I64}, 2,
                   (literal){.x = (double[]){3, 3}, .weights = heavy}, &(double){3});
}
END_TEST

START_TEST(counts_of_floats)
{
    const double x[] = {0, -0.0, QNAN, LEAST}, missing[] = {QNAN, QNAN};
    test_case c = {.op = WF_COUNT, .type = WF_F64, .flags = WF_SKIP_NAN};
    check_plain(WF_COUNT_NONZERO, WF_F64, 4, x, &(int64_t){2});
    check_plain(WF_ANY, WF_F64, 2, x, &(int32_t){0});
    check_plain(WF_ANY, WF_F64, 3, x, &(int32_t){1});
    check_plain(WF_ALL, WF_F64, 3, x + 1, &(int32_t){0});
    check_plain(WF_ALL, WF_F64, 2, x + 2, &(int32_t){1});
    check_plain(WF_COUNT_NONZERO, WF_F16, 3, (uint16_t[]){0x8000, 1, 0}, &(int64_t){1});
    check_plain(WF_COUNT, WF_F64, 4, x, &(int64_t){4});
    check_each_way(c, 4, (literal){.x = x}, &(int64_t){3});
    check_each_way(c, 2, (literal){.x = missing}, &(int64_t){0});
    c.weight_type = WF_F32;
    check_each_way(c, 4, (literal){.x = x, .weights = (float[]){NAN, 0, 1, 1}}, &(int64_t){2});
}
END_TEST

/* A count takes the description of the result beside it, whatever that holds. */
START_TEST(a_count_tells_a_missing_sum_from_zero)
{
    static const double rows[] = {QNAN, QNAN, 1, -1, QNAN, 2}, start = 0;
    for (target *on = targets->target; on < targets_end(); on++) {
        block x = block_create(on, on->inputs, rows, sizeof rows);
        double sums[3];
        int64_t counts[3];
        wf_reduce_desc descs[2] = {{sizeof *descs, .flags = WF_SKIP_NAN, .axes = WF_AXIS(1),
                                    .x = {x.data, WF_F64, 2, .shape = (size_t[]){3, 2}},
                                    .out = {.data = sums}, .initial = &start}};
        descs[1] = descs[0];
        descs[1].op = WF_COUNT;
        descs[1].out.data = counts;
        CHECK_OK(wf_reduce_batch(on->ctx, descs, COUNT(descs)));
        ck_assert(sums[0] == 0 && sums[1] == 0 && sums[2] == 2);
        ck_assert(counts[0] == 0 && counts[1] == 2 && counts[2] == 1);
        block_destroy(on, &x);
    }
}
END_TEST

START_TEST(narrow_types)
{
    /* 2048, 1 and 2^-24; 256, 1 and 2^-133. Rounding through a float would lose the last. */
    const uint16_t f16[] = {0x6800, 0x3c00, 1}, bf16[] = {0x4380, 0x3f80, 1};
    const uint16_t greatest[] = {0x7bff, 0x7bff};
    test_case c = {.type = WF_F16, .narrow = WF_F16};
    check_plain(WF_SUM, WF_F16, 2, greatest, &(float){131008});
    check_plain(WF_MAX, WF_BF16, 3, bf16, &(float){256});
    check_plain(WF_MIN, WF_F16, 3, f16, &(float){0x1p-24F});
    check_each_way((test_case){.type = WF_F16, .wide = true}, 3, (literal){.x = f16},
                   &(double){2049 + 0x1p-24});
    check_each_way(c, 2, (literal){.x = f16}, &(uint16_t){0x6800});
    check_each_way(c, 3, (literal){.x = f16}, &(uint16_t){0x6801});
    check_each_way(c, 2, (literal){.x = greatest}, &(uint16_t){0x7c00});
    check_each_way(c, 1, (literal){.x = &(uint16_t){0xfc01}}, &(uint16_t){0x7e00});
    c.op = WF_MEAN;
    check_each_way(c, 2, (literal){.x = greatest}, greatest);
    c = (test_case){.type = WF_BF16, .narrow = WF_BF16};
    check_each_way(c, 3, (literal){.x = bf16}, &(uint16_t){0x4381});
    check_plain(WF_SUM, WF_I8, 2, (int8_t[]){-128, -128}, &(int64_t){-256});
    check_plain(WF_SUM, WF_I16, 2, (int16_t[]){32767, 32767}, &(int64_t){65534});
    check_plain(WF_SUM, WF_U16, 2, (uint16_t[]){65535, 65535}, &(uint64_t){131070});
    check_plain(WF_MIN, WF_I16, 2, (int16_t[]){1, -2}, &(int16_t){-2});
    check_plain(WF_MAX, WF_I8, 0, NULL, &(int8_t){-128});
}
END_TEST

START_TEST(mixed_types)
{
    const double x[] = {2, 3}, z[] = {1, 2, 3, -4};
    check_each_way((test_case){.type = WF_F64, .narrow = WF_F32}, 3,
                   (literal){.x = (double[]){1, 0x1p-24, 0x1p-100}}, &(float){1 + 0x1p-23F});
    check_each_way((test_case){.op = WF_DOT, .type = WF_F32, .y_type = WF_F64}, 1,
                   (literal){.x = &(float){3}, .y = &(double){1 + 0x1p-51}},
                   &(double){3 + 0x3p-51});
    check_each_way((test_case){.op = WF_MEAN, .type = WF_F32, .weight_type = WF_F64}, 2,
                   (literal){.x = (float[]){0, 1}, .weights = (double[]){0x2p900, 0x1p900}},
                   &(double){1.0 / 3});
    test_case c = {.op = WF_DOTC, .type = WF_CF64, .y_type = WF_F64};
    check_each_way(c, 2, (literal){.x = z, .y = x}, (double[]){11, 8});
    c = (test_case){.op = WF_DOTC, .type = WF_F64, .y_type = WF_CF64};
    check_each_way(c, 2, (literal){.x = x, .y = z}, (double[]){11, -8});
    /* A real number has no imaginary zero for an infinity to meet. */
    check_each_way(c, 1, (literal){.x = x, .y = (double[]){INF, 1}}, (double[]){INF, 2});
}
END_TEST

START_TEST(masks_of_any_real_type)
{
    const struct {
        wf_type type;
        const void *mask;
    } masks[] = {{WF_F64, (double[]){-0.0, LEAST, 0, QNAN}},
                 {WF_F32, (float[]){-0.0F, 0.5F, 0, -INFINITY}},
                 {WF_BF16, (uint16_t[]){0x8000, 1, 0, 0x7f80}},
                 {WF_I16, (int16_t[]){0, INT16_MIN, 0, 256}},
                 {WF_I64, (int64_t[]){0, INT64_MIN, 0, INT64_C(1) << 32}}};
    for (size_t k = 0; k < COUNT(masks); k++)
        check_each_way((test_case){.type = WF_F64, .mask_type = masks[k].type}, 4,
                       (literal){.x = (double[]){1, 2, 4, 8}, .mask = masks[k].mask},
                       &(double){10});
}
END_TEST

static void read_rational(mpq_ptr q, const trial *t, role which, size_t i, size_t part)
{
    const wf_type type = t->operand[which].type;
    if (!type)
        mpq_set_ui(q, 1, 1);
    else if (is_signed(type))
        mpq_set_si(q, (int64_t)load_integer(component(t, which, 0, i, part), type), 1);
    else if (is_integer(type))
        mpq_set_ui(q, load_integer(component(t, which, 0, i, part), type), 1);
    else
        mpq_set_d(q, load_real(component(t, which, 0, i, part), type));
}

/* Adds sum(w (x - mean x) (y - mean y)) over one part to `sum`, where `total` is sum(w). */
static void add_deviations(mpq_ptr sum, const trial *t, size_t part, mpq_srcptr total)
{
    const role operands[] = {ROLE_X, t->c.op == WF_COV ? ROLE_Y : ROLE_X};
    mpq_t mean[2], term, value;
    mpq_inits(mean[0], mean[1], term, value, NULL);
    for (int k = 0; k < 2; k++) {
        for (size_t i = 0; i < t->positions; i++) {
            read_rational(term, t, ROLE_WEIGHTS, i, 0);
            read_rational(value, t, operands[k], i, part);
            mpq_mul(term, term, value);
            mpq_add(mean[k], mean[k], term);
        }
        mpq_div(mean[k], mean[k], total);
    }
    for (size_t i = 0; i < t->positions; i++) {
        read_rational(term, t, ROLE_WEIGHTS, i, 0);
        for (int k = 0; k < 2; k++) {
            read_rational(value, t, operands[k], i, part);
            mpq_sub(value, value, mean[k]);
            mpq_mul(term, term, value);
        }
        mpq_add(sum, sum, term);
    }
    mpq_clears(mean[0], mean[1], term, value, NULL);
}

static bool is_the_defined_value(const trial *t, const fraction *f)
{
    mpq_t total, sum, other;
    mpq_inits(total, sum, other, NULL);
    for (size_t i = 0; i < t->positions; i++) {
        read_rational(other, t, ROLE_WEIGHTS, i, 0);
        mpq_add(total, total, other);
    }
    for (size_t part = 0; part < case_components(&t->c); part++)
        add_deviations(sum, t, part, total);
    mpq_set_si(other, t->c.ddof, 1);
    mpq_sub(total, total, other);
    mpq_div(sum, sum, total);
    mpfr_get_q(other, f->below);
    mpq_mul(sum, sum, other);
    const bool equal = mpfr_cmp_q(f->above, sum) == 0;
    mpq_clears(total, sum, other, NULL);
    return equal;
}

/* It expands the squares, as the library does. This takes the means first, in rational numbers. */
START_TEST(the_oracle_follows_the_definition)
{
    size_t compared = 0;
    rng r = {72};
    fraction f;
    fraction_init(&f);
    for (size_t k = 0; k < by_tier(60, 600); k++) {
        test_case c = {.op = k % 2 ? WF_COV : WF_VAR, .type = (wf_type)between(&r, 1, LAST_TYPE)};
        char text[CASE_TEXT];
        c.type = case_is_supported(&c) ? c.type : WF_F64;
        c.ddof = between(&r, 0, 2);
        draw_operands(&c, &r);
        draw_data(&c, &r);
        c = flat_case(c, 1 + below(&r, 12));
        case_format(&c, text);
        trial *t = trial_create(&c);
        if (oracle_fraction(t, 0, &f)) {
            ck_assert_msg(is_the_defined_value(t, &f), "%s", text);
            compared++;
        }
        trial_destroy(t);
    }
    fraction_clear(&f);
    ck_assert_uint_gt(compared, by_tier(20, 300));
}
END_TEST

/* Doubles of every exponent, so that many terms of a result are out of an accumulator's range. */
START_TEST(every_weighting_in_every_form)
{
    static const wf_op ops[] = {WF_MEAN, WF_VAR, WF_COV, WF_STD};
    static const pattern patterns[] = {DATA_FULL_RANGE, DATA_HUGE, DATA_SUBNORMAL, DATA_OFFSET,
                                       DATA_UNIFORM};
    rng r = {73};
    for (size_t k = 0; k < by_tier(2, 4 * (size_t)FORMS) * WEIGHTINGS; k++) {
        test_case c = {.op = ops[k % COUNT(ops)], .type = WF_F64, .weight_type = WF_F64};
        c = draw_rest(c, &r, (form)(k % FORMS), draw_length(&r, by_tier(300, 2000)));
        c.weighting = (weighting)(k % WEIGHTINGS);
        c.pattern = PICK(&r, patterns);
        if (one_in(&r, 3))
            draw_keys(&c, &r);
        check_case(&c);
    }
}
END_TEST

static void check_outputs(test_case c, size_t outputs, size_t length, bool columns)
{
    c.rank = 2;
    c.shape[columns] = outputs;
    c.shape[!columns] = length;
    c.axes = WF_AXIS(!columns);
    check_case(&c);
}

/* A GPU tries these again a few lanes at a time, centred and scaled. */
START_TEST(many_outputs_that_the_bounded_pass_leaves)
{
    static const test_case kinds[] = {
        {.op = WF_VAR, .type = WF_F64, .weight_type = WF_F64},
        {.op = WF_MEAN, .type = WF_F64, .weight_type = WF_F64},
        {.op = WF_COV, .type = WF_F64, .ddof = 1},
        {.op = WF_SUM, .type = WF_F64, .mask_type = WF_F64, .start = START_VALUE},
        {.op = WF_STD, .type = WF_I64},
        {.op = WF_STD, .type = WF_CF64, .weight_type = WF_F32, .narrow = WF_F32},
        {.op = WF_COV, .type = WF_F64, .y_type = WF_U64, .weight_type = WF_I64}};
    static const pattern patterns[] = {DATA_OFFSET, DATA_SUBNORMAL, DATA_RESIDUE, DATA_HUGE};
    for (size_t k = 0; k < by_tier(1, 3) * COUNT(kinds) * COUNT(patterns); k++) {
        test_case c = kinds[k % COUNT(kinds)];
        c.pattern = patterns[k % COUNT(patterns)];
        c.seed = k;
        check_outputs(c, by_tier(20, 70), k % 3 ? 5 : 70, k % 5 < 2);
    }
}
END_TEST

START_TEST(more_undecided_outputs_than_a_gpu_lists)
{
    const test_case c = {
        .op = WF_COV, .type = WF_F64, .weight_type = WF_F64, .pattern = DATA_SUBNORMAL};
    check_outputs(c, by_tier(100, 80000), 3, false);
    check_outputs(
        (test_case){.op = WF_STD, .type = WF_F64, .weight_type = WF_F64, .pattern = DATA_HUGE},
        by_tier(100, 80000), 3, false);
}
END_TEST

/* Whole, in tiny, short and long rows, and in columns. */
START_TEST(variances_of_halves)
{
    static const size_t shapes[][2] = {{1, 9000}, {70, 3}, {40, 50}, {3, 2100}, {130, 33}};
    rng r = {73};
    for (size_t k = 0; k < by_tier(1, PATTERNS) * COUNT(shapes); k++) {
        const size_t s = k % COUNT(shapes);
        test_case c = {.op = k % 3 ? WF_VAR : WF_STD,
                       .type = k % 2 ? WF_F16 : WF_BF16,
                       .rank = 2,
                       .shape = {shapes[s][0], shapes[s][1]},
                       .axes = WF_AXIS(s + 1 < COUNT(shapes)),
                       .pattern = (pattern)by_tier(DATA_STEERED, k / COUNT(shapes)),
                       .seed = k};
        c.mask_type = one_in(&r, 4) ? WF_U8 : 0;
        c.narrow = one_in(&r, 4) ? c.type : 0;
        c.ddof = one_in(&r, 2);
        check_case(&c);
    }
}
END_TEST

void statistics_suite(void)
{
    test_on(BOTH, weights);
    test_on(BOTH, weights_that_cancel_or_are_negative);
    test_on(BOTH, values_and_weights_that_are_not_finite);
    test_on(BOTH, terms_beyond_an_accumulator);
    test_on(BOTH, covariances_and_complex_variances);
    test_on(BOTH, constant_fields);
    test_on(BOTH, statistics_of_integers);
    test_on(BOTH, counts_of_floats);
    test_on(BOTH, a_count_tells_a_missing_sum_from_zero);
    test_on(BOTH, narrow_types);
    test_on(BOTH, mixed_types);
    test_on(BOTH, masks_of_any_real_type);
    test_on(CPU, the_oracle_follows_the_definition);
    test_on(BOTH, every_weighting_in_every_form);
    test_on(BOTH, many_outputs_that_the_bounded_pass_leaves);
    test_on(CUDA, more_undecided_outputs_than_a_gpu_lists);
    test_on(BOTH, variances_of_halves);
}
