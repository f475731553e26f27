/* Feeds one output's positions to the kernels: as they lie if they are long, plain rows; staged if
 * they can be; and through core/problem/element.h otherwise. */
#include "backends/cpu/fold.h"

#include "backends/cpu/stage.h"
#include "backends/cpu/statistic.h"

enum {
    MOMENTS_PIECE = 2048,   /* moments read their input twice, so it should stay in L1 */
    PIECE = 512,            /* of terms that are made here */
    SHARED_PIECE = 1 << 15, /* a constant one is read again, from L2 */
    LEAST_ROW = 512,        /* shorter ones are staged together */
    LEAST_TWISTED_ROW = 64, /* of a complex dot, whose staging costs more */
    /* A search for one hit takes a little at first, and then ever more at a time. */
    FIRST_SEARCH = 128,
    LONGEST_SEARCH = 1 << 16
};

typedef struct folder {
    wf_cpu_call *call;
    const wf_problem *p;
    const wf_cpu_kernels *kernels;
    wf_row row;
    wf_row_sums sums;
    bool lifted;
    int64_t count, dropped;
    wf_extreme extreme;
    uint64_t word;
    wf_tree tree;
    double bar; /* for lengths: see is_outdone */
} folder;

/* Not inlined, for the sake of the stack. */
__attribute__((noinline)) static void add_lifted(folder *f, const wf_terms *t)
{
    _Alignas(64) double lifted[2][PIECE];
    const double *x = t->x, *y = t->y;
    for (int64_t done = 0; done < t->n; done += PIECE) {
        const int64_t n = wf_imin(t->n - done, PIECE);
        f->kernels->lift(lifted[0], x + done, n);
        if (y != x)
            f->kernels->lift(lifted[1], y + done, n);
        f->kernels->sum(f->sums.sum,
                        &(wf_terms){lifted[0], lifted[y != x], n, WF_F64, t->absolute});
    }
}

static void add_terms(folder *f, int which, const wf_terms *terms)
{
    if (f->sums.exact)
        f->kernels->exact(&f->sums.exact[which], terms);
    else if (f->lifted)
        add_lifted(f, terms);
    else
        f->kernels->sum(&f->sums.sum[which], terms);
}

/* Whether the positions that are left cannot matter. */
static bool is_settled(const folder *f)
{
    if (f->p->recipe.state != WF_STATE_INTEGER)
        return isnan(f->sums.sum->non_finite) && !f->p->entries;
    if (f->p->recipe.finish == WF_FINISH_VALUE || f->p->outputs > 1)
        return f->word && f->p->recipe.finish != WF_FINISH_VALUE;
    if (f->word)
        wf_cpu_note(&f->call->settled);
    return atomic_load_explicit(&f->call->settled, memory_order_relaxed);
}

static void fold_integers(folder *f, const wf_recipe *r, const char *x, const char *y, int64_t n)
{
    const int size = wf_size_of(r->type);
    int64_t piece = r->finish == WF_FINISH_VALUE ? n : FIRST_SEARCH;
    for (int64_t i = 0; i < n && !is_settled(f); i += piece) {
        piece = wf_imin(wf_imax(piece, wf_imin(4 * i, LONGEST_SEARCH)), n - i);
        f->word =
            wf_combine_words(r->combine, f->word, f->kernels->integer(r, x + i * size, y, piece));
    }
}

/* Each node is as large as its place in the tree allows. */
static void fold_leaves(folder *f, wf_type type, const char *x, int64_t n)
{
    for (int64_t leaves; n; n -= leaves, x += leaves * wf_size_of(type)) {
        const int64_t place = f->tree.leaves | WF_MOST_LEAVES;
        leaves = wf_imin(place & -place, INT64_C(1) << wf_top_bit((uint64_t)n));
        wf_tree_push(&f->tree, f->kernels->multiply(type, x, (int)leaves), leaves);
    }
}

