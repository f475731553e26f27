/* Order and waiting on streams, from one thread and from many. */
#include "tests/gpu/workload.h"

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

namespace {

using namespace std::chrono_literals;

/* Holds a stream up until the gate is destroyed or the time has passed. */
class gate {
public:
    gate(cudaStream_t on, std::chrono::milliseconds limit)
        : held(on), deadline(std::chrono::steady_clock::now() + limit)
    {
        EXPECT_CUDA(cudaLaunchHostFunc(on, hold, this));
    }

    ~gate()
    {
        open = true;
        cudaStreamSynchronize(held);
    }

    bool is_shut() const
    {
        return !open;
    }

private:
    cudaStream_t held;
    std::chrono::steady_clock::time_point deadline;
    std::atomic<bool> open{false};

    static void hold(void *argument)
    {
        gate *self = static_cast<gate *>(argument);
        while (!self->open && std::chrono::steady_clock::now() < self->deadline)
            std::this_thread::sleep_for(100us);
        self->open = true;
    }
};

__global__ void fill_kernel(double *x, size_t n, double value)
{
    for (size_t i = threadIdx.x; i < n; i += blockDim.x)
        x[i] = value;
}

/* A call that ran out of turn would see the values from before the gate. */
void check_order(cudaStream_t on, wf_backend backend, allocator allocate)
{
    const size_t n = workload_length();
    const context ctx = make_context(backend, on);
    const buffer<double> x(blank_output(), allocate), out(blank_output(), pinned_bytes);
    for (const double value : {1.0, 2.0, 3.0}) {
        const gate delay(on, 5ms);
        fill_kernel<<<1, 256, 0, on>>>(x.get(), n, value);
        EXPECT_WF(wf_sum(ctx.get(), x.get(), n, out.get()));
        EXPECT_THAT(*out.get() == value * (double)n, "backend %d: %g", backend, *out.get());
    }
    const gate delay(on, 5ms);
    double last = 0;
    fill_kernel<<<1, 256, 0, on>>>(x.get(), n, 4);
    EXPECT_WF(wf_copy(ctx.get(), &last, x.get() + n - 1, sizeof last));
    EXPECT(last == 4);
}

TEST(calls_come_after_the_kernel_that_fills_their_input)
{
    const stream own = make_stream();
    for (const cudaStream_t on : {own.get(), cudaStream_t(), cudaStreamPerThread})
        for (const wf_backend backend : {WF_BACKEND_CPU, WF_BACKEND_CUDA})
            for (const allocator allocate : {device_bytes, managed_bytes, pinned_bytes})
                check_order(on, backend, allocate);
}

void check_queued(unsigned flags, allocator allocate)
{
    const stream on = make_stream();
    const context ctx = make_context(WF_BACKEND_AUTO, on.get());
    const std::vector<double> x = cancelling_data(6);
    const buffer<double> in(x);
    const buffer<int64_t> offsets(segment_offsets());
    buffer<double> out(blank_output(), allocate);
    EXPECT_WF(wf_context_set_flags(ctx.get(), flags));
    for (const workload &w : workloads()) {
        EXPECT_WF(w.call(ctx.get(), in.get(), offsets.get(), out.get())); /* the warm-up */
        EXPECT_WF(wf_wait(ctx.get()));
        out.write(blank_output());
        {
            const gate shut(on.get(), 2s);
            EXPECT_WF(w.call(ctx.get(), in.get(), offsets.get(), out.get()));
            EXPECT_THAT(shut.is_shut(), "%s waited", w.name);
        }
        w.expect(x, out.read());
    }
}

TEST_FROM_TIER(standard, device_results_do_not_wait)
{
    check_queued(0, device_bytes);
}

TEST_FROM_TIER(standard, pinned_results_do_not_wait_under_the_async_flag)
{
    check_queued(WF_ASYNC, pinned_bytes);
}

TEST_FROM_TIER(standard, a_warm_call_waits_for_no_other_stream)
{
    const stream on = make_stream(), other = make_stream();
    const context ctx = make_context(WF_BACKEND_AUTO, on.get());
    const std::vector<double> x = cancelling_data(7);
    const buffer<double> in(x);
    double warm_up = 0, sum = 0;
    EXPECT_WF(wf_sum(ctx.get(), in.get(), x.size(), &warm_up));
    const gate shut(other.get(), 2s);
    EXPECT_WF(wf_sum(ctx.get(), in.get(), x.size(), &sum));
    EXPECT(shut.is_shut());
    EXPECT(sum == host_sum(x));
}

TEST(a_device_initial_value_accumulates_in_place)
{
    const stream on = make_stream();
    const context ctx = make_context(WF_BACKEND_AUTO, on.get());
    const size_t n = workload_length();
    const buffer<double> x(blank_output());
    buffer<double> total(std::vector<double>(1, 0));
    wf_reduce_desc d = {};
    d.size = sizeof d;
    d.x = {x.get(), WF_F64, 1, &n, nullptr, WF_MEMORY_UNKNOWN};
    d.initial = d.out.data = total.get();

    const gate delay(on.get(), 5ms);
    fill_kernel<<<1, 1, 0, on.get()>>>(total.get(), 1, 0.5);
    for (int step = 1; step <= 10; step++) {
        fill_kernel<<<1, 256, 0, on.get()>>>(x.get(), n, step);
        EXPECT_WF(wf_reduce(ctx.get(), &d));
    }
    EXPECT_WF(wf_wait(ctx.get()));
    EXPECT(total.read()[0] == 0.5 + 55 * (double)n);
}

TEST(bad_device_offsets_are_reported_by_the_wait)
{
    const context ctx = make_context();
    const int64_t n = (int64_t)workload_length();
    const buffer<double> x(ordinary_data(8)), out(std::vector<double>(3, 0));
    const std::vector<int64_t> cases[] = {
        {0, 900, 800, n}, {0, 10, 20, n + 1}, {-1, 10, 20, n}, {0, INT64_MAX, INT64_MIN, n}};
    for (const std::vector<int64_t> &bad : cases) {
        const buffer<int64_t> offsets(bad);
        EXPECT_WF(wf_sum_segments(ctx.get(), x.get(), n, offsets.get(), 3, out.get()));
        EXPECT(wf_wait(ctx.get()) == WF_ERROR_ARGUMENT);
        EXPECT_THAT(std::strstr(wf_last_error(), "offset"), "%s", wf_last_error());
        EXPECT_WF(wf_wait(ctx.get()));
    }
    check_workloads(ctx.get(), device_bytes);
}

/* Queues every workload before it waits, so that the threads' kernels interleave. */
void work_alongside(cudaStream_t on, unsigned seed)
{
    const context ctx = make_context(WF_BACKEND_AUTO, on);
    const std::vector<double> x = seed % 2 ? ordinary_data(seed) : cancelling_data(seed);
    const double want = host_sum(x);
    const buffer<double> in(x);
    const buffer<int64_t> offsets(segment_offsets());
    std::vector<buffer<double>> outs;
    for (size_t k = 0; k < workloads().size(); k++)
        outs.emplace_back(blank_output());

    for (int round = tap::current_tier() == tap::quick ? 1 : 20; round > 0; round--) {
        double sum = 0;
        for (size_t k = 0; k < outs.size(); k++)
            EXPECT_WF(workloads()[k].call(ctx.get(), in.get(), offsets.get(), outs[k].get()));
        EXPECT_WF(wf_sum(ctx.get(), in.get(), x.size(), &sum));
        EXPECT(sum == want);
    }
    EXPECT_WF(wf_wait(ctx.get()));
    for (size_t k = 0; k < outs.size(); k++)
        workloads()[k].expect(x, outs[k].read());
}

void check_threads(unsigned stream_count)
{
    std::vector<stream> streams;
    std::vector<std::future<void>> threads;
    while (streams.size() < stream_count)
        streams.push_back(make_stream());
    for (unsigned t = 0; t < 8; t++)
        threads.push_back(
            std::async(std::launch::async, work_alongside, streams[t % stream_count].get(), t));
    for (std::future<void> &thread : threads)
        thread.get();
}

TEST(eight_threads_on_one_stream)
{
    check_threads(1);
}

TEST(eight_threads_on_eight_streams)
{
    check_threads(8);
}

} // namespace
