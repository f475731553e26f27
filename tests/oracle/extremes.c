/* Floating-point minima and maxima, their positions, and their scans. */
#include "tests/oracle/exact.h"
#include "tests/oracle/line.h"
#include <math.h>

static bool compares_lengths(const test_case *c)
{
    return case_is_complex(c) || case_takes_vectors(c);
}

static bool takes_root(const test_case *c)
{
    return compares_lengths(c) && c->map != WF_MAP_SQUARED_DIFF &&
           c->map != WF_MAP_SQUARED_LENGTH && c->map != WF_MAP_SQUARED_DISTANCE;
}

/* A left-to-right FMA chain, with the largest component scaled into [1, 2). */
static void squared_length(const line *l, size_t i, mpfr_ptr key)
{
    double largest = 0, sum = 0;
    for (size_t j = 0; j < l->components; j++) {
        const double size = fabs(line_operand(l, i, j));
        largest = isnan(size) || size > largest ? size : largest;
    }
    if (!isfinite(largest) || largest == 0) {
        mpfr_set_d(key, largest, MPFR_RNDN);
        return;
    }
    const int scale = ilogb(largest);
    for (size_t j = 0; j < l->components; j++) {
        const double scaled = ldexp(line_operand(l, i, j), -scale);
        sum = fma(scaled, scaled, sum);
    }
    mpfr_set_d(key, sum, MPFR_RNDN);
    mpfr_mul_2si(key, key, 2L * scale, MPFR_RNDN);
}

static void compared_value(const line *l, size_t i, mpfr_ptr key)
{
    const wf_map map = l->c->map;
    if (compares_lengths(l->c))
        squared_length(l, i, key);
    else if (map == WF_MAP_PRODUCT)
        exact_product(key, line_read(l, ROLE_X, i, 0), line_read(l, ROLE_Y, i, 0));
    else if (map == WF_MAP_SQUARE || map == WF_MAP_SQUARED_DIFF)
        exact_product(key, line_operand(l, i, 0), line_operand(l, i, 0));
    else
        mpfr_set_d(key, line_plain_value(l, i), MPFR_RNDN);
    if (l->c->op == WF_MAXABS)
        mpfr_abs(key, key, MPFR_RNDN);
}

static bool wants_least(const line *l)
{
    return l->c->op == WF_MIN || l->c->op == WF_ARGMIN;
}

/* Whether a later value displaces the best so far. The total order puts -0 below +0. */
static bool displaces(const line *l, mpfr_srcptr later, mpfr_srcptr best)
{
    if (mpfr_nan_p(best) || mpfr_nan_p(later))
        return !mpfr_nan_p(best);
    return wants_least(l) ? !mpfr_total_order_p(best, later) : !mpfr_total_order_p(later, best);
}

static double join(const line *l, double best, double later)
{
    MPFR_DECL_INIT(a, PRODUCT_BITS);
    MPFR_DECL_INIT(b, PRODUCT_BITS);
    mpfr_set_d(a, best, MPFR_RNDN);
    mpfr_set_d(b, later, MPFR_RNDN);
    return displaces(l, b, a) ? later : best;
}

static double starting_value(const line *l)
{
    const double identity = l->c->op == WF_MAXABS ? 0 : wants_least(l) ? INFINITY : -INFINITY;
    return l->initial ? join(l, identity, load_real(l->initial, l->out)) : identity;
}

void solve_extreme(const line *l)
{
    MPFR_DECL_INIT(best, PRODUCT_BITS);
    MPFR_DECL_INIT(key, PRODUCT_BITS);
    int64_t where = -1;
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        if (!line_keeps(l, i))
            continue;
        compared_value(l, i, key);
        if (where < 0 || displaces(l, key, best)) {
            mpfr_set(best, key, MPFR_RNDN);
            where = (int64_t)i;
        }
    }
    if (l->out == WF_I64) {
        store_integer(line_result(l), WF_I64, (uint64_t)where);
    } else if (where < 0) {
        line_store(l, line_result(l), starting_value(l));
    } else {
        const double value = takes_root(l->c) ? round_root(best, l->out) : round_once(best, l->out);
        line_store(l, line_result(l), join(l, starting_value(l), value));
    }
}

void solve_extreme_scan(const line *l)
{
    double best = starting_value(l);
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        const double before = best;
        if (line_keeps(l, i))
            best = join(l, best, line_read(l, ROLE_X, i, 0));
        line_store(l, line_prefix(l, i), l->c->exclusive ? before : best);
    }
    line_store(l, line_result(l), best);
}
