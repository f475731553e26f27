#include "backends/cpu/scanner.h"
#include "core/problem/parts.h"

static bool is_sum(const wf_problem *p)
{
    return p->recipe.state == WF_STATE_SUM;
}

void wf_scanner_rebalance(wf_scanner *s, const wf_cpu_call *call)
{
    wf_prefix_gather(&s->rest, s->near);
    s->near = call->kernels->extract(&s->rest);
}

void wf_scanner_open(wf_scanner *s, const wf_cpu_call *call, int64_t line)
{
    const wf_problem *p = call->problem;
    if (!is_sum(p)) {
        s->word = wf_line_open_word(p, line);
        return;
    }
    s->near = (wf_ball){0, 0, 0};
    wf_acc_clear(&s->rest);
    if (p->initial != WF_INITIAL_NONE || p->bytes[WF_OPERAND_CARRY]) {
        wf_line_open_sum(p, line, &s->rest);
        wf_scanner_rebalance(s, call);
    }
}

void wf_scanner_skip(wf_scanner *s, wf_cpu_call *call, int64_t line, wf_range range)
{
    const wf_recipe *r = &call->problem->recipe;
    wf_folded folded;
    if (is_sum(call->problem)) {
        wf_fold_exact(call, line, range, &s->rest);
        wf_scanner_rebalance(s, call);
        return;
    }
    wf_fold(call, line, range, &folded);
    s->word = wf_combine_words(r->combine, s->word, wf_word_of(r, &folded));
}

void wf_step_bundle(wf_scanner *s, wf_cpu_call *call, wf_range lines, wf_range range,
                    void (*step)(wf_scanner *, wf_cpu_call *, int64_t, wf_range))
{
    const int64_t piece = lines.end - lines.begin > 1 ? WF_SCAN_TILE / 4 : range.end - range.begin;
    for (int64_t at = range.begin; at < range.end; at += piece)
        for (int64_t line = lines.begin; line < lines.end; line++)
            step(&s[line - lines.begin], call, line,
                 (wf_range){at, wf_imin(at + piece, range.end)});
}

void wf_scanner_merge(wf_scanner *s, const wf_cpu_call *call, const wf_scanner *other)
{
    const wf_problem *p = call->problem;
    if (!is_sum(p)) {
        s->word = wf_combine_words(p->recipe.combine, s->word, other->word);
        return;
    }
    wf_detail_merge(&s->rest, &other->rest, 1);
    wf_prefix_gather(&s->rest, other->near);
    wf_scanner_rebalance(s, call);
}

void wf_scanner_close(wf_scanner *s, const wf_problem *p, int64_t line)
{
    uint32_t room[WF_SUM_ROOM];
    if (!is_sum(p)) {
        wf_line_close_word(p, line, s->word);
    } else if (p->write_total || p->bytes[WF_OPERAND_CARRY]) {
        wf_prefix_gather(&s->rest, s->near);
        wf_line_close_sum(p, line, &s->rest, room);
    }
}

WF_SPECIALIZED int drop_nans(wf_type type, const char *from, double *to, int n)
{
    int kept = 0;
#pragma omp simd reduction(+ : kept)
    for (int i = 0; i < n; i++) {
        const double x = wf_load_float(from + i * wf_size_of(type), type);
        kept += !isnan(x);
        to[i] = isnan(x) ? 0 : x;
    }
    return kept;
}

