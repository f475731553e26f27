/* The CUDA backend's table. */
#include "backends/cuda/kernels.h"
#include "backends/cuda/memory.h"
#include "config.h"

static wf_status probe(wf_session *session)
{
    const wf_place anywhere = {.device = -1};
    CUcontext context;
    int device;
    WF_TRY(wf_driver_start());
    WF_TRY(wf_gpus_choose(session, &anywhere, &context, &device));
    return wf_kernels_probe(device);
}

static wf_status load(wf_session *session)
{
    return wf_kernels_load(session->cuda);
}

static wf_status queue_kernels(wf_session *session, const wf_problem *p)
{
    wf_cuda_lane *lane = session->cuda;
    WF_TRY(wf_lane_reserve(lane, WF_BUFFER_NOTES, sizeof(wf_notes)));
    if (lane->capturing)
        WF_TRY(wf_lane_clear_scratch(lane, session->workspace));
    else
        WF_TRY(wf_lane_reserve(lane, WF_BUFFER_SCRATCH, sizeof(wf_scratch)));
    wf_launch launch = {.scratch = lane->capturing ? session->workspace
                                                   : lane->buffer[WF_BUFFER_SCRATCH].at,
                        .notes = lane->buffer[WF_BUFFER_NOTES].at,
                        .deferred = session->defers,
                        .waits_next = session->waits_next,
                        .rows = 1,
                        .problem = *p};
    for (int d = 1; d < p->reduced; d++)
        launch.rows *= p->dim[d].extent;
    lane->busy = !lane->capturing;
    lane->waited = false;
    return p->is_scan ? wf_cuda_scan(lane, &launch) : wf_cuda_reduce(lane, &launch);
}

static wf_status run(wf_session *session, const wf_problem *problem)
{
    WF_TRY(WF_CU(CtxPushCurrent, session->cuda->context));
    return wf_driver_pop(queue_kernels(session, problem));
}

static void describe(const wf_session *session, wf_info *info)
{
    (void)session;
    info->cuda_architectures = WF_CUDA_ARCHITECTURES;
    info->cuda_toolkit = CUDA_VERSION;
}

static const wf_gpu_ops gpu = {.locate = wf_cuda_locate,
                               .wait = wf_lane_wait,
                               .release = wf_lane_release,
                               .probe = probe,
                               .count = wf_gpus_count,
                               .describe = wf_gpus_describe,
                               .select = wf_lane_select,
                               .load = load,
                               .sync = wf_lane_sync,
                               .alloc = wf_cuda_alloc,
                               .free = wf_cuda_free,
                               .copy = wf_cuda_copy,
                               .window = wf_cuda_window,
                               .workspace_bytes = sizeof(wf_scratch)};

const wf_backend_ops wf_cuda_backend = {
    .name = "cuda", .run = run, .describe = describe, .gpu = &gpu};
