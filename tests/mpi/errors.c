/* A mistake on one rank fails the call on all of them, and writes nothing. */
#include "tests/mpi/ranks.h"

#define UNTOUCHED (-7.0)

static const double data[4] = {1, 2, 3, 4};
static const size_t four = 4;

/* A batch of sums by segments and one more reduction, with room to go wrong. */
typedef struct attempt {
    wf_context *ctx;
    wf_reduce_desc descs[2];
    wf_mpi_origin origins[2];
    const wf_mpi_origin *origins_given;
    int64_t offsets[3];
    size_t n;
    double out[3];
} attempt;

typedef struct mistake {
    wf_status status;
    const char *status_name, *words;
} mistake;

#define MISTAKE(status, words) ((mistake){status, #status, words})

enum {
    NULL_INPUT,
    NULL_OUTPUT,
    VAST_LENGTH,
    OFFSET_PAST_THE_END,
    NULL_OFFSETS,
    UNKNOWN_FLAG,
    NULL_SHAPE,
    RANK_TOO_HIGH,
    AXIS_OUT_OF_RANGE,
    NEEDLESS_INITIAL,
    NO_SIZE,
    UNKNOWN_BACKEND,
    ABSENT_GPU,
    NO_ORIGINS, /* from here on, only an operation that gives an index can go wrong */
    NEGATIVE_ORIGIN,
    SMALL_EXTENT,
    MISTAKES
};

static void prepare(attempt *a, wf_op second)
{
    *a = (attempt){.origins = {{.size = sizeof *a->origins}, {.size = sizeof *a->origins}},
                   .origins_given = a->origins,
                   .offsets = {0, 1, 4},
                   .n = four,
                   .out = {UNTOUCHED, UNTOUCHED, UNTOUCHED}};
    a->descs[0] = flat_sum(data, &four, a->out);
    a->descs[0].segments = (wf_segments){.offsets = a->offsets, .count = 2};
    a->descs[1] = flat_sum(data, &a->n, a->out + 2);
    a->descs[1].op = second;
}

static bool is_untouched(const attempt *a)
{
    return a->out[0] == UNTOUCHED && a->out[1] == UNTOUCHED && a->out[2] == UNTOUCHED;
}

static mistake spoil(attempt *a, int which)
{
    wf_reduce_desc *second = &a->descs[1];
    switch (which) {
    case NULL_INPUT:
        second->x.data = NULL;
        return MISTAKE(WF_ERROR_ARGUMENT, "entry 1 of the batch: x is a null pointer");
    case NULL_OUTPUT:
        second->out.data = NULL;
        return MISTAKE(WF_ERROR_ARGUMENT, "out is a null pointer");
    case VAST_LENGTH:
        a->n = SIZE_MAX;
        return MISTAKE(WF_ERROR_ARGUMENT, "overflows");
    case OFFSET_PAST_THE_END:
        a->offsets[1] = 5;
        return MISTAKE(WF_ERROR_ARGUMENT, "offsets[1] is 5");
    case NULL_OFFSETS:
        a->descs[0].segments.offsets = NULL;
        return MISTAKE(WF_ERROR_ARGUMENT, "offsets is a null pointer");
    case UNKNOWN_FLAG:
        second->flags = 1u << 20;
        return MISTAKE(WF_ERROR_ARGUMENT, "unknown flags");
    case NULL_SHAPE:
        second->x.shape = NULL;
        return MISTAKE(WF_ERROR_ARGUMENT, "shape of x");
    case RANK_TOO_HIGH:
        second->x.rank = 9;
        return MISTAKE(WF_ERROR_ARGUMENT, "rank 9");
    case AXIS_OUT_OF_RANGE:
        second->axes = WF_AXIS(0) | WF_AXIS(3);
        return MISTAKE(WF_ERROR_ARGUMENT, "axis 3 is out of range");
    case NEEDLESS_INITIAL:
        second->initial = data;
        return MISTAKE(WF_ERROR_UNSUPPORTED, "takes no initial value");
    case NO_SIZE:
        second->size = 0;
        return MISTAKE(WF_ERROR_ARGUMENT, "size field");
    case UNKNOWN_BACKEND:
        a->ctx = context_with("WARPFOLD_BACKEND", "tpu");
        return MISTAKE(WF_ERROR_SETTING, "WARPFOLD_BACKEND");
    case ABSENT_GPU:
        a->ctx = context_with("WARPFOLD_BACKEND", "cuda"); /* the script hides any GPU */
        return MISTAKE(WF_ERROR_NO_CUDA, "CUDA");
    case NO_ORIGINS:
        a->origins_given = NULL;
        return MISTAKE(WF_ERROR_ARGUMENT, "argmax needs the origin");
    case NEGATIVE_ORIGIN:
        a->origins[1].first[0] = -1;
        return MISTAKE(WF_ERROR_ARGUMENT, "origin -1");
    default: /* SMALL_EXTENT */
        a->origins[1].extents[0] = 3;
        return MISTAKE(WF_ERROR_ARGUMENT, "outside the global extent");
    }
}

