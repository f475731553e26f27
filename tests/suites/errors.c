/* Bad input gets the right status and a message that names the cause, and nothing is written. */
#include "tests/suites/suite.h"

enum { ROWS = 3, COLS = 4, N = ROWS * COLS, UNWRITTEN = 0x5a };

static const size_t shape[] = {ROWS, COLS}, length = N;
static double input[2 * N], output[2 * N];
static wf_accumulator accumulators[2 * ROWS];

/* The operands are in host memory, so on CUDA it takes the second target, which forces CUDA. */
static wf_context *context(void)
{
    return targets->target[on_cuda() ? 1 : 0].ctx;
}

static void reset(void)
{
    memset(input, UNWRITTEN, sizeof input);
    memset(output, UNWRITTEN, sizeof output);
    memset(accumulators, 0, sizeof accumulators);
}

static const char *written(void)
{
    static const wf_accumulator empty[COUNT(accumulators)];
    const unsigned char *in = (unsigned char *)input, *out = (unsigned char *)output;
    for (size_t k = 0; k < sizeof output; k++)
        if (in[k] != UNWRITTEN || out[k] != UNWRITTEN)
            return "a refused call wrote to its operands";
    return memcmp(accumulators, empty, sizeof empty) ? "a refused call accumulated" : NULL;
}

