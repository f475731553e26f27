/* CUDA's loads, stores, atomics and fences, and the check on every access. Part of device.h. */
#ifndef TESTS_DRIVER_MEMORY_H
#define TESTS_DRIVER_MEMORY_H

/* Not emu_range_holds: unless it were inlined, its own loads would come back to these hooks. */
#define EMU_HOLDS(range, address, bytes)                                                           \
    ((address) - (range).start < (range).bytes &&                                                  \
     (address) + (bytes) - (range).start <= (range).bytes)

EMU_UNCHECKED static inline void emu_access(uintptr_t address, size_t bytes, size_t alignment,
                                            bool write)
{
    if (address - emu_stacks.start < emu_stacks.bytes)
        return;
    if (address % alignment)
        emu_fail("misaligned access of %zu bytes at %#zx", bytes, address);
    if (!EMU_HOLDS(emu_recent[write][0], address, bytes) &&
        !EMU_HOLDS(emu_recent[write][1], address, bytes))
        emu_check_access(address, bytes, write);
}

/* Under -fsanitize=kernel-address the compiler calls these before each load and store. It uses the
 * 16-byte ones for pairs of 8-byte words too, so only the intrinsics ask for more alignment. */
#define EMU_HOOK(name, parameters, ...)                                                            \
    extern "C" EMU_UNCHECKED void __asan_##name parameters                                         \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
#define EMU_HOOKS(bytes, alignment)                                                                \
    EMU_HOOK(load##bytes##_noabort, (void *p), emu_access((uintptr_t)p, bytes, alignment, false))  \
    EMU_HOOK(store##bytes##_noabort, (void *p), emu_access((uintptr_t)p, bytes, alignment, true))
EMU_HOOKS(1, 1)
EMU_HOOKS(2, 2)
EMU_HOOKS(4, 4)
EMU_HOOKS(8, 8)
EMU_HOOKS(16, 8)
EMU_HOOK(loadN_noabort, (void *p, long bytes), emu_access((uintptr_t)p, bytes, 1, false))
EMU_HOOK(storeN_noabort, (void *p, long bytes), emu_access((uintptr_t)p, bytes, 1, true))
EMU_HOOK(handle_no_return, (), )
EMU_HOOK(before_dynamic_init, (const void *), )
EMU_HOOK(after_dynamic_init, (), )

template <class T>
static inline T *emu_aligned(T *address)
{
    if ((uintptr_t)address % alignof(T))
        emu_fail("misaligned access of %zu bytes at %p", sizeof(T), (const void *)address);
    return address;
}

template <class T>
static inline T emu_load(const T *address)
{
    return *emu_aligned(address);
}

/* std::decay_t keeps an argument out of the deduction, so that it converts as in CUDA. */
template <class T>
static inline void emu_store(T *address, std::decay_t<T> value)
{
    *emu_aligned(address) = value;
}

#define __ldg emu_load
#define __ldca emu_load
#define __ldcg emu_load
#define __ldcs emu_load
#define __ldcv emu_load
#define __stcg emu_store
#define __stcs emu_store
#define __stwt emu_store

/* A fiber is never preempted, so a plain update is atomic. */
#define EMU_ATOMIC(name, updated)                                                                  \
    template <class T>                                                                             \
    static inline T name(T *address, std::decay_t<T> value)                                        \
    {                                                                                              \
        const T old = *address;                                                                    \
        *address = (updated);                                                                      \
        return old;                                                                                \
    }
EMU_ATOMIC(atomicAdd, old + value)
EMU_ATOMIC(atomicSub, old - value)
EMU_ATOMIC(atomicExch, value)
EMU_ATOMIC(atomicMin, min(old, value))
EMU_ATOMIC(atomicMax, max(old, value))
EMU_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
EMU_ATOMIC(atomicAnd, (old & value))
EMU_ATOMIC(atomicOr, old | value)
EMU_ATOMIC(atomicXor, old ^ value)

template <class T>
static inline T atomicCAS(T *address, std::decay_t<T> expected, std::decay_t<T> value)
{
    return atomicExch(address, *address == expected ? value : *address);
}

static inline void __threadfence()
{
    __asm__ volatile("" ::: "memory");
}

#define __threadfence_block __threadfence
#define __threadfence_system __threadfence

#endif
