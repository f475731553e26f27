/* The CPU's ways of taking many outputs together: along their runs, in frames, in levels, and in
 * tiles of segments. */
#include "tests/oracle/oracle.h"
#include "tests/suites/suite.h"

#include <float.h>

enum { LINES = 70, LONGEST_RUN = 1024, MOST_LEVELLED = 4095 };

static test_case lines_of(test_case c, size_t lines, size_t length, bool columns)
{
    c.rank = 2;
    c.shape[columns] = lines;
    c.shape[!columns] = length;
    c.axes = WF_AXIS(!columns);
    return c;
}

/* Alone, each of these outputs would need the exact pass. The trial is used up. */
static void check_in_lanes(trial *t)
{
    char text[CASE_TEXT];
    case_format(&t->c, text);
    for (target *on = targets->target; on < targets_end(); on++) {
        took_exact_pass(on);
        CHECK_RUN(run_trial(t, on));
        ck_assert_msg(!took_exact_pass(on), "on %s: the exact pass ran for %s", on->name, text);
    }
    trial_destroy(t);
}

static void check_beside_guards(const test_case *c)
{
    trial *t = trial_create(c);
    for (const target *on = targets->target; on < targets_end(); on++) {
        target guarded = *on;
        guarded.inputs = c->seed % 2 ? PLACE_BEFORE_GUARD : PLACE_AFTER_GUARD;
        CHECK_RUN(run_trial(t, &guarded));
    }
    trial_destroy(t);
}

/* Rows that adjoin or have gaps, and segments, with runs that end in and across tiles. */
START_TEST(every_operation_along_runs)
{
    static const size_t lengths[] = {9, 50, 81, 129, 300, LONGEST_RUN - 1, LONGEST_RUN};
    static const layout layouts[] = {LAYOUT_CONTIGUOUS, LAYOUT_CONTIGUOUS, LAYOUT_HALO,
                                     LAYOUT_FIELD};
    rng r = {141};
    for (size_t round = 0; round < by_tier(1, 4); round++)
        for (test_case c = {.call = CALL_REDUCE}; next_operation(&c);) {
            const size_t length = lengths[below(&r, by_tier(4, COUNT(lengths)))];
            test_case drawn = c;
            draw_operands(&drawn, &r);
            draw_data(&drawn, &r);
            draw_options(&drawn, &r);
            drawn = lines_of(drawn, 4 + below(&r, 20), length, false);
            drawn.x_layout = PICK(&r, layouts);
            drawn.y_layout = one_in(&r, 4) ? LAYOUT_SAME_ROW : drawn.x_layout;
            if (one_in(&r, 2)) {
                drawn = flat_case(drawn, case_elements(&drawn));
                drawn.cut = one_in(&r, 3) ? CUT_SKEWED : CUT_RAGGED;
                drawn.segment_length = (int)length;
                drawn.axes = WF_AXIS(0);
            }
            check_beside_guards(&drawn);
        }
}
END_TEST

/* The limits of each type fill the narrow fields in which kernels add. */
START_TEST(short_integers_at_their_limits)
{
    static const wf_type types[] = {WF_I8, WF_U8, WF_I16, WF_U16, WF_I32, WF_U32};
    static const size_t shapes[][3] = {{1, 20000, 0}, {5, 1000, 0}, {130, 3, 0}, {130, 300, 1}};
    for (size_t k = 0; k < by_tier(2, 16) * COUNT(shapes) * COUNT(types); k++) {
        const size_t *shape = shapes[k % COUNT(shapes)], round = k / COUNT(shapes) / COUNT(types);
        const test_case c = {.map = round % 2 ? WF_MAP_SQUARE : WF_MAP_NONE,
                             .type = types[k / COUNT(shapes) % COUNT(types)],
                             .pattern = DATA_TWO_VALUES,
                             .seed = k};
        const test_case lines = lines_of(c, shape[0], shape[1], shape[2]);
        check_beside_guards(&lines);
    }
}
END_TEST

/* Two and three components: side by side, down short rows, and along runs. */
START_TEST(lengths_of_packed_vectors)
{
    static const pattern patterns[] = {DATA_UNIFORM, DATA_FULL_RANGE, DATA_SUBNORMAL,
                                       DATA_HUGE,    DATA_SPECIAL,    DATA_ZEROS};
    static const wf_op ops[] = {WF_MAX, WF_MIN, WF_ARGMAX, WF_ARGMIN};
    static const size_t shapes[][3] = {{1, 700, 0}, {LINES, 3, 0}, {LINES, 20, 0}, {LINES, 5, 1}};
    rng r = {142};
    for (size_t k = 0; k < by_tier(1, 4) * 4 * COUNT(shapes) * COUNT(patterns); k++) {
        const size_t *shape = shapes[k / 4 % COUNT(shapes)];
        const test_case c = {.op = PICK(&r, ops),
                             .map = WF_MAP_LENGTH,
                             .type = k & 1 ? WF_F32 : WF_F64,
                             .components = k & 2 ? 3 : 2,
                             .pattern = patterns[k / 4 / COUNT(shapes) % COUNT(patterns)],
                             .seed = k};
        const test_case lines = lines_of(c, shape[0], shape[1], shape[2]);
        check_beside_guards(&lines);
    }
}
END_TEST

