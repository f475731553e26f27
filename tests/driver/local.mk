## A fake CUDA driver that runs the library's kernels on an emulated GPU, and the tests that use it.
## After `make fake-cuda`, any program picks it up through LD_LIBRARY_PATH=tests/driver.
## fake/control.h lists its settings.

fake_cuda_sources = $(wildcard $(srcdir)/tests/driver/emulator/*.c $(srcdir)/tests/driver/fake/*.c)
fake_cuda_headers = $(wildcard $(srcdir)/tests/driver/emulator/*.h $(srcdir)/tests/driver/fake/*.h)
emulated_kernels = $(patsubst %.cu,tests/driver/kernels/%.so,$(notdir $(cuda_kernels)))
fake_cuda = tests/driver/libcuda.so.1 $(emulated_kernels)
EXTRA_DIST += $(fake_cuda_sources) $(fake_cuda_headers)
CLEANFILES += $(fake_cuda) $(emulated_kernels:=.d)

.PHONY: fake-cuda
fake-cuda: $(fake_cuda)

## Both are built without the user's flags: sanitizers and shadow stacks cannot follow a fiber.
emulator_flags = -g -fPIC -shared -fcf-protection=none -fno-plt $(WARN_CFLAGS) $(STRICT_FP_CFLAGS) \
	$(AM_CPPFLAGS) -I. -I$(srcdir)

tests/driver/libcuda.so.1: $(fake_cuda_sources) $(fake_cuda_headers)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) -std=c11 -O2 $(emulator_flags) $(CUDA_CPPFLAGS) -pthread \
		-Wl,-soname,$(@F),-Bsymbolic-functions,-z,nodelete -o $@ $(fake_cuda_sources) -ldl

## A call before each load and store, which emulator/memory.h answers. No sanitizer is linked.
emulator_checks = -fsanitize=kernel-address \
	$(if $(findstring clang,$(shell $(CXX) --version)),$(emulator_clang_checks))
emulator_clang_checks = -mllvm -asan-instrumentation-with-call-threshold=0 \
	-mllvm -asan-stack=0 -mllvm -asan-globals=0

## For a debugger, EMULATOR_FLAGS=-O0. For speed, EMULATOR_FLAGS=-fno-sanitize=all.
emulator_compile = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(CXX) -std=gnu++17 -O1 $(emulator_flags) \
	$(emulator_checks) -fvisibility=hidden -fno-exceptions -fno-strict-aliasing \
	-Wno-unknown-pragmas $(EMULATOR_FLAGS) -include tests/driver/emulator/module.h \
	-MD -MP -MF $@.d -MT $@ -Wl,-Bsymbolic,-z,defs -o $@ -x c++ $< -x none tests/driver/libcuda.so.1

tests/driver/kernels/%.so: backends/cuda/kernels/%.cu | tests/driver/libcuda.so.1
	$(emulator_compile)

-include $(wildcard tests/driver/kernels/*.d)
