/* From descriptions to problems. */
#include "core/check.h"
#include "core/layout.h"
#include "core/partial.h"
#include "core/recipe.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* Far beyond any memory, and low enough that sums of a few offsets cannot overflow. */
#define GREATEST_SIZE (INT64_MAX / 16)

/* The dimensions that a view's axes stand for. */
typedef struct axes {
    int rank;
    wf_dim *dim[WF_MAX_RANK];
} axes;

typedef struct frame {
    axes in, out;
    wf_dim *extra; /* for components or parts, if any */
} frame;

/* What one array's elements must be. */
typedef struct element {
    wf_type type;
    int64_t bytes, alignment;
} element;

static element element_of(wf_type real, bool is_complex, int64_t components)
{
    const wf_type pair = real == WF_F32 ? WF_CF32 : WF_CF64;
    return (element){is_complex ? pair : real, wf_size_of(real) * components, wf_size_of(real)};
}

static wf_view view_of(const wf_out_view *v)
{
    return (wf_view){v->data, v->type, v->rank, v->shape, v->strides, v->memory};
}

static bool is_given(const wf_view *v)
{
    return v->data || v->type || v->rank || v->shape || v->strides;
}

static bool grows_too_large(int64_t *size, uint64_t factor)
{
    return __builtin_mul_overflow(*size, factor, size) || *size > GREATEST_SIZE;
}

static void start(wf_job *job, wf_op op, unsigned flags)
{
    wf_problem *p = &job->problem;
    memset(&p->is_scan, 0, offsetof(wf_problem, dim) - offsetof(wf_problem, is_scan));
    job->name = wf_op_name(op);
    job->slots = 0;
    job->flags = flags;
}

static wf_dim *add_dim(wf_problem *p, size_t extent)
{
    wf_dim *dim = &p->dim[p->rank++];
    *dim = (wf_dim){.extent = (int64_t)extent};
    return dim;
}

static wf_status declare(wf_job *job, int array, wf_memory memory)
{
    if ((unsigned)memory > WF_MEMORY_DEVICE)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s declares the unknown memory %d",
                       wf_array_name(&job->problem, array), (int)memory);
    job->declared[array] = memory;
    return WF_OK;
}

static wf_status plan_segments(wf_job *job, const wf_segments *segments, unsigned reduced)
{
    const wf_type type = segments->type ? segments->type : WF_I64;
    if (!segments->offsets)
        return segments->count ? WF_FAIL(WF_ERROR_ARGUMENT, "offsets is a null pointer") : WF_OK;
    if (reduced & (reduced - 1))
        return WF_FAIL(WF_ERROR_ARGUMENT, "segments cut one axis, but several axes are reduced");
    if (type < WF_I32 || type > WF_U64)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "offsets have the type %s, not i64, i32, u64 or u32",
                       wf_type_name(type));
    if ((uintptr_t)segments->offsets % (unsigned)wf_size_of(type))
        return WF_FAIL(WF_ERROR_ARGUMENT, "offsets are not aligned to their type");
    job->problem.offsets = segments->offsets;
    job->problem.offset_type = type;
    return declare(job, WF_ARRAY_OFFSETS, segments->memory);
}

/* Lays out the dimensions, with an extra one of `components` (reduced) or `parts` (kept). */
static wf_status plan_frame(wf_job *job, frame *f, const wf_view *x, unsigned reduced,
                            const wf_segments *segments, int64_t components, int64_t parts)
{
    wf_problem *p = &job->problem;
    int64_t size = components * parts;
    if (reduced >> x->rank)
        return WF_FAIL(WF_ERROR_ARGUMENT, "axis %d is out of range for x, which has rank %d",
                       wf_top_bit(reduced), x->rank);
    WF_TRY(plan_segments(job, segments, reduced));
    for (int a = 0; a < x->rank; a++) {
        const size_t extent = p->offsets && reduced >> a & 1 && segments->count > x->shape[a]
                                  ? segments->count
                                  : x->shape[a];
        if (extent && grows_too_large(&size, extent))
            return WF_FAIL(WF_ERROR_ARGUMENT, "the size of x overflows: its extents are too large");
    }

    f->extra = components > 1 ? add_dim(p, (size_t)components) : NULL;
    for (int a = x->rank - 1; a >= 0; a--)
        if (reduced >> a & 1)
            f->in.dim[a] = add_dim(p, x->shape[a]);
    p->reduced = p->rank;
    wf_dim *cut = p->offsets ? add_dim(p, segments->count) : NULL;
    if (parts > 1)
        f->extra = add_dim(p, (size_t)parts);
    for (int a = x->rank - 1; a >= 0; a--)
        if (!(reduced >> a & 1))
            f->in.dim[a] = add_dim(p, x->shape[a]);
    if (p->rank == p->reduced)
        add_dim(p, 1);

    f->in.rank = x->rank;
    f->out.rank = 0;
    for (int a = 0; a < x->rank; a++)
        if (cut || !(reduced >> a & 1))
            f->out.dim[f->out.rank++] = reduced >> a & 1 ? cut : f->in.dim[a];
    return WF_OK;
}

