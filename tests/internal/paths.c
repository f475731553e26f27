/* Which path a call takes. */
#include "backends/cpu/scan_bands.h"
#include "core/run/dispatch.h"
#include "core/run/fuse.h"
#include "tests/harness/draw.h"
#include "tests/harness/run.h"
#include "tests/internal/internal.h"

enum { UNKNOWN_FEATURE = 1 << 30, N = 1000 };

static int dispatches;
static int64_t last_outputs;
static unsigned added_features;

/* The linker sends the library's calls here. */
wf_status __real_wf_dispatch(wf_context *ctx, const wf_job *job, const wf_problem *p,
                             bool *finished);

wf_status __wrap_wf_dispatch(wf_context *ctx, const wf_job *job, const wf_problem *p,
                             bool *finished)
{
    wf_problem changed = *p;
    changed.features |= added_features;
    dispatches++;
    last_outputs = p->outputs;
    return __real_wf_dispatch(ctx, job, &changed, finished);
}

static int taken_alone;

void __real_wf_fold_exact(wf_cpu_call *call, int64_t output, wf_range range, wf_accumulator *acc);
void __real_wf_band_scan_lines(const wf_band *b, wf_cpu_call *call, wf_range lines);

void __wrap_wf_fold_exact(wf_cpu_call *call, int64_t output, wf_range range, wf_accumulator *acc)
{
#pragma omp atomic
    taken_alone++;
    __real_wf_fold_exact(call, output, range, acc);
}

void __wrap_wf_band_scan_lines(const wf_band *b, wf_cpu_call *call, wf_range lines)
{
#pragma omp atomic
    taken_alone++;
    __real_wf_band_scan_lines(b, call, lines);
}

static double x[2 * N];
static const size_t n = N;

static wf_reduce_desc dot_of(const double *a, const double *b, double *out)
{
    for (int i = 0; i < 2 * N; i++)
        x[i] = i + 1;
    return (wf_reduce_desc){sizeof(wf_reduce_desc), WF_DOT, .x = {a, WF_F64, 1, .shape = &n},
                            .y = {.data = b}, .out = {.data = out}};
}

START_TEST(dots_that_share_a_vector_are_one_problem)
{
    enum { DOTS = 5 };
    wf_reduce_desc descs[DOTS];
    double out[DOTS];
    for (int k = 0; k < DOTS; k++)
        descs[k] = k % 2 ? dot_of(x, x + k + 1, &out[k]) : dot_of(x + k + 1, x, &out[k]);
    dispatches = 0;
    ck_assert(wf_reduce_batch(NULL, descs, DOTS) == WF_OK && dispatches == 1 &&
              last_outputs == DOTS);
    descs[DOTS - 1].flags = WF_SKIP_NAN;
    ck_assert(wf_reduce_batch(NULL, descs, DOTS) == WF_OK && dispatches == 3 && last_outputs == 1);
}
END_TEST

START_TEST(results_of_one_view_are_one_problem)
{
    static const wf_op ops[] = {WF_MIN, WF_MAX, WF_MEAN, WF_VAR};
    wf_reduce_desc descs[COUNT(ops)];
    double out[COUNT(ops)];
    for (size_t k = 0; k < COUNT(ops); k++) {
        descs[k] = dot_of(x, NULL, &out[k]);
        descs[k].op = ops[k];
    }
    dispatches = 0;
    ck_assert(wf_reduce_batch(NULL, descs, COUNT(ops)) == WF_OK && dispatches == 1);
    ck_assert(out[0] == 1 && out[1] == N && out[2] == (N + 1) / 2.0 &&
              out[3] == (N * N - 1) / 12.0);
}
END_TEST

START_TEST(a_short_sum_takes_the_shortcut)
{
    wf_context *ctx;
    double sum;
    dot_of(x, x, &sum);
    dispatches = 0;
    ck_assert(wf_context_create(&ctx) == WF_OK);
    ck_assert(wf_sum_f64(ctx, x, 4, &sum) == WF_OK && sum == 10);
    ck_assert(wf_dot_f64(ctx, x, x, 4, &sum) == WF_OK && sum == 30 && dispatches == 0);
    ck_assert(wf_context_set_flags(ctx, WF_SKIP_NAN) == WF_OK);
    ck_assert(wf_sum_f64(ctx, x, 4, &sum) == WF_OK && sum == 10 && dispatches == 1);
    wf_context_destroy(ctx);
}
END_TEST

/* Each line is an odd pulse. Their whole sum has no lanes to stay in. */
START_TEST(lines_that_cancel_stay_in_lanes)
{
    enum { LINES = 40, LENGTH = 24 };
    static double out[LINES * LENGTH];
    for (int axis = 0; axis < 2; axis++) {
        const size_t shape[] = {axis ? LINES : LENGTH, axis ? LENGTH : LINES};
        const wf_view view = {x, WF_F64, 2, .shape = shape};
        wf_reduce_desc sum = {sizeof sum, WF_SUM, .x = view, .axes = WF_AXIS(axis),
                              .out.data = out};
        const wf_scan_desc scan = {sizeof scan, WF_SUM, .axis = axis, .x = view, .out.data = out};
        for (int k = 0; k < LINES; k++)
            for (int i = 0; i < LENGTH; i++)
                x[axis ? k * LENGTH + i : i * LINES + k] =
                    i < LENGTH / 2 ? ldexp(0.1 + k, 160 * i - 1000)
                                   : -ldexp(0.1 + k, 160 * (LENGTH - 1 - i) - 1000);
        taken_alone = 0;
        ck_assert(wf_scan(NULL, &scan) == WF_OK && out[LINES * LENGTH - 1] == 0);
        ck_assert(wf_reduce(NULL, &sum) == WF_OK && out[LINES - 1] == 0 && !taken_alone);
        sum.axes = 0;
        ck_assert(wf_reduce(NULL, &sum) == WF_OK && *out == 0 && taken_alone);
    }
}
END_TEST

