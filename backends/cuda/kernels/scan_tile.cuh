/* A block's tile of a chain (scan_launch.h): where it lies, and where lines start in it.
 *
 * A warp loads and stores its share with neighbouring lanes side by side. In between, the items
 * wait in shared memory, where each thread scans consecutive ones. */
#ifndef WF_KERNELS_SCAN_TILE_CUH
#define WF_KERNELS_SCAN_TILE_CUH

#include "backends/cuda/kernels/scan_line.cuh"

namespace wf {

constexpr int thread_vectors = WF_SCAN_THREAD_BYTES / WF_LOAD_BYTES;

/* A thread's items that start a line, and those that end one, as bits. */
struct line_marks {
    unsigned heads, tails;
};

/* The item of the last head, or the first if there is none. */
WF_DEVICE int last_head(unsigned heads)
{
    return 31 - __clz((int)(heads | 1));
}

WF_DEVICE char *tile_bytes()
{
    __shared__ uint4 vectors[WF_SCAN_TILE_BYTES / WF_LOAD_BYTES];
    return reinterpret_cast<char *>(vectors);
}

constexpr int swizzle_bytes = thread_vectors * WF_SCAN_THREAD_BYTES;

/* Where a byte of the tile is kept. Permuting each thread's vectors keeps both orders clear of bank
 * conflicts. swizzle(a ^ b) is swizzle(a) ^ swizzle(b). */
WF_DEVICE unsigned swizzle(unsigned byte)
{
    return byte ^ (byte / WF_SCAN_THREAD_BYTES % thread_vectors * WF_LOAD_BYTES);
}

/* This thread's v-th vector. */
WF_DEVICE uint4 &own_vector(unsigned v)
{
    return *reinterpret_cast<uint4 *>(
        tile_bytes() + (swizzle(threadIdx.x * WF_SCAN_THREAD_BYTES) ^ v * WF_LOAD_BYTES));
}

/* The k-th T that this lane loads or stores: they are a warp's width apart in its warp's share. */
template <typename T>
WF_DEVICE T &striped(int k)
{
    const unsigned lane = threadIdx.x % warp_size, along = k * warp_size * sizeof(T);
    const unsigned first = swizzle((threadIdx.x - lane) * WF_SCAN_THREAD_BYTES + lane * sizeof(T));
    return *reinterpret_cast<T *>(tile_bytes() + (first ^ swizzle(along) ^ along) + along);
}

/* A row of a chain, and a position from the origin. */
struct place {
    int64_t row, at;
};

/* Where a block's tile lies. It is kept in shared memory, which spares every thread's registers. */
struct tile_layout {
    int step, chain;        /* the step is within the launch */
    int64_t origin, length; /* the part of each row that its lines cover */
    int64_t rows;           /* in the chain */
    place first;
    int count;
    bool is_last;      /* of its chain */
    bool is_linear;    /* its items lie at equal steps */
    wf_range segments; /* that start in it, numbered from the first of its first row */

    /* Of the tile with this number in its launch. Returns how far its items go on at
     * equal steps. */
    WF_DEVICE int64_t find(const wf_launch &l, unsigned number)
    {
        const wf_problem &p = l.problem;
        const int chains = l.scan.chains;
        int size = l.scan.tile_items;
        step = (int)(chains > 1 ? number / (unsigned)chains : number);
        chain = (int)number - step * chains;
        rows = chains > 1 ? wf_ceil_div(l.scan.rows - chain, chains) : l.scan.rows;
        origin = 0;
        length = p.length;
        if (p.offsets) {
            const int64_t begin = offset_at(p, 0), end = offset_at(p, p.dim[1].extent);
            origin = wf_imin(wf_imax(begin, 0), length);
            length = wf_imax(wf_imin(end, length), origin) - origin;
        }
        /* Short rows with gaps between them go whole, so that no line meets a tile's padding. */
        const bool gapless = l.scan.linear && length == p.length;
        if (!gapless && length <= WF_LONGEST_SHORT_ROW)
            size = min(size, WF_MAX_TILE_ROWS * (int)length);

        const int64_t at = (l.scan.first_step + step) * size, left = rows * length - at;
        const int64_t row = left > 0 && at >= length ? (uint64_t)at / (uint64_t)length : 0;
        first = {row, at - row * length};
        count = (int)wf_imax(wf_imin(left, size), 0);
        is_last = left <= size;
        is_linear = gapless || first.at + count <= length;
        return gapless ? left : wf_imin(left, length - first.at);
    }

