#include "backends/cpu/scan_lanes.h"

#include "backends/cpu/scanner.h"
#include "core/base/fpenv.h"

enum {
    LEAST_WORDS_ALONE = 96,  /* repay the setting up of a line */
    LEAST_IN_LEVELS = 4,     /* fewer neighbouring lines are quicker one by one */
    GROUPS_BETWEEN_TRIES = 8 /* of balls, where they have just failed in most lanes */
};

typedef struct lane_scan {
    const wf_grouping *how;
    const wf_band *band;
    const wf_group *g;
    bool in_levels;
    wf_states states;
    wf_results totals;
} lane_scan;

/* Whether a kernel gives the results from the panels that staging makes. */
static bool has_kernel(const wf_recipe *r)
{
    if (r->state == WF_STATE_SUM)
        return !wf_is_half(r->out_type);
    return r->out_type == r->type || (r->state == WF_STATE_INTEGER && wf_size_of(r->out_type) == 8);
}

bool wf_scans_in_lanes(const wf_problem *p)
{
    const bool quick_alone =
        p->recipe.state != WF_STATE_SUM && wf_is_dense(p) && p->length >= LEAST_WORDS_ALONE;
    const bool parts_start_apart = p->recipe.complex_result && p->features & WF_HAS_INITIAL &&
                                   p->initial != WF_INITIAL_IN_PLACE;
    /* In place, lanes take everything twice. */
    const bool quick_in_place =
        p->length > WF_MAX_ROWS && !wf_is_columns(p) && wf_scans_in_place(p);
    return !quick_alone && !quick_in_place && !parts_start_apart && has_kernel(&p->recipe) &&
           wf_has_only(p, WF_SHORT_SCAN_FEATURES & ~WF_HAS_OFFSETS) && wf_folds_in_lanes(p);
}

/* Sets each lane to its initial value, or to the identity. */
static void open_lanes(lane_scan *s, int lanes)
{
    const wf_problem *p = s->how->call->problem;
    const wf_recipe *r = &p->recipe;
    const int size = wf_size_of(r->out_type);
    const bool sum = r->state == WF_STATE_SUM;
    char *row = sum ? s->totals.value : s->states.word;
    uint64_t identity = 0;
    wf_block from = {(char *)&identity, 0, 0, 0};
    if (!sum)
        wf_line_store(&identity, wf_line_identity(r), r);
    if (p->initial == WF_INITIAL_IN_PLACE)
        from = wf_group_block(p, s->g, WF_OPERAND_TOTAL, 0);
    else if (p->initial != WF_INITIAL_NONE)
        from.at = (char *)wf_initial_of(p, WF_OPERAND_TOTAL, 0);
    if (!sum || p->initial != WF_INITIAL_NONE) {
        memset(row, 0, (size_t)lanes * (size_t)size);
        wf_group_load(s->how, s->g, from, size, row);
    }
    if (!sum)
        return;
    memset(s->totals.undecided, 0, (size_t)lanes * sizeof *s->totals.undecided);
    /* Starting from +0, no sum gives -0. */
    memset(s->states.balls->high, 0, (size_t)lanes * sizeof(double));
    memset(s->states.balls->low, 0, (size_t)lanes * sizeof(double));
    memset(s->states.balls->error, 0, (size_t)lanes * sizeof(double));
    for (int k = 0; p->initial != WF_INITIAL_NONE && k < lanes; k++)
        s->states.balls->high[k] += wf_load_float(row + k * size, r->out_type);
}

static unsigned scan_sums(lane_scan *s, const wf_panels *terms, const wf_prefixes *to)
{
    const wf_cpu_kernels *kernels = s->how->call->kernels;
    const wf_type out_type = s->how->call->problem->recipe.out_type;
    return s->in_levels
               ? kernels->scan_levels(&s->states, terms, out_type, to, s->totals.undecided)
               : kernels->scan_lanes(s->states.balls, terms, out_type, to, s->totals.undecided);
}

static bool writes_totals(const lane_scan *s)
{
    return s->how->call->problem->write_total && wf_band_is_last(s->band);
}

