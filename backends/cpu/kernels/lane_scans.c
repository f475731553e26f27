/* Scans of floating-point sums, one in each SIMD lane.
 *
 * A vector of lanes goes down a panel with no error for as long as it can, and then with balls. A
 * lane that is not finite is taken at its word. */
#include "backends/cpu/kernels/balls.h"

#include <float.h>

/* One vector's way down a panel. An exclusive scan adds each term a row late. */
typedef struct descent {
    vball b;
    vf64 late;
    int row;
} descent;

WF_SPECIALIZED vf64 load_term_of_row(wf_type type, wf_type out_type, const wf_panels *t, int i,
                                     int lane)
{
    fetch_ahead(t, 0, i, lane * wf_size_of(type));
    fetch_ahead(t, 1, i, lane * wf_size_of(out_type));
    return v_widen(type, t->x.at + i * t->x.pitch + lane * wf_size_of(type));
}

/* A float is rounded from `high` alone, and a double from `high` and `low`. */
WF_SPECIALIZED void descend_exactly(wf_type type, wf_type out_type, descent *d, const wf_panels *t,
                                    wf_prefixes to, int lane)
{
    if (v_any((vi64)d->b.error | (out_type == WF_F32 ? (vi64)d->b.low : (vi64){0})))
        return;
    for (; d->row < t->rows; d->row++) {
        char *at = to.at + d->row * to.pitch + lane * wf_size_of(out_type);
        const vf64 x = load_term_of_row(type, out_type, t, d->row, lane);
        vf64 dropped, low = d->b.low;
        const vf64 high = v_two_sum(d->b.high, to.exclusive ? d->late : x, &dropped);
        if (out_type == WF_F64)
            low = v_two_sum(low, dropped, &dropped);
        if (v_any_unequal(dropped, (vf64){0}))
            return;
        const vf32_half narrow = v_narrow(high);
        if (out_type == WF_F64)
            v_store(at, high + low);
        else
            memcpy(at, &narrow, sizeof narrow);
        *d = (descent){{high, low, d->b.error}, x, d->row};
    }
}

/* Returns false unless a few steps decide every lane.
 *
 * For a double, the reach covers twice the error and the rounding of each end's low part. A float
 * is that of the double sum, which is within two of its last places of the truth, unless that is so
 * near to a tie. Sums of floats that are below the least normal one need no rounding. */
WF_SPECIALIZED bool round_prefix_quickly(wf_type type, wf_type out_type, vball b, vf64 *prefix)
{
    enum { NEAR = 4 };
    if (out_type == WF_F64) {
        const vf64 reach =
            only_if((vi64)(b.error > 0),
                    v_multiply_add(v_abs(b.low), v_splat(2 * WF_EPSILON), b.error + b.error));
        *prefix = b.high + (b.low - reach);
        return !v_any(((vi64)*prefix ^ (vi64)(b.high + (b.low + reach))) |
                      v_is_nan(WF_F64, (vi64)b.low));
    }
    const uint64_t spare = (UINT64_C(1) << SPARE_BITS) - 1, tie = spare / 2 + 1;
    *prefix = b.high + b.low;
    const vi64 near = (vi64)((((vu64)*prefix - tie + NEAR) & (spare - (2 * NEAR - 1))) == 0);
    const vi64 loose = (vi64)(b.error > WF_EPSILON / 4 * v_abs(*prefix)) |
                       (type == WF_F64 ? v_is_nan(WF_F64, (vi64)b.low) : (vi64){0});
    const vi64 tiny = type == WF_F64 ? (vi64)(v_abs(*prefix) < FLT_MIN) : (vi64){0};
    return !v_any(((near | tiny) & (vi64)(v_abs(b.low) + b.error > 0)) | loose);
}

__attribute__((noinline)) static vf64 round_prefix(wf_type type, vf64 high, vf64 low, vf64 error,
                                                   vi64 *undecided)
{
    const vi64 finite = are_finite(high);
    vi64 doubt;
    const vf64 rounded = round_balls(type, only_finite((vball){high, low, error}, finite), &doubt);
    *undecided |= doubt;
    return either(finite, rounded, high);
}

/* Leaves `low` and `error` as they are where `high` is not finite. */
WF_SPECIALIZED void add_to_prefix(vball *b, vf64 x)
{
    vf64 residual;
    b->high = v_two_sum(b->high, x, &residual);
    add_low(b, only_if(are_finite(b->high), residual));
}

WF_SPECIALIZED unsigned scan_panel(wf_type type, wf_type out_type, wf_balls *balls,
                                   const wf_panels *t, wf_prefixes to, int64_t *undecided)
{
    vi64 any_undecided = {0}, finite = ~any_undecided;
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        descent d = {t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane), {0}, 0};
        d.b.high += 0.0; /* no sum then gives -0 */
        descend_exactly(type, out_type, &d, t, to, lane);
        for (; d.row < t->rows; d.row++) {
            const vf64 x = load_term_of_row(type, out_type, t, d.row, lane);
            vf64 prefix;
            add_to_prefix(&d.b, to.exclusive ? d.late : x);
            d.late = x;
            if (__builtin_expect(!round_prefix_quickly(type, out_type, d.b, &prefix), 0)) {
                vi64 doubt = v_load(undecided + lane);
                prefix = round_prefix(out_type, d.b.high, d.b.low, d.b.error, &doubt);
                v_store(undecided + lane, (vf64)doubt);
                any_undecided |= doubt;
            }
            store_floats(out_type, to.at + d.row * to.pitch + lane * wf_size_of(out_type), prefix);
        }
        if (to.exclusive)
            add_to_prefix(&d.b, d.late);
        store_balls(balls, lane, d.b);
        finite &= are_finite(d.b.high);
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
