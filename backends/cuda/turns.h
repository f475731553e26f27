/* The part of axes_launch.h's geometry that belongs to warps that take turns. */
#ifndef WF_CUDA_TURNS_H
#define WF_CUDA_TURNS_H

#include "backends/cuda/launch.h"

/* For inputs that are contiguous along dim[0]. It comes before the teams are formed. */
void wf_find_vectors(wf_launch *l);

/* Follows the teams and the cuts, where the GPU runs so many `warps` at once. It changes nothing if
 * the problem is beyond the limits of turns. */
void wf_lay_out_turns(wf_launch *l, int64_t warps);

#endif
