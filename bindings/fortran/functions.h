/* What the module's generic functions call. Their results are in host memory. */
#ifndef WF_FORTRAN_FUNCTIONS_H
#define WF_FORTRAN_FUNCTIONS_H

#include "bindings/fortran/communicator.h"
#include "bindings/fortran/descriptor.h"

/* As wf_reduce, but a failure fills `out`, locations count from 1, and with `dims` the results are
 * a list. A null x stands for an assumed-size array. */
void wf_fortran_reduce_function(const wf_fortran_int *op, const CFI_cdesc_t *x,
                                const CFI_cdesc_t *out, const CFI_cdesc_t *y,
                                const wf_fortran_int *dim, const CFI_cdesc_t *mask,
                                const wf_fortran_int *ddof, const wf_fortran_communicator *comm,
                                wf_context *const *ctx, const wf_fortran_int *flags,
                                wf_fortran_int *stat, const CFI_cdesc_t *dims,
                                const CFI_cdesc_t *spans, const CFI_cdesc_t *weights,
                                const bool *back);

#endif
