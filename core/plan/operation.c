#include "core/plan/operation.h"

#include "core/base/error.h"
#include "core/plan/types.h"

enum {
    FLOATS = 1,
    INTEGERS = 2,
    COMPLEXES = 4,
    REALS = FLOATS | INTEGERS,
    ALL_TYPES = REALS | COMPLEXES
};

#define MAP(name) (1u << WF_MAP_##name)
enum {
    VALUE_MAPS = MAP(NONE) | MAP(ABS) | MAP(ABS_DIFF),
    ROOT_MAPS = MAP(LENGTH) | MAP(DISTANCE),
    VECTOR_MAPS = ROOT_MAPS | MAP(SQUARED_LENGTH) | MAP(SQUARED_DISTANCE),
    SCALAR_MAPS = VALUE_MAPS | MAP(SQUARE) | MAP(PRODUCT) | MAP(SQUARED_DIFF),
    ALL_MAPS = SCALAR_MAPS | VECTOR_MAPS,
    SUM_MAPS = ALL_MAPS & ~ROOT_MAPS,
    DIFFERENCE_MAPS = MAP(ABS_DIFF) | MAP(SQUARED_DIFF) | MAP(SQUARED_DISTANCE) | MAP(DISTANCE)
};

/* `state` is that of floating-point data. `term` is used if the map gives a plain value. */
typedef struct operation {
    const char *name;
    unsigned types, maps;
    wf_state state;
    wf_term term;
    wf_finish finish;
    wf_combine combine;
    wf_type result; /* if it does not follow from the element's type */
    bool takes_initial, takes_weights, absolute, minimum;
} operation;

/* clang-format off */
static const operation operations[] = {
    [WF_SUM] = {"sum", ALL_TYPES, SUM_MAPS, WF_STATE_SUM, .takes_initial = true},
    [WF_ASUM] = {"asum", FLOATS, SUM_MAPS, WF_STATE_SUM, .takes_initial = true, .absolute = true},
    [WF_SUMSQ] = {"sumsq", FLOATS | COMPLEXES, VALUE_MAPS | ROOT_MAPS, WF_STATE_SUM,
                  WF_TERM_SQUARE, .takes_initial = true},
    [WF_DOT] = {"dot", ALL_TYPES, MAP(NONE), WF_STATE_SUM, WF_TERM_PRODUCT, .takes_initial = true},
    [WF_DOTC] = {"dotc", ALL_TYPES, MAP(NONE), WF_STATE_SUM, WF_TERM_PRODUCT,
                 .takes_initial = true},
    [WF_NRM2] = {"nrm2", FLOATS | COMPLEXES, VALUE_MAPS | ROOT_MAPS, WF_STATE_SUM, WF_TERM_SQUARE,
                 .finish = WF_FINISH_ROOT},
    [WF_MEAN] = {"mean", ALL_TYPES, SUM_MAPS, WF_STATE_SUM, .finish = WF_FINISH_MEAN,
                 .takes_weights = true},
    [WF_VAR] = {"var", ALL_TYPES, VALUE_MAPS, WF_STATE_MOMENTS, .finish = WF_FINISH_VARIANCE,
                .takes_weights = true},
    [WF_STD] = {"std", ALL_TYPES, VALUE_MAPS, WF_STATE_MOMENTS, .finish = WF_FINISH_DEVIATION,
                .takes_weights = true},
    [WF_PROD] = {"prod", FLOATS | INTEGERS, VALUE_MAPS, WF_STATE_PRODUCT,
                 .combine = WF_COMBINE_MULTIPLY, .takes_initial = true},
    [WF_MIN] = {"min", ALL_TYPES, ALL_MAPS, WF_STATE_EXTREME, .takes_initial = true,
                .minimum = true},
    [WF_MAX] = {"max", ALL_TYPES, ALL_MAPS, WF_STATE_EXTREME, .takes_initial = true},
    [WF_MAXABS] = {"maxabs", FLOATS | COMPLEXES, ALL_MAPS, WF_STATE_EXTREME, .takes_initial = true,
                   .absolute = true},
    [WF_ARGMIN] = {"argmin", ALL_TYPES, ALL_MAPS, WF_STATE_EXTREME, .finish = WF_FINISH_INDEX,
                   .result = WF_I64, .minimum = true},
    [WF_ARGMAX] = {"argmax", ALL_TYPES, ALL_MAPS, WF_STATE_EXTREME, .finish = WF_FINISH_INDEX,
                   .result = WF_I64},
    [WF_BIT_AND] = {"bit_and", INTEGERS, MAP(NONE), WF_STATE_INTEGER, .combine = WF_COMBINE_AND,
                    .takes_initial = true},
    [WF_BIT_OR] = {"bit_or", INTEGERS, MAP(NONE), WF_STATE_INTEGER, .combine = WF_COMBINE_OR,
                   .takes_initial = true},
    [WF_BIT_XOR] = {"bit_xor", INTEGERS, MAP(NONE), WF_STATE_INTEGER, .combine = WF_COMBINE_XOR,
                    .takes_initial = true},
    [WF_ANY] = {"any", REALS, MAP(NONE), WF_STATE_INTEGER, WF_TERM_NONZERO,
                WF_FINISH_IS_NONZERO, .result = WF_I32},
    [WF_ALL] = {"all", REALS, MAP(NONE), WF_STATE_INTEGER, WF_TERM_ZERO, WF_FINISH_IS_ZERO,
                .result = WF_I32},
    [WF_COUNT_NONZERO] = {"count_nonzero", REALS, MAP(NONE), WF_STATE_INTEGER, WF_TERM_NONZERO,
                          .result = WF_I64},
    [WF_COV] = {"cov", REALS, MAP(NONE), WF_STATE_STATISTIC, WF_TERM_PRODUCT, WF_FINISH_VARIANCE,
                .takes_weights = true},
    [WF_COUNT] = {"count", ALL_TYPES, ALL_MAPS, WF_STATE_INTEGER, WF_TERM_ONE, .result = WF_I64,
                  .takes_initial = true, .takes_weights = true},
};

