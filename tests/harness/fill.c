/* Writes a case's keys, mask, data, weights and starting values into its operands. */
#include "tests/harness/patterns.h"
#include "tests/harness/steer.h"
#include "tests/oracle/oracle.h"
#include <math.h>

typedef struct scratch {
    size_t *kept;
    double *x, *y, *unused;
} scratch;

/* NaNs come with any sign and payload, quiet or signalling. */
static void store_value(void *to, wf_type type, double value, rng *r)
{
    if (isnan(value))
        store_integer(to, type, (one_in(r, 4) ? 0 : random_bits(r)) | infinity_bits(type) | 1);
    else
        store_real(to, type, value);
}

static void fill_mask(trial *t, rng *r)
{
    static const size_t sixteenths[] = {0, 1, 8, 8, 12, 15, 15, 16};
    const size_t density = PICK(r, sixteenths);
    const size_t run = one_in(r, 3) ? 1 + below(r, 700) : 1;
    const size_t bits = 8 * type_size(t->c.mask_type);
    bool keep = false;
    for (size_t line = 0; line < t->lines; line++) {
        const span s = line_span(t, line);
        for (size_t i = s.begin; i < s.end && !bin_of(t, line); i++) {
            if ((i - s.begin) % run == 0)
                keep = below(r, 16) < density;
            store_integer(element_before(t, ROLE_MASK, line, i), t->c.mask_type,
                          keep ? UINT64_C(1) << below(r, bits) : 0);
        }
    }
}

static uint64_t draw_key(const trial *t, size_t position, bool skips, rng *r)
{
    const test_case *c = &t->c;
    const size_t bins = (size_t)c->bins, first = (size_t)c->first_key;
    const wf_type type = case_key_type(c);
    if (skips && is_signed(type) && one_in(r, 12))
        return one_in(r, 2) ? UINT64_MAX : least_integer(type) + below(r, 100);
    if (skips && first && one_in(r, 12))
        return below(r, first);
    if (c->keys == KEYS_SORTED)
        return first + position * bins / t->positions;
    return first +
           below(r, c->keys == KEYS_SKEWED ? 1 + below(r, 1 + below(r, 1 + below(r, bins))) : bins);
}

static void fill_keys(trial *t, rng *r)
{
    const bool skips = one_in(r, 2);
    const size_t run = t->c.keys == KEYS_IN_RUNS ? 1 + below(r, 300) : 1;
    uint64_t key = 0;
    for (size_t line = 0; line < t->lines; line++)
        for (size_t i = 0; i < t->positions && !bin_of(t, line); i++) {
            if (i % run == 0)
                key = draw_key(t, i, skips, r);
            store_integer(element_before(t, ROLE_KEYS, line, i), case_key_type(&t->c), key);
        }
}

/* Lists the positions that get data. The others stay signalling NaNs, which the key, the
 * mask or WF_SKIP_NAN must hide. */
static size_t list_kept(const trial *t, size_t line, rng *r, size_t *kept)
{
    const span s = line_span(t, line);
    const bool holes = (t->c.flags & WF_SKIP_NAN) && one_in(r, 2);
    const bool shuffle = pattern_wants_shuffle(t->c.pattern);
    size_t n = 0;
    for (size_t i = s.begin; i < s.end; i++) {
        if (!belongs(t, line, i) || (holes && one_in(r, 8)))
            continue;
        const size_t other = shuffle ? below(r, n + 1) : n;
        kept[n++] = kept[other];
        kept[other] = i;
    }
    return n;
}

/* Stores component j of an operand: the reals, or else integers of the case's pattern. */
static void store_line(const trial *t, role which, size_t line, size_t j, const scratch *s,
                       size_t n, uint64_t style, rng *r)
{
    const wf_type type = t->operand[which].type, real = real_type(type);
    for (size_t i = 0; i < n && j < case_components_of(&t->c, type); i++) {
        void *to = component(t, which, line, s->kept[i], j);
        if (is_integer(real))
            store_integer(to, real, pattern_integer(&t->c, type, style, r, n));
        else
            store_value(to, real, which == ROLE_X ? s->x[i] : s->y[i], r);
    }
}

