/* All the sums of a statistic or of a summary, from one read of a block of contiguous positions.
 *
 * Each sum has a coarse bin with the step g, as in bins.c, and adds what that leaves, at most g / 2
 * of a term, to an ordinary double. A weighted product is (p + e) * y, where p is w * x rounded.
 * The bin takes p * y, and e * y joins what is left: while the bin stays in its binade, that is
 * about g / 2 at most as well. So a position leaves about g, a lane's 2^CHAIN_BITS positions keep
 * the double near 2^8 g, and each of a position's two additions to it costs about 2^-45 g. With the
 * roundings of what is left and of the lanes' total, a position costs less than 2^-43 g.
 *
 * Underflow takes less than the least double from a term, which is far below that, or from e, which
 * y then magnifies.
 *
 * The bins of plain moments need no watching. That of the squares only grows, and if it ends in its
 * binade they come to about 2^(top + 9) at most. The magnitudes of 2^8 values then come to about
 * 2^(top / 2 + 8.5) at most (Cauchy and Schwarz), which a bin for values below 2^(top /
 * 2) holds. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/bins.h"
#include "backends/cpu/kernels/order.h"

enum {
    PAIR = 2 * WF_DOUBLES,                     /* the positions of a turn */
    MOST_POSITIONS = WF_DOUBLES << CHAIN_BITS, /* of a chain */
    FIRST_GUESS = 2 * PAIR,
    DECAY_BITS = 16 /* a block's sum that is this far below its bound calls for a new one */
};

WF_STATIC_ASSERT(
    PAIR + 4 <= 2 << CHAIN_BITS,
    "the roundings of what is left and of the lanes' total must cost less than the additions");

enum { FIRST, OF_PRODUCTS, SECOND, OF_WEIGHTS, SLOTS };

/* What a loop is compiled for. */
enum { WEIGHS = 1, MULTIPLIES = 2, HAS_SECOND = 4, SQUARES_BOTH = 8, FINDS_BOUNDS = 16 };

WF_SPECIALIZED bool has_slot(unsigned form, int slot)
{
    return slot == FIRST || form & (slot == OF_PRODUCTS ? MULTIPLIES
                                    : slot == SECOND    ? HAS_SECOND
                                                        : WEIGHS);
}

/* Two sums are too few to cover the latency of an addition, unless each has two bins. */
WF_SPECIALIZED int chains_of(unsigned form)
{
    return form == WEIGHS || form & FINDS_BOUNDS ? 2 : 1;
}

typedef struct block_sums {
    unsigned form;
    wf_type type;
    const char *x, *y, *w; /* those that the form does not read repeat x */
    int n;
    wf_sum *to[SLOTS];
    wf_bounds *bounds;
} block_sums;

typedef struct open_bins {
    vf64 start[SLOTS], coarse[2][SLOTS], fine[2][SLOTS];
    vi64 strayed;
    bool watches;
    vf64 magnified; /* the squares of y */
} open_bins;

/* Of elements, which are not NaNs. */
typedef struct open_bounds {
    vi64 least, greatest;
} open_bounds;

/* Returns what the coarse bin leaves of a * b, which is `exact` if it is a double. */
WF_SPECIALIZED vf64 deposit_product(open_bins *s, int c, int slot, bool exact, vf64 a, vf64 b)
{
    const vf64 was = s->coarse[c][slot];
    const vf64 now = exact ? v_multiply_add(a, b, was) : v_fma(a, b, was);
    s->coarse[c][slot] = now;
    if (s->watches)
        s->strayed = v_now(s->strayed | ((vi64)now ^ (vi64)s->start[slot]));
    return exact ? v_multiply_add(a, b, was - now) : v_fma(a, b, was - now);
}

