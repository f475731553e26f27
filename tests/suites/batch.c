/* Batches, and the entries in them that share a read. */
#include "tests/suites/suite.h"

enum { MOST_ENTRIES = 70 };

START_TEST(mixed_entries)
{
    rng r = {41};
    for (size_t k = 0; k < by_tier(1, 8) * targets->count; k++) {
        target *on = &targets->target[k % targets->count];
        const size_t count = 1 + below(&r, by_tier(4, 12));
        static run runs[MOST_ENTRIES];
        trial *trials[MOST_ENTRIES];
        wf_reduce_desc descs[MOST_ENTRIES];
        for (size_t e = 0; e < count; e++) {
            const form f = one_in(&r, 2) ? FORM_FLAT : (form)below(&r, FORMS);
            const test_case c = draw_case(&r, CALL_REDUCE, f, draw_length(&r, 3000));
            trials[e] = trial_create(&c);
            run_begin(&runs[e], trials[e], on);
            descs[e] = runs[e].reduce;
        }
        const wf_status status = wf_reduce_batch(on->ctx, descs, count);
        for (size_t e = 0; e < count; e++) {
            CHECK_RUN(run_end(&runs[e], status));
            trial_destroy(trials[e]);
        }
    }
}
END_TEST

START_TEST(summaries_of_one_view)
{
    rng r = {43};
    for (size_t k = 0; k < by_tier(3, on_cuda() ? 30 : 60) * FORMS; k++) {
        const form f = k % 3 ? (form)(k % FORMS) : FORM_FLAT;
        test_case c = draw_summaries(&r, f, draw_length(&r, by_tier(600, 5000)));
        if (one_in(&r, 16))
            draw_keys(&c, &r);
        check_case(&c);
    }
}
END_TEST

/* The first entry lies on a rounding boundary, so it alone may need the exact pass. */
START_TEST(summaries_of_which_some_are_undecided)
{
    static const wf_op ops[] = {WF_MEAN, WF_STD, WF_SUM, WF_NRM2, WF_VAR, WF_ASUM};
    static const form forms[] = {FORM_FLAT, FORM_SHORT_ROWS, FORM_LONG_ROWS, FORM_NARROW_COLUMNS,
                                 FORM_WIDE_COLUMNS};
    rng r = {44};
    for (size_t k = 0; k < by_tier(2, 8 * COUNT(forms)) * COUNT(ops); k++) {
        test_case c = {.op = ops[k % COUNT(ops)], .pattern = DATA_STEERED, .batch = 4, .seed = k};
        c.type = one_in(&r, 3) ? WF_F32 : WF_F64;
        c.mask_type = one_in(&r, 4) ? WF_U8 : WF_TYPE_DEFAULT;
        c.flags = one_in(&r, 4) ? WF_SKIP_NAN : 0;
        draw_shape(&c, &r, forms[k % COUNT(forms)], 30 + below(&r, by_tier(300, 3000)));
        check_case(&c);
    }
}
END_TEST

START_TEST(summaries_for_many_threads)
{
    static const form forms[] = {FORM_FLAT, FORM_LONG_ROWS,    FORM_NARROW_COLUMNS,
                                 FORM_FLAT, FORM_WIDE_COLUMNS, FORM_SHORT_ROWS};
    rng r = {45};
    for (size_t k = 0; k < by_tier(1, 2 * COUNT(forms)); k++) {
        test_case c = {.op = k % 3 ? WF_MEAN : WF_STD, .batch = 3};
        c.type = k % 4 == 1 ? WF_F32 : WF_F64;
        draw_data(&c, &r);
        c.mask_type = k / COUNT(forms) && k % 2 ? WF_U8 : WF_TYPE_DEFAULT;
        c.flags = k / COUNT(forms) && k % 3 != 1 ? WF_SKIP_NAN : 0;
        draw_shape(&c, &r, forms[k % COUNT(forms)], THREADED_LENGTH + k);
        check_case(&c);
    }
}
END_TEST

static wf_view row_of(wf_view matrix, const operand *o, size_t row, const size_t *length)
{
    return (wf_view){(const char *)matrix.data + (ptrdiff_t)row * o->strides[0], o->type, 1, length,
                     .memory = matrix.memory};
}

/* Makes each row of a matrix of dots an entry of its own. */
static wf_status call_row_by_row(const run *r)
{
    const trial *t = r->trial;
    const size_t size = type_size(case_out_type(&t->c));
    wf_reduce_desc descs[MOST_ENTRIES];
    for (size_t row = 0; row < t->lines; row++) {
        wf_reduce_desc *d = &descs[row];
        *d = r->reduce;
        d->axes = 0;
        d->x = row_of(d->x, &t->operand[ROLE_X], row, &t->positions);
        d->y = row_of(d->y, &t->operand[ROLE_Y], row, &t->positions);
        d->out = (wf_out_view){(char *)d->out.data + row * size, .type = d->out.type};
        if (t->c.start == START_OWN_OUTPUT)
            d->initial = d->out.data;
    }
    return wf_reduce_batch(r->target->ctx, descs, t->lines);
}

