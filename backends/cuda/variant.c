#include "backends/cuda/variant.h"

wf_variant wf_variant_by_type(wf_type type, wf_variant f32, wf_variant f64)
{
    switch (type) {
    case WF_F32:
        return f32;
    case WF_F64:
        return f64;
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}

/* These variants take an element as bits. They tell floats from integers, and signed from
 * unsigned, at run time, but only for the types named here. */
wf_variant wf_variant_by_size(wf_type type, wf_variant one, wf_variant four, wf_variant eight)
{
    switch (type) {
    case WF_U8:
        return one;
    case WF_F32:
    case WF_I32:
    case WF_U32:
        return four;
    case WF_F64:
    case WF_I64:
    case WF_U64:
        return eight;
    case WF_NOT_REAL:
        break;
    }
    WF_UNREACHABLE();
}

enum {
    SCALARS = WF_PLAIN_TERMS | WF_FILTERS | WF_HAS_Y | WF_HAS_DIFFERENCE | WF_HAS_ABSOLUTE,
    VECTORS = SCALARS | WF_HAS_COMPONENTS | WF_HAS_X1 | WF_HAS_X2 | WF_HAS_X3 | WF_HAS_Y1 |
              WF_HAS_Y2 | WF_HAS_Y3
};

/* Whether the components of an operand keep their distances from each other, which it then sets. */
static bool find_components(int64_t *at, const wf_problem *p, int operand)
{
    for (int c = 1; c < p->recipe.components; c++) {
        const bool apart = p->bytes[operand + c];
        at[c] = apart ? (int64_t)((uintptr_t)p->base[operand + c] - (uintptr_t)p->base[operand])
                      : c * wf_size_of(p->recipe.type);
        for (int d = 0; apart && d < p->rank; d++)
            if (p->dim[d].stride[operand + c] != p->dim[d].stride[operand])
                return false;
    }
    return true;
}

static bool reads_vectors(wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return wf_has_only(p, VECTORS) && p->recipe.components > 1 &&
           p->recipe.components <= WF_MAX_ARRAYS &&
           find_components(l->component_at[0], p, WF_OPERAND_X) &&
           find_components(l->component_at[1], p, WF_OPERAND_Y);
}

static wf_key_masks key_masks_of(const wf_recipe *r)
{
    const bool wide = wf_size_of(r->type) == 8;
    const uint64_t ones = wide ? UINT64_MAX : UINT32_MAX, sign = ones - ones / 2;
    const uint64_t nans = (UINT64_C(1) << (wide ? WF_FRACTION_BITS : WF_F32_FRACTION_BITS)) - 1;
    if (!wf_is_float(r->type))
        return (wf_key_masks){.keep = ones,
                              .flip = r->minimum ? ones : 0,
                              .bias = wf_is_signed(r->type) ? sign : 0,
                              .ceiling = ones};
    return (wf_key_masks){.keep = r->absolute ? ~sign : ones,
                          .flip = r->minimum ? sign : 0,
                          .if_negative = ~sign,
                          .bias = sign - nans,
                          .ceiling = ones - 2 * nans + 1};
}

wf_variant wf_exact_variant_of(const wf_problem *p)
{
    if (p->recipe.state == WF_STATE_MOMENTS)
        return wf_is_direct(p) ? WF_BY_TYPE(p, moments) : WF_VARIANT_moments_any;
    if (!wf_is_direct(p))
        return WF_VARIANT_sum_any;
    if (p->bytes[WF_OPERAND_Y])
        return WF_BY_TYPE(p, pairs);
    return p->recipe.term == WF_TERM_SQUARE ? WF_BY_TYPE(p, squares) : WF_BY_TYPE(p, values);
}

bool wf_has_flat_kernel(const wf_problem *p)
{
    return p->recipe.state == WF_STATE_INTEGER
               ? wf_has_only(p, SCALARS) && p->recipe.term != WF_TERM_ONE &&
                     !wf_is_float(p->recipe.type)
               : wf_is_direct(p);
}

wf_variant wf_choose_variant(wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const wf_recipe *r = &p->recipe;
    const bool scalars = wf_has_only(p, SCALARS), values = scalars && r->term == WF_TERM_VALUE;
    switch (r->state) {
    case WF_STATE_SUM:
        if (r->term == WF_TERM_VALUE || !reads_vectors(l))
            return wf_exact_variant_of(p);
        return r->complex_result ? WF_BY_TYPE(p, complex_pairs) : WF_BY_TYPE(p, vectors);
    case WF_STATE_STATISTIC:
    case WF_STATE_MOMENTS:
        return values ? WF_BY_TYPE(p, moments) : WF_VARIANT_moments_any;
    case WF_STATE_EXTREME:
        l->keys = key_masks_of(r);
        if (r->term == WF_TERM_LENGTH && reads_vectors(l))
            return WF_BY_TYPE(p, lengths);
        return values ? WF_BY_SIZE(p, keys) : WF_VARIANT_keys_any;
    case WF_STATE_INTEGER:
        if (!scalars || r->term == WF_TERM_ONE || wf_is_float(r->type))
            return WF_VARIANT_words_any;
        return p->bytes[WF_OPERAND_Y] ? WF_BY_SIZE(p, word_pairs) : WF_BY_SIZE(p, words);
    case WF_STATE_PRODUCT:
        return values ? WF_BY_TYPE(p, product) : WF_VARIANT_product_any;
    }
    WF_UNREACHABLE();
}
