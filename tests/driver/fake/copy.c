/* Copies and fills. A pageable source is read during the call. A pageable destination is written as
 * late as cuda.h allows: in stream order, and so only after a wait. */
#include "tests/driver/fake/state.h"

#include <limits.h>
#include <string.h>

typedef struct side {
    CUdeviceptr address;
    size_t pitch;
    unsigned long long id; /* of the allocation; 0 for pageable memory */
    bool on_device;
} side;

typedef struct copy {
    work work;
    side to, from; /* with no source address, the source is `staged` */
    size_t width, height;
    unsigned char staged[];
} copy;

static CUresult locate(side *s, size_t width, size_t height)
{
    const allocation *a = memory_around(s->address);
    if (!s->address ||
        (a && !emu_range_holds(a->range, s->address, (height - 1) * s->pitch + width)))
        return CUDA_ERROR_INVALID_VALUE;
    s->id = a ? a->id : 0;
    s->on_device = a && a->kind != MEMORY_PINNED;
    return CUDA_SUCCESS;
}

static char *use(const work *item, side s, bool write)
{
    if (s.id) {
        allocation *a = memory_find(s.address);
        if (!a || a->id != s.id)
            misuse("memory was freed before the copy that uses it had run");
        queue_note_use(item, a, write);
    }
    return as_pointer(s.address);
}

static void copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                      size_t height)
{
    for (size_t row = 0; row < height; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
}

static void run_copy(const work *item)
{
    const copy *c = (const copy *)item;
    const void *from = c->from.address ? (void *)use(item, c->from, false) : c->staged;
    copy_rows(use(item, c->to, true), c->to.pitch, from, c->from.pitch, c->width, c->height);
}

static void run_fill(const work *item)
{
    const copy *c = (const copy *)item;
    memset(use(item, c->to, true), c->staged[0], c->width);
}

static copy *new_copy(void (*run)(const work *), side to, size_t width, size_t height, size_t room)
{
    copy *c = allocate(sizeof *c + room);
    c->work = (work){.run = run, .bytes = sizeof *c + room};
    c->to = to;
    c->width = width;
    c->height = height;
    return c;
}

static CUresult submit_copy(side to, side from, size_t width, size_t height, CUstream stream)
{
    TRY(stream_resolve(&stream));
    TRY(capture_check_work(stream));
    if (!width || !height)
        return CUDA_SUCCESS;
    TRY(locate(&to, width, height));
    TRY(locate(&from, width, height));
    if (!to.id || !from.id)
        TRY(capture_check_wait(stream)); /* a replay could not rely on pageable memory */
    const bool waits = !to.on_device && !from.on_device && !stream->capture;
    const bool stages = !from.id && !waits;

    copy *c = new_copy(run_copy, to, width, height, stages ? width * height : 0);
    c->from = stages ? (side){.pitch = width} : from;
    if (stages)
        copy_rows(c->staged, width, as_pointer(from.address), from.pitch, width, height);
    queue_submit(stream, &c->work);
    if (waits) {
        counters.stream_waits++;
        queue_finish_stream(stream);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    ENTER(0);
    return submit_copy((side){.address = dst}, (side){.address = src}, ByteCount, 1, hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    ENTER(0);
    const CUDA_MEMCPY2D c = *pCopy;
    if (c.srcMemoryType != CU_MEMORYTYPE_UNIFIED || c.dstMemoryType != CU_MEMORYTYPE_UNIFIED)
        misuse("2-D copies are modelled for unified addresses only");
    if (c.srcPitch < c.WidthInBytes + c.srcXInBytes || c.srcPitch > INT_MAX ||
        c.dstPitch < c.WidthInBytes + c.dstXInBytes || c.dstPitch > INT_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    const side to = {.address = c.dstDevice + c.dstY * c.dstPitch + c.dstXInBytes,
                     .pitch = c.dstPitch};
    const side from = {.address = c.srcDevice + c.srcY * c.srcPitch + c.srcXInBytes,
                       .pitch = c.srcPitch};
    return submit_copy(to, from, c.WidthInBytes, c.Height, hStream);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    ENTER(0);
    TRY(stream_resolve(&hStream));
    TRY(capture_check_work(hStream));
    if (!N)
        return CUDA_SUCCESS;
    side to = {.address = dstDevice};
    TRY(locate(&to, N, 1));
    if (!to.id)
        return CUDA_ERROR_INVALID_VALUE;
    copy *c = new_copy(run_fill, to, N, 1, sizeof uc);
    c->staged[0] = uc;
    queue_submit(hStream, &c->work);
    return CUDA_SUCCESS;
}
