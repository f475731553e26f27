/* Kernels, most of them wrong on purpose, that test the emulator. Each runs as one block of 64
 * threads, on 64 doubles whose address is the first word of its parameter. */

#define PROBE(name)                                                                                \
    static __device__ void name(double *x, unsigned t);                                            \
    extern "C" __global__ void probe_##name(const __grid_constant__ wf_launch launch)              \
    {                                                                                              \
        name(*(double *const *)&launch, threadIdx.x);                                              \
    }                                                                                              \
    static __device__ void name([[maybe_unused]] double *x, [[maybe_unused]] unsigned t)

PROBE(shuffle_up)
{
    x[t] = __shfl_up_sync(~0u, t, 3, 8);
}

PROBE(shuffle_down)
{
    x[t] = __shfl_down_sync(~0u, t, 3, 16);
}

PROBE(shuffle_by_halves)
{
    x[t] = __shfl_xor_sync(t & 1 ? 0xaaaaaaaa : 0x55555555, t, 2);
}

PROBE(votes)
{
    x[t] = __popc(__ballot_sync(~0u, t % 4 == 0)) + __syncthreads_count(t < 5);
    if (t % 32 < 3)
        x[t] += __activemask();
}

PROBE(rounding)
{
    x[t] = (t % 2 ? __dadd_ru(1, 0x1p-80) : __fma_rd(1, 1, -0x1p-80)) - 1;
}

PROBE(missing_barrier)
{
    __shared__ double s[64];
    s[t] = t;
    x[t] = s[63 - t];
}

PROBE(absent_lane)
{
    if (t != 5)
        x[t] = __shfl_sync(~0u, t, 0);
}

PROBE(lane_outside_mask)
{
    __syncwarp(1);
}

PROBE(two_barriers)
{
    if (t < 32)
        __syncthreads();
    else
        __syncthreads_or(1);
}

PROBE(early_return)
{
    if (t < 40)
        __syncthreads();
}

PROBE(endless_poll)
{
    while (!t && *(volatile double *)x != 1)
        __nanosleep(1);
}

PROBE(past_the_end)
{
    x[t + 1] = 0;
}

PROBE(misaligned)
{
    x[0] = __ldg((const uint4 *)(x + 1)).x;
}