static void fill_weights(const trial *t, size_t line, const scratch *s, size_t n, rng *r)
{
    const wf_type type = t->c.weight_type;
    const span all = line_span(t, line);
    if (t->c.flags & WF_SKIP_NAN && one_in(r, 2)) /* a NaN in x must drop these */
        for (size_t i = all.begin; i < all.end; i++)
            if (belongs(t, line, i))
                store_integer(element_before(t, ROLE_WEIGHTS, line, i), type,
                              infinity_bits(type) / 2);
    if (is_integer(type)) {
        const uint64_t style = random_bits(r);
        for (size_t i = 0; i < n; i++)
            store_integer(element_before(t, ROLE_WEIGHTS, line, s->kept[i]), type,
                          pattern_integer_weight(&t->c, style, r, i, n));
        return;
    }
    pattern_weights(&t->c, r, n, s->y);
    for (size_t i = 0; i < n; i++)
        store_value(element_before(t, ROLE_WEIGHTS, line, s->kept[i]), type, s->y[i], r);
}

/* A y of another type has x's pattern, or its own with all of its type's range and precision. */
static void fill_line(trial *t, size_t line, rng *r, const scratch *s)
{
    const test_case *c = &t->c;
    const size_t n = list_kept(t, line, r, s->kept);
    const uint64_t style = random_bits(r);
    const bool apart = case_y_type(c) != c->type && (is_integer(c->type) || one_in(r, 2));
    test_case of_y = *c;
    of_y.type = case_y_type(c);
    for (size_t j = 0; j < case_components(c) && n; j++) {
        if (!is_integer(c->type))
            pattern_reals(c, style, j, n, s->x, s->y);
        if (apart && !is_integer(of_y.type))
            pattern_reals(&of_y, ~style, j, n, s->y, s->unused);
        store_line(t, ROLE_X, line, j, s, n, style, r);
        if (case_takes_y(c))
            store_line(t, ROLE_Y, line, j, s, n, style, r);
    }
    if (c->weight_type)
        fill_weights(t, line, s, n, r);
    if (c->pattern == DATA_STEERED && is_steered_in_place(c) && n > 1) {
        const size_t slots = n / 2 < STEERING_SLOTS ? n / 2 : STEERING_SLOTS;
        const size_t first = one_in(r, 2) ? n - slots : below(r, n - slots);
        if (first > 1 && one_in(r, 3))
            swamp_one_sum(t, line, (size_t[]){s->kept[0], s->kept[first - 1]}, r);
        steer_in_place(t, line, draw_aim(r), s->kept + first, slots);
    }
}

static void fill_initial(const trial *t, unsigned char *to, double neighbour, rng *r)
{
    const wf_type real = real_type(case_out_type(&t->c));
    for (size_t part = 0; part < result_parts(t); part++, to += type_size(real)) {
        if (is_integer(real))
            store_integer(to, real, one_in(r, 2) ? random_bits(r) : below(r, 9) - 4);
        else
            store_value(to, real, pattern_initial(r, real, neighbour), r);
    }
}

static void fill_accumulators(trial *t, size_t line, double neighbour, rng *r)
{
    wf_accumulator *acc = (wf_accumulator *)element_before(t, ROLE_ACCUMULATORS, line, 0);
    for (size_t part = 0; part < result_parts(t); part++) {
        double terms[3];
        const size_t count = one_in(r, 2) ? 0 : 1 + below(r, COUNT(terms));
        for (size_t k = 0; k < count; k++)
            terms[k] = pattern_initial(r, WF_F64, neighbour);
        oracle_accumulator(terms, NULL, count, &acc[part]);
    }
}

void trial_fill(trial *t)
{
    rng r = {t->c.seed};
    const scratch s = {allocate(t->positions, sizeof *s.kept), allocate(t->positions, sizeof *s.x),
                       allocate(t->positions, sizeof *s.y),
                       allocate(t->positions, sizeof *s.unused)};
    if (t->c.keys && !t->first)
        fill_keys(t, &r);
    if (t->c.mask_type && !t->first)
        fill_mask(t, &r);
    for (size_t line = 0; line < t->lines; line++) {
        if (!t->first)
            fill_line(t, line, &r, &s);
        if (t->c.start == START_OWN_OUTPUT)
            fill_initial(t, element_before(t, ROLE_RESULTS, line, 0), s.x[0], &r);
        if (t->operand[ROLE_ACCUMULATORS].before)
            fill_accumulators(t, line, s.x[0], &r);
    }
    if (t->c.start == START_VALUE) {
        const operand *o = &t->operand[ROLE_INITIAL];
        fill_initial(t, o->before + o->origin, s.x[0], &r);
    }
    free(s.kept);
    free(s.x);
    free(s.y);
    free(s.unused);
}
