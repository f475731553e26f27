/* The bounded pass over contiguous terms: each block goes to the cheapest method that holds.
 *
 * Bins need a bound on the terms. It is a guess, taken from the block before or from the first few
 * terms, and a bad guess, an infinity or a NaN costs one more try. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/block.h"

enum {
    LEAST_WORTH_VECTORS = 8,
    LEAST_WORTH_BINNING = 20 * WF_DOUBLES,

    BLOCKS_BETWEEN_TRIES = 8 /* of a shortcut that has just failed */
};

WF_STATIC_ASSERT((int)LEAST_WORTH_VECTORS >= (int)WF_DOUBLES,
                 "a vector would start before the terms");

/* Of the first n terms, which the strands share equally. */
static int measure_top(const wf_terms *t, int64_t apart, int64_t n)
{
    const loader how = loader_of(t);
    const int size = wf_size_of(t->type), strands = is_stranded(apart) ? STRANDS : 1;
    vi64 largest = {0};
    /* Exponents lie in the high halves, and 32-bit maxima are cheap everywhere. */
    for (int s = 0; s < strands; s++)
        for (int64_t i = 0; i < n / strands; i += WF_DOUBLES)
            largest =
                v_max(4, largest, (vi64)v_abs(load_term(how, false, t, s * apart + i * size)));
    const uint64_t bits = (uint64_t)v_greatest_lane(8, largest);
    return (int)wf_imax(wf_exponent_above(wf_double_of(bits)), LEAST_TOP);
}

/* Adds up the terms that have a factor which is not finite, and returns whether there are any. */
static bool add_non_finite(wf_sum *sum, const wf_terms *t)
{
    const int size = wf_size_of(t->type);
    const vi64 keep = v_splat_bits(8, UINT64_MAX >> t->absolute);
    vf64 found = {0};
    for (int64_t i = 0; i < t->n; i += WF_DOUBLES) {
        vf64 factor[2] = {v_splat(1), v_splat(1)};
        for (int k = 0; k <= (t->y != NULL); k++) {
            const char *at = (const char *)(k ? t->y : t->x) + i * size;
            v_prefetch_far(at, WF_FAR_BYTES);
            if (i + WF_DOUBLES <= t->n)
                factor[k] = t->type == WF_F32 ? v_widen(WF_F32, at) : v_widen(WF_F64, at);
            for (int64_t lane = 0; i + WF_DOUBLES > t->n && lane < t->n - i; lane++)
                factor[k][lane] = wf_load_float(at + lane * size, t->type);
        }
        const vi64 odd = ~(are_finite(factor[0]) & are_finite(factor[1])) & keep;
        found += only_if(odd, factor[0]) * only_if(odd, factor[1]);
    }
    sum->non_finite += v_add_lanes(found);
    return v_add_lanes(found) != 0;
}

WF_SPECIALIZED void add_singly(loader how, wf_ball *ball, const wf_terms *t)
{
    const wf_type type = type_of(how);
    for (int64_t at = 0; at < t->n * wf_size_of(type); at += wf_size_of(type)) {
        double x = wf_load_float((const char *)t->x + at, type);
        double y = how >= FLOAT_PRODUCTS ? wf_load_float((const char *)t->y + at, type) : 1;
        if (t->absolute) {
            x = fabs(x);
            y = fabs(y);
        }
        if (how == DOUBLE_PRODUCTS)
            wf_ball_add_product(ball, x, y);
        else
            wf_ball_add(ball, how == FLOAT_PRODUCTS ? x * y : x);
    }
}

/* Only the bits of the factors that `keep` has count. */
WF_SPECIALIZED void add_vector(loader how, vball *b, const wf_terms *t, int64_t i, vi64 keep)
{
    const int64_t at = i * wf_size_of(type_of(how));
    const vf64 x = only_if(keep, load(how, false, t->x, at));
    const vf64 y = how >= FLOAT_PRODUCTS ? only_if(keep, load(how, false, t->y, at)) : x;
    v_prefetch_far(t->x, at + WF_FAR_BYTES);
    if (how >= FLOAT_PRODUCTS)
        v_prefetch_far(t->y, at + WF_FAR_BYTES);
    add_value(b, how >= FLOAT_PRODUCTS ? x * y : x);
    if (how == DOUBLE_PRODUCTS) {
        add_low(b, v_fma(x, y, -(x * y)));
        b->error += lost_to_underflow(x, y);
    }
}