static wf_status check_view(const char *name, const wf_view *v, const axes *axes, wf_type type)
{
    if (v->type && v->type != type)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s has the type %s, but must have the type %s", name,
                       wf_type_name(v->type), wf_type_name(type));
    if ((v->rank || v->shape) && v->rank != axes->rank)
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "mismatched shapes: %s has rank %d, but must have rank %d", name, v->rank,
                       axes->rank);
    for (int a = 0; v->shape && a < axes->rank; a++)
        if (v->shape[a] != (size_t)axes->dim[a]->extent)
            return WF_FAIL(
                WF_ERROR_ARGUMENT,
                "mismatched shapes: axis %d of %s has extent %zu, but must have %" PRId64, a, name,
                v->shape[a], axes->dim[a]->extent);
    return WF_OK;
}

static wf_status plan_view(wf_job *job, int slot, const wf_view *v, const axes *axes, element e)
{
    wf_problem *p = &job->problem;
    const char *name = wf_array_name(p, slot);
    uintptr_t address_bits = (uintptr_t)v->data;
    int64_t packed = e.bytes, span = 0;
    bool empty = false;
    WF_TRY(check_view(name, v, axes, e.type));
    for (int a = 0; a < axes->rank; a++)
        empty |= !axes->dim[a]->extent;
    for (int a = axes->rank - 1; a >= 0; a--) {
        const int64_t extent = axes->dim[a]->extent, stride = v->strides ? v->strides[a] : packed;
        int64_t reach = extent;

        /* The stride of an axis with one element is never used, and may be anything. */
        axes->dim[a]->stride[slot] = e.bytes;
        if (extent < 2)
            continue;
        if (grows_too_large(&reach, stride < 0 ? -(uint64_t)stride : (uint64_t)stride) ||
            (span += reach) > 2 * GREATEST_SIZE)
            return WF_FAIL(WF_ERROR_ARGUMENT, "the size of %s in bytes overflows", name);
        if (!stride && !empty && wf_slot_is_written(p, slot))
            return WF_FAIL(WF_ERROR_ARGUMENT, "%s has a zero stride on axis %d", name, a);
        axes->dim[a]->stride[slot] = stride;
        address_bits |= (uintptr_t)stride;
        packed = reach;
    }
    if (!empty && !v->data)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s is a null pointer", name);
    if (!empty && address_bits & (uintptr_t)(e.alignment - 1))
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "the address or a stride of %s is not aligned to %" PRId64 " bytes", name,
                       e.alignment);
    p->base[slot] = (char *)v->data;
    p->bytes[slot] = e.bytes;
    job->slots |= 1u << slot;
    return declare(job, slot, v->memory);
}

static wf_status plan_operand(wf_job *job, int slot, const wf_view *first, const wf_view *rest,
                              const frame *f, bool is_complex)
{
    const wf_recipe *r = &job->problem.recipe;
    const element e = element_of(r->type, is_complex, rest ? 1 : r->components);
    WF_TRY(plan_view(job, slot, first, &f->in, e));
    for (int j = 1; rest && j < r->components; j++)
        WF_TRY(plan_view(job, slot + j, &rest[j - 1], &f->in, e));
    return WF_OK;
}

