/* CUDA C++ for a host compiler: include this ahead of a .cu file. */
#ifndef TESTS_DRIVER_DEVICE_H
#define TESTS_DRIVER_DEVICE_H

#include "tests/driver/emulator/emulator.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <type_traits>

/* libstdc++ spells an attribute __noinline__, so its headers come before the macro of that name. */
#include <utility>

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

/* So the module's thread-local block is its shared memory, and the launcher can find it. */
#define __shared__ thread_local

#define EMU_CALLER emu_site site = {__builtin_FILE(), __builtin_LINE()}

/* The emulator's own code needs no access checks. */
#define EMU_UNCHECKED __attribute__((no_sanitize("kernel-address")))

static constexpr int warpSize = EMU_WARP_SIZE;
static const emu_index &threadIdx = emu_now.thread;
static const emu_index &blockIdx = emu_now.block;
static const emu_index &blockDim = emu_now.block_size;
static const emu_index &gridDim = emu_now.grid_size;

#define EMU_PAIR(name, T)                                                                          \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    static inline name##2 make_##name##2(T x, T y)                                                 \
    {                                                                                              \
        return {x, y};                                                                             \
    }
#define EMU_QUAD(name, T)                                                                          \
    struct alignas(4 * sizeof(T)) name##4                                                          \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    static inline name##4 make_##name##4(T x, T y, T z, T w)                                       \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }
EMU_PAIR(int, int)
EMU_PAIR(uint, unsigned)
EMU_PAIR(float, float)
EMU_PAIR(longlong, long long)
EMU_PAIR(ulonglong, unsigned long long)
EMU_PAIR(double, double)
EMU_QUAD(uchar, unsigned char)
EMU_QUAD(int, int)
EMU_QUAD(uint, unsigned)
EMU_QUAD(float, float)

#include "tests/driver/emulator/arithmetic.h"
#include "tests/driver/emulator/collectives.h"
#include "tests/driver/emulator/memory.h"

#endif
