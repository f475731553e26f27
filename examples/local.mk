## Examples.

EXTRA_DIST += examples/user_kernel.cu
if HAVE_CUDA
nvcc_check_programs += examples/user_kernel
endif
