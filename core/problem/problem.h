/* The canonical problem: all that a backend knows of a call. It is plain data, which a kernel takes
 * by value. */
#ifndef WF_CORE_PROBLEM_PROBLEM_H
#define WF_CORE_PROBLEM_PROBLEM_H

#include "core/problem/operand.h"
#include "core/problem/recipe.h"
#include "core/problem/scatter.h"

enum {
    WF_MAX_DIMS = WF_MAX_RANK + 3, /* one for components or parts, one for bins, one of extent 1 */
    WF_MAX_FUSED = 32,
    WF_MAX_ENTRIES = 12
};

typedef struct wf_dim {
    int64_t extent;
    int64_t stride[WF_STRIDED_OPERANDS + 1]; /* bytes */
} wf_dim;

typedef enum wf_initial {
    WF_INITIAL_NONE,
    WF_INITIAL_VALUE,   /* initial_value holds it */
    WF_INITIAL_POINTER, /* at initial_at, to be read in stream order */
    WF_INITIAL_IN_PLACE /* each output, or each total of a scan, holds its own */
} wf_initial;

/* What a problem makes of its positions. */
typedef enum wf_kind {
    WF_KIND_REDUCTION, /* a result for each output */
    WF_KIND_PARTIALS,  /* an exact partial (core/problem/partial.h), merged into each output */
    WF_KIND_ESTIMATES, /* for each output, what the bounded pass learns of its sums (partial.h) */
    WF_KIND_SCAN,      /* a prefix for each position */
    WF_KIND_RUNNING    /* more terms in the running sum that each output is */
} wf_kind;

/* A mistake in the data, which on a GPU only a kernel can see. */
typedef enum wf_fault_kind {
    WF_FAULT_NONE,
    WF_FAULT_OFFSETS,
    WF_FAULT_KEY,      /* `value` is not below `limit` */
    WF_FAULT_LOST_TERM /* `value` says why running sums lost one, and `limit` is their room */
} wf_fault_kind;

typedef struct wf_fault {
    wf_fault_kind kind;
    uint64_t value, limit;
} wf_fault;

/* One of a summary's results (core/problem/summary.h), with its own part of the recipe. */
typedef struct wf_summary_entry {
    int64_t out; /* bytes from the problem's output to this one */
    int64_t ddof;
    wf_state state;
    wf_term term;
    wf_finish finish;
    wf_type type;
    int bytes; /* of one output */
    bool minimum, absolute;
} wf_summary_entry;

typedef struct wf_problem {
    wf_recipe recipe;
    wf_kind kind;
    unsigned features; /* see core/problem/features.h */
    bool exclusive;
    bool write_total;
    bool scatters; /* `scatter` is set, and dim[reduced] counts the bins, of which there may
                    * be one */
    bool fused;    /* outputs find x and out through the lists below, not by stride */
    int entries;   /* of a summary, or 0 */

    /* dim[0] to dim[reduced - 1] are reduced or scanned, and the rest are kept. Each group has at
     * least one member and starts with its innermost. Only the first `rank` are set. */
    int reduced, rank;
    int64_t length;  /* positions in the reduced dimensions */
    int64_t outputs; /* positions in the kept ones */
    int64_t first;   /* a partial product covers `length` positions from here; otherwise 0 */

    char *base[WF_STRIDED_OPERANDS];
    int64_t bytes[WF_STRIDED_OPERANDS]; /* of one element; 0 if the operand is unused */
    int64_t index_origin;

    /* If set, output s covers only offsets[s] to offsets[s + 1] of dim[0], and dim[1] counts the
     * segments. */
    const void *offsets;
    wf_type offset_type;

    wf_initial initial;
    const void *initial_at;
    double initial_value[2]; /* the bytes of one result */

    /* These are long and mostly unused, so they come last, where wf_problem_clear leaves them. */
    wf_dim dim[WF_MAX_DIMS];
    union {
        int64_t fused_x[WF_MAX_FUSED];
        wf_summary_entry entry[WF_MAX_ENTRIES];
    };
    int64_t fused_out[WF_MAX_FUSED];
    wf_scatter scatter;
} wf_problem;

/* Leaves a problem with no dimensions, operands or features. */
static inline void wf_problem_clear(wf_problem *p)
{
    memset(p, 0, offsetof(wf_problem, dim));
}

/* The stride of the input that decides the order of dimensions: x, unless it is broadcast here. */
static inline int64_t wf_leading_stride(const wf_dim *dim)
{
    const int64_t x = dim->stride[WF_OPERAND_X], y = dim->stride[WF_OPERAND_Y];
    return x ? x : y ? y : dim->stride[WF_OPERAND_KEYS];
}

