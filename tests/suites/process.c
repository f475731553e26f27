/* Living in someone else's process: fork, loading, exit, and the edges of mapped memory. */
#include "tests/suites/workload.h"
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 300, CANNOT_EXECUTE = 77 };

static pid_t start_child(void)
{
    const pid_t child = fork();
    if (child == 0)
        alarm(HANG_SECONDS);
    else
        ck_assert_int_gt(child, 0);
    return child;
}

static void check_child(pid_t child, const char *what)
{
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_EXECUTE)
        skip("this emulator cannot start programs");
    else
        ck_assert_msg(status == 0, "%s: wait status %#x", what, (unsigned)status);
}

/* The child uses a context that the parent used, its default one, and a new one. */
static void work_in_child(const workload *work, target *used)
{
    target by_default = {"the default context", .backend = WF_BACKEND_AUTO};
    target fresh = {"a new context", WF_BACKEND_AUTO, .threads = 4};
    target_open(&fresh);
    const char *problem = workload_run(work, used);
    problem = problem ? problem : workload_run(work, &by_default);
    problem = problem ? problem : workload_run(work, &fresh);
    target_close(&fresh);
    if (problem)
        printf("# in the child, %s\n", problem);
    _exit(problem != NULL);
}

START_TEST(a_forked_child_reduces_host_data)
{
    workload work = workload_create(30, THREADED_LENGTH);
    target used = {"a context from the parent", WF_BACKEND_AUTO, .threads = 3};
    target_open(&used);
    used.inputs = on_cuda() ? PLACE_DEVICE : PLACE_HOST;
    CHECK_RUN(run_trial(work.trial[0], &used));
    used.inputs = PLACE_HOST;
    CHECK_RUN(run_trial(work.trial[0], &used));
    const pid_t child = start_child();
    if (child == 0)
        work_in_child(&work, &used);
    check_child(child, "the child");
    CHECK_RUN(workload_run(&work, &used));
    target_close(&used);
    workload_destroy(&work);
}
END_TEST

