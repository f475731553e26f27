#include "bindings/fortran/array.h"

#include "bindings/fortran/status.h"
#include "core/base/error.h"
#include "core/base/scalar.h"

#include <string.h>

wf_status wf_fortran_lacks_size(const char *name)
{
    return wf_fortran_refuse(WF_ERROR_ARGUMENT,
                             "%s is an assumed-size array, or a section whose last bounds are "
                             "(i:i-2), which looks the same; pass (:n) or (i:i-1)",
                             name);
}

wf_status wf_fortran_read_derived(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from)
{
    if (!from)
        return WF_OK;
    *a = (wf_fortran_array){name, from->base_addr, from->elem_len, .rank = from->rank};
    for (int axis = 0; axis < a->rank; axis++) {
        const CFI_dim_t *dim = &from->dim[a->rank - 1 - axis];
        /* gfortran leaves the extent of an empty dimension negative. */
        a->shape[axis] = dim->extent < 0 ? 0 : (size_t)dim->extent;
        a->strides[axis] = dim->sm;
    }
    return wf_fortran_is_assumed_size(from) ? wf_fortran_lacks_size(name) : WF_OK;
}

wf_status wf_fortran_read(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from)
{
    if (!from)
        return WF_OK;
    WF_TRY(wf_fortran_read_derived(a, name, from));
    const wf_fortran_element element = wf_private_fortran_element(from);
    if (!element.type)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED,
                                 "%s is not real32, real64, a complex of those, int8 to int64, or "
                                 "a logical of 1, 4 or 8 bytes",
                                 name);
    a->type = element.type;
    a->is_logical = element.is_logical;
    if (wf_fortran_is_wide_logical(a) && a->data && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        a->data = (int32_t *)a->data + 1;
    return WF_OK;
}

wf_status wf_fortran_read_integers(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from)
{
    WF_TRY(wf_fortran_read_derived(a, name, from));
    const wf_fortran_element element = wf_private_fortran_element(from);
    a->type = element.is_logical ? WF_TYPE_DEFAULT : element.type;
    if (!wf_is_signed(a->type))
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED, "%s must have an integer type", name);
    return WF_OK;
}

int64_t wf_fortran_integer_at(const wf_fortran_array *a, size_t k)
{
    return (int64_t)wf_load_integer((const char *)a->data + (ptrdiff_t)k * a->strides[0], a->type);
}

wf_status wf_fortran_read_axes(wf_fortran_axes *axes, const char *name, const CFI_cdesc_t *from,
                               int rank)
{
    wf_fortran_array list = {0};
    if (!from)
        return WF_OK;
    WF_TRY(wf_fortran_read_integers(&list, name, from));
    if (list.rank > 1 || !wf_fortran_size(&list))
        return wf_fortran_refuse(WF_ERROR_ARGUMENT, "%s must list at least one dimension", name);
    *axes = (wf_fortran_axes){.name = name};
    for (size_t k = 0; k < wf_fortran_size(&list); k++) {
        const int dim = wf_fortran_narrow(wf_fortran_integer_at(&list, k));
        if (dim < 1 || dim > rank)
            return wf_fortran_refuse(WF_ERROR_ARGUMENT, "%s(%zu) is %d, but must be from 1 to %d",
                                     name, k + 1, dim, rank);
        if (axes->set & WF_AXIS(rank - dim))
            return wf_fortran_refuse(WF_ERROR_ARGUMENT, "%s has dimension %d twice", name, dim);
        axes->set |= WF_AXIS(rank - dim);
        axes->axis[axes->count++] = rank - dim;
    }
    return WF_OK;
}

wf_status wf_fortran_spread(wf_fortran_array *a, const wf_fortran_array *model,
                            const wf_fortran_axes *spans)
{
    const wf_fortran_array given = *a;
    a->rank = model->rank;
    memcpy(a->shape, model->shape, sizeof a->shape);
    memset(a->strides, 0, sizeof a->strides);
    for (int d = 0; d < given.rank; d++) {
        const int own = given.rank - 1 - d, axis = spans->axis[d];
        if (given.shape[own] != model->shape[axis])
            return wf_fortran_refuse(WF_ERROR_ARGUMENT,
                                     "dimension %d of %s has extent %zu, but must have %zu, like "
                                     "dimension %d of %s",
                                     d + 1, a->name, given.shape[own], model->shape[axis],
                                     model->rank - axis, model->name);
        a->strides[axis] = given.strides[own];
    }
    return WF_OK;
}

