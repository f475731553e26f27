/* What to compute, apart from where the data lies. */
#ifndef WF_CORE_PROBLEM_RECIPE_H
#define WF_CORE_PROBLEM_RECIPE_H

#include "core/base/scalar.h"
#include "core/exact/finish.h"
#include "core/problem/operand.h"

/* What is carried from element to element. Kernels are keyed by this. */
typedef enum wf_state {
    WF_STATE_SUM,
    WF_STATE_MOMENTS,   /* the sum of the values and that of their squares */
    WF_STATE_STATISTIC, /* the sums of core/problem/terms.h */
    WF_STATE_EXTREME,
    WF_STATE_INTEGER,
    WF_STATE_PRODUCT
} wf_state;

/* What a position contributes. Below, v is x, or x - y if the recipe takes differences. */
typedef enum wf_term {
    WF_TERM_VALUE,   /* v */
    WF_TERM_SQUARE,  /* v * v, summed over the components */
    WF_TERM_PRODUCT, /* x * y */
    WF_TERM_LENGTH,  /* the squared length of v by the fixed formula */
    WF_TERM_NONZERO, /* v != 0 */
    WF_TERM_ZERO,    /* v == 0 */
    WF_TERM_ONE      /* 1; a scatter that has keys may then have no x */
} wf_term;

/* How two 64-bit integers or keys merge. */
typedef enum wf_combine {
    WF_COMBINE_ADD,
    WF_COMBINE_MULTIPLY,
    WF_COMBINE_AND,
    WF_COMBINE_OR,
    WF_COMBINE_XOR,
    WF_COMBINE_MAX
} wf_combine;

enum { WF_STORED_X, WF_STORED_Y, WF_STORED_WEIGHTS, WF_STORED_MASK, WF_STORED_TYPES };
enum { WF_PRODUCT_SUM = 1, WF_MOST_SUMS = 5 };

typedef struct wf_recipe {
    wf_state state;
    wf_term term;
    wf_finish finish;
    wf_combine combine;
    wf_type type;                    /* in which kernels take one real component of x and y */
    wf_type stored[WF_STORED_TYPES]; /* of that component in memory */
    wf_type out_type;                /* of one real part of a result */
    int64_t components;
    int64_t ddof;
    bool difference;
    bool absolute;        /* of the term */
    bool minimum;         /* keys are inverted, so the greatest key is the least value */
    bool zero_when_empty; /* rather than the identity of max */
    bool complex_result;  /* then each part is an output of its own */
    bool conjugate;
    bool skip_nan;
    bool fast;
    bool reads_y; /* as a second operand. Otherwise that place may hold the weights. */
    bool lone[2]; /* x, or y, is real where the other is complex */
    bool weighted;

    /* Of a statistic: how many sums it has, and which of them these are, or 0. */
    uint8_t sums, second_sum, weight_sum, outlier_sum;
} wf_recipe;

WF_INLINE bool wf_is_summed(const wf_recipe *r)
{
    return r->state == WF_STATE_SUM || r->state == WF_STATE_MOMENTS ||
           r->state == WF_STATE_STATISTIC;
}

/* How many sums a state carries, if it is summed. */
WF_INLINE int wf_sums_of(const wf_recipe *r)
{
    return r->state == WF_STATE_STATISTIC ? r->sums : r->state == WF_STATE_MOMENTS ? 2 : 1;
}

WF_INLINE bool wf_needs_count(const wf_recipe *r)
{
    return r->finish == WF_FINISH_MEAN || r->state == WF_STATE_MOMENTS ||
           r->state == WF_STATE_STATISTIC;
}

/* Weights take the place of y if they can, so that whatever reads two operands reads them. */
WF_INLINE int wf_weights_operand(const wf_recipe *r)
{
    return r->reads_y || r->components > 1 || r->complex_result ? WF_OPERAND_WEIGHTS : WF_OPERAND_Y;
}

/* The operand is x, y, the weights or the mask. */
WF_INLINE wf_type wf_stored_type(const wf_recipe *r, int operand)
{
    return r->stored[operand == WF_OPERAND_X         ? WF_STORED_X
                     : operand == WF_OPERAND_Y       ? WF_STORED_Y
                     : operand == WF_OPERAND_WEIGHTS ? WF_STORED_WEIGHTS
                                                     : WF_STORED_MASK];
}

/* Whether a result that is a value has less room than kernels give it. */
WF_INLINE bool wf_narrows(const wf_recipe *r)
{
    return wf_size_of(r->out_type) < wf_size_of(r->type) && r->finish != WF_FINISH_IS_ZERO &&
           r->finish != WF_FINISH_IS_NONZERO;
}

WF_INLINE uint64_t wf_combine_identity(wf_combine how)
{
    return how == WF_COMBINE_AND ? UINT64_MAX : how == WF_COMBINE_MULTIPLY;
}

WF_INLINE uint64_t wf_combine_words(wf_combine how, uint64_t a, uint64_t b)
{
    switch (how) {
    case WF_COMBINE_ADD:
        return a + b;
    case WF_COMBINE_MULTIPLY:
        return a * b;
    case WF_COMBINE_AND:
        return a & b;
    case WF_COMBINE_OR:
        return a | b;
    case WF_COMBINE_XOR:
        return a ^ b;
    case WF_COMBINE_MAX:
        return a > b ? a : b;
    }
    WF_UNREACHABLE();
}

/* Whether a sum may use ordinary addition. A result wider than its terms would show the error. */
WF_INLINE bool wf_allows_fast(unsigned flags, wf_type type, wf_type out_type)
{
    return flags & WF_FAST && out_type == type;
}

#endif