WF_SPECIALIZED void add_position(wf_type type, unsigned form, open_bins *s, int c, vf64 x, vf64 y,
                                 vf64 w)
{
    const bool single = type == WF_F32, exact = single || !(form & WEIGHS);
    vf64 *fine = s->fine[c];
    fine[FIRST] += deposit_product(s, c, FIRST, exact, x, w);
    if (form & HAS_SECOND)
        fine[SECOND] += deposit_product(s, c, SECOND, exact, y, w);
    if (form & WEIGHS)
        fine[OF_WEIGHTS] += deposit_product(s, c, OF_WEIGHTS, true, w, v_splat(1));
    if (form & SQUARES_BOTH) {
        fine[OF_PRODUCTS] += deposit_product(s, c, OF_PRODUCTS, single, x, x);
        fine[OF_PRODUCTS] += deposit_product(s, c, OF_PRODUCTS, single, y, y);
    } else if (form & MULTIPLIES && form & WEIGHS) {
        const vf64 p = w * x, left = deposit_product(s, c, OF_PRODUCTS, false, p, y);
        fine[OF_PRODUCTS] += single ? left : v_fma(v_fma(w, x, -p), y, left);
        if (!single)
            s->magnified = v_multiply_add(y, y, s->magnified);
    } else if (form & MULTIPLIES) {
        fine[OF_PRODUCTS] += deposit_product(s, c, OF_PRODUCTS, single, x, y);
    }
}

WF_SPECIALIZED void add_turn(wf_type type, unsigned form, open_bins *s, open_bounds *b,
                             const char *x_at, const char *y_at, const char *w_at)
{
    const int vector = WF_DOUBLES * wf_size_of(type);
    v_read_ahead(x_at, 2 * vector);
    if (form & HAS_SECOND)
        v_read_ahead(y_at, 2 * vector);
    if (form & WEIGHS)
        v_read_ahead(w_at, 2 * vector);
    WF_UNROLLED
    for (int k = 0; k < 2; k++) {
        const vf64 x = v_widen(type, x_at + k * vector);
        add_position(type, form, s, k % chains_of(form), x,
                     form & HAS_SECOND ? v_widen(type, y_at + k * vector) : x,
                     form & WEIGHS ? v_widen(type, w_at + k * vector) : v_splat(1));
        if (form & FINDS_BOUNDS && k * vector % WF_VECTOR_BYTES == 0) {
            const vi64 v = v_load(x_at + k * vector);
            *b = (open_bounds){v_extreme_floats(type, true, b->least, v),
                               v_extreme_floats(type, false, b->greatest, v)};
        }
    }
}

/* The signs of the whole turns tell which of two zeros is an extreme. */
static void sign_zeros(const block_sums *t, open_bounds *b)
{
    const int size = wf_size_of(t->type);
    const vi64 sign = v_splat_bits(size, sign_bit(t->type));
    vi64 any = {0}, all = ~any;
    if (!v_any(v_is_zero(size, b->least & ~sign) | v_is_zero(size, b->greatest & ~sign)))
        return;
    for (int at = 0; at < t->n / PAIR * PAIR * size; at += WF_VECTOR_BYTES) {
        any |= v_load(t->x + at);
        all &= v_load(t->x + at);
    }
    b->least |= any & sign;
    b->greatest &= all | ~sign;
}

static void close_bounds(const block_sums *t, open_bounds *b)
{
    const int size = wf_size_of(t->type);
    sign_zeros(t, b);
    vi64 least = v_splat_bits(8, WF_SIGN_BIT), greatest = least;
    for (int at = 0; at < WF_VECTOR_BYTES; at += WF_DOUBLES * size) {
        const vi64 low = (vi64)v_widen(t->type, (const char *)&b->least + at);
        const vi64 high = (vi64)v_widen(t->type, (const char *)&b->greatest + at);
        least = v_max(8, least, ~order_floats(WF_F64, low));
        greatest = v_max(8, greatest, order_floats(WF_F64, high));
    }
    wf_bounds_merge(t->bounds,
                    (wf_bounds){~v_greatest_lane(8, least), v_greatest_lane(8, greatest), 0});
}

