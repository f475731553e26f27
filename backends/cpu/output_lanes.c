/* Finishes a group's outputs from its lanes. Those that stay undecided go on alone. */
#include "backends/cpu/finisher.h"

/* Whether results can be made in vectors. */
static bool rounds_in_lanes(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    return p->kind == WF_KIND_REDUCTION &&
           (wf_is_summed(r) ? !wf_is_half(r->out_type)
                            : !wf_narrows(r) || wf_is_integer(r->out_type)) &&
           (p->initial == WF_INITIAL_NONE ||
            (p->recipe.state == WF_STATE_SUM && !p->recipe.complex_result));
}

WF_SPECIALIZED bool list_indices(wf_finisher *f, wf_type type)
{
    const wf_staging *s = &f->how->staging;
    const wf_states *states = &f->states;
    const int size = wf_size_of(type), count = f->size;
    const int64_t origin = f->p->index_origin, step = f->p->dim[0].stride[WF_INDEX_STRIDE];
    const uint64_t huge = f->p->recipe.minimum ? ~WF_HUGE_LENGTH : WF_HUGE_LENGTH;
    const bool lengths = f->p->recipe.term == WF_TERM_LENGTH;
    int64_t *to = (int64_t *)f->results.value, any = 0;
#pragma omp simd
    for (int k = 0; k < count; k++)
        to[k] = origin + (int64_t)wf_load_integer(states->index + k * size, type);
    for (int k = 0; f->g->start && k < count; k++)
        to[k] += f->g->start[k] * step;
    for (int k = 0; (states->filtered || lengths) && k < count; k++) {
        const int64_t dropped = states->filtered ? states->dropped[k] : 0;
        const char *word = states->word + k * size;
        const bool filled = wf_is_fill(s, word, size);
        const bool overflowed = lengths && wf_load_integer(word, type) == huge;
        const bool unsure = ((dropped != 0) & filled) | overflowed;
        any |= f->results.undecided[k] = unsure & (dropped != states->rows);
        to[k] = dropped == states->rows ? -1 : to[k];
    }
    return any;
}

WF_SPECIALIZED void list_truths(wf_finisher *f, wf_type type)
{
    const int32_t inverts = f->p->recipe.finish == WF_FINISH_IS_ZERO, count = f->size;
    int32_t *to = (int32_t *)f->results.value;
#pragma omp simd
    for (int k = 0; k < count; k++)
        to[k] = (int32_t)wf_load_integer(f->states.word + k * wf_size_of(type), type) ^ inverts;
}

WF_SPECIALIZED void narrow_words(wf_finisher *f, wf_type type)
{
    const uint32_t *word = (const uint32_t *)f->states.word;
    const int count = f->size;
#pragma omp simd
    for (int k = 0; k < count; k++)
        wf_store_integer(f->results.value + k * wf_size_of(type), type, word[k]);
}

/* Sets the results' values. Returns true if any is undecided, and only then says which. */
static bool round_results(wf_finisher *f)
{
    const wf_recipe *r = &f->p->recipe;
    const wf_cpu_kernels *kernels = f->how->call->kernels;
    const wf_type held = wf_word_type(&f->how->staging.recipe);
    const int size = wf_size_of(held);
    if (r->finish == WF_FINISH_INDEX)
        return size == 4 ? list_indices(f, WF_I32) : list_indices(f, WF_I64);
    if (r->state == WF_STATE_PRODUCT)
        kernels->round_products(r->out_type, &f->states, f->size, &f->results);
    else if (r->state == WF_STATE_EXTREME && wf_is_float(r->type))
        return kernels->round_extremes(r, held, &f->states, f->size, &f->results);
    else if (wf_narrows(r) && wf_size_of(r->out_type) == 1)
        narrow_words(f, WF_U8);
    else if (wf_narrows(r))
        narrow_words(f, WF_U16);
    else if (r->finish == WF_FINISH_VALUE)
        memcpy(f->results.value, f->states.word, (size_t)f->size * (size_t)size);
    else if (size == 1)
        list_truths(f, WF_U8);
    else if (size == 4)
        list_truths(f, WF_U32);
    else
        list_truths(f, WF_U64);
    return false;
}

