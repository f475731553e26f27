/* From the descriptions of reductions to problems. */
#include "core/plan/axis_map.h"
#include "core/plan/check.h"
#include "core/plan/operation.h"
#include "core/plan/steps.h"
#include "core/problem/layout.h"

static wf_status plan_operand(wf_job *job, int operand, const wf_view *first, const wf_view *rest,
                              const wf_axis_map *map, bool is_complex)
{
    const wf_recipe *r = &job->problem.recipe;
    const wf_element e = wf_element_of(wf_stored_type(r, operand), is_complex,
                                       is_complex                                 ? 2
                                       : rest || r->lone[operand != WF_OPERAND_X] ? 1
                                                                                  : r->components);
    WF_TRY(wf_axis_map_bind(job, operand, first, &map->in, e));
    for (int j = 1; rest && j < r->components; j++)
        WF_TRY(wf_axis_map_bind(job, operand + j, &rest[j - 1], &map->in, e));
    return WF_OK;
}

/* Makes y the imaginary parts of x, and x the real ones. */
static void part_operands(wf_job *job)
{
    wf_problem *p = &job->problem;
    p->bytes[WF_OPERAND_Y] = p->bytes[WF_OPERAND_X] /= 2;
    p->base[WF_OPERAND_Y] =
        p->base[WF_OPERAND_X] ? p->base[WF_OPERAND_X] + p->bytes[WF_OPERAND_X] : NULL;
    p->features |= WF_HAS_Y;
    job->declared[WF_OPERAND_Y] = job->declared[WF_OPERAND_X];
    for (int d = 0; d < p->rank; d++)
        p->dim[d].stride[WF_OPERAND_Y] = p->dim[d].stride[WF_OPERAND_X];
}

static wf_status plan_mask(wf_job *job, const wf_view *mask, const wf_axis_map *map)
{
    const wf_type type = mask->type ? mask->type : WF_U8;
    if (!wf_facts_of(type).name || wf_is_complex(type))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the mask has the type %s, but must be real",
                       wf_type_name(type));
    job->problem.recipe.stored[WF_STORED_MASK] = type;
    return wf_axis_map_bind(job, WF_OPERAND_MASK, mask, &map->in, wf_element_of(type, false, 1));
}

static wf_status plan_inputs(wf_job *job, const wf_reduce_desc *desc, const wf_axis_map *map)
{
    const wf_recipe *r = &job->problem.recipe;
    const bool is_complex = wf_is_complex(desc->x.type), parted = is_complex && r->components == 1;
    const int weights = wf_weights_operand(r);
    if (!wf_counts_keys(desc))
        WF_TRY(plan_operand(job, WF_OPERAND_X, &desc->x, desc->x_rest, map, is_complex));
    if (r->reads_y && !parted)
        WF_TRY(plan_operand(job, WF_OPERAND_Y, &desc->y, desc->y_rest, map,
                            r->lone[0] || (is_complex && !r->lone[1])));
    else if (desc->y.data || desc->y_rest)
        return WF_FAIL(WF_ERROR_ARGUMENT, "y is given, but %s with this map has one operand",
                       job->name);
    if (parted)
        part_operands(job);
    if (r->weighted)
        WF_TRY(wf_axis_map_bind(job, weights, &desc->weights, &map->in,
                                wf_element_of(wf_stored_type(r, weights), false, 1)));
    return wf_is_given(&desc->mask) ? plan_mask(job, &desc->mask, map) : WF_OK;
}

static wf_status plan_keys(wf_job *job, const wf_reduce_desc *desc, const wf_axis_map *map)
{
    wf_problem *p = &job->problem;
    const wf_type type = desc->keys.type ? desc->keys.type : WF_I32;
    if (p->offsets)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "a call may have keys or segments, but not both");
    if (p->recipe.state == WF_STATE_PRODUCT)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "a floating-point product takes no keys: its result "
                                             "would depend on the order of the data");
    if (!wf_facts_of(type).name || !wf_is_integer(type))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "keys have the type %s, but must be integers",
                       wf_type_name(type));
    if (desc->first_key > WF_GREATEST_SIZE)
        return WF_FAIL(WF_ERROR_ARGUMENT, "first_key, %zu, overflows", desc->first_key);
    bool has_elements = true;
    for (int a = 0; a < map->in.rank; a++)
        has_elements &= map->in.dim[a]->extent > 0;
    if (has_elements && !desc->bins)
        return WF_FAIL(WF_ERROR_ARGUMENT, "there are keys, but the field bins is 0");
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_KEYS, &desc->keys, &map->in,
                            wf_element_of(type, false, 1)));
    p->scatter.key_type = type;
    p->scatter.first_key = desc->first_key;
    p->scatter.end_key = desc->first_key + desc->bins;
    return WF_OK;
}

/* Makes a dimension step through the components of the inputs that have several. */
static void spread_components(wf_problem *p, wf_dim *dim)
{
    wf_recipe *r = &p->recipe;
    WF_EACH_OPERAND (operand, p->features & (WF_HAS_X | WF_HAS_Y))
        if (!r->lone[operand != WF_OPERAND_X])
            p->bytes[operand] = dim->stride[operand] = wf_size_of(wf_stored_type(r, operand));
    r->components = 1;
    r->lone[0] = r->lone[1] = false;
}

/* Whether each part of a complex result is a real one of that part of the data. */
static bool parts_are_apart(const wf_recipe *r)
{
    return !r->skip_nan &&
           (r->term == WF_TERM_VALUE || r->lone[0] || (r->lone[1] && !r->conjugate));
}

