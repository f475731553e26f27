/* Thread positions, and block reductions and scans, over blocks of many shapes. */
#include "tests/gpu/operators.h"

#include <warpfold/block.cuh>

namespace {

constexpr int most_threads = 1024;
constexpr int rounds = 3; /* with no barrier between, to show that the calls need none */

std::vector<dim3> block_shapes()
{
    std::vector<dim3> shapes = {1, 31, 32, 33, {7, 9}, {3, 5, 7}, 256, {1, 1, 64}, 993, {16, 8, 8}};
    if (tap::current_tier() > tap::quick)
        for (unsigned size = 2; size < most_threads; size += size < 70 ? 1 : 53)
            shapes.emplace_back(size);
    return shapes;
}

template <typename T>
__global__ void __launch_bounds__(most_threads) block_family_kernel(const T *in, T *out)
{
    for (int round = 0; round < rounds; round++) {
        const int at = round * wf::block_size() + wf::thread_index();
        const T x = in[at];
        T *got = out + (size_t)at * outcomes;
        got[reduced] = wf::block_reduce(x, multiply());
        got[inclusive] = wf::block_inclusive_scan(x, multiply());
        got[all_reduced] = wf::block_all_reduce(x, multiply());
        got[exclusive] =
            wf::block_exclusive_scan(x, multiply(), marker<T>(), &got[exclusive_total]);
        got[inclusive_with_total] = wf::block_inclusive_scan(x, multiply(), &got[inclusive_total]);
        got[exclusive_without_identity] =
            wf::block_exclusive_scan(x, multiply(), wf::no_identity());
    }
}

template <typename T>
void check_block_family()
{
    for (const dim3 shape : block_shapes()) {
        const int n = volume(shape);
        const std::vector<T> x = random_values<T>((size_t)rounds * n);
        buffer<T> in(x), out(std::vector<T>(x.size() * outcomes, marker<T>()));
        launch(block_family_kernel<T>, 1, shape, in.get(), out.get());
        const std::vector<T> &got = out.read();
        for (size_t at = 0; at < x.size(); at += n)
            expect_outcomes(&x[at], n, &got[at * outcomes], "round " + std::to_string(at / n));
    }
}

TEST(block_calls_on_3_byte_values)
{
    check_block_family<triangle<uint8_t>>();
}

TEST(block_calls_on_24_byte_values)
{
    check_block_family<triangle<uint64_t>>();
}

__global__ void __launch_bounds__(most_threads) block_tree_kernel(const uint64_t *in, uint64_t *out)
{
    for (int round = 0; round < rounds; round++, in += wf::block_size()) {
        const uint64_t result = wf::block_reduce(in[wf::thread_index()], scramble());
        if (wf::thread_index() == 0)
            out[round] = result;
    }
}

TEST(block_reduce_follows_the_aligned_tree)
{
    for (const dim3 shape : block_shapes()) {
        const int n = volume(shape);
        const std::vector<uint64_t> x = random_values<uint64_t>((size_t)rounds * n);
        buffer<uint64_t> in(x), out(std::vector<uint64_t>(rounds, 0));
        launch(block_tree_kernel, 1, shape, in.get(), out.get());
        for (size_t round = 0; round < rounds; round++)
            EXPECT_THAT(out.read()[round] == aligned_tree(&x[round * n], n), "%d threads", n);
    }
}

struct position {
    unsigned thread[3], block[3];
    int lane, warp, warps;
    uint64_t threads;
};

__global__ void position_kernel(position *out)
{
    out[wf::grid_thread_index()] = {{threadIdx.x, threadIdx.y, threadIdx.z},
                                    {blockIdx.x, blockIdx.y, blockIdx.z},
                                    wf::lane_index(),
                                    wf::warp_index(),
                                    wf::warp_count(),
                                    wf::grid_thread_count()};
}

TEST(flat_indices_run_with_x_fastest)
{
    const dim3 grid(2, 3, 4), block(3, 5, 7);
    const unsigned threads = volume(block), n = volume(grid) * threads;
    buffer<position> out(std::vector<position>(n, position{}));
    launch(position_kernel, grid, block, out.get());
    const std::vector<position> &got = out.read();
    for (unsigned i = 0; i < n; i++) {
        const position p = got[i];
        const unsigned t = i % threads, b = i / threads;
        EXPECT(p.thread[0] == t % 3 && p.thread[1] == t / 3 % 5 && p.thread[2] == t / 15);
        EXPECT(p.block[0] == b % 2 && p.block[1] == b / 2 % 3 && p.block[2] == b / 6);
        EXPECT(p.lane == (int)t % 32 && p.warp == (int)t / 32 && p.warps == 4 && p.threads == n);
    }
}

#ifdef __CUDACC__ /* too many threads to emulate */
__global__ void __launch_bounds__(most_threads) last_thread_kernel(uint64_t *out)
{
    if (wf::grid_thread_index() == wf::grid_thread_count() - 1)
        *out = wf::grid_thread_index();
}

TEST_FROM_TIER(standard, flat_index_passes_32_bits)
{
    buffer<uint64_t> out(std::vector<uint64_t>(1, 0));
    launch(last_thread_kernel, dim3(2048, 1025, 2), dim3(32, 32), out.get());
    EXPECT(out.read()[0] == UINT64_C(2048) * 1025 * 2 * 1024 - 1);
}
#endif

} // namespace
