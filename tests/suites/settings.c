/* Contexts, the variables they read, and the memory calls. */
#include "tests/suites/suite.h"
#include <omp.h>
#include <unistd.h>

static const double terms[] = {1e100, 1, -1e100};

/* Sums `terms`, wherever they are. A failure must leave the output alone. */
static wf_status sum_at(wf_context *ctx, const void *x)
{
    double sum = 7;
    const wf_status status = wf_sum_f64(ctx, x, COUNT(terms), &sum);
    CHECK_BITS(sum, status == WF_OK ? 1 : 7);
    return status;
}

static wf_status sum_with(const char *variable, const char *value)
{
    wf_context *ctx = context_with(variable, value);
    const wf_status status = sum_at(ctx, terms);
    wf_context_destroy(ctx);
    return status;
}

START_TEST(backend_variable_ignores_case_and_blanks)
{
    static const struct {
        const char *text;
        wf_backend backend;
    } values[] = {{NULL, WF_BACKEND_AUTO},      {"", WF_BACKEND_AUTO},
                  {"  ", WF_BACKEND_AUTO},      {"Auto", WF_BACKEND_AUTO},
                  {"cpu", WF_BACKEND_CPU},      {" CPU\t", WF_BACKEND_CPU},
                  {"OpenMP\n", WF_BACKEND_CPU}, {" CuDa ", WF_BACKEND_CUDA}};
    for (size_t k = 0; k < COUNT(values); k++) {
        wf_context *ctx = context_with("WARPFOLD_BACKEND", values[k].text);
        ck_assert_int_eq(info_of(ctx).backend, values[k].backend);
        ck_assert_str_eq(wf_last_backend(ctx), "cpu");
        if (values[k].backend != WF_BACKEND_CUDA) {
            CHECK_OK(sum_at(ctx, terms));
            ck_assert_str_eq(wf_last_backend(ctx), "cpu");
            ck_assert_str_ne(wf_last_reason(ctx), "");
        }
        wf_context_destroy(ctx);
    }
}
END_TEST

START_TEST(bad_values_are_named_with_the_choices)
{
    static const char *const words[] = {"WARPFOLD_BACKEND", "gpu", "auto", "cpu", "cuda"};
    for (size_t k = 0; k < COUNT(words); k++)
        CHECK_ERROR(sum_with("WARPFOLD_BACKEND", "gpu"), WF_ERROR_SETTING, words[k]);
    CHECK_ERROR(sum_with("WARPFOLD_BACKEND", "cpu cuda"), WF_ERROR_SETTING, "WARPFOLD_BACKEND");
    CHECK_ERROR(sum_with("WARPFOLD_BACKEND", "cp"), WF_ERROR_SETTING, "WARPFOLD_BACKEND");
    CHECK_ERROR(sum_with("WARPFOLD_ISA", "sse9"), WF_ERROR_SETTING, "WARPFOLD_ISA.*avx2");
}
END_TEST

START_TEST(a_context_setting_wins_over_the_variable)
{
    static const char *const values[] = {"cuda", "nonsense"};
    for (size_t k = 0; k < COUNT(values); k++) {
        wf_context *ctx = context_with("WARPFOLD_BACKEND", values[k]);
        CHECK_OK(wf_context_set_backend(ctx, WF_BACKEND_CPU));
        CHECK_OK(sum_at(ctx, terms));
        ck_assert_str_eq(wf_last_backend(ctx), "cpu");
        CHECK_OK(wf_context_set_backend(ctx, WF_BACKEND_DEFAULT));
        if (k == 0)
            ck_assert_int_eq(info_of(ctx).backend, WF_BACKEND_CUDA);
        else
            CHECK_ERROR(sum_at(ctx, terms), WF_ERROR_SETTING, "nonsense");
        wf_context_destroy(ctx);
    }
}
END_TEST

START_TEST(forced_cuda_runs_there_or_says_why_not)
{
    wf_context *ctx = context_with("WARPFOLD_BACKEND", "cuda");
    const char *unavailable = wf_cuda_unavailable(ctx);
    char reason[512];
    void *memory = reason;
    if (unavailable) {
        snprintf(reason, sizeof reason, "%s", unavailable);
        CHECK_ERROR(sum_at(ctx, terms), WF_ERROR_NO_CUDA, "cuda");
        ck_assert_msg(*reason && strstr(wf_last_error(), reason), "%s", wf_last_error());
        CHECK_ERROR(wf_alloc(ctx, 8, &memory), WF_ERROR_NO_CUDA, "cuda");
        ck_assert_ptr_eq(memory, reason);
    } else {
        CHECK_OK(sum_at(ctx, terms));
        ck_assert_str_eq(wf_last_backend(ctx), "cuda");
    }
    wf_context_destroy(ctx);
}
END_TEST

