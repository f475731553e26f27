/* Types and operators that show a lost, repeated or misplaced operand, and host references. */
#ifndef TESTS_GPU_OPERATORS_H
#define TESTS_GPU_OPERATORS_H

#include "tests/gpu/gpu.h"

#include <cstdint>

/* The matrix [a b; 0 d], wrapping. Its product is associative and does not commute. It has no
 * default constructor, and with bytes for entries its size is odd. */
template <typename U>
struct triangle {
    U a, b, d;

    __host__ __device__ triangle(uint64_t a0, uint64_t b0, uint64_t d0)
        : a((U)a0), b((U)b0), d((U)d0)
    {
    }

    /* An odd diagonal keeps every product invertible, so none forgets an operand. */
    explicit triangle(std::mt19937_64 &random) : triangle{random() | 1, random(), random() | 1}
    {
    }
};

struct multiply {
    template <typename U>
    __host__ __device__ triangle<U> operator()(triangle<U> x, triangle<U> y) const
    {
        return {(uint64_t)x.a * y.a, (uint64_t)x.a * y.b + (uint64_t)x.b * y.d,
                (uint64_t)x.d * y.d};
    }
};

/* Not associative, so the result tells the shape of the tree. */
struct scramble {
    __host__ __device__ uint64_t operator()(uint64_t x, uint64_t y) const
    {
        return (x ^ x >> 29) * 0x9e3779b97f4a7c15u + y;
    }
};

template <typename T>
std::vector<T> random_values(size_t n)
{
    std::mt19937_64 random(n);
    std::vector<T> values;
    for (size_t i = 0; i < n; i++) {
        if constexpr (std::is_integral<T>::value)
            values.push_back((T)random());
        else
            values.emplace_back(random);
    }
    return values;
}

/* Every inclusive prefix, from left to right. */
template <typename T>
std::vector<T> serial_scan(const T *x, int n)
{
    std::vector<T> prefix(x, x + n);
    for (int i = 1; i < n; i++)
        prefix[i] = multiply()(prefix[i - 1], x[i]);
    return prefix;
}

/* The aligned binary tree: the left part is the greatest power of two below n. */
inline uint64_t aligned_tree(const uint64_t *x, int n, int stride = 1)
{
    int left = 1;
    while (2 * left < n)
        left *= 2;
    if (n == 1)
        return x[0];
    return scramble()(aligned_tree(x, left, stride),
                      aligned_tree(x + (ptrdiff_t)left * stride, n - left, stride));
}

/* What one thread got from each call of the warp or block family. */
enum outcome {
    reduced,
    all_reduced,
    inclusive,
    inclusive_with_total,
    inclusive_total,
    exclusive,
    exclusive_total,
    exclusive_without_identity,
    outcomes
};

/* Stands in for the identity, to show that it is placed and never combined. */
template <typename T>
__host__ __device__ T marker()
{
    return T(3, 5, 7);
}

/* Checks the outcomes of n threads that worked together on x. */
template <typename T>
void expect_outcomes(const T *x, int n, const T *got, const std::string &label)
{
    const std::vector<T> prefix = serial_scan(x, n);
    for (int i = 0; i < n; i++, got += outcomes) {
        const T total = prefix.back();
        const T want[outcomes] = {i ? got[reduced] : total,
                                  total,
                                  prefix[i],
                                  prefix[i],
                                  total,
                                  i ? prefix[i - 1] : marker<T>(),
                                  total,
                                  prefix[i ? i - 1 : 0]};
        for (int k = 0; k < outcomes; k++)
            EXPECT_THAT(tap::same_bits(got[k], want[k]), "%s: outcome %d of thread %d of %d",
                        label.c_str(), k, i, n);
    }
}

#endif
