/* Which lanes of a warp read an undecided output again. */
#ifndef WF_KERNELS_CREW_CUH
#define WF_KERNELS_CREW_CUH

#include "backends/cuda/kernels/partials.cuh"
#include "backends/cuda/kernels/segments.cuh"
#include "backends/cuda/kernels/share.cuh"

namespace wf {

struct crew {
    formation f; /* within the warp */
    bool holds;  /* this is the first lane of an output that is undecided */
    int64_t output;

    /* The whole warp calls this. It is empty if the output is decided. */
    WF_DEVICE share share_to_read(const wf_launch &l) const
    {
        const wf_range run = shuffle((int)holds, f.leader()) ? run_of(l, output) : wf_range{0, 0};
        return share_of(l, run, {0, l.rows}, f.lane, f.lanes, 0, 1);
    }
};

/* The whole warp calls this, and some lane holds an output. If few do, the others join them. A
 * block's lanes are not at hand. */
WF_DEVICE crew form_crew(const wf_launch &l, formation f, bool holds, int64_t output)
{
    unsigned holders = __ballot_sync(all_lanes, holds);
    const int lanes = min(1 << (__clz(__popc(holders) - 1) - __clz(warp_size - 1)), l.crew_lanes);
    if (!f.block && lanes <= f.lanes)
        return crew{f, holds, output};
    __syncwarp(); /* another lane may store where the holder has */
    const int members = warp_size >> (31 - __clz(lanes)), width = l.teams.vectors ? 1 : members;
    const int lane = lane_index() >> (31 - __clz(width)) & (lanes - 1);
    const int member =
        width == 1 ? lane_index() >> (31 - __clz(lanes)) : lane_index() & (width - 1);
    const int any = __ffs((int)holders) - 1;
#pragma unroll 1
    for (int k = 0; k < member; k++)
        holders &= holders - 1;
    return crew{formation{false, width, lane, lanes}, holders && lane == 0,
                shuffle(output, holders ? __ffs((int)holders) - 1 : any)};
}

} // namespace wf

#endif
