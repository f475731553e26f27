/* A case as text, so that a failure can be run again by itself. */
#include "tests/harness/case.h"
#include <inttypes.h>

#define NAMES(...)                                                                                 \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static const char *const calls[] = NAMES("reduce", "scan", "accumulate");
static const char *const ops[] =
    NAMES("sum", "asum", "sumsq", "dot", "dotc", "nrm2", "mean", "var", "std", "prod", "min", "max",
          "maxabs", "argmin", "argmax", "bit_and", "bit_or", "bit_xor", "any", "all", "count");
static const char *const maps[] =
    NAMES("none", "abs", "square", "product", "abs_diff", "squared_diff", "squared_length",
          "squared_distance", "length", "distance");
static const char *const types[] =
    NAMES("default", "f32", "f64", "i32", "i64", "u32", "u64", "u8", "cf32", "cf64");
static const char *const layouts[] = NAMES("contiguous", "fortran", "halo", "field", "reversed",
                                           "scrambled", "broadcast", "same_row");
static const char *const cuts[] = NAMES("none", "even", "ragged", "skewed");
static const char *const starts[] = NAMES("none", "value", "own_output");
static const char *const patterns[] =
    NAMES("uniform", "small", "spread", "full_range", "subnormal", "huge", "cancel", "residue",
          "tie", "near_tie", "seesaw", "powers", "offset", "two_values", "ramp", "spike",
          "balanced", "zeros", "special");

/* clang-format off */
#define FIELD(name, names) {#name, offsetof(test_case, name), names}
/* clang-format on */

/* Every field that is as wide as an int. */
static const struct field {
    const char *name;
    size_t offset;
    const char *const *values;
} fields[] = {
    FIELD(call, calls),
    FIELD(op, ops),
    FIELD(map, maps),
    FIELD(type, types),
    FIELD(wide, NULL),
    FIELD(flags, NULL),
    FIELD(ddof, NULL),
    FIELD(components, NULL),
    FIELD(separate, NULL),
    FIELD(axes, NULL),
    FIELD(x_layout, layouts),
    FIELD(y_layout, layouts),
    FIELD(mask_layout, layouts),
    FIELD(out_layout, layouts),
    FIELD(misalign, NULL),
    FIELD(mask_type, types),
    FIELD(cut, cuts),
    FIELD(segment_length, NULL),
    FIELD(offset_type, types),
    FIELD(start, starts),
    FIELD(exclusive, NULL),
    FIELD(in_place, NULL),
    FIELD(total, NULL),
    FIELD(carry, NULL),
    FIELD(pattern, patterns),
};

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
    bool known = !f->values && !*end;
    for (int k = 0; f->values && f->values[k] && !known; k++) {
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

bool case_parse(test_case *c, const char *text)
{
    char name[32], value[128];
    int used;
    *c = (test_case){0};
    for (; sscanf(text, " %31[a-z_]=%127s %n", name, value, &used) == 2; text += used)
        if (!parse_word(c, name, value))
            return false;
    return !*text && c->type && case_is_supported(c);
}
