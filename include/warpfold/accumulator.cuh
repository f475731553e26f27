/* Exact sums inside a kernel, with the library's bits, also under --use_fast_math. No linking.
 *
 *     __shared__ wf::block_accumulator shared;
 *     wf::thread_accumulator sum(shared);
 *     for (size_t i = wf::grid_thread_index(); i < n; i += wf::grid_thread_count())
 *         sum.add_product(x[i], y[i]);
 *     sum.finish(acc);
 *
 * Each block adds 1 to the weight of `acc`, so one accumulator takes WF_ACC_HEADROOM blocks before
 * it needs wf_acc_normalize. Unlike a library call, a kernel may leave more than the
 * usual weight. */
#ifndef WARPFOLD_ACCUMULATOR_CUH
#define WARPFOLD_ACCUMULATOR_CUH

#include <float.h>
#include <math.h>
#include <warpfold/exact_sum.hpp>
#include <warpfold/sums.cuh>
#include <warpfold/superaccumulator.cuh>

namespace wf {

/* One thread's share of an exact sum, which counts its terms.
 *
 * TwoSum gives the exact error of an addition, so the parts in registers plus whatever has gone to
 * the block's accumulator always equal the sum. Overflow or a non-finite term makes the last error
 * non-finite; the parts are then left alone and the term itself goes to the block's accumulator.
 * The _rn intrinsics are never fused, and a GPU never flushes doubles. */
class thread_accumulator {
public:
    /* The most terms for one block; past it, rounding reports WF_ERROR_HEADROOM. A term spills at
     * most twice, and each thread's parts follow. */
    static constexpr int64_t max_terms = INT64_C(1) << 29;

    /* The whole block constructs together. This clears `shared`, which is in use until finish. */
    __device__ __forceinline__ explicit thread_accumulator(block_accumulator &shared)
        : block(shared)
    {
        block.clear();
    }

    thread_accumulator(const thread_accumulator &) = delete;
    thread_accumulator &operator=(const thread_accumulator &) = delete;

    __device__ __forceinline__ void add(double x)
    {
        count++;
        absorb<0, 1>(x);
    }

    __device__ __forceinline__ void add(float x)
    {
        add(detail::widen(x));
    }

    __device__ __forceinline__ void add_product(double x, double y)
    {
        const double product = __dmul_rn(x, y), size = fabs(product);
        count++;
        if (size >= least_split_product && size <= DBL_MAX) {
            absorb<0, 2>(product);
            absorb<1, 2>(__fma_rn(x, y, -product));
        } else if (product != 0 || (x != 0 && y != 0)) {
            block.add_product(x, y);
        }
    }

    __device__ __forceinline__ void add_product(float x, float y)
    {
        add(__dmul_rn(detail::widen(x),
                      detail::widen(y))); /* 48 bits, far from a double's limits */
    }

    /* The whole block calls this, once. It adds every thread's terms, and their count, to `into`,
     * in global or shared memory. Other blocks and kernels may be doing the same. */
    __device__ __forceinline__ void finish(wf_accumulator *into)
    {
        for (const double x : part)
            if (x != 0)
                block.add(x);
        const int64_t terms = block_reduce(count, [](int64_t a, int64_t b) { return a + b; });
        if (thread_index() == 0) {
            detail::add_atomically(&into->word[WF_ACC_COUNT], terms);
            if (terms > max_terms)
                detail::add_atomically(&into->word[WF_ACC_WEIGHT], WF_ACC_HEADROOM);
        }
        block.collect(into);
    }

private:
    /* From here up, the last of a product's 106 bits is no finer than the least subnormal. */
    static constexpr double least_split_product = 0x1p-968;

    block_accumulator &block;
    double part[3] = {}; /* two hold a sum of values; a product's 106 bits need the third */
    int64_t count = 0;

    /* Adds x to part[First], the error of that to the next part, and so on to part[Last]. */
    template <int First, int Last>
    __device__ __forceinline__ void absorb(double x)
    {
        double sum[Last + 1], error = x;
        for (int k = First; k <= Last; k++) {
            sum[k] = __dadd_rn(part[k], error);
            error = detail::residual_of(part[k], error);
        }
        if (error != 0) {
            const bool finite = fabs(error) <= DBL_MAX;
            block.add(finite ? error : x);
            if (!finite)
                return;
        }
        for (int k = First; k <= Last; k++)
            part[k] = sum[k];
    }
};

} // namespace wf

#endif
