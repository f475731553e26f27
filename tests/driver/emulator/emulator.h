/* Runs CUDA kernels, compiled as host C++, on the calling thread. Each CUDA thread is a fiber, and
 * blocks run one after another in order. Whatever CUDA leaves undefined aborts or gives garbage. */
#ifndef TESTS_DRIVER_EMULATOR_H
#define TESTS_DRIVER_EMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    EMU_WARP_SIZE = 32,
    EMU_MAX_THREADS = 1024,
    EMU_MXCSR = 0x1f80, /* what kernels run under: to nearest, no traps, no flushing */
    EMU_GARBAGE = 0x5b  /* repeated, it is a large finite number of every type */
};

typedef struct emu_index {
    unsigned x, y, z;
} emu_index;

/* The place in a kernel's source that a complaint points to. */
typedef struct emu_site {
    const char *file;
    int line;
} emu_site;

typedef struct emu_range {
    uintptr_t start;
    size_t bytes;
} emu_range;

static inline bool emu_range_holds(emu_range range, uintptr_t address, size_t bytes)
{
    return address - range.start < range.bytes && bytes <= range.bytes - (address - range.start);
}

/* The running CUDA thread. */
typedef struct emu_position {
    emu_index thread, block, block_size, grid_size;
    unsigned lane;
} emu_position;

extern emu_position emu_now;

typedef struct emu_grid {
    const char *name;
    void (*thread_main)(const void *closure);
    const void *closure;
    emu_index grid_size, block_size;
    void *shared; /* filled with garbage before each block */
    size_t shared_bytes;
    bool reverse; /* start the last thread of a block first, to show the other half of the races */

    /* The range around an address outside the stacks and shared memory that the kernel may use. */
    emu_range (*reach)(uintptr_t address, bool write);
} emu_grid;

/* Returns when every thread has. One grid runs at a time in a process. */
void emu_run(const emu_grid *grid);

/* Prints the running thread's position and the complaint, then aborts. */
__attribute__((noreturn, format(printf, 1, 2))) void emu_fail(const char *format, ...);

typedef enum emu_collective { EMU_SHUFFLE, EMU_BALLOT, EMU_MATCH, EMU_SYNCWARP } emu_collective;

/* Waits for the lanes in `mask`. Gives the value of lane `source` (EMU_SHUFFLE), the lanes whose
 * value is nonzero (EMU_BALLOT) or the lanes whose value equals the caller's (EMU_MATCH). */
uint64_t emu_warp_meet(emu_collective kind, unsigned mask, uint64_t value, unsigned source,
                       emu_site site);

/* The lanes that reach this site before the warp has nothing else to run. */
unsigned emu_warp_active(emu_site site);

/* Waits for the whole block, and gives the number of threads whose vote is true. */
unsigned emu_block_meet(bool vote, emu_site site);

/* Lets the block's other threads run, for one that polls. */
void emu_yield(emu_site site);

/* The last two ranges that the grid read ([0]) and wrote ([1]), and its threads' stacks. */
extern emu_range emu_recent[2][2];
extern emu_range emu_stacks;

/* Aborts unless the running kernel may make this access, whose range then becomes recent. */
void emu_check_access(uintptr_t address, size_t bytes, bool write);

#ifdef __cplusplus
}
#endif

#endif
