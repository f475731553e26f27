/* Variances that are built from chunks. Every release must load the golden file, so never write it
 * again. */
#include "tests/harness/patterns.h"
#include "tests/suites/suite.h"
#include <float.h>

enum { SAVED = WF_MOMENTS_SAVED_BYTES, VERSION_AT = 4, BODY_AT = 8, MOST_PARTS = 5 };

static const unsigned char golden[SAVED] = {
#include "tests/data/moments-v1.inc"
};

static wf_moments moments_of(const double *x, size_t n)
{
    wf_moments m;
    wf_moments_clear(&m);
    for (size_t i = 0; i < n; i++)
        wf_moments_add(&m, x[i]);
    return m;
}

static wf_moments golden_contents(void)
{
    const double x[] = {0.1,       -0x1.23456789abcdep300,
                        -DBL_MAX,  0x1p-1074,
                        NAN,       INFINITY,
                        INFINITY,  -INFINITY,
                        -INFINITY, -INFINITY};
    return moments_of(x, COUNT(x));
}

static double variance_of(const wf_moments *m, size_t ddof)
{
    double variance;
    CHECK_OK(wf_moments_var_f64(m, ddof, &variance));
    return variance;
}

static void check_same(const wf_moments *got, const wf_moments *want)
{
    unsigned char saved[2][SAVED];
    CHECK_OK(wf_moments_save(got, saved[0], SAVED));
    CHECK_OK(wf_moments_save(want, saved[1], SAVED));
    ck_assert_mem_eq(saved[0], saved[1], SAVED);
}

static wf_reduce_desc flat_variance(wf_type type, const void *x, const size_t *n)
{
    return (wf_reduce_desc){.size = sizeof(wf_reduce_desc),
                            .op = WF_VAR,
                            .x = {.data = x, .type = type, .rank = 1, .shape = n}};
}

/* Runs with x, of `bytes`, and the moments in the target's places. */
static void accumulate(target *on, wf_reduce_desc d, size_t bytes, wf_moments *m, size_t count)
{
    block x = block_create(on, on->inputs, d.x.data, bytes);
    block out = block_create(on, on->outputs, m, count * sizeof *m);
    d.x.data = x.data;
    CHECK_OK(wf_accumulate_moments(on->ctx, &d, (wf_moments *)out.data));
    CHECK_OK(wf_wait(on->ctx));
    memcpy(m, block_fetch(on, &out), count * sizeof *m);
    block_destroy(on, &out);
    block_destroy(on, &x);
}

static void add_chunk(target *on, wf_type type, const void *x, size_t n, wf_moments *m)
{
    accumulate(on, flat_variance(type, x, &n), n * type_size(type), m, 1);
}

START_TEST(chunks_with_a_large_mean)
{
    const double first[] = {4e9 + 1, 4e9 + 2}, second[] = {4e9 + 6};
    unsigned char saved[SAVED];
    for (target *on = targets->target; on < targets_end(); on++) {
        wf_moments m = moments_of(NULL, 0), restored;
        add_chunk(on, WF_F64, first, COUNT(first), &m);
        CHECK_OK(wf_moments_save(&m, saved, sizeof saved));
        CHECK_OK(wf_moments_load(&restored, saved, sizeof saved));
        add_chunk(on, WF_F64, second, COUNT(second), &restored);
        CHECK_BITS(variance_of(&restored, 0), 4.666666666666667);
        CHECK_BITS(variance_of(&restored, 1), 7);
    }
}
END_TEST

START_TEST(chunks_of_different_types)
{
    const int64_t early[] = {INT64_C(1800000000000000001), INT64_C(1800000000000000002)};
    const uint64_t late[] = {UINT64_C(1800000000000000006)};
    const int8_t bytes[] = {-128, 127};
    const uint16_t halves[] = {0x3c00, 0xc100}, shorts[] = {65535};
    const float singles[] = {0.1F};
    const double all[] = {-128, 127, 1, -2.5, 0x1p-7, -8, 65535, 0.1F};
    for (target *on = targets->target; on < targets_end(); on++) {
        wf_moments times = moments_of(NULL, 0), mixed = times;
        const wf_moments want = moments_of(all, COUNT(all));
        add_chunk(on, WF_I64, early, COUNT(early), &times);
        add_chunk(on, WF_U64, late, COUNT(late), &times);
        CHECK_BITS(variance_of(&times, 1), 7);
        add_chunk(on, WF_I8, bytes, COUNT(bytes), &mixed);
        add_chunk(on, WF_F16, halves, COUNT(halves), &mixed);
        add_chunk(on, WF_BF16, halves, COUNT(halves), &mixed);
        add_chunk(on, WF_U16, shorts, COUNT(shorts), &mixed);
        add_chunk(on, WF_F32, singles, COUNT(singles), &mixed);
        check_same(&mixed, &want);
    }
}
END_TEST

