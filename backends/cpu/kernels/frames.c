/* Moves each lane's values to where their sums neither cancel nor underflow (wf_frame).
 *
 * Both steps are exact. A lane has a centre only if its values lie within a factor of two of each
 * other (Sterbenz), and a scale only if they are tiny. A value whose weight is zero may round,
 * which changes nothing, or overflow, which the caller sees. Where there are no weights, bounds
 * that allow a centre also show that every zero stands for a position that was left out. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"
#include "backends/cpu/kernels/shuffles.h"

#define GREATEST_SCALED 0x1p-64 /* products of four greater sizes are far from underflow */

enum { MOST_SCALE_BITS = WF_MOST_LIFT / 2 };

WF_STATIC_ASSERT((int)MOST_SCALE_BITS <= (int)WF_EXPONENT_BIAS, "a scale would overflow");

/* Returns the greatest magnitude that is left, or zero if there is none or it is not finite. */
WF_SPECIALIZED vf64 find_centre(const wf_recipe *r, const wf_states *s, int which, int lane,
                                vf64 *centre)
{
    vi64 least, greatest;
    load_bounds(s, which, r->weighted, lane, &least, &greatest);
    const vf64 low = (vf64)order_floats(WF_F64, least), high = (vf64)order_floats(WF_F64, greatest);
    const vi64 finite = are_finite(low) & are_finite(high);
    const bool centres = which != WF_FRAMED_WEIGHTS && wf_is_second_order(r);
    const vi64 close =
        finite & v_splat_bits(8, centres ? UINT64_MAX : 0) &
        (vi64)(((low > 0) & (high - low <= low)) | ((high < 0) & (low - high >= high)));
    *centre = only_if(close, low);
    return only_if(finite,
                   either(close, high - low, (vf64)v_max(8, (vi64)v_abs(low), (vi64)v_abs(high))));
}

/* The power of two that brings a tiny size near 1. */
WF_SPECIALIZED vi64 scale_bits(vf64 size)
{
    const vi64 top = (vi64)((vu64)size >> WF_FRACTION_BITS) - WF_EXPONENT_BIAS;
    return -v_max(8, top, v_splat_bits(8, -MOST_SCALE_BITS)) &
           (vi64)((size > 0) & (size < GREATEST_SCALED));
}

void WF_KERNEL(choose_frame)(const wf_recipe *recipe, const wf_states *s, int lanes, bool paired,
                             wf_frame *frame)
{
    const wf_recipe r = *recipe;
    const bool root = r.finish == WF_FINISH_ROOT || r.finish == WF_FINISH_DEVIATION;
    const bool linear = root || (r.term == WF_TERM_VALUE && !wf_is_second_order(&r));
    const bool has_y = r.reads_y && !r.difference, apart = r.term == WF_TERM_PRODUCT;
    const bool scales = r.type == WF_F64 && r.out_type == WF_F64;
    const bool has[] = {true, has_y, r.weighted && !r.ddof && scales};
    const int grain = WF_WIDEST_VECTOR / wf_size_of(r.type);
    vi64 moves[WF_FRAMED_OPERANDS] = {{0}};
    for (int lane = 0; lane < ((lanes + grain - 1) & -grain); lane += WF_DOUBLES) {
        vf64 size[WF_FRAMED_OPERANDS] = {{0}};
        vi64 bits[WF_FRAMED_OPERANDS];
        WF_ROLLED
        for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
            vf64 centre = {0};
            if (has[k] && lane < lanes)
                size[k] = find_centre(&r, s, k, lane, &centre);
            if (paired)
                size[k] = (vf64)v_max(8, (vi64)size[k], (vi64)v_swap_neighbours(size[k]));
            store_floats(r.type, frame->centre[k] + lane * wf_size_of(r.type), centre);
            moves[k] |= (vi64)centre;
        }
        if (!apart)
            size[0] = size[1] = (vf64)v_max(8, (vi64)size[0], (vi64)size[1]);
        WF_ROLLED
        for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
            bits[k] = scales ? scale_bits(size[k]) : (vi64){0};
            v_store(frame->scale[k] + lane,
                    (vf64)((bits[k] + WF_EXPONENT_BIAS) << WF_FRACTION_BITS));
            moves[k] |= bits[k];
        }
        v_store(frame->lift + lane, (vf64)(linear ? bits[0] : bits[0] + bits[1]));
    }
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++)
        frame->moves[k] = has[k] && v_any(moves[k]);
}

WF_SPECIALIZED void move_panel(wf_type type, const wf_frame *frame, int which, wf_panel from,
                               int bytes, int rows, bool weighted, char *to)
{
    const int width = wf_size_of(type);
    const vi64 may_be_left_out = v_splat_bits(8, weighted ? 0 : UINT64_MAX);
    for (int at = 0; at < bytes; at += WF_VECTOR_BYTES) {
        const vi64 centre = v_load(frame->centre[which] + at);
        const vf64 scale =
            type == WF_F64 ? (vf64)v_load((char *)frame->scale[which] + at) : (vf64){0};
        for (int i = 0; i < rows; i++) {
            const vi64 x = v_load(from.at + i * from.pitch + at);
            const vi64 less = centre & ~(v_is_zero(width, x) & may_be_left_out);
            v_store(to + i * bytes + at,
                    type == WF_F32 ? (vf64)((vf32)x - (vf32)less) : ((vf64)x - (vf64)less) * scale);
        }
    }
}

wf_panel WF_KERNEL(move_to_frame)(const wf_frame *frame, int which, wf_panel from,
                                  const wf_panels *terms, char *to)
{
    const int bytes =
        (terms->lanes * wf_size_of(terms->type) + WF_WIDEST_VECTOR - 1) & -WF_WIDEST_VECTOR;
    if (terms->type == WF_F32)
        move_panel(WF_F32, frame, which, from, bytes, terms->rows, terms->w.at, to);
    else
        move_panel(WF_F64, frame, which, from, bytes, terms->rows, terms->w.at, to);
    return (wf_panel){to, bytes};
}
