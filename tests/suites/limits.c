/* Shapes far larger than memory: those with too many terms are refused, and those with no work
 * return at once. */
#include "tests/suites/suite.h"

enum { SUM_BITS = 50, PRODUCT_BITS = 48, UNWRITTEN = -1 };

static const double values[] = {2, 2, 2, 2};
static const ptrdiff_t still[] = {0};

/* Reduces the first three positions of an axis that repeats one element. */
static wf_status reduce_start(wf_context *ctx, wf_reduce_desc d, size_t extent, double *out)
{
    *out = UNWRITTEN;
    d.size = sizeof d;
    d.x = (wf_view){values, WF_F64, 1, &extent, .strides = still};
    d.segments = (wf_segments){(int64_t[]){0, 3}, .count = 1};
    d.out.data = out;
    return wf_reduce(ctx, &d);
}

START_TEST(the_longest_axes)
{
    static const struct {
        wf_reduce_desc d;
        int bits;
        double result;
    } rows[] = {{{.op = WF_SUM}, SUM_BITS, 6},
                {{.op = WF_VAR}, SUM_BITS, 0},
                {{.op = WF_SUM, .map = WF_MAP_SQUARED_LENGTH, .components = 4}, SUM_BITS - 2, 48},
                {{.op = WF_VAR, .weights = {values, .strides = still}}, SUM_BITS - 1, 0},
                {{.op = WF_PROD}, PRODUCT_BITS, 8}};
    wf_context *ctx = targets->target->ctx;
    for (size_t k = 0; k < COUNT(rows); k++) {
        const size_t limit = (size_t)1 << rows[k].bits;
        double out;
        CHECK_OK(reduce_start(ctx, rows[k].d, limit - 1, &out));
        CHECK_BITS(out, rows[k].result);
        CHECK_ERROR(reduce_start(ctx, rows[k].d, limit, &out), WF_ERROR_ARGUMENT,
                    "fewer than 2\\^(48|50)");
        CHECK_BITS(out, UNWRITTEN);
    }
}
END_TEST

START_TEST(too_many_terms_over_several_axes)
{
    const size_t shape[] = {(size_t)1 << SUM_BITS / 2, (size_t)1 << SUM_BITS / 2};
    const wf_reduce_desc d = {sizeof d,
                              .x = {values, WF_F64, 2, shape, .strides = (ptrdiff_t[]){0, 0}}};
    wf_accumulator acc = {{0}};
    CHECK_ERROR(wf_accumulate(targets->target->ctx, &d, &acc), WF_ERROR_ARGUMENT, "2\\^50 terms");
}
END_TEST

static void check_no_work(wf_context *ctx, const size_t shape[3], wf_type type, wf_segments cut)
{
    double unused[2];
    const wf_view x = {values, type, 3, .shape = shape};
    for (int axis = 0; axis < 3; axis++) {
        const wf_reduce_desc reduction = {sizeof reduction, .axes = WF_AXIS(axis), .x = x,
                                          .out = {.data = unused}, .segments = cut};
        const wf_scan_desc scan = {sizeof scan,     .axis = axis,
                                   .x = x,          .out = {.data = unused},
                                   .segments = cut, .initial = values};
        CHECK_OK(wf_scan(ctx, &scan));
        if (shape[axis] || (cut.offsets && !cut.count)) /* or else it has results to write */
            CHECK_OK(wf_reduce(ctx, &reduction));
    }
}

START_TEST(empty_work_returns_at_once)
{
    static const int64_t zeros[3], bad[] = {0, 1};
    const size_t many = (size_t)1 << 24;
    const size_t shapes[][3] = {
        {many, many, 0}, {many, 0, many}, {0, many, many}, {(size_t)1 << 50, 0, 1}};
    const wf_segments cuts[] = {{0}, {zeros, .count = 0}, {zeros, .count = 2}};
    for (target *on = targets->target; on < targets_end(); on++) {
        const wf_scan_desc badly_cut = {sizeof badly_cut, .axis = 2,
                                        .x = {values, WF_F64, 3, .shape = shapes[0]},
                                        .segments = {bad, .count = 1}};
        for (size_t k = 0; k < COUNT(shapes) * COUNT(cuts); k++) {
            check_no_work(on->ctx, shapes[k % COUNT(shapes)], WF_F64, cuts[k / COUNT(shapes)]);
            check_no_work(on->ctx, shapes[k % COUNT(shapes)], WF_I32, cuts[k / COUNT(shapes)]);
        }
        CHECK_ERROR(wf_scan(on->ctx, &badly_cut), WF_ERROR_ARGUMENT, "past the axis");
    }
}
END_TEST

void limits_suite(void)
{
    test_on(CPU, the_longest_axes);
    test_on(CPU, too_many_terms_over_several_axes);
    test_on(BOTH, empty_work_returns_at_once);
}
