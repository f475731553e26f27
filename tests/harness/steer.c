/* Each result is a function of one sum that the slots can change: of the terms or, for a variance,
 * of their squares. The sum that the aim needs is found exactly, and the slots make up what is
 * missing, the greatest part first. */
#include "tests/harness/steer.h"
#include "tests/oracle/oracle.h"
#include <float.h>
#include <math.h>

enum { WIDE_BITS = 2 * SUM_BITS };

typedef struct steering {
    const test_case *c;
    wf_type type, out;
    bool products, squares, moments, signs;
    double centre; /* a variance's slots are pairs on either side of this */
    size_t count;  /* of terms, with the slots */
    exact sum, of_squares;
} steering;

static steering open_steering(const test_case *c)
{
    steering s = {.c = c,
                  .type = real_type(c->type),
                  .out = real_type(case_out_type(c)),
                  .products = case_takes_y(c) && !map_is_difference(c->map),
                  .squares = case_adds_squares(c),
                  .moments = op_sums(c->op) == 2};
    s.signs = !s.squares && c->op != WF_ASUM && (c->map == WF_MAP_NONE || s.products);
    exact_init(&s.sum);
    exact_init(&s.of_squares);
    return s;
}

static void close_steering(steering *s)
{
    exact_clear(&s->sum);
    exact_clear(&s->of_squares);
}

static double narrowed(const steering *s, double x)
{
    return nearest(s->type, x);
}

/* Puts the values in the form that the operation will see, and adds their terms. */
static void take(steering *s, size_t n, double *x, double *y)
{
    for (size_t i = 0; i < n; i++) {
        x[i] = narrowed(s, x[i]);
        y[i] = s->products ? narrowed(s, y[i]) : 0;
        const double factor = s->products ? y[i] : s->squares ? x[i] : 1;
        exact_add(&s->sum, s->signs ? x[i] : fabs(x[i]), s->signs ? factor : fabs(factor));
        if (s->moments)
            exact_add(&s->of_squares, x[i], x[i]);
    }
}

static double result_of(steering *s)
{
    s->sum.count = (int64_t)s->count;
    if (s->moments)
        return exact_variance(&s->sum, &s->of_squares, s->c->ddof, s->c->op == WF_STD, s->out);
    return s->c->op == WF_MEAN   ? exact_mean(&s->sum, s->out)
           : s->c->op == WF_NRM2 ? exact_root(&s->sum, s->out)
                                 : exact_sum(&s->sum, s->out);
}

static double next_above(wf_type type, double x)
{
    return nearest(type, x + ldexp(1, last_place(format_of(type), nextafter(x, INFINITY))));
}

/* The aim, or its square if the result is a root. The boundary lies above the result so far, so
 * that terms of one sign can reach it. */
static bool find_goal(const steering *s, aim a, double result, mpfr_ptr goal)
{
    const double next = isfinite(result) ? next_above(s->out, result) : result;
    if (!isfinite(result) || !isfinite(next))
        return false;
    mpfr_set_si_2exp(goal, a.side, -a.depth, MPFR_RNDN);
    mpfr_add_d(goal, goal, 0.5, MPFR_RNDN);
    mpfr_mul_d(goal, goal, next - result, MPFR_RNDN);
    mpfr_add_d(goal, goal, result, MPFR_RNDN);
    if (s->c->op == WF_NRM2 || s->c->op == WF_STD)
        mpfr_sqr(goal, goal, MPFR_RNDN);
    return true;
}

/* Sets `missing` to what the slots' terms must add up to. */
static bool find_missing(steering *s, aim a, mpfr_ptr missing)
{
    MPFR_DECL_INIT(part, WIDE_BITS);
    const long n = (long)s->count;
    if (!find_goal(s, a, result_of(s), missing))
        return false;
    if (s->c->op == WF_MEAN)
        mpfr_mul_si(missing, missing, n, MPFR_RNDN);
    if (!s->moments) {
        mpfr_sub(missing, missing, s->sum.finite, MPFR_RNDN);
        return true;
    }
    /* variance * (n - ddof) = squares - sum^2 / n, and a pair adds twice its offset's square. */
    mpfr_mul_si(missing, missing, n - s->c->ddof, MPFR_RNDN);
    mpfr_sqr(part, s->sum.finite, MPFR_RNDN);
    mpfr_div_si(part, part, n, MPFR_RNDN);
    mpfr_add(missing, missing, part, MPFR_RNDN);
    mpfr_sub(missing, missing, s->of_squares.finite, MPFR_RNDN);
    mpfr_div_2si(missing, missing, 1, MPFR_RNDN);
    return true;
}

