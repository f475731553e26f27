/* A case as text, so that a failure can be run again by itself. */
#include "tests/harness/case.h"
#include <inttypes.h>

static const char *const calls[] = {"reduce", "scan", "accumulate"};
static const char *const ops[] = {
    "sum",    "asum",    "sumsq", "dot", "dotc",          "nrm2",   "mean",   "var",
    "std",    "prod",    "min",   "max", "maxabs",        "argmin", "argmax", "bit_and",
    "bit_or", "bit_xor", "any",   "all", "count_nonzero", "cov",    "count"};
static const char *const maps[] = {"none",     "abs",          "square",         "product",
                                   "abs_diff", "squared_diff", "squared_length", "squared_distance",
                                   "length",   "distance"};
static const char *const types[] = {"default", "f32",  "f64", "i32", "i64", "u32", "u64", "u8",
                                    "cf32",    "cf64", "i8",  "i16", "u16", "f16", "bf16"};
static const char *const layouts[] = {"contiguous", "fortran",   "halo",      "field",
                                      "reversed",   "scrambled", "broadcast", "same_row"};
static const char *const cuts[] = {"none", "even", "ragged", "skewed"};
static const char *const key_orders[] = {"none", "random", "runs", "sorted", "skewed"};
static const char *const starts[] = {"none", "value", "own_output"};
static const char *const weightings[] = {"positive",   "equal",  "small",  "signed",
                                         "full_range", "cancel", "special"};
static const char *const patterns[] = {"uniform", "small",    "spread",  "full_range", "subnormal",
                                       "huge",    "cancel",   "residue", "tie",        "near_tie",
                                       "seesaw",  "powers",   "offset",  "two_values", "ramp",
                                       "spike",   "balanced", "zeros",   "special",    "steered"};

_Static_assert(COUNT(calls) == CALLS && COUNT(ops) == OPS && COUNT(maps) == MAPS &&
                   COUNT(types) == LAST_TYPE + 1 && COUNT(key_orders) == KEY_ORDERS &&
                   COUNT(layouts) == LAYOUTS && COUNT(cuts) == CUTS && COUNT(starts) == STARTS &&
                   COUNT(patterns) == PATTERNS && COUNT(weightings) == WEIGHTINGS,
               "every value has a name");

/* clang-format off */
#define NUMBER(name) {#name, offsetof(test_case, name), NULL, 0}
#define NAMED(name, names) {#name, offsetof(test_case, name), names, COUNT(names)}
/* clang-format on */

/* Every field that is as wide as an int. */
static const struct field {
    const char *name;
    size_t offset;
    const char *const *values;
    int value_count;
} fields[] = {
    NAMED(call, calls),
    NAMED(op, ops),
    NAMED(map, maps),
    NAMED(type, types),
    NAMED(y_type, types),
    NUMBER(wide),
    NAMED(narrow, types),
    NUMBER(flags),
    NUMBER(ddof),
    NUMBER(components),
    NUMBER(separate),
    NUMBER(axes),
    NAMED(x_layout, layouts),
    NAMED(y_layout, layouts),
    NAMED(mask_layout, layouts),
    NAMED(out_layout, layouts),
    NUMBER(misalign),
    NAMED(mask_type, types),
    NAMED(cut, cuts),
    NUMBER(segment_length),
    NAMED(offset_type, types),
    NAMED(start, starts),
    NAMED(keys, key_orders),
    NUMBER(bins),
    NUMBER(first_key),
    NAMED(key_type, types),
    NAMED(key_layout, layouts),
    NAMED(weight_type, types),
    NAMED(weight_layout, layouts),
    NAMED(weighting, weightings),
    NUMBER(exclusive),
    NUMBER(in_place),
    NUMBER(total),
    NUMBER(carry),
    NUMBER(batch),
    NAMED(pattern, patterns),
};

const char *op_name(wf_op op)
{
    return ops[op];
}

void case_format(const test_case *c, char text[CASE_TEXT])
{
    char *at = text;
    const char *end = text + CASE_TEXT;
    for (const struct field *f = fields; f < fields + COUNT(fields); f++) {
        int value;
        memcpy(&value, (const char *)c + f->offset, sizeof value);
        if (value && f->values)
            at += snprintf(at, (size_t)(end - at), "%s=%s ", f->name, f->values[value]);
        else if (value)
            at += snprintf(at, (size_t)(end - at), "%s=%d ", f->name, value);
    }
    for (int k = 0; k < c->rank; k++)
        at += snprintf(at, (size_t)(end - at), "%s%zu", k ? "x" : "shape=", c->shape[k]);
    snprintf(at, (size_t)(end - at), " seed=%" PRIu64, c->seed);
}

static bool parse_field(test_case *c, const struct field *f, const char *text)
{
    char *end;
    int value = (int)strtol(text, &end, 10);
    bool known = !f->value_count && !*end && value >= 0;
    for (int k = 0; k < f->value_count && !known; k++) {
        known = !strcmp(text, f->values[k]);
        value = k;
    }
    memcpy((char *)c + f->offset, &value, sizeof value);
    return known;
}

static bool parse_word(test_case *c, const char *name, char *value)
{
    if (!strcmp(name, "seed")) {
        c->seed = strtoull(value, &value, 10);
        return !*value;
    }
    if (!strcmp(name, "shape")) {
        for (c->rank = 0; *value && c->rank < WF_MAX_RANK; value += *value == 'x')
            c->shape[c->rank++] = strtoull(value, &value, 10);
        return !*value;
    }
    for (const struct field *f = fields; f < fields + COUNT(fields); f++)
        if (!strcmp(name, f->name))
            return parse_field(c, f, value);
    return false;
}

/* Words that contradict each other would make the harness itself fail. */
static bool is_consistent(const test_case *c)
{
    const bool one_axis = c->axes ? !(c->axes & (c->axes - 1)) : c->rank == 1;
    const bool scan = c->call == CALL_SCAN;
    if (!c->rank || c->axes >> c->rank || ((scan || c->cut) && !one_axis))
        return false;
    if (c->keys &&
        !(case_takes_keys(c) && c->bins && is_integer(case_key_type(c)) &&
          (uint64_t)c->first_key + (uint64_t)c->bins - 1 <= greatest_integer(case_key_type(c))))
        return false;
    if (c->batch && (!case_leads_batches(c) || c->batch >= MOST_IN_BATCH))
        return false;
    if (!scan && (c->exclusive || c->in_place || c->total || c->carry))
        return false;
    if (scan && c->start == START_OWN_OUTPUT && !c->total)
        return false;
    if ((c->narrow && (c->wide || !case_can_narrow(c, c->narrow))) ||
        (c->in_place && case_out_type(c) != c->type))
        return false;
    return (!c->start || case_takes_initial(c)) && (!c->wide || case_can_widen(c)) &&
           (!c->separate || case_components(c) <= WF_MAX_ARRAYS);
}

bool case_parse(test_case *c, const char *text)
{
    char name[32], value[128];
    int used;
    *c = (test_case){0};
    for (; sscanf(text, " %31[a-z_]=%127s %n", name, value, &used) == 2; text += used)
        if (!parse_word(c, name, value))
            return false;
    return !*text && c->type && case_is_supported(c) && is_consistent(c);
}
