/* The prefix sums of segments that lie end to end.
 *
 * In a vector, each lane takes in the one 1, 2 and then 4 before it, and at last the carry, for as
 * long as no segment's head lies between them (Hillis and Steele, with Blelloch's flags). While the
 * elements lie on the tile's grids (core/exact/prefix.h), those additions are exact. From one that
 * does not until the next head, each has a ball. Every prefix takes in a +0, so none is -0. */
#include "backends/cpu/kernels/prefixes.h"

WF_SPECIALIZED vf64 from_below(vf64 v, int lanes)
{
    return (vf64)v_shift_words_up((vi64)v, (vi64){0}, lanes);
}

WF_SPECIALIZED vf64 term_in_tile(wf_type type, const wf_segment_tile *t, int i)
{
    const vf64 x = v_widen(type, t->x + i * wf_size_of(type));
    return only_if(~(v_splat_bits(8, t->skip_nan ? UINT64_MAX : 0) & v_is_nan(WF_F64, (vi64)x)), x);
}

/* What is added: `high` alone, or with `low`, exactly; or balls of floats, or of doubles. */
typedef enum addition { ON_GRID, ON_GRIDS, OF_FLOATS, OF_DOUBLES } addition;

/* With `bare`, neither ball has a low part or an error yet. */
WF_SPECIALIZED void take_in(addition how, bool bare, vball *b, vball earlier, vi64 open)
{
    const vf64 high = only_if(open, earlier.high), low = only_if(open, earlier.low);
    vf64 residual;
    if (how == ON_GRID || how == ON_GRIDS) {
        b->high += high;
        b->low = how == ON_GRIDS ? b->low + low : b->low;
        return;
    }
    b->high = v_two_sum(b->high, high, bare ? &b->low : &residual);
    if (bare)
        return;
    b->error += only_if(open, earlier.error);
    if (how == OF_FLOATS) {
        add_low_roughly(b, low);
        add_low_roughly(b, residual);
    } else {
        add_low(b, low);
        add_low(b, residual);
    }
}

/* `open` marks the lanes that are not heads. */
WF_SPECIALIZED vball scan_vector(addition how, vball b, vi64 open, vball *carry)
{
    WF_UNROLLED
    for (int k = 0; k < WF_LOG_DOUBLES; k++) {
        const vball earlier = {from_below(b.high, 1 << k), from_below(b.low, 1 << k),
                               from_below(b.error, 1 << k)};
        take_in(how, k == 0, &b, earlier, open);
        open &= v_shift_words_up(open, ~(vi64){0}, 1 << k);
    }
    take_in(how, false, &b, *carry, open);
    *carry = (vball){v_last(b.high), v_last(b.low), v_last(b.error)};
    return b;
}

WF_SPECIALIZED bool choose_grids(wf_type type, const wf_segment_tile *t, wf_grids *grids)
{
    vi64 largest = {0};
    for (int i = 0; i < t->n; i += WF_DOUBLES) {
        const vf64 x = v_widen(type, t->x + i * wf_size_of(type));
        largest = v_max(4, largest, (vi64)only_if(are_finite(x), v_abs(x)));
    }
    const double top = wf_double_of((uint64_t)v_greatest_lane(8, largest));
    return wf_grids_choose(grids, (wf_ball){0, 0, 0}, wf_exponent_above(top));
}

/* Returns false if a finite element is off the grids. A float is rounded from the coarse one alone.
 */
WF_SPECIALIZED bool split_on_grids(wf_type out_type, wf_grids grids, vf64 x, vball *b)
{
    *b = (vball){v_subtract(x + grids.coarse, v_splat(grids.coarse)), {0}, {0}};
    if (out_type == WF_F32)
        return !v_any_nonzero(x - b->high);
    const vf64 left = only_if(are_finite(x), x - b->high);
    b->low = v_subtract(left + grids.fine, v_splat(grids.fine));
    return !v_any_nonzero(left - b->low);
}

WF_SPECIALIZED uint64_t scan_heads(wf_type type, wf_type out_type, const wf_segment_tile *tile)
{
    const wf_segment_tile t = *tile; /* which no store can alias */
    const addition exactly = out_type == WF_F32 ? ON_GRID : ON_GRIDS;
    const addition loosely = out_type == WF_F32 ? OF_FLOATS : OF_DOUBLES;
    wf_grids grids = {0, 0};
    const bool has_grids = choose_grids(type, &t, &grids);
    bool carry_fits = has_grids;
    vball carry = {{0}, {0}, {0}}, split;
    uint64_t undecided = 0;
    for (int i = 0; i < t.n; i += WF_DOUBLES) {
        const vf64 x = term_in_tile(type, &t, i);
        const vi64 open = (vi64)((vu64)v_widen_integers(WF_U8, (const char *)t.head + i) - 1);
        const bool fits = split_on_grids(out_type, grids, x, &split);
        char *to = t.out + i * wf_size_of(out_type);
        if (fits && carry_fits) {
            const vball b = scan_vector(exactly, split, open, &carry);
            store_floats(out_type, to, out_type == WF_F32 ? b.high : b.high + b.low);
            continue;
        }
        const vball b = at_its_word(scan_vector(loosely, (vball){x, {0}, {0}}, open, &carry));
        if (v_any(store_prefixes(type, out_type, b, to)))
            undecided |= UINT64_C(1) << i / WF_SCAN_STRETCH;
        carry_fits = has_grids && fits && v_any(~open);
        if (carry_fits)
            scan_vector(exactly, split, open, &carry);
    }
    return undecided;
}

uint64_t WF_KERNEL(scan_segments)(const wf_segment_tile *t)
{
    WF_ASSERT(t->n <= WF_SCAN_TILE && wf_size_of(t->out_type) >= wf_size_of(t->type));
    if (t->type == WF_F64)
        return scan_heads(WF_F64, WF_F64, t);
    return t->out_type == WF_F32 ? scan_heads(WF_F32, WF_F32, t) : scan_heads(WF_F32, WF_F64, t);
}
