/* Making a tile of all the inputs, and leaving out what a mask or a NaN says to. */
#ifndef WF_KERNELS_FILTER_CUH
#define WF_KERNELS_FILTER_CUH

#include "backends/cuda/kernels/tile.cuh"
#include "backends/cuda/kernels/widen.cuh"

namespace wf {

template <typename Bits, typename Item>
WF_DEVICE bool is_nan([[maybe_unused]] const wf_recipe &r, [[maybe_unused]] Item item)
{
    if constexpr (sizeof(Bits) == 2)
        return (item & (WF_HALF_SIGN - 1u)) >
               (unsigned)(r.stored[WF_STORED_X] == WF_F16
                              ? wf_detail_infinity(wf_format_of(WF_F16))
                              : wf_detail_infinity(wf_format_of(WF_BF16)));
    else if constexpr (sizeof(Bits) > 2)
        return bit_cast<float_of<Bits>>(item) != bit_cast<float_of<Bits>>(item);
    else
        return false;
}

/* The compiler would rather compare and select. */
WF_DEVICE unsigned at_most_one(unsigned x)
{
#ifdef __CUDA_ARCH__
    asm("min.u32 %0, %0, 1;" : "+r"(x));
    return x;
#else
    return x != 0;
#endif
}

/* The positions at which a mask of bytes or of words is nonzero. The tests come after the branches
 * meet, which keeps the compiler from waiting for some loads before it starts others. */
template <int Size, typename Load>
WF_DEVICE unsigned load_mask(bool bytes, const char *at, int live, Load load)
{
    uint32_t item[Size] = {};
    unsigned kept = 0;
    if (bytes)
        load(item, uint8_t(), at, WF_OPERAND_MASK);
    else
        load(item, uint32_t(), at, WF_OPERAND_MASK);
    for_each_slot<Size>(live, [&](int k) { kept += at_most_one(item[k]) << k; });
    return kept;
}

/* The words are kept apart, or each narrow load would be waited for, to copy it into a pair. */
template <int Size, typename Load>
WF_DEVICE auto load_stored(const wf_problem &p, const char *at, int operand, Load load)
{
    stored_words<Size> words = {};
    if (p.bytes[operand] == 8) {
        uint64_t item[Size] = {};
        load(item, uint64_t(), at, operand);
#pragma unroll
        for (int k = 0; k < Size; k++)
            words.low[k] = (uint32_t)item[k], words.high[k] = (uint32_t)(item[k] >> 32);
    } else if (p.bytes[operand] == 4) {
        load(words.low, uint32_t(), at, operand);
    } else if (p.bytes[operand] == 2) {
        load(words.low, uint16_t(), at, operand);
    } else if (p.bytes[operand] == 1) {
        load(words.low, uint8_t(), at, operand);
    }
    return words;
}

/* Fills a tile with doubles, once all its loads have started, and returns the positions that a
 * mask keeps. */
template <bool Filters, int Size, typename Load>
WF_DEVICE unsigned load_widened(tile<uint64_t, 1, Size> *t, const wf_problem &p, const place &at,
                                Load load)
{
    const wf_type *stored = p.recipe.stored;
    unsigned kept = t->keep;
    const auto x = load_stored<Size>(p, at.x, WF_OPERAND_X, load);
    const auto y = load_stored<Size>(p, at.y, WF_OPERAND_Y, load);
    if (Filters && p.features & WF_HAS_MASK) {
        const uint64_t counts = UINT64_MAX >> (64 - 8 * (int)p.bytes[WF_OPERAND_MASK] +
                                               wf_is_float(stored[WF_STORED_MASK]));
        const auto mask = load_stored<Size>(p, at.mask, WF_OPERAND_MASK, load);
#pragma unroll
        for (int k = 0; k < Size; k++)
            kept &= mask.whole(k) & counts ? ~0u : ~(1u << k);
    }
    widen(t->x, x, stored[WF_STORED_X]);
    if (p.features & WF_HAS_Y)
        widen(t->y, y, stored[WF_STORED_Y]);
    return kept;
}

/* x if a bit is set. The compiler would rather spread the bit over a word, in more instructions. */
template <typename Bits>
WF_DEVICE Bits select_by(unsigned bit, Bits x, Bits other = 0)
{
#ifdef __CUDA_ARCH__
    if constexpr (sizeof x == 4)
        asm("{.reg .pred p; setp.ne.u32 p, %1, 0; selp.b32 %0, %0, %2, p;}"
            : "+r"(x)
            : "r"(bit), "r"(other));
    else if constexpr (sizeof x == 8)
        asm("{.reg .pred p; setp.ne.u32 p, %1, 0; selp.b64 %0, %0, %2, p;}"
            : "+l"(x)
            : "r"(bit), "l"(other));
    else
#endif
        x = bit ? x : other;
    return x;
}

/* The positions of a tile that are `there`, all before number `live`. If it has `strays`, its loads
 * also bring others. */
struct extent {
    unsigned there;
    int live;
    bool strays;
};

template <typename Reading>
WF_DEVICE bool is_widened(const wf_problem &p)
{
    return Reading::widens && (p.features & WF_HAS_CONVERSION || p.recipe.type != WF_F64);
}

WF_DEVICE bool has_component(const wf_recipe &r, int c)
{
    return c < 2 || c < (int)r.components;
}

/* It also takes any difference. */
template <typename Reading, typename Tile, typename Load>
WF_DEVICE void filter(Tile &t, const wf_launch &l, const place &at, extent e, Load load)
{
    using bits = typename Reading::bits;
    constexpr int components = Reading::components, size = Tile::size;
    const wf_problem &p = l.problem;
    const wf_recipe &r = p.recipe;
    if (!is_widened<Reading>(p) && p.features & WF_HAS_MASK)
        t.keep &= load_mask<size>((int)p.bytes[WF_OPERAND_MASK] == 1, at.mask, e.live, load);
    const auto skip_nans = [&](const auto *a, const auto *b) {
        if (p.features & WF_HAS_SKIP_NAN)
            t.for_each([&](int k) {
                if (is_nan<bits>(r, a[k]) | is_nan<bits>(r, b[k]))
                    t.keep &= ~(1u << k);
            });
    };
#pragma unroll
    for (int c = 0; c < components; c++) {
        auto *x = t.x + c * size;
        skip_nans(x, t.y + c * size);
        if constexpr (Reading::y == y_use::difference) {
            if (!(p.features & WF_HAS_DIFFERENCE) || !has_component(r, c))
                continue;
            bits y[size] = {};
            load(y, bits(), at.y + (c ? l.component_at[1][c] : 0), WF_OPERAND_Y);
            skip_nans(y, y);
            t.for_each([&](int k) {
                x[k] =
                    bit_cast<bits>(bit_cast<float_of<bits>>(x[k]) - bit_cast<float_of<bits>>(y[k]));
            });
        }
    }
    t.dropped = t.keep ^ e.there;
    if (Reading::needs_zeros && (size == quad_size || e.strays || t.keep != e.there))
        t.for_each([&](int k) {
#pragma unroll
            for (int j = k; j < components * size; j += size) {
                t.x[j] = select_by(t.keep & 1u << k, t.x[j]);
                if (Reading::y == y_use::operand)
                    t.y[j] = select_by(t.keep & 1u << k, t.y[j]);
            }
        });
}

/* load(item, type, base, operand) gives each position an item of that type. It may leave the
 * others as they are, which is zero. */
template <typename Reading, int Size, bool Filters, typename Load>
WF_DEVICE auto load_filtered(const wf_launch &l, const place &at, extent e, Load load)
{
    using bits = typename Reading::bits;
    constexpr int components = Reading::components;
    const wf_problem &p = l.problem;
    const auto load_component = [&](auto *item, bool y, int c) {
        if (has_component(p.recipe, c))
            load(item, bits(), (y ? at.y : at.x) + (c ? l.component_at[y][c] : 0),
                 y ? WF_OPERAND_Y : WF_OPERAND_X);
    };
    tile<bits, components, Size> t = {{}, {}, e.there, e.live, 0};
    if constexpr (Reading::widens)
        if (is_widened<Reading>(p))
            t.keep = load_widened<Filters>(&t, p, at, load);
#pragma unroll
    for (int c = 0; c < components && !is_widened<Reading>(p); c++) {
        load_component(t.x + c * Size, false, c);
        if (Reading::y == y_use::operand && (!Reading::widens || p.features & WF_HAS_Y))
            load_component(t.y + c * Size, true, c);
    }
    constexpr unsigned filters =
        Filters ? WF_FILTERS | (Reading::y == y_use::difference ? WF_HAS_DIFFERENCE : 0) : 0;
    if (!(p.features & (filters | Reading::maps)) && !(Reading::needs_zeros && e.strays))
        return t;
    if constexpr (Filters)
        filter<Reading>(t, l, at, e, load);
    if constexpr (Reading::maps != 0)
        if (p.features & Reading::maps)
            Reading::map(p.recipe, t);
    return t;
}

} // namespace wf

#endif
