/* Arrays long enough for a CPU kernel to read them at several places at once. */
#include "tests/suites/suite.h"

enum {
    SHORTEST_SPAN = 128 << 10, /* bytes, as in backends/cpu/kernels/strands.h */
    LONGEST_SPAN = 1 << 20,
    STRANDS = 4
};

/* One span and a tail, or now and then two spans. */
static test_case long_case(test_case c, pattern p, rng *r)
{
    const size_t full_spans = by_tier(0, one_in(r, 12));
    const size_t bytes = full_spans * LONGEST_SPAN + SHORTEST_SPAN + below(r, SHORTEST_SPAN / 4);
    c = flat_case(c, bytes / type_size(c.type));
    draw_data(&c, r);
    c.pattern = p;
    return c;
}

START_TEST(sums_of_every_pattern)
{
    static const test_case kinds[] = {
        {.op = WF_SUM, .type = WF_F32},  {.op = WF_SUM, .type = WF_F64},
        {.op = WF_DOT, .type = WF_F64},  {.op = WF_NRM2, .type = WF_F32},
        {.op = WF_DOT, .type = WF_F32},  {.op = WF_ASUM, .type = WF_F32},
        {.op = WF_ASUM, .type = WF_F64}, {CALL_ACCUMULATE, WF_SUM, .type = WF_F64},
    };
    rng r = {71};
    for (size_t k = 0; k < by_tier(1, PATTERNS) * COUNT(kinds); k++) {
        const test_case c = long_case(kinds[k % COUNT(kinds)], (pattern)(k / COUNT(kinds)), &r);
        check_case(&c);
    }
}
END_TEST

START_TEST(extremes_of_every_type)
{
    static const wf_type types[] = {WF_F32, WF_F64, WF_I32, WF_I64, WF_U32, WF_U64, WF_U8};
    static const wf_op ops[] = {WF_ARGMAX, WF_ARGMIN, WF_MAX, WF_MIN};
    static const pattern patterns[] = {DATA_SPIKE, DATA_SPECIAL, DATA_UNIFORM, DATA_RAMP};
    rng r = {72};
    for (size_t k = 0; k < by_tier(2, COUNT(types) * COUNT(ops) * 2); k++) {
        const test_case kind = {.op = ops[k % COUNT(ops)], .type = types[k % COUNT(types)]};
        test_case c = long_case(kind, PICK(&r, patterns), &r);
        c.x_layout = one_in(&r, 3) ? LAYOUT_REVERSED : LAYOUT_CONTIGUOUS;
        check_case(&c);
    }
}
END_TEST

enum { LENGTH = LONGEST_SPAN / sizeof(double) / STRANDS, N = STRANDS * LENGTH + 100 };

/* The ends and the middle of each strand of a full span, and the tail. */
static size_t landmark(size_t k)
{
    static const size_t within[] = {0, LENGTH / 2, LENGTH - 1};
    return k / COUNT(within) * LENGTH + within[k % COUNT(within)];
}

enum { LANDMARKS = 3 * STRANDS + 1 };

/* A later strand's start is read before an earlier strand's end. */
START_TEST(ties_go_to_the_lowest_index)
{
    const size_t n = N;
    const ptrdiff_t backwards = -(ptrdiff_t)sizeof(double);
    double *x = allocate(n, sizeof *x);
    for (size_t k = 0; k < (size_t)LANDMARKS * LANDMARKS; k += by_tier(20, 1)) {
        const size_t first = landmark(k / LANDMARKS), last = landmark(k % LANDMARKS);
        if (first > last)
            continue;
        x[first] = x[last] = k % 2 ? NAN : 1;
        for (target *on = targets->target; on < targets_end(); on++) {
            int64_t index = -1;
            const wf_reduce_desc reversed = {.size = sizeof reversed,
                                             .op = WF_ARGMAX,
                                             .x = {x + n - 1, WF_F64, 1, &n, .strides = &backwards},
                                             .out.data = &index};
            CHECK_OK(wf_argmax_f64(on->ctx, x, n, &index));
            ck_assert_int_eq(index, first);
            CHECK_OK(wf_reduce(on->ctx, &reversed));
            ck_assert_int_eq(index, n - 1 - last);
        }
        x[first] = x[last] = 0;
    }
    free(x);
}
END_TEST

/* A term too large for any bin has the rest of its span read a strand at a time. */
START_TEST(a_span_that_is_given_up_loses_no_term)
{
    const double huge = 0x1p1010;
    double *x = allocate(N, sizeof *x);
    for (size_t i = 0; i < N; i++)
        x[i] = (double)i;
    for (size_t k = 0; k < LANDMARKS; k += by_tier(4, 1)) {
        const size_t at = landmark(k), want = (size_t)N * (N - 1) / 2 - at - (N - 1);
        x[at] = huge;
        x[N - 1] = -huge;
        for (target *on = targets->target; on < targets_end(); on++) {
            double sum;
            CHECK_OK(wf_sum_f64(on->ctx, x, N, &sum));
            CHECK_BITS(sum, (double)want);
        }
        x[at] = (double)at;
    }
    free(x);
}
END_TEST

/* The sum is a tie, but for one tiny term that a kernel must notice it has dropped. */
START_TEST(a_tiny_term_in_any_strand_breaks_a_tie)
{
    enum { FLOATS = 2 * N }; /* as many bytes */
    const double tiny = 0x1p-120, above = nextafter(N - 2, INFINITY);
    const float float_above = nextafterf(FLOATS - 2, INFINITY);
    double *x = allocate(N, sizeof *x);
    float *floats = allocate(FLOATS, sizeof *floats);
    for (size_t i = 0; i < FLOATS; i++)
        x[i / 2] = floats[i] = 1;
    x[N - 1] = (above - (N - 2)) / 2;
    floats[FLOATS - 1] = (float_above - (FLOATS - 2)) / 2;
    for (size_t k = 0; k < LANDMARKS; k += by_tier(5, 1)) {
        const size_t at = landmark(k);
        x[at] = floats[2 * at] = (float)tiny;
        for (target *on = targets->target; on < targets_end(); on++) {
            double sum;
            float float_sum;
            CHECK_OK(wf_sum_f64(on->ctx, x, N, &sum));
            CHECK_OK(wf_sum_f32(on->ctx, floats, FLOATS, &float_sum));
            CHECK_BITS(sum, above);
            CHECK_BITS(float_sum, float_above);
        }
        x[at] = floats[2 * at] = 1;
    }
    free(floats);
    free(x);
}
END_TEST

void strands_suite(void)
{
    test_on(CPU, sums_of_every_pattern);
    test_on(CPU, extremes_of_every_type);
    test_on(CPU, ties_go_to_the_lowest_index);
    test_on(CPU, a_span_that_is_given_up_loses_no_term);
    test_on(CPU, a_tiny_term_in_any_strand_breaks_a_tie);
}