static const test_case framed[] = {{.op = WF_VAR, .type = WF_F64},
                                   {.op = WF_STD, .type = WF_F64, .ddof = 1},
                                   {.op = WF_VAR, .type = WF_F64, .weight_type = WF_F64},
                                   {.op = WF_COV, .type = WF_F64},
                                   {.op = WF_COV, .type = WF_F64, .weight_type = WF_F64},
                                   {.op = WF_STD, .type = WF_CF64},
                                   {.op = WF_MEAN, .type = WF_F64, .weight_type = WF_F64},
                                   {.op = WF_DOT, .type = WF_F64},
                                   {.op = WF_DOTC, .type = WF_CF64},
                                   {.op = WF_NRM2, .type = WF_F64},
                                   {.op = WF_VAR, .type = WF_F32},
                                   {.op = WF_COV, .type = WF_F32, .weight_type = WF_F32}};

typedef enum hardship { OFFSET, CONSTANT, TINY, TINY_WEIGHTS, HARDSHIPS, HUGE_OFFSET } hardship;

/* The tiny lines go from normal results through subnormal ones to zeros. */
static double hard_value(hardship h, role which, wf_type type, size_t line, rng *r)
{
    const double noise = (double)(random_bits(r) >> 11) * 0x1p-53, sign = line % 2 ? -1 : 1;
    const int drop = 400 + (int)(line * 29 % 640);
    if (which == ROLE_WEIGHTS)
        return ldexp(1 + noise, h == TINY_WEIGHTS ? -drop : 0);
    if (h == HUGE_OFFSET)
        return ldexp(1 + 1e-5 * noise, type == WF_F32 ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2);
    if (h == OFFSET || h == CONSTANT)
        return sign * (288.1 + (h == CONSTANT ? 0 : type == WF_F32 ? 1e-2 : 1e-7) * noise);
    return ldexp(noise - 0.3, h == TINY ? -drop : 0);
}

/* It is yet to be solved. */
static trial *hard_trial(const test_case *c, hardship h)
{
    static const role roles[] = {ROLE_X, ROLE_Y, ROLE_WEIGHTS};
    const wf_type type = case_compute_type(c);
    trial *t = trial_lay_out(c);
    rng r = {c->seed};
    trial_fill(t);
    for (size_t k = 0; k < COUNT(roles); k++)
        for (size_t i = 0; t->operand[roles[k]].before && i < t->lines * t->positions; i++) {
            unsigned char *at = element_before(t, roles[k], i % t->lines, i / t->lines);
            for (size_t j = 0; j < case_components(c); j++)
                store_real(at + j * type_size(type), type,
                           hard_value(h, roles[k], type, i % t->lines, &r));
        }
    return t;
}

START_TEST(offsets_and_underflow_are_settled_in_frames)
{
    static const size_t shapes[][3] = {{LINES, 7, 0}, {200, 13, 1}, {21, 301, 0}, {LINES, 301, 1}};
    rng r = {145};
    for (size_t k = 0; k < HARDSHIPS * by_tier(1, COUNT(shapes)) * COUNT(framed); k++) {
        const size_t *shape =
            shapes[(k + k / COUNT(framed) + k / COUNT(framed) / HARDSHIPS) % COUNT(shapes)];
        const hardship h = (hardship)(k / COUNT(framed) % HARDSHIPS);
        test_case c = lines_of(framed[k % COUNT(framed)], shape[0], shape[1], shape[2]);
        if ((c.type == WF_F32 && h >= TINY) || (c.op == WF_DOTC && h < TINY))
            continue;
        c.mask_type = shape[1] > 100 && c.op != WF_DOTC && one_in(&r, 2) ? WF_U8 : WF_TYPE_DEFAULT;
        c.seed = k;
        trial *t = hard_trial(&c, h);
        oracle_solve(t);
        check_in_lanes(t);
    }
}
END_TEST

/* A lane that is centred takes its zeros for positions left out, so true ones must forbid that. So
 * must a value of no weight whose difference from the centre would overflow. */
