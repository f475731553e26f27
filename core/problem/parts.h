/* The two parts of a complex scan, which are one more kept dimension.
 *
 * Each is a line of real numbers, unless NaNs are skipped. A line must then see both, so as in a
 * reduction, x has whole elements of two components, and a line's index says which is its own.
 *
 * In place, one part's line would overwrite what the other's has yet to see. So a first pass makes
 * both parts NaN wherever one is, and then they are separate after all. Nothing may cut between the
 * parts before that. */
#ifndef WF_CORE_PROBLEM_PARTS_H
#define WF_CORE_PROBLEM_PARTS_H

#include "core/problem/line.h"

WF_INLINE bool wf_scan_joins_parts(const wf_problem *p)
{
    return p->kind == WF_KIND_SCAN && p->recipe.components > 1;
}

/* Whether it needs that first pass. */
WF_INLINE bool wf_scan_shares_nans(const wf_problem *p)
{
    return wf_scan_joins_parts(p) && wf_scans_in_place(p);
}

/* The positions of a row that are in any line. */
WF_INLINE wf_range wf_scanned_range(const wf_problem *p)
{
    wf_range range = {0, p->length};
    if (p->offsets) {
        range.begin = wf_segment_start(p, 0);
        range.end = wf_imax(wf_segment_start(p, p->dim[1].extent), range.begin);
    }
    return range;
}

WF_INLINE void wf_share_nan(char *element, wf_type type)
{
    char *other = element + wf_size_of(type);
    const double real = wf_load_float(element, type), imaginary = wf_load_float(other, type);
    if ((real != real) != (imaginary != imaginary))
        wf_store_float(real != real ? other : element, type, wf_nan());
}

/* From separate parts, whose dimension has an index, to whole elements; and back. */
void wf_scan_join_parts(wf_problem *p);
void wf_scan_separate_parts(wf_problem *p);

/* Moves a dimension that tells parts apart to just after any that counts segments. */
void wf_scan_put_parts_first(wf_problem *p);

/* Leaves one line for both joined parts, for the first pass. */
void wf_scan_drop_parts(wf_problem *p);

#endif
