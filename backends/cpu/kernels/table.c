#include "backends/cpu/kernels/entries.h"

const wf_cpu_kernels WF_KERNEL(kernels) = {
#if WF_VECTOR_BYTES == 64
    .name = "avx512",
#elif WF_VECTOR_BYTES == 32
    .name = "avx2",
#elif defined __aarch64__
    .name = "neon",
#else
    .name = "generic",
#endif
    .sum = WF_KERNEL(add_terms),
    .exact = WF_KERNEL(add_exactly),
    .lift = WF_KERNEL(lift),
    .records = {WF_KERNEL(write_records), WF_KERNEL(read_records)},
    .extreme = WF_KERNEL(find_extreme),
    .integer = WF_KERNEL(fold_integers),
    .scan = WF_KERNEL(scan_tile),
    .extract = WF_KERNEL(extract),
    .scan_words = WF_KERNEL(scan_words),
    .multiply = WF_KERNEL(multiply),
    .add_together = WF_KERNEL(add_together),
    .weigh = WF_KERNEL(weigh),
    .bound_row = WF_KERNEL(bound_row),
    .convert = WF_KERNEL(convert),
    .copy = WF_KERNEL(copy),
    .map = WF_KERNEL(map),
    .score = WF_KERNEL(score),
    .add_lanes = WF_KERNEL(add_lanes),
    .multiply_lanes = WF_KERNEL(multiply_lanes),
    .extreme_lanes = WF_KERNEL(extreme_lanes),
    .integer_lanes = WF_KERNEL(integer_lanes),
    .bound_lanes = WF_KERNEL(bound_lanes),
    .choose_frame = WF_KERNEL(choose_frame),
    .move_to_frame = WF_KERNEL(move_to_frame),
    .scan_lanes = WF_KERNEL(scan_lanes),
    .add_runs = WF_KERNEL(add_runs),
    .extreme_runs = WF_KERNEL(extreme_runs),
    .integer_runs = WF_KERNEL(integer_runs),
    .round_sums = WF_KERNEL(round_sums),
    .round_extremes = WF_KERNEL(round_extremes),
    .round_statistics = WF_KERNEL(round_statistics),
    .round_bounds = WF_KERNEL(round_bounds),
    .round_products = WF_KERNEL(round_products),
    .pick = WF_KERNEL(pick),
    .scatter = WF_KERNEL(scatter),
    .deposit = WF_KERNEL(deposit),
};
