
EXTRA_DIST += examples/user_kernel.cu
if HAVE_CUDA
nvcc_check_programs += examples/user_kernel
endif
check_PROGRAMS += examples/first_call examples/any_backend examples/halo_and_mask
examples_first_call_LDADD = libwarpfold.la
examples_any_backend_LDADD = libwarpfold.la
examples_halo_and_mask_LDADD = libwarpfold.la
EXTRA_DIST += examples/must.h examples/from_python.py examples/streams_and_graphs.cu
if HAVE_CUDA
nvcc_check_programs += examples/streams_and_graphs
endif
TESTS += tests/programs/examples.sh
