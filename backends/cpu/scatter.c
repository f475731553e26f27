/* The steps of a scatter that read its inputs. No two threads ever add to one cell. Where the cells
 * are few, each thread has a copy of them and a share of the strips. Otherwise it owns some cells:
 * those of some slices, or failing that of some bins, whose elements it picks from all. */
#include "backends/cpu/call.h"
#include "backends/cpu/team.h"
#include "core/problem/deposit.h"
#include "core/problem/layout.h"

enum {
    LEAST_GOOD_STRIP = 16,
    NEAR_CELL_BYTES =
        4 << 20, /* beyond, a burst of prefetches overlaps more misses than loads do */
    MOST_COPIED_BYTES = 64 << 20,
    ELEMENTS_A_COPIED_CELL = 4, /* with fewer, merging the copies takes much of the time */
    CACHE_LINE = 64,
    COST_OF_AN_ELEMENT = 4 /* against one of a plain sum */
};

typedef struct scattering {
    wf_cpu_call *call;
    wf_span cells;
    char *copies; /* or NULL */
    int64_t pitch;
    int owned; /* the dimension that is shared out, if there are no copies */
} scattering;

static wf_walk choose_walk(const wf_problem *p)
{
    int best = 0;
    for (int d = 1; d < p->rank; d++) {
        const int64_t extent = p->dim[d].extent, other = p->dim[best].extent;
        if (d != p->reduced &&
            (wf_imin(extent, other) >= LEAST_GOOD_STRIP ? wf_reach_of(p, d) < wf_reach_of(p, best)
                                                        : extent > other))
            best = d;
    }
    return wf_walk_of(p, best, WF_STRIP);
}

static void widen_window(wf_window *window, wf_window more)
{
    window->depth = (unsigned)wf_imax(window->depth, more.depth);
    window->height = (unsigned)wf_imax(window->height, more.height);
}

/* WF_STEP_SURVEY or WF_STEP_ADD. */
static void take_exactly(const wf_picks *picks)
{
    const wf_problem *p = picks->p;
    const wf_scatter *s = &p->scatter;
    const int64_t *end = s->pool + s->pool_words + wf_widest_cell(p);
    const bool surveys = s->step == WF_STEP_SURVEY;
    for (int n = 0; n < picks->count; n++) {
        wf_cell *cell = wf_picked_cell(picks, n);
        const int64_t place = wf_place_in_round(p, cell, s->turn);
        if (surveys ? !(cell->tally & WF_UNDECIDED) : place < 0)
            continue;
        wf_row row;
        wf_picked_row(&row, picks, n);
        for (int k = 0; k < wf_sums_of(&p->recipe); k++)
            for (int64_t j = 0; j < wf_products_of(&p->recipe, k); j++) {
                wf_detail_digits d = wf_element_digits(p, &row, 0, j, k);
                if (surveys) {
                    widen_window(&cell[k].exact.window, wf_window_of(d));
                    continue;
                }
                const int64_t at = wf_place_of_digits(p, cell, place, k, &d);
                for (int i = 0; i < WF_DETAIL_PRODUCT_DIGITS; i++)
                    if (d.digit[i] && s->wraps)
                        (void)wf_add_to_limb(&s->pool[at + i], end, d.digit[i], false);
                    else if (d.digit[i])
                        s->pool[at + i] += d.digit[i];
            }
    }
}

