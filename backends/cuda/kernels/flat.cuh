/* One contiguous output, in one launch: the last block to finish merges and emits. */
#ifndef WF_KERNELS_FLAT_CUH
#define WF_KERNELS_FLAT_CUH

#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/walk.cuh"

namespace wf {

template <typename Reader>
WF_DEVICE void reduce_flat(const wf_launch &l)
{
    using state = typename Reader::state;
    using partial = typename state::partial;
    const wf_problem &p = l.problem;
    const auto merge = [&](const partial &a, const partial &b) {
        return state::merge(p.recipe, a, b);
    };
    const place at = {p.base[WF_OPERAND_X],  p.base[WF_OPERAND_Y], nullptr, p.index_origin, 0,
                      p.base[WF_OPERAND_OUT]};
    partial x = block_reduce(Reader::read_vectors(l, at, (int)blockIdx.x, (int)gridDim.x), merge);
    if (gridDim.x > 1) {
        if (threadIdx.x == 0)
            store_partial(l, (int)blockIdx.x, x);
        if (!arrives_last(&l.scratch->arrived, gridDim.x))
            return;
        x = block_reduce(gather<state>(l, 0, 1, (int)gridDim.x, (int)threadIdx.x, WF_BLOCK), merge);
    }
    if (threadIdx.x > 0)
        return;
    if (!emit<state>(l, 0, at.out, x))
        list_undecided(l, 0);
    if (l.waits_next) {
        __threadfence_system();
        *(volatile int *)&l.flags->finished = 1;
    }
}

} // namespace wf

#endif
