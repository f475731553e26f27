libwarpfold_la_SOURCES +=

## Compiled once for each instruction set.
cpu_kernel_sources =

noinst_LTLIBRARIES += backends/cpu/libgeneric.la
libwarpfold_la_LIBADD += backends/cpu/libgeneric.la
backends_cpu_libgeneric_la_SOURCES = $(cpu_kernel_sources)
backends_cpu_libgeneric_la_CFLAGS = $(library_cflags) -DWF_ISA=generic

if X86_64
noinst_LTLIBRARIES += backends/cpu/libavx2.la backends/cpu/libavx512.la
libwarpfold_la_LIBADD += backends/cpu/libavx2.la backends/cpu/libavx512.la
backends_cpu_libavx2_la_SOURCES = $(cpu_kernel_sources)
backends_cpu_libavx2_la_CFLAGS = $(library_cflags) -DWF_ISA=avx2 -mavx2 -mfma
backends_cpu_libavx512_la_SOURCES = $(cpu_kernel_sources)
backends_cpu_libavx512_la_CFLAGS = $(library_cflags) -DWF_ISA=avx512 \
	-mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma
endif
