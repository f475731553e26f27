/* Exact sums and scans in lanes, for lines that cancel: each lane counts the units of each level of
 * a fixed grid, after Demmel and Nguyen.
 *
 * The unit of level j is 2^(40 j - 1074). Adding 1.5 * 2^52 units rounds a term to a whole number
 * of them, which the sum's low bits then hold, and leaves at most half of one, exactly, for the
 * level below. So no level takes more than 2^39 units at once, and the count of 2^12 terms still
 * fits those bits. Nothing is left after level 0.
 *
 * A row goes down the levels from its greatest term's until all its lanes are used up. That takes
 * three steps if neighbours are alike in size, however wide the range of a line. */
#include "backends/cpu/kernels/prefixes.h"

#define GREATEST_LEVELLED 0x1p1000

enum {
    LEVEL_BITS = 40,
    ENTRY_BITS = LEVEL_BITS - 1,
    LEAST_UNIT = 1 - WF_EXPONENT_BIAS - WF_FRACTION_BITS,
    MOST_VECTORS = WF_LEVELLED_LANES / WF_DOUBLES,
    /* A row that enters so low is lifted, or what is left of it would be subnormal, and slow. */
    LAST_LIFTED = 4,
    AMPLE_BITS = 48 /* so far below a result's last place, terms will not matter for a while */
};

WF_STATIC_ASSERT(WF_MOST_LEVELLED < 1 << (WF_FRACTION_BITS - 1 - ENTRY_BITS),
                 "a level's count of its terms and an initial value would not fit a fraction");
WF_STATIC_ASSERT(LEAST_UNIT + LEVEL_BITS * (WF_LEVELS - 1) + ENTRY_BITS >= 1000 &&
                     LEAST_UNIT + LEVEL_BITS * (WF_LEVELS - 1) + WF_FRACTION_BITS + 2 <
                         WF_EXPONENT_BIAS,
                 "the last level must take GREATEST_LEVELLED, and stay finite");
WF_STATIC_ASSERT(WF_LIFT + LEVEL_BITS * LAST_LIFTED <= LEVEL_BITS * (WF_LEVELS - 1),
                 "a lifted level must stay finite");

/* A strip is the lanes of one cache line of elements. */
WF_SPECIALIZED int vectors_of(wf_type type)
{
    return WF_WIDEST_VECTOR / wf_size_of(type) / WF_DOUBLES;
}

WF_SPECIALIZED int64_t *counts_at(wf_levels *l, int vectors, int j)
{
    return l->count + j * vectors * WF_DOUBLES;
}

/* 2^52 units. */
WF_SPECIALIZED double top_of_level(int j)
{
    return wf_power_of_two(LEAST_UNIT + LEVEL_BITS * j + WF_FRACTION_BITS);
}

/* 1.5 * 2^(52 + lift) units. */
WF_SPECIALIZED vi64 grid_of_level(int j, int lift)
{
    const int field = 1 + LEVEL_BITS * j + lift;
    return v_splat_bits(8, (2 * (uint64_t)field + 1) << (WF_FRACTION_BITS - 1));
}

WF_SPECIALIZED vf64 value_of_level(wf_levels *l, int vectors, int j, int lane)
{
    const vi64 grid = grid_of_level(j, 0);
    return (vf64)(grid + v_load(counts_at(l, vectors, j) + lane)) - (vf64)grid;
}

/* The levels hold one strip, so only a panel that is that narrow can have another after it. */
WF_SPECIALIZED void open_strip(int vectors, wf_levels *l, const wf_panels *t, int lane)
{
    WF_ASSERT(t->fresh || !lane);
    if (!t->fresh)
        return;
    const int begin = lane ? l->least : 0, end = lane ? l->greatest + 1 : WF_LEVELS;
    if (begin < end)
        memset(counts_at(l, vectors, begin), 0, (size_t)((end - begin) * vectors) * sizeof(vi64));
    memset(l->beyond, 0, sizeof l->beyond);
    l->has_beyond = false;
    l->least = WF_LEVELS;
    l->greatest = -1;
}