/* The last vector overlaps the one before, and leaves out the terms that they share. */
WF_SPECIALIZED wf_ball ball_of_vectors(loader how, const wf_terms *t)
{
    const vi64 keep = v_splat_bits(8, UINT64_MAX >> t->absolute);
    const int64_t last = t->n - WF_DOUBLES;
    vball b = {{0}, {0}, {0}};
    int64_t i = 0;
    for (; i < last; i += WF_DOUBLES)
        add_vector(how, &b, t, i, keep);
    add_vector(how, &b, t, last, keep & (vi64)(v_prefix(v_splat(1)) > (double)(i - last)));
    WF_UNROLLED
    for (int k = 2; k >= 0; k--)
        if (1 << k < WF_DOUBLES) {
            const vball other = b;
            add_low(&b, v_rotate(other.low, 1 << k));
            add_value(&b, v_rotate(other.high, 1 << k));
            b.error += v_rotate(other.error, 1 << k);
        }
    return (wf_ball){b.high[0], b.low[0], b.error[0]};
}

/* Floats seldom round when doubles add them. Returns false if any did. */
static bool add_few_floats(double *total, const wf_terms *t)
{
    const vi64 keep = v_splat_bits(8, UINT64_MAX >> t->absolute);
    const int64_t last = t->n - WF_DOUBLES, size = sizeof(float);
    const int64_t shared = -t->n & (WF_DOUBLES - 1);
    vf64 sum = only_if(keep & (vi64)(v_prefix(v_splat(1)) > (double)shared),
                       load(FLOATS, false, t->x, last * size));
    vi64 rounded = {0};
    for (int64_t i = 0; i < last; i += WF_DOUBLES) {
        v_prefetch_far(t->x, i * size + WF_FAR_BYTES);
        sum = add_plainly(sum, only_if(keep, load(FLOATS, false, t->x, i * size)), &rounded);
    }
    WF_UNROLLED
    for (int k = 2; k >= 0; k--)
        if (1 << k < WF_DOUBLES)
            sum = add_plainly(sum, v_rotate(sum, 1 << k), &rounded);
    if (v_any(rounded & INT64_MAX & are_finite(sum)))
        return false;
    *total = sum[0];
    return true;
}

WF_SPECIALIZED wf_ball add_few_as(loader how, const wf_terms *t)
{
    wf_ball ball = {0, 0, 0};
    if (t->n < LEAST_WORTH_VECTORS)
        add_singly(how, &ball, t);
    else if (how != FLOATS || !add_few_floats(&ball.high, t))
        ball = ball_of_vectors(how, t);
    return ball;
}

wf_ball WF_KERNEL(add_few)(const wf_terms *t)
{
    switch (loader_of(t)) {
    case FLOATS:
        return add_few_as(FLOATS, t);
    case DOUBLES:
        return add_few_as(DOUBLES, t);
    case FLOAT_PRODUCTS:
        return add_few_as(FLOAT_PRODUCTS, t);
    default:
        return add_few_as(DOUBLE_PRODUCTS, t);
    }
}

static void add_carefully(wf_sum *sum, const wf_terms *t)
{
    wf_ball ball = sum->ball;
    wf_ball_merge(&ball, WF_KERNEL(add_few)(t));
    /* Storing it as it is would lead GCC to pack high and low into one slow dependency chain. */
    sum->ball = wf_ball_normalize(ball);
    if (!wf_is_finite(ball.high))
        add_non_finite(sum, t);
}

static bool serves(const wf_sum *sum, const wf_block_sum *b)
{
    return b->held && !(sum->fast && b->error != 0);
}

static wf_block_sum try_shortcut(wf_sum *sum, const wf_terms *t, int64_t apart)
{
    wf_block_sum b = {.held = false};
    if (t->type == WF_F32 && t->x == t->y && sum->single)
        return WF_KERNEL(add_float_squares)(t, apart);
    if (loader_of(t) != FLOATS || sum->blocks_to_wait-- > 0)
        return b;
    b = WF_KERNEL(add_close_floats)(t, apart);
    sum->blocks_to_wait = b.held ? 0 : BLOCKS_BETWEEN_TRIES;
    return b;
}

