/* Shuffles, reductions and scans, over every width and filling of a logical warp. */
#include "tests/gpu/operators.h"

#include <algorithm>
#include <warpfold/warp.cuh>

namespace {

constexpr int lanes_in_warp = 32;

/* One warp's task: how it is cut into runs, and which lanes make the calls. */
struct cut {
    int width, count;
    bool lockstep, odd_runs_leave;

    __host__ __device__ bool calls(int lane) const
    {
        return lane % width < count && !(odd_runs_leave && lane / width % 2);
    }

    __device__ wf::logical_warp lanes() const
    {
        return lockstep ? wf::lockstep(width) : wf::logical_warp(width, count);
    }
};

std::vector<cut> every_cut()
{
    const int step = tap::current_tier() == tap::quick ? 7 : 1;
    std::vector<cut> cuts;
    for (int width = 1; width <= lanes_in_warp; width++) {
        cuts.push_back({width, width, true, false});
        cuts.push_back({width, width, false, true});
        for (int count = width; count > 0; count -= step)
            cuts.push_back({width, count, false, false});
    }
    return cuts;
}

/* Launches one warp for each cut, with `results` outputs a lane, and gives each run that took part
 * to check(inputs, size, outputs, label). */
template <typename T, typename Check>
void for_each_run(void (*kernel)(const cut *, const T *, T *), const std::vector<cut> &cuts,
                  size_t results, Check check)
{
    const std::vector<T> x = random_values<T>(cuts.size() * lanes_in_warp);
    buffer<cut> tasks(cuts);
    buffer<T> in(x), out(std::vector<T>(x.size() * results, x[0]));
    launch(kernel, (unsigned)cuts.size(), dim3(4, 2, 4), tasks.get(), in.get(), out.get());
    const std::vector<T> &got = out.read();
    for (size_t warp = 0; warp < cuts.size(); warp++) {
        const cut c = cuts[warp];
        for (int first = 0; first < lanes_in_warp; first += c.width) {
            const size_t at = warp * lanes_in_warp + first;
            if (c.calls(first))
                check(&x[at], std::min(c.count, lanes_in_warp - first), &got[at * results],
                      "width " + std::to_string(c.width) + " from lane " + std::to_string(first));
        }
    }
}

/* A nonzero Width is known to the compiler, which then takes other paths. */
template <typename T, int Width>
__global__ void warp_family_kernel(const cut *cuts, const T *in, T *out)
{
    const cut c = cuts[blockIdx.x];
    if (!c.calls(wf::lane_index()))
        return;
    const wf::logical_warp lanes = Width ? wf::logical_warp(Width) : c.lanes();
    const T x = in[wf::grid_thread_index()];
    out += wf::grid_thread_index() * outcomes;
    out[reduced] = wf::warp_reduce(x, multiply(), lanes);
    out[all_reduced] = wf::warp_all_reduce(x, multiply(), lanes);
    out[inclusive] = wf::warp_inclusive_scan(x, multiply(), lanes);
    out[inclusive_with_total] =
        wf::warp_inclusive_scan(x, multiply(), &out[inclusive_total], lanes);
    out[exclusive] =
        wf::warp_exclusive_scan(x, multiply(), marker<T>(), &out[exclusive_total], lanes);
    out[exclusive_without_identity] =
        wf::warp_exclusive_scan(x, multiply(), wf::no_identity(), nullptr, lanes);
}

template <typename T, int Width = 0>
void check_warp_family()
{
    const std::vector<cut> fixed = {{Width, Width, false, false}, {Width, Width, false, true}};
    for_each_run(warp_family_kernel<T, Width>, Width ? fixed : every_cut(), outcomes,
                 expect_outcomes<T>);
}

TEST(warp_calls_on_3_byte_values)
{
    check_warp_family<triangle<uint8_t>>();
}

TEST(warp_calls_on_24_byte_values)
{
    check_warp_family<triangle<uint64_t>>();
}

TEST(warp_calls_with_constant_widths)
{
    check_warp_family<triangle<uint16_t>, 32>();
    check_warp_family<triangle<uint16_t>, 8>();
    check_warp_family<triangle<uint16_t>, 5>();
}

/* Output 0 is the plain reduction, and output n that of n interleaved components. */
__global__ void warp_tree_kernel(const cut *cuts, const uint64_t *in, uint64_t *out)
{
    const cut c = cuts[blockIdx.x];
    if (!c.calls(wf::lane_index()))
        return;
    const uint64_t x = in[wf::grid_thread_index()];
    out += wf::grid_thread_index() * (lanes_in_warp + 1);
    out[0] = wf::warp_reduce(x, scramble(), c.lanes());
    for (int n = 1; n <= lanes_in_warp; n++)
        out[n] = wf::warp_reduce_interleaved(x, scramble(), n, c.lanes());
}

TEST(warp_reductions_follow_the_aligned_tree_for_any_component_count)
{
    const auto check = [](const uint64_t *x, int size, const uint64_t *got,
                          const std::string &label) {
        EXPECT_THAT(got[0] == aligned_tree(x, size), "%s, %d lanes", label.c_str(), size);
        for (int n = 1; n <= lanes_in_warp; n++)
            for (int i = 0; i < std::min(n, size); i++)
                EXPECT_THAT(got[i * (lanes_in_warp + 1) + n] ==
                                aligned_tree(x + i, (size - i + n - 1) / n, n),
                            "%s, %d lanes: component %d of %d", label.c_str(), size, i, n);
    };
    for_each_run(warp_tree_kernel, every_cut(), lanes_in_warp + 1, check);
}

enum movement { moved_up, moved_down, moved_xor, moved_by_index, moved_from_first, movements };
using parcel = triangle<uint16_t>;

__global__ void shuffle_kernel(const cut *cuts, const parcel *in, parcel *out)
{
    const cut c = cuts[blockIdx.x];
    if (!c.calls(wf::lane_index()))
        return;
    const wf::logical_warp lanes = c.lanes();
    const parcel x = in[wf::grid_thread_index()];
    out += wf::grid_thread_index() * lanes_in_warp * movements;
    for (int d = 0; d < lanes_in_warp; d++, out += movements) {
        out[moved_up] = wf::shuffle_up(x, d, lanes);
        out[moved_down] = wf::shuffle_down(x, d, lanes);
        out[moved_xor] = wf::shuffle_xor(x, d, lanes);
        out[moved_by_index] = wf::shuffle(x, (3 * lanes.rank + d) % lanes.size, lanes);
        out[moved_from_first] = wf::broadcast(x, lanes);
    }
}

TEST(shuffles_stay_inside_their_run)
{
    const auto check = [](const parcel *x, int size, const parcel *got, const std::string &label) {
        for (int i = 0; i < size; i++)
            for (int d = 0; d < lanes_in_warp; d++) {
                const int sources[movements] = {i - d, i + d, i ^ d, (3 * i + d) % size, 0};
                for (const int from : sources)
                    EXPECT_THAT(tap::same_bits(*got++, x[from >= 0 && from < size ? from : i]),
                                "%s, %d lanes: %d from %d", label.c_str(), size, i, from);
            }
    };
    for_each_run(shuffle_kernel, every_cut(), (size_t)lanes_in_warp * movements, check);
}

} // namespace
