/* What people run on a CPU today: plain loops, hand-vectorized sums and OpenBLAS. */
#ifndef WF_BENCH_CPU_PEERS_H
#define WF_BENCH_CPU_PEERS_H

#include "tools/bench/machine.h"

namespace bench {

peer_call serial_sum(wf_type type, size_t n);
peer_call serial_scan(wf_type type, size_t n);

/* `#pragma omp parallel for reduction`, on a plain number and on an accumulator. The operation is
 * a sum or a dot; with an accumulator, also an asum or a 2-norm. */
peer_call openmp_loop(wf_op op, wf_type type, size_t n);
call accumulator_loop(wf_op op, wf_type type, size_t n);

/* out[key[i]] += x[i], with the keys in y; and out[i] += x[i]. */
peer_call serial_scatter(wf_type type, size_t n, size_t bins);
peer_call serial_add_field(wf_type type, size_t n);

/* A plain SIMD sum of a multiple of 512 bytes. Its first call tries unrollings, prefetches and (for
 * arrays that fit a cache) one thread as well as all; later calls use the fastest. */
peer_call fastest_simd_sum(wf_type type, size_t n);

/* OpenBLAS is looked for at run time, as libopenblas.so.0. */
struct openblas_build {
    bool found, openmp;
    std::string description;
};
openblas_build find_openblas();
peer_call openblas(wf_op op, wf_type type, size_t n); /* asum, dot or nrm2; empty if not found */

/* For OpenMP, and so for Warpfold, and for OpenBLAS. */
void set_threads(int threads);

} // namespace bench

#endif
