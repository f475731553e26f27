/* Chooses a scan's kernel and its geometry. */
#include "backends/cuda/kernels.h"
#include "core/problem/layout.h"
#include "core/problem/parts.h"

#include <stdlib.h>

enum {
    /* With this many columns, a thread for each keeps memory busier than strided tiles would. */
    COLUMNS_TO_FILL_GPU = 4096,
    CHAIN_WAVES = 128, /* of tiles, beside which the start of a further launch costs little */

    /* A thread takes several lanes that are this short, to repay the start of its block. */
    LONGEST_TINY_LANE = 4,
    TINY_LANES = 8,
    /* The lanes of columns narrower than a sector come back to it, so all their sectors must stay
     * in the L1 cache. */
    SECTOR_BYTES = 32,
    NARROW_WARPS = WF_BLOCK_WARPS / 2,

    /* Partitions read x twice, but beat strided tiles from this many columns. */
    LEAST_PARTITIONED_COLUMNS = 5,
    LEAST_PARTITION_LENGTH = 32,

    /* These are for each block that the GPU runs at once. */
    ELEMENTS_TO_PARTITION = 1 << 12, /* fewer would not repay the further launches */
    LINES_TO_LEAVE_WHOLE = 24,       /* twice that of floats, whose sums take more work a byte */
    PARTITIONS = WF_BLOCK / 2,
    BYTES_AHEAD = 6 << 10, /* which cover the latency of memory, in a small part of the cache */
    CHAIN_BYTES_AHEAD = 14 << 10,

    MOST_BATCHES_AHEAD = 8
};

static bool is_sum(const wf_problem *p)
{
    return p->recipe.state == WF_STATE_SUM;
}

static int slot_bytes(const wf_problem *p)
{
    const int least = is_sum(p) ? wf_size_of(p->recipe.type) : 4;
    return (int)wf_imax(wf_size_of(p->recipe.out_type), least);
}

static wf_variant variant_of(const wf_problem *p)
{
    const bool wide = slot_bytes(p) == 8;
    if (is_sum(p))
        return wide ? WF_VARIANT_sum_scan_f64 : WF_VARIANT_sum_scan_f32;
    if (p->recipe.combine == WF_COMBINE_ADD)
        return wide ? WF_VARIANT_add_scan_8 : WF_VARIANT_add_scan_4;
    return wide ? WF_VARIANT_word_scan_8 : WF_VARIANT_word_scan_4;
}

static wf_kernel_kind lanes_kind(const wf_problem *p)
{
    return wf_scan_converts(p) ? WF_KERNEL_converting : WF_KERNEL_lanes;
}

/* Where the two parts of a complex scan must be told apart, they alternate from row to row. They
 * count as lying side by side, so the number of chains is even, and each has one part. */
static bool parts_alternate(const wf_problem *p)
{
    const wf_dim *dim = &p->dim[wf_scan_row_dim(p)];
    return wf_scan_row_dim(p) < p->rank && dim->stride[WF_INDEX_STRIDE] && dim->extent > 1;
}

static bool is_across(const wf_problem *p, int d)
{
    return d < p->rank && p->dim[d].stride[WF_OPERAND_X] < llabs(p->dim[0].stride[WF_OPERAND_X]);
}

/* How many rows lie side by side, if any do. */
static int64_t count_columns(const wf_problem *p)
{
    const int d = wf_scan_row_dim(p);
    return p->dim[d].extent *
           (parts_alternate(p) && is_across(p, d + 1) ? p->dim[d + 1].extent : 1);
}

/* Whether neighbouring rows lie closer together in x than neighbouring positions do. */
static bool lie_side_by_side(const wf_problem *p, int64_t rows)
{
    return rows > 1 && (parts_alternate(p) || is_across(p, wf_scan_row_dim(p)));
}

static bool lie_end_to_end(const wf_problem *p, int64_t rows)
{
    const int64_t *along = p->dim[0].stride, *across = p->dim[wf_scan_row_dim(p)].stride;
    return rows == 1 || (p->rank == wf_scan_row_dim(p) + 1 &&
                         across[WF_OPERAND_X] == p->length * along[WF_OPERAND_X] &&
                         across[WF_OPERAND_OUT] == p->length * along[WF_OPERAND_OUT]);
}

