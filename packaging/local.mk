pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/warpfold.pc
if HAVE_MPI
pkgconfig_DATA += packaging/warpfold-mpi.pc
endif
if HAVE_FORTRAN
pkgconfig_DATA += packaging/warpfold-fortran.pc
if HAVE_MPI
pkgconfig_DATA += packaging/warpfold-fortran-mpi.pc
endif
endif

cmakedir = $(libdir)/cmake/warpfold
cmake_DATA = packaging/warpfold-config.cmake packaging/warpfold-config-version.cmake

EXTRA_DIST += packaging/abi tests/install
installcheck-local:
	CC='$(CC)' CXX='$(filter-out no,$(CXX))' FC='$(filter-out no,$(FC))' NVCC='$(NVCC)' \
		MPIFC='$(MPIFC)' $(srcdir)/tests/install/run '$(libdir)' '$(bindir)'
