/* Chooses the geometry that axes_launch.h describes. */
#ifndef WF_CUDA_TEAMS_H
#define WF_CUDA_TEAMS_H

#include "backends/cuda/launch.h"

/* Puts the dimensions in the order that threads take them in, and sets the run and the rows. */
void wf_order_dimensions(wf_launch *l);

/* How many lanes read an undecided output again. */
void wf_choose_retries(wf_launch *l);

/* These follow it, and return how many blocks to launch where `resident` run at once. */
int64_t wf_lay_out_teams(wf_launch *l, int resident, bool may_take_turns);
int64_t wf_lay_out_pieces(wf_launch *l, int resident);

#endif
