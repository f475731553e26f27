/* Extremes as a search for the greatest unsigned key, no wider than it has to be.
 *
 * A Keys type gives the key of each position of a quad (`of`), ordered as those of
 * core/exact/key.h are. All NaNs lie at or above its `ceiling`. It also turns a key into one of
 * those (`widened`), and where it can into a result (`store`). */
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
        if (l.problem.recipe.finish != WF_FINISH_INDEX)
            return store_each<N>(l, out, due, [&](char *at, int q) {
                return Keys::store(l, at, x.of[q].best, x.of[q].index == WF_NO_INDEX);
            });
        return store_each<N>(l, out, due, [&](char *at, int q) {
            *(int64_t *)at = x.of[q].index == WF_NO_INDEX ? -1 : x.of[q].index;
            return true;
        });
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
    static constexpr bool indexed = true;

    const wf_launch &l;
    key best = 0;
    int64_t index = WF_NO_INDEX;
    bool ties_lose = false; /* every position to come has a higher index */

    WF_DEVICE explicit key_sink(const wf_launch &launch) : l(launch)
    {
    }

    WF_DEVICE void start_row(int64_t)
    {
        ties_lose = false;
    }

    /* Integer instructions are scarce, so a quad that holds no record costs five for each element.
     * The elements before the first vector come last, alone, and so always take the long way. */
    template <typename Quad, typename Position>
    WF_DEVICE void add(const Quad &q, Position position)
    {
        const wf_problem &p = l.problem;
        key keys[4];
#pragma unroll
        for (int k = 0; k < 4; k++)
            keys[k] = Keys::of(l, q, k);
        if (q.keep != q.whole) {
#pragma unroll
            for (int k = 0; k < 4; k++)
                keys[k] = q.keep >> k & 1 ? keys[k] : 0;
            ties_lose = false;
        }
        key greatest = greater(greater(keys[0], keys[1]), greater(keys[2], keys[3]));
        greatest = greatest < Keys::ceiling(l) ? greatest : Keys::ceiling(l);
        const int64_t step = p.dim[0].stride[WF_INDEX_STRIDE];
        if (p.recipe.finish != WF_FINISH_INDEX) {
            best = greater(best, greatest);
            index = q.keep ? 0 : index;
        } else if (ties_lose) {
            if (greatest <= best)
                return;
            const int k = keys[0] >= greatest   ? 0
                          : keys[1] >= greatest ? 1
                          : keys[2] >= greatest ? 2
                                                : 3;
            index = position(k);
            best = greatest;
        } else if (greatest >= best && q.keep) {
            const unsigned winners =
                q.keep & ((keys[0] >= greatest) | (keys[1] >= greatest) << 1 |
                          (keys[2] >= greatest) << 2 | (keys[3] >= greatest) << 3);
            const int k = step < 0 ? 31 - __clz((int)winners) : __ffs((int)winners) - 1;
            const int64_t at = position(k);
            index = greatest > best || at < index ? at : index;
            ties_lose = step >= 0;
            best = greatest;
        }
    }

    WF_DEVICE auto partial() const
    {
        return typename key_state<Keys>::partial{best, index};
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

    static WF_DEVICE bool store(const wf_launch &l, char *out, key best, bool empty)
    {
        const bool zero = empty && l.problem.recipe.zero_when_empty;
        Bits element = zero ? 0 : element_of(l, best);
        if constexpr (sizeof(Bits) == 2) {
            if (l.problem.recipe.out_type == WF_F32)
                *(float *)out = zero ? 0 : float_of_key(l, best);
            if (l.keys.if_negative)
                return l.problem.recipe.out_type == WF_F32;
        }
        if constexpr (sizeof(Bits) > 2)
            if (l.keys.if_negative && best == ceiling(l))
                element = (Bits)wf_detail_nan(sizeof(Bits) == 4 ? wf_detail_binary32()
                                                                : wf_detail_binary64());
        if (l.problem.bytes[WF_OPERAND_OUT] != sizeof(Bits))
            return false;
        *(Bits *)out = element;
        return true;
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
