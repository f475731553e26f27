/* The walk of a scatter over all its elements, in memory order. A strip is a few neighbours along
 * one dimension, whether that is reduced or kept. */
#ifndef WF_CORE_PROBLEM_STRIP_H
#define WF_CORE_PROBLEM_STRIP_H

#include "core/problem/element.h"

typedef struct wf_walk {
    int along, length; /* a strip's dimension, and the most positions that it has */
    int64_t strips;

    /* Strips are numbered over these dimensions, of which the first moves fastest. */
    int rank, dim[WF_MAX_DIMS];
    int64_t steps[WF_MAX_DIMS];
} wf_walk;

typedef struct wf_strip {
    int64_t offset[WF_INDEX_STRIDE + 1]; /* of its first element; that of the cells is to bin 0 */
    int length;
} wf_strip;

/* How far a step along dimension d moves in the input that matters most. Broadcasts count
 * as far. */
static inline uint64_t wf_reach_of(const wf_problem *p, int d)
{
    return (uint64_t)wf_leading_stride(&p->dim[d]) - 1;
}

static inline wf_walk wf_walk_of(const wf_problem *p, int along, int length)
{
    wf_walk w = {along, length, 1, 0, {0}, {0}};
    uint64_t reach[WF_MAX_DIMS];
    for (int d = 0; d < p->rank; d++) {
        const int64_t extent = p->dim[d].extent;
        if (d == p->reduced && d != along) /* the bins */
            continue;
        uint64_t own = wf_reach_of(p, d);
        if (d == along && __builtin_mul_overflow(own + 1, (uint64_t)length, &own))
            own = UINT64_MAX;
        int k = w.rank++;
        for (; k && reach[k - 1] > own; k--) {
            reach[k] = reach[k - 1];
            w.dim[k] = w.dim[k - 1];
            w.steps[k] = w.steps[k - 1];
        }
        reach[k] = own;
        w.dim[k] = d;
        w.steps[k] = d == along ? wf_ceil_div(extent, length) : extent;
        w.strips *= w.steps[k];
    }
    return w;
}

/* Sets the offsets of a set of operands, and that of the index. */
WF_INLINE wf_strip wf_strip_at(const wf_problem *p, const wf_walk *w, int64_t number,
                               unsigned operands)
{
    wf_strip s = {{0}, 0};
    WF_ROLLED
    for (int k = 0; k < w->rank; k++) {
        const wf_dim *dim = &p->dim[w->dim[k]];
        int64_t index = number;
        if (k + 1 < w->rank && w->steps[k] > 1) {
            number = (int64_t)((uint64_t)number / (uint64_t)w->steps[k]);
            index -= number * w->steps[k];
        }
        index = w->steps[k] > 1 ? index : 0;
        if (w->dim[k] == w->along) {
            index *= w->length;
            s.length = (int)wf_imin(w->length, dim->extent - index);
        }
        for (int operand = 0; operand <= WF_INDEX_STRIDE; operand++)
            if (operand == WF_INDEX_STRIDE || operands >> operand & 1)
                s.offset[operand] += index * dim->stride[operand];
    }
    return s;
}

WF_INLINE int64_t wf_strip_offset(const wf_problem *p, const wf_walk *w, const wf_strip *s,
                                  int operand, int64_t i)
{
    return s->offset[operand] + i * p->dim[w->along].stride[operand];
}

/* Makes a row that starts at position i of a strip. */
WF_INLINE void wf_row_in_strip(wf_row *row, const wf_problem *p, const wf_walk *w,
                               const wf_strip *s, int64_t i)
{
    for (int operand = 0; operand < WF_INPUTS; operand++)
        row->at[operand] =
            p->bytes[operand] ? p->base[operand] + wf_strip_offset(p, w, s, operand, i) : NULL;
    row->index = p->index_origin + wf_strip_offset(p, w, s, WF_INDEX_STRIDE, i);
}

/* The offset from bin 0 to a key's cell, or -1 if the problem has no such bin. */
WF_INLINE int64_t wf_bin_offset(const wf_problem *p, uint64_t key)
{
    const wf_dim *bins = &p->dim[p->reduced];
    const uint64_t bin = key - p->scatter.first_key;
    return bin < (uint64_t)bins->extent ? (int64_t)bin * bins->stride[WF_OPERAND_CELLS] : -1;
}

#endif
