/* What the library holds, and what becomes of it when threads, processes and CUDA contexts end. */
#include "tests/driver/suites/job.h"
#include "tests/driver/suites/suites.h"

#include <pthread.h>

static const route warm_routes[] = {{WF_BACKEND_CUDA, DEVICE, DEVICE, DEVICE},
                                    {WF_BACKEND_CUDA, DEVICE, DEVICE, HOST},
                                    {WF_BACKEND_CUDA, HOST, HOST, HOST},
                                    {WF_BACKEND_CPU, DEVICE, DEVICE, DEVICE}};

START_TEST(warm_calls_allocate_nothing)
{
    const route r = warm_routes[_i];
    use_gpu(0);
    wf_context *ctx = new_context(r.backend);
    const char *backend = r.backend == WF_BACKEND_CPU ? "cpu" : "cuda";
    for (task what = 0; what < TASKS; what++) {
        const job j = new_job(what, r.x, r.others, r.out);
        job_check(&j, ctx, backend);
        const fake_counters before = fake_cuda_counters();
        job_check(&j, ctx, backend);
        ck_assert_int_eq(SINCE(before, allocations), 0);
        ck_assert_int_eq(SINCE(before, device_waits), 0);
        ck_assert_int_eq(SINCE(before, loads) + SINCE(before, lookups), 0);

        const long made = allocations_made();
        const wf_status status = job_run(&j, ctx);
        const long more = allocations_made() - made;
        ck_assert_msg(!status && !more, "task %d allocated %ld times on the host", what, more);
        SUCCEEDS(wf_wait(ctx));
    }
}

START_TEST(host_data_larger_than_the_gpu_is_streamed)
{
    enum { SPARE_BYTES = 1 << 21 };
    size_t workspace;
    setenv("WARPFOLD_STAGING", "256K", 1);
    wf_context *ctx = new_context(WF_BACKEND_CUDA);
    SUCCEEDS(wf_workspace_size(ctx, &workspace));
    fake_cuda.memory = workspace + SPARE_BYTES;
    const size_t n = fake_cuda.memory / sizeof(int64_t) + 1;
    int64_t *x = allocate(n, sizeof *x), sum = 0;
    x[0] = x[n / 2] = x[n - 1] = 1;
    SUCCEEDS(wf_sum_i64(ctx, x, n, &sum));
    ck_assert_int_eq(sum, 3);
    free(x);
}

START_TEST(destroyed_contexts_hold_nothing)
{
    use_gpu(0);
    const job j = new_job(DOT, DEVICE, HOST, DEVICE);
    const fake_counters before = fake_cuda_counters();
    const long host_before = allocations_live();
    long loads[3];
    for (int round = 0; round < 3; round++) {
        wf_context *ctx = new_context_on(NULL);
        job_check(&j, ctx, "cuda");
        wf_context_destroy(ctx);
        loads[round] = fake_cuda_counters().loads;
    }
    ck_assert_int_eq(SINCE(before, live_allocations), 0);
    ck_assert_int_eq(allocations_live(), host_before);
    ck_assert_int_eq(loads[2], loads[0]);
}

/* An application that makes a stream for each step must not make the context grow without end. */
START_TEST(short_lived_streams_leave_bounded_scratch)
{
    use_gpu(0);
    const job j = new_job(SUM, DEVICE, DEVICE, _i ? DEVICE : HOST);
    size_t held[2];
    for (int half = 0; half < 2; half++) {
        for (int round = 0; round < 40; round++) {
            CUstream stream = new_stream();
            SUCCEEDS(wf_context_set_stream(NULL, stream));
            SUCCEEDS(job_run(&j, NULL));
            DRIVER(cuStreamSynchronize(stream));
            SUCCEEDS(wf_context_set_stream(NULL, NULL));
            DRIVER(cuStreamDestroy(stream));
        }
        held[half] = fake_cuda_counters().live_bytes;
    }
    ck_assert_uint_le(held[1], held[0]);
}

typedef struct errand {
    job job;
    CUstream stream;
    wf_status status;
    long calls_at_return;
} errand;

static void *run_errand(void *argument)
{
    errand *e = argument;
    e->status = wf_context_set_stream(NULL, e->stream);
    if (!e->status)
        e->status = job_run(&e->job, NULL);
    e->calls_at_return = fake_cuda_counters().calls;
    return NULL;
}

/* The thread ends with its work still queued, and its destructors must keep out of the driver. */
static void run_in_thread(errand *e)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_errand, e), 0);
    pthread_join(thread, NULL);
    ck_assert_int_eq(e->status, WF_OK);
    ck_assert_int_eq(fake_cuda_counters().calls, e->calls_at_return);
}

START_TEST(threads_that_end_leak_nothing)
{
    use_gpu(0);
    errand e = {.job = new_job(DOT, DEVICE, _i ? HOST : DEVICE, DEVICE)};
    run_in_thread(&e);
    const fake_counters before = fake_cuda_counters();
    const long host_before = allocations_live();
    for (int round = 0; round < 20; round++)
        run_in_thread(&e);
    ck_assert_int_eq(SINCE(before, live_allocations), 0);
    ck_assert_int_eq(allocations_live(), host_before);
    DRIVER(cuCtxSynchronize());
    ck_assert(job_is_done(&e.job));
}

