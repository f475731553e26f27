#include "backends/cuda/variant.h"

#include "backends/cuda/shape.h"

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

/* The members of a family that take an element as bits lie in the order of their sizes. They tell
 * floats from integers, and signed from unsigned, at run time. */
static wf_variant by_size(const wf_problem *p, wf_variant of_bytes)
{
    return (wf_variant)((int)of_bytes + wf_top_bit((uint64_t)p->bytes[WF_OPERAND_X]));
}

_Static_assert(WF_VARIANT_keys_8 == WF_VARIANT_keys_1 + 3 &&
                   WF_VARIANT_words_8 == WF_VARIANT_words_1 + 3,
               "by_size counts from the first");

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
    const wf_type type = r->stored[WF_STORED_X];
    const int bits = 8 * wf_size_of(type), width = bits == 64 ? 64 : 32;
    const uint64_t ones = UINT64_MAX >> (64 - width), sign = ones - ones / 2;
    if (!wf_is_float(type))
        return (wf_key_masks){.keep = ones,
                              .flip = (r->minimum ? ones : 0) ^ (type == WF_I8 ? INT8_MAX + 1u : 0),
                              .bias = wf_is_signed(type) && bits > 8 ? sign : 0,
                              .ceiling = ones};
    const uint64_t nans = (UINT64_C(1) << (wf_format_of(type).precision - 1 + width - bits)) - 1;
    return (wf_key_masks){.keep = r->absolute ? ~sign : ones,
                          .flip = r->minimum ? sign : 0,
                          .if_negative = ~sign,
                          .bias = sign - nans,
                          .ceiling = ones - 2 * nans + 1};
}

/* Whether a variant that goes by the size of x can read the problem. Only bytes, among the narrow
 * types, have kernels for two operands. */
static bool reads_by_size(const wf_problem *p)
{
    const wf_type *stored = p->recipe.stored;
    return wf_has_only(p, SCALARS | WF_HAS_CONVERSION) &&
           (!stored[WF_STORED_MASK] || wf_is_plain_mask(stored[WF_STORED_MASK])) &&
           (!stored[WF_STORED_Y] ||
            (stored[WF_STORED_Y] == stored[WF_STORED_X] && p->bytes[WF_OPERAND_X] != 2));
}

/* Their moments are too rough for a result of doubles. */
static bool reads_halves(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    return wf_is_half(r->stored[WF_STORED_X]) && reads_by_size(p) &&
           (r->state == WF_STATE_SUM ||
            (r->state == WF_STATE_MOMENTS && r->out_type != WF_F64 && !p->entries));
}

wf_variant wf_exact_variant_of(const wf_problem *p)
{
    if (reads_halves(p))
        return p->recipe.state == WF_STATE_SUM ? WF_VARIANT_halves : WF_VARIANT_half_moments;
    if (!wf_is_direct(p))
        return WF_VARIANT_sum_any;
    if (p->recipe.state == WF_STATE_MOMENTS)
        return WF_BY_TYPE(p, moments);
    if (p->bytes[WF_OPERAND_Y])
        return WF_BY_TYPE(p, pairs);
    return p->recipe.term == WF_TERM_SQUARE ? WF_BY_TYPE(p, squares) : WF_BY_TYPE(p, values);
}

/* Their turns kernels are those of kernels/rough.cuh. */
static bool is_rough(wf_variant variant)
{
    return variant == WF_VARIANT_means_f32 || variant == WF_VARIANT_statistics_f32;
}

/* A rough pass's error grows with the length, until it leaves many covariances undecided. */
bool wf_suits_turns(const wf_launch *l, wf_variant variant)
{
    enum { LONGEST_ROUGH = 1 << 13 };
    return !is_rough(variant) || length_of(l) <= LONGEST_ROUGH;
}

