/* The bounded pass of a scatter, a strip at a time. Keys, filters and maps go by vectors, and then
 * each term is added to its cell (core/problem/cell.h). */
#include "backends/cpu/kernels/strips.h"

enum { WORD_BITS = 64, STREAMS = 8 };

/* A thread that owns some of the bins picks few positions, so it visits only those. */
WF_SPECIALIZED void pick_some(wf_picks *s, const uint64_t *key, const int64_t *keep)
{
    const wf_scatter *scatter = &s->p->scatter;
    const uint64_t n = (uint64_t)s->strip.length, first_key = scatter->first_key;
    const uint64_t bins = (uint64_t)s->p->dim[s->p->reduced].extent;
    const uint64_t negative = wf_is_signed(scatter->key_type) ? WF_SIGN_BIT : 0;
    uint64_t greatest = 0, count = 0;
    for (uint64_t first = 0; first < n; first += WORD_BITS) {
        const uint64_t length = n - first < WORD_BITS ? n - first : WORD_BITS;
        uint64_t bits = 0;
#pragma omp simd reduction(| : bits) reduction(max : greatest)
        for (uint64_t i = 0; i < length; i++) {
            const uint64_t own = key[first + i], kept = keep ? (uint64_t)keep[first + i] : 1;
            const uint64_t counted = own & -(kept & ~((own & negative) >> (WORD_BITS - 1)));
            greatest = counted > greatest ? counted : greatest;
            bits |= (own - first_key < bins ? kept : 0) << i;
        }
        for (; bits; bits &= bits - 1, count++) {
            const uint64_t i = first + (uint64_t)__builtin_ctzll(bits);
            s->at[count] = (uint16_t)i;
            s->cell[count] = s->cell[i];
        }
    }
    s->count = (int)count;
    if (greatest >= scatter->end_key && greatest > s->bad_key)
        s->bad_key = greatest;
}

void WF_KERNEL(pick)(wf_picks *s)
{
    const wf_problem *p = s->p;
    const uint64_t first_key = p->scatter.first_key;
    const int n = s->strip.length;
    const uint64_t bins = (uint64_t)p->dim[p->reduced].extent;
    const uint64_t bin_step = (uint64_t)p->dim[p->reduced].stride[WF_OPERAND_CELLS];
    const uint64_t step = (uint64_t)p->dim[s->walk->along].stride[WF_OPERAND_CELLS];
    const bool filters = p->features & WF_FILTERS;
    _Alignas(WF_WIDEST_VECTOR) uint64_t room[WF_STRIP];
    _Alignas(WF_WIDEST_VECTOR) int64_t keep[WF_STRIP];
    const uint64_t *key = p->bytes[WF_OPERAND_KEYS]
                              ? widened(s, WF_OPERAND_KEYS, p->scatter.key_type, room)
                              : memset(room, 0, (size_t)n * sizeof *room);
    uint64_t outside = 0, at = (uint64_t)s->strip.offset[WF_OPERAND_CELLS];
    int64_t *cell = s->cell;
#pragma omp simd reduction(| : outside) linear(at : step)
    for (int i = 0; i < n; i++) {
        const uint64_t bin = key[i] - first_key;
        outside |= bin | (bins - 1 - bin);
        cell[i] = (int64_t)(at + bin * bin_step);
        at += step;
    }
    s->count = n;
    if (filters) {
        filter_strip(s, keep);
        pick_some(s, key, keep);
    } else if (outside & WF_SIGN_BIT) {
        pick_some(s, key, NULL);
    }
}

/* For position i of the next strip, which is apt to follow this one. */
WF_SPECIALIZED void ask_ahead(strip_view values, strip_view keys, int i)
{
    v_prefetch(values.at, (values.length + i) * values.stride);
    v_prefetch(keys.at, (keys.length + i) * keys.stride);
}

/* Distant positions take turns, so that a run of one key does not wait on its own stores. The loop
 * is long enough to hide the reading of the next strip. */
