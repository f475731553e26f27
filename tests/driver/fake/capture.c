/* Graph capture on a single stream, and the calls that break it. A graph is its own executable. */
#include "tests/driver/fake/state.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct CUgraph_st {
    work *first, **end;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool broken;
};

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void capture_record(CUgraph graph, work *item)
{
    *graph->end = item;
    graph->end = &item->next;
}

/* Counts, and breaks if asked, the captures that the legacy stream would have to wait for. */
static int implicit_captures(CUstream legacy, bool breaking)
{
    int count = 0;
    for (CUstream s = stream_list(); s; s = s->next)
        if (s->capture && !s->non_blocking && legacy == &s->context->legacy) {
            s->capture->broken |= breaking;
            count++;
        }
    return count;
}

CUresult capture_check_work(CUstream stream)
{
    if (stream->capture && stream->capture->broken)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return implicit_captures(stream, true) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
}

static CUresult break_capture(CUgraph graph)
{
    graph->broken = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult capture_check_wait(CUstream stream)
{
    TRY(capture_check_work(stream));
    return stream->capture ? break_capture(stream->capture) : CUDA_SUCCESS;
}

CUresult capture_check_context(CUcontext context)
{
    for (CUstream s = stream_list(); s; s = s->next)
        if (s->capture && s->context == context)
            return break_capture(s->capture);
    return CUDA_SUCCESS;
}

static bool forbids_unsafe_calls(CUgraph graph)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(graph->thread, pthread_self()))
        return graph->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && graph->mode == thread_mode;
}

CUresult capture_check_unsafe(void)
{
    for (CUstream s = stream_list(); s; s = s->next)
        if (s->capture && forbids_unsafe_calls(s->capture))
            return break_capture(s->capture);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER(FAILS_LATE);
    if (*mode == CU_STREAM_CAPTURE_MODE_RELAXED) /* only the way back fails late */
        TRY(late_fault());
    const CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return late_fault();
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    ENTER(0);
    TRY(stream_resolve(&hStream));
    if (implicit_captures(hStream, false))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *captureStatus = CU_STREAM_CAPTURE_STATUS_NONE;
    if (hStream->capture)
        *captureStatus = hStream->capture->broken ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                  : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    ENTER(0);
    TRY(stream_resolve(&hStream));
    if (hStream == &hStream->context->legacy)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (hStream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    CUgraph graph = allocate(sizeof *graph);
    *graph = (struct CUgraph_st){.end = &graph->first, .mode = mode, .thread = pthread_self()};
    hStream->capture = graph;
    return CUDA_SUCCESS;
}

static void destroy(CUgraph graph)
{
    for (work *item = graph->first, *next; item; item = next) {
        next = item->next;
        free(item);
    }
    free(graph);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    ENTER(0);
    TRY(stream_resolve(&hStream));
    CUgraph graph = hStream->capture;
    if (!graph)
        return CUDA_ERROR_ILLEGAL_STATE;
    hStream->capture = NULL;
    *phGraph = graph->broken ? NULL : graph;
    if (*phGraph)
        return CUDA_SUCCESS;
    destroy(graph);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
    ENTER(0);
    if (nodes)
        misuse("a graph's nodes can only be counted");
    *numNodes = 0;
    for (const work *item = hGraph->first; item; item = item->next)
        ++*numNodes;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long flags)
{
    ENTER(0);
    (void)flags;
    *phGraphExec = (CUgraphExec)hGraph;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    ENTER(0);
    TRY(stream_resolve(&hStream));
    TRY(capture_check_wait(hStream));
    for (const work *item = ((CUgraph)hGraphExec)->first; item; item = item->next)
        queue_submit(hStream, memcpy(allocate(item->bytes), item, item->bytes));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    ENTER(0);
    destroy(hGraph);
    return CUDA_SUCCESS;
}
