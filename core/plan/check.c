#include "core/plan/check.h"

#include "core/exact/ball.h"
#include "core/exact/scaled.h"
#include "core/problem/layout.h"
#include "core/problem/statistic.h"

#include <inttypes.h>

wf_status wf_check_accumulator(const wf_accumulator *acc)
{
    if (!acc)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the accumulator is a null pointer");
    if (!wf_detail_in_headroom(acc))
        return WF_FAIL(WF_ERROR_HEADROOM,
                       "the accumulator is past its headroom: its weight is %" PRId64
                       ", and must be from 0 to %d",
                       acc->word[WF_ACC_WEIGHT], WF_ACC_HEADROOM);
    return WF_OK;
}

wf_status wf_check_moments(const wf_moments *m)
{
    if (!m)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the moments are a null pointer");
    WF_TRY(wf_check_accumulator(&m->values));
    return wf_check_accumulator(&m->squares);
}

wf_status wf_check_flags(unsigned flags)
{
    const unsigned unknown = flags & ~(unsigned)(WF_SKIP_NAN | WF_FAST | WF_ASYNC);
    return unknown ? WF_FAIL(WF_ERROR_ARGUMENT, "unknown flags 0x%x", unknown) : WF_OK;
}

wf_status wf_check_shape(const wf_view *v, const char *name)
{
    if (v->rank < 1 || v->rank > WF_MAX_RANK)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s has rank %d, but a view has 1 to %d dimensions", name,
                       v->rank, WF_MAX_RANK);
    if (!v->shape)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the shape of %s is a null pointer", name);
    return WF_OK;
}

const char *wf_operand_name(const wf_problem *p, int operand)
{
    static const char *const names[] = {WF_OPERAND_TABLE(WF_OPERAND_NAME)};
    if (p->recipe.weighted && operand == wf_weights_operand(&p->recipe))
        operand = WF_OPERAND_WEIGHTS;
    return p->kind == WF_KIND_PARTIALS && operand == WF_OPERAND_OUT ? "the accumulator"
                                                                    : names[operand];
}

/* Only a view whose elements share memory can be this long. A segment may take its whole axis. */
wf_status wf_check_length(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    if (!p->outputs)
        return WF_OK;
    if (r->state == WF_STATE_PRODUCT && p->length >> WF_TREE_LEVELS)
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "the length of x overflows: a floating-point product takes fewer than 2^%d "
                       "elements",
                       WF_TREE_LEVELS);
    if (wf_is_summed(r) && (wf_u128)p->length * (uint64_t)wf_most_products(r) >> WF_BALL_TERM_BITS)
        return WF_FAIL(
            WF_ERROR_ARGUMENT,
            "the length of x overflows: a floating-point sum takes fewer than 2^%d terms",
            WF_BALL_TERM_BITS);
    return WF_OK;
}

static bool is_in_place(const wf_problem *p)
{
    for (int d = 0; d < p->rank; d++)
        if (p->dim[d].extent > 1 &&
            p->dim[d].stride[WF_OPERAND_X] != p->dim[d].stride[WF_OPERAND_OUT])
            return false;
    return p->base[WF_OPERAND_X] == p->base[WF_OPERAND_OUT] &&
           p->bytes[WF_OPERAND_X] == p->bytes[WF_OPERAND_OUT];
}

/* The variance of complex data has the real parts as x, but the caller's x has both. */
static wf_span span_as_given(const wf_problem *p, int operand)
{
    const wf_recipe *r = &p->recipe;
    wf_span span = wf_span_of(p, operand);
    if (operand == WF_OPERAND_X && span.bytes && r->second_sum && !wf_is_covariance(r)) {
        span.bytes += p->bytes[operand];
        span.packed_bytes = 2 * wf_imin(span.packed_bytes, span.bytes);
    }
    return span;
}

wf_status wf_check_overlap(const wf_problem *p)
{
    const unsigned operands = wf_operands_of(p) & ~WF_HAS_INITIAL;
    WF_EACH_OPERAND (out, operands) {
        if (!wf_operand_is_written(p, out))
            continue;
        const wf_span written = wf_span_of(p, out);
        if (written.packed_bytes > written.bytes)
            return WF_FAIL(WF_ERROR_ARGUMENT, "the strides of %s make its elements overlap",
                           wf_operand_name(p, out));
        if (written.packed_bytes == written.bytes &&
            wf_spans_meet(written, wf_span_of(p, WF_OPERAND_INITIAL)))
            return WF_FAIL(WF_ERROR_ARGUMENT,
                           "the initial value overlaps %s; to start from results in place it must "
                           "equal %s.data",
                           wf_operand_name(p, out), p->kind == WF_KIND_SCAN ? "total" : "out");
        WF_EACH_OPERAND (other,
                         written.packed_bytes == written.bytes ? operands & ~(1u << out) : 0) {
            const wf_span span = span_as_given(p, other);
            if (span.packed_bytes != span.bytes || !wf_spans_meet(written, span) ||
                (p->kind == WF_KIND_SCAN && out == WF_OPERAND_OUT && other == WF_OPERAND_X &&
                 is_in_place(p)))
                continue;
            return WF_FAIL(WF_ERROR_ARGUMENT, "%s overlaps %s%s", wf_operand_name(p, out),
                           wf_operand_name(p, other),
                           p->kind == WF_KIND_SCAN
                               ? "; a scan in place needs the same address, type and strides"
                               : "");
        }
    }
    return WF_OK;
}

wf_status wf_check_offsets(const void *offsets, wf_type type, int64_t first, int64_t count,
                           int64_t extent)
{
    int64_t before = 0;
    for (int64_t s = 0; s <= count; s++) {
        const int64_t offset = wf_load_offset(offsets, type, s);
        if (offset < 0 && wf_is_signed(type))
            return WF_FAIL(WF_ERROR_ARGUMENT, "offsets[%" PRId64 "] is negative: %" PRId64,
                           first + s, offset);
        if ((uint64_t)offset > (uint64_t)extent)
            return WF_FAIL(WF_ERROR_ARGUMENT,
                           "offsets[%" PRId64 "] is %" PRIu64 ", past the axis's %" PRId64
                           " elements",
                           first + s, (uint64_t)offset, extent);
        if (offset < before)
            return WF_FAIL(WF_ERROR_ARGUMENT,
                           "offsets decrease: offsets[%" PRId64 "] is %" PRId64 ", after %" PRId64,
                           first + s, offset, before);
        before = offset;
    }
    return WF_OK;
}
