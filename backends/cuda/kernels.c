#include "backends/cuda/kernels.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define MODULE_NAME(name) MODULE_##name,
#define MODULE_DECLARATION(name) extern const unsigned char wf_fatbin_##name[];
#define MODULE_IMAGE(name) wf_fatbin_##name,
#define READER_ENTRY(module, name) {#name, MODULE_##module},
#define SHAPE_TEXT(name) #name,

typedef enum module { WF_MODULES(MODULE_NAME) MODULE_COUNT } module;

#pragma GCC visibility push(hidden)
WF_MODULES(MODULE_DECLARATION)
#pragma GCC visibility pop

static const unsigned char *const images[] = {WF_MODULES(MODULE_IMAGE)};
static const char *const shapes[] = {WF_SHAPES(SHAPE_TEXT)};
static const struct {
    const char *name;
    module module;
} readers[] = {WF_READERS(READER_ENTRY)};

/* Libraries and their kernels belong to no context, so they outlive a reset. A nonzero `resident`
 * publishes the kernel's handle. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUlibrary libraries[MODULE_COUNT];
static CUkernel handles[WF_READER_COUNT][WF_SHAPE_COUNT];
static atomic_int resident[WF_MAX_GPUS][WF_READER_COUNT][WF_SHAPE_COUNT];
static _Atomic(CUresult) refusal[WF_MAX_GPUS]; /* why the kernels did not load there */

/* The smallest module stands for all. */
#define PROBE_READER WF_READER_product_any
#define PROBE_SHAPE WF_SHAPE_combine

static wf_status find_handle(wf_shape shape, wf_reader reader)
{
    CUlibrary *library = &libraries[readers[reader].module];
    CUlibrary loaded;
    CUkernel found;
    char name[64];
    if (handles[reader][shape])
        return WF_OK;
    if (!*library) {
        WF_TRY(WF_CU(LibraryLoadData, &loaded, images[readers[reader].module], NULL, NULL, 0, NULL,
                     NULL, 0));
        *library = loaded;
    }
    (void)snprintf(name, sizeof name, "wf_%s_%s", shapes[shape], readers[reader].name);
    WF_TRY(WF_CU(LibraryGetKernel, &found, *library, name));
    handles[reader][shape] = found;
    return WF_OK;
}

static wf_status load_handle(wf_shape shape, wf_reader reader)
{
    pthread_mutex_lock(&lock);
    const wf_status status = find_handle(shape, reader);
    pthread_mutex_unlock(&lock);
    return status;
}

static wf_status load_on_gpu(int device, wf_shape shape, wf_reader reader)
{
    CUfunction function;
    int each, multiprocessors;
    WF_TRY(load_handle(shape, reader));
    const CUresult result = WF_CU_RESULT(KernelGetFunction, &function, handles[reader][shape]);
    const wf_status status = wf_driver_check("cuKernelGetFunction", result);
    atomic_store(&refusal[device], status == WF_ERROR_NO_CUDA ? result : CUDA_SUCCESS);
    WF_TRY(status);
    WF_TRY(WF_CU(OccupancyMaxActiveBlocksPerMultiprocessor, &each, function, WF_BLOCK, 0));
    WF_TRY(WF_CU(DeviceGetAttribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                 device));
    atomic_store(&resident[device][reader][shape], (int)wf_greatest(each, 1) * multiprocessors);
    return WF_OK;
}

wf_status wf_kernel_find(const wf_cuda_lane *lane, wf_shape shape, wf_reader reader,
                         wf_kernel *kernel)
{
    atomic_int *blocks = &resident[lane->device][reader][shape];
    if (!atomic_load(blocks))
        WF_TRY(load_on_gpu(lane->device, shape, reader));
    *kernel = (wf_kernel){handles[reader][shape], atomic_load(blocks)};
    return WF_OK;
}

static wf_status explain(wf_status status)
{
    if (status != WF_ERROR_NO_CUDA)
        return status;
    return WF_FAIL(status, "CUDA is unavailable: the kernels cannot load: %s", wf_last_error());
}

wf_status wf_kernels_probe(int device)
{
    WF_TRY(wf_gpus_check(device));
    WF_TRY(explain(wf_driver_check("cuKernelGetFunction", atomic_load(&refusal[device]))));
    return explain(load_handle(PROBE_SHAPE, PROBE_READER));
}

wf_status wf_kernels_load(const wf_cuda_lane *lane)
{
    if (lane->device < WF_MAX_GPUS &&
        atomic_load(&resident[lane->device][PROBE_READER][PROBE_SHAPE]))
        return WF_OK;
    WF_TRY(wf_gpus_check(lane->device));
    WF_TRY(WF_CU(CtxPushCurrent, lane->context));
    return explain(wf_driver_pop(load_on_gpu(lane->device, PROBE_SHAPE, PROBE_READER)));
}

wf_status wf_kernel_launch(const wf_cuda_lane *lane, wf_kernel kernel, int64_t blocks,
                           wf_launch *launch)
{
    void *parameters[] = {launch};
    return WF_CU(LaunchKernel, (CUfunction)kernel.handle, (unsigned)wf_greatest(blocks, 1), 1, 1,
                 WF_BLOCK, 1, 1, 0, lane->stream, parameters, NULL);
}

wf_status wf_kernel_run(const wf_cuda_lane *lane, wf_shape shape, wf_reader reader, int64_t blocks,
                        wf_launch *launch)
{
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(lane, shape, reader, &kernel));
    return wf_kernel_launch(lane, kernel, blocks, launch);
}