/* The last vector overlaps the one before. */
static bool are_all_zero(const block_sums *t, const char *values)
{
    const int bytes = t->n * wf_size_of(t->type);
    const vi64 magnitude =
        t->type == WF_F32 ? v_splat_bits(4, INT32_MAX) : v_splat_bits(8, INT64_MAX);
    for (int at = 0; at < bytes; at += WF_VECTOR_BYTES)
        if (v_any(v_load(values + wf_imin(at, bytes - WF_VECTOR_BYTES)) & magnitude))
            return false;
    return true;
}

/* A bit for each sum that gains only zeros, and so no error. Bins cannot tell those
 * from underflow. */
__attribute__((noinline)) static unsigned slots_of_zeros(const block_sums *t)
{
    if (t->form & WEIGHS && are_all_zero(t, t->w))
        return (1u << SLOTS) - 1;
    const unsigned x = are_all_zero(t, t->x), y = t->y == t->x ? x : are_all_zero(t, t->y);
    return x << FIRST | y << SECOND | (t->form & SQUARES_BOTH ? x & y : x | y) << OF_PRODUCTS;
}

/* A bound that is far too great would swamp the sum of data that decays. */
static void close_bin(wf_sum *sum, vi64 steps, vf64 fine, int n)
{
    const int exponent = sum->top + COARSE_ABOVE_TOP;
    double part[2];
    const double left = v_add_lanes(fine);
    value_of_steps(part, steps, exponent);
    wf_ball_add(&sum->ball, part[0]);
    wf_ball_add(&sum->ball, part[1]);
    wf_ball_add(&sum->ball, left);
    sum->ball.error += n * (WF_EPSILON * wf_power_of_two(exponent - FINE_BELOW_COARSE));
    const double size = fabs(part[0] + part[1]) + fabs(left);
    sum->guessed = size == 0 || size >= wf_power_of_two(sum->top - DECAY_BITS);
}

/* Adds nothing, and returns false, if the bins do not hold. The last turn is padded with zeros. */
WF_SPECIALIZED bool add_in_one_read_as(wf_type type, unsigned form, const block_sums *t,
                                       char tail[3][PAIR * sizeof(double)])
{
    const int size = wf_size_of(type), turn = PAIR * size;
    const vi64 first = v_load(t->x);
    open_bounds b = {first, first}, whole = b;
    open_bins s = {.watches = form != (MULTIPLIES | FINDS_BOUNDS)};
    if (!s.watches)
        t->to[FIRST]->top = (int)wf_imax(t->to[FIRST]->top, (t->to[OF_PRODUCTS]->top + 1) / 2);
    WF_UNROLLED
    for (int k = 0; k < SLOTS; k++)
        if (has_slot(form, k))
            s.coarse[0][k] = s.coarse[1][k] = s.start[k] =
                v_splat(1.5 * wf_power_of_two(t->to[k]->top + COARSE_ABOVE_TOP));
    const char *x = t->x, *y = t->y, *w = t->w;
    for (int part = 0, bytes = t->n / PAIR * turn; part <= (t->n % PAIR != 0); part++) {
        for (int at = 0; at < bytes; at += turn)
            add_turn(type, form, &s, &b, x + at, y + at, w + at);
        if (!part)
            whole = b;
        x = tail[0], y = tail[1], w = tail[2], bytes = turn;
    }
    if (!s.watches)
        s.strayed = ((vi64)s.coarse[0][OF_PRODUCTS] ^ (vi64)s.start[OF_PRODUCTS]) |
                    ((vi64)s.coarse[1][OF_PRODUCTS] ^ (vi64)s.start[OF_PRODUCTS]);
    const bool magnifies = type == WF_F64 && form & WEIGHS && form & MULTIPLIES;
    const double lost = magnifies ? (v_add_lanes(s.magnified) + t->n) * WF_UNDERFLOW_BOUND : 0;
    if (v_any((vi64)((vu64)s.strayed >> WF_FRACTION_BITS)) || !wf_is_finite(lost))
        return false;
    const unsigned zero = slots_of_zeros(t);
    WF_UNROLLED
    for (int k = 0; k < SLOTS; k++)
        if (has_slot(form, k) && !(zero >> k & 1))
            close_bin(t->to[k],
                      ((vi64)s.coarse[0][k] - (vi64)s.start[k]) +
                          ((vi64)s.coarse[1][k] - (vi64)s.start[k]),
                      s.fine[0][k] + s.fine[1][k], t->n);
    if (magnifies && !(zero >> OF_PRODUCTS & 1))
        t->to[OF_PRODUCTS]->ball.error += lost;
    if (form & FINDS_BOUNDS && t->bounds)
        close_bounds(t, &whole);
    return true;
}

