/* The steps of a scatter that go through its cells. */
#include "backends/cpu/call.h"
#include "backends/cpu/team.h"
#include "core/problem/cell_steps.h"
#include "core/problem/layout.h"

enum { COST_OF_A_CELL = 16 /* against an element of a plain sum */, LEAST_LANES = 4 };

/* Counts are given to the lanes by how far they fall short of this. */
#define MOST_ROUNDED_TERMS (INT64_C(1) << (WF_FRACTION_BITS - 1))

/* WF_STEP_FINISH or WF_STEP_READ_OUT. Returns false if it leaves the output undecided. */
static bool finish_alone(const wf_problem *p, int64_t output)
{
    if (p->scatter.step == WF_STEP_FINISH)
        return wf_finish_cell(p, output);
    if (!wf_read_out(p, output)) {
        wf_accumulator acc = {{0}};
        uint32_t room[WF_SUM_ROOM];
        wf_read_out_exactly(p, output, &acc, room);
    }
    return true;
}

/* A tally that has marks, or any count too great, makes the ball void. */
static void set_lane(wf_states *s, int which, int lane, wf_ball b, uint64_t tally)
{
    const bool plain = tally <= MOST_ROUNDED_TERMS;
    s->balls[which].high[lane] = plain ? b.high : wf_nan();
    s->balls[which].low[lane] = b.low;
    s->balls[which].error[lane] = b.error;
    s->dropped[lane] = plain ? MOST_ROUNDED_TERMS - (int64_t)tally : 0;
}

static void load_lanes(const wf_problem *p, int64_t first, int lanes, wf_states *s)
{
    const wf_sums_cells *sums = &p->scatter.sums;
    const int64_t step = p->dim[p->reduced].stride[WF_OPERAND_CELLS];
    const char *at = wf_cell_of(p, first);
    const bool running = p->scatter.step == WF_STEP_READ_OUT;
    const int balls = p->recipe.state == WF_STATE_MOMENTS ? 2 : 1;
    s->rows = MOST_ROUNDED_TERMS;
    s->filtered = true;
    for (int lane = 0; running && lane < lanes; lane++) {
        const size_t i = wf_running_index(p, at + lane * step);
        set_lane(s, 0, lane, wf_running_ball(sums, i),
                 sums->limbs[i] ? UINT64_MAX : sums->tally[i]);
    }
    for (int k = 0; !running && k < balls; k++)
        for (int lane = 0; lane < lanes; lane++) {
            const wf_cell *cell = (const wf_cell *)(at + lane * step);
            set_lane(s, k, lane, cell[k].ball, cell->tally);
        }
    for (int lane = 0; p->initial != WF_INITIAL_NONE && lane < lanes; lane++) {
        wf_ball b = wf_ball_at(s->balls, lane);
        wf_ball_add(
            &b, wf_load_float(wf_initial_of(p, WF_OPERAND_OUT, first + lane), p->recipe.out_type));
        set_lane(s, 0, lane, b, (uint64_t)(MOST_ROUNDED_TERMS - s->dropped[lane]));
    }
    for (int lane = lanes; lane % (WF_WIDEST_VECTOR / sizeof(double)); lane++)
        for (int k = 0; k < balls; k++)
            set_lane(s, k, lane, (wf_ball){0}, 0);
}

/* Rounds neighbours along the first kept dimension. Returns how many it leaves undecided. */
static uint64_t finish_lanes(const wf_cpu_call *call, int64_t first, int lanes)
{
    const wf_problem *p = call->problem;
    const int64_t step = p->dim[p->reduced].stride[WF_OPERAND_OUT];
    const int size = wf_size_of(p->recipe.out_type);
    char *out = wf_output_at(p, WF_OPERAND_OUT, first);
    uint64_t undecided = 0;
    wf_states states;
    wf_results results;
    load_lanes(p, first, lanes, &states);
    if (!call->kernels->round_sums(&p->recipe, &states, lanes, 0, &results) && step == size) {
        memcpy(out, results.value, (size_t)lanes * (size_t)size);
        return 0;
    }
    for (int lane = 0; lane < lanes; lane++)
        if (results.undecided[lane] || !wf_is_finite(states.balls->high[lane]))
            undecided += !finish_alone(p, first + lane);
        else if (size == sizeof(float))
            memcpy(out + lane * step, results.value + lane * size, sizeof(float));
        else
            memcpy(out + lane * step, results.value + lane * size, sizeof(double));
    return undecided;
}