START_TEST(scratch_of_an_ended_thread_is_not_reused_while_in_flight)
{
    errand errands[2];
    use_gpu(0);
    for (int k = 0; k < 2; k++)
        errands[k] = (errand){.job = new_job(SUM, DEVICE, DEVICE, DEVICE), .stream = new_stream()};
    for (int k = 0; k < 2; k++)
        run_in_thread(&errands[k]);
    DRIVER(cuCtxSynchronize());
    ck_assert(job_is_done(&errands[0].job) && job_is_done(&errands[1].job));
    ck_assert_int_eq(fake_cuda_counters().races, 0);
}

static bool child_reduces_host_data(const void *inherited)
{
    wf_context *ctx = (wf_context *)inherited, *forced = new_context(WF_BACKEND_CUDA);
    const job j = new_job(SUM, HOST, HOST, HOST);
    job_check(&j, NULL, "cpu");
    job_check(&j, ctx, "cpu");
    ck_assert_ptr_nonnull(wf_cuda_unavailable(NULL));
    FAILS(job_run(&j, forced), WF_ERROR_NO_CUDA, "fork");

    void *memory;
    SUCCEEDS(wf_alloc(NULL, 1, &memory));
    ck_assert(!fake_cuda_holds(memory));
    SUCCEEDS(wf_free(NULL, memory));
    wf_context_destroy(ctx);
    return true;
}

START_TEST(child_forked_after_cuda_started_reduces_host_data)
{
    const bool library_has_used_the_gpu = _i;
    use_gpu(0);
    wf_context *ctx = new_context(WF_BACKEND_AUTO);
    const job j = new_job(SUM, DEVICE, DEVICE, DEVICE);
    if (library_has_used_the_gpu) {
        SUCCEEDS(job_run(&j, ctx));
        SUCCEEDS(job_run(&j, NULL));
    }
    ck_assert(in_child(child_reduces_host_data, ctx));
    job_check(&j, ctx, "cuda");
}

static bool child_uses_the_gpu(const void *j)
{
    job_check(j, new_context(WF_BACKEND_CUDA), "cuda");
    return true;
}

START_TEST(child_forked_after_host_calls_can_start_cuda)
{
    const job j = new_job(SUM, HOST, HOST, HOST);
    job_check(&j, NULL, "cpu");
    ck_assert(in_child(child_uses_the_gpu, &j));
}

/* The application's new allocations may land where the library's scratch was. */
START_TEST(calls_work_after_a_device_reset)
{
    wf_context *ctx = new_context(WF_BACKEND_CUDA);
    job j;
    for (int round = 0; round < 3; round++) {
        use_gpu(0);
        j = new_job(_i, DEVICE, round == 1 ? HOST : DEVICE, DEVICE);
        job_check(&j, ctx, "cuda");
        SUCCEEDS(job_run(&j, ctx));
        DRIVER(cuDevicePrimaryCtxReset(0));
    }
    use_gpu(0);
    j = new_job(_i, DEVICE, DEVICE, DEVICE);
    const fake_counters before = fake_cuda_counters();
    SUCCEEDS(wf_wait(ctx));
    wf_context_destroy(ctx);
    ck_assert_int_eq(SINCE(before, live_allocations), 0);
}

START_TEST(library_is_first_to_use_the_gpu_after_a_reset)
{
    const bool dead_context_stays_current = _i; /* as cudaDeviceReset leaves it */
    wf_context *ctx = new_context(WF_BACKEND_CUDA);
    const job j = new_job(SUM, HOST, HOST, HOST);
    if (dead_context_stays_current)
        use_gpu(0);
    job_check(&j, ctx, "cuda");
    DRIVER(cuDevicePrimaryCtxReset(0));
    job_check(&j, ctx, "cuda");
}

START_TEST(cuda_context_may_be_destroyed_before_the_warpfold_one)
{
    wf_context *ctx = new_context(WF_BACKEND_AUTO);
    DRIVER(cuInit(0));
    for (int round = 0; round < 3; round++) {
        CUcontext own;
        DRIVER(fake_cuda_create_context(&own, 0));
        const job j = new_job(SUM, DEVICE, DEVICE, _i ? DEVICE : HOST);
        job_check(&j, ctx, "cuda");
        DRIVER(cuCtxDestroy(own));
    }
    SUCCEEDS(wf_wait(ctx));
    wf_context_destroy(ctx);
    ck_assert_int_eq(fake_cuda_counters().contexts[0], 3);
}

void add_lifetime_tests(TCase *tests)
{
    tcase_add_loop_test(tests, warm_calls_allocate_nothing, 0, COUNT(warm_routes));
    tcase_add_test(tests, host_data_larger_than_the_gpu_is_streamed);
    tcase_add_test(tests, destroyed_contexts_hold_nothing);
    tcase_add_loop_test(tests, short_lived_streams_leave_bounded_scratch, 0, 2);
    tcase_add_loop_test(tests, threads_that_end_leak_nothing, 0, 2);
    tcase_add_test(tests, scratch_of_an_ended_thread_is_not_reused_while_in_flight);
    tcase_add_loop_test(tests, child_forked_after_cuda_started_reduces_host_data, 0, 2);
    tcase_add_test(tests, child_forked_after_host_calls_can_start_cuda);
    tcase_add_loop_test(tests, calls_work_after_a_device_reset, 0, TASKS);
    tcase_add_loop_test(tests, library_is_first_to_use_the_gpu_after_a_reset, 0, 2);
    tcase_add_loop_test(tests, cuda_context_may_be_destroyed_before_the_warpfold_one, 0, 2);
}
