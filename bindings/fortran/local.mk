## The Fortran module. Only wf_comm needs MPI, so it has a library of its own.

fortran_includes = \
	bindings/fortran/accumulators.inc \
	bindings/fortran/adders.inc \
	bindings/fortran/batch.inc \
	bindings/fortran/constants.inc \
	bindings/fortran/contexts.inc \
	bindings/fortran/general.inc \
	bindings/fortran/generic/across.inc \
	bindings/fortran/generic/along.inc \
	bindings/fortran/generic/forms.inc \
	bindings/fortran/generic/list.inc \
	bindings/fortran/generic/types.inc \
	bindings/fortran/generic/whole.inc \
	bindings/fortran/keys.inc \
	bindings/fortran/moments.inc \
	bindings/fortran/sums.inc
EXTRA_DIST += $(fortran_includes)

if HAVE_FORTRAN
## OpenMP is on so that the module file records the accumulator's reduction.
AM_FCFLAGS = $(FORTRAN_FLAGS) $(OPENMP_FCFLAGS)
fortran_module = bindings/fortran/warpfold.lo

lib_LTLIBRARIES += libwarpfold-fortran.la
libwarpfold_fortran_la_CFLAGS = $(library_cflags)
libwarpfold_fortran_la_LDFLAGS = $(library_ldflags)
libwarpfold_fortran_la_LIBADD = libwarpfold.la
libwarpfold_fortran_la_SOURCES = \
	bindings/fortran/array.c \
	bindings/fortran/array.h \
	bindings/fortran/batch.c \
	bindings/fortran/call.c \
	bindings/fortran/call.h \
	bindings/fortran/communicator.h \
	bindings/fortran/descriptor.c \
	bindings/fortran/descriptor.h \
	bindings/fortran/functions.c \
	bindings/fortran/functions.h \
	bindings/fortran/general.c \
	bindings/fortran/general.h \
	bindings/fortran/gfortran11.c \
	bindings/fortran/keys.c \
	bindings/fortran/keys.h \
	bindings/fortran/objects.c \
	bindings/fortran/reduction.c \
	bindings/fortran/reduction.h \
	bindings/fortran/samples.f90 \
	bindings/fortran/status.c \
	bindings/fortran/status.h \
	bindings/fortran/sums.c \
	bindings/fortran/warpfold.F90

## The module is thin wrappers, which take eight times as long to optimize as to compile, and have
## nothing to debug.
$(fortran_module): override FCFLAGS := $(filter-out -g,$(FCFLAGS)) -O0

## Module files are by-products, which the compiler leaves alone if they have not changed.
$(fortran_module): $(fortran_includes)
nodist_fmod_DATA = $(WARPFOLD_MOD)
$(WARPFOLD_MOD): $(fortran_module) ;
CLEANFILES += $(nodist_fmod_DATA)

if HAVE_FORTRAN_REDUCTIONS
libwarpfold_fortran_la_SOURCES += bindings/fortran/warpfold_openmp.f90
nodist_fmod_DATA += $(WARPFOLD_OPENMP_MOD)
$(WARPFOLD_OPENMP_MOD): bindings/fortran/warpfold_openmp.lo ;
bindings/fortran/warpfold_openmp.lo: $(fortran_module)
endif

if HAVE_MPI
lib_LTLIBRARIES += libwarpfold-fortran-mpi.la
libwarpfold_fortran_mpi_la_SOURCES = bindings/fortran/communicator.c
libwarpfold_fortran_mpi_la_CFLAGS = $(library_cflags) $(MPI_CFLAGS)
libwarpfold_fortran_mpi_la_LDFLAGS = $(library_ldflags)
libwarpfold_fortran_mpi_la_LIBADD = libwarpfold-fortran.la libwarpfold-mpi.la $(MPI_LIBS)

## The recipe of a program that uses mpi_f08.
link_with_mpi_f08 = $(AM_V_FCLD)$(LIBTOOL) $(AM_V_lt) --tag=FC --mode=link $(MPIFC) \
	$(AM_FCFLAGS) $(FCFLAGS) $(LDFLAGS) -no-install -o $@ $^
endif
endif
