#include "core/shortcut.h"

#include "core/layout.h"

/* Beyond this the saving is lost in the sum, and a pass that ends undecided is worth keeping. */
enum { LONGEST = 1 << 16 };

static bool is_plain_host_array(wf_span span, wf_type type)
{
    wf_place place;
    return span.begin && !((uintptr_t)span.begin & (uintptr_t)(wf_size_of(type) - 1)) &&
           wf_cuda_backend.gpu->locate(span.begin, (size_t)span.bytes, &place) == WF_OK &&
           place.space == WF_SPACE_HOST;
}

static wf_span span_of(const void *array, int64_t n, wf_type type)
{
    return (wf_span){(char *)array, n * wf_size_of(type), n * wf_size_of(type)};
}

static bool is_plain_input(const void *array, const wf_short_sum *s)
{
    const wf_span span = span_of(array, s->n, s->type);
    return is_plain_host_array(span, s->type) &&
           !wf_spans_meet(span, span_of(s->out, 1, s->out_type));
}

bool wf_shortcut(wf_context *ctx, wf_op op, wf_type type, const void *x, const void *y, size_t n,
                 wf_type result, void *out)
{
    if ((op != WF_SUM && op != WF_ASUM && op != WF_DOT) || !wf_is_float(type) || !n || n > LONGEST)
        return false;
    /* A call on the GPU is likely to be followed by another, which would ask the driver twice. */
    if (wf_context_open(&ctx) != WF_OK || ctx->backend == WF_BACKEND_CUDA ||
        ctx->last_backend->gpu || ctx->flags & WF_SKIP_NAN || ctx->settings.verbose ||
        ctx->settings.trace)
        return false;
    const wf_short_sum sum = {.x = x,
                              .y = y,
                              .out = out,
                              .n = (int64_t)n,
                              .type = type,
                              .out_type = result,
                              .absolute = op == WF_ASUM,
                              .fast = ctx->flags & WF_FAST && result == type};
    if (!is_plain_input(x, &sum) || (op == WF_DOT && !is_plain_input(y, &sum)) ||
        !is_plain_host_array(span_of(out, 1, result), result) ||
        !wf_cpu_backend.try_short_sum(&ctx->session, &sum))
        return false;
    ctx->last_reason = wf_reason_for_cpu(ctx);
    return true;
}
