/* Finds the bounds from which a frame is chosen (kernels/frames.c), and moves staged terms to it.
 */
#include "backends/cpu/group.h"

static bool has_own_y(const wf_recipe *r)
{
    return r->reads_y && !r->difference;
}

void wf_survey_terms(const wf_staging *s, const wf_panels *terms, wf_states *states)
{
    const wf_recipe *r = &s->p->recipe;
    const wf_panel operand[] = {terms->x, terms->y, terms->w};
    const bool has[] = {true, has_own_y(r), r->weighted && !r->ddof && r->type == WF_F64};
    wf_panels t = *terms;
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
        t.x = operand[k];
        t.ahead[0] = terms->ahead[k != WF_FRAMED_X];
        if (has[k])
            s->kernels->bound_lanes(wf_bounds_of(states, k), &t, true);
    }
}

/* Each operand goes where staging would have put it. */
void wf_frame_terms(const wf_staging *s, const wf_frame *frame, wf_stage *room, wf_panels *terms)
{
    const wf_recipe *r = &s->p->recipe;
    const bool shares_y = s->p->bytes[WF_OPERAND_Y] && s->p->bytes[WF_OPERAND_WEIGHTS];
    wf_panel *operand[] = {&terms->x, &terms->y, &terms->w};
    char *to[] = {room->x, room->y, room->y + (shares_y ? WF_STAGE_BYTES / 2 : 0)};
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++)
        if (frame->moves[k])
            *operand[k] = s->kernels->move_to_frame(frame, k, *operand[k], terms, to[k]);
    if (terms->y.at && !has_own_y(r))
        terms->y = terms->x;
}
