#include "tests/harness/patterns.h"
#include "tests/harness/steer.h"
#include <float.h>
#include <math.h>

typedef struct line {
    const test_case *c;
    format format;
    rng style; /* the same draws for every component */
    rng r;
    int scale, spread;
    size_t j, n;
    double *x, *y;
} line;

static int clamp(format f, int exponent)
{
    return exponent < f.least ? f.least : exponent > f.most ? f.most : exponent;
}

static double any_sign(rng *r, double x)
{
    return random_bits(r) & 1 ? -x : x;
}

/* A number of either sign with this many significant bits. */
static double with_bits(rng *r, format f, int bits, int exponent)
{
    const uint64_t mantissa = (random_bits(r) | UINT64_C(1) << 63) >> (64 - bits);
    return any_sign(r, ldexp((double)mantissa, clamp(f, exponent) - bits + 1));
}

/* At full precision, with an exponent in this range. */
static double number(line *l, int least, int most)
{
    return with_bits(&l->r, l->format, l->format.precision, between(&l->r, least, most));
}

static double special(rng *r)
{
    static const double values[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0};
    return PICK(r, values);
}

static bool can_cancel(const test_case *c)
{
    return !case_adds_squares(c) && c->op != WF_ASUM &&
           (c->map == WF_MAP_NONE || c->map == WF_MAP_PRODUCT);
}

/* From `first` on, pairs whose values and products cancel. */
static void cancelling_pairs(line *l, size_t first, int least, int most)
{
    const int y_spread = one_in(&l->style, 2) ? 0 : l->spread;
    size_t i = first;
    for (; i + 1 < l->n; i += 2) {
        l->x[i] = number(l, least, most);
        l->x[i + 1] = -l->x[i];
        l->y[i] = l->y[i + 1] = number(l, -y_spread, 0);
    }
    if (i < l->n)
        l->x[i] = l->y[i] = 0;
}

/* From `first` on, copies of one small value, and a last one that takes them all back. Whatever a
 * sum drops from each copy has the same sign, which is the worst case of an error bound. */
static void cancelling_dust(line *l, size_t first, int exponent)
{
    const double grain = with_bits(&l->r, l->format, 4, exponent);
    for (size_t i = first; i < l->n; i++) {
        l->x[i] = i + 1 < l->n ? grain : -grain * (double)(i - first);
        l->y[i] = 1;
    }
}

enum {
    TIE_TERMS = 16,
    SUM_TIE_TERMS = 3, /* the most that a plain sum's near tie takes */
    TIE_HEADROOM = 24  /* binades left for a mean's factor of n, or for a root */
};

/* Appends values whose squares add up to `times` * 2^exponent. */
static size_t append_squares(double *terms, size_t count, int times, int exponent)
{
    const int odd = exponent % 2 != 0;
    for (int k = 0; k < times << odd; k++)
        terms[count++] = ldexp(1, (exponent - odd) / 2);
    return count;
}

/* Terms whose result is 1 + h or 1 + 3h, h being half an ulp; or just below 2, so that rounding
 * carries into the exponent. */
static size_t tie_terms(line *l, int precision, double *terms)
{
    const int odd = one_in(&l->style, 2) ? 1 : 3;
    const double h = ldexp(1, -precision);
    terms[0] = 1;
    terms[1] = odd * h;
    if (l->c->op == WF_NRM2)
        return append_squares(terms, 2, odd, 1 - precision);
    if (case_adds_squares(l->c))
        return append_squares(terms, 1, odd, -precision);
    if (l->c->op == WF_MEAN) {
        terms[0] *= (double)l->n;
        terms[1] *= (double)l->n;
    } else if (precision == l->format.precision && one_in(&l->style, 2)) {
        terms[0] = odd == 1 ? 2 - 2 * h : fabs(number(l, 0, 0));
        terms[1] = h;
    }
    return 2;
}

