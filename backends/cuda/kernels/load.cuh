/* Loading tiles, and leaving out what a mask or a NaN says to. */
#ifndef WF_KERNELS_LOAD_CUH
#define WF_KERNELS_LOAD_CUH

#include "backends/cuda/kernels/tile.cuh"
#include "backends/cuda/kernels/widen.cuh"

namespace wf {

template <int Size, typename Bits>
WF_DEVICE unsigned find_nans(const wf_recipe &r, const Bits *item)
{
    unsigned found = 0;
    if constexpr (sizeof(Bits) == 2) {
        const auto infinity =
            (unsigned)(r.stored[WF_STORED_X] == WF_F16 ? wf_detail_infinity(wf_format_of(WF_F16))
                                                       : wf_detail_infinity(wf_format_of(WF_BF16)));
#pragma unroll
        for (int k = 0; k < Size; k++)
            found |= (item[k] & (WF_HALF_SIGN - 1u)) > infinity ? 1u << k : 0;
    } else if constexpr (sizeof(Bits) > 2) {
#pragma unroll
        for (int k = 0; k < Size; k++) {
            const auto x = bit_cast<float_of<Bits>>(item[k]);
            found |= x != x ? 1u << k : 0;
        }
    }
    return found;
}

/* The positions at which a mask of bytes or of words is nonzero. The tests come after the branches
 * meet, which keeps the compiler from waiting for some loads before it starts others. */
template <int Size, typename Load>
WF_DEVICE unsigned load_mask(bool bytes, const char *at, Load load)
{
    uint32_t item[Size];
    unsigned kept = 0;
    if (bytes)
        load(item, uint8_t(), at, WF_OPERAND_MASK);
    else
        load(item, uint32_t(), at, WF_OPERAND_MASK);
#pragma unroll
    for (int k = 0; k < Size; k++)
        kept |= min(item[k], 1u) << k;
    return kept;
}

template <int Size, typename Load>
WF_DEVICE void load_stored(uint64_t (&item)[Size], const wf_problem &p, const char *at, int operand,
                           Load load)
{
    if (p.bytes[operand] == 8)
        load(item, uint64_t(), at, operand);
    else if (p.bytes[operand] == 4)
        load(item, uint32_t(), at, operand);
    else if (p.bytes[operand] == 2)
        load(item, uint16_t(), at, operand);
    else if (p.bytes[operand] == 1)
        load(item, uint8_t(), at, operand);
}

/* Fills a tile with doubles, once all its loads have started, and returns the positions that a
 * mask keeps. */
template <bool Filters, int Size, typename Load>
WF_DEVICE unsigned load_widened(tile<uint64_t, 1, Size> *t, const wf_problem &p, const place &at,
                                Load load)
{
    const wf_type *stored = p.recipe.stored;
    unsigned kept = t->keep;
    load_stored(t->x, p, at.x, WF_OPERAND_X, load);
    load_stored(t->y, p, at.y, WF_OPERAND_Y, load);
    if (Filters && p.features & WF_HAS_MASK) {
        const uint64_t counts = UINT64_MAX >> (64 - 8 * (int)p.bytes[WF_OPERAND_MASK] +
                                               wf_is_float(stored[WF_STORED_MASK]));
        uint64_t item[Size] = {};
        load_stored(item, p, at.mask, WF_OPERAND_MASK, load);
#pragma unroll
        for (int k = 0; k < Size; k++)
            kept &= item[k] & counts ? ~0u : ~(1u << k);
    }
    widen(t->x, stored[WF_STORED_X]);
    if (p.features & WF_HAS_Y)
        widen(t->y, stored[WF_STORED_Y]);
    return kept;
}

/* A tile of the positions that are `there`. load(item, type, base, operand) gives each an item of
 * that type, and the others zeros. If the filters leave any out, drop(those) is called. */
template <typename Reading, int Size, bool Filters = true, typename Load, typename Drop>
WF_DEVICE auto load_filtered(const wf_launch &l, const place &at, unsigned there, Load load,
                             Drop drop)
{
    using bits = typename Reading::bits;
    constexpr int components = Reading::components;
    const wf_problem &p = l.problem;
    const auto load_component = [&](bits *item, bool y, int c) {
        if (c < 2 || c < p.recipe.components)
            load(item, bits(), (y ? at.y : at.x) + (c ? l.component_at[y][c] : 0),
                 y ? WF_OPERAND_Y : WF_OPERAND_X);
    };
    tile<bits, components, Size> t = {};
    unsigned keep = t.keep = there;
    if constexpr (Reading::widens)
        keep = load_widened<Filters>(&t, p, at, load);
#pragma unroll
    for (int c = 0; c < components && !Reading::widens; c++) {
        load_component(t.x + c * Size, false, c);
        if (Reading::y == y_use::operand)
            load_component(t.y + c * Size, true, c);
    }
    if (!Filters ||
        !(p.features & (WF_FILTERS | (Reading::y == y_use::difference ? WF_HAS_DIFFERENCE : 0))))
        return t;

    if (!Reading::widens && p.features & WF_HAS_MASK)
        keep = load_mask<Size>(p.bytes[WF_OPERAND_MASK] == 1, at.mask, load);
#pragma unroll
    for (int c = 0; c < components; c++) {
        bits *x = t.x + c * Size;
        if (p.recipe.skip_nan)
            keep &= ~(find_nans<Size>(p.recipe, x) | find_nans<Size>(p.recipe, t.y + c * Size));
        if constexpr (Reading::y == y_use::difference) {
            if (!p.recipe.difference || (c >= 2 && c >= p.recipe.components))
                continue;
            bits y[Size];
            load_component(y, true, c);
            if (p.recipe.skip_nan)
                keep &= ~find_nans<Size>(p.recipe, y);
#pragma unroll
            for (int k = 0; k < Size; k++)
                x[k] =
                    bit_cast<bits>(bit_cast<float_of<bits>>(x[k]) - bit_cast<float_of<bits>>(y[k]));
        }
    }
    if (keep == there)
        return t;
    drop(keep ^ there);
    t.keep = keep;
#pragma unroll
    for (int k = 0; k < components * Size; k++) {
        t.x[k] = keep & 1u << k % Size ? t.x[k] : 0;
        t.y[k] = keep & 1u << k % Size ? t.y[k] : 0;
    }
    return t;
}

/* Loads the first inside[q] positions, or all `Each`, of some strands. Those of a strand lie
 * `lanes` apart along dim[0], and the first is offset(q, operand) bytes from `at`. The first
 * `skipped` are left out. What the filters leave out comes off kept[q].
 *
 * A lone strand's data is first to leave the caches, which spares spilled registers and results.
 * Several strands are short, and come back for the rest of their sectors. */
template <typename Reading, int Each, bool Filters = true, int Strands, typename Offset,
          typename Count>
WF_DEVICE auto load_tile(const wf_launch &l, const place &at, Offset offset, int lanes,
                         const int (&inside)[Strands], Count *kept, int skipped = 0)
{
    unsigned there = 0;
#pragma unroll
    for (int q = 0; q < Strands; q++)
        there |= (low_bits(inside[q], Each) & ~low_bits(skipped, Each)) << q * Each;
    const auto load = [&](auto *item, auto type, const char *base, int operand) {
        const int64_t step = l.problem.dim[0].stride[operand] * lanes;
#pragma unroll
        for (int q = 0; q < Strands; q++) {
            const char *next = base + offset(q, operand);
#pragma unroll
            for (int k = 0; k < Each; k++, next += step) {
                const auto *from = reinterpret_cast<const decltype(type) *>(next);
                const bool wanted = k >= skipped && k < inside[q];
                item[q * Each + k] = !wanted ? 0 : Strands == 1 ? __ldcs(from) : __ldg(from);
            }
        }
    };
    return load_filtered<Reading, Strands * Each, Filters>(l, at, there, load, [&](unsigned lost) {
#pragma unroll
        for (int q = 0; q < Strands; q++)
            kept[q] -= __popc(lost & low_bits(Each, Each) << q * Each);
    });
}

/* The widest load that so many bytes fill. */
template <int Bytes>
using word_of = std::conditional_t<
    Bytes >= WF_LOAD_BYTES, uint4,
    std::conditional_t<Bytes == 8, uint2, std::conditional_t<Bytes == 4, uint32_t, uint16_t>>>;

/* Loads the first `inside` of a tile's vectors. They have `Width` positions, start `lanes` vectors
 * apart from position `first` on, and are aligned in every input. */
template <typename Reading, int Size, int Width, bool Filters>
WF_DEVICE auto load_vectors(const wf_launch &l, const place &at, int64_t first, int lanes,
                            int inside)
{
    const auto load = [&](auto *item, auto type, const char *base, int) {
        using vector = several<decltype(type), Width>;
        using word = word_of<sizeof(vector)>;
        constexpr int words = sizeof(vector) / sizeof(word);
        const word *from = reinterpret_cast<const word *>(base + first * (int64_t)sizeof type);
#pragma unroll
        for (int k = 0; k < Size / Width; k++, from += (int64_t)lanes * words) {
            const auto v = bit_cast<vector>(
                make_several<words>([&](int j) { return k < inside ? __ldcs(from + j) : word{}; }));
#pragma unroll
            for (int j = 0; j < Width; j++)
                item[k * Width + j] = v.of[j];
        }
    };
    return load_filtered<Reading, Size, Filters>(l, at, low_bits(inside * Width, Size), load,
                                                 [](unsigned) {});
}

} // namespace wf

#endif
