/* Sums of contiguous terms, bounded or exact.
 *
 * A bin is a double that starts at 1.5 * 2^e. While it stays in that binade, adding a term to it
 * rounds the term to a multiple of 2^(e - 52), the bin's growth is exactly that multiple, and what
 * is left of the term is exactly representable. A coarse bin and a fine one hold 85 bits below the
 * bound 2^top on a block's terms. If nothing is left after both, the block's sum is exact; if
 * something is, it is at most half a fine step for each term.
 *
 * The bound is a guess, taken from the block before or from the first few terms. The loop watches
 * the coarse bin's exponent, so a bad guess, an infinity or a NaN is noticed, and costs one more
 * try. */
#include "backends/cpu/kernels/block.h"

enum {
    COARSE_ABOVE_TOP = CHAIN_BITS + 2,
    FINE_BELOW_COARSE = WF_FRACTION_BITS - CHAIN_BITS - 1,
    /* Keeps the fine bin normal, and its step well above what underflow can take from a term. */
    LEAST_TOP = -980,
    GREATEST_TOP = 1000, /* leaves room to add up the lanes */
    LEAST_WORTH_BINNING = 32,
    BLOCKS_BETWEEN_TRIES = 8 /* of a shortcut that has just failed */
};

typedef enum loader { FLOATS, DOUBLES, FLOAT_PRODUCTS, DOUBLE_PRODUCTS } loader;

static loader loader_of(const wf_terms *t)
{
    if (t->y)
        return t->type == WF_F32 ? FLOAT_PRODUCTS : DOUBLE_PRODUCTS;
    return t->type == WF_F32 ? FLOATS : DOUBLES;
}

WF_SPECIALIZED wf_type type_of(loader how)
{
    return how == FLOATS || how == FLOAT_PRODUCTS ? WF_F32 : WF_F64;
}

WF_SPECIALIZED vf64 load(loader how, bool absolute, const void *array, int64_t i)
{
    const vf64 v = v_widen(type_of(how), (const char *)array + i * wf_size_of(type_of(how)));
    return absolute ? v_abs(v) : v;
}

/* Exact, except for products of doubles. */
WF_SPECIALIZED vf64 load_term(loader how, bool absolute, const wf_terms *t, int64_t i)
{
    const vf64 x = load(how, absolute, t->x, i);
    return how >= FLOAT_PRODUCTS ? x * load(how, absolute, t->y, i) : x;
}

WF_SPECIALIZED void prefetch(loader how, const wf_terms *t, int64_t i)
{
    const int size = wf_size_of(type_of(how));
    v_read_ahead((const char *)t->x + i * size, STEP * size);
    if (how >= FLOAT_PRODUCTS)
        v_read_ahead((const char *)t->y + i * size, STEP * size);
}

/* What the bins have gained, as two doubles. */
WF_SPECIALIZED void empty_bins(double part[2], const vf64 *bins, int exponent)
{
    vi64 lanes = {0};
    int64_t steps = 0;
    WF_UNROLLED
    for (int c = 0; c < CHAINS; c++)
        lanes += (vi64)bins[c] - (vi64)v_splat(1.5 * wf_power_of_two(exponent));
    WF_UNROLLED
    for (int k = 0; k < WF_DOUBLES; k++)
        steps += lanes[k];
    const int64_t low = steps & UINT32_MAX;
    part[0] = (double)(steps - low) * WF_EPSILON * wf_power_of_two(exponent);
    part[1] = (double)low * WF_EPSILON * wf_power_of_two(exponent);
}

/* What is left of a product of doubles is rounded, so it is summed as an ordinary double. With g
 * the coarse step, each term adds at most 2^-46 g of error, and the lanes' total 2^-37 g. */
