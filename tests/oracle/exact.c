#include "tests/oracle/exact.h"
#include <math.h>

/* A quotient or root is cut to this many bits and made odd if that lost any. It then lies on the
 * same side as the true value of every rounding boundary, and of every boundary's square. */
enum { ODD_BITS = 192 };

void must_be_exact(int ternary)
{
    if (ternary)
        abort();
}

static void make_odd(mpfr_ptr truncated, int ternary)
{
    if (!ternary || mpfr_min_prec(truncated) == ODD_BITS)
        return;
    if (mpfr_signbit(truncated))
        mpfr_nextbelow(truncated);
    else
        mpfr_nextabove(truncated);
}

/* MPFR has no 16-bit formats, so this rounds to a whole number of last places. */
static double round_to_half(mpfr_srcptr x, wf_type type)
{
    MPFR_DECL_INIT(places, ODD_BITS);
    const format f = format_of(type);
    if (!mpfr_regular_p(x))
        return mpfr_get_d(x, MPFR_RNDN);
    const long normal = mpfr_get_exp(x) - f.precision, last = normal < f.least ? f.least : normal;
    make_odd(places, mpfr_mul_2si(places, x, -last, MPFR_RNDZ));
    mpfr_roundeven(places, places);
    mpfr_mul_2si(places, places, last, MPFR_RNDN);
    const double rounded = mpfr_get_d(places, MPFR_RNDN);
    return fabs(rounded) < ldexp(2, f.most) ? rounded : copysign(INFINITY, rounded);
}

double round_once(mpfr_srcptr x, wf_type type)
{
    if (is_half(type))
        return round_to_half(x, type);
    return type == WF_F32 ? mpfr_get_flt(x, MPFR_RNDN) : mpfr_get_d(x, MPFR_RNDN);
}

double round_root(mpfr_srcptr x, wf_type type)
{
    MPFR_DECL_INIT(root, ODD_BITS);
    make_odd(root, mpfr_sqrt(root, x, MPFR_RNDZ));
    return round_once(root, type);
}

double round_quotient(mpfr_srcptr a, mpfr_srcptr b, bool root, wf_type type)
{
    MPFR_DECL_INIT(quotient, ODD_BITS);
    if (mpfr_zero_p(a))
        return 0;
    make_odd(quotient, mpfr_div(quotient, a, b, MPFR_RNDZ));
    return root ? round_root(quotient, type) : round_once(quotient, type);
}

void fraction_init(fraction *f)
{
    mpfr_inits2(FRACTION_BITS, f->above, f->below, f->rate, (mpfr_ptr)NULL);
}

void fraction_clear(fraction *f)
{
    mpfr_clears(f->above, f->below, f->rate, (mpfr_ptr)NULL);
}

static void init_with(exact *sum, mpfr_prec_t bits)
{
    *sum = (exact){.count = 0};
    mpfr_init2(sum->finite, bits);
    mpfr_set_zero(sum->finite, 1);
}

void exact_init(exact *sum)
{
    init_with(sum, SUM_BITS);
}

void exact_init_weighted(exact *sum)
{
    init_with(sum, WEIGHTED_SUM_BITS);
}

void exact_clear(exact *sum)
{
    mpfr_clear(sum->finite);
}

void exact_product(mpfr_ptr product, double x, double y)
{
    mpfr_set_d(product, x, MPFR_RNDN);
    if (y != 1)
        must_be_exact(mpfr_mul_d(product, product, y, MPFR_RNDN));
}

void exact_add(exact *sum, double x, double y)
{
    MPFR_DECL_INIT(term, PRODUCT_BITS);
    exact_product(term, x, y);
    exact_add_term(sum, term);
}

void exact_add_term(exact *sum, mpfr_srcptr term)
{
    if (mpfr_nan_p(term))
        sum->nans++;
    else if (mpfr_inf_p(term) && mpfr_signbit(term))
        sum->minus_infinities++;
    else if (mpfr_inf_p(term))
        sum->plus_infinities++;
    else
        must_be_exact(mpfr_add(sum->finite, sum->finite, term, MPFR_RNDN));
}