/* It writes nothing but plain floats. */
wf_variant wf_turns_variant_of(const wf_launch *l, wf_variant variant)
{
    return is_rough(variant) && l->plain_bytes != sizeof(float) ? WF_VARIANT_statistics_f64
                                                                : variant;
}

/* Those of the module `statistics` do. */
bool wf_lists_undecided(wf_variant variant)
{
    return variant >= WF_VARIANT_means_f32 && variant <= WF_VARIANT_statistics_any;
}

/* An undecided output of statistics is marked, so it cannot also hold its initial value. */
static wf_variant choose_summed(wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const wf_recipe *r = &p->recipe;
    const bool converts = p->features & WF_HAS_CONVERSION;
    const bool widens = wf_has_only(p, (SCALARS & ~WF_HAS_DIFFERENCE) | WF_HAS_CONVERSION) &&
                        p->initial != WF_INITIAL_IN_PLACE;
    if (reads_halves(p))
        return wf_exact_variant_of(p);
    if (r->state == WF_STATE_STATISTIC) {
        if (!widens || (r->finish == WF_FINISH_MEAN && r->term != WF_TERM_VALUE))
            return WF_VARIANT_statistics_any;
        if (converts || r->absolute)
            return WF_VARIANT_statistics_f64;
        return r->finish == WF_FINISH_MEAN ? WF_BY_TYPE(p, means) : WF_BY_TYPE(p, statistics);
    }
    if (r->state == WF_STATE_MOMENTS) {
        if (wf_has_only(p, SCALARS))
            return p->entries ? WF_BY_TYPE(p, summary) : WF_BY_TYPE(p, moments);
        return widens ? WF_VARIANT_statistics_f64 : WF_VARIANT_statistics_any;
    }
    if (converts && widens)
        return WF_VARIANT_statistics_f64;
    if (r->term == WF_TERM_VALUE || !reads_vectors(l))
        return wf_exact_variant_of(p);
    return r->complex_result ? WF_BY_TYPE(p, complex_pairs) : WF_BY_TYPE(p, vectors);
}

static wf_variant choose_integer(const wf_problem *p)
{
    const bool counts = p->recipe.term == WF_TERM_ONE;
    const int64_t bytes = p->bytes[WF_OPERAND_X];
    if (!reads_by_size(p) || (counts && p->recipe.skip_nan && p->features & WF_HAS_Y))
        return WF_VARIANT_words_any;
    if (counts || !(p->features & WF_HAS_Y))
        return by_size(p, WF_VARIANT_words_1);
    return bytes == 1   ? WF_VARIANT_word_pairs_1
           : bytes == 4 ? WF_VARIANT_word_pairs_4
                        : WF_VARIANT_word_pairs_8;
}

static wf_variant choose(wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const wf_recipe *r = &p->recipe;
    const bool values = r->term == WF_TERM_VALUE;
    switch (r->state) {
    case WF_STATE_SUM:
    case WF_STATE_MOMENTS:
    case WF_STATE_STATISTIC:
        return choose_summed(l);
    case WF_STATE_EXTREME:
        l->keys = key_masks_of(r);
        if (r->term == WF_TERM_LENGTH && reads_vectors(l))
            return WF_BY_TYPE(p, lengths);
        return values && reads_by_size(p) ? by_size(p, WF_VARIANT_keys_1) : WF_VARIANT_keys_any;
    case WF_STATE_INTEGER:
        return choose_integer(p);
    case WF_STATE_PRODUCT:
        return values && wf_has_only(p, SCALARS) ? WF_BY_TYPE(p, product) : WF_VARIANT_product_any;
    }
    WF_UNREACHABLE();
}

wf_variant wf_choose_variant(wf_launch *l)
{
    const wf_variant variant = choose(l);
    const bool wide = l->problem.entries || wf_lists_undecided(variant);
    l->most_partials =
        WF_MAX_PARTIALS * WF_PARTIAL_BYTES / (wide ? WF_WIDE_PARTIAL_BYTES : WF_PARTIAL_BYTES);
    return variant;
}
