/* What one position contributes, under any recipe. This is the definition of the element maps, and
 * the loader of last resort: kernels read the common cases in bulk (see wf_is_direct). */
#ifndef WF_CORE_PROBLEM_ELEMENT_H
#define WF_CORE_PROBLEM_ELEMENT_H

#include "core/exact/scaled.h"
#include "core/problem/features.h"
#include "core/problem/order.h"

/* The start of one row in each input. */
typedef struct wf_row {
    const char *at[WF_INPUTS];
    int64_t index;
} wf_row;

WF_INLINE void wf_row_locate(wf_row *row, const wf_problem *p, int64_t output, int64_t number)
{
    WF_ROLLED
    for (int operand = 0; operand < WF_INPUTS; operand++)
        row->at[operand] =
            p->bytes[operand] ? wf_output_at(p, operand, output) + wf_row_offset(p, operand, number)
                              : NULL;
    row->index = p->index_origin + wf_output_offset(p, WF_INDEX_STRIDE, output) +
                 wf_row_offset(p, WF_INDEX_STRIDE, number);
}

/* Component j of position i, in x, in y or in the weights. */
WF_INLINE const char *wf_component_at(const wf_problem *p, const wf_row *row, int operand,
                                      int64_t i, int64_t j)
{
    if (j && p->bytes[operand + 1])
        return row->at[operand + j] + i * p->dim[0].stride[operand + j];
    return row->at[operand] + i * p->dim[0].stride[operand] +
           j * wf_size_of(wf_stored_type(&p->recipe, operand));
}

WF_INLINE double wf_component(const wf_problem *p, const wf_row *row, int operand, int64_t i,
                              int64_t j)
{
    if (j && p->recipe.lone[operand != WF_OPERAND_X])
        return 0;
    return wf_load_real(wf_component_at(p, row, operand, i, j),
                        wf_stored_type(&p->recipe, operand));
}

WF_INLINE bool wf_mask_keeps(const char *at, wf_type type)
{
    const int size = wf_size_of(type);
    const uint64_t bits = size == 1   ? *(const uint8_t *)at
                          : size == 2 ? *(const uint16_t *)at
                          : size == 4 ? *(const uint32_t *)at
                                      : *(const uint64_t *)at;
    return bits << (wf_is_float(type) ? 65 - 8 * size : 0) != 0;
}

WF_INLINE bool wf_element_is_kept(const wf_problem *p, const wf_row *row, int64_t i)
{
    if (p->bytes[WF_OPERAND_MASK] &&
        !wf_mask_keeps(row->at[WF_OPERAND_MASK] + i * p->dim[0].stride[WF_OPERAND_MASK],
                       p->recipe.stored[WF_STORED_MASK]))
        return false;
    if (p->recipe.skip_nan && p->bytes[WF_OPERAND_WEIGHTS]) {
        const double w = wf_component(p, row, WF_OPERAND_WEIGHTS, i, 0);
        if (w != w)
            return false;
    }
    WF_ROLLED
    for (int64_t j = 0; p->recipe.skip_nan && j < p->recipe.components; j++) {
        const double x = wf_component(p, row, WF_OPERAND_X, i, j);
        const double y = p->bytes[WF_OPERAND_Y] ? wf_component(p, row, WF_OPERAND_Y, i, j) : 0;
        if (x != x || y != y)
            return false;
    }
    return true;
}

/* Component j of x, or of x - y in the compute type. */
WF_INLINE double wf_element_component(const wf_problem *p, const wf_row *row, int64_t i, int64_t j)
{
    const double x = wf_component(p, row, WF_OPERAND_X, i, j);
    if (!p->recipe.difference)
        return x;
    const double y = wf_component(p, row, WF_OPERAND_Y, i, j);
    return wf_subtract(x, y, p->recipe.type);
}

/* The term of position i, where that is WF_TERM_VALUE. */
WF_INLINE double wf_element_value(const wf_problem *p, const wf_row *row, int64_t i)
{
    const double v = wf_element_component(p, row, i, p->recipe.components > 1 ? row->index : 0);
    return p->recipe.absolute ? fabs(v) : v;
}

/* A position adds this many products to a sum. */
WF_INLINE int64_t wf_element_products(const wf_recipe *r)
{
    return r->term == WF_TERM_VALUE ? 1 : r->components;
}

typedef struct wf_factors {
    double a, b;
} wf_factors;

/* The factors of the j-th product that position i adds to a sum. */
WF_INLINE wf_factors wf_element_factors(const wf_problem *p, const wf_row *row, int64_t i,
                                        int64_t j)
{
    const wf_recipe *r = &p->recipe;
    wf_factors f = {0, 1};
    if (r->term == WF_TERM_VALUE) {
        f.a = wf_element_value(p, row, i);
    } else if (r->term == WF_TERM_SQUARE) {
        f.a = f.b = wf_element_component(p, row, i, j);
    } else {
        /* Real part: x0 * y0 - x1 * y1. Imaginary: x0 * y1 + x1 * y0. Conjugating negates x1. */
        const int64_t part = r->complex_result && r->components > 1 ? row->index : 0;
        f.a = wf_component(p, row, WF_OPERAND_X, i, j);
        f.b = wf_component(p, row, WF_OPERAND_Y, i, j ^ part);
        if (j == 1 && part == r->conjugate)
            f.a = -f.a;
        if ((r->lone[0] && j) || (r->lone[1] && j != part))
            f.a = f.b = 0;
        if (r->absolute) {
            f.a = fabs(f.a);
            f.b = fabs(f.b);
        }
    }
    return f;
}

