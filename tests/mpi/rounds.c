/* Which messages a blocking call sends, and the exact round for results that they
 * leave undecided. */
#include "tests/mpi/ranks.h"

#include <float.h>
#include <math.h>

enum { OPENING_BYTES = 256, RECORD_BYTES = 32, EXACT_SUM_BYTES = 560, MOST_NOTED = 64 };

static _Thread_local int messages;
static _Thread_local size_t sent[MOST_NOTED];

/* The profiling interface shows what the library sends. */
int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    int bytes;
    MPI_Type_size(type, &bytes);
    sent[messages++ % MOST_NOTED] = (size_t)count * (size_t)bytes;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

static void forget_messages(void)
{
    messages = 0;
}

static bool took_exact_pass(wf_context *ctx)
{
    int took = 0;
    require(wf_took_exact_pass(ctx, &took));
    return took;
}

/* A field that decays, one that is all zero, and a few statistics each fit the opening. */
void one_collective(void)
{
    enum { N = 5000 };
    static double x[N], zeros[N];
    const size_t n = N;
    const wf_op ops[] = {WF_MIN, WF_MAX, WF_MEAN, WF_STD};
    wf_reduce_desc descs[COUNT(ops)];
    wf_accumulator acc = {{0}};
    double got, want, results[COUNT(ops)];
    for (int rank = 0; rank < ranks; rank++) {
        rng r = {(uint64_t)rank};
        for (int i = 0; i < N; i++) {
            const double term =
                ldexp((double)(random_bits(&r) >> 11), -60 * (i % 512) / 512 - 70 * rank);
            wf_acc_add_product_f64(&acc, term, term);
            x[i] = rank == my_rank ? term : x[i];
        }
    }
    require(wf_acc_sum_f64(&acc, &want));
    for (size_t k = 0; k < COUNT(ops); k++) {
        descs[k] = flat_sum(x, &n, &results[k]);
        descs[k].op = ops[k];
    }
    took_exact_pass(NULL);
    forget_messages();
    EXPECT(wf_mpi_dot(NULL, x, x, N, &got, WORLD) == WF_OK && got == want);
    EXPECT(wf_mpi_dot(NULL, x, zeros, N, &got, WORLD) == WF_OK && got == 0 && !signbit(got));
    EXPECT(wf_mpi_reduce_batch(NULL, descs, NULL, COUNT(ops), WORLD) == WF_OK);
    EXPECT(messages == 3 && sent[0] == OPENING_BYTES && sent[1] == OPENING_BYTES &&
           sent[2] == OPENING_BYTES);
    EXPECT(!took_exact_pass(NULL));
}

/* The dots share a vector, so they are fused as well. */
void fused_dots(void)
{
    enum { DOTS = 40, N = 3 };
    const size_t n = N;
    double x[DOTS + N], results[DOTS + 1];
    wf_reduce_desc descs[DOTS + 1];
    for (int k = 0; k < DOTS + N; k++)
        x[k] = k + my_rank;
    for (int k = 0; k <= DOTS; k++) {
        descs[k] = flat_sum(x + k, &n, &results[k]);
        descs[k].op = k < DOTS ? WF_DOT : WF_MAX;
        descs[k].y.data = k < DOTS ? x : NULL;
    }
    forget_messages();
    EXPECT(wf_mpi_reduce_batch(NULL, descs, NULL, DOTS, WORLD) == WF_OK);
    EXPECT(messages == 2 && sent[1] == (size_t)DOTS * RECORD_BYTES);
    EXPECT(wf_mpi_reduce_batch(NULL, descs, NULL, DOTS + 1, WORLD) == WF_OK);
    EXPECT(results[DOTS] == DOTS + 1 + ranks);
    for (int k = 0; k < DOTS; k++) {
        int want = 0;
        for (int rank = 0; rank < ranks; rank++)
            for (int i = 0; i < N; i++)
                want += (k + i + rank) * (i + rank);
        EXPECT(results[k] == want);
    }
    EXPECT(wf_mpi_reduce_batch(NULL, NULL, NULL, 0, WORLD) == WF_OK);
}

enum { TERMS = 5, POSITIONS = TERMS + 1 }; /* the last holds zero */

/* A rank's terms of a result. In a hard one the last rank's lie too far apart for any estimate, and
 * the least of them breaks a tie with the first rank's. The other ranks' own sums are exact. */
