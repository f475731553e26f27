/* The second half of a run: calls the library and compares. */
#include "tests/harness/run.h"
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

static _Thread_local char message[2 * CASE_TEXT];
static _Thread_local const run *running;

static __attribute__((format(printf, 2, 3))) const char *failure(const run *r, const char *format,
                                                                 ...)
{
    char what[CASE_TEXT / 2], text[CASE_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    const trial *first = r->trial->first ? r->trial->first : r->trial;
    char entry[64] = "";
    int number = 0;
    for (const trial *t = first; t != r->trial; t = t->next)
        number++;
    if (number)
        snprintf(entry, sizeof entry, ", entry %d (%s)", number, op_name(r->trial->c.op));
    case_format(&first->c, text);
    snprintf(message, sizeof message, "on %s%s: %s; warpfold-differential --case '%s'",
             r->target->name, entry, what, text);
    return message;
}

wf_status run_call(const run *r)
{
    wf_context *ctx = r->target->ctx;
    const call call = r->trial->c.call;
    wf_reduce_desc descs[MOST_IN_BATCH];
    running = r;
    const wf_status status = r->next ? wf_reduce_batch(ctx, descs, run_entries(r, descs))
                             : call == CALL_SCAN ? wf_scan(ctx, &r->scan)
                             : call == CALL_REDUCE
                                 ? wf_reduce(ctx, &r->reduce)
                                 : wf_accumulate(ctx, &r->reduce, r->accumulators);
    running = NULL;
    return status;
}

/* Only the normal form of an accumulator is unique. */
static const char *normalize(const run *r, unsigned char *origin)
{
    wf_accumulator *acc = (wf_accumulator *)origin;
    for (size_t k = 0; k < r->trial->lines * result_parts(r->trial); k++) {
        const int64_t weight = acc[k].word[WF_ACC_WEIGHT];
        if (weight < 0 || weight > WF_ACC_USUAL_WEIGHT)
            return failure(r, "accumulator %zu has weight %" PRId64, k, weight);
        for (int w = WF_ACC_FIRST_LIMB; w < WF_ACC_WORDS; w++)
            if (imaxabs(acc[k].word[w]) > weight << WF_ACC_LIMB_BITS)
                return failure(r, "word %d of accumulator %zu exceeds its weight", w, k);
        require(wf_acc_normalize(&acc[k]));
    }
    return NULL;
}

static const char *role_name(role which)
{
    static const char *const names[] = {"mask",    "keys",     "weights", "offsets",
                                        "initial", "prefixes", "results", "accumulators"};
    return which < ROLE_Y ? "x" : which < ROLE_MASK ? "y" : names[which - ROLE_MASK];
}

static const char *compare(run *r, role which)
{
    const operand *o = &r->trial->operand[which];
    const size_t size = r->block[which].size, dropped = o->size - size;
    const unsigned char *want = (o->after ? o->after : o->before) + dropped;
    unsigned char *got = block_fetch(r->target, &r->block[which]);
    if (which == ROLE_ACCUMULATORS && normalize(r, got + o->origin - dropped))
        return message;
    if (!memcmp(got, want, size))
        return NULL;

    const wf_type real = real_type(o->type);
    const size_t step = type_size(real);
    size_t at = 0;
    while (!memcmp(got + at, want + at, step))
        at += step;
    return failure(r, "%s[%td] is %#" PRIx64 ", not %#" PRIx64 " (it held %#" PRIx64 ")",
                   role_name(which), (ptrdiff_t)(at + dropped - o->origin) / (ptrdiff_t)step,
                   load_integer(got + at, real), load_integer(want + at, real),
                   load_integer(o->before + dropped + at, real));
}

/* Those on the device, or the others, unless there is a problem already. */
static const char *check_blocks(run *r, bool device, const char *problem)
{
    for (int which = 0; which < ROLES; which++) {
        if (!r->block[which].data || on_device(r->block[which].place) != device ||
            is_borrowed(r->trial, (role)which))
            continue;
        if (!problem)
            problem = compare(r, (role)which);
        block_destroy(r->target, &r->block[which]);
    }
    return problem;
}

const char *run_end(run *r, wf_status status)
{
    const char *problem = NULL;
    /* A result bound for the host must be there already, so look before waiting. */
    for (int device = 0; device <= 1; device++) {
        if (device && status == WF_OK)
            status = wf_wait(r->target->ctx);
        if (status != WF_OK && !problem)
            problem = failure(r, "status %d, %s", (int)status, wf_last_error());
        for (run *entry = r; entry; entry = entry->next)
            problem = check_blocks(entry, device, problem);
    }
    run_abandon(r);
    return problem;
}

static void destroy_blocks(run *r)
{
    for (int which = 0; which < ROLES; which++)
        if (!is_borrowed(r->trial, (role)which))
            block_destroy(r->target, &r->block[which]);
}

void run_abandon(run *r)
{
    destroy_blocks(r);
    while (r->next) {
        run *entry = r->next;
        r->next = entry->next;
        destroy_blocks(entry);
        free(entry);
    }
}

const char *run_trial(const trial *t, target *on)
{
    run r;
    run_begin(&r, t, on);
    const bool cuda = on->backend == WF_BACKEND_AUTO ? on_device(r.block[ROLE_X].place)
                                                     : on->backend == WF_BACKEND_CUDA;
    const char *problem = run_end(&r, run_call(&r));
    const char *backend = wf_last_backend(on->ctx);
    if (!problem && t->lines && t->positions && strcmp(backend, cuda ? "cuda" : "cpu") != 0)
        return failure(&r, "ran on the %s backend", backend);
    return problem;
}

static bool stages(const target *on)
{
    if (on->inputs == PLACE_HOST)
        return on->backend == WF_BACKEND_CUDA;
    return on->backend == WF_BACKEND_CPU || !on_device(on->inputs) || !on_device(on->outputs);
}

bool takes_too_long(const trial *t, const target *on)
{
    enum { MOST_CUT_ROWS = 64 };
    size_t bytes = 0;
    for (int which = 0; which < ROLES; which++)
        bytes += t->operand[which].size;
    return (on->most_bytes && bytes > on->most_bytes) ||
           (stages(on) && t->offsets && t->lines > MOST_CUT_ROWS * t->segments);
}

const char *run_trial_on_set(const trial *t, target_set *set, bool every)
{
    const size_t picked = 1 + t->c.seed % (set->count - 1);
    const char *problem = NULL;
    for (size_t k = 0; k < set->count && !problem; k++)
        if ((every || k == 0 || k == picked) && !takes_too_long(t, &set->target[k]))
            problem = run_trial(t, &set->target[k]);
    return problem;
}

static struct sigaction earlier[NSIG];

/* The process is lost already, so it is worth the risk of formatting in a handler. The earlier
 * handler, which may be a sanitizer's, gets the fault when it recurs. */
static void report_crash(int number)
{
    sigaction(number, &earlier[number], NULL);
    if (running)
        dprintf(STDOUT_FILENO, "Bail out! %s\n", failure(running, "signal %d", number));
}

void report_case_on_crash(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    const struct sigaction action = {.sa_handler = report_crash};
    for (size_t k = 0; k < COUNT(numbers); k++)
        sigaction(numbers[k], &action, &earlier[numbers[k]]);
}
