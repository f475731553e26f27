## The benchmark.

EXTRA_DIST += tools/bench/user_kernel.cu
if HAVE_CUDA
nvcc_programs += tools/bench/user_kernel
endif
