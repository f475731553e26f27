#include "bindings/fortran/functions.h"

#include "bindings/fortran/general.h"
#include "bindings/fortran/reduction.h"
#include "core/base/scalar.h"

/* Element k, in array element order. */
static void *element(const wf_fortran_array *a, size_t k)
{
    char *at = a->data;
    for (int axis = a->rank - 1; axis > 0; k /= a->shape[axis--])
        at += (ptrdiff_t)(k % a->shape[axis]) * a->strides[axis];
    return at + (ptrdiff_t)k * a->strides[0];
}

/* docs/fortran.md lists these values. */
static void mark_failed(wf_fortran_int op, const wf_fortran_array *out)
{
    const wf_type type = wf_facts_of(out->type).real;
    const size_t bytes = (size_t)wf_size_of(type), size = wf_fortran_size(out);
    const uint64_t minus_huge = (UINT64_C(1) << (bytes * CHAR_BIT - 1)) + 1;
    const uint64_t word = wf_fortran_locates(op) || op == WF_COUNT_NONZERO ? UINT64_MAX
                          : op == WF_ANY || op == WF_ALL                   ? 0
                                                                           : minus_huge;
    for (size_t k = 0; k < size; k++)
        for (size_t part = 0; part < out->bytes; part += bytes) {
            char *at = (char *)element(out, k) + part;
            if (wf_is_float(type))
                wf_store_float(at, type, wf_nan());
            else if (wf_is_integer(type))
                wf_store_integer(at, type, word);
        }
}

/* From the number of elements met before each extreme, or -1, to its place from 1, or 0. */
static void count_from_one(const wf_fortran_call *c, const wf_fortran_communicator *comm)
{
    const wf_fortran_array *x = &c->array[X], *out = &c->array[OUT];
    const size_t size = wf_fortran_size(out);
    int64_t places = 1;
    for (int axis = 0; c->reversed && axis < x->rank; axis++)
        if (c->axes & WF_AXIS(axis))
            places *= comm ? comm->extents.value[x->rank - 1 - axis] : (int64_t)x->shape[axis];
    for (size_t k = 0; k < size; k++) {
        int64_t *at = element(out, k);
        *at = c->reversed && *at >= 0 ? places - *at : *at + 1;
    }
}

/* Gives a list the shape of `model`, which has as many elements. */
static void reshape(wf_fortran_array *list, const wf_fortran_array *model)
{
    ptrdiff_t stride = list->strides[0];
    list->rank = model->rank;
    for (int axis = list->rank - 1; axis >= 0; axis--) {
        list->shape[axis] = model->shape[axis];
        list->strides[axis] = stride;
        stride *= (ptrdiff_t)model->shape[axis];
    }
}

static wf_status read_call(wf_fortran_call *c, const wf_fortran_arguments *given,
                           const wf_fortran_array *out, bool back)
{
    if (!given->x)
        return wf_fortran_lacks_size("x");
    WF_TRY(wf_fortran_read_inputs(c, given));
    c->array[OUT] = *out;
    if (given->dims)
        reshape(&c->array[OUT], &c->results);

    /* The last extreme is the first that is met from the other end. */
    c->reversed = back;
    for (int k = X; back && k <= MASK; k++)
        wf_fortran_reverse_axes(&c->array[k], c->axes);
    return wf_fortran_describe(c);
}

void wf_fortran_reduce_function(const wf_fortran_int *op, const CFI_cdesc_t *x,
                                const CFI_cdesc_t *out, const CFI_cdesc_t *y,
                                const wf_fortran_int *dim, const CFI_cdesc_t *mask,
                                const wf_fortran_int *ddof, const wf_fortran_communicator *comm,
                                wf_context *const *ctx, const wf_fortran_int *flags,
                                wf_fortran_int *stat, const CFI_cdesc_t *dims,
                                const CFI_cdesc_t *spans, const CFI_cdesc_t *weights,
                                const bool *back)
{
    const wf_fortran_arguments given = {.op = *op,
                                        .x = x,
                                        .y = y,
                                        .weights = weights,
                                        .mask = mask,
                                        .dims = dims,
                                        .spans = spans,
                                        .dim = dim,
                                        .ddof = ddof,
                                        .flags = flags};
    wf_fortran_array result = {0};
    wf_fortran_call c = {0};
    (void)wf_fortran_read(&result, "out", out);
    const wf_status status =
        wf_fortran_run_call(&c, comm, ctx, read_call(&c, &given, &result, *back));
    if (status)
        mark_failed(*op, &result);
    else if (wf_fortran_locates(*op))
        count_from_one(&c, comm);
    wf_fortran_give(status, stat);
}

/* As wf_scan, but a failure fills `out`. */
void wf_fortran_scan_function(const wf_fortran_int *op, const CFI_cdesc_t *x,
                              const CFI_cdesc_t *out, const wf_fortran_int *dim,
                              const CFI_cdesc_t *exclusive, const wf_fortran_communicator *comm,
                              wf_context *const *ctx, const wf_fortran_int *flags,
                              wf_fortran_int *stat)
{
    wf_fortran_array result = {0};
    wf_fortran_int status;
    wf_fortran_scan(*op, x, out, dim, exclusive, NULL, NULL, NULL, NULL, comm, ctx, flags, &status);
    if (status && !wf_fortran_read(&result, "out", out))
        mark_failed(*op, &result);
    wf_fortran_give((wf_status)status, stat);
}
