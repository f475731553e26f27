## The Fortran tests.

fortran_test_includes = tests/fortran/like_intrinsics.inc
EXTRA_DIST += $(fortran_test_includes) tests/fortran/constants.sh tests/fortran/programs.sh \
	tests/fortran/ranks.F90

if HAVE_FORTRAN
fortran_tests = tests/fortran/functions tests/fortran/general tests/fortran/keys \
	tests/fortran/layouts tests/fortran/memory tests/fortran/statistics
check_PROGRAMS += $(fortran_tests)
TESTS += $(fortran_tests) tests/fortran/constants.sh tests/fortran/programs.sh
check_LTLIBRARIES += tests/fortran/libtap.la
CLEANFILES += tap.mod TAP.mod

tests_fortran_libtap_la_SOURCES = tests/fortran/tap.f90 tests/fortran/same.c
tests_fortran_libtap_la_CFLAGS = $(AM_CFLAGS)
tests_fortran_libtap_la_LIBADD = libwarpfold-fortran.la libwarpfold.la
tests_fortran_functions_SOURCES = tests/fortran/functions.F90
tests_fortran_functions_LDADD = tests/fortran/libtap.la
tests_fortran_general_SOURCES = tests/fortran/general.F90
tests_fortran_general_LDADD = tests/fortran/libtap.la
tests_fortran_keys_SOURCES = tests/fortran/keys.f90
tests_fortran_keys_LDADD = tests/fortran/libtap.la
tests_fortran_layouts_SOURCES = tests/fortran/layouts.f90
tests_fortran_layouts_LDADD = tests/fortran/libtap.la
tests_fortran_memory_SOURCES = tests/fortran/memory.F90
tests_fortran_memory_LDADD = tests/fortran/libtap.la
tests_fortran_statistics_SOURCES = tests/fortran/statistics.f90
tests_fortran_statistics_LDADD = tests/fortran/libtap.la

## Automake does not follow `use`.
tests/fortran/tap.lo: $(fortran_module)
$(addsuffix .$(OBJEXT),$(fortran_tests)): tests/fortran/tap.lo $(fortran_test_includes)

## Checks join calls with .and., where a call that is dropped after a failure does no harm.
tests/fortran/%: private AM_FCFLAGS += \
	$(if $(filter -Wextra,$(FORTRAN_FLAGS)),-Wno-function-elimination)

if HAVE_FORTRAN_REDUCTIONS
tests/fortran/general.$(OBJEXT): private AM_FCFLAGS += -DHAS_REDUCTIONS
tests/fortran/general.$(OBJEXT): bindings/fortran/warpfold_openmp.lo
endif

if HAVE_MPI
check_PROGRAMS += tests/fortran/handles
tests_fortran_handles_SOURCES = tests/fortran/handles.f90 tests/fortran/mpi_from_c.c
tests_fortran_handles_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
tests_fortran_handles_LDADD = tests/fortran/libtap.la libwarpfold-fortran-mpi.la \
	libwarpfold-mpi.la $(MPI_LIBS)
tests/fortran/handles.$(OBJEXT): tests/fortran/tap.lo
endif

if HAVE_MPI_F08
check_SCRIPTS += tests/fortran/ranks
CLEANFILES += tests/fortran/ranks
tests/fortran/ranks: tests/fortran/ranks.F90 tests/fortran/libtap.la libwarpfold-fortran-mpi.la
	$(link_with_mpi_f08)
endif
endif
