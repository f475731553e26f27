/* The keys (keys.cuh) of small vectors and complex numbers, by wf_element_length's formula.
 *
 * Its scaling by a power of two changes no rounding unless a square underflows or overflows. Those
 * of floats never do, so their chain is its own key. Doubles are scaled as the formula says, except
 * that subnormal ones come only within 2^-52 of 1, where again no square underflows. Their key is
 * the chain with an exponent field that outgrows the word. */
#ifndef WF_KERNELS_LENGTHS_CUH
#define WF_KERNELS_LENGTHS_CUH

#include "backends/cuda/kernels/keys.cuh"

namespace wf {

template <typename T>
struct length_keys : reading<bits_of<T>, y_use::difference, WF_MAX_ARRAYS> {
    static constexpr bool scales = sizeof(T) == 8;
    using key = std::conditional_t<scales, wf_u128, uint64_t>;

    static constexpr int high_fraction = WF_FRACTION_BITS - 32, all_ones = 2 * WF_EXPONENT_BIAS + 1;
    static constexpr key infinite = (key)(scales ? 3 * all_ones : all_ones) << WF_FRACTION_BITS;

    /* A minimum's keys count down from the infinite one. This is its own inverse. */
    static WF_DEVICE key order(const wf_launch &l, key x)
    {
        return l.problem.recipe.minimum && x <= infinite ? infinite - x : x;
    }

    static WF_DEVICE key ceiling(const wf_launch &)
    {
        return infinite + 1;
    }

    static WF_DEVICE key of(const wf_launch &l, const quad<bits_of<T>, WF_MAX_ARRAYS> &q, int k)
    {
        const int components = (int)l.problem.recipe.components;
        double chain = 0, scale = 1;
        int field = 1;
        if constexpr (scales) {
#pragma unroll
            for (int c = 0; c < WF_MAX_ARRAYS; c++)
                field = max(field, (int)(q.x[c * quad_size + k] >> WF_FRACTION_BITS) & all_ones);
            const int inverse = (all_ones - 1 - field) * (1 << high_fraction);
            scale = __hiloint2double(max(inverse, 1 << (high_fraction - 1)), 0);
        }
#pragma unroll
        for (int c = 0; c < WF_MAX_ARRAYS; c++) {
            if (c >= 2 && c >= components)
                break;
            const double x = bit_cast<T>(q.x[c * quad_size + k]), scaled = scales ? x * scale : x;
            chain = fma(scaled, scaled, chain);
        }
        if (!scales || chain == 0)
            return order(l, wf_bits_of(chain));
        if (field == all_ones)
            return order(l, infinite + (chain != chain));
        return order(l, wf_bits_of(chain) + ((key)(2 * field) << WF_FRACTION_BITS));
    }

    /* The squared length is the value returned times 4^*half. */
    static WF_DEVICE double chain_of(const wf_launch &l, key best, int *half)
    {
        const key x = order(l, best);
        *half = 0;
        if (x >= infinite)
            return x > infinite ? wf_nan() : wf_infinity();
        if (!scales || x == 0)
            return wf_double_of((uint64_t)x);
        const int fields = ((int)(x >> WF_FRACTION_BITS) - WF_EXPONENT_BIAS) >> 1;
        *half = fields - WF_EXPONENT_BIAS;
        return wf_double_of((uint64_t)x - ((uint64_t)(2 * fields) << WF_FRACTION_BITS));
    }

    /* A root that is rounded twice is right if its neighbours would give the same. */
    static WF_DEVICE bool store_one(const wf_launch &l, char *out, key best, bool empty)
    {
        const wf_recipe &r = l.problem.recipe;
        int half;
        const double chain = chain_of(l, best, &half);
        const auto narrow = [=](double x) {
            return (T)(scales ? x * wf_power_of_two(half / 2) * wf_power_of_two(half - half / 2)
                              : x);
        };
        T result = empty && !r.zero_when_empty ? (r.minimum ? 1 : -1) * (T)wf_infinity() : 0;
        if (!empty && chain != 0) {
            const double root = sqrt(chain);
            result = narrow(root);
            if (root == root && !(scales && half > -WF_EXPONENT_BIAS) &&
                narrow(root * (1 - WF_EPSILON)) != narrow(root * (1 + WF_EPSILON)))
                return false;
        }
        wf_store_float(out, scales ? WF_F64 : WF_F32, result);
        return true;
    }

    template <typename Partial, int N>
    static WF_DEVICE unsigned store(const wf_launch &l, char *out, const several<Partial, N> &x,
                                    unsigned due)
    {
        if (l.problem.recipe.finish != WF_FINISH_ROOT || l.plain_bytes != sizeof(T))
            return due;
        return store_each<N>(l, out, due, [&](char *at, int q) {
            return store_one(l, at, x.of[q].best, x.of[q].index == WF_NO_INDEX);
        });
    }

    static WF_DEVICE wf_extreme widened(const wf_launch &l, key best)
    {
        int half;
        const double chain = chain_of(l, best, &half);
        return wf_key_of_product(chain, 1, 2 * half, l.problem.recipe.minimum);
    }
};

} // namespace wf

#endif
