/* Exact sums inside a kernel, with the library's bits, also under --use_fast_math. No linking.
 *
 *     __shared__ wf::block_accumulator shared;
 *     wf::thread_accumulator sum(shared);
 *     for (size_t i = wf::grid_thread_index(); i < n; i += wf::grid_thread_count())
 *         sum.add_product(x[i], y[i]);
 *     sum.finish(acc);
 *
 * Each block adds 1 to the weight of `acc`, so one accumulator takes WF_ACC_HEADROOM blocks before
 * it needs wf_acc_normalize. Unlike a library call, a kernel may leave more than the usual weight.
 */
#ifndef WARPFOLD_ACCUMULATOR_CUH
#define WARPFOLD_ACCUMULATOR_CUH

#include <float.h>
#include <math.h>
#include <warpfold/block.cuh>
#include <warpfold/digits.h>

namespace wf {
namespace detail {

__device__ __forceinline__ void add_atomically(int64_t *word, int64_t amount)
{
    if (amount)
        atomicAdd(reinterpret_cast<unsigned long long *>(word), (unsigned long long)amount);
}

} // namespace detail

/* A wide fixed-point sum for __shared__ memory (19 KiB), which counts no terms.
 *
 * Shared memory has native atomics for 32 bits only. So each limb is a 32-bit cell that wraps, and
 * the thread that wraps it, as the atomic's old value shows, owes the carry to the next limb. That
 * joins the term's next digit, or after its last digit goes to `carries`. Limb k is worth the sum
 * over lanes of (cell - bias), plus carries[k]. Each lane has its own cells, all in one bank. The
 * bias keeps a sum that hovers near zero away from the wrap, and a last digit is short, so a single
 * copy of `carries` is enough. A term moves it by at most 1, which gives max_terms. */
class block_accumulator {
public:
    /* The most calls of add and add_product, by all threads together, after one clear. */
    static constexpr int64_t max_terms = INT32_MAX;

    /* The whole block calls this, before any add. */
    __device__ __forceinline__ void clear()
    {
        __syncthreads();
        for (int i = thread_index(); i < WF_ACC_WORDS * warp_size; i += block_size())
            cells[i] = bias;
        for (int k = thread_index(); k < WF_ACC_WORDS; k += block_size())
            carries[k] = 0;
        __syncthreads();
    }

    /* Any thread may add any value, finite or not, at any time between clear and collect. */
    __device__ __forceinline__ void add(double x)
    {
        add_digits<WF_DETAIL_VALUE_DIGITS>(wf_detail_value_digits(wf_detail_unpack_f64(x)));
    }

    __device__ __forceinline__ void add(float x)
    {
        add_digits<float_digits>(wf_detail_value_digits(wf_detail_unpack_f32(x)));
    }

    __device__ __forceinline__ void add_product(double x, double y)
    {
        add_digits<WF_DETAIL_PRODUCT_DIGITS>(
            wf_detail_product_digits(wf_detail_unpack_f64(x), wf_detail_unpack_f64(y)));
    }

    __device__ __forceinline__ void add_product(float x, float y)
    {
        add_digits<WF_DETAIL_VALUE_DIGITS>(
            wf_detail_product_digits(wf_detail_unpack_f32(x), wf_detail_unpack_f32(y)));
    }

    /* The whole block calls this. It adds the contents, which stay as they are, and a weight of 1
     * to an accumulator in shared or global memory, atomically word by word. It starts with a
     * barrier; the block needs another before it reads `into`. */
    __device__ __forceinline__ void collect(wf_accumulator *into)
    {
        __syncthreads();
        for (int k = thread_index(); k < WF_ACC_WORDS; k += block_size()) {
            int64_t total = carries[k] - (int64_t)bias * warp_size;
            for (int j = 0; j < warp_size;
                 j++) /* staggered, so that threads read different banks */
                total += cells[k * warp_size + ((j + k) & (warp_size - 1))];
            totals[k] = total;
        }
        __syncthreads();
        /* A total is below 2^37, so one step of carrying leaves each limb below 2^32. */
        for (int k = thread_index(); k < WF_ACC_WORDS; k += block_size()) {
            int64_t amount = k == WF_ACC_WEIGHT ? 1 : totals[k];
            if (k >= WF_ACC_FIRST_LIMB && k < WF_ACC_WORDS - 1)
                amount -= carry_out(k) * (INT64_C(1) << WF_ACC_LIMB_BITS);
            if (k > WF_ACC_FIRST_LIMB)
                amount += carry_out(k - 1);
            detail::add_atomically(&into->word[k], amount);
        }
    }

private:
    static constexpr unsigned bias = 1u << (WF_ACC_LIMB_BITS - 1);
    static constexpr int float_digits = 2; /* 24 bits, shifted by up to 31 */

    unsigned cells[WF_ACC_WORDS * warp_size];
    int carries[WF_ACC_WORDS];
    int64_t totals[WF_ACC_WORDS];

    template <int Count>
    __device__ __forceinline__ void add_digits(wf_detail_digits d)
    {
        unsigned *cell = &cells[d.first * warp_size + lane_index()];
        int carry = 0;
        for (int k = 0; k < Count; k++) {
            const int64_t digit = d.digit[k] + carry;
            const unsigned old = atomicAdd(cell + k * warp_size, (unsigned)digit);
            carry = (int)((digit + old) >> WF_ACC_LIMB_BITS);
        }
        if (carry)
            atomicAdd(&carries[d.first + Count], carry);
    }

    __device__ __forceinline__ int64_t carry_out(int k) const
    {
        return (totals[k] + bias) >> WF_ACC_LIMB_BITS;
    }
};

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
        add(widen(x));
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
        add(__dmul_rn(widen(x), widen(y))); /* 48 bits, far from a double's limits */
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

    /* A plain conversion flushes subnormals under --use_fast_math, so they go by their bits. */
    __device__ __forceinline__ static double widen(float x)
    {
        const wf_detail_number n = wf_detail_unpack_f32(x);
        if (n.mantissa >> (FLT_MANT_DIG - 1) || !n.mantissa)
            return x;
        return __dmul_rn((double)(unsigned)n.mantissa, n.negative ? -0x1p-149 : 0x1p-149);
    }

    /* Adds x to part[First], the error of that to the next part, and so on to part[Last]. */
    template <int First, int Last>
    __device__ __forceinline__ void absorb(double x)
    {
        double sum[Last + 1], error = x;
        for (int k = First; k <= Last; k++) {
            sum[k] = __dadd_rn(part[k], error);
            const double taken = __dadd_rn(sum[k], -part[k]);
            error =
                __dadd_rn(__dadd_rn(part[k], -__dadd_rn(sum[k], -taken)), __dadd_rn(error, -taken));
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
