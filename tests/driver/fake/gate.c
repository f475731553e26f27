/* What every call passes through: the lock, initialisation, injected faults and the counters. */
#include "tests/driver/fake/state.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

fake_machine fake_cuda = {.gpus = 1,
                          .multiprocessors = 2,
                          .blocks = 2,
                          .capability = 129,
                          .version = CUDA_VERSION,
                          .memory = (size_t)4 << 30};
fake_counters counters;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { NOT_STARTED, STARTED, FORKED } stage;

static struct {
    long countdown;
    CUresult error, late;
    bool sticky;
    const char *call;
} fault;

void misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("fake CUDA driver: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        misuse("out of host memory");
    return memory;
}

unsigned long long next_id(void)
{
    static unsigned long long last;
    return ++last;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void enter_child(void)
{
    if (stage == STARTED)
        stage = FORKED;
    drop_lock();
}

static void read_setting(const char *name, int *value, int least, int most)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return;
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number < least || number > most)
        misuse("%s is \"%s\", not a number from %d to %d", name, text, least, most);
    *value = (int)number;
}

__attribute__((constructor)) static void load(void)
{
    read_setting("FAKE_CUDA_GPUS", &fake_cuda.gpus, 0, FAKE_MAX_GPUS);
    read_setting("FAKE_CUDA_MULTIPROCESSORS", &fake_cuda.multiprocessors, 1, 1024);
    read_setting("FAKE_CUDA_BLOCKS", &fake_cuda.blocks, 1, 32);
    read_setting("FAKE_CUDA_CAPABILITY", &fake_cuda.capability, 10, 999);
    read_setting("FAKE_CUDA_EAGER", &fake_cuda.eager, 0, 1);
    read_setting("FAKE_CUDA_REVERSE", &fake_cuda.reverse, 0, 1);
    read_setting("FAKE_CUDA_TRACE", &fake_cuda.trace, 0, 1);
    pthread_atfork(take_lock, drop_lock, enter_child);
}

static CUresult inject(const char *name)
{
    if (!fault.countdown || --fault.countdown)
        return CUDA_SUCCESS;
    counters.faults++;
    fault.call = name;
    if (fault.sticky && context_current())
        context_current()->sticky = fault.error;
    return fault.error;
}

CUresult gate_enter(const char *name, unsigned needs)
{
    take_lock();
    counters.calls++;
    if (fake_cuda.trace)
        fprintf(stderr, "fake CUDA driver: %s\n", name);
    if (fake_cuda.stub)
        return CUDA_ERROR_STUB_LIBRARY;
    if (stage != STARTED && !(needs & BEFORE_INIT))
        return CUDA_ERROR_NOT_INITIALIZED;
    fault.late = inject(name);
    if (!(needs & FAILS_LATE))
        TRY(fault.late);
    if (needs & IN_CONTEXT)
        TRY(context_check(context_current()));
    return needs & NOT_CAPTURING ? capture_check_unsafe() : CUDA_SUCCESS;
}

void gate_leave(const CUresult *entered)
{
    (void)entered;
    drop_lock();
}

CUresult late_fault(void)
{
    return fault.late;
}

CUresult cuInit(unsigned int Flags)
{
    ENTER(BEFORE_INIT);
    counters.inits++;
    if (Flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (stage == FORKED)
        return CUDA_ERROR_NOT_INITIALIZED;
    TRY(fake_cuda.init_error);
    if (!fake_cuda.gpus)
        return CUDA_ERROR_NO_DEVICE;
    stage = STARTED;
    return CUDA_SUCCESS;
}

fake_counters fake_cuda_counters(void)
{
    take_lock();
    const fake_counters copy = counters;
    drop_lock();
    return copy;
}

void fake_cuda_fail(long nth, CUresult error, bool sticky)
{
    take_lock();
    fault.countdown = nth;
    fault.error = error;
    fault.sticky = sticky;
    drop_lock();
}

const char *fake_cuda_failed_call(void)
{
    return fault.call ? fault.call : "no call";
}
