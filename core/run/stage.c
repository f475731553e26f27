/* Staging: running a problem whose arrays the backend cannot all reach, in bounded memory.
 *
 * The staging buffer is pinned host memory, which both backends read and write directly. The
 * problem is halved until the foreign arrays of a piece fit there. Cutting between outputs needs no
 * more care. To cut within outputs, a group of them keeps its running state at the front of the
 * staging buffer: exact partials for a reduction, a carry for a scan. */
#include "core/run/stage.h"

#include "core/plan/check.h"
#include "core/problem/partial.h"
#include "core/problem/partial_array.h"
#include "core/problem/parts.h"
#include "core/run/dispatch.h"
#include "core/run/route.h"
#include "core/run/transfer.h"

#include <stdlib.h>

enum { RESERVED_PARTS = 4 }; /* states, and offsets, each take at most one part in this many */

typedef struct stager {
    wf_context *ctx;
    const wf_job *job;
    unsigned foreign;
    char *staging;
    size_t bytes, reserved;
    int64_t group;       /* the most outputs whose state may be reserved */
    int64_t done, whole; /* positions, while cutting within outputs */
    bool write_total;
} stager;

static size_t state_bytes(const wf_problem *p)
{
    /* With room for its result. */
    return (size_t)wf_partial_bytes(&p->recipe) +
           (size_t)wf_sums_of(&p->recipe) * sizeof(wf_bounded_sum);
}

/* How many outputs must stay together (core/problem/parts.h). */
static int64_t least_outputs(const wf_problem *p)
{
    return wf_scan_joins_parts(p) ? 2 : 1;
}

static bool may_cut(const wf_problem *p, int d)
{
    return p->dim[d].extent > 1 && !(wf_scan_joins_parts(p) && p->dim[d].stride[WF_INDEX_STRIDE]);
}

static bool fits(const stager *s, const wf_problem *p)
{
    size_t bytes = s->reserved;
    WF_EACH_OPERAND (operand, s->foreign)
        bytes += wf_transfer_bytes(p, operand);
    return bytes <= s->bytes;
}

/* A partial product must be a node of the tree, so a piece is run as the nodes that tile it. */
static wf_status run_nodes(const stager *s, wf_problem *p)
{
    const int64_t length = p->length;
    for (; p->first < length; p->first += p->length) {
        const int64_t at = s->done + p->first;
        p->length = INT64_C(1) << wf_top_bit((uint64_t)(length - p->first));
        if (at)
            p->length = wf_imin(p->length, at & -at);
        WF_TRY(wf_dispatch(s->ctx, s->job, p, NULL));
    }
    return WF_OK;
}

/* Brings in the `foreign` arrays, runs the piece or finishes its partials, and sends back. */
static wf_status exchange(const stager *s, const wf_problem *whole, unsigned foreign, bool finish)
{
    const wf_gpu_target *target = &s->job->target;
    wf_problem p = *whole;
    wf_transfer transfers[WF_STRIDED_OPERANDS];
    char *room = s->staging + s->reserved;
    unsigned moved = 0;
    WF_EACH_OPERAND (operand, foreign) {
        const size_t bytes = wf_transfer_bytes(&p, operand);
        if (!bytes)
            continue;
        wf_transfer_redirect(&transfers[operand], &p, operand, room, s->job->on_gpu >> operand & 1);
        if (wf_operand_is_read(&p, operand))
            WF_TRY(wf_transfer_fetch(target, &transfers[operand]));
        room += bytes;
        moved |= 1u << operand;
    }
    if (moved & s->job->on_gpu)
        WF_TRY(wf_gpu->sync(target));
    if (finish)
        wf_partials_finish(&p);
    else if (p.kind == WF_KIND_PARTIALS && p.recipe.state == WF_STATE_PRODUCT)
        WF_TRY(run_nodes(s, &p));
    else
        WF_TRY(wf_dispatch(s->ctx, s->job, &p, NULL));
    if (s->job->backend->gpu)
        WF_TRY(wf_gpu->sync(target));
    WF_EACH_OPERAND (operand, moved)
        if (wf_operand_is_written(&p, operand))
            WF_TRY(wf_transfer_deliver(target, &transfers[operand]));
    return moved & s->job->on_gpu ? wf_gpu->sync(target) : WF_OK;
}

/* Of the dimensions that can be cut, the one with the longest foreign stride; or -1. */
static int widest_dim(const stager *s, const wf_problem *p, int from, int to)
{
    int64_t widest = -1;
    int best = -1;
    for (int d = from; d < to; d++)
        WF_EACH_OPERAND (operand, may_cut(p, d) ? s->foreign : 0) {
            const int64_t stride = llabs(p->dim[d].stride[operand]);
            const int64_t width = wf_operand_is_elementwise(p, operand) ? stride : stride != 0;
            best = width > widest ? d : best;
            widest = wf_imax(width, widest);
        }
    return best;
}

