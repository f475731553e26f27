/* The scans. Each kernel takes an Op, which has:
 *
 *     slot      the type of an element and of a result, once loaded
 *     running   a thread's prefix; `open` makes one, `add` extends it and `result` rounds it
 *     state     what threads and tiles exchange; `join` commutes, and all zeros changes nothing
 *
 * A result may be undecided if Op::rounds. A step that is `Careful` costs more and decides more.
 * Only `any_result` serves an Op that `narrows`: a sum whose results are narrower than
 * its slots. */
#include "backends/cuda/kernels/scan_block.cuh"
#include "backends/cuda/kernels/scan_lanes.cuh"
#include "backends/cuda/kernels/scan_nans.cuh"
#include "backends/cuda/kernels/scan_survey.cuh"
#include "backends/cuda/kernels/scan_words.cuh"

#define WF_SCAN_KERNELS(name, blocks, ...)                                                         \
    WF_KERNEL(chain_##name, blocks, wf::scan_tile<__VA_ARGS__>)                                    \
    WF_KERNEL(lanes_##name, WF_LANE_SCAN_BLOCKS, wf::scan_in_lanes<false, __VA_ARGS__>)            \
    WF_KERNEL(converting_##name, WF_LANE_SCAN_BLOCKS, wf::scan_in_lanes<true, __VA_ARGS__>)        \
    WF_KERNEL(upsweep_##name, WF_LANE_SCAN_BLOCKS, wf::find_totals<__VA_ARGS__>)                   \
    WF_KERNEL(carry_##name, WF_LANE_SCAN_BLOCKS, wf::carry_totals<__VA_ARGS__>)

WF_SCAN_KERNELS(sum_scan_f32, WF_SUM_SCAN_BLOCKS, wf::sum_op<float>)
WF_SCAN_KERNELS(sum_scan_f64, WF_SUM_SCAN_BLOCKS, wf::sum_op<double>)
WF_SCAN_KERNELS(word_scan_4, WF_WORD_SCAN_BLOCKS, wf::word_op<uint32_t, false>)
WF_SCAN_KERNELS(word_scan_8, WF_WORD_SCAN_BLOCKS, wf::word_op<uint64_t, false>)
WF_SCAN_KERNELS(add_scan_4, WF_WORD_SCAN_BLOCKS, wf::word_op<uint32_t, true>)
WF_SCAN_KERNELS(add_scan_8, WF_WORD_SCAN_BLOCKS, wf::word_op<uint64_t, true>)
WF_KERNEL(survey_add_scan_4, WF_SURVEY_BLOCKS, wf::survey)
WF_KERNEL(nans_add_scan_4, WF_LANE_SCAN_BLOCKS, wf::share_nans)
