/* Finishes a group's outputs from its lanes. Sums that stay undecided are tried again together,
 * by another method, and then go on alone. */
#include "backends/cpu/output.h"

enum {
    /* A further pass over a group costs about as much as the exact pass for one lane in
     * this many. */
    LANES_A_RETRY = 32,
    GROUPS_BETWEEN_TRIES = 16,   /* of a rough pass that has just failed */
    MOST_DISTILLED_DOUBLES = 64, /* more, over the whole range, are quicker in the exact pass */
    /* A segment by itself costs about as much as this many elements of a tile. */
    SEGMENT_ALONE = 120
};

/* An output is pending until it has a value in `results`, or has been written. */
typedef struct finisher {
    wf_grouping *how;
    const wf_problem *p;
    const wf_group *g;
    wf_range range;
    int size;
    bool on_trial; /* the first pass was rougher than usual */
    wf_states states;
    wf_results results;
} finisher;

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

static void add_initial_values(finisher *f)
{
    const wf_problem *p = f->p;
    const int size = wf_size_of(p->recipe.out_type);
    const wf_panel row = {f->results.value, 0};
    wf_block from = {(char *)wf_initial_of(p, WF_OPERAND_OUT, f->g->first), 0, 0, 0};
    if (p->initial == WF_INITIAL_IN_PLACE)
        from = wf_group_block(p, f->g, WF_OPERAND_OUT, 0);
    memset(f->results.value, 0, sizeof f->results.value);
    wf_group_load(f->how, f->g, from, size, f->results.value);
    f->how->call->kernels->add_lanes(
        f->states.balls,
        &(wf_panels){.x = row, .ahead = {row, row}, p->recipe.out_type, f->size, 1},
        WF_ADD_CAREFULLY);
}

static bool is_tiny(const finisher *f, int lane)
{
    const wf_ball b = wf_ball_at(f->states.balls + (f->p->recipe.state == WF_STATE_MOMENTS), lane);
    return f->p->recipe.type == WF_F64 && f->p->recipe.out_type == WF_F64 &&
           f->p->initial == WF_INITIAL_NONE && wf_ball_is_tiny(b);
}

/* Subtracting c from x is exact if they differ by less than c / 2 (Sterbenz), which the sum of the
 * squares of the differences can show. */
static bool was_centred_exactly(const finisher *f, const char *centre, int lane)
{
    const wf_type type = f->p->recipe.type;
    const double c = wf_load_float(centre + lane * wf_size_of(type), type);
    const wf_ball squares = wf_ball_at(f->states.balls + 1, lane);
    return squares.high + fabs(squares.low) + squares.error < 0.125 * c * c;
}

/* Takes what a further pass over the group, or over a part of it, decides. */
static void retry(finisher *f, const wf_group *part, wf_pass pass)
{
    const int skipped = (int)(part->first - f->g->first), count = wf_group_size(part);
    int64_t *undecided = f->results.undecided + skipped;
    const wf_recipe *r = &f->p->recipe;
    const bool root = r->finish == WF_FINISH_ROOT || r->finish == WF_FINISH_DEVIATION;
    const bool linear = root || (r->state == WF_STATE_SUM && r->term == WF_TERM_VALUE);
    const int size = wf_size_of(r->out_type), lift = linear ? WF_LIFT : 2 * WF_LIFT;
    wf_results again;
    wf_fold_lanes(f->how, part, f->range, pass, &f->states);
    f->how->call->kernels->round_sums(r, &f->states, count, pass.method == WF_ADD_LIFTED ? lift : 0,
                                      &again);
    for (int k = 0; k < count; k++) {
        if (!undecided[k] || again.undecided[k] ||
            (pass.centre && !was_centred_exactly(f, pass.centre, k)))
            continue;
        undecided[k] = 0;
        wf_store_float(f->results.value + (skipped + k) * size, r->out_type,
                       wf_load_float(again.value + k * size, r->out_type));
    }
}

/* In parts so narrow that one tile holds all their rows. */
static void distil(finisher *f)
{
    const wf_staging *s = &f->how->staging;
    const int64_t most = s->capacity / (f->range.end - f->range.begin) & -s->grain;
    for (int k = 0, count; k < f->size; k += count) {
        const int64_t first = f->g->first + k, end = f->g->first + wf_imin(k + most, f->size);
        const wf_group part = f->g->start ? (wf_group){first, (int)(end - first), 1,
                                                       f->g->start + k, f->g->length + k}
                                          : wf_group_at(f->how, first, end);
        int64_t any = 0;
        count = wf_group_size(&part);
        for (int lane = k; lane < k + count; lane++)
            any |= f->results.undecided[lane];
        if (any)
            retry(f, &part, (wf_pass){WF_ADD_DISTILLED, NULL});
    }
}

