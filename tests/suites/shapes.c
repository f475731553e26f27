/* Reductions over strided views, axes and segments. */
#include "tests/suites/suite.h"

/* Every operation at a small size, then each kind of kernel at a size for many threads. */
static void check_form(form f)
{
    rng r = {100 + (uint64_t)f};
    size_t index = 0;
    for (test_case op = {0}; next_operation(&op);) {
        if (current_tier == TIER_QUICK && index++ % FORMS != f)
            continue; /* the forms share the operations out */
        for (size_t k = 0; k < by_tier(1, op.map ? 1 : 4); k++) {
            const test_case c = draw_variant(op, &r, f, draw_length(&r, by_tier(1000, 4000)));
            check_case(&c);
        }
    }
    for (size_t k = 0; k < by_tier(STATE_KINDS, kernel_kind_count); k++) {
        const bool threaded = current_tier != TIER_QUICK || k == f % STATE_KINDS;
        const size_t n = (threaded ? THREADED_LENGTH : 3000) + below(&r, 1000);
        const test_case c = draw_rest(kernel_kinds[k], &r, f, n);
        check_case(&c);
    }
}

#define FORM_TEST(name, f)                                                                         \
    START_TEST(name)                                                                               \
    {                                                                                              \
        check_form(f);                                                                             \
    }                                                                                              \
    END_TEST

FORM_TEST(whole_strided_views, FORM_STRIDED_WHOLE)
FORM_TEST(short_rows, FORM_SHORT_ROWS)
FORM_TEST(long_rows, FORM_LONG_ROWS)
FORM_TEST(narrow_columns, FORM_NARROW_COLUMNS)
FORM_TEST(wide_columns, FORM_WIDE_COLUMNS)
FORM_TEST(middle_axis, FORM_MIDDLE_AXIS)
FORM_TEST(any_axes, FORM_ANY_AXES)
FORM_TEST(short_segments, FORM_SHORT_SEGMENTS)
FORM_TEST(long_segments, FORM_LONG_SEGMENTS)
FORM_TEST(segmented_axis, FORM_SEGMENTED_AXIS)

START_TEST(every_set_of_axes_in_every_layout)
{
    rng r = {11};
    for (unsigned axes = 0; axes < 16; axes++) {
        for (int l = 0; l < LAYOUTS; l += (int)by_tier(3, 1)) {
            test_case c = kernel_kinds[below(&r, STATE_KINDS)];
            draw_data(&c, &r);
            c.rank = 4;
            for (int k = 0; k < c.rank; k++)
                c.shape[k] = 2 + below(&r, 6);
            c.axes = axes;
            c.x_layout = (layout)l;
            c.y_layout = (layout)below(&r, LAYOUTS);
            c.weight_layout = c.y_layout;
            c.out_layout = (layout)below(&r, LAYOUT_BROADCAST);
            check_case(&c);
        }
    }
}
END_TEST

/* The halo holds signalling NaNs. */
START_TEST(interior_of_a_field)
{
    rng r = {13};
    for (size_t k = 0; k < by_tier(3, kernel_kind_count); k++) {
        test_case c = kernel_kinds[k];
        draw_data(&c, &r);
        c.rank = 3;
        c.shape[0] = by_tier(3, 20);
        c.shape[1] = by_tier(5, 30);
        c.shape[2] = 60 + below(&r, k % 4 ? 80 : 600);
        c.x_layout = c.y_layout = c.mask_layout = c.weight_layout = LAYOUT_HALO;
        c.mask_type = k % 3 == 2 ? WF_U8 : WF_TYPE_DEFAULT;
        check_case(&c);
    }
}
END_TEST

/* As columns these are interleaved components; as rows, the sums or norms of small blocks. */
START_TEST(every_narrow_width)
{
    rng r = {14};
    for (size_t width = 1; width <= by_tier(6, 66); width++) {
        for (size_t k = 0; k < by_tier(2, 8); k++) {
            test_case c = kernel_kinds[k < 4 ? (k / 2 + width) % PLAIN_SUM_KINDS
                                             : below(&r, kernel_kind_count)];
            draw_data(&c, &r);
            c.rank = 2;
            c.shape[0] = 1 + below(&r, 12000 / width);
            c.shape[1] = width;
            c.axes = WF_AXIS(k % 2);
            check_case(&c);
        }
    }
}
END_TEST

