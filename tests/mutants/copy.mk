# What scripts/mutate builds from its copy of the sources. It sets `root` and `build`.

# The baseline kernels stand in for the other instruction sets. Each is compiled by itself, so that a
# change to one is quick to try.
sources = $(filter-out %/all.c,$(wildcard core/*/*.c backends/*/*.c backends/cpu/kernels/*.c))
objects = $(sources:.c=.o)
other_sets = $(foreach isa,avx2 avx512,-Wl,--defsym=wf_kernels_$(isa)=wf_kernels_generic)
flags = -fPIC -ffp-contract=off -fno-math-errno -fno-strict-aliasing -fvisibility=hidden -MMD \
	-D_GNU_SOURCE -I. -Iinclude
CFLAGS = -std=c11 -O1 -fopenmp -DWF_CHECKED $(flags)

libwarpfold.so.0: $(objects)
	$(CC) -shared -fopenmp -o $@ $^ -lm $(other_sets)

internal: $(objects)
	$(CC) $(CFLAGS) -I$(root) -o $@ $(root)/tests/internal/*.c $(build)/tests/.libs/libharness.a $^ \
		-Wl,--wrap=wf_dispatch,--wrap=wf_fold_exact,--wrap=wf_band_scan_lines \
		$(shell pkg-config --libs check mpfr) -lm $(other_sets)

backends/cuda/absent.o: config.h
config.h:
	echo '#define WF_CUDA_ABSENT "a mutant"' >$@

ball: $(root)/tests/cxx/ball.cpp
	$(CXX) -std=c++17 -O2 $(flags) -I$(root) -o $@ $<

# The fake driver finds its kernels beside itself.
emulator: $(patsubst backends/cuda/%.cu,driver/%.so,$(wildcard backends/cuda/kernels/*.cu))
driver/libcuda.so.1:
	install -D $(build)/tests/driver/libcuda.so.1 $@
driver/%.so: backends/cuda/%.cu | driver/libcuda.so.1
	mkdir -p $(@D) && $(CXX) -std=gnu++17 -O1 -shared -fcf-protection=none -fno-exceptions $(flags) \
		-I$(root) -include tests/driver/emulator/module.h -Wl,-Bsymbolic -o $@ -x c++ $< \
		-x none driver/libcuda.so.1

-include $(sources:.c=.d) $(wildcard ball.d driver/kernels/*.d)
