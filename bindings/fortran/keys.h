/* Keys, for reductions and running sums. */
#ifndef WF_FORTRAN_KEYS_H
#define WF_FORTRAN_KEYS_H

#include "bindings/fortran/call.h"

/* Comes after the inputs. It leaves the results one bin, on the first reduced axis. */
wf_status wf_fortran_read_keys(wf_fortran_call *c, const wf_fortran_arguments *given);

#endif
