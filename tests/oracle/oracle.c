/* Walks a trial's lines and hands each to its solver. */
#include "tests/oracle/oracle.h"
#include "tests/oracle/line.h"
#include <math.h>

double line_read(const line *l, role which, size_t i, size_t j)
{
    const wf_type type = l->t->operand[which].type;
    if (j && case_is_complex(l->c) && !is_complex(type))
        return 0;
    return load_real(component(l->t, which, l->index, i, j), type);
}

void line_multiply(const line *l, role which, size_t i, size_t j, mpfr_ptr term)
{
    const wf_type type = l->t->operand[which].type;
    const unsigned char *from = component(l->t, which, l->index, i, j);
    if (!is_integer(type))
        must_be_exact(mpfr_mul_d(term, term, load_real(from, type), MPFR_RNDN));
    else if (is_signed(type))
        must_be_exact(mpfr_mul_si(term, term, (int64_t)load_integer(from, type), MPFR_RNDN));
    else
        must_be_exact(mpfr_mul_ui(term, term, load_integer(from, type), MPFR_RNDN));
}

void line_weight(const line *l, size_t i, mpfr_ptr weight)
{
    mpfr_set_ui(weight, 1, MPFR_RNDN);
    if (l->c->weight_type)
        line_multiply(l, ROLE_WEIGHTS, i, 0, weight);
}

static bool holds_nan(const line *l, role which, size_t i, size_t components)
{
    const operand *o = &l->t->operand[which];
    for (size_t j = 0; j < components && o->before && !is_integer(o->type); j++)
        if (isnan(line_read(l, which, i, j)))
            return true;
    return false;
}

bool line_keeps(const line *l, size_t i)
{
    if (!belongs(l->t, l->index, i))
        return false;
    return !(l->c->flags & WF_SKIP_NAN) ||
           !(holds_nan(l, ROLE_X, i, l->components) || holds_nan(l, ROLE_Y, i, l->components) ||
             holds_nan(l, ROLE_WEIGHTS, i, 1));
}

double line_operand(const line *l, size_t i, size_t j)
{
    const double x = line_read(l, ROLE_X, i, j);
    if (!map_is_difference(l->c->map))
        return x;
    const double y = line_read(l, ROLE_Y, i, j);
    return case_compute_type(l->c) == WF_F32 ? (float)x - (float)y : x - y;
}

double line_plain_value(const line *l, size_t i)
{
    const double value = line_operand(l, i, 0);
    return l->c->map == WF_MAP_NONE ? value : fabs(value);
}

unsigned char *line_result(const line *l)
{
    const bool wanted = l->t->operand[ROLE_RESULTS].before;
    return wanted ? element_after(l->t, ROLE_RESULTS, l->index, 0) : NULL;
}

unsigned char *line_prefix(const line *l, size_t i)
{
    return l->c->call == CALL_SCAN ? element_after(l->t, prefix_role(l->t), l->index, i) : NULL;
}

void line_store(const line *l, unsigned char *to, double value)
{
    if (to && isnan(value))
        store_integer(to, l->out, nan_bits(l->out));
    else if (to)
        store_real(to, l->out, value);
}

static void solve_line(const line *l)
{
    const wf_op op = l->c->op;
    if (op == WF_COUNT || op == WF_COUNT_NONZERO || op == WF_ANY || op == WF_ALL)
        solve_count(l);
    else if (is_integer(l->c->type) && !case_gives_floats(l->c))
        solve_integers(l);
    else if (op_sums(op) == 2)
        solve_moments(l);
    else if (op == WF_PROD)
        solve_product(l);
    else if (op_sums(op) == 1)
        solve_sum(l);
    else if (l->c->call == CALL_SCAN)
        solve_extreme_scan(l);
    else
        solve_extreme(l);
}

static line first_line(const trial *t)
{
    return (line){.t = t,
                  .c = &t->c,
                  .components = case_components(&t->c),
                  .out = real_type(case_out_type(&t->c))};
}

bool oracle_fraction(const trial *t, size_t index, fraction *f)
{
    line l = first_line(t);
    l.index = index;
    l.span = line_span(t, index);
    return (t->c.op == WF_MEAN ? weighted_mean_of(&l, 0, f) : moments_of(&l, f)) == 0;
}

void oracle_solve(trial *t)
{
    const role start = t->c.start == START_OWN_OUTPUT ? ROLE_RESULTS : ROLE_INITIAL;
    line l = first_line(t);
    for (operand *o = t->operand; o < t->operand + ROLES; o++)
        if (o->after)
            memcpy(o->after, o->before, o->size);
    for (; l.index < t->lines; l.index++) {
        l.span = line_span(t, l.index);
        l.initial = t->c.start ? element_before(t, start, l.index, 0) : NULL;
        solve_line(&l);
    }
}
