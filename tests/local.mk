## The Check suite and the differential run. docs/testing.md describes both.

EXTRA_DIST += tests/data/accumulator-v1.inc tests/data/moments-v1.inc tests/data/sums-v1.inc \
	tests/released tests/mutants
.PHONY: differential

if HAVE_TEST_LIBS
test_cflags = $(AM_CFLAGS) -Werror=switch -pthread $(OPENMP_CFLAGS) $(TEST_CFLAGS)
test_ldflags = -no-install -pthread $(OPENMP_CFLAGS)

## Check and MPFR are linked statically, so that the programs can be copied to a GPU node that has
## neither. Where there are no such archives, run: make check test_libs='$(TEST_LIBS)'
test_libs = $(patsubst -l%,-l:lib%.a,$(filter-out -lm -lrt -lpthread,$(TEST_LIBS)))

check_LTLIBRARIES += tests/libharness.la tests/libc99.la tests/libc11.la
tests_libharness_la_CFLAGS = $(test_cflags)
tests_libharness_la_SOURCES = \
	tests/harness/block.c \
	tests/harness/case.c \
	tests/harness/case.h \
	tests/harness/case_text.c \
	tests/harness/describe.c \
	tests/harness/draw.c \
	tests/harness/draw.h \
	tests/harness/fill.c \
	tests/harness/groups.c \
	tests/harness/groups.h \
	tests/harness/patterns.c \
	tests/harness/patterns.h \
	tests/harness/released.h \
	tests/harness/run.c \
	tests/harness/run.h \
	tests/harness/steer.c \
	tests/harness/steer.h \
	tests/harness/support.h \
	tests/harness/target.c \
	tests/harness/target.h \
	tests/harness/trial.c \
	tests/harness/trial.h \
	tests/harness/types.h \
	tests/oracle/counts.c \
	tests/oracle/exact.c \
	tests/oracle/exact.h \
	tests/oracle/extremes.c \
	tests/oracle/integers.c \
	tests/oracle/line.h \
	tests/oracle/moments.c \
	tests/oracle/oracle.c \
	tests/oracle/oracle.h \
	tests/oracle/product.c \
	tests/oracle/sums.c

## The same callers in each language.
tests_libc99_la_SOURCES = tests/callers/c99.c tests/callers/body.h tests/callers/callers.h
tests_libc99_la_CFLAGS = $(WARN_CFLAGS) $(OPENMP_CFLAGS) -std=c99 -pedantic-errors
tests_libc11_la_SOURCES = tests/callers/c11.c
tests_libc11_la_CFLAGS = $(WARN_CFLAGS) $(OPENMP_CFLAGS) -std=c11 -pedantic-errors
tests/callers/%-c11.lo: override CFLAGS += -ffast-math
test_callers = tests/libc99.la tests/libc11.la
test_cppflags = $(AM_CPPFLAGS)
if HAVE_CXX
check_LTLIBRARIES += tests/libcxx.la
tests_libcxx_la_SOURCES = tests/callers/cxx.cpp
tests_libcxx_la_CXXFLAGS = $(AM_CXXFLAGS) $(OPENMP_CFLAGS) -std=c++11 -pedantic-errors -fno-exceptions
tests/callers/%-cxx.lo: override CXXFLAGS += -ffast-math
test_callers += tests/libcxx.la
test_cppflags += -DTESTS_HAVE_CXX
endif

check_PROGRAMS += tests/warpfold-test tests/warpfold-differential tests/warpfold-loader
TESTS += tests/warpfold-test

tests_warpfold_test_CPPFLAGS = $(test_cppflags)
tests_warpfold_test_CFLAGS = $(test_cflags)
tests_warpfold_test_LDFLAGS = $(test_ldflags)
tests_warpfold_test_DEPENDENCIES = tests/libharness.la $(test_callers) libwarpfold.la
tests_warpfold_test_LDADD = $(tests_warpfold_test_DEPENDENCIES) $(test_libs) -ldl -lm
EXTRA_tests_warpfold_test_DEPENDENCIES = tests/warpfold-loader$(EXEEXT)
tests_warpfold_test_SOURCES = \
	tests/main.c \
	tests/suites/accumulator.c \
	tests/suites/adder.c \
	tests/suites/batch.c \
	tests/suites/boundaries.c \
	tests/suites/checkpoint.c \
	tests/suites/decays.c \
	tests/suites/errors.c \
	tests/suites/examples.c \
	tests/suites/fields.c \
	tests/suites/fp_modes.c \
	tests/suites/harness.c \
	tests/suites/huge.c \
	tests/suites/keys.c \
	tests/suites/known_answers.c \
	tests/suites/lanes.c \
	tests/suites/limits.c \
	tests/suites/moments.c \
	tests/suites/passes.c \
	tests/suites/process.c \
	tests/suites/reduce.c \
	tests/suites/released.c \
	tests/suites/running.c \
	tests/suites/running.h \
	tests/suites/saved_sums.c \
	tests/suites/scan.c \
	tests/suites/settings.c \
	tests/suites/shapes.c \
	tests/suites/spreads.c \
	tests/suites/statistics.c \
	tests/suites/strands.c \
	tests/suites/suite.c \
	tests/suites/suite.h \
	tests/suites/sums.c \
	tests/suites/threads.c \
	tests/suites/typed.c \
	tests/suites/workload.c \
	tests/suites/workload.h

tests_warpfold_differential_SOURCES = tests/differential.c
tests_warpfold_differential_LDFLAGS = $(test_ldflags)
tests_warpfold_differential_DEPENDENCIES = tests/libharness.la libwarpfold.la
tests_warpfold_differential_LDADD = $(tests_warpfold_differential_DEPENDENCIES) $(test_libs) -lm

tests_warpfold_loader_SOURCES = tests/loader.c
tests_warpfold_loader_LDFLAGS = -no-install
tests_warpfold_loader_LDADD = -ldl

## make differential CASES=100000 SEED=7 BACKEND=cuda
CASES = 1000000
SEED = 1
BACKEND = cpu
differential: tests/warpfold-differential$(EXEEXT)
	tests/warpfold-differential$(EXEEXT) $(CASES) $(SEED) $(BACKEND)
endif
