/* Rank 0 prints TAP. With an argument, that rank uses a GPU, and only tests that care run. */
#include "tests/mpi/ranks.h"
#include <stdarg.h>

enum { FAULT_BYTES = 1500 };

int my_rank, ranks;
target_set targets;

static char first_fault[FAULT_BYTES];
static int tests, failures;

void fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*first_fault)
        vsnprintf(first_fault, sizeof first_fault, format, arguments);
    va_end(arguments);
}

static void tell(const char *name, int faulty_rank)
{
    failures += *first_fault != 0;
    if (!my_rank)
        printf("%sok %d %s\n", *first_fault ? "not " : "", ++tests, name);
    if (!my_rank && *first_fault)
        printf("# rank %d: %s\n", faulty_rank, first_fault);
    fflush(stdout);
    *first_fault = 0;
}

static void conclude(const char *name)
{
    int faulty_rank = *first_fault ? my_rank : 0;
    MPI_Allreduce(MPI_IN_PLACE, &faulty_rank, 1, MPI_INT, MPI_MAX, WORLD);
    MPI_Bcast(first_fault, sizeof first_fault, MPI_CHAR, faulty_rank, WORLD);
    tell(name, faulty_rank);
}

#define RUN(test) (test(), conclude(#test))

static void skip(const char *name, const char *reason)
{
    if (!my_rank)
        printf("ok %d %s # SKIP %s\n", ++tests, name, reason);
}

static void run_oracle_cases(void)
{
    RUN(every_reduction);
    RUN(mixed_batches);
    RUN(statistics);
    RUN(summaries_of_one_view);
    RUN(every_scan);
    RUN(some_results_are_undecided);
    RUN(some_statistics_are_undecided);
    RUN(merged_accumulators);
    RUN(many_bins);
    RUN(a_bad_key_on_one_rank);
    RUN(merged_running_sums);
}

static void run_with_gpu(int gpu_rank)
{
    const char *absent = NULL;
    if (my_rank == gpu_rank)
        absent = targets_open_cuda(&targets);
    else
        targets_open_cpu(&targets);
    int usable = !absent;
    MPI_Bcast(&usable, 1, MPI_INT, gpu_rank, WORLD);
    if (usable) {
        error_on_the_gpu(gpu_rank);
        conclude("error_on_the_gpu");
        run_oracle_cases();
    } else if (gpu_is_required()) {
        if (absent)
            fault("%s", absent);
        conclude("a GPU is required");
    } else {
        skip("all tests", "no GPU");
    }
}

static void run_on_cpus(int thread_level)
{
    targets_open_cpu(&targets);
    run_oracle_cases();
    RUN(typed_calls);
    RUN(merged_moments);
    RUN(ends_of_the_range);
    RUN(lone_squares_that_overflow);
    RUN(one_collective);
    RUN(fused_dots);
    RUN(weights_that_cancel_across_ranks);
    RUN(cancelling_with_initial_values);
    RUN(released_structs);
    RUN(payload_sizes);
    RUN(requests_in_any_order);
    RUN(other_communicators);
    if (thread_level == MPI_THREAD_MULTIPLE)
        RUN(concurrent_threads);
    else
        skip("concurrent_threads", "this MPI has no MPI_THREAD_MULTIPLE");
    RUN(errors_reach_every_rank);
    RUN(several_ranks_fail);
    RUN(scan_errors);
    RUN(different_calls);
    RUN(unreadable_descriptions);
    RUN(refusals);
}

int main(int argc, char **argv)
{
    int thread_level;
    outside_mpi("not been initialized");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(WORLD, &my_rank);
    MPI_Comm_size(WORLD, &ranks);
    if (argc > 1) {
        run_with_gpu((int)strtol(argv[1], NULL, 10));
    } else {
        conclude("before MPI_Init");
        run_on_cpus(thread_level);
    }
    targets_close(&targets);
    MPI_Finalize();
    if (argc == 1) {
        outside_mpi("finalized");
        tell("after MPI_Finalize", 0);
    }
    if (!my_rank)
        printf("1..%d\n", tests);
    return failures > 0;
}
