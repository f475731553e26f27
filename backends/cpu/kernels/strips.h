/* Loads the strips of a scatter, of any stride and type, as whole arrays. */
#ifndef WF_CPU_STRIPS_H
#define WF_CPU_STRIPS_H

#include "backends/cpu/kernels/entries.h"

/* One operand's part of a strip. */
typedef struct strip_view {
    const char *at;
    int64_t stride;
    int length;
} strip_view;

static inline strip_view view_in(const wf_picks *s, int operand)
{
    return (strip_view){s->p->base[operand] + s->strip.offset[operand],
                        s->p->dim[s->walk->along].stride[operand], s->strip.length};
}

/* The stride is a constant in the first loop, which can then load vectors. */
WF_SPECIALIZED void widen_typed(wf_type type, strip_view v, void *to)
{
    const int size = wf_size_of(type);
    if (v.stride == size && wf_is_float(type)) {
#pragma omp simd
        for (int64_t i = 0; i < v.length; i++)
            ((double *)to)[i] = wf_load_float(v.at + i * size, type);
    } else if (v.stride == size) {
#pragma omp simd
        for (int64_t i = 0; i < v.length; i++)
            ((uint64_t *)to)[i] = wf_load_integer(v.at + i * size, type);
    } else {
        for (int64_t i = 0; i < v.length; i++)
            if (wf_is_float(type))
                ((double *)to)[i] = wf_load_float(v.at + i * v.stride, type);
            else
                ((uint64_t *)to)[i] = wf_load_integer(v.at + i * v.stride, type);
    }
}

static const void *widened_halves(strip_view v, wf_type type, void *room)
{
    uint16_t dense[WF_STRIP];
    const bool apart = v.stride != sizeof *dense;
    for (int64_t i = 0; apart && i < v.length; i++)
        dense[i] = *(const uint16_t *)(v.at + i * v.stride);
    WF_KERNEL(convert)
    (&(wf_conversion){.type = type,
                      .as = WF_F64,
                      .lanes = v.length,
                      .rows = 1,
                      .from = {apart ? (const char *)dense : v.at, 0},
                      .to = room});
    return room;
}

/* An operand's elements as doubles or as 64-bit integers, where they lie or in `room`. */
__attribute__((noinline)) static const void *widened(const wf_picks *s, int operand, wf_type type,
                                                     void *room)
{
    const strip_view v = view_in(s, operand);
    if (wf_size_of(type) == 8 && v.stride == 8)
        return v.at;
    if (wf_is_half(type))
        return widened_halves(v, type, room);
#define WIDEN(each, ...)                                                                           \
    case each:                                                                                     \
        widen_typed(each, v, room);                                                                \
        break;
    switch (type) {
        WF_FLOAT_TYPES(WIDEN)
        WF_INTEGER_TYPES(WIDEN)
        WF_SHORT_TYPES(WIDEN)
    case WF_TYPE_DEFAULT WF_COMPLEX_TYPES(WF_OR_CASE) WF_HALF_TYPES(WF_OR_CASE):
        WF_UNREACHABLE();
    }
#undef WIDEN
    return room;
}

/* Likewise as doubles, for x, y or the weights. Integers have at most 32 bits. */
static const double *as_doubles(const wf_picks *s, int operand, double *room)
{
    const wf_type type = wf_stored_type(&s->p->recipe, operand);
    const void *x = widened(s, operand, type, room);
    const int n = wf_is_float(type) ? 0 : s->strip.length;
#pragma omp simd
    for (int i = 0; i < n; i++)
        room[i] = (double)((const int64_t *)x)[i];
    return n ? room : x;
}

/* Sets keep[i] to 1 for each position that passes the problem's filters, and to 0 for the rest. */
static void filter_strip(const wf_picks *s, int64_t *keep)
{
    const wf_problem *p = s->p;
    const int n = s->strip.length;
    _Alignas(WF_WIDEST_VECTOR) double room[WF_STRIP];
    if (p->recipe.skip_nan && p->features & WF_HAS_COMPONENTS) {
        for (int i = 0; i < n; i++) {
            wf_row row;
            wf_row_in_strip(&row, p, s->walk, &s->strip, i);
            keep[i] = wf_element_is_kept(p, &row, 0);
        }
        return;
    }
    const wf_type type = p->recipe.stored[WF_STORED_MASK];
    const int64_t *mask = type ? widened(s, WF_OPERAND_MASK, type, keep) : NULL;
    const int64_t used = wf_is_float(type) ? INT64_MAX : -1;
    /* Two loops, since vectors that are loaded from NULL under an empty mask are very slow. */
    const int masked = mask ? n : 0;
#pragma omp simd
    for (int i = 0; i < masked; i++)
        keep[i] = (mask[i] & used) != 0;
#pragma omp simd
    for (int i = masked; i < n; i++)
        keep[i] = 1;
    WF_EACH_OPERAND (
        operand, p->recipe.skip_nan ? p->features & (WF_HAS_X | WF_HAS_Y | WF_HAS_WEIGHTS) : 0) {
        const double *x = as_doubles(s, operand, room);
#pragma omp simd
        for (int i = 0; i < n; i++)
            keep[i] &= x[i] == x[i];
    }
}

/* The terms of a strip of floating-point scalars: a[i], or a[i] * b[i] if there is a b. */
typedef struct strip_terms {
    const double *a, *b;
    _Alignas(WF_WIDEST_VECTOR) double room[2][WF_STRIP];
} strip_terms;

/* Whether a product is the sum of its rounding and the residual that an FMA gives. */
WF_SPECIALIZED bool splits_exactly(double a, double b)
{
    return wf_detail_is_safe_product(a * b) | ((a * b == 0) & ((a == 0) | (b == 0)));
}

/* As wf_element_factors gives them, except that floats are multiplied here, which is exact. */
static void load_strip_terms(const wf_picks *s, strip_terms *t)
{
    const wf_recipe *r = &s->p->recipe;
    const int n = s->strip.length;
    const bool single = r->type == WF_F32;
    double *own = t->room[0];
    const double *x = as_doubles(s, WF_OPERAND_X, own), *y = NULL;
    if (s->p->bytes[WF_OPERAND_Y])
        y = as_doubles(s, WF_OPERAND_Y, t->room[1]);
    if (y && r->difference) {
        /* A double has over twice a float's digits, so rounding twice does no harm. */
#pragma omp simd
        for (int i = 0; i < n; i++)
            own[i] = single ? (float)(x[i] - y[i]) : x[i] - y[i];
        x = own;
        y = NULL;
    }
    if (r->absolute) {
#pragma omp simd
        for (int i = 0; i < n; i++)
            own[i] = y ? copysign(x[i], y[i]) : fabs(x[i]);
        x = own;
    }
    y = r->term == WF_TERM_SQUARE ? x : y;
    if (y && single) {
#pragma omp simd
        for (int i = 0; i < n; i++)
            own[i] = x[i] * y[i];
        x = own;
        y = NULL;
    }
    t->a = x;
    t->b = y;
}

#endif
