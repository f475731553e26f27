/* type(wf_communicator). It carries the calls that need MPI, so only a program that makes one has
 * to link libwarpfold-fortran-mpi. */
#ifndef WF_FORTRAN_COMMUNICATOR_H
#define WF_FORTRAN_COMMUNICATOR_H

#include <warpfold/origin.h>
#include <warpfold/sums.h>

/* One number for each dimension, in Fortran's order. */
typedef struct wf_fortran_subscripts {
    int count; /* 0 if they were not given, and -1 if they are unusable */
    int64_t value[WF_MAX_RANK];
} wf_fortran_subscripts;

/* The calls of <warpfold/mpi.h> and bindings/mpi/private.h, with Fortran's handle for a
 * communicator. */
typedef struct wf_fortran_mpi {
    wf_status (*reduce_batch)(wf_context *, const wf_reduce_desc *, const wf_mpi_origin *,
                              size_t count, int handle);
    wf_status (*scan)(wf_context *, const wf_scan_desc *, int handle);
    wf_status (*merge)(wf_context *, wf_accumulator *, size_t count, int handle);
    wf_status (*refuse)(wf_status, const char *cause, int handle);
    wf_status (*merge_sums)(wf_context *, wf_sums *, int handle);
} wf_fortran_mpi;

/* Programs hold these by value, so the layout is fixed. */
typedef struct wf_fortran_communicator {
    const wf_fortran_mpi *mpi; /* NULL unless wf_comm was given a communicator */
    const void *unused;
    int handle;
    wf_fortran_subscripts first, extents;
} wf_fortran_communicator;

#endif
