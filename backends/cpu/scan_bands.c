#include "backends/cpu/scan_bands.h"

#include "backends/cpu/scanner.h"

#include <stdlib.h>

enum { GRAIN = 64 }; /* rows; keeps the bands aligned alike */

struct wf_band_report {
    bool marks[WF_MAX_LANES];
    wf_scanner seen[WF_BUNDLE];
    wf_folded folded[WF_MAX_LANES];
};

typedef struct job {
    wf_cpu_call *call;
    void (*scan)(wf_cpu_call *, const wf_band *);
    wf_band_report *reports;
} job;

static void take_band(void *shared, wf_member me)
{
    const job *j = shared;
    const wf_range rows = {0, j->call->problem->length};
    j->scan(j->call, &(wf_band){me, wf_team_range(me, rows, GRAIN), j->reports});
}

wf_status wf_scan_bands(wf_cpu_call *call, int threads,
                        void (*scan)(wf_cpu_call *, const wf_band *))
{
    job j = {call, scan, malloc((size_t)threads * sizeof *j.reports)};
    if (!j.reports)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for %d threads' carries", threads);
    wf_team_run(call->state, threads, take_band, &j);
    free(j.reports);
    return WF_OK;
}

/* As a reduction, few columns fill their vectors with several rows. */
void wf_band_fold(const wf_band *b, wf_cpu_call *call, const wf_group *g)
{
    if (!wf_band_is_last(b)) {
        wf_problem totals = *call->problem;
        wf_cpu_call folding = {call->state, &totals, .kernels = call->kernels};
        wf_grouping how;
        totals.kind = WF_KIND_ESTIMATES;
        wf_grouping_init(&how, &folding);
        wf_fold_group(&how, g, b->rows, b->reports[b->me.id].folded);
    }
    wf_team_barrier(b->me);
}

/* Returns false if the sum has overflowed. Otherwise it is as kernels/prefixes.h wants it. */
static bool add_earlier(const wf_recipe *r, const wf_folded *earlier, wf_ball *sum)
{
    const double non_finite = (wf_is_finite(sum->high) ? 0 : sum->high) + earlier->non_finite;
    wf_ball_merge(sum, earlier->estimate.sum);
    *sum = wf_ball_normalize(*sum);
    if (r->type == WF_F32 && r->out_type == WF_F32)
        sum->error += WF_EPSILON * fabs(sum->low);
    if (non_finite == 0 && wf_is_finite(sum->high + sum->low + sum->error))
        return true;
    *sum = (wf_ball){non_finite, 0, 0};
    return non_finite != 0;
}

void wf_band_enter(const wf_band *b, const wf_problem *p, const wf_group *g, wf_states *states,
                   int64_t *undecided)
{
    const wf_recipe *r = &p->recipe;
    wf_balls *balls = states->balls;
    for (int k = 0; b->me.id && k < wf_group_size(g); k++) {
        wf_folded earlier = b->reports->folded[k];
        for (int id = 1; id < b->me.id; id++)
            wf_folded_merge(r, &earlier, &b->reports[id].folded[k]);
        if (r->state == WF_STATE_SUM) {
            wf_ball sum = wf_ball_at(balls, k);
            undecided[k] = !add_earlier(r, &earlier, &sum);
            balls->high[k] = sum.high, balls->low[k] = sum.low, balls->error[k] = sum.error;
        } else {
            const uint64_t word = wf_combine_words(r->combine, wf_line_open_word(p, g->first + k),
                                                   wf_word_of(r, &earlier));
            wf_line_store(states->word + k * wf_size_of(r->out_type), word, r);
        }
    }
}

bool wf_band_agree(const wf_band *b, int count, bool *marks)
{
    memcpy(b->reports[b->me.id].marks, marks, (size_t)count);
    wf_team_barrier(b->me);
    for (int id = 0; id < b->me.size; id++)
        for (int k = 0; k < count; k++)
            marks[k] |= b->reports[id].marks[k];
    wf_team_barrier(b->me);
    return memchr(marks, true, (size_t)count);
}

__attribute__((noinline)) static void scan_bundle(const wf_band *b, wf_cpu_call *call,
                                                  wf_range lines)
{
    const wf_problem *p = call->problem;
    const int count = (int)(lines.end - lines.begin);
    wf_scanner own[WF_BUNDLE], *seen = b->reports[b->me.id].seen;
    wf_team_barrier(b->me); /* all are done with the reports, and with the lines' totals */
    for (int k = 0; k < count; k++) {
        if (b->me.id)
            wf_scanner_clear(&own[k], p);
        else
            wf_scanner_open(&own[k], call, lines.begin + k);
        seen[k] = own[k];
    }
    if (!wf_band_is_last(b))
        wf_step_bundle(seen, call, lines, b->rows, wf_scanner_skip);
    wf_team_barrier(b->me);
    for (int id = 0; id < b->me.id; id++)
        for (int k = 0; k < count; k++)
            wf_scanner_merge(&own[k], call, &b->reports[id].seen[k]);
    wf_step_bundle(own, call, lines, b->rows, wf_scanner_advance);
    for (int k = 0; wf_band_is_last(b) && k < count; k++)
        wf_scanner_close(&own[k], p, lines.begin + k);
}

void wf_band_scan_lines(const wf_band *b, wf_cpu_call *call, wf_range lines)
{
    if (b->me.size == 1) {
        wf_scan_lines(call, lines.begin, lines.end);
        return;
    }
    for (int64_t first = lines.begin; first < lines.end; first += WF_BUNDLE)
        scan_bundle(b, call, (wf_range){first, wf_imin(first + WF_BUNDLE, lines.end)});
}
