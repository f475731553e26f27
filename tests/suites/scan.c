/* Scans: every prefix against the oracle. */
#include "tests/suites/suite.h"

static const test_case scan_kinds[] = {
    {CALL_SCAN, WF_SUM, .type = WF_F32}, {CALL_SCAN, WF_SUM, .type = WF_F64},
    {CALL_SCAN, WF_SUM, .type = WF_I32}, {CALL_SCAN, WF_MAX, .type = WF_F64},
    {CALL_SCAN, WF_SUM, .type = WF_U8},  {CALL_SCAN, WF_MIN, .type = WF_F32},
    {CALL_SCAN, WF_MIN, .type = WF_I64}, {CALL_SCAN, WF_BIT_XOR, .type = WF_U32},
};

/* Each way in which elements or results differ from what kernels take. */
static const test_case converted_kinds[] = {
    {CALL_SCAN, WF_SUM, .type = WF_CF64},
    {CALL_SCAN, WF_SUM, .type = WF_CF32, .flags = WF_SKIP_NAN},
    {CALL_SCAN, WF_SUM, .type = WF_CF64, .flags = WF_SKIP_NAN, .narrow = WF_F32},
    {CALL_SCAN, WF_SUM, .type = WF_CF32, .wide = true},
    {CALL_SCAN, WF_SUM, .type = WF_F64, .narrow = WF_F32},
    {CALL_SCAN, WF_SUM, .type = WF_F16},
    {CALL_SCAN, WF_SUM, .type = WF_F16, .narrow = WF_F16},
    {CALL_SCAN, WF_SUM, .type = WF_BF16, .narrow = WF_BF16},
    {CALL_SCAN, WF_SUM, .type = WF_BF16, .wide = true},
    {CALL_SCAN, WF_SUM, .type = WF_I8},
    {CALL_SCAN, WF_SUM, .type = WF_I16, .wide = true},
    {CALL_SCAN, WF_MIN, .type = WF_I16},
    {CALL_SCAN, WF_BIT_AND, .type = WF_U16},
    {CALL_SCAN, WF_MAX, .type = WF_F16, .narrow = WF_F16},
    {CALL_SCAN, WF_MIN, .type = WF_F64, .narrow = WF_F32},
    {CALL_SCAN, WF_MAX, .type = WF_BF16, .wide = true},
};

/* Draws the data and the options, but keeps the kind's result and flags. */
static test_case draw_converted(const test_case *kind, rng *r)
{
    test_case c = *kind;
    draw_data(&c, r);
    draw_options(&c, r);
    c.wide = kind->wide;
    c.narrow = kind->narrow;
    c.flags |= kind->flags;
    c.in_place = case_out_type(&c) == c.type && one_in(r, 2);
    if (c.flags & WF_SKIP_NAN && one_in(r, 2))
        c.pattern = DATA_SPECIAL;
    return c;
}