/* Contiguous terms, of any state but an extreme. */
static void fold_terms(folder *f, const wf_recipe *r, const wf_terms *t)
{
    if (r->state == WF_STATE_SUM) {
        add_terms(f, 0, t);
    } else if (r->state == WF_STATE_MOMENTS) {
        for (int64_t i = 0; i < t->n; i += MOMENTS_PIECE) {
            const char *piece = (const char *)t->x + i * wf_size_of(t->type);
            const int64_t count = wf_imin(t->n - i, MOMENTS_PIECE);
            add_terms(f, 0, &(wf_terms){piece, NULL, count, t->type, t->absolute});
            add_terms(f, 1, &(wf_terms){piece, piece, count, t->type, false});
        }
    } else if (r->state == WF_STATE_INTEGER) {
        fold_integers(f, r, t->x, t->y, t->n);
    } else {
        fold_leaves(f, t->type, t->x, t->n);
    }
}

static void fold_in_place(folder *f, wf_range range)
{
    const wf_recipe *r = &f->p->recipe;
    const int64_t skipped = range.begin * f->p->bytes[WF_OPERAND_X], n = range.end - range.begin;
    const char *x = f->row.at[WF_OPERAND_X] + skipped, *y = f->row.at[WF_OPERAND_Y];
    f->count += n;
    if (r->state == WF_STATE_EXTREME) {
        const int64_t step = f->p->dim[0].stride[WF_INDEX_STRIDE];
        wf_extreme e = f->kernels->extreme(r, x, n, step < 0);
        e.index = f->row.index + (range.begin + e.index) * step;
        f->extreme = wf_extreme_merge(f->extreme, e);
    } else {
        const char *factor = y ? y + skipped : r->term == WF_TERM_SQUARE ? x : NULL;
        fold_terms(f, r, &(wf_terms){x, factor, n, r->type, r->absolute});
    }
}

__attribute__((noinline)) static void fold_shared_in_place(folder *f, wf_range range)
{
    const wf_problem *p = f->p;
    const wf_recipe *r = &p->recipe;
    f->count += range.end - range.begin;
    for (int64_t at = range.begin; at < range.end; at += SHARED_PIECE) {
        wf_panel from[WF_INPUTS] = {{NULL, 0}};
        WF_EACH_OPERAND (operand, p->features & (WF_HAS_X | WF_HAS_Y | WF_HAS_WEIGHTS))
            from[operand].at = f->row.at[operand] + at * wf_size_of(r->type);
        wf_panels terms = {.x = from[WF_OPERAND_X],
                           .type = r->type,
                           .lanes = (int)wf_imin(range.end - at, SHARED_PIECE),
                           .rows = 1};
        wf_name_operands(r, from[WF_OPERAND_Y], from[WF_OPERAND_WEIGHTS], &terms);
        wf_add_row_sums(p, f->kernels, &f->sums, &terms, 0, false);
    }
}

/* One part of a complex dot is a real dot of twice the length. */
__attribute__((noinline)) static void fold_twisted(folder *f, wf_range range)
{
    const wf_recipe *r = &f->p->recipe;
    const int64_t size = wf_size_of(r->type), most = 2 * PIECE * (int64_t)sizeof(double) / size;
    _Alignas(64) double y[2 * PIECE];
    f->count += range.end - range.begin;
    for (int64_t at = 2 * range.begin; at < 2 * range.end; at += most) {
        const wf_panels terms = {.y = {f->row.at[WF_OPERAND_Y] + at * size, 0},
                                 .type = r->type,
                                 .lanes = (int)wf_imin(2 * range.end - at, most),
                                 .pairing = wf_pairing_of(r)};
        f->kernels->twist(y, &terms, (int)f->row.index);
        add_terms(f, 0,
                  &(wf_terms){f->row.at[WF_OPERAND_X] + at * size, y, terms.lanes, r->type, false});
    }
}

static void fold_products(folder *f, wf_range range)
{
    const wf_problem *p = f->p;
    double a[PIECE], b[PIECE];
    f->sums.bounds[0] = f->sums.bounds[1] = (wf_bounds){INT64_MIN, INT64_MAX, 0}; /* unknown */
    for (int k = 0; k < wf_sums_of(&p->recipe); k++) {
        const int64_t products = wf_products_of(&p->recipe, k);
        wf_terms terms = {a, b, 0, WF_F64, false};
        for (int64_t i = range.begin; i < range.end; i++) {
            if (!wf_element_is_kept(p, &f->row, i))
                continue;
            f->count += !k;
            for (int64_t j = 0; j < products; j++) {
                const wf_factors factors = wf_factors_of(p, &f->row, i, k, j);
                a[terms.n] = factors.a;
                b[terms.n] = factors.b;
                if (++terms.n == PIECE) {
                    add_terms(f, k, &terms);
                    terms.n = 0;
                }
            }
        }
        add_terms(f, k, &terms);
    }
}

