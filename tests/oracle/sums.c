/* Everything that is a floating-point sum underneath: sums, dots, norms, means and sum scans. */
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

/* Adds x * y, times the position's weight if it has one. */
static void add_product(const line *l, size_t i, exact *sum, double x, double y)
{
    MPFR_DECL_INIT(term, TERM_BITS);
    if (!l->c->weight_type) {
        exact_add(sum, x, y);
        return;
    }
    exact_product(term, x, y);
    line_multiply(l, ROLE_WEIGHTS, i, 0, term);
    exact_add_term(sum, term);
}

static void add_integer(const line *l, size_t i, exact *sum)
{
    MPFR_DECL_INIT(term, TERM_BITS);
    line_weight(l, i, term);
    line_multiply(l, ROLE_X, i, 0, term);
    exact_add_term(sum, term);
}

/* A real operand has no imaginary part, so not even a zero meets the other's infinities. */
static void add_complex_product(const line *l, size_t i, size_t part, exact *sum)
{
    const bool complex_x = is_complex(l->c->type), complex_y = is_complex(case_y_type(l->c));
    const double real = line_read(l, ROLE_X, i, 0);
    const double imaginary = line_read(l, ROLE_X, i, 1) * (l->c->op == WF_DOTC ? -1 : 1);
    if (complex_y || part == 0)
        add_product(l, i, sum, real, line_read(l, ROLE_Y, i, part));
    if (complex_x && (complex_y || part == 1))
        add_product(l, i, sum, part ? imaginary : -imaginary, line_read(l, ROLE_Y, i, 1 - part));
}

/* Adds what position i gives to the real (0) or imaginary (1) part. */
static void add_position(const line *l, size_t i, size_t part, exact *sum)
{
    const test_case *c = l->c;
    const bool product = case_takes_y(c) && !map_is_difference(c->map);
    if (!line_keeps(l, i))
        return;
    sum->count++;
    if (is_integer(c->type)) {
        add_integer(l, i, sum);
    } else if (adds_squares(c)) {
        for (size_t j = 0; j < l->components; j++)
            add_product(l, i, sum, line_operand(l, i, j), line_operand(l, i, j));
    } else if (case_is_complex(c) && product) {
        add_complex_product(l, i, part, sum);
    } else if (is_complex(c->type)) {
        add_product(l, i, sum, line_read(l, ROLE_X, i, part), 1);
    } else {
        const double x = product ? line_read(l, ROLE_X, i, 0) : line_plain_value(l, i);
        const double y = product ? line_read(l, ROLE_Y, i, 0) : 1;
        add_product(l, i, sum, c->op == WF_ASUM ? fabs(x) : x, c->op == WF_ASUM ? fabs(y) : y);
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
        exact_from_accumulator(
            &sum, (wf_accumulator *)element_before(l->t, ROLE_ACCUMULATORS, l->index, 0) + part);
    if (l->initial)
        exact_add(&sum, load_real(l->initial + offset, l->out), 1);
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        if (scan && c->exclusive)
            line_store(l, line_prefix(l, i) + offset, exact_sum(&sum, l->out));
        add_position(l, i, part, &sum);
        if (scan && !c->exclusive)
            line_store(l, line_prefix(l, i) + offset, exact_sum(&sum, l->out));
    }
    if (line_result(l))
        line_store(l, line_result(l) + offset,
                   c->op == WF_MEAN   ? exact_mean(&sum, l->out)
                   : c->op == WF_NRM2 ? exact_root(&sum, l->out)
                                      : exact_sum(&sum, l->out));
    exact_clear(&sum);
}

double weighted_mean_of(const line *l, size_t part, fraction *f)
{
    MPFR_DECL_INIT(weight, TERM_BITS);
    exact sum, total;
    exact_init_weighted(&sum);
    exact_init(&total);
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        add_position(l, i, part, &sum);
        if (line_keeps(l, i)) {
            line_weight(l, i, weight);
            exact_add_term(&total, weight);
        }
    }
    const bool divides = non_finite(&total) == 0 && !mpfr_zero_p(total.finite);
    const double special = divides ? non_finite(&sum) * mpfr_sgn(total.finite) : NAN;
    must_be_exact(mpfr_set(f->above, sum.finite, MPFR_RNDN));
    must_be_exact(mpfr_set(f->below, total.finite, MPFR_RNDN));
    mpfr_set_ui(f->rate, 1, MPFR_RNDN);
    exact_clear(&sum);
    exact_clear(&total);
    return special;
}

static void round_weighted_mean(const line *l, size_t part)
{
    fraction f;
    fraction_init(&f);
    const double special = weighted_mean_of(l, part, &f);
    line_store(l, line_result(l) + part * type_size(l->out),
               special != 0 ? special : round_quotient(f.above, f.below, false, l->out));
    fraction_clear(&f);
}

void solve_sum(const line *l)
{
    for (size_t part = 0; part < result_parts(l->t); part++) {
        if (l->c->weight_type)
            round_weighted_mean(l, part);
        else if (l->c->call != CALL_ACCUMULATE)
            round_part(l, part);
        if (l->t->operand[ROLE_ACCUMULATORS].before)
            update_accumulator(l, part);
    }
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