/* Each length as columns, as rows and as segments. */
START_TEST(lines_of_every_boundary_length)
{
    size_t lengths[MOST_BOUNDARY_LENGTHS];
    const size_t count = boundary_lengths(by_tier(2048, 16384), lengths);
    rng r = {15};
    for (size_t k = 0; k < 3 * count; k++) {
        const size_t n = lengths[k / 3], lines = 2 + below(&r, n < 300 ? 70 : 4);
        test_case c = kernel_kinds[below(&r, STATE_KINDS + 1)];
        draw_data(&c, &r);
        if (k % 3 == 2) {
            c = flat_case(c, n * lines);
            c.cut = CUT_EVEN;
            c.segment_length = (int)n;
        } else {
            c.rank = 2;
            c.axes = WF_AXIS(k % 3);
            c.shape[k % 3] = n;
            c.shape[1 - k % 3] = lines;
        }
        check_case(&c);
    }
}
END_TEST

/* Each line is a case of its own, so a few calls try the short-line kernels on thousands. */
START_TEST(ties_and_cancellation_in_every_line)
{
    static const pattern patterns[] = {DATA_TIE, DATA_NEAR_TIE, DATA_RESIDUE, DATA_TWO_VALUES};
    rng r = {16};
    for (size_t k = 0; k < by_tier(FORMS, 30 * (size_t)FORMS); k++) {
        test_case c = {.op = one_in(&r, 2) ? WF_SUM : draw_adding_op(&r)};
        c.type = one_in(&r, 3) ? WF_F32 : WF_F64;
        draw_data(&c, &r);
        c.pattern = PICK(&r, patterns);
        c.wide = case_can_widen(&c) && one_in(&r, 2);
        draw_shape(&c, &r, (form)(k % FORMS), 4000);
        check_case(&c);
    }
}
END_TEST

/* The parts of a result share their factors, so no split of the work may come between them. */
START_TEST(complex_dots_in_every_form)
{
    rng r = {18};
    for (size_t k = 0; k < by_tier(FORMS, 16 * (size_t)FORMS); k++) {
        const test_case op = {.op = one_in(&r, 2) ? WF_DOT : WF_DOTC,
                              .type = one_in(&r, 2) ? WF_CF32 : WF_CF64};
        const size_t n = k / FORMS % 8 == 1 ? THREADED_LENGTH : draw_length(&r, 4000);
        test_case c = draw_rest(op, &r, (form)(k % FORMS), n);
        c.mask_type = WF_TYPE_DEFAULT;
        c.flags &= ~(unsigned)WF_SKIP_NAN;
        check_case(&c);
    }
}
END_TEST

/* With one operand the same all down them, columns no longer look like columns. */
START_TEST(complex_dots_of_a_repeated_row)
{
    static const size_t lengths[] = {5, 24, 100, 700};
    for (size_t k = 0; k < 4 * COUNT(lengths); k++) {
        test_case c = {
            .op = k / 8 ? WF_DOT : WF_DOTC, .type = k % 3 ? WF_CF64 : WF_CF32, .seed = k};
        c.rank = 2;
        c.shape[0] = lengths[k % COUNT(lengths)];
        c.shape[1] = 2 + k;
        c.axes = WF_AXIS(0);
        *(k / 4 % 2 ? &c.y_layout : &c.x_layout) = LAYOUT_SAME_ROW;
        check_case(&c);
    }
}
END_TEST