/* Takes out the terms that are huge or not finite. The latter are added up, and the former only
 * leave a mark. */
__attribute__((noinline)) static void set_aside(wf_levels *l, vf64 *x, int vectors)
{
    l->has_beyond = true;
    for (int k = 0; k < vectors; k++) {
        const vi64 fits = (vi64)(v_abs(x[k]) < GREATEST_LEVELLED);
        const vf64 was = (vf64)v_load(l->beyond + k * WF_DOUBLES);
        const vf64 odd = was + only_if(~are_finite(x[k]), x[k]);
        v_store(l->beyond + k * WF_DOUBLES, either(~fits & are_finite(odd), v_splat(1), odd));
        x[k] = only_if(fits, x[k]);
    }
}

/* Has the greatest term's exponent. It is zero if all the terms are, and for a few subnormals. */
WF_SPECIALIZED uint64_t top_bits_of(const vf64 *x, int vectors)
{
    vi64 top = (vi64)v_abs(x[0]);
    WF_UNROLLED
    for (int k = 1; k < vectors; k++)
        top = v_max(4, top, (vi64)v_abs(x[k]));
    WF_UNROLLED
    for (int k = WF_LOG_DOUBLES - 1; k >= 0; k--)
        top = v_max(4, top, (vi64)v_rotate((vf64)top, 1 << k));
    return (uint64_t)top[0];
}

/* Leaves in x what is below the level. */
WF_SPECIALIZED void add_to_level(int vectors, wf_levels *l, int j, int lift, vf64 *x)
{
    const vi64 grid = grid_of_level(j, lift);
    WF_UNROLLED
    for (int k = 0; k < vectors; k++) {
        int64_t *count = counts_at(l, vectors, j) + k * WF_DOUBLES;
        const vf64 rounded = (vf64)grid + x[k];
        v_store(count, (vf64)(v_load(count) + ((vi64)rounded - grid)));
        x[k] -= rounded - (vf64)grid;
    }
}

WF_SPECIALIZED bool any_is_left(const vf64 *x, int vectors)
{
    vi64 left = (vi64)x[0];
    WF_UNROLLED
    for (int k = 1; k < vectors; k++)
        left |= (vi64)x[k];
    return v_any(left & INT64_MAX);
}

WF_SPECIALIZED void add_to_levels(wf_type type, wf_levels *l, vf64 *x, uint64_t top)
{
    const int vectors = vectors_of(type), usual_steps = type == WF_F32 ? 2 : 3;
    if (__builtin_expect(top >= wf_bits_of(GREATEST_LEVELLED), 0)) {
        vf64 copy[MOST_VECTORS];
        memcpy(copy, x, (size_t)vectors * sizeof *x);
        set_aside(l, copy, vectors);
        memcpy(x, copy, (size_t)vectors * sizeof *x);
        top = top_bits_of(x, vectors);
    }
    if (!top && !any_is_left(x, vectors))
        return;
    /* The terms are below 2^bits least units. */
    const unsigned bits = (unsigned)(top >> WF_FRACTION_BITS) + WF_FRACTION_BITS;
    int j = (int)((bits - ENTRY_BITS + LEVEL_BITS - 1) / LEVEL_BITS), lift = 0;
    if (__builtin_expect(j <= LAST_LIFTED, 0)) {
        j = (int)wf_imax(j, usual_steps - 1);
        lift = WF_LIFT;
        WF_UNROLLED
        for (int k = 0; k < vectors; k++)
            x[k] = v_lift(x[k]);
    }
    l->greatest = (int)wf_imax(l->greatest, j);
    WF_UNROLLED
    for (int step = 1; step < usual_steps; step++)
        add_to_level(vectors, l, j--, lift, x);
    do
        add_to_level(vectors, l, j--, lift, x);
    while (any_is_left(x, vectors));
    l->least = (int)wf_imin(l->least, j + 1);
}

