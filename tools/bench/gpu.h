/* The GPU as a machine. Its results are checked, bit for bit, against the CPU backend's. */
#ifndef WF_BENCH_GPU_H
#define WF_BENCH_GPU_H

#include "tools/bench/gpu_peers.h"

namespace bench {

class gpu : public machine {
public:
    static constexpr size_t elements = size_t(1) << 28;
    static constexpr double budget_seconds = 0.06; /* for each row's samples */

    explicit gpu(table &out) : machine("gpu", out, elements * sizeof(double), budget_seconds)
    {
    }
    ~gpu() override;
    size_t memory_in_use() override;

private:
    std::string start() override;
    void fill(void *array, const operand &with) override;
    void set_bytes(void *array, int byte, size_t bytes) override;
    void copy(void *to, const void *from, size_t bytes) override;
    double seconds(const row &r, const std::function<void()> &work) override;
    arrays place(const row &r) override;
    void *on_host(void *array, size_t bytes) override;
    double read_bandwidth(int multiprocessors);

    void *pinned_x = nullptr, *pinned_other = nullptr; /* the second holds y, and then out */
    double host_result = 0;
    cudaEvent_t before = nullptr, after = nullptr;
};

} // namespace bench

#endif
