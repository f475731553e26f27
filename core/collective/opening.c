#include "core/collective/opening.h"

#include <stdarg.h>
#include <stdio.h>

enum { FAILURE, SIGNATURE, INVERTED_SIGNATURE }; /* the words of a lead record */
enum { STATUS_BITS = 8 }; /* the low bits of a failure; those above are greater for a lower rank */

wf_status wf_private_fail(wf_status status, const char *format, ...)
{
    char text[WF_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return WF_FAIL(status, "%s", text);
}

void wf_standing_open(wf_standing *s, const wf_transport *t, wf_call_name name)
{
    s->rank = t->rank;
    s->ranks = t->ranks;
    s->signature = name;
    s->status = WF_OK;
}

void wf_standing_sign(wf_standing *s, uint64_t fact)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t mixed = (s->signature * golden_ratio + fact + 1) * golden_ratio;
    s->signature = mixed ^ mixed >> 32;
}

bool wf_standing_note(wf_standing *s, wf_status status)
{
    if (s->status == WF_OK && status != WF_OK) {
        s->status = status;
        memcpy(s->cause, wf_last_error(), sizeof s->cause);
    }
    return s->status == WF_OK;
}

/* The greatest signature and the least are both kept, so every rank sees any difference. */
wf_record wf_lead_record(const wf_standing *s)
{
    const uint64_t failure =
        s->status ? (uint64_t)(s->ranks - s->rank) << STATUS_BITS | s->status : 0;
    return (wf_record){
        .how = WF_COMBINE_MAX,
        .word = {
            [FAILURE] = failure, [SIGNATURE] = s->signature, [INVERTED_SIGNATURE] = ~s->signature}};
}

static const char *name_of(size_t status)
{
#define NAMED(status) [status] = #status
    static const char *const names[] = {NAMED(WF_ERROR_ARGUMENT), NAMED(WF_ERROR_UNSUPPORTED),
                                        NAMED(WF_ERROR_SETTING),  NAMED(WF_ERROR_NO_CUDA),
                                        NAMED(WF_ERROR_MEMORY),   NAMED(WF_ERROR_CUDA),
                                        NAMED(WF_ERROR_CAPTURE),  NAMED(WF_ERROR_HEADROOM)};
    return status < sizeof names / sizeof *names && names[status] ? names[status] : "an error";
}

static wf_status report(const wf_standing *s, uint64_t failure, const wf_transport *t)
{
    const int rank = s->ranks - (int)(failure >> STATUS_BITS);
    char cause[sizeof s->cause] = "";
    if (s->status)
        memcpy(cause, s->cause, sizeof cause);
    if (t)
        WF_TRY(t->broadcast(t, cause, sizeof cause, rank));
    if (s->status)
        return WF_FAIL(s->status, "%s", s->cause);
    return WF_FAIL(WF_ERROR_MPI, "the call failed on rank %d with %s%s%s", rank,
                   name_of(failure & ((1u << STATUS_BITS) - 1)), *cause ? ": " : "", cause);
}

wf_status wf_judge(const wf_standing *s, const wf_record *lead, const wf_transport *t)
{
    if (lead->word[FAILURE])
        return report(s, lead->word[FAILURE], t);
    if (lead->word[SIGNATURE] != ~lead->word[INVERTED_SIGNATURE])
        return WF_FAIL(WF_ERROR_ARGUMENT,
                       "the ranks made different calls: operations, maps, "
                       "types, weights, ddof, output shapes and counts must match");
    return WF_OK;
}

wf_status wf_open(const wf_standing *s, wf_record opening[WF_OPENING_RECORDS],
                  const wf_transport *t)
{
    opening[0] = wf_lead_record(s);
    WF_TRY(t->allreduce(t, opening, WF_OPENING_RECORDS, WF_MERGE_RECORDS));
    return wf_judge(s, opening, t);
}

wf_status wf_private_collective_refuse(wf_status status, const char *cause, const wf_transport *t)
{
    wf_record opening[WF_OPENING_RECORDS] = {{0}};
    wf_standing s;
    wf_standing_open(&s, t, WF_CALL_REFUSED);
    wf_standing_note(&s, WF_FAIL(status, "%s", cause));
    return wf_open(&s, opening, t);
}