/* The terms of a tie, then one that breaks it if `near`, and after them values that add up to 0. */
static void tie(line *l, bool near)
{
    const format f = l->format;
    const int precision = format_of(case_out_type(l->c)).precision;
    const int room = l->c->op == WF_MEAN || case_adds_squares(l->c) ? TIE_HEADROOM : 0;
    const format e = l->c->narrow ? format_of(l->c->narrow) : f;
    const int edges[] = {e.most - room, e.least + precision, e.least + 2 * precision};
    const int scale = one_in(&l->style, 6) ? PICK(&l->style, edges) : l->scale;
    const int above = one_in(&l->style, 2) ? 0 : between(&l->style, -precision, 2 * precision);
    const double sign = any_sign(&l->style, 1);
    const double weight = one_in(&l->style, 4) ? ldexp(1, between(&l->style, -8, 2)) : 1;
    double terms[TIE_TERMS];
    size_t count = tie_terms(l, precision, terms);
    for (size_t i = 0; i < count; i++)
        terms[i] = sign * ldexp(terms[i], scale);
    if (near) {
        const int depth = between(&l->style, 2, one_in(&l->style, 4) ? 1200 : 3 * precision);
        terms[count++] = any_sign(&l->r, ldexp(1, clamp(f, scale - precision - depth)));
    }
    for (size_t i = 0; i < l->n; i++) {
        l->x[i] = i < count && (!l->j || can_cancel(l->c)) ? terms[i] : 0;
        l->y[i] = l->j || map_is_difference(l->c->map) ? 0 : weight;
    }
    if (!can_cancel(l->c) || one_in(&l->style, 8))
        return;
    if (one_in(&l->style, 3))
        cancelling_dust(l, count, scale - between(&l->style, precision, 2 * DBL_MANT_DIG + 8));
    else
        cancelling_pairs(l, count, scale + above - l->spread, scale + above);
}

/* One to three small values, and after them pairs that cancel. */
static void residue(line *l, int least, int most)
{
    const size_t count = 1 + below(&l->style, 3);
    const int depth = between(&l->style, 0, 3 * l->format.precision + l->spread);
    cancelling_pairs(l, count, least, most);
    for (size_t i = 0; i < count && i < l->n; i++) {
        l->x[i] = number(l, most - depth - 4, most - depth);
        l->y[i] = number(l, 0, 0);
    }
}

/* A tie, then runs of values that are taken back a few positions later. */
static void seesaw(line *l)
{
    const size_t longest = (size_t)1 << below(&l->style, 11);
    const int above = between(&l->style, -l->format.precision, 2 * l->format.precision);
    tie(l, one_in(&l->style, 2));
    for (size_t i = SUM_TIE_TERMS; i + 1 < l->n;) {
        size_t run = 1 + below(&l->r, longest);
        run = 2 * run <= l->n - i ? run : (l->n - i) / 2;
        for (size_t k = i; k < i + run; k++) {
            l->x[k] = number(l, l->scale + above - l->spread, l->scale + above);
            l->x[k + run] = -l->x[k];
            l->y[k + run] = l->y[k];
        }
        i += 2 * run;
    }
}

/* Every other value takes the product so far back to about 1. */
static void balanced(line *l, double *v)
{
    const int step = l->spread < l->format.most / 2 ? l->spread : l->format.most / 2;
    double log = 0;
    for (size_t i = 0; i < l->n; i++) {
        const int back = -(int)log;
        v[i] = i % 2 || i + 1 == l->n ? number(l, back - 1, back) : number(l, -step, step);
        log += log2(fabs(v[i]));
    }
}

/* The patterns that set each value by itself. `a` and `b` are the same throughout the line. */
static double value(line *l, size_t i, double a, double b)
{
    const format f = l->format;
    const int p = f.precision;
    const int gaps[] = {0, 1, p / 2, p / 2 + 1, p - 1, p, p + 1, 2 * p, DBL_MANT_DIG};
    const bool heads = a < b; /* picks one of a pattern's two variants for the whole line */
    const size_t rise = (size_t)l->spread * (heads ? i : l->n - i) / l->n;
    switch (l->c->pattern) {
    case DATA_SMALL:
        return between(&l->r, -4, 4);
    case DATA_SPREAD:
        return number(l, l->scale - l->spread, l->scale);
    case DATA_FULL_RANGE:
        return number(l, f.least, heads ? f.most : f.most / 2 - 8);
    case DATA_SUBNORMAL:
        return heads ? number(l, f.least, f.least + p + 1)
                     : number(l, f.least / 2 - p / 2, f.least / 2 + p / 2);
    case DATA_HUGE:
        return heads ? number(l, f.most - 2, f.most) : number(l, f.most / 2 - 8, f.most / 2);
    case DATA_POWERS:
        if (below(&l->r, l->n) > 4)
            return 0;
        return with_bits(&l->r, f, 1, l->scale - PICK(&l->r, gaps));
    case DATA_OFFSET:
        return a + ldexp(between(&l->r, 0, l->spread), ilogb(a) - p + 1);
    case DATA_TWO_VALUES:
        return i % 2 ? a : b;
    case DATA_RAMP:
        return copysign(number(l, l->scale - (int)rise, l->scale - (int)rise), a);
    case DATA_ZEROS:
        return heads ? any_sign(&l->r, 0) : copysign(0, a);
    default: {
        const double x = ldexp((double)(random_bits(&l->r) >> (64 - p)), l->scale - p);
        return heads ? any_sign(&l->r, x) : copysign(x, a);
    }
    }
}