static wf_status plan_inputs(wf_job *job, const wf_reduce_desc *desc, const frame *f)
{
    const bool is_complex = desc->x.type != job->problem.recipe.type;
    const wf_type mask_type = desc->mask.type ? desc->mask.type : WF_U8;
    WF_TRY(plan_operand(job, WF_SLOT_X, &desc->x, desc->x_rest, f, is_complex));
    if (wf_recipe_reads_y(&job->problem.recipe))
        WF_TRY(plan_operand(job, WF_SLOT_Y, &desc->y, desc->y_rest, f, is_complex));
    else if (desc->y.data || desc->y_rest)
        return WF_FAIL(WF_ERROR_ARGUMENT, "y is given, but %s with this map has one operand",
                       job->name);
    if (!is_given(&desc->mask))
        return WF_OK;
    if (mask_type != WF_U8 && mask_type != WF_I32 && mask_type != WF_U32)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the mask has the type %s, not u8, i32 or u32",
                       wf_type_name(mask_type));
    return plan_view(job, WF_SLOT_MASK, &desc->mask, &f->in, element_of(mask_type, false, 1));
}

static wf_status plan_initial(wf_problem *p, const void *initial, const void *result)
{
    if ((uintptr_t)initial & (uintptr_t)(wf_size_of(p->recipe.out_type) - 1))
        return WF_FAIL(WF_ERROR_ARGUMENT, "the initial value is not aligned to its type");
    if (initial)
        p->initial = initial == result ? WF_INITIAL_IN_PLACE : WF_INITIAL_POINTER;
    p->initial_at = initial;
    return WF_OK;
}

/* Counts positions in row-major order over the reduced axes, of the global array if there is one.
 */
static wf_status plan_index(wf_problem *p, const frame *f, unsigned reduced,
                            const wf_origin *origin)
{
    int64_t stride = 1;
    for (int a = f->in.rank - 1; a >= 0; a--) {
        if (!(reduced >> a & 1))
            continue;
        const int64_t extent = f->in.dim[a]->extent, first = origin ? origin->first[a] : 0;
        int64_t whole = origin && origin->extents ? origin->extents[a] : extent;
        if (origin && !origin->extents && __builtin_add_overflow(first, extent, &whole))
            whole = -1;
        if (first < 0 || whole < extent || first > whole - extent)
            return WF_FAIL(WF_ERROR_ARGUMENT,
                           "axis %d of x, from the origin %" PRId64
                           ", is outside the global extent",
                           a, first);
        f->in.dim[a]->stride[WF_SLOT_INDEX] = stride;
        const int64_t inner = stride;
        if (grows_too_large(&stride, (uint64_t)whole))
            return WF_FAIL(WF_ERROR_ARGUMENT, "the size of the global array overflows");
        p->index_origin += first * inner;
    }
    return WF_OK;
}

/* Makes the extra dimension step through the components of the inputs. */
static void spread_components(wf_job *job, wf_dim *dim)
{
    wf_problem *p = &job->problem;
    WF_EACH_SLOT (slot, job->slots & (1u << WF_SLOT_X | 1u << WF_SLOT_Y))
        p->bytes[slot] = dim->stride[slot] = wf_size_of(p->recipe.type);
    p->recipe.components = 1;
}

static wf_status plan_output(wf_job *job, const wf_reduce_desc *desc, const frame *f,
                             void *partials)
{
    wf_problem *p = &job->problem;
    const wf_recipe *r = &p->recipe;
    const int64_t parts = r->complex_result ? 2 : 1;
    element e = element_of(r->out_type, r->complex_result, parts);
    wf_view out = view_of(&desc->out);
    if (p->partial) {
        e = (element){WF_TYPE_DEFAULT, parts * wf_partial_bytes(r->state), sizeof(int64_t)};
        out = (wf_view){.data = partials};
    } else {
        WF_TRY(plan_initial(p, desc->initial, out.data));
    }
    WF_TRY(plan_view(job, WF_SLOT_OUT, &out, &f->out, e));
    if (r->complex_result) {
        assert(f->extra);
        p->bytes[WF_SLOT_OUT] = f->extra->stride[WF_SLOT_OUT] = e.bytes / parts;
        if (r->term == WF_TERM_VALUE && !r->skip_nan)
            spread_components(job, f->extra);
        f->extra->stride[WF_SLOT_INDEX] = r->components > 1 || p->initial == WF_INITIAL_POINTER;
    }
    return WF_OK;
}