static const struct {
    const char *name;
    wf_term term;
} maps[] = {
    [WF_MAP_NONE] = {"WF_MAP_NONE", WF_TERM_VALUE},
    [WF_MAP_ABS] = {"WF_MAP_ABS", WF_TERM_VALUE},
    [WF_MAP_SQUARE] = {"WF_MAP_SQUARE", WF_TERM_SQUARE},
    [WF_MAP_PRODUCT] = {"WF_MAP_PRODUCT", WF_TERM_PRODUCT},
    [WF_MAP_ABS_DIFF] = {"WF_MAP_ABS_DIFF", WF_TERM_VALUE},
    [WF_MAP_SQUARED_DIFF] = {"WF_MAP_SQUARED_DIFF", WF_TERM_SQUARE},
    [WF_MAP_SQUARED_LENGTH] = {"WF_MAP_SQUARED_LENGTH", WF_TERM_SQUARE},
    [WF_MAP_SQUARED_DISTANCE] = {"WF_MAP_SQUARED_DISTANCE", WF_TERM_SQUARE},
    [WF_MAP_LENGTH] = {"WF_MAP_LENGTH", WF_TERM_SQUARE},
    [WF_MAP_DISTANCE] = {"WF_MAP_DISTANCE", WF_TERM_SQUARE},
};
/* clang-format on */

#define IN_TABLE(table, index) ((unsigned)(index) < sizeof(table) / sizeof *(table))

const char *wf_op_name(wf_op op)
{
    return IN_TABLE(operations, op) ? operations[op].name : "an unknown operation";
}

static unsigned class_of(wf_type type)
{
    return wf_is_float(type) ? FLOATS : wf_is_integer(type) ? INTEGERS : COMPLEXES;
}

static wf_status check_operation(wf_op op, wf_type type)
{
    if (!IN_TABLE(operations, op))
        return WF_FAIL(WF_ERROR_ARGUMENT, "unknown operation %d", (int)op);
    if (!type)
        return WF_FAIL(WF_ERROR_ARGUMENT, "x has no type");
    if (!wf_facts_of(type).name)
        return WF_FAIL(WF_ERROR_ARGUMENT, "x has the unknown type %d", (int)type);
    if (!(operations[op].types & class_of(type)))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the type %s has no operation %s", wf_type_name(type),
                       operations[op].name);
    return WF_OK;
}

