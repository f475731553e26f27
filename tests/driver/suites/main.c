/* Runs the tests against the fake driver. Check forks for each, and prints the TAP. */
#include "tests/driver/suites/fixture.h"
#include "tests/driver/suites/suites.h"

enum { TIMEOUT_SECONDS = 300 };

static TCase *add_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

int main(void)
{
    static const char *const settings[] = {"WARPFOLD_BACKEND", "WARPFOLD_DEVICE", "WARPFOLD_TRACE",
                                           "WARPFOLD_STAGING"};
    for (size_t k = 0; k < COUNT(settings); k++)
        unsetenv(settings[k]);
    fake_cuda.gpus = 1;
    fake_cuda.eager = false;

    Suite *suite = suite_create("fake driver");
#define ADD_SUITE(name) add_##name##_tests(add_case(suite, #name));
    DRIVER_SUITES(ADD_SUITE)
    const bool guards = fake_cuda_guards_device_memory();
    add_guard_test(add_case(suite, guards ? "guard" : "guard # SKIP no protection keys"));

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    const bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