WF_OUT_OF_LINE int64_t wf_offset_by_division(const wf_dim *dim, int operand, int dims,
                                             int64_t index)
{
    int64_t offset = 0;
    WF_ROLLED
    for (; dims > 1; dims--, dim++) {
        const int64_t outer = (int64_t)((uint64_t)index / (uint64_t)dim->extent);
        offset += (index - outer * dim->extent) * dim->stride[operand];
        index = outer;
    }
    return offset + index * dim->stride[operand];
}

/* The offset of the index-th point of dim[from] to dim[to - 1]. */
WF_INLINE int64_t wf_offset(const wf_problem *p, int operand, int from, int to, int64_t index)
{
    if (to - from > 1)
        return wf_offset_by_division(&p->dim[from], operand, to - from, index);
    return from == to ? 0 : index * p->dim[from].stride[operand];
}

WF_INLINE int64_t wf_output_offset(const wf_problem *p, int operand, int64_t output)
{
    if (p->fused && (operand == WF_OPERAND_X || operand == WF_OPERAND_OUT))
        return operand == WF_OPERAND_X ? p->fused_x[output] : p->fused_out[output];
    return wf_offset(p, operand, p->reduced, p->rank, output);
}

/* A row is a run along dim[0]. */
WF_INLINE int64_t wf_row_offset(const wf_problem *p, int operand, int64_t row)
{
    return wf_offset(p, operand, 1, p->reduced, row);
}

WF_INLINE char *wf_output_at(const wf_problem *p, int operand, int64_t output)
{
    return p->base[operand] + wf_output_offset(p, operand, output);
}

/* The initial value of an output, or NULL. `operand` is where an in-place one lies. */
WF_INLINE const void *wf_initial_of(const wf_problem *p, int operand, int64_t output)
{
    int64_t part = 0;
    if (p->initial == WF_INITIAL_NONE)
        return NULL;
    if (p->initial == WF_INITIAL_IN_PLACE)
        return wf_output_at(p, operand, output);
    if (p->recipe.complex_result)
        part = p->index_origin + wf_output_offset(p, WF_INDEX_STRIDE, output);
    return (const char *)(p->initial == WF_INITIAL_VALUE ? p->initial_value : p->initial_at) +
           part * wf_size_of(p->recipe.out_type);
}

WF_INLINE int64_t wf_load_offset(const void *offsets, wf_type type, int64_t s)
{
    return (int64_t)wf_load_integer((const char *)offsets + s * wf_size_of(type), type);
}

/* Where segment s starts. Offsets on a GPU are unchecked, so this keeps them within the axis. */
WF_INLINE int64_t wf_segment_start(const wf_problem *p, int64_t s)
{
    return wf_imin(wf_imax(wf_load_offset(p->offsets, p->offset_type, s), 0), p->length);
}

typedef struct wf_range {
    int64_t begin, end;
} wf_range;

/* The positions that an output covers. */
WF_INLINE wf_range wf_range_of(const wf_problem *p, int64_t output)
{
    wf_range range = {p->first, p->first + p->length};
    if (p->offsets) {
        range.begin = wf_segment_start(p, output);
        range.end = wf_imax(wf_segment_start(p, output + 1), range.begin);
    }
    return range;
}

static inline bool wf_operand_is_written(const wf_problem *p, int operand)
{
    switch (wf_role_of(operand)) {
    case WF_ROLE_INPUT:
    case WF_ROLE_PARAMETER:
        return false;
    case WF_ROLE_TOTAL:
        return p->write_total;
    case WF_ROLE_RESULT:
    case WF_ROLE_CARRY:
        return true;
    }
    WF_UNREACHABLE();
}

static inline bool wf_operand_is_read(const wf_problem *p, int operand)
{
    switch (wf_role_of(operand)) {
    case WF_ROLE_RESULT:
        return p->kind == WF_KIND_PARTIALS || (p->scatters && p->scatter.step == WF_STEP_ROUND) ||
               (p->kind == WF_KIND_REDUCTION && p->initial == WF_INITIAL_IN_PLACE);
    case WF_ROLE_TOTAL:
        return p->initial == WF_INITIAL_IN_PLACE;
    case WF_ROLE_INPUT:
    case WF_ROLE_CARRY:
    case WF_ROLE_PARAMETER:
        return true;
    }
    WF_UNREACHABLE();
}

/* Whether an operand has an element for each position, rather than for each output. */
static inline bool wf_operand_is_elementwise(const wf_problem *p, int operand)
{
    const wf_role role = wf_role_of(operand);
    return role == WF_ROLE_INPUT || (role == WF_ROLE_RESULT && p->kind == WF_KIND_SCAN);
}

#endif
