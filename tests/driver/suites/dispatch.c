/* Which backend runs, on which GPU, and in which CUDA context. */
#include "tests/driver/suites/job.h"
#include "tests/driver/suites/suites.h"

static const struct setting {
    const char *value;
    bool cuda_for_host, cuda_for_device;
} settings[] = {{"", false, true}, {" CUDA ", true, true}, {"cpu", false, false}};

START_TEST(backend_follows_the_setting_and_the_first_operand)
{
    const struct setting s = settings[_i];
    setenv("WARPFOLD_BACKEND", s.value, 1);
    use_gpu(0);
    for (memory x = HOST; x <= POOL; x++)
        for (memory others = HOST; others <= POOL; others++)
            for (memory out = HOST; out <= POOL; out++) {
                const bool cuda = x <= PINNED ? s.cuda_for_host : s.cuda_for_device;
                const job j = new_job(DOT, x, others, out);
                const fake_counters before = fake_cuda_counters();
                job_check(&j, NULL, cuda ? "cuda" : "cpu");
                ck_assert_int_eq(SINCE(before, launches[0]) > 0, cuda);
            }
}

START_TEST(context_setting_wins_over_the_variable)
{
    setenv("WARPFOLD_BACKEND", "cuda", 1);
    const job j = new_job(SUM, HOST, HOST, HOST);
    wf_context *ctx = new_context(WF_BACKEND_CPU);
    job_check(&j, ctx, "cpu");
    ck_assert_int_eq(fake_cuda_counters().inits, 0);
    SUCCEEDS(wf_context_set_backend(ctx, WF_BACKEND_DEFAULT));
    job_check(&j, ctx, "cuda");
}

START_TEST(alloc_gives_memory_where_the_context_computes)
{
    for (wf_backend backend = WF_BACKEND_AUTO; backend <= WF_BACKEND_CUDA; backend++) {
        wf_context *ctx = new_context(backend);
        void *memory;
        SUCCEEDS(wf_alloc(ctx, 100, &memory));
        ck_assert_int_eq(fake_cuda_holds(memory), backend != WF_BACKEND_CPU);
        SUCCEEDS(wf_free(ctx, memory));
        wf_context_destroy(ctx);
    }
    ck_assert_int_eq(fake_cuda_counters().live_allocations, 0);
}

START_TEST(host_data_never_starts_cuda)
{
    wf_context *ctx = new_context(_i ? WF_BACKEND_CPU : WF_BACKEND_AUTO);
    for (task what = 0; what < TASKS; what++) {
        const job j = new_job(what, HOST, HOST, HOST);
        job_check(&j, ctx, "cpu");
        SUCCEEDS(wf_copy(ctx, j.y, j.x, sizeof *j.x));
    }
    wf_info info = {.size = sizeof info};
    SUCCEEDS(wf_get_info(ctx, &info));
    wf_context_destroy(ctx);
    ck_assert_int_eq(fake_cuda_counters().inits, 0);
}

START_TEST(cuda_started_later_by_the_application_is_noticed)
{
    const job on_host = new_job(SUM, HOST, HOST, HOST);
    job_check(&on_host, NULL, "cpu");
    use_gpu(0);
    const job on_gpu = new_job(SUM, DEVICE, DEVICE, HOST);
    job_check(&on_gpu, NULL, "cuda");
}

START_TEST(probing_creates_no_context)
{
    fake_cuda.gpus = 4;
    ck_assert_ptr_null(wf_cuda_unavailable(NULL));
    ck_assert_int_eq(wf_gpu_count(), 4);
    wf_gpu_info info = {.size = sizeof info};
    SUCCEEDS(wf_get_gpu_info(3, &info));
    ck_assert_str_eq(info.name, "Emulated GPU 3");
    ck_assert_int_eq(info.usable, 1);
    const job j = new_job(SUM, HOST, HOST, HOST);
    job_check(&j, NULL, "cpu");
    ck_assert_uint_eq(gpus_with_contexts(), 0);
}

enum { BY_VARIABLE, BY_CONTEXT, BY_CURRENT_GPU, WAYS_TO_PICK };

START_TEST(rank_on_gpu_2_touches_no_other)
{
    fake_cuda.gpus = 4;
    if (_i != BY_CURRENT_GPU)
        setenv("WARPFOLD_DEVICE", _i == BY_VARIABLE ? " 2 " : "1", 1);
    wf_context *ctx = new_context(WF_BACKEND_CUDA);
    if (_i == BY_CONTEXT)
        SUCCEEDS(wf_context_set_device(ctx, 2));
    CUcontext current = _i == BY_CURRENT_GPU ? use_gpu(2) : NULL;

    job j = new_job(SUM, HOST, HOST, HOST);
    job_check(&j, ctx, "cuda");
    const double *values = j.x;
    SUCCEEDS(wf_alloc(ctx, LENGTH * sizeof *j.x, (void **)&j.x));
    SUCCEEDS(wf_copy(ctx, j.x, values, LENGTH * sizeof *j.x));
    job_check(&j, ctx, "cuda");
    SUCCEEDS(wf_free(ctx, j.x));
    wf_context_destroy(ctx);
    ck_assert_uint_eq(gpus_with_contexts(), 1 << 2);
    ck_assert_ptr_eq(current_context(), current);
}

