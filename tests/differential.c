/* Seeded random cases against the oracle, or one case given as text. */
#include "tests/harness/draw.h"
#include "tests/harness/run.h"
#include <inttypes.h>
#include <strings.h>

enum { MOST_FAILURES = 20, USAGE_ERROR = 2 };

static int usage(const char *problem)
{
    fprintf(stderr,
            "warpfold-differential: %s\n"
            "usage: warpfold-differential CASES [SEED [cpu|cuda]]\n"
            "       warpfold-differential --case TEXT [cpu|cuda]\n",
            problem);
    return USAGE_ERROR;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

/* Most cases are short, since there are more ways to be wrong than lengths to be wrong at. */
static test_case draw_any(rng *r)
{
    static const call calls[] = {CALL_REDUCE, CALL_REDUCE, CALL_REDUCE,    CALL_REDUCE,
                                 CALL_SCAN,   CALL_SCAN,   CALL_ACCUMULATE};
    const call call = PICK(r, calls);
    const form f = one_in(r, 4) ? FORM_FLAT : (form)below(r, FORMS);
    const size_t n =
        one_in(r, 1000) ? 30000 + below(r, 170000) : draw_length(r, one_in(r, 16) ? 16000 : 1023);
    const bool batch = call == CALL_REDUCE && one_in(r, 8);
    test_case c = batch ? draw_summaries(r, f, n) : draw_case(r, call, f, n);
    if (one_in(r, batch ? 16 : 4))
        draw_keys(&c, r);
    return c;
}

static bool passes(const test_case *c, target_set *set, bool every)
{
    trial *t = trial_create(c);
    const char *problem = run_trial_on_set(t, set, every);
    if (problem)
        printf("%s\n", problem);
    trial_destroy(t);
    return !problem;
}

int main(int argc, char **argv)
{
    const bool single = argc > 2 && !strcmp(argv[1], "--case");
    const char *backend = argc > 3 ? argv[3] : "cpu";
    const bool cuda = !strcasecmp(backend, "cuda");
    uint64_t cases = 1, seed = 1, done = 0, failures = 0;
    static target_set set;
    test_case c;
    if (argc < 2 || argc > 4)
        return usage("wrong number of arguments");
    if (single && !case_parse(&c, argv[2]))
        return usage(
            "the text has an unknown word, lacks a type or a shape, or is not a valid call");
    if (!single && (!parse_number(argv[1], &cases) || (argc > 2 && !parse_number(argv[2], &seed))))
        return usage("the case count and the seed are whole numbers");
    if (!cuda && strcasecmp(backend, "cpu") != 0)
        return usage("the backend is cpu or cuda");

    setvbuf(stdout, NULL, _IOLBF, 0);
    report_case_on_crash();
    if (!cuda) {
        targets_open_cpu(&set);
    } else if (targets_open_cuda(&set)) {
        fprintf(stderr, "warpfold-differential: %s\n", wf_cuda_unavailable(NULL));
        return EXIT_FAILURE;
    }
    for (rng r = {seed}; done < cases && failures < MOST_FAILURES; done++) {
        if (!single)
            c = draw_any(&r);
        failures += !passes(&c, &set, single || !cuda);
    }
    targets_close(&set);
    printf("%" PRIu64 " cases on %s, %" PRIu64 " failed\n", done, backend, failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
