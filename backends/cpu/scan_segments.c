/* Scans as many short segments at once as fit a tile. */
#include "backends/cpu/scanner.h"
#include "core/base/fpenv.h"

enum {
    LONGEST_JOINED = WF_SCAN_TILE / 2, /* a longer one repays the choice of its own grids */
    LONGEST_MEAN_OF_WIDE_WORDS = 64    /* beyond it, flags cost them more than starting each line */
};

WF_STATIC_ASSERT(WF_SCAN_TILE <= UINT16_MAX, "cuts are kept in 16 bits");
WF_STATIC_ASSERT(WF_SCAN_TILE % WF_WIDEST_VECTOR == 0, "a tile must have room for its padding");

/* Segment first + k lies from cut[k] up to cut[k + 1], counted from `begin`. */
typedef struct joined {
    int64_t first, begin;
    int count;
    uint64_t identity; /* as an element of the output */
    uint16_t cut[WF_SCAN_TILE + 1];
    uint8_t head[WF_SCAN_TILE + 1];
    _Alignas(WF_WIDEST_VECTOR) char x[WF_SCAN_TILE * sizeof(double)];
    _Alignas(WF_WIDEST_VECTOR) char prefix[(WF_SCAN_TILE + 1) * sizeof(double)];
} joined;

static bool joins_segments(const wf_problem *p)
{
    const bool wide_words = p->recipe.state != WF_STATE_SUM && wf_size_of(p->recipe.out_type) == 8;
    if (wide_words && p->length / LONGEST_MEAN_OF_WIDE_WORDS > p->outputs)
        return false;
    return p->offsets && !wf_scan_converts(p) &&
           wf_has_only(p, WF_SHORT_SCAN_FEATURES & ~WF_HAS_INITIAL);
}

WF_SPECIALIZED void join(wf_type offset_type, const wf_problem *p, int64_t end, joined *j)
{
    const int most = (int)wf_imin(end - j->first, WF_SCAN_TILE);
    const int64_t first = j->first, begin = j->begin = wf_segment_start(p, first);
    const int64_t room = wf_imin(p->length - begin, WF_SCAN_TILE);
    const void *offsets = p->offsets;
    int64_t filled = 0;
    int count = 0;
    memset(j->head, 0, sizeof j->head);
    for (j->cut[0] = 0; count < most; j->cut[++count] = (uint16_t)filled) {
        const int64_t next = wf_load_offset(offsets, offset_type, first + count + 1);
        if (next < begin + filled || next - begin > wf_imin(room, filled + LONGEST_JOINED))
            break;
        j->head[filled] = 1;
        filled = next - begin;
    }
    j->count = count;
}

/* Writes the totals of some of the segments, and moves their prefixes on if they are exclusive. */
WF_SPECIALIZED void close_segments(int size, const wf_problem *p, joined *j, int from, int to)
{
    for (int k = from; p->write_total && k < to; k++)
        memcpy(wf_output_at(p, WF_OPERAND_TOTAL, j->first + k),
               j->cut[k] < j->cut[k + 1] ? j->prefix + (j->cut[k + 1] - 1) * size
                                         : (const char *)&j->identity,
               (size_t)size);
    if (!p->exclusive || j->cut[from] == j->cut[to])
        return;
    char *first = j->prefix + j->cut[from] * size;
    memmove(first + size, first, (size_t)(j->cut[to] - j->cut[from] - 1) * (size_t)size);
    for (int k = from; k < to && j->cut[k] < j->cut[to]; k++)
        memcpy(j->prefix + j->cut[k] * size, &j->identity, (size_t)size);
}

static void store_segments(const wf_cpu_call *call, joined *j, int from, int to)
{
    const wf_problem *p = call->problem;
    const int size = wf_size_of(p->recipe.out_type);
    const int64_t step = p->dim[0].stride[WF_OPERAND_OUT];
    if (size == sizeof(float))
        close_segments(sizeof(float), p, j, from, to);
    else if (size == sizeof(double))
        close_segments(sizeof(double), p, j, from, to);
    else
        close_segments(size, p, j, from, to);
    if (j->cut[from] < j->cut[to])
        wf_copy_line(call, p->base[WF_OPERAND_OUT] + (j->begin + j->cut[from]) * step, step,
                     j->prefix + j->cut[from] * size, size, size, j->cut[to] - j->cut[from]);
}

static bool is_undecided(const joined *j, int k, uint64_t stretches)
{
    const int begin = j->cut[k], end = j->cut[k + 1];
    return begin < end && (stretches & UINT64_MAX >> (63 - (end - 1) / WF_SCAN_STRETCH)) >>
                              begin / WF_SCAN_STRETCH;
}

/* Returns a bit for each stretch that has an undecided prefix. */
static uint64_t scan_tile(const wf_cpu_call *call, joined *j, int n)
{
    const wf_recipe *r = &call->problem->recipe;
    if (r->state != WF_STATE_SUM) {
        call->kernels->scan_words(r, &(wf_words){j->x, j->prefix, n, .head = j->head},
                                  &(uint64_t){wf_line_identity(r)});
        return 0;
    }
    wf_fpenv_forget_overflow();
    const uint64_t undecided = call->kernels->scan_segments(
        &(wf_segment_tile){j->x, j->head, j->prefix, r->type, r->out_type, n, r->skip_nan});
    return r->type == WF_F64 && wf_fpenv_may_have_overflowed() ? UINT64_MAX : undecided;
}

static void scan_joined(wf_cpu_call *call, joined *j)
{
    const wf_problem *p = call->problem;
    const int size = wf_size_of(p->recipe.type), n = j->cut[j->count];
    const int64_t step = p->dim[0].stride[WF_OPERAND_X];
    if (n)
        wf_copy_line(call, j->x, size, p->base[WF_OPERAND_X] + j->begin * step, step, size, n);
    memset(j->x + n * size, 0, (size_t)(-n & (WF_WIDEST_VECTOR - 1)) * (size_t)size);
    const uint64_t undecided = scan_tile(call, j, n);
    int done = 0;
    for (int k = 0; undecided && k < j->count; k++)
        if (is_undecided(j, k, undecided)) {
            store_segments(call, j, done, k);
            wf_scan_lines(call, j->first + k, j->first + k + 1);
            done = k + 1;
        }
    store_segments(call, j, done, j->count);
}

/* Not inlined, for the sake of the stack. */
__attribute__((noinline)) static void scan_in_tiles(wf_cpu_call *call, int64_t first, int64_t end)
{
    const wf_problem *p = call->problem;
    joined j;
    j.identity = 0;
    if (p->recipe.state != WF_STATE_SUM)
        wf_line_store(&j.identity, wf_line_identity(&p->recipe), &p->recipe);
    for (j.first = first; j.first < end; j.first += wf_imax(j.count, 1)) {
        if (p->offset_type == WF_I64)
            join(WF_I64, p, end, &j);
        else
            join(p->offset_type, p, end, &j);
        if (j.count)
            scan_joined(call, &j);
        else
            wf_scan_lines(call, j.first, j.first + 1);
    }
}

void wf_scan_segments(wf_cpu_call *call, int64_t first, int64_t end)
{
    if (joins_segments(call->problem))
        scan_in_tiles(call, first, end);
    else
        wf_scan_lines(call, first, end);
}
