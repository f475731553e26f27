/* The fastest plain sum that this machine can run, found by trial. */
#include "tools/bench/cpu_peers.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <omp.h>

namespace bench {

namespace {

constexpr size_t line = 64, granule = 8 * line; /* bytes; every variant's step divides a granule */

/* Reads `streams` equal parts of the array side by side, and prefetches `ahead` bytes in each. */
template <typename T, size_t width, size_t chains, size_t ahead, size_t streams>
inline __attribute__((always_inline)) double sum_bytes(const char *x, size_t bytes)
{
    typedef T vector __attribute__((vector_size(width)));
    vector sums[chains] = {};
    constexpr size_t each = chains / streams;
    for (size_t at = 0; at < bytes / streams; at += each * width) {
        for (size_t s = 0; ahead && s < streams; s++)
            for (size_t k = 0; k < each * width; k += line)
                __builtin_prefetch(x + at + s * (bytes / streams) + k + ahead);
        for (size_t c = 0; c < chains; c++) {
            vector v;
            memcpy(&v, x + at + c / each * (bytes / streams) + c % each * width, width);
            sums[c] += v;
        }
    }
    for (size_t c = 1; c < chains; c++)
        sums[0] += sums[c];
    double total = 0;
    for (size_t k = 0; k < width / sizeof(T); k++)
        total += sums[0][k];
    return total;
}

struct baseline {
    template <typename T, size_t chains, size_t ahead, size_t streams>
    static double sum(const char *x, size_t bytes)
    {
        return sum_bytes<T, 16, chains, ahead, streams>(x, bytes);
    }
};

#ifdef __x86_64__
struct avx2 {
    template <typename T, size_t chains, size_t ahead, size_t streams>
    __attribute__((target("avx2"))) static double sum(const char *x, size_t bytes)
    {
        return sum_bytes<T, 32, chains, ahead, streams>(x, bytes);
    }
};

struct avx512 {
    template <typename T, size_t chains, size_t ahead, size_t streams>
    __attribute__((target("avx512f"))) static double sum(const char *x, size_t bytes)
    {
        return sum_bytes<T, 64, chains, ahead, streams>(x, bytes);
    }
};
#endif

using kernel = double (*)(const char *, size_t);

template <typename Isa, typename T>
std::vector<kernel> variants_for()
{
    return {Isa::template sum<T, 4, 0, 1>,    Isa::template sum<T, 8, 0, 1>,
            Isa::template sum<T, 4, 1024, 1>, Isa::template sum<T, 8, 2048, 1>,
            Isa::template sum<T, 4, 4096, 1>, Isa::template sum<T, 8, 8192, 1>,
            Isa::template sum<T, 8, 0, 2>,    Isa::template sum<T, 8, 0, 4>,
            Isa::template sum<T, 8, 512, 4>};
}

template <typename T>
std::vector<kernel> variants()
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return variants_for<avx512, T>();
    if (__builtin_cpu_supports("avx2"))
        return variants_for<avx2, T>();
#endif
    return variants_for<baseline, T>();
}

struct choice {
    kernel sum = nullptr;
    bool threads = true;

    double operator()(const void *array, size_t bytes) const
    {
        const char *x = static_cast<const char *>(array);
        double total = 0;
        if (!threads)
            return sum(x, bytes);
#pragma omp parallel reduction(+ : total)
        {
            const size_t team = omp_get_num_threads(), me = omp_get_thread_num();
            const size_t from = bytes / granule * me / team, to = bytes / granule * (me + 1) / team;
            total += sum(x + from * granule, (to - from) * granule);
        }
        return total;
    }
};

choice choose(const std::vector<kernel> &kernels, const void *x, size_t bytes)
{
    constexpr size_t beyond_one_core = size_t(32) << 20, sample = size_t(4) << 20;
    choice best;
    double least = HUGE_VAL;
    for (int round = 0; round < 3; round++)
        for (const kernel sum : kernels)
            for (const bool threads : {true, false}) {
                if (!threads && bytes > beyond_one_core)
                    continue;
                const choice candidate = {sum, threads};
                const double took = wall_seconds([&] {
                    for (size_t done = 0; done < sample; done += bytes)
                        candidate(x, bytes);
                });
                best = took < least ? candidate : best;
                least = std::min(least, took);
            }
    return best;
}

template <typename T>
peer_call fastest(size_t bytes)
{
    return [bytes, best = std::make_shared<choice>()](const arrays &a) {
        if (!best->sum)
            *best = choose(variants<T>(), a.x, bytes);
        *static_cast<T *>(a.out) = T((*best)(a.x, bytes));
    };
}

} // namespace

peer_call fastest_simd_sum(wf_type type, size_t n)
{
    return type == WF_F32 ? fastest<float>(n * sizeof(float)) : fastest<double>(n * sizeof(double));
}

} // namespace bench