/* Often one that a kernel treats apart: either end, the tail, or the start of a tile. */
static size_t telling_position(line *l)
{
    const size_t i = below(&l->r, l->n);
    const size_t back = below(&l->r, l->n < 40 ? l->n : 40);
    const size_t choices[] = {0, l->n - 1, l->n - 1 - back, i, i, i & ~(size_t)255};
    return PICK(&l->r, choices);
}

/* Sets each value by itself, and then plants the spikes or special values. */
static void independent(line *l, double *v)
{
    const format f = l->format;
    const int bits = one_in(&l->style, 2) ? f.precision : f.precision / 2 + 1;
    const double a = with_bits(&l->style, f, bits, l->scale);
    const double b = one_in(&l->style, 4) ? a : with_bits(&l->style, f, bits, l->scale);
    for (size_t i = 0; i < l->n; i++)
        v[i] = value(l, i, a, b);
    if (l->c->pattern == DATA_SPIKE) {
        const double spike = number(l, l->scale + 1, l->scale + l->spread);
        for (int k = between(&l->r, 1, 4); k > 0; k--)
            v[telling_position(l)] = k == 3 ? -spike : spike;
    } else if (l->c->pattern == DATA_SPECIAL) {
        const size_t count = one_in(&l->r, 8) ? 3 * l->n : below(&l->r, 4);
        const double favourite = special(&l->r);
        const bool mixed = one_in(&l->r, 2);
        for (size_t k = 0; k < count; k++) {
            const size_t i = count > 3 ? below(&l->r, l->n) : telling_position(l);
            v[i] = mixed ? special(&l->r) : favourite;
        }
    }
}

/* Data on which a bound comes closest to the real error: copies of a value or two, whose roundings
 * all go one way, perhaps far below a few large ones. */
static void lopsided(line *l, double *v)
{
    const int p = l->format.precision;
    const int depth = one_in(&l->style, 3) ? 0 : between(&l->style, 0, 2 * DBL_MANT_DIG + 8);
    const double grain = number(l, l->scale - depth, l->scale - depth);
    const size_t leaders = 1 + below(&l->style, one_in(&l->style, 2) ? 2 : l->n / 4);
    const bool cancel = one_in(&l->style, 3);
    for (size_t i = 0; i < l->n; i++) {
        v[i] = i >= leaders ? grain : number(l, l->scale - (i > 0) * p, l->scale);
        if (cancel && l->n - 1 - i < leaders && l->n - 1 - i < i)
            v[i] = -v[l->n - 1 - i];
    }
}

/* Sums that use every bit that they are allowed: large values of one sign, and rare small ones. */
static void top_heavy(line *l, double *v)
{
    const int depth = l->scale - between(&l->style, 16, 40);
    for (size_t i = 0; i < l->n; i++)
        v[i] = one_in(&l->r, 16) ? number(l, depth, depth) : fabs(number(l, l->scale, l->scale));
}