START_TEST(sums_that_cancel_stay_in_lanes_on_every_target)
{
    static const size_t shapes[][3] = {{70, 12, 1}, {100, 200, 0}, {21, 300, 1}}; /* and an axis */
    target_set cpu;
    targets_open_cpu(&cpu);
    for (size_t k = 0; k < 4 * COUNT(shapes); k++) {
        const size_t *shape = shapes[k / 4];
        const test_case c = {.op = k & 1 ? WF_MEAN : WF_SUM,
                             .type = k & 2 ? WF_F32 : WF_F64,
                             .rank = 2,
                             .shape = {shape[0], shape[1]},
                             .axes = WF_AXIS(shape[2]),
                             .pattern = DATA_CANCEL,
                             .seed = k};
        trial *t = trial_create(&c);
        for (target *on = cpu.target; on < cpu.target + cpu.count; on++) {
            taken_alone = 0;
            const char *problem = run_trial(t, on);
            ck_assert_msg(!problem, "%s", problem);
            ck_assert_msg(!taken_alone, "on %s: case %zu left its lanes", on->name, k);
        }
        trial_destroy(t);
    }
    targets_close(&cpu);
}
END_TEST

static void check_declines(const wf_reduce_desc *desc, bool (*takes)(const wf_problem *))
{
    wf_job job;
    ck_assert(wf_plan_reduction(&job, desc, 0) == WF_OK && takes(&job.problem));
    job.problem.features |= UNKNOWN_FEATURE;
    ck_assert(!takes(&job.problem));
}

START_TEST(fast_paths_decline_an_unknown_feature)
{
    double out[10];
    const wf_reduce_desc dot = dot_of(x, x, out);
    const wf_reduce_desc rows = {sizeof rows, .axes = WF_AXIS(1),
                                 .x = {x, WF_F64, 2, .shape = (size_t[]){COUNT(out), 5}},
                                 .out = {.data = out}};
    check_declines(&dot, wf_may_fuse);
    check_declines(&dot, wf_is_direct);
    check_declines(&rows, wf_folds_in_lanes);
}
END_TEST

START_TEST(rows_of_some_length_are_read_along_their_runs)
{
    static const size_t lengths[] = {5, 100, 1100};
    static float narrow[4 * 1100], out[4];
    for (size_t k = 0; k < COUNT(lengths); k++) {
        const size_t shape[] = {COUNT(out), lengths[k]};
        const wf_reduce_desc rows = {sizeof rows, .axes = WF_AXIS(1),
                                     .x = {narrow, WF_F32, 2, .shape = shape},
                                     .out = {.data = out}};
        wf_job job;
        wf_cpu_call call = {.problem = &job.problem, .kernels = &wf_kernels_generic};
        wf_grouping how;
        ck_assert(wf_plan_reduction(&job, &rows, 0) == WF_OK);
        wf_grouping_init(&how, &call);
        ck_assert(how.in_lanes == (k < 2) && how.in_runs == (k == 1));
    }
}
END_TEST

/* So a feature that only core/problem/element.h knows works for every operation and type. */
static void check_general_path(target *on)
{
    rng r = {5};
    added_features = UNKNOWN_FEATURE;
    for (call kind = CALL_REDUCE; kind < CALLS; kind++)
        for (test_case operation = {.call = kind}; next_operation(&operation);) {
            const form f = (form)below(&r, FORMS);
            const test_case c = draw_rest(operation, &r, f, draw_length(&r, 300));
            trial *t = trial_create(&c);
            const char *problem = run_trial(t, on);
            ck_assert_msg(!problem, "%s", problem);
            trial_destroy(t);
        }
    added_features = 0;
}

START_TEST(the_general_path_takes_every_problem)
{
    target_set cpu, cuda = {0};
    targets_open_cpu(&cpu);
    check_general_path(cpu.target);
    targets_close(&cpu);
    if (!targets_open_cuda(&cuda))
        check_general_path(cuda.target);
    targets_close(&cuda);
}
END_TEST

void add_path_tests(TCase *tests)
{
    tcase_add_test(tests, dots_that_share_a_vector_are_one_problem);
    tcase_add_test(tests, results_of_one_view_are_one_problem);
    tcase_add_test(tests, a_short_sum_takes_the_shortcut);
    tcase_add_test(tests, lines_that_cancel_stay_in_lanes);
    tcase_add_test(tests, sums_that_cancel_stay_in_lanes_on_every_target);
    tcase_add_test(tests, fast_paths_decline_an_unknown_feature);
    tcase_add_test(tests, rows_of_some_length_are_read_along_their_runs);
    tcase_add_test(tests, the_general_path_takes_every_problem);
}
