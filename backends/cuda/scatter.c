/* Chooses the kernel for a step of a scatter, and its geometry. */
#include "backends/cuda/kernels.h"
#include "core/problem/cell.h"
#include "core/problem/layout.h"

enum { STRIPS_A_THREAD = 4 }; /* fewer would leave the last wave half empty */

static wf_kernel_kind kind_of(wf_step step)
{
    switch (step) {
    case WF_STEP_SCATTER:
        return WF_KERNEL_scatter;
    case WF_STEP_DEPOSIT:
        return WF_KERNEL_deposit;
    case WF_STEP_FINISH:
        return WF_KERNEL_finish;
    case WF_STEP_READ_OUT:
        return WF_KERNEL_read_out;
    case WF_STEP_SURVEY:
    case WF_STEP_PLACE:
    case WF_STEP_ADD:
    case WF_STEP_ROUND:
    case WF_STEP_SETTLE:
        return WF_KERNEL_settle;
    }
    WF_UNREACHABLE();
}

static wf_variant variant_of(const wf_problem *p, wf_kernel_kind kind)
{
    if (kind != WF_KERNEL_scatter && kind != WF_KERNEL_deposit)
        return WF_VARIANT_cells;
    if (p->recipe.state == WF_STATE_STATISTIC)
        return WF_VARIANT_terms_any;
    if (p->recipe.state != WF_STATE_SUM)
        return p->recipe.state == WF_STATE_MOMENTS ? WF_VARIANT_moment_terms
                                                   : WF_VARIANT_word_terms;
    const int64_t cells = wf_span_of(p, WF_OPERAND_CELLS).bytes / (int64_t)sizeof(wf_cell);
    if (p->recipe.term != WF_TERM_VALUE || cells > WF_MOST_INT_CELLS ||
        !wf_has_only(p, WF_PLAIN_TERMS | WF_FILTERS | WF_HAS_KEYS | WF_HAS_ABSOLUTE))
        return WF_VARIANT_terms_any;
    return kind == WF_KERNEL_scatter && cells <= WF_FEW_CELLS ? WF_BY_TYPE(p, few_cells)
                                                              : WF_BY_TYPE(p, terms);
}

/* Where a warp lies across columns, its loads are whole however long its strips are. */
static wf_walk choose_walk(const wf_problem *p, int64_t threads)
{
    wf_walk walk = wf_walk_of(p, 0, WF_BATCH);
    while (walk.dim[0] != 0 && walk.steps[0] >= WF_WARP && walk.length < WF_LONGEST_STRIP &&
           walk.strips / 2 >= STRIPS_A_THREAD * threads)
        walk = wf_walk_of(p, 0, 2 * walk.length);
    return walk;
}

wf_status wf_cuda_scatter(const wf_cuda_stream *stream, wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const wf_step step = p->scatter.step;
    const wf_kernel_kind kind = kind_of(step);
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, kind, variant_of(p, kind), &kernel));
    l->scatter.walk = choose_walk(p, (int64_t)kernel.resident * WF_BLOCK);
    l->scatter.cell_words = wf_span_of(p, WF_OPERAND_CELLS).bytes / (int64_t)sizeof(uint64_t);
    /* One lane of a warp rounds a window. */
    const int64_t strips = l->scatter.walk.strips, rounders = p->outputs * WF_WARP;
    const int64_t threads = wf_reads_inputs(step)      ? strips
                            : kind == WF_KERNEL_settle ? wf_imax(strips, rounders)
                                                       : p->outputs;
    return wf_kernel_launch(stream, kernel,
                            wf_imin(wf_ceil_div(threads, WF_BLOCK), kernel.resident), l);
}