/* More of them than the CPU keeps in its cache while their segments take turns. */
START_TEST(segments_of_many_rows)
{
    rng r = {19};
    for (size_t k = 0; k < by_tier(1, STATE_KINDS); k++) {
        test_case c = kernel_kinds[k];
        draw_data(&c, &r);
        c.rank = 2 + (int)(k % 2);
        c.shape[0] = 500 + below(&r, 200);
        c.shape[1] = 90 + below(&r, 20);
        c.shape[2] = 2;
        c.axes = WF_AXIS(1);
        c.cut = CUT_RAGGED;
        c.segment_length = 20;
        check_case(&c);
    }
}
END_TEST

/* A GPU lays its threads out for the mean length, and cuts the few long segments into pieces. */
START_TEST(skewed_segments_with_further_axes)
{
    static const size_t others[][2] = {{1, 1}, {1, 3}, {2, 1}, {1, 40}, {2, 9}};
    rng r = {20};
    for (size_t k = 0; k < by_tier(COUNT(others), 4 * kernel_kind_count); k++) {
        const size_t *other = others[k % COUNT(others)];
        test_case c = kernel_kinds[k % kernel_kind_count];
        draw_data(&c, &r);
        c.rank = 3;
        c.shape[0] = other[0];
        c.shape[1] = (by_tier(30000, 90000) + below(&r, 9000)) / (other[0] * other[1]);
        c.shape[2] = other[1];
        c.axes = WF_AXIS(1);
        c.cut = CUT_SKEWED;
        c.segment_length = 4;
        check_case(&c);
    }
}
END_TEST

/* Shape number k, with about so many results. */
static void check_short_outputs(test_case c, rng *r, size_t k, size_t outputs)
{
    static const struct {
        size_t shape[3]; /* zero for the extent that makes up the number */
        unsigned axes;
        cut cut;
        int segment_length;
        size_t results; /* for every ten of that extent */
    } kinds[] = {{{1, 0, 3}, WF_AXIS(2), CUT_NONE, 0, 10},
                 {{1, 5, 0}, WF_AXIS(1), CUT_NONE, 0, 10},
                 {{0, 9, 3}, WF_AXIS(1), CUT_NONE, 0, 30},
                 {{1, 0, 27}, WF_AXIS(2), CUT_NONE, 0, 10},
                 {{2, 0, 3}, WF_AXIS(0) | WF_AXIS(2), CUT_NONE, 0, 10},
                 {{1, 0, 1}, WF_AXIS(1), CUT_RAGGED, 3, 3},
                 {{1, 0, 1}, WF_AXIS(1), CUT_RAGGED, 10, 1},
                 {{1, 0, 40}, WF_AXIS(1), CUT_RAGGED, 4, 100},
                 {{0, 7, 1}, WF_AXIS(1), CUT_EVEN, 3, 20},
                 {{1, 0, 2}, WF_AXIS(1), CUT_SKEWED, 4, 2}};
    k %= COUNT(kinds);
    draw_data(&c, r);
    draw_options(&c, r);
    c.rank = 3;
    for (int d = 0; d < c.rank; d++)
        c.shape[d] = kinds[k].shape[d] ? kinds[k].shape[d]
                                       : (outputs + below(r, outputs)) * 10 / kinds[k].results;
    c.axes = kinds[k].axes;
    c.cut = kinds[k].cut;
    c.segment_length = kinds[k].segment_length;
    check_case(&c);
}

/* A GPU's threads take them in turns, once there are more than it has threads. The emulated one has
 * 1,024, and an H100 135,168. */
START_TEST(more_outputs_than_threads)
{
    rng r = {21};
    size_t k = 0;
    for (test_case op = {0}; next_operation(&op); k++)
        if (current_tier != TIER_QUICK || below(&r, 4) == 0)
            check_short_outputs(op, &r, k, 1100);
    for (k = 0; k < kernel_kind_count; k++)
        check_short_outputs(kernel_kinds[k], &r, k, by_tier(4000, 150000));
}
END_TEST

