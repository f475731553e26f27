/* Reads the arguments of the general calls. A null pointer is an absent argument. Shapes are
 * checked here, so that messages count dimensions as Fortran does. */
#ifndef WF_FORTRAN_CALL_H
#define WF_FORTRAN_CALL_H

#include "bindings/fortran/array.h"
#include "bindings/fortran/communicator.h"
#include "bindings/fortran/status.h"
#include "core/base/error.h"

#define REFUSE(...) wf_fortran_refuse(WF_ERROR_ARGUMENT, __VA_ARGS__)

/* Whatever a call may be given. */
typedef struct wf_fortran_arguments {
    wf_fortran_int op;
    const CFI_cdesc_t *x, *y, *weights, *mask, *keys, *offsets, *dims, *spans, *mask_spans;
    const CFI_cdesc_t *out, *kept, *initial, *in_place;
    const wf_fortran_int *dim, *map, *ddof, *first_key, *flags;
} wf_fortran_arguments;

/* Those before INITIAL have x's axes, or all but the reduced ones. */
enum { X, Y, WEIGHTS, MASK, OUT, TOTAL, KEPT, INITIAL, OFFSETS, ACCUMULATORS, KEYS, ARRAYS };

typedef struct wf_fortran_call {
    wf_fortran_array array[ARRAYS];
    wf_fortran_array results; /* only a shape: one element for each result, or for each line */
    unsigned axes;            /* the reduced ones */
    int rank;                 /* of x, before any axes are joined */
    bool reversed;            /* whether the inputs run backwards along the reduced axes */
    wf_reduce_desc desc;      /* points into the arrays, so the call must not move */
} wf_fortran_call;

static inline int wf_fortran_or_zero(const wf_fortran_int *optional)
{
    return optional ? wf_fortran_narrow(*optional) : 0;
}

/* The one reduced axis, or else the outermost. */
static inline int wf_fortran_first_axis(const wf_fortran_call *c)
{
    return __builtin_ctz(c->axes);
}

static inline bool wf_fortran_has_one_axis(const wf_fortran_call *c)
{
    return !(c->axes & (c->axes - 1));
}

/* Starts the call, and reads all but its keys, its outputs and its initial value. Without x, the
 * keys stand for it. */
wf_status wf_fortran_read_inputs(wf_fortran_call *c, const wf_fortran_arguments *given);

wf_status wf_fortran_read_output(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from,
                                 const wf_fortran_array *model);
wf_status wf_fortran_read_initial(wf_fortran_call *c, const CFI_cdesc_t *from, wf_type type);
wf_status wf_fortran_read_ddof(size_t *ddof, const wf_fortran_int *from);

/* A default logical can come to C only in a descriptor. */
wf_status wf_fortran_read_flag(int *flag, const char *name, const CFI_cdesc_t *from);

/* Completes c->desc with the arrays that have been read. */
wf_status wf_fortran_describe(wf_fortran_call *c);

/* Two if the results are complex. */
size_t wf_fortran_sums_a_result(const wf_fortran_call *c);

wf_status wf_fortran_check_communicator(const wf_fortran_communicator *comm);

/* A rank whose arguments are refused here must still join the collective, to tell the others. */
wf_status wf_fortran_refuse_over_ranks(const wf_fortran_communicator *comm, wf_status status);

#endif
