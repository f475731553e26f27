/* A host program that is not linked with the library: it loads the one named by its first argument,
 * plays the scene named by its second, and exits with 0 if every sum was right. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <warpfold.h>

enum { LENGTH = 100000, RELOADS = 100, THREADS = 3 };

static double data[LENGTH];
static void *library;

static void fail(const char *what)
{
    fprintf(stderr, "loader: %s\n", what);
    _exit(EXIT_FAILURE);
}

static void *find(const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        fail(name);
    return symbol;
}

#define CALL(name) ((__typeof__(&(name)))find(#name))

static void load(const char *path)
{
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(dlerror());
}

static void check_sum(wf_context *ctx)
{
    double sum = 0;
    if (CALL(wf_sum_f64)(ctx, data, LENGTH, &sum) != WF_OK)
        fail(CALL(wf_last_error)());
    if (sum != LENGTH - 2)
        fail("wrong sum");
}

static wf_context *used_context(void)
{
    wf_context *ctx = NULL;
    if (CALL(wf_context_create)(&ctx) || CALL(wf_context_set_threads)(ctx, THREADS))
        fail(CALL(wf_last_error)());
    check_sum(ctx);
    check_sum(NULL);
    return ctx;
}

static wf_context *volatile survivor;

static void sum_at_exit(void)
{
    check_sum(survivor);
    CALL(wf_context_destroy)(used_context());
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: warpfold-loader LIBRARY reload|live-context|atexit");
    for (size_t i = 0; i < LENGTH; i++)
        data[i] = 1;
    data[0] = 0x1p200;
    data[LENGTH - 1] = -0x1p200;

    if (!strcmp(argv[2], "reload")) {
        for (int k = 0; k < RELOADS; k++) {
            load(argv[1]);
            CALL(wf_context_destroy)(used_context());
            dlclose(library);
        }
        return EXIT_SUCCESS;
    }
    /* Registered before loading, the handler runs after any that the library registers. */
    const bool handler_decides = !strcmp(argv[2], "atexit");
    if (handler_decides && atexit(sum_at_exit))
        fail("atexit");
    load(argv[1]);
    survivor = used_context();
    return handler_decides ? EXIT_FAILURE : EXIT_SUCCESS;
}