/* The longest line that a thread would finish before chains of tiles had finished them all. */
static int64_t longest_for_lanes(const wf_problem *p, const wf_scan_geometry *g)
{
    if (p->length <= WF_LONGEST_SHORT_ROW && (!p->length || !g->linear || wf_scan_closes_lines(p)))
        return p->length;
    return lie_side_by_side(p, g->rows) ? g->rows * p->length / COLUMNS_TO_FILL_GPU : 0;
}

static int record_words(const wf_launch *l)
{
    return is_sum(&l->problem) ? WF_RECORD_WORDS(l->scan.limbs) : 0;
}

static int64_t average_length(const wf_problem *p)
{
    return p->offsets ? p->length / p->dim[1].extent : p->length;
}

static int most_warps(const wf_launch *l)
{
    const wf_problem *p = &l->problem;
    const bool narrow =
        lie_side_by_side(p, l->scan.rows) &&
        count_columns(p) * p->bytes[WF_OPERAND_X] / p->recipe.components < SECTOR_BYTES;
    return narrow ? NARROW_WARPS : WF_BLOCK_WARPS;
}

/* For a kernel with a thread for each of `lanes`. */
static wf_status run_lanes(const wf_cuda_stream *stream, wf_launch *l, wf_kernel_kind kind,
                           int64_t lanes)
{
    const wf_problem *p = &l->problem;
    wf_scan_geometry *g = &l->scan;
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, kind, variant_of(p), &kernel));
    const int64_t resident = kernel.resident;
    /* Few lanes are spread over all the multiprocessors, a warp at a time, and must prefetch. */
    const int64_t warps = wf_imin(wf_ceil_div(lanes, resident * WF_WARP), most_warps(l));
    const int64_t batches = resident * BYTES_AHEAD / WF_LANE_BATCH_BYTES / lanes;
    g->lanes = lanes;
    g->lanes_per_block = (int)warps * WF_WARP;
    g->ahead = (int)wf_imin(batches, MOST_BATCHES_AHEAD) * WF_LANE_BATCH_BYTES / slot_bytes(p);
    int64_t blocks = wf_ceil_div(lanes, g->lanes_per_block);
    if (average_length(p) <= LONGEST_TINY_LANE)
        blocks = wf_imin(blocks, wf_imax(blocks / TINY_LANES, resident));
    return wf_kernel_launch(stream, kernel, wf_imin(blocks, INT32_MAX), l);
}

/* Into how many each line should be cut, where the GPU runs `resident` blocks at once. */
static int64_t count_partitions(const wf_problem *p, int64_t resident)
{
    const int64_t lines = p->outputs;
    const int factor = is_sum(p) && slot_bytes(p) == 4 ? 2 : 1;
    if (p->offsets || wf_scan_opens_each_line(p) || !lie_side_by_side(p, lines) ||
        count_columns(p) < LEAST_PARTITIONED_COLUMNS ||
        lines >= resident * LINES_TO_LEAVE_WHOLE * factor ||
        lines * p->length < resident * ELEMENTS_TO_PARTITION)
        return 1;
    const int room = WF_SCAN_SCRATCH_WORDS / WF_STATE_WORDS(is_sum(p), slot_bytes(p));
    return wf_imin(wf_imin(resident * PARTITIONS, room) / lines,
                   p->length / LEAST_PARTITION_LENGTH);
}

/* It takes a copy of the launch, which another way may start from. */
static wf_status run_partitions(const wf_cuda_stream *stream, wf_launch l, int64_t partitions)
{
    const int64_t lines = l.problem.outputs, length = l.problem.length;
    wf_scan_geometry *g = &l.scan;
    g->partition_length = wf_ceil_div(length, partitions);
    g->partitions = (int)wf_ceil_div(length, g->partition_length);
    g->turn = WF_SCAN_UNLESS_DECLINED;
    /* Nothing needs the total of a line's last partition. */
    const int totals = g->partitions - 1;
    g->run = (int)wf_ceil_div(totals, WF_BLOCK);
    const int64_t lines_per_block = WF_BLOCK / wf_ceil_div(totals, g->run);
    WF_TRY(run_lanes(stream, &l, WF_KERNEL_upsweep, totals * lines));
    WF_TRY(wf_kernel_run(stream, WF_KERNEL_carry, variant_of(&l.problem),
                         wf_ceil_div(lines, lines_per_block), &l));
    return run_lanes(stream, &l, lanes_kind(&l.problem), g->partitions * lines);
}

