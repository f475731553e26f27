## Tests that start MPI ranks on this machine, and the example and benchmark that need MPI.

EXTRA_DIST += tests/mpi/cg.sh tests/mpi/launch.sh tests/mpi/ranks.sh

if HAVE_MPI
mpi_cppflags = $(AM_CPPFLAGS) $(MPI_CFLAGS)
mpi_libraries = libwarpfold-mpi.la libwarpfold.la
AM_TESTS_ENVIRONMENT += export MPIRUN='$(MPIRUN)';

check_PROGRAMS += examples/cg
TESTS += tests/mpi/cg.sh
examples_cg_CPPFLAGS = $(mpi_cppflags)
examples_cg_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
examples_cg_DEPENDENCIES = $(mpi_libraries)
examples_cg_LDADD = $(mpi_libraries) $(MPI_LIBS) -lm

check_PROGRAMS += tools/bench/warpfold-bench-mpi
tools_bench_warpfold_bench_mpi_SOURCES = tools/bench/mpi.c
tools_bench_warpfold_bench_mpi_CPPFLAGS = $(mpi_cppflags)
tools_bench_warpfold_bench_mpi_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tools_bench_warpfold_bench_mpi_DEPENDENCIES = $(mpi_libraries)
tools_bench_warpfold_bench_mpi_LDADD = $(mpi_libraries) $(MPI_LIBS) -lm
tools/bench/%-mpi.o: override CFLAGS += -O3

if HAVE_TEST_LIBS
check_PROGRAMS += tests/mpi/ranks
TESTS += tests/mpi/ranks.sh
tests_mpi_ranks_CPPFLAGS = $(mpi_cppflags)
tests_mpi_ranks_CFLAGS = $(test_cflags)
tests_mpi_ranks_LDFLAGS = $(test_ldflags)
tests_mpi_ranks_DEPENDENCIES = tests/libharness.la $(mpi_libraries)
tests_mpi_ranks_LDADD = $(tests_mpi_ranks_DEPENDENCIES) $(MPI_LIBS) $(test_libs) -lm
tests_mpi_ranks_SOURCES = \
	tests/mpi/calls.c \
	tests/mpi/errors.c \
	tests/mpi/main.c \
	tests/mpi/oracle.c \
	tests/mpi/ranks.h
endif
endif