static long peak_kib(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* A copy of the input would take 32 MiB, and an accumulator for each output far more. A child's
 * peak starts from what it holds at the fork. */
START_TEST(extra_memory_stays_bounded)
{
    enum { ELEMENTS = 1 << 22, ALLOWED_KIB = 12 << 10 };
    static const test_case cases[] = {
        {.type = WF_F64,
         .rank = 2,
         .shape = {16, ELEMENTS / 16},
         .axes = WF_AXIS(0),
         .x_layout = LAYOUT_REVERSED,
         .pattern = DATA_FULL_RANGE},
        {CALL_SCAN, .type = WF_F64, .rank = 1, .shape = {ELEMENTS}, .cut = CUT_SKEWED,
         .in_place = true},
    };
    for (size_t k = 0; k < COUNT(cases); k++) {
        trial *t = trial_lay_out(&cases[k]);
        run r;
        trial_fill(t);
        run_begin(&r, t, &targets->target[0]);
        const pid_t child = start_child();
        if (child == 0) {
            const long before = peak_kib();
            _exit(run_call(&r) != WF_OK || peak_kib() - before > ALLOWED_KIB);
        }
        run_abandon(&r);
        trial_destroy(t);
        check_child(child, "a call failed or took too much memory");
    }
}
END_TEST

/* Runs a program, and drops its output. */
static void check_program(char *const arguments[], char *const settings[], const char *what)
{
    const pid_t child = start_child();
    if (child == 0) {
        while (*settings)
            putenv(*settings++);
        if (freopen("/dev/null", "w", stdout))
            execv(arguments[0], arguments);
        _exit(errno == ENOEXEC ? CANNOT_EXECUTE : EXIT_FAILURE);
    }
    check_child(child, what);
}

START_TEST(openmp_variables_that_shrink_the_team)
{
    static char *const limits[] = {"OMP_THREAD_LIMIT=1", "OMP_THREAD_LIMIT=3", "OMP_DYNAMIC=true"};
    char self[PATH_MAX];
    ck_assert_ptr_nonnull(realpath("/proc/self/exe", self));
    for (size_t k = 0; k < COUNT(limits); k++) {
        char *const settings[] = {limits[k], "WARPFOLD_TEST_TIER=quick", "CK_RUN_SUITE=threads",
                                  "CK_RUN_CASE=any_team_gives_the_same_bits/cpu", NULL};
        check_program((char *[]){self, NULL}, settings, limits[k]);
    }
}
END_TEST

/* Has tests/loader.c, whose program lies beside this one, play a scene. */
static void check_loader(char *scene)
{
    Dl_info library;
    char self[PATH_MAX], loader[PATH_MAX + sizeof "/warpfold-loader"];
    const void *symbol = dlsym(RTLD_DEFAULT, "wf_version");
    if (!symbol || !dladdr(symbol, &library) || !strstr(library.dli_fname, ".so")) {
        skip("the library is linked statically");
        return;
    }
    ck_assert_ptr_nonnull(realpath("/proc/self/exe", self));
    snprintf(loader, sizeof loader, "%s/warpfold-loader", dirname(self));
    check_program((char *[]){loader, (char *)library.dli_fname, scene, NULL}, (char *[]){NULL},
                  scene);
}

START_TEST(loading_and_unloading_many_times)
{
    check_loader("reload");
}
END_TEST

START_TEST(exit_with_live_contexts)
{
    check_loader("live-context");
}
END_TEST

START_TEST(calls_from_an_atexit_handler)
{
    check_loader("atexit");
}
END_TEST

/* On CUDA, the targets that copy host data. On the CPU, teams for large cases and one thread for
 * the others. */
static bool suits_guards(const target *on, const test_case *c)
{
    if (on_cuda())
        return on->backend == WF_BACKEND_CUDA && on->inputs == PLACE_HOST;
    return (on->threads > 1) == (case_elements(c) > THREADED_LENGTH / 2);
}

static void check_between_guards(const test_case *c)
{
    trial *t = trial_create(c);
    for (const target *on = targets->target; on < targets_end(); on++) {
        target guarded = *on;
        if (!suits_guards(on, c) || takes_too_long(t, on))
            continue;
        guarded.inputs = PLACE_BEFORE_GUARD;
        CHECK_RUN(run_trial(t, &guarded));
        guarded.inputs = PLACE_AFTER_GUARD;
        CHECK_RUN(run_trial(t, &guarded));
    }
    trial_destroy(t);
}

START_TEST(inputs_beside_unreadable_pages)
{
    static const call calls[] = {CALL_ACCUMULATE, CALL_REDUCE, CALL_REDUCE, CALL_REDUCE,
                                 CALL_REDUCE,     CALL_SCAN,   CALL_SCAN};
    const size_t cases = on_cuda() ? by_tier(FORMS, 200) : by_tier(150, 2000);
    rng r = {81};
    for (size_t k = 0; k < cases; k++) {
        const size_t n = k % 150 == 149 ? THREADED_LENGTH : 1 + draw_length(&r, 2500);
        const form f = k % 3 ? (form)(k % FORMS) : FORM_FLAT;
        const test_case c = draw_case(&r, calls[k % COUNT(calls)], f, n);
        check_between_guards(&c);
    }
}
END_TEST

void process_suite(void)
{
    test_on(BOTH, a_forked_child_reduces_host_data);
    if (current_tier != TIER_QUICK)
        test_on(CPU, extra_memory_stays_bounded);
    test_on(CPU, openmp_variables_that_shrink_the_team);
    test_on(CPU, loading_and_unloading_many_times);
    test_on(CPU, exit_with_live_contexts);
    test_on(CPU, calls_from_an_atexit_handler);
    test_on(BOTH, inputs_beside_unreadable_pages);
}
