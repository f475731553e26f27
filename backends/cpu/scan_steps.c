/* Scans an element at a time: short lines, strided or converted words, sums into 16 bits, and the
 * stretches of a sum that a tile's grids leave undecided.
 *
 * A sum goes by TwoSum into `near`, and what that drops is kept aside as dust. Only a prefix that
 * the ball cannot decide brings the dust into `rest`, and draws a fresh ball from there. */
#include "backends/cpu/scanner.h"

enum {
    LONGEST_SHORT_LINE = 32, /* such a line is done before a tile's grids would be chosen */
    LEAST_WORTH_PASSING = 32 /* prefixes that are decided already */
};

WF_STATIC_ASSERT((int)LONGEST_SHORT_LINE <= (int)WF_SCAN_TILE, "a line's dust must fit a stepper");

/* The prefix is the scanner's, and the dust. */
typedef struct stepper {
    wf_cpu_call *call;
    wf_scanner *s;
    bool has_rest; /* if not, `rest` stands for zero and is yet to be cleared */
    int specks;
    double dust[WF_SCAN_TILE];
} stepper;

/* At most a tile of elements. */
typedef struct run {
    const char *x;
    char *out;
    int64_t x_step, out_step, n;
} run;

static void add_to_rest(stepper *t, const double *x, int64_t n)
{
    if (n)
        t->call->kernels->exact(&t->s->rest, &(wf_terms){x, NULL, n, WF_F64, false});
}

static void sweep_up(stepper *t)
{
    if (!t->has_rest)
        wf_acc_clear(&t->s->rest);
    add_to_rest(t, t->dust, t->specks);
    t->has_rest = true;
    t->specks = 0;
}

/* Adds x exactly, and returns the prefix. */
__attribute__((noinline)) static double settle(stepper *t, double x, wf_type type)
{
    uint32_t room[WF_SUM_ROOM];
    double prefix;
    sweep_up(t);
    wf_superacc_add(&t->s->rest, x);
    wf_scanner_rebalance(t->s, t->call);
    wf_cpu_note(&t->call->took_exact_pass);
    if (wf_ball_round(t->s->near, type, &prefix))
        return prefix;
    wf_accumulator whole = t->s->rest;
    wf_prefix_gather(&whole, t->s->near);
    return wf_superacc_round(&whole, WF_FINISH_VALUE, type, room);
}

WF_SPECIALIZED double term_at(wf_type type, bool skip_nan, const run *r, int64_t i)
{
    const double x = wf_load_float(r->x + i * r->x_step, type);
    return skip_nan && isnan(x) ? 0 : x;
}

/* Once an infinity or a NaN has come, only another can change the prefixes. The finite terms then
 * matter to a carry alone. */
WF_SPECIALIZED double step_beyond_finite(wf_type type, wf_type out_type, stepper *t, const run *r,
                                         int64_t i, double sum)
{
    const wf_problem *p = t->call->problem;
    const bool exclusive = p->exclusive, skip_nan = p->recipe.skip_nan;
    const bool carries = p->bytes[WF_OPERAND_CARRY] != 0;
    int specks = t->specks;
    for (; i < r->n; i++) {
        const double x = term_at(type, skip_nan, r, i), before = sum;
        if (__builtin_expect(carries || !wf_is_finite(x), 0)) {
            t->dust[specks++] = x;
            sum += wf_is_finite(x) ? 0 : x;
        }
        wf_store_float(r->out + i * r->out_step, out_type, exclusive ? before : sum);
    }
    t->specks = specks;
    return sum;
}

WF_SPECIALIZED bool round_near(wf_ball near, wf_type type, double *prefix)
{
    if (type == WF_F64 || near.low != 0 || near.error != 0)
        return wf_ball_round(near, type, prefix);
    *prefix = near.high + 0.0;
    return true;
}

/* `held` stands for the scanner's ball. Takes the prefix before the run, which only an exclusive
 * scan needs, and returns the last. */
