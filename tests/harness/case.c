/* The rules of the general calls, restated from their documentation. */
#include "tests/harness/case.h"

#define BIT(k) (1u << (k))

enum {
    SCALAR_MAPS = BIT(WF_MAP_SQUARED_LENGTH) - 1,
    ROOT_MAPS = BIT(WF_MAP_LENGTH) | BIT(WF_MAP_DISTANCE),
    VECTOR_MAPS = BIT(WF_MAP_SQUARED_LENGTH) | BIT(WF_MAP_SQUARED_DISTANCE) | ROOT_MAPS,
    ALL_MAPS = SCALAR_MAPS | VECTOR_MAPS,
    NO_MAP = BIT(WF_MAP_NONE),
    MODULUS_MAPS = BIT(WF_MAP_ABS) | BIT(WF_MAP_ABS_DIFF),
    LINEAR_MAPS = NO_MAP | MODULUS_MAPS,
    SUM_MAPS = ALL_MAPS & ~ROOT_MAPS,
    COMPLEX_SUM_MAPS = SUM_MAPS & ~MODULUS_MAPS & ~BIT(WF_MAP_SQUARE),
    COMPLEX_REAL_MAPS = VECTOR_MAPS | MODULUS_MAPS | BIT(WF_MAP_SQUARED_DIFF)
};

static const struct rule {
    unsigned floats, integers, complexes; /* the maps that each kind of type takes */
    bool initial, accumulates, scans;
} rules[OPS] = {
    [WF_SUM] = {SUM_MAPS, SCALAR_MAPS, COMPLEX_SUM_MAPS, true, true, true},
    [WF_ASUM] = {SUM_MAPS, 0, 0, true, true, false},
    [WF_SUMSQ] = {LINEAR_MAPS | ROOT_MAPS, 0, LINEAR_MAPS | ROOT_MAPS, true, true, false},
    [WF_DOT] = {NO_MAP, NO_MAP, NO_MAP, true, true, false},
    [WF_DOTC] = {NO_MAP, NO_MAP, NO_MAP, true, true, false},
    [WF_NRM2] = {LINEAR_MAPS | ROOT_MAPS, 0, LINEAR_MAPS | ROOT_MAPS, false, true, false},
    [WF_MEAN] = {SUM_MAPS, NO_MAP, COMPLEX_SUM_MAPS, false, true, false},
    [WF_VAR] = {LINEAR_MAPS, NO_MAP, NO_MAP, false, false, false},
    [WF_STD] = {LINEAR_MAPS, NO_MAP, NO_MAP, false, false, false},
    [WF_PROD] = {LINEAR_MAPS, NO_MAP, 0, true, false, false},
    [WF_MIN] = {ALL_MAPS, NO_MAP, COMPLEX_REAL_MAPS, true, false, true},
    [WF_MAX] = {ALL_MAPS, NO_MAP, COMPLEX_REAL_MAPS, true, false, true},
    [WF_MAXABS] = {ALL_MAPS, 0, COMPLEX_REAL_MAPS | NO_MAP, true, false, false},
    [WF_ARGMIN] = {ALL_MAPS, NO_MAP, COMPLEX_REAL_MAPS, false, false, false},
    [WF_ARGMAX] = {ALL_MAPS, NO_MAP, COMPLEX_REAL_MAPS, false, false, false},
    [WF_BIT_AND] = {0, NO_MAP, 0, true, false, true},
    [WF_BIT_OR] = {0, NO_MAP, 0, true, false, true},
    [WF_BIT_XOR] = {0, NO_MAP, 0, true, false, true},
    [WF_ANY] = {NO_MAP, NO_MAP, 0, false, false, false},
    [WF_ALL] = {NO_MAP, NO_MAP, 0, false, false, false},
    [WF_COUNT_NONZERO] = {NO_MAP, NO_MAP, 0, false, false, false},
    [WF_COV] = {NO_MAP, NO_MAP, 0, false, false, false},
    [WF_COUNT] = {ALL_MAPS, ALL_MAPS, ALL_MAPS, true, false, false},
};

static bool operands_go_together(const test_case *c)
{
    if (c->weight_type && (!case_takes_weights(c) || is_complex(c->weight_type)))
        return false;
    if (!c->y_type)
        return true;
    const bool integers = is_integer(c->type) || is_integer(c->y_type);
    if (!integers || c->y_type == c->type)
        return case_takes_y(c);
    return (c->op == WF_COV || c->op == WF_COUNT) && c->map == WF_MAP_NONE && !case_is_complex(c);
}

bool case_is_supported(const test_case *c)
{
    const struct rule *rule = &rules[c->op];
    const unsigned maps = case_is_complex(c)    ? rule->complexes
                          : is_integer(c->type) ? rule->integers
                                                : rule->floats;
    const bool fits_a_double = c->op == WF_MEAN && type_size(c->type) <= 4;
    if (c->call == CALL_SCAN && (!rule->scans || c->map != WF_MAP_NONE))
        return false;
    if (c->call == CALL_ACCUMULATE &&
        (!rule->accumulates || (is_integer(c->type) && !fits_a_double)))
        return false;
    return maps & BIT(c->map) && operands_go_together(c);
}

