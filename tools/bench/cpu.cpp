#include "tools/bench/cpu.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <omp.h>
#include <sys/resource.h>
#include <thread>

namespace bench {

namespace {

constexpr size_t array_bytes = size_t(1) << 30;
constexpr double budget_seconds = 0.25; /* for each row's samples */

std::string processor()
{
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (line.rfind("model name", 0) == 0)
            return line.substr(line.find(':') + 2);
    return "unnamed processor";
}

} // namespace

cpu::cpu(table &out)
    : machine("cpu", out, array_bytes, budget_seconds), cores(omp_get_max_threads()),
      simd_sum_f32(fastest_simd_sum(WF_F32, capacity / sizeof(float))),
      simd_sum_f64(fastest_simd_sum(WF_F64, capacity / sizeof(double)))
{
}

cpu::~cpu()
{
    omp_set_num_threads(cores);
    for (void *array : {own.x, own.y, own.out})
        free(array);
}

std::string cpu::start()
{
    own = {host_array(capacity), host_array(capacity), host_array(capacity)};
    ctx = make_context(WF_BACKEND_AUTO);
    checker = make_context(WF_BACKEND_CPU, "generic");
    wf_info info = {};
    info.size = sizeof info;
    require(wf_get_info(ctx, &info));

    /* Settles which thread is nearest to each page, before a smaller row can. */
    set_bytes(own.x, 1, capacity);
    set_bytes(own.y, 1, capacity);
    for (int run = 0; run < 6; run++)
        bandwidth =
            std::max(bandwidth, double(capacity) / wall_seconds([&] { simd_sum_f64(own); }));
    return text("CPU: %s, %s, %d threads, reads %.1f GB/s; 1 GiB unless marked\n%s",
                processor().c_str(), info.cpu_isa, cores, bandwidth / 1e9,
                find_openblas().description.c_str());
}

size_t cpu::memory_in_use()
{
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return size_t(usage.ru_maxrss) * 1024;
}

void cpu::fill(void *array, const operand &with)
{
#pragma omp parallel for schedule(static) num_threads(cores)
    for (size_t i = 0; i < with.n; i++)
        write_element(array, with.type, with.contents, i, with.n);
}

void cpu::set_bytes(void *array, int byte, size_t bytes)
{
    constexpr size_t piece = 4096;
#pragma omp parallel for schedule(static) num_threads(cores)
    for (size_t at = 0; at < bytes; at += piece)
        memset(static_cast<char *>(array) + at, byte, std::min(piece, bytes - at));
}

void cpu::copy(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
}

double cpu::seconds(const row &r, const std::function<void()> &work)
{
    std::this_thread::sleep_for(std::chrono::duration<double>(r.pause));
    return wall_seconds(work);
}

arrays cpu::place(const row &r)
{
    set_threads(r.one_core ? 1 : cores);
    return own;
}

void *cpu::on_host(void *array, size_t)
{
    return array;
}

} // namespace bench
