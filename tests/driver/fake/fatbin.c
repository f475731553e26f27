/* Reads a fat binary's table of contents, to refuse it where the real driver would. */
#include "tests/driver/fake/state.h"

#include <string.h>

#define FATBIN_MAGIC 0xba55ed50u

enum { KIND_PTX = 1, KIND_MACHINE_CODE = 2, ALIGNMENT = 8 };

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin_header;

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
    uint32_t unused[3];
    int32_t architecture;
} fatbin_entry;

bool fatbin_is_valid(const void *image)
{
    return image && (uintptr_t)image % ALIGNMENT == 0 &&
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
        if (entry.kind == KIND_MACHINE_CODE && entry.architecture / 10 == fake_cuda.capability / 10)
            return CUDA_SUCCESS;
        if (entry.kind == KIND_PTX && fake_cuda.version >= CUDA_VERSION)
            return CUDA_SUCCESS;
        if (entry.kind == KIND_PTX)
            result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    }
    return result;
}