/* The oracle and wf_reduce must give what the moments round to. */
static void check_roundings(const wf_moments *m, const double *x, size_t n, int ddof)
{
    for (int root = 0; root < 2; root++) {
        test_case c = {.op = root ? WF_STD : WF_VAR, .type = WF_F64, .ddof = ddof};
        double wide;
        float narrow;
        CHECK_OK((root ? wf_moments_std_f64 : wf_moments_var_f64)(m, (size_t)ddof, &wide));
        CHECK_OK((root ? wf_moments_std_f32 : wf_moments_var_f32)(m, (size_t)ddof, &narrow));
        check_literal(flat_case(c, n), x, NULL, &wide);
        c.narrow = WF_F32;
        check_literal(flat_case(c, n), x, NULL, &narrow);
    }
}

START_TEST(any_split_merged_in_any_order)
{
    static double x[THREADED_LENGTH], unused[THREADED_LENGTH];
    rng r = {171};
    for (size_t k = 0; k < by_tier(1, on_cuda() ? 2 : 10) * PATTERNS; k++) {
        test_case c = {.op = WF_VAR, .type = WF_F64};
        const size_t n = k % 19 == 18 ? THREADED_LENGTH : 1 + draw_length(&r, 3000);
        wf_moments parts[MOST_PARTS] = {0};
        draw_data(&c, &r);
        c.pattern = (pattern)(k % PATTERNS);
        pattern_reals(&c, c.seed, 0, n, x, unused);
        for (size_t first = 0, length; first < n; first += length) {
            length = below(&r, n - first + 1);
            add_chunk(&targets->target[below(&r, targets->count)], WF_F64, x + first, length,
                      &parts[below(&r, MOST_PARTS)]);
        }
        for (size_t last = MOST_PARTS - 1; last > 0; last--)
            CHECK_OK(wf_moments_merge(&parts[below(&r, last)], &parts[last]));
        const wf_moments want = moments_of(x, n);
        check_same(parts, &want);
        check_roundings(parts, x, n, between(&r, 0, 2));
    }
}
END_TEST

/* Columns, then rows, then bins. */
START_TEST(each_result_has_its_moments)
{
    enum { SIDE = 37 };
    static double x[SIDE][SIDE];
    static int32_t keys[SIDE][SIDE];
    static wf_moments got[SIDE], want[3][SIDE];
    const size_t shape[] = {SIDE, SIDE};
    rng r = {172};
    memset(want, 0, sizeof want);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            x[i][j] = one_in(&r, 5) ? NAN : ldexp((double)random_bits(&r), between(&r, -300, 300));
            keys[i][j] = between(&r, 0, SIDE - 2);
            const int results[] = {j, i, keys[i][j]};
            for (int form = 0; form < 3 && !isnan(x[i][j]); form++)
                wf_moments_add(&want[form][results[form]], x[i][j]);
        }
    for (target *on = targets->target; on < targets_end(); on++)
        for (int form = 0; form < 3; form++) {
            const wf_reduce_desc d = {.size = sizeof d,
                                      .op = WF_STD,
                                      .flags = WF_SKIP_NAN,
                                      .axes = form < 2 ? WF_AXIS(form) : 0,
                                      .x = {.data = x, .type = WF_F64, .rank = 2, .shape = shape},
                                      .keys = {.data = form < 2 ? NULL : keys},
                                      .bins = form < 2 ? 0 : SIDE};
            memset(got, 0, sizeof got);
            accumulate(on, d, sizeof x, got, SIDE);
            for (int k = 0; k < SIDE; k++)
                check_same(&got[k], &want[form][k]);
        }
}
END_TEST

START_TEST(an_openmp_reduction)
{
    enum { N = 5001 };
    for (int threads = 1; threads <= 4; threads++) {
        wf_moments m = moments_of(NULL, 0);
#pragma omp parallel for num_threads(threads) reduction(+ : m)
        for (int i = 0; i < N; i++)
            wf_moments_add(&m, 4e15 + i);
        CHECK_BITS(variance_of(&m, 0), (N * N - 1) / 12.0);
    }
}
END_TEST

START_TEST(too_few_values_or_impossible_sums_give_nan)
{
    const double x[] = {1, 3};
    wf_moments m = moments_of(NULL, 0);
    CHECK_BITS(variance_of(&m, 0), NAN);
    m = moments_of(x, COUNT(x));
    CHECK_BITS(variance_of(&m, 2), NAN);
    CHECK_BITS(variance_of(&m, SIZE_MAX), NAN);
    CHECK_OK(wf_moments_merge(&m, &m));
    CHECK_BITS(variance_of(&m, 2), 2);
    wf_acc_clear(&m.squares);
    CHECK_BITS(variance_of(&m, 0), NAN);
    m.values.word[WF_ACC_COUNT] = -4;
    CHECK_BITS(variance_of(&m, 0), NAN);
}
END_TEST