START_TEST(instruction_set_is_an_upper_limit)
{
    static const char *const limits[] = {" Generic ", "AVX2", "avx512", ""};
    static const char *const allowed[] = {"generic|neon", "generic|neon|avx2", ".", "."};
    for (size_t k = 0; k < COUNT(limits); k++) {
        wf_context *ctx = context_with("WARPFOLD_ISA", limits[k]);
        const wf_info info = info_of(ctx);
        CHECK_OK(sum_at(ctx, terms));
        wf_context_destroy(ctx);
        ck_assert(text_matches(info.cpu_isa, allowed[k]) && strstr(info.cpu_isas, info.cpu_isa));
#ifdef __x86_64__
        if (k > 0 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
            ck_assert_str_ne(info.cpu_isa, "generic");
#endif
    }
}
END_TEST

START_TEST(device_and_staging_variables)
{
    static const struct {
        const char *variable, *value;
        wf_status status;
    } settings[] = {
        {"WARPFOLD_DEVICE", " 0 ", WF_OK},
        {"WARPFOLD_DEVICE", "", WF_OK},
        {"WARPFOLD_DEVICE", "first", WF_ERROR_SETTING},
        {"WARPFOLD_DEVICE", "-2", WF_ERROR_SETTING},
        {"WARPFOLD_STAGING", " 64k ", WF_OK},
        {"WARPFOLD_STAGING", "1M", WF_OK},
        {"WARPFOLD_STAGING", "4096", WF_OK},
        {"WARPFOLD_STAGING", "4095", WF_ERROR_SETTING},
        {"WARPFOLD_STAGING", "lots", WF_ERROR_SETTING},
        {"WARPFOLD_STAGING", "99999999999999999M", WF_ERROR_SETTING},
    };
    for (size_t k = 0; k < COUNT(settings); k++) {
        wf_context *ctx = context_with(settings[k].variable, settings[k].value);
        CHECK_OK(wf_context_set_backend(ctx, WF_BACKEND_CUDA));
        if (settings[k].status == WF_OK)
            CHECK_OK(sum_at(ctx, terms));
        else
            CHECK_ERROR(sum_at(ctx, terms), settings[k].status, settings[k].variable);
        wf_context_destroy(ctx);
    }
    wf_context *ctx = context_with("WARPFOLD_DEVICE", "4000");
    CHECK_OK(wf_context_set_backend(ctx, WF_BACKEND_CUDA));
    ck_assert_int_ne(sum_at(ctx, terms), WF_OK);
    ck_assert_msg(strstr(wf_last_error(), "4000"), "%s", wf_last_error());
    CHECK_OK(wf_context_set_device(ctx, 0));
    CHECK_OK(sum_at(ctx, terms));
    wf_context_destroy(ctx);
}
END_TEST

/* What a good call and a bad one write to the standard error. */
static const char *printed_with(const char *variable, const char *value)
{
    static char text[1024];
    wf_context *ctx = context_with(variable, value);
    FILE *capture = tmpfile();
    const int saved = dup(STDERR_FILENO);
    double sum;
    ck_assert(capture && saved >= 0);
    dup2(fileno(capture), STDERR_FILENO);
    wf_sum_f64(ctx, terms, COUNT(terms), &sum);
    wf_sum_f64(ctx, NULL, 1, &sum);
    fflush(stderr);
    dup2(saved, STDERR_FILENO);
    close(saved);
    ck_assert_int_eq(fseek(capture, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, capture)] = '\0';
    fclose(capture);
    wf_context_destroy(ctx);
    return text;
}

START_TEST(prints_only_when_asked)
{
    ck_assert_str_eq(printed_with("WARPFOLD_VERBOSE", NULL), "");
    ck_assert_str_eq(printed_with("WARPFOLD_VERBOSE", "0"), "");
    ck_assert_str_eq(printed_with("WARPFOLD_TRACE", ""), "");
    ck_assert(text_matches(printed_with("WARPFOLD_VERBOSE", "1"), "cpu"));
    ck_assert(text_matches(printed_with("WARPFOLD_TRACE", " 1 "), "GB/s"));
}
END_TEST

START_TEST(setters_refuse_nonsense)
{
    wf_context *ctx = context_with("WARPFOLD_BACKEND", "cpu");
    wf_info unsized = {0};
    CHECK_ERROR(wf_context_create(NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_context_set_backend(ctx, (wf_backend)9), WF_ERROR_ARGUMENT, "backend");
    CHECK_ERROR(wf_context_set_threads(ctx, -1), WF_ERROR_ARGUMENT, "thread");
    CHECK_ERROR(wf_context_set_device(ctx, -2), WF_ERROR_ARGUMENT, "device|gpu");
    CHECK_ERROR(wf_context_set_flags(ctx, 1U << 20), WF_ERROR_ARGUMENT, "flag");
    CHECK_ERROR(wf_get_info(ctx, &unsized), WF_ERROR_ARGUMENT, "size");
    CHECK_ERROR(wf_get_info(ctx, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_took_exact_pass(ctx, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_OK(sum_at(ctx, terms));
    ck_assert_msg(text_matches(wf_last_error(), "null"), "success erased the last failure");
    wf_context_destroy(ctx);
    wf_context_destroy(NULL);
}
END_TEST

START_TEST(info_describes_the_context)
{
    char version[32];
    wf_context *ctx = context_with("WARPFOLD_BACKEND", NULL);
    snprintf(version, sizeof version, "%d.%d.%d", WF_VERSION_MAJOR, WF_VERSION_MINOR,
             WF_VERSION_PATCH);
    ck_assert_str_eq(wf_version(), version);
    CHECK_OK(wf_context_set_threads(ctx, 5));
    ck_assert_int_eq(info_of(ctx).cpu_threads, 5);
    CHECK_OK(wf_context_set_threads(ctx, 0));
    ck_assert_int_eq(info_of(ctx).cpu_threads, omp_get_max_threads());
    wf_context_destroy(ctx);
}
END_TEST

/* Under `auto` the sum runs where wf_alloc put the data; under `cpu` that is the host. */
START_TEST(allocations_follow_the_backend)
{
    wf_context *ctx = context_with("WARPFOLD_BACKEND", on_cuda() ? "auto" : "cpu");
    void *first = NULL, *second = NULL, *memory = &first;
    double back[COUNT(terms)] = {0};
    CHECK_OK(wf_alloc(ctx, sizeof terms, &first));
    CHECK_OK(wf_alloc(ctx, sizeof terms, &second));
    ck_assert_uint_eq((uintptr_t)first % 64, 0);
    CHECK_OK(wf_copy(ctx, first, terms, sizeof terms));
    CHECK_OK(wf_copy(ctx, second, first, sizeof terms));
    CHECK_OK(wf_copy(ctx, back, second, sizeof terms));
    for (size_t k = 0; k < COUNT(terms); k++)
        CHECK_BITS(back[k], terms[k]);
    CHECK_OK(sum_at(NULL, second));
    ck_assert_str_eq(wf_last_backend(NULL), on_cuda() ? "cuda" : "cpu");

    CHECK_ERROR(wf_alloc(ctx, SIZE_MAX - 8, &memory), WF_ERROR_MEMORY, "memory|allocate");
    ck_assert_ptr_eq(memory, &first);
    CHECK_ERROR(wf_alloc(ctx, 8, NULL), WF_ERROR_ARGUMENT, "null");
    CHECK_ERROR(wf_copy(ctx, NULL, terms, 8), WF_ERROR_ARGUMENT, "null");
    CHECK_OK(wf_alloc(ctx, 0, &memory));
    ck_assert_ptr_null(memory);
    CHECK_OK(wf_copy(ctx, NULL, NULL, 0));
    CHECK_OK(wf_free(ctx, NULL));
    CHECK_OK(wf_free(ctx, first));
    CHECK_OK(wf_free(ctx, second));
    wf_context_destroy(ctx);
}
END_TEST

void settings_suite(void)
{
    test_on(CPU, backend_variable_ignores_case_and_blanks);
    test_on(CPU, bad_values_are_named_with_the_choices);
    test_on(CPU, a_context_setting_wins_over_the_variable);
    test_on(CPU, forced_cuda_runs_there_or_says_why_not);
    test_on(CPU, instruction_set_is_an_upper_limit);
    test_on(CUDA, device_and_staging_variables);
    test_on(CPU, prints_only_when_asked);
    test_on(CPU, setters_refuse_nonsense);
    test_on(CPU, info_describes_the_context);
    test_on(BOTH, allocations_follow_the_backend);
}