START_TEST(frames_beside_zeros_and_fill_values)
{
    rng r = {146};
    for (size_t k = 0; k < by_tier(1, 4) * 4 * COUNT(framed); k++) {
        test_case c = lines_of(framed[k / 4 % COUNT(framed)], LINES, k & 1 ? 200 : 9, false);
        if (k & 2) {
            c = flat_case(c, case_elements(&c));
            c.axes = WF_AXIS(0);
            c.cut = CUT_RAGGED;
            c.segment_length = k & 1 ? 100 : 4;
        }
        c.mask_type = one_in(&r, 3) ? WF_U8 : WF_TYPE_DEFAULT;
        c.seed = k;
        trial *t = hard_trial(&c, c.weight_type ? HUGE_OFFSET : OFFSET);
        for (size_t line = 0; line < t->lines; line += 3) {
            const span own = line_span(t, line);
            const wf_type type = case_compute_type(&c);
            if (own.begin == own.end)
                continue;
            store_real(element_before(t, ROLE_X, line, own.begin), type,
                       !c.weight_type   ? 0
                       : type == WF_F32 ? -FLT_MAX
                                        : -DBL_MAX);
            if (c.weight_type)
                store_real(element_before(t, ROLE_WEIGHTS, line, own.begin), type, 0);
        }
        oracle_solve(t);
        CHECK_RUN(run_trial_on_set(t, targets, true));
        trial_destroy(t);
    }
}
END_TEST

START_TEST(frames_over_every_pattern)
{
    rng r = {143};
    for (size_t k = 0; k < by_tier(1, 5) * PATTERNS * COUNT(framed); k++) {
        const size_t shape = below(&r, 4),
                     length = shape == 3 ? 200 : 2 + below(&r, shape ? 12 : 150);
        test_case c = lines_of(framed[k % COUNT(framed)], 20, length, shape >= 2);
        c.pattern = (pattern)(k / COUNT(framed) % PATTERNS);
        c.weighting = (weighting)below(&r, WEIGHTINGS);
        c.flags = one_in(&r, 4) ? WF_SKIP_NAN : 0;
        c.mask_type = one_in(&r, 3) ? WF_U8 : WF_TYPE_DEFAULT;
        c.seed = k;
        check_case(&c);
    }
}
END_TEST

START_TEST(sums_that_cancel_are_settled_in_levels)
{
    static const size_t shapes[][3] = {
        {LINES, 12, 0}, {200, 100, 1}, {21, 300, 0}, {LINES, MOST_LEVELLED, 1}};
    for (size_t k = 0; k < 4 * by_tier(3, COUNT(shapes)); k++) {
        const test_case c = {.op = k & 1 ? WF_MEAN : WF_SUM,
                             .type = k & 2 ? WF_F32 : WF_F64,
                             .pattern = DATA_CANCEL,
                             .seed = k};
        const test_case lines = lines_of(c, shapes[k / 4][0], shapes[k / 4][1], shapes[k / 4][2]);
        check_case(&lines);
    }
}
END_TEST

START_TEST(scans_that_cancel_are_settled_in_levels)
{
    static const size_t shapes[][3] = {{LINES, 12, 0}, {LINES, 150, 1}, {LINES, 300, 0}};
    static const pattern hard[] = {DATA_SEESAW, DATA_RESIDUE, DATA_HUGE, DATA_SPECIAL};
    rng r = {144};
    for (size_t k = 0; k < by_tier(24, 200); k++) {
        const size_t *shape = shapes[k % COUNT(shapes)];
        test_case c = lines_of((test_case){.call = CALL_SCAN, .type = k & 1 ? WF_F32 : WF_F64},
                               shape[0], shape[1], shape[2]);
        c.pattern = PICK(&r, hard);
        c.wide = c.type == WF_F32 && one_in(&r, 3);
        c.exclusive = one_in(&r, 2);
        c.in_place = !c.wide && one_in(&r, 2);
        c.total = one_in(&r, 2);
        c.start = one_in(&r, 2) ? START_VALUE : START_NONE;
        c.seed = k;
        check_case(&c);
    }
}
END_TEST

/* Each prefix of the second half is one of the first, which two doubles have long since lost. */
START_TEST(prefixes_of_odd_pulses)
{
    enum { LENGTH = 24 };
    static double x[LENGTH][LINES], got[LENGTH][LINES];
    const size_t shape[] = {LENGTH, LINES};
    const wf_scan_desc d = {sizeof d, WF_SUM, .x = {x, WF_F64, 2, .shape = shape}, .out.data = got};
    for (int k = 0; k < LINES; k++)
        for (int i = 0; i < LENGTH / 2; i++)
            x[LENGTH - 1 - i][k] = -(x[i][k] = ldexp(0.1 + k, 160 * i - 1000));
    for (target *on = targets->target; on < targets_end(); on++) {
        took_exact_pass(on);
        CHECK_OK(wf_scan(on->ctx, &d));
        for (int k = 0; k < LINES; k++)
            for (int i = 0; i < LENGTH; i++)
                CHECK_BITS(got[i][k], i < LENGTH / 2   ? x[i][k]
                                      : i < LENGTH - 1 ? x[LENGTH - 2 - i][k]
                                                       : 0);
        ck_assert_msg(took_exact_pass(on), "on %s", on->name);
    }
}
END_TEST

