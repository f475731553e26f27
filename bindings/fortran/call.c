#include "bindings/fortran/call.h"

#include "core/base/types.h"

static wf_status read_axes(wf_fortran_call *c, const wf_fortran_int *dim, const CFI_cdesc_t *from)
{
    const int rank = c->rank = c->array[X].rank;
    wf_fortran_axes dims = {.set = WF_AXIS(rank) - 1};
    if (!rank)
        return REFUSE("%s must be an array", c->array[X].name);
    if (dim && from)
        return REFUSE("a call may have dim or dims, but not both");
    if (dim && (*dim < 1 || *dim > rank))
        return REFUSE("dim is %d, but must be from 1 to %d", wf_fortran_narrow(*dim), rank);
    WF_TRY(wf_fortran_read_axes(&dims, "dims", from, rank));
    c->axes = dim ? WF_AXIS(rank - *dim) : dims.set;
    c->results = c->array[X];
    wf_fortran_drop_axes(&c->results, c->axes);
    return WF_OK;
}

static wf_status read_offsets(wf_fortran_call *c, const CFI_cdesc_t *from)
{
    wf_fortran_array *offsets = &c->array[OFFSETS];
    if (!from)
        return WF_OK;
    WF_TRY(wf_fortran_read(offsets, "offsets", from));
    if (!wf_fortran_has_one_axis(c))
        return REFUSE("offsets cut one dimension, so dim is needed");
    if (offsets->is_logical)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED, "offsets must be integers");
    if (offsets->rank != 1 || !offsets->shape[0] || !wf_fortran_is_contiguous(offsets))
        return REFUSE("offsets must be a contiguous list with at least one element");
    c->desc.segments = (wf_segments){offsets->data, offsets->shape[0] - 1, .type = offsets->type};
    c->results = c->array[X];
    c->results.shape[wf_fortran_first_axis(c)] = c->desc.segments.count;
    return WF_OK;
}

/* The first dimension of real data under a vector map holds the components. */
static wf_status take_components(wf_fortran_call *c, wf_fortran_array *a)
{
    if (!a->name)
        return WF_OK;
    if (a->rank < 2)
        return REFUSE("%s needs a dimension for the components and another for the vectors",
                      a->name);
    const size_t components = a->shape[--a->rank];
    if (!components || (components > 1 && (size_t)a->strides[a->rank] != a->bytes))
        return REFUSE("the first dimension of %s must be contiguous and not empty", a->name);
    if (c->desc.components && components != c->desc.components)
        return REFUSE("y has %zu components, but x has %zu", components, c->desc.components);
    c->desc.components = components;
    return WF_OK;
}

/* Gives an input the shape of x, if it has that or lies along `spans`. */
static wf_status match(const wf_fortran_call *c, wf_fortran_array *a, const wf_fortran_axes *spans)
{
    if (!a->name)
        return WF_OK;
    if (spans->name && a->rank == spans->count)
        return wf_fortran_spread(a, &c->array[X], spans);
    if (spans->name && a->rank != c->rank)
        return REFUSE("%s has rank %d, but must have rank %d, or %d to lie along %s", a->name,
                      a->rank, c->rank, spans->count, spans->name);
    if (a->rank && a->rank < c->rank)
        return REFUSE("%s has rank %d, but must have rank %d, unless spans says where it lies",
                      a->name, a->rank, c->rank);
    return wf_fortran_conform(a, &c->array[X]);
}

static wf_status read_mask(wf_fortran_call *c, const wf_fortran_arguments *given,
                           wf_fortran_axes spans)
{
    wf_fortran_array *mask = &c->array[MASK];
    WF_TRY(wf_fortran_read_axes(&spans, "mask_spans", given->mask_spans, c->rank));
    WF_TRY(wf_fortran_read(mask, "mask", given->mask));
    if (!mask->name || mask->rank)
        return match(c, mask, &spans);

    /* A number in a mask's place was more likely meant as ddof, or as a second dimension. */
    if (!mask->is_logical)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED, "a scalar mask must be logical");
    return wf_fortran_spread(mask, &c->array[X], &spans);
}

