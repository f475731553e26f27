/* The calls that do not block. */
#include "bindings/mpi/transport.h"

#include <stdlib.h>

struct wf_mpi_request {
    wf_pending pending;
    wf_mpi_merger merger;
    MPI_Comm comm;
    MPI_Request request;
};

wf_status wf_mpi_payload_bytes(const wf_reduce_desc *descs, size_t count, size_t *bytes)
{
    int64_t words;
    if (!bytes)
        return wf_private_fail(WF_ERROR_ARGUMENT, "bytes is a null pointer");
    WF_TRY(wf_private_collective_words(descs, count, &words));
    *bytes = (size_t)words * sizeof(uint64_t);
    return WF_OK;
}

static void merge_messages(void *from, void *into, int *count, MPI_Datatype *type)
{
    MPI_Count bytes;
    MPI_Type_size_x(*type, &bytes);
    const int64_t words = bytes / (MPI_Count)sizeof(uint64_t);
    for (int64_t k = 0; k < *count; k++)
        wf_private_merge_messages((uint64_t *)into + k * words, (uint64_t *)from + k * words,
                                  words);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a request is awaited in a later call. */

static wf_status launch(wf_mpi_request *r)
{
    WF_TRY(wf_mpi_merger_open(&r->merger, r->pending.words, merge_messages));
    return wf_mpi_checked(MPI_Iallreduce(MPI_IN_PLACE, r->pending.message, 1, r->merger.type,
                                         r->merger.op, r->comm, &r->request));
}

/* Writes the results of a request whose collective has ended with `status`, and empties it. */
static wf_status conclude(wf_mpi_request *r, wf_status status)
{
    wf_mpi_merger_close(&r->merger);
    return wf_private_collective_end(&r->pending, status);
}

static wf_status complete(wf_mpi_request **request, wf_status status)
{
    status = conclude(*request, status);
    free(*request);
    *request = NULL;
    return status;
}

wf_status wf_mpi_reduce_start(wf_context *ctx, const wf_reduce_desc *descs,
                              const wf_mpi_origin *origins, size_t count, MPI_Comm comm,
                              wf_mpi_request **request)
{
    wf_mpi_request r = {.comm = comm};
    wf_mpi_transport t;
    if (request)
        *request = NULL;
    WF_TRY(wf_mpi_transport_open(&t, comm));
    wf_mpi_request *kept = request ? malloc(sizeof *kept) : NULL;
    const wf_status refusal =
        kept      ? WF_OK
        : request ? wf_private_fail(WF_ERROR_MEMORY, "out of host memory for a request")
                  : wf_private_fail(WF_ERROR_ARGUMENT, "request is a null pointer");
    wf_status status =
        wf_private_collective_start(ctx, descs, origins, count, &t.base, refusal, &r.pending);
    if (status != WF_OK) {
        free(kept);
        return status;
    }
    status = launch(&r);
    /* With no request to hand back, the only way to tell the other ranks is to wait for
     * them now. */
    if (!kept)
        return conclude(&r,
                        status ? status : wf_mpi_checked(MPI_Wait(&r.request, MPI_STATUS_IGNORE)));
    *kept = r;
    *request = kept;
    return status == WF_OK ? WF_OK : complete(request, status);
}

wf_status wf_mpi_wait(wf_mpi_request **request)
{
    if (!request)
        return wf_private_fail(WF_ERROR_ARGUMENT, "request is a null pointer");
    if (!*request)
        return WF_OK;
    WF_TRY(wf_mpi_check_running((*request)->comm));
    return complete(request, wf_mpi_checked(MPI_Wait(&(*request)->request, MPI_STATUS_IGNORE)));
}

wf_status wf_mpi_test(wf_mpi_request **request, int *done)
{
    int arrived = 0;
    if (!request || !done)
        return wf_private_fail(WF_ERROR_ARGUMENT, "%s is a null pointer",
                               request ? "done" : "request");
    *done = 1;
    if (!*request)
        return WF_OK;
    WF_TRY(wf_mpi_check_running((*request)->comm));
    const wf_status status =
        wf_mpi_checked(MPI_Test(&(*request)->request, &arrived, MPI_STATUS_IGNORE));
    *done = arrived || status != WF_OK;
    return *done ? complete(request, status) : WF_OK;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
