/* Reads a fat binary's table of contents, to refuse it where the real driver would. */
#include "tests/driver/fake/fatbin.h"

#include "tests/driver/fake/state.h"

#include <string.h>

bool fatbin_is_valid(const void *image)
{
    return image && (uintptr_t)image % FATBIN_ALIGNMENT == 0 &&
           ((const fatbin_header *)image)->magic == FATBIN_MAGIC;
}

/* Machine code runs within its major version. PTX runs on anything later, if the driver is at least
 * as new as the toolkit. */
CUresult fatbin_check_device(const void *image)
{
    const fatbin_header *header = image;
    const char *body = (const char *)image + header->header_bytes;
    CUresult result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    for (size_t at = 0; at < header->body_bytes && !fake_cuda.refuses_images;) {
        fatbin_entry entry;
        memcpy(&entry, body + at, sizeof entry);
        at += entry.header_bytes + entry.body_bytes;
        if (entry.architecture > fake_cuda.capability)
            continue;
        if (entry.kind == FATBIN_MACHINE_CODE &&
            entry.architecture / 10 == fake_cuda.capability / 10)
            return CUDA_SUCCESS;
        if (entry.kind == FATBIN_PTX && fake_cuda.version >= CUDA_VERSION)
            return CUDA_SUCCESS;
        if (entry.kind == FATBIN_PTX)
            result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    }
    return result;
}
