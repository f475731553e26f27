/* Chooses a reduction's kernels and their geometry. */
#include "backends/cuda/kernels.h"
#include "backends/cuda/teams.h"
#include "core/base/clock.h"

enum {
    LONGEST_POLL = 30000,     /* nanoseconds */
    LEAST_SUMMARY = 24,       /* positions */
    LEAST_TO_CENTRE = 1 << 18 /* elements; fewer would not repay a further launch */
};

/* A flat kernel takes a difference only as a sum of two operands does. */
static bool is_flat(const wf_problem *p, wf_variant variant)
{
    const wf_recipe *r = &p->recipe;
    return p->outputs == 1 && !p->offsets && wf_kernel_exists(WF_KERNEL_flat, variant) &&
           (!r->difference || r->state == WF_STATE_SUM || r->state == WF_STATE_INTEGER) &&
           wf_is_vectorizable(p, 0);
}

/* The bounded pass keeps products of floats too roughly to round to a double. Few long outputs do
 * better to start with the exact pass than to be redone by it. */
static bool starts_exact(const wf_problem *p, bool flat)
{
    const wf_recipe *r = &p->recipe;
    const bool rough =
        wf_size_of(r->type) < wf_size_of(r->out_type) && wf_is_direct(p) &&
        (r->state == WF_STATE_MOMENTS || p->bytes[WF_OPERAND_Y] || r->term != WF_TERM_VALUE);
    return wf_is_summed(r) && (p->kind == WF_KIND_PARTIALS || (rough && flat));
}

static int64_t tiles_of(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t bytes = p->bytes[WF_OPERAND_X] + p->bytes[WF_OPERAND_Y];
    const int64_t tile = wf_imax(WF_TILE_ELEMENTS(WF_TILE_BYTES, bytes), 1) * WF_BLOCK;
    return wf_ceil_div(p->length * (p->offsets ? l->cuts.slices : p->outputs), tile);
}

static wf_status run_exact(const wf_cuda_stream *stream, wf_launch *l, bool listed)
{
    const wf_problem *p = &l->problem;
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, WF_KERNEL_exact, wf_exact_variant_of(p), &kernel));
    const int64_t useful = wf_imax(tiles_of(l), listed ? 1 : p->outputs);
    l->listed = listed;
    return wf_kernel_launch(stream, kernel,
                            wf_imin(wf_imin(useful, kernel.resident), WF_MAX_EXACT_BLOCKS), l);
}

/* The exact pass over a long statistic is slow, and a mean far above the spread would need it. */
static wf_status run_centred(const wf_cuda_stream *stream, wf_launch l)
{
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, WF_KERNEL_axes, WF_VARIANT_centred_f64, &kernel));
    l.teams = (wf_teams){0};
    return wf_kernel_launch(stream, kernel, wf_lay_out_teams(&l, kernel.resident, false), &l);
}

static bool may_centre(const wf_launch *l, wf_variant variant)
{
    const wf_problem *p = &l->problem;
    const wf_recipe *r = &p->recipe;
    return variant == WF_VARIANT_statistics_f64 && !r->absolute && !p->offsets &&
           (r->finish == WF_FINISH_VARIANCE || r->finish == WF_FINISH_DEVIATION) &&
           (p->outputs == 1 || l->teams.splits > 1) && p->length * p->outputs >= LEAST_TO_CENTRE;
}

/* Follows a bounded pass. A caller who is about to wait anyway can look before launching. */
static wf_status settle_listed(const wf_cuda_stream *stream, wf_launch *l, wf_variant variant,
                               bool *finished)
{
    if (!wf_is_summed(&l->problem.recipe) || l->problem.kind == WF_KIND_ESTIMATES)
        return WF_OK;
    if (l->waits_next) {
        if (!*finished)
            WF_TRY(wf_stream_finish(stream));
        *finished = !l->flags->undecided;
        if (*finished)
            return WF_OK;
        l->flags->undecided = 0;
    }
    if (may_centre(l, variant))
        WF_TRY(run_centred(stream, *l));
    l->marked = wf_lists_undecided(variant);
    return run_exact(stream, l, true);
}

/* A result reaches the host some microseconds before the driver learns that its kernel has ended,
 * which is much of a short call's time. Long calls, and failed ones, are left to the driver. */
static bool finishes_soon(const wf_status_flags *flags)
{
    for (const int64_t end = wf_clock() + LONGEST_POLL; wf_clock() < end;)
        if (__atomic_load_n(&flags->finished, __ATOMIC_ACQUIRE))
            return true;
    return false;
}

static wf_status run_flat(const wf_cuda_stream *stream, wf_launch *l, wf_variant variant,
                          bool *finished)
{
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, WF_KERNEL_flat, variant, &kernel));
    if (l->waits_next)
        l->flags->finished = 0;
    WF_TRY(wf_kernel_launch(stream, kernel, wf_imin(tiles_of(l), kernel.resident), l));
    *finished = l->waits_next && finishes_soon(l->flags);
    return settle_listed(stream, l, variant, finished);
}

static wf_status run_axes(const wf_cuda_stream *stream, wf_launch *l, wf_variant variant,
                          bool *finished)
{
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, WF_KERNEL_axes, variant, &kernel));
    const bool may_take_turns =
        wf_kernel_exists(WF_KERNEL_turns, variant) && wf_suits_turns(l, variant);
    const int64_t blocks = wf_lay_out_teams(l, kernel.resident, may_take_turns);
    WF_TRY(l->teams.turns
               ? wf_kernel_run(stream, WF_KERNEL_turns, wf_turns_variant_of(l, variant), blocks, l)
               : wf_kernel_launch(stream, kernel, blocks, l));
    const bool split = l->teams.splits > 1;
    const bool cut = l->problem.offsets && l->problem.length > l->cuts.longest;
    if (cut)
        WF_TRY(wf_kernel_launch(stream, kernel, wf_lay_out_pieces(l, kernel.resident), l));
    return split || cut || wf_lists_undecided(variant) ? settle_listed(stream, l, variant, finished)
                                                       : WF_OK;
}

static wf_status run_kernels(const wf_cuda_stream *stream, wf_launch *l, bool *finished)
{
    const wf_problem *p = &l->problem;
    if (p->kind == WF_KIND_REDUCTION && p->initial == WF_INITIAL_NONE)
        l->plain_bytes = (int)p->bytes[WF_OPERAND_OUT];
    wf_order_dimensions(l);
    wf_choose_retries(l);
    const wf_variant variant = wf_choose_variant(l);
    const bool flat = is_flat(p, variant);
    if (starts_exact(p, flat))
        return run_exact(stream, l, false);
    return flat ? run_flat(stream, l, variant, finished) : run_axes(stream, l, variant, finished);
}

/* Short outputs spend their time on results, which their own kernels write faster. */
bool wf_cuda_takes_summary(const wf_problem *p)
{
    return wf_is_direct(p) && p->length / (p->offsets ? p->dim[1].extent + 1 : 1) >= LEAST_SUMMARY;
}

wf_status wf_cuda_reduce(const wf_cuda_stream *stream, wf_launch *l, bool *finished)
{
    const wf_status status = run_kernels(stream, l, finished);
    if (status != WF_OK) /* a kernel may have listed work for one that was not launched */
        (void)WF_CU_RESULT(MemsetD8Async, (CUdeviceptr)l->scratch, 0,
                           offsetof(wf_scratch, teams_arrived), stream->handle);
    return status;
}