/* The limbs hold any sum of fewer than 2^63 numbers of the slots' type, or with a carry, any. */
static void choose_limbs(wf_scan_geometry *g, const wf_problem *p)
{
    const wf_detail_format f = wf_format_of(slot_bytes(p) == 4 ? WF_F32 : WF_F64);
    g->first_limb = 0;
    g->limbs = WF_SCAN_LIMBS;
    if (!p->bytes[WF_OPERAND_CARRY]) {
        g->first_limb = (f.least - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS;
        g->limbs = (f.limit + 64 - WF_ACC_LOW_EXPONENT) / WF_ACC_LIMB_BITS + 1 - g->first_limb;
    }
}

static wf_status zero(const wf_cuda_stream *stream, uint64_t *first, int words)
{
    return WF_CU(MemsetD8Async, (CUdeviceptr)first, 0, (size_t)words * sizeof *first,
                 stream->handle);
}

/* Shares out scratch memory, and returns the number of tiles that it then has room for. */
static int lay_out_links(wf_launch *l, int link_words)
{
    enum { PERIOD = WF_STEPS_BETWEEN_CHECKPOINTS };
    _Static_assert(PERIOD % WF_WARP == 0, "links come a warp's worth at a time");
    wf_scan_geometry *g = &l->scan;
    const int range_words = l->problem.offsets ? sizeof(wf_range) / sizeof(uint64_t) : 0;
    const int each = link_words + record_words(l) + range_words;
    const int periods = WF_SCAN_SCRATCH_WORDS / (PERIOD * each + record_words(l));
    const int links = periods * PERIOD;
    g->links = l->scratch->u.scan.word;
    g->first_zeroed = WF_HANDOVER_LINKS * link_words;
    g->records = links * link_words;
    g->first_checkpoint = links;
    g->ranges = g->records + (links + periods) * record_words(l);
    return links - WF_HANDOVER_LINKS;
}

/* A launch's links must start as zeros, if any tile will read one. */
static wf_status prepare_links(const wf_cuda_stream *stream, wf_launch *l, int64_t all_steps)
{
    wf_scan_geometry *g = &l->scan;
    const int64_t tiles = (int64_t)g->steps * g->chains;
    if (l->problem.offsets)
        return wf_kernel_run(stream, WF_KERNEL_survey, WF_VARIANT_add_scan_4,
                             wf_ceil_div(2 * tiles * WF_SEARCHING_LANES, WF_BLOCK), l);
    if (all_steps == 1)
        return WF_OK;
    if (g->chains > 1 || g->steps < all_steps || tiles > WF_MAX_TIDY_TILES)
        return zero(stream, g->links + g->first_zeroed, g->zeroed);
    g->links = l->scratch->scan_links.word;
    g->tidies = true;
    return WF_OK;
}

static wf_status run_chains(const wf_cuda_stream *stream, wf_launch *l)
{
    const wf_problem *p = &l->problem;
    wf_scan_geometry *g = &l->scan;
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, WF_KERNEL_chain, variant_of(p), &kernel));
    const int64_t resident = kernel.resident;
    const int link_words = WF_LINK_WORDS(is_sum(p), slot_bytes(p));
    const int64_t most_tiles = wf_imin(lay_out_links(l, link_words), resident * CHAIN_WAVES);
    g->chains = lie_side_by_side(p, g->rows) ? (int)wf_imin(g->rows, WF_MAX_CHAINS) : 1;
    g->tile_items = WF_SCAN_TILE_BYTES / slot_bytes(p);

    /* Offsets may leave gaps between rows, and then a tile takes only so many. */
    const int64_t rows = wf_ceil_div(g->rows, g->chains);
    const int64_t steps = wf_imax(wf_ceil_div(rows * p->length, g->tile_items),
                                  p->offsets ? wf_ceil_div(rows, WF_MAX_TILE_ROWS) : 0);
    const bool dense = p->dim[0].stride[WF_OPERAND_X] == p->bytes[WF_OPERAND_X];
    if (dense && g->linear && !p->offsets && p->bytes[WF_OPERAND_X] == slot_bytes(p) &&
        !(p->features & WF_HAS_CONVERSION) && (uintptr_t)p->base[WF_OPERAND_X] % WF_LOAD_BYTES == 0)
        g->aligned_items = rows * p->length;
    if (dense && steps > resident)
        g->ahead =
            (int)wf_ceil_div(resident * CHAIN_BYTES_AHEAD, WF_SCAN_TILE_BYTES) * g->tile_items;
    for (; g->first_step < steps; g->first_step += g->steps, g->parity ^= 1) {
        g->steps = (int)wf_imin(steps - g->first_step, most_tiles / g->chains);
        const int tiles = g->steps * g->chains;
        g->zeroed = (int)wf_ceil_div(tiles, WF_WARP) * WF_WARP * link_words;
        WF_TRY(prepare_links(stream, l, steps));
        WF_TRY(wf_kernel_launch(stream, kernel, tiles, l));
    }
    return WF_OK;
}

