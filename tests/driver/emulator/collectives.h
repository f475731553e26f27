/* CUDA's shuffles, votes and barriers. Part of device.h. */
#ifndef TESTS_DRIVER_COLLECTIVES_H
#define TESTS_DRIVER_COLLECTIVES_H

template <class T>
static inline uint64_t emu_word(T value)
{
    static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8, "CUDA exchanges only scalars");
    uint64_t word = 0;
    memcpy(&word, &value, sizeof value);
    return word;
}

template <class T>
static inline T emu_shuffle(unsigned mask, T value, unsigned source, int width, emu_site site)
{
    if (width < 1 || width > warpSize || (width & (width - 1)))
        emu_fail("%s:%d: a shuffle's width is %d", site.file, site.line, width);
    const uint64_t word = emu_warp_meet(EMU_SHUFFLE, mask, emu_word(value), source, site);
    memcpy(&value, &word, sizeof value);
    return value;
}

template <class T>
static inline T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize, EMU_CALLER)
{
    return emu_shuffle(mask, value, (emu_now.lane & -width) | (lane & (width - 1)), width, site);
}

/* In these three the hardware reads five bits of the distance, and a lane whose source would lie
 * outside its group keeps its own value. */
template <class T>
static inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                               EMU_CALLER)
{
    const int self = emu_now.lane, source = self - (int)(delta % warpSize);
    return emu_shuffle(mask, value, source < (self & -width) ? self : source, width, site);
}

template <class T>
static inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                                 EMU_CALLER)
{
    const int self = emu_now.lane, source = self + (int)(delta % warpSize);
    return emu_shuffle(mask, value, source > (self | (width - 1)) ? self : source, width, site);
}

template <class T>
static inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize, EMU_CALLER)
{
    const int self = emu_now.lane, source = self ^ (flip & (warpSize - 1));
    return emu_shuffle(mask, value, source > (self | (width - 1)) ? self : source, width, site);
}

static inline unsigned __ballot_sync(unsigned mask, int vote, EMU_CALLER)
{
    return (unsigned)emu_warp_meet(EMU_BALLOT, mask, vote != 0, 0, site);
}

static inline int __any_sync(unsigned mask, int vote, EMU_CALLER)
{
    return __ballot_sync(mask, vote, site) != 0;
}

static inline int __all_sync(unsigned mask, int vote, EMU_CALLER)
{
    return __ballot_sync(mask, !vote, site) == 0;
}

template <class T>
static inline unsigned __match_any_sync(unsigned mask, T value, EMU_CALLER)
{
    return (unsigned)emu_warp_meet(EMU_MATCH, mask, emu_word(value), 0, site);
}

static inline unsigned __activemask(EMU_CALLER)
{
    return emu_warp_active(site);
}

static inline void __syncwarp(unsigned mask = ~0u, EMU_CALLER)
{
    emu_warp_meet(EMU_SYNCWARP, mask, 0, 0, site);
}

static inline void __syncthreads(EMU_CALLER)
{
    emu_block_meet(false, site);
}

static inline int __syncthreads_count(int vote, EMU_CALLER)
{
    return (int)emu_block_meet(vote, site);
}

static inline int __syncthreads_or(int vote, EMU_CALLER)
{
    return emu_block_meet(vote, site) != 0;
}

static inline int __syncthreads_and(int vote, EMU_CALLER)
{
    return emu_block_meet(!vote, site) == 0;
}

static inline void __nanosleep(unsigned, EMU_CALLER)
{
    emu_yield(site);
}

static inline void __trap(EMU_CALLER)
{
    emu_fail("%s:%d: trap", site.file, site.line);
}

#endif
