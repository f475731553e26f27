/* Statistics of the sea cells inside a field's halo, with no copy and one wait. */
#include <math.h>

#include "must.h"

enum { NY = 48, NX = 64, HALO = 2, COAST = 16 };

int main(void)
{
    static double temperature[NY + 2 * HALO][NX + 2 * HALO];
    static unsigned char is_sea[NY][NX];

    /* Halo and land hold NaN, which would spoil any result that they touched. */
    for (int j = 0; j < NY + 2 * HALO; j++)
        for (int i = 0; i < NX + 2 * HALO; i++)
            temperature[j][i] = NAN;
    for (int j = 0; j < NY; j++) {
        for (int i = COAST; i < NX; i++) {
            is_sea[j][i] = 1;
            temperature[HALO + j][HALO + i] = 4 + 0.25 * j + 0.125 * i;
        }
    }

    /* The interior is a view: its first cell, its shape, and the whole array's strides in bytes. */
    const size_t shape[] = {NY, NX};
    const ptrdiff_t strides[] = {sizeof temperature[0], sizeof temperature[0][0]};
    const wf_view interior = {.data = &temperature[HALO][HALO],
                              .type = WF_F64,
                              .rank = 2,
                              .shape = shape,
                              .strides = strides};

    double mean, row_means[NY];
    int64_t warmest;
    wf_reduce_desc batch[] = {
        {.op = WF_MEAN, .out.data = &mean},
        {.op = WF_MEAN, .axes = WF_AXIS(1), .out.data = row_means},
        {.op = WF_ARGMAX, .out.data = &warmest},
    };
    const size_t count = sizeof batch / sizeof *batch;
    for (size_t k = 0; k < count; k++) {
        batch[k].size = sizeof batch[k];
        batch[k].x = interior;
        batch[k].mask.data = is_sea;
    }
    must(wf_reduce_batch(NULL, batch, count));

    printf("mean %g, first row %g, warmest at (%d, %d)\n", mean, row_means[0], (int)(warmest / NX),
           (int)(warmest % NX));
}