/* Later components add nothing to a real result. */
static void steered(line *l)
{
    static const pattern bases[] = {DATA_UNIFORM, DATA_SPREAD,     DATA_SUBNORMAL,
                                    DATA_OFFSET,  DATA_TWO_VALUES, DATA_RAMP};
    const test_case *c = l->c;
    const size_t kind = below(&l->style, 8);
    test_case base = *c;
    base.pattern = PICK(&l->style, bases);
    l->c = &base;
    if (kind < 3)
        lopsided(l, l->x);
    else if (kind == 3)
        top_heavy(l, l->x);
    else
        independent(l, l->x);
    base.pattern = kind < 3 ? DATA_TWO_VALUES : base.pattern;
    l->scale = one_in(&l->style, 2) ? l->scale / 2 : 0;
    independent(l, l->y);
    l->c = c;
    const bool silent = l->j && (case_takes_y(c) || case_adds_squares(c));
    for (size_t i = 0; silent && i < l->n; i++)
        l->x[i] = l->y[i] = 0;
    if (silent || !op_sums(c->op) || is_steered_in_place(c))
        return;
    if (c->call == CALL_SCAN) {
        steer_prefixes(c, &l->r, 1 + below(&l->r, l->n / 2), l->n, l->x, l->y);
        return;
    }
    const size_t last = l->n > 2 * STEERING_SLOTS ? l->n - STEERING_SLOTS : l->n / 2;
    const size_t first = one_in(&l->r, 2) ? last : below(&l->r, last);
    steer(c, draw_aim(&l->r), first, l->n, l->x, l->y);
}

void pattern_reals(const test_case *c, uint64_t style, size_t j, size_t n, double *x, double *y)
{
    static const int spreads[] = {1, 8, 30, 60, 100, 150, 250, 600};
    line l = {.c = c, .format = format_of(c->type), .style = {style}, .j = j, .n = n};
    const bool far = c->pattern != DATA_UNIFORM && one_in(&l.style, 4) && c->type != WF_F16;
    const int reach = far ? l.format.most - 30 : 12;
    l.x = x;
    l.y = y;
    l.r.state = random_bits(&l.style) + j;
    l.scale = between(&l.style, -reach, reach);
    l.spread = PICK(&l.style, spreads);
    if (l.format.most < DBL_MAX_EXP - 1 && l.spread > 100)
        l.spread /= 5;
    if (c->type == WF_F16)
        l.spread = l.spread / 5 + 1;

    if (c->pattern == DATA_CANCEL) {
        cancelling_pairs(&l, 0, l.scale - l.spread, l.scale);
    } else if (c->pattern == DATA_RESIDUE) {
        residue(&l, l.scale - l.spread, l.scale);
    } else if (c->pattern == DATA_HUGE && one_in(&l.style, 2)) {
        residue(&l, l.format.most - 2, l.format.most);
    } else if (c->pattern == DATA_TIE || c->pattern == DATA_NEAR_TIE) {
        tie(&l, c->pattern == DATA_NEAR_TIE);
    } else if (c->pattern == DATA_SEESAW) {
        seesaw(&l);
    } else if (c->pattern == DATA_STEERED) {
        steered(&l);
    } else if (c->pattern == DATA_BALANCED) {
        balanced(&l, x);
        for (size_t i = 0; i < n; i++)
            y[i] = map_is_difference(c->map) ? ldexp(x[i], -30) : x[n - 1 - i];
    } else {
        const rng same_style = l.style;
        independent(&l, x);
        l.style = one_in(&l.style, 2) ? same_style : l.style;
        if (case_takes_y(c))
            independent(&l, y);
    }
}

bool pattern_wants_shuffle(pattern p)
{
    return p >= DATA_HUGE && p <= DATA_NEAR_TIE;
}

double pattern_initial(rng *r, wf_type type, double neighbour)
{
    const format f = format_of(type);
    const int scale = isnormal(neighbour) ? ilogb(neighbour) : 0;
    const int shift = one_in(r, 2) ? between(r, -2, 2) : between(r, -4 * f.precision, f.precision);
    if (one_in(r, 8))
        return special(r);
    return one_in(r, 8) ? -neighbour : with_bits(r, f, f.precision, scale + shift);
}

/* Large integers that lie close together. The mean of 64-bit ones is halfway between two numbers of
 * the output's type, or a little above that. */
static uint64_t clustered(const test_case *c, wf_type type, uint64_t style, uint64_t noise)
{
    const int bits = 8 * (int)type_size(type) - is_signed(type);
    const int spare = bits - format_of(case_out_type(c)).precision;
    uint64_t centre = (style | UINT64_C(1) << 63) >> (64 - bits);
    if (spare > 0)
        centre = (centre >> (spare - 1) | 1) << (spare - 1);
    return is_signed(type) && style & 1 ? 0 - centre - noise : centre + noise;
}

