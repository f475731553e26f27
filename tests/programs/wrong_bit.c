/* Preloaded in front of the library, it flips the last bit of some results. WRONG_BIT=mean spoils
 * every mean, and WRONG_BIT=threads every standard deviation that more than one thread may run. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <warpfold.h>

wf_status wf_reduce(wf_context *ctx, const wf_reduce_desc *desc)
{
    __typeof__(wf_reduce) *reduce = dlsym(RTLD_NEXT, "wf_reduce");
    __typeof__(wf_get_info) *get_info = dlsym(RTLD_NEXT, "wf_get_info");
    wf_info info = {.size = sizeof info};
    wf_status status = reduce(ctx, desc);
    const char *which = getenv("WRONG_BIT");
    if (status || !which || get_info(ctx, &info))
        return status;
    if (strcmp(which, "mean") == 0 ? desc->op == WF_MEAN
                                   : desc->op == WF_STD && info.cpu_threads > 1)
        *(unsigned char *)desc->out.data ^= 1;
    return status;
}
