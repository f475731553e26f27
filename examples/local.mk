## `make check` builds the examples. They are installed as source, with the manual.

nobase_dist_doc_DATA += \
	examples/any_backend.c \
	examples/cg.c \
	examples/cloud_in_cell.c \
	examples/cloud_in_cell.h \
	examples/cloud_in_cell_gpu.cu \
	examples/first_call.c \
	examples/from_python.py \
	examples/halo_and_mask.c \
	examples/must.h \
	examples/ocean.f90 \
	examples/streams_and_graphs.cu \
	examples/user_kernel.cu

check_PROGRAMS += examples/first_call examples/any_backend examples/halo_and_mask
examples_first_call_LDADD = libwarpfold.la
examples_any_backend_LDADD = libwarpfold.la
examples_halo_and_mask_LDADD = libwarpfold.la

if HAVE_CUDA
nvcc_check_programs += examples/cloud_in_cell_gpu examples/streams_and_graphs examples/user_kernel
endif

if HAVE_MPI_F08
check_SCRIPTS += examples/ocean
CLEANFILES += examples/ocean
examples/ocean: examples/ocean.f90 libwarpfold-fortran-mpi.la libwarpfold-fortran.la
	@$(MKDIR_P) $(@D)
	$(link_with_mpi_f08)
endif

if HAVE_MPI
check_PROGRAMS += examples/cg examples/cloud_in_cell
examples_cg_CPPFLAGS = $(mpi_cppflags)
examples_cg_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
examples_cg_DEPENDENCIES = $(mpi_libraries)
examples_cg_LDADD = $(mpi_libraries) $(MPI_LIBS) -lm
examples_cloud_in_cell_CPPFLAGS = $(mpi_cppflags)
examples_cloud_in_cell_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
examples_cloud_in_cell_DEPENDENCIES = $(mpi_libraries)
examples_cloud_in_cell_LDADD = $(mpi_libraries) $(MPI_LIBS)
endif
