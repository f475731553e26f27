/* The CPU as a machine. A row that names no reference is checked against the portable kernels. */
#ifndef WF_BENCH_CPU_H
#define WF_BENCH_CPU_H

#include "tools/bench/cpu_peers.h"

namespace bench {

class cpu : public machine {
public:
    explicit cpu(table &out);
    ~cpu() override;
    size_t memory_in_use() override;

    /* The fastest SIMD sum of a whole array. */
    const peer_call &simd_sum(wf_type type) const
    {
        return type == WF_F32 ? simd_sum_f32 : simd_sum_f64;
    }

    const int cores;

private:
    std::string start() override;
    void fill(void *array, const operand &with) override;
    void set_bytes(void *array, int byte, size_t bytes) override;
    void copy(void *to, const void *from, size_t bytes) override;
    double seconds(const row &r, const std::function<void()> &work) override;
    arrays place(const row &r) override;
    void *on_host(void *array, size_t bytes) override;

    const peer_call simd_sum_f32, simd_sum_f64;
};

} // namespace bench

#endif