static wf_status plan(wf_job *job, const wf_reduce_desc *desc, unsigned flags, bool partial,
                      void *partials, const wf_origin *origin)
{
    wf_problem *p = &job->problem;
    wf_recipe *r = &p->recipe;
    frame f;
    WF_TRY(wf_check_description(desc, sizeof *desc));
    WF_TRY(wf_check_flags(desc->flags));
    WF_TRY(wf_recipe_of_reduction(r, desc, flags | desc->flags));
    WF_TRY(wf_check_shape(&desc->x));
    start(job, desc->op, flags | desc->flags);
    p->partial = partial;
    r->fast &= !partial;

    /* The squares of interleaved components are just more squares, unless positions matter. */
    const bool flatten = r->state == WF_STATE_SUM && r->term == WF_TERM_SQUARE && !partial &&
                         r->finish != WF_FINISH_MEAN && !r->skip_nan && !desc->x_rest &&
                         !desc->y_rest && !desc->mask.data && !desc->segments.offsets;
    const unsigned reduced = desc->axes ? desc->axes : (1u << desc->x.rank) - 1;
    WF_TRY(plan_frame(job, &f, &desc->x, reduced, &desc->segments, flatten ? r->components : 1,
                      r->complex_result ? 2 : 1));
    WF_TRY(plan_inputs(job, desc, &f));
    if (flatten && f.extra)
        spread_components(job, f.extra);
    WF_TRY(plan_output(job, desc, &f, partials));
    if (r->finish == WF_FINISH_INDEX)
        WF_TRY(plan_index(p, &f, reduced, origin));
    wf_layout_simplify(p);
    return wf_check_overlap(job);
}

wf_status wf_plan_reduction(wf_job *job, const wf_reduce_desc *desc, unsigned flags)
{
    return plan(job, desc, flags, false, NULL, NULL);
}

wf_status wf_plan_partials(wf_job *job, const wf_reduce_desc *desc, unsigned flags, void *partials,
                           const wf_origin *origin)
{
    return plan(job, desc, flags, true, partials, origin);
}

wf_status wf_plan_scan(wf_job *job, const wf_scan_desc *desc, unsigned flags)
{
    wf_problem *p = &job->problem;
    frame f;
    WF_TRY(wf_check_description(desc, sizeof *desc));
    WF_TRY(wf_check_flags(desc->flags));
    WF_TRY(wf_recipe_of_scan(&p->recipe, desc, flags | desc->flags));
    WF_TRY(wf_check_shape(&desc->x));
    if (desc->axis < 0 || desc->axis >= desc->x.rank)
        return WF_FAIL(WF_ERROR_ARGUMENT, "axis %d is out of range for x, which has rank %d",
                       desc->axis, desc->x.rank);
    const wf_view out = view_of(&desc->out), total = view_of(&desc->total);
    const wf_view carry = {.data = desc->carry};
    const element result = element_of(p->recipe.out_type, false, 1);
    start(job, desc->op, flags | desc->flags);
    job->name = "scan";
    p->is_scan = true;
    p->exclusive = desc->exclusive;
    p->write_total = is_given(&total);

    WF_TRY(plan_frame(job, &f, &desc->x, WF_AXIS(desc->axis), &desc->segments, 1, 1));
    WF_TRY(plan_view(job, WF_SLOT_X, &desc->x, &f.in, element_of(p->recipe.type, false, 1)));
    WF_TRY(plan_view(job, WF_SLOT_OUT, &out, &f.in, result));
    if (p->write_total)
        WF_TRY(plan_view(job, WF_SLOT_TOTAL, &total, &f.out, result));
    if (desc->carry)
        WF_TRY(plan_view(job, WF_SLOT_CARRY, &carry, &f.out,
                         (element){WF_TYPE_DEFAULT, sizeof(wf_accumulator), sizeof(int64_t)}));
    WF_TRY(plan_initial(p, desc->initial, total.data));
    wf_layout_simplify(p);
    return wf_check_overlap(job);
}