/* It takes a copy of the launch, and leaves one row of it for both parts. */
static wf_status share_nans(const wf_cuda_stream *stream, wf_launch l)
{
    wf_problem *p = &l.problem;
    wf_kernel kernel;
    WF_TRY(wf_kernel_find(stream, WF_KERNEL_nans, WF_VARIANT_add_scan_4, &kernel));
    wf_scan_drop_parts(p);
    l.scan.rows = p->offsets ? wf_layout_slices(p) : p->outputs;
    l.scan.chains = lie_side_by_side(p, l.scan.rows) ? WF_MAX_CHAINS : 1;
    const int64_t blocks = wf_ceil_div(l.scan.rows * p->length, WF_BLOCK);
    return blocks ? wf_kernel_launch(stream, kernel, wf_imin(blocks, kernel.resident), &l) : WF_OK;
}

wf_status wf_cuda_scan(const wf_cuda_stream *stream, wf_launch *l)
{
    wf_problem *p = &l->problem;
    wf_scan_geometry *g = &l->scan;
    if (wf_scan_shares_nans(p)) {
        WF_TRY(share_nans(stream, *l));
        wf_scan_separate_parts(p);
    }
    wf_scan_put_parts_first(p);
    p->features |= wf_scan_converts(p) ? WF_HAS_CONVERSION : 0;
    if (!p->length && !wf_scan_closes_lines(p)) {
        if (!p->offsets)
            return WF_OK;
        p->outputs = p->dim[1].extent; /* one slice checks the offsets */
    }
    g->rows = p->offsets ? wf_layout_slices(p) : p->outputs;
    g->linear = !lie_side_by_side(p, g->rows) && lie_end_to_end(p, g->rows);
    if (is_sum(p))
        choose_limbs(g, p);

    wf_kernel lanes;
    WF_TRY(wf_kernel_find(stream, lanes_kind(p), variant_of(p), &lanes));
    const int64_t partitions = count_partitions(p, lanes.resident);
    if (partitions > 1) {
        WF_TRY(run_partitions(stream, *l, partitions));
        if (!is_sum(p))
            return WF_OK;
        g->turn = WF_SCAN_IF_DECLINED;
    }

    const int64_t longest = longest_for_lanes(p, g);
    if (p->length <= longest)
        return run_lanes(stream, l, lanes_kind(p), p->outputs);
    if (average_length(p) >= longest)
        return run_chains(stream, l);
    /* Only the survey can see whether one segment takes much of the axis. */
    g->longest_for_lanes = longest;
    g->turn = WF_SCAN_IF_DECLINED;
    WF_TRY(zero(stream, &l->scratch->u.scan.declined, 1));
    WF_TRY(run_chains(stream, l));
    g->turn = WF_SCAN_UNLESS_DECLINED;
    return run_lanes(stream, l, lanes_kind(p), p->outputs);
}
