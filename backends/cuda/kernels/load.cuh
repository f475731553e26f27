/* Loading one input's part of a tile, singly or in vectors. */
#ifndef WF_KERNELS_LOAD_CUH
#define WF_KERNELS_LOAD_CUH

#include "backends/cuda/kernels/tile.cuh"

namespace wf {

/* Loads the first `live` items, of which there is one at least, and steps after each. A whole tile
 * needs no predicates. */
template <int Size, typename Item, typename Load, typename Step>
WF_DEVICE void load_strided(Item *item, int live, Load load, Step step)
{
    const auto load_first = [&](int count) {
        for_each_slot<Size>(count, [&](int k) {
            if (!k || k < count)
                item[k] = load();
            step();
        });
    };
    if (Size > quad_size && live == Size)
        load_first(Size);
    else
        load_first(live);
}

/* The widest load that so many bytes fill. Elements of eight bytes must come as such, or they are
 * copied into pairs of registers, and the next input's loads wait for that. */
template <int Bytes, typename Element>
using word_of = std::conditional_t<
    Bytes >= WF_LOAD_BYTES, std::conditional_t<sizeof(Element) == 8, ulonglong2, uint4>,
    std::conditional_t<Bytes == 8, uint2, std::conditional_t<Bytes == 4, uint32_t, uint16_t>>>;

template <typename Reading>
constexpr int vector_width = WF_LOAD_BYTES / sizeof(typename Reading::bits);

/* The positions from an operand's element number i up to its next vector. */
template <typename Sink>
WF_DEVICE int unaligned(const wf_problem &p, int operand, const char *at, int64_t i)
{
    const uintptr_t element = Sink::widens ? (uintptr_t)at >> (__ffs((int)p.bytes[operand]) - 1)
                                           : (uintptr_t)at / sizeof(typename Sink::bits);
    return (int)(-(element + i) % vector_width<Sink>);
}

/* When a thread, or its neighbour, comes back for the rest of a sector. What leaves the first cache
 * early spares the spilled registers there, and what leaves the second spares results. */
enum class reuse { never, late, soon };

template <reuse Reuse, typename Word>
WF_DEVICE Word load_word(const Word *at)
{
#ifdef __CUDA_ARCH__
    if constexpr (Reuse == reuse::late && std::is_same<Word, ulonglong2>::value) {
        ulonglong2 v;
        asm volatile("ld.global.nc.L1::evict_first.v2.u64 {%0, %1}, [%2];"
                     : "=l"(v.x), "=l"(v.y)
                     : "l"(at));
        return v;
    } else if constexpr (Reuse == reuse::late && sizeof(Word) == sizeof(uint4)) {
        uint4 v;
        asm volatile("ld.global.nc.L1::evict_first.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                     : "l"(at));
        return v;
    } else
#endif
        return Reuse == reuse::soon ? __ldg(at) : __ldcs(at);
}

/* Fills `Size` items from vectors of `Width`, which start `lanes` vectors apart. Those from item
 * number `live` on are zeros. */
template <int Size, int Width, reuse Reuse, typename Item, typename Element>
WF_DEVICE void load_vectors(Item *item, const Element *first, int lanes, int live)
{
    using vector = several<Element, Width>;
    using word = word_of<sizeof(vector), Element>;
    constexpr int words = sizeof(vector) / sizeof(word);
#pragma unroll
    for (int k = 0; k < Size / Width; k++) {
        const word *from =
            (const word *)((const char *)first + (int64_t)lanes * (int)(k * sizeof(vector)));
        const auto v = bit_cast<vector>(make_several<words>(
            [&](int j) { return k * Width >= live ? word{} : load_word<Reuse>(from + j); }));
#pragma unroll
        for (int j = 0; j < Width; j++)
            item[k * Width + j] = v.of[j];
    }
}

} // namespace wf

#endif
