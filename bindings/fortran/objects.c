/* The calls that need only Fortran's optional arguments. Their only declarations are the interfaces
 * in contexts.inc, accumulators.inc, adders.inc, moments.inc and sums.inc. */
#include "bindings/fortran/call.h"
#include "core/base/fpenv.h"

#include <warpfold.h>

_Static_assert(sizeof(wf_adder) == 2447 * sizeof(int64_t), "ADDER_WORDS in constants.inc");

/* Defines wf_fortran_NAME, which calls wf_NAME. */
#define FORWARD(name, arguments, ...)                                                              \
    WF_API void wf_fortran_##name(__VA_ARGS__, wf_fortran_int *stat)                               \
    {                                                                                              \
        wf_fortran_give(wf_fortran_heed(wf_##name arguments), stat);                               \
    }

/* A type(wf_context) holds one pointer. An absent one means the default context. */
#define CONTEXT wf_context *const *ctx
#define HANDLE (ctx ? *ctx : NULL)
#define SUMS wf_sums *const *sums

#define SETTER(name, type)                                                                         \
    FORWARD(context_set_##name, (HANDLE, (type)wf_fortran_narrow(value)), CONTEXT,                 \
            wf_fortran_int value)

/* clang-format off */
FORWARD(context_create, (ctx), wf_context **ctx)
SETTER(backend, wf_backend)
SETTER(device, int)
FORWARD(context_set_stream, (HANDLE, stream), CONTEXT, void *stream)
SETTER(threads, int)
SETTER(flags, unsigned)
FORWARD(wait, (HANDLE), CONTEXT)
FORWARD(alloc, (HANDLE, bytes, memory), void **memory, size_t bytes, CONTEXT)
FORWARD(free, (HANDLE, memory), void *memory, CONTEXT)
FORWARD(copy, (HANDLE, to, from, bytes), void *to, const void *from, size_t bytes, CONTEXT)

FORWARD(acc_merge, (acc, other), wf_accumulator *acc, const wf_accumulator *other)
FORWARD(acc_subtract, (acc, other), wf_accumulator *acc, const wf_accumulator *other)
FORWARD(acc_normalize, (acc), wf_accumulator *acc)
FORWARD(acc_sum_f32, (acc, out), const wf_accumulator *acc, float *out)
FORWARD(acc_sum_f64, (acc, out), const wf_accumulator *acc, double *out)
FORWARD(acc_mean_f32, (acc, out), const wf_accumulator *acc, float *out)
FORWARD(acc_mean_f64, (acc, out), const wf_accumulator *acc, double *out)
FORWARD(acc_sqrt_f32, (acc, out), const wf_accumulator *acc, float *out)
FORWARD(acc_sqrt_f64, (acc, out), const wf_accumulator *acc, double *out)
FORWARD(acc_save, (acc, to, bytes), const wf_accumulator *acc, void *to, size_t bytes)
FORWARD(acc_load, (acc, from, bytes), wf_accumulator *acc, const void *from, size_t bytes)
FORWARD(moments_merge, (m, other), wf_moments *m, const wf_moments *other)
FORWARD(moments_save, (m, to, bytes), const wf_moments *m, void *to, size_t bytes)
FORWARD(moments_load, (m, from, bytes), wf_moments *m, const void *from, size_t bytes)
FORWARD(sums_clear, (HANDLE, *sums), SUMS, CONTEXT)
FORWARD(sums_merge, (HANDLE, *sums, *other), SUMS, wf_sums *const *other, CONTEXT)
FORWARD(sums_save, (HANDLE, *sums, to, room, bytes), SUMS, void *to, size_t room, size_t *bytes,
        CONTEXT)
FORWARD(sums_load, (HANDLE, *sums, from, bytes), SUMS, const void *from, size_t bytes, CONTEXT)
FORWARD(adder_merge, (adder, other), wf_adder *adder, const wf_adder *other)
FORWARD(adder_finish, (adder, into), wf_adder *adder, wf_accumulator *into)
/* clang-format on */

WF_API void wf_fortran_context_destroy(wf_context **ctx)
{
    wf_context_destroy(*ctx);
    *ctx = NULL;
}

WF_API const char *wf_fortran_last_backend(CONTEXT)
{
    return wf_last_backend(HANDLE);
}

WF_API const char *wf_fortran_last_reason(CONTEXT)
{
    return wf_last_reason(HANDLE);
}

WF_API const char *wf_fortran_cuda_unavailable(CONTEXT)
{
    const char *reason = wf_cuda_unavailable(HANDLE);
    return reason ? reason : "";
}

/* The inline calls, given symbols. */
#define ADDS(name, type, suffix, T)                                                                \
    WF_API void wf_fortran_##name##_add_##suffix(type *sum, T x)                                   \
    {                                                                                              \
        wf_##name##_add_##suffix(sum, x);                                                          \
    }                                                                                              \
    WF_API void wf_fortran_##name##_add_product_##suffix(type *sum, T x, T y)                      \
    {                                                                                              \
        wf_##name##_add_product_##suffix(sum, x, y);                                               \
    }

ADDS(acc, wf_accumulator, f32, float)
ADDS(acc, wf_accumulator, f64, double)
ADDS(adder, wf_adder, f32, float)
ADDS(adder, wf_adder, f64, double)

WF_API void wf_fortran_moments_add_f64(wf_moments *m, double x)
{
    wf_moments_add(m, x);
}

/* The caller may have subnormals flushed. */
WF_API void wf_fortran_moments_add_f32(wf_moments *m, float x)
{
    const wf_fpenv caller = wf_fpenv_enter();
    const volatile float given = x;
    const volatile double widened = given;
    wf_fpenv_leave(&caller);
    wf_moments_add(m, widened);
}

#define ROUNDS_MOMENTS(name, T)                                                                    \
    WF_API void wf_fortran_moments_##name(const wf_moments *m, T *out, const wf_fortran_int *ddof, \
                                          wf_fortran_int *stat)                                    \
    {                                                                                              \
        size_t lost = 0;                                                                           \
        const wf_status status = wf_fortran_read_ddof(&lost, ddof);                                \
        wf_fortran_give(status ? status : wf_fortran_heed(wf_moments_##name(m, lost, out)), stat); \
    }

ROUNDS_MOMENTS(var_f32, float)
ROUNDS_MOMENTS(var_f64, double)
ROUNDS_MOMENTS(std_f32, float)
ROUNDS_MOMENTS(std_f64, double)
