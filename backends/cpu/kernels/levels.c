/* Exact sums and scans in lanes, for lines that cancel: each lane has a double for each level of a
 * fixed grid, after Demmel and Nguyen.
 *
 * The unit of level j is 2^(40 j - 1074). Adding and subtracting 1.5 * 2^52 units rounds a term to
 * a whole number of them, and leaves at most half of one, exactly, for the level below. A term
 * enters where it is below 2^41 units, so a level adds up 2^12 of them with no rounding. Nothing is
 * left after level 0.
 *
 * A row goes down the levels from its greatest term's until all its lanes are used up. That takes
 * about three steps if neighbours are alike in size, however wide the range of a line. */
#include "backends/cpu/kernels/prefixes.h"

#define GREATEST_LEVELLED 0x1p1000

enum {
    LEVEL_BITS = 40,
    ENTRY_BITS = LEVEL_BITS + 1,
    LEAST_UNIT = 1 - WF_EXPONENT_BIAS - WF_FRACTION_BITS,
    MOST_VECTORS = WF_LEVELLED_LANES / WF_DOUBLES,
    AMPLE_BITS = 12 /* so far below a result's last place, terms seldom matter */
};

WF_STATIC_ASSERT(WF_MOST_LEVELLED < 1 << (WF_FRACTION_BITS + 1 - ENTRY_BITS),
                 "a level would round its terms and an initial value");
WF_STATIC_ASSERT(LEAST_UNIT + LEVEL_BITS * (WF_LEVELS - 1) + ENTRY_BITS >= 1000 &&
                     LEAST_UNIT + LEVEL_BITS * (WF_LEVELS - 1) + WF_FRACTION_BITS + 2 <
                         WF_EXPONENT_BIAS,
                 "the last level must take GREATEST_LEVELLED, and stay finite");

/* A strip is the lanes of one cache line of elements. */
WF_SPECIALIZED int vectors_of(wf_type type)
{
    return WF_WIDEST_VECTOR / wf_size_of(type) / WF_DOUBLES;
}

/* 2^52 units. */
WF_SPECIALIZED double top_of_level(int j)
{
    return wf_power_of_two(LEAST_UNIT + LEVEL_BITS * j + WF_FRACTION_BITS);
}

