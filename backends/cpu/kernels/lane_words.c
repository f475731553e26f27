/* Extremes and integer reductions, one in each SIMD lane. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"

WF_SPECIALIZED vi64 load_words(wf_type type, wf_type as, const wf_panels *t, int operand, int i,
                               int lane)
{
    const wf_panel *from = operand ? &t->y : &t->x;
    const char *at = from->at + i * from->pitch + lane * wf_size_of(type);
    fetch_along(t, operand, i, lane * wf_size_of(type));
    return v_widen_to(wf_size_of(as), type, at);
}

/* `as` is the type of the words. Row i has the index first + i * step. */
WF_SPECIALIZED void find_in_lanes(wf_type type, wf_type as, bool indexed, bool subtracts,
                                  const wf_recipe *r, wf_states *s, const wf_panels *t,
                                  int64_t first, int64_t step)
{
    const int width = wf_size_of(as);
    const vi64 flip = key_flip(as, r), least = v_splat_bits(width, sign_bit(as));
    const vi64 keep = t->absolute ? ~least : ~(vi64){0}, steps = v_splat_bits(width, step);
    for (int lane = 0; lane < t->lanes; lane += WF_VECTOR_BYTES / width) {
        char *word = s->word + lane * width, *index = s->index + lane * width;
        vi64 best = t->fresh ? least : to_lanes(as, WF_COMBINE_MAX, v_load(word), flip, ~least);
        vi64 best_at = t->fresh || !indexed ? ~least : v_load(index);
        vi64 here = v_splat_bits(width, first), nan = {0};
        for (int i = 0; i < t->rows; i++) {
            vi64 x = load_words(type, as, t, 0, i, lane);
            if (subtracts)
                x = v_subtract_floats(type, x, load_words(type, as, t, 1, i, lane));
            x &= keep;
            const vi64 key =
                indexed ? to_lanes(as, WF_COMBINE_MAX, x, flip, ~least) : keys_of(as, x, flip);
            if (wf_is_float(type) && !indexed)
                nan |= v_is_nan(type, x);
            if (indexed) {
                const vi64 wins = v_greater(width, key, best) |
                                  (v_greater(width, best_at, here) & ~v_greater(width, best, key));
                best_at = v_select(wins, here, best_at);
                here = v_add_words(width, here, steps);
            }
            best = v_max(width, best, key);
        }
        v_store(word, (vf64)(elements_of(as, best, flip) | nan));
        if (indexed)
            v_store(index, (vf64)best_at);
    }
}

WF_SPECIALIZED void find_typed(wf_type type, const wf_recipe *r, wf_states *s, const wf_panels *t,
                               int64_t first, int64_t step)
{
    if (r->finish == WF_FINISH_INDEX)
        find_in_lanes(type, type == WF_U8 ? WF_U32 : type, true, false, r, s, t, first, step);
    else if (wf_is_float(type) && t->subtracts)
        find_in_lanes(type, type, false, true, r, s, t, first, step);
    else
        find_in_lanes(type, type, false, false, r, s, t, first, step);
}

void WF_KERNEL(extreme_lanes)(const wf_recipe *r, wf_states *s, const wf_panels *terms,
                              int64_t first, int64_t step)
{
    const wf_panels t = *terms; /* which no store can alias */
    switch (t.type) {
    case WF_F32:
        find_typed(WF_F32, r, s, &t, first, step);
        break;
    case WF_F64:
        find_typed(WF_F64, r, s, &t, first, step);
        break;
    case WF_U8:
        find_typed(WF_U8, r, s, &t, first, step);
        break;
    case WF_I32:
    case WF_U32:
        find_typed(WF_U32, r, s, &t, first, step);
        break;
    case WF_I64:
    case WF_U64:
        find_typed(WF_U64, r, s, &t, first, step);
        break;
    case WF_NOT_REAL:
        WF_UNREACHABLE();
    }
}

/* Of elements that have been widened to 64 bits. */
WF_SPECIALIZED vi64 multiply_words(wf_type type, vi64 x, vi64 y)
{
    return wf_size_of(type) == 8 ? (vi64)((vu64)x * (vu64)y)
                                 : v_multiply_low_halves(wf_is_signed(type), x, y);
}

WF_STATIC_ASSERT(WF_MAX_ROWS <= INT32_MAX >> 16, "a panel's sum of small terms would overflow");

