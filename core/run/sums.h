/* The memory of running sums, and copies of them in host memory. */
#ifndef WF_CORE_RUN_SUMS_H
#define WF_CORE_RUN_SUMS_H

#include "core/context/context.h"

#include <warpfold/sums.h>

/* One block holds the head, the parts, the tallies, the cells' pointers to their limbs, and on a
 * GPU the pool. */
struct wf_sums {
    wf_sums_cells cells;
    void *memory;
};

wf_status wf_check_sums(const wf_sums *sums);

/* Checks that some sums, called `theirs` in the message, could be merged into these. */
wf_status wf_check_sums_match(const wf_sums *sums, uint64_t cells, bool counted,
                              const char *theirs);

/* Closing sums in host memory cannot fail. */
wf_status wf_sums_open(wf_context *ctx, const wf_sums_desc *desc, wf_sums *sums);
wf_status wf_sums_close(wf_context *ctx, wf_sums *sums);
wf_status wf_sums_empty(wf_context *ctx, const wf_sums *sums);

/* Makes empty sums on the host, with the cells and the room of `like`. Close them whatever
 * happens. */
wf_status wf_sums_open_like(const wf_sums *like, wf_sums *copy);

/* Makes the contents readable on the host, in *view, unless a term was lost. The view is of the
 * sums themselves, or of a copy. Close it whatever happens. */
wf_status wf_sums_fetch(wf_context *ctx, const wf_sums *sums, wf_sums *view);

/* Fails if sums in host memory have lost a term. */
wf_status wf_sums_check_whole(const wf_sums *on_host);

/* Replaces the contents by those of a copy from wf_sums_open_like, which can then only
 * be closed. */
wf_status wf_sums_store(wf_context *ctx, const wf_sums *sums, wf_sums *copy);

#endif
