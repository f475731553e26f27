#include "tests/driver/emulator/fiber.h"

#include "tests/driver/emulator/emulator.h"

#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    STACK_BYTES = 33 * PAGE_BYTES, /* odd, so that the stacks spread over the cache's sets */
    STAGGER_BYTES = 320,           /* likewise within a page */
    SAVED_REGISTERS = 6
};

emu_range emu_stacks;

__asm__(".pushsection .text\n"
        ".globl fiber_switch\n"
        ".hidden fiber_switch\n"
        ".type fiber_switch, @function\n"
        "fiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".size fiber_switch, . - fiber_switch\n"
        ".popsection\n");

/* Stacks are opened on first use. The lowest page of each stays shut, to catch an overflow. */
static char *stack_top(unsigned slot)
{
    static char *stacks;
    static bool open[EMU_MAX_THREADS];
    if (!stacks) {
        emu_stacks.bytes = (size_t)EMU_MAX_THREADS * STACK_BYTES;
        stacks = mmap(NULL, emu_stacks.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        emu_stacks.start = (uintptr_t)stacks;
    }
    char *bottom = stacks + (size_t)slot * STACK_BYTES;
    if (!open[slot] &&
        mprotect(bottom + PAGE_BYTES, STACK_BYTES - PAGE_BYTES, PROT_READ | PROT_WRITE))
        emu_fail("no memory for a stack");
    open[slot] = true;
    return bottom + STACK_BYTES - slot * STAGGER_BYTES % PAGE_BYTES;
}

void *fiber_prepare(unsigned slot, void (*entry)(void))
{
    uintptr_t *top = (uintptr_t *)stack_top(slot);
    top[-1] = 0; /* entry's return address: it ends a backtrace, and aligns the stack as a call */
    top[-2] = (uintptr_t)entry;
    return top - 2 - SAVED_REGISTERS;
}
