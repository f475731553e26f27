/* Runs every suite under Check, in one process, and reports each test as a line of TAP.
 *
 * Nothing forks per test: a forked child would run without OpenMP, and would start CUDA anew. */
#include "tests/suites/suite.h"

enum { MESSAGE_BYTES = 8192 };

target_set *targets;
tier current_tier;

static target_set cpu_targets, cuda_targets;
static const char *suite_name, *skip_reason;
static const TTest *current_test;
static int tests_run, tests_failed;

void skip(const char *reason)
{
    skip_reason = reason;
}

bool on_cuda(void)
{
    return targets == &cuda_targets;
}

/* Check calls this only for a selected test, so CUDA starts only if one needs it. */
static void open_targets_and_run(int iteration)
{
    if (!targets->count && !on_cuda())
        targets_open_cpu(targets);
    const char *no_gpu = targets->count ? NULL : targets_open_cuda(targets);
    if (no_gpu && gpu_is_required())
        ck_abort_msg("a GPU is required: %s", no_gpu);
    if (no_gpu)
        skip("no GPU");
    else
        current_test->fn(iteration);
}

static void report(const char *name, TestResult *result)
{
    const bool passed = tr_rtype(result) == CK_PASS;
    tests_failed += !passed;
    printf("%sok %d %s %s", passed ? "" : "not ", ++tests_run, suite_name, name);
    if (!passed)
        printf("\n# %s:%d: %s", tr_lfile(result), tr_lno(result), tr_msg(result));
    else if (skip_reason)
        printf(" # SKIP %s", skip_reason);
    printf("\n");
}

static void run_one(const TTest *test, target_set *set, const char *tag)
{
    const TTest wrapped = {test->name, open_targets_and_run, test->file, test->line};
    char name[128], tags[64];
    snprintf(name, sizeof name, "%s/%s", test->name, tag);
    snprintf(tags, sizeof tags, "%s %s", tag, suite_name);
    Suite *suite = suite_create(suite_name);
    TCase *tcase = tcase_create(name);
    tcase_set_tags(tcase, tags);
    tcase_add_test(tcase, &wrapped);
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);

    targets = set;
    current_test = test;
    skip_reason = NULL;
    srunner_run_all(runner, CK_SILENT);
    if (srunner_ntests_run(runner)) {
        TestResult **results = srunner_results(runner);
        report(name, results[0]);
        free((void *)results);
    }
    srunner_free(runner);
}

void test_on(unsigned backends, const TTest *test)
{
    if (backends & CPU)
        run_one(test, &cpu_targets, "cpu");
    if (backends & CUDA)
        run_one(test, &cuda_targets, "cuda");
}

static bool read_tier(void)
{
    static const char *const names[] = {"quick", "default", "long"};
    const char *value = getenv("WARPFOLD_TEST_TIER");
    char word[16] = "default";
    if (value)
        sscanf(value, "%15s", word);
    for (current_tier = TIER_QUICK; current_tier <= TIER_LONG; current_tier++)
        if (!strcasecmp(word, names[current_tier]))
            return true;
    return false;
}

int main(void)
{
    static const char *const settings[] = {"WARPFOLD_BACKEND", "WARPFOLD_ISA", "WARPFOLD_STAGING"};
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!read_tier()) {
        printf("Bail out! WARPFOLD_TEST_TIER must be quick, default or long\n");
        return EXIT_FAILURE;
    }
    for (size_t k = 0; k < COUNT(settings); k++)
        unsetenv(settings[k]); /* each target sets its own */
    check_set_max_msg_size(MESSAGE_BYTES);
    report_case_on_crash();

#define RUN_SUITE(name)                                                                            \
    suite_name = #name;                                                                            \
    name##_suite();
    SUITES(RUN_SUITE)

    targets_close(&cpu_targets);
    targets_close(&cuda_targets);
    if (tests_run)
        printf("1..%d\n", tests_run);
    else
        printf("Bail out! the CK_ variables select no test\n");
    return tests_failed || !tests_run ? EXIT_FAILURE : EXIT_SUCCESS;
}