START_TEST(data_is_reduced_on_the_gpu_that_holds_it)
{
    fake_cuda.gpus = 4;
    setenv("WARPFOLD_DEVICE", "1", 1);
    use_gpu(3);
    const job j = new_job(DOT, _i, HOST, HOST);
    DRIVER(cuCtxSetCurrent(NULL));
    job_check(&j, NULL, "cuda");
    job_check(&j, new_context(WF_BACKEND_CPU), "cpu");
    ck_assert_uint_eq(gpus_with_contexts(), 1 << 3);
    ck_assert_ptr_null(current_context());
}

START_TEST(one_context_serves_two_gpus_in_turn)
{
    fake_cuda.gpus = 2;
    job jobs[2];
    for (int gpu = 0; gpu < 2; gpu++) {
        use_gpu(gpu);
        jobs[gpu] = new_job(SUM, DEVICE, DEVICE, DEVICE);
    }
    for (int k = 0; k < 4; k++)
        SUCCEEDS(job_run(&jobs[k % 2], NULL));
    SUCCEEDS(wf_wait(NULL));
    ck_assert(job_is_done(&jobs[0]) && job_is_done(&jobs[1]));
}

START_TEST(operands_on_two_gpus_are_refused)
{
    const bool output_is_elsewhere = _i;
    fake_cuda.gpus = 2;
    use_gpu(0);
    job j = new_job(DOT, DEVICE, DEVICE, DEVICE);
    use_gpu(1);
    const job other = new_job(DOT, DEVICE, DEVICE, DEVICE);
    if (output_is_elsewhere)
        j.out = other.out;
    else
        j.y = other.y;
    FAILS(job_run(&j, NULL), WF_ERROR_ARGUMENT, "GPU");
    SUCCEEDS(wf_wait(NULL));
    ck_assert(job_is_untouched(&j));
}

START_TEST(stream_of_another_gpu_is_refused)
{
    fake_cuda.gpus = 2;
    use_gpu(0);
    const job j = new_job(SUM, DEVICE, DEVICE, HOST);
    use_gpu(1);
    FAILS(job_run(&j, new_context_on(new_stream())), WF_ERROR_ARGUMENT, "stream");
    ck_assert(job_is_untouched(&j));
}

START_TEST(device_that_is_not_there_is_named)
{
    setenv("WARPFOLD_DEVICE", "5", 1);
    const job j = new_job(SUM, HOST, HOST, HOST);
    job_check(&j, NULL, "cpu");
    ck_assert_int_ne(job_run(&j, new_context(WF_BACKEND_CUDA)), WF_OK);
    ck_assert_ptr_nonnull(strstr(wf_last_error(), "5"));
    ck_assert_uint_eq(gpus_with_contexts(), 0);
}

START_TEST(context_made_by_the_application_is_used)
{
    CUcontext own;
    DRIVER(cuInit(0));
    DRIVER(fake_cuda_create_context(&own, 0));
    const job j = new_job(DOT, DEVICE, DEVICE, DEVICE), on_host = new_job(SUM, HOST, HOST, HOST);
    wf_context *forced = new_context(WF_BACKEND_CUDA);
    job_check(&j, NULL, "cuda");
    job_check(&on_host, forced, "cuda");

    SUCCEEDS(wf_context_set_stream(forced, new_stream()));
    DRIVER(cuCtxPopCurrent(NULL));
    job_check(&j, NULL, "cuda");
    job_check(&on_host, forced, "cuda");
    ck_assert_ptr_null(current_context());
    ck_assert_int_eq(fake_cuda_counters().contexts[0], 1);
}

START_TEST(declared_views_need_no_pointer_query)
{
    use_gpu(0);
    const job j = new_job(SUM, _i ? DEVICE : HOST, HOST, HOST);
    const size_t length = LENGTH;
    wf_reduce_desc desc = {.size = sizeof desc,
                           .x = {.data = j.x, .type = WF_F64, .rank = 1, .shape = &length},
                           .out = {.data = j.out, .memory = WF_MEMORY_HOST}};
    desc.x.memory = _i ? WF_MEMORY_DEVICE : WF_MEMORY_HOST;
    SUCCEEDS(wf_reduce(NULL, &desc));
    job_clear(&j);
    const fake_counters before = fake_cuda_counters();
    SUCCEEDS(wf_reduce(NULL, &desc));
    ck_assert(job_is_done(&j));
    ck_assert_int_eq(SINCE(before, pointer_queries), 0);
}

void add_dispatch_tests(TCase *tests)
{
    tcase_add_loop_test(tests, backend_follows_the_setting_and_the_first_operand, 0,
                        COUNT(settings));
    tcase_add_test(tests, context_setting_wins_over_the_variable);
    tcase_add_test(tests, alloc_gives_memory_where_the_context_computes);
    tcase_add_loop_test(tests, host_data_never_starts_cuda, 0, 2);
    tcase_add_test(tests, cuda_started_later_by_the_application_is_noticed);
    tcase_add_test(tests, probing_creates_no_context);
    tcase_add_loop_test(tests, rank_on_gpu_2_touches_no_other, 0, WAYS_TO_PICK);
    tcase_add_loop_test(tests, data_is_reduced_on_the_gpu_that_holds_it, MANAGED, POOL + 1);
    tcase_add_test(tests, one_context_serves_two_gpus_in_turn);
    tcase_add_loop_test(tests, operands_on_two_gpus_are_refused, 0, 2);
    tcase_add_test(tests, stream_of_another_gpu_is_refused);
    tcase_add_test(tests, device_that_is_not_there_is_named);
    tcase_add_test(tests, context_made_by_the_application_is_used);
    tcase_add_loop_test(tests, declared_views_need_no_pointer_query, 0, 2);
}