/* A GPU reads such rows in vectors that reach into their neighbours, but not beyond the view. */
START_TEST(rows_at_every_alignment)
{
    static const test_case kinds[] = {{.op = WF_SUM, .type = WF_F32},
                                      {.op = WF_DOT, .type = WF_F64},
                                      {.op = WF_ARGMAX, .type = WF_U8},
                                      {.op = WF_MEAN, .type = WF_F16},
                                      {.op = WF_ARGMIN, .type = WF_F32},
                                      {.op = WF_PROD, .type = WF_I16},
                                      {.op = WF_VAR, .type = WF_F32, .weight_type = WF_F64}};
    static const size_t lengths[] = {25, 32, 67, 131, 450, 1031};
    rng r = {22};
    for (size_t k = 0; k < by_tier(1, 6) * COUNT(kinds) * COUNT(lengths); k++) {
        test_case c = kinds[k % COUNT(kinds)];
        draw_data(&c, &r);
        c.misalign = one_in(&r, 2) ? 0 : c.misalign;
        c.mask_type = !one_in(&r, 3) ? WF_TYPE_DEFAULT : one_in(&r, 2) ? WF_U8 : WF_I32;
        c.rank = 2;
        c.shape[0] = 2 + below(&r, by_tier(8, 40));
        c.shape[1] = lengths[k % COUNT(lengths)];
        c.axes = WF_AXIS(1);
        if (one_in(&r, 3)) {
            c.segment_length = (int)c.shape[1];
            c = flat_case(c, c.shape[0] * c.shape[1]);
            c.axes = WF_AXIS(0);
            c.cut = CUT_RAGGED;
        }
        check_case(&c);
    }
}
END_TEST

/* Each result is of a block of a grid, so has a few short rows in one or two further dimensions. */
START_TEST(coarsened_grids)
{
    rng r = {23};
    for (size_t k = 0; k < by_tier(STATE_KINDS, 2 * kernel_kind_count); k++) {
        test_case c = kernel_kinds[k % kernel_kind_count];
        draw_data(&c, &r);
        c.rank = k % 3 ? 6 : 4;
        for (int d = 0; d < c.rank; d += 2) {
            c.shape[d] = (c.rank == 4 ? 30 : 8) + below(&r, 5);
            c.shape[d + 1] = 2 + below(&r, 2);
            c.axes |= WF_AXIS(d + 1);
        }
        if (one_in(&r, 3)) {
            c.shape[c.rank - 2] = 2;
            c.shape[c.rank - 1] = 20 + below(&r, 20);
        }
        check_case(&c);
    }
}
END_TEST

START_TEST(large_shapes)
{
    rng r = {17};
    for (int f = FORM_STRIDED_WHOLE; f < FORMS; f++) {
        for (size_t k = 0; k < 2; k++) {
            test_case c = kernel_kinds[below(&r, k ? STATE_KINDS : PLAIN_SUM_KINDS)];
            draw_data(&c, &r);
            draw_shape(&c, &r, (form)f, on_cuda() ? 1200000 : 250000);
            check_case(&c);
        }
    }
}
END_TEST

void shapes_suite(void)
{
    test_on(BOTH, whole_strided_views);
    test_on(BOTH, short_rows);
    test_on(BOTH, long_rows);
    test_on(BOTH, narrow_columns);
    test_on(BOTH, wide_columns);
    test_on(BOTH, middle_axis);
    test_on(BOTH, any_axes);
    test_on(BOTH, short_segments);
    test_on(BOTH, long_segments);
    test_on(BOTH, segmented_axis);
    test_on(BOTH, every_set_of_axes_in_every_layout);
    test_on(BOTH, interior_of_a_field);
    test_on(BOTH, every_narrow_width);
    test_on(BOTH, lines_of_every_boundary_length);
    test_on(BOTH, ties_and_cancellation_in_every_line);
    test_on(BOTH, complex_dots_in_every_form);
    test_on(BOTH, complex_dots_of_a_repeated_row);
    test_on(BOTH, segments_of_many_rows);
    test_on(BOTH, skewed_segments_with_further_axes);
    test_on(CUDA, more_outputs_than_threads);
    test_on(BOTH, rows_at_every_alignment);
    test_on(BOTH, coarsened_grids);
    if (current_tier != TIER_QUICK)
        test_on(BOTH, large_shapes);
}
