/* The program that runs this folder's tests on a GPU. */
#include "tests/gpu/runner.h"

const char *tap::unavailable()
{
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
