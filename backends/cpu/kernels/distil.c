/* Short sums that cancel, one in each SIMD lane, by the extraction of Rump, Ogita and Oishi.
 *
 * Let s be four times the sum of the magnitudes of a lane's terms. Then q = (s + x) - s and x - q
 * are exact. Each q is a multiple of half the last place of s, and their magnitudes come to less
 * than s / 2, so their sum is exact too. What is left of the terms is some 2^43 times smaller, and
 * is taken again, until it is nothing or cannot matter. */
#include "backends/cpu/kernels/balls.h"

#define GREATEST_DISTILLED 0x1p1000 /* s and the sums stay finite */

enum { NEGLIGIBLE_BITS = 85 }; /* so far below a sum, terms matter only within a hair of a tie */

WF_STATIC_ASSERT(WF_MAX_ROWS <= 1 << 7, "the bounds above count 2^7 terms");

/* Neither this nor the loop below multiplies, which is slow for subnormals. */
WF_SPECIALIZED bool may_matter(vf64 size, vf64 sum)
{
    const vi64 least = (vi64)v_abs(sum) - ((int64_t)NEGLIGIBLE_BITS << WF_FRACTION_BITS);
    return v_any((vi64)size & v_greater(8, (vi64)size, least));
}

/* `size` is the sum of the terms' magnitudes, or zero in lanes that are given up. */
static vball distil(vball b, vf64 *terms, int rows, vf64 size)
{
    const vi64 live = (vi64)(size != 0);
    while (may_matter(size, b.high + b.low)) {
        const vf64 s = (size + size) + (size + size);
        vf64 sum = {0}, left = {0};
        for (int i = 0; i < rows; i++) {
            const vf64 q = (s + terms[i]) - s;
            sum += q;
            terms[i] -= q;
            left += v_abs(terms[i]);
        }
        add_value(&b, only_if(live, sum));
        size = only_if(live, left);
    }
    b.error += size;
    return b;
}

void WF_KERNEL(distil_lanes)(wf_balls *balls, const wf_panels *t)
{
    vf64 terms[WF_MAX_ROWS];
    WF_ASSERT(t->rows <= WF_MAX_ROWS && !t->y.at);
    for (int lane = 0; lane < t->lanes; lane += WF_DOUBLES) {
        vball b = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lane);
        vf64 size = {0}, plain = {0};
        for (int i = 0; i < t->rows; i++) {
            terms[i] = t->type == WF_F32 ? load_row(WF_F32, t, 0, i, lane)
                                         : load_row(WF_F64, t, 0, i, lane);
            size += v_abs(terms[i]);
            plain += terms[i];
        }
        const vi64 fits = (vi64)(size < GREATEST_DISTILLED);
        b.high += only_if(~fits, plain);
        b.error += only_if(~fits, v_splat(wf_infinity()));
        store_balls(balls, lane, distil(b, terms, t->rows, only_if(fits, size)));
    }
}
