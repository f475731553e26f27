/* Questions about the driver and its GPUs. */
#include "tests/driver/fake/state.h"

#include <stdio.h>

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < fake_cuda.gpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    ENTER(BEFORE_INIT);
    *driverVersion = fake_cuda.version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(0);
    *count = fake_cuda.gpus;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(0);
    TRY(device_check(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    ENTER(0);
    TRY(device_check(dev));
    snprintf(name, (size_t)len, "Emulated GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    ENTER(0);
    TRY(device_check(dev));
    *bytes = fake_cuda.memory;
    return CUDA_SUCCESS;
}

static int attribute_value(CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return fake_cuda.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return fake_cuda.capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return fake_cuda.capability % 10;
    default:
        misuse("device attribute %d is not modelled", attribute);
    }
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    ENTER(0);
    TRY(device_check(dev));
    *pi = attribute_value(attrib);
    return CUDA_SUCCESS;
}
