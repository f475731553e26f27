/* Stands in for the GPU's rows in a build without CUDA. */
#include "tools/bench/machine.h"

void bench::run_gpu(table &out)
{
    if (out.filters.empty() || out.names("gpu"))
        out.skip("gpu", "built without CUDA");
}
