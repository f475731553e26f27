/* From the descriptions of scans to problems. */
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/plan/steps.h"

wf_status wf_recipe_of_scan(wf_recipe *r, const wf_scan_desc *desc, unsigned flags)
{
    const unsigned scans = 1u << WF_SUM | 1u << WF_MIN | 1u << WF_MAX | 1u << WF_BIT_AND |
                           1u << WF_BIT_OR | 1u << WF_BIT_XOR;
    const wf_type type = desc->x.type, asked = desc->out.type;
    WF_TRY(wf_plain_recipe(r, desc->op, type, flags));
    if (!(scans & 1u << desc->op) || r->type != type)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the type %s has no scan for the operation %s",
                       wf_type_name(type), wf_op_name(desc->op));
    (void)wf_settle_types(r, false);
    if (desc->carry && r->state != WF_STATE_SUM)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "only a floating-point sum takes a carry");
    if (asked && asked != type && !(desc->op == WF_SUM && asked == wf_facts_of(type).wide))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the output's type is %s, but this call gives %s",
                       wf_type_name(asked), wf_type_name(type));
    r->out_type = asked ? asked : type;
    return WF_OK;
}

/* Empty lines that leave nothing behind take no memory, so there can be any number of them. One
 * stands for all, and has their offsets checked. */
static void keep_one_line(wf_problem *p)
{
    for (int d = p->reduced + (p->offsets != NULL); d < p->rank; d++)
        p->dim[d].extent = wf_imin(p->dim[d].extent, 1);
}

wf_status wf_plan_scan(wf_job *job, const wf_scan_desc *desc, unsigned flags)
{
    wf_problem *p = &job->problem;
    wf_axis_map map;
    wf_job_start(job, WF_KIND_SCAN, "scan", flags | desc->flags);
    WF_TRY(wf_check_flags(desc->flags));
    WF_TRY(wf_recipe_of_scan(&p->recipe, desc, job->flags));
    WF_TRY(wf_check_shape(&desc->x, "x"));
    if (desc->axis < 0 || desc->axis >= desc->x.rank)
        return WF_FAIL(WF_ERROR_ARGUMENT, "axis %d is out of range for x, which has rank %d",
                       desc->axis, desc->x.rank);
    const wf_view out = wf_view_of(&desc->out), total = wf_view_of(&desc->total);
    const wf_view carry = {.data = desc->carry};
    const wf_element result = wf_element_of(p->recipe.out_type, false, 1);

    p->exclusive = desc->exclusive;
    p->features = p->exclusive ? WF_HAS_EXCLUSIVE : 0;
    p->write_total = wf_is_given(&total);

    WF_TRY(wf_axis_map_open(job, &map, &desc->x, WF_AXIS(desc->axis), &desc->segments, NULL, 1));
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_X, &desc->x, &map.in,
                            wf_element_of(p->recipe.type, false, 1)));
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_OUT, &out, &map.in, result));
    if (p->write_total)
        WF_TRY(wf_axis_map_bind(job, WF_OPERAND_TOTAL, &total, &map.out, result));
    if (desc->carry)
        WF_TRY(wf_axis_map_bind(
            job, WF_OPERAND_CARRY, &carry, &map.out,
            (wf_element){WF_TYPE_DEFAULT, sizeof(wf_accumulator), sizeof(int64_t)}));
    WF_TRY(wf_plan_initial(p, desc->initial, total.data));
    if (!p->dim[0].extent && !p->write_total && !desc->carry)
        keep_one_line(p);
    return wf_job_finish(job);
}
