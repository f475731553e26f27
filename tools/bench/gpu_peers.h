/* CUB, cuBLAS and plain kernels. Every call is queued on the legacy default stream and writes to
 * the device. */
#ifndef WF_BENCH_GPU_PEERS_H
#define WF_BENCH_GPU_PEERS_H

#include "tools/bench/machine.h"

#include <cuda_runtime_api.h>

namespace bench {

void require(cudaError_t status);

std::string cub_version();

/* Each is empty if this version of CUB lacks the call. */
peer_call cub_reduce(wf_op op, wf_type type, size_t n); /* sum, min, max or argmax */
peer_call cub_gpu_to_gpu_sum(wf_type type, size_t n);
peer_call cub_scan(wf_type type, size_t n);

/* Of f16 or bf16 in floats, and of i8, i16 or u16 in 64 bits. */
peer_call cub_narrow_sum(wf_type type, size_t n);

/* y holds the offsets. The count is read at each call. */
peer_call cub_segments(wf_type type, const size_t *count);

peer_call cublas(wf_op op, wf_type type, size_t n); /* dot or nrm2 */

/* Sums by key, with the keys in y. The best atomics are those in global or in shared memory. The
 * sort takes a power of two of bins. */
peer_call global_atomics(wf_type type, size_t n, size_t bins);
peer_call best_atomics(wf_type type, size_t n, size_t bins);
peer_call cub_sort_and_reduce(wf_type type, size_t n, size_t bins);

peer_call add_field_kernel(wf_type type, size_t n); /* out[i] += x[i] */

/* The kernel of global_atomics, with wf::deposit in their place. */
wf_status deposit_from_kernel(wf_type type, size_t n, wf_sums *sums, const arrays &a);

} // namespace bench

#endif