static wf_status call(attempt *a, bool blocking)
{
    wf_mpi_request *request;
    if (blocking)
        return wf_mpi_reduce_batch(a->ctx, a->descs, a->origins_given, 2, WORLD);
    EXPECT(wf_mpi_reduce_start(a->ctx, a->descs, a->origins_given, 2, WORLD, &request) == WF_OK);
    return wf_mpi_wait(&request);
}

/* The rank at fault gets the mistake's own status. The others are told that rank `named` failed,
 * and why if `with_cause`. */
static void expect_failure(wf_status status, mistake m, bool mine, int named, bool with_cause)
{
    char blame[80];
    snprintf(blame, sizeof blame, "failed on rank %d with %s", named, m.status_name);
    if (status != (mine ? m.status : WF_ERROR_MPI) || (!mine && !error_says(blame)) ||
        ((mine || with_cause) && !error_says(m.words)))
        fault("\"%s\" gave status %d: %s", m.words, (int)status, wf_last_error());
}

/* Ranks from `lowest` on, `step` apart, make the mistake. */
static void try_mistake(int which, wf_op second, bool blocking, int lowest, int step)
{
    const bool mine = my_rank >= lowest && (my_rank - lowest) % step == 0;
    attempt a, unused;
    prepare(&a, second);
    prepare(&unused, second);
    const mistake m = spoil(mine ? &a : &unused, which);
    expect_failure(call(&a, blocking), m, mine, lowest, blocking);
    EXPECT(is_untouched(&a));
    wf_context_destroy(mine ? a.ctx : unused.ctx);
}

void errors_reach_every_rank(void)
{
    attempt a;
    for (int which = 0; which < MISTAKES; which++) {
        if (which < NO_ORIGINS)
            try_mistake(which, WF_MEAN, true, which % ranks, ranks);
        try_mistake(which, WF_ARGMAX, which % 2, (which + 1) % ranks, ranks);
    }
    prepare(&a, WF_MEAN);
    EXPECT(call(&a, true) == WF_OK);
    EXPECT(a.out[0] == ranks && a.out[1] == 9 * ranks && a.out[2] == 2.5);
}

void several_ranks_fail(void)
{
    for (int blocking = 0; blocking <= 1; blocking++) {
        try_mistake(NULL_INPUT, WF_MEAN, blocking, 0, 1);
        try_mistake(NULL_INPUT, WF_MEAN, blocking, 1 % ranks, 2);
        try_mistake(NULL_INPUT, WF_ARGMAX, blocking, 0, 2);
    }
}

/* Only a kernel can see that these offsets are bad. */
void error_on_the_gpu(int gpu_rank)
{
    const bool mine = my_rank == gpu_rank;
    target *on = targets.target;
    block offsets = {0}, x = {0};
    attempt a;
    prepare(&a, WF_MEAN);
    if (mine) {
        a.ctx = on->ctx;
        a.offsets[1] = 5;
        offsets = block_create(on, PLACE_DEVICE, a.offsets, sizeof a.offsets);
        x = block_create(on, PLACE_DEVICE, data, sizeof data);
        a.descs[0].segments.offsets = offsets.data;
        a.descs[0].x.data = x.data;
    }
    expect_failure(call(&a, true), MISTAKE(WF_ERROR_ARGUMENT, "offsets"), mine, gpu_rank, true);
    EXPECT(is_untouched(&a));
    if (mine) {
        EXPECT(wf_wait(on->ctx) == WF_OK);
        block_destroy(on, &x);
        block_destroy(on, &offsets);
    }
}