    /* Of item j, for j up to `count`. */
    WF_DEVICE place place_of(int j) const
    {
        const int64_t far = first.at + j;
        const unsigned passed = length > count ? far >= length : (unsigned)far / (unsigned)length;
        return place{first.row + passed, far - passed * length};
    }

    /* Among the rows of all chains. */
    WF_DEVICE int64_t number_of(const wf_launch &l, int64_t row) const
    {
        return row * l.scan.chains + chain;
    }
};

WF_DEVICE tile_layout &this_tile()
{
    __shared__ tile_layout layout;
    return layout;
}

/* Item j of the tile's r-th row lies j strides from this, in x or in out. A linear tile is
 * one row. */
WF_DEVICE char *&row_base(int operand, int r)
{
    __shared__ char *bases[2][WF_MAX_TILE_ROWS];
    return bases[operand == WF_OPERAND_OUT][r];
}

WF_DEVICE void find_row(const wf_launch &l, const tile_layout &t, int r)
{
    const wf_problem &p = l.problem;
    char *x = p.base[WF_OPERAND_X], *out = p.base[WF_OPERAND_OUT];
    move_to_row(p, t.number_of(l, t.first.row + r), t.origin + t.first.at - r * t.length, &x, &out);
    row_base(WF_OPERAND_X, r) = x;
    row_base(WF_OPERAND_OUT, r) = out;
}

/* Marks are bits, one for each item and one for what follows the tile. */
constexpr int mark_words = WF_SCAN_TILE_BYTES / sizeof(uint32_t) / 32 + 1;

WF_DEVICE unsigned *tile_marks()
{
    __shared__ unsigned marks[mark_words];
    return marks;
}

/* What the survey found for each tile of the launch. */
WF_DEVICE wf_range *surveyed(const wf_launch &l)
{
    return (wf_range *)(l.scratch->u.scan.word + l.scan.ranges);
}

/* The whole block calls this first. It also starts a later tile on its way into the cache. That
 * tile then waits little for its loads, and so do those that wait for its total. */
WF_DEVICE void find_tile(const wf_launch &l)
{
    const wf_problem &p = l.problem;
    const int64_t item_bytes = p.bytes[WF_OPERAND_X];
    __shared__ const char *ahead;
    if (threadIdx.x == 0) {
        tile_layout t = {};
        if (p.offsets)
            t.segments = surveyed(l)[blockIdx.x];
        const int64_t left = t.find(l, blockIdx.x);
        if (t.count)
            find_row(l, t, 0);
        this_tile() = t;
        const bool fetches = l.scan.ahead && left >= l.scan.ahead + l.scan.tile_items;
        ahead = fetches ? row_base(WF_OPERAND_X, 0) + l.scan.ahead * item_bytes : nullptr;
    }
    for (int k = (int)threadIdx.x; p.offsets && k < mark_words; k += WF_BLOCK)
        tile_marks()[k] = 0;
    __syncthreads();
    if (const int at = (int)threadIdx.x * WF_SCAN_THREAD_BYTES;
        ahead && at < l.scan.tile_items * item_bytes)
        prefetch(ahead + at);
    if (const tile_layout &t = this_tile(); t.count && !t.is_linear) {
        if ((int)threadIdx.x <= t.place_of(t.count - 1).row - t.first.row)
            find_row(l, t, (int)threadIdx.x);
        __syncthreads();
    }
}

/* A lane's way through the items that it loads or stores, which are a warp's width apart. */
struct item_walk {
    char *const *base;
    int64_t offset, stride;
    int left;                      /* in the tile */
    int to_next, period;           /* from here to the next row, and from there on */
    int rows_a_step, items_a_step; /* a warp's width */

    WF_DEVICE item_walk(const wf_problem &p, int operand, int first_of_warp)
        : base(&row_base(operand, 0)), stride(p.dim[0].stride[operand]), to_next(INT32_MAX),
          period(0), rows_a_step(0), items_a_step(warp_size)
    {
        const tile_layout &t = this_tile();
        const int j = first_of_warp + (int)(threadIdx.x % warp_size);
        offset = j * stride;
        left = t.count - j;
        if (t.is_linear || left <= 0)
            return;
        const place where = t.place_of(j);
        base += where.row - t.first.row;
        to_next = (int)wf_imin(t.length - where.at, WF_SCAN_TILE_BYTES);
        period = (int)wf_imin(t.length, WF_SCAN_TILE_BYTES);
        rows_a_step = warp_size / period;
        items_a_step = warp_size % period;
    }

