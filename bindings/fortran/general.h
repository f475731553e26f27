/* What functions.c needs of general.c. */
#ifndef WF_FORTRAN_GENERAL_H
#define WF_FORTRAN_GENERAL_H

#include "bindings/fortran/communicator.h"
#include "bindings/fortran/descriptor.h"

WF_API void wf_fortran_scan(wf_fortran_int op, const CFI_cdesc_t *x, const CFI_cdesc_t *out,
                            const wf_fortran_int *dim, const CFI_cdesc_t *exclusive,
                            const CFI_cdesc_t *initial, const CFI_cdesc_t *total,
                            const CFI_cdesc_t *offsets, const CFI_cdesc_t *carry,
                            const wf_fortran_communicator *comm, wf_context *const *ctx,
                            const wf_fortran_int *flags, wf_fortran_int *stat);

#endif