static void clear_levels(wf_levels *l)
{
    if (l->least <= l->greatest)
        memset(l->level[l->least], 0, (size_t)(l->greatest + 1 - l->least) * sizeof *l->level);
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

WF_SPECIALIZED int exponent_field_of(const vf64 *x, int vectors)
{
    vi64 top = (vi64)v_abs(x[0]);
    WF_UNROLLED
    for (int k = 1; k < vectors; k++)
        top = v_max(4, top, (vi64)v_abs(x[k]));
    WF_UNROLLED
    for (int k = WF_LOG_DOUBLES - 1; k >= 0; k--)
        top = v_max(4, top, (vi64)v_rotate((vf64)top, 1 << k));
    return (int)(top[0] >> WF_FRACTION_BITS);
}

WF_SPECIALIZED void add_to_levels(int vectors, wf_levels *l, vf64 *x)
{
    int field = exponent_field_of(x, vectors);
    if (__builtin_expect(field >= (int)(wf_bits_of(GREATEST_LEVELLED) >> WF_FRACTION_BITS), 0)) {
        vf64 copy[MOST_VECTORS];
        memcpy(copy, x, (size_t)vectors * sizeof *x);
        set_aside(l, copy, vectors);
        memcpy(x, copy, (size_t)vectors * sizeof *x);
        field = exponent_field_of(x, vectors);
    }
    /* The terms are below 2^(field + 1 - WF_EXPONENT_BIAS). */
    const int first =
        (int)((unsigned)(field + WF_FRACTION_BITS - ENTRY_BITS + LEVEL_BITS - 1) / LEVEL_BITS);
    int j = first + 1;
    for (;;) {
        vi64 left = {0};
        WF_UNROLLED
        for (int k = 0; k < vectors; k++)
            left |= (vi64)x[k];
        if (!v_any(left & INT64_MAX))
            break;
        const vf64 grid = v_splat(1.5 * top_of_level(--j));
        WF_UNROLLED
        for (int k = 0; k < vectors; k++) {
            double *sum = l->level[j] + k * WF_DOUBLES;
            const vf64 whole = (grid + x[k]) - grid;
            v_store(sum, (vf64)v_load(sum) + whole);
            x[k] -= whole;
        }
    }
    if (j <= first) {
        l->least = (int)wf_imin(l->least, j);
        l->greatest = (int)wf_imax(l->greatest, first);
    }
}

WF_SPECIALIZED void load_strip(wf_type type, const wf_panels *t, int i, int lane, vf64 *x)
{
    const char *at = t->x.at + i * t->x.pitch + lane * wf_size_of(type);
    fetch_along(t, 0, i, lane * wf_size_of(type));
    WF_UNROLLED
    for (int k = 0; k < vectors_of(type); k++)
        x[k] = only_if(v_splat_bits(8, UINT64_MAX >> t->absolute),
                       v_widen(type, at + k * WF_DOUBLES * wf_size_of(type)));
}

/* Forgets the highest levels that have cancelled. */
WF_SPECIALIZED void trim_levels(int vectors, wf_levels *l)
{
    for (; l->greatest >= l->least; l->greatest--) {
        vi64 any = {0};
        WF_UNROLLED
        for (int k = 0; k < vectors; k++)
            any |= v_load(l->level[l->greatest] + k * WF_DOUBLES);
        if (v_any(any))
            break;
    }
}

/* The sums of a vector of lanes, from the top down. It stops once they are `ample` times all that
 * the lower levels can hold, which is less than 2^54 of the next one's units. */
WF_SPECIALIZED vball ball_of_levels(const wf_levels *l, int lane, double ample)
{
    vball b = {{0}, {0}, {0}};
    if (l->greatest >= l->least)
        b.high = (vf64)v_load(l->level[l->greatest] + lane);
    for (int j = l->greatest - 1; j >= l->least; j--) {
        const double rest = 4 * top_of_level(j);
        if (!v_any((vi64)(v_abs(b.high) < ample * rest))) {
            b.error += rest;
            break;
        }
        add_value(&b, (vf64)v_load(l->level[j] + lane));
    }
    if (__builtin_expect(l->has_beyond, 0)) {
        const vf64 beyond = (vf64)v_load(l->beyond + lane);
        b.high += beyond;
        b.error += only_if((vi64)(beyond != 0), v_splat(wf_infinity()));
    }
    return b;
}

__attribute__((noinline)) static void store_levels(wf_balls *balls, int first, int vectors,
                                                   wf_levels *l)
{
    trim_levels(vectors, l);
    for (int lane = 0; lane < vectors * WF_DOUBLES; lane += WF_DOUBLES)
        store_balls(balls, first + lane, ball_of_levels(l, lane, wf_infinity()));
}

/* The levels hold one strip, so only a panel that is that narrow can have another after it. */
static void open_strip(wf_levels *l, const wf_panels *t, int lane)
{
    WF_ASSERT(t->fresh || !lane);
    if (t->fresh && !lane) {
        l->least = 0;
        l->greatest = WF_LEVELS - 1;
    }
    if (t->fresh)
        clear_levels(l);
}

/* Returns the lanes that stay undecided with all their levels. */
__attribute__((noinline)) static vi64 store_level_prefixes(wf_type type, char *to, int vectors,
                                                           wf_levels *l, int64_t *undecided)
{
    const int bits = (type == WF_F32 ? WF_F32_FRACTION_BITS : WF_FRACTION_BITS) + AMPLE_BITS;
    vi64 any = {0};
    trim_levels(vectors, l);
    for (int lane = 0; lane < vectors * WF_DOUBLES; lane += WF_DOUBLES) {
        vi64 doubt = ~(vi64){0};
        for (int whole = 0; whole < 2 && v_any(doubt); whole++) {
            const vball b = ball_of_levels(l, lane, whole ? wf_infinity() : wf_power_of_two(bits));
            doubt = store_prefixes(WF_F64, type, at_its_word(b), to + lane * wf_size_of(type));
        }
        v_store(undecided + lane, (vf64)(v_load(undecided + lane) | doubt));
        any |= doubt;
    }
    return any;
}

/* A sum has no prefixes. */
WF_SPECIALIZED vi64 take_strips(wf_type type, wf_type out_type, wf_states *s, const wf_panels *t,
                                wf_prefixes to, int64_t *undecided)
{
    const int vectors = vectors_of(type);
    vi64 any = {0};
    for (int lane = 0; lane < t->lanes; lane += vectors * WF_DOUBLES) {
        vf64 x[MOST_VECTORS];
        open_strip(&s->levels, t, lane);
        /* Row -1 is a scan's initial value. Each row is read before its prefix takes its place. */
        for (int i = to.at && t->fresh ? -1 : 0; i < t->rows; i++) {
            char *at = to.at && i >= 0 ? to.at + i * to.pitch + lane * wf_size_of(out_type) : NULL;
            if (i < 0)
                memcpy(x, s->balls->high + lane, (size_t)vectors * sizeof *x);
            else
                load_strip(type, t, i, lane, x);
            if (at && to.exclusive)
                any |= store_level_prefixes(out_type, at, vectors, &s->levels, undecided + lane);
            add_to_levels(vectors, &s->levels, x);
            if (at && !to.exclusive)
                any |= store_level_prefixes(out_type, at, vectors, &s->levels, undecided + lane);
        }
        if (!to.at)
            store_levels(s->balls, lane, vectors, &s->levels);
    }
    return any;
}

__attribute__((noinline)) unsigned WF_KERNEL(scan_levels)(wf_states *states, const wf_panels *terms,
                                                          wf_type out_type, const wf_prefixes *to,
                                                          int64_t *undecided)
{
    const wf_panels t = *terms; /* which no store can alias */
    const vi64 any = t.type == WF_F32 ? take_strips(WF_F32, out_type, states, &t, *to, undecided)
                                      : take_strips(WF_F64, out_type, states, &t, *to, undecided);
    return v_any(any) ? WF_MET_UNDECIDED : 0;
}

void WF_KERNEL(add_levels)(wf_states *states, const wf_panels *terms)
{
    WF_KERNEL(scan_levels)(states, terms, terms->type, &(wf_prefixes){NULL, 0, false}, NULL);
}
