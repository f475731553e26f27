## The benchmark.

EXTRA_DIST += tools/bench/user_kernel.cu
if HAVE_CUDA
nvcc_programs += tools/bench/user_kernel
tools/bench/user_kernel: nvcc_extra_flags = --extended-lambda
tools/bench/user_kernel: nvcc_extra_libs = -lcublas
endif

EXTRA_PROGRAMS += tools/bench/own_loops
CLEANFILES += tools/bench/own_loops
tools_bench_own_loops_SOURCES = tools/bench/own_loops.cpp tools/bench/fields.h
tools_bench_own_loops_CXXFLAGS = -std=c++17 $(AM_CXXFLAGS) $(OPENMP_CFLAGS)
tools_bench_own_loops_LDFLAGS = -no-install
tools_bench_own_loops_LDADD = libwarpfold.la

## make bench [BENCH_ARGS='gpu scan'] [CCCL_INCLUDE=the folder that holds a later cub/]
EXTRA_PROGRAMS += tools/bench/warpfold-bench
CLEANFILES += tools/bench/warpfold-bench
tools_bench_warpfold_bench_SOURCES = \
	tools/bench/cpu.cpp \
	tools/bench/cpu.h \
	tools/bench/cpu_peers.h \
	tools/bench/cpu_rows.cpp \
	tools/bench/data.h \
	tools/bench/halves.h \
	tools/bench/key_rows.cpp \
	tools/bench/key_rows.h \
	tools/bench/loops.cpp \
	tools/bench/machine.cpp \
	tools/bench/machine.h \
	tools/bench/main.cpp \
	tools/bench/openblas.cpp \
	tools/bench/rows.cpp \
	tools/bench/rows.h \
	tools/bench/simd_sum.cpp \
	tools/bench/table.cpp \
	tools/bench/table.h \
	tools/bench/types.h
tools_bench_warpfold_bench_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
tools_bench_warpfold_bench_CXXFLAGS = -std=c++17 $(AM_CXXFLAGS) $(OPENMP_CFLAGS)
tools_bench_warpfold_bench_LDFLAGS = -no-install
tools_bench_warpfold_bench_LDADD = libwarpfold.la -ldl
tools/bench/%loops.o tools/bench/%simd_sum.o: override CXXFLAGS += -O3

EXTRA_DIST += $(wildcard $(srcdir)/tools/bench/*.py) tools/bench/gpu.cu tools/bench/gpu_peers.cu \
	tools/bench/gpu_scatters.cu
if HAVE_CUDA
tools_bench_warpfold_bench_SOURCES += \
	tools/bench/gpu.h \
	tools/bench/gpu_peers.h \
	tools/bench/gpu_rows.cpp
tools_bench_warpfold_bench_LDADD += tools/bench/gpu.cu.o tools/bench/gpu_peers.cu.o \
	tools/bench/gpu_scatters.cu.o -L$(CUDA_LIBDIR) -lcublas -lcudart
tools_bench_warpfold_bench_LDFLAGS += -R$(CUDA_LIBDIR)
tools/bench/gpu_peers.cu.o tools/bench/gpu_scatters.cu.o: nvcc_extra_flags = \
	$(addprefix -I,$(CCCL_INCLUDE))
else
tools_bench_warpfold_bench_SOURCES += tools/bench/no_gpu.cpp
endif

## make bench [SWEEP_CXXFLAGS='-O3 -march=haswell']
SWEEP_CXXFLAGS = -O3 -march=native
EXTRA_PROGRAMS += tools/bench/warpfold-sweep
CLEANFILES += tools/bench/warpfold-sweep
tools_bench_warpfold_sweep_SOURCES = \
	tools/bench/sweep/fields.cpp \
	tools/bench/sweep/main.cpp \
	tools/bench/sweep/plain.cpp \
	tools/bench/sweep/sweep.h \
	tools/bench/table.cpp
tools_bench_warpfold_sweep_CXXFLAGS = -std=c++17 $(AM_CXXFLAGS) $(OPENMP_CFLAGS)
tools_bench_warpfold_sweep_LDFLAGS = -no-install
tools_bench_warpfold_sweep_LDADD = libwarpfold.la
tools/bench/sweep/%plain.o: override CXXFLAGS += $(SWEEP_CXXFLAGS) -g0

.PHONY: bench
bench: tools/bench/warpfold-bench tools/bench/warpfold-sweep tools/bench/own_loops \
		$(filter tools/bench/%,$(nvcc_programs))
	tools/bench/warpfold-bench $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,tools/bench/warpfold-sweep)
	$(if $(BENCH_ARGS),,tools/bench/own_loops)
	$(if $(BENCH_ARGS),,python3 $(srcdir)/tools/bench/axes.py .libs/libwarpfold.so)
if HAVE_CUDA
	$(if $(BENCH_ARGS),,if nvidia-smi -L >/dev/null 2>&1; then tools/bench/user_kernel && \
		python3 -B $(srcdir)/tools/bench/gpu_sweep.py .libs/libwarpfold.so; fi)
endif

## make bench-mpi [MPIRUN='mpirun -n 16']
.PHONY: bench-mpi
if HAVE_MPI
bench-mpi: tools/bench/warpfold-bench-mpi
	$(MPIRUN) tools/bench/warpfold-bench-mpi

check_PROGRAMS += tools/bench/warpfold-bench-mpi
tools_bench_warpfold_bench_mpi_SOURCES = tools/bench/mpi.c
tools_bench_warpfold_bench_mpi_CPPFLAGS = $(mpi_cppflags)
tools_bench_warpfold_bench_mpi_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tools_bench_warpfold_bench_mpi_DEPENDENCIES = $(mpi_libraries)
tools_bench_warpfold_bench_mpi_LDADD = $(mpi_libraries) $(MPI_LIBS) -lm
tools/bench/%-mpi.o: override CFLAGS += -O3
endif