static double term_of(size_t result, int rank, int i, bool hard)
{
    const double breaker = result % 2 ? 0x1p-400 : -0x1p-400;
    const double last[TERMS] = {0x1p-53, 0x1p-200, breaker, -0x1p-200, 0};
    if (!hard)
        return (double)(result + (size_t)(rank + i));
    return (rank == 0 && i == TERMS - 1) + (rank == ranks - 1 ? last[i] : 0);
}

static double sum_of(size_t result, bool hard)
{
    if (hard)
        return result % 2 ? 1 + 0x1p-52 : 1;
    return (double)(result * TERMS * (size_t)ranks) + TERMS * ranks * (ranks + TERMS - 2) / 2.0;
}

/* An operation whose result is that sum, its records and the bytes that it takes exactly. */
typedef struct sender {
    wf_op op;
    size_t sums, exact_bytes;
} sender;

static const sender plain_sum = {WF_SUM, 1, EXACT_SUM_BYTES};

/* The last position makes the weights add up to 1, and their products with y to 0. */
static void add_operands(wf_reduce_desc *desc, block *operands, target *on)
{
    static const ptrdiff_t each_row[] = {0, 0, sizeof(double)};
    const double last = (my_rank == 0) - TERMS;
    const double values[2][POSITIONS] = {{1, 1, 1, 1, 1, last}, {1, 1, 1, 1, 1, -TERMS / last}};
    *operands = block_create(on, on->inputs, values, sizeof values);
    if (desc->op != WF_SUM)
        desc->weights = (wf_view){operands->data, .strides = each_row};
    if (desc->op == WF_COV)
        desc->y = (wf_view){operands->data + sizeof *values, .strides = each_row};
}

/* Results of shape (planes, lines), of which every `period`-th is hard. Odd ranks hold their terms
 * transposed, and reverse the lines. */
static void check_hard_results(sender s, size_t planes, size_t lines, size_t period)
{
    target *on = targets.target;
    const size_t results = planes * lines, shape[] = {planes, lines, POSITIONS};
    const ptrdiff_t size = sizeof(double), across = (ptrdiff_t)planes * size;
    const ptrdiff_t own[] = {size, -across, (ptrdiff_t)results * size};
    const ptrdiff_t packed[] = {(ptrdiff_t)lines * POSITIONS * size, POSITIONS * size, size};
    const ptrdiff_t *strides = my_rank % 2 ? own : packed,
                    origin = my_rank % 2 ? (ptrdiff_t)(lines - 1) * across : 0;
    double *terms = allocate(results * POSITIONS, sizeof *terms),
           *sums = allocate(results, sizeof *sums);
    size_t hard = 0, exact_bytes = 0;
    for (size_t k = 0; k < results; hard += k % period == 0, k++)
        for (int i = 0; i < TERMS; i++)
            terms[(origin + (ptrdiff_t)(k / lines) * strides[0] +
                   (ptrdiff_t)(k % lines) * strides[1] + i * strides[2]) /
                  size] = term_of(k, my_rank, i, k % period == 0);
    block x = block_create(on, on->inputs, terms, results * POSITIONS * sizeof *terms), others;
    wf_reduce_desc desc = {.size = sizeof desc,
                           .op = s.op,
                           .axes = WF_AXIS(2),
                           .x = {x.data + origin, WF_F64, 3, shape, .strides = strides},
                           .out = {.data = sums}};
    const size_t records = results * s.sums + (s.op == WF_SUM ? 0 : (results + 2) / 3);
    add_operands(&desc, &others, on);
    forget_messages();
    EXPECT(wf_mpi_reduce(on->ctx, &desc, NULL, WORLD) == WF_OK);
    for (int m = records * RECORD_BYTES < OPENING_BYTES ? 1 : 2; m < messages; m++)
        exact_bytes += sent[m] - sizeof(uint64_t);
    EXPECT(exact_bytes == hard * s.exact_bytes && took_exact_pass(on->ctx));
    for (size_t k = 0; k < results; k++)
        if (sums[k] != sum_of(k, k % period == 0))
            fault("on %s, result %zu of %zu is %a", on->name, k, results, sums[k]);
    block_destroy(on, &others);
    block_destroy(on, &x);
    free(sums);
    free(terms);
}

