#include "backends/cuda/kernels.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define MODULE_NAME(name) MODULE_##name,
#define MODULE_DECLARATION(name) extern const unsigned char wf_fatbin_##name[];
#define MODULE_IMAGE(name) wf_fatbin_##name,
#define VARIANT_ENTRY(module, name, kinds) {#name, MODULE_##module, kinds},
#define KIND_TEXT(name) #name,

typedef enum module { WF_MODULES(MODULE_NAME) MODULE_COUNT } module;

enum {
    AXES = WF_KIND(axes),
    STRIDED = AXES | WF_KIND(turns),
    LONG = AXES | WF_KIND(flat),
    TYPED = STRIDED | WF_KIND(flat),
    TYPED_SUMS = TYPED | WF_KIND(exact),
    ANY_SUMS = AXES | WF_KIND(exact)
};

#pragma GCC visibility push(hidden)
WF_MODULES(MODULE_DECLARATION)
#pragma GCC visibility pop

static const unsigned char *const images[] = {WF_MODULES(MODULE_IMAGE)};
static const char *const kinds[] = {WF_KERNEL_KINDS(KIND_TEXT)};
static const struct {
    const char *name;
    module module;
    unsigned kinds;
} variants[] = {WF_VARIANTS(VARIANT_ENTRY)};

/* Libraries and their kernels belong to no context, so they outlive a reset. A nonzero `resident`
 * publishes the kernel's handle. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUlibrary libraries[MODULE_COUNT];
static CUkernel handles[WF_VARIANT_COUNT][WF_KERNEL_KIND_COUNT];
static atomic_int resident[WF_MAX_GPUS][WF_VARIANT_COUNT][WF_KERNEL_KIND_COUNT];
static _Atomic(CUresult) refusal[WF_MAX_GPUS]; /* why the kernels did not load there */

/* The smallest module stands for all. */
#define PROBE_VARIANT WF_VARIANT_product_any
#define PROBE_KIND WF_KERNEL_axes

static int threads_of(wf_kernel_kind kind)
{
    return kind == WF_KERNEL_turns ? WF_TURNS_BLOCK : WF_BLOCK;
}

static wf_status find_handle(wf_kernel_kind kind, wf_variant variant)
{
    CUlibrary *library = &libraries[variants[variant].module];
    CUlibrary loaded;
    CUkernel found;
    char name[64];
    if (handles[variant][kind])
        return WF_OK;
    if (!(variants[variant].kinds >> kind & 1))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the CUDA backend has no %s kernel for %s",
                       kinds[kind], variants[variant].name);
    if (!*library) {
        WF_TRY(WF_CU(LibraryLoadData, &loaded, images[variants[variant].module], NULL, NULL, 0,
                     NULL, NULL, 0));
        *library = loaded;
    }
    (void)snprintf(name, sizeof name, "wf_%s_%s", kinds[kind], variants[variant].name);
    WF_TRY(WF_CU(LibraryGetKernel, &found, *library, name));
    handles[variant][kind] = found;
    return WF_OK;
}

static wf_status load_handle(wf_kernel_kind kind, wf_variant variant)
{
    pthread_mutex_lock(&lock);
    const wf_status status = find_handle(kind, variant);
    pthread_mutex_unlock(&lock);
    return status;
}

static wf_status load_on_gpu(int device, wf_kernel_kind kind, wf_variant variant)
{
    CUfunction function;
    int each, multiprocessors;
    WF_TRY(load_handle(kind, variant));
    const CUresult result = WF_CU_RESULT(KernelGetFunction, &function, handles[variant][kind]);
    const wf_status status = wf_driver_check("cuKernelGetFunction", result);
    atomic_store(&refusal[device], status == WF_ERROR_NO_CUDA ? result : CUDA_SUCCESS);
    WF_TRY(status);
    WF_TRY(WF_CU(OccupancyMaxActiveBlocksPerMultiprocessor, &each, function, threads_of(kind), 0));
    WF_TRY(WF_CU(DeviceGetAttribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                 device));
    atomic_store(&resident[device][variant][kind], (int)wf_imax(each, 1) * multiprocessors);
    return WF_OK;
}

bool wf_kernel_exists(wf_kernel_kind kind, wf_variant variant)
{
    return variants[variant].kinds >> kind & 1;
}

wf_status wf_kernel_find(const wf_cuda_stream *stream, wf_kernel_kind kind, wf_variant variant,
                         wf_kernel *kernel)
{
    atomic_int *blocks = &resident[stream->device][variant][kind];
    if (!atomic_load(blocks))
        WF_TRY(load_on_gpu(stream->device, kind, variant));
    *kernel = (wf_kernel){handles[variant][kind], threads_of(kind), atomic_load(blocks)};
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
    return explain(load_handle(PROBE_KIND, PROBE_VARIANT));
}

wf_status wf_kernels_load(const wf_cuda_stream *stream)
{
    if (stream->device < WF_MAX_GPUS &&
        atomic_load(&resident[stream->device][PROBE_VARIANT][PROBE_KIND]))
        return WF_OK;
    WF_TRY(wf_gpus_check(stream->device));
    WF_TRY(WF_CU(CtxPushCurrent, stream->context));
    return explain(wf_driver_pop(load_on_gpu(stream->device, PROBE_KIND, PROBE_VARIANT)));
}

wf_status wf_kernel_launch(const wf_cuda_stream *stream, wf_kernel kernel, int64_t blocks,
                           wf_launch *launch)
{
    void *parameters[] = {launch};
    return WF_CU(LaunchKernel, (CUfunction)kernel.handle, (unsigned)wf_imax(blocks, 1), 1, 1,
                 (unsigned)kernel.threads, 1, 1, 0, stream->handle, parameters, NULL);
}

wf_status wf_kernel_run(const wf_cuda_stream *stream, wf_kernel_kind kind, wf_variant variant,
                        int64_t blocks, wf_launch *launch)
{
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, kind, variant, &kernel));
    return wf_kernel_launch(stream, kernel, blocks, launch);
}