/* Takes the bound from the first n terms, and returns whether it is a new one that bins can use. */
static bool guess_again(wf_sum *sum, const wf_terms *t, int64_t apart, int64_t n)
{
    const int measured = measure_top(t, apart, n);
    const bool tried = sum->guessed && measured == sum->top;
    sum->guessed = measured <= GREATEST_TOP;
    sum->top = measured;
    return sum->guessed && !tried;
}

/* Bins cannot tell products of doubles that are zero from those that underflow. */
static bool is_all_zero(const wf_terms *t, int64_t apart, const wf_block_sum *b)
{
    const int strands = is_stranded(apart) ? STRANDS : 1;
    vi64 nonzero = {0};
    if (loader_of(t) != DOUBLE_PRODUCTS || b->part[0] != 0 || b->part[1] != 0 || b->part[2] != 0)
        return false;
    for (int s = 0; s < strands; s++)
        for (int64_t i = 0; i < t->n / strands; i += WF_DOUBLES) {
            const int64_t at = s * apart + i * wf_size_of(WF_F64);
            nonzero |= (vi64)(load(DOUBLES, false, t->x, at) != 0) &
                       (vi64)(load(DOUBLES, false, t->y, at) != 0);
        }
    return !v_or_lanes(nonzero);
}

/* Adds nothing, and returns false, if no method serves. */
static bool try_block(wf_sum *sum, const wf_terms *t, int64_t apart)
{
    wf_block_sum b = try_shortcut(sum, t, apart);
    if (!b.held && (sum->guessed || guess_again(sum, t, apart, STEP)))
        b = WF_KERNEL(add_in_bins)(t, apart, sum->top);
    if (!serves(sum, &b) && guess_again(sum, t, apart, t->n))
        b = WF_KERNEL(add_in_bins)(t, apart, sum->top);
    if (!serves(sum, &b))
        return false;
    if (sum->ball.error == 0 && b.error != 0 && is_all_zero(t, apart, &b))
        return true;
    for (int k = 0; k < PARTS; k++)
        wf_ball_add(&sum->ball, b.part[k]);
    sum->ball.error += b.error;
    return true;
}

static void add_in_order(wf_sum *sum, const wf_terms *terms, wf_range range)
{
    for (int64_t n; range.begin < range.end && !isnan(sum->non_finite); range.begin += n) {
        const int64_t left = range.end - range.begin;
        n = left < STEP ? left : wf_imin(left / STEP * STEP, BLOCK);
        const wf_terms block = slice(terms, range.begin, n);
        if (n < STEP || (!try_block(sum, &block, 0) && !add_non_finite(sum, &block)))
            add_carefully(sum, &block);
    }
}

/* Strands that no method serves together may still be served alone. Returns the span's end. */
static int64_t add_span(wf_sum *sum, const wf_terms *terms, int64_t begin, int64_t apart)
{
    const int64_t length = apart / wf_size_of(terms->type);
    int64_t done = 0;
    for (; done < length; done += BLOCK / STRANDS) {
        const wf_terms block = slice(terms, begin + done, BLOCK);
        if (!try_block(sum, &block, apart))
            break;
    }
    for (int s = 0; s < STRANDS; s++, begin += length)
        add_in_order(sum, terms, (wf_range){begin + done, begin + length});
    return begin;
}

void WF_KERNEL(add_terms)(wf_sum *sum, const wf_terms *terms)
{
    if (terms->n <
        LEAST_WORTH_BINNING / (sum->fast || loader_of(terms) == DOUBLE_PRODUCTS ? 2 : 1)) {
        add_carefully(sum, terms);
        return;
    }
    int64_t done = sum->fast ? WF_KERNEL(add_fast)(&sum->ball, terms) : 0;
    while (!isnan(sum->non_finite)) {
        const int64_t apart = strands_apart((terms->n - done) * wf_size_of(terms->type));
        if (!apart)
            break;
        done = add_span(sum, terms, done, apart);
    }
    add_in_order(sum, terms, (wf_range){done, terms->n});
}

void WF_KERNEL(lift)(double *to, const double *from, int64_t n)
{
    int64_t i = 0;
    for (; i + WF_DOUBLES <= n; i += WF_DOUBLES)
        v_store(to + i, v_lift((vf64)v_load(from + i)));
    for (; i < n; i++)
        to[i] = v_lift(v_splat(from[i]))[0];
}