void scan_errors(void)
{
    enum { NULL_PREFIXES, OVERLAP, NEGATIVE_AXIS, CARRY, NONE };
    const mistake mistakes[] = {
        [NULL_PREFIXES] = MISTAKE(WF_ERROR_ARGUMENT, "out is a null pointer"),
        [OVERLAP] = MISTAKE(WF_ERROR_ARGUMENT, "out overlaps x"),
        [NEGATIVE_AXIS] = MISTAKE(WF_ERROR_ARGUMENT, "axis -1 is out of range"),
        [CARRY] = MISTAKE(WF_ERROR_UNSUPPORTED, "takes no carry")};
    for (int which = 0; which < (int)COUNT(mistakes); which++) {
        const int culprit = (which + ranks - 1) % ranks;
        const int made = my_rank == culprit ? which : NONE;
        double x[5] = {1, 2, 3, 4, 5}, total = UNTOUCHED;
        wf_accumulator carry = {{0}};
        wf_scan_desc desc = {.size = sizeof desc,
                             .axis = made == NEGATIVE_AXIS ? -1 : 0,
                             .x = {.data = x, .type = WF_F64, .rank = 1, .shape = &four},
                             .out = {.data = made == OVERLAP ? x + 1 : x},
                             .total = {.data = &total},
                             .carry = made == CARRY ? &carry : NULL};
        if (made == NULL_PREFIXES)
            desc.out.data = NULL;
        expect_failure(wf_mpi_scan(NULL, &desc, WORLD), mistakes[which], my_rank == culprit,
                       culprit, true);
        EXPECT(x[1] == 2 && x[3] == 4 && total == UNTOUCHED);
    }
}

void different_calls(void)
{
    enum { MANY = 40 };
    const wf_status expected = ranks > 1 ? WF_ERROR_ARGUMENT : WF_OK;
    const size_t shape[] = {my_rank ? MANY : 2, 0};
    double out[MANY] = {UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED};
    wf_accumulator acc[2] = {{{0}}};
    const wf_reduce_desc rows = {.size = sizeof rows,
                                 .axes = WF_AXIS(1),
                                 .x = {data, WF_F64, 2, .shape = shape},
                                 .out = {.data = out}};
    EXPECT((my_rank ? wf_mpi_sum_f64 : wf_mpi_asum_f64)(NULL, data, 4, out, WORLD) == expected);
    EXPECT((my_rank ? wf_mpi_min_f64 : wf_mpi_max_f64)(NULL, data, 4, out, WORLD) == expected);
    EXPECT((my_rank ? wf_mpi_sum_f64 : wf_mpi_max_f64)(NULL, data, 4, out, WORLD) == expected);
    EXPECT((my_rank ? wf_mpi_sum_f64 : wf_mpi_cumsum_f64)(NULL, data, 4, out, WORLD) == expected);
    EXPECT(wf_mpi_var(NULL, data, 4, (size_t)my_rank, out, WORLD) == expected);
    EXPECT(wf_mpi_reduce(NULL, &rows, NULL, WORLD) == expected);
    for (int way = 0; way < 3; way++) { /* weights or none; their type; y's type */
        wf_reduce_desc desc = flat_sum(data, &four, out);
        const wf_view other = {data, .type = way && my_rank ? WF_F32 : WF_F64};
        desc.op = way < 2 ? WF_MEAN : WF_COV;
        *(way < 2 ? &desc.weights : &desc.y) = way || my_rank ? other : (wf_view){0};
        EXPECT(wf_mpi_reduce(NULL, &desc, NULL, WORLD) == expected);
    }
    EXPECT(wf_mpi_reduce_batch(NULL, &rows, NULL, my_rank == 0, WORLD) == expected);
    EXPECT(wf_mpi_acc_merge(NULL, acc, 1 + (my_rank > 0), WORLD) == expected);
    EXPECT((my_rank ? wf_mpi_acc_merge(NULL, acc, 1, WORLD)
                    : wf_mpi_sum(NULL, data, 4, out, WORLD)) == expected);
    for (int k = 0; ranks > 1 && k < 4; k++)
        EXPECT(error_says("must match") && out[k] == UNTOUCHED);
}

/* Even a description from which no size can be read fails on every rank, and the next call pairs
 * with the right one. */
