/* Everything that is a floating-point sum underneath: sums, dots, norms, moments and sum scans. */
#include "tests/oracle/exact.h"
#include "tests/oracle/line.h"
#include "tests/oracle/oracle.h"
#include <math.h>

static bool adds_squares(const test_case *c)
{
    return c->op == WF_SUMSQ || c->op == WF_NRM2 || c->map == WF_MAP_SQUARE ||
           c->map == WF_MAP_SQUARED_DIFF || c->map == WF_MAP_SQUARED_LENGTH ||
           c->map == WF_MAP_SQUARED_DISTANCE;
}

static void add_complex_product(const line *l, size_t i, size_t part, exact *sum)
{
    const double real = line_read(l, ROLE_X, i, 0);
    const double imaginary = line_read(l, ROLE_X, i, 1) * (l->c->op == WF_DOTC ? -1 : 1);
    exact_add(sum, real, line_read(l, ROLE_Y, i, part));
    exact_add(sum, part ? imaginary : -imaginary, line_read(l, ROLE_Y, i, 1 - part));
}

/* Adds what position i gives to the real (0) or imaginary (1) part. */
static void add_position(const line *l, size_t i, size_t part, exact *sum)
{
    const test_case *c = l->c;
    const bool product = case_takes_y(c) && !map_is_difference(c->map);
    if (!line_keeps(l, i))
        return;
    sum->count++;
    if (adds_squares(c)) {
        for (size_t j = 0; j < l->components; j++)
            exact_add(sum, line_operand(l, i, j), line_operand(l, i, j));
    } else if (is_complex(c->type) && product) {
        add_complex_product(l, i, part, sum);
    } else if (is_complex(c->type)) {
        exact_add(sum, line_read(l, ROLE_X, i, part), 1);
    } else {
        const double x = product ? line_read(l, ROLE_X, i, 0) : line_plain_value(l, i);
        const double y = product ? line_read(l, ROLE_Y, i, 0) : 1;
        exact_add(sum, c->op == WF_ASUM ? fabs(x) : x, c->op == WF_ASUM ? fabs(y) : y);
    }
}

static void update_accumulator(const line *l, size_t part)
{
    const size_t offset = part * sizeof(wf_accumulator);
    const void *before = element_before(l->t, ROLE_ACCUMULATORS, l->index, 0) + offset;
    void *after = element_after(l->t, ROLE_ACCUMULATORS, l->index, 0) + offset;
    exact sum;
    exact_init(&sum);
    exact_from_accumulator(&sum, before);
    for (size_t i = l->span.begin; i < l->span.end; i++)
        add_position(l, i, part, &sum);
    exact_to_accumulator(&sum, after);
    exact_clear(&sum);
}

static void round_part(const line *l, size_t part)
{
    const test_case *c = l->c;
    const size_t offset = part * type_size(l->out);
    const bool scan = c->call == CALL_SCAN;
    exact sum;
    exact_init(&sum);
    if (c->carry)
        exact_from_accumulator(&sum, (void *)element_before(l->t, ROLE_ACCUMULATORS, l->index, 0));
    if (l->initial)
        exact_add(&sum, load_real(l->initial + offset, l->out), 1);
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        if (scan && c->exclusive)
            line_store(l, line_prefix(l, i), exact_sum(&sum, l->out));
        add_position(l, i, part, &sum);
        if (scan && !c->exclusive)
            line_store(l, line_prefix(l, i), exact_sum(&sum, l->out));
    }
    if (line_result(l))
        line_store(l, line_result(l) + offset,
                   c->op == WF_MEAN   ? exact_mean(&sum, l->out)
                   : c->op == WF_NRM2 ? exact_root(&sum, l->out)
                                      : exact_sum(&sum, l->out));
    exact_clear(&sum);
}

void solve_sum(const line *l)
{
    for (size_t part = 0; part < result_parts(l->t); part++) {
        if (l->c->call != CALL_ACCUMULATE)
            round_part(l, part);
        if (l->t->operand[ROLE_ACCUMULATORS].before)
            update_accumulator(l, part);
    }
}

void solve_variance(const line *l)
{
    exact sum, squares;
    exact_init(&sum);
    exact_init(&squares);
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        if (line_keeps(l, i)) {
            const double value = line_plain_value(l, i);
            exact_add(&sum, value, 1);
            exact_add(&squares, value, value);
            sum.count++;
        }
    }
    line_store(l, line_result(l),
               exact_variance(&sum, &squares, l->c->ddof, l->c->op == WF_STD, l->out));
    exact_clear(&sum);
    exact_clear(&squares);
}

void oracle_accumulator(const double *x, const double *y, size_t n, wf_accumulator *acc)
{
    exact sum;
    exact_init(&sum);
    for (size_t i = 0; i < n; i++, sum.count++)
        exact_add(&sum, x[i], y ? y[i] : 1);
    exact_to_accumulator(&sum, acc);
    exact_clear(&sum);
}