int op_sums(wf_op op)
{
    switch (op) {
    case WF_SUM:
    case WF_ASUM:
    case WF_SUMSQ:
    case WF_DOT:
    case WF_DOTC:
    case WF_NRM2:
    case WF_MEAN:
        return 1;
    case WF_VAR:
    case WF_STD:
    case WF_COV:
        return 2;
    case WF_PROD:
    case WF_MIN:
    case WF_MAX:
    case WF_MAXABS:
    case WF_ARGMIN:
    case WF_ARGMAX:
    case WF_BIT_AND:
    case WF_BIT_OR:
    case WF_BIT_XOR:
    case WF_ANY:
    case WF_ALL:
    case WF_COUNT_NONZERO:
    case WF_COUNT:
        break;
    }
    return 0;
}

bool case_adds_squares(const test_case *c)
{
    return c->op == WF_SUMSQ || c->op == WF_NRM2 || c->map == WF_MAP_SQUARE ||
           c->map >= WF_MAP_SQUARED_DIFF;
}

bool map_is_difference(wf_map map)
{
    return map == WF_MAP_ABS_DIFF || map == WF_MAP_SQUARED_DIFF || map == WF_MAP_DISTANCE ||
           map == WF_MAP_SQUARED_DISTANCE;
}

bool case_takes_y(const test_case *c)
{
    return c->op == WF_DOT || c->op == WF_DOTC || c->op == WF_COV || c->map == WF_MAP_PRODUCT ||
           map_is_difference(c->map) || (c->op == WF_COUNT && c->y_type);
}

bool case_takes_weights(const test_case *c)
{
    return c->call == CALL_REDUCE && (c->op == WF_MEAN || case_takes_ddof(c));
}

bool case_takes_ddof(const test_case *c)
{
    return op_sums(c->op) == 2 || c->op == WF_COUNT;
}

bool case_takes_initial(const test_case *c)
{
    return c->call != CALL_ACCUMULATE && rules[c->op].initial;
}

bool case_takes_keys(const test_case *c)
{
    return c->call != CALL_SCAN && !c->cut && (c->op != WF_PROD || is_integer(c->type));
}

bool case_leads_batches(const test_case *c)
{
    return c->call == CALL_REDUCE && c->components <= 1;
}

bool case_takes_vectors(const test_case *c)
{
    return !case_is_complex(c) && (BIT(c->map) & VECTOR_MAPS);
}

/* The type of a result that is an index, a count or a truth; otherwise zero. */
static wf_type fixed_out_type(wf_op op)
{
    if (op == WF_ARGMIN || op == WF_ARGMAX || op == WF_COUNT_NONZERO || op == WF_COUNT)
        return WF_I64;
    return op == WF_ANY || op == WF_ALL ? WF_I32 : WF_TYPE_DEFAULT;
}

bool case_gives_floats(const test_case *c)
{
    return !fixed_out_type(c->op) &&
           (!is_integer(c->type) || c->op == WF_MEAN || op_sums(c->op) == 2);
}

static bool gives_complex(const test_case *c)
{
    return case_is_complex(c) && (c->map == WF_MAP_NONE || c->map == WF_MAP_PRODUCT) &&
           (c->op == WF_SUM || c->op == WF_DOT || c->op == WF_DOTC || c->op == WF_MEAN);
}

wf_type case_compute_type(const test_case *c)
{
    const bool doubles =
        real_type(c->type) == WF_F64 || real_type(c->y_type) == WF_F64 || c->weight_type == WF_F64;
    return doubles || is_integer(c->type) || is_integer(c->y_type) ? WF_F64 : WF_F32;
}

bool case_can_widen(const test_case *c)
{
    if (c->call == CALL_SCAN && is_integer(c->type))
        return c->op == WF_SUM && wide_type(c->type) != c->type;
    return c->call != CALL_ACCUMULATE && case_gives_floats(c) && case_compute_type(c) == WF_F32;
}

bool case_can_narrow(const test_case *c, wf_type to)
{
    if (c->call == CALL_ACCUMULATE || !case_gives_floats(c))
        return false;
    if (is_half(to))
        return to == c->type && !gives_complex(c);
    return to == WF_F32 && case_compute_type(c) == WF_F64;
}

wf_type case_out_type(const test_case *c)
{
    if (fixed_out_type(c->op))
        return fixed_out_type(c->op);
    if (!case_gives_floats(c)) {
        const bool grows = c->call != CALL_SCAN && (op_sums(c->op) || c->op == WF_PROD);
        return grows || c->wide ? wide_type(c->type) : c->type;
    }
    const wf_type real = c->narrow ? c->narrow : c->wide ? WF_F64 : case_compute_type(c);
    return !gives_complex(c) ? real : real == WF_F32 ? WF_CF32 : WF_CF64;
}

size_t case_components_of(const test_case *c, wf_type type)
{
    return is_complex(type) ? 2 : c->components ? (size_t)c->components : 1;
}

size_t case_components(const test_case *c)
{
    return case_components_of(c, is_complex(c->y_type) ? c->y_type : c->type);
}

size_t case_elements(const test_case *c)
{
    size_t n = 1;
    for (int k = 0; k < c->rank; k++)
        n *= c->shape[k];
    return n;
}