static bool may_distil(const finisher *f)
{
    const wf_recipe *r = &f->p->recipe;
    const int longest = r->type == WF_F32 ? WF_MAX_ROWS : MOST_DISTILLED_DOUBLES;
    return r->state == WF_STATE_SUM && r->term == WF_TERM_VALUE && f->p->reduced == 1 &&
           f->p->initial == WF_INITIAL_NONE && f->range.end - f->range.begin <= longest;
}

/* A variance is that of the differences from any value, and near the mean they no longer cancel. */
__attribute__((noinline)) static void retry_sums(finisher *f)
{
    const wf_type type = f->p->recipe.type;
    const bool moments = f->p->recipe.state == WF_STATE_MOMENTS;
    _Alignas(WF_WIDEST_VECTOR) char centre[WF_MAX_LANES * sizeof(double)];
    int tiny = 0, others = 0;
    if (f->on_trial) {
        f->how->groups_to_wait = GROUPS_BETWEEN_TRIES;
        retry(f, f->g, (wf_pass){WF_ADD_CAREFULLY, NULL});
    }
    for (int k = 0; k < f->size; k++)
        if (f->results.undecided[k])
            *(is_tiny(f, k) ? &tiny : &others) += 1;
    const bool centres = moments && others * LANES_A_RETRY >= f->size;
    for (int k = f->size; centres && k % f->how->staging.grain; k++)
        wf_store_float(centre + k * wf_size_of(type), type, 0);
    for (int k = 0; centres && k < f->size; k++) {
        const wf_ball sum = wf_ball_at(f->states.balls, k);
        const int64_t count = wf_count_of_lane(&f->states, k);
        const double mean = count ? (sum.high + sum.low) / (double)count : 0;
        wf_store_float(centre + k * wf_size_of(type), type, mean);
    }
    if (centres)
        retry(f, f->g, (wf_pass){WF_ADD_CAREFULLY, centre});
    if (others && may_distil(f))
        distil(f);
    if (tiny * LANES_A_RETRY >= f->size)
        retry(f, f->g, (wf_pass){WF_ADD_LIFTED, NULL});
}

static bool round_sums(finisher *f)
{
    if (f->p->initial != WF_INITIAL_NONE)
        add_initial_values(f);
    unsigned met =
        f->how->call->kernels->round_sums(&f->p->recipe, &f->states, f->size, 0, &f->results);
    if (met & WF_MET_NON_FINITE && !wf_lanes_kept_in_range(f->how)) {
        for (int k = 0; k < f->size; k++)
            f->results.undecided[k] |= !wf_is_finite(f->states.balls->high[k]);
        return true;
    }
    if (met & WF_MET_UNDECIDED)
        retry_sums(f);
    return met & WF_MET_UNDECIDED;
}

/* After a rough pass, a careful one decides ties. */
static bool round_statistics(finisher *f)
{
    const wf_recipe *r = &f->p->recipe;
    const wf_cpu_kernels *kernels = f->how->call->kernels;
    for (int k = 0; f->states.inexact && k < f->size; k++)
        f->results.undecided[k] = true;
    for (bool rough = f->on_trial; !f->states.inexact; rough = false) {
        unsigned met = kernels->round_statistics(r, &f->states, f->size, true, &f->results);
        int undecided = 0;
        if (met & WF_MET_NON_FINITE && !wf_lanes_kept_in_range(f->how))
            met = kernels->round_statistics(r, &f->states, f->size, false, &f->results);
        for (int k = 0; rough && met & WF_MET_UNDECIDED && k < f->size; k++)
            undecided += f->results.undecided[k] != 0;
        if (undecided * LANES_A_RETRY < f->size)
            return met & WF_MET_UNDECIDED;
        f->how->groups_to_wait = GROUPS_BETWEEN_TRIES;
        wf_fold_lanes(f->how, f->g, f->range, (wf_pass){WF_ADD_CAREFULLY, NULL}, &f->states);
    }
    return true;
}

WF_SPECIALIZED bool list_indices(finisher *f, wf_type type)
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

WF_SPECIALIZED void list_truths(finisher *f, wf_type type)
{
    const int32_t inverts = f->p->recipe.finish == WF_FINISH_IS_ZERO, count = f->size;
    int32_t *to = (int32_t *)f->results.value;
#pragma omp simd
    for (int k = 0; k < count; k++)
        to[k] = (int32_t)wf_load_integer(f->states.word + k * wf_size_of(type), type) ^ inverts;
}

WF_SPECIALIZED void narrow_words(finisher *f, wf_type type)
{
    const uint32_t *word = (const uint32_t *)f->states.word;
    const int count = f->size;
#pragma omp simd
    for (int k = 0; k < count; k++)
        wf_store_integer(f->results.value + k * wf_size_of(type), type, word[k]);
}

