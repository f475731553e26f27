/* What we ask of the compilers, for host and device. */
#ifndef WF_CORE_BASE_COMPILER_H
#define WF_CORE_BASE_COMPILER_H

#include <warpfold/rounding.h>

/* For code that is long and seldom run: one copy for each translation unit. */
#define WF_OUT_OF_LINE WF_DETAIL_OUT_OF_LINE

/* For host code that is inlined with constants for arguments, so that one body serves
 * many types. */
#define WF_SPECIALIZED static inline __attribute__((always_inline))

/* Before a loop that is seldom run or seldom long. Every kernel carries its own copy of such code,
 * and unrolling it would double the time to build them. */
#define WF_ROLLED WF_DETAIL_ROLLED

/* A precondition. Builds for testing define WF_CHECKED, and stop where one is broken. */
#if defined WF_CHECKED && !defined __CUDA_ARCH__
#include <assert.h>
#include <stdlib.h>
#define WF_ASSERT(condition) assert(condition)
#define WF_UNREACHABLE() abort()
#else
#define WF_ASSERT(condition) ((void)0)
#define WF_UNREACHABLE() __builtin_unreachable()
#endif

#ifdef __cplusplus
#define WF_STATIC_ASSERT static_assert
#else
#define WF_STATIC_ASSERT _Static_assert
#endif

#endif
