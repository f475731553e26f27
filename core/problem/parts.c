#include "core/problem/parts.h"

#include "core/problem/layout.h"

static wf_dim *parts_of(wf_problem *p)
{
    wf_dim *dim = p->dim + p->reduced;
    while (!dim->stride[WF_INDEX_STRIDE])
        dim++;
    WF_ASSERT(dim < p->dim + p->rank && dim->extent == 2);
    return dim;
}

void wf_scan_join_parts(wf_problem *p)
{
    parts_of(p)->stride[WF_OPERAND_X] = 0;
    p->bytes[WF_OPERAND_X] *= 2;
    p->recipe.components = 2;
    p->features |= WF_HAS_COMPONENTS;
    wf_layout_simplify(p);
}

void wf_scan_separate_parts(wf_problem *p)
{
    wf_dim *parts = parts_of(p);
    parts->stride[WF_OPERAND_X] = p->bytes[WF_OPERAND_X] /= 2;
    parts->stride[WF_INDEX_STRIDE] =
        p->features & WF_HAS_INITIAL && p->initial != WF_INITIAL_IN_PLACE;
    p->recipe.components = 1;
    p->features &= ~WF_HAS_COMPONENTS;
    wf_layout_simplify(p);
}

void wf_scan_put_parts_first(wf_problem *p)
{
    for (int d = p->rank - 1; d > p->reduced + (p->offsets != NULL); d--) {
        const wf_dim dim = p->dim[d];
        if (dim.stride[WF_INDEX_STRIDE]) {
            p->dim[d] = p->dim[d - 1];
            p->dim[d - 1] = dim;
        }
    }
}

void wf_scan_drop_parts(wf_problem *p)
{
    wf_dim *parts = parts_of(p);
    memmove(parts, parts + 1, (size_t)(p->dim + p->rank - (parts + 1)) * sizeof *parts);
    p->dim[p->rank - 1] = (wf_dim){.extent = 1};
    p->outputs /= 2;
}
