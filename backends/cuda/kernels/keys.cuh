/* Extremes as a search for the greatest unsigned key, no wider than it has to be.
 *
 * A Keys type gives the key of each position of a quad (`of`), ordered as those of
 * core/exact/key.h are. All NaNs lie at or above its `ceiling`. It also turns a key into one of
 * those (`widened`), and partials into results as an emit_plain does (`store`). */
#ifndef WF_KERNELS_KEYS_CUH
#define WF_KERNELS_KEYS_CUH

#include "backends/cuda/kernels/kinds.cuh"

namespace wf {

static __device__ __noinline__ bool emit_extreme(const wf_launch &l, int64_t output, wf_extreme x)
{
    wf_emit_extreme(&l.problem, output, x);
    return true;
}

template <typename Key>
WF_DEVICE Key greater(Key a, Key b)
{
    return a < b ? b : a;
}

template <typename Keys>
struct key_state {
    static constexpr bool ordered = false, may_be_undecided = false;

    struct partial {
        typename Keys::key best;
        int64_t index; /* 0 for any position, unless the result is an index */
    };

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return partial{0, WF_NO_INDEX};
    }

    static WF_DEVICE partial merge(const wf_recipe &, const partial &a, const partial &b)
    {
        return a.best > b.best || (a.best == b.best && a.index < b.index) ? a : b;
    }

    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        if (!l.plain_bytes)
            return due;
        if (l.problem.recipe.finish != WF_FINISH_INDEX)
            return Keys::store(l, out, x, due);
        return store_all<int64_t, N>(
            l, out, due, [&](int q) { return x.of[q].index == WF_NO_INDEX ? -1 : x.of[q].index; });
    }

    static WF_DEVICE bool emit(const wf_launch &l, int64_t output, const partial &x)
    {
        wf_extreme e = x.index == WF_NO_INDEX ? wf_extreme_none() : Keys::widened(l, x.best);
        e.index = x.index;
        return emit_extreme(l, output, e);
    }
};

template <typename Keys>
struct key_sink : Keys {
    using key = typename Keys::key;
    static constexpr bool indexed = true, takes_tiles = true, needs_zeros = false;

    const wf_launch &l;
    key best = 0;
    int64_t index = WF_NO_INDEX;

    /* Where the result is an index, that every position to come has a higher one. Otherwise, that
     * there has been a position. */
    unsigned settled = 0;

    WF_DEVICE explicit key_sink(const wf_launch &launch) : l(launch)
    {
    }

    WF_DEVICE void start_row(int64_t)
    {
        settled = finds_index() ? 0 : settled;
    }

    WF_DEVICE bool finds_index() const
    {
        return l.problem.recipe.finish == WF_FINISH_INDEX;
    }

    static WF_DEVICE key capped(const wf_launch &l, key x)
    {
        return x < Keys::ceiling(l) ? x : Keys::ceiling(l);
    }

    /* Integer instructions are scarce, so a position is only looked for in a tile with a record. */
    template <typename Tile, typename Position>
    WF_DEVICE void add_tile(const Tile &t, Position position)
    {
        key keys[Tile::size] = {}, greatest = 0;
        const auto find = [&](bool gaps) {
            for_each_quad<Tile::size>(gaps ? t.live : Tile::size, [&](int first) {
                const auto q = t.quad_at(first);
                key *own = keys + first;
#pragma unroll
                for (int k = 0; k < quad_size; k++)
                    own[k] = gaps ? select_by(t.keep & 1u << (first + k), Keys::of(l, q, k))
                                  : Keys::of(l, q, k);
                greatest =
                    greater(greater(greater(greatest, own[0]), own[1]), greater(own[2], own[3]));
            });
        };
        if (Tile::size > quad_size && Keys::components == 1 && t.keep == t.whole)
            find(false);
        else
            find(true);
        if (!finds_index()) {
            best = greater(best, greatest);
            settled |= t.keep;
            return;
        }
        greatest = capped(l, greatest);
        if (!t.keep || greatest < best || (greatest == best && settled))
            return;
        const bool backwards = l.problem.dim[0].stride[WF_INDEX_STRIDE] < 0;
        unsigned winners = 0;
        t.for_each([&](int k) { winners |= keys[k] >= greatest ? 1u << k : 0; });
        winners &= t.keep;
        const int64_t at = position(31 - __clz((int)(backwards ? winners : winners & -winners)));
        index = greatest > best || at < index ? at : index;
        settled = !backwards;
        best = greatest;
    }

