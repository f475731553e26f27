/* Scans neighbouring lines together, one in each SIMD lane. */
#ifndef WF_CPU_SCAN_LANES_H
#define WF_CPU_SCAN_LANES_H

#include "backends/cpu/scan_bands.h"

/* Whether lines are better scanned in lanes, and can be. */
bool wf_scans_in_lanes(const wf_problem *p);

/* If the band is one of a team's, they all call this with the same lines. */
void wf_scan_lanes(wf_cpu_call *call, wf_range lines, const wf_band *band);

#endif