void unreadable_descriptions(void)
{
    const int culprit = ranks - 1;
    const bool mine = my_rank == culprit;
    double out[4] = {UNTOUCHED};
    wf_accumulator acc = {{0}};
    wf_mpi_request *request;
    wf_reduce_desc desc = flat_sum(data, &four, out);
    const wf_scan_desc scan = {.size = mine ? 0 : sizeof scan, .x = desc.x, .out = {.data = out}};
    const mistake unset = MISTAKE(WF_ERROR_ARGUMENT, "size field"),
                  null = MISTAKE(WF_ERROR_ARGUMENT, "null pointer");
    desc.size = mine ? 0 : sizeof desc;
    expect_failure(wf_mpi_reduce(NULL, &desc, NULL, WORLD), unset, mine, culprit, true);
    expect_failure(wf_mpi_scan(NULL, &scan, WORLD), unset, mine, culprit, true);
    EXPECT(wf_mpi_reduce_start(NULL, &desc, NULL, 1, WORLD, &request) == WF_OK);
    expect_failure(wf_mpi_wait(&request), unset, mine, culprit, false);

    desc.size = sizeof desc;
    expect_failure(wf_mpi_reduce(NULL, mine ? NULL : &desc, NULL, WORLD), null, mine, culprit,
                   true);
    expect_failure(wf_mpi_acc_merge(NULL, mine ? NULL : &acc, 1, WORLD), null, mine, culprit, true);
    desc.x.type = mine ? WF_TYPE_DEFAULT : WF_F64;
    expect_failure(wf_mpi_reduce(NULL, &desc, NULL, WORLD),
                   MISTAKE(WF_ERROR_ARGUMENT, "x has no type"), mine, culprit, true);
    wf_acc_add_f64(&acc, 1);
    acc.word[WF_ACC_WEIGHT] = mine ? -1 : 1;
    expect_failure(wf_mpi_acc_merge(NULL, &acc, 1, WORLD), MISTAKE(WF_ERROR_HEADROOM, "headroom"),
                   mine, culprit, true);
    EXPECT(out[0] == UNTOUCHED && acc.word[WF_ACC_COUNT] == 1);
    EXPECT(wf_mpi_sum(NULL, data, 4, out, WORLD) == WF_OK && out[0] == 10 * ranks);
}

void refusals(void)
{
    const size_t many[2] = {(size_t)1 << 28, 1};
    double out = UNTOUCHED;
    wf_mpi_request *request;
    wf_reduce_desc descs[2] = {flat_sum(data, &four, &out), flat_sum(data, &four, &out)};
    descs[1].initial = &out;
    expect_failure(wf_mpi_reduce_batch(NULL, descs, NULL, 2, WORLD),
                   MISTAKE(WF_ERROR_UNSUPPORTED, "the result of entry 0"), !my_rank, 0, true);

    const wf_status started =
        wf_mpi_reduce_start(NULL, descs, NULL, 1, WORLD, my_rank ? &request : NULL);
    expect_failure(my_rank ? wf_mpi_wait(&request) : started,
                   MISTAKE(WF_ERROR_ARGUMENT, "request is a null pointer"), !my_rank, 0, false);

    descs->op = WF_PROD;
    EXPECT(wf_mpi_reduce(NULL, descs, NULL, WORLD) == WF_ERROR_UNSUPPORTED);
    EXPECT(error_says("floating-point product"));
    descs->op = WF_BIT_OR;
    EXPECT(wf_mpi_reduce_start(NULL, descs, NULL, 1, WORLD, &request) == WF_ERROR_UNSUPPORTED);
    EXPECT(error_says("has no operation") && !request);

    descs[0] = flat_sum(data, many, &out);
    descs->x.rank = 2;
    descs->axes = WF_AXIS(1);
    EXPECT(wf_mpi_reduce(NULL, descs, NULL, WORLD) == WF_ERROR_ARGUMENT);
    EXPECT(error_says("too many results"));

    EXPECT(wf_mpi_reduce(NULL, NULL, NULL, WORLD) == WF_ERROR_ARGUMENT);
    EXPECT(wf_mpi_scan(NULL, NULL, WORLD) == WF_ERROR_ARGUMENT);
    EXPECT(wf_mpi_wait(NULL) == WF_ERROR_ARGUMENT);
    EXPECT(wf_mpi_test(&request, NULL) == WF_ERROR_ARGUMENT);
    EXPECT(out == UNTOUCHED);
}

void outside_mpi(const char *when)
{
    double out = UNTOUCHED;
    EXPECT(wf_mpi_sum(NULL, data, 4, &out, WORLD) == WF_ERROR_MPI);
    EXPECT(error_says(when) && out == UNTOUCHED);
}
