#include "tests/suites/workload.h"

/* A third of the trials are scans or accumulations. The first three are flat, and the rest stride
 * through the forms, so that even a few reach unlike shapes. */
workload workload_create(uint64_t seed, size_t n)
{
    workload w = {.count = n < THREADED_LENGTH ? WORKLOAD_TRIALS : by_tier(4, FORMS)};
    rng r = {seed};
    for (size_t k = 0; k < w.count; k++) {
        const wf_type type = (k / 6 + seed) % 2 ? WF_F64 : WF_F32;
        test_case c = kernel_kinds[(k + seed) % kernel_kind_count];
        if (k % 3 == 1)
            c = (test_case){k % 4 == 0 ? CALL_ACCUMULATE : CALL_SCAN, .type = type};
        c = draw_rest(c, &r, k < 3 ? FORM_FLAT : (form)(k * 5 % FORMS), n);
        w.trial[k] = trial_create(&c);
    }
    return w;
}

void workload_destroy(workload *w)
{
    while (w->count)
        trial_destroy(w->trial[--w->count]);
}

const char *workload_run(const workload *w, target *on)
{
    const char *problem = NULL;
    for (size_t k = 0; k < w->count && !problem; k++)
        if (!takes_too_long(w->trial[k], on))
            problem = run_trial(w->trial[k], on);
    return problem;
}