/* Sets the results' values. Returns true if any is undecided, and only then says which. */
static bool round_results(finisher *f)
{
    const wf_recipe *r = &f->p->recipe;
    const wf_cpu_kernels *kernels = f->how->call->kernels;
    const wf_type held = wf_word_type(&f->how->staging.recipe);
    const int size = wf_size_of(held);
    if (wf_is_summed(r))
        return r->state == WF_STATE_STATISTIC ? round_statistics(f) : round_sums(f);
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
static void write_estimates(finisher *f, const uint8_t *alone)
{
    const wf_problem *p = f->p;
    const wf_block out = wf_group_block(p, f->g, WF_OPERAND_OUT, 0);
    const wf_states *s = &f->states;
    const bool may_lift = wf_may_lift(p);
    int64_t *pending = f->results.undecided;
    enum { TINY = 1, NOT_FINITE };
    for (int lifted = 0, tiny = 0; !lifted || (lifted == 1 && tiny); lifted++) {
        if (lifted)
            wf_fold_lanes(f->how, f->g, f->range, (wf_pass){WF_ADD_LIFTED, NULL}, &f->states);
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

static void emit_each(finisher *f, const uint8_t *alone)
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

/* Whether products may be added roughly first, and carefully only if that leaves a doubt. */
static bool tries_roughly(wf_grouping *how)
{
    const wf_problem *p = how->call->problem;
    const wf_recipe *r = &p->recipe;
    const bool usually = wf_usual_method(p) == WF_ADD_ROUGHLY;
    if (r->state == WF_STATE_STATISTIC
            ? !usually
            : r->state != WF_STATE_SUM || r->term == WF_TERM_VALUE || r->out_type != r->type ||
                  p->kind != WF_KIND_REDUCTION || p->initial != WF_INITIAL_NONE || usually)
        return false;
    const bool waits = how->groups_to_wait > 0;
    how->groups_to_wait -= waits;
    return !waits;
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
    finisher f;
    f.how = how;
    f.p = p;
    f.g = g;
    f.range = range;
    f.size = wf_group_size(g);
    const wf_block out = wf_group_block(p, g, WF_OPERAND_OUT, 0);
    if (out.lane == p->bytes[WF_OPERAND_OUT])
        ask_for_writing(out.at, g->lanes * out.lane);
    f.on_trial = tries_roughly(how);
    const wf_method otherwise =
        p->recipe.state == WF_STATE_STATISTIC ? WF_ADD_CAREFULLY : wf_usual_method(p);
    wf_fold_lanes(how, g, range, (wf_pass){f.on_trial ? WF_ADD_ROUGHLY : otherwise, NULL},
                  &f.states);
    if (rounds)
        pending = round_results(&f);
    else if (p->kind == WF_KIND_ESTIMATES && p->recipe.state == WF_STATE_SUM)
        write_estimates(&f, alone);
    else
        emit_each(&f, alone);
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

/* The length up to which segments are cheapest in lanes, which are all as long as the longest. */
static int64_t longest_in_lanes(const int64_t *start, int count)
{
    enum { LEAST_BITS = 2, CLASSES = 64 };
    int16_t count_of[CLASSES] = {0}; /* by the least power of two that holds a segment */
    int64_t best = 0, least_cost = (int64_t)count * SEGMENT_ALONE, alone = count;
    for (int k = 0; k < count; k++)
        count_of[1 + wf_top_bit((uint64_t)wf_imax(start[k + 1] - start[k], 1 << LEAST_BITS) - 1)]++;
    for (int bits = LEAST_BITS; 1 << bits <= WF_MAX_ROWS; bits++) {
        alone -= count_of[bits];
        const int64_t cost = ((int64_t)count << bits) + alone * SEGMENT_ALONE;
        if (cost < least_cost) {
            least_cost = cost;
            best = 1 << bits;
        }
    }
    return best;
}

int wf_reduce_segments(wf_grouping *how, wf_range segments)
{
    const wf_problem *p = how->call->problem;
    const int count = (int)wf_imin(segments.end - segments.begin, how->most_lanes);
    int64_t start[WF_MAX_LANES + 1], rows = 0;
    uint8_t length[WF_MAX_LANES] = {0}, alone[WF_MAX_LANES];
    bool any_alone = false;
    for (int k = 0; k <= count; k++)
        start[k] = wf_segment_start(p, segments.begin + k);
    const int64_t longest = longest_in_lanes(start, count);
    for (int k = 0; longest && k < count; k++) {
        const int64_t own = start[k + 1] - start[k];
        rows = wf_imax(rows, own <= longest ? own : 0);
    }
    if (!rows) {
        for (int k = 0; k < count; k++)
            wf_reduce_one(how->call, segments.begin + k);
        return count;
    }
    /* A lane reads all the rows, so it must not start too near the last segment's end. */
    const int64_t last_start = wf_segment_start(p, p->outputs) - rows;
    for (int k = 0; k < count; k++) {
        const int64_t own = start[k + 1] - start[k];
        any_alone |= alone[k] = own > rows || start[k] > last_start;
        length[k] = alone[k] ? 0 : (uint8_t)own;
        start[k] = wf_imin(start[k], last_start);
    }
    const wf_group g = {segments.begin, count, 1, start, length};
    wf_reduce_group(how, &g, (wf_range){0, rows}, any_alone ? alone : NULL);
    return count;
}
