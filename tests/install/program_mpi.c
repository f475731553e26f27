#include <warpfold/mpi.h>

int main(int argc, char **argv)
{
    double x[] = {1e100, 1, -1e100}, sum = 0;
    MPI_Init(&argc, &argv);
    wf_status status = wf_mpi_sum_f64(NULL, x, 3, &sum, MPI_COMM_WORLD);
    MPI_Finalize();
    return status != WF_OK || sum != 1;
}
