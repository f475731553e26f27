/* The steps of a reduction, which the subroutines, the functions and batches share. */
#ifndef WF_FORTRAN_REDUCTION_H
#define WF_FORTRAN_REDUCTION_H

#include "bindings/fortran/call.h"

static inline bool wf_fortran_locates(wf_fortran_int op)
{
    return op == WF_ARGMIN || op == WF_ARGMAX;
}

/* Reads and describes a call that has an output. */
wf_status wf_fortran_read_reduction(wf_fortran_call *c, const wf_fortran_arguments *given);

/* Sets where x lies in the global array, if the call is for a location over ranks. */
wf_status wf_fortran_read_origin(const wf_fortran_call *c, const wf_fortran_communicator *comm,
                                 wf_mpi_origin *origin);

typedef struct wf_fortran_reductions {
    const wf_reduce_desc *descs;
    const wf_mpi_origin *origins;
    size_t count;
    bool is_batch; /* to the caller, who then wants to know which one failed */
} wf_fortran_reductions;

/* Runs them, over ranks if there is a `comm`, unless the arguments were refused with `so_far`. */
wf_status wf_fortran_run(wf_fortran_reductions list, const wf_fortran_communicator *comm,
                         wf_context *const *ctx, wf_status so_far);

/* The same for one call, and for the count of the elements that it keeps, if it has room
 * for that. */
wf_status wf_fortran_run_call(const wf_fortran_call *c, const wf_fortran_communicator *comm,
                              wf_context *const *ctx, wf_status so_far);

#endif
