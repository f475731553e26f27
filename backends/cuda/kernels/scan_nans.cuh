/* The pass that comes before a complex scan in place which skips NaNs (core/problem/parts.h). */
#ifndef WF_KERNELS_SCAN_NANS_CUH
#define WF_KERNELS_SCAN_NANS_CUH

#include "backends/cuda/kernels/scan_line.cuh"
#include "core/problem/parts.h"

namespace wf {

/* The problem has one row for both parts. Neighbouring threads take neighbouring rows if there are
 * several chains. */
WF_DEVICE void share_nans(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    const wf_range range = wf_scanned_range(&p);
    const uint64_t rows = l.scan.rows, length = range.end - range.begin;
    const bool across = l.scan.chains > 1;
    const uint64_t inner = across ? rows : length;
#pragma unroll 1
    for (uint64_t k = (uint64_t)blockIdx.x * WF_BLOCK + threadIdx.x; k < rows * length;
         k += (uint64_t)gridDim.x * WF_BLOCK) {
        const int64_t slow = k / inner, fast = k - slow * inner;
        char *x = p.base[WF_OPERAND_X], *out = x;
        move_to_row(p, across ? fast : slow, range.begin + (across ? slow : fast), &x, &out);
        if (p.recipe.type == WF_F32)
            wf_share_nan(global(x), WF_F32);
        else
            wf_share_nan(global(x), WF_F64);
    }
}

} // namespace wf

#endif