    WF_DEVICE char *address() const
    {
        return global(*base + offset);
    }

    WF_DEVICE void advance()
    {
        offset += warp_size * stride;
        left -= warp_size;
        to_next -= items_a_step;
        base += rows_a_step + (to_next <= 0);
        to_next += to_next <= 0 ? period : 0;
    }
};

template <typename Slot>
struct tile {
    static constexpr int width = WF_LOAD_BYTES / sizeof(Slot), items = thread_vectors * width;
    static constexpr int group = 2 * width, warp_items = warp_size * items, size = WF_BLOCK * items;
    static_assert(items <= 32, "a thread's marks are the bits of a word");
    static_assert(size / (WF_LONGEST_SHORT_ROW + 1) + 2 <= WF_MAX_TILE_ROWS,
                  "a tile of longer rows has no more than that");

    static WF_DEVICE Slot &item(unsigned j)
    {
        return *reinterpret_cast<Slot *>(tile_bytes() + swizzle(j * sizeof(Slot)));
    }

    /* This thread's items from `at` on, which make whole vectors. */
    template <int Count>
    static WF_DEVICE void read(int at, Slot (&x)[Count])
    {
#pragma unroll
        for (int k = 0; k < Count; k += width) {
            const uint4 vector = own_vector((unsigned)(at + k) / width);
            memcpy(x + k, &vector, sizeof vector);
        }
    }

    template <int Count>
    static WF_DEVICE void write(int at, const Slot (&x)[Count])
    {
#pragma unroll
        for (int k = 0; k < Count; k += width) {
            uint4 vector;
            memcpy(&vector, x + k, sizeof vector);
            own_vector((unsigned)(at + k) / width) = vector;
        }
    }

    /* Starts to load the warp's share, if where that lies is known before the tile is found. */
    static WF_DEVICE bool start_loading(const wf_launch &l)
    {
        const int64_t first = (l.scan.first_step + blockIdx.x) * size;
        if (first + first_of_warp() + warp_items > l.scan.aligned_items)
            return false;
        copy_vectors(l.problem.base[WF_OPERAND_X] + first * sizeof(Slot));
        return true;
    }

    /* Items past the end are zero. */
    static WF_DEVICE void load(const wf_problem &p)
    {
        if (first_of_warp() >= this_tile().count) {
#pragma unroll
            for (int v = 0; v < thread_vectors; v++)
                own_vector(v) = uint4{};
        } else if (converts(p)) {
            convert_items(p);
        } else if (!is_dense(p, WF_OPERAND_X)) {
            load_items(p);
        } else if (is_aligned(WF_OPERAND_X)) {
            copy_vectors(row_base(WF_OPERAND_X, 0));
        } else {
            load_slots();
        }
    }

    /* Comes between either of those and any use of the items. */
    static WF_DEVICE void finish_loading()
    {
        __syncwarp();
    }

    static WF_DEVICE void store(const wf_problem &p)
    {
        __syncwarp();
        if (first_of_warp() >= this_tile().count)
            return;
        if (!is_dense(p, WF_OPERAND_OUT))
            converts(p) ? narrow_items(p) : store_items(p);
        else if (is_aligned(WF_OPERAND_OUT))
            store_dense<uint4>();
        else
            store_dense<Slot>();
    }

private:
    static WF_DEVICE int first_of_warp()
    {
        unsigned thread = threadIdx.x;
#ifdef __CUDA_ARCH__
        /* Left to itself, the compiler would keep this for the whole kernel, in local memory. */
        asm volatile("" : "+r"(thread));
#endif
        return (int)(thread / warp_size) * warp_items;
    }

    /* Whether the warp's share is a whole array of slots. */
    static WF_DEVICE bool is_dense(const wf_problem &p, int operand)
    {
        const tile_layout &t = this_tile();
        return first_of_warp() + warp_items <= t.count && t.is_linear &&
               p.bytes[operand] == sizeof(Slot) && p.dim[0].stride[operand] == sizeof(Slot);
    }

