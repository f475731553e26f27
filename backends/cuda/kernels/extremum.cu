/* Minima, maxima and their positions. */
#include "backends/cuda/kernels/keys.cuh"
#include "backends/cuda/kernels/lengths.cuh"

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

    static WF_DEVICE unsigned emit_plain(const wf_launch &, char *, several<partial, 1>,
                                         unsigned due)
    {
        return due;
    }

    static WF_DEVICE bool emit(const wf_launch &l, int64_t output, const partial &x)
    {
        return emit_extreme(l, output, x);
    }
};

struct any_key_reader : element_reader {
    using state = extreme_state;

    static WF_DEVICE auto read(const wf_launch &l, const place &at, const share &s)
    {
        wf_extreme best = wf_extreme_none();
        walk_elements(l, at.output, s, [&](const wf_row &row, int64_t i) {
            best = wf_extreme_merge(best, wf_element_key(&l.problem, &row, i));
        });
        return best;
    }
};

} // namespace wf

WF_TYPED_KERNELS(keys_1, wf::key_reader<wf::element_keys<uint8_t>>)
WF_TYPED_KERNELS(keys_2, wf::key_reader<wf::element_keys<uint16_t>>)
WF_TYPED_KERNELS(keys_4, wf::key_reader<wf::element_keys<uint32_t>>)
WF_TYPED_KERNELS(keys_8, wf::key_reader<wf::element_keys<uint64_t>>)
WF_STRIDED_KERNELS(lengths_f32, wf::key_reader<wf::length_keys<float>>)
WF_STRIDED_KERNELS(lengths_f64, wf::key_reader<wf::length_keys<double>>)
WF_AXES_KERNEL(keys_any, wf::any_key_reader)
