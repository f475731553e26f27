/* Shares a scan among threads: by lines, by bands of rows, or by partitions
 * (core/problem/line.h). */
#include "backends/cpu/scan_lanes.h"
#include "backends/cpu/scanner.h"
#include "core/problem/layout.h"
#include "core/problem/parts.h"

#include <stdlib.h>

enum {
    LANES_A_THREAD = 16,    /* with fewer, threads would share cache lines and leave lanes empty */
    BYTES_A_THREAD = 192,   /* of a row; with fewer, bands are quicker */
    LEAST_BAND = 256,       /* rows, which repay the merging of the earlier bands */
    LARGEST_HELPED_TEAM = 4 /* in a larger one, one thread's help is too little to matter */
};

/* What a partition adds to the line that runs out of it. */
typedef struct handover {
    wf_scanner seen, seen_by_helper;
    bool starts_line;
} handover;

typedef struct scan {
    wf_cpu_call *call;
    handover *handovers;
} scan;

static void scan_bundle(wf_cpu_call *call, int64_t first, int count)
{
    const wf_problem *p = call->problem;
    wf_scanner scanners[WF_BUNDLE];
    for (int k = 0; k < count; k++)
        wf_scanner_open(&scanners[k], call, first + k);
    wf_step_bundle(scanners, call, (wf_range){first, first + count}, wf_range_of(p, first),
                   wf_scanner_advance);
    for (int k = 0; k < count; k++)
        wf_scanner_close(&scanners[k], p, first + k);
}

void wf_scan_lines(wf_cpu_call *call, int64_t first, int64_t end)
{
    const int bundle = wf_is_columns(call->problem) ? WF_BUNDLE : 1;
    while ((first = wf_scan_short_lines(call, (wf_range){first, end})) < end) {
        const int count = (int)wf_imin(end - first, bundle);
        scan_bundle(call, first, count);
        first += count;
    }
}

static wf_partition partition_of(const wf_problem *p, wf_member member)
{
    return wf_partition_of(p, member.id, wf_ceil_div(wf_lines_cost(p), member.size));
}

static bool is_helped(wf_member me)
{
    return me.size <= LARGEST_HELPED_TEAM;
}

/* Where a partition's own thread stops reading the line that runs out of it, and the
 * helper starts. */
static int64_t help_begins(wf_member me, wf_range tail)
{
    return tail.end - (is_helped(me) ? (tail.end - tail.begin) / me.size : 0);
}

/* No line runs out of the last partition, so its thread is free to help the others to
 * their totals. */
static void help_with_totals(const scan *job, wf_member me)
{
    const wf_problem *p = job->call->problem;
    for (wf_member other = {0, me.size}; other.id < me.id; other.id++) {
        const wf_partition partition = partition_of(p, other);
        const wf_portion tail = wf_portion_of(p, &partition, partition.end - 1);
        const wf_range rest = {help_begins(me, tail.range), tail.range.end};
        wf_scanner *seen = &job->handovers[other.id].seen_by_helper;
        wf_scanner_clear(seen, p);
        if (tail.reaches && !tail.ends && rest.begin < rest.end)
            wf_scanner_skip(seen, job->call, partition.end - 1, rest);
    }
}

static void scan_partition(void *shared, wf_member me)
{
    const scan *job = shared;
    wf_cpu_call *call = job->call;
    const wf_problem *p = call->problem;
    if (me.size == 1) {
        wf_scan_segments(call, 0, p->outputs);
        return;
    }
    const wf_partition partition = partition_of(p, me);
    const wf_portion head = wf_portion_of(p, &partition, partition.first - 1);
    const wf_portion tail = wf_portion_of(p, &partition, partition.end - 1);
    const bool runs_out = tail.reaches && !tail.ends;
    handover *mine = &job->handovers[me.id];
    wf_scanner carried, last;

    mine->starts_line = partition.first < partition.end;
    if (runs_out && mine->starts_line)
        wf_scanner_open(&last, call, partition.end - 1);
    else
        wf_scanner_clear(&last, p);
    mine->seen = last;
    if (runs_out)
        wf_scanner_skip(&mine->seen, call, partition.end - 1,
                        (wf_range){tail.range.begin, help_begins(me, tail.range)});
    if (is_helped(me) && me.id == me.size - 1)
        help_with_totals(job, me);
    wf_team_barrier(me);

    if (head.reaches) {
        const handover *earlier = mine;
        wf_scanner_clear(&carried, p);
        do {
            wf_scanner_merge(&carried, call, &(--earlier)->seen);
            if (is_helped(me))
                wf_scanner_merge(&carried, call, &earlier->seen_by_helper);
        } while (!earlier->starts_line);
        wf_scanner_advance(&carried, call, partition.first - 1, head.range);
    }
    wf_scan_segments(call, partition.first, partition.end - runs_out);
    if (runs_out && mine->starts_line)
        wf_scanner_advance(&last, call, partition.end - 1, tail.range);
    /* Its first partition opened this line before the barrier, so it is safe to close. */
    if (head.reaches && head.ends)
        wf_scanner_close(&carried, p, partition.first - 1);
}