/* Terms of at most 16 bits, whose sum down a panel fits 32. Their products are squares. */
WF_SPECIALIZED void add_small_terms(wf_type type, wf_term term, wf_states *s, const wf_panels *t)
{
    for (int lane = 0; lane < t->lanes; lane += 2 * WF_DOUBLES) {
        vi32 sum = {0};
        for (int i = 0; i < t->rows; i++) {
            const vi32 x = (vi32)load_words(type, WF_I32, t, 0, i, lane);
            sum += term == WF_TERM_VALUE ? x : term == WF_TERM_PRODUCT ? x * x : -(x != 0);
        }
        WF_UNROLLED
        for (int k = 0; k < 2; k++) {
            char *word = s->word + (lane + k * WF_DOUBLES) * sizeof(int64_t);
            const vi64 more = v_widen_integers(WF_I32, (char *)&sum + k * WF_VECTOR_BYTES / 2);
            v_store(word, (vf64)(t->fresh ? more : v_add_words(8, v_load(word), more)));
        }
    }
}

/* Returns whether any lane's word is zero. */
WF_SPECIALIZED bool combine_lanes(wf_type type, wf_type as, wf_combine how, wf_term term,
                                  wf_states *s, const wf_panels *t)
{
    const int width = wf_size_of(as);
    const vi64 neutral = v_splat_bits(8, wf_combine_identity(how)), one = v_splat_bits(width, 1);
    vi64 zero = {0};
    for (int lane = 0; lane < t->lanes; lane += WF_VECTOR_BYTES / width) {
        vi64 word = t->fresh ? neutral : v_load(s->word + lane * width);
        for (int i = 0; i < t->rows; i++) {
            vi64 x = load_words(type, as, t, 0, i, lane);
            if (term == WF_TERM_PRODUCT)
                x = multiply_words(type, x,
                                   type == WF_I16 ? x : load_words(type, as, t, 1, i, lane));
            else if (term != WF_TERM_VALUE)
                x = one & (term == WF_TERM_ZERO ? v_is_zero(width, x) : ~v_is_zero(width, x));
            word = combine(width, how, word, x);
        }
        v_store(s->word + lane * width, (vf64)word);
        zero |= v_is_zero(width, word);
    }
    return v_any(zero);
}

WF_SPECIALIZED bool combine_typed(wf_type type, const wf_recipe *r, wf_states *s,
                                  const wf_panels *t)
{
    if (r->finish == WF_FINISH_IS_NONZERO)
        return !combine_lanes(type, type, WF_COMBINE_OR, WF_TERM_NONZERO, s, t);
    if (r->finish == WF_FINISH_IS_ZERO)
        return !combine_lanes(type, type, WF_COMBINE_OR, WF_TERM_ZERO, s, t);
    if (!wf_widens(r))
        combine_lanes(type, type, r->combine, WF_TERM_VALUE, s, t);
    else if (r->combine == WF_COMBINE_MULTIPLY)
        combine_lanes(type, WF_U64, WF_COMBINE_MULTIPLY, WF_TERM_VALUE, s, t);
    else if (t->y.at)
        combine_lanes(type, WF_U64, WF_COMBINE_ADD, WF_TERM_PRODUCT, s, t);
    else if (r->term == WF_TERM_NONZERO && wf_size_of(type) < 8)
        add_small_terms(type, WF_TERM_NONZERO, s, t);
    else if (wf_size_of(type) == 1)
        add_small_terms(type, WF_TERM_VALUE, s, t);
    else if (r->term == WF_TERM_NONZERO)
        combine_lanes(type, WF_U64, WF_COMBINE_ADD, WF_TERM_NONZERO, s, t);
    else
        combine_lanes(type, WF_U64, WF_COMBINE_ADD, WF_TERM_VALUE, s, t);
    return false;
}

bool WF_KERNEL(integer_lanes)(const wf_recipe *recipe, wf_states *s, const wf_panels *terms)
{
    const wf_recipe r = *recipe;
    const wf_panels t = *terms;
    switch (t.type) {
    case WF_I8:
        if (t.y.at)
            add_small_terms(WF_I8, WF_TERM_PRODUCT, s, &t);
        else
            add_small_terms(WF_I8, WF_TERM_VALUE, s, &t);
        return false;
    case WF_I16:
        if (t.y.at)
            combine_lanes(WF_I16, WF_U64, WF_COMBINE_ADD, WF_TERM_PRODUCT, s, &t);
        else
            add_small_terms(WF_I16, WF_TERM_VALUE, s, &t);
        return false;
    case WF_U16:
        add_small_terms(WF_U16, WF_TERM_VALUE, s, &t);
        return false;
    case WF_U8:
        return combine_typed(WF_U8, &r, s, &t);
    case WF_I32:
        return combine_typed(WF_I32, &r, s, &t);
    case WF_U32:
        return combine_typed(WF_U32, &r, s, &t);
    case WF_I64:
    case WF_U64:
        return combine_typed(WF_U64, &r, s, &t);
    case WF_NO_INTEGER_AT_ALL:
        break;
    }
    WF_UNREACHABLE();
}
