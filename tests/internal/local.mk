## It links the library's objects, as --wrap does not reach into a shared library.

if HAVE_TEST_LIBS
check_PROGRAMS += tests/internal/suite
TESTS += tests/internal/suite
tests_internal_suite_SOURCES = \
	tests/internal/finishes.c \
	tests/internal/internal.h \
	tests/internal/main.c \
	tests/internal/paths.c \
	tests/internal/records.c \
	tests/internal/roughness.c \
	tests/internal/weighing.c
tests_internal_suite_CFLAGS = $(test_cflags) -fno-strict-aliasing
tests_internal_suite_LDFLAGS = $(test_ldflags) \
	-Wl,--wrap=wf_dispatch,--wrap=wf_fold_exact,--wrap=wf_band_scan_lines
tests_internal_suite_DEPENDENCIES = tests/libharness.la libwarpfold.la
tests_internal_suite_LDADD = tests/libharness.la $(libwarpfold_la_OBJECTS) \
	$(libwarpfold_la_LIBADD) $(test_libs) -lm
endif
