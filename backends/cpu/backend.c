/* The CPU backend's table, and its choice of instruction set. */
#include "backends/cpu/group.h"
#include "backends/cpu/team.h"
#include "core/base/fpenv.h"

#ifdef __x86_64__

#define BUILT_IN "generic avx2 avx512"

static const wf_cpu_kernels *kernels_for(wf_isa limit)
{
    __builtin_cpu_init(); /* we may be called before the constructor that does this */
    if (limit < WF_ISA_AVX2 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return &wf_kernels_generic;
    if (limit >= WF_ISA_AVX512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw"))
        return &wf_kernels_avx512;
    return &wf_kernels_avx2;
}

#else

#define BUILT_IN wf_kernels_generic.name

static const wf_cpu_kernels *kernels_for(wf_isa limit)
{
    (void)limit;
    return &wf_kernels_generic;
}

#endif

static wf_status run(wf_backend_state *state, const wf_problem *problem, wf_run *how)
{
    how->finished = true;
    wf_cpu_call call = {.state = state, .problem = problem, .kernels = kernels_for(state->isa)};
    if (!problem->scatters || wf_reads_inputs(problem->scatter.step))
        state->last_team = 1;
    const wf_status status = !problem->scatters                       ? wf_cpu_run(&call)
                             : wf_reads_inputs(problem->scatter.step) ? wf_cpu_scatter(&call)
                                                                      : wf_cpu_take_cells(&call);
    state->took_exact_pass |= atomic_load_explicit(&call.took_exact_pass, memory_order_relaxed);
    return status;
}

/* A count reads the data only to filter it. Moments cost most of what a summary does. Without them,
 * it gains only along rows with no filter, and two entries gain only beyond the caches.
 * slices.c moves every output by the same number of bytes, and lanes write only results. */
static bool takes_summary(const wf_problem *p)
{
    enum { LEAST_UNCACHED = 1 << 20 };
    const bool filters = p->features & WF_FILTERS;
    int readers = 0;
    bool moments = false;
    for (int k = 0; k < p->entries; k++) {
        readers += p->entry[k].term != WF_TERM_ONE || filters;
        moments |= p->entry[k].state == WF_STATE_MOMENTS;
        if (p->offsets && p->rank > 2 && p->entry[k].bytes != p->bytes[WF_OPERAND_OUT])
            return false;
    }
    if (p->kind != WF_KIND_REDUCTION && (p->offsets || wf_folds_in_lanes(p)))
        return false;
    if (moments)
        return readers > 1;
    return readers > (p->length < LEAST_UNCACHED ? 2 : 1) && !filters && !wf_folds_in_lanes(p);
}

static bool try_short_sum(wf_backend_state *state, const wf_short_sum *s)
{
    if (wf_team_size(state, s->n + 1) > 1)
        return false;
    const wf_fpenv caller = wf_fpenv_enter();
    wf_sum sum = {.fast = s->fast, .single = s->out_type == WF_F32};
    double result = 0;
    kernels_for(state->isa)->sum(&sum, &(wf_terms){s->x, s->y, s->n, s->type, s->absolute});
    const bool decided =
        sum.non_finite == 0 &&
        (s->estimate ? !wf_ball_is_tiny(sum.ball)
                     : wf_ball_round(wf_ball_accepted(sum.ball, s->fast), s->out_type, &result));
    if (decided && s->estimate)
        *s->estimate = (wf_bounded_sum){sum.ball, s->n, 0};
    else if (decided)
        wf_store_float(s->out, s->out_type, result);
    wf_fpenv_leave(&caller);
    state->last_team = 1;
    return decided;
}

static const wf_record_ops *records(wf_isa limit)
{
    return &kernels_for(limit)->records;
}

static void accumulate(wf_isa limit, wf_accumulator *acc, const wf_terms *terms)
{
    const wf_fpenv caller = wf_fpenv_enter();
    kernels_for(limit)->exact(acc, terms);
    wf_fpenv_leave(&caller);
    acc->word[WF_ACC_COUNT] += terms->n;
}

static void describe(const wf_backend_state *state, wf_info *info)
{
    info->cpu_isas = BUILT_IN;
    info->cpu_isa = kernels_for(state->isa)->name;
    info->cpu_threads = wf_team_limit(state);
    info->cpu_last_team = state->last_team;
}

const wf_backend_ops wf_cpu_backend = {.name = "cpu",
                                       .run = run,
                                       .takes_summary = takes_summary,
                                       .try_short_sum = try_short_sum,
                                       .records = records,
                                       .accumulate = accumulate,
                                       .clear = wf_cpu_clear,
                                       .loop = wf_team_loop,
                                       .describe = describe};
