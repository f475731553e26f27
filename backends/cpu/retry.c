/* Decides a group's sums in its lanes. The cheapest attempt comes first, and each later one takes
 * only the parts of the group that still have undecided outputs. */
#include "backends/cpu/finisher.h"

enum {
    /* An attempt that leaves an output undecided in one of this many cache lines has not paid. */
    LINES_A_FAILURE = 4,
    /* Sums of so few values are often ties, which need care anyway. */
    MOST_OFTEN_TIED_FLOATS = 8,
    MOST_OFTEN_TIED_DOUBLES = 64,
    GROUPS_BETWEEN_TRIES = 16 /* of attempts that have just failed */
};

/* Each decides nearly all that those before it do. Bounds settle constant fields; a frame settles
 * underflow, and a variance that is small beside its mean; careful sums settle ties; and levels
 * settle cancellation. */
enum { ROUGH, BOUNDED, ROUGH_IN_FRAME, CAREFUL, CAREFUL_IN_FRAME, IN_LEVELS, ATTEMPTS };

static bool is_framed(int attempt)
{
    return attempt == ROUGH_IN_FRAME || attempt == CAREFUL_IN_FRAME;
}

static bool may_help(const wf_finisher *f, int attempt)
{
    const wf_recipe *r = &f->p->recipe;
    const bool values = r->state == WF_STATE_SUM && r->term == WF_TERM_VALUE;
    const bool starts = f->p->initial != WF_INITIAL_NONE;
    const bool scales = r->type == WF_F64 && r->out_type == WF_F64;
    const int64_t length = f->range.end - f->range.begin;
    if (attempt < CAREFUL && wf_size_of(r->out_type) > wf_size_of(r->type))
        return false;
    if (attempt == ROUGH && values)
        return r->type == WF_F64 ? length > MOST_OFTEN_TIED_DOUBLES
                                 : length > MOST_OFTEN_TIED_FLOATS && !f->g->in_runs;
    if (attempt == BOUNDED)
        return r->state == WF_STATE_STATISTIC && wf_is_second_order(r) && !f->g->in_runs;
    if (is_framed(attempt))
        return !values && !starts && (scales || wf_is_second_order(r));
    return attempt != IN_LEVELS || (values && length <= WF_MOST_LEVELLED);
}

/* `to` is only borrowed. */
static void add_initial_values(wf_finisher *f, const wf_group *part, wf_results *to)
{
    const wf_problem *p = f->p;
    const wf_panel row = {to->value, 0};
    wf_block from = {(char *)wf_initial_of(p, WF_OPERAND_OUT, part->first), 0, 0, 0};
    if (p->initial == WF_INITIAL_IN_PLACE)
        from = wf_group_block(p, part, WF_OPERAND_OUT, 0);
    memset(to->value, 0, sizeof to->value);
    wf_group_load(f->how, part, from, wf_size_of(p->recipe.out_type), to->value);
    f->how->call->kernels->add_lanes(
        f->states.balls,
        &(wf_panels){.x = row, .ahead = {row, row}, p->recipe.out_type, wf_group_size(part), 1},
        WF_ADD_CAREFULLY);
}

/* Returns true if any output is undecided. */
static bool add_and_round(wf_finisher *f, const wf_group *part, wf_pass pass, wf_results *to)
{
    const wf_recipe *r = &f->p->recipe;
    const wf_cpu_kernels *kernels = f->how->call->kernels;
    const int64_t *lift = pass.frame ? pass.frame->lift : NULL;
    const int count = wf_group_size(part);
    const bool statistic = r->state == WF_STATE_STATISTIC;
    wf_fold_lanes(f->how, part, f->range, pass, &f->states);
    if (f->p->initial != WF_INITIAL_NONE)
        add_initial_values(f, part, to);
    for (int k = 0; f->states.inexact && k < count; k++)
        to->undecided[k] = true;
    if (f->states.inexact)
        return true;
    const unsigned met = statistic ? kernels->round_statistics(r, &f->states, count, lift, true, to)
                                   : kernels->round_sums(r, &f->states, count, lift, to);
    if (!(met & WF_MET_NON_FINITE) || wf_lanes_kept_in_range(f->how))
        return met & WF_MET_UNDECIDED;
    if (statistic)
        kernels->round_statistics(r, &f->states, count, lift, false, to);
    for (int k = 0; k < count; k++)
        to->undecided[k] |= !wf_is_finite(f->states.balls->high[k]);
    return true;
}

