#include "tests/driver/suites/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

void check_failure(const char *call, wf_status got, wf_status expected, const char *words)
{
    ck_assert_msg(got == expected, "%s gave %d, not %d: %s", call, got, expected, wf_last_error());
    ck_assert_msg(strstr(wf_last_error(), words), "\"%s\" lacks \"%s\"", wf_last_error(), words);
}

CUcontext use_gpu(int device)
{
    CUcontext context;
    DRIVER(cuInit(0));
    DRIVER(cuDevicePrimaryCtxRetain(&context, device));
    DRIVER(cuCtxSetCurrent(context));
    return context;
}

CUcontext current_context(void)
{
    CUcontext context;
    return cuCtxGetCurrent(&context) ? NULL : context;
}

CUstream new_stream(void)
{
    CUstream stream;
    DRIVER(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

wf_context *new_context(wf_backend backend)
{
    wf_context *ctx;
    SUCCEEDS(wf_context_create(&ctx));
    SUCCEEDS(wf_context_set_backend(ctx, backend));
    return ctx;
}

wf_context *new_context_on(CUstream stream)
{
    wf_context *ctx = new_context(WF_BACKEND_AUTO);
    SUCCEEDS(wf_context_set_stream(ctx, stream));
    return ctx;
}

unsigned gpus_with_contexts(void)
{
    unsigned gpus = 0;
    for (int k = 0; k < FAKE_MAX_GPUS; k++)
        gpus |= (unsigned)(fake_cuda_counters().contexts[k] > 0) << k;
    return gpus;
}

bool in_child(bool (*part)(const void *argument), const void *argument)
{
    enum { GAVE_TRUE = 10, GAVE_FALSE };
    int status = 0;
    const pid_t child = fork();
    if (!child)
        _exit(part(argument) ? GAVE_TRUE : GAVE_FALSE);
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
        ck_abort_msg("a child process died of signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != GAVE_TRUE && WEXITSTATUS(status) != GAVE_FALSE)
        _exit(EXIT_FAILURE); /* leaving the child's failure as Check's last message */
    return WEXITSTATUS(status) == GAVE_TRUE;
}

void *place(memory where, const void *bytes, size_t size)
{
    CUdeviceptr address = 0;
    void *copy = NULL;
    if (where == HOST)
        copy = allocate(size, 1);
    else if (where == PINNED)
        DRIVER(cuMemHostAlloc(&copy, size, 0));
    else if (where == MANAGED)
        DRIVER(cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL));
    else
        DRIVER(where == POOL ? cuMemAllocAsync(&address, size, NULL) : cuMemAlloc(&address, size));
    copy = copy ? copy : as_pointer(address);
    if (bytes)
        fake_cuda_copy_now(copy, bytes, size);
    return copy;
}

double peek(const double *value)
{
    double copy;
    fake_cuda_copy_now(&copy, value, sizeof copy);
    return copy;
}