/* Spares most vectors the fixed formula. Away from underflow and overflow, that formula and a plain
 * sum of fewer than 2^31 squares (more are refused) are both within 2^-22 of the truth, so a vector
 * whose plain sum is beaten by the margin cannot win. A NaN is never beaten. */
static inline bool is_outdone(folder *f, int64_t i)
{
    const double margin = 0x1p-19;
    double plain = 0;
    for (int64_t j = 0; j < f->p->recipe.components; j++) {
        const double c = wf_element_component(f->p, &f->row, i, j);
        plain += c * c;
    }
    const double score = f->p->recipe.minimum ? -plain : plain;
    if (score < f->bar)
        return true;
    if (plain > 0x1p-900 && plain < 0x1p900)
        f->bar = fmax(f->bar, score - margin * plain);
    return false;
}

static void fold_elements(folder *f, wf_range range)
{
    const wf_problem *p = f->p;
    for (int64_t i = range.begin; i < range.end; i++) {
        const bool kept = wf_element_is_kept(p, &f->row, i);
        if (p->recipe.state == WF_STATE_PRODUCT)
            wf_tree_push(&f->tree, wf_scaled_of(kept ? wf_element_value(p, &f->row, i) : 1), 1);
        else if (!kept)
            continue;
        else if (p->recipe.state != WF_STATE_EXTREME)
            f->word =
                wf_combine_words(p->recipe.combine, f->word, wf_element_integer(p, &f->row, i));
        else if (p->recipe.term != WF_TERM_LENGTH || !is_outdone(f, i))
            f->extreme = wf_extreme_merge(f->extreme, wf_element_key(p, &f->row, i));
    }
}

static void fold_each_row(folder *f, int64_t output, wf_range range,
                          void (*fold_row)(folder *, wf_range))
{
    for (int64_t at = range.begin; at < range.end;) {
        const wf_piece piece = wf_piece_at(f->p, at, range.end);
        wf_row_locate(&f->row, f->p, output, piece.row);
        fold_row(f, piece.range);
        at += piece.range.end - piece.range.begin;
    }
}

/* Whether indices rise or fall all the way through neighbouring rows, as ties need them to. */
static bool rows_are_in_order(const wf_problem *p)
{
    const int64_t along = p->dim[0].stride[WF_INDEX_STRIDE],
                  next = p->dim[1].stride[WF_INDEX_STRIDE];
    return along < 0 ? next < along : along ? next > along : true;
}

/* The tile from a position on: part of its row, or several whole rows. */
static wf_tile tile_at(folder *f, const wf_staging *s, int64_t output, wf_range range)
{
    const wf_problem *p = f->p;
    const wf_piece piece = wf_piece_at(p, range.begin, range.end);
    const int64_t *along = p->dim[0].stride, extent = p->dim[0].extent;
    wf_tile t = {.lane = along, .run = p->dim[1].stride, .row = along, .runs = 1, .rows = 1};
    wf_row_locate(&f->row, p, output, piece.row);
    t.lanes = (int)wf_imin(piece.range.end - piece.range.begin, s->capacity);
    t.part = f->row.index;
    if (t.lanes == extent && p->reduced > 1 && rows_are_in_order(p))
        t.runs = (int)wf_imin(wf_imin(s->capacity, range.end - range.begin) / extent,
                              p->dim[1].extent - piece.row % p->dim[1].extent);
    WF_EACH_OPERAND (operand, p->features & ((1u << WF_INPUTS) - 1))
        t.at[operand] = f->row.at[operand] + piece.range.begin * along[operand];
    f->row.index += piece.range.begin * along[WF_INDEX_STRIDE];
    return t;
}

