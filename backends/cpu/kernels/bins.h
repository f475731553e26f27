/* The sizes of the bins that bins.c describes. */
#ifndef WF_CPU_BINS_H
#define WF_CPU_BINS_H

#include "backends/cpu/kernels/block.h"

enum { COARSE_ABOVE_TOP = CHAIN_BITS + 2, FINE_BELOW_COARSE = WF_FRACTION_BITS - CHAIN_BITS - 1 };

/* The lanes' steps of bins that start at 1.5 * 2^exponent, as two doubles. */
WF_SPECIALIZED void value_of_steps(double part[2], vi64 lanes, int exponent)
{
    const int64_t steps = (int64_t)v_add_word_lanes((vu64)lanes);
    const int64_t low = steps & UINT32_MAX;
    part[0] = (double)(steps - low) * WF_EPSILON * wf_power_of_two(exponent);
    part[1] = (double)low * WF_EPSILON * wf_power_of_two(exponent);
}

#endif
