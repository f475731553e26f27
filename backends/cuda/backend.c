/* The CUDA backend's table. */
#include "backends/cuda/kernels.h"
#include "backends/cuda/memory.h"
#include "config.h"

#include <stdatomic.h>

static wf_status probe(wf_backend_state *state)
{
    const wf_location anywhere = {.device = -1};
    CUcontext context;
    int device;
    WF_TRY(wf_driver_start());
    WF_TRY(wf_gpus_choose(state, &anywhere, &context, &device));
    return wf_kernels_probe(device);
}

static wf_status load(const wf_gpu_target *target)
{
    return wf_kernels_load(target->stream);
}

static wf_status queue_kernels(wf_backend_state *state, const wf_problem *p, wf_run *how)
{
    static atomic_ullong calls;
    wf_cuda_stream *stream = how->target->stream;
    WF_TRY(wf_stream_reserve(stream, WF_BUFFER_FLAGS, sizeof(wf_status_flags)));
    if (!stream->capturing)
        WF_TRY(wf_stream_reserve(stream, WF_BUFFER_SCRATCH, sizeof(wf_scratch)));
    else if (!p->scatters)
        WF_TRY(wf_stream_clear_scratch(stream, state->workspace));
    wf_launch launch = {.scratch = stream->capturing ? state->workspace
                                                     : stream->buffer[WF_BUFFER_SCRATCH].at,
                        .flags = stream->buffer[WF_BUFFER_FLAGS].at,
                        .deferred = how->completion == WF_DEFERRED,
                        .waits_next = how->completion == WF_AWAITED_NEXT,
                        .call = atomic_fetch_add(&calls, 1) + 1,
                        .rows = 1,
                        .problem = *p};
    stream->busy = !stream->capturing;
    if (p->scatters)
        return wf_cuda_scatter(stream, &launch);
    return p->kind == WF_KIND_SCAN ? wf_cuda_scan(stream, &launch)
                                   : wf_cuda_reduce(stream, &launch, &how->finished);
}

static wf_status run(wf_backend_state *state, const wf_problem *problem, wf_run *how)
{
    WF_TRY(WF_CU(CtxPushCurrent, how->target->stream->context));
    return wf_driver_pop(queue_kernels(state, problem, how));
}

static wf_status queue_loop(const wf_loop_desc *loop, bool finishes, const wf_gpu_target *target,
                            wf_accumulator **sums)
{
    wf_cuda_stream *stream = target->stream;
    wf_loop_launch launch = {.stream = stream->handle, .out = finishes ? loop->out : NULL};
    WF_TRY(wf_stream_reserve(stream, WF_BUFFER_FLAGS, sizeof(wf_status_flags)));
    if (!stream->capturing)
        WF_TRY(wf_stream_reserve(stream, WF_BUFFER_SCRATCH, sizeof(wf_scratch)));
    wf_scratch *scratch =
        stream->capturing ? target->state->workspace : stream->buffer[WF_BUFFER_SCRATCH].at;
    *sums = launch.sums = scratch->u.loop;
    stream->busy = !stream->capturing;
    WF_TRY(WF_CU(DeviceGetAttribute, &launch.multiprocessors,
                 CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, stream->device));
    WF_TRY(WF_CU(MemsetD8Async, (CUdeviceptr)launch.sums, 0, loop->sums * sizeof *launch.sums,
                 stream->handle));
    const char *failure = loop->on_gpu(loop->closure, &launch);
    return failure ? WF_FAIL(WF_ERROR_CUDA, "the loop's kernel could not be launched: %s", failure)
                   : WF_OK;
}

static wf_status run_loop(wf_backend_state *state, const wf_loop_desc *loop, wf_accumulator *sums,
                          const wf_gpu_target *target)
{
    const size_t bytes = loop->sums * sizeof *sums;
    size_t room = bytes;
    wf_accumulator *on_gpu = NULL;
    char *staging = NULL;
    (void)state;
    if (sums)
        WF_TRY(wf_cuda_staging(target, &room, &staging));
    WF_TRY(WF_CU(CtxPushCurrent, target->stream->context));
    WF_TRY(wf_driver_pop(queue_loop(loop, !sums, target, &on_gpu)));
    if (!sums)
        return WF_OK;
    WF_TRY(wf_cuda_copy(target, &(wf_copy_2d){staging, on_gpu, bytes, bytes, bytes, 1}));
    WF_TRY(wf_stream_sync(target));
    for (size_t k = 0; k < loop->sums; k++)
        wf_detail_merge(&sums[k], (wf_accumulator *)staging + k, 1);
    return WF_OK;
}

static void describe(const wf_backend_state *state, wf_info *info)
{
    (void)state;
    info->cuda_architectures = WF_CUDA_ARCHITECTURES;
    info->cuda_toolkit = CUDA_VERSION;
}

static const wf_gpu_ops gpu = {.locate = wf_cuda_locate,
                               .wait = wf_stream_wait,
                               .release = wf_stream_release,
                               .probe = probe,
                               .count = wf_gpus_count,
                               .describe = wf_gpus_describe,
                               .select = wf_stream_select,
                               .load = load,
                               .sync = wf_stream_sync,
                               .collect = wf_stream_collect,
                               .alloc = wf_cuda_alloc,
                               .free = wf_cuda_free,
                               .copy = wf_cuda_copy,
                               .clear = wf_cuda_clear,
                               .staging = wf_cuda_staging,
                               .table = wf_cuda_table,
                               .workspace_bytes = sizeof(wf_scratch),
                               .table_offset = WF_TABLE_OFFSET};

const wf_backend_ops wf_cuda_backend = {.name = "cuda",
                                        .run = run,
                                        .takes_summary = wf_cuda_takes_summary,
                                        .loop = run_loop,
                                        .describe = describe,
                                        .gpu = &gpu};