/* Writes estimates that are plainly right, and those of tiny sums from a lifted pass. */
static void write_estimates(wf_finisher *f, const uint8_t *alone)
{
    const wf_problem *p = f->p;
    const wf_block out = wf_group_block(p, f->g, WF_OPERAND_OUT, 0);
    const wf_states *s = &f->states;
    const bool may_lift = wf_may_lift(p);
    int64_t *pending = f->results.undecided;
    enum { TINY = 1, NOT_FINITE };
    for (int lifted = 0, tiny = 0; !lifted || (lifted == 1 && tiny); lifted++) {
        if (lifted)
            wf_fold_lanes(f->how, f->g, f->range, (wf_pass){.method = WF_ADD_LIFTED}, &f->states);
        for (int m = 0, k = 0; m < f->g->runs; m++)
            for (int lane = 0; lane < f->g->lanes; lane++, k++) {
                const wf_ball b = wf_ball_at(s->balls, k);
                if (lifted && pending[k] != TINY)
                    continue;
                pending[k] = (alone && alone[k]) || !wf_is_finite(b.high) ? NOT_FINITE
                             : !lifted && may_lift && wf_ball_is_tiny(b)  ? TINY
                                                                          : 0;
                tiny += pending[k] == TINY;
                *(wf_bounded_sum *)(out.at + m * out.run + lane * out.lane) =
                    (wf_bounded_sum){b, wf_count_of_lane(s, k), lifted};
            }
    }
}

static void emit_each(wf_finisher *f, const uint8_t *alone)
{
    const bool in_range = !wf_is_summed(&f->p->recipe) || wf_lanes_kept_in_range(f->how);
    for (int k = 0; k < f->size; k++) {
        wf_folded folded;
        f->results.undecided[k] =
            (alone && alone[k]) ||
            !wf_folded_of_lane(f->how, f->g, &f->states, k, in_range, &folded) ||
            !wf_cpu_emit(f->how->call, f->g->first + k, &folded);
    }
}

/* Results are stored in one burst, which would otherwise wait for their cache lines. */
static void ask_for_writing(const char *at, int64_t bytes)
{
    enum { FOR_WRITING = 1, INTO_L2 = 2 };
    for (int64_t done = 0; done < bytes; done += WF_WIDEST_VECTOR)
        __builtin_prefetch(at + done, FOR_WRITING, INTO_L2);
}

/* Writes what the lanes decide, lists the other outputs, and returns how many those are. */
__attribute__((noinline)) static int finish(wf_grouping *how, const wf_group *g, wf_range range,
                                            const uint8_t *alone, int *list)
{
    const wf_problem *p = how->call->problem;
    const bool rounds = rounds_in_lanes(p);
    bool pending = true;
    int count = 0;
    wf_finisher f;
    f.how = how;
    f.p = p;
    f.g = g;
    f.range = range;
    f.size = wf_group_size(g);
    const wf_block out = wf_group_block(p, g, WF_OPERAND_OUT, 0);
    if (out.lane == p->bytes[WF_OPERAND_OUT])
        ask_for_writing(out.at, g->lanes * out.lane);
    if (rounds && wf_is_summed(&p->recipe)) {
        pending = wf_decide_sums(&f);
    } else {
        wf_fold_lanes(how, g, range, wf_usual_pass(p), &f.states);
        if (rounds)
            pending = round_results(&f);
        else if (p->kind == WF_KIND_ESTIMATES && p->recipe.state == WF_STATE_SUM)
            write_estimates(&f, alone);
        else
            emit_each(&f, alone);
    }
    for (int k = 0; (pending || alone) && k < f.size; k++) {
        list[count] = k;
        count += (pending && f.results.undecided[k]) || (alone && alone[k]);
    }
    if (!rounds)
        return count;
    /* Outputs that are left may hold their initial values. */
    const int size = wf_size_of(p->recipe.out_type);
    for (int k = 0; p->initial == WF_INITIAL_IN_PLACE && k < count; k++)
        memcpy(f.results.value + list[k] * size,
               wf_output_at(p, WF_OPERAND_OUT, g->first + list[k]), (size_t)size);
    wf_group_store(how, g, out, size, f.results.value, 1, 0);
    return count;
}

void wf_reduce_group(wf_grouping *how, const wf_group *g, wf_range range, const uint8_t *alone)
{
    const wf_problem *p = how->call->problem;
    int list[WF_MAX_LANES];
    if (p->entries) {
        wf_summarize_group(how, g, range, alone);
        return;
    }
    const int count = finish(how, g, range, alone, list);
    if (count && wf_is_summed(&p->recipe) && !alone && !wf_is_fast(p) &&
        p->kind != WF_KIND_ESTIMATES && !(p->features & WF_HAS_PIECES)) {
        wf_reduce_exactly(how->call, g->first, list, count);
        return;
    }
    for (int k = 0; k < count; k++)
        wf_reduce_one(how->call, g->first + list[k]);
}

void wf_reduce_lanes(wf_grouping *how, const wf_group *g)
{
    wf_reduce_group(how, g, wf_range_of(how->call->problem, g->first), NULL);
}