WF_SPECIALIZED void load_strip(wf_type type, const wf_panels *t, int i, int lane, vf64 *x)
{
    const char *at = t->x.at + i * t->x.pitch + lane * wf_size_of(type);
    WF_UNROLLED
    for (int k = 0; k < vectors_of(type); k++)
        x[k] = only_if(v_splat_bits(8, UINT64_MAX >> t->absolute),
                       v_widen(type, at + k * WF_DOUBLES * wf_size_of(type)));
}

/* A pass of its own lets the loads overlap, and keeps them from waiting for levels' addresses. */
WF_SPECIALIZED void measure_strip(wf_type type, const wf_panels *t, int lane, uint64_t *top)
{
    WF_ASSERT(t->rows <= WF_MAX_ROWS);
    for (int i = 0; i < t->rows; i++) {
        vf64 x[MOST_VECTORS];
        fetch_along(t, 0, i, lane * wf_size_of(type));
        load_strip(type, t, i, lane, x);
        top[i] = top_bits_of(x, vectors_of(type));
    }
}

/* Forgets the highest levels that have cancelled. */
WF_SPECIALIZED void trim_levels(int vectors, wf_levels *l)
{
    int j = l->greatest;
    for (; j >= l->least; j--) {
        vi64 any = {0};
        WF_UNROLLED
        for (int k = 0; k < vectors; k++)
            any |= v_load(counts_at(l, vectors, j) + k * WF_DOUBLES);
        if (v_any(any))
            break;
    }
    l->greatest = j;
}

/* The sums of a vector of lanes, from the top down. It stops once they are `ample` times all that
 * the lower levels can hold, which is less than 2^52 of the next one's units. */
WF_SPECIALIZED vball ball_of_levels(wf_levels *l, int vectors, int lane, double ample)
{
    vball b = {{0}, {0}, {0}};
    if (l->greatest >= l->least)
        b.high = value_of_level(l, vectors, l->greatest, lane);
    for (int j = l->greatest - 1; j >= l->least; j--) {
        const double rest = top_of_level(j);
        if (!v_any((vi64)(v_abs(b.high) < ample * rest))) {
            b.error += rest;
            break;
        }
        add_value(&b, value_of_level(l, vectors, j, lane));
    }
    if (__builtin_expect(l->has_beyond, 0)) {
        const vf64 beyond = (vf64)v_load(l->beyond + lane);
        b.high += beyond;
        b.error += only_if((vi64)(beyond != 0), v_splat(wf_infinity()));
    }
    return b;
}

WF_SPECIALIZED void add_strips(wf_type type, wf_states *s, const wf_panels *t)
{
    const int vectors = vectors_of(type);
    for (int lane = 0; lane < t->lanes; lane += vectors * WF_DOUBLES) {
        vf64 x[MOST_VECTORS];
        uint64_t top[WF_MAX_ROWS];
        open_strip(vectors, &s->levels, t, lane);
        measure_strip(type, t, lane, top);
        for (int i = 0; i < t->rows; i++) {
            load_strip(type, t, i, lane, x);
            add_to_levels(type, &s->levels, x, top[i]);
        }
        trim_levels(vectors, &s->levels);
        for (int own = 0; own < vectors * WF_DOUBLES; own += WF_DOUBLES)
            store_balls(s->balls, lane + own,
                        ball_of_levels(&s->levels, vectors, own, wf_infinity()));
    }
}

void WF_KERNEL(add_levels)(wf_states *states, const wf_panels *terms)
{
    const wf_panels t = *terms; /* which no store can alias */
    if (t.type == WF_F32)
        add_strips(WF_F32, states, &t);
    else
        add_strips(WF_F64, states, &t);
}

/* Draws a strip's balls afresh from its levels, and rounds those. Returns the lanes that stay
 * undecided with all their levels. */