static void scan_in_lanes(void *call, wf_member me)
{
    const wf_problem *p = ((wf_cpu_call *)call)->problem;
    wf_scan_lanes(call, wf_team_range(me, (wf_range){0, p->outputs}, LANES_A_THREAD),
                  &(wf_band){{0, 1}, {0, p->length}, NULL});
}

static void scan_band(wf_cpu_call *call, const wf_band *band)
{
    const wf_range lines = {0, call->problem->outputs};
    if (wf_scans_in_lanes(call->problem))
        wf_scan_lanes(call, lines, band);
    else
        wf_band_scan_lines(band, call, lines);
}

/* Zero if the threads do better to take different lines. */
static int count_bands(const wf_problem *p, int threads)
{
    const int64_t bands = wf_imin(threads, p->length / LEAST_BAND);
    const int64_t abreast = p->outputs * p->bytes[WF_OPERAND_OUT] / BYTES_A_THREAD;
    return wf_is_columns(p) && p->outputs > WF_FEW_COLUMNS && bands > wf_imax(abreast, 1)
               ? (int)bands
               : 0;
}

wf_status wf_cpu_scan(wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    const int threads = wf_team_size(call->state, wf_lines_cost(p));
    const int bands = count_bands(p, threads);
    if (bands)
        return wf_scan_bands(call, bands, scan_band);
    if (wf_scans_in_lanes(p)) {
        const int64_t useful = wf_imax(p->outputs / LANES_A_THREAD, 1);
        wf_team_run(call->state, (int)wf_imin(threads, useful), scan_in_lanes, call);
        return WF_OK;
    }
    scan job = {call, threads > 1 ? malloc((size_t)threads * sizeof *job.handovers) : NULL};
    if (threads > 1 && !job.handovers)
        return WF_FAIL(WF_ERROR_MEMORY, "out of host memory for %d threads' carries", threads);
    wf_team_run(call->state, threads, scan_partition, &job);
    free(job.handovers);
    return WF_OK;
}

static void share_nans(void *rows, wf_member me)
{
    const wf_problem *p = rows;
    const wf_range along = wf_scanned_range(p);
    const int first_kept = p->offsets ? 2 : 1;
    const int64_t count = p->offsets ? wf_layout_slices(p) : p->outputs;
    const int64_t length = along.end - along.begin, step = p->dim[0].stride[WF_OPERAND_X];
    /* Rows that lie side by side take turns, so that memory is read in order. */
    const bool across = count > 1 && p->dim[first_kept].stride[WF_OPERAND_X] < llabs(step);
    const int64_t inner = across ? count : length;
    const wf_range mine = wf_team_range(me, (wf_range){0, count * length}, 1);
    for (int64_t k = mine.begin; inner && k < mine.end;) {
        const int64_t slow = k / inner, end = wf_imin(mine.end, (slow + 1) * inner);
        for (; k < end; k++) {
            const int64_t fast = k - slow * inner;
            const int64_t row =
                wf_offset(p, WF_OPERAND_X, first_kept, p->rank, across ? fast : slow);
            wf_share_nan(p->base[WF_OPERAND_X] + row +
                             (along.begin + (across ? slow : fast)) * step,
                         p->recipe.type);
        }
    }
}

void wf_cpu_share_nans(wf_backend_state *state, const wf_problem *p)
{
    wf_problem rows = *p;
    wf_scan_drop_parts(&rows);
    wf_team_run(state, wf_team_size(state, wf_lines_cost(p)), share_nans, &rows);
}