WF_SPECIALIZED wf_block_sum bin(loader how, bool absolute, const wf_terms *t, int top)
{
    const int coarse_exponent = top + COARSE_ABOVE_TOP;
    const int fine_exponent = coarse_exponent - FINE_BELOW_COARSE;
    const double fine_step = WF_EPSILON * wf_power_of_two(fine_exponent);
    const vf64 start = v_splat(1.5 * wf_power_of_two(coarse_exponent));
    vf64 coarse[CHAINS], fine[CHAINS];
    vi64 strayed = {0}, dropped = {0};
    WF_UNROLLED
    for (int c = 0; c < CHAINS; c++) {
        coarse[c] = start;
        fine[c] = v_splat(how == DOUBLE_PRODUCTS ? 0 : 1.5 * wf_power_of_two(fine_exponent));
    }
    for (int64_t i = 0; i < t->n; i += STEP) {
        prefetch(how, t, i);
        WF_UNROLLED
        for (int c = 0; c < CHAINS; c++) {
            const int64_t at = i + (int64_t)c * WF_DOUBLES;
            const vf64 was = coarse[c], fine_was = fine[c];
            if (how == DOUBLE_PRODUCTS) {
                const vf64 x = load(how, absolute, t->x, at), y = load(how, absolute, t->y, at);
                coarse[c] = v_fma(x, y, was);
                fine[c] += v_fma(x, y, was - coarse[c]);
            } else {
                const vf64 term = load_term(how, absolute, t, at);
                coarse[c] += term;
                const vf64 left = v_subtract(term, coarse[c] - was);
                fine[c] += left;
                dropped |= (vi64)v_subtract(fine[c], fine_was) ^ (vi64)left;
            }
            strayed |= (vi64)coarse[c] ^ (vi64)start;
        }
    }
    wf_block_sum b = {.held = !(v_or_lanes(strayed) >> WF_FRACTION_BITS)};
    if (!b.held)
        return b;
    empty_bins(b.part, coarse, coarse_exponent);
    if (how == DOUBLE_PRODUCTS) {
        b.part[2] = v_add_lanes((fine[0] + fine[1]) + (fine[2] + fine[3]));
        b.error = (double)(t->n + (1 << CHAIN_BITS)) * fine_step;
    } else {
        empty_bins(b.part + 2, fine, fine_exponent);
        b.error = v_or_lanes(dropped) & ~WF_SIGN_BIT ? (double)t->n * fine_step : 0;
    }
    return b;
}

WF_SPECIALIZED wf_block_sum bin_either_sign(loader how, const wf_terms *t, int top)
{
    return t->absolute ? bin(how, true, t, top) : bin(how, false, t, top);
}

static wf_block_sum bin_block(const wf_terms *block, int top)
{
    const wf_terms t = *block;
    switch (loader_of(&t)) {
    case FLOATS:
        return bin_either_sign(FLOATS, &t, top);
    case DOUBLES:
        return bin_either_sign(DOUBLES, &t, top);
    case FLOAT_PRODUCTS:
        return bin_either_sign(FLOAT_PRODUCTS, &t, top);
    default:
        return bin_either_sign(DOUBLE_PRODUCTS, &t, top);
    }
}

static int measure_top(const wf_terms *t, int64_t n)
{
    const loader how = loader_of(t);
    vi64 largest = {0};
    uint64_t bits = 0;
    /* Exponents lie in the high halves, and 32-bit maxima are cheap everywhere. */
    for (int64_t i = 0; i < n; i += WF_DOUBLES)
        largest = v_max(4, largest, (vi64)v_abs(load_term(how, false, t, i)));
    for (int k = 0; k < WF_DOUBLES; k++)
        bits = wf_combine_words(WF_COMBINE_MAX, bits, (uint64_t)largest[k]);
    return (int)wf_greatest(wf_exponent_above(wf_double_of(bits)), LEAST_TOP);
}

WF_SPECIALIZED void add_singly_as(loader how, wf_sum *sum, const wf_terms *t)
{
    const wf_type type = type_of(how);
    wf_ball ball = sum->ball;
    bool nan = false;
    for (int64_t at = 0; at < t->n * wf_size_of(type); at += wf_size_of(type)) {
        double x = wf_load_float((const char *)t->x + at, type);
        double y = how >= FLOAT_PRODUCTS ? wf_load_float((const char *)t->y + at, type) : 1;
        if (t->absolute) {
            x = fabs(x);
            y = fabs(y);
        }
        const double term = how >= FLOAT_PRODUCTS ? x * y : x;
        nan |= term != term;
        if (how == DOUBLE_PRODUCTS && sum->exact)
            wf_wide_add_product(sum->exact, x, y);
        else if (how == DOUBLE_PRODUCTS)
            wf_ball_add_product(&ball, x, y);
        else if (sum->exact)
            wf_wide_add(sum->exact, term);
        else
            wf_ball_add(&ball, term);
    }
    /* Storing it as it is would lead GCC to pack high and low into one slow dependency chain. */
    sum->ball = wf_ball_normalize(ball);
    sum->nan |= nan;
}

static void add_singly(wf_sum *sum, const wf_terms *t)
{
    const loader how = loader_of(t);
    if (how == DOUBLES)
        add_singly_as(DOUBLES, sum, t);
    else if (how == DOUBLE_PRODUCTS)
        add_singly_as(DOUBLE_PRODUCTS, sum, t);
    else
        add_singly_as(how == FLOATS ? FLOATS : FLOAT_PRODUCTS, sum, t);
}