/* Takes a member's share of a problem's strips. */
static void take_strips(const scattering *all, const wf_problem *p, wf_member me)
{
    const wf_cpu_kernels *kernels = all->call->kernels;
    const wf_walk walk = choose_walk(p);
    const wf_range mine = wf_team_range(me, (wf_range){0, walk.strips}, 1);
    const wf_step step = p->scatter.step;
    wf_picks picks = {.p = p, .walk = &walk};
    for (int64_t number = mine.begin; number < mine.end; number++) {
        picks.strip = wf_strip_at(p, &walk, number, WF_ALL_STRIDED);
        if (step == WF_STEP_DEPOSIT) {
            kernels->deposit(&picks);
            continue;
        }
        kernels->pick(&picks);
        for (int k = 0; all->cells.bytes > NEAR_CELL_BYTES && k < picks.count; k++)
            __builtin_prefetch(wf_picked_cell(&picks, k));
        if (picks.count && step == WF_STEP_SCATTER)
            kernels->scatter(&picks);
        else if (picks.count)
            take_exactly(&picks);
    }
    uint64_t *greatest = picks.bad_key ? &p->scatter.table->bad_key : NULL, seen = 0;
    while (seen < picks.bad_key &&
           !__atomic_compare_exchange_n(greatest, &seen, picks.bad_key, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
}

static void share_strips(void *shared, wf_member me)
{
    const scattering *all = shared;
    take_strips(all, all->call->problem, me);
}

static void own_cells(void *shared, wf_member me)
{
    const scattering *all = shared;
    wf_problem p = *all->call->problem;
    const wf_range mine = wf_team_range(me, (wf_range){0, p.dim[all->owned].extent}, 1);
    if (mine.begin == mine.end)
        return;
    wf_layout_narrow(&p, all->owned, mine.begin, mine.end - mine.begin);
    take_strips(all, &p, (wf_member){0, 1});
}

static void merge_cells(const wf_recipe *r, char *into, const char *from, wf_range cells)
{
    const int sums = wf_sums_of(r), words = wf_cell_words(r);
    if (wf_is_summed(r))
        for (int64_t k = cells.begin * sums; k < cells.end * sums; k++)
            wf_cell_merge((wf_cell *)into + k, (const wf_cell *)from + k);
    else
        for (int64_t k = cells.begin * words; k < cells.end * words; k += words)
            wf_merge_cell_words(r->combine, words, (uint64_t *)into + k,
                                (const uint64_t *)from + k);
}

static void use_copies(void *shared, wf_member me)
{
    const scattering *all = shared;
    wf_problem p = *all->call->problem;
    p.base[WF_OPERAND_CELLS] = memset(all->copies + me.id * all->pitch, 0, (size_t)all->pitch);
    take_strips(all, &p, me);
    wf_team_barrier(me);
    const wf_range cells = {0, all->cells.bytes / wf_cell_bytes(&p.recipe)};
    for (int id = 0; id < me.size; id++)
        merge_cells(&p.recipe, all->cells.begin, all->copies + id * all->pitch,
                    wf_team_range(me, cells, CACHE_LINE));
}

/* The kept dimension, other than the bins, that shares out best; or the bins if none does. */
static int dimension_to_own(const wf_problem *p, int threads)
{
    int best = p->reduced;
    for (int d = p->reduced + 1; d < p->rank; d++)
        if (p->dim[d].extent >= threads &&
            (best == p->reduced || p->dim[d].extent > p->dim[best].extent))
            best = d;
    return best;
}

wf_status wf_cpu_scatter(wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    const int64_t elements = p->length * (p->outputs / p->dim[p->reduced].extent);
    const int threads = wf_team_size(call->state, elements * COST_OF_AN_ELEMENT);
    scattering all = {.call = call, .owned = dimension_to_own(p, threads)};
    if (p->scatter.step == WF_STEP_DEPOSIT) {
        wf_team_run(call->state, threads, share_strips, &all);
        return WF_OK;
    }
    all.cells = wf_span_of(p, WF_OPERAND_CELLS);
    all.pitch = wf_ceil_div(all.cells.bytes, CACHE_LINE) * CACHE_LINE;
    if (threads == 1 || p->scatter.step != WF_STEP_SCATTER ||
        all.pitch > MOST_COPIED_BYTES / threads ||
        all.cells.bytes / wf_cell_bytes(&p->recipe) * threads > elements / ELEMENTS_A_COPIED_CELL) {
        wf_team_run(call->state, threads, own_cells, &all);
        return WF_OK;
    }
    WF_TRY(wf_host_scratch_reserve(&call->state->copies, (size_t)(all.pitch * threads),
                                   "the threads' cells"));
    all.copies = call->state->copies.memory;
    wf_team_run(call->state, threads, use_copies, &all);
    return WF_OK;
}
