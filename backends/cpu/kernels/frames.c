/* Moves each lane's values to where their sums neither cancel nor underflow (wf_frame).
 *
 * Both steps are exact. A lane has a centre only if its values lie within a factor of two of each
 * other (Sterbenz), and a scale only if they are tiny. A value whose weight is zero may round,
 * which changes nothing, or if it is a double overflow, which the caller sees. Where there are no
 * weights, a lane has a centre only if each of its zeros stands for a position that was left out.
 */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/shuffles.h"

#define GREATEST_SCALED 0x1p-64       /* products of four greater sizes are far from underflow */
#define GREATEST_FLOAT_CENTRE 0x1p102 /* no float overflows when it loses that */

enum { MOST_SCALE_BITS = WF_MOST_LIFT / 2 };

WF_STATIC_ASSERT((int)MOST_SCALE_BITS <= (int)WF_EXPONENT_BIAS, "a scale would overflow");

WF_SPECIALIZED vf64 greater_of(vf64 a, vf64 b)
{
    return (vf64)v_extreme_floats(WF_F64, false, (vi64)a, (vi64)b);
}

/* Returns the greatest magnitude that is left, or zero if there is none or it is not finite. */
WF_SPECIALIZED vf64 find_centre(const wf_recipe *r, const wf_states *s, int which, int lane,
                                vf64 *centre)
{
    const wf_spans *spans = &s->spans[which];
    const vi64 dropped = s->filtered ? v_load(s->dropped + lane) : (vi64){0};
    const vi64 has_zero =
        r->weighted ? (vi64){0} : v_greater(8, v_load(spans->zeros + lane), dropped);
    const vf64 low = (vf64)v_load(spans->low + lane), high = (vf64)v_load(spans->high + lane);
    const vi64 finite = are_finite(low) & are_finite(high);
    const bool centres = which != WF_FRAMED_WEIGHTS && wf_is_second_order(r);
    const vi64 close =
        finite & ~has_zero &
        (r->type == WF_F32 ? (vi64)(v_abs(low) < GREATEST_FLOAT_CENTRE) : finite) &
        v_splat_bits(8, centres ? UINT64_MAX : 0) &
        (vi64)(((low > 0) & (high - low <= low)) | ((high < 0) & (low - high >= high)));
    *centre = only_if(close, low);
    return only_if(finite, either(close, high - low, greater_of(v_abs(low), v_abs(high))));
}

/* The power of two that brings a tiny size near 1. */
WF_SPECIALIZED vi64 scale_bits(vf64 size)
{
    const vi64 top = (vi64)((vu64)size >> WF_FRACTION_BITS) - WF_EXPONENT_BIAS;
    return -v_max(8, top, v_splat_bits(8, -MOST_SCALE_BITS)) &
           (vi64)((size > 0) & (size < GREATEST_SCALED));
}

/* Sets an operand's centres, and leaves their sizes in place of its scales. */
static void choose_centres(const wf_recipe *r, const wf_states *s, int which, int lanes,
                           bool paired, wf_frame *frame)
{
    vi64 moves = {0};
    for (int lane = 0; lane < lanes; lane += WF_DOUBLES) {
        vf64 centre, size = find_centre(r, s, which, lane, &centre);
        const vf32_half narrow = v_narrow(centre);
        if (r->type == WF_F32)
            memcpy(frame->centre[which] + lane * sizeof(float), &narrow, sizeof narrow);
        else
            v_store(frame->centre[which] + lane * sizeof(double), centre);
        v_store(frame->scale[which] + lane,
                paired ? greater_of(size, v_swap_neighbours(size)) : size);
        moves |= (vi64)centre;
    }
    frame->moves[which] = v_any(moves);
}

