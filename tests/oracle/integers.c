/* Integer reductions and scans, in 64-bit arithmetic that wraps. */
#include "tests/oracle/line.h"

static bool less(wf_type type, uint64_t a, uint64_t b)
{
    return is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t distance(wf_type type, uint64_t a, uint64_t b)
{
    return less(type, a, b) ? b - a : a - b;
}

static uint64_t mapped(const line *l, size_t i)
{
    const wf_type type = l->c->type;
    const uint64_t x = load_integer(element_before(l->t, ROLE_X, l->index, i), type);
    const uint64_t y =
        case_takes_y(l->c) ? load_integer(element_before(l->t, ROLE_Y, l->index, i), type) : 0;
    switch (l->c->op == WF_DOT || l->c->op == WF_DOTC ? WF_MAP_PRODUCT : l->c->map) {
    case WF_MAP_ABS:
    case WF_MAP_ABS_DIFF:
        return distance(type, x, y);
    case WF_MAP_SQUARE:
    case WF_MAP_SQUARED_DIFF:
        return distance(type, x, y) * distance(type, x, y);
    case WF_MAP_PRODUCT:
        return x * y;
    default:
        return x;
    }
}

static uint64_t identity(const test_case *c)
{
    switch (c->op) {
    case WF_PROD:
        return 1;
    case WF_MIN:
    case WF_ARGMIN:
        return greatest_integer(c->type);
    case WF_MAX:
    case WF_ARGMAX:
        return least_integer(c->type);
    case WF_BIT_AND:
        return UINT64_MAX;
    default:
        return 0;
    }
}

static uint64_t combine(const test_case *c, uint64_t state, uint64_t x)
{
    switch (c->op) {
    case WF_PROD:
        return state * x;
    case WF_MIN:
    case WF_ARGMIN:
        return less(c->type, x, state) ? x : state;
    case WF_MAX:
    case WF_ARGMAX:
        return less(c->type, state, x) ? x : state;
    case WF_BIT_AND:
        return state & x;
    case WF_BIT_OR:
        return state | x;
    case WF_BIT_XOR:
        return state ^ x;
    default:
        return state + x;
    }
}

void solve_integers(const line *l)
{
    const test_case *c = l->c;
    uint64_t state = l->initial ? load_integer(l->initial, l->out) : identity(c);
    int64_t where = -1;
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        const uint64_t before = state;
        if (line_keeps(l, i)) {
            state = combine(c, state, mapped(l, i));
            where = where < 0 || state != before ? (int64_t)i : where;
        }
        if (line_prefix(l, i))
            store_integer(line_prefix(l, i), l->out, c->exclusive ? before : state);
    }
    if (c->op == WF_ARGMIN || c->op == WF_ARGMAX)
        state = (uint64_t)where;
    if (line_result(l))
        store_integer(line_result(l), l->out, state);
}