uint64_t pattern_integer(const test_case *c, wf_type type, uint64_t style, rng *r, size_t n)
{
    const uint64_t limits[] = {least_integer(type), greatest_integer(type), 0, UINT64_MAX};
    const bool rare = below(r, n) == 0;
    const uint64_t bits = random_bits(r);
    const uint64_t one_bit = UINT64_C(1) << ((bits % 64) & (8 * type_size(type) - 1));
    if (case_gives_floats(c) && c->pattern == DATA_OFFSET)
        return clustered(c, type, style, bits % 9);
    if (case_gives_floats(c) && (c->pattern == DATA_NEAR_TIE || c->pattern == DATA_STEERED))
        return clustered(c, type, style, rare);
    switch (c->pattern) {
    case DATA_SMALL:
        return bits % 9 - 4;
    case DATA_ZEROS:
    case DATA_POWERS:
    case DATA_CANCEL:
        return rare ? one_bit : 0;
    case DATA_SPIKE:
    case DATA_RESIDUE:
        return !rare ? UINT64_MAX : style & 1 ? ~one_bit : 0;
    case DATA_TWO_VALUES:
    case DATA_TIE:
        return limits[style % COUNT(limits)] ^ (rare && style & 4);
    case DATA_SPECIAL:
    case DATA_HUGE:
        return PICK(r, limits);
    case DATA_BALANCED:
    case DATA_OFFSET:
        return bits | 1;
    default:
        return bits;
    }
}

void pattern_weights(const test_case *c, rng *r, size_t n, double *w)
{
    const format f = format_of(c->weight_type);
    const int scale = one_in(r, 4) ? between(r, f.least, f.most) : between(r, -4, 4);
    const double common = fabs(with_bits(r, f, one_in(r, 2) ? 1 : f.precision, scale));
    for (size_t i = 0; i < n; i++) {
        const int exponent = c->weighting == WEIGHTS_FULL_RANGE ? between(r, f.least, f.most)
                                                                : scale - between(r, 0, 3);
        w[i] = fabs(with_bits(r, f, f.precision, exponent));
        if (c->weighting == WEIGHTS_EQUAL)
            w[i] = common;
        else if (c->weighting == WEIGHTS_SMALL)
            w[i] = between(r, 0, 4);
        else if (c->weighting == WEIGHTS_SIGNED && one_in(r, 3))
            w[i] = -w[i];
        else if (c->weighting == WEIGHTS_CANCEL)
            w[i] = i % 2 ? -w[i - 1] : i + 1 < n ? w[i] : 0;
        else if (c->weighting == WEIGHTS_SPECIAL && one_in(r, n))
            w[i] = special(r);
    }
    if (c->weighting == WEIGHTS_CANCEL && n > 1) {
        w[0] = c->ddof;
        w[1] = one_in(r, 4) ? 0 : with_bits(r, f, f.precision, between(r, f.least, 0));
    }
}

uint64_t pattern_integer_weight(const test_case *c, uint64_t style, rng *r, size_t i, size_t n)
{
    const uint64_t most = greatest_integer(c->weight_type), bits = random_bits(r);
    const uint64_t limits[] = {least_integer(c->weight_type), most, most, 0};
    rng pair = {style + i / 2};
    switch (c->weighting) {
    case WEIGHTS_EQUAL:
        return (style & most) | 1;
    case WEIGHTS_SMALL:
        return bits % 5;
    case WEIGHTS_SIGNED:
        return one_in(r, 2) ? bits : bits & most;
    case WEIGHTS_FULL_RANGE:
        return (bits & most) >> below(r, 8 * type_size(c->weight_type));
    case WEIGHTS_CANCEL:
        if (i < 2)
            return i ? style % 2 : (uint64_t)c->ddof;
        if (!is_signed(c->weight_type) || (i + 1 == n && n % 2))
            return 0;
        return (random_bits(&pair) & most) * (i % 2 ? UINT64_MAX : 1);
    case WEIGHTS_SPECIAL:
        return PICK(r, limits);
    default:
        return bits & most;
    }
}
