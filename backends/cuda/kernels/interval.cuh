/* A thread's running sum as an interval, on which both passes are built.
 *
 * The true sum lies between high + down and high + up. TwoSum moves each rounding error of `high`
 * into both ends, which are rounded outwards. They stay equal while two doubles can hold the sum,
 * so the same eight operations a term give a rigorous bound and a test for exactness. The first
 * rounding moves both ends, so if they differ the sum is at neither. Overflow and non-finite terms
 * leave an end that is not finite. */
#ifndef WF_KERNELS_INTERVAL_CUH
#define WF_KERNELS_INTERVAL_CUH

#include "backends/cuda/kernels/kernel.cuh"
#include "core/exact/ball.h"

namespace wf {

struct interval {
    double high, down, up;

    WF_DEVICE void widen(double below, double above)
    {
        down = __dadd_rd(down, below);
        up = __dadd_ru(up, above);
    }

    WF_DEVICE void add(double x)
    {
        double residual;
        high = wf_two_sum(high, x, &residual);
        widen(residual, residual);
    }

    /* A term that is only known to lie between two ends. */
    WF_DEVICE void add(double below, double above)
    {
        add(below);
        up = __dadd_ru(up, __dadd_ru(above, -below));
    }

    /* Directed rounding covers a residual that underflows. */
    WF_DEVICE void add_product(double x, double y)
    {
        const double product = x * y;
        add(product);
        widen(__fma_rd(x, y, -product), __fma_ru(x, y, -product));
    }

    WF_DEVICE void add_values(const double (&x)[4])
    {
#pragma unroll
        for (const double term : x)
            add(term);
    }

    /* A few floats nearly always add up exactly in a double. */
    WF_DEVICE void add_values(const float (&x)[4])
    {
        const double a = x[0], b = x[1], c = x[2], d = x[3];
        add(__dadd_rd(__dadd_rd(a, b), __dadd_rd(c, d)),
            __dadd_ru(__dadd_ru(a, b), __dadd_ru(c, d)));
    }

    WF_DEVICE void add_products(const double (&x)[4], const double (&y)[4])
    {
#pragma unroll
        for (int k = 0; k < 4; k++)
            add_product(x[k], y[k]);
    }

    /* For a sum of squares that has grown for a while. If these do not double it, each step that
     * `high` takes is an exact difference (Sterbenz), which halves the work. */
    WF_DEVICE void add_later_squares(const double (&x)[4])
    {
        constexpr unsigned doubling = 1 << (WF_FRACTION_BITS - 32);
        double steps[5] = {high};
#pragma unroll
        for (int k = 0; k < 4; k++)
            steps[k + 1] = fma(x[k], x[k], steps[k]);
        if ((unsigned)__double2hiint(steps[4]) - (unsigned)__double2hiint(high) >= doubling)
            return add_products(x, x);
        high = steps[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const double back = steps[k] - steps[k + 1];
            widen(__fma_rd(x[k], x[k], back), __fma_ru(x[k], x[k], back));
        }
    }

    /* Good to 2^-51 of the terms, which decides a float but seldom a double. */
    WF_DEVICE void add_products(const float (&x)[4], const float (&y)[4])
    {
        double below = (double)x[0] * y[0], above = below;
#pragma unroll
        for (int k = 1; k < 4; k++) {
            below = __fma_rd(x[k], y[k], below);
            above = __fma_ru(x[k], y[k], above);
        }
        add(below, above);
    }

    WF_DEVICE void merge(interval other)
    {
        add(other.high);
        widen(other.down, other.up);
    }

    WF_DEVICE bool is_exact() const
    {
        return up - down == 0;
    }

    WF_DEVICE bool is_zero() const
    {
        return (high == 0) & (down == 0) & (up == 0);
    }

    WF_DEVICE wf_ball ball() const
    {
        return wf_ball{high, down, __dadd_ru(up, -down)};
    }
};

} // namespace wf

#endif
