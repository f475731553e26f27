/* MPI as the transport of core/collective. */
#ifndef WF_BINDINGS_MPI_TRANSPORT_H
#define WF_BINDINGS_MPI_TRANSPORT_H

#include "core/collective/collective.h"

#include <warpfold/mpi.h>

typedef struct wf_mpi_transport {
    wf_transport base;
    MPI_Comm comm;
} wf_mpi_transport;

/* Checks the communicator. Nothing needs closing. */
wf_status wf_mpi_transport_open(wf_mpi_transport *t, MPI_Comm comm);

/* Whether MPI can be called for this communicator. */
wf_status wf_mpi_check_running(MPI_Comm comm);

/* Turns MPI's code into a status. MPI returns an error only if the communicator's handler
 * lets it. */
wf_status wf_mpi_checked(int code);

/* How MPI is to merge elements of `words` words. It may cut a message only between elements. */
typedef struct wf_mpi_merger {
    MPI_Datatype type;
    MPI_Op op;
} wf_mpi_merger;

/* Close the merger even if this fails. */
wf_status wf_mpi_merger_open(wf_mpi_merger *m, int words, MPI_User_function *merge);
void wf_mpi_merger_close(wf_mpi_merger *m);

#endif
