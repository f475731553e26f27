/* The types of a recipe: how its operands are stored, in what it computes, and what it gives. */
#ifndef WF_CORE_PLAN_TYPES_H
#define WF_CORE_PLAN_TYPES_H

#include "core/problem/features.h"

/* The type of a pair of these reals, or else the real. */
wf_type wf_complex_if(bool is_complex, wf_type real);

/* Each checks an operand's type, which is zero for the default, and notes it. `mixes` lets integers
 * meet other types. Weights come after the map, which decides their place. */
wf_status wf_take_y_type(wf_recipe *r, wf_type x, wf_type y, bool mixes);
wf_status wf_take_weights_type(wf_recipe *r, wf_type weights);

/* Sets the compute type from the stored ones: a float, if the operation `divides`. Returns the type
 * that a floating-point result has by default. */
wf_type wf_settle_types(wf_recipe *r, bool divides);

static inline bool wf_has_pieces(const wf_recipe *r)
{
    return wf_features_of(r) & WF_HAS_PIECES;
}

/* Takes `natural`, or if that is of floats, another precision that was asked for. */
wf_status wf_choose_result(wf_recipe *r, wf_type asked, wf_type natural);

#endif