START_TEST(mistakes_are_named_and_change_nothing)
{
    const double x[] = {1, 2, 3, 4};
    const size_t n = 2;
    const wf_moments before = moments_of(x, n);
    const wf_reduce_desc good = flat_variance(WF_F64, x, &n);
    wf_reduce_desc sum = good, covariance = good, weighted = good, with_out = good;
    const wf_reduce_desc of_complex = flat_variance(WF_CF64, x, &n);
    wf_moments m = before;
    unsigned char saved[SAVED] = {0};
    double out = -1;
    sum.op = WF_SUM;
    covariance.op = WF_COV;
    covariance.y.data = weighted.weights.data = x;
    with_out.out.data = &out;
    CHECK_ERROR(wf_accumulate_moments(NULL, &sum, &m), WF_ERROR_UNSUPPORTED, "sum");
    CHECK_ERROR(wf_accumulate_moments(NULL, &covariance, &m), WF_ERROR_UNSUPPORTED, "cov");
    CHECK_ERROR(wf_accumulate_moments(NULL, &of_complex, &m), WF_ERROR_UNSUPPORTED, "cf64");
    CHECK_ERROR(wf_accumulate_moments(NULL, &weighted, &m), WF_ERROR_UNSUPPORTED, "weights");
    CHECK_ERROR(wf_accumulate_moments(NULL, &with_out, &m), WF_ERROR_ARGUMENT, "out");
    CHECK_ERROR(wf_accumulate_moments(NULL, &good, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_merge(&m, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_merge(NULL, &m), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_var_f64(NULL, 0, &out), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_std_f32(&m, 0, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_save(NULL, saved, SAVED), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_save(&m, NULL, SAVED), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_save(&m, saved, SAVED - 1), WF_ERROR_ARGUMENT, "2272");
    CHECK_ERROR(wf_moments_load(NULL, golden, SAVED), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_moments_load(&m, NULL, SAVED), WF_ERROR_ARGUMENT, "null");
    ck_assert_mem_eq(&m, &before, sizeof m);

    for (int half = 0; half < 2; half++) {
        wf_moments full = m = before;
        (half ? &full.squares : &full.values)->word[WF_ACC_WEIGHT] = WF_ACC_HEADROOM + 1;
        CHECK_ERROR(wf_accumulate_moments(NULL, &good, &full), WF_ERROR_HEADROOM, "headroom");
        CHECK_ERROR(wf_moments_save(&full, saved, SAVED), WF_ERROR_HEADROOM, "headroom");
        CHECK_ERROR(wf_moments_merge(&m, &full), WF_ERROR_HEADROOM, "headroom");
        CHECK_ERROR(wf_moments_var_f64(&m, 0, &out), WF_ERROR_HEADROOM, "headroom");
    }
    ck_assert(out == -1 && !saved[0]);
}
END_TEST

START_TEST(version_1_is_written_and_read)
{
    const wf_moments m = golden_contents();
    wf_moments loaded;
    unsigned char saved[SAVED + 2] = {[SAVED + 1] = 0x5a};
    CHECK_OK(wf_moments_save(&m, saved + 1, SAVED + 1));
    ck_assert_mem_eq(saved + 1, golden, SAVED);
    ck_assert_uint_eq(saved[SAVED + 1], 0x5a);
    memset(&loaded, 0x5a, sizeof loaded);
    CHECK_OK(wf_moments_load(&loaded, saved + 1, SAVED + 1));
    check_same(&loaded, &m);
}
END_TEST

static void check_refused(const unsigned char *saved, size_t bytes, const char *cause)
{
    const wf_moments before = moments_of(&(double){3}, 1);
    wf_moments m = before;
    block b = block_create(NULL, PLACE_BEFORE_GUARD, saved, bytes);
    CHECK_ERROR(wf_moments_load(&m, b.data, bytes), WF_ERROR_FORMAT, cause);
    block_destroy(NULL, &b);
    ck_assert_mem_eq(&m, &before, sizeof m);
}

START_TEST(truncated_damaged_and_unknown_input_is_refused)
{
    unsigned char saved[SAVED];
    for (size_t k = 0; k < SAVED; k += k < 16 || k > SAVED - 50 ? 1 : by_tier(37, 1)) {
        memcpy(saved, golden, SAVED);
        check_refused(saved, k, "truncated");
        saved[k] ^= 1 << k % 8;
        check_refused(saved, SAVED,
                      k < VERSION_AT ? "unknown"
                      : k < BODY_AT  ? "version"
                                     : "checksum");
    }
    check_refused(golden + BODY_AT, WF_ACC_SAVED_BYTES, "not a saved wf_moments");

    unsigned char *const squares = saved + BODY_AT + WF_ACC_SAVED_BYTES;
    memcpy(saved, golden, SAVED);
    squares[BODY_AT + 8 * WF_ACC_FIRST_LIMB + 7] = 0x7f;
    reseal(squares, WF_ACC_SAVED_BYTES);
    reseal(saved, SAVED);
    check_refused(saved, SAVED, "not normalized");
}
END_TEST

void moments_suite(void)
{
    test_on(BOTH, chunks_with_a_large_mean);
    test_on(BOTH, chunks_of_different_types);
    test_on(BOTH, any_split_merged_in_any_order);
    test_on(BOTH, each_result_has_its_moments);
    test_on(CPU, an_openmp_reduction);
    test_on(CPU, too_few_values_or_impossible_sums_give_nan);
    test_on(CPU, mistakes_are_named_and_change_nothing);
    test_on(CPU, version_1_is_written_and_read);
    test_on(CPU, truncated_damaged_and_unknown_input_is_refused);
}
