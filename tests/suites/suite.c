#include "tests/suites/suite.h"
#include "tests/oracle/oracle.h"
#include <regex.h>

static char message[1024];

const test_case kernel_kinds[] = {
    {.op = WF_SUM, .type = WF_F32},
    {.op = WF_SUM, .type = WF_F64},
    {.op = WF_DOT, .type = WF_F64},
    {.op = WF_ARGMAX, .type = WF_F32},
    {.op = WF_VAR, .type = WF_F64},
    {.op = WF_SUM, .type = WF_U8},
    {.op = WF_PROD, .type = WF_F64},
    {.op = WF_VAR, .type = WF_F64, .weight_type = WF_F64},
    {.op = WF_NRM2, .type = WF_F32},
    {.op = WF_MIN, .type = WF_F64},
    {.op = WF_DOT, .type = WF_I32},
    {.op = WF_DOTC, .type = WF_CF64},
    {.op = WF_DOT, .type = WF_F32},
    {.op = WF_ASUM, .type = WF_F64},
    {.op = WF_SUMSQ, .type = WF_F64},
    {.op = WF_STD, .type = WF_F32},
    {.op = WF_PROD, .type = WF_F32},
    {.op = WF_MAXABS, .type = WF_F32},
    {.op = WF_ARGMIN, .type = WF_F64},
    {.op = WF_ARGMAX, .type = WF_U8},
    {.op = WF_MAX, .type = WF_I64},
    {.op = WF_BIT_XOR, .type = WF_U32},
    {.op = WF_MEAN, .type = WF_CF32},
    {.op = WF_MAXABS, .type = WF_CF64},
    {.op = WF_MEAN, .type = WF_F32, .weight_type = WF_F64},
    {.op = WF_COV, .type = WF_F32},
    {.op = WF_SUM, .type = WF_F16},
    {.op = WF_NRM2, .type = WF_BF16},
    {.op = WF_SUM, .type = WF_I16},
    {.op = WF_MEAN, .type = WF_I64},
};
const size_t kernel_kind_count = COUNT(kernel_kinds);

size_t boundary_lengths(size_t most, size_t lengths[static MOST_BOUNDARY_LENGTHS])
{
    size_t count = 0;
    for (size_t n = 0; n < by_tier(3, 70); n++)
        lengths[count++] = n;
    for (size_t power = by_tier(32, 128); power <= most; power *= by_tier(8, 2)) {
        lengths[count++] = power - 1;
        lengths[count++] = power;
        lengths[count++] = power + 1;
        if (current_tier != TIER_QUICK && power < most / 4)
            lengths[count++] = 3 * power - 2;
    }
    return count;
}

test_case flat_case(test_case c, size_t n)
{
    c.rank = 1;
    c.shape[0] = n;
    return c;
}

void check_run(const char *problem, const char *file, int line)
{
    if (problem)
        _ck_assert_failed(file, line, problem, NULL);
}

static void check_and_destroy(trial *t)
{
    /* A visit to a GPU costs more than most cases do, so its targets mostly take turns. */
    const bool every = !on_cuda() || t->c.seed % by_tier(64, 16) == 0;
    const char *problem = run_trial_on_set(t, targets, every);
    trial_destroy(t);
    CHECK_RUN(problem);
}

void check_case(const test_case *c)
{
    check_and_destroy(trial_create(c));
}

static void copy_in(trial *t, role which, const void *values)
{
    const operand *o = &t->operand[which];
    const size_t components = which < ROLE_MASK ? case_components_of(&t->c, o->type) : 1;
    if (values && o->before)
        memcpy(o->before + o->origin, values,
               case_elements(&t->c) * components * type_size(real_type(o->type)));
}

void check_literal(test_case c, const void *x, const void *y, const void *expected)
{
    check_operands(c, (literal){.x = x, .y = y}, expected);
}

void check_operands(test_case c, literal given, const void *expected)
{
    trial *t = trial_lay_out(&c);
    const operand *out = &t->operand[c.call == CALL_SCAN ? prefix_role(t) : ROLE_RESULTS];
    const size_t outputs = c.call == CALL_SCAN ? case_elements(&c) : t->lines;
    copy_in(t, ROLE_X, given.x);
    copy_in(t, ROLE_Y, given.y);
    copy_in(t, ROLE_WEIGHTS, given.weights);
    copy_in(t, ROLE_MASK, given.mask);
    copy_in(t, ROLE_KEYS, given.keys);
    oracle_solve(t);
    if (expected &&
        memcmp(out->after + out->origin, expected, outputs * type_size(out->type)) != 0) {
        case_format(&c, message);
        trial_destroy(t);
        ck_abort_msg("the oracle does not give the known answer for %s", message);
    }
    check_and_destroy(t);
}

bool text_matches(const char *text, const char *expression)
{
    regex_t compiled;
    ck_assert_int_eq(regcomp(&compiled, expression, REG_EXTENDED | REG_ICASE | REG_NOSUB), 0);
    const bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

const char *error_mismatch(wf_status got, wf_status want, const char *cause)
{
    if (got == want && text_matches(wf_last_error(), cause))
        return NULL;
    snprintf(message, sizeof message, "wanted status %d and /%s/, got %d and \"%s\"", (int)want,
             cause, (int)got, got ? wf_last_error() : "");
    return message;
}

const char *bits_mismatch(double got, double want)
{
    if (load_integer(&got, WF_F64) == load_integer(&want, WF_F64))
        return NULL;
    snprintf(message, sizeof message, "wanted %a, got %a", want, got);
    return message;
}

void reseal(unsigned char *saved, size_t bytes)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (size_t k = 0; k < bytes - sizeof hash; k++)
        hash = (hash ^ saved[k]) * UINT64_C(0x100000001b3);
    store_integer(saved + bytes - sizeof hash, WF_U64, hash);
}

wf_info info_of(wf_context *ctx)
{
    wf_info info = {.size = sizeof info};
    CHECK_OK(wf_get_info(ctx, &info));
    return info;
}

bool took_exact_pass(target *on)
{
    int took = -1;
    CHECK_OK(wf_took_exact_pass(on->ctx, &took));
    ck_assert(took == 0 || took == 1);
    return took;
}
