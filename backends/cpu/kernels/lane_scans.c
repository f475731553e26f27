/* Scans of floating-point sums, one in each SIMD lane.
 *
 * A panel is read in the order in which it lies: with no error for as long as every lane can do
 * without, and then with balls. A lane that is not finite is taken at its word. */
#include "backends/cpu/kernels/prefixes.h"

/* One row of a panel, and of its prefixes. */
typedef struct scan_row {
    const char *x, *ahead[2];
    char *to;
} scan_row;

WF_SPECIALIZED vf64 term_of_lane(wf_type type, wf_type out_type, scan_row row, int lane)
{
    v_prefetch_far(row.ahead[0], lane * wf_size_of(type));
    v_prefetch_far(row.ahead[1], lane * wf_size_of(out_type));
    return v_widen(type, row.x + lane * wf_size_of(type));
}

/* As below, for a whole vector of floats at a time. Their sums cannot overflow, so only those
 * that are not finite drop NaNs. */
WF_SPECIALIZED int step_floats_exactly(wf_balls *balls, scan_row row, int lanes, bool exclusive)
{
    for (int lane = 0; lane < lanes; lane += 2 * WF_DOUBLES) {
        vf64 was[2], high[2], dropped[2];
        v_prefetch_far(row.ahead[0], lane * sizeof(float));
        v_prefetch_far(row.ahead[1], lane * sizeof(float));
        WF_UNROLLED
        for (int k = 0; k < 2; k++) {
            const int own = lane + k * WF_DOUBLES;
            was[k] = (vf64)v_load(balls->high + own);
            high[k] = v_two_sum(was[k], v_widen(WF_F32, row.x + own * sizeof(float)), &dropped[k]);
        }
        if (v_any_nonzero(dropped[0]) || v_any_nonzero(dropped[1]))
            return lane;
        WF_UNROLLED
        for (int k = 0; k < 2; k++) {
            char *to = row.to + (lane + k * WF_DOUBLES) * sizeof(float);
            v_store(balls->high + lane + k * WF_DOUBLES, high[k]);
            store_floats(WF_F32, to, exclusive ? was[k] : high[k]);
        }
    }
    return lanes;
}

/* Returns the first lane at which something would be dropped. A float is rounded from `high` alone,
 * and a double from `high` and `low`. */
WF_SPECIALIZED int step_exactly(wf_type type, wf_type out_type, wf_balls *balls, scan_row row,
                                int lanes, bool exclusive)
{
    if (type == WF_F32 && out_type == WF_F32)
        return step_floats_exactly(balls, row, lanes, exclusive);
    for (int lane = 0; lane < lanes; lane += WF_DOUBLES) {
        const vf64 was = (vf64)v_load(balls->high + lane);
        vf64 dropped;
        const vf64 high = v_two_sum(was, term_of_lane(type, out_type, row, lane), &dropped);
        vf64 prefix = exclusive ? was : high;
        if (out_type == WF_F64) {
            const vf64 low_was = (vf64)v_load(balls->low + lane);
            const vf64 low = v_two_sum(low_was, only_if(are_finite(high), dropped), &dropped);
            if (v_any((vi64)(dropped != 0)))
                return lane;
            prefix += exclusive ? low_was : low;
            v_store(balls->low + lane, low);
        } else if (v_any((vi64)(dropped != 0))) {
            return lane;
        }
        v_store(balls->high + lane, high);
        store_floats(out_type, row.to + lane * wf_size_of(out_type), prefix);
    }
    return lanes;
}

WF_SPECIALIZED vi64 step_with_balls(wf_type type, wf_type out_type, wf_balls *balls, scan_row row,
                                    int lane, bool exclusive, int64_t *undecided)
{
    const vball before = load_balls(balls, lane);
    const vball after = with_term(type, out_type, before, term_of_lane(type, out_type, row, lane));
    store_balls(balls, lane, after);
    const vi64 doubt = store_prefixes(type, out_type, exclusive ? before : after,
                                      row.to + lane * wf_size_of(out_type));
    if (v_any(doubt))
        v_store(undecided + lane, (vf64)(v_load(undecided + lane) | doubt));
    return doubt;
}

WF_SPECIALIZED unsigned scan_panel(wf_type type, wf_type out_type, wf_balls *balls,
                                   const wf_panels *t, wf_prefixes to, int64_t *undecided)
{
    vi64 any_undecided = {0}, finite = ~any_undecided, loose = {0};
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES)
        loose |= v_load(balls->error + lane) |
                 (out_type == WF_F32 ? v_load(balls->low + lane) : (vi64){0});
    bool exact = !v_any(loose);
    for (int i = 0; i < t->rows; i++) {
        const scan_row row = {t->x.at + i * t->x.pitch,
                              {row_ahead(t, 0, i), row_ahead(t, 1, i)},
                              to.at + i * to.pitch};
        int lane = exact ? step_exactly(type, out_type, balls, row, t->lanes, to.exclusive) : 0;
        exact = lane >= t->lanes;
        for (; lane < t->lanes; lane += WF_DOUBLES)
            any_undecided |=
                step_with_balls(type, out_type, balls, row, lane, to.exclusive, undecided);
    }
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES)
        finite &= are_finite((vf64)v_load(balls->high + lane));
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