static wf_status plan_output(wf_job *job, const wf_reduce_desc *desc, const wf_axis_map *map,
                             void *partials)
{
    wf_problem *p = &job->problem;
    const wf_recipe *r = &p->recipe;
    const int64_t parts = r->complex_result ? 2 : 1;
    wf_element e = wf_element_of(r->out_type, r->complex_result, parts);
    wf_view out = wf_view_of(&desc->out);
    if (p->kind != WF_KIND_REDUCTION) {
        e = (wf_element){WF_TYPE_DEFAULT, parts * wf_unfinished_bytes(p->kind, r), sizeof(int64_t)};
        out = (wf_view){.data = partials};
    } else if (desc->op != WF_COUNT) {
        WF_TRY(wf_plan_initial(p, desc->initial, out.data));
    }
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_OUT, &out, &map->out, e));
    if (map->parts) {
        p->bytes[WF_OPERAND_OUT] = map->parts->stride[WF_OPERAND_OUT] = e.bytes / parts;
        if (parts_are_apart(r))
            spread_components(p, map->parts);
        map->parts->stride[WF_INDEX_STRIDE] = r->components > 1 || p->initial == WF_INITIAL_POINTER;
    }
    return WF_OK;
}

/* The squares of interleaved components are just more squares, unless positions are counted. */
static bool may_flatten(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    return p->kind != WF_KIND_PARTIALS && !p->scatters && r->state == WF_STATE_SUM &&
           r->term == WF_TERM_SQUARE && r->finish != WF_FINISH_MEAN && r->components > 1 &&
           !r->skip_nan && !r->lone[0] && !r->lone[1] &&
           wf_has_only(p, WF_BARE | WF_HAS_Y | WF_HAS_INITIAL);
}

wf_status wf_plan_unfinished(wf_job *job, const wf_reduce_desc *desc, unsigned flags,
                             const wf_unfinished *to)
{
    wf_problem *p = &job->problem;
    wf_recipe *r = &p->recipe;
    const wf_view x = wf_shape_giver(desc);
    const bool keyed = wf_has_keys(desc);
    wf_axis_map map;
    wf_job_start(job, to->kind, wf_op_name(desc->op), flags | desc->flags);
    WF_TRY(wf_check_flags(desc->flags));
    WF_TRY(wf_recipe_of_reduction(r, desc, job->flags));
    WF_TRY(wf_check_shape(&x, wf_counts_keys(desc) ? "keys" : "x"));
    p->scatters = keyed || to->kind == WF_KIND_RUNNING;
    if (p->scatters)
        p->scatter = (wf_scatter){.end_key = 1};
    const bool keeps_all = to->kind == WF_KIND_RUNNING && !keyed && desc->axes == WF_NO_AXES;
    const unsigned reduced = keeps_all ? 0 : desc->axes ? desc->axes : (1u << x.rank) - 1;
    WF_TRY(wf_axis_map_open(job, &map, &x, reduced, &desc->segments, keyed ? &desc->bins : NULL,
                            r->complex_result ? 2 : 1));
    WF_TRY(plan_inputs(job, desc, &map));
    if (keyed)
        WF_TRY(plan_keys(job, desc, &map));
    WF_TRY(plan_output(job, desc, &map, to->at));
    if (r->finish == WF_FINISH_INDEX)
        WF_TRY(wf_axis_map_number(p, &map, reduced, to->origin));
    if (to->count)
        wf_layout_select(p, to->first, to->count);
    if (may_flatten(p)) {
        WF_TRY(wf_axis_map_components(p));
        spread_components(p, p->dim);
    }
    return wf_job_finish(job);
}

wf_status wf_plan_reduction(wf_job *job, const wf_reduce_desc *desc, unsigned flags)
{
    return wf_plan_unfinished(job, desc, flags, &(wf_unfinished){.kind = WF_KIND_REDUCTION});
}

wf_status wf_check_adding(const wf_reduce_desc *desc, const char *call, const char *sums)
{
    wf_recipe r;
    WF_TRY(wf_recipe_of_reduction(&r, desc, 0));
    if (r.weighted)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "%s takes no weights; a weighted sum is a dot", call);
    if (r.state != WF_STATE_SUM)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "%s cannot take %s of the type %s", sums,
                       wf_op_name(desc->op), wf_type_name(wf_shape_giver(desc).type));
    if (desc->out.data || desc->initial)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s takes no %s", call,
                       desc->initial ? "initial value" : "out view");
    return WF_OK;
}

wf_status wf_plan_read_out(wf_job *job, const wf_sums_cells *sums, wf_op op, const wf_out_view *out,
                           unsigned flags)
{
    wf_problem *p = &job->problem;
    const wf_view results = wf_view_of(out), parts = {.data = sums->part};
    const wf_view shape = {.rank = out->rank || out->shape ? out->rank : 1,
                           .shape = out->rank || out->shape ? out->shape : &sums->count};
    const wf_reduce_desc like = {.op = op, .x.type = out->type};
    wf_axis_map map;
    wf_job_start(job, WF_KIND_REDUCTION, "rounding", flags);
    WF_TRY(wf_recipe_of_reduction(&p->recipe, &like, 0));
    WF_TRY(wf_check_shape(&shape, "out"));
    p->scatters = true;
    p->scatter = (wf_scatter){.step = WF_STEP_READ_OUT, .end_key = 1};
    WF_TRY(wf_axis_map_open(job, &map, &shape, 0, &like.segments, NULL, 1));
    WF_TRY(wf_axis_map_bind(job, WF_OPERAND_OUT, &results, &map.out,
                            wf_element_of(out->type, false, 1)));
    WF_TRY(
        wf_axis_map_bind(job, WF_OPERAND_CELLS, &parts, &map.out, wf_element_of(WF_F64, false, 1)));
    return wf_job_finish(job);
}
