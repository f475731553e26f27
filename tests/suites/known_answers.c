/* Published cases, kept outside the source tree. Each line of a file is
 * `operation expected n x1 ... xn`, with `y1 ... yn` after it for a dot. */
#include "tests/suites/suite.h"
#include <glob.h>
#include <limits.h>

static double read_number(FILE *file)
{
    char word[128], *end;
    ck_assert_int_eq(fscanf(file, "%127s", word), 1);
    const double value = strtod(word, &end);
    CHECK_RUN(*end ? "a known answer holds something that is not a number" : NULL);
    return value;
}

static void check_line(FILE *file, const char *op, size_t index)
{
    char text[CASE_TEXT];
    test_case c;
    const double expected = read_number(file);
    const size_t n = (size_t)read_number(file);
    const int ddof = !strcmp(op, "std"); /* the published deviations are those of samples */
    snprintf(text, sizeof text, "op=%s type=f64 ddof=%d shape=%zu seed=%zu", op, ddof, n,
             by_tier(index, 0));
    ck_assert_msg(case_parse(&c, text), "unknown operation %s", op);
    double *x = allocate(2 * n, sizeof *x);
    for (size_t i = 0; i < (case_takes_y(&c) ? 2 * n : n); i++)
        x[i] = read_number(file);
    check_literal(c, x, case_takes_y(&c) ? x + n : NULL, &expected);
    free(x);
}

START_TEST(published_cases)
{
    const char *folder = getenv("WARPFOLD_TEST_KNOWN_ANSWERS");
    const char *root = getenv("top_srcdir");
    char files[PATH_MAX], op[16];
    size_t cases = 0;
    glob_t found;
    if (folder && *folder)
        snprintf(files, sizeof files, "%s/*.txt", folder);
    else
        snprintf(files, sizeof files, "%s/../shared/known-answers/*.txt", root ? root : ".");
    if (glob(files, 0, NULL, &found)) {
        ck_assert_msg(!folder || !*folder, "WARPFOLD_TEST_KNOWN_ANSWERS: nothing matches %s",
                      files);
        skip("no folder of known answers");
        return;
    }
    for (size_t k = 0; k < found.gl_pathc; k++) {
        FILE *file = fopen(found.gl_pathv[k], "r");
        ck_assert_ptr_nonnull(file);
        while (fscanf(file, "%15s", op) == 1)
            check_line(file, op, cases++);
        fclose(file);
    }
    globfree(&found);
    ck_assert_uint_gt(cases, 0);
}
END_TEST

void known_answers_suite(void)
{
    test_on(BOTH, published_cases);
}
