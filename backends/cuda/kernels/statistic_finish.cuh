/* From the intervals of a statistic's sums to its result, by the formulas of
 * core/problem/statistic.h. Whatever those would make NaN is left undecided. */
#ifndef WF_KERNELS_STATISTIC_FINISH_CUH
#define WF_KERNELS_STATISTIC_FINISH_CUH

#include "backends/cuda/kernels/interval_finish.cuh"
#include "core/problem/statistic.h"

namespace wf {

WF_DEVICE bool is_second_order(const wf_recipe &r)
{
    return r.finish == WF_FINISH_VARIANCE || r.finish == WF_FINISH_DEVIATION;
}

WF_DEVICE interval negated(interval s)
{
    return interval{-s.high, -s.up, -s.down};
}

/* Each factor lies above high + down by its width at most. */
WF_DEVICE void add_product(interval *s, interval a, interval b)
{
    const double a_width = __dadd_ru(a.up, -a.down), b_width = __dadd_ru(b.up, -b.down);
    const double a_size = __dadd_ru(fabs(a.high), fabs(a.down));
    const double b_size = __dadd_ru(__dadd_ru(fabs(b.high), fabs(b.down)), b_width);
    const double reach = __fma_ru(a_size, b_width, __fma_ru(b_size, a_width, 0));
    s->add_product(a.high, b.high);
    s->widen(__fma_rd(a.high, b.down, __fma_rd(a.down, b.high, __fma_rd(a.down, b.down, -reach))),
             __fma_ru(a.high, b.down, __fma_ru(a.down, b.high, __fma_ru(a.down, b.down, reach))));
}

struct second_order_sums {
    interval weights, first, second, products;
};

/* The variance or the covariance. */
WF_DEVICE interval second_order_of(const wf_recipe &r, const second_order_sums &s, bool constant)
{
    const bool covariance = wf_is_covariance(&r);
    interval above = {0, 0, 0}, below = {0, 0, 0}, less = s.weights;
    less.add(r.ddof >> WF_FRACTION_BITS ? wf_nan() : -(double)r.ddof);
    add_product(&below, s.weights, less);
    if (!constant) {
        add_product(&above, s.weights, s.products);
        add_product(&above, negated(s.first), covariance ? s.second : s.first);
        if (r.second_sum && !covariance)
            add_product(&above, negated(s.second), s.second);
    }
    const bool is_number = lower_end(less) > 0 && (covariance || lower_end(above) >= 0);
    return is_number ? over(above, below) : interval{wf_nan(), 0, 0};
}

WF_DEVICE bool store_nan(char *at, wf_type type)
{
    if (type == WF_F32)
        *(float *)at = wf_nan_f32();
    else if (type == WF_F64)
        *(double *)at = wf_nan();
    return type == WF_F32 || type == WF_F64;
}

template <typename T>
WF_DEVICE bool store_if_decided(char *at, interval s, bool root)
{
    T result;
    const bool decided =
        (root ? round_root(s, &result) : round_interval(s, &result)) && isfinite(result);
    if (decided)
        *(T *)at = result;
    return decided;
}

WF_DEVICE bool store_if_decided(char *at, wf_type type, interval s, bool root)
{
    return type == WF_F32 ? store_if_decided<float>(at, s, root)
                          : type == WF_F64 && store_if_decided<double>(at, s, root);
}

} // namespace wf

#endif
