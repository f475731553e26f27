/* The floating-point product: an aligned binary tree. A 53-bit MPFR number is a double with its
 * exponent kept apart, and follows IEEE for zeros, infinities and NaN. */
#include "tests/oracle/exact.h"
#include "tests/oracle/line.h"
#include <float.h>

static void subtree(const line *l, size_t first, size_t leaves, mpfr_ptr product)
{
    if (first >= l->span.end) {
        mpfr_set_d(product, 1, MPFR_RNDN);
    } else if (leaves == 1) {
        mpfr_set_d(product, line_keeps(l, first) ? line_plain_value(l, first) : 1, MPFR_RNDN);
    } else {
        MPFR_DECL_INIT(right, DBL_MANT_DIG);
        subtree(l, first, leaves / 2, product);
        subtree(l, first + leaves / 2, leaves / 2, right);
        mpfr_mul(product, product, right, MPFR_RNDN);
    }
}

void solve_product(const line *l)
{
    MPFR_DECL_INIT(product, DBL_MANT_DIG);
    size_t leaves = 1;
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
    while (leaves < l->span.end - l->span.begin)
        leaves *= 2;
    subtree(l, l->span.begin, leaves, product);
    if (l->initial)
        mpfr_mul_d(product, product, load_real(l->initial, l->out), MPFR_RNDN);
    line_store(l, line_result(l), round_once(product, l->out));
}
