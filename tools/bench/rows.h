/* Rows that both machines have. The caller names the peer of those that lack one. */
#ifndef WF_BENCH_ROWS_H
#define WF_BENCH_ROWS_H

#include "tools/bench/machine.h"

namespace bench {

/* A reduction of contiguous arrays. `shape` must outlive the description. */
wf_reduce_desc describe(wf_op op, wf_type type, int rank, const size_t *shape, const arrays &a);

/* One result from n contiguous elements. */
row flat_row(const std::string &name, wf_op op, wf_type type, size_t n);

/* An inclusive sum, out of place. Its bytes are those read and those written. */
row scan_row(const std::string &name, wf_type type, size_t n);

row against(row r, const std::string &peer_name, peer_call peer, double target = 0);

/* Rows whose peer is another of our own calls, on about n elements. */
void run_layouts(machine &m, wf_type type, size_t n);
void run_statistics(machine &m, const std::string &prefix, wf_type type, size_t n);
void run_halo(machine &m, wf_type type);
void run_axes(machine &m);
void run_scaling(machine &m, wf_type type, size_t n);
void run_cancelling_scan(machine &m, wf_type type, size_t tenth); /* a multiple of 3 */

/* Sums of n elements of each narrow type. */
void run_narrow_sums(machine &m, const std::string &name, size_t n,
                     const std::function<row(row)> &with_peer);

/* Sums from 2^12 bytes up to n elements, beside the peer that `peer_for` gives for each length. */
void run_sweep(machine &m, wf_type type, size_t n, const std::string &peer_name,
               const std::function<peer_call(size_t)> &peer_for);

} // namespace bench

#endif
