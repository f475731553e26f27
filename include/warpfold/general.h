/* The general calls, which take a description. Zero is the default for every field but `size`:
 *
 *     wf_reduce_desc d = {.size = sizeof d, .op = WF_MEAN, .axes = WF_AXIS(0),
 *                         .x = {.data = x, .type = WF_F64, .rank = 2, .shape = shape},
 *                         .out = {.data = means}};
 *
 * A description, its shapes and its strides are host memory, and are not used after the call. */
#ifndef WARPFOLD_GENERAL_H
#define WARPFOLD_GENERAL_H

#include <warpfold/context.h>
#include <warpfold/moments.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WF_MAX_RANK 8
#define WF_MAX_ARRAYS 4 /* separate arrays that may hold the components of a vector */
#define WF_AXIS(k) (1u << (k))

typedef enum wf_type {
    WF_TYPE_DEFAULT = 0,
    WF_F32 = 1,
    WF_F64 = 2,
    WF_I32 = 3,
    WF_I64 = 4,
    WF_U32 = 5,
    WF_U64 = 6,
    WF_U8 = 7,
    WF_CF32 = 8, /* a pair of floats: real, imaginary */
    WF_CF64 = 9, /* a pair of doubles */
    WF_I8 = 10,
    WF_I16 = 11,
    WF_U16 = 12,
    WF_F16 = 13, /* IEEE 754's binary16 */
    WF_BF16 = 14 /* the upper half of a float */
} wf_type;

/* F: floats. I: integers. C: complex numbers. Results have the element's type unless noted, but
 * 16-bit floats give WF_F32, and operands of two floating-point types give the wider. */
typedef enum wf_op {
    WF_SUM = 0,            /* F I C; integers give WF_I64 if signed, else WF_U64 */
    WF_ASUM = 1,           /* F */
    WF_SUMSQ = 2,          /* F C; the result is real */
    WF_DOT = 3,            /* F I C; integers as for WF_SUM */
    WF_DOTC = 4,           /* F I C; conjugates x */
    WF_NRM2 = 5,           /* F C; the result is real */
    WF_MEAN = 6,           /* F I C; integers give WF_F64 */
    WF_VAR = 7,            /* likewise; the result is real */
    WF_STD = 8,            /* likewise */
    WF_PROD = 9,           /* F I; integers as for WF_SUM */
    WF_MIN = 10,           /* F I, and C under a map that gives a real number */
    WF_MAX = 11,           /* likewise */
    WF_MAXABS = 12,        /* F C; the result is real */
    WF_ARGMIN = 13,        /* as WF_MIN; gives WF_I64 */
    WF_ARGMAX = 14,        /* likewise */
    WF_BIT_AND = 15,       /* I */
    WF_BIT_OR = 16,        /* I */
    WF_BIT_XOR = 17,       /* I */
    WF_ANY = 18,           /* F I; gives WF_I32, 0 or 1. A NaN is not zero. */
    WF_ALL = 19,           /* likewise */
    WF_COUNT_NONZERO = 20, /* F I; gives WF_I64 */
    WF_COV = 21,           /* F I, of x and y; integers give WF_F64 */

    /* F I C; gives WF_I64: how many positions are kept. It takes any other operation's description,
     * with its own `out`, and ignores the initial value and ddof. */
    WF_COUNT = 22
} wf_op;

/* What the operation sees at each position. A difference is rounded to the operands' default type
 * of result; all else is exact, except that an extreme of lengths compares a fixed formula.
 *
 *     WF_SUM, WF_MEAN, WF_ASUM              any map but LENGTH and DISTANCE
 *     WF_SUMSQ, WF_NRM2                     NONE, ABS, ABS_DIFF, LENGTH, DISTANCE
 *     WF_VAR, WF_STD, WF_PROD               NONE, ABS, ABS_DIFF
 *     WF_MIN, WF_MAX, WF_MAXABS, WF_ARG...  any map
 *     WF_COUNT                              any map
 *     the others                            NONE
 *
 * Integers take ABS to SQUARED_DIFF, under WF_SUM alone, in 64-bit arithmetic. A complex number is
 * a vector of two components: ABS and ABS_DIFF mean LENGTH and DISTANCE, SQUARED_DIFF means
 * SQUARED_DISTANCE, PRODUCT is the complex product, and SQUARE is refused. Its variance takes no
 * map. */