    static WF_DEVICE bool is_aligned(int operand)
    {
        return (uintptr_t)row_base(operand, 0) % WF_LOAD_BYTES == 0;
    }

    template <typename T>
    static WF_DEVICE T *first_of_lane(char *first_of_tile)
    {
        return global((T *)((Slot *)first_of_tile + first_of_warp())) + threadIdx.x % warp_size;
    }

    static WF_DEVICE void copy_vectors(char *first_of_tile)
    {
        const uint4 *from = first_of_lane<uint4>(first_of_tile);
#pragma unroll
        for (int k = 0; k < thread_vectors; k++, from += warp_size)
            striped<uint4>(k) = *from;
    }

    static WF_DEVICE void load_slots()
    {
        const Slot *from = first_of_lane<Slot>(row_base(WF_OPERAND_X, 0));
        Slot loaded[items];
#pragma unroll
        for (int k = 0; k < items; k++, from += warp_size)
            loaded[k] = *from;
#pragma unroll
        for (int k = 0; k < items; k++)
            striped<Slot>(k) = loaded[k];
    }

    template <typename T>
    static WF_DEVICE void store_dense()
    {
        T *to = first_of_lane<T>(row_base(WF_OPERAND_OUT, 0));
#pragma unroll
        for (int k = 0; k < WF_SCAN_THREAD_BYTES / (int)sizeof(T); k++, to += warp_size)
            *to = striped<T>(k);
    }

    static __device__ __noinline__ void load_items(const wf_problem &p)
    {
        constexpr int batch = 8;
        with_element_type<Slot>(p, [&](auto stored) {
            item_walk walk(p, WF_OPERAND_X, first_of_warp());
#pragma unroll 1
            for (int done = 0; done < items; done += batch) {
                decltype(stored) x[batch];
#pragma unroll
                for (int k = 0; k < batch; k++, walk.advance())
                    x[k] = walk.left > 0 ? *(decltype(stored) *)walk.address() : 0;
                /* Batches are whole periods of the swizzle apart. */
                static_assert(batch * warp_size * sizeof(Slot) % swizzle_bytes == 0);
#pragma unroll
                for (int k = 0; k < batch; k++)
                    (&striped<Slot>(k))[done * warp_size] = (Slot)x[k];
            }
        });
    }

    static __device__ __noinline__ void convert_items(const wf_problem &p)
    {
        constexpr int batch = 4; /* the addresses of more would spill */
        const int part = p.recipe.components > 1 ? this_tile().chain % 2 : 0;
        item_walk walk(p, WF_OPERAND_X, first_of_warp());
#pragma unroll 1
        for (int done = 0; done < items; done += batch) {
            const int count = (walk.left + warp_size - 1) / warp_size;
            several<const char *, batch> at;
#pragma unroll
            for (int k = 0; k < batch; k++, walk.advance())
                at.of[k] = k < count ? walk.address() : nullptr;
            const auto x = load_converted<Slot>(p, at, count, part);
#pragma unroll
            for (int k = 0; k < batch; k++)
                striped<Slot>(done + k) = x.of[k];
        }
    }

    static __device__ __noinline__ void narrow_items(const wf_problem &p)
    {
        item_walk walk(p, WF_OPERAND_OUT, first_of_warp());
        with_narrowing<Slot>(p.recipe, [&](auto narrow) {
#pragma unroll 1
            for (int k = 0; k < items; k++, walk.advance())
                if (walk.left > 0)
                    *(decltype(narrow(Slot())) *)walk.address() = narrow(striped<Slot>(k));
        });
    }

