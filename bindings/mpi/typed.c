/* The calls for contiguous arrays, generated from the lists in <warpfold/mpi.h>. */
#include "bindings/mpi/transport.h"

/* A flat call's arguments. Those that it lacks are zero. */
typedef struct flat {
    wf_op op;
    wf_type type, result;
    const void *x;
    size_t n;
    void *out;
    const void *y;
    size_t ddof;
    int64_t first;
    bool weighted; /* by y */
} flat;

__attribute__((noinline)) static wf_status reduce(wf_context *ctx, const flat *f, MPI_Comm comm)
{
    const wf_mpi_origin origin = {.size = sizeof origin, .first = {f->first}};
    wf_reduce_desc desc = {.size = sizeof desc,
                           .op = f->op,
                           .x = {.data = f->x, .type = f->type, .rank = 1, .shape = &f->n},
                           .out = {.data = f->out, .type = f->result},
                           .ddof = f->ddof};
    if (f->weighted)
        desc.weights = (wf_view){.data = f->y, .type = f->type, .rank = 1, .shape = &f->n};
    else
        desc.y.data = f->y;
    wf_mpi_transport t;
    WF_TRY(wf_mpi_transport_open(&t, comm));
    return wf_private_collective_reduce(ctx, &desc, &origin, 1, true, &t.base);
}

__attribute__((noinline)) static wf_status scan(wf_context *ctx, const flat *f, MPI_Comm comm)
{
    const wf_scan_desc desc = {.size = sizeof desc,
                               .op = f->op,
                               .x = {.data = f->x, .type = f->type, .rank = 1, .shape = &f->n},
                               .out = {.data = f->out, .type = f->result}};
    return wf_mpi_scan(ctx, &desc, comm);
}

/* With no type, it counts the keys. */
__attribute__((noinline)) static wf_status
reduce_by_key(wf_context *ctx, const flat *f, const int32_t *keys, size_t bins, MPI_Comm comm)
{
    const wf_view x = {.data = f->x, .type = f->type, .rank = 1, .shape = &f->n};
    const wf_reduce_desc desc = {.size = sizeof desc,
                                 .op = f->op,
                                 .x = f->type ? x : (wf_view){0},
                                 .out = {.data = f->out, .type = f->result},
                                 .keys = {.data = keys, .rank = 1, .shape = &f->n},
                                 .bins = bins};
    return wf_mpi_reduce(ctx, &desc, NULL, comm);
}

wf_status wf_mpi_count_by_key(wf_context *ctx, const int32_t *keys, size_t n, size_t bins,
                              int64_t *counts, MPI_Comm comm)
{
    return reduce_by_key(ctx, &(flat){WF_COUNT_NONZERO, .n = n, .out = counts}, keys, bins, comm);
}

#define FLAT(op, type, result, ...)                                                                \
    &(flat)                                                                                        \
    {                                                                                              \
        op, type, result, x, n, out, __VA_ARGS__                                                   \
    }
#define UNARY(name, op, suffix, T, type, R, result)                                                \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, R *out, MPI_Comm comm)   \
    {                                                                                              \
        return reduce(ctx, FLAT(op, type, result, .y = NULL), comm);                               \
    }
#define DOT(name, op, suffix, T, type, R, result)                                                  \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, R *out,      \
                                   MPI_Comm comm)                                                  \
    {                                                                                              \
        return reduce(ctx, FLAT(op, type, result, .y = y), comm);                                  \
    }
#define VAR(name, op, suffix, T, type, R, result)                                                  \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, size_t ddof, R *out,     \
                                   MPI_Comm comm)                                                  \
    {                                                                                              \
        return reduce(ctx, FLAT(op, type, result, .ddof = ddof), comm);                            \
    }
#define COV(name, op, suffix, T, type, R, result)                                                  \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, size_t ddof, \
                                   R *out, MPI_Comm comm)                                          \
    {                                                                                              \
        return reduce(                                                                             \
            ctx, FLAT(op, type, result, .y = y, .ddof = ddof, .weighted = (op) != WF_COV), comm);  \
    }
#define WEIGHTED_MEAN(name, op, suffix, T, type, R, result)                                        \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, const T *y, size_t n, R *out,      \
                                   MPI_Comm comm)                                                  \
    {                                                                                              \
        return reduce(ctx, FLAT(op, type, result, .y = y, .weighted = true), comm);                \
    }
#define WEIGHTED_VAR COV
#define INDEX(name, op, suffix, T, type, R, result)                                                \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, int64_t first, R *out,   \
                                   MPI_Comm comm)                                                  \
    {                                                                                              \
        return reduce(ctx, FLAT(op, type, result, .first = first), comm);                          \
    }
#define BY_KEY(name, op, suffix, T, type, R, result)                                               \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, const int32_t *keys,     \
                                   size_t bins, R *out, MPI_Comm comm)                             \
    {                                                                                              \
        return reduce_by_key(ctx, FLAT(op, type, result, .y = NULL), keys, bins, comm);            \
    }
#define SCAN(name, op, suffix, T, type, R, result)                                                 \
    wf_status wf_##name##_##suffix(wf_context *ctx, const T *x, size_t n, R *out, MPI_Comm comm)   \
    {                                                                                              \
        return scan(ctx, FLAT(op, type, result, .y = NULL), comm);                                 \
    }

WF_MPI_UNARY_CALLS(UNARY)
WF_MPI_DOT_CALLS(DOT)
WF_MPI_VAR_CALLS(VAR)
WF_MPI_COV_CALLS(COV)
WF_MPI_WEIGHTED_MEAN_CALLS(WEIGHTED_MEAN)
WF_MPI_WEIGHTED_VAR_CALLS(WEIGHTED_VAR)
WF_MPI_INDEX_CALLS(INDEX)
WF_MPI_BY_KEY_CALLS(BY_KEY)
WF_MPI_SCAN_CALLS(SCAN)
WF_MPI_HALF_CALLS()
