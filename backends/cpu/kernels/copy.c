/* Copies between panels and arrays of any strides. */
#include "backends/cpu/kernels/entries.h"
#include "backends/cpu/kernels/shuffles.h"

enum { PIECE_OF_VECTOR = 16, PIECES = WF_VECTOR_BYTES / PIECE_OF_VECTOR };

WF_STATIC_ASSERT((int)PIECE_OF_VECTOR <= (int)WF_ROWS_TO_SPARE, "a square would be read too far");

/* Runs of at least `step` bytes. The last move of each overlaps the one before. */
WF_SPECIALIZED void copy_runs_by(int step, const wf_move *c)
{
    const int64_t last = (int64_t)c->lanes * c->size - step;
    for (int m = 0; m < c->runs; m++) {
        const char *from = c->from.at + m * c->from.run;
        char *to = c->to.at + m * c->to.run;
        for (int i = 0; i < c->rows; i++, from += c->from.row, to += c->to.row) {
            v_prefetch_far(from, WF_FAR_BYTES);
            memcpy(to, from, (size_t)step);
            for (int64_t at = step; step == WF_VECTOR_BYTES && at < last; at += step) {
                v_prefetch_far(from, WF_FAR_BYTES + at);
                v_store(to + at, (vf64)v_load(from + at));
            }
            if (last)
                memcpy(to + last, from + last, (size_t)step);
        }
    }
}

__attribute__((noinline)) static void copy_runs(const wf_move *copy)
{
    const wf_move c = *copy; /* which no store can alias */
    const int bytes = c.lanes * c.size;
    if (bytes >= WF_VECTOR_BYTES)
        copy_runs_by(WF_VECTOR_BYTES, &c);
    else if (bytes >= 32)
        copy_runs_by(32, &c);
    else if (bytes >= 16)
        copy_runs_by(16, &c);
    else if (bytes >= 8)
        copy_runs_by(8, &c);
    else if (bytes >= 4)
        copy_runs_by(4, &c);
    else if (bytes >= 2)
        copy_runs_by(2, &c);
    else if (bytes)
        copy_runs_by(1, &c);
}

/* Transposes the square that each piece of these vectors holds, by perfect shuffles. */
WF_SPECIALIZED void transpose_squares(int size, vi64 *v)
{
    const int side = PIECE_OF_VECTOR / size;
    WF_UNROLLED
    for (int stage = 0; stage < 4; stage++) {
        vi64 mixed[PIECE_OF_VECTOR];
        if (1 << stage >= side)
            break;
        WF_UNROLLED
        for (int k = 0; k < side; k++)
            mixed[k] = v_interleave(size, v[k / 2], v[(k + side) / 2], k % 2);
        WF_UNROLLED
        for (int k = 0; k < side; k++)
            v[k] = mixed[k];
    }
}

/* Between a panel and an array in which each lane is contiguous. The last square in either
 * direction overlaps the one before. Lanes that are shorter than a square are read on beyond their
 * ends. */
WF_SPECIALIZED void transpose(int size, bool to_panel, bool ragged, wf_block panel, wf_block array,
                              const wf_move *c)
{
    const int side = PIECE_OF_VECTOR / size, width = side * PIECES;
    const bool sparse = !ragged && array.lane > wf_imax(2 * c->rows * size, WF_LINE_BYTES);
    for (int next = 0; next < c->lanes; next += width) {
        const int lane = (int)wf_imin(next, c->lanes - width);
        const wf_lines line = {array.at + (ragged ? 0 : lane * array.lane),
                               ragged ? size : array.lane, ragged ? c->start + lane : NULL, ragged};
        /* Where lines lie far apart, nothing else foresees the next panel's. */
        for (int k = 0; sparse && k < width; k++)
            for (int at = 0; at < c->rows * size + WF_LINE_BYTES; at += WF_LINE_BYTES)
                v_prefetch_far(line.at,
                               (k + c->lanes) * array.lane + wf_imin(at, c->rows * size - 1));
        for (int next_row = 0; next_row < c->rows; next_row += side) {
            const int64_t i = wf_imax(wf_imin(next_row, c->rows - side), 0);
            char *row = panel.at + i * panel.row + lane * size;
            vi64 v[PIECE_OF_VECTOR];
            WF_UNROLLED
            for (int k = 0; k < side; k++)
                v[k] =
                    to_panel ? v_load_pieces(line, k, side, i * size) : v_load(row + k * panel.row);
            transpose_squares(size, v);
            WF_UNROLLED
            for (int k = 0; k < side; k++)
                if (to_panel && (side <= 2 || k < c->rows))
                    v_store(row + k * panel.row, (vf64)v[k]);
                else if (!to_panel)
                    v_store_pieces(line, k, side, i * size, v[k]);
        }
    }
}

/* Lanes that are `loads` elements apart are picked out of as many vectors. The last of those ends
 * with the last lane, so nothing is read beyond the elements and the gaps between them. */
WF_SPECIALIZED void pick(int size, int loads, wf_block to, wf_block from, const wf_move *c)
{
    enum { WORDS = WF_VECTOR_BYTES / 4, MOST_LOADS = WORDS / 2 };
    const int width = WF_VECTOR_BYTES / size, words = size / 4;
    const int last = ((width - 1) * loads + 1 - width) * size;
    vi32 word = {0}, index[MOST_LOADS];
    vi64 takes[MOST_LOADS];
    for (int k = 0; k < WORDS; k++)
        word[k] = k / words * words * loads + k % words;
    for (int j = 1; j < loads; j++) {
        index[j] = word - (j == loads - 1 ? last / 4 : j * WORDS);
        takes[j] = (vi64)(index[j] >= 0);
    }
    for (int next = 0; next < c->lanes; next += width) {
        const int64_t lane = wf_imin(next, c->lanes - width);
        for (int i = 0; i < c->rows; i++) {
            const char *at = from.at + i * from.row + lane * from.lane;
            vi64 v = v_permute(v_load(at), word);
            v_prefetch_far(at, WF_FAR_BYTES);
            for (int j = 1; j < loads; j++) {
                const char *next_load = at + (j == loads - 1 ? last : j * WF_VECTOR_BYTES);
                v_prefetch_far(next_load, WF_FAR_BYTES);
                v = v_select(takes[j], v_permute(v_load(next_load), index[j]), v);
            }
            v_store(to.at + i * to.row + lane * size, (vf64)v);
        }
    }
}

