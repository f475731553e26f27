/* Tests of what results cannot show. They link the library's objects, and see its
 * private headers. */
#ifndef TESTS_INTERNAL_H
#define TESTS_INTERNAL_H

#include <check.h>

void add_finish_tests(TCase *tests);
void add_path_tests(TCase *tests);
void add_record_tests(TCase *tests);
void add_roughness_tests(TCase *tests);
void add_weighing_tests(TCase *tests);

#endif
