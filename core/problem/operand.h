/* The table of operands: the arrays that a problem may have. */
#ifndef WF_CORE_PROBLEM_OPERAND_H
#define WF_CORE_PROBLEM_OPERAND_H

#include "core/base/compiler.h"

#include <warpfold/general.h>

/* What a problem does with an operand. */
typedef enum wf_role {
    WF_ROLE_INPUT,    /* reads an element for each position */
    WF_ROLE_RESULT,   /* writes one for each output, or in a scan for each position */
    WF_ROLE_TOTAL,    /* writes one for each line of a scan */
    WF_ROLE_CARRY,    /* reads and writes one for each line */
    WF_ROLE_PARAMETER /* reads it; it is contiguous, and no dimension steps through it */
} wf_role;

/* ROW(operand, name in messages, role). Inputs come first and parameters last. The components of a
 * vector that lie in separate arrays follow its first. */
/* clang-format off */
#define WF_OPERAND_TABLE(ROW) \
    ROW(X, "x", INPUT) ROW(X1, "x_rest[0]", INPUT) ROW(X2, "x_rest[1]", INPUT) \
    ROW(X3, "x_rest[2]", INPUT) \
    ROW(Y, "y", INPUT) ROW(Y1, "y_rest[0]", INPUT) ROW(Y2, "y_rest[1]", INPUT) \
    ROW(Y3, "y_rest[2]", INPUT) \
    ROW(WEIGHTS, "weights", INPUT) ROW(MASK, "mask", INPUT) ROW(KEYS, "keys", INPUT) \
    ROW(OUT, "out", RESULT) \
    ROW(TOTAL, "total", TOTAL) \
    ROW(CARRY, "carry", CARRY) \
    ROW(OFFSETS, "offsets", PARAMETER) \
    ROW(INITIAL, "initial", PARAMETER)

#define WF_OPERAND_ENUMERATOR(operand, name, role) WF_OPERAND_##operand,
#define WF_OPERAND_NAME(operand, name, role) name,
#define WF_OPERAND_ROLE(operand, name, role) WF_ROLE_##role,
/* clang-format on */

enum {
    WF_OPERAND_TABLE(WF_OPERAND_ENUMERATOR) WF_OPERANDS,
    WF_INPUTS = WF_OPERAND_OUT,
    WF_STRIDED_OPERANDS = WF_OPERAND_OFFSETS,
    WF_OPERAND_CELLS =
        WF_OPERAND_TOTAL, /* a scatter has no totals, and its cells take that place */

    /* Sets of operands have a bit for each. */
    WF_ALL_OPERANDS = (1 << WF_OPERANDS) - 1,
    WF_ALL_STRIDED = (1 << WF_STRIDED_OPERANDS) - 1,

    /* One more stride, which belongs to no array: that of the logical position for argmin and
     * argmax, or of the part of a complex result. It lets dimensions be reordered, reversed and cut
     * freely. */
    WF_INDEX_STRIDE = WF_STRIDED_OPERANDS
};

WF_STATIC_ASSERT(WF_OPERAND_Y - WF_OPERAND_X == WF_MAX_ARRAYS &&
                     WF_OPERAND_WEIGHTS - WF_OPERAND_Y == WF_MAX_ARRAYS,
                 "each array of components is an operand");

static inline wf_role wf_role_of(int operand)
{
    static const wf_role roles[] = {WF_OPERAND_TABLE(WF_OPERAND_ROLE)};
    return roles[operand];
}

/* Runs the statement that follows with `operand` set to each member of a set in turn. */
#define WF_EACH_OPERAND(operand, mask)                                                             \
    for (int operand##_left = (int)(mask), operand;                                                \
         operand##_left && ((operand) = __builtin_ctz(operand##_left), 1);                         \
         operand##_left &= operand##_left - 1)

#endif
