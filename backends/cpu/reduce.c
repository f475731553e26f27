/* Shares a reduction among threads: by outputs if there are many, else by positions. */
#include "backends/cpu/output.h"
#include "backends/cpu/team.h"
#include "core/problem/partition.h"

#include <stdlib.h>

enum {
    OUTPUTS_A_THREAD = 8, /* with fewer, whole outputs would share out unevenly */
    PARTITIONS_A_THREAD =
        8,     /* segments are handed out in this many partitions, as threads come free */
    GRAIN = 64 /* keeps the threads' parts of a row aligned alike */
};

WF_STATIC_ASSERT(GRAIN % 2 == 0, "no share of the outputs may split a pair of lanes");

static void reduce_outputs(void *shared, wf_member me)
{
    wf_cpu_call *call = shared;
    const wf_range all = {0, call->problem->outputs};
    const int least = call->unpaired ? 2 : 1;
    wf_reduce_outputs(call,
                      wf_team_range(me, all, all.end >= me.size * GRAIN * GRAIN ? GRAIN : least));
}

/* A team's work on a group of long outputs. */
typedef struct together {
    wf_cpu_call *call;
    wf_grouping how;
    wf_group group;
    wf_folded *folded;                     /* the group's, for each member */
    wf_accumulator (*exact)[WF_MOST_SUMS]; /* for each member */
    bool undecided[WF_MAX_LANES];
} together;

static wf_range own_positions(const wf_problem *p, int64_t output, wf_member me)
{
    const wf_range whole = wf_range_of(p, output);
    if (p->recipe.state != WF_STATE_PRODUCT)
        return wf_team_range(me, whole, GRAIN);
    const int64_t node = wf_bit_ceil(wf_ceil_div(whole.end - whole.begin, me.size));
    return wf_team_range(me, whole, node);
}

static void estimate_together(together *t, wf_member me)
{
    const wf_problem *p = t->call->problem;
    const ptrdiff_t count = wf_group_size(&t->group);
    wf_fold_group(&t->how, &t->group, own_positions(p, t->group.first, me),
                  t->folded + me.id * count);
    wf_team_barrier(me);
    const wf_range mine = wf_team_range(me, (wf_range){0, count}, 1);
    for (int64_t k = mine.begin; k < mine.end; k++) {
        for (int step = 1; step < me.size; step *= 2)
            for (int id = 0; id + step < me.size; id += 2 * step)
                wf_folded_merge(&p->recipe, &t->folded[id * count + k],
                                &t->folded[(id + step) * count + k]);
        t->undecided[k] = !wf_cpu_emit(t->call, t->group.first + k, &t->folded[k]);
    }
}

__attribute__((noinline)) static void finish_together(together *t, wf_member me, int64_t output)
{
    const wf_problem *p = t->call->problem;
    wf_accumulator mine[WF_MOST_SUMS];
    memset(mine, 0, (size_t)wf_partial_bytes(&p->recipe));
    wf_fold_exact(t->call, output, own_positions(p, output, me), mine);
    wf_team_barrier(me); /* the first member has finished with the output before */
    memcpy(t->exact[me.id], mine, (size_t)wf_partial_bytes(&p->recipe));
    wf_team_barrier(me);
    if (me.id)
        return;
    for (int id = 1; id < me.size; id++)
        for (int k = 0; k < wf_sums_of(&p->recipe); k++)
            wf_detail_merge(&mine[k], &t->exact[id][k], 1);
    wf_cpu_emit_exact(t->call, output, mine);
}

static void reduce_positions(void *shared, wf_member me)
{
    together *t = shared;
    const bool skip = wf_skips_bounded_pass(t->call->problem);
    if (!skip) {
        estimate_together(t, me);
        wf_team_barrier(me);
    }
    for (int k = 0; k < wf_group_size(&t->group); k++)
        if (skip || t->undecided[k])
            finish_together(t, me, t->group.first + k);
}

typedef struct partitions {
    wf_cpu_call *call;
    int64_t count, cost;
    atomic_llong next;
} partitions;

/* A segment that costs more than a partition is the last to start in its own, and is left to the
 * whole team. */
static bool ends_in_long_segment(const partitions *l, const wf_partition *partition)
{
    if (partition->first == partition->end)
        return false;
    const wf_range last = wf_range_of(l->call->problem, partition->end - 1);
    return last.end - last.begin > l->cost;
}

static void reduce_partitions(void *shared, wf_member me)
{
    partitions *l = shared;
    (void)me;
    for (int64_t number; (number = atomic_fetch_add(&l->next, 1)) < l->count;) {
        const wf_partition partition = wf_partition_of(l->call->problem, number, l->cost);
        const int64_t end = partition.end - ends_in_long_segment(l, &partition);
        wf_reduce_outputs(l->call, (wf_range){partition.first, end});
    }
}

static void reduce_segments(together *t, int threads)
{
    const wf_problem *p = t->call->problem;
    partitions l = {.call = t->call, .count = (int64_t)threads * PARTITIONS_A_THREAD};
    l.cost = wf_ceil_div(wf_lines_cost(p), l.count);
    wf_team_run(t->call->state, threads, reduce_partitions, &l);
    for (int64_t number = 0; number < l.count; number++) {
        const wf_partition partition = wf_partition_of(p, number, l.cost);
        t->group.first = partition.end - 1;
        if (ends_in_long_segment(&l, &partition))
            wf_team_run(t->call->state, threads, reduce_positions, t);
    }
}

static bool has_many_outputs(const wf_problem *p, int threads)
{
    if (p->offsets || p->fused)
        return false;
    if (p->length < (int64_t)threads * GRAIN)
        return true;
    /* Columns that lie side by side are best read together. */
    const int64_t abreast = wf_is_columns(p) ? wf_imin(p->dim[p->reduced].extent, WF_MAX_LANES) : 1;
    return p->outputs >= threads * wf_imin(abreast * OUTPUTS_A_THREAD, WF_MAX_LANES);
}

__attribute__((noinline)) static wf_status reduce_together(wf_cpu_call *call, int threads)
{
    const wf_problem *p = call->problem;
    together t = {.call = call, .group = {.lanes = 1, .runs = 1}};
    wf_grouping_init(&t.how, call);
    const size_t most = (size_t)wf_imin(t.how.most_lanes, p->outputs);
    t.exact = malloc((size_t)threads * (sizeof *t.exact + most * sizeof *t.folded));
    if (!t.exact)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for %d threads' partials", threads);
    t.folded = (wf_folded *)(t.exact + threads);
    if (p->offsets) {
        reduce_segments(&t, threads);
    } else {
        for (int64_t first = 0; first < p->outputs; first += wf_group_size(&t.group)) {
            t.group = wf_group_at(&t.how, first, p->outputs);
            wf_team_run(call->state, threads, reduce_positions, &t);
        }
    }
    free(t.exact);
    return WF_OK;
}

wf_status wf_share_reduction(wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    const int threads = wf_team_size(call->state, wf_lines_cost(p));
    if (threads > 1 && !has_many_outputs(p, threads))
        return reduce_together(call, threads);
    wf_team_run(call->state, threads, reduce_outputs, call);
    return WF_OK;
}