/* Levels fill up as far as a line can fill them, at each alignment with their grid, and from the
 * subnormals up. A huge pair at the ends keeps balls from deciding. */
START_TEST(levels_hold_the_longest_line)
{
    enum { COLUMNS = 16, LEVEL_BITS = 40 };
    static double x[MOST_LEVELLED][COLUMNS], got[MOST_LEVELLED][COLUMNS];
    const size_t shape[] = {MOST_LEVELLED, COLUMNS};
    const wf_view view = {x, WF_F64, 2, .shape = shape};
    const wf_scan_desc scan = {sizeof scan, WF_SUM, .x = view, .out.data = got};
    for (int e = -1074; e < -1074 + 7 * LEVEL_BITS; e += (int)by_tier(23, 3)) {
        const double term = ldexp(e & 1 ? -(0x1p41 - 1) : 0x1p41 - 1, e);
        for (int i = 0; i < MOST_LEVELLED; i++)
            for (int k = 0; k < COLUMNS; k++)
                x[i][k] = i < 2                   ? ldexp(0.1, 500 * i)
                          : i < MOST_LEVELLED - 2 ? term
                                                  : -x[MOST_LEVELLED - 1 - i][k];
        for (target *on = targets->target; on < targets_end(); on++) {
            CHECK_OK(wf_scan(on->ctx, &scan));
            for (int k = 0; k < COLUMNS; k++)
                CHECK_BITS(got[MOST_LEVELLED - 1][k], (MOST_LEVELLED - 4) * term);
        }
    }
}
END_TEST

static void check_short_segments(test_case c, rng *r)
{
    static const int lengths[] = {1, 3, 20, 130, 256, 257};
    c.call = CALL_SCAN;
    c.rank = 1;
    c.shape[0] = 600 + below(r, 1500);
    c.axes = WF_AXIS(0);
    c.cut = (cut)(1 + below(r, CUTS - 1));
    c.segment_length = PICK(r, lengths);
    c.offset_type = one_in(r, 2) ? WF_I32 : WF_I64;
    c.x_layout = one_in(r, 4) ? LAYOUT_REVERSED : LAYOUT_CONTIGUOUS;
    c.flags = one_in(r, 4) ? WF_SKIP_NAN : 0;
    c.exclusive = one_in(r, 2);
    c.in_place = case_out_type(&c) == c.type && one_in(r, 2);
    c.total = one_in(r, 2);
    check_case(&c);
}

START_TEST(short_segments_of_words_are_scanned_together)
{
    static const wf_type types[] = {WF_F32, WF_F64, WF_I32, WF_I64, WF_U32, WF_U64, WF_U8};
    static const wf_op ops[] = {WF_MIN, WF_MAX, WF_SUM, WF_BIT_AND, WF_BIT_OR, WF_BIT_XOR};
    rng r = {146};
    for (size_t k = 0; k < by_tier(2, 20) * COUNT(types) * COUNT(ops); k++) {
        test_case c = {.type = types[k % COUNT(types)], .seed = k};
        const bool real = c.type == WF_F32 || c.type == WF_F64;
        c.op = ops[k / COUNT(types) % (real ? 2 : COUNT(ops))];
        c.pattern = one_in(&r, 2) ? DATA_SPECIAL : (pattern)below(&r, PATTERNS);
        c.wide = case_can_widen(&c) && one_in(&r, 2);
        check_short_segments(c, &r);
    }
}
END_TEST

START_TEST(short_segments_are_scanned_together)
{
    rng r = {145};
    for (size_t k = 0; k < by_tier(4, 40) * PATTERNS; k++) {
        test_case c = {.pattern = (pattern)(k % PATTERNS), .seed = k};
        c.type = k / PATTERNS % 2 ? WF_F32 : WF_F64;
        c.wide = c.type == WF_F32 && one_in(&r, 3);
        check_short_segments(c, &r);
    }
}
END_TEST

void lanes_suite(void)
{
    test_on(CPU, every_operation_along_runs);
    test_on(CPU, short_integers_at_their_limits);
    test_on(CPU, lengths_of_packed_vectors);
    test_on(CPU, offsets_and_underflow_are_settled_in_frames);
    test_on(CPU, frames_beside_zeros_and_fill_values);
    test_on(CPU, frames_over_every_pattern);
    test_on(CPU, sums_that_cancel_are_settled_in_levels);
    test_on(CPU, scans_that_cancel_are_settled_in_levels);
    test_on(CPU, levels_hold_the_longest_line);
    test_on(CPU, prefixes_of_odd_pulses);
    test_on(CPU, short_segments_are_scanned_together);
    test_on(CPU, short_segments_of_words_are_scanned_together);
}
