/* The examples stop at the first call that fails. */
#ifndef MUST_H
#define MUST_H

#include <stdio.h>
#include <stdlib.h>
#include <warpfold.h>

static inline void must(wf_status status)
{
    if (status != WF_OK) {
        fprintf(stderr, "%s\n", wf_last_error());
        exit(EXIT_FAILURE);
    }
}

#ifdef __CUDACC__
static inline void must(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}
#endif

#endif
