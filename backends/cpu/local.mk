libwarpfold_la_SOURCES += \
	backends/cpu/backend.c \
	backends/cpu/call.h \
	backends/cpu/cells.c \
	backends/cpu/finisher.h \
	backends/cpu/fold.c \
	backends/cpu/fold.h \
	backends/cpu/fold_group.c \
	backends/cpu/fold_runs.c \
	backends/cpu/frame.c \
	backends/cpu/group.c \
	backends/cpu/group.h \
	backends/cpu/kernels.h \
	backends/cpu/output.c \
	backends/cpu/output.h \
	backends/cpu/output_lanes.c \
	backends/cpu/output_shared.c \
	backends/cpu/pairs.c \
	backends/cpu/panel.h \
	backends/cpu/picks.h \
	backends/cpu/reduce.c \
	backends/cpu/retry.c \
	backends/cpu/scan.c \
	backends/cpu/scan_bands.c \
	backends/cpu/scan_bands.h \
	backends/cpu/scan_lanes.c \
	backends/cpu/scan_lanes.h \
	backends/cpu/scan_segments.c \
	backends/cpu/scan_steps.c \
	backends/cpu/scanner.c \
	backends/cpu/scanner.h \
	backends/cpu/scatter.c \
	backends/cpu/segments.c \
	backends/cpu/slices.c \
	backends/cpu/stage.c \
	backends/cpu/stage.h \
	backends/cpu/statistic.c \
	backends/cpu/statistic.h \
	backends/cpu/team.c \
	backends/cpu/team.h

## Compiled once for each instruction set, through all.c.
EXTRA_DIST += $(wildcard $(srcdir)/backends/cpu/kernels/*.[ch])

noinst_LTLIBRARIES += backends/cpu/libgeneric.la
libwarpfold_la_LIBADD += backends/cpu/libgeneric.la
backends_cpu_libgeneric_la_SOURCES = backends/cpu/kernels/all.c
backends_cpu_libgeneric_la_CFLAGS = $(library_cflags) -DWF_ISA=generic

if X86_64
noinst_LTLIBRARIES += backends/cpu/libavx2.la backends/cpu/libavx512.la
libwarpfold_la_LIBADD += backends/cpu/libavx2.la backends/cpu/libavx512.la
backends_cpu_libavx2_la_SOURCES = backends/cpu/kernels/all.c
backends_cpu_libavx2_la_CFLAGS = $(library_cflags) -DWF_ISA=avx2 -DWF_AVX2 -mavx2 -mfma
backends_cpu_libavx512_la_SOURCES = backends/cpu/kernels/all.c
backends_cpu_libavx512_la_CFLAGS = $(library_cflags) -DWF_ISA=avx512 -DWF_AVX512 \
	-mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma
endif
