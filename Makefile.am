## One makefile for the whole tree (GNU make). Each folder's local.mk adds to the variables below
## with +=, and names files from the root.
##
## Conditionals   HAVE_CUDA HAVE_MPI HAVE_FORTRAN HAVE_FORTRAN_REDUCTIONS HAVE_MPI_F08 HAVE_CXX
##                X86_64 HAVE_TEST_LIBS (Check and MPFR)
## From configure NVCC NVCC_GENCODE CUDA_CPPFLAGS CUDA_LIBDIR; MPI_CFLAGS MPI_LIBS MPIRUN MPIFC; FC
##                fmoddir; OPENMP_CFLAGS; TEST_CFLAGS TEST_LIBS (Check and MPFR)
## Libraries      compile with $(library_cflags) and link with $(library_ldflags). A target's own
##                _CFLAGS or _CPPFLAGS replace the AM_ ones, so they should include them.
## Tests          everything in TESTS prints TAP; a name that ends in .sh is run by bash. They see
##                $top_srcdir and $top_builddir. `make check-programs` builds them and runs nothing.
## CUDA programs  under HAVE_CUDA, `nvcc_check_programs += dir/name` has `make check` build
##                dir/name.cu with nvcc against the uninstalled library; nvcc_programs are built
##                only when asked for. Add the source to EXTRA_DIST, outside the conditional. Extras:
##                    dir/name: dir/other.cu.o dir/plain.o
##                    dir/name: nvcc_extra_flags = --use_fast_math
##                    dir/name: nvcc_extra_libs = -lcublas

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=c11 $(WARN_CFLAGS) $(STRICT_FP_CFLAGS)
AM_CXXFLAGS = $(WARN_CFLAGS)

## A switch that forgets a type is an error in every build: see core/base/types.h.
## Panels and lanes are untyped memory, read as elements or as their bits.
library_cflags = $(AM_CFLAGS) -Werror=switch -fno-strict-aliasing -fvisibility=hidden -pthread
## nodelete: unloading a library whose OpenMP workers are alive crashes.
## -O2: it cancels an -Ofast given to make, which would link in code that sets flush-to-zero.
library_ldflags = -version-info $(ABI_VERSION) -Wl,-z,nodelete -O2

## In the libraries, strict arithmetic has the last word, even over `make CFLAGS=...`.
core/%.lo backends/%.lo bindings/%.lo: override CFLAGS += $(STRICT_FP_CFLAGS)
## For compiling only: Libtool would pass it on to the Fortran compiler, whose OpenMP may be another.
core/%.lo backends/%.lo: override CFLAGS += $(OPENMP_CFLAGS)
backends/%.lo: override CFLAGS += $(BACKEND_DEBUG_CFLAGS)

## Each file is compiled once: the static library takes the shared library's objects.
%.lo: AM_LIBTOOLFLAGS = --tag=disable-static

lib_LTLIBRARIES = libwarpfold.la
libwarpfold_la_SOURCES =
nodist_libwarpfold_la_SOURCES =
libwarpfold_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
libwarpfold_la_CFLAGS = $(library_cflags)
libwarpfold_la_LDFLAGS = $(library_ldflags)
libwarpfold_la_LIBADD = $(OPENMP_LIBS) -ldl -lm

include_HEADERS = include/warpfold.h include/warpfold.hpp
pkginclude_HEADERS = \
	include/warpfold/accumulator.cuh \
	include/warpfold/accumulator.h \
	include/warpfold/adder.h \
	include/warpfold/base.h \
	include/warpfold/block.cuh \
	include/warpfold/cells.h \
	include/warpfold/context.h \
	include/warpfold/device.cuh \
	include/warpfold/digits.h \
	include/warpfold/exact_sum.hpp \
	include/warpfold/general.h \
	include/warpfold/loop.cuh \
	include/warpfold/loop.h \
	include/warpfold/loop.hpp \
	include/warpfold/moments.h \
	include/warpfold/range.hpp \
	include/warpfold/rounding.h \
	include/warpfold/shuffle.cuh \
	include/warpfold/sums.cuh \
	include/warpfold/sums.h \
	include/warpfold/superaccumulator.cuh \
	include/warpfold/thread.cuh \
	include/warpfold/typed.h \
	include/warpfold/warp.cuh

bin_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
noinst_HEADERS =
dist_man_MANS =
nobase_dist_doc_DATA =
check_PROGRAMS =
check_LTLIBRARIES =
check_SCRIPTS = $(nvcc_check_programs)
nvcc_programs =
nvcc_check_programs =
TESTS =
BUILT_SOURCES =
CLEANFILES =
## Never name a folder that also holds built files: they would be packed with it.
EXTRA_DIST = scripts

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)';
## LLVM's OpenMP runtime would overwrite the floating-point modes that a test gives the workers.
AM_TESTS_ENVIRONMENT += export KMP_INHERIT_FP_CONTROL=false;

.PHONY: check-programs
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_LTLIBRARIES) $(check_PROGRAMS) $(check_SCRIPTS)

include m4/nvcc.mk
include core/local.mk
include backends/cpu/local.mk
include backends/cuda/local.mk
include bindings/mpi/local.mk
include bindings/fortran/local.mk
include bindings/python/local.mk
include packaging/local.mk
include tools/local.mk
include tools/bench/local.mk
include examples/local.mk
include docs/local.mk
include tests/local.mk
include tests/internal/local.mk
include tests/cxx/local.mk
include tests/driver/local.mk
include tests/gpu/local.mk
include tests/mpi/local.mk
include tests/fortran/local.mk
include tests/programs/local.mk
