/* One tile of a floating-point scan, by the method of core/exact/prefix.h. */
#include "backends/cpu/kernels/reals.h"

WF_STATIC_ASSERT(WF_SCAN_TILE <= 1 << WF_TILE_BITS && WF_SCAN_TILE == 64 * WF_SCAN_STRETCH,
                 "a tile must fit its grids, and have a stretch for each bit of a word");
WF_STATIC_ASSERT(WF_SCAN_STRETCH % WF_DOUBLES == 0, "a vector lies within one stretch");

enum { FIRST_LOOK = 32 }; /* data of a wide spread shows it within so many elements */

typedef struct sweep {
    double coarse, fine; /* the prefix after the tile */
    double dust;         /* the sum of its magnitudes */
    uint64_t undecided;
} sweep;

/* Memory would idle during a sweep, so element i asks for its match in the next tile. */
WF_SPECIALIZED void prefetch_next(const wf_scan_tile *t, wf_type out_type, int64_t i)
{
    v_prefetch(t->source, (i + WF_SCAN_TILE) * wf_size_of(t->source_type));
    v_prefetch(t->out, (i + WF_SCAN_TILE) * wf_size_of(out_type));
}

/* Stores the prefixes rounded from the low end of their balls; sets bits where the ends differ. */
WF_SPECIALIZED void store_rounded(wf_type type, bool exact, void *out, vf64 coarse, vf64 fine,
                                  double reach, vi64 *differ)
{
    if (type == WF_F64) {
        const vf64 low = coarse + (exact ? fine : fine - reach);
        if (!exact)
            *differ = (vi64)low ^ (vi64)(coarse + (fine + reach));
        v_store(out, low);
        return;
    }
    const vball b = {coarse, fine, v_splat(reach)};
    vf64 rounded;
    if (exact || !round_reals(real_of(b), ~(vi64){0}, &rounded))
        rounded = round_balls(WF_F32, b, differ);
    const vf32_half narrow = v_narrow(rounded);
    memcpy(out, &narrow, sizeof narrow);
}

/* If `exact`, its prefixes mean nothing unless it finds no dust. Otherwise it allows for the most
 * that there could be, half a fine step in each element, and stores what there is. */
WF_SPECIALIZED sweep sweep_as(wf_type type, bool exact, const wf_scan_tile *tile, wf_grids grids,
                              wf_ball start, double *dust)
{
    const wf_scan_tile copy = *tile, *t = &copy; /* which no store can alias */
    const double reach =
        exact ? 0 : wf_grids_reach(grids, start.error + t->n * (0.5 * WF_EPSILON) * grids.fine);
    const bool exclusive = t->exclusive;
    const double *in = t->x;
    char *out = t->out;
    vf64 coarse_carry = v_splat(start.high), fine_carry = v_splat(start.low), total = {0};
    uint64_t undecided = 0;
    for (int64_t i = 0, n = t->n; i < n; i += WF_DOUBLES) {
        prefetch_next(t, type, i);
        const vf64 x = (vf64)v_load(in + i);
        const vf64 coarse = v_subtract(x + grids.coarse, v_splat(grids.coarse));
        const vf64 left = v_subtract(x, coarse);
        const vf64 fine = v_subtract(left + grids.fine, v_splat(grids.fine));
        if (exact) {
            total = (vf64)((vi64)total | ((vi64)left ^ (vi64)fine));
        } else {
            v_store(dust + i, left - fine);
            total += v_abs(left - fine);
        }
        const vf64 coarse_sums = v_prefix(coarse), fine_sums = v_prefix(fine);
        vf64 high = coarse_carry + coarse_sums, low = fine_carry + fine_sums;
        vi64 differ = {0};
        coarse_carry += v_last(coarse_sums);
        fine_carry += v_last(fine_sums);
        if (exclusive) {
            high -= coarse;
            low -= fine;
        }
        store_rounded(type, exact, out + i * wf_size_of(type), high, low, reach, &differ);
        if (v_any(differ))
            undecided |= UINT64_C(1) << i / WF_SCAN_STRETCH;
    }
    return (sweep){coarse_carry[0], fine_carry[0],
                   exact ? v_any((vi64)total & INT64_MAX) : v_add_lanes(total), undecided};
}

/* Balls that are points decide ties, and tiles with no dust keep them so. */
WF_SPECIALIZED sweep sweep_typed(wf_type type, const wf_scan_tile *t, wf_grids grids, wf_ball start,
                                 double *dust)
{
    if (start.error == 0) {
        const sweep s = sweep_as(type, true, t, grids, start, dust);
        if (s.dust == 0)
            return s;
    }
    return sweep_as(type, false, t, grids, start, dust);
}

