## Each kernels/NAME.cu is one module, embedded as the array wf_fatbin_NAME.
cuda_kernels = $(sort $(wildcard $(srcdir)/backends/cuda/kernels/*.cu))
cuda_fatbins = $(cuda_kernels:$(srcdir)/%.cu=%.fatbin)
EXTRA_DIST += $(cuda_kernels) $(wildcard $(srcdir)/backends/cuda/kernels/*h)

if HAVE_CUDA
libwarpfold_la_SOURCES += \
	backends/cuda/axes_launch.h \
	backends/cuda/backend.c \
	backends/cuda/driver.c \
	backends/cuda/driver.h \
	backends/cuda/gpus.c \
	backends/cuda/gpus.h \
	backends/cuda/kernels.c \
	backends/cuda/kernels.h \
	backends/cuda/stream.c \
	backends/cuda/stream.h \
	backends/cuda/launch.h \
	backends/cuda/memory.c \
	backends/cuda/memory.h \
	backends/cuda/reduce.c \
	backends/cuda/scan.c \
	backends/cuda/scan_launch.h \
	backends/cuda/scatter.c \
	backends/cuda/scatter_launch.h \
	backends/cuda/shape.h \
	backends/cuda/teams.c \
	backends/cuda/teams.h \
	backends/cuda/tuning.h \
	backends/cuda/turns.c \
	backends/cuda/turns.h \
	backends/cuda/variant.c \
	backends/cuda/variant.h
nodist_libwarpfold_la_SOURCES += backends/cuda/fatbins.c
else
libwarpfold_la_SOURCES += backends/cuda/absent.c
endif

## The assembler takes the files as they are. Link-time optimization would not see its symbols.
CLEANFILES += backends/cuda/fatbins.c
backends/cuda/%fatbins.lo: override CFLAGS += -fno-lto
backends/cuda/fatbins.c: $(cuda_fatbins)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for fatbin in $(cuda_fatbins); do \
		name=wf_fatbin_$$(basename $$fatbin .fatbin); \
		printf '__asm__("%s; %s; %s");\n' ".pushsection .rodata; .balign 16; .globl $$name" \
			".hidden $$name; $$name: .incbin \\\"$$fatbin\\\"" .popsection; \
	done >$@