    static __device__ __noinline__ void store_items(const wf_problem &p)
    {
        with_result_type<Slot>(p, [&](auto stored) {
            item_walk walk(p, WF_OPERAND_OUT, first_of_warp());
#pragma unroll 4
            for (int k = 0; k < items; k++, walk.advance())
                if (walk.left > 0)
                    *(decltype(stored) *)walk.address() = (decltype(stored))striped<Slot>(k);
        });
    }
};

/* A line with the initial value that all of the chain's have, unless each has its own. Where the
 * parts of a complex scan differ in that, they are in different chains. */
WF_DEVICE int64_t typical_line(const wf_problem &p)
{
    return this_tile().chain * (p.offsets ? p.dim[1].extent : 1);
}

/* The line of item j. */
static __device__ __noinline__ int64_t line_of(const wf_launch &l, int j)
{
    const wf_problem &p = l.problem;
    const tile_layout &t = this_tile();
    const place where = t.place_of(j);
    if (!p.offsets)
        return t.number_of(l, where.row);
    const int64_t segments = p.dim[1].extent, passed = (where.row - t.first.row) * segments;
    int64_t low = wf_imin(wf_imax(t.segments.begin - passed - 1, 0), segments - 1);
    int64_t high = wf_imin(t.segments.end - passed, segments);
#pragma unroll 1
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        (offset_at(p, middle) <= t.origin + where.at ? low : high) = middle;
    }
    return t.number_of(l, where.row) * segments + low;
}

/* Calls visit(number, rows, range) for this thread's share of the tile's segments, with the rows
 * that come before each in the tile, and its range as the offsets give it. */
template <int Batch, typename Visit>
WF_DEVICE void for_each_segment(const wf_problem &p, int64_t end, Visit visit)
{
    const int64_t segments = p.dim[1].extent;
    /* Each thread moves on by a block's width, which is this many rows and segments. */
    const int rows_a_step = segments > WF_BLOCK ? 0 : WF_BLOCK / (int)segments;
    const int rest = WF_BLOCK - rows_a_step * (int)segments;
    int64_t number = this_tile().segments.begin + threadIdx.x;
    int64_t rows = number < segments     ? 0
                   : segments > WF_BLOCK ? 1
                                         : (int)((unsigned)number / (unsigned)segments);
    int64_t s = number - rows * segments;
#pragma unroll 1
    while (number < end) {
        int64_t passed[Batch];
        wf_range range[Batch];
#pragma unroll
        for (int k = 0; k < Batch; k++) {
            range[k] = {offset_at(p, s), offset_at(p, s + 1)};
            passed[k] = rows;
            s += rest;
            rows += rows_a_step + (s >= segments);
            s -= s >= segments ? segments : 0;
        }
#pragma unroll
        for (int k = 0; k < Batch; k++, number += WF_BLOCK)
            if (number < end)
                visit(number, passed[k], range[k]);
    }
}

/* Checks the tile's segments, and marks where they start. So it does for the one after them, which
 * may start just past the tile's end. An empty one starts where another does, or at the end. */
WF_DEVICE void mark_segments(const wf_launch &l)
{
    const tile_layout &t = this_tile();
    const int64_t shift = t.first.at + t.origin, length = t.length;
    const unsigned count = t.count;
    /* With nothing to scan there may be any number of rows, and one will do. */
    const int64_t end = count ? t.segments.end + 1 : l.problem.dim[1].extent;
    for_each_segment<4>(l.problem, end, [&](int64_t, int64_t rows, wf_range range) {
        const uint64_t j = rows * length + checked(l, range).begin - shift;
        if (j <= count)
            atomicOr(&tile_marks()[(unsigned)j / 32], 1u << j % 32);
    });
    __syncthreads();
}

/* If the problem has segments, they have been marked. */
template <int Items>
WF_DEVICE line_marks marks_of(const wf_problem &p)
{
    const tile_layout &t = this_tile();
    const int first = (int)threadIdx.x * Items, own = min(t.count - first, Items);
    uint64_t starts = 0;
    if (own <= 0)
        return line_marks{0, 0};
    if (p.offsets) {
        const unsigned *word = &tile_marks()[first / 32];
        starts = ((uint64_t)word[1] << 32 | word[0]) >> first % 32;
    } else {
        const int64_t at = t.place_of(first).at;
        const int period = (int)wf_imin(t.length, Items + 1);
#pragma unroll 1
        for (int k = at ? (int)wf_imin(t.length - at, Items + 1) : 0; k <= own; k += period)
            starts |= UINT64_C(1) << k;
    }
    const unsigned present = ~0u >> (32 - own);
    return line_marks{(unsigned)starts & present, (unsigned)(starts >> 1) & present};
}

/* For the places that seldom run, so that no register need keep the marks for them. */
template <typename Slot>
__device__ __noinline__ line_marks marks_again(const wf_problem &p)
{
    return marks_of<tile<Slot>::items>(p);
}

} // namespace wf

#endif
