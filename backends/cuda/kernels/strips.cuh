/* Reading the strips of a scatter (core/problem/strip.h). */
#ifndef WF_KERNELS_STRIPS_CUH
#define WF_KERNELS_STRIPS_CUH

#include "backends/cuda/kernels/kernel.cuh"
#include "core/problem/cell.h"

namespace wf {

/* Finds the bins of keys, and remembers the greatest that may be past them all. */
struct binner {
    uint64_t greatest = 0;

    WF_DEVICE void note(const wf_problem &p, uint64_t key)
    {
        greatest = max(greatest, wf_is_signed(p.scatter.key_type) && key & WF_SIGN_BIT ? 0 : key);
    }

    WF_DEVICE int64_t offset_of(const wf_problem &p, uint64_t key)
    {
        const int64_t offset = wf_bin_offset(&p, key);
        if (offset < 0)
            note(p, key);
        return offset;
    }

    WF_DEVICE void report(const wf_problem &p) const
    {
        if (greatest >= p.scatter.end_key)
            atomicMax(detail::atomic_word(&p.scatter.table->bad_key), greatest);
    }
};

struct position {
    const wf_row *row;
    int i;
};

/* For any problem: calls take(offset, position) for each position that is kept and has a bin, with
 * its offset in the operand Target: the cells, or running sums that each take one position. */
template <int Target, typename Take>
WF_DEVICE void read_positions(const wf_launch &l, int64_t number, binner &bins, Take take)
{
    const wf_problem &p = l.problem;
    const wf_strip s = wf_strip_at(&p, &l.scatter.walk, number, WF_ALL_STRIDED);
    wf_row row;
    wf_row_in_strip(&row, &p, &l.scatter.walk, &s, 0);
    const char *keys = row.at[WF_OPERAND_KEYS];
#pragma unroll 1
    for (int i = 0; i < s.length; i++) {
        const uint64_t key =
            keys ? wf_load_integer(keys + i * p.dim[0].stride[WF_OPERAND_KEYS], p.scatter.key_type)
                 : 0;
        const int64_t offset = wf_element_is_kept(&p, &row, i) ? bins.offset_of(p, key) : -1;
        if (offset >= 0)
            take(s.offset[Target] + offset, position{&row, i});
    }
}

/* Part of a strip. Elements past its end are zeros. */
struct batch {
    const wf_problem &p;
    const wf_strip &strip;
    int first;

    template <typename T>
    WF_DEVICE several<T, WF_BATCH> load(int operand) const
    {
        using word = std::conditional_t < sizeof(T) * WF_BATCH<WF_LOAD_BYTES, uint2, uint4>;
        const int64_t stride = p.dim[0].stride[operand];
        const char *at = p.base[operand] + strip.offset[operand] + first * stride;
        if (strip.length - first < WF_BATCH || stride != sizeof(T) || (uintptr_t)at % sizeof(word))
            return make_several<WF_BATCH>([&](int k) {
                return first + k < strip.length ? *(const T *)(at + k * stride) : T(0);
            });
        const auto words = make_several<sizeof(T) * WF_BATCH / sizeof(word)>(
            [&](int k) { return __ldcs((const word *)at + k); });
        several<T, WF_BATCH> all;
        memcpy(&all, &words, sizeof all);
        return all;
    }

    template <typename T>
    WF_DEVICE several<uint64_t, WF_BATCH> load_widened(int operand, bool is_signed) const
    {
        const auto narrow = load<T>(operand);
        return make_several<WF_BATCH>([&](int k) -> uint64_t {
            return is_signed ? (uint64_t)(int64_t)(std::make_signed_t<T>)narrow.of[k]
                             : narrow.of[k];
        });
    }

    WF_DEVICE several<uint64_t, WF_BATCH> keys() const
    {
        const bool is_signed = wf_is_signed(p.scatter.key_type);
        switch (p.bytes[WF_OPERAND_KEYS]) {
        case 1:
            return load_widened<uint8_t>(WF_OPERAND_KEYS, is_signed);
        case 2:
            return load_widened<uint16_t>(WF_OPERAND_KEYS, is_signed);
        case 4:
            return load_widened<uint32_t>(WF_OPERAND_KEYS, is_signed);
        case 8:
            return load<uint64_t>(WF_OPERAND_KEYS);
        default:
            return {};
        }
    }

    template <typename T>
    WF_DEVICE unsigned mask_bits() const
    {
        const auto mask = load<T>(WF_OPERAND_MASK);
        unsigned bits = 0;
#pragma unroll
        for (int k = 0; k < WF_BATCH; k++)
            bits |= (unsigned)(mask.of[k] != 0) << k;
        return bits;
    }

    /* A bit for each position that is there and passes the mask. */
    WF_DEVICE unsigned kept() const
    {
        if (p.bytes[WF_OPERAND_MASK])
            return p.bytes[WF_OPERAND_MASK] == 1 ? mask_bits<uint8_t>() : mask_bits<uint32_t>();
        return (1u << max(0, min(strip.length - first, (int)WF_BATCH))) - 1;
    }
};

/* The terms of a batch, and the indices of their cells: zero and -1 where there is none. */
template <typename T>
struct binned_values {
    several<T, WF_BATCH> x;
    several<int, WF_BATCH> index;

    /* For scalars whose terms are their values, and no more than WF_MOST_INT_CELLS cells. */
    WF_DEVICE binned_values(const batch &b, binner &bins) : x(b.load<T>(WF_OPERAND_X))
    {
        const wf_problem &p = b.p;
        const wf_dim &dim = p.dim[p.reduced];
        const auto keys = b.keys();
        const auto cells = [](int64_t bytes) { return (int)((uint64_t)bytes / sizeof(wf_cell)); };
        const int first = cells(b.strip.offset[WF_OPERAND_CELLS]);
        const int step = cells(dim.stride[WF_OPERAND_CELLS]);
        const unsigned kept = b.kept();
        bool all_kept = kept == (1u << WF_BATCH) - 1 && !p.recipe.skip_nan;
#pragma unroll
        for (int k = 0; k < WF_BATCH; k++) {
            const uint64_t bin = keys.of[k] - p.scatter.first_key;
            const bool has_bin = bin < (uint64_t)dim.extent;
            all_kept &= has_bin;
            index.of[k] = has_bin ? first + (int)bin * step : -1;
            x.of[k] = p.recipe.absolute ? fabs(x.of[k]) : x.of[k];
        }
        if (all_kept)
            return;
#pragma unroll
        for (int k = 0; k < WF_BATCH; k++) {
            const bool is_kept = kept >> k & 1 && !(p.recipe.skip_nan && x.of[k] != x.of[k]);
            bins.note(p, is_kept ? keys.of[k] : 0);
            index.of[k] = is_kept ? index.of[k] : -1;
            x.of[k] = index.of[k] < 0 ? 0 : x.of[k];
        }
    }
};

} // namespace wf

#endif