static void finish(const wf_cpu_call *call, wf_range outputs)
{
    const wf_problem *p = call->problem;
    const int64_t run = p->rank > p->reduced ? p->dim[p->reduced].extent : 1;
    const bool in_lanes =
        p->kind == WF_KIND_REDUCTION && wf_rounds_sums_in_lanes(&p->recipe) && run >= LEAST_LANES;
    uint64_t undecided = 0;
    for (int64_t output = outputs.begin, count; output < outputs.end; output += count) {
        count =
            in_lanes ? wf_imin(wf_imin(outputs.end - output, run - output % run), WF_MAX_LANES) : 1;
        undecided += in_lanes ? finish_lanes(call, output, (int)count) : !finish_alone(p, output);
    }
    if (undecided)
        __atomic_fetch_add(&p->scatter.table->undecided, undecided, __ATOMIC_RELAXED);
}

static void place(const wf_problem *p, wf_range outputs)
{
    wf_table *table = p->scatter.table;
    const bool surveyed = wf_needs_survey(p, table->undecided);
    for (int64_t output = outputs.begin; output < outputs.end; output++) {
        wf_cell *cell = wf_cell_of(p, output);
        if (!(cell->tally & WF_UNDECIDED))
            continue;
        const int64_t words = wf_measure_cell(p, cell, surveyed);
        wf_place_cell(p, cell, (int64_t)table->placed_words, words);
        table->placed_words += (uint64_t)words;
    }
}

static void round_windows(const wf_problem *p, wf_range outputs)
{
    wf_accumulator acc[WF_MOST_SUMS];
    uint32_t room[WF_WIDE_ROOM];
    for (int64_t output = outputs.begin; output < outputs.end; output++) {
        const int64_t start = wf_place_in_round(p, wf_cell_of(p, output), p->scatter.turn);
        if (start < 0)
            continue;
        memset(acc, 0, (size_t)wf_partial_bytes(&p->recipe));
        wf_round_cell(p, output, start, acc, room);
    }
}

static void take_cells(void *shared, wf_member me)
{
    const wf_cpu_call *call = shared;
    const wf_problem *p = call->problem;
    const wf_range mine = wf_team_range(me, (wf_range){0, p->outputs}, 1);
    if (p->scatter.step == WF_STEP_PLACE)
        place(p, mine);
    else if (p->scatter.step == WF_STEP_ROUND)
        round_windows(p, mine);
    else
        finish(call, mine);
}

wf_status wf_cpu_take_cells(wf_cpu_call *call)
{
    const wf_problem *p = call->problem;
    const wf_sums_cells *sums = &p->scatter.sums;
    const int64_t cost = p->scatter.step == WF_STEP_PLACE ? 0 : p->outputs * COST_OF_A_CELL;
    if (p->scatter.step == WF_STEP_READ_OUT)
        WF_TRY(wf_fault_status(wf_loss_of(sums, sums->head->lost)));
    wf_team_run(call->state, wf_team_size(call->state, cost), take_cells, call);
    return WF_OK;
}

static void clear_share(void *shared, wf_member me)
{
    const wf_span *whole = shared;
    const wf_range mine = wf_team_range(me, (wf_range){0, whole->bytes}, WF_WIDEST_VECTOR);
    memset(whole->begin + mine.begin, 0, (size_t)(mine.end - mine.begin));
}

void wf_cpu_clear(wf_backend_state *state, void *memory, size_t bytes)
{
    wf_span whole = {memory, .bytes = (int64_t)bytes};
    wf_team_run(state, wf_team_size(state, whole.bytes / (int64_t)sizeof(double)), clear_share,
                &whole);
}
