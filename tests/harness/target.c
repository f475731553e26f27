#include "tests/harness/target.h"

enum { SMALLEST_TEAM = 3, LARGEST_TEAM = 8 };

static void set_variable(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

/* Sets a variable, and returns a copy of its old value for restore_variable. */
static char *replace_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    char *copy = old ? strdup(old) : NULL;
    set_variable(name, value);
    return copy;
}

static void restore_variable(const char *name, char *old)
{
    set_variable(name, old);
    free(old);
}

void require(wf_status status)
{
    if (status != WF_OK) {
        printf("Bail out! %s\n", wf_last_error());
        fflush(stdout);
        abort();
    }
}

wf_context *context_with(const char *variable, const char *value)
{
    wf_context *ctx = NULL;
    char *old = replace_variable(variable, value);
    require(wf_context_create(&ctx));
    restore_variable(variable, old);
    return ctx;
}

void target_open(target *t)
{
    char *old = replace_variable("WARPFOLD_STAGING", t->staging);
    t->ctx = context_with("WARPFOLD_ISA", t->isa);
    restore_variable("WARPFOLD_STAGING", old);
    require(wf_context_set_backend(t->ctx, t->backend));
    require(wf_context_set_threads(t->ctx, t->threads));
    require(wf_context_create(&t->gpu));
    require(wf_context_set_backend(t->gpu, WF_BACKEND_CUDA));
}

void target_close(target *t)
{
    if (t->arena)
        require(wf_free(t->gpu, t->arena));
    wf_context_destroy(t->ctx);
    wf_context_destroy(t->gpu);
}

static void add_cpu(target_set *set, const char *limit, const char *isa, int threads)
{
    target *t = &set->target[set->count++];
    *t = (target){.backend = threads == 1 ? WF_BACKEND_CPU : WF_BACKEND_AUTO,
                  .isa = limit,
                  .threads = threads,
                  .explicit_views = threads == SMALLEST_TEAM};
    snprintf(t->name, sizeof t->name, "%s, %d threads", isa, threads);
    target_open(t);
}

void targets_open_cpu(target_set *set)
{
    static const char *const limits[] = {"avx512", "avx2", "generic"};
    static const int teams[COUNT(limits)] = {SMALLEST_TEAM, 5, 7};
    const char *previous = "";
    size_t isas = 0;
    set->count = 0;
    for (size_t k = 0; k < COUNT(limits); k++) {
        wf_context *ctx = context_with("WARPFOLD_ISA", limits[k]);
        wf_info info = {.size = sizeof info};
        require(wf_get_info(ctx, &info));
        wf_context_destroy(ctx);
        if (!strcmp(info.cpu_isa, previous))
            continue;
        previous = info.cpu_isa;
        add_cpu(set, limits[k], info.cpu_isa, 1);
        add_cpu(set, limits[k], info.cpu_isa, teams[isas]);
        if (isas++ == 0)
            add_cpu(set, limits[k], info.cpu_isa, LARGEST_TEAM);
    }
}

const char *targets_open_cuda(target_set *set)
{
    enum { FEW_CHUNKS = 1 << 18, MORE_CHUNKS = 1 << 22 };
    static const target kinds[] = {
        {"device", WF_BACKEND_AUTO, .inputs = PLACE_DEVICE, .outputs = PLACE_DEVICE},
        {"device to host", WF_BACKEND_CUDA, .inputs = PLACE_DEVICE, .explicit_views = true},
        {"device, own allocations", WF_BACKEND_CUDA, .inputs = PLACE_DEVICE_ALONE,
         .outputs = PLACE_DEVICE_ALONE},
        {"cuda on host data", WF_BACKEND_CUDA, .inputs = PLACE_HOST},
        {"cuda on host data, 4K chunks", WF_BACKEND_CUDA, .staging = "4K",
         .most_bytes = FEW_CHUNKS},
        {"cpu on device data", WF_BACKEND_CPU, .threads = 3, .inputs = PLACE_DEVICE},
        {"cpu on device data, 4K chunks", WF_BACKEND_CPU, .staging = "4K", .most_bytes = FEW_CHUNKS,
         .threads = 1, .inputs = PLACE_DEVICE, .outputs = PLACE_DEVICE, .explicit_views = true},
        {"mixed places, 100K chunks", WF_BACKEND_AUTO, .staging = "100K", .most_bytes = MORE_CHUNKS,
         .threads = 1, .inputs = PLACE_EITHER, .outputs = PLACE_EITHER},
        {"cuda on mixed places, 10000-byte chunks", WF_BACKEND_CUDA, .staging = "10000",
         .most_bytes = FEW_CHUNKS, .inputs = PLACE_EITHER, .outputs = PLACE_EITHER},
    };
    const char *reason = wf_cuda_unavailable(NULL);
    for (set->count = 0; !reason && set->count < COUNT(kinds); set->count++) {
        set->target[set->count] = kinds[set->count];
        target_open(&set->target[set->count]);
    }
    return reason;
}

bool gpu_is_required(void)
{
    const char *value = getenv("WARPFOLD_TEST_REQUIRE_GPU");
    char word[8];
    return value && sscanf(value, "%7s", word) == 1 && strcmp(word, "0") != 0;
}

void targets_close(target_set *set)
{
    while (set->count)
        target_close(&set->target[--set->count]);
}