/* Returns false if the panel cannot tell the extreme. */
static bool find_in_tile(folder *f, const wf_staging *s, const wf_tile *t, const wf_panels *terms,
                         int64_t dropped)
{
    const int64_t step = t->lane[WF_INDEX_STRIDE], n = (int64_t)t->lanes * t->runs;
    const int size = wf_size_of(terms->type);
    wf_recipe r = s->recipe;
    r.absolute = terms->absolute;
    if (dropped == n)
        return true;
    wf_extreme e = f->kernels->extreme(&r, terms->x.at, n, step < 0);
    if (dropped && r.finish == WF_FINISH_INDEX && wf_is_fill(s, terms->x.at + e.index * size, size))
        return false;
    e.index =
        f->row.index + e.index % t->lanes * step + e.index / t->lanes * t->run[WF_INDEX_STRIDE];
    if (!wf_unstage_key(s, &e))
        return false;
    f->extreme = wf_extreme_merge(f->extreme, e);
    return true;
}

__attribute__((noinline)) static void fold_staged(folder *f, int64_t output, wf_range range)
{
    wf_staging s;
    wf_stage room;
    wf_staging_init(&s, f->p, f->kernels, false);
    while (range.begin < range.end && !is_settled(f)) {
        const wf_tile t = tile_at(f, &s, output, range);
        const int64_t n = (int64_t)t.lanes * t.runs;
        const wf_range tile = {range.begin, range.begin + n};
        f->count += n;
        for (int64_t j = 0; j < wf_stage_sets(&s); j++) {
            wf_panels terms;
            const int64_t dropped = wf_stage_tile(&s, &t, j, &room, &terms);
            if (terms.inexact) { /* integers are not mapped, and weights are in every set */
                WF_ASSERT(!j);
                f->count -= n;
                fold_each_row(f, output, tile, fold_products);
                break;
            }
            f->count -= dropped;
            f->dropped += dropped;
            if (wf_shares_reads(f->p))
                wf_add_row_sums(f->p, f->kernels, &f->sums, &terms, j, dropped);
            else if (s.recipe.state != WF_STATE_EXTREME)
                fold_terms(f, &s.recipe,
                           &(wf_terms){terms.x.at, terms.y.at, n, terms.type, terms.absolute});
            else if (!find_in_tile(f, &s, &t, &terms, dropped))
                fold_each_row(f, output, tile, fold_elements);
        }
        range.begin += n;
    }
}

static bool has_dense_rows(const wf_problem *p)
{
    return wf_is_dense(p) && (p->reduced == 1 || p->dim[0].extent >= LEAST_ROW);
}

static bool is_read_in_place(const wf_problem *p)
{
    const bool plain =
        p->recipe.state == WF_STATE_PRODUCT
            ? wf_has_only(p, WF_PLAIN_TERMS)
            : wf_is_direct(p) && wf_has_only(p, WF_PLAIN_TERMS | WF_HAS_Y | WF_HAS_ABSOLUTE);
    return plain && has_dense_rows(p);
}

static bool shares_reads_in_place(const wf_problem *p)
{
    return wf_shares_reads(p) && wf_has_only(p, WF_PLAIN_TERMS | WF_HAS_Y | WF_HAS_WEIGHTS) &&
           has_dense_rows(p) &&
           p->dim[0].stride[WF_OPERAND_WEIGHTS] == p->bytes[WF_OPERAND_WEIGHTS];
}

static void fold_rows(folder *f, wf_cpu_call *call, int64_t output, wf_range range,
                      wf_accumulator *exact, bool lifted)
{
    const wf_problem *p = call->unpaired ? call->unpaired : call->problem;
    f->call = call;
    f->p = p;
    f->kernels = call->kernels;
    f->sums.exact = exact;
    f->lifted = lifted;
    f->sums.sum[0] = (wf_sum){.fast = wf_is_fast(p) && !lifted,
                              .single = p->recipe.out_type == WF_F32 &&
                                        p->kind != WF_KIND_PARTIALS && !wf_shares_reads(p)};
    for (int k = 1; k < wf_imax(wf_sums_of(&p->recipe), 2); k++)
        f->sums.sum[k] = (wf_sum){0};
    f->count = f->dropped = 0;
    for (int k = 0; wf_shares_reads(p) && k < 2; k++)
        f->sums.bounds[k] = wf_no_bounds();
    f->bar = -wf_infinity();
    f->extreme = wf_extreme_none();
    f->word = wf_combine_identity(p->recipe.combine);
    f->tree.leaves = 0;
    if (!p->entries && is_read_in_place(p))
        fold_each_row(f, output, range, fold_in_place);
    else if (shares_reads_in_place(p))
        fold_each_row(f, output, range, fold_shared_in_place);
    else if (wf_is_plain_complex_dot(p) && wf_is_dense(p) &&
             (p->reduced == 1 || p->dim[0].extent >= LEAST_TWISTED_ROW))
        fold_each_row(f, output, range, fold_twisted);
    else if (p->recipe.term == WF_TERM_ONE && !(p->features & WF_FILTERS))
        f->word = (uint64_t)(range.end - range.begin);
    else if (wf_can_stage(p))
        fold_staged(f, output, range);
    else
        fold_each_row(f, output, range, wf_is_summed(&p->recipe) ? fold_products : fold_elements);
}