typedef enum wf_map {
    WF_MAP_NONE = 0,             /* x */
    WF_MAP_ABS = 1,              /* |x| */
    WF_MAP_SQUARE = 2,           /* x * x */
    WF_MAP_PRODUCT = 3,          /* x * y */
    WF_MAP_ABS_DIFF = 4,         /* |x - y| */
    WF_MAP_SQUARED_DIFF = 5,     /* (x - y)^2 */
    WF_MAP_SQUARED_LENGTH = 6,   /* the sum of x * x over a vector's components */
    WF_MAP_SQUARED_DISTANCE = 7, /* the sum of (x - y)^2 over them */
    WF_MAP_LENGTH = 8,           /* the root of SQUARED_LENGTH */
    WF_MAP_DISTANCE = 9          /* the root of SQUARED_DISTANCE */
} wf_map;

/* Declaring where a view lives saves asking the driver. A false declaration is undefined. Where
 * kernels can use malloc's memory, that may be declared WF_MEMORY_DEVICE. */
typedef enum wf_memory {
    WF_MEMORY_UNKNOWN = 0,
    WF_MEMORY_HOST = 1,  /* treated as pageable: no queued work may be using it */
    WF_MEMORY_DEVICE = 2 /* on the GPU of the context's stream, or else on the context's GPU */
} wf_memory;

/* Element (i, j, ...) is at (char *)data + i * strides[0] + j * strides[1] + ... and is aligned to
 * its real type. Only x must give its type, rank and shape, and it has 1 to WF_MAX_RANK (8)
 * dimensions. On other views they may be left zero, and are checked if they are not. */
typedef struct wf_view {
    const void *data;
    wf_type type;
    int rank;
    const size_t *shape;
    const ptrdiff_t *strides; /* bytes, of any sign or zero; NULL is contiguous row-major */
    wf_memory memory;
} wf_view;

/* A view that is written. No two of its elements may share an address. */
typedef struct wf_out_view {
    void *data;
    wf_type type;
    int rank;
    const size_t *shape;
    const ptrdiff_t *strides;
    wf_memory memory;
} wf_out_view;

/* Cuts one axis: segment s is positions offsets[s] up to offsets[s + 1]. Offsets must not decrease,
 * be negative or pass the axis's extent. They need not start at 0 or reach the end. */
typedef struct wf_segments {
    const void *offsets; /* count + 1 contiguous integers; NULL means no segments */
    size_t count;
    wf_type type; /* WF_I64 (the default), WF_I32, WF_U64 or WF_U32 */
    wf_memory memory;
} wf_segments;

typedef struct wf_reduce_desc {
    size_t size; /* sizeof(wf_reduce_desc) */
    wf_op op;
    wf_map map;
    unsigned flags;

    /* The axes to reduce, as WF_AXIS(0) | WF_AXIS(2); 0 is all of them. Argmin and argmax count in
     * row-major order over these axes. With segments it must come to exactly one axis, and indices
     * count from the start of that axis. */
    unsigned axes;

    wf_view x;

    /* For dots, WF_COV and two-operand maps; x's shape, and by default its type. Floating-point
     * operands may differ in precision, and one may be complex. Those of WF_COV may be
     * any reals. */
    wf_view y;

    wf_view mask; /* x's shape; any real type, by default WF_U8; nonzero keeps */

    /* Shaped like x without the reduced axes, or with an axis of segments or of bins in their
     * place. A floating-point result may ask for single or double precision, or for x's type. */
    wf_out_view out;

    wf_segments segments;

    /* One value of the output's type, in host or device memory, that joins every result. If it
     * equals out.data, each result starts from what its own output element holds. For sums, dots,
     * WF_PROD, WF_MIN, WF_MAX, WF_MAXABS and the bitwise operations. It is not mapped. */
    const void *initial;

    size_t ddof; /* WF_VAR, WF_STD and WF_COV divide by the count, or the weights' sum, less this */

    /* For the length and distance maps of real types: the vector's size; 0 means 1. Components lie
     * side by side from each element's address, and contiguous strides step over whole vectors,
     * unless x_rest (or y_rest) lists components - 1 views that hold those after the first. */
    size_t components;
    const wf_view *x_rest;
    const wf_view *y_rest;

    /* Integers of x's shape, of any width (the default is WF_I32). The reduced axes become one axis
     * of `bins` results, where the first of them was, and an element goes to bin key - first_key.
     * A lower key skips its element. A key past the bins is an error, unless its element is left
     * out anyway. For any operation but a floating-point WF_PROD, and not with segments.
     * WF_COUNT_NONZERO counts keys if x is left zero; they must then give the rank and shape. */
    wf_view keys;
    size_t bins;
    size_t first_key;

    /* For WF_MEAN, WF_VAR, WF_STD and WF_COV: x's shape, and any real type. The default is that of
     * x's parts, or WF_F64 if x is of integers. A position that is left out drops its weight too,
     * and WF_SKIP_NAN skips one whose weight is NaN. */
    wf_view weights;
} wf_reduce_desc;

