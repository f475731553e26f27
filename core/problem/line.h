/* The lines of a scan: where each lies, what starts it and what it leaves behind.
 *
 * On a CPU, lines (or segments) are laid end to end and cut into equal partitions, one for each
 * thread. A first pass finds what each partition adds to the line that runs out of it, a short scan
 * of those gives every partition its carry, and a second pass writes the prefixes. A line's total
 * may be its initial value, so the partition where it ends must not close it until the partition
 * where it starts has opened it.
 *
 * Scans other than floating-point sums carry one word: an integer, or the key of an extreme. */
#ifndef WF_CORE_PROBLEM_LINE_H
#define WF_CORE_PROBLEM_LINE_H

#include "core/exact/prefix.h"
#include "core/problem/emit.h"
#include "core/problem/features.h"
#include "core/problem/partition.h"

WF_INLINE bool wf_scans_in_place(const wf_problem *p)
{
    return p->base[WF_OPERAND_X] == p->base[WF_OPERAND_OUT];
}

/* Whether elements or results are of a kind that the backends' kernels lack. Those take one compute
 * type, and give that or widen a sum. */
WF_INLINE bool wf_scan_converts(const wf_problem *p)
{
    const wf_recipe *r = &p->recipe;
    const bool widens_sum = r->state != WF_STATE_EXTREME && wf_size_of(r->out_type) == 8;
    return p->features & (WF_HAS_CONVERSION | WF_HAS_COMPONENTS) ||
           (r->out_type != r->type && !widens_sum);
}

/* The word that changes nothing. */
WF_INLINE uint64_t wf_line_identity(const wf_recipe *r)
{
    return r->state == WF_STATE_EXTREME ? wf_identity_key(r) : wf_combine_identity(r->combine);
}

WF_INLINE uint64_t wf_line_load(const void *at, wf_type type, const wf_recipe *r)
{
    return r->state == WF_STATE_EXTREME ? wf_key_at(at, type, r) : wf_load_integer(at, type);
}

WF_INLINE uint64_t wf_line_element(const void *at, const wf_recipe *r)
{
    const uint64_t word = wf_line_load(at, r->stored[WF_STORED_X], r);
    return r->skip_nan && word == WF_NAN_KEY ? wf_line_identity(r) : word;
}

WF_INLINE void wf_line_store(void *at, uint64_t word, const wf_recipe *r)
{
    if (r->state == WF_STATE_EXTREME)
        wf_store_key(at, word, r);
    else
        wf_store_integer(at, r->out_type, word);
}

WF_INLINE uint64_t wf_line_open_word(const wf_problem *p, int64_t line)
{
    const void *initial = wf_initial_of(p, WF_OPERAND_TOTAL, line);
    return initial ? wf_line_load(initial, p->recipe.out_type, &p->recipe)
                   : wf_line_identity(&p->recipe);
}

WF_INLINE void wf_line_close_word(const wf_problem *p, int64_t line, uint64_t word)
{
    if (p->write_total)
        wf_line_store(wf_output_at(p, WF_OPERAND_TOTAL, line), word, &p->recipe);
}

/* Scans a portion of words in one thread. `r` is the problem's, with constants where known. */
WF_INLINE uint64_t wf_line_scan_words(const wf_problem *p, wf_recipe r, int64_t line,
                                      wf_range range, uint64_t word)
{
    const bool exclusive = p->exclusive;
    const int64_t x_step = p->dim[0].stride[WF_OPERAND_X],
                  out_step = p->dim[0].stride[WF_OPERAND_OUT];
    const char *x = wf_output_at(p, WF_OPERAND_X, line);
    char *out = wf_output_at(p, WF_OPERAND_OUT, line);
    for (int64_t i = range.begin; i < range.end; i++) {
        const uint64_t before = word;
        word = wf_combine_words(r.combine, word, wf_line_element(x + i * x_step, &r));
        wf_line_store(out + i * out_step, exclusive ? before : word, &r);
    }
    return word;
}

WF_INLINE double wf_line_initial(const wf_problem *p, int64_t line)
{
    const void *initial = wf_initial_of(p, WF_OPERAND_TOTAL, line);
    return initial ? wf_load_float(initial, p->recipe.out_type) : 0;
}

/* Adds a line's initial value and carry to `acc`. */
WF_OUT_OF_LINE void wf_line_open_sum(const wf_problem *p, int64_t line, wf_accumulator *acc)
{
    wf_superacc_add(acc, wf_line_initial(p, line));
    if (p->bytes[WF_OPERAND_CARRY])
        wf_detail_merge(acc, (const wf_accumulator *)wf_output_at(p, WF_OPERAND_CARRY, line), 1);
}

/* `acc` holds the line's last prefix, and is used up. */
WF_OUT_OF_LINE void wf_line_close_sum(const wf_problem *p, int64_t line, wf_accumulator *acc,
                                      uint32_t *room)
{
    const wf_type type = p->recipe.out_type;
    const double initial = wf_line_initial(p, line);
    if (p->write_total)
        wf_store_float(wf_output_at(p, WF_OPERAND_TOTAL, line), type,
                       wf_superacc_round(acc, WF_FINISH_VALUE, type, room));
    if (p->bytes[WF_OPERAND_CARRY]) {
        wf_accumulator *carry = (wf_accumulator *)wf_output_at(p, WF_OPERAND_CARRY, line);
        wf_superacc_remove(acc, initial);
        if (wf_detail_in_headroom(acc))
            wf_detail_carry(acc);
        if (wf_detail_in_headroom(carry))
            *carry = *acc;
    }
}

/* The features of a line that can be scanned with no accumulator. */
enum {
    WF_SHORT_SCAN_FEATURES = WF_BARE | WF_HAS_OFFSETS | WF_HAS_INITIAL | WF_HAS_TOTAL |
                             WF_HAS_EXCLUSIVE | WF_HAS_SKIP_NAN | WF_HAS_PARTS | WF_HAS_CONVERSION
};

#endif
