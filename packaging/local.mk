pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/warpfold.pc
if HAVE_MPI
pkgconfig_DATA += packaging/warpfold-mpi.pc
endif
if HAVE_FORTRAN
pkgconfig_DATA += packaging/warpfold-fortran.pc
endif

cmakedir = $(libdir)/cmake/warpfold
cmake_DATA = packaging/warpfold-config.cmake packaging/warpfold-config-version.cmake