void WF_KERNEL(choose_frame)(const wf_recipe *recipe, const wf_states *s, int lanes, bool paired,
                             wf_frame *frame)
{
    const wf_recipe r = *recipe;
    const bool root = r.finish == WF_FINISH_ROOT || r.finish == WF_FINISH_DEVIATION;
    const bool linear = root || (r.term == WF_TERM_VALUE && !wf_is_second_order(&r));
    const bool has_y = wf_is_framed(&r, WF_FRAMED_Y), weighs = wf_is_framed(&r, WF_FRAMED_WEIGHTS);
    const vi64 scales = v_splat_bits(8, r.out_type == WF_F64 ? UINT64_MAX : 0);
    const int grain = WF_WIDEST_VECTOR / wf_size_of(r.type), padded = (lanes + grain - 1) & -grain;
    vi64 moves[WF_FRAMED_OPERANDS] = {{0}};
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
        frame->moves[k] = false;
        if (wf_is_framed(&r, k))
            choose_centres(&r, s, k, padded, paired, frame);
    }
    if (r.type == WF_F32) {
        memset(frame->lift, 0, (size_t)padded * sizeof *frame->lift);
        return;
    }
    for (int lane = 0; lane < padded; lane += WF_DOUBLES) {
        const vf64 x = (vf64)v_load(frame->scale[WF_FRAMED_X] + lane);
        const vf64 y = has_y ? (vf64)v_load(frame->scale[WF_FRAMED_Y] + lane) : x;
        const vi64 first = scales & scale_bits(r.term == WF_TERM_PRODUCT ? x : greater_of(x, y));
        const vi64 bits[] = {
            first, r.term == WF_TERM_PRODUCT ? scales & scale_bits(y) : first,
            weighs ? scale_bits((vf64)v_load(frame->scale[WF_FRAMED_WEIGHTS] + lane)) : (vi64){0}};
        WF_UNROLLED
        for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
            v_store(frame->scale[k] + lane,
                    (vf64)((bits[k] + WF_EXPONENT_BIAS) << WF_FRACTION_BITS));
            moves[k] |= bits[k];
        }
        v_store(frame->lift + lane, (vf64)(linear ? bits[0] : bits[0] + bits[1]));
    }
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++)
        frame->moves[k] |= wf_is_framed(&r, k) && v_any(moves[k]);
}

/* `spared` is set unless there are weights. */
WF_SPECIALIZED vi64 moved(wf_type type, vi64 x, vi64 centre, vf64 scale, vi64 spared)
{
    const vi64 less = centre & ~(v_is_zero(wf_size_of(type), x) & spared);
    return type == WF_F32 ? (vi64)((vf32)x - (vf32)less) : (vi64)(((vf64)x - (vf64)less) * scale);
}

WF_SPECIALIZED void move_lanes(wf_type type, const wf_frame *frame, int which, const wf_panels *t,
                               wf_panel to)
{
    const vi64 spared = v_splat_bits(8, t->w.at ? 0 : UINT64_MAX);
    for (int at = 0; at < to.pitch; at += WF_VECTOR_BYTES) {
        const vi64 centre = v_load(frame->centre[which] + at);
        const vf64 scale =
            type == WF_F64 ? (vf64)v_load((const char *)frame->scale[which] + at) : (vf64){0};
        for (int i = 0; i < t->rows; i++)
            v_store(
                (char *)to.at + i * to.pitch + at,
                (vf64)moved(type, v_load(t->x.at + i * t->x.pitch + at), centre, scale, spared));
    }
}

/* A run's last vector keeps what lies beyond it, which may be the next run. */
WF_SPECIALIZED void move_runs(wf_type type, const wf_frame *frame, int which, const wf_panels *t,
                              const wf_runs *runs, char *to)
{
    const int size = wf_size_of(type), step = wf_bytes_of_position(t), readable = t->lanes * size;
    const vi64 spared = v_splat_bits(8, t->w.at ? 0 : UINT64_MAX);
    for (int k = 0; k < runs->count; k++) {
        const int end = runs->cut[k + 1] * step, lane = runs->lane + k;
        const vi64 centre = v_splat_bits(
            size, wf_load_integer(frame->centre[which] + lane * size, size == 4 ? WF_U32 : WF_U64));
        const vf64 scale = v_splat(frame->scale[which][lane]);
        int at = runs->cut[k] * step;
        for (; at + WF_VECTOR_BYTES <= end; at += WF_VECTOR_BYTES)
            v_store(to + at, (vf64)moved(type, v_load(t->x.at + at), centre, scale, spared));
        if (at == end)
            continue;
        const vi64 x =
            v_load_first(t->x.at + at, (int)wf_imin(readable - at, WF_VECTOR_BYTES), readable - at);
        const vi64 own = v_first_bytes(end - at);
        v_store(to + at, (vf64)v_select(own, moved(type, x & own, centre, scale, spared), x));
    }
}

wf_panel WF_KERNEL(move_to_frame)(const wf_frame *frame, int which, const wf_panels *terms,
                                  const wf_runs *runs, char *room)
{
    const wf_panels t = *terms; /* which no store can alias */
    const wf_panel to = {room, wf_padded_bytes(&t)};
    if (runs && t.type == WF_F32)
        move_runs(WF_F32, frame, which, &t, runs, room);
    else if (runs)
        move_runs(WF_F64, frame, which, &t, runs, room);
    else if (t.type == WF_F32)
        move_lanes(WF_F32, frame, which, &t, to);
    else
        move_lanes(WF_F64, frame, which, &t, to);
    return to;
}
