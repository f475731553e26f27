#include "core/plan/types.h"

#include "core/base/error.h"

#define PAIR_OF(type, name, storage, its_real, ...) real == (its_real) ? (type):

wf_type wf_complex_if(bool is_complex, wf_type real)
{
    return is_complex ? WF_COMPLEX_TYPES(PAIR_OF) WF_TYPE_DEFAULT : real;
}

wf_status wf_take_y_type(wf_recipe *r, wf_type x, wf_type y, bool mixes)
{
    y = y ? y : x;
    if (!wf_facts_of(y).name)
        return WF_FAIL(WF_ERROR_ARGUMENT, "y has the unknown type %d", (int)y);
    if (!mixes && x != y && (wf_is_integer(x) || wf_is_integer(y)))
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "y has the type %s, but must have the type %s: only floating-point operands "
                       "may differ",
                       wf_type_name(y), wf_type_name(x));
    r->stored[WF_STORED_Y] = wf_facts_of(y).real;
    r->lone[0] = !wf_is_complex(x) && wf_is_complex(y);
    r->lone[1] = wf_is_complex(x) && !wf_is_complex(y);
    return WF_OK;
}

wf_status wf_take_weights_type(wf_recipe *r, wf_type weights)
{
    const wf_type x = r->stored[WF_STORED_X];
    weights = weights ? weights : wf_is_float(x) ? x : WF_F64;
    if (!wf_facts_of(weights).name || wf_is_complex(weights))
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "weights have the type %s, but must be real",
                       wf_type_name(weights));
    r->weighted = true;
    r->stored[wf_weights_operand(r) == WF_OPERAND_Y ? WF_STORED_Y : WF_STORED_WEIGHTS] = weights;
    return WF_OK;
}

wf_type wf_settle_types(wf_recipe *r, bool divides)
{
    bool floats = false, doubles = false, integers = false, integer_data = false;
    for (int k = 0; k < WF_STORED_MASK; k++) {
        const wf_type type = r->stored[k];
        floats |= wf_is_float(type);
        doubles |= type == WF_F64;
        integers |= wf_is_integer(type);
        integer_data |=
            wf_is_integer(type) && (k == WF_STORED_X || (k == WF_STORED_Y && r->reads_y));
    }
    const wf_type given = doubles || integer_data ? WF_F64 : WF_F32;
    r->skip_nan &= floats;
    /* Integers need a double, unless a difference must be rounded to a float. */
    if (divides || floats ||
        (r->stored[WF_STORED_Y] && r->stored[WF_STORED_Y] != r->stored[WF_STORED_X]) ||
        r->stored[WF_STORED_WEIGHTS])
        r->type = integers && !r->difference ? WF_F64 : given;
    return given;
}

wf_status wf_choose_result(wf_recipe *r, wf_type asked, wf_type natural)
{
    const wf_type real = wf_facts_of(asked ? asked : natural).real;
    const bool other_precision = wf_is_float(wf_facts_of(natural).real) && wf_is_float(real) &&
                                 wf_facts_of(asked).name &&
                                 wf_is_complex(asked) == wf_is_complex(natural) &&
                                 (!wf_is_half(real) || real == r->stored[WF_STORED_X]);
    if (asked && asked != natural && !other_precision)
        return WF_FAIL(WF_ERROR_UNSUPPORTED, "the output's type is %s, but this call gives %s",
                       wf_type_name(asked), wf_type_name(natural));
    r->out_type = real;
    return WF_OK;
}