static double toward_zero(const steering *s, mpfr_srcptr x)
{
    const format f = format_of(s->type);
    const double most = ldexp(2 - ldexp(1, 1 - f.precision), f.most), d = mpfr_get_d(x, MPFR_RNDZ);
    if (!(fabs(d) < most))
        return copysign(most, d);
    return ldexp(trunc(ldexp(d, -last_place(f, d))), last_place(f, d));
}

/* Takes a square from `missing`, and returns its root. Roots are whole multiples of one that
 * divides what is missing, so that the remainder can reach zero. */
static double take_square(const steering *s, mpfr_ptr missing)
{
    MPFR_DECL_INIT(root, PRODUCT_BITS);
    if (mpfr_sgn(missing) <= 0)
        return 0;
    const long last_bit = mpfr_get_exp(missing) - mpfr_min_prec(missing);
    const long unit = last_bit / 2 - (last_bit % 2 < 0);
    mpfr_sqrt(root, missing, MPFR_RNDZ);
    mpfr_mul_2si(root, root, -unit, MPFR_RNDN);
    mpfr_trunc(root, root);
    mpfr_mul_2si(root, root, unit, MPFR_RNDN);
    double x = toward_zero(s, root);
    if (s->centre != 0) /* both of the pair must be numbers of the type */
        x -= fmod(x, ldexp(4, ilogb(s->centre) - format_of(s->type).precision));
    exact_product(root, x, x);
    mpfr_sub(missing, missing, root, MPFR_RNDN);
    return x;
}

/* Takes x * y from `missing`. A product can reach below the type's range. */
static void take_term(const steering *s, mpfr_ptr missing, double *x, double *y)
{
    MPFR_DECL_INIT(term, PRODUCT_BITS);
    const int least = format_of(s->type).least + format_of(s->type).precision;
    const long half = mpfr_zero_p(missing) ? 0 : mpfr_get_exp(missing) / 2;
    const int shift = !s->products ? 0 : half < least ? least : half > -least ? -least : (int)half;
    mpfr_mul_2si(term, missing, -shift, MPFR_RNDZ);
    *x = toward_zero(s, term);
    *y = s->products ? ldexp(1, shift) : 0;
    exact_product(term, *x, ldexp(1, shift));
    mpfr_sub(missing, missing, term, MPFR_RNDN);
}

static void share_out(const steering *s, mpfr_ptr missing, size_t slots, double *x, double *y)
{
    for (size_t i = 0; i + s->moments < slots; i += 1 + s->moments) {
        if (s->moments && s->products) {
            take_term(s, missing, &x[i], &y[i]);
            x[i + 1] = -x[i];
            y[i + 1] = -y[i];
        } else if (s->moments) {
            const double offset = take_square(s, missing);
            x[i] = s->centre + offset;
            x[i + 1] = s->centre - offset;
        } else if (s->squares) {
            x[i] = take_square(s, missing);
        } else {
            take_term(s, missing, &x[i], &y[i]);
        }
    }
}

static void fill_slots(steering *s, aim a, size_t slots, double *x, double *y)
{
    MPFR_DECL_INIT(missing, WIDE_BITS);
    if (find_missing(s, a, missing))
        share_out(s, missing, slots, x, y);
}

static size_t clear_slots(const steering *s, size_t room, double *x, double *y)
{
    const size_t slots = room < STEERING_SLOTS ? room : STEERING_SLOTS;
    for (size_t i = 0; i < slots; i++) {
        x[i] = s->centre;
        y[i] = 0;
    }
    return slots;
}

/* A variance that is tiny beside its mean must stay so, and zeros would spoil that. */
static bool is_clustered(size_t n, const double *x)
{
    for (size_t i = 0; i < n; i++)
        if (!(fabs(x[i] - x[0]) < fabs(x[0]) / 4))
            return false;
    return true;
}

void steer(const test_case *c, aim a, size_t first, size_t n, double *x, double *y)
{
    steering s = open_steering(c);
    if (s.moments && is_clustered(n, x))
        s.centre = narrowed(&s, x[0]);
    const size_t slots = clear_slots(&s, n - first, x + first, y + first);
    s.count = n;
    take(&s, n, x, y);
    fill_slots(&s, a, slots, x + first, y + first);
    close_steering(&s);
}

bool is_steered_in_place(const test_case *c)
{
    return c->map == WF_MAP_NONE && !is_integer(c->type) && !is_integer(c->y_type) &&
           (c->weight_type || c->op == WF_COV || (op_sums(c->op) == 2 && is_complex(c->type)));
}