static bool serves(const wf_sum *sum, const wf_block_sum *b)
{
    return b->held && !((sum->exact || sum->fast) && b->error != 0);
}

static wf_block_sum try_shortcut(wf_sum *sum, const wf_terms *t)
{
    wf_block_sum b = {.held = false};
    if (t->type == WF_F32 && t->x == t->y && sum->single && !sum->exact)
        return WF_KERNEL(add_float_squares)(t);
    if (loader_of(t) != FLOATS || sum->blocks_to_wait-- > 0)
        return b;
    b = WF_KERNEL(add_close_floats)(t);
    sum->blocks_to_wait = b.held ? 0 : BLOCKS_BETWEEN_TRIES;
    return b;
}

/* Takes the bound from the first n terms, and returns whether it is a new one that bins can use. */
static bool guess_again(wf_sum *sum, const wf_terms *t, int64_t n, int stream)
{
    const int measured = measure_top(t, n);
    const bool tried = sum->guessed[stream] && measured == sum->top[stream];
    sum->guessed[stream] = measured <= GREATEST_TOP;
    sum->top[stream] = measured;
    return sum->guessed[stream] && !tried;
}

static void add_block(wf_sum *sum, const wf_terms *t, int stream)
{
    wf_block_sum b = try_shortcut(sum, t);
    if (!b.held && (sum->guessed[stream] || guess_again(sum, t, STEP, stream)))
        b = bin_block(t, sum->top[stream]);
    if (!serves(sum, &b) && guess_again(sum, t, t->n, stream))
        b = bin_block(t, sum->top[stream]);
    if (!serves(sum, &b)) {
        add_singly(sum, t);
        return;
    }
    for (int k = 0; k < PARTS; k++) {
        if (sum->exact)
            wf_wide_add(sum->exact, b.part[k]);
        else
            wf_ball_add(&sum->ball, b.part[k]);
    }
    sum->ball.error += b.error;
}

/* Each product is a double and a residual, unless it overflows or comes near underflow. */
static void add_exact_products(wf_sum *sum, const wf_terms *block)
{
    _Alignas(WF_VECTOR_BYTES) double parts[2][BLOCK / 2];
    const wf_terms t = *block;
    vi64 unsafe = {0};
    for (int64_t i = 0; i < t.n; i += WF_DOUBLES) {
        const vf64 x = load(DOUBLES, t.absolute, t.x, i), y = load(DOUBLES, t.absolute, t.y, i);
        const vf64 product = x * y, size = v_abs(product);
        v_store(parts[0] + i, product);
        v_store(parts[1] + i, v_fma(x, y, -product));
        unsafe |= (vi64)(~(size < wf_infinity()) |
                         ((size < WF_LEAST_SAFE_PRODUCT) & (x != 0) & (y != 0)));
    }
    if (v_or_lanes(unsafe)) {
        add_singly(sum, &t);
        return;
    }
    for (int stream = 0; stream < 2; stream++)
        add_block(sum, &(wf_terms){.x = parts[stream], .n = t.n, .type = WF_F64}, stream);
}

static wf_terms slice(const wf_terms *t, int64_t from, int64_t n)
{
    const int64_t skipped = from * wf_size_of(t->type);
    return (wf_terms){(const char *)t->x + skipped, t->y ? (const char *)t->y + skipped : NULL, n,
                      t->type, t->absolute};
}

void WF_KERNEL(add_terms)(wf_sum *sum, const wf_terms *terms)
{
    if (terms->n < LEAST_WORTH_BINNING) {
        add_singly(sum, terms);
        return;
    }
    const bool split = sum->exact && loader_of(terms) == DOUBLE_PRODUCTS;
    int64_t done = sum->fast ? WF_KERNEL(add_fast)(&sum->ball, terms) : 0;
    while (terms->n - done >= STEP && (sum->exact || !sum->nan)) {
        const int64_t n = wf_least((terms->n - done) / STEP * STEP, BLOCK >> split);
        const wf_terms block = slice(terms, done, n);
        if (split)
            add_exact_products(sum, &block);
        else
            add_block(sum, &block, 0);
        done += n;
    }
    if (done < terms->n && (sum->exact || !sum->nan)) {
        const wf_terms tail = slice(terms, done, terms->n - done);
        add_singly(sum, &tail);
    }
}
