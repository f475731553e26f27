/* Features: what a problem has, beyond its kind and state, that could change a result.
 *
 * A fast path names the features that it handles, and declines a problem that has any other. So a
 * new operand or option goes through core/problem/element.h until a path is taught it. */
#ifndef WF_CORE_PROBLEM_FEATURES_H
#define WF_CORE_PROBLEM_FEATURES_H

#include "core/problem/problem.h"

/* Each operand is a feature, with its bit in a set of operands. The options follow. */
#define WF_OPERAND_FEATURE(operand, name, role) WF_HAS_##operand = 1 << WF_OPERAND_##operand,
enum {
    WF_OPERAND_TABLE(WF_OPERAND_FEATURE) WF_HAS_SKIP_NAN = 1 << WF_OPERANDS,
    WF_HAS_DIFFERENCE = WF_HAS_SKIP_NAN << 1,
    WF_HAS_ABSOLUTE = WF_HAS_SKIP_NAN << 2,
    WF_HAS_COMPONENTS = WF_HAS_SKIP_NAN << 3, /* a position has several */
    WF_HAS_PARTS = WF_HAS_SKIP_NAN << 4,      /* of complex results */
    WF_HAS_EXCLUSIVE = WF_HAS_SKIP_NAN << 5,
    WF_HAS_FUSED = WF_HAS_SKIP_NAN << 6,
    WF_HAS_CONVERSION = WF_HAS_SKIP_NAN << 7, /* an input is not stored as kernels take it */
    WF_HAS_PIECES = WF_HAS_SKIP_NAN << 8,     /* 64-bit integers among floating-point terms */
    WF_HAS_LONE = WF_HAS_SKIP_NAN << 9,       /* a real operand against a complex one */

    WF_BARE = WF_HAS_X | WF_HAS_OUT,

    /* Those that leave a position's term as x: they only place outputs, or start or end them. */
    WF_PLAIN_TERMS = WF_BARE | WF_HAS_OFFSETS | WF_HAS_FUSED | WF_HAS_PARTS | WF_HAS_INITIAL |
                     WF_HAS_TOTAL | WF_HAS_CARRY | WF_HAS_EXCLUSIVE,

    /* Those that leave positions out. */
    WF_FILTERS = WF_HAS_MASK | WF_HAS_SKIP_NAN
};

WF_INLINE bool wf_has_only(const wf_problem *p, unsigned handled)
{
    return !(p->features & ~handled);
}

WF_INLINE unsigned wf_operands_of(const wf_problem *p)
{
    return p->features & WF_ALL_OPERANDS;
}

/* Kernels take masks of bytes and of 32-bit integers. */
WF_INLINE bool wf_is_plain_mask(wf_type type)
{
    return wf_size_of(type) == 1 || (wf_size_of(type) == 4 && !wf_is_float(type));
}

/* The features that a recipe brings. */
static inline unsigned wf_features_of(const wf_recipe *r)
{
    const wf_type mask = r->stored[WF_STORED_MASK];
    unsigned features =
        (r->skip_nan ? WF_HAS_SKIP_NAN : 0) | (r->difference ? WF_HAS_DIFFERENCE : 0) |
        (r->absolute ? WF_HAS_ABSOLUTE : 0) | (r->components > 1 ? WF_HAS_COMPONENTS : 0) |
        (r->complex_result ? WF_HAS_PARTS : 0) | (r->lone[0] || r->lone[1] ? WF_HAS_LONE : 0) |
        (mask && !wf_is_plain_mask(mask) ? WF_HAS_CONVERSION : 0);
    for (int k = 0; k < WF_STORED_MASK; k++)
        if (r->stored[k] && r->stored[k] != r->type)
            features |= wf_is_integer(r->stored[k]) && wf_size_of(r->stored[k]) == 8
                            ? WF_HAS_PIECES
                            : WF_HAS_CONVERSION;
    return features;
}

/* Whether the kernels for the problem's state can read its elements in bulk, with no need of
 * core/problem/element.h. */
WF_INLINE bool wf_is_direct(const wf_problem *p)
{
    const unsigned all_take = WF_PLAIN_TERMS | WF_FILTERS;
    const wf_term term = p->recipe.term;
    switch (p->recipe.state) {
    case WF_STATE_SUM:
        return wf_has_only(p, all_take | WF_HAS_Y | WF_HAS_DIFFERENCE | WF_HAS_ABSOLUTE);
    case WF_STATE_MOMENTS:
    case WF_STATE_EXTREME:
        return wf_has_only(p, all_take | WF_HAS_ABSOLUTE) && term == WF_TERM_VALUE;
    case WF_STATE_INTEGER:
        return wf_has_only(p, all_take | WF_HAS_Y) && term != WF_TERM_SQUARE && term != WF_TERM_ONE;
    case WF_STATE_STATISTIC:
    case WF_STATE_PRODUCT:
        return false;
    }
    WF_UNREACHABLE();
}

/* Whether ordinary addition will do. It never will for what is yet to be merged. */
WF_INLINE bool wf_is_fast(const wf_problem *p)
{
    return p->recipe.fast && p->kind == WF_KIND_REDUCTION;
}

/* Whether x and y are contiguous along dim[0]. */
WF_INLINE bool wf_is_dense(const wf_problem *p)
{
    return p->dim[0].stride[WF_OPERAND_X] == p->bytes[WF_OPERAND_X] &&
           p->dim[0].stride[WF_OPERAND_Y] == p->bytes[WF_OPERAND_Y];
}

/* Whether neighbouring outputs lie closer together in x than neighbouring positions do. */
WF_INLINE bool wf_is_columns(const wf_problem *p)
{
    const int64_t across = p->dim[p->reduced].stride[WF_OPERAND_X];
    const int64_t along = p->dim[0].stride[WF_OPERAND_X];
    return !p->offsets && !p->fused && p->outputs > 1 && across < (along < 0 ? -along : along);
}

#endif
