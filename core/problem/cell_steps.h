/* What the steps of a scatter that write outputs do for each one, on the host and on a GPU. */
#ifndef WF_CORE_PROBLEM_CELL_STEPS_H
#define WF_CORE_PROBLEM_CELL_STEPS_H

#include "core/problem/deposit.h"

/* The tally is added at once, whether or not the terms need a window. */
WF_DEPOSITING bool wf_deposit_cell(const wf_problem *p, int64_t output, const wf_cell *cell)
{
    const wf_sums_cells *sums = &p->scatter.sums;
    const size_t i = wf_running_index(p, wf_output_at(p, WF_OPERAND_OUT, output));
    const uint64_t tally = sums->counted ? cell->tally : cell->tally & WF_DETAIL_MARKS;
    if (tally)
        sums->tally[i] = wf_merge_tallies(sums->tally[i], tally);
    if (!wf_ball_is_exact(cell->ball))
        return sums->tally[i] & WF_DETAIL_MARKS;
    wf_running_add(sums, i, cell->ball.high, false);
    wf_running_add(sums, i, cell->ball.low, false);
    return true;
}

/* WF_STEP_FINISH. Returns false if it leaves the output undecided. */
WF_DEPOSITING bool wf_finish_cell(const wf_problem *p, int64_t output)
{
    wf_cell *cell = (wf_cell *)wf_cell_of(p, output);
    if (!wf_is_summed(&p->recipe)) {
        wf_emit_words(p, output, (const uint64_t *)cell);
        return true;
    }
    if (p->kind == WF_KIND_RUNNING ? wf_deposit_cell(p, output, cell)
        : p->recipe.state == WF_STATE_STATISTIC
            ? wf_emit_statistic_cell(p, output, cell)
            : wf_emit_cell(p, output, cell, p->recipe.state == WF_STATE_MOMENTS))
        return true;
    wf_leave_undecided(cell, wf_sums_of(&p->recipe));
    return false;
}

/* WF_STEP_ROUND, for a cell that starts at `place` in the pool. There is an empty accumulator for
 * each sum, and `room` is as for wf_emit_exact. */
WF_DEPOSITING void wf_round_cell(const wf_problem *p, int64_t output, int64_t place,
                                 wf_accumulator *acc, uint32_t *room)
{
    const wf_limbs all = {WF_ACC_FIRST_LIMB, WF_ACC_LIMBS};
    wf_gather_cell(p, (const wf_cell *)wf_cell_of(p, output), place, acc);
    if (p->kind != WF_KIND_RUNNING) {
        wf_emit_exact(p, output, acc, room);
        return;
    }
    wf_detail_carry(acc);
    wf_running_add_limbs(&p->scatter.sums,
                         wf_running_index(p, wf_output_at(p, WF_OPERAND_OUT, output)), acc, all);
}

/* Of a running sum's parts. */
WF_INLINE wf_ball wf_running_ball(const wf_sums_cells *sums, size_t i)
{
    wf_ball b = {sums->part[i], sums->part[sums->pitch + i], 0};
    for (size_t k = 2; k < WF_DETAIL_PARTS; k++)
        wf_ball_add_low(&b, sums->part[k * sums->pitch + i]);
    return b;
}

/* WF_STEP_READ_OUT. Returns false if the output takes an accumulator. */
WF_INLINE bool wf_read_out(const wf_problem *p, int64_t output)
{
    const wf_sums_cells *sums = &p->scatter.sums;
    const size_t i = wf_running_index(p, wf_cell_of(p, output));
    const wf_cell cell = {sums->tally[i], {wf_running_ball(sums, i)}};
    return (!sums->limbs[i] || cell.tally & WF_DETAIL_MARKS) &&
           wf_emit_cell(p, output, &cell, false);
}

/* The rest of that step, with an empty accumulator and WF_SUM_ROOM digits. */
WF_INLINE void wf_read_out_exactly(const wf_problem *p, int64_t output, wf_accumulator *acc,
                                   uint32_t *room)
{
    const wf_sums_cells *sums = &p->scatter.sums;
    const size_t i = wf_running_index(p, wf_cell_of(p, output));
    acc->word[WF_ACC_COUNT] = (int64_t)(sums->tally[i] & WF_DETAIL_COUNT);
    if (sums->limbs[i])
        wf_gather_limbs(acc, WF_ACC_FIRST_LIMB, sums->limbs[i]->limb, WF_ACC_LIMBS);
    WF_ROLLED
    for (int k = 0; k < WF_DETAIL_PARTS; k++)
        wf_superacc_add(acc, sums->part[k * sums->pitch + i]);
    wf_emit_rounded(p, output, acc, room, false);
}

#endif
