/* Fails every driver call and every allocation in turn, each in a process of its own. */
#include "tests/driver/suites/job.h"
#include "tests/driver/suites/suites.h"

static const route routes[] = {
    {WF_BACKEND_AUTO, DEVICE, DEVICE, HOST},  {WF_BACKEND_AUTO, DEVICE, DEVICE, DEVICE},
    {WF_BACKEND_AUTO, DEVICE, HOST, DEVICE},  {WF_BACKEND_CUDA, HOST, HOST, HOST},
    {WF_BACKEND_CPU, DEVICE, DEVICE, DEVICE}, {WF_BACKEND_AUTO, HOST, HOST, HOST}};

typedef enum fault_kind { PASSING_ERROR, STICKY_ERROR, NO_HOST_MEMORY } fault_kind;

typedef struct trial {
    route route;
    task task;
    fault_kind kind;
    long nth; /* 0 for no fault */
} trial;

#define EXPECT(t, condition)                                                                       \
    ck_assert_msg(condition, "task %d, fault %ld in %s: not %s; last error: %s", (t)->task,        \
                  (t)->nth,                                                                        \
                  (t)->kind == NO_HOST_MEMORY ? "an allocation" : fake_cuda_failed_call(),         \
                  #condition, wf_last_error())

static void arm(const trial *t)
{
    if (t->kind == NO_HOST_MEMORY)
        fail_allocation(t->nth);
    else if (t->kind == STICKY_ERROR)
        fake_cuda_fail(t->nth, CUDA_ERROR_ILLEGAL_ADDRESS, true);
    else
        fake_cuda_fail(t->nth, t->nth % 2 ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_OUT_OF_MEMORY, false);
}

/* Gives whether the fault has struck. */
static bool disarm(void)
{
    fake_cuda_fail(0, CUDA_SUCCESS, false);
    return fail_allocation(0) || fake_cuda_counters().faults;
}

static wf_status open_context(const trial *t, wf_context **ctx)
{
    const wf_status status = *ctx ? WF_OK : wf_context_create(ctx);
    return status ? status : wf_context_set_backend(*ctx, t->route.backend);
}

static wf_status run_and_wait(const trial *t, const job *j, wf_context **ctx)
{
    wf_status status = open_context(t, ctx);
    if (!status)
        status = job_run(j, *ctx);
    return status ? status : wf_wait(*ctx);
}

/* The application's current context is on another GPU than the data, so that a change shows. */
static bool call_survives(const void *argument)
{
    const trial *t = argument;
    use_gpu(1);
    const job j = new_job(t->task, t->route.x, t->route.others, t->route.out);
    CUcontext current = use_gpu(0);
    if (t->task != SUM)
        wf_gpu_count(); /* one task is enough to fail each lookup of a symbol */
    const fake_counters before = fake_cuda_counters();
    const long host_before = allocations_live();
    wf_context *ctx = NULL;

    arm(t);
    const wf_status status = run_and_wait(t, &j, &ctx);
    const bool struck = disarm();
    EXPECT(t, status ? struck && *wf_last_error() : job_is_done(&j));
    EXPECT(t, current_context() == current);

    /* What the failed call left queued must not spoil the next one, nor run after it. */
    job_clear(&j);
    const wf_status next = run_and_wait(t, &j, &ctx);
    EXPECT(t, next ? t->kind == STICKY_ERROR : job_is_done(&j));
    wf_context_destroy(ctx);
    EXPECT(t, current_context() == current);
    EXPECT(t, allocations_live() == host_before);
    if (t->kind != STICKY_ERROR) {
        EXPECT(t, SINCE(before, live_allocations) == 0);
        EXPECT(t, SINCE(before, pending) == 0);
    }
    return struck;
}

/* Moves the fault one call later until it no longer strikes. Gives the number that struck. */
static long fail_each(bool (*survives)(const void *), trial t)
{
    fake_cuda.gpus = 2;
    fake_cuda.multiprocessors = fake_cuda.blocks = 1;
    setenv("WARPFOLD_STAGING", "8K", 1);
    for (t.nth = 1; in_child(survives, &t);)
        t.nth++;
    return t.nth - 1;
}

static void fail_each_on_route(int route_index, fault_kind kind)
{
    /* The other tasks differ from these only in which kernels they launch. A sticky error
     * ends them all alike. */
    static const task tasks[] = {SUM, SEGMENTS, STRIDED, SCAN, BATCH};
    for (size_t k = 0; k < (kind == STICKY_ERROR ? 1 : COUNT(tasks)); k++) {
        const trial t = {routes[route_index], tasks[k], kind, 0};
        ck_assert_int_gt(fail_each(call_survives, t), 0);
    }
}

START_TEST(each_driver_call_fails_once)
{
    fail_each_on_route(_i, PASSING_ERROR);
}

START_TEST(each_driver_call_fails_for_good)
{
    fail_each_on_route(_i, STICKY_ERROR);
}

START_TEST(each_allocation_fails)
{
    fail_each_on_route(_i, NO_HOST_MEMORY);
}

static const double sent = 42;

/* Sends a value to the GPU and back. */
static wf_status round_trip(wf_context *ctx, double *value)
{
    void *memory = NULL;
    wf_status status = wf_alloc(ctx, sizeof sent, &memory);
    if (!status)
        status = wf_copy(ctx, memory, &sent, sizeof sent);
    if (!status)
        status = wf_copy(ctx, value, memory, sizeof sent);
    if (wf_free(ctx, memory) && fake_cuda_holds(memory))
        return wf_free(ctx, memory); /* a refused free can be repeated */
    return status;
}

/* Here the library is the first to use the driver, so its start-up fails too. */
static bool memory_calls_survive(const void *argument)
{
    const trial *t = argument;
    wf_context *ctx = new_context(WF_BACKEND_CUDA);
    double value = 0;
    arm(t);
    const wf_status status = round_trip(ctx, &value);
    const bool struck = disarm();
    EXPECT(t, status ? struck && *wf_last_error() : value == sent);
    value = 0;
    EXPECT(t, round_trip(ctx, &value) == WF_OK && value == sent);
    wf_context_destroy(ctx);
    EXPECT(t, !current_context());
    EXPECT(t, fake_cuda_counters().live_allocations == 0);
    return struck;
}

START_TEST(each_step_of_alloc_copy_and_free_fails)
{
    ck_assert_int_gt(fail_each(memory_calls_survive, (trial){.kind = PASSING_ERROR}), 0);
    ck_assert_int_gt(fail_each(memory_calls_survive, (trial){.kind = NO_HOST_MEMORY}), 0);
}

START_TEST(sticky_error_is_reported_until_a_reset)
{
    use_gpu(0);
    job j = new_job(SUM, DEVICE, DEVICE, DEVICE);
    SUCCEEDS(job_run(&j, NULL));
    fake_cuda_fail(1, CUDA_ERROR_ILLEGAL_ADDRESS, true);
    ck_assert_int_eq(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    job_clear(&j);
    FAILS(wf_wait(NULL), WF_ERROR_CUDA, "illegal memory access");
    FAILS(job_run(&j, NULL), WF_ERROR_CUDA, "illegal memory access");
    ck_assert(job_is_untouched(&j));

    const job on_host = new_job(SUM, HOST, HOST, HOST);
    SUCCEEDS(job_run(&on_host, NULL));
    ck_assert(job_is_done(&on_host));

    DRIVER(cuDevicePrimaryCtxReset(0));
    use_gpu(0);
    j = new_job(SUM, DEVICE, DEVICE, DEVICE);
    job_check(&j, NULL, "cuda");
}

void add_faults_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_driver_call_fails_once, 0, COUNT(routes));
    tcase_add_loop_test(tests, each_driver_call_fails_for_good, 0, COUNT(routes));
    tcase_add_loop_test(tests, each_allocation_fails, 0, COUNT(routes));
    tcase_add_test(tests, each_step_of_alloc_copy_and_free_fails);
    tcase_add_test(tests, sticky_error_is_reported_until_a_reset);
}
