/* Accumulators: adding views, merging, subtracting, rounding and headroom. */
#include "tests/harness/patterns.h"
#include "tests/oracle/exact.h"
#include "tests/oracle/oracle.h"
#include "tests/suites/suite.h"
#include <float.h>

enum { MOST_TERMS = 3000, MOST_PARTS = 9 };

START_TEST(views_of_every_form)
{
    rng r = {61};
    for (test_case op = {.call = CALL_ACCUMULATE}; next_operation(&op);) {
        for (size_t k = 0; k < by_tier(1, FORMS); k++) {
            const form f = (form)by_tier(below(&r, FORMS), k);
            const test_case c = draw_variant(op, &r, f, draw_length(&r, by_tier(500, 3000)));
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(long_views_of_every_pattern)
{
    rng r = {62};
    for (size_t k = 0; k < by_tier(1, PATTERNS) * ACCUMULATING_KINDS; k++) {
        test_case c = kernel_kinds[k % ACCUMULATING_KINDS];
        c.call = CALL_ACCUMULATE;
        draw_data(&c, &r);
        c.pattern = (pattern)(k % PATTERNS);
        draw_shape(&c, &r, k % 4 == 3 ? (form)below(&r, FORMS) : FORM_FLAT,
                   k % 2 ? THREADED_LENGTH : 9000);
        check_case(&c);
    }
}
END_TEST

/* Terms for the calls that take one at a time. */
typedef struct terms {
    size_t n;
    bool products;
    double x[MOST_TERMS], y[MOST_TERMS];
} terms;

static const terms *draw_terms(rng *r)
{
    static terms t;
    static const wf_op ops[] = {WF_SUM, WF_DOT, WF_MEAN};
    test_case c = {.op = PICK(r, ops), .type = WF_F64};
    draw_data(&c, r);
    t.n = 1 + draw_length(r, MOST_TERMS - 1);
    t.products = c.op == WF_DOT;
    pattern_reals(&c, c.seed, 0, t.n, t.x, t.y);
    return &t;
}

static void add_term(wf_accumulator *acc, const terms *t, size_t i)
{
    if (t->products)
        wf_acc_add_product_f64(acc, t->x[i], t->y[i]);
    else
        wf_acc_add_f64(acc, t->x[i]);
}

/* The library gives one NaN, and the oracle any. */
static double canonical(double x)
{
    return isnan(x) ? NAN : x;
}

/* Checks the normal form and every rounding against the first n terms. */
static void check_holds(const wf_accumulator *acc, const terms *t, size_t n)
{
    wf_accumulator want, got = *acc;
    double wide[3];
    float narrow[3];
    exact sum;
    oracle_accumulator(t->x, t->products ? t->y : NULL, n, &want);
    CHECK_OK(wf_acc_normalize(&got));
    ck_assert_mem_eq(&got, &want, sizeof want);

    CHECK_OK(wf_acc_sum_f64(acc, &wide[0]));
    CHECK_OK(wf_acc_mean_f64(acc, &wide[1]));
    CHECK_OK(wf_acc_sqrt_f64(acc, &wide[2]));
    CHECK_OK(wf_acc_sum_f32(acc, &narrow[0]));
    CHECK_OK(wf_acc_mean_f32(acc, &narrow[1]));
    CHECK_OK(wf_acc_sqrt_f32(acc, &narrow[2]));
    exact_init(&sum);
    exact_from_accumulator(&sum, &want);
    CHECK_BITS(wide[0], canonical(exact_sum(&sum, WF_F64)));
    CHECK_BITS(wide[1], canonical(exact_mean(&sum, WF_F64)));
    CHECK_BITS(wide[2], canonical(exact_root(&sum, WF_F64)));
    CHECK_BITS(narrow[0], canonical(exact_sum(&sum, WF_F32)));
    CHECK_BITS(narrow[1], canonical(exact_mean(&sum, WF_F32)));
    CHECK_BITS(narrow[2], canonical(exact_root(&sum, WF_F32)));
    exact_clear(&sum);
}

static void add_words(wf_accumulator *acc, const wf_accumulator *other)
{
    for (int w = 0; w < WF_ACC_WORDS; w++)
        acc->word[w] += other->word[w];
}

START_TEST(any_split_merged_in_any_order)
{
    rng r = {63};
    for (size_t k = 0; k < by_tier(60, 2000); k++) {
        const terms *t = draw_terms(&r);
        wf_accumulator parts[MOST_PARTS] = {0};
        size_t count = 1 + below(&r, MOST_PARTS);
        for (size_t i = 0; i < t->n; i++)
            add_term(&parts[below(&r, count)], t, i);
        for (; count > 1; count--) {
            wf_accumulator *into = &parts[below(&r, count - 1)];
            if (k % 2)
                CHECK_OK(wf_acc_merge(into, &parts[count - 1]));
            else
                add_words(into, &parts[count - 1]);
        }
        check_holds(&parts[0], t, t->n);
    }
}
END_TEST

START_TEST(subtraction_removes_terms_and_counts)
{
    rng r = {64};
    for (size_t k = 0; k < by_tier(40, 600); k++) {
        const terms *t = draw_terms(&r);
        const size_t kept = below(&r, t->n);
        wf_accumulator all = {{0}}, removed = {{0}};
        for (size_t i = 0; i < t->n; i++) {
            add_term(&all, t, i);
            if (i >= kept)
                add_term(&removed, t, i);
        }
        CHECK_OK(wf_acc_subtract(&all, &removed));
        check_holds(&all, t, kept);
        CHECK_OK(wf_acc_subtract(&all, &all));
        check_holds(&all, t, 0);
    }
}
END_TEST

START_TEST(merging_with_itself_and_owing_terms)
{
    wf_accumulator acc = {{0}}, infinity = {{0}};
    double out;
    wf_acc_add_f64(&acc, 0.1);
    for (int k = 0; k < 40; k++)
        CHECK_OK(wf_acc_merge(&acc, &acc));
    CHECK_OK(wf_acc_sum_f64(&acc, &out));
    CHECK_BITS(out, 0.1 * 0x1p40);
    CHECK_OK(wf_acc_mean_f64(&acc, &out));
    CHECK_BITS(out, 0.1);

    wf_acc_clear(&acc);
    wf_acc_add_f64(&infinity, INFINITY);
    CHECK_OK(wf_acc_subtract(&acc, &infinity));
    CHECK_OK(wf_acc_sum_f64(&acc, &out));
    CHECK_BITS(out, -INFINITY);
    CHECK_OK(wf_acc_mean_f64(&acc, &out));
    CHECK_BITS(out, NAN);
}
END_TEST

/* An accumulator whose weight is exactly the headroom, with limbs as full as doubling can make. */
static wf_accumulator at_the_limit(double x)
{
    wf_accumulator acc = {{0}};
    wf_acc_add_f64(&acc, x);
    while (acc.word[WF_ACC_WEIGHT] < WF_ACC_HEADROOM)
        add_words(&acc, &acc);
    return acc;
}

START_TEST(the_whole_headroom_is_usable)
{
    const double x = -0x1.fffffffffffffp52;
    wf_accumulator acc = at_the_limit(x);
    const wf_accumulator other = acc;
    double out;
    CHECK_OK(wf_acc_sum_f64(&acc, &out));
    CHECK_BITS(out, x * WF_ACC_HEADROOM);
    CHECK_OK(wf_acc_merge(&acc, &other));
    ck_assert_int_le(acc.word[WF_ACC_WEIGHT], WF_ACC_USUAL_WEIGHT);
    CHECK_OK(wf_acc_sum_f64(&acc, &out));
    CHECK_BITS(out, 2 * x * WF_ACC_HEADROOM);

    acc = other;
    wf_acc_add_f64(&acc, x);
    CHECK_OK(wf_acc_mean_f64(&acc, &out));
    CHECK_BITS(out, x);

    const double full_limb = UINT32_MAX;
    wf_acc_clear(&acc);
    acc.word[WF_ACC_WEIGHT] = acc.word[WF_ACC_COUNT] = WF_ACC_HEADROOM;
    acc.word[WF_ACC_FIRST_LIMB - WF_ACC_LOW_EXPONENT / WF_ACC_LIMB_BITS] =
        (int64_t)UINT32_MAX * WF_ACC_HEADROOM;
    CHECK_OK(wf_acc_merge(&acc, &acc));
    CHECK_OK(wf_acc_mean_f64(&acc, &out));
    CHECK_BITS(out, full_limb);
}
END_TEST

START_TEST(past_the_headroom_is_an_error)
{
    wf_accumulator past = at_the_limit(1), sound = {{0}};
    unsigned char saved[WF_ACC_SAVED_BYTES];
    double out = 7;
    float narrow = 7;
    add_words(&past, &past);
    wf_acc_add_f64(&past, 1);
    CHECK_ERROR(wf_acc_sum_f64(&past, &out), WF_ERROR_HEADROOM, "headroom");
    CHECK_ERROR(wf_acc_mean_f64(&past, &out), WF_ERROR_HEADROOM, "headroom");
    CHECK_ERROR(wf_acc_sqrt_f32(&past, &narrow), WF_ERROR_HEADROOM, "headroom");
    CHECK_ERROR(wf_acc_normalize(&past), WF_ERROR_HEADROOM, "headroom");
    CHECK_ERROR(wf_acc_save(&past, saved, sizeof saved), WF_ERROR_HEADROOM, "headroom");
    CHECK_ERROR(wf_acc_merge(&sound, &past), WF_ERROR_HEADROOM, "headroom");
    CHECK_ERROR(wf_acc_sum_f64(&sound, &out), WF_ERROR_HEADROOM, "headroom");
    ck_assert(out == 7 && narrow == 7);

    wf_acc_clear(&sound);
    sound.word[WF_ACC_COUNT] = INT64_MAX;
    CHECK_ERROR(wf_acc_merge(&sound, &sound), WF_ERROR_HEADROOM, "count|headroom");
    CHECK_ERROR(wf_acc_sum_f64(&sound, &out), WF_ERROR_HEADROOM, "headroom");
}
END_TEST

/* The call may refuse or not, but the accumulator must never come to look sound. */
START_TEST(views_respect_the_headroom)
{
    const size_t n = 2;
    for (target *on = targets->target; on < targets_end(); on++) {
        for (int past = 0; past <= 1; past++) {
            wf_accumulator acc = at_the_limit(DBL_MAX);
            double out = 0;
            if (past)
                add_words(&acc, &acc);
            block x = block_create(on, on->inputs, (double[]){DBL_MAX, DBL_MAX}, n * sizeof out);
            block sum = block_create(on, on->outputs, &acc, sizeof acc);
            const wf_reduce_desc d = {.size = sizeof d, .x = {x.data, WF_F64, 1, .shape = &n}};
            const wf_status status = wf_accumulate(on->ctx, &d, (wf_accumulator *)sum.data);
            const wf_status deferred = wf_wait(on->ctx);
            memcpy(&acc, block_fetch(on, &sum), sizeof acc);
            block_destroy(on, &x);
            block_destroy(on, &sum);
            if (past) {
                CHECK_ERROR(wf_acc_mean_f64(&acc, &out), WF_ERROR_HEADROOM, "headroom");
                continue;
            }
            ck_assert(status == WF_OK && deferred == WF_OK);
            ck_assert_int_eq(acc.word[WF_ACC_COUNT], WF_ACC_HEADROOM + 2);
            CHECK_OK(wf_acc_mean_f64(&acc, &out));
            CHECK_BITS(out, DBL_MAX);
        }
    }
}
END_TEST

START_TEST(null_pointers)
{
    wf_accumulator acc = {{0}};
    unsigned char saved[WF_ACC_SAVED_BYTES] = {0};
    double out;
    CHECK_ERROR(wf_acc_merge(NULL, &acc), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_acc_subtract(&acc, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_acc_normalize(NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_acc_sum_f64(NULL, &out), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_acc_mean_f32(&acc, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_acc_save(&acc, NULL, sizeof saved), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_acc_load(NULL, saved, sizeof saved), WF_ERROR_ARGUMENT, "null");
}
END_TEST

void accumulator_suite(void)
{
    test_on(BOTH, views_of_every_form);
    test_on(BOTH, long_views_of_every_pattern);
    test_on(CPU, any_split_merged_in_any_order);
    test_on(CPU, subtraction_removes_terms_and_counts);
    test_on(CPU, merging_with_itself_and_owing_terms);
    test_on(CPU, the_whole_headroom_is_usable);
    test_on(CPU, past_the_headroom_is_an_error);
    test_on(BOTH, views_respect_the_headroom);
    test_on(CPU, null_pointers);
}
