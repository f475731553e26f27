/* Which operations, maps and types go together, and the recipe that each combination means. */
#ifndef WF_CORE_PLAN_OPERATION_H
#define WF_CORE_PLAN_OPERATION_H

#include "core/problem/problem.h"

/* Fills the recipe from a description's operation, map, types, components and ddof. */
wf_status wf_recipe_of_reduction(wf_recipe *recipe, const wf_reduce_desc *desc, unsigned flags);
wf_status wf_recipe_of_scan(wf_recipe *recipe, const wf_scan_desc *desc, unsigned flags);

/* What both start from: that of an operation on x alone, with no map and no type of result. */
wf_status wf_plain_recipe(wf_recipe *recipe, wf_op op, wf_type type, unsigned flags);

/* A name for messages; the operation may be out of range. */
const char *wf_op_name(wf_op op);

static inline bool wf_is_given(const wf_view *v)
{
    return v->data || v->type || v->rank || v->shape || v->strides;
}

static inline bool wf_has_keys(const wf_reduce_desc *desc)
{
    return desc->bins || desc->first_key || wf_is_given(&desc->keys);
}

static inline bool wf_counts_keys(const wf_reduce_desc *desc)
{
    return (desc->op == WF_COUNT_NONZERO || desc->op == WF_COUNT) && wf_has_keys(desc) &&
           !wf_is_given(&desc->x);
}

/* The view that gives a reduction its type, rank and shape: x, unless keys are counted. */
static inline wf_view wf_shape_giver(const wf_reduce_desc *desc)
{
    if (!wf_counts_keys(desc))
        return desc->x;
    return (wf_view){.type = WF_U8, .rank = desc->keys.rank, .shape = desc->keys.shape};
}

static inline int64_t wf_ddof_of(const wf_reduce_desc *desc)
{
    return desc->ddof > INT64_MAX ? INT64_MAX : (int64_t)desc->ddof;
}

#endif