    WF_DEVICE auto partial() const
    {
        return typename key_state<Keys>::partial{capped(l, best),
                                                 settled && !finds_index() ? 0 : index};
    }
};

template <typename Keys>
using key_reader = sink_reader<key_state<Keys>, key_sink<Keys>>;

/* The keys of elements of any type, by the launch's masks. Two bytes go in a key's upper half. */
template <typename Bits>
struct element_keys : reading<Bits, sizeof(Bits) < 4 ? y_use::none : y_use::difference> {
    using key = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
    static constexpr int shift = sizeof(Bits) == 2 ? 16 : 0;

    /* Negative floats have their magnitudes inverted. This is its own inverse. */
    static WF_DEVICE key order(const wf_launch &l, key x)
    {
        const key negative = (key)((std::make_signed_t<key>)x >> (8 * sizeof(key) - 1));
        return sizeof(Bits) == 1 ? x : x ^ (negative & (key)l.keys.if_negative);
    }

    static WF_DEVICE key of(const wf_launch &l, const quad<Bits> &q, int k)
    {
        if (sizeof(Bits) == 1)
            return q.x[k] ^ (key)l.keys.flip;
        return order(l, ((key)q.x[k] << shift & (key)l.keys.keep) ^ (key)l.keys.flip) +
               (key)l.keys.bias;
    }

    static WF_DEVICE key ceiling(const wf_launch &l)
    {
        return sizeof(Bits) == 1 ? ~(key)0 : (key)l.keys.ceiling;
    }

    /* The key 0 gives the identity. */
    static WF_DEVICE Bits element_of(const wf_launch &l, key x)
    {
        return (Bits)((order(l, x - (key)l.keys.bias) ^ (key)l.keys.flip) >> shift);
    }

    /* For a key of floats. The ceiling of halves lies between two of them. */
    static WF_DEVICE auto float_of_key(const wf_launch &l, key x)
    {
        if constexpr (sizeof(Bits) == 2)
            return x == ceiling(l)
                       ? wf_nan_f32()
                       : float_of_half(element_of(l, x), l.problem.recipe.stored[WF_STORED_X]);
        else
            return bit_cast<float_of<Bits>>(element_of(l, x));
    }

    template <typename Partial, int N>
    static WF_DEVICE unsigned store(const wf_launch &l, char *out, const several<Partial, N> &x,
                                    unsigned due)
    {
        const wf_recipe &r = l.problem.recipe;
        const auto is_zero = [&](int q) {
            return r.zero_when_empty & (x.of[q].index == WF_NO_INDEX);
        };
        if constexpr (sizeof(Bits) == 2) {
            if (r.out_type == WF_F32)
                return store_all<float, N>(l, out, due, [&](int q) {
                    return is_zero(q) ? 0 : float_of_key(l, x.of[q].best);
                });
            if (l.keys.if_negative)
                return due;
        }
        if (l.plain_bytes != sizeof(Bits))
            return due;
        return store_all<Bits, N>(l, out, due, [&](int q) {
            const key best = x.of[q].best;
            const auto nan = (Bits)wf_detail_nan(sizeof(Bits) == 4 ? wf_detail_binary32()
                                                                   : wf_detail_binary64());
            const bool is_nan =
                sizeof(Bits) > 2 && (l.keys.if_negative != 0) & (best == ceiling(l));
            const Bits element = element_of(l, best), number = is_zero(q) ? 0 : element;
            return is_nan ? nan : number;
        });
    }

    static WF_DEVICE wf_extreme widened(const wf_launch &l, key best)
    {
        const wf_recipe &r = l.problem.recipe;
        const Bits element = element_of(l, best);
        if constexpr (sizeof(Bits) > 1)
            if (l.keys.if_negative)
                return wf_extreme{wf_key_of_float(float_of_key(l, best), r.minimum), 0, 0};
        return wf_extreme{
            wf_flip_integer(
                wf_is_signed(r.type) ? (uint64_t)(std::make_signed_t<Bits>)element : element, &r),
            0, 0};
    }
};

} // namespace wf

#endif
