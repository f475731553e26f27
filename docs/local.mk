## The code in the manual is compiled by a test.

EXTRA_DIST += README.md
TESTS += tests/programs/manual.sh
manual_flags = $(WARN_CFLAGS) $(OPENMP_CFLAGS)
AM_TESTS_ENVIRONMENT += export MANUAL_LDFLAGS='$(LDFLAGS)';
AM_TESTS_ENVIRONMENT += export MANUAL_C='$(CC) -std=c11 $(CFLAGS) $(manual_flags)';
if HAVE_CXX
AM_TESTS_ENVIRONMENT += export MANUAL_CPP='$(CXX) -std=c++11 $(CXXFLAGS) $(manual_flags)';
endif
if HAVE_CUDA
AM_TESTS_ENVIRONMENT += export MANUAL_CUDA='$(NVCC) -std=c++17 $(NVCC_WARN_FLAGS) $(NVCCFLAGS)';
endif
if HAVE_MPI
AM_TESTS_ENVIRONMENT += export MANUAL_MPI="$$MANUAL_C "'$(MPI_CFLAGS)';
endif
