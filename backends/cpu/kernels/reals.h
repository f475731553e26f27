/* Balls of one double, which are enough to round nearly every result that is a float.
 *
 * Here a value is really within `radius` of `centre`. Each step adds twice what its roundings can
 * cost, and the last doubles the radius, which covers that radius's own roundings. Sums of products
 * of up to three floats are zero or from 2^-450 to 2^450, so no product or quotient of
 * those underflows or overflows. */
#ifndef WF_CPU_REALS_H
#define WF_CPU_REALS_H

#include "backends/cpu/kernels/balls.h"

typedef struct vreal {
    vf64 centre, radius;
} vreal;

WF_SPECIALIZED vreal real_of(vball b)
{
    const vf64 centre = b.high + b.low;
    return (vreal){centre, v_multiply_add(v_splat(WF_EPSILON), v_abs(centre), b.error + b.error)};
}

/* Zeros in the other lanes. */
WF_SPECIALIZED vreal only_real(vi64 condition, vreal a)
{
    return (vreal){only_if(condition, a.centre), only_if(condition, a.radius)};
}

WF_SPECIALIZED vreal real_product(vreal a, vreal b)
{
    const vf64 centre = a.centre * b.centre;
    const vf64 first = v_multiply_add(v_abs(a.centre), b.radius, WF_EPSILON * v_abs(centre));
    return (vreal){centre, v_multiply_add(v_abs(b.centre) + b.radius, a.radius, first)};
}

WF_SPECIALIZED vreal real_difference(vreal a, vreal b)
{
    const vf64 centre = a.centre - b.centre;
    return (vreal){centre, v_multiply_add(v_splat(WF_EPSILON), v_abs(centre), a.radius + b.radius)};
}

/* Whether a value is positive, and over half of its centre. */
WF_SPECIALIZED vi64 are_positive(vreal a)
{
    return (vi64)(a.radius * WF_NARROWNESS < a.centre);
}

/* d is positive, and `inverse` is that of its centre. */
WF_SPECIALIZED vreal real_quotient(vreal n, vreal d, vf64 inverse)
{
    const vf64 centre = n.centre * inverse, size = v_abs(centre);
    return (vreal){centre, v_multiply_add(v_multiply_add(size, d.radius, n.radius),
                                          inverse + inverse, 2 * WF_EPSILON * size)};
}

/* A root's relative error is less than its square's. To spare a division, it is taken at a bound
 * that seldom matters to a float. */
WF_SPECIALIZED vreal real_root(vreal a)
{
    const double relative = 0x1p-38;
    const vi64 holds = (vi64)(a.radius <= relative * a.centre);
    const vf64 centre = v_sqrt(only_if(holds, a.centre));
    return (vreal){centre, either(holds, relative * centre, v_splat(wf_infinity()))};
}

/* Returns false if any lane that is `wanted` is undecided. The radius is zero, or at least the cost
 * of a rounding. */
WF_SPECIALIZED bool round_reals(vreal a, vi64 wanted, vf64 *result)
{
    const vf64 centre = a.centre + 0.0, reach = 2 * a.radius;
    *result = rounded_to_float(centre - reach);
    const vi64 differ = (vi64)*result ^ (vi64)rounded_to_float(centre + reach);
    return !v_any(wanted & (differ | ~are_finite(reach)));
}

#endif