WF_SPECIALIZED double step_sum(wf_type type, wf_type out_type, stepper *t, wf_ball *held, run r,
                               double before)
{
    const wf_problem *p = t->call->problem;
    const bool exclusive = p->exclusive, skip_nan = p->recipe.skip_nan;
    wf_ball near = *held;
    int specks = t->specks;
    WF_ASSERT(specks + r.n <= WF_SCAN_TILE);
    for (int64_t i = 0; i < r.n; i++) {
        const double x = term_at(type, skip_nan, &r, i);
        double residual, dropped = 0, after;
        wf_ball next = {wf_two_sum(near.high, x, &residual), near.low, near.error};
        if (out_type == WF_F64 || residual != 0) {
            next.low = wf_two_sum(near.low, residual, &dropped);
            next.error += fabs(dropped);
        }
        if (__builtin_expect(round_near(next, out_type, &after), 1)) {
            if (dropped != 0)
                t->dust[specks++] = dropped;
            near = next;
        } else {
            t->s->near = near;
            t->specks = specks;
            after = settle(t, x, out_type);
            near = *held = t->s->near;
            specks = 0;
            if (wf_detail_non_finite(&t->s->rest, wf_detail_binary64())) {
                wf_store_float(r.out + i * r.out_step, out_type, exclusive ? before : after);
                return step_beyond_finite(type, out_type, t, &r, i + 1, after);
            }
        }
        wf_store_float(r.out + i * r.out_step, out_type, exclusive ? before : after);
        before = after;
    }
    *held = near;
    t->specks = specks;
    return before;
}

/* One copy serves all the types that have none of their own. */
__attribute__((noinline)) static double step_converting(wf_type type, stepper *t, wf_ball *held,
                                                        run r, double before)
{
    return step_sum(type, t->call->problem->recipe.out_type, t, held, r, before);
}

static void start_stepper(stepper *t, wf_cpu_call *call, wf_scanner *s)
{
    t->call = call;
    t->s = s;
    t->has_rest = true;
    t->specks = 0;
}

/* The scanner's prefix, if the tile needs it. */
static double prefix_before(stepper *t, const wf_scan_tile *tile)
{
    double before = 0;
    if (tile->exclusive && !wf_ball_round(t->s->near, tile->out_type, &before))
        before = settle(t, 0, tile->out_type);
    return before;
}

static void step_stretches(stepper *t, const wf_scan_tile *tile, int begin, int end)
{
    const int size = wf_size_of(tile->out_type);
    const run r = {(const char *)(tile->x + begin), (char *)tile->out + begin * size,
                   sizeof(double), size, end - begin};
    const double before = prefix_before(t, tile);
    if (tile->out_type == WF_F32)
        step_sum(WF_F64, WF_F32, t, &t->s->near, r, before);
    else
        step_sum(WF_F64, WF_F64, t, &t->s->near, r, before);
}

static int first_undecided(const wf_scan_tile *tile, uint64_t undecided)
{
    return undecided ? __builtin_ctzll(undecided) * WF_SCAN_STRETCH : tile->n;
}

void wf_scanner_mend(wf_scanner *s, wf_cpu_call *call, const wf_scan_tile *tile, uint64_t undecided)
{
    stepper t;
    start_stepper(&t, call, s);
    for (int done = 0; done < tile->n;) {
        const int begin = first_undecided(tile, undecided);
        if (begin - done >= LEAST_WORTH_PASSING) {
            add_to_rest(&t, tile->x + done, begin - done);
            done = begin;
        } else {
            int end = done;
            for (; undecided && first_undecided(tile, undecided) - end < LEAST_WORTH_PASSING;
                 undecided &= undecided - 1)
                end = first_undecided(tile, undecided) + WF_SCAN_STRETCH;
            end = tile->n - end < LEAST_WORTH_PASSING ? tile->n : end;
            step_stretches(&t, tile, done, end);
            sweep_up(&t);
            done = end;
        }
        wf_scanner_rebalance(s, call);
    }
    wf_cpu_note(&call->took_exact_pass);
}

void wf_scanner_step_tile(wf_scanner *s, wf_cpu_call *call, const wf_scan_tile *tile,
                          int64_t out_step)
{
    const run r = {(const char *)tile->x, tile->out, sizeof(double), out_step, tile->n};
    stepper t;
    start_stepper(&t, call, s);
    step_converting(WF_F64, &t, &s->near, r, prefix_before(&t, tile));
    sweep_up(&t);
    wf_scanner_rebalance(s, call);
}

