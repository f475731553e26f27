/* Tiles: the positions that a thread loads before it uses any of them.
 *
 * A sink takes them four at a time. Elements travel as raw bits, so loading depends only on their
 * size. */
#ifndef WF_KERNELS_TILE_CUH
#define WF_KERNELS_TILE_CUH

#include "backends/cuda/kernels/kernel.cuh"

namespace wf {

template <typename T>
using bits_of = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

constexpr int quad_size = WF_QUAD;

/* What a sink does with y. A difference is taken, of floats, if the recipe has one. */
enum class y_use { none, difference, operand };

/* What a sink reads at each position. Components that the recipe lacks are zero. */
template <typename Bits, y_use Y = y_use::none, int Components = 1>
struct reading {
    using bits = Bits;
    static constexpr y_use y = Y;
    static constexpr int components = Components;
    static constexpr int position_bytes = (Y == y_use::operand ? 2 : 1) * Components * sizeof(Bits);
    static constexpr bool indexed = false;     /* it is told the index at which each row starts */
    static constexpr bool takes_tiles = false; /* whole, through its add_tile */
    static constexpr unsigned maps = 0;        /* features for which its `map` takes each tile */
    static constexpr bool widens = false;      /* x and any y to doubles, and takes any mask */
    static constexpr bool needs_zeros = true;  /* at the positions that are not kept */
};

template <typename Reading>
__host__ __device__ constexpr int tile_size(int bytes)
{
    const int size = WF_TILE_ELEMENTS(bytes, Reading::position_bytes);
    return size < quad_size ? quad_size : size;
}

/* Visits the first of a tile's quads, and any other that starts before position `live`. */
template <int Size, typename Visit>
WF_DEVICE void for_each_quad(int live, Visit visit)
{
#pragma unroll
    for (int first = 0; first < Size; first += quad_size) {
        if (first && first >= live)
            break;
        visit(first);
    }
}

/* Visits the positions of those quads. */
template <int Size, typename Visit>
WF_DEVICE void for_each_slot(int live, Visit visit)
{
    for_each_quad<Size>(live, [&](int first) {
#pragma unroll
        for (int k = 0; k < quad_size; k++)
            visit(first + k);
    });
}

/* Component c of position k is at c * Size + k. */
template <typename Bits, int Components, int Size>
struct tile {
    static constexpr int size = Size;
    static constexpr unsigned whole = ~0u >> (32 - Size);
    using item = std::conditional_t<(sizeof(Bits) < 4), uint32_t, Bits>; /* a whole register */
    item x[Components * Size], y[Components * Size];
    unsigned keep;
    int live;         /* none is kept from this position on */
    unsigned dropped; /* by the filters */

    template <typename Visit>
    WF_DEVICE void for_each(Visit visit) const
    {
        for_each_slot<Size>(live, visit);
    }

    WF_DEVICE auto quad_at(int first) const
    {
        tile<Bits, Components, quad_size> t;
        t.keep = keep >> first & t.whole;
        t.live = quad_size, t.dropped = 0;
#pragma unroll
        for (int k = 0; k < Components * quad_size; k++) {
            t.x[k] = x[k / quad_size * Size + first + k % quad_size];
            t.y[k] = y[k / quad_size * Size + first + k % quad_size];
        }
        return t;
    }

    /* position(k) is the index of position k, for argmin and argmax. */
    template <typename Sink, typename Position>
    WF_DEVICE void feed(Sink &sink, Position position) const
    {
        if constexpr (Sink::takes_tiles)
            sink.add_tile(*this, position);
        else
            feed_quads(sink);
    }

    template <typename Sink>
    WF_DEVICE void feed_quads(Sink &sink) const
    {
        for_each_quad<Size>(live, [&](int first) { sink.add(quad_at(first)); });
    }
};

template <typename Bits, int Components = 1>
using quad = tile<Bits, Components, quad_size>;

/* A position in each input, and its output. Inputs that a problem lacks are never read. */
struct place {
    const char *x, *y, *mask;
    int64_t index;
    int64_t output;
    char *out;

    WF_DEVICE place moved(const int64_t *stride, int64_t steps) const
    {
        place at = *this;
        at.x += stride[WF_OPERAND_X] * steps;
        at.y += stride[WF_OPERAND_Y] * steps;
        at.mask += stride[WF_OPERAND_MASK] * steps;
        at.index += stride[WF_INDEX_STRIDE] * steps;
        return at;
    }

    /* To another output. */
    WF_DEVICE place moved_across(const int64_t *stride, int64_t steps) const
    {
        place at = moved(stride, steps);
        at.out += stride[WF_OPERAND_OUT] * steps;
        return at;
    }
};

/* The `count` lowest bits, or as near to that as there are in `most`. */
WF_DEVICE unsigned low_bits(int count, int most)
{
    return (unsigned)((UINT64_C(1) << max(0, min(count, most))) - 1);
}

} // namespace wf

#endif
