/* Segments with further axes, as problems that have none: one for each segment of each band of
 * slices, or one for each slice. */
#include "backends/cpu/group.h"
#include "backends/cpu/scanner.h"
#include "backends/cpu/team.h"
#include "core/problem/layout.h"
#include "core/problem/parts.h"

#include <stdlib.h>

enum {
    LEAST_WORTH_A_PROBLEM = 512, /* elements */
    BAND_BYTES = 1 << 18,        /* stay in L2 while their segments take turns */
    PARTS_A_THREAD = 8           /* a greater share of the work is done by the whole team */
};

typedef struct slicer {
    wf_cpu_call *call;
    bool by_segment;
    int banded;   /* the dimension that is cut into bands */
    int64_t band; /* its extent in each */
    int64_t count, most_alone;
    atomic_llong next;
    int64_t batch;
} slicer;

static wf_status run_whole(wf_cpu_call *call)
{
    return call->problem->kind == WF_KIND_SCAN ? wf_cpu_scan(call) : wf_cpu_reduce(call);
}

static int64_t band_begins(const slicer *s, int64_t number)
{
    return number / s->call->problem->dim[1].extent * s->band;
}

static int64_t width_of_band(const slicer *s, int64_t number)
{
    return wf_imin(s->band, s->call->problem->dim[s->banded].extent - band_begins(s, number));
}

static int64_t cost_of(const slicer *s, int64_t number)
{
    const wf_problem *p = s->call->problem;
    if (!s->by_segment)
        return p->length + p->dim[1].extent;
    const wf_range range = wf_range_of(p, number % p->dim[1].extent);
    return (range.end - range.begin + 1) * (wf_layout_slices(p) / p->dim[s->banded].extent) *
           width_of_band(s, number);
}

/* Segments that lie side by side share cache lines and pages, so they take turns over a band. */
static void choose_bands(slicer *s)
{
    const wf_problem *p = s->call->problem;
    s->banded = 2;
    for (int d = 3; d < p->rank; d++)
        if (p->dim[d].stride[WF_OPERAND_X] > p->dim[s->banded].stride[WF_OPERAND_X])
            s->banded = d;
    const wf_dim *dim = &p->dim[s->banded];
    const int64_t step = dim->stride[WF_OPERAND_X];
    s->band = dim->extent;
    if (step > llabs(p->dim[0].stride[WF_OPERAND_X]))
        s->band =
            wf_imin(wf_ceil_div(BAND_BYTES / step + 1, WF_MOST_TALL) * WF_MOST_TALL, dim->extent);
}

static wf_status run_part(const slicer *s, wf_backend_state *state, wf_habit *habit, int64_t number)
{
    const wf_problem *p = s->call->problem;
    wf_problem part;
    wf_cpu_call call = {
        .state = state, .problem = &part, .kernels = s->call->kernels, .habit = habit};
    if (s->by_segment) {
        wf_layout_segment(&part, p, number % p->dim[1].extent);
        wf_layout_narrow(&part, s->banded - 1, band_begins(s, number), width_of_band(s, number));
    } else {
        wf_layout_slice(&part, p, number);
    }
    const wf_status status = run_whole(&call);
    if (atomic_load_explicit(&call.took_exact_pass, memory_order_relaxed))
        wf_cpu_note(&s->call->took_exact_pass);
    return status;
}

/* One thread needs no memory, so it cannot fail. */
static void run_small_parts(void *shared, wf_member me)
{
    slicer *s = shared;
    wf_backend_state alone = {.threads = 1};
    wf_habit habit = {0, 0};
    (void)me;
    for (int64_t first; (first = atomic_fetch_add(&s->next, s->batch)) < s->count;)
        for (int64_t number = first; number < wf_imin(first + s->batch, s->count); number++)
            if (cost_of(s, number) <= s->most_alone)
                (void)run_part(s, &alone, &habit, number);
}

static wf_status run_sliced(wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    if (!p->offsets || p->rank == 2)
        return run_whole(call);
    const int64_t segments = p->dim[1].extent, slices = wf_layout_slices(p);
    const int64_t cost = (p->length + segments) * slices;
    const bool columns = p->dim[2].stride[WF_OPERAND_X] < llabs(p->dim[0].stride[WF_OPERAND_X]);
    const int threads = wf_team_size(call->state, cost);
    slicer s = {.call = call,
                .by_segment =
                    segments <= slices || (columns && cost / segments >= LEAST_WORTH_A_PROBLEM)};
    choose_bands(&s);
    s.count = s.by_segment ? segments * wf_ceil_div(p->dim[s.banded].extent, s.band) : slices;
    /* A smaller team would make libgomp end the threads that it leaves out. */
    s.most_alone =
        threads > 1 ? wf_imax(cost / threads / PARTS_A_THREAD, wf_team_worth(threads)) : cost;
    s.batch = wf_ceil_div(s.count, (int64_t)threads * PARTS_A_THREAD);
    wf_team_run(call->state, threads, run_small_parts, &s);
    for (int64_t number = 0; number < s.count; number++)
        if (cost_of(&s, number) > s.most_alone)
            WF_TRY(run_part(&s, call->state, NULL, number));
    return WF_OK;
}

wf_status wf_cpu_run(wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    if (!wf_scan_shares_nans(p))
        return run_sliced(call);
    wf_problem apart = *p;
    wf_cpu_share_nans(call->state, p);
    wf_scan_separate_parts(&apart);
    call->problem = &apart;
    const wf_status status = run_sliced(call);
    call->problem = p;
    return status;
}