WF_SPECIALIZED int64_t step_short_sums(wf_type type, wf_type out_type, bool converts,
                                       wf_cpu_call *call, wf_range lines)
{
    const wf_problem *p = call->problem;
    const int64_t *step = p->dim[0].stride;
    wf_scanner s;
    stepper t;
    t.call = call;
    t.s = &s;
    for (int64_t line = lines.begin; line < lines.end; line++) {
        const wf_range range = wf_range_of(p, line);
        if (range.end - range.begin > LONGEST_SHORT_LINE)
            return line;
        const double initial = wf_line_initial(p, line) + 0.0;
        const run r = {wf_output_at(p, WF_OPERAND_X, line) + range.begin * step[WF_OPERAND_X],
                       wf_output_at(p, WF_OPERAND_OUT, line) + range.begin * step[WF_OPERAND_OUT],
                       step[WF_OPERAND_X], step[WF_OPERAND_OUT], range.end - range.begin};
        wf_ball near = {initial, 0, 0};
        t.has_rest = false;
        t.specks = 0;
        const double total = converts ? step_converting(type, &t, &near, r, initial)
                                      : step_sum(type, out_type, &t, &near, r, initial);
        if (p->write_total)
            wf_store_float(wf_output_at(p, WF_OPERAND_TOTAL, line), out_type, total);
    }
    return lines.end;
}

/* Whole lines while they are short; or if there is a `word`, a range of the first line. Returns the
 * next line. */
WF_SPECIALIZED int64_t step_words_by(wf_recipe r, const wf_problem *p, wf_range lines,
                                     wf_range range, uint64_t *word)
{
    for (int64_t line = lines.begin; line < lines.end; line++) {
        range = word ? range : wf_range_of(p, line);
        if (!word && range.end - range.begin >= WF_LEAST_WORDS_IN_VECTORS)
            return line;
        const uint64_t first = word                            ? *word
                               : p->initial == WF_INITIAL_NONE ? wf_line_identity(&r)
                                                               : wf_line_open_word(p, line);
        const uint64_t last = wf_line_scan_words(p, r, line, range, first);
        if (word)
            *word = last;
        else
            wf_line_close_word(p, line, last);
    }
    return lines.end;
}

/* Constants take the branches out of the loop. */
WF_SPECIALIZED int64_t step_words(wf_type type, const wf_problem *p, wf_range lines, wf_range range,
                                  uint64_t *word)
{
    wf_recipe r = p->recipe;
    r.type = r.stored[WF_STORED_X] = type;
    if (r.state == WF_STATE_EXTREME || wf_is_float(type)) {
        r.state = WF_STATE_EXTREME;
        r.combine = WF_COMBINE_MAX;
        r.out_type = type;
        return step_words_by(r, p, lines, range, word);
    }
    r.state = WF_STATE_INTEGER;
    r.skip_nan = false;
    if (r.combine != WF_COMBINE_ADD || r.out_type != type)
        return step_words_by(r, p, lines, range, word);
    r.combine = WF_COMBINE_ADD;
    r.out_type = type;
    return step_words_by(r, p, lines, range, word);
}

__attribute__((flatten, noinline)) static int64_t
step_any_words(const wf_problem *p, wf_range lines, wf_range range, uint64_t *word)
{
    if (wf_scan_converts(p))
        return step_words_by(p->recipe, p, lines, range, word);
    switch (p->recipe.type) {
    case WF_F32:
        return step_words(WF_F32, p, lines, range, word);
    case WF_F64:
        return step_words(WF_F64, p, lines, range, word);
    case WF_I32:
        return step_words(WF_I32, p, lines, range, word);
    case WF_I64:
        return step_words(WF_I64, p, lines, range, word);
    case WF_U32:
        return step_words(WF_U32, p, lines, range, word);
    case WF_U64:
        return step_words(WF_U64, p, lines, range, word);
    case WF_U8:
        return step_words(WF_U8, p, lines, range, word);
    case WF_NOT_REAL:
        break;
    }
    WF_UNREACHABLE();
}

void wf_scanner_step_words(wf_scanner *s, const wf_problem *p, int64_t line, wf_range range)
{
    step_any_words(p, (wf_range){line, line + 1}, range, &s->word);
}

int64_t wf_scan_short_lines(wf_cpu_call *call, wf_range lines)
{
    const wf_problem *p = call->problem;
    if (!wf_has_only(p, WF_SHORT_SCAN_FEATURES)) /* a carry needs the whole accumulator */
        return lines.begin;
    if (p->recipe.state != WF_STATE_SUM)
        return step_any_words(p, lines, (wf_range){0, 0}, NULL);
    if (wf_scan_converts(p))
        return step_short_sums(p->recipe.stored[WF_STORED_X], p->recipe.out_type, true, call,
                               lines);
    switch (p->recipe.type) {
    case WF_F32:
        return p->recipe.out_type == WF_F32 ? step_short_sums(WF_F32, WF_F32, false, call, lines)
                                            : step_short_sums(WF_F32, WF_F64, false, call, lines);
    case WF_F64:
        return step_short_sums(WF_F64, WF_F64, false, call, lines);
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}
