/* Conjugate gradients for Poisson's equation on a square, with the rows divided among MPI ranks.
 *
 *     mpirun -n 3 examples/cg [--plain]
 *
 * It prints each residual in hexadecimal. The output is the same for any number of ranks and
 * threads, and on either backend. With --plain, which takes ordinary sums, it is not.
 *
 * Each cell's own arithmetic must not depend on where the cell falls in a loop, so compile with
 * -ffp-contract=off and without -ffast-math. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpfold/mpi.h>

enum { SIDE = 64, MOST_ITERATIONS = 1000 };
static const double tolerance = 1e-8;

static int rank, ranks, plain;
static int rows, cells; /* on this rank */

static double dot(const double *x, const double *y)
{
    double sum = 0;
    if (plain) {
#pragma omp parallel for reduction(+ : sum)
        for (int k = 0; k < cells; k++)
            sum += x[k] * y[k];
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    } else if (wf_mpi_dot(NULL, x, y, (size_t)cells, &sum, MPI_COMM_WORLD) != WF_OK) {
        /* The call has failed on every rank, so all can leave together. */
        fprintf(stderr, "%s\n", wf_last_error());
        MPI_Finalize();
        exit(EXIT_FAILURE);
    }
    return sum;
}

/* The five-point stencil. p has a spare row on each side, which stays zero at the boundary. */
static void apply(double *p, double *out)
{
    const int up = rank > 0 && rows ? rank - 1 : MPI_PROC_NULL;
    const int down = rank + 1 < ranks && rank + 1 < SIDE ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(p, SIDE, MPI_DOUBLE, up, 0, p + cells, SIDE, MPI_DOUBLE, down, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(p + cells - SIDE, SIDE, MPI_DOUBLE, down, 0, p - SIDE, SIDE, MPI_DOUBLE, up, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp parallel for
    for (int k = 0; k < cells; k++) {
        const double left = k % SIDE ? p[k - 1] : 0, right = (k + 1) % SIDE ? p[k + 1] : 0;
        out[k] = 4 * p[k] - left - right - p[k - SIDE] - p[k + SIDE];
    }
}

/* Starts from u = 0, so r comes in as the right-hand side. */
static void solve(double *u, double *r)
{
    static double padded[(SIDE + 2) * SIDE], q[SIDE * SIDE];
    double *p = memcpy(padded + SIDE, r, (size_t)cells * sizeof *r);
    double rr = dot(r, r);
    const double enough = tolerance * tolerance * rr;
    for (int iteration = 1; rr > enough && iteration <= MOST_ITERATIONS; iteration++) {
        apply(p, q);
        const double alpha = rr / dot(p, q), earlier = rr;
#pragma omp parallel for
        for (int k = 0; k < cells; k++) {
            u[k] += alpha * p[k];
            r[k] -= alpha * q[k];
        }
        rr = dot(r, r);
#pragma omp parallel for
        for (int k = 0; k < cells; k++)
            p[k] = r[k] + rr / earlier * p[k];
        if (!rank)
            printf("%4d %a\n", iteration, sqrt(rr));
    }
}

int main(int argc, char **argv)
{
    static double u[SIDE * SIDE], f[SIDE * SIDE], ones[SIDE * SIDE];
    const double h = 1.0 / (SIDE + 1);
    int level;
    plain = argc == 2 && !strcmp(argv[1], "--plain");
    if (argc > 1 + plain) {
        fprintf(stderr, "usage: %s [--plain]\n", argv[0]);
        return 2;
    }
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    rows = SIDE / ranks + (rank < SIDE % ranks);
    cells = rows * SIDE;
    for (int k = 0; k < cells; k++) {
        ones[k] = 1;
        f[k] = h * h; /* a uniform source */
    }

    solve(u, f);
    const double integral = dot(u, ones) * h * h;
    if (!rank) {
        printf("integral %.4f (%a)\n", integral, integral);
        fprintf(stderr, "sums by %s\n", plain ? "plain loops" : wf_last_backend(NULL));
    }
    MPI_Finalize();
    return 0;
}