WF_SPECIALIZED bool add_typed_in_one_read(wf_type type, const block_sums *t,
                                          char tail[3][PAIR * sizeof(double)])
{
    switch (t->form) {
    case WEIGHS:
        return add_in_one_read_as(type, WEIGHS, t, tail);
    case WEIGHS | MULTIPLIES:
        return add_in_one_read_as(type, WEIGHS | MULTIPLIES, t, tail);
    case WEIGHS | MULTIPLIES | HAS_SECOND:
        return add_in_one_read_as(type, WEIGHS | MULTIPLIES | HAS_SECOND, t, tail);
    case MULTIPLIES | HAS_SECOND:
        return add_in_one_read_as(type, MULTIPLIES | HAS_SECOND, t, tail);
    case MULTIPLIES | HAS_SECOND | SQUARES_BOTH:
        return add_in_one_read_as(type, MULTIPLIES | HAS_SECOND | SQUARES_BOTH, t, tail);
    case FINDS_BOUNDS:
        return add_in_one_read_as(type, FINDS_BOUNDS, t, tail);
    default:
        return add_in_one_read_as(type, MULTIPLIES | FINDS_BOUNDS, t, tail);
    }
}

__attribute__((noinline)) static bool add_in_one_read(const block_sums *t)
{
    _Alignas(WF_VECTOR_BYTES) char tail[3][PAIR * sizeof(double)];
    const int size = wf_size_of(t->type), rest = t->n % PAIR;
    WF_ASSERT(t->n >= PAIR && t->n <= MOST_POSITIONS * chains_of(t->form));
    for (int k = 0; rest && k < 3; k++) {
        const char *from = k == 2 ? t->w : k ? t->y : t->x;
        memset(tail[k], 0, sizeof tail[k]);
        memcpy(tail[k], from + (t->n - rest) * size, (size_t)rest * (size_t)size);
    }
    if (!(t->type == WF_F32 ? add_typed_in_one_read(WF_F32, t, tail)
                            : add_typed_in_one_read(WF_F64, t, tail)))
        return false;
    const wf_panels last = {.x = {tail[0], 0}, .type = t->type, .lanes = rest};
    if (t->bounds && rest)
        WF_KERNEL(bound_row)(t->bounds, &last, true);
    return true;
}

/* Bounds each sum's terms by those of the first n positions. Returns false if bins cannot take
 * them. */
__attribute__((noinline)) static bool guess_tops(const block_sums *t, int n)
{
    const int size = wf_size_of(t->type);
    vi64 largest[SLOTS] = {{0}};
    bool usable = true;
    for (int at = 0; at + WF_DOUBLES * size <= n * size; at += WF_DOUBLES * size) {
        const vf64 x = v_widen(t->type, t->x + at), y = v_widen(t->type, t->y + at);
        const vf64 w = t->form & WEIGHS ? v_widen(t->type, t->w + at) : v_splat(1);
        const vf64 term[SLOTS] = {w * x, t->form & SQUARES_BOTH ? x * x + y * y : w * x * y, w * y,
                                  w};
        WF_UNROLLED
        for (int k = 0; k < SLOTS; k++)
            largest[k] = v_max(4, largest[k], (vi64)v_abs(term[k]));
    }
    for (int k = 0; k < SLOTS; k++) {
        wf_sum *sum = t->to[k];
        if (!sum)
            continue;
        const double term = wf_double_of((uint64_t)v_greatest_lane(8, largest[k]));
        sum->top = (int)wf_imax(wf_exponent_above(term), LEAST_TOP);
        sum->guessed = sum->top <= GREATEST_TOP;
        usable &= sum->guessed;
    }
    return usable;
}