WF_SPECIALIZED void fetch_and_add(const wf_picks *s, size_t word, const double *x, double *found,
                                  int count)
{
    char *const cells = s->p->base[WF_OPERAND_CELLS] + word;
    const int64_t *cell = s->cell;
    const strip_view values = view_in(s, WF_OPERAND_X);
    const strip_view keys = s->p->bytes[WF_OPERAND_KEYS] ? view_in(s, WF_OPERAND_KEYS) : values;
    const int share = count / STREAMS;
    for (int k = 0; k < share; k++) {
        ask_ahead(values, keys, k * STREAMS);
        WF_UNROLLED
        for (int stream = 0; stream < STREAMS; stream++) {
            const int i = stream * share + k;
            double *at = (double *)(cells + cell[i]);
            *at = (found[i] = *at) + x[i];
        }
    }
    for (int i = share * STREAMS; i < values.length; i += STREAMS)
        ask_ahead(values, keys, i);
    for (int i = share * STREAMS; i < count; i++) {
        double *at = (double *)(cells + cell[i]);
        *at = (found[i] = *at) + x[i];
    }
}

/* Adds x[k] to the double at `word` in picked cell k, and sets dropped[k] to what the rounding
 * lost. Returns whether that is anything. The scalar loop is as short as a plain scatter-add, since
 * it only notes what it found; TwoSum then goes by vectors. */
static bool add_to_doubles(const wf_picks *s, size_t word, const double *x, double *dropped)
{
    _Alignas(WF_WIDEST_VECTOR) double found[WF_STRIP];
    const int count = s->count;
    if (count == WF_STRIP)
        fetch_and_add(s, word, x, found, WF_STRIP);
    else
        fetch_and_add(s, word, x, found, count);
    uint64_t any = 0;
#pragma omp simd reduction(| : any)
    for (int i = 0; i < count; i++) {
        double residual;
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses count of the streams */
        (void)wf_two_sum(found[i], x[i], &residual);
        any |= wf_bits_of(dropped[i] = residual);
    }
    return any & ~WF_SIGN_BIT;
}

/* These two do what wf_ball_add_low and wf_ball_add do, to the ball of sum `which` in each picked
 * cell. The steps come in another order, and each keeps the ball whole. */
static void add_to_lows(const wf_picks *s, int which, double *x)
{
    const size_t ball = (size_t)which * sizeof(wf_cell) + offsetof(wf_cell, ball);
    const int count = s->count;
    if (add_to_doubles(s, ball + offsetof(wf_ball, low), x, x))
        for (int k = 0; k < count; k++)
            ((wf_cell *)wf_picked_cell(s, k))[which].ball.error += fabs(x[k]);
}

static void add_to_balls(const wf_picks *s, int which, const double *x)
{
    _Alignas(WF_WIDEST_VECTOR) double dropped[WF_STRIP];
    const size_t ball = (size_t)which * sizeof(wf_cell) + offsetof(wf_cell, ball);
    if (add_to_doubles(s, ball + offsetof(wf_ball, high), x, dropped))
        add_to_lows(s, which, dropped);
}

static void add_values(const wf_picks *s, const double *x)
{
    _Alignas(WF_WIDEST_VECTOR) double finite[WF_STRIP];
    uint64_t any = 0;
#pragma omp simd reduction(| : any)
    for (int k = 0; k < s->count; k++)
        any |= (wf_bits_of(x[k]) & ~WF_SIGN_BIT) + (UINT64_C(1) << WF_FRACTION_BITS);
    for (int k = 0; any & WF_SIGN_BIT && k < s->count; k++) {
        finite[k] = wf_is_finite(x[k]) ? x[k] : 0;
        if (!wf_is_finite(x[k]))
            wf_cell_add(wf_picked_cell(s, k), x[k]);
    }
    add_to_balls(s, 0, any & WF_SIGN_BIT ? finite : x);
}

static void add_products(const wf_picks *s, int which, const double *a, const double *b)
{
    _Alignas(WF_WIDEST_VECTOR) double high[WF_STRIP], low[WF_STRIP];
    int64_t any_odd = 0;
    high[0] = low[0] = 0; /* compilers cannot tell that there are picks */
#pragma omp simd reduction(| : any_odd)
    for (int k = 0; k < s->count; k++) {
        const int64_t splits = splits_exactly(a[k], b[k]);
        const double product = a[k] * b[k];
        any_odd |= !splits;
        high[k] = wf_double_of(wf_bits_of(product) & -(uint64_t)splits);
        low[k] = wf_double_of(wf_bits_of(fma(a[k], b[k], -product)) & -(uint64_t)splits);
    }
    add_to_balls(s, which, high);
    add_to_lows(s, which, low);
    for (int k = 0; any_odd && k < s->count; k++)
        if (!splits_exactly(a[k], b[k]))
            wf_cell_add_product((wf_cell *)wf_picked_cell(s, k) + which, a[k], b[k]);
}

