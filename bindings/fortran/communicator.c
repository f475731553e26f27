/* wf_comm: the only part of the binding that needs MPI. */
#include "bindings/fortran/communicator.h"

#include "bindings/fortran/descriptor.h"
#include "bindings/mpi/private.h"

#ifdef OPEN_MPI
enum { FIRST_OWN_HANDLE = 3 }; /* after MPI_COMM_WORLD, MPI_COMM_SELF and MPI_COMM_NULL */
#else
enum { FIRST_OWN_HANDLE = INT_MIN };
#endif

/* Open MPI aborts if a handle is converted while it is not running, so the library is given a null
 * communicator, and says why. Without MPI_Init, only a session can have made a good handle. */
static MPI_Comm comm_of(int handle)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if ((started && !ended) || (WF_MPI_HAS_SESSIONS && handle >= FIRST_OWN_HANDLE))
        return MPI_Comm_f2c(handle);
    return MPI_COMM_NULL;
}

static wf_status reduce_batch(wf_context *ctx, const wf_reduce_desc *descs,
                              const wf_mpi_origin *origins, size_t count, int handle)
{
    return wf_mpi_reduce_batch(ctx, descs, origins, count, comm_of(handle));
}

static wf_status scan(wf_context *ctx, const wf_scan_desc *desc, int handle)
{
    return wf_mpi_scan(ctx, desc, comm_of(handle));
}

static wf_status merge(wf_context *ctx, wf_accumulator *acc, size_t count, int handle)
{
    return wf_mpi_acc_merge(ctx, acc, count, comm_of(handle));
}

static wf_status refuse(wf_status status, const char *cause, int handle)
{
    return wf_private_mpi_refuse(status, cause, comm_of(handle));
}

static wf_status merge_sums(wf_context *ctx, wf_sums *sums, int handle)
{
    return wf_mpi_sums_merge(ctx, sums, comm_of(handle));
}

static const wf_fortran_mpi mpi = {reduce_batch, scan, merge, refuse, merge_sums};

static bool holds_integers(const CFI_cdesc_t *from)
{
    const wf_fortran_element element = wf_private_fortran_element(from);
    return !element.is_logical && (element.type == WF_I32 || element.type == WF_I64);
}

static int64_t integer_at(const CFI_cdesc_t *from, CFI_index_t offset)
{
    const void *at = (const char *)from->base_addr + offset;
    return from->elem_len == sizeof(int32_t) ? *(const int32_t *)at : *(const int64_t *)at;
}

/* Takes a list of integers, or one. */
static wf_fortran_subscripts read_subscripts(const CFI_cdesc_t *from)
{
    wf_fortran_subscripts list = {0};
    if (!from)
        return list;
    const CFI_dim_t dim = from->rank ? from->dim[0] : (CFI_dim_t){.extent = 1};
    if (!holds_integers(from) || from->rank > 1 || dim.extent > WF_MAX_RANK)
        return (wf_fortran_subscripts){.count = -1};
    for (; list.count < dim.extent; list.count++)
        list.value[list.count] = integer_at(from, list.count * dim.sm);
    return list;
}

/* A type(MPI_Comm) holds the integer handle and nothing else, so mpi_f08 is not needed here. */
WF_API wf_fortran_communicator wf_fortran_comm(const CFI_cdesc_t *comm, const CFI_cdesc_t *first,
                                               const CFI_cdesc_t *extents)
{
    const bool wrapped = comm->type == CFI_type_struct && comm->elem_len == sizeof(MPI_Fint);
    if (comm->rank || !(wrapped || holds_integers(comm)))
        return (wf_fortran_communicator){0};
    return (wf_fortran_communicator){&mpi, NULL, wf_fortran_narrow(integer_at(comm, 0)),
                                     read_subscripts(first), read_subscripts(extents)};
}
