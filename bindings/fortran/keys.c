#include "bindings/fortran/keys.h"

wf_status wf_fortran_read_keys(wf_fortran_call *c, const wf_fortran_arguments *given)
{
    const wf_fortran_array *x = &c->array[X];
    const wf_fortran_int *first_key = given->first_key;
    wf_fortran_array *keys = &c->array[KEYS];
    if (!given->keys)
        return first_key ? REFUSE("first_key needs keys") : WF_OK;
    if (given->dims || given->offsets)
        return REFUSE("a call may have keys or %s, but not both", given->dims ? "dims" : "offsets");
    if (x->rank > WF_MAX_RANK)
        return wf_fortran_refuse(WF_ERROR_UNSUPPORTED,
                                 "x has rank %d, but with keys it may have at most %d", x->rank,
                                 WF_MAX_RANK);
    if (first_key && *first_key < 0)
        return REFUSE("first_key is negative: %d", wf_fortran_narrow(*first_key));
    WF_TRY(wf_fortran_read_integers(keys, "keys", given->keys));

    const bool whole = keys->rank == x->rank;
    const int room = given->dim && !whole ? wf_fortran_first_axis(c) + 1 : x->rank;
    wf_fortran_axes spans = {0};
    if (!keys->rank || keys->rank > room)
        return REFUSE("keys has rank %d, but must have 1 to %d", keys->rank, room);
    for (int d = 0; d < keys->rank; d++) {
        spans.axis[d] = room - 1 - d;
        spans.set |= WF_AXIS(spans.axis[d]);
    }
    WF_TRY(wf_fortran_spread(keys, x, &spans));
    if (!whole)
        c->axes = spans.set;
    c->results = *x;
    wf_fortran_drop_axes(&c->results, c->axes & (c->axes - 1));
    c->results.shape[wf_fortran_first_axis(c)] = 1;
    c->desc.first_key = first_key ? (size_t)*first_key : 1;
    return WF_OK;
}