/* Makes x the tile's source, with zeros for NaNs. Returns how many elements count. */
static int skip_nans(wf_scan_tile *tile)
{
    const char *from = tile->source;
    const wf_type type = tile->source_type;
    tile->source = tile->x;
    tile->source_type = WF_F64;
    switch (type) {
    case WF_F32:
        return drop_nans(WF_F32, from, tile->x, tile->n);
    case WF_F64:
        return drop_nans(WF_F64, from, tile->x, tile->n);
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}

/* Makes x the tile's source: the line's part of each complex element, or a NaN if the other
 * is one. */
static void pick_part(wf_scan_tile *tile, const wf_problem *p, int64_t line)
{
    const wf_type type = p->recipe.type;
    const int64_t step = p->dim[0].stride[WF_OPERAND_X], size = wf_size_of(type);
    const int64_t part = p->index_origin + wf_output_offset(p, WF_INDEX_STRIDE, line);
    const char *from = tile->source;
    for (int i = 0; i < tile->n; i++, from += step)
        tile->x[i] = isnan(wf_load_float(from + (1 - part) * size, type))
                         ? wf_nan()
                         : wf_load_float(from + part * size, type);
    tile->source = tile->x;
    tile->source_type = WF_F64;
}

/* Makes x the tile's source, from 16-bit floats. */
static void widen(wf_scan_tile *tile, const wf_cpu_call *call)
{
    call->kernels->convert(&(wf_conversion){.type = tile->source_type,
                                            .as = WF_F64,
                                            .lanes = tile->n,
                                            .rows = 1,
                                            .from = {tile->source, 0},
                                            .to = (char *)tile->x});
    tile->source = tile->x;
    tile->source_type = WF_F64;
}

void wf_copy_line(const wf_cpu_call *call, void *to, int64_t to_step, const void *from,
                  int64_t from_step, int size, int n)
{
    call->kernels->copy(
        &(wf_move){{to, to_step, 0, 0}, {(char *)from, from_step, 0, 0}, size, n, 1, 1, NULL});
}

static void advance_sum(wf_scanner *s, wf_cpu_call *call, int64_t line, wf_range range)
{
    const wf_problem *p = call->problem;
    const wf_recipe *r = &p->recipe;
    const int64_t x_step = p->dim[0].stride[WF_OPERAND_X],
                  out_step = p->dim[0].stride[WF_OPERAND_OUT];
    const wf_type type = r->stored[WF_STORED_X];
    const int x_size = wf_size_of(type), size = wf_size_of(r->out_type);
    _Alignas(64) double terms[WF_SCAN_TILE];
    _Alignas(64) char results[WF_SCAN_TILE * sizeof(double)];
    for (int64_t at = range.begin; at < range.end; at += WF_SCAN_TILE) {
        const char *x = wf_output_at(p, WF_OPERAND_X, line) + at * x_step;
        char *out = wf_output_at(p, WF_OPERAND_OUT, line) + at * out_step;
        const int n = (int)wf_imin(range.end - at, WF_SCAN_TILE);
        const bool direct = n % WF_SCAN_STRETCH == 0 && out_step == size;
        wf_scan_tile tile = {x, type, terms, n, direct ? out : results, r->out_type, p->exclusive};
        if (wf_scan_joins_parts(p)) {
            pick_part(&tile, p, line);
        } else if (x_step != x_size) {
            wf_copy_line(call, results, x_size, x, x_step, x_size, n);
            tile.source = results;
        }
        if (wf_is_half(type))
            widen(&tile, call);
        s->rest.word[WF_ACC_COUNT] += r->skip_nan ? skip_nans(&tile) : n;
        if (wf_is_half(r->out_type)) {
            tile.out = out;
            wf_scanner_step_tile(s, call, &tile, out_step);
            continue;
        }
        const uint64_t undecided = call->kernels->scan(&s->near, &s->rest, &tile);
        if (undecided)
            wf_scanner_mend(s, call, &tile, undecided);
        if (!direct)
            wf_copy_line(call, out, out_step, results, size, size, n);
    }
}

/* Returns how many positions the kernel has taken. Not inlined, for the sake of the stack. */
__attribute__((noinline)) static int64_t advance_words(wf_scanner *s, const wf_cpu_call *call,
                                                       int64_t line, wf_range range)
{
    const wf_problem *p = call->problem;
    const int64_t x_step = p->dim[0].stride[WF_OPERAND_X],
                  out_step = p->dim[0].stride[WF_OPERAND_OUT];
    const int x_size = (int)p->bytes[WF_OPERAND_X], size = (int)p->bytes[WF_OPERAND_OUT];
    const int64_t most = x_step == x_size && out_step == size ? INT64_MAX : WF_SCAN_TILE;
    _Alignas(64) char terms[WF_SCAN_TILE * sizeof(uint64_t)], results[sizeof terms];
    int64_t at = range.begin;
    for (int64_t done = most; done == most && at < range.end; at += done) {
        const char *x = wf_output_at(p, WF_OPERAND_X, line) + at * x_step;
        char *out = wf_output_at(p, WF_OPERAND_OUT, line) + at * out_step;
        const wf_words words = {x_step == x_size ? x : terms, out_step == size ? out : results,
                                wf_imin(range.end - at, most), .exclusive = p->exclusive};
        if (x_step != x_size)
            wf_copy_line(call, terms, x_size, x, x_step, x_size, (int)words.n);
        done = call->kernels->scan_words(&p->recipe, &words, &s->word);
        if (out_step != size && done)
            wf_copy_line(call, out, out_step, results, size, size, (int)done);
    }
    return at - range.begin;
}

void wf_scanner_advance(wf_scanner *s, wf_cpu_call *call, int64_t line, wf_range range)
{
    const wf_problem *p = call->problem;
    if (is_sum(p)) {
        advance_sum(s, call, line, range);
        return;
    }
    if (wf_has_only(p, WF_PLAIN_TERMS | WF_HAS_SKIP_NAN) && !wf_scan_converts(p) &&
        (wf_is_dense(p) || p->recipe.state == WF_STATE_EXTREME) &&
        range.end - range.begin >= WF_LEAST_WORDS_IN_VECTORS)
        range.begin += advance_words(s, call, line, range);
    wf_scanner_step_words(s, p, line, range);
}
