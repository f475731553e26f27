/* The forms of the calls, and what they ask of MPI. */
#include "tests/harness/released.h"
#include "tests/mpi/ranks.h"
#include <float.h>
#include <math.h>
#include <pthread.h>

/* Rank 0 of several holds nothing, and the others hold more and more. */
static size_t start_of(int rank, size_t n)
{
    const size_t k = rank ? (size_t)rank - 1 : 0, others = (size_t)ranks - 1;
    return rank == ranks ? n : rank ? n * k * k / (others * others) : 0;
}

/* A call on the whole array, and its MPI twin on this rank's part. */
#define SAME_BITS(local, R, whole_arguments, part_arguments)                                       \
    {                                                                                              \
        R want, got;                                                                               \
        memset(&got, 1, sizeof got);                                                               \
        require(wf_##local whole_arguments);                                                       \
        EXPECT(wf_mpi_##local part_arguments == WF_OK);                                            \
        EXPECT(!memcmp((char *)&got, (char *)&want, sizeof got));                                  \
    }
#define UNARY(name, x, R)                                                                          \
    SAME_BITS(name, R, (NULL, x, N, &want), (NULL, n ? x + first : NULL, n, &got, WORLD))
#define BINARY(name, x, R)                                                                         \
    SAME_BITS(name, R, (NULL, x, x + 1, N, &want), (NULL, x + first, x + first + 1, n, &got, WORLD))
#define MOMENT(name, x, R)                                                                         \
    SAME_BITS(name, R, (NULL, x, N, 1, &want), (NULL, x + first, n, 1, &got, WORLD))
#define PAIRED(name, x, R)                                                                         \
    SAME_BITS(name, R, (NULL, x, x + 1, N, 1, &want),                                              \
              (NULL, x + first, x + first + 1, n, 1, &got, WORLD))
#define INDEX(name, x)                                                                             \
    SAME_BITS(name, int64_t, (NULL, x, N, &want), (NULL, x + first, n, (int64_t)first, &got, WORLD))

/* Enough elements for a team of threads. The extremes recur on every rank. */
void typed_calls(void)
{
    enum { N = 200003, PERIOD = 997 };
    static double d[N + 1], prefixes[N], mine[N];
    static float f[N + 1];
    static int32_t i[N + 1];
    static wf_cf64 z[N + 1];
    static uint16_t h[N + 1]; /* finite as either kind of 16-bit float */
    const size_t first = start_of(my_rank, N), n = start_of(my_rank + 1, N) - first;
    for (size_t k = 0; k <= N; k++) {
        rng r = {(k + PERIOD / 2) % PERIOD};
        i[k] = (int32_t)random_bits(&r) | 1;
        f[k] = (float)(d[k] = ldexp(i[k], between(&r, -70, 10)));
        h[k] = (uint16_t)(i[k] & 0x3fff);
        z[k] = d[k] + i[k] * (wf_cf64)__builtin_complex(0.0, 1.0);
    }
    /* clang-format off */
    UNARY(sum, d, double) UNARY(sum, f, float) UNARY(sum, f, double) UNARY(sum, i, int64_t)
    UNARY(sum, z, wf_cf64) UNARY(asum, d, double) UNARY(sumsq, f, double) UNARY(nrm2, z, double)
    UNARY(mean, d, double) UNARY(prod, i, int64_t) UNARY(min, f, float) UNARY(max, i, int32_t)
    UNARY(maxabs, d, double) UNARY(bit_and, i, int32_t) UNARY(bit_or, i, int32_t)
    UNARY(bit_xor, i, int32_t) UNARY(any, i, int32_t) UNARY(all, i, int32_t)
    UNARY(count_nonzero, i, int64_t) BINARY(dot, d, double) BINARY(dotc, z, wf_cf64)
    MOMENT(var, d, double) MOMENT(std, f, float) INDEX(argmin, d) INDEX(argmax, i)
    UNARY(sum, h, uint64_t) UNARY(sum_f16, h, float) UNARY(nrm2_bf16, h, float)
    UNARY(mean, i, double) UNARY(count_nonzero, d, int64_t) INDEX(argmax_f16, h)
    MOMENT(var, z, double) MOMENT(std, i, double) PAIRED(cov, d, double) PAIRED(cov, f, float)
    BINARY(weighted_mean, d, double) BINARY(weighted_mean_bf16, h, float)
    PAIRED(weighted_var, h, double) PAIRED(weighted_std_f16, h, float)
    require(wf_cumsum(NULL, d, N, prefixes));
    /* clang-format on */
    EXPECT(wf_mpi_cumsum(NULL, d + first, n, mine, WORLD) == WF_OK);
    EXPECT(!memcmp((char *)mine, (char *)(prefixes + first), n * sizeof *mine));
}

/* Rank r holds 4e9 + r, and twice that. */
void merged_moments(void)
{
    const double x[] = {4e9 + my_rank, 8e9 + 2 * my_rank};
    const size_t shape[] = {1, COUNT(x)};
    const wf_reduce_desc desc = {.size = sizeof desc,
                                 .op = WF_VAR,
                                 .axes = WF_AXIS(0),
                                 .x = {.data = x, .type = WF_F64, .rank = 2, .shape = shape}};
    wf_moments m[COUNT(x)] = {0};
    double variance;
    require(wf_accumulate_moments(NULL, &desc, m));
    EXPECT(wf_mpi_acc_merge(NULL, (wf_accumulator *)m, 2 * COUNT(m), WORLD) == WF_OK);
    for (size_t k = 0; k < COUNT(m); k++)
        EXPECT(wf_moments_var_f64(&m[k], 0, &variance) == WF_OK &&
               variance == (k ? 4 : 1) * (ranks * ranks - 1) / 12.0);
}

/* The first rank's terms overflow, the last one's cancel them, and the least term is left. */
void ends_of_the_range(void)
{
    enum { N = 4097 };
    static double x[N], y[N];
    static float narrow[N];
    const int sign = (my_rank == 0) - (my_rank == ranks - 1);
    double sum, dot;
    for (int k = 0; k < N; k++) {
        x[k] = k ? sign * DBL_MAX : -DBL_TRUE_MIN;
        y[k] = k ? DBL_MAX : DBL_TRUE_MIN;
        narrow[k] = k ? (float)sign * FLT_MAX : -FLT_TRUE_MIN;
    }
    EXPECT(wf_mpi_sum(NULL, x, N, &sum, WORLD) == WF_OK && sum == -ranks * DBL_TRUE_MIN);
    EXPECT(wf_mpi_dot(NULL, x, y, N, &dot, WORLD) == WF_OK && dot == 0 && signbit(dot));
    EXPECT(wf_mpi_sum(NULL, narrow, N, &sum, WORLD) == WF_OK && sum == -ranks * 0x1p-149);
    EXPECT(wf_mpi_sumsq(NULL, narrow, 1, &sum, WORLD) == WF_OK && sum == ranks * 0x1p-298);

    x[0] = my_rank ? 1 : INFINITY;
    x[1] = my_rank == ranks - 1 ? -INFINITY : 1;
    EXPECT(wf_mpi_sum(NULL, x, 1, &sum, WORLD) == WF_OK && sum == INFINITY);
    EXPECT(wf_mpi_sum(NULL, x, 2, &sum, WORLD) == WF_OK && isnan(sum));
}

/* Two ranks hold one row each, so nothing is rounded before a square overflows. */
void lone_squares_that_overflow(void)
{
    enum { COLUMNS = 32 };
    const size_t shape[] = {my_rank < 2, COLUMNS};
    double x[COLUMNS], got[COLUMNS];
    const wf_reduce_desc desc = {sizeof desc, WF_STD, .x = {x, WF_F64, 2, shape},
                                 .axes = WF_AXIS(0), .out = {got}};
    for (int k = 0; k < COLUMNS; k++)
        x[k] = ldexp(my_rank ? -1 : 1, 500 + k);
    for (int blocks = 0; blocks < 2; blocks++) {
        wf_mpi_request *request = NULL;
        memset(got, -1, sizeof got);
        if (blocks)
            EXPECT(wf_mpi_reduce(NULL, &desc, NULL, WORLD) == WF_OK);
        else
            EXPECT(wf_mpi_reduce_start(NULL, &desc, NULL, 1, WORLD, &request) == WF_OK &&
                   wf_mpi_wait(&request) == WF_OK);
        for (int k = 0; k < COLUMNS; k++)
            EXPECT(got[k] == (ranks > 1 ? fabs(x[k]) : 0));
    }
}

/* The table in docs/mpi.md. */
void payload_sizes(void)
{
    enum { HEADER_BYTES = 32, RESULTS = 300 };
    static const struct {
        wf_op op;
        wf_type type;
        int bytes_of_three;
        bool weighted;
    } table[] = {{WF_SUM, WF_F32, 3 * 104, false},  {WF_SUM, WF_F64, 3 * 560, false},
                 {WF_MEAN, WF_F32, 3 * 104, false}, {WF_MEAN, WF_F64, 3 * 560, false},
                 {WF_DOT, WF_F32, 3 * 176, false},  {WF_DOT, WF_F64, 3 * 1088, false},
                 {WF_NRM2, WF_F32, 3 * 176, false}, {WF_NRM2, WF_F64, 3 * 1088, false},
                 {WF_VAR, WF_F32, 3 * 264, false},  {WF_VAR, WF_F64, 3 * 1632, false},
                 {WF_MAX, WF_F32, 32, false},       {WF_ARGMAX, WF_F64, 3 * 32, false},
                 {WF_SUM, WF_I32, 32, false},       {WF_BIT_OR, WF_I64, 32, false},
                 {WF_MEAN, WF_F32, 3 * 464, true},  {WF_MEAN, WF_F64, 3 * 2160, true},
                 {WF_COV, WF_F32, 3 * 688, false},  {WF_COV, WF_F64, 3 * 3232, false},
                 {WF_VAR, WF_F32, 3 * 688, true},   {WF_VAR, WF_F64, 3 * 4304, true},
                 {WF_COV, WF_F32, 3 * 912, true},   {WF_COV, WF_F64, 3 * 5376, true},
                 {WF_SUM, WF_F16, 3 * 104, false}};
    for (size_t k = 0; k < COUNT(table); k++) {
        size_t shape[2] = {0, 5}, none, many;
        const wf_reduce_desc desc = {.size = sizeof desc,
                                     .op = table[k].op,
                                     .axes = WF_AXIS(1),
                                     .x = {.type = table[k].type, .rank = 2, .shape = shape},
                                     .weights = {.type = table[k].weighted ? table[k].type : 0}};
        require(wf_mpi_payload_bytes(&desc, 1, &none));
        shape[0] = RESULTS;
        require(wf_mpi_payload_bytes(&desc, 1, &many));
        if (none != HEADER_BYTES || many - none != RESULTS / 3 * (size_t)table[k].bytes_of_three)
            fault("row %zu takes %zu bytes, and %zu a result", k, none, (many - none) / RESULTS);
    }
}

void requests_in_any_order(void)
{
    enum { REQUESTS = 3 };
    const size_t n = 1;
    double x, sums[REQUESTS];
    wf_mpi_request *requests[REQUESTS];
    int done = 0;
    for (int k = 0; k < REQUESTS; k++) {
        const wf_reduce_desc desc = flat_sum(&x, &n, &sums[k]);
        x = k + 1;
        sums[k] = -1;
        EXPECT(wf_mpi_reduce_start(NULL, &desc, NULL, 1, WORLD, &requests[k]) == WF_OK);
        EXPECT(requests[k] && sums[k] == -1);
    }
    while (!done)
        EXPECT(wf_mpi_test(&requests[my_rank % REQUESTS], &done) == WF_OK);
    EXPECT(!requests[my_rank % REQUESTS]);
    for (int k = REQUESTS - 1; k >= 0; k--)
        EXPECT(wf_mpi_wait(&requests[k]) == WF_OK && !requests[k] && sums[k] == (k + 1) * ranks);
    done = 0;
    EXPECT(wf_mpi_test(requests, &done) == WF_OK && done);
}

/* Odd and even ranks, each in reverse order. */
void other_communicators(void)
{
    const double one = 1;
    double sum = 0;
    int rank, size;
    MPI_Comm half, bridge;
    MPI_Comm_split(WORLD, my_rank % 2, -my_rank, &half);
    MPI_Comm_rank(half, &rank);
    MPI_Comm_size(half, &size);
    EXPECT(wf_mpi_sum(NULL, &one, 1, &sum, half) == WF_OK && sum == size);
    EXPECT(wf_mpi_cumsum(NULL, &one, 1, &sum, half) == WF_OK && sum == rank + 1);
    EXPECT(wf_mpi_sum(NULL, &one, 1, &sum, MPI_COMM_SELF) == WF_OK && sum == 1);
    EXPECT(wf_mpi_sum(NULL, &one, 1, &sum, MPI_COMM_NULL) == WF_ERROR_ARGUMENT);
    EXPECT(error_says("MPI_COMM_NULL"));
    if (ranks > 1) {
        const int last = ranks - 1, other_leader = last % 2 == my_rank % 2 ? last - 1 : last;
        MPI_Intercomm_create(half, 0, WORLD, other_leader, 0, &bridge);
        EXPECT(wf_mpi_sum(NULL, &one, 1, &sum, bridge) == WF_ERROR_UNSUPPORTED);
        EXPECT(error_says("intercommunicator"));
        MPI_Comm_free(&bridge);
    }
    MPI_Comm_free(&half);
}

typedef struct worker {
    pthread_t thread;
    MPI_Comm comm;
    double scale;
    int wrong;
} worker;

static void *work(void *argument)
{
    worker *w = argument;
    for (int round = 0; round < 10; round++) {
        const double x = w->scale * (my_rank + 1);
        double sum = 0, max = 0;
        w->wrong += wf_mpi_sum(NULL, &x, 1, &sum, w->comm) != WF_OK;
        w->wrong += wf_mpi_max(NULL, &x, 1, &max, w->comm) != WF_OK;
        w->wrong += 2 * sum != w->scale * ranks * (ranks + 1) || max != w->scale * ranks;
    }
    return NULL;
}

void concurrent_threads(void)
{
    worker workers[3] = {{.scale = 1}, {.scale = 10}, {.scale = 100}};
    for (size_t k = 0; k < COUNT(workers); k++)
        MPI_Comm_dup(WORLD, &workers[k].comm);
    for (size_t k = 0; k < COUNT(workers); k++)
        if (pthread_create(&workers[k].thread, NULL, work, &workers[k]))
            abort();
    for (size_t k = 0; k < COUNT(workers); k++)
        pthread_join(workers[k].thread, NULL);
    for (size_t k = 0; k < COUNT(workers); k++) {
        EXPECT(!workers[k].wrong);
        MPI_Comm_free(&workers[k].comm);
    }
}

/* The first release's structs, each ending where memory does. */
void released_structs(void)
{
    const size_t n = 2;
    const double x[] = {1, 2 + my_rank};
    double sum = 0, prefixes[2] = {0};
    int64_t index = 0;
    const released_view view = {x, WF_F64, 1, .shape = &n};
    const released_reduce_desc descs[] = {
        {sizeof *descs, .x = view, .out = {.data = &sum}},
        {sizeof *descs, WF_ARGMAX, .x = view, .out = {.data = &index}}};
    const released_origin origins[] = {{.size = sizeof *origins},
                                       {sizeof *origins, .first = {INT64_C(2) * my_rank}}};
    const released_scan_desc scan = {sizeof scan, .x = view, .out = {.data = prefixes}};
    target *on = targets.target;
    block d = block_create(on, PLACE_BEFORE_GUARD, descs, sizeof descs);
    block o = block_create(on, PLACE_BEFORE_GUARD, origins, sizeof origins);
    block s = block_create(on, PLACE_BEFORE_GUARD, &scan, sizeof scan);
    wf_mpi_request *request = NULL;
    for (int blocking = 0; blocking <= 1; blocking++, sum = 0, index = 0) {
        EXPECT((blocking ? wf_mpi_reduce_batch(NULL, (void *)d.data, (void *)o.data, 2, WORLD)
                         : wf_mpi_reduce_start(NULL, (void *)d.data, (void *)o.data, 2, WORLD,
                                               &request)) == WF_OK);
        EXPECT(wf_mpi_wait(&request) == WF_OK && 2 * sum == ranks * (ranks + 5) &&
               index == 2 * ranks - 1);
    }
    EXPECT(wf_mpi_scan(NULL, (void *)s.data, WORLD) == WF_OK &&
           2 * prefixes[1] == (my_rank + 1) * (my_rank + 6));
    block_destroy(on, &s);
    block_destroy(on, &o);
    block_destroy(on, &d);
}
