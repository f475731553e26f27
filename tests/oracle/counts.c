/* Counts of positions, and any and all, for every type. */
#include "tests/oracle/line.h"

static bool is_nonzero(const line *l, size_t i)
{
    if (is_integer(l->c->type))
        return load_integer(element_before(l->t, ROLE_X, l->index, i), l->c->type);
    return line_read(l, ROLE_X, i, 0) != 0;
}

void solve_count(const line *l)
{
    const wf_op op = l->c->op;
    uint64_t kept = 0, counted = 0;
    for (size_t i = l->span.begin; i < l->span.end; i++) {
        if (line_keeps(l, i)) {
            kept++;
            counted += op == WF_COUNT || is_nonzero(l, i);
        }
    }
    store_integer(line_result(l), l->out,
                  op == WF_ANY   ? counted > 0
                  : op == WF_ALL ? counted == kept
                                 : counted);
}