START_TEST(every_operation_in_every_form)
{
    rng r = {21};
    for (test_case op = {.call = CALL_SCAN}; next_operation(&op);) {
        const bool floats = !is_integer(op.type);
        for (size_t k = 0; k < by_tier(floats ? FORMS : 2, (floats ? 10 : 2) * (size_t)FORMS);
             k++) {
            const form f = (form)(floats ? k % FORMS : by_tier(below(&r, FORMS), k % FORMS));
            const test_case c = draw_rest(op, &r, f, draw_length(&r, by_tier(1000, 4000)));
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(every_boundary_length)
{
    size_t lengths[MOST_BOUNDARY_LENGTHS];
    const size_t count = boundary_lengths(by_tier(2048, 32768), lengths);
    rng r = {22};
    for (size_t kind = 0; kind < by_tier(3, COUNT(scan_kinds)); kind++) {
        for (size_t k = 0; k < count; k++) {
            const test_case c = draw_rest(scan_kinds[kind], &r, FORM_FLAT, lengths[k]);
            check_case(&c);
        }
    }
}
END_TEST

START_TEST(every_pattern)
{
    rng r = {23};
    for (size_t k = 0; k < by_tier(1, 24) * PATTERNS; k++) {
        test_case c = draw_rest(scan_kinds[k % 2], &r, FORM_FLAT, below(&r, by_tier(1500, 5000)));
        c.pattern = (pattern)(k % PATTERNS);
        check_case(&c);
    }
}
END_TEST

START_TEST(prefixes_that_keep_cancelling)
{
    rng r = {24};
    for (size_t k = 0; k < by_tier(FORMS, 30 * (size_t)FORMS); k++) {
        const form f = k % 2 ? FORM_FLAT : (form)(k / 2 % FORMS);
        test_case c = draw_rest(scan_kinds[!one_in(&r, 3)], &r, f, below(&r, by_tier(2500, 4000)));
        c.pattern = DATA_SEESAW;
        check_case(&c);
    }
}
END_TEST

START_TEST(arrays_for_many_threads)
{
    static const pattern patterns[] = {DATA_SEESAW, DATA_UNIFORM, DATA_NEAR_TIE, DATA_HUGE};
    /* A GPU shares out far shorter arrays, and its race checker is slow. */
    const size_t least = on_cuda() ? by_tier(5000, THREADED_LENGTH) : THREADED_LENGTH;
    rng r = {25};
    for (size_t k = 0; k < by_tier(5, 6 * (size_t)FORMS); k++) {
        const form f = (form)(by_tier(k * 9 / 4, k < 2 * (size_t)FORMS ? FORM_FLAT : k) % FORMS);
        const test_case kind = scan_kinds[below(&r, k % 2 ? COUNT(scan_kinds) : 2)];
        test_case c = draw_rest(kind, &r, f, least + below(&r, by_tier(100, 60000)));
        if (k % 2 == 0)
            c.pattern = PICK(&r, patterns);
        check_case(&c);
    }
}
END_TEST

START_TEST(arrays_that_fill_a_gpu)
{
    static const pattern patterns[] = {DATA_UNIFORM, DATA_SEESAW, DATA_UNIFORM, DATA_RAMP};
    for (size_t k = 0; k < COUNT(patterns); k++) {
        test_case c = flat_case(scan_kinds[k], (on_cuda() ? 3000000 : 500000) + k);
        c.pattern = patterns[k];
        c.in_place = c.total = k == 1;
        c.seed = k;
        check_case(&c);
    }
}
END_TEST

/* Enough for several of a GPU's tiles, with lines that start and end anywhere in them. */
START_TEST(lines_across_tiles)
{
    rng r = {27};
    for (size_t k = 0; k < by_tier(FORMS, 12 * (size_t)FORMS); k++) {
        const test_case kind = scan_kinds[below(&r, k % 3 ? 2 : COUNT(scan_kinds))];
        const test_case c =
            draw_rest(kind, &r, (form)(k % FORMS), 9000 + below(&r, by_tier(4000, 40000)));
        check_case(&c);
    }
}
END_TEST

/* A GPU gives each a thread, which takes a batch of elements at a time. */
START_TEST(thousands_of_columns)
{
    rng r = {28};
    for (size_t k = 0; k < by_tier(2, 2 * (size_t)PATTERNS); k++) {
        test_case c = scan_kinds[k % 5 == 4 ? below(&r, COUNT(scan_kinds)) : k / 2 % 2];
        draw_data(&c, &r);
        draw_options(&c, &r);
        c.pattern = (pattern)((DATA_SEESAW + k / 2) % PATTERNS);
        c.rank = 2;
        c.axes = WF_AXIS(0);
        c.shape[0] = k % 2 ? 33 + below(&r, 20) : 100 + below(&r, 50);
        c.shape[1] = k % 2 ? 4100 : 300;
        c.cut = k % 2 ? CUT_NONE : CUT_RAGGED;
        c.segment_length = k % 2 ? 0 : 5;
        c.carry &= k % 4 == 3;
        check_case(&c);
    }
}
END_TEST

/* A GPU cuts these into partitions, and gives each of those a thread. A CPU's team takes bands. */
START_TEST(a_few_long_columns)
{
    rng r = {33};
    for (size_t k = 0; k < by_tier(1, on_cuda() ? 6 : 2) * PATTERNS; k++) {
        test_case c = scan_kinds[k % 3 == 2 ? below(&r, COUNT(scan_kinds)) : below(&r, 2)];
        draw_data(&c, &r);
        draw_options(&c, &r);
        c.pattern = (pattern)(k % PATTERNS);
        c.rank = 3;
        c.axes = WF_AXIS(1);
        c.shape[0] = 1 + below(&r, 2);
        c.shape[2] = 5 + below(&r, 40);
        const size_t least = on_cuda() ? by_tier(17000, k % 16 ? 17000 : 2200000) : THREADED_LENGTH;
        c.shape[1] = (least + below(&r, 9000)) / c.shape[2];
        c.carry &= k % 4 == 3;
        check_case(&c);
    }
}
END_TEST

static void check_in_bands(test_case c, rng *r)
{
    c.rank = 2;
    c.axes = WF_AXIS(0);
    c.shape[1] = 5 + below(r, 30);
    c.shape[0] = THREADED_LENGTH / c.shape[1];
    check_case(&c);
}

START_TEST(every_kind_in_bands)
{
    rng r = {35};
    for (size_t k = 0; k < by_tier(3, COUNT(converted_kinds)); k++)
        check_in_bands(draw_converted(&converted_kinds[k], &r), &r);
    for (test_case op = {.call = CALL_SCAN}; current_tier != TIER_QUICK && next_operation(&op);) {
        test_case c = op;
        draw_data(&c, &r);
        draw_options(&c, &r);
        check_in_bands(c, &r);
    }
}
END_TEST

/* What a column's first rows leave to the later bands: a hair above a tie, a sum that overflows
 * and comes back, an infinity, and a NaN. */
START_TEST(bands_start_from_hard_sums)
{
    enum { COLUMNS = 8, ROWS = THREADED_LENGTH / COLUMNS, FIRST = 4 };
    static const double starts[][FIRST] = {{1, 0x1p-24, 0x1p-80},
                                           {-1, -0x1p-53, -0x1p-130},
                                           {0x1p127, 0x1p127, -0x1p127},
                                           {INFINITY, 1},
                                           {INFINITY, -INFINITY}};
    for (size_t k = 0; k < COUNT(starts) * 8; k++) {
        const double *start = starts[k / 8];
        const test_case c = {CALL_SCAN,
                             WF_SUM,
                             .type = k & 1 ? WF_F64 : WF_F32,
                             .rank = 2,
                             .shape = {ROWS, COLUMNS},
                             .axes = WF_AXIS(0),
                             .exclusive = k >> 1 & 1,
                             .in_place = k >> 2 & 1};
        double *x = allocate((size_t)ROWS * COLUMNS, sizeof *x);
        for (size_t i = 0; i < (size_t)FIRST * COLUMNS; i++) {
            const double value = i % COLUMNS < 3 ? start[i / COLUMNS] : 1;
            if (c.type == WF_F32)
                ((float *)x)[i] = (float)value;
            else
                x[i] = fabs(value) == 0x1p127 ? value * 0x1p896 : value;
        }
        check_literal(c, x, NULL, NULL);
        free(x);
    }
}
END_TEST

/* Whether a GPU gives each a thread depends on the longest, which only it can see. */
START_TEST(segments_of_a_few_columns)
{
    rng r = {32};
    for (size_t k = 0; k < by_tier(2, 24); k++) {
        test_case c = scan_kinds[k / 2 % 4];
        draw_data(&c, &r);
        draw_options(&c, &r);
        c.rank = 2;
        c.axes = WF_AXIS(0);
        c.shape[0] = 1500;
        c.shape[1] = 20;
        c.cut = k % 2 ? CUT_SKEWED : CUT_RAGGED;
        c.segment_length = 3;
        c.carry = false;
        check_case(&c);
    }
}
END_TEST

/* These shapes take each of the ways above, and several threads. */
START_TEST(converted_types_in_every_way)
{
    static const struct {
        size_t length, columns;
        cut cut;
    } shapes[] = {{THREADED_LENGTH, 1, CUT_NONE},
                  {9000, 1, CUT_RAGGED},
                  {3100, 3, CUT_NONE},
                  {1900, 9, CUT_NONE},
                  {11, 4100, CUT_NONE},
                  {700, 20, CUT_SKEWED}};
    rng r = {34};
    for (size_t k = 0; k < by_tier(1, 2 * COUNT(shapes)) * COUNT(converted_kinds); k++) {
        const size_t shape =
            (k % COUNT(converted_kinds) + k / COUNT(converted_kinds)) % COUNT(shapes);
        test_case c = draw_converted(&converted_kinds[k % COUNT(converted_kinds)], &r);
        c.rank = 2;
        c.axes = WF_AXIS(0);
        c.shape[0] = shapes[shape].length;
        c.shape[1] = shapes[shape].columns;
        c.cut = shapes[shape].cut;
        c.segment_length = c.cut ? 40 : 0;
        c.carry &= c.shape[1] < 100; /* each takes over a kilobyte */
        check_case(&c);
    }
}
END_TEST

/* In place, neither part may be overwritten before the other has seen whether it is a NaN. */
START_TEST(a_nan_skips_both_parts)
{
    const double x[] = {1, 10, NAN, 20, 3, NAN, 4, 40}, want[] = {1, 10, 1, 10, 1, 10, 5, 50};
    test_case c = {CALL_SCAN, WF_SUM, .type = WF_CF64, .flags = WF_SKIP_NAN};
    rng r = {35};
    for (c.in_place = 0; c.in_place < 2; c.in_place++)
        check_literal(flat_case(c, 4), x, NULL, want);
    for (size_t k = 0; k < by_tier(2, 12) * FORMS; k++) {
        c = (test_case){CALL_SCAN, WF_SUM, .type = one_in(&r, 2) ? WF_CF32 : WF_CF64,
                        .flags = WF_SKIP_NAN};
        c = draw_converted(&c, &r);
        c.pattern = DATA_SPECIAL;
        c.in_place = k % 2;
        draw_shape(&c, &r, (form)(k / 2 % FORMS), 300 + below(&r, 2000));
        check_case(&c);
    }
}
END_TEST

/* The last prefix of each lies just above a tie, which a double would round it to. */
START_TEST(narrow_prefixes_are_rounded_once)
{
    const double doubles[] = {1, 0x1p-24, 0x1p-80};
    const float floats[] = {1, 1, 1 + 0x1p-23F};
    const uint16_t bfloats[] = {0x3f80, 0x3b80, 0x1780}; /* 1, 2^-8, 2^-80 */
    const uint16_t rounded[] = {0x3f80, 0x3f80, 0x3f81};
    check_literal(flat_case((test_case){CALL_SCAN, WF_SUM, .type = WF_F64, .narrow = WF_F32}, 3),
                  doubles, NULL, floats);
    check_literal(flat_case((test_case){CALL_SCAN, WF_SUM, .type = WF_BF16, .narrow = WF_BF16}, 3),
                  bfloats, NULL, rounded);
}
END_TEST

START_TEST(short_types_overflow_at_the_width_of_the_output)
{
    const uint16_t halves[] = {0x7bff, 0x7bff, 0xfbff}, as_halves[] = {0x7bff, 0x7c00, 0x7bff};
    const float as_floats[] = {65504, 131008, 65504};
    const int8_t bytes[] = {100, 100, -128}, wrapped[] = {100, -56, 72};
    const int64_t widened[] = {100, 200, 72};
    test_case c = flat_case((test_case){CALL_SCAN, WF_SUM, .type = WF_F16}, 3);
    check_literal(c, halves, NULL, as_floats);
    c.narrow = WF_F16;
    check_literal(c, halves, NULL, as_halves);
    c = flat_case((test_case){CALL_SCAN, WF_SUM, .type = WF_I8}, 3);
    check_literal(c, bytes, NULL, wrapped);
    c.wide = true;
    check_literal(c, bytes, NULL, widened);
}
END_TEST

typedef enum field { SINE, ODD_PULSE, DECAY, WEIGHTS, SPIKES, HOLES, INFINITIES, FIELDS } field;

typedef struct field_case {
    field field;
    wf_type type;
    size_t shape[3]; /* the middle axis is scanned */
    bool in_place, exclusive;
} field_case;

/* Element i of a line. */
static double sample(const field_case *c, size_t i, rng *r)
{
    const double depth = c->type == WF_F32 ? 149 : 1074, n = (double)c->shape[1];
    const double along = ((double)i - (n - 1) / 2) / n, noise = (double)below(r, 1 << 30) / 3e8 - 1;
    switch (c->field) {
    case SINE:
        return sin((double)i * (8 * atan(1) / 1000));
    case ODD_PULSE:
        return along * exp2(-4.4 * depth * along * along);
    case DECAY:
        return noise * exp2(-depth * (along + 0.5));
    case WEIGHTS:
        return ldexp(2 + noise, between(r, -60, 60));
    case SPIKES: /* which cancel early, and leave an interval too wide for the rest of the line */
        return i < 16 ? ldexp(i < 8 ? 1.1 : -1.1, (int)(i % 8 * (size_t)depth / 9)) : noise / 1e20;
    case HOLES:
        return one_in(r, 100) ? NAN : noise;
    default:
        return i == c->shape[1] / 5 ? INFINITY : i == c->shape[1] / 2 ? -INFINITY : noise;
    }
}

/* These are too long for the oracle, so the CPU backend, which it checks, stands in for it. */
static void check_field(field_case c)
{
    const size_t n = c.shape[0] * c.shape[1] * c.shape[2], bytes = n * type_size(c.type);
    target *on = targets->target;
    void *x = allocate(bytes, 1), *want = allocate(bytes, 1);
    wf_context *cpu;
    rng r = {29};
    for (size_t i = 0; i < n; i++) {
        const double value = sample(&c, i / c.shape[2] % c.shape[1], &r);
        if (c.type == WF_F32)
            ((float *)x)[i] = (float)value;
        else
            ((double *)x)[i] = value;
    }
    wf_scan_desc d = {.size = sizeof d,
                      .flags = c.field == HOLES && c.in_place ? WF_SKIP_NAN : 0,
                      .axis = 1,
                      .exclusive = c.exclusive,
                      .x = {x, c.type, 3, .shape = c.shape},
                      .out.data = want};
    CHECK_OK(wf_context_create(&cpu));
    CHECK_OK(wf_context_set_backend(cpu, WF_BACKEND_CPU));
    CHECK_OK(wf_scan(cpu, &d));
    wf_context_destroy(cpu);

    block in = block_create(on, on->inputs, x, bytes), out = block_create(on, on->inputs, x, bytes);
    d.x.data = c.in_place ? out.data : in.data;
    d.out.data = out.data;
    CHECK_OK(wf_scan(on->ctx, &d));
    CHECK_OK(wf_copy(on->ctx, x, out.data, bytes));
    ck_assert_msg(!memcmp(x, want, bytes), "field %d, type %d, %zu x %zu x %zu, in place %d",
                  c.field, c.type, c.shape[0], c.shape[1], c.shape[2], c.in_place);
    block_destroy(on, &in);
    block_destroy(on, &out);
    free(x);
    free(want);
}

START_TEST(fields_across_tiles)
{
    const size_t n = by_tier(1 << 14, 1 << 22) + 777;
    const size_t shapes[][3] = {{1, n, 1},          {n / 5000, 5000, 1}, {1, n / 3, 3},
                                {n / 50, 50, 1},    {1, n / 35, 35},     {n / 600, 30, 20},
                                {1, n / 4100, 4100}};
    rng r = {30};
    for (size_t k = 0; k < by_tier(2, COUNT(shapes)) * 2 * FIELDS; k++) {
        field_case c = {(field)(k / 2 % FIELDS), k % 2 ? WF_F32 : WF_F64, .in_place = one_in(&r, 2),
                        .exclusive = one_in(&r, 3)};
        const size_t round = k / 2 / FIELDS;
        memcpy(c.shape, shapes[by_tier(round * (1 + k % (COUNT(shapes) - 1)), round)],
               sizeof c.shape);
        check_field(c);
    }
}
END_TEST

/* A launch takes some 70 million doubles on a large GPU, and 2 million on the emulated one. */
START_TEST(fields_across_launches)
{
    const size_t n = by_tier(2200001, 76000001);
    check_field((field_case){ODD_PULSE, WF_F64, {1, n, 1}, .in_place = true});
    check_field((field_case){WEIGHTS, WF_F64, {1, n / 3, 3}, .exclusive = true});
}
END_TEST

START_TEST(empty_lines_cost_nothing)
{
    const size_t shape[] = {(size_t)1 << 50, 0};
    target *on = targets->target;
    block x = block_create(on, on->inputs, shape, sizeof shape);
    const wf_scan_desc d = {
        .size = sizeof d, .axis = 1, .x = {x.data, WF_F64, 2, .shape = shape}, .out.data = x.data};
    CHECK_OK(wf_scan(on->ctx, &d));
    CHECK_OK(wf_wait(on->ctx));
    block_destroy(on, &x);
}
END_TEST

/* One offset among many, so that it lies within a tile or at the edge of one. */
START_TEST(a_bad_offset_anywhere_is_reported)
{
    enum { SEGMENTS = 3000, EACH = 4 };
    static const int64_t wrong[] = {-1, 0, SEGMENTS * EACH - 1, INT64_MAX, INT64_MIN};
    static int64_t offsets[SEGMENTS + 1];
    static double zeros[SEGMENTS * EACH];
    const size_t n = COUNT(zeros);
    target *on = targets->target;
    rng r = {31};
    for (size_t k = 0; k < by_tier(2, 10) * COUNT(wrong); k++) {
        for (int64_t s = 0; s <= SEGMENTS; s++)
            offsets[s] = s * EACH;
        offsets[k % 2 ? 1023 + below(&r, 3) : 2 + below(&r, SEGMENTS - 4)] =
            wrong[k % COUNT(wrong)];
        block x = block_create(on, PLACE_DEVICE_ALONE, zeros, sizeof zeros);
        block totals = block_create(on, PLACE_DEVICE_ALONE, zeros, SEGMENTS * sizeof *zeros);
        block cut = block_create(on, PLACE_DEVICE_ALONE, offsets, sizeof offsets);
        const wf_scan_desc d = {.size = sizeof d,
                                .x = {x.data, WF_F64, 1, .shape = &n},
                                .out.data = x.data,
                                .segments = {cut.data, .count = SEGMENTS},
                                .total.data = totals.data,
                                .initial = k % 3 ? NULL : totals.data};
        const wf_status status = wf_scan(on->ctx, &d);
        CHECK_ERROR(status == WF_OK ? wf_wait(on->ctx) : status, WF_ERROR_ARGUMENT, "offset");
        block_destroy(on, &x);
        block_destroy(on, &totals);
        block_destroy(on, &cut);
    }
}
END_TEST

START_TEST(chunks_with_a_carry_give_the_bits_of_one_call)
{
    static const wf_type types[] = {WF_F32, WF_F64, WF_CF64, WF_BF16,
                                    WF_F32, WF_F64, WF_CF32, WF_F16};
    rng r = {26};
    for (size_t k = 0; k < by_tier(4, 100); k++) {
        const size_t n = below(&r, 6000);
        const test_case kind = {CALL_SCAN, WF_SUM, .type = types[k % COUNT(types)]};
        test_case c = draw_rest(kind, &r, FORM_FLAT, n);
        c.start = c.start ? START_VALUE : START_NONE;
        c.carry = true;
        trial *t = trial_create(&c);
        run whole;
        wf_status status = WF_OK;
        run_begin(&whole, t, &targets->target[k % targets->count]);
        wf_scan_desc chunk = whole.scan;
        size_t left = n;
        do {
            size_t length = draw_length(&r, left);
            length = left < 20 ? left : length;
            chunk.x.shape = &length;
            chunk.out.shape = chunk.out.shape ? &length : NULL;
            status = wf_scan(whole.target->ctx, &chunk);
            chunk.x.data = (const char *)chunk.x.data + length * type_size(c.type);
            chunk.out.data = (char *)chunk.out.data + length * type_size(case_out_type(&c));
            left -= length;
        } while (left && status == WF_OK);
        CHECK_RUN(run_end(&whole, status));
        trial_destroy(t);
    }
}
END_TEST

START_TEST(a_nan_initial_value_is_not_skipped)
{
    enum { N = 100 }; /* whole vectors, and a few more */
    const size_t n = N;
    const double initial = NAN;
    double x[N], got[N];
    for (size_t i = 0; i < n; i++)
        x[i] = i % 7 ? (double)i : NAN;
    for (target *on = targets->target; on < targets_end(); on++) {
        for (wf_op op = WF_MIN; op <= WF_MAX; op++) {
            block data = block_create(on, on->inputs, x, sizeof x);
            const wf_scan_desc d = {.size = sizeof d,
                                    .op = op,
                                    .flags = WF_SKIP_NAN,
                                    .x = {data.data, WF_F64, 1, .shape = &n},
                                    .out.data = data.data,
                                    .initial = &initial};
            CHECK_OK(wf_scan(on->ctx, &d));
            CHECK_OK(wf_copy(on->ctx, got, data.data, sizeof got));
            block_destroy(on, &data);
            for (size_t i = 0; i < n; i++)
                CHECK_BITS(got[i], NAN);
        }
    }
}
END_TEST

/* Every prefix has at most 55 bits, so a long double adds them exactly. */
START_TEST(reruns_give_identical_bits)
{
    static const float period[] = {1e8F, 1, -1e8F, 0.1F};
    const size_t n = by_tier(1 << 12, on_cuda() || current_tier == TIER_LONG ? 1 << 24 : 1 << 18);
    const size_t bytes = n * sizeof(float);
    target *on = &targets->target[on_cuda() ? 0 : 1];
    float *x = allocate(n, sizeof *x), *want = allocate(n, sizeof *want);
    float *got = allocate(n, sizeof *got);
    long double sum = 0;
    for (size_t i = 0; i < n; i++) {
        x[i] = period[i % COUNT(period)];
        sum += x[i];
        want[i] = (float)sum;
    }
    block in = block_create(on, on->inputs, x, bytes), out = block_create(on, on->inputs, x, bytes);
    for (size_t k = 0; k < by_tier(3, 100); k++) {
        CHECK_OK(wf_copy(on->ctx, out.data, in.data, bytes));
        CHECK_OK(wf_cumsum_f32(on->ctx, (float *)in.data, n, (float *)out.data));
        CHECK_OK(wf_copy(on->ctx, got, out.data, bytes));
        ck_assert_msg(!memcmp((void *)got, (void *)want, bytes), "run %zu differs", k);
    }
    block_destroy(on, &in);
    block_destroy(on, &out);
    free(x);
    free(want);
    free(got);
}
END_TEST

void scan_suite(void)
{
    test_on(BOTH, every_operation_in_every_form);
    test_on(BOTH, every_boundary_length);
    test_on(BOTH, every_pattern);
    test_on(BOTH, prefixes_that_keep_cancelling);
    test_on(BOTH, arrays_for_many_threads);
    if (current_tier != TIER_QUICK)
        test_on(BOTH, arrays_that_fill_a_gpu);
    test_on(BOTH, lines_across_tiles);
    test_on(BOTH, thousands_of_columns);
    test_on(BOTH, a_few_long_columns);
    test_on(CPU, every_kind_in_bands);
    test_on(CPU, bands_start_from_hard_sums);
    test_on(CUDA, segments_of_a_few_columns);
    test_on(BOTH, converted_types_in_every_way);
    test_on(BOTH, a_nan_skips_both_parts);
    test_on(BOTH, narrow_prefixes_are_rounded_once);
    test_on(BOTH, short_types_overflow_at_the_width_of_the_output);
    test_on(CUDA, fields_across_tiles);
    test_on(CUDA, fields_across_launches);
    test_on(CUDA, empty_lines_cost_nothing);
    test_on(CUDA, a_bad_offset_anywhere_is_reported);
    test_on(BOTH, chunks_with_a_carry_give_the_bits_of_one_call);
    test_on(BOTH, a_nan_initial_value_is_not_skipped);
    test_on(BOTH, reruns_give_identical_bits);
}
