/* The emulator and the fake driver themselves: the other tests mean little unless these object. */
#include "tests/driver/fake/fatbin.h"
#include "tests/driver/suites/fixture.h"
#include "tests/driver/suites/suites.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 64, MOST_PARAMETER_BYTES = 32768 };

static void launch(const char *name, double *x, CUstream stream)
{
    static const struct {
        fatbin_header header;
        fatbin_entry entry;
    } image = {{FATBIN_MAGIC, 1, sizeof(fatbin_header), sizeof(fatbin_entry)},
               {.kind = FATBIN_PTX, .header_bytes = sizeof(fatbin_entry)}};
    static double *parameter[MOST_PARAMETER_BYTES / sizeof x];
    CUlibrary library;
    CUkernel kernel;
    parameter[0] = x;
    DRIVER(cuLibraryLoadData(&library, &image, NULL, NULL, 0, NULL, NULL, 0));
    DRIVER(cuLibraryGetKernel(&kernel, library, name));
    DRIVER(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, THREADS, 1, 1, 0, stream,
                          (void *[]){parameter}, NULL));
}

static double *run(const char *name, memory where)
{
    use_gpu(0);
    double *x = place(where, NULL, THREADS * sizeof *x);
    launch(name, x, NULL);
    DRIVER(cuStreamSynchronize(NULL));
    return x;
}

START_TEST(intrinsics_follow_cuda)
{
    const int lanes_voting = 32 / 4, threads_voting = 5, three_lanes = 0x7;
    fake_cuda.reverse = _i;
    const double *up = run("probe_shuffle_up", MANAGED), *down = run("probe_shuffle_down", MANAGED);
    const double *halves = run("probe_shuffle_by_halves", MANAGED);
    const double *votes = run("probe_votes", MANAGED), *rounded = run("probe_rounding", MANAGED);
    for (int t = 0; t < THREADS; t++) {
        ck_assert_double_eq(up[t], t % 8 < 3 ? t : t - 3);
        ck_assert_double_eq(down[t], t % 16 < 13 ? t + 3 : t);
        ck_assert_double_eq(halves[t], t ^ 2);
        ck_assert_double_eq(votes[t],
                            lanes_voting + threads_voting + (t % 32 < 3 ? three_lanes : 0));
        ck_assert_double_eq(rounded[t], t % 2 ? 0x1p-52 : -0x1p-53);
    }
}

START_TEST(missing_barrier_reads_garbage)
{
    fake_cuda.reverse = _i;
    run("probe_missing_barrier", MANAGED); /* leaves the right values behind */
    ck_assert_double_gt(run("probe_missing_barrier", MANAGED)[_i ? THREADS - 1 : 0], 1e100);
}

static const struct {
    const char *kernel;
    memory where;
    const char *complaint;
} mistakes[] = {{"probe_absent_lane", DEVICE, "mask does not match"},
                {"probe_lane_outside_mask", DEVICE, "leaves out the calling lane"},
                {"probe_two_barriers", DEVICE, "divergent barrier"},
                {"probe_early_return", DEVICE, "divergent barrier"},
                {"probe_endless_poll", DEVICE, "threads poll"},
                {"probe_past_the_end", DEVICE, "illegal write"},
                {"probe_misaligned", DEVICE, "misaligned"},
                {"probe_shuffle_up", HOST, "illegal write"}};

START_TEST(mistakes_in_kernels_abort)
{
    FILE *log = tmpfile();
    char text[2048] = "";
    int status;
    if (!fork()) {
        signal(SIGABRT, _exit);
        dup2(fileno(log), STDERR_FILENO);
        run(mistakes[_i].kernel, mistakes[_i].where);
        _exit(0);
    }
    wait(&status);
    ck_assert_int_eq(WEXITSTATUS(status), SIGABRT);
    ck_assert_int_gt(pread(fileno(log), text, sizeof text - 1, 0), 0);
    ck_assert_msg(strstr(text, mistakes[_i].complaint), "%s", text);
    fclose(log);
}

START_TEST(host_cannot_read_device_memory)
{
    if (!fake_cuda_guards_device_memory())
        return; /* reported as skipped */
    use_gpu(0);
    const volatile char *byte = place(DEVICE, NULL, 1);
    int status;
    if (!fork()) {
        signal(SIGSEGV, _exit);
        _exit(*byte);
    }
    wait(&status);
    ck_assert_int_eq(WEXITSTATUS(status), SIGSEGV);
}

START_TEST(unordered_streams_on_one_allocation_race)
{
    const bool host_waits = _i;
    use_gpu(0);
    double *x = place(DEVICE, NULL, THREADS * sizeof *x);
    launch("probe_shuffle_up", x, new_stream());
    if (host_waits)
        DRIVER(cuCtxSynchronize());
    launch("probe_shuffle_up", x, new_stream());
    ck_assert_int_eq(fake_cuda_counters().pending, host_waits ? 1 : 2);
    DRIVER(cuCtxSynchronize());
    ck_assert_int_eq(fake_cuda_counters().races > 0, !host_waits);
}

void add_strictness_tests(TCase *tests)
{
    tcase_add_loop_test(tests, intrinsics_follow_cuda, 0, 2);
    tcase_add_loop_test(tests, missing_barrier_reads_garbage, 0, 2);
    tcase_add_loop_test(tests, mistakes_in_kernels_abort, 0, COUNT(mistakes));
    tcase_add_loop_test(tests, unordered_streams_on_one_allocation_race, 0, 2);
}

void add_guard_test(TCase *tests)
{
    tcase_add_test(tests, host_cannot_read_device_memory);
}
