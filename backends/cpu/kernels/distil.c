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

enum { ABREAST = 2 }; /* vectors, since each round waits for the last */

/* Neither this nor the loop below multiplies, which is slow for subnormals. */
WF_SPECIALIZED vi64 may_matter(vf64 size, vball b)
{
    const vi64 least = (vi64)v_abs(b.high + b.low) - ((int64_t)NEGLIGIBLE_BITS << WF_FRACTION_BITS);
    return (vi64)size & v_greater(8, (vi64)size, least);
}

/* `size` is the sum of the terms' magnitudes, or zero in lanes that are given up. */
WF_SPECIALIZED void distil(vball b[ABREAST], vf64 terms[][ABREAST], int rows, vf64 size[ABREAST])
{
    const vi64 live[] = {(vi64)(size[0] != 0), (vi64)(size[1] != 0)};
    while (v_any(may_matter(size[0], b[0]) | may_matter(size[1], b[1]))) {
        vf64 s[ABREAST], sum[ABREAST] = {{0}}, left[ABREAST] = {{0}};
        WF_UNROLLED
        for (int k = 0; k < ABREAST; k++)
            s[k] = (size[k] + size[k]) + (size[k] + size[k]);
        for (int i = 0; i < rows; i++) {
            WF_UNROLLED
            for (int k = 0; k < ABREAST; k++) {
                const vf64 q = (s[k] + terms[i][k]) - s[k], rest = terms[i][k] - q;
                sum[k] += q;
                terms[i][k] = rest;
                left[k] += v_abs(rest);
            }
        }
        WF_UNROLLED
        for (int k = 0; k < ABREAST; k++) {
            if (v_any_nonzero(sum[k]))
                add_value(&b[k], only_if(live[k], sum[k]));
            size[k] = only_if(live[k], left[k]);
        }
    }
    WF_UNROLLED
    for (int k = 0; k < ABREAST; k++)
        b[k].error += size[k];
}

void WF_KERNEL(distil_lanes)(wf_balls *balls, const wf_panels *panels)
{
    const wf_panels copy = *panels, *t = &copy; /* which no store can alias */
    vf64 terms[WF_MAX_ROWS][ABREAST];
    WF_ASSERT(t->rows <= WF_MAX_ROWS && !t->y.at);
    for (int first = 0; first < t->lanes; first += ABREAST * WF_DOUBLES) {
        const int lanes[] = {first, first + WF_DOUBLES < t->lanes ? first + WF_DOUBLES : first};
        vball b[ABREAST];
        vf64 size[ABREAST];
        WF_UNROLLED
        for (int k = 0; k < ABREAST; k++) {
            vf64 total = {0}, plain = {0};
            for (int i = 0; i < t->rows; i++) {
                terms[i][k] = t->type == WF_F32 ? load_row(WF_F32, t, 0, i, lanes[k])
                                                : load_row(WF_F64, t, 0, i, lanes[k]);
                total += v_abs(terms[i][k]);
                plain += terms[i][k];
            }
            const vi64 fits = (vi64)(total < GREATEST_DISTILLED);
            b[k] = t->fresh ? (vball){{0}, {0}, {0}} : load_balls(balls, lanes[k]);
            b[k].high += only_if(~fits, plain);
            b[k].error += only_if(~fits, v_splat(wf_infinity()));
            size[k] = only_if(fits, total);
        }
        distil(b, terms, t->rows, size);
        WF_UNROLLED
        for (int k = 0; k < ABREAST; k++)
            store_balls(balls, lanes[k], b[k]);
    }
}
