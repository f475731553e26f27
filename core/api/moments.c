/* Merging and rounding moments in host memory. */
#include "core/base/fpenv.h"
#include "core/plan/check.h"
#include "core/problem/statistic.h"

wf_status wf_moments_merge(wf_moments *m, const wf_moments *other)
{
    if (!m || !other)
        return wf_check_moments(NULL);
    WF_TRY(wf_acc_merge(&m->values, &other->values));
    return wf_acc_merge(&m->squares, &other->squares);
}

/* A caller may have put anything in the words. Rounded as a statistic's sums, moments that no data
 * has give NaN. */
__attribute__((noinline)) static void store(const wf_moments *m, const wf_recipe *r, void *out)
{
    wf_accumulator sums[] = {m->values, m->squares};
    uint32_t room[WF_WIDE_ROOM];
    const bool too_few = m->values.word[WF_ACC_COUNT] <= r->ddof;
    wf_store_float(out, r->out_type,
                   too_few ? wf_nan() : wf_round_statistic_exactly(r, sums, room));
}

static wf_status round_to(const wf_moments *m, size_t ddof, wf_finish finish, wf_type type,
                          void *out)
{
    const wf_recipe recipe = {.state = WF_STATE_STATISTIC,
                              .finish = finish,
                              .out_type = type,
                              .ddof = ddof > INT64_MAX ? INT64_MAX : (int64_t)ddof,
                              .sums = WF_PRODUCT_SUM + 1};
    WF_TRY(wf_check_moments(m));
    if (!out)
        return WF_FAIL(WF_ERROR_ARGUMENT, "out is a null pointer");
    const wf_fpenv caller = wf_fpenv_enter();
    store(m, &recipe, out);
    wf_fpenv_leave(&caller);
    return WF_OK;
}

wf_status wf_moments_var_f64(const wf_moments *m, size_t ddof, double *out)
{
    return round_to(m, ddof, WF_FINISH_VARIANCE, WF_F64, out);
}

wf_status wf_moments_var_f32(const wf_moments *m, size_t ddof, float *out)
{
    return round_to(m, ddof, WF_FINISH_VARIANCE, WF_F32, out);
}

wf_status wf_moments_std_f64(const wf_moments *m, size_t ddof, double *out)
{
    return round_to(m, ddof, WF_FINISH_DEVIATION, WF_F64, out);
}

wf_status wf_moments_std_f32(const wf_moments *m, size_t ddof, float *out)
{
    return round_to(m, ddof, WF_FINISH_DEVIATION, WF_F32, out);
}
