#include "bindings/fortran/reduction.h"

#include "bindings/fortran/keys.h"

#include <stdlib.h>

static wf_status read_outputs(wf_fortran_call *c, const wf_fortran_arguments *given)
{
    const char *name = given->x ? "out" : "counts";
    wf_fortran_array *out = &c->array[OUT], *kept = &c->array[KEPT];
    if (given->keys) { /* the output says how many bins there are */
        const int axis = wf_fortran_first_axis(c);
        WF_TRY(wf_fortran_read(out, name, given->out));
        c->desc.bins = c->results.shape[axis] = out->shape[axis];
    }
    WF_TRY(wf_fortran_read_output(out, name, given->out, &c->results));
    WF_TRY(wf_fortran_read_output(kept, "kept", given->kept, &c->results));
    if (given->kept && kept->type != WF_I64)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED, "kept must be integer(int64)");
    if (given->kept && kept->data == out->data && wf_fortran_size(out))
        return REFUSE("kept and %s are the same array", name);
    return WF_OK;
}

wf_status wf_fortran_read_reduction(wf_fortran_call *c, const wf_fortran_arguments *given)
{
    int in_place = 0;
    WF_TRY(wf_fortran_read_inputs(c, given));
    WF_TRY(wf_fortran_read_keys(c, given));
    WF_TRY(read_outputs(c, given));
    WF_TRY(wf_fortran_read_initial(c, given->initial, c->array[OUT].type));
    WF_TRY(wf_fortran_read_flag(&in_place, "in_place", given->in_place));
    if (in_place && given->initial)
        return REFUSE("a reduction in place takes no initial value");
    WF_TRY(wf_fortran_describe(c));
    if (in_place)
        c->desc.initial = c->desc.out.data;
    if (!given->x)
        c->desc.x = (wf_view){0};
    return WF_OK;
}

wf_status wf_fortran_read_origin(const wf_fortran_call *c, const wf_fortran_communicator *comm,
                                 wf_mpi_origin *origin)
{
    const int rank = c->rank;
    *origin = (wf_mpi_origin){.size = sizeof *origin};
    if (!comm || !wf_fortran_locates(c->desc.op))
        return WF_OK;
    if (comm->first.count != rank)
        return REFUSE("a location over ranks needs wf_comm's first: %d integers", rank);
    if (comm->extents.count != rank &&
        (comm->extents.count || !wf_fortran_has_one_axis(c) || c->reversed))
        return REFUSE("a location over ranks needs wf_comm's extents: %d integers", rank);
    for (int d = 0; d < rank; d++) {
        const int axis = rank - 1 - d;
        const int64_t first = comm->first.value[d], whole = comm->extents.value[d];
        const int64_t own = (int64_t)c->array[X].shape[axis];
        if (first < 1)
            return REFUSE("first(%d) is below 1, where global subscripts start", d + 1);
        if (comm->extents.count && (whole < 0 || (!whole && own)))
            return REFUSE("extents(%d) is below 1", d + 1);
        origin->first[axis] = first - 1;
        origin->extents[axis] = whole;
        if (!c->reversed || !(c->axes & WF_AXIS(axis)))
            continue;
        if (first - 1 > whole - own)
            return REFUSE("from first(%d), x passes extents(%d)", d + 1, d + 1);
        origin->first[axis] = whole - own - (first - 1);
    }
    return WF_OK;
}

/* The library names the entry at fault, counting from 0, and may have more than the
 * caller knows. */
static wf_status heed_entry(wf_status status, bool is_batch)
{
    static const char opening[] = "entry ", closing[] = " of the batch: ";
    const char *text = status ? wf_last_error() : "", *at = strstr(text, opening);
    char *after = NULL;
    const unsigned long entry = at ? strtoul(at + strlen(opening), &after, 10) : 0;
    if (!at || strncmp(after, closing, strlen(closing)) != 0)
        return wf_fortran_heed(status);
    const int before = (int)(at - text);
    if (is_batch)
        return wf_fortran_refuse(status, "%.*sreduction %lu%s", before, text, entry + 1, after);
    return wf_fortran_refuse(status, "%.*s%s", before, text, after + strlen(closing));
}

wf_status wf_fortran_run(wf_fortran_reductions list, const wf_fortran_communicator *comm,
                         wf_context *const *ctx, wf_status so_far)
{
    wf_context *context = ctx ? *ctx : NULL;
    WF_TRY(wf_fortran_check_communicator(comm));
    if (so_far)
        return comm ? wf_fortran_refuse_over_ranks(comm, so_far) : so_far;
    const wf_status status =
        comm ? comm->mpi->reduce_batch(context, list.descs, list.origins, list.count, comm->handle)
        : list.count == 1 ? wf_reduce(context, list.descs)
                          : wf_reduce_batch(context, list.descs, list.count);
    return heed_entry(status, list.is_batch);
}

wf_status wf_fortran_run_call(const wf_fortran_call *c, const wf_fortran_communicator *comm,
                              wf_context *const *ctx, wf_status so_far)
{
    if (so_far)
        return wf_fortran_run((wf_fortran_reductions){0}, comm, ctx, so_far);
    wf_reduce_desc descs[2] = {c->desc, c->desc};
    wf_mpi_origin origins[2] = {[1] = {.size = sizeof *origins}};
    int64_t none;
    size_t count = 1;
    so_far = wf_fortran_read_origin(c, comm, origins);
    if (c->array[KEPT].name) {
        descs[count].op = WF_COUNT;
        descs[count++].out = wf_fortran_out_view(&c->array[KEPT]);
    } else if (comm && c->reversed) { /* a count of nothing shows up ranks that differ in `back` */
        static const size_t nothing = 0;
        descs[count++] = (wf_reduce_desc){sizeof *descs, WF_COUNT, .out = {.data = &none},
                                          .x = {.type = WF_I32, .rank = 1, .shape = &nothing}};
    }
    return wf_fortran_run((wf_fortran_reductions){descs, origins, .count = count}, comm, ctx,
                          so_far);
}