typedef wf_status step(stager *, wf_problem *);

static wf_status halve(stager *s, wf_problem *p, int d, step *each_half)
{
    const int64_t extent = p->dim[d].extent, half = wf_bit_ceil(extent) / 2;
    wf_layout_narrow(p, d, 0, half);
    WF_TRY(each_half(s, p));
    wf_layout_narrow(p, d, half, extent - half);
    WF_TRY(each_half(s, p));
    wf_layout_narrow(p, d, -half, extent);
    return WF_OK;
}

static wf_status cut_positions(stager *s, wf_problem *p)
{
    if (!fits(s, p)) {
        int d = p->reduced - 1;
        while (p->dim[d].extent == 1)
            d--;
        if (p->recipe.state != WF_STATE_PRODUCT)
            d = widest_dim(s, p, 0, p->reduced);
        return halve(s, p, d, cut_positions);
    }
    /* A sum's total may be its initial value, so it is written last. Other scans carry in it. */
    const bool in_total = p->kind == WF_KIND_SCAN && p->recipe.state != WF_STATE_SUM;
    p->write_total = in_total || (s->write_total && s->done + p->length == s->whole);
    if (in_total && s->done) {
        p->initial = WF_INITIAL_IN_PLACE;
        p->features |= WF_HAS_INITIAL;
    }
    WF_TRY(exchange(s, p, s->foreign, false));
    s->done += p->length;
    return WF_OK;
}

static wf_status stage_long_outputs(const stager *outer, const wf_problem *whole)
{
    const wf_recipe *r = &whole->recipe;
    const int64_t bytes = wf_partial_bytes(r);
    stager s = *outer;
    wf_problem p = *whole;
    char *state = s.staging + s.reserved;
    s.reserved += wf_transfer_room(p.outputs * bytes);
    s.done = 0;
    s.whole = p.length;
    s.write_total = p.write_total;
    wf_partials_clear(r, state, p.outputs);
    if (p.kind == WF_KIND_SCAN) {
        const int operand = r->state == WF_STATE_SUM ? WF_OPERAND_CARRY : WF_OPERAND_TOTAL;
        if (!p.bytes[operand])
            wf_layout_attach(&p, operand, state, bytes);
    }
    if (p.kind == WF_KIND_SCAN || p.kind == WF_KIND_PARTIALS)
        return cut_positions(&s, &p);

    p.kind = WF_KIND_PARTIALS;
    p.initial = WF_INITIAL_NONE;
    p.features &= ~WF_HAS_INITIAL;
    wf_layout_attach(&p, WF_OPERAND_OUT, state, bytes);
    s.foreign &= ~(1u << WF_OPERAND_OUT);
    WF_TRY(cut_positions(&s, &p));
    p = *whole;
    wf_layout_attach(&p, WF_OPERAND_X, state, bytes);
    return exchange(&s, &p, 1u << WF_OPERAND_OUT, true);
}

static wf_status cut_outputs(stager *s, wf_problem *p)
{
    if (fits(s, p))
        return exchange(s, p, s->foreign, false);
    if (p->outputs > s->group || widest_dim(s, p, 0, p->rank) >= p->reduced)
        return halve(s, p, widest_dim(s, p, p->reduced, p->rank), cut_outputs);
    return stage_long_outputs(s, p);
}

/* Reads offsets[first] to offsets[first + count] into the front of the staging buffer, and checks
 * them. */
static wf_status fetch_offsets(const stager *s, const wf_problem *p, int64_t first, int64_t count)
{
    const size_t size = (size_t)wf_size_of(p->offset_type), bytes = (size_t)(count + 1) * size;
    const wf_copy_2d copy = {
        s->staging, (const char *)p->offsets + (size_t)first * size, bytes, bytes, bytes, 1};
    if (s->job->on_gpu >> WF_OPERAND_OFFSETS & 1) {
        WF_TRY(wf_gpu->copy(&s->job->target, &copy));
        WF_TRY(wf_gpu->sync(&s->job->target));
    } else {
        memcpy(copy.to, copy.from, bytes);
    }
    return wf_check_offsets(s->staging, p->offset_type, first, count, p->length);
}