/* Reduces, and returns with the result in place. But on CUDA, if no array is in pageable memory and
 * out is device memory (or WF_ASYNC is set), the call is only queued on the context's stream.
 * A contiguous output that overlaps a contiguous input is refused; other overlap is undefined. */
WF_API wf_status wf_reduce(wf_context *ctx, const wf_reduce_desc *desc);

/* The size of a workspace (wf_context_set_workspace) that serves this reduction too. One with keys
 * needs more as its results grow. No data is read. */
WF_API wf_status wf_workspace_size_for(wf_context *ctx, const wf_reduce_desc *desc, size_t *bytes);

/* Runs an array of reductions, all checked before the first starts, and waits once. Up to 32
 * neighbouring dots of real, contiguous vectors that share an operand read it once. So do
 * neighbouring sums, norms, means, variances, extremes and counts of one view of floats, where that
 * is quicker. No entry may read another's output, except as its initial value. */
WF_API wf_status wf_reduce_batch(wf_context *ctx, const wf_reduce_desc *descs, size_t count);

/* Adds the exact terms of a floating-point WF_SUM, WF_ASUM, WF_SUMSQ, WF_DOT, WF_DOTC, WF_NRM2 or
 * WF_MEAN to accumulators in host or device memory: one for each result, in row-major order, or two
 * (real, imaginary) if the result is complex. Leave desc->out and desc->initial zero. */
WF_API wf_status wf_accumulate(wf_context *ctx, const wf_reduce_desc *desc, wf_accumulator *acc);

/* Likewise for a WF_VAR or WF_STD of real data with no weights. Each result has one wf_moments. */
WF_API wf_status wf_accumulate_moments(wf_context *ctx, const wf_reduce_desc *desc,
                                       wf_moments *moments);

/* A line is the elements along the axis at one index of the other axes, or one segment of them. */
typedef struct wf_scan_desc {
    size_t size; /* sizeof(wf_scan_desc) */
    wf_op op;    /* WF_SUM; for real types WF_MIN and WF_MAX; for integers WF_BIT_AND, _OR, _XOR */
    unsigned flags;
    int axis;
    int exclusive; /* nonzero: out[i] leaves out x[i] */

    wf_view x;

    /* x's shape, and by default its type, except that 16-bit floats give WF_F32. Floats may ask for
     * WF_F32, WF_F64 or x's type; complex data for WF_CF32 or WF_CF64; and an integer sum for
     * WF_I64, or WF_U64 if unsigned. Integers wrap at out's width. With x's type, it may be x
     * itself. */
    wf_out_view out;

    wf_segments segments; /* restart at each; positions in no segment are not written */

    /* Optional: each line's last inclusive prefix. out's type, and the shape of a reduction's. */
    wf_out_view total;

    /* One value of out's type that starts every line. If it equals total.data, each line starts
     * from what its own total holds. */
    const void *initial;

    /* Optional, for floating-point sums: one accumulator a line, in row-major order, in host or
     * device memory. A line starts from its accumulator, which then gains the line's elements (but
     * not the initial value), so a scan in chunks gives the bits of a single call. A complex line
     * has two: real, then imaginary. */
    wf_accumulator *carry;
} wf_scan_desc;

/* Scans, waiting or not as wf_reduce does. Every floating-point prefix, and each part of a complex
 * one, is exact, rounded once. WF_SKIP_NAN skips a complex element if either part is NaN. */
WF_API wf_status wf_scan(wf_context *ctx, const wf_scan_desc *desc);

#ifdef __cplusplus
}
#endif

#endif