void wf_fold(wf_cpu_call *call, int64_t output, wf_range range, wf_folded *folded)
{
    const wf_recipe *r = &call->problem->recipe;
    folder f;
    fold_rows(&f, call, output, range, NULL, false);
    if (r->state == WF_STATE_STATISTIC) {
        folded->statistics =
            (wf_statistics){.count = f.count, .non_finite = f.sums.sum->non_finite};
        for (int k = 0; k < r->sums; k++)
            folded->statistics.sum[k] = f.sums.sum[k].ball;
        for (int k = 0; k < 2; k++)
            folded->bounds[k] = wf_bounds_close(f.sums.bounds[k], r->weighted, f.dropped);
    } else if (wf_is_summed(r)) {
        folded->estimate = (wf_estimate){f.sums.sum[0].ball, f.sums.sum[1].ball, f.count, false};
        folded->non_finite = f.sums.sum->non_finite;
        folded->extremes = call->problem->entries
                               ? wf_bounds_close(f.sums.bounds[0], false, f.dropped)
                               : wf_no_bounds();
    } else if (r->state == WF_STATE_EXTREME) {
        folded->extreme = f.extreme;
    } else if (r->state == WF_STATE_INTEGER) {
        folded->word = f.word;
    } else {
        folded->product = wf_tree_root(&f.tree);
    }
}

bool wf_may_lift(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    return r->state == WF_STATE_SUM && r->term != WF_TERM_VALUE && r->type == WF_F64 &&
           p->initial == WF_INITIAL_NONE && p->kind != WF_KIND_PARTIALS;
}

wf_ball wf_fold_lifted(wf_cpu_call *call, int64_t output, wf_range range)
{
    folder f;
    fold_rows(&f, call, output, range, NULL, true);
    if (f.sums.sum->non_finite != 0) /* from a factor that has overflowed */
        f.sums.sum->ball.error = wf_infinity();
    return f.sums.sum->ball;
}

void wf_fold_exact(wf_cpu_call *call, int64_t output, wf_range range, wf_accumulator *acc)
{
    folder f;
    fold_rows(&f, call, output, range, acc, false);
    acc->word[WF_ACC_COUNT] += f.count;
}

void wf_folded_merge(const wf_recipe *r, wf_folded *folded, const wf_folded *later)
{
    if (r->state == WF_STATE_STATISTIC) {
        wf_statistics_merge(&folded->statistics, &later->statistics, r->sums);
        for (int k = 0; k < 2; k++)
            wf_bounds_merge(&folded->bounds[k], later->bounds[k]);
    } else if (wf_is_summed(r)) {
        wf_ball_merge(&folded->estimate.sum, later->estimate.sum);
        wf_ball_merge(&folded->estimate.squares, later->estimate.squares);
        folded->estimate.count += later->estimate.count;
        folded->non_finite += later->non_finite;
        wf_bounds_merge(&folded->extremes, later->extremes);
    } else if (r->state == WF_STATE_EXTREME) {
        folded->extreme = wf_extreme_merge(folded->extreme, later->extreme);
    } else if (r->state == WF_STATE_INTEGER) {
        folded->word = wf_combine_words(r->combine, folded->word, later->word);
    } else {
        folded->product = wf_scaled_multiply(folded->product, later->product);
    }
}
