/* How a team scans columns that are too few to share out: each thread takes a band of the rows.
 * It finds what its band adds to each line, and then starts from what the earlier bands add. */
#ifndef WF_CPU_SCAN_BANDS_H
#define WF_CPU_SCAN_BANDS_H

#include "backends/cpu/group.h"
#include "backends/cpu/team.h"

/* What one member tells the others. */
typedef struct wf_band_report wf_band_report;

/* A member that is alone has all the rows, and no reports. */
typedef struct wf_band {
    wf_member me;
    wf_range rows;
    wf_band_report *reports;
} wf_band;

static inline bool wf_band_is_last(const wf_band *b)
{
    return b->me.id == b->me.size - 1;
}

/* Gives each of a team's members a band to `scan`. */
wf_status wf_scan_bands(wf_cpu_call *call, int threads,
                        void (*scan)(wf_cpu_call *, const wf_band *));

/* The whole team calls each of the rest, with the same lines. */

/* The upsweep of a group, in lanes. */
void wf_band_fold(const wf_band *b, wf_cpu_call *call, const wf_group *g);

/* Then brings the lanes from their initial values to the band's first row. One whose sum has
 * overflowed is undecided. */
void wf_band_enter(const wf_band *b, const wf_problem *p, const wf_group *g, wf_states *states,
                   int64_t *undecided);

/* Marks each of `count` lanes that any member has marked, and returns whether there is one. */
bool wf_band_agree(const wf_band *b, int count, bool *marks);

/* wf_scan_lines, with exact sums to start from. */
void wf_band_scan_lines(const wf_band *b, wf_cpu_call *call, wf_range lines);

#endif