/* The fixed formula: scale the largest component into [1, 2), then chain FMAs left to right. */
WF_INLINE wf_extreme wf_element_length(const wf_problem *p, const wf_row *row, int64_t i)
{
    double largest = 0, chain = 0;
    WF_ROLLED
    for (int64_t j = 0; j < p->recipe.components; j++) {
        const double size = fabs(wf_element_component(p, row, i, j));
        largest = size > largest || size != size ? size : largest;
    }
    if (!wf_is_finite(largest))
        return wf_key_of_product(largest, 1, 0, p->recipe.minimum);
    /* 2^-scale may be out of range, so it is applied as two factors, of which the first is exact
     * for any component that can reach the result. */
    const int scale = (int)wf_scaled_of(largest).exponent;
    const int near = (int)wf_imax(-WF_EXPONENT_BIAS + 1, wf_imin(-scale, WF_EXPONENT_BIAS));
    WF_ROLLED
    for (int64_t j = 0; j < p->recipe.components; j++) {
        const double c = wf_element_component(p, row, i, j) * wf_power_of_two(-scale - near) *
                         wf_power_of_two(near);
        chain = fma(c, c, chain);
    }
    return wf_key_of_product(chain, 1, 2 * scale, p->recipe.minimum);
}

/* The key and the index of position i, for an extreme. */
WF_INLINE wf_extreme wf_element_key(const wf_problem *p, const wf_row *row, int64_t i)
{
    wf_extreme e = {0, 0, 0};
    if (!wf_is_float(p->recipe.type)) {
        e.high = wf_flip_integer(wf_load_integer(wf_component_at(p, row, WF_OPERAND_X, i, 0),
                                                 p->recipe.stored[WF_STORED_X]),
                                 &p->recipe);
    } else if (p->recipe.term == WF_TERM_VALUE) {
        e.high = wf_key_of_float(wf_element_value(p, row, i), p->recipe.minimum);
    } else if (p->recipe.term == WF_TERM_LENGTH) {
        e = wf_element_length(p, row, i);
    } else {
        const wf_factors f = wf_element_factors(p, row, i, 0);
        e = wf_key_of_product(f.a, f.b, 0, p->recipe.minimum);
    }
    e.index = row->index + i * p->dim[0].stride[WF_INDEX_STRIDE];
    return e;
}

WF_INLINE uint64_t wf_element_integer(const wf_problem *p, const wf_row *row, int64_t i)
{
    const wf_recipe *r = &p->recipe;
    const uint64_t order = wf_is_signed(r->type) ? WF_SIGN_BIT : 0;
    const wf_type type = r->stored[WF_STORED_X];
    if (r->term == WF_TERM_ONE)
        return 1;
    if (wf_is_float(type))
        return (wf_component(p, row, WF_OPERAND_X, i, 0) == 0) == (r->term == WF_TERM_ZERO);
    uint64_t x = wf_load_integer(wf_component_at(p, row, WF_OPERAND_X, i, 0), type), y = 0;
    if (p->bytes[WF_OPERAND_Y])
        y = wf_load_integer(wf_component_at(p, row, WF_OPERAND_Y, i, 0), type);
    if (r->term == WF_TERM_PRODUCT)
        return x * y;
    if (r->term == WF_TERM_NONZERO || r->term == WF_TERM_ZERO)
        return (x == 0) == (r->term == WF_TERM_ZERO);
    if (r->difference || r->absolute)
        x = (x ^ order) < (y ^ order) ? y - x : x - y;
    return r->term == WF_TERM_SQUARE ? x * x : x;
}

/* The root of the product tree over an output's positions from `begin` to `end`. */
WF_OUT_OF_LINE wf_scaled wf_element_tree(const wf_problem *p, int64_t output, wf_range range)
{
    enum { LEAVES = 8 }; /* multiplied in registers between visits to the tree */
    wf_tree tree;
    wf_row row;
    if (range.begin >= range.end)
        return wf_scaled_one();
    int64_t number = range.begin / p->dim[0].extent, i = range.begin % p->dim[0].extent;
    wf_row_locate(&row, p, output, number);
    tree.leaves = 0;
    for (int64_t at = range.begin; at < range.end; at += LEAVES) {
        wf_scaled leaf[LEAVES];
        for (int k = 0; k < LEAVES; k++, i++) {
            leaf[k] = wf_scaled_one();
            if (at + k >= range.end)
                continue;
            if (i == p->dim[0].extent) {
                wf_row_locate(&row, p, output, ++number);
                i = 0;
            }
            if (wf_element_is_kept(p, &row, i))
                leaf[k] = wf_scaled_of(wf_element_value(p, &row, i));
        }
        for (int step = 1; step < LEAVES; step *= 2)
            for (int k = 0; k < LEAVES; k += 2 * step)
                leaf[k] = wf_scaled_multiply(leaf[k], leaf[k + step]);
        wf_tree_push(&tree, leaf[0], LEAVES);
    }
    return wf_tree_root(&tree);
}

#endif