#define REFUSED(call, status, cause)                                                               \
    (reset(), CHECK_ERROR(call, WF_ERROR_##status, cause), CHECK_RUN(written()))

/* Each makes some changes to `d`, a valid description of rows, and expects a refusal. */
#define BAD_REDUCE(status, cause, ...)                                                             \
    (d = row_sums(), __VA_ARGS__, REFUSED(wf_reduce(context(), &d), status, cause))
#define BAD_SCAN(status, cause, ...)                                                               \
    (d = row_scans(), __VA_ARGS__, REFUSED(wf_scan(context(), &d), status, cause))

static wf_reduce_desc row_sums(void)
{
    return (wf_reduce_desc){.size = sizeof(wf_reduce_desc),
                            .axes = WF_AXIS(1),
                            .x = {input, WF_F64, 2, .shape = shape},
                            .out = {.data = output}};
}

static wf_scan_desc row_scans(void)
{
    return (wf_scan_desc){
        .size = sizeof(wf_scan_desc), .axis = 1, .x = row_sums().x, .out = {.data = output}};
}

START_TEST(null_pointers)
{
    wf_reduce_desc d = row_sums();
    CHECK_OK(wf_reduce(context(), &d));
    BAD_REDUCE(ARGUMENT, "\\bx\\b.*null", d.x.data = NULL);
    BAD_REDUCE(ARGUMENT, "out.*null", d.out.data = NULL);
    BAD_REDUCE(ARGUMENT, "shape", d.x.shape = NULL);
    BAD_REDUCE(ARGUMENT, "\\by\\b", d.op = WF_DOT);
    BAD_REDUCE(ARGUMENT, "\\by\\b", d.map = WF_MAP_ABS_DIFF);
    REFUSED(wf_reduce(context(), NULL), ARGUMENT, "null");
    REFUSED(wf_scan(context(), NULL), ARGUMENT, "null");
    REFUSED(wf_reduce_batch(context(), NULL, 1), ARGUMENT, "null");
    REFUSED(wf_sum_f64(context(), NULL, 1, output), ARGUMENT, "null");
    REFUSED(wf_sum_f64(context(), input, 0, NULL), ARGUMENT, "null");
    REFUSED(wf_dot_f64(context(), input, NULL, 1, output), ARGUMENT, "\\by\\b");
    REFUSED(wf_cumsum_f64(context(), input, 1, NULL), ARGUMENT, "null");
    REFUSED(wf_sum_segments_f64(context(), input, N, NULL, 2, output), ARGUMENT, "offsets");
}
END_TEST

static wf_status call_as(const test_case *c)
{
    wf_reduce_desc d = row_sums();
    wf_scan_desc scan = row_scans();
    scan.op = d.op = c->op;
    scan.x.type = d.x.type = c->type;
    d.map = c->map;
    d.y.data = case_takes_y(c) ? input : NULL;
    d.initial = c->start ? input : NULL;
    if (c->call == CALL_SCAN)
        return wf_scan(context(), &scan);
    if (c->call == CALL_REDUCE)
        return wf_reduce(context(), &d);
    d.out.data = NULL;
    return wf_accumulate(context(), &d, accumulators);
}

START_TEST(every_combination_that_is_not_offered)
{
    for (call kind = CALL_REDUCE; kind < CALLS; kind++) {
        for (test_case c = {.call = kind}; next_combination(&c);) {
            char text[CASE_TEXT];
            if (case_is_supported(&c) || (kind == CALL_SCAN && c.map != WF_MAP_NONE))
                continue; /* a scan's description has no map */
            reset();
            case_format(&c, text);
            ck_assert_msg(call_as(&c) == WF_ERROR_UNSUPPORTED && !written(), "%s", text);
        }
    }
    wf_reduce_desc d;
    BAD_REDUCE(UNSUPPORTED, "xor.*f64|f64.*xor", d.op = WF_BIT_XOR);
    BAD_REDUCE(UNSUPPORTED, "nrm2.*i32|i32.*nrm2", d.op = WF_NRM2, d.x.type = WF_I32);
    BAD_REDUCE(UNSUPPORTED, "length", d.map = WF_MAP_LENGTH);
    BAD_REDUCE(UNSUPPORTED, "f16", d.out.type = WF_F16);
}
END_TEST

START_TEST(initial_values_where_they_mean_nothing)
{
    for (test_case c = {.start = START_VALUE}; next_operation(&c);) {
        if (case_takes_initial(&c))
            continue;
        reset();
        ck_assert_int_ne(call_as(&c), WF_OK);
        ck_assert_msg(text_matches(wf_last_error(), "initial"), "%s", wf_last_error());
        CHECK_RUN(written());
    }
}
END_TEST

START_TEST(weights_and_types_that_do_not_go_together)
{
    const wf_view given = {.data = input};
    wf_reduce_desc d;
    for (test_case c = {0}; next_operation(&c);) {
        if (case_takes_weights(&c))
            continue;
        BAD_REDUCE(UNSUPPORTED, "takes no weights", d.op = c.op, d.map = c.map, d.x.type = c.type,
                   d.y.data = case_takes_y(&c) ? input : NULL, d.weights = given);
    }
    BAD_REDUCE(UNSUPPORTED, "weights.*cf64.*real", d.op = WF_MEAN, d.weights = given,
               d.weights.type = WF_CF64);
    BAD_REDUCE(UNSUPPORTED, "mask.*cf32.*real", d.mask = given, d.mask.type = WF_CF32);
    BAD_REDUCE(ARGUMENT, "weights.*null", d.op = WF_VAR, d.weights.type = WF_F64);
    BAD_REDUCE(ARGUMENT, "weights.*null", d.op = WF_COV, d.y = given, d.weights.type = WF_F64);
    BAD_REDUCE(ARGUMENT, "weights", d.op = WF_MEAN, d.weights = given, d.weights.rank = 1,
               d.weights.shape = &length);
    BAD_REDUCE(ARGUMENT, "weights.*align|align.*weights", d.op = WF_MEAN,
               d.weights.data = (char *)input + 4);
    BAD_REDUCE(ARGUMENT, "out overlaps.*weights", d.op = WF_MEAN, d.weights.data = output);
    BAD_REDUCE(ARGUMENT, "y is given", d.op = WF_MEAN, d.y = given, d.weights = given);
    BAD_REDUCE(ARGUMENT, "mean takes no ddof", d.op = WF_MEAN, d.weights = given, d.ddof = 1);
    BAD_REDUCE(ARGUMENT, "ddof.*overflows", d.op = WF_VAR, d.weights = given, d.ddof = SIZE_MAX);
    BAD_REDUCE(ARGUMENT, "\\by\\b.*null", d.op = WF_COV);
    BAD_REDUCE(UNSUPPORTED, "cf64.*cov", d.op = WF_COV, d.y = given, d.y.type = WF_CF64);
    BAD_REDUCE(ARGUMENT, "y is given", d.op = WF_VAR, d.x.type = WF_CF64, d.y = given);
    BAD_REDUCE(ARGUMENT, "y.*i16.*i32", d.op = WF_DOT, d.x.type = WF_I32, d.y = given,
               d.y.type = WF_I16);
    BAD_REDUCE(ARGUMENT, "y.*unknown type", d.op = WF_DOT, d.y = given, d.y.type = (wf_type)99);
    BAD_REDUCE(UNSUPPORTED, "bf16.*f32", d.x.type = WF_F16, d.out.type = WF_BF16);
    BAD_REDUCE(UNSUPPORTED, "i64.*f64", d.op = WF_MEAN, d.x.type = WF_I64, d.out.type = WF_I64);
    BAD_REDUCE(UNSUPPORTED, "cf64.*f64", d.op = WF_VAR, d.x.type = WF_CF64, d.out.type = WF_CF64);
    BAD_REDUCE(UNSUPPORTED, "f64.*cf64", d.op = WF_DOT, d.y = given, d.y.type = WF_CF64,
               d.out.type = WF_F64);
    BAD_REDUCE(UNSUPPORTED, "f64.*i64", d.op = WF_COUNT, d.out.type = WF_F64);
    d = row_sums();
    d.op = WF_MEAN;
    d.weights = given;
    d.out.data = NULL;
    REFUSED(wf_accumulate(context(), &d, accumulators), UNSUPPORTED, "takes no weights");
}
END_TEST

START_TEST(unknown_values)
{
    wf_reduce_desc d;
    BAD_REDUCE(ARGUMENT, "op", d.op = (wf_op)99);
    BAD_REDUCE(ARGUMENT, "map", d.map = (wf_map)99);
    BAD_REDUCE(ARGUMENT, "flag", d.flags = 1U << 20);
    BAD_REDUCE(ARGUMENT, "type", d.x.type = (wf_type)99);
    BAD_REDUCE(ARGUMENT, "type", d.x.type = WF_TYPE_DEFAULT);
    BAD_REDUCE(ARGUMENT, "memory", d.x.memory = (wf_memory)99);
    BAD_REDUCE(ARGUMENT, "size", d.size = 0);
}
END_TEST

START_TEST(descriptions_from_a_later_release)
{
    struct {
        wf_reduce_desc d;
        uint64_t added;
    } later = {row_sums(), 0};
    later.d.size = sizeof later;
    CHECK_OK(wf_reduce(context(), &later.d));
    later.added = 1;
    REFUSED(wf_reduce(context(), &later.d), ARGUMENT, "unknown|later|newer|field");
}
END_TEST

START_TEST(bad_shapes)
{
    const size_t nine[] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, transposed[] = {COLS, ROWS};
    const size_t vast[] = {(size_t)1 << 32, (size_t)1 << 32};
    const wf_view other = {input, WF_F64, 2, .shape = transposed};
    wf_reduce_desc d;
    BAD_REDUCE(ARGUMENT, "rank|dimensions", d.x.rank = 9, d.x.shape = nine);
    BAD_REDUCE(ARGUMENT, "rank|dimensions", d.x.rank = -1);
    BAD_REDUCE(ARGUMENT, "rank|dimensions", d.x.rank = 0);
    BAD_REDUCE(ARGUMENT, "ax[ie]s", d.axes = WF_AXIS(2));
    BAD_REDUCE(ARGUMENT, "overflow", d.x.shape = vast);
    BAD_REDUCE(ARGUMENT, "overflow", d.x.strides = ((ptrdiff_t[]){PTRDIFF_MAX - 7, 8}));
    BAD_REDUCE(ARGUMENT, "shape|extent", d.op = WF_DOT, d.y = other);
    BAD_REDUCE(ARGUMENT, "type", d.op = WF_DOT, d.y = d.x, d.y.type = WF_I64);
    BAD_REDUCE(ARGUMENT, "mask", d.mask = other, d.mask.type = WF_U8);
    BAD_REDUCE(ARGUMENT, "shape|extent", d.out.rank = 1, d.out.shape = transposed);
    BAD_REDUCE(ARGUMENT, "rank|dimensions|shape", d.out.rank = 2, d.out.shape = shape);
    BAD_REDUCE(ARGUMENT, "stride", d.out.strides = (ptrdiff_t[]){0});
    BAD_REDUCE(ARGUMENT, "align", d.x.data = (char *)input + 1);
    BAD_REDUCE(ARGUMENT, "align|stride", d.x.strides = ((ptrdiff_t[]){36, 8}));
    BAD_REDUCE(ARGUMENT, "component|arrays", d.map = WF_MAP_SQUARED_LENGTH,
               d.components = WF_MAX_ARRAYS + 1, d.x_rest = ((wf_view[]){d.x, d.x, d.x, d.x}));
    REFUSED(wf_sum_f64(context(), input, SIZE_MAX / 4, output), ARGUMENT, "overflow");
    REFUSED(wf_sum_rows_f64(context(), input, 2, 2, SIZE_MAX / 4, output), ARGUMENT, "overflow");
}
END_TEST

START_TEST(overlaps)
{
    wf_reduce_desc d;
    BAD_REDUCE(ARGUMENT, "overlap", d.out.data = input);
    BAD_REDUCE(ARGUMENT, "overlap", d.out.data = &input[N - 1]);
    BAD_REDUCE(ARGUMENT, "overlap", d.op = WF_DOT, d.y.data = &output[ROWS - 1]);
    BAD_REDUCE(ARGUMENT, "overlaps x", d.op = WF_VAR, d.x.type = WF_CF64,
               d.out.data = &input[2 * N - ROWS]);
    BAD_REDUCE(ARGUMENT, "overlap", d.mask.data = output);
    BAD_REDUCE(ARGUMENT, "initial.*overlap", d.initial = &output[1]);
    REFUSED(wf_cumsum_f64(context(), input, N, input + 1), ARGUMENT, "overlap");
    REFUSED(wf_cumsum_f64(context(), input + N - 1, N, input), ARGUMENT, "overlap");
    REFUSED(wf_cumsum_f32_f64(context(), (float *)input, N, input), ARGUMENT, "overlap|in place");
    CHECK_OK(wf_cumsum_f64(context(), input, N, input + N));
    CHECK_OK(wf_sum_f64(context(), input + 1, N, input));
}
END_TEST

START_TEST(bad_scans)
{
    wf_scan_desc d = row_scans();
    CHECK_OK(wf_scan(context(), &d));
    d.x.shape = (size_t[]){ROWS, 0}; /* no elements, so none that share an address */
    d.out.strides = (ptrdiff_t[]){0, sizeof(double)};
    CHECK_OK(wf_scan(context(), &d));
    BAD_SCAN(ARGUMENT, "initial.*overlap", d.initial = output);
    BAD_SCAN(ARGUMENT, "axis", d.axis = 2);
    BAD_SCAN(ARGUMENT, "axis", d.axis = -1);
    BAD_SCAN(ARGUMENT, "size", d.size = 0);
    BAD_SCAN(ARGUMENT, "stride", d.out.strides = ((ptrdiff_t[]){32, 0}));
    BAD_SCAN(ARGUMENT, "shape|extent|rank", d.out.rank = 1, d.out.shape = &length);
    BAD_SCAN(ARGUMENT, "total", d.total.data = &output[N], d.total.rank = 1,
             d.total.shape = &length);
    BAD_SCAN(UNSUPPORTED, "type|i32", d.out.type = WF_I32);
    BAD_SCAN(UNSUPPORTED, "type is f16", d.out.type = WF_F16);
    BAD_SCAN(UNSUPPORTED, "type is cf64", d.out.type = WF_CF64);
    BAD_SCAN(UNSUPPORTED, "type is f32.*cf32", d.x.type = WF_CF32, d.out.type = WF_F32);
    BAD_SCAN(UNSUPPORTED, "type is i32.*i16", d.x.type = WF_I16, d.out.type = WF_I32);
    BAD_SCAN(ARGUMENT, "in place.*type", d.x.type = WF_F16, d.x.data = output);
    BAD_SCAN(UNSUPPORTED, "carry", d.op = WF_MAX, d.carry = accumulators);
    BAD_SCAN(UNSUPPORTED, "carry", d.x.type = WF_I64, d.carry = accumulators);
}
END_TEST

START_TEST(bad_accumulations_and_batches)
{
    wf_reduce_desc d[] = {row_sums(), row_sums()};
    REFUSED(wf_accumulate(context(), d, accumulators), ARGUMENT, "out");
    d[1].out.data = NULL;
    REFUSED(wf_accumulate(context(), &d[1], NULL), ARGUMENT, "null");
    REFUSED(wf_reduce_batch(context(), d, 2), ARGUMENT, "null");
    d[1].out.data = &output[N];
    d[1].segments = (wf_segments){(int64_t[]){1, 0}, .count = 1};
    REFUSED(wf_reduce_batch(context(), d, 2), ARGUMENT, "offset");
}
END_TEST

static const int64_t bad_offsets[][3] = {
    {0, 5, 4}, {0, 5, N + 1}, {-1, 5, N}, {0, INT64_MAX, N}, {0, INT64_MIN, N}};

START_TEST(bad_offsets_on_the_host)
{
    for (size_t k = 0; k < COUNT(bad_offsets); k++) {
        wf_scan_desc d;
        REFUSED(wf_sum_segments_f64(context(), input, N, bad_offsets[k], 2, output), ARGUMENT,
                "offset");
        BAD_SCAN(ARGUMENT, "offset", d.axis = 0, d.x.rank = 1, d.x.shape = &length,
                 d.segments.offsets = bad_offsets[k], d.segments.count = 2);
    }
    const wf_segments cut = {(int32_t[]){0, 1, 2}, 2, .type = WF_I32};
    wf_reduce_desc d;
    BAD_REDUCE(ARGUMENT, "one axis", d.segments = cut, d.axes = 0);
    BAD_REDUCE(ARGUMENT, "offset", d.segments = cut, d.segments.offsets = ((int32_t[]){0, -1, 2}));
    BAD_REDUCE(UNSUPPORTED, "offset.*f32", d.segments = cut, d.segments.type = WF_F32);
}
END_TEST

static void check_bad_device_offsets(target *on, const int64_t offsets[3], bool scans)
{
    block x = block_create(on, on->inputs, input, N * sizeof(double));
    block cut = block_create(on, PLACE_DEVICE, offsets, sizeof bad_offsets[0]);
    block out = block_create(on, on_device(on->outputs) ? on->inputs : PLACE_HOST, output,
                             (scans ? N : 2) * sizeof(double));
    const wf_scan_desc scan = {.size = sizeof scan,
                               .x = {x.data, WF_F64, 1, .shape = &length},
                               .out = {.data = out.data},
                               .segments = {cut.data, .count = 2}};
    wf_status status = scans ? wf_scan(on->ctx, &scan)
                             : wf_sum_segments_f64(on->ctx, (double *)x.data, N,
                                                   (int64_t *)cut.data, 2, (double *)out.data);
    if (status == WF_OK && on_device(out.place))
        status = wf_wait(on->ctx);
    CHECK_ERROR(status, WF_ERROR_ARGUMENT, "offset");
    CHECK_OK(wf_wait(on->ctx));
    if (!on_device(out.place))
        ck_assert_msg(!memcmp(out.data, (void *)output, out.size), "written on %s", on->name);
    block_destroy(on, &x);
    block_destroy(on, &cut);
    block_destroy(on, &out);
}

/* A call that does not wait reports through wf_wait, once. */
START_TEST(bad_offsets_on_the_device)
{
    reset();
    for (size_t k = 0; k < COUNT(bad_offsets); k++) {
        for (target *on = targets->target; on < targets_end(); on++) {
            check_bad_device_offsets(on, bad_offsets[k], false);
            check_bad_device_offsets(on, bad_offsets[k], true);
        }
    }
}
END_TEST

void errors_suite(void)
{
    test_on(BOTH, null_pointers);
    test_on(CPU, every_combination_that_is_not_offered);
    test_on(CPU, initial_values_where_they_mean_nothing);
    test_on(CPU, weights_and_types_that_do_not_go_together);
    test_on(CPU, unknown_values);
    test_on(CPU, descriptions_from_a_later_release);
    test_on(CPU, bad_shapes);
    test_on(BOTH, overlaps);
    test_on(CPU, bad_scans);
    test_on(BOTH, bad_accumulations_and_batches);
    test_on(BOTH, bad_offsets_on_the_host);
    test_on(CUDA, bad_offsets_on_the_device);
}