/* Moves the picked positions to the front. `x` may be `room`. */
static const double *picked_only(const wf_picks *s, const double *x, double *room)
{
    if (!x || s->count == s->strip.length)
        return x;
    for (int k = 0; k < s->count; k++)
        room[k] = x[s->at[k]];
    return room;
}

static void scatter_sums(const wf_picks *s)
{
    char *const cells = s->p->base[WF_OPERAND_CELLS];
    const int counted = wf_counts_terms(s->p) ? s->count : 0;
    strip_terms t;
    load_strip_terms(s, &t);
    const double *a = picked_only(s, t.a, t.room[0]);
    const double *b = t.b == t.a ? a : picked_only(s, t.b, t.room[1]);
    if (b)
        add_products(s, 0, a, b);
    else
        add_values(s, a);
    if (s->p->recipe.state == WF_STATE_MOMENTS)
        add_products(s, 1, a, a);
    for (int k = 0; k < counted; k++)
        ((wf_cell *)(cells + s->cell[k]))->tally++;
}

/* x, or w * x if there is a w. */
static void add_weighted(const wf_picks *s, int which, const double *x, const double *w)
{
    if (w)
        add_products(s, which, x, w);
    else
        add_to_balls(s, which, x);
}

/* x * y, or w * x * y if there is a w, where w * x splits exactly. */
static void add_weighted_products(const wf_picks *s, const double *x, const double *y,
                                  const double *w)
{
    _Alignas(WF_WIDEST_VECTOR) double part[WF_STRIP];
    part[0] = 0; /* compilers cannot tell that there are picks */
    if (!w)
        add_products(s, WF_PRODUCT_SUM, x, y);
    for (int trailing = 0; w && trailing <= (s->p->recipe.type == WF_F64); trailing++) {
#pragma omp simd
        for (int k = 0; k < s->count; k++)
            part[k] = trailing ? fma(w[k], x[k], -(w[k] * x[k])) : w[k] * x[k];
        add_products(s, WF_PRODUCT_SUM, part, y);
    }
}

static bool is_plain_statistic(const wf_problem *p)
{
    return wf_has_only(p, WF_PLAIN_TERMS | WF_FILTERS | WF_HAS_KEYS | WF_HAS_Y | WF_HAS_WEIGHTS |
                              WF_HAS_CONVERSION) &&
           (p->recipe.finish != WF_FINISH_MEAN || p->recipe.term == WF_TERM_VALUE);
}

/* Adds nothing, and returns false, unless each value is finite, and splits exactly with its weight.
 * Not inlined, for the sake of the stack. */
__attribute__((noinline)) static bool scatter_statistic(const wf_picks *s)
{
    const wf_recipe *r = &s->p->recipe;
    const int operand[] = {WF_OPERAND_X, r->reads_y ? WF_OPERAND_Y : -1,
                           r->weighted ? wf_weights_operand(r) : -1};
    _Alignas(WF_WIDEST_VECTOR) double room[3][WF_STRIP];
    const double *value[3] = {NULL, NULL, NULL};
    for (int k = 0; k < 3; k++)
        if (operand[k] >= 0)
            value[k] = picked_only(s, as_doubles(s, operand[k], room[k]), room[k]);
    const double *x = value[0], *y = value[1] ? value[1] : x, *w = value[2];
    const double *wx = w ? w : x, *wy = w ? w : y;
    int64_t any_odd = 0;
#pragma omp simd reduction(| : any_odd)
    for (int k = 0; k < s->count; k++)
        any_odd |= (int)!splits_exactly(wx[k], x[k]) | (int)!splits_exactly(wy[k], y[k]);
    if (any_odd)
        return false;
    add_weighted(s, 0, x, w);
    if (r->second_sum)
        add_weighted(s, r->second_sum, y, w);
    if (w)
        add_to_balls(s, r->weight_sum, w);
    if (r->finish != WF_FINISH_MEAN)
        add_weighted_products(s, x, wf_is_covariance(r) ? y : x, w);
    if (r->term == WF_TERM_SQUARE)
        add_weighted_products(s, y, y, w);
    for (int k = 0; k < s->count; k++)
        ((wf_cell *)wf_picked_cell(s, k))->tally++;
    return true;
}