/* Gives the slots one weight, a power of two near the first's own, and returns its exponent. */
static int level_weights(const trial *t, size_t line, const size_t *slots, size_t count)
{
    const wf_type type = t->c.weight_type;
    const double first = type && !is_integer(type)
                             ? load_real(component(t, ROLE_WEIGHTS, line, *slots, 0), type)
                             : 1;
    const int exponent = isnormal(first) ? ilogb(first) : 0;
    for (size_t i = 0; i < count && type; i++) {
        void *to = component(t, ROLE_WEIGHTS, line, slots[i], 0);
        if (is_integer(type))
            store_integer(to, type, 1);
        else
            store_real(to, type, ldexp(1, exponent));
    }
    return exponent;
}

static void store_slots(const trial *t, size_t line, const size_t *slots, size_t count,
                        const double *x, const double *y)
{
    for (size_t i = 0; i < count; i++) {
        store_real(component(t, ROLE_X, line, slots[i], 0), t->c.type, x[i]);
        if (t->c.op == WF_COV)
            store_real(component(t, ROLE_Y, line, slots[i], 0), case_y_type(&t->c), y[i]);
    }
}

void steer_in_place(const trial *t, size_t line, aim a, const size_t *slots, size_t count)
{
    MPFR_DECL_INIT(missing, WIDE_BITS);
    steering s = open_steering(&t->c);
    double x[STEERING_SLOTS] = {0}, y[STEERING_SLOTS];
    fraction f;
    fraction_init(&f);
    for (size_t i = 0; i < count; i++)
        x[i] = load_real(component(t, ROLE_X, line, slots[i], 0), s.type);
    if (s.moments && !s.products && is_clustered(count, x))
        s.centre = x[0];
    const int weight = level_weights(t, line, slots, count);
    clear_slots(&s, count, x, y);
    store_slots(t, line, slots, count, x, y);
    if (oracle_fraction(t, line, &f) &&
        find_goal(&s, a, round_quotient(f.above, f.below, t->c.op == WF_STD, s.out), missing)) {
        mpfr_fms(missing, missing, f.below, f.above, MPFR_RNDN);
        mpfr_div(missing, missing, f.rate, MPFR_RNDN);
        mpfr_div_2si(missing, missing, weight + s.moments, MPFR_RNDN);
        share_out(&s, missing, count, x, y);
        store_slots(t, line, slots, count, x, y);
    }
    fraction_clear(&f);
    close_steering(&s);
}

void swamp_one_sum(const trial *t, size_t line, const size_t pair[2], rng *r)
{
    static const role roles[] = {ROLE_WEIGHTS, ROLE_X, ROLE_Y};
    const role which = roles[below(r, t->c.op == WF_COV ? 3 : t->c.op == WF_MEAN ? 2 : 1)];
    const operand *o = &t->operand[which];
    if (!o->before || is_integer(o->type))
        return;
    const double own = load_real(component(t, which, line, *pair, 0), o->type);
    const double large = ldexp(own, between(r, DBL_MANT_DIG / 2, 2 * DBL_MANT_DIG - 8));
    level_weights(t, line, pair, 2);
    store_slots(t, line, pair, 2, (double[2]){0}, (double[2]){0});
    for (int k = 0; k < 2; k++)
        store_real(component(t, which, line, pair[k], 0), o->type, k ? -large : large);
}

void steer_prefixes(const test_case *c, rng *r, size_t period, size_t n, double *x, double *y)
{
    enum { SLOTS = 6 };
    steering s = open_steering(c);
    for (size_t done = 0; done + period + SLOTS <= n; done += period + SLOTS) {
        double *x_slots = x + done + period, *y_slots = y + done + period;
        take(&s, period, x + done, y + done);
        clear_slots(&s, SLOTS, x_slots, y_slots);
        fill_slots(&s, draw_aim(r), SLOTS, x_slots, y_slots);
        take(&s, SLOTS, x_slots, y_slots);
    }
    close_steering(&s);
}

aim draw_aim(rng *r)
{
    aim a = {.side = one_in(r, 2) ? 1 : -1};
    a.side *= !one_in(r, 6);
    if (one_in(r, 3)) /* where two doubles end */
        a.depth = between(r, DBL_MANT_DIG - 3, DBL_MANT_DIG + 5);
    else
        a.depth = between(r, 2, one_in(r, 3) ? 3 * DBL_MANT_DIG : DBL_MANT_DIG + 8);
    return a;
}
