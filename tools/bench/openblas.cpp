#include "tools/bench/cpu_peers.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdexcept>

namespace bench {

namespace {

void *library()
{
    static void *const handle = dlopen("libopenblas.so.0", RTLD_NOW);
    return handle;
}

template <typename F>
F *symbol(const std::string &name)
{
    void *found = dlsym(library(), name.c_str());
    if (!found)
        throw std::runtime_error("OpenBLAS lacks " + name);
    return reinterpret_cast<F *>(found);
}

template <typename T>
peer_call level_one(wf_op op, const std::string &prefix, int n)
{
    const auto dot = symbol<T(int, const T *, int, const T *, int)>(prefix + "dot");
    const auto norm = symbol<T(int, const T *, int)>(prefix + (op == WF_ASUM ? "asum" : "nrm2"));
    return [=](const arrays &a) {
        const T *x = static_cast<const T *>(a.x), *y = static_cast<const T *>(a.y);
        *static_cast<T *>(a.out) = op == WF_DOT ? dot(n, x, 1, y, 1) : norm(n, x, 1);
    };
}

} // namespace

openblas_build find_openblas()
{
    constexpr int parallel_by_openmp = 2;
    if (!library())
        return {false, false, "no libopenblas.so.0"};
    const bool openmp = symbol<int()>("openblas_get_parallel")() == parallel_by_openmp;
    return {true, openmp,
            text("%s%s", symbol<char *()>("openblas_get_config")(),
                 openmp ? "" : ", NOT the OpenMP build")};
}

void set_threads(int threads)
{
    omp_set_num_threads(threads);
    if (library())
        symbol<void(int)>("openblas_set_num_threads")(threads);
}

peer_call openblas(wf_op op, wf_type type, size_t n)
{
    if (!library())
        return {};
    return type == WF_F32 ? level_one<float>(op, "cblas_s", int(n))
                          : level_one<double>(op, "cblas_d", int(n));
}

} // namespace bench
