/* The blocks in which contiguous terms are summed. */
#ifndef WF_CPU_BLOCK_H
#define WF_CPU_BLOCK_H

#include "backends/cpu/kernels/entries.h"

enum {
    CHAINS = 4, /* independent vectors, to cover the latency of an addition */
    STEP = CHAINS * WF_DOUBLES,
    BLOCK = 2048,   /* stays in L1 for a second try, and dwarfs the cost of emptying the bins */
    CHAIN_BITS = 8, /* no lane takes more than 2^8 terms of a block */
    PARTS = 4
};

_Static_assert(BLOCK / STEP <= 1 << CHAIN_BITS, "a lane would take too many terms");

/* If the method `held`, a block's sum is within `error` of the sum of the parts. */
typedef struct wf_block_sum {
    double part[PARTS];
    double error;
    bool held;
} wf_block_sum;

/* Shortcuts for a block of floats, a whole number of steps long. */
wf_block_sum WF_KERNEL(add_close_floats)(const wf_terms *block);
wf_block_sum WF_KERNEL(add_float_squares)(const wf_terms *block);

#endif
