/* What the geometry of a reduction goes by, once its dimensions are in order. */
#ifndef WF_CUDA_SHAPE_H
#define WF_CUDA_SHAPE_H

#include "backends/cuda/launch.h"

#include <stdlib.h>

static inline int64_t clamp(int64_t x, int64_t least, int64_t most)
{
    return wf_imax(least, wf_imin(x, most));
}

static inline int64_t stride_of(const wf_dim *dim)
{
    return llabs(dim->stride[dim->stride[WF_OPERAND_X] ? WF_OPERAND_X : WF_OPERAND_Y]);
}

/* Of an output; for segments, their mean. */
static inline int64_t length_of(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    return p->offsets ? wf_ceil_div(p->length, l->cuts.segments) : p->length;
}

/* How many neighbouring outputs lie closer together than the positions of one. */
static inline int64_t columns_of(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const int64_t along = stride_of(&p->dim[l->rows_abreast]);
    int64_t columns = 1;
    for (int d = p->reduced; d < p->rank && stride_of(&p->dim[d]) < along && !p->fused; d++)
        columns *= p->dim[d].extent;
    return p->offsets ? l->cuts.unit : columns;
}

#endif
