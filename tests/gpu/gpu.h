/* Device arrays and launches, on a GPU under nvcc and on the emulator under a host compiler. */
#ifndef TESTS_GPU_GPU_H
#define TESTS_GPU_GPU_H

#include "tests/gpu/tap.h"

#include <memory>
#include <random>

#ifdef __CUDACC__

inline void expect_cuda(cudaError_t status, const char *call, const char *file, int line)
{
    if (status != cudaSuccess)
        tap::fail(file, line, "%s: %s", call, cudaGetErrorString(status));
}
#define EXPECT_CUDA(call) expect_cuda(call, #call, __FILE__, __LINE__)

inline std::shared_ptr<void> device_bytes(size_t bytes)
{
    void *memory = nullptr;
    EXPECT_CUDA(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
}

/* cudaMemcpy alone may return before the data is where a non-blocking stream can see it. */
inline void copy_bytes(void *to, const void *from, size_t bytes)
{
    EXPECT_CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    EXPECT_CUDA(cudaStreamSynchronize(cudaStreamLegacy));
}

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments)
{
    kernel<<<grid, block>>>(arguments...);
    EXPECT_CUDA(cudaGetLastError());
    EXPECT_CUDA(cudaDeviceSynchronize());
}

#else

#include "tests/driver/emulator/device.h"

struct dim3 : emu_index {
    dim3(unsigned nx, unsigned ny = 1, unsigned nz = 1) : emu_index{nx, ny, nz}
    {
    }
};

inline std::shared_ptr<void> device_bytes(size_t bytes)
{
    return {malloc(bytes), free};
}

inline void copy_bytes(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

/* Launches alternate the order of the threads, since either order may hide a missing barrier. */
template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments)
{
    static bool reverse;
    const auto call = [&] { kernel(arguments...); };
    emu_grid run = {};
    run.name = "test kernel";
    run.thread_main = [](const void *closure) { (*static_cast<decltype(&call)>(closure))(); };
    run.closure = &call;
    run.shared = &run; /* an empty range, but memset takes no null pointer */
    run.grid_size = grid;
    run.block_size = block;
    run.reverse = reverse = !reverse;
    emu_run(&run);
}

#endif

using allocator = std::shared_ptr<void> (*)(size_t bytes);

/* A copy of a vector, in device memory unless another allocator is given. */
template <typename T>
class buffer {
public:
    explicit buffer(const std::vector<T> &values, allocator allocate = device_bytes)
        : host(values), memory(allocate(values.size() * sizeof(T)))
    {
        write(values);
    }

    T *get() const
    {
        return static_cast<T *>(memory.get());
    }

    void write(const std::vector<T> &values)
    {
        EXPECT(values.size() == host.size());
        copy_bytes(get(), values.data(), host.size() * sizeof(T));
    }

    const std::vector<T> &read()
    {
        copy_bytes(host.data(), get(), host.size() * sizeof(T));
        return host;
    }

private:
    std::vector<T> host;
    std::shared_ptr<void> memory;
};

inline int volume(dim3 shape)
{
    return (int)(shape.x * shape.y * shape.z);
}

#endif