START_TEST(dots_against_one_vector)
{
    static const size_t counts[] = {2, 30, 33, 5, MOST_ENTRIES, 1, 31, 32, 64, 65, 8};
    static const wf_type types[] = {WF_F64, WF_F32, WF_F64, WF_F32, WF_CF64, WF_CF32, WF_I32};
    rng r = {42};
    for (size_t k = 0; k < by_tier(5, 12 * COUNT(counts)); k++) {
        const size_t count = counts[k % COUNT(counts)];
        test_case c = {.op = one_in(&r, 4) ? WF_DOTC : WF_DOT, .type = types[k % COUNT(types)]};
        draw_data(&c, &r);
        draw_options(&c, &r);
        c.mask_type = WF_TYPE_DEFAULT;
        c.rank = 2;
        c.axes = WF_AXIS(1);
        c.shape[0] = count;
        c.shape[1] =
            count <= 5 && k % 3 == 0 ? THREADED_LENGTH : draw_length(&r, by_tier(300, 3000));
        c.x_layout = c.y_layout = one_in(&r, 2) ? LAYOUT_HALO : LAYOUT_CONTIGUOUS;
        *(one_in(&r, 2) ? &c.x_layout : &c.y_layout) = LAYOUT_SAME_ROW;
        trial *t = trial_create(&c);
        for (size_t visit = 0; visit < (on_cuda() ? 2 : targets->count); visit++) {
            run dots;
            run_begin(&dots, t, &targets->target[visit ? (k + visit) % targets->count : 0]);
            CHECK_RUN(run_end(&dots, call_row_by_row(&dots)));
        }
        trial_destroy(t);
    }
}
END_TEST

START_TEST(statistics_and_chained_entries)
{
    static const wf_op ops[] = {WF_MIN, WF_MAX, WF_MEAN, WF_STD, WF_DOT, WF_DOT, WF_DOT};
    static const double field[] = {2, 4, 4, 4, 5, 5, 7, 9};
    static const double expected[] = {2, 9, 5, 2, 232, 464, 696};
    const size_t n = COUNT(field);
    for (target *on = targets->target; on < targets_end(); on++) {
        block x = block_create(on, on->inputs, field, sizeof field);
        block out = block_create(on, on->outputs, field, sizeof expected);
        double *results = (double *)out.data;
        wf_reduce_desc descs[COUNT(ops)];
        for (size_t k = 0; k < COUNT(ops); k++)
            descs[k] = (wf_reduce_desc){.size = sizeof descs[k],
                                        .op = ops[k],
                                        .x = {x.data, WF_F64, 1, .shape = &n},
                                        .y = {.data = ops[k] == WF_DOT ? x.data : NULL},
                                        .out = {.data = &results[k]}};
        descs[5].initial = &results[4];
        descs[6].initial = &results[5];
        CHECK_OK(wf_reduce_batch(on->ctx, descs, COUNT(descs)));
        CHECK_OK(wf_reduce_batch(on->ctx, descs, 0));
        results = (double *)block_fetch(on, &out);
        for (size_t k = 0; k < COUNT(ops); k++)
            CHECK_BITS(results[k], expected[k]);
        block_destroy(on, &x);
        block_destroy(on, &out);
    }
}
END_TEST

START_TEST(host_results_land_in_order)
{
    static const double first[] = {3, 4}, second[] = {1, 1};
    const size_t one = 1, two = 2;
    for (target *on = targets->target; on < targets_end(); on++) {
        block x = block_create(on, on->inputs, first, sizeof first);
        double start[2] = {100, 0}, sum[2], twice;
        const wf_view reals = {x.data, WF_F64, 1, .shape = &two};
        const wf_reduce_desc descs[] = {
            {sizeof *descs, .x = reals, .out = {.data = &start[1]}},
            {sizeof *descs, .x = {x.data, WF_CF64, 1, .shape = &one}, .out = {.data = sum},
             .initial = start},
            {sizeof *descs, .x = reals, .out = {.data = &twice}},
            {sizeof *descs, .x = {second, WF_F64, 1, .shape = &two}, .out = {.data = &twice}}};
        CHECK_OK(wf_reduce_batch(on->ctx, descs, COUNT(descs)));
        CHECK_BITS(sum[0], 103);
        CHECK_BITS(sum[1], 11);
        CHECK_BITS(twice, 2);
        block_destroy(on, &x);
    }
}
END_TEST

void batch_suite(void)
{
    test_on(BOTH, mixed_entries);
    test_on(BOTH, summaries_of_one_view);
    test_on(BOTH, summaries_of_which_some_are_undecided);
    test_on(BOTH, summaries_for_many_threads);
    test_on(BOTH, dots_against_one_vector);
    test_on(BOTH, statistics_and_chained_entries);
    test_on(BOTH, host_results_land_in_order);
}
