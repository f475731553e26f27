/* Scans of floating-point sums, one in each SIMD lane. */
#include "backends/cpu/kernels/balls.h"

/* `loose` may be false only if every finite `high` is the whole of its ball. A lane that is not
 * finite is taken at its word. */
WF_SPECIALIZED void store_prefix(wf_type type, char *at, vball b, bool loose, vi64 *undecided)
{
    if (!loose) {
        store_floats(type, at, b.high);
        return;
    }
    const vi64 finite = are_finite(b.high);
    if (type == WF_F32) {
        /* The reach covers twice the error, and the roundings of the sum and of each end. */
        const vi64 inexact = finite & (vi64)(v_abs(b.low) + b.error > 0);
        const vf64 sum = b.high + b.low;
        const vf64 reach = only_if(inexact, 4 * b.error + 2 * WF_EPSILON * v_abs(sum));
        if (!v_any((vi64)rounded_to_float(sum - reach) ^ (vi64)rounded_to_float(sum + reach))) {
            store_floats(type, at, sum);
            return;
        }
    }
    vi64 doubt;
    const vf64 rounded = round_balls(type, only_finite(b, finite), &doubt);
    store_floats(type, at, either(finite, rounded, b.high));
    *undecided |= doubt;
}

WF_SPECIALIZED unsigned scan_panel(wf_type type, wf_type out_type, wf_balls *balls,
                                   const wf_panels *t, wf_prefixes to, int64_t *undecided)
{
    vi64 any_undecided = {0}, finite = ~any_undecided;
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        vball b = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        vi64 doubt = v_load(undecided + lane);
        /* Floats seldom round when doubles add them, and cannot overflow. */
        bool loose = type == WF_F64 || v_any((vi64)b.low | (vi64)b.error);
        b.high += 0.0; /* no sum then gives -0 */
        for (int i = 0; i < t->rows; i++) {
            char *at = to.at + i * to.pitch + lane * wf_size_of(out_type);
            vf64 residual;
            fetch_ahead(t, 1, i, lane * wf_size_of(out_type));
            const vf64 high = v_two_sum(b.high, load_row(type, t, 0, i, lane), &residual);
            const vi64 rounded = (vi64)(v_abs(residual) > 0);
            vball after = {high, b.low, b.error};
            if (type == WF_F64 || v_any(rounded)) {
                add_low(&after, type == WF_F64 && out_type == WF_F64 ? residual
                                                                     : only_if(rounded, residual));
                loose = true;
            }
            if (to.exclusive)
                store_prefix(out_type, at, b, loose, &doubt);
            else
                store_prefix(out_type, at, after, loose, &doubt);
            b = after;
        }
        store_balls(balls, lane, b);
        v_store(undecided + lane, (vf64)doubt);
        any_undecided |= doubt;
        finite &= are_finite(b.high);
    }
    return (v_any(any_undecided) ? WF_MET_UNDECIDED : 0) | (v_any(~finite) ? WF_MET_NON_FINITE : 0);
}

unsigned WF_KERNEL(scan_lanes)(wf_balls *balls, const wf_panels *terms, wf_type out_type,
                               const wf_prefixes *to, int64_t *undecided)
{
    const wf_panels t = *terms;
    switch (t.type) {
    case WF_F32:
        return out_type == WF_F32 ? scan_panel(WF_F32, WF_F32, balls, &t, *to, undecided)
                                  : scan_panel(WF_F32, WF_F64, balls, &t, *to, undecided);
    case WF_F64:
        return out_type == WF_F32 ? scan_panel(WF_F64, WF_F32, balls, &t, *to, undecided)
                                  : scan_panel(WF_F64, WF_F64, balls, &t, *to, undecided);
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}
