/* Minima, maxima and their positions. Masks set up at run time turn an element of any type into an
 * unsigned key of its own width, ordered as the keys of core/exact/key.h are. */
#include "backends/cuda/kernels/shapes.cuh"

namespace wf {

struct extreme_state {
    using partial = wf_extreme;
    static constexpr bool ordered = false, may_be_undecided = false;

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return wf_extreme_none();
    }

    static WF_DEVICE partial merge(const wf_recipe &, const partial &a, const partial &b)
    {
        return wf_extreme_merge(a, b);
    }

    static WF_DEVICE bool emit(const wf_problem &p, int64_t output, const partial &x)
    {
        wf_emit_extreme(&p, output, x);
        return true;
    }
};

template <typename Bits>
struct key_sink {
    using bits = Bits;
    using key = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
    static constexpr int operands = 1;
    static constexpr bool indexed = true;
    static constexpr key sign = (key)1 << (8 * sizeof(key) - 1), ones = ~(key)0;

    const wf_problem &p;
    const bool floating;
    const key keep, if_negative, flip;
    key best = 0;
    int64_t index = WF_NO_INDEX, row_index = 0;

    WF_DEVICE explicit key_sink(const wf_problem &problem)
        : p(problem), floating(sizeof(Bits) > 1 && wf_is_float(p.recipe.type)),
          keep(p.recipe.absolute ? ~sign : ones), if_negative(floating ? ~sign : 0),
          flip((floating || wf_is_signed(p.recipe.type) ? sign : 0) ^ (p.recipe.minimum ? ones : 0))
    {
    }

    WF_DEVICE void start_row(int64_t its_index)
    {
        row_index = its_index;
    }

    /* Negative floats have their magnitudes inverted. This is its own inverse. */
    WF_DEVICE key order(key x) const
    {
        return x ^ (x & sign ? if_negative : 0);
    }

    template <typename Position>
    WF_DEVICE void add(const quad<Bits> &q, Position position)
    {
        const int64_t step = p.dim[0].stride[WF_SLOT_INDEX];
        key keys[4];
#pragma unroll
        for (int k = 0; k < 4; k++)
            keys[k] = floating && is_nan_bits(q.x[k]) ? ones : order(q.x[k] & keep) ^ flip;
        const key greatest = max(max(keys[0], keys[1]), max(keys[2], keys[3]));
        /* A quad's first position is its lowest, or its highest if the row runs backwards. */
        if (greatest < best ||
            (greatest == best && step >= 0 && row_index + position(0) * step >= index))
            return;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const int64_t at = row_index + position(k) * step;
            if (q.keep >> k & 1 && (keys[k] > best || (keys[k] == best && at < index))) {
                best = keys[k];
                index = at;
            }
        }
    }

    WF_DEVICE wf_extreme partial() const
    {
        const wf_recipe &r = p.recipe;
        const key element = order(best ^ flip);
        uint64_t high;
        if (index == WF_NO_INDEX)
            return wf_extreme_none();
        if (!floating)
            high = wf_flip_integer(r.type == WF_I32 ? (uint64_t)(int32_t)element : element, &r);
        else if (sizeof(Bits) == 4)
            high = wf_key_of_float(__uint_as_float((uint32_t)element), r.minimum);
        else
            high = wf_key_of_float(wf_double_of(element), r.minimum);
        return wf_extreme{high, 0, index};
    }
};

template <typename Bits>
using key_reader = sink_reader<extreme_state, key_sink<Bits>>;

struct any_key_reader {
    using state = extreme_state;

    static WF_DEVICE wf_extreme read(const wf_launch &l, int64_t output, wf_range range, share s)
    {
        wf_extreme best = wf_extreme_none();
        walk_elements(l, output, range, s, [&](const wf_row &row, int64_t i) {
            best = wf_extreme_merge(best, wf_element_key(&l.problem, &row, i));
        });
        return best;
    }
};

} // namespace wf

WF_TYPED_KERNELS(keys_1, 4, wf::key_reader<uint8_t>)
WF_TYPED_KERNELS(keys_4, 4, wf::key_reader<uint32_t>)
WF_TYPED_KERNELS(keys_8, 4, wf::key_reader<uint64_t>)
WF_ANY_KERNELS(keys_any, 4, wf::any_key_reader)
