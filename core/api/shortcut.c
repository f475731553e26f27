#include "core/api/shortcut.h"

#include "core/problem/layout.h"
#include "core/run/route.h"

/* Beyond this the saving is lost in the sum, and a pass that ends undecided is worth keeping. */
enum { LONGEST = 1 << 16 };

static inline wf_span span_of(const void *array, int64_t n, wf_type type)
{
    return (wf_span){(char *)array, n * wf_size_of(type), n * wf_size_of(type)};
}

/* `location` is that of the array before, and may answer for this one too. */
static inline bool is_host_array(wf_span span, wf_type type, wf_location *location)
{
    if (!span.begin || (uintptr_t)span.begin & (uintptr_t)(wf_size_of(type) - 1))
        return false;
    return location->no_gpu_memory ||
           (wf_gpu->locate(span.begin, (size_t)span.bytes, location) == WF_OK &&
            location->kind == WF_IN_HOST);
}

static bool has_plain_arrays(const wf_short_sum *s, bool reads_y)
{
    const wf_span x = span_of(s->x, s->n, s->type), y = span_of(s->y, s->n, s->type);
    const wf_span out = span_of(s->out, 1, s->out_type);
    wf_location location = {.no_gpu_memory = false};
    return is_host_array(x, s->type, &location) && !wf_spans_meet(x, out) &&
           (!reads_y || (is_host_array(y, s->type, &location) && !wf_spans_meet(y, out))) &&
           is_host_array(out, s->out_type, &location);
}

bool wf_shortcut(wf_context *ctx, wf_op op, wf_type type, const void *x, const void *y, size_t n,
                 wf_type result, void *out, wf_bounded_sum *estimate)
{
    if ((op != WF_SUM && op != WF_ASUM && op != WF_DOT) || !wf_is_float(type) || wf_is_half(type) ||
        !n || n > LONGEST)
        return false;
    /* A call on the GPU is likely to be followed by another, which would ask the driver twice. */
    if (wf_context_open(&ctx) != WF_OK || ctx->backend == WF_BACKEND_CUDA ||
        ctx->last_backend->gpu || ctx->flags & ~(unsigned)(WF_FAST | WF_ASYNC) ||
        ctx->settings.verbose || ctx->settings.trace)
        return false;
    const wf_short_sum sum = {.x = x,
                              .y = y,
                              .out = out,
                              .n = (int64_t)n,
                              .type = type,
                              .out_type = result,
                              .absolute = op == WF_ASUM,
                              .fast = !estimate && wf_allows_fast(ctx->flags, type, result),
                              .estimate = estimate};
    if (!has_plain_arrays(&sum, op == WF_DOT) || !wf_host_backend->try_short_sum(&ctx->state, &sum))
        return false;
    wf_choose_backend(ctx, false);
    return true;
}