/* Not inlined, for the sake of the stack. */
__attribute__((noinline)) static bool add_in_frame(wf_finisher *f, const wf_group *part,
                                                   wf_method method, wf_results *to)
{
    const wf_cpu_call *call = f->how->call;
    wf_frame frame;
    wf_fold_lanes(f->how, part, f->range, (wf_pass){.surveys = true}, &f->states);
    call->kernels->choose_frame(&f->p->recipe, &f->states, wf_group_size(part), call->unpaired,
                                &frame);
    return add_and_round(f, part, (wf_pass){method, .frame = &frame}, to);
}

static bool try_part(wf_finisher *f, const wf_group *part, int attempt, wf_results *to)
{
    const wf_method method = attempt == IN_LEVELS ? WF_ADD_IN_LEVELS
                             : attempt < CAREFUL  ? WF_ADD_ROUGHLY
                                                  : WF_ADD_CAREFULLY;
    if (attempt == IN_LEVELS)
        wf_cpu_note(&f->how->call->took_exact_pass);
    return is_framed(attempt)
               ? add_in_frame(f, part, method, to)
               : add_and_round(f, part, (wf_pass){method, .bounds = attempt == BOUNDED}, to);
}

static int widest_part(const wf_finisher *f, int attempt)
{
    const wf_staging *s = &f->how->staging;
    if (attempt == IN_LEVELS)
        return f->p->reduced > 1
                   ? s->grain
                   : wf_most_in_levels(f->how, f->range.end - f->range.begin, s->capacity);
    return is_framed(attempt) ? (int)wf_imin(WF_MOST_SHARED_LANES, s->capacity / 8) & -s->grain
                              : f->size;
}

static int count_undecided(const wf_finisher *f, int first, int end)
{
    int64_t count = 0;
#pragma omp simd reduction(+ : count)
    for (int k = first; k < end; k++)
        count += f->results.undecided[k] != 0;
    return (int)count;
}

static wf_group part_of(const wf_finisher *f, int lane, int most)
{
    const wf_group *g = f->g;
    const int64_t first = g->first + lane, count = wf_imin(most, f->size - lane);
    if (g->start)
        return (wf_group){first, (int)count, 1, g->start + lane, g->length + lane, g->in_runs};
    return wf_group_at(f->how, first, first + count);
}

WF_SPECIALIZED void take_decided(wf_type bits, wf_finisher *f, int lane, int count,
                                 const wf_results *again)
{
    const int size = wf_size_of(bits);
    for (int k = 0; k < count; k++) {
        char *value = f->results.value + (lane + k) * size;
        const bool pending = f->results.undecided[lane + k];
        wf_store_integer(value, bits,
                         wf_load_integer(pending ? again->value + k * size : value, bits));
        f->results.undecided[lane + k] = pending ? again->undecided[k] : 0;
    }
}

/* Takes parts of up to `most` outputs. Returns how many outputs are left undecided. */
__attribute__((noinline)) static int try_again(wf_finisher *f, int attempt, int most)
{
    wf_results again;
    for (int lane = 0, count; lane < f->size; lane += count) {
        count = (int)wf_imin(f->how->staging.grain, f->size - lane);
        if (!count_undecided(f, lane, lane + count))
            continue;
        const wf_group part = part_of(f, lane, most);
        count = wf_group_size(&part);
        try_part(f, &part, attempt, &again);
        if (f->p->recipe.out_type == WF_F32)
            take_decided(WF_U32, f, lane, count, &again);
        else
            take_decided(WF_U64, f, lane, count, &again);
    }
    return count_undecided(f, 0, f->size);
}

static wf_habit *habit_of(wf_grouping *how)
{
    return how->call->habit ? how->call->habit : &how->habit;
}

void wf_start_in_frame(wf_grouping *how)
{
    *habit_of(how) = (wf_habit){ROUGH_IN_FRAME, 1};
}

bool wf_decide_sums(wf_finisher *f)
{
    wf_grouping *how = f->how;
    wf_habit *habit = habit_of(how);
    int attempt = habit->groups ? habit->attempt : ROUGH, left = f->size;
    habit->groups -= habit->groups > 0;
    attempt = may_help(f, attempt) ? attempt : CAREFUL;
    const int first = attempt;
    if (widest_part(f, attempt) < f->size)
        memset(f->results.undecided, 1, (size_t)f->size * sizeof *f->results.undecided);
    else if (try_part(f, f->g, attempt++, &f->results))
        left = count_undecided(f, 0, f->size);
    else
        return false;
    for (; left && attempt < ATTEMPTS && (attempt == first || !f->states.inexact); attempt++) {
        const bool many = left * LINES_A_FAILURE * how->staging.grain >= f->size;
        if (!may_help(f, attempt))
            continue;
        if (many && attempt != first)
            *habit = (wf_habit){attempt, GROUPS_BETWEEN_TRIES};
        left = try_again(f, attempt, many ? widest_part(f, attempt) : how->staging.grain);
    }
    return left;
}
