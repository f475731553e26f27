/* Global sums beside plain local sums and MPI_Allreduce, on the same ranks and one thread each.
 *
 *     mpirun -n 16 tools/bench/warpfold-bench-mpi
 *
 * A time is the median, over rounds, of the slowest rank's. The methods take turns. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <warpfold/mpi.h>

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

enum { DOUBLES = 1 << 22, MOST_RESULTS = 10000, SHORT_ROW = 16, ROUNDS = 31, LANES = 32 };
enum { WARPFOLD, LOOP, SIMD, METHODS };

static double x[DOUBLES], sums[METHODS][MOST_RESULTS];

static void fail(const char *why)
{
    fprintf(stderr, "%s\n", why);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void must(wf_status status)
{
    if (status != WF_OK)
        fail(wf_last_error());
}

static double loop_sum(const double *row, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += row[k];
    return sum;
}

WIDEST_VECTORS static double simd_sum(const double *row, size_t n)
{
    double sum = 0;
    size_t k = 0;
    if (n >= LANES) {
        double lanes[LANES] = {0};
        for (; k + LANES <= n; k += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[lane] += row[k + lane];
#pragma omp simd reduction(+ : sum)
        for (size_t lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
    }
#pragma omp simd reduction(+ : sum)
    for (size_t rest = k; rest < n; rest++)
        sum += row[rest];
    return sum;
}

static void run(int method, const wf_reduce_desc *desc)
{
    const size_t results = desc->x.shape[0], n = desc->x.shape[1];
    if (method == WARPFOLD) {
        must(wf_mpi_reduce(NULL, desc, NULL, MPI_COMM_WORLD));
        return;
    }
    for (size_t r = 0; r < results; r++)
        sums[method][r] = (method == LOOP ? loop_sum : simd_sum)(x + r * n, n);
    MPI_Allreduce(MPI_IN_PLACE, sums[method], (int)results, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Ours must have the bits of the inline accumulator, and the peers must be close to them. */
static void verify(size_t results, size_t n, int ranks)
{
    static wf_accumulator exact[MOST_RESULTS];
    const double allowed = 1e-12 * (double)n * ranks;
    memset(exact, 0, results * sizeof *exact);
    for (size_t k = 0; k < results * n; k++)
        wf_acc_add_f64(&exact[k / n], x[k]);
    MPI_Allreduce(MPI_IN_PLACE, exact, (int)results * WF_ACC_WORDS, MPI_INT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
    for (size_t r = 0; r < results; r++) {
        double want;
        must(wf_acc_sum_f64(&exact[r], &want));
        for (int method = 0; method < METHODS; method++)
            if (!(fabs(sums[method][r] - want) <= (method == WARPFOLD ? 0 : allowed)))
                fail("a result is wrong");
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(size_t results, size_t n, int rank, int ranks)
{
    const size_t shape[2] = {results, n};
    const wf_reduce_desc desc = {.size = sizeof desc,
                                 .axes = WF_AXIS(1),
                                 .x = {.data = x, .type = WF_F64, .rank = 2, .shape = shape},
                                 .out = {.data = sums[WARPFOLD]}};
    /* Short calls are repeated, to outlast the skew of the barrier. */
    const int repeats = n == SHORT_ROW && results < MOST_RESULTS ? 20 : 1;
    double us[METHODS][ROUNDS], median[METHODS];
    size_t bytes;
    must(wf_mpi_payload_bytes(&desc, 1, &bytes));
    for (int round = 0; round < ROUNDS; round++) {
        for (int method = 0; method < METHODS; method++) {
            MPI_Barrier(MPI_COMM_WORLD);
            const double start = MPI_Wtime();
            for (int k = 0; k < repeats; k++)
                run(method, &desc);
            us[method][round] = (MPI_Wtime() - start) * 1e6 / repeats;
        }
    }
    verify(results, n, ranks);
    MPI_Allreduce(MPI_IN_PLACE, us, METHODS * ROUNDS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int method = 0; method < METHODS; method++) {
        qsort(us[method], ROUNDS, sizeof **us, ascending);
        median[method] = us[method][ROUNDS / 2];
    }
    if (!rank)
        printf("| %zu | %zu | %zu (%zu) | %.1f | %.1f | %.1f | %.2f | %.2f |\n", results, n, bytes,
               results * sizeof(double), median[WARPFOLD], median[LOOP], median[SIMD],
               median[WARPFOLD] / median[LOOP], median[WARPFOLD] / median[SIMD]);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    must(wf_context_set_threads(NULL, 1));
    /* Roughly normal, with full significands. */
    srand48(rank + 1);
    for (size_t k = 0; k < DOUBLES; k++)
        x[k] = (drand48() + drand48() + drand48() - 1.5) / 0.49;
    if (!rank)
        printf("MPI sums of doubles on %d ranks\n\n"
               "| Results | Terms each, a rank | Bytes a rank (plain) | Warpfold, us | Loop, us "
               "| SIMD, us | Time over loop's | Time over SIMD's |\n"
               "|--:|--:|--:|--:|--:|--:|--:|--:|\n",
               ranks);
    for (size_t results = 1; results <= MOST_RESULTS; results *= 100)
        measure(results, DOUBLES / results, rank, ranks);
    for (size_t results = 1; results <= MOST_RESULTS; results *= 100)
        measure(results, SHORT_ROW, rank, ranks);
    MPI_Finalize();
    return 0;
}