double non_finite(const exact *sum)
{
    if (sum->nans || (sum->plus_infinities && sum->minus_infinities))
        return NAN;
    return sum->plus_infinities ? INFINITY : sum->minus_infinities ? -INFINITY : 0;
}

double exact_sum(const exact *sum, wf_type type)
{
    return non_finite(sum) != 0 ? non_finite(sum) : round_once(sum->finite, type);
}

double exact_mean(const exact *sum, wf_type type)
{
    MPFR_DECL_INIT(mean, ODD_BITS);
    if (non_finite(sum) != 0)
        return non_finite(sum);
    make_odd(mean, mpfr_div_si(mean, sum->finite, sum->count, MPFR_RNDZ));
    return round_once(mean, type);
}

double exact_root(const exact *sum, wf_type type)
{
    return non_finite(sum) != 0 ? sqrt(non_finite(sum)) : round_root(sum->finite, type);
}

/* (n * squares - sum^2) / (n * (n - ddof)) */
double exact_variance(const exact *sum, const exact *squares, int ddof, bool root, wf_type type)
{
    MPFR_DECL_INIT(numerator, SUM_BITS + 64);
    MPFR_DECL_INIT(square, SUM_BITS + 64);
    MPFR_DECL_INIT(variance, ODD_BITS);
    const int64_t n = sum->count;
    if (n <= ddof || non_finite(sum) != 0)
        return NAN;
    must_be_exact(mpfr_mul_si(numerator, squares->finite, n, MPFR_RNDN));
    must_be_exact(mpfr_sqr(square, sum->finite, MPFR_RNDN));
    must_be_exact(mpfr_sub(numerator, numerator, square, MPFR_RNDN));
    make_odd(variance, mpfr_div_si(variance, numerator, n * (n - ddof), MPFR_RNDZ));
    return root ? round_root(variance, type) : round_once(variance, type);
}

void exact_from_accumulator(exact *sum, const wf_accumulator *acc)
{
    MPFR_DECL_INIT(limb, 64);
    sum->count = acc->word[WF_ACC_COUNT];
    sum->nans = acc->word[WF_ACC_NANS];
    sum->plus_infinities = acc->word[WF_ACC_PLUS_INFS];
    sum->minus_infinities = acc->word[WF_ACC_MINUS_INFS];
    for (int k = 0; k < WF_ACC_LIMBS; k++) {
        if (!acc->word[WF_ACC_FIRST_LIMB + k])
            continue;
        mpfr_set_si_2exp(limb, acc->word[WF_ACC_FIRST_LIMB + k],
                         WF_ACC_LOW_EXPONENT + WF_ACC_LIMB_BITS * k, MPFR_RNDN);
        must_be_exact(mpfr_add(sum->finite, sum->finite, limb, MPFR_RNDN));
    }
}

/* The limbs are the sum's digits in base 2^32, each in [-2^31, 2^31). */
void exact_to_accumulator(const exact *sum, wf_accumulator *acc)
{
    MPFR_DECL_INIT(scaled, SUM_BITS);
    const int64_t base = INT64_C(1) << WF_ACC_LIMB_BITS;
    uint32_t digits[WF_ACC_LIMBS] = {0};
    int64_t carry = 0;
    mpz_t units;
    mpz_init(units);
    mpfr_mul_2si(scaled, sum->finite, -WF_ACC_LOW_EXPONENT, MPFR_RNDN);
    must_be_exact(mpfr_get_z(units, scaled, MPFR_RNDN));
    mpz_export(digits, NULL, -1, sizeof digits[0], 0, 0, units);
    for (int k = 0; k < WF_ACC_LIMBS; k++) {
        const int64_t digit = mpz_sgn(units) * (int64_t)digits[k] + carry;
        carry = digit >= base / 2 ? 1 : digit < -base / 2 ? -1 : 0;
        acc->word[WF_ACC_FIRST_LIMB + k] = digit - carry * base;
    }
    acc->word[WF_ACC_WEIGHT] = mpz_sgn(units) != 0;
    acc->word[WF_ACC_COUNT] = sum->count;
    acc->word[WF_ACC_NANS] = sum->nans;
    acc->word[WF_ACC_PLUS_INFS] = sum->plus_infinities;
    acc->word[WF_ACC_MINUS_INFS] = sum->minus_infinities;
    mpz_clear(units);
}