/* Or 0, if no loop is compiled for it. */
static unsigned form_of(const wf_recipe *r, bool bounds)
{
    if (r->finish == WF_FINISH_MEAN)
        return bounds ? FINDS_BOUNDS : r->weighted && r->term == WF_TERM_VALUE ? WEIGHS : 0;
    if (r->term == WF_TERM_SQUARE)
        return r->weighted ? 0 : MULTIPLIES | HAS_SECOND | SQUARES_BOTH;
    if (r->second_sum)
        return MULTIPLIES | HAS_SECOND | (r->weighted ? WEIGHS : 0);
    return MULTIPLIES | (r->weighted ? WEIGHS : FINDS_BOUNDS);
}

int WF_KERNEL(add_together)(const wf_recipe *r, wf_sum *sums, wf_bounds *bounds,
                            const wf_panels *terms)
{
    const unsigned form = form_of(r, bounds);
    const int size = wf_size_of(terms->type);
    block_sums t = {form,
                    terms->type,
                    terms->x.at,
                    form & HAS_SECOND ? terms->y.at : terms->x.at,
                    form & WEIGHS ? terms->w.at : terms->x.at,
                    0,
                    {sums, form & MULTIPLIES ? sums + WF_PRODUCT_SUM : NULL,
                     form & HAS_SECOND ? sums + r->second_sum : NULL,
                     form & WEIGHS ? sums + r->weight_sum : NULL},
                    bounds};
    int done = 0;
    for (; form && terms->lanes - done >= PAIR; done += t.n) {
        bool guessed = true;
        for (int k = 0; k < SLOTS; k++)
            guessed &= !t.to[k] || t.to[k]->guessed;
        t.n = (int)wf_imin(terms->lanes - done, MOST_POSITIONS * chains_of(form));
        if (!((guessed || guess_tops(&t, (int)wf_imin(t.n, FIRST_GUESS))) && add_in_one_read(&t)) &&
            !(guess_tops(&t, t.n) && add_in_one_read(&t)))
            break;
        t.x += t.n * size;
        t.y += t.n * size;
        t.w += t.n * size;
    }
    return done;
}

bool WF_KERNEL(weigh)(wf_weighed *to, const wf_panels *terms)
{
    const wf_panels t = *terms; /* which no store can alias */
    const int size = wf_size_of(t.type);
    vi64 all_split = ~(vi64){0};
    WF_ASSERT(t.lanes <= WF_MOST_WEIGHED);
    for (int i = 0; i < t.lanes; i += WF_DOUBLES) {
        vf64 factor[3] = {{0}};
        WF_UNROLLED
        for (int k = 0; k < 3; k++) {
            const char *at = (k == 2 ? t.w : k ? t.y : t.x).at + i * size;
            char last[WF_VECTOR_BYTES];
            v_prefetch_far(at, WF_FAR_BYTES);
            if (i + WF_DOUBLES > t.lanes)
                at = memcpy(memset(last, 0, sizeof last), at, (size_t)(t.lanes - i) * (size_t)size);
            factor[k] = v_widen(t.type, at);
        }
        const vf64 x = factor[0], y = factor[1], w = factor[2], p = w * x;
        const vi64 splits = are_finite(p) & are_finite(y) & (vi64)(lost_to_underflow(w, x) == 0);
        v_store(to->leading + i, only_if(splits, p));
        if (t.type == WF_F64)
            v_store(to->trailing + i, only_if(splits, v_fma(w, x, -p)));
        v_store(to->y + i, only_if(splits, y));
        all_split &= splits;
    }
    return !v_any(~all_split);
}
