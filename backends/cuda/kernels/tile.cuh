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

constexpr int quad_size = 4;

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
    static constexpr bool widens = false;      /* x and any y to doubles, and takes any mask */
};

template <typename Reading>
__host__ __device__ constexpr int tile_size(int bytes)
{
    const int size = WF_TILE_ELEMENTS(bytes, Reading::position_bytes);
    return size < quad_size ? quad_size : size;
}

/* Component c of position k is at c * Size + k. Positions that are not kept are zero. */
template <typename Bits, int Components, int Size>
struct tile {
    static constexpr int size = Size;
    static constexpr unsigned whole = ~0u >> (32 - Size);
    Bits x[Components * Size], y[Components * Size];
    unsigned keep;

    /* Some of the positions, from number `first` on. */
    template <int Part>
    WF_DEVICE auto part(int first) const
    {
        tile<Bits, Components, Part> t;
        t.keep = keep >> first & t.whole;
#pragma unroll
        for (int k = 0; k < Components * Part; k++) {
            t.x[k] = x[k / Part * Size + first + k % Part];
            t.y[k] = y[k / Part * Size + first + k % Part];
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
            feed_quads(sink, position);
    }

    template <typename Sink, typename Position>
    WF_DEVICE void feed_quads(Sink &sink, Position position) const
    {
#pragma unroll
        for (int first = 0; first < Size; first += quad_size) {
            if (first && !(keep >> first))
                break;
            sink.add(part<quad_size>(first), [=](int k) { return position(first + k); });
        }
    }
};

template <typename Bits, int Components = 1>
using quad = tile<Bits, Components, quad_size>;

/* A position in each input. Those that a problem lacks are never read. */
struct place {
    const char *x, *y, *mask;
    int64_t index;
    int64_t output;

    WF_DEVICE place moved(const int64_t *stride, int64_t steps) const
    {
        return place{x + stride[WF_OPERAND_X] * steps, y + stride[WF_OPERAND_Y] * steps,
                     mask + stride[WF_OPERAND_MASK] * steps,
                     index + stride[WF_INDEX_STRIDE] * steps, output};
    }
};

/* The `count` lowest bits, or as near to that as there are in `most`. */
WF_DEVICE unsigned low_bits(int count, int most)
{
    return (unsigned)((UINT64_C(1) << max(0, min(count, most))) - 1);
}

} // namespace wf

#endif
