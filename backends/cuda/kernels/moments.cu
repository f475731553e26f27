/* Variances and deviations, and summaries. */
#include "backends/cuda/kernels/exact.cuh"
#include "backends/cuda/kernels/summary.cuh"

WF_SUM_KERNELS(WF_TYPED_KERNELS, moments_f32, wf::typed_terms<float, wf::term_kind::moments>)
WF_SUM_KERNELS(WF_TYPED_KERNELS, moments_f64, wf::typed_terms<double, wf::term_kind::moments>)
WF_SUM_KERNELS(WF_TYPED_KERNELS, half_moments, wf::typed_terms<float, wf::term_kind::half_moments>)
WF_LONG_KERNELS(summary_f32, wf::summary_reader<float>)
WF_LONG_KERNELS(summary_f64, wf::summary_reader<double>)
