/* The floating-point modes of the caller and of its OpenMP workers change no bit, and are kept. */
#include "tests/suites/workload.h"
#include <fenv.h>
#include <omp.h>

#ifdef __x86_64__
#include <pmmintrin.h>

enum { FLUSH_BITS = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON };

static unsigned read_control(void)
{
    return _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
}

static void write_control(unsigned control)
{
    _mm_setcsr(control);
}
#elif defined __aarch64__
enum { FLUSH_BITS = 1 << 24 }; /* FPCR.FZ */

static unsigned read_control(void)
{
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (unsigned)control;
}

static void write_control(unsigned control)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)control));
}
#else
enum { FLUSH_BITS = 0 };

static unsigned read_control(void)
{
    return (unsigned)fegetexcept();
}

static void write_control(unsigned control)
{
    feenableexcept((int)control);
}
#endif

enum { TEAM = 3, MOST_WORKERS = 16 };

typedef struct mode {
    int rounding;
    bool flush, traps;
} mode;

static const mode usual = {FE_TONEAREST, false, false};
static const mode hostile[] = {
    {FE_UPWARD, false, false},   {FE_DOWNWARD, false, false}, {FE_TOWARDZERO, false, false},
    {FE_TONEAREST, true, false}, {FE_TONEAREST, false, true}, {FE_DOWNWARD, true, true},
};

static uint64_t current_mode(void)
{
    return (uint64_t)fegetround() << 32 | read_control();
}

static uint64_t enter(const mode *m)
{
    fesetenv(FE_DFL_ENV);
    fesetround(m->rounding);
    if (m->flush)
        write_control(read_control() | FLUSH_BITS);
    if (m->traps)
        feenableexcept(FE_ALL_EXCEPT);
    return current_mode();
}

/* Teams of any size may start under the caller's mode, so every worker is put back. */
static void reset_workers(void)
{
#pragma omp parallel num_threads(MOST_WORKERS)
    enter(&usual);
}

START_TEST(in_the_caller)
{
    for (size_t k = 0; k < by_tier(1, on_cuda() ? 2 : 16); k++) {
        workload work = workload_create(20 + k, k % 2 ? 20 : length_to_check(1500));
        for (size_t m = 0; m < COUNT(hostile); m++) {
            for (target *on = targets->target; on < targets_end(); on++) {
                if (on_cuda() && (size_t)(on - targets->target) % COUNT(hostile) != m)
                    continue;
                const uint64_t before = enter(&hostile[m]);
                const char *problem = workload_run(&work, on);
                const uint64_t after = current_mode();
                enter(&usual);
                ck_assert_msg(!problem, "mode %zu: %s", m, problem);
                ck_assert_uint_eq(after, before);
            }
        }
        workload_destroy(&work);
    }
    reset_workers();
}
END_TEST

/* The library's team is made of the same threads as the regions around it. */
static const char *run_among_workers(const trial *t, target *on, const mode *m)
{
    uint64_t before[TEAM];
    int changed = 0;
#pragma omp parallel num_threads(TEAM)
    before[omp_get_thread_num()] = enter(omp_get_thread_num() ? m : &usual);
    const char *problem = run_trial(t, on);
    const int team = info_of(on->ctx).cpu_last_team;
#pragma omp parallel num_threads(TEAM) reduction(+ : changed)
    {
        changed += omp_get_thread_num() < team && current_mode() != before[omp_get_thread_num()];
        enter(&usual);
    }
    return changed ? "a worker's mode was changed" : problem;
}

START_TEST(in_the_workers)
{
    static const pattern patterns[] = {DATA_SUBNORMAL, DATA_NEAR_TIE, DATA_SPREAD};
    target on = {"hostile workers", WF_BACKEND_CPU, .threads = TEAM};
    rng r = {71};
    target_open(&on);
    for (size_t k = 0; k < by_tier(3, 3 * (size_t)FORMS); k++) {
        const test_case scan = {CALL_SCAN, .type = k % 8 < 4 ? WF_F64 : WF_F32};
        test_case c = draw_rest(k % 4 == 1 ? scan : kernel_kinds[k % STATE_KINDS], &r,
                                k < 3 ? FORM_FLAT : (form)(k % FORMS), 100000);
        c.pattern = c.op == WF_PROD ? DATA_BALANCED : patterns[k % COUNT(patterns)];
        trial *t = trial_create(&c);
        for (size_t m = 0; m < COUNT(hostile); m++)
            CHECK_RUN(run_among_workers(t, &on, &hostile[m]));
        if (k == 0 && !omp_get_dynamic() && omp_get_thread_limit() > 1)
            ck_assert_int_gt(info_of(on.ctx).cpu_last_team, 1);
        trial_destroy(t);
    }
    target_close(&on);
}
END_TEST

START_TEST(while_rounding_an_accumulator)
{
    for (size_t m = 0; m < COUNT(hostile); m++) {
        wf_accumulator acc = {{0}};
        double sum = 0, mean = 0, root = 0;
        float narrow = 1;
        const uint64_t before = enter(&hostile[m]);
        wf_acc_add_f64(&acc, 0x5p-1074);
        wf_acc_add_f64(&acc, 0x1p-1074);
        wf_acc_add_product_f64(&acc, 0x1p-1074, 0.25);
        const bool failed = wf_acc_sum_f64(&acc, &sum) || wf_acc_mean_f64(&acc, &mean) ||
                            wf_acc_sqrt_f64(&acc, &root) || wf_acc_sum_f32(&acc, &narrow);
        const uint64_t after = current_mode();
        enter(&usual);
        ck_assert(!failed && after == before);
        CHECK_BITS(sum, 0x6p-1074);
        CHECK_BITS(mean, 0x2p-1074);
        CHECK_BITS(root, 0x5p-538);
        CHECK_BITS(narrow, 0);
    }
}
END_TEST

void fp_modes_suite(void)
{
    test_on(BOTH, in_the_caller);
    test_on(CPU, in_the_workers);
    test_on(CPU, while_rounding_an_accumulator);
}
