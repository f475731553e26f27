/* The harness itself: the other suites mean little unless it objects to a wrong byte. */
#include "tests/suites/suite.h"

/* Makes a correct call, then flips one bit of an operand. Gives the runner's complaint. */
static const char *complaint_about(const trial *t, role which, ptrdiff_t from_origin)
{
    run r;
    run_begin(&r, t, &targets->target[0]);
    const wf_status status = run_call(&r);
    r.block[which].data[(ptrdiff_t)t->operand[which].origin + from_origin] ^= 1;
    const char *problem = run_end(&r, status);
    return problem ? problem : "";
}

START_TEST(one_wrong_bit_is_noticed_anywhere)
{
    static const struct {
        role which;
        int element;
        const char *named;
    } flips[] = {{ROLE_RESULTS, 0, "results[0]"},
                 {ROLE_RESULTS, -1, "results[-1]"},
                 {ROLE_RESULTS, 1, "results[1]"},
                 {ROLE_X, 9, "x[9]"},
                 {ROLE_Y, 0, "y[0]"}};
    const test_case c = flat_case((test_case){.op = WF_DOT, .type = WF_F64}, 10);
    trial *t = trial_create(&c);
    for (size_t k = 0; k < COUNT(flips); k++) {
        const char *complaint =
            complaint_about(t, flips[k].which, flips[k].element * (ptrdiff_t)sizeof(double));
        ck_assert_msg(strstr(complaint, flips[k].named), "\"%s\" lacks %s", complaint,
                      flips[k].named);
    }
    trial_destroy(t);
}
END_TEST

START_TEST(a_case_survives_its_text)
{
    rng r = {31};
    for (size_t k = 0; k < 300; k++) {
        const test_case c = draw_case(&r, (call)(k % CALLS), (form)(k % FORMS), k % 100);
        char text[CASE_TEXT];
        test_case parsed;
        case_format(&c, text);
        ck_assert_msg(case_parse(&parsed, text), "%s", text);
        trial *a = trial_create(&c), *b = trial_create(&parsed);
        for (const operand *p = a->operand, *q = b->operand; p < a->operand + ROLES; p++, q++)
            ck_assert_msg(p->size == q->size &&
                              (!p->before || !memcmp(p->before, q->before, p->size)) &&
                              (!p->after || !memcmp(p->after, q->after, p->size)),
                          "%s", text);
        trial_destroy(a);
        trial_destroy(b);
    }
}
END_TEST

START_TEST(text_that_is_no_case_is_refused)
{
    static const char *const texts[] = {
        "type=f64",
        "shape=4",
        "type=f64 shape=4 colour=red",
        "type=f64 shape=four",
        "type=f64 shape=4 op=bit_or",
        "type=f64 shape=4 misalign=-1",
        "type=f64 shape=4 axes=2",
        "type=f64 shape=4x4 call=scan",
        "type=f64 shape=4x4 cut=even axes=3",
        "type=f64 shape=4 carry=1",
        "type=f64 shape=4 call=scan start=own_output",
        "type=f64 shape=4 op=mean start=value",
        "type=f64 shape=4 map=squared_length components=9 separate=1",
    };
    for (size_t k = 0; k < COUNT(texts); k++) {
        test_case c;
        ck_assert_msg(!case_parse(&c, texts[k]), "%s", texts[k]);
    }
}
END_TEST

void harness_suite(void)
{
    test_on(CPU, one_wrong_bit_is_noticed_anywhere);
    test_on(CPU, a_case_survives_its_text);
    test_on(CPU, text_that_is_no_case_is_refused);
}