wf_status wf_fortran_read_inputs(wf_fortran_call *c, const wf_fortran_arguments *given)
{
    const wf_map map = (wf_map)wf_fortran_or_zero(given->map);
    wf_fortran_array *x = &c->array[X], *y = &c->array[Y], *weights = &c->array[WEIGHTS];
    wf_fortran_axes spans = {0};
    *c = (wf_fortran_call){.desc = {sizeof c->desc, (wf_op)wf_fortran_narrow(given->op), map,
                                    .flags = (unsigned)wf_fortran_or_zero(given->flags)}};
    WF_TRY(wf_fortran_read_ddof(&c->desc.ddof, given->ddof));
    WF_TRY(given->x ? wf_fortran_read(x, "x", given->x)
                    : wf_fortran_read_integers(x, "keys", given->keys));
    WF_TRY(wf_fortran_read(y, "y", given->y));
    WF_TRY(wf_fortran_read(weights, "weights", given->weights));
    if (map >= WF_MAP_SQUARED_LENGTH && map <= WF_MAP_DISTANCE && !wf_is_complex(x->type) &&
        !wf_is_complex(y->type)) {
        WF_TRY(take_components(c, x));
        WF_TRY(take_components(c, y));
    }
    WF_TRY(read_axes(c, given->dim, given->dims));
    WF_TRY(read_offsets(c, given->offsets));
    WF_TRY(wf_fortran_read_axes(&spans, "spans", given->spans, c->rank));
    WF_TRY(match(c, y, &spans));
    WF_TRY(match(c, weights, &spans));
    if (weights->is_logical)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED,
                                 "weights must be numbers; give logicals as mask");
    return read_mask(c, given, spans);
}

wf_status wf_fortran_read_output(wf_fortran_array *a, const char *name, const CFI_cdesc_t *from,
                                 const wf_fortran_array *model)
{
    WF_TRY(wf_fortran_read(a, name, from));
    if (wf_fortran_is_wide_logical(a))
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED,
                                 "%s is a logical of 8 bytes, but one that is written must have 4",
                                 name);
    return wf_fortran_conform(a, model);
}

wf_status wf_fortran_read_initial(wf_fortran_call *c, const CFI_cdesc_t *from, wf_type type)
{
    wf_fortran_array *initial = &c->array[INITIAL];
    WF_TRY(wf_fortran_read(initial, "initial", from));
    if (from && (initial->rank || initial->type != type))
        return REFUSE("initial must be a scalar with the type and kind of the result");
    return WF_OK;
}

wf_status wf_fortran_check_communicator(const wf_fortran_communicator *comm)
{
    if (comm && !comm->mpi)
        return REFUSE("comm must be what wf_comm gave for an integer or a type(MPI_Comm)");
    return WF_OK;
}

wf_status wf_fortran_refuse_over_ranks(const wf_fortran_communicator *comm, wf_status status)
{
    (void)comm->mpi->refuse(status, wf_fortran_last_error(), comm->handle);
    return status;
}

wf_status wf_fortran_describe(wf_fortran_call *c)
{
    wf_reduce_desc *desc = &c->desc;
    WF_TRY(wf_fortran_fit(c->array, INITIAL, &c->axes));
    desc->axes = c->axes;
    desc->x = wf_fortran_view(&c->array[X]);
    desc->y = wf_fortran_view(&c->array[Y]);
    desc->weights = wf_fortran_view(&c->array[WEIGHTS]);
    desc->mask = wf_fortran_view(&c->array[MASK]);
    desc->keys = wf_fortran_view(&c->array[KEYS]);
    desc->out = wf_fortran_out_view(&c->array[OUT]);
    desc->initial = c->array[INITIAL].data;
    return WF_OK;
}

size_t wf_fortran_sums_a_result(const wf_fortran_call *c)
{
    const wf_reduce_desc *desc = &c->desc;
    const bool two = (wf_is_complex(c->array[X].type) || wf_is_complex(c->array[Y].type)) &&
                     desc->op != WF_SUMSQ && desc->op != WF_NRM2 &&
                     (desc->map == WF_MAP_NONE || desc->map == WF_MAP_PRODUCT);
    return two ? 2 : 1;
}

wf_status wf_fortran_read_flag(int *flag, const char *name, const CFI_cdesc_t *from)
{
    wf_fortran_array a = {0};
    if (!from)
        return WF_OK;
    WF_TRY(wf_fortran_read(&a, name, from));
    if (!a.is_logical || a.rank)
        return REFUSE("%s must be a logical scalar", name);
    *flag = a.type == WF_U8 ? *(uint8_t *)a.data : *(int32_t *)a.data;
    return WF_OK;
}

wf_status wf_fortran_read_ddof(size_t *ddof, const wf_fortran_int *from)
{
    if (from && *from < 0)
        return REFUSE("ddof is negative: %d", wf_fortran_narrow(*from));
    *ddof = from ? (size_t)*from : 0;
    return WF_OK;
}