/* Only the undecided results are sent exactly, in several messages if they are many. */
void some_results_are_undecided(void)
{
    check_hard_results(plain_sum, 1, 1, 1);
    check_hard_results(plain_sum, 2, 3, 5);
    check_hard_results(plain_sum, 7, 11, 3);
    check_hard_results(plain_sum, 3, 700, 1001);
    check_hard_results(plain_sum, 5, 120, 1);
}

void some_statistics_are_undecided(void)
{
    static const sender senders[] = {{WF_MEAN, 2, 2160}, {WF_COV, 5, 5376}};
    for (size_t k = 0; k < COUNT(senders); k++) {
        check_hard_results(senders[k], 1, 1, 1);
        check_hard_results(senders[k], 7, 11, 3);
        check_hard_results(senders[k], 2, 70, 1);
    }
}

/* The first rank's terms are beyond an accumulator, and the last one's cancel them. The ranks
 * between have no elements, and so no pointers. */
void weights_that_cancel_across_ranks(void)
{
    static const double x[] = {DBL_MAX, 10, 20, DBL_MAX}, w[] = {DBL_MAX, 1, 3, -DBL_MAX};
    static const struct {
        wf_op op;
        double result;
    } rows[] = {{WF_MEAN, 17.5}, {WF_VAR, 18.75}};
    const size_t first = my_rank ? 2 : 0, n = (my_rank ? 0 : 2) + (my_rank == ranks - 1 ? 2 : 0);
    for (size_t k = 0; k < COUNT(rows); k++) {
        double result = 0;
        wf_reduce_desc desc = flat_sum(n ? x + first : NULL, &n, &result);
        desc.op = rows[k].op;
        desc.weights = (wf_view){n ? w + first : NULL, .type = WF_F64};
        EXPECT(wf_mpi_reduce(NULL, &desc, NULL, WORLD) == WF_OK && result == rows[k].result);
    }
}

/* Sums that cancel across the ranks, each with its own initial value on rank 0. */
void cancelling_with_initial_values(void)
{
    const size_t shape[] = {2, 3};
    const double large = ((my_rank == 0) - (my_rank == ranks - 1)) * 0x1p300;
    const double x[] = {large, 0x1p-300, 0x1p-900, 1, 2, 3};
    double sums[] = {-0x1p-300 * ranks, 0.5};
    const wf_reduce_desc desc = {.size = sizeof desc,
                                 .axes = WF_AXIS(1),
                                 .x = {x, WF_F64, 2, .shape = shape},
                                 .out = {.data = sums},
                                 .initial = sums};
    EXPECT(wf_mpi_reduce(NULL, &desc, NULL, WORLD) == WF_OK);
    EXPECT(sums[0] == 0x1p-900 * ranks && sums[1] == 0.5 + 6 * ranks);
}

void merged_accumulators(void)
{
    enum { EMPTY, NARROW, WIDE, SPECIAL, KINDS };
    target *on = targets.target;
    wf_accumulator mine[KINDS] = {{{0}}}, want[KINDS] = {{{0}}};
    for (int rank = 0; rank < ranks; rank++)
        for (wf_accumulator *acc = want; acc; acc = acc == want && rank == my_rank ? mine : NULL) {
            wf_acc_add_f64(&acc[NARROW], rank % 2 ? -0.1 : 0.3);
            wf_acc_add_product_f64(&acc[WIDE], rank ? 0x1p-1074 : -0x1.8p1023,
                                   rank ? 0x1p-1074 : 0x1p1023);
            wf_acc_add_f64(&acc[SPECIAL], rank ? INFINITY : NAN);
        }
    for (int k = 0; k < KINDS; k++)
        require(wf_acc_normalize(&want[k]));
    for (size_t count = 0; count <= KINDS; count++) {
        block acc = block_create(on, on->outputs, mine, sizeof mine);
        forget_messages();
        EXPECT(wf_mpi_acc_merge(on->ctx, (wf_accumulator *)acc.data, count, WORLD) == WF_OK);
        const wf_accumulator *got = (wf_accumulator *)block_fetch(on, &acc);
        EXPECT(!memcmp(got, want, count * sizeof *got));
        EXPECT(!memcmp(got + count, mine + count, (KINDS - count) * sizeof *got));
        EXPECT(count != NARROW + 1 || sent[1] <= count * 9 * sizeof(int64_t));
        block_destroy(on, &acc);
    }
}
