#include "tests/internal/internal.h"

#include <stdlib.h>

int main(void)
{
    Suite *suite = suite_create("internal");
    TCase *tests = tcase_create("internal");
    unsetenv("WARPFOLD_BACKEND");
    unsetenv("WARPFOLD_VERBOSE");
    unsetenv("WARPFOLD_TRACE");
    add_path_tests(tests);
    add_record_tests(tests);
    add_finish_tests(tests);
    add_roughness_tests(tests);
    add_weighing_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
