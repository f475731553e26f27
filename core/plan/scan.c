/* From the descriptions of scans to problems. */
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/plan/steps.h"
#include "core/problem/parts.h"

wf_status wf_recipe_of_scan(wf_recipe *r, const wf_scan_desc *desc, unsigned flags)
{
    const unsigned scans = 1u << WF_SUM | 1u << WF_MIN | 1u << WF_MAX | 1u << WF_BIT_AND |
                           1u << WF_BIT_OR | 1u << WF_BIT_XOR;
    const wf_type type = desc->x.type, asked = desc->out.type;
    WF_TRY(wf_plain_recipe(r, desc->op, type, flags));
    if (!(scans & 1u << desc->op) || (wf_is_complex(type) && desc->op != WF_SUM))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the type %s has no scan for the operation %s",
                       wf_type_name(type), wf_op_name(desc->op));
    (void)wf_settle_types(r, false);
    if (desc->carry && r->state != WF_STATE_SUM)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "only a floating-point sum takes a carry");
    r->complex_result = wf_is_complex(type);
    if (wf_is_float(r->type))
        return wf_choose_result(r, asked, wf_complex_if(r->complex_result, r->type));
    const bool widens = desc->op == WF_SUM && asked == wf_facts_of(type).wide;
    return wf_choose_result(r, asked, widens ? asked : type);
}

/* Each part of a complex element, result or carry is then an element of its own. */
static void spread_parts(wf_problem *p, wf_dim *parts)
{
    WF_EACH_OPERAND (operand, p->features & WF_ALL_STRIDED)
        parts->stride[operand] = p->bytes[operand] /= 2;
    parts->stride[WF_INDEX_STRIDE] = p->recipe.skip_nan || p->initial == WF_INITIAL_POINTER;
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
    const bool is_complex = p->recipe.complex_result;
    const int64_t parts = is_complex ? 2 : 1;
    const wf_element result = wf_element_of(p->recipe.out_type, is_complex, parts);

    p->exclusive = desc->exclusive;
    p->features = p->exclusive ? WF_HAS_EXCLUSIVE : 0;
    p->write_total = wf_is_given(&total);

    WF_TRY(
        wf_axis_map_open(job, &map, &desc->x, WF_AXIS(desc->axis), &desc->segments, NULL, parts));
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_X, &desc->x, &map.in,
                            wf_element_of(p->recipe.stored[WF_STORED_X], is_complex, parts)));
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_OUT, &out, &map.in, result));
    if (p->write_total)
        WF_TRY(wf_axis_map_bind(job, WF_OPERAND_TOTAL, &total, &map.out, result));
    if (desc->carry)
        WF_TRY(
            wf_axis_map_bind(job, WF_OPERAND_CARRY, &carry, &map.out,
                             (wf_element){WF_TYPE_DEFAULT, parts * (int64_t)sizeof(wf_accumulator),
                                          sizeof(int64_t)}));
    WF_TRY(wf_plan_initial(p, desc->initial, total.data));
    if (is_complex)
        spread_parts(p, map.parts);
    if (!p->dim[0].extent && !p->write_total && !desc->carry)
        keep_one_line(p);
    WF_TRY(wf_job_finish(job));
    if (is_complex && p->recipe.skip_nan && p->length && p->outputs)
        wf_scan_join_parts(p);
    return WF_OK;
}
