/* Sums of values, and of whatever the typed readers cannot read. */
#include "backends/cuda/kernels/exact.cuh"

WF_SUM_KERNELS(WF_TYPED_KERNELS, values_4, 4, wf::typed_terms<float, wf::terms::values>)
WF_SUM_KERNELS(WF_TYPED_KERNELS, values_8, 4, wf::typed_terms<double, wf::terms::values>)
WF_SUM_KERNELS(WF_ANY_KERNELS, sum_any, 4, wf::any_terms<1>)
