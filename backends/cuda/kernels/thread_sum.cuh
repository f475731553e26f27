/* A thread's sum in the exact pass. Terms stay in registers while that is exact, and otherwise go
 * to `Superacc`: a fixed-point accumulator in shared memory. */
#ifndef WF_KERNELS_THREAD_SUM_CUH
#define WF_KERNELS_THREAD_SUM_CUH

#include "backends/cuda/kernels/interval.cuh"

namespace wf {

/* Lets a function that is not inlined use shared memory's own instructions. */
WF_DEVICE void assume_shared([[maybe_unused]] const void *at)
{
#ifdef __CUDA_ARCH__
    __builtin_assume(__isShared(at));
#endif
}

/* Each adds terms to a superaccumulator. A kernel has many places that may, and one copy
 * of this. */
template <typename Superacc, typename... T>
__device__ __noinline__ void spill(Superacc *superacc, T... x)
{
    assume_shared(superacc);
    superacc->add_digits({detail::digits_of(x)...});
}

template <typename T>
struct factors {
    T x, y;
};

template <typename Superacc, typename... Factors>
__device__ __noinline__ void spill_products(Superacc *superacc, Factors... f)
{
    assume_shared(superacc);
    superacc->add_digits({detail::digits_of(f.x, f.y)...});
}

/* What a thread holds in registers. It is the sum of its terms for as long as it is_exact. */
struct held_sum {
    interval terms = {0, 0, 0}, residuals = {0, 0, 0};
    bool split = true; /* no product's residual has underflowed */

    template <typename T>
    WF_DEVICE void add_values(const T (&x)[4])
    {
        terms.add_values(x);
    }

    WF_DEVICE void add_products(const float (&x)[4], const float (&y)[4])
    {
#pragma unroll
        for (int k = 0; k < 4; k++)
            terms.add((double)x[k] * y[k]);
    }

    template <int N>
    WF_DEVICE void add_products(const double (&x)[N], const double (&y)[N])
    {
#pragma unroll
        for (int k = 0; k < N; k++) {
            const double product = x[k] * y[k], residual = __fma_rd(x[k], y[k], -product);
            split &= residual == __fma_ru(x[k], y[k], -product);
            terms.add(product);
            residuals.add(residual);
        }
    }

    WF_DEVICE bool is_exact() const
    {
        return split && terms.is_exact() && residuals.is_exact();
    }

    template <typename Superacc>
    WF_DEVICE void flush(Superacc *superacc)
    {
        double a = terms.high, b = terms.down, c = residuals.high, d = residuals.down;
#pragma unroll 1
        while (a != 0 || b != 0 || c != 0 || d != 0) {
            spill(superacc, a);
            a = b, b = c, c = d, d = 0;
        }
        *this = held_sum();
    }
};

/* Each lane tries its registers for itself. */
template <typename Superacc>
struct thread_sum {
    Superacc *superacc;
    held_sum held = {};
    unsigned turn = 0;

    WF_DEVICE void flush()
    {
        held.flush(superacc);
    }

    template <typename T>
    WF_DEVICE void add_values(const T (&x)[4])
    {
        held_sum next = held;
        next.add_values(x);
        if (!keep(next))
            spill(superacc, x[0], x[1], x[2], x[3]);
    }

    WF_DEVICE void add_product(double x, double y)
    {
        held_sum next = held;
        next.add_products<1>({x}, {y});
        if (!keep(next))
            spill_products(superacc, factors<double>{x, y});
    }

private:
    /* What the registers hold may be why terms do not fit. But a flush by one lane holds up its
     * whole warp, so lanes flush seldom, and in the same turns. */
    WF_DEVICE bool keep(const held_sum &next)
    {
        turn++;
        if (__builtin_expect(next.is_exact(), true)) {
            held = next;
            return true;
        }
        if (turn % WF_TURNS_BETWEEN_FLUSHES == 0)
            flush();
        return false;
    }
};

/* A warp that paid for both the registers and the superaccumulator would be slower than one that
 * only spilled. So its lanes try a whole tile together (term_sink::add_tile), and if one fails,
 * they all spill for a while. The members here are what spills. */
template <typename Superacc, bool Inline>
struct tile_sum {
    Superacc *superacc;
    held_sum held = {};
    int tiles_to_spill = 0;

    WF_DEVICE void flush()
    {
        held.flush(superacc);
    }

    template <typename T>
    WF_DEVICE void add_values(const T (&x)[4])
    {
        using detail::digits_of;
        if constexpr (Inline)
            superacc->add_digits(
                {digits_of(x[0]), digits_of(x[1]), digits_of(x[2]), digits_of(x[3])});
        else
            spill(superacc, x[0], x[1], x[2], x[3]);
    }

    template <typename T>
    WF_DEVICE void add_products(const T (&x)[4], const T (&y)[4])
    {
        using detail::digits_of;
        using pair = factors<T>;
#pragma unroll
        for (int k = 0; k < 4; k += 2) {
            if constexpr (Inline)
                superacc->add_digits({digits_of(x[k], y[k]), digits_of(x[k + 1], y[k + 1])});
            else
                spill_products(superacc, pair{x[k], y[k]}, pair{x[k + 1], y[k + 1]});
        }
    }
};

} // namespace wf

#endif