/* A complex number is a vector of two components wherever a real result is made of it. */
static wf_map map_of_complex(const operation *op, wf_map map)
{
    if (map == WF_MAP_ABS || (map == WF_MAP_NONE && (op->absolute || op->term == WF_TERM_SQUARE)))
        return WF_MAP_LENGTH;
    if (map == WF_MAP_ABS_DIFF)
        return WF_MAP_DISTANCE;
    return map == WF_MAP_SQUARED_DIFF ? WF_MAP_SQUARED_DISTANCE : map;
}

/* Whether an operation's result is a float whatever its data. */
static bool is_statistical(const operation *op)
{
    return op->takes_weights && op->state != WF_STATE_INTEGER;
}

static unsigned maps_taken(wf_op op, unsigned class)
{
    const operation *o = &operations[op];
    if (op == WF_COUNT)
        return ALL_MAPS;
    if (class == INTEGERS)
        return op == WF_SUM ? SCALAR_MAPS : MAP(NONE);
    if (class == COMPLEXES)
        return o->state == WF_STATE_EXTREME   ? VECTOR_MAPS
               : o->state == WF_STATE_MOMENTS ? MAP(NONE)
                                              : o->maps & ~MAP(SQUARE);
    return o->maps;
}

static wf_type natural_result(const operation *op, const wf_recipe *r)
{
    if (op->result)
        return op->result;
    if (wf_is_float(r->type))
        return wf_complex_if(r->complex_result, r->type);
    return r->state == WF_STATE_INTEGER && op->state != WF_STATE_INTEGER ? wf_facts_of(r->type).wide
                                                                         : r->stored[WF_STORED_X];
}

wf_status wf_plain_recipe(wf_recipe *r, wf_op which, wf_type type, unsigned flags)
{
    WF_TRY(check_operation(which, type));
    const operation *op = &operations[which];
    const bool integer = class_of(type) == INTEGERS && !is_statistical(op);
    const bool extreme = op->state == WF_STATE_EXTREME;
    *r = (wf_recipe){.state = integer && !extreme ? WF_STATE_INTEGER : op->state,
                     .term = op->term,
                     .finish = op->finish,
                     .combine = extreme ? WF_COMBINE_MAX : op->combine,
                     .type = wf_facts_of(type).compute,
                     .stored = {wf_facts_of(type).real},
                     .components = 1,
                     .minimum = op->minimum,
                     .zero_when_empty = extreme && op->absolute,
                     .skip_nan = flags & WF_SKIP_NAN};
    return WF_OK;
}

static wf_status check_options(const wf_reduce_desc *desc, bool is_vector)
{
    const operation *op = &operations[desc->op];
    if (desc->initial && !op->takes_initial)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "%s takes no initial value", op->name);
    if (wf_is_given(&desc->weights) && !op->takes_weights)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "%s takes no weights; a weighted sum is a dot",
                       op->name);
    if (desc->ddof && (!op->takes_weights || desc->op == WF_MEAN))
        return WF_FAIL(WF_ERROR_ARGUMENT, "%s takes no ddof", op->name);
    /* No count comes near this, so a greater ddof is as good. A sum of weights can pass it. */
    if (desc->ddof > INT64_MAX && wf_is_given(&desc->weights))
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "ddof, %zu, overflows: with weights it must be below 2^63", desc->ddof);
    if ((desc->components > 1 || desc->x_rest || desc->y_rest) && !is_vector)
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "components need a real type and a length or distance map");
    if (desc->components > INT32_MAX)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the number of components, %zu, overflows",
                       desc->components);
    if ((desc->x_rest || desc->y_rest) && desc->components > WF_MAX_ARRAYS)
        return WF_FAIL(WF_ERROR_ARGUMENT, "%zu components cannot lie in separate arrays; %d can",
                       desc->components, WF_MAX_ARRAYS);
    return WF_OK;
}

/* Gives each sum of core/problem/terms.h that a statistic has its number. */
static void number_sums(wf_recipe *r)
{
    const bool mean = r->finish == WF_FINISH_MEAN;
    r->state = WF_STATE_STATISTIC;
    r->sums = mean ? 1 : WF_PRODUCT_SUM + 1;
    if (!mean && r->term != WF_TERM_VALUE)
        r->second_sum = r->sums++;
    if (r->weighted)
        r->weight_sum = r->sums++;
    if (r->weighted && (!mean || r->term != WF_TERM_VALUE) && r->type == WF_F64)
        r->outlier_sum = r->sums++;
}