/* The offsets are in the staging buffer. Each piece sees only its own part of the axis. */
static wf_status cut_segments(stager *s, const wf_problem *slice, int64_t first, int64_t count)
{
    const wf_type type = slice->offset_type;
    char *offsets = s->staging;
    wf_problem p;
    for (int64_t at = 0, taken = count; at < count; at += taken) {
        char *own = offsets + at * wf_size_of(type);
        const int64_t begin = wf_load_offset(own, type, 0);
        for (taken = wf_imin(2 * taken, count - at);; taken /= 2) {
            p = *slice;
            wf_layout_narrow(&p, 0, begin, wf_load_offset(own, type, taken) - begin);
            wf_layout_narrow(&p, 1, first + at, taken);
            if (taken == 1 || fits(s, &p))
                break;
        }
        p.offsets = taken > 1 ? own : NULL;
        if (!p.offsets)
            p.features &= ~WF_HAS_OFFSETS;
        for (int64_t k = 0; k <= taken; k++)
            wf_store_integer(own + k * wf_size_of(type), type,
                             (uint64_t)(wf_load_offset(own, type, k) - begin));
        WF_TRY(cut_outputs(s, &p));
        wf_store_integer(own + taken * wf_size_of(type), type, (uint64_t)(begin + p.length));
    }
    return WF_OK;
}

static wf_status stage_segments(stager *s, const wf_problem *p)
{
    const int64_t segments = p->dim[1].extent, most = (int64_t)(s->reserved / sizeof(int64_t)) - 1;
    int64_t first = 0;
    do /* nothing is written until every offset is known to be good */
        WF_TRY(fetch_offsets(s, p, first, wf_imin(most, segments - first)));
    while ((first += most) < segments);
    for (int64_t number = 0; number < wf_layout_slices(p); number += least_outputs(p)) {
        wf_problem slice;
        wf_layout_slice(&slice, p, number);
        slice.rank += wf_scan_joins_parts(p); /* it takes the next slice too */
        slice.outputs *= least_outputs(p);
        for (first = 0; first < segments; first += most) {
            WF_TRY(fetch_offsets(s, p, first, wf_imin(most, segments - first)));
            WF_TRY(cut_segments(s, &slice, first, wf_imin(most, segments - first)));
        }
    }
    return WF_OK;
}

/* Sizes the staging buffer: the setting, but enough for one position of one group, and no more than
 * all. */
static void measure(stager *s, const wf_problem *p)
{
    const size_t staging = s->ctx->settings.staging,
                 slack = (size_t)WF_TRANSFER_ALIGNMENT * WF_OPERANDS;
    size_t position = 0, all = 0;
    WF_EACH_OPERAND (operand, s->foreign) {
        position += (size_t)p->bytes[operand];
        all += wf_transfer_bytes(p, operand);
    }
    const size_t output = (state_bytes(p) + position) * (size_t)least_outputs(p);
    s->group = wf_imax((int64_t)(staging / RESERVED_PARTS / output), 1) * least_outputs(p);
    if (p->offsets)
        s->reserved = wf_transfer_room(
            wf_imin((int64_t)(staging / RESERVED_PARTS / sizeof(int64_t)), p->dim[1].extent + 1) *
            (int64_t)sizeof(int64_t));
    s->bytes = (size_t)wf_imax((int64_t)staging, (int64_t)(s->reserved + output + slack));
    s->bytes = (size_t)wf_imin((int64_t)s->bytes, (int64_t)(s->reserved + all));
}

static wf_status cut_anywhere(stager *s, wf_problem *p)
{
    return fits(s, p) ? exchange(s, p, s->foreign, false)
                      : halve(s, p, widest_dim(s, p, 0, p->rank), cut_anywhere);
}

static wf_status stage(wf_context *ctx, const wf_job *job, wf_problem *p, unsigned foreign)
{
    stager s = {.ctx = ctx, .job = job, .foreign = foreign & WF_ALL_STRIDED};
    measure(&s, p);
    size_t bytes = s.bytes;
    /* The host is about to use the staging buffer, and to read memory that the stream may be
     * writing. */
    WF_TRY(wf_gpu->sync(&job->target));
    WF_TRY(wf_gpu->staging(&job->target, &bytes, &s.staging));
    if (p->scatters)
        return cut_anywhere(&s, p);
    if (p->initial == WF_INITIAL_POINTER)
        WF_TRY(wf_fetch_initial(job, p, job->backend->gpu));
    if (wf_scan_joins_parts(p))
        wf_scan_put_parts_first(p);
    return p->offsets ? stage_segments(&s, p) : cut_outputs(&s, p);
}

wf_status wf_stage(wf_context *ctx, const wf_job *job, wf_problem *p, unsigned foreign)
{
    const wf_status status = stage(ctx, job, p, foreign);
    if (status != WF_OK)
        wf_abandon(&job->target);
    return status;
}