__attribute__((noinline)) static vi64 renew_prefixes(wf_type out_type, int vectors, wf_states *s,
                                                     int lane, char *to, int64_t *undecided)
{
    const int bits = (out_type == WF_F32 ? WF_F32_FRACTION_BITS : WF_FRACTION_BITS) + AMPLE_BITS;
    vi64 any = {0};
    trim_levels(vectors, &s->levels);
    for (int own = 0; own < vectors * WF_DOUBLES; own += WF_DOUBLES) {
        vi64 doubt = ~(vi64){0};
        for (int whole = 0; whole < 2 && v_any(doubt); whole++) {
            const vball b = at_its_word(ball_of_levels(
                &s->levels, vectors, own, whole ? wf_infinity() : wf_power_of_two(bits)));
            store_balls(s->balls, lane + own, b);
            doubt = store_prefixes(WF_F64, out_type, b, to + own * wf_size_of(out_type));
        }
        v_store(undecided + lane + own, (vf64)(v_load(undecided + lane + own) | doubt));
        any |= doubt;
    }
    return any;
}

/* Balls that run beside the levels decide most prefixes. They lack what has been set aside. */
WF_SPECIALIZED vi64 store_strip(wf_type type, wf_type out_type, wf_states *s, int lane, char *to,
                                int64_t *undecided)
{
    bool decided = !s->levels.has_beyond;
    WF_UNROLLED
    for (int own = 0; own < vectors_of(type) * WF_DOUBLES; own += WF_DOUBLES) {
        vf64 prefix;
        decided &= round_prefix_quickly(type, out_type, load_balls(s->balls, lane + own), &prefix);
        store_numbers(out_type, to + own * wf_size_of(out_type), prefix);
    }
    return decided ? (vi64){0} : renew_prefixes(out_type, vectors_of(type), s, lane, to, undecided);
}

WF_SPECIALIZED vi64 scan_strips(wf_type type, wf_type out_type, wf_states *s, const wf_panels *t,
                                wf_prefixes to, int64_t *undecided)
{
    const int vectors = vectors_of(type);
    vi64 any = {0};
    for (int lane = 0; lane < t->lanes; lane += vectors * WF_DOUBLES) {
        vf64 x[MOST_VECTORS];
        uint64_t top[WF_MAX_ROWS];
        open_strip(vectors, &s->levels, t, lane);
        if (t->fresh) { /* the initial values */
            memcpy(x, s->balls->high + lane, (size_t)vectors * sizeof *x);
            add_to_levels(type, &s->levels, x, top_bits_of(x, vectors));
        }
        measure_strip(type, t, lane, top);
        /* Each row is read before its prefix takes its place. */
        for (int i = 0; i < t->rows; i++) {
            char *at = to.at + i * to.pitch + lane * wf_size_of(out_type);
            load_strip(type, t, i, lane, x);
            v_prefetch_far(at, WF_NEAR_BYTES);
            if (to.exclusive)
                any |= store_strip(type, out_type, s, lane, at, undecided);
            WF_UNROLLED
            for (int k = 0; k < vectors; k++) {
                const int own = lane + k * WF_DOUBLES;
                store_balls(s->balls, own,
                            with_term(type, out_type, load_balls(s->balls, own), x[k]));
            }
            add_to_levels(type, &s->levels, x, top[i]);
            if (!to.exclusive)
                any |= store_strip(type, out_type, s, lane, at, undecided);
        }
    }
    return any;
}

unsigned WF_KERNEL(scan_levels)(wf_states *states, const wf_panels *terms, wf_type out_type,
                                const wf_prefixes *to, int64_t *undecided)
{
    const wf_panels t = *terms; /* which no store can alias */
    vi64 any;
    if (t.type == WF_F32)
        any = out_type == WF_F32 ? scan_strips(WF_F32, WF_F32, states, &t, *to, undecided)
                                 : scan_strips(WF_F32, WF_F64, states, &t, *to, undecided);
    else
        any = scan_strips(WF_F64, out_type, states, &t, *to, undecided);
    return v_any(any) ? WF_MET_UNDECIDED : 0;
}