static wf_status apply_map(wf_recipe *r, const wf_reduce_desc *desc, wf_type type)
{
    const operation *op = &operations[desc->op];
    const bool is_complex = class_of(type) == COMPLEXES;
    const wf_map map = is_complex ? map_of_complex(op, desc->map) : desc->map;
    const unsigned map_bit = 1u << map;
    if (!(maps_taken(desc->op, class_of(type)) & map_bit))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "%s of the type %s does not take the map %s", op->name,
                       wf_type_name(type), maps[desc->map].name);
    WF_TRY(check_options(desc, map_bit & VECTOR_MAPS && !is_complex));
    r->components = is_complex ? 2 : wf_imax((int64_t)desc->components, 1);
    if (r->term == WF_TERM_ONE)
        return WF_OK;
    if (r->term == WF_TERM_VALUE)
        r->term = maps[map].term;
    r->difference = map_bit & DIFFERENCE_MAPS;
    r->absolute =
        (op->absolute || map_bit & (MAP(ABS) | MAP(ABS_DIFF))) && r->term != WF_TERM_SQUARE;
    r->complex_result = is_complex && !(map_bit & VECTOR_MAPS);
    r->conjugate = is_complex && desc->op == WF_DOTC;
    if (r->state == WF_STATE_EXTREME && map_bit & VECTOR_MAPS) {
        r->term = WF_TERM_LENGTH;
        if (map_bit & ROOT_MAPS && r->finish == WF_FINISH_VALUE)
            r->finish = WF_FINISH_ROOT;
    }
    /* The variance of complex data takes its parts as x and y. */
    if (is_complex && r->state == WF_STATE_MOMENTS) {
        r->term = WF_TERM_SQUARE;
        r->components = 1;
        r->complex_result = false;
        r->reads_y = true;
        r->stored[WF_STORED_Y] = r->stored[WF_STORED_X];
    }
    return WF_OK;
}

wf_status wf_recipe_of_reduction(wf_recipe *r, const wf_reduce_desc *desc, unsigned flags)
{
    const wf_type type = wf_shape_giver(desc).type;
    WF_TRY(wf_plain_recipe(r, desc->op, type, flags));
    if (!IN_TABLE(maps, desc->map))
        return WF_FAIL(WF_ERROR_ARGUMENT, "unknown map %d", (int)desc->map);
    const operation *op = &operations[desc->op];
    r->reads_y = desc->op == WF_COUNT
                     ? wf_is_given(&desc->y)
                     : op->term == WF_TERM_PRODUCT ||
                           (DIFFERENCE_MAPS | MAP(PRODUCT)) & op->maps & 1u << desc->map;
    if (r->reads_y)
        WF_TRY(wf_take_y_type(r, type, desc->y.type, desc->op == WF_COV || desc->op == WF_COUNT));
    if (r->lone[0])
        WF_TRY(check_operation(desc->op, desc->y.type));
    WF_TRY(apply_map(r, desc, r->lone[0] ? desc->y.type : type));
    if (wf_counts_keys(desc))
        r->term = WF_TERM_ONE;
    if (wf_is_given(&desc->weights))
        WF_TRY(wf_take_weights_type(r, desc->weights.type));
    const wf_type given = wf_settle_types(r, is_statistical(op));
    r->ddof = wf_ddof_of(desc);
    /* A float is zero if its magnitude's bits are. */
    r->absolute |= r->state == WF_STATE_INTEGER && r->term != WF_TERM_ONE && wf_is_float(r->type);
    if (is_statistical(op) && (r->weighted || r->state == WF_STATE_STATISTIC || wf_has_pieces(r) ||
                               (r->state == WF_STATE_MOMENTS && r->term != WF_TERM_VALUE)))
        number_sums(r);
    WF_TRY(wf_choose_result(r, desc->out.type,
                            is_statistical(op) ? wf_complex_if(r->complex_result, given)
                                               : natural_result(op, r)));
    r->fast = r->state == WF_STATE_SUM && r->finish != WF_FINISH_ROOT &&
              wf_allows_fast(flags, r->type, r->out_type);
    return WF_OK;
}
