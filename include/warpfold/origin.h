/* Where a rank's view lies in a global array, for <warpfold/mpi.h>. */
#ifndef WARPFOLD_ORIGIN_H
#define WARPFOLD_ORIGIN_H

#include <warpfold/general.h>

/* Argmin and argmax count in row-major order over the reduced axes of the global array. Both
 * arrays are indexed by axis, and the entries of kept axes are not read. */
typedef struct wf_mpi_origin {
    size_t size;                /* sizeof(wf_mpi_origin) */
    int64_t first[WF_MAX_RANK]; /* the global coordinates of the view's element (0, 0, ...) */

    /* Those of the global array. 0 will do for the first reduced axis, and for one that every rank
     * holds whole. */
    int64_t extents[WF_MAX_RANK];
} wf_mpi_origin;

#endif
