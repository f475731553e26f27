/* Fortran's array descriptors as views. Dimensions are reversed, so a view's row-major order is
 * Fortran's array element order. No operand's element is read, so the data may be on a GPU. */
#ifndef WF_FORTRAN_ARRAY_H
#define WF_FORTRAN_ARRAY_H

#include "bindings/fortran/descriptor.h"

/* All zeros is an absent argument. */
typedef struct wf_fortran_array {
    const char *name;
    void *data;
    size_t bytes; /* of one element */
    wf_type type; /* a logical is WF_U8 or WF_I32, and a derived type is WF_TYPE_DEFAULT */
    bool is_logical;
    int rank;
    size_t shape[CFI_MAX_RANK];
    ptrdiff_t strides[CFI_MAX_RANK];
} wf_fortran_array;

/* Its views show only the low half of each element, so it can be read but not written. */
static inline bool wf_fortran_is_wide_logical(const wf_fortran_array *a)
{
    return a->is_logical && a->bytes == sizeof(int64_t);
}

/* Reads an argument that holds numbers or logicals, or else one of a derived type. An absent one
 * leaves `a` as it is. */
wf_status wf_fortran_read(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from);
wf_status wf_fortran_read_derived(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from);

/* The same for one that is present, and holds integers of 8 to 64 bits. */
wf_status wf_fortran_read_integers(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from);

/* Element k of such a list, or scalar, in host memory. */
int64_t wf_fortran_integer_at(const wf_fortran_array *a, size_t k);

/* Some of an array's axes, in the order that the caller gave them. */
typedef struct wf_fortran_axes {
    const char *name; /* NULL if the argument is absent */
    int count, axis[CFI_MAX_RANK];
    unsigned set; /* as WF_AXIS gives */
} wf_fortran_axes;

/* Reads one dimension of an array of `rank`, or a list of different ones. */
wf_status wf_fortran_read_axes(wf_fortran_axes *axes, const char *name, const CFI_cdesc_t *from,
                               int rank);

/* Gives `a` the shape of `model`. Its dimensions lie along `spans`, and it repeats along
 * the rest. */
wf_status wf_fortran_spread(wf_fortran_array *a, const wf_fortran_array *model,
                            const wf_fortran_axes *spans);

/* Refuses an assumed-size array. */
wf_status wf_fortran_lacks_size(const char *name);

/* Checks that `a`, if it is present, has the shape of `model`. */
wf_status wf_fortran_conform(const wf_fortran_array *a, const wf_fortran_array *model);

size_t wf_fortran_size(const wf_fortran_array *a);
bool wf_fortran_is_contiguous(const wf_fortran_array *a);
void wf_fortran_drop_axes(wf_fortran_array *a, unsigned axes);
void wf_fortran_reverse_axes(wf_fortran_array *a, unsigned axes);

/* Brings arrays[0] within WF_MAX_RANK by joining neighbours that are both among *axes, which is
 * renumbered, or both not. The other arrays follow: each has the same axes, all but *axes,
 * or none. */
wf_status wf_fortran_fit(wf_fortran_array *arrays, int count, unsigned *axes);

/* The views point into `a`. */
wf_view wf_fortran_view(const wf_fortran_array *a);
wf_out_view wf_fortran_out_view(const wf_fortran_array *a);

#endif
