/* The factors of a vector of terms. */
#ifndef WF_CPU_FACTORS_H
#define WF_CPU_FACTORS_H

#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/shuffles.h"

/* x, x * x, the square of x - y, x * y, two such products, or w * x * y. */
typedef enum term_form {
    VALUES,
    SQUARES,
    SQUARED_DIFFERENCES,
    PRODUCTS,
    COMPLEX_PRODUCTS,
    TRIPLES
} term_form;

/* Those that a form does not read repeat x. */
typedef struct operands {
    vf64 x, y, w;
} operands;

/* A triple is (x[0] + x[1]) * y[0], where x[0] is w * x rounded. */
typedef struct factors {
    vf64 x[2], y[2];
} factors;

static inline term_form form_of_terms(const wf_panels *t)
{
    if (t->subtracts)
        return SQUARED_DIFFERENCES;
    if (t->w.at)
        return TRIPLES;
    if (!t->y.at)
        return VALUES;
    if (t->pairing != WF_UNPAIRED)
        return COMPLEX_PRODUCTS;
    return t->y.at == t->x.at && t->y.pitch == t->x.pitch ? SQUARES : PRODUCTS;
}

WF_SPECIALIZED bool reads_y(term_form form)
{
    return form != VALUES && form != SQUARES;
}

WF_SPECIALIZED int products_in(term_form form)
{
    return form == COMPLEX_PRODUCTS ? 2 : 1;
}

WF_SPECIALIZED factors factors_of(term_form form, wf_pairing pairing, vf64 x, vf64 y, vf64 w)
{
    if (form == TRIPLES)
        return (factors){{w * x, v_fma(w, x, -(w * x))}, {y, y}};
    if (form != COMPLEX_PRODUCTS)
        return (factors){{x, x}, {y, y}};
    /* x0 * (y0, y1) + x1 * (-y1, y0), and conjugating negates x1. */
    const vi64 sign = v_splat_bits(8, pairing == WF_PAIRED ? WF_SIGN_BIT : 0);
    const vi64 signs = v_interleave(8, sign, sign ^ INT64_MIN, false);
    return (factors){{(vf64)v_interleave(8, (vi64)x, (vi64)x, false),
                      (vf64)(v_interleave(8, (vi64)x, (vi64)x, true) ^ signs)},
                     {y, v_swap_neighbours(y)}};
}

#endif
