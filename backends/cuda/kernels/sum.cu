/* Sums of values, of 16-bit floats or their squares, and of whatever the typed readers
 * cannot read. */
#include "backends/cuda/kernels/exact.cuh"

WF_SUM_KERNELS(WF_TYPED_KERNELS, values_f32, wf::typed_terms<float, wf::term_kind::values>)
WF_SUM_KERNELS(WF_TYPED_KERNELS, values_f64, wf::typed_terms<double, wf::term_kind::values>)
WF_SUM_KERNELS(WF_TYPED_KERNELS, halves, wf::typed_terms<float, wf::term_kind::halves>)
WF_SUM_KERNELS(WF_AXES_KERNEL, sum_any, wf::any_terms)
