/* Finds the spans from which a frame is chosen (kernels/frames.c), and moves staged terms to it. */
#include "backends/cpu/group.h"

void wf_survey_terms(const wf_staging *s, const wf_panels *terms, const wf_runs *runs,
                     wf_states *states)
{
    const wf_panel operand[] = {terms->x, terms->y, terms->w};
    wf_panels t = *terms;
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
        t.x = operand[k];
        t.ahead[0] = terms->ahead[k != WF_FRAMED_X];
        if (wf_is_framed(&s->p->recipe, k))
            s->kernels->survey(&states->spans[k], &t, runs);
    }
}

/* Each operand goes where staging would have put it. */
void wf_frame_terms(const wf_staging *s, const wf_frame *frame, const wf_runs *runs, wf_stage *room,
                    wf_panels *terms)
{
    const bool shares_y = s->p->bytes[WF_OPERAND_Y] && s->p->bytes[WF_OPERAND_WEIGHTS];
    wf_panel *operand[] = {&terms->x, &terms->y, &terms->w};
    char *to[] = {room->x, room->y, room->y + (shares_y ? WF_STAGE_BYTES / 2 : 0)};
    wf_panels t = *terms;
    for (int k = 0; k < WF_FRAMED_OPERANDS; k++) {
        t.x = *operand[k];
        if (frame->moves[k])
            *operand[k] = s->kernels->move_to_frame(frame, k, &t, runs, to[k]);
    }
    if (terms->y.at && !wf_is_framed(&s->p->recipe, WF_FRAMED_Y))
        terms->y = terms->x;
}