static sweep sweep_tile(const wf_scan_tile *t, wf_grids grids, wf_ball start, double *dust)
{
    switch (t->out_type) {
    case WF_F32:
        return sweep_typed(WF_F32, t, grids, start, dust);
    case WF_F64:
        return sweep_typed(WF_F64, t, grids, start, dust);
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}

/* Floats seldom need two grids. If they all lie on one that is fine enough, their prefixes within
 * the tile are exact doubles. Each then joins the value before the tile, pushed down for one end of
 * its ball and up for the other: far enough to cover the three roundings on the way. Returns false,
 * leaving `near` and `rest` as they were, if an element is off the grid or a prefix
 * is undecided. */
static bool sweep_floats(wf_ball *near, wf_accumulator *rest, const wf_scan_tile *tile, int top)
{
    const wf_scan_tile copy = *tile, *t = &copy;
    const wf_ball before = wf_ball_normalize(*near);
    const double bound = wf_power_of_two(top + WF_TILE_BITS), grid = 1.5 * bound;
    const double reach = before.high == 0 && before.error == 0
                             ? 0
                             : 4 * before.error + 2 * WF_EPSILON * (fabs(before.high) + bound);
    const double below = before.high - reach, above = before.high + reach;
    const bool exclusive = t->exclusive;
    const double *in = t->x;
    float *out = t->out;
    vf64 carry = {0};
    vi64 off_grid = {0};
    vi32_half differ = {0};
    for (int64_t i = 0, n = t->n; i < n; i += WF_DOUBLES) {
        prefetch_next(t, WF_F32, i);
        const vf64 x = (vf64)v_load(in + i), sums = v_prefix(x);
        const vf64 prefix = carry + (exclusive ? sums - x : sums);
        const vf32_half low = v_narrow(prefix + below);
        off_grid |= (vi64)v_subtract(x + grid, v_splat(grid)) ^ (vi64)x;
        differ |= (vi32_half)low ^ (vi32_half)v_narrow(prefix + above);
        carry += v_last(sums);
        memcpy(out + i, &low, sizeof low);
        if (i == FIRST_LOOK && v_any(off_grid & INT64_MAX))
            return false;
    }
    if (v_or_lanes((off_grid & INT64_MAX) | v_widen_integers(WF_U32, (const char *)&differ)))
        return false;
    double residual, dust;
    near->high = wf_two_sum(before.high, carry[0], &residual);
    near->low = wf_two_sum(before.low, residual, &dust);
    near->error += fabs(dust);
    if (dust != 0)
        wf_superacc_add(rest, dust);
    return true;
}

/* Copies the source to x, which may be the source, and returns a bound on the exponents. The copy
 * lets a scan in place try again. */
WF_SPECIALIZED int stage(wf_type type, const wf_scan_tile *t)
{
    const int size = wf_size_of(type), whole = t->n / WF_DOUBLES * WF_DOUBLES;
    const char *source = t->source;
    double *x = t->x;
    vi64 largest = {0};
    for (int64_t i = 0; i < whole; i += WF_DOUBLES) {
        const vf64 v = v_widen(type, source + i * size);
        v_store(x + i, v);
        largest = v_max(4, largest, (vi64)v_abs(v));
    }
    if (whole < t->n) {
        for (int64_t i = whole; i < whole + WF_DOUBLES; i++)
            x[i] = i < t->n ? wf_load_float(source + i * size, type) : 0;
        largest = v_max(4, largest, v_load(x + whole) & INT64_MAX);
    }
    return wf_exponent_above(wf_double_of((uint64_t)v_greatest_lane(8, largest)));
}

static int stage_any(const wf_scan_tile *t)
{
    switch (t->source_type) {
    case WF_F32:
        return stage(WF_F32, t);
    case WF_F64:
        return stage(WF_F64, t);
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}

uint64_t WF_KERNEL(scan_tile)(wf_ball *near, wf_accumulator *rest, const wf_scan_tile *tile)
{
    const int top = stage_any(tile);
    const wf_ball before = wf_ball_normalize(*near);
    _Alignas(WF_VECTOR_BYTES) double dust[WF_SCAN_TILE];
    double carry_dust[2];
    wf_grids grids;
    if (!wf_grids_choose(&grids, before, top))
        return UINT64_MAX;
    if (tile->out_type == WF_F32 && sweep_floats(near, rest, tile, top))
        return 0;
    const wf_ball start = wf_grids_place(grids, before, carry_dust);
    const sweep s = sweep_tile(tile, grids, start, dust);
    if (s.undecided)
        return s.undecided;
    if (s.dust != 0)
        WF_KERNEL(add_exactly)(rest, &(wf_terms){dust, NULL, tile->n, WF_F64, false});
    for (int k = 0; k < 2; k++)
        if (carry_dust[k] != 0)
            wf_superacc_add(rest, carry_dust[k]);
    *near = (wf_ball){s.coarse, s.fine, start.error + s.dust};
    return 0;
}
