/* The exact states of a reduction's results, packed small, so that chunks can be reduced apart. The
 * reduction must be one whose states add: a sum, a statistic or a count, with no keys or segments.
 * Like the messages between MPI ranks, the bytes are for this release alone. */
#ifndef WF_BINDINGS_PYTHON_STATES_H
#define WF_BINDINGS_PYTHON_STATES_H

#include <warpfold/general.h>

/* Starts zeroed. The caller frees `data`, also after a failure. */
typedef struct wf_packed {
    unsigned char *data;
    size_t size, room;
} wf_packed;

typedef struct wf_packed_reader {
    const unsigned char *at, *end;
} wf_packed_reader;

/* Packs the states of all `results` results, in row-major order. Of desc->out, only the type
 * counts. */
wf_status wf_states_gather(const wf_reduce_desc *desc, size_t results, wf_packed *to);

/* Packs the sum of one or more arrays of states. */
wf_status wf_states_merge(wf_packed_reader *parts, size_t count, wf_packed *to);

/* Finishes `results` states into the contiguous host array at desc->out.data. The description is
 * that of the gathering, but over an empty vector. */
wf_status wf_states_finish(const wf_reduce_desc *desc, size_t results, wf_packed_reader from);

#endif
