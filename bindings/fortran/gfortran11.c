/* The way from the module's functions to C under gfortran 11.
 *
 * When that compiler hands an assumed-rank argument on to a bind(c) procedure, it overwrites the
 * descriptor, which may be that of the user's own allocatable array: x(3:5) comes back as x(1:3).
 * So the functions pass gfortran's own descriptors, and they are translated here. Those also tell
 * an assumed-size array from an empty one. */
#include "bindings/fortran/functions.h"

/* Unchanged since gfortran 8. */
typedef struct native {
    void *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dim[];
} native;

typedef CFI_CDESC_T(CFI_MAX_RANK) descriptor;

enum { SIZE_SHIFT = 8 }; /* of the element's bytes, in gfortran 11's type codes */

static const CFI_cdesc_t *translate(const native *from, descriptor *room)
{
    CFI_cdesc_t *to = (CFI_cdesc_t *)room;
    if (!from)
        return NULL;
    to->base_addr = from->base;
    to->elem_len = from->element_bytes;
    to->rank = from->rank;
    to->type = (CFI_type_t)((size_t)from->type + (from->element_bytes << SIZE_SHIFT));
    for (int d = 0; d < from->rank; d++) {
        to->dim[d].extent = from->dim[d].upper - from->dim[d].lower + 1;
        to->dim[d].sm = from->dim[d].stride * (ptrdiff_t)from->element_bytes;
    }
    return to;
}

void wf_fortran_reduce_natively_(const wf_fortran_int *op, const native *x, const native *out,
                                 const native *y, const wf_fortran_int *dim, const native *mask,
                                 const wf_fortran_int *ddof, const wf_fortran_communicator *comm,
                                 wf_context *const *ctx, const wf_fortran_int *flags,
                                 wf_fortran_int *stat, const native *dims, const native *spans,
                                 const native *weights, const bool *back)
{
    const bool assumed_size =
        x->rank && x->dim[x->rank - 1].lower == 1 && x->dim[x->rank - 1].upper == -1;
    descriptor room[7];
    wf_fortran_reduce_function(
        op, assumed_size ? NULL : translate(x, &room[0]), translate(out, &room[1]),
        translate(y, &room[2]), dim, translate(mask, &room[3]), ddof, comm, ctx, flags, stat,
        translate(dims, &room[4]), translate(spans, &room[5]), translate(weights, &room[6]), back);
}