/* The first word of each position, if the recipe's terms are plain; otherwise NULL. */
static const uint64_t *load_strip_words(const wf_picks *s, uint64_t *word)
{
    const wf_recipe r = s->p->recipe;
    const int n = s->strip.length;
    if (r.term == WF_TERM_ONE) {
#pragma omp simd
        for (int i = 0; i < n; i++)
            word[i] = 1;
        return word;
    }
    if (wf_is_float(r.type) && r.term == WF_TERM_VALUE && r.components == 1) {
        strip_terms t;
        load_strip_terms(s, &t);
#pragma omp simd
        for (int i = 0; i < n; i++)
            word[i] = wf_key_of_float(t.a[i], r.minimum);
        return word;
    }
    const bool tests = r.term == WF_TERM_ZERO || r.term == WF_TERM_NONZERO;
    if (!tests && (wf_is_float(r.type) || s->p->bytes[WF_OPERAND_Y] || r.absolute ||
                   r.term == WF_TERM_SQUARE))
        return NULL;
    const uint64_t used = wf_is_float(r.type) ? INT64_MAX : UINT64_MAX;
    const uint64_t flip = r.state == WF_STATE_EXTREME ? wf_flip_integer(0, &r)
                          : tests                     ? r.term != WF_TERM_NONZERO
                                                      : wf_combine_identity(r.combine);
    const uint64_t *x = widened(s, WF_OPERAND_X, r.stored[WF_STORED_X], word);
#pragma omp simd
    for (int i = 0; i < n; i++)
        word[i] = (tests ? (x[i] & used) != 0 : x[i]) ^ flip;
    return word;
}

WF_SPECIALIZED void merge_into_cells(const wf_picks *s, const uint64_t *word, wf_combine how,
                                     int words)
{
    char *const cells = s->p->base[WF_OPERAND_CELLS];
    const int count = s->count;
    const bool all = count == s->strip.length;
    const int64_t first = s->p->index_origin + s->strip.offset[WF_INDEX_STRIDE];
    const int64_t step = s->p->dim[s->walk->along].stride[WF_INDEX_STRIDE];
    for (int k = 0; k < count; k++) {
        const int i = all ? k : s->at[k];
        const uint64_t own[WF_MOST_CELL_WORDS] = {word[i], ~(uint64_t)(first + i * step)};
        wf_merge_cell_words(how, words, (uint64_t *)(cells + s->cell[k]), own);
    }
}

static void scatter_elements(const wf_picks *s)
{
    const wf_recipe *r = &s->p->recipe;
    for (int k = 0; k < s->count; k++) {
        uint64_t word[WF_MOST_CELL_WORDS];
        wf_row row;
        wf_picked_row(&row, s, k);
        if (wf_is_summed(r)) {
            wf_cell *cell = wf_picked_cell(s, k);
            cell->tally++;
            for (int sum = 0; sum < wf_sums_of(r); sum++)
                wf_cell_add_element(cell + sum, s->p, &row, 0, sum);
        } else {
            wf_element_words(s->p, &row, 0, word);
            wf_merge_cell_words(r->combine, wf_cell_words(r), wf_picked_cell(s, k), word);
        }
    }
}

void WF_KERNEL(scatter)(const wf_picks *s)
{
    const wf_recipe *r = &s->p->recipe;
    _Alignas(WF_WIDEST_VECTOR) uint64_t room[WF_STRIP];
    if (wf_is_summed(r) && r->components == 1 && r->state != WF_STATE_STATISTIC) {
        scatter_sums(s);
        return;
    }
    if (r->state == WF_STATE_STATISTIC && is_plain_statistic(s->p) && scatter_statistic(s))
        return;
    const uint64_t *word = wf_is_summed(r) ? NULL : load_strip_words(s, room);
    if (!word)
        scatter_elements(s);
    else if (r->finish == WF_FINISH_INDEX)
        merge_into_cells(s, word, WF_COMBINE_MAX, 2);
    else if (r->combine == WF_COMBINE_ADD)
        merge_into_cells(s, word, WF_COMBINE_ADD, 1);
    else if (r->combine == WF_COMBINE_MAX)
        merge_into_cells(s, word, WF_COMBINE_MAX, 1);
    else
        merge_into_cells(s, word, r->combine, 1);
}
