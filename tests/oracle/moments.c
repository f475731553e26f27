/* Variances and covariances. With W the sum of the weights, and v = u for a variance,
 *
 *     W * sum(w (u - mean u) (v - mean v)) = W * sum(w u v) - sum(w u) * sum(w v)
 *
 * and a complex variance adds that of its two parts. */
#include "tests/oracle/line.h"

/* Multiplies by u or v. Only a floating-point x takes a map. */
static void multiply(const line *l, role which, size_t i, size_t part, mpfr_ptr term)
{
    if (l->c->map == WF_MAP_NONE)
        line_multiply(l, which, i, part, term);
    else
        must_be_exact(mpfr_mul_d(term, term, line_plain_value(l, i), MPFR_RNDN));
}

/* Adds one part's share to `spread`, and sets `total` to W. False if something is not finite. */
static bool add_part(const line *l, size_t part, mpfr_ptr spread, mpfr_ptr total)
{
    MPFR_DECL_INIT(term, TERM_BITS);
    MPFR_DECL_INIT(product, FRACTION_BITS);
    const bool two = l->c->op == WF_COV;
    exact w, wu, wv, wuv;
    exact_init(&w);
    exact_init(&wu);
    exact_init(&wv);
    (l->c->weight_type ? exact_init_weighted : exact_init)(&wuv);
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        if (!line_keeps(l, i))
            continue;
        line_weight(l, i, term);
        exact_add_term(&w, term);
        multiply(l, ROLE_X, i, part, term);
        exact_add_term(&wu, term);
        multiply(l, two ? ROLE_Y : ROLE_X, i, part, term);
        exact_add_term(&wuv, term);
        if (two) {
            line_weight(l, i, term);
            multiply(l, ROLE_Y, i, part, term);
            exact_add_term(&wv, term);
        }
    }
    const bool finite = non_finite(&wuv) == 0;
    if (finite) {
        must_be_exact(mpfr_mul(product, w.finite, wuv.finite, MPFR_RNDN));
        must_be_exact(mpfr_add(spread, spread, product, MPFR_RNDN));
        must_be_exact(mpfr_mul(product, wu.finite, two ? wv.finite : wu.finite, MPFR_RNDN));
        must_be_exact(mpfr_sub(spread, spread, product, MPFR_RNDN));
        must_be_exact(mpfr_set(total, w.finite, MPFR_RNDN));
    }
    exact_clear(&w);
    exact_clear(&wu);
    exact_clear(&wv);
    exact_clear(&wuv);
    return finite;
}

double moments_of(const line *l, fraction *f)
{
    mpfr_set_zero(f->above, 1);
    for (size_t part = 0; part < l->components; part++)
        if (!add_part(l, part, f->above, f->rate))
            return NAN;
    if (mpfr_cmp_si(f->rate, l->c->ddof) <= 0 || (l->c->op != WF_COV && mpfr_sgn(f->above) < 0))
        return NAN;
    must_be_exact(mpfr_sub_si(f->below, f->rate, l->c->ddof, MPFR_RNDN));
    must_be_exact(mpfr_mul(f->below, f->below, f->rate, MPFR_RNDN));
    return 0;
}

void solve_moments(const line *l)
{
    fraction f;
    fraction_init(&f);
    const double special = moments_of(l, &f);
    line_store(l, line_result(l),
               special != 0 ? special
                            : round_quotient(f.above, f.below, l->c->op == WF_STD, l->out));
    fraction_clear(&f);
}