WF_SPECIALIZED void copy_singly(int size, wf_block to, wf_block from, const wf_move *c)
{
    const int width = WF_VECTOR_BYTES / size;
    for (int i = 0; i < c->rows; i++, from.at += from.row, to.at += to.row) {
        int64_t k = 0;
        if (c->start) {
            for (; k < c->lanes; k++)
                memcpy(to.at + k * to.lane, from.at + c->start[k] * from.row, (size_t)size);
        } else if (!from.lane && to.lane == size && size <= 8 && size != 2) {
            const wf_type bits = size == 1 ? WF_U8 : size == 4 ? WF_U32 : WF_U64;
            uint64_t one;
            memcpy(&one, from.at, (size_t)wf_size_of(bits));
            for (; k + width <= c->lanes; k += width)
                v_store(to.at + k * size, (vf64)v_splat_bits(size, wf_load_integer(&one, bits)));
        }
        _Pragma("GCC unroll 4") for (; k < c->lanes; k++)
            memcpy(to.at + k * to.lane, from.at + k * from.lane, (size_t)size);
    }
}

/* The last lanes are `spared`, and go singly. */
WF_SPECIALIZED void transpose_to_panel(int size, int spared, wf_block to, wf_block from, wf_move c)
{
    c.lanes -= spared;
    transpose(size, true, false, to, from, &c);
    for (int k = c.lanes; k < c.lanes + spared; k++)
        for (int i = 0; i < c.rows; i++)
            memcpy(to.at + i * to.row + k * size, from.at + k * from.lane + i * size, (size_t)size);
}

WF_SPECIALIZED void copy_strided(int size, const wf_move *copy)
{
    const wf_move c = *copy;
    const int width = WF_VECTOR_BYTES / size;
    const int64_t apart = c.from.lane / size;
    const bool whole = c.rows >= PIECE_OF_VECTOR / size, squares = c.lanes >= width && whole;
    /* Reading on from the last lanes would go beyond the elements and the gaps between them. */
    const int spared = whole || c.start || apart < 1
                           ? 0
                           : (int)wf_ceil_div(PIECE_OF_VECTOR - c.rows * size, c.from.lane);
    const bool reads_squares =
        c.to.lane == size && c.from.row == size && c.lanes - spared >= width &&
        (whole ||
         (size < 8 && c.rows > 1 && (c.start || (spared && c.from.lane <= WF_LINE_BYTES))));
    const bool close = apart >= 2 && apart < width && apart <= WF_VECTOR_BYTES / 8 &&
                       c.from.lane % size == 0 && WF_CAN_PERMUTE && size >= 4 &&
                       c.to.lane == size && c.lanes >= width && !c.start;
    wf_block to = c.to, from = c.from;
    for (int m = 0; m < c.runs; m++, to.at += to.run, from.at += from.run) {
        if (close && apart == 2)
            pick(size, 2, to, from, &c);
        else if (close && apart == 3)
            pick(size, 3, to, from, &c);
        else if (reads_squares && c.start)
            transpose(size, true, true, to, from, &c);
        else if (reads_squares)
            transpose_to_panel(size, spared, to, from, c);
        else if (squares && from.lane == size && to.row == size && !c.start && size != 2)
            transpose(size, false, false, from, to, &c);
        else if (close)
            pick(size, (int)apart, to, from, &c);
        else
            copy_singly(size, to, from, &c);
    }
}

static bool has_dense_runs(const wf_move *c)
{
    return c->to.lane == c->size && c->from.lane == c->size && !c->start;
}

void WF_KERNEL(copy)(const wf_move *c)
{
    wf_move whole; /* in which short runs are elements, or have changed places with the lanes */
    WF_ASSERT(c->size == 1 || c->size == 2 || c->size == 4 || c->size == 8);
    const int run = c->lanes * c->size;
    if (has_dense_runs(c) && (run == 8 || run == PIECE_OF_VECTOR) && c->runs > 1) {
        whole = (wf_move){{c->to.at, c->to.run, 0, c->to.row},
                          {c->from.at, c->from.run, 0, c->from.row},
                          run,
                          c->runs,
                          1,
                          c->rows,
                          NULL};
        c = &whole;
    }
    if (!has_dense_runs(c) && !c->start && run <= PIECE_OF_VECTOR && c->runs > c->lanes &&
        !c->from.lane) {
        whole = (wf_move){{c->to.at, c->to.run, c->to.lane, c->to.row},
                          {c->from.at, c->from.run, 0, c->from.row},
                          c->size,
                          c->runs,
                          c->lanes,
                          c->rows,
                          NULL};
        c = &whole;
    }
    if (has_dense_runs(c)) {
        copy_runs(c);
    } else if (c->size == PIECE_OF_VECTOR) {
        copy_strided(PIECE_OF_VECTOR, c);
    } else if (c->size == 8) {
        copy_strided(8, c);
    } else if (c->size == 4) {
        copy_strided(4, c);
    } else if (c->size == 2) {
        copy_strided(2, c);
    } else {
        copy_strided(1, c);
    }
}
