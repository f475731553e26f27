/* The loops that a user would write. */
#include "tools/bench/cpu_peers.h"

#include <algorithm>

namespace bench {

namespace {

template <typename T>
peer_call sum(size_t n)
{
    return [=](const arrays &a) {
        const T *x = static_cast<const T *>(a.x);
        T total = 0;
        for (size_t i = 0; i < n; i++)
            total += x[i];
        *static_cast<T *>(a.out) = total;
    };
}

template <typename T>
peer_call scan(size_t n)
{
    return [=](const arrays &a) {
        const T *x = static_cast<const T *>(a.x);
        T *out = static_cast<T *>(a.out), total = 0;
        for (size_t i = 0; i < n; i++)
            out[i] = total += x[i];
    };
}

template <typename T>
peer_call scatter(size_t n, size_t bins)
{
    return [=](const arrays &a) {
        const T *x = static_cast<const T *>(a.x);
        const int32_t *keys = static_cast<const int32_t *>(a.y);
        T *out = static_cast<T *>(a.out);
        std::fill_n(out, bins, 0);
        for (size_t i = 0; i < n; i++)
            out[keys[i]] += x[i];
    };
}

template <typename T>
peer_call add_field(size_t n)
{
    return [=](const arrays &a) {
        const T *x = static_cast<const T *>(a.x);
        T *out = static_cast<T *>(a.out);
        for (size_t i = 0; i < n; i++)
            out[i] += x[i];
    };
}

template <typename T, bool dot>
void reduce(const arrays &a, size_t n)
{
    const T *x = static_cast<const T *>(a.x), *y = static_cast<const T *>(a.y);
    T total = 0;
#pragma omp parallel for reduction(+ : total)
    for (size_t i = 0; i < n; i++)
        total += dot ? x[i] * y[i] : x[i];
    *static_cast<T *>(a.out) = total;
}

template <typename T, typename Add>
wf_accumulator accumulate(const void *x, const void *y, size_t n, Add add)
{
    wf_accumulator acc = {};
#pragma omp parallel for reduction(+ : acc)
    for (size_t i = 0; i < n; i++)
        add(&acc, static_cast<const T *>(x) + i, static_cast<const T *>(y) + i);
    return acc;
}

template <typename T, auto add, auto add_product, auto sum, auto root>
wf_status reduce_exactly(wf_op op, const arrays &a, size_t n)
{
    const auto value = [](wf_accumulator *acc, const T *x, const T *) { add(acc, *x); };
    const auto size = [](wf_accumulator *acc, const T *x, const T *) { add(acc, std::abs(*x)); };
    const auto product = [](wf_accumulator *acc, const T *x, const T *y) {
        add_product(acc, *x, *y);
    };
    const wf_accumulator acc = op == WF_SUM ? accumulate<T>(a.x, a.x, n, value)
                               : op == WF_ASUM
                                   ? accumulate<T>(a.x, a.x, n, size)
                                   : accumulate<T>(a.x, op == WF_DOT ? a.y : a.x, n, product);
    return (op == WF_NRM2 ? root : sum)(&acc, static_cast<T *>(a.out));
}

} // namespace

peer_call serial_sum(wf_type type, size_t n)
{
    return type == WF_F32 ? sum<float>(n) : sum<double>(n);
}

peer_call serial_scatter(wf_type type, size_t n, size_t bins)
{
    return type == WF_F32 ? scatter<float>(n, bins) : scatter<double>(n, bins);
}

peer_call serial_add_field(wf_type type, size_t n)
{
    return type == WF_F32 ? add_field<float>(n) : add_field<double>(n);
}

peer_call serial_scan(wf_type type, size_t n)
{
    return type == WF_F32 ? scan<float>(n) : scan<double>(n);
}

peer_call openmp_loop(wf_op op, wf_type type, size_t n)
{
    const auto loop = type == WF_F32 ? (op == WF_DOT ? reduce<float, true> : reduce<float, false>)
                      : op == WF_DOT ? reduce<double, true>
                                     : reduce<double, false>;
    return [=](const arrays &a) { loop(a, n); };
}

call accumulator_loop(wf_op op, wf_type type, size_t n)
{
    return [=](wf_context *, const arrays &a) {
        return type == WF_F32 ? reduce_exactly<float, wf_acc_add_f32, wf_acc_add_product_f32,
                                               wf_acc_sum_f32, wf_acc_sqrt_f32>(op, a, n)
                              : reduce_exactly<double, wf_acc_add_f64, wf_acc_add_product_f64,
                                               wf_acc_sum_f64, wf_acc_sqrt_f64>(op, a, n);
    };
}

} // namespace bench
