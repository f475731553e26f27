/* A file of kernels, compiled for the emulator as a shared object. */
#ifndef TESTS_DRIVER_FAKE_MODULE_H
#define TESTS_DRIVER_FAKE_MODULE_H

#include "tests/driver/fake/state.h"

#pragma GCC visibility push(hidden)

typedef struct module {
    void *handle;
    emu_range image; /* its code and constants */
    size_t shared_bytes, parameter_bytes;
    void (*call)(void *kernel, const void *parameter);
    void (*touch_shared)(void);
} module;

/* The module in kernels/, beside the driver, that defines this kernel; or NULL. */
const module *module_defining(const char *kernel);

/* The calling thread's copy of the module's shared memory. */
void *module_shared(const module *m);

#pragma GCC visibility pop

#endif
