/* One thread's scan of one line, or of several. */
#ifndef WF_CPU_SCANNER_H
#define WF_CPU_SCANNER_H

#include "backends/cpu/fold.h"
#include "core/problem/line.h"

enum {
    WF_LEAST_WORDS_IN_VECTORS = 32, /* to repay turning the carry into a vector and back */
    WF_BUNDLE = 16                  /* columns that advance together, sharing cache lines */
};

/* A floating-point sum uses `near` and `rest` (core/exact/prefix.h); other scans use `word`. */
typedef struct wf_scanner {
    uint64_t word;
    wf_ball near;
    wf_accumulator rest;
} wf_scanner;

static inline uint64_t wf_word_of(const wf_recipe *r, const wf_folded *folded)
{
    return r->state == WF_STATE_EXTREME ? folded->extreme.high : folded->word;
}

static inline void wf_scanner_clear(wf_scanner *s, const wf_problem *p)
{
    *s = (wf_scanner){.word = wf_line_identity(&p->recipe)};
}

/* Starts from the line's initial value and carry. */
void wf_scanner_open(wf_scanner *s, const wf_cpu_call *call, int64_t line);

/* Restores the invariant after `rest` has gained more than dust. */
void wf_scanner_rebalance(wf_scanner *s, const wf_cpu_call *call);

/* Writes the prefixes of some positions. */
void wf_scanner_advance(wf_scanner *s, wf_cpu_call *call, int64_t line, wf_range range);

/* The same for words, one at a time. */
void wf_scanner_step_words(wf_scanner *s, const wf_problem *p, int64_t line, wf_range range);

/* Advances over a tile for which the kernel has returned these undecided stretches. */
void wf_scanner_mend(wf_scanner *s, wf_cpu_call *call, const wf_scan_tile *tile,
                     uint64_t undecided);

/* Advances over a tile whose x is set, with no kernel. Its results are `out_step` bytes apart. */
void wf_scanner_step_tile(wf_scanner *s, wf_cpu_call *call, const wf_scan_tile *tile,
                          int64_t out_step);

/* Takes in some positions, and writes nothing. */
void wf_scanner_skip(wf_scanner *s, wf_cpu_call *call, int64_t line, wf_range range);

/* Has the scanners of some lines advance or skip, in step. */
void wf_step_bundle(wf_scanner *s, wf_cpu_call *call, wf_range lines, wf_range range,
                    void (*step)(wf_scanner *, wf_cpu_call *, int64_t, wf_range));

/* Takes in what another has seen. */
void wf_scanner_merge(wf_scanner *s, const wf_cpu_call *call, const wf_scanner *other);

/* Writes the line's total and carry. */
void wf_scanner_close(wf_scanner *s, const wf_problem *p, int64_t line);

void wf_copy_line(const wf_cpu_call *call, void *to, int64_t to_step, const void *from,
                  int64_t from_step, int size, int n);

/* Scans whole lines, each by itself. */
void wf_scan_lines(wf_cpu_call *call, int64_t first, int64_t end);

/* The same, for as long as they are short. Returns the first line that it has left. */
int64_t wf_scan_short_lines(wf_cpu_call *call, wf_range lines);

/* wf_scan_lines, with neighbouring segments together where they can be. */
void wf_scan_segments(wf_cpu_call *call, int64_t first, int64_t end);

/* The first pass of core/problem/parts.h. */
void wf_cpu_share_nans(wf_backend_state *state, const wf_problem *p);

#endif
