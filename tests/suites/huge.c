/* More than 2^32 elements. The arrays are zero but for a few places, so the answers are plain and
 * untouched host pages cost no memory. */
#include "tests/suites/suite.h"
#include <sys/mman.h>

#define TWO_32 ((size_t)1 << 32)
#define LENGTH (TWO_32 + 8)
#define TELLTALE (TWO_32 + 5) /* the position that a 32-bit index misses */

typedef struct array {
    wf_context *ctx;
    char *data;
    wf_type type;
} array;

static array zeros(wf_type type)
{
    enum { PIECE = 1 << 24 };
    const size_t bytes = LENGTH * type_size(type);
    array a = {context_with("WARPFOLD_BACKEND", on_cuda() ? "cuda" : "cpu"), NULL, type};
    void *data = mmap(NULL, on_cuda() ? PIECE : bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(data != MAP_FAILED);
    if (!on_cuda()) {
        a.data = data;
        return a;
    }
    void *device = NULL;
    CHECK_OK(wf_alloc(a.ctx, bytes, &device));
    a.data = device;
    CHECK_OK(wf_copy(a.ctx, a.data, data, PIECE));
    munmap(data, PIECE);
    for (size_t done = PIECE; done < bytes; done *= 2)
        CHECK_OK(wf_copy(a.ctx, a.data + done, a.data, done < bytes - done ? done : bytes - done));
    return a;
}

static void release(const array *a)
{
    if (on_cuda())
        CHECK_OK(wf_free(a->ctx, a->data));
    else
        munmap(a->data, LENGTH * type_size(a->type));
    wf_context_destroy(a->ctx);
}

static void put(const array *a, size_t i, double value)
{
    const float real = (float)value;
    const uint8_t byte = a->type == WF_U8 ? (uint8_t)value : 0;
    const size_t size = type_size(a->type);
    CHECK_OK(wf_copy(a->ctx, a->data + i * size, size == 1 ? (const void *)&byte : &real, size));
}

static double get(const array *a, size_t i)
{
    float real = 0;
    uint8_t byte = 0;
    const size_t size = type_size(a->type);
    CHECK_OK(wf_copy(a->ctx, size == 1 ? (void *)&byte : &real, a->data + i * size, size));
    return size == 1 ? (float)byte : real;
}

static const size_t length = LENGTH, rows[] = {2, LENGTH / 2}, columns[] = {LENGTH / 2, 2};
static const int64_t offsets[] = {0, 7, TWO_32 + 4, LENGTH};

/* Reduces the array as two rows, as two columns, and as three segments. */
static void reduce_in_shapes(const array *a, wf_op op, void *by_row, void *by_column,
                             void *by_segment)
{
    wf_reduce_desc d = {.size = sizeof d,
                        .op = op,
                        .axes = WF_AXIS(1),
                        .x = {a->data, a->type, 2, .shape = rows},
                        .out = {.data = by_row}};
    CHECK_OK(wf_reduce(a->ctx, &d));
    d.axes = WF_AXIS(0);
    d.x.shape = columns;
    d.out.data = by_column;
    CHECK_OK(wf_reduce(a->ctx, &d));
    d.x.rank = 1;
    d.x.shape = &length;
    d.segments = (wf_segments){offsets, .count = 3};
    d.out.data = by_segment;
    CHECK_OK(wf_reduce(a->ctx, &d));
}

START_TEST(indices_of_bytes)
{
    const array a = zeros(WF_U8);
    const int64_t want[] = {TELLTALE, 0, TELLTALE - LENGTH / 2, 0, TELLTALE / 2, 0, 7, TELLTALE};
    int64_t got[COUNT(want)];
    put(&a, TELLTALE, 1);
    CHECK_OK(wf_argmax_u8(a.ctx, (uint8_t *)a.data, LENGTH, &got[0]));
    reduce_in_shapes(&a, WF_ARGMAX, &got[1], &got[3], &got[5]);
    release(&a);
    for (size_t k = 0; k < COUNT(want); k++)
        ck_assert_int_eq(got[k], want[k]);
}
END_TEST

/* A tie that only an element past 2^32 breaks. */
static array near_tie(void)
{
    const array a = zeros(WF_F32);
    put(&a, 1, 1);
    put(&a, TWO_32 - 1, 0x1p-24);
    put(&a, TELLTALE, 0x1p-120);
    return a;
}

START_TEST(sums_of_floats)
{
    const array a = near_tie();
    const float want[] = {1 + 0x1p-23F, 1, 0x1p-24F, 0, 1 + 0x1p-23F, 1, 0x1p-24F, 0x1p-120F};
    float got[COUNT(want)];
    CHECK_OK(wf_sum_f32(a.ctx, (float *)a.data, LENGTH, &got[0]));
    reduce_in_shapes(&a, WF_SUM, &got[1], &got[3], &got[5]);
    release(&a);
    for (size_t k = 0; k < COUNT(want); k++)
        CHECK_BITS(got[k], want[k]);
}
END_TEST

/* Every term fills its limbs, so counts and carries must both be wider than 32 bits. */
START_TEST(one_value_repeated)
{
    target *on = &targets->target[0];
    const double value = 0x1.fffffffffffffp0;
    block x = block_create(on, on->inputs, &value, sizeof value);
    wf_reduce_desc d = {.size = sizeof d,
                        .x = {x.data, WF_F64, 1, &length, .strides = (ptrdiff_t[]){0}}};
    wf_accumulator acc = {{0}};
    double out;
    CHECK_OK(wf_accumulate(NULL, &d, &acc));
    ck_assert_int_eq(acc.word[WF_ACC_COUNT], LENGTH);
    CHECK_OK(wf_acc_sum_f64(&acc, &out));
    CHECK_BITS(out, value * (double)LENGTH);
    d.op = WF_MEAN;
    d.out.data = &out;
    CHECK_OK(wf_reduce(NULL, &d));
    CHECK_BITS(out, value);
    block_destroy(on, &x);
}
END_TEST

/* The squares overflow, so only the exact pass has the answer. It gets over 2^31 of them: from the
 * one segment of a far longer axis, and from vectors of many components. */
START_TEST(norms_of_one_large_value)
{
    enum { VECTORS = 1024, COMPONENTS = (1 << 21) + 1 };
    static double values[COMPONENTS];
    static const int64_t segment[] = {0, (INT64_C(1) << 31) + 1};
    target *on = &targets->target[0];
    for (size_t k = 0; k < COMPONENTS; k++)
        values[k] = 0x1.fffffffffffffp+612;
    block x = block_create(on, on->inputs, values, sizeof values);
    size_t extent = (size_t)1 << 48;
    double out;
    wf_reduce_desc d = {
        sizeof d,           WF_NRM2,
        .axes = WF_AXIS(0), .x = {x.data, WF_F64, 1, &extent, .strides = (ptrdiff_t[]){0}},
        .out.data = &out,   .segments = {segment, .count = 1}};
    CHECK_OK(wf_reduce(on->ctx, &d));
    CHECK_BITS(out, 0x1.6a09e6695dc6ap+628);
    d.segments = (wf_segments){0};
    d.map = WF_MAP_LENGTH;
    d.components = COMPONENTS;
    extent = VECTORS;
    CHECK_OK(wf_reduce(on->ctx, &d));
    CHECK_BITS(out, 0x1.6a09ec101b4b1p+628);
    block_destroy(on, &x);
}
END_TEST

/* The sum overflows a double, so the mean takes a window. Its terms wrap the limbs. */
START_TEST(a_bin_of_one_large_value)
{
    target *on = &targets->target[0];
    const double value = 0x1.fffffffffffffp1023;
    const size_t extent = ((size_t)1 << 31) + 4097;
    const ptrdiff_t broadcast = 0;
    block x = block_create(on, on->inputs, &value, sizeof value);
    double out[2];
    const wf_reduce_desc d = {sizeof d,
                              WF_MEAN,
                              .x = {x.data, WF_F64, 1, &extent, .strides = &broadcast},
                              .out.data = out,
                              .keys = {x.data, WF_U8, .strides = &broadcast},
                              .bins = 2,
                              .first_key = UINT8_MAX};
    CHECK_OK(wf_reduce(on->ctx, &d));
    CHECK_BITS(out[0], value);
    CHECK_BITS(out[1], NAN);
    block_destroy(on, &x);
}
END_TEST

START_TEST(scan_of_bytes)
{
    const array a = zeros(WF_U8);
    put(&a, 3, 200);
    put(&a, TELLTALE, 100);
    CHECK_OK(wf_cumsum_u8(a.ctx, (uint8_t *)a.data, LENGTH, (uint8_t *)a.data));
    for (size_t i = 0; i < LENGTH; i += i < 8 || i >= TWO_32 ? 1 : (TWO_32 - 8) / 8)
        CHECK_BITS(get(&a, i), i < 3 ? 0 : i < TELLTALE ? 200 : (200 + 100) % 256);
    release(&a);
}
END_TEST

/* On the host, a segment at the far end saves writing 16 GiB. */
START_TEST(scan_of_floats)
{
    const array a = near_tie();
    const size_t first = on_cuda() ? 1 : TWO_32 - 100000;
    const int64_t cut[] = {(int64_t)first, LENGTH};
    const wf_scan_desc d = {.size = sizeof d,
                            .x = {a.data, WF_F32, 1, .shape = &length},
                            .out = {.data = a.data},
                            .segments = {on_cuda() ? NULL : cut, .count = !on_cuda()}};
    put(&a, first, 1);
    CHECK_OK(wf_scan(a.ctx, &d));
    CHECK_BITS(get(&a, first - 1), 0);
    for (size_t i = TWO_32 - 8; i < LENGTH; i++)
        CHECK_BITS(get(&a, i), i < TELLTALE ? 1 : 1 + 0x1p-23);
    release(&a);
}
END_TEST

void huge_suite(void)
{
    if (current_tier != TIER_LONG)
        return;
    test_on(BOTH, indices_of_bytes);
    test_on(BOTH, sums_of_floats);
    test_on(BOTH, one_value_repeated);
    test_on(BOTH, norms_of_one_large_value);
    test_on(BOTH, a_bin_of_one_large_value);
    test_on(BOTH, scan_of_bytes);
    test_on(BOTH, scan_of_floats);
}