/* Returns whether any lane has an undecided prefix. With `writes` false, that is all it does. */
static bool scan_group(lane_scan *s, bool writes)
{
    const wf_grouping *how = s->how;
    const wf_problem *p = how->call->problem;
    const wf_recipe *r = &p->recipe;
    const wf_cpu_kernels *kernels = how->call->kernels;
    const int size = wf_size_of(r->out_type), count = wf_group_size(s->g);
    const int lanes = (count + how->staging.grain - 1) & -how->staging.grain;
    const int64_t pitch = (int64_t)lanes * size;
    unsigned met = 0;
    wf_stage room;
    wf_tile_walk w;
    open_lanes(s, lanes);
    wf_band_enter(s->band, p, s->g, &s->states, s->totals.undecided);
    wf_fpenv_forget_overflow();
    wf_tile_walk_start(&w, how, s->g, s->band->rows, 1);
    w.most_rows = (int)wf_imin(w.most_rows, (int64_t)sizeof room.spare / pitch);
    for (int64_t at = w.left.begin; wf_tile_walk_next(&w); at = w.left.begin) {
        const wf_block out = wf_group_block(p, s->g, WF_OPERAND_OUT, at);
        const bool direct = writes && out.lane == size && s->g->runs == 1 && lanes == count;
        const wf_prefixes to = {direct ? out.at : room.spare, direct ? out.row : pitch,
                                p->exclusive};
        wf_panels terms = {
            .ahead = {w.ahead[0], wf_tile_walk_ahead(&w, WF_OPERAND_OUT, out.at, at)},
            .fresh = !at};
        wf_stage_tile(&how->staging, &w.tile, 0, &room, &terms);
        if (r->state == WF_STATE_SUM)
            met |= scan_sums(s, &terms, &to);
        else
            kernels->scan_words(r, &(wf_words){.panel = &terms, .prefixes = to},
                                (uint64_t *)s->states.word);
        if (writes && !direct)
            wf_group_store(how, s->g, out, size, room.spare, terms.rows, pitch);
    }
    if (r->state != WF_STATE_SUM)
        return false;
    if (writes_totals(s)) {
        const wf_panel zeros = {memset(room.x, 0, (size_t)lanes * sizeof(double)), 0};
        met |= scan_sums(s, &(wf_panels){.x = zeros, .ahead = {zeros, zeros}, r->type, lanes, 1},
                         &(wf_prefixes){s->totals.value, 0, false});
    }
    if (!(met & WF_MET_NON_FINITE) || !wf_fpenv_may_have_overflowed())
        return met & WF_MET_UNDECIDED;
    for (int k = 0; k < count; k++)
        s->totals.undecided[k] |= !wf_is_finite(s->states.balls->high[k]);
    return true;
}

/* Scans a group, and returns whether any line must be done again; only then does it mark which. A
 * trial writes no prefixes. */
__attribute__((noinline)) static bool try_group(const wf_grouping *how, const wf_band *band,
                                                const wf_group *g, bool in_levels, bool trial,
                                                bool *again)
{
    const wf_problem *p = how->call->problem;
    const int size = wf_size_of(p->recipe.out_type);
    lane_scan s;
    s.how = how;
    s.band = band;
    s.g = g;
    s.in_levels = in_levels;
    const bool sum = p->recipe.state == WF_STATE_SUM, shared = band->me.size > 1;
    bool any = scan_group(&s, !trial);
    for (int k = 0; (any || shared) && k < wf_group_size(g); k++)
        again[k] = sum && s.totals.undecided[k];
    if (shared)
        any = wf_band_agree(band, wf_group_size(g), again);
    if (trial || !writes_totals(&s))
        return any;
    char *totals = sum ? s.totals.value : s.states.word;
    for (int k = 0; any && k < wf_group_size(g); k++)
        if (again[k]) /* it may hold its initial value */
            memcpy(totals + k * size, wf_output_at(p, WF_OPERAND_TOTAL, g->first + k),
                   (size_t)size);
    wf_group_store(how, g, wf_group_block(p, g, WF_OPERAND_TOTAL, 0), size, totals, 1, 0);
    return any;
}

static wf_group next_group(const wf_grouping *how, wf_range lines, bool in_levels)
{
    const wf_problem *p = how->call->problem;
    const int room =
        (int)wf_imin(how->staging.capacity, WF_STAGE_BYTES / wf_size_of(p->recipe.out_type));
    const int most = p->write_total ? how->staging.grain : wf_most_in_levels(how, p->length, room);
    return wf_group_at(how, lines.begin,
                       in_levels ? wf_imin(lines.end, lines.begin + most) : lines.end);
}

/* Lines that stay undecided are tried in levels, and then go alone.
 *
 * A line that is scanned in place cannot be done again, so its group first has a trial. What a lane
 * decides can depend on its neighbours, so lines that pass beside others that fail have one more.
 */
static void scan_groups(const wf_grouping *how, const wf_band *band, wf_range lines, bool in_levels,
                        bool regrouped)
{
    const wf_problem *p = how->call->problem;
    const bool trial = p->recipe.state == WF_STATE_SUM && wf_scans_in_place(p);
    const bool may_level = !in_levels && band->me.size == 1 && p->length <= WF_MOST_LEVELLED;
    bool again[WF_MAX_LANES];
    while (lines.begin < lines.end) {
        const wf_group g = next_group(how, lines, in_levels);
        const int count = wf_group_size(&g);
        wf_band_fold(band, how->call, &g);
        const bool any = try_group(how, band, &g, in_levels, trial, again);
        if (trial && !any)
            try_group(how, band, &g, in_levels, false, again);
        int levelled = 0;
        for (int k = 0, end; any && k < count; k = end) {
            for (end = k + 1; end < count && again[end] == again[k];)
                end++;
            const wf_range alike = {g.first + k, g.first + end};
            if (again[k] && may_level && end - k >= LEAST_IN_LEVELS) {
                wf_cpu_note(&how->call->took_exact_pass);
                scan_groups(how, band, alike, true, false);
                levelled += end - k;
            } else if (again[k] || (trial && regrouped)) {
                wf_band_scan_lines(band, how->call, alike);
            } else if (trial) {
                scan_groups(how, band, alike, in_levels, true);
            }
        }
        lines.begin += count;
        if (4 * levelled > 3 * count) {
            const int64_t end = wf_imin(lines.begin + GROUPS_BETWEEN_TRIES * count, lines.end);
            scan_groups(how, band, (wf_range){lines.begin, end}, true, false);
            lines.begin = end;
        }
    }
}

void wf_scan_lanes(wf_cpu_call *call, wf_range lines, const wf_band *band)
{
    wf_grouping how;
    wf_grouping_init(&how, call);
    scan_groups(&how, band, lines, false, false);
}