wf_status wf_fortran_conform(const wf_fortran_array *a, const wf_fortran_array *model)
{
    if (!a->name)
        return WF_OK;
    if (a->rank != model->rank)
        return wf_fortran_refuse(WF_ERROR_ARGUMENT, "%s has rank %d, but must have rank %d",
                                 a->name, a->rank, model->rank);
    for (int axis = a->rank - 1; axis >= 0; axis--)
        if (a->shape[axis] != model->shape[axis])
            return wf_fortran_refuse(WF_ERROR_ARGUMENT,
                                     "dimension %d of %s has extent %zu, but must have %zu",
                                     a->rank - axis, a->name, a->shape[axis], model->shape[axis]);
    return WF_OK;
}

size_t wf_fortran_size(const wf_fortran_array *a)
{
    size_t size = 1;
    for (int axis = 0; axis < a->rank; axis++)
        size *= a->shape[axis];
    return size;
}

bool wf_fortran_is_contiguous(const wf_fortran_array *a)
{
    size_t packed = a->bytes;
    for (int axis = a->rank - 1; axis >= 0; axis--) {
        if (a->shape[axis] > 1 && (size_t)a->strides[axis] != packed)
            return !wf_fortran_size(a);
        packed *= a->shape[axis];
    }
    return true;
}

void wf_fortran_drop_axes(wf_fortran_array *a, unsigned axes)
{
    const int rank = a->rank;
    a->rank = 0;
    for (int axis = 0; axis < rank; axis++)
        if (!(axes & WF_AXIS(axis))) {
            a->shape[a->rank] = a->shape[axis];
            a->strides[a->rank++] = a->strides[axis];
        }
}

void wf_fortran_reverse_axes(wf_fortran_array *a, unsigned axes)
{
    for (int axis = 0; axis < a->rank && wf_fortran_size(a); axis++)
        if (axes & WF_AXIS(axis)) {
            a->data = (char *)a->data + (ptrdiff_t)(a->shape[axis] - 1) * a->strides[axis];
            a->strides[axis] = -a->strides[axis];
        }
}

/* Makes one axis of `outer` and the next, if one stride can step through both. */
static bool join(wf_fortran_array *a, int outer)
{
    const int inner = outer + 1;
    if (a->shape[inner] == 1)
        a->strides[inner] = a->strides[outer];
    else if (a->shape[outer] > 1 && wf_fortran_size(a) &&
             a->strides[outer] != a->strides[inner] * (ptrdiff_t)a->shape[inner])
        return false;
    a->shape[inner] *= a->shape[outer];
    wf_fortran_drop_axes(a, WF_AXIS(outer));
    return true;
}

/* Joins the axes in every array, or in none. */
static bool join_all(wf_fortran_array *arrays, int count, int outer, unsigned axes)
{
    const int rank = arrays[0].rank, before = __builtin_popcount(axes & (WF_AXIS(outer) - 1));
    for (int commit = 0; commit < 2; commit++)
        for (int k = 0; k < count; k++) {
            wf_fortran_array trial = arrays[k];
            const bool lacks_axes = trial.rank < rank;
            if (!trial.rank || (lacks_axes && axes & WF_AXIS(outer)))
                continue;
            if (!join(commit ? &arrays[k] : &trial, lacks_axes ? outer - before : outer))
                return false;
        }
    return true;
}

wf_status wf_fortran_fit(wf_fortran_array *arrays, int count, unsigned *axes)
{
    for (int outer = arrays->rank - 2; outer >= 0 && arrays->rank > WF_MAX_RANK; outer--) {
        const unsigned below = WF_AXIS(outer) - 1;
        const bool alike = !((*axes ^ *axes >> 1) & WF_AXIS(outer));
        if (alike && join_all(arrays, count, outer, *axes))
            *axes = (*axes & below) | (*axes >> 1 & ~below);
    }
    if (arrays->rank > WF_MAX_RANK)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED,
                                 "the arrays need %d separate strides, but at most %d can be used",
                                 arrays->rank, WF_MAX_RANK);
    return WF_OK;
}

wf_view wf_fortran_view(const wf_fortran_array *a)
{
    if (!a->rank)
        return (wf_view){.data = a->data, .type = a->type};
    return (wf_view){a->data, a->type, a->rank, a->shape, a->strides, WF_MEMORY_UNKNOWN};
}

wf_out_view wf_fortran_out_view(const wf_fortran_array *a)
{
    const wf_view v = wf_fortran_view(a);
    return (wf_out_view){a->data, v.type, v.rank, v.shape, v.strides, v.memory};
}
