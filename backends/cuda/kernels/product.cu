/* Floating-point products. Each thread, or each few side by side, takes one node of the tree of
 * core/exact/scaled.h. */
#include "backends/cuda/kernels/kinds.cuh"

namespace wf {

struct product_state {
    using partial = wf_scaled;
    static constexpr bool ordered = true, may_be_undecided = false;

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return wf_scaled_one();
    }

    static WF_DEVICE partial merge(const wf_recipe &, const partial &a, const partial &b)
    {
        return wf_scaled_multiply(a, b);
    }

    /* The first step is exact, and the second rounds once. A float's third comes after no rounding,
     * or gives zero or an infinity anyway. */
    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const auto result = [&](int q) {
            constexpr int64_t far_out_of_range = 1100;
            const int e =
                (int)wf_imax(-far_out_of_range, wf_imin(x.of[q].exponent, far_out_of_range));
            return x.of[q].mantissa * wf_power_of_two(e / 2) * wf_power_of_two(e - e / 2);
        };
        const auto store_as = [&](wf_type type) {
            return store_each<N>(l, out, due, [&](char *at, int q) {
                wf_store_float(at, type, result(q));
                return true;
            });
        };
        return l.plain_bytes == 4 ? store_as(WF_F32) : l.plain_bytes == 8 ? store_as(WF_F64) : due;
    }

    static __device__ __noinline__ bool emit(const wf_launch &l, int64_t output, partial x)
    {
        wf_emit_product(&l.problem, output, x);
        return true;
    }
};

/* A power of two changes no rounding, so exponents are set apart only as often as the range of a
 * double needs: from each double, and from the product of a quad. That is then from 2 to 4, though
 * a subnormal leaf comes only within 2^-52 of it. Zeros, infinities and NaNs stay as they are. */
WF_DEVICE double set_apart(double x, int *exponent)
{
    constexpr int one = 1 << (WF_FRACTION_BITS - 32), all_ones = (2 * WF_EXPONENT_BIAS + 1) * one;
    const int field = max(one, min(__double2hiint(x) & all_ones, all_ones - one));
    *exponent += (int)((unsigned)field / one) - (WF_EXPONENT_BIAS + 1);
    return x * __hiloint2double(all_ones - field, 0);
}

template <typename Bits>
WF_DEVICE double times_of(const wf_recipe &r, const quad<Bits> &q, int *exponent)
{
    double leaf[quad_size];
#pragma unroll
    for (int k = 0; k < quad_size; k++) {
        const Bits one = bit_cast<Bits>((float_of<Bits>)1);
        leaf[k] = bit_cast<float_of<Bits>>(select_by(q.keep & 1u << k, q.x[k], one));
        leaf[k] = sizeof(Bits) == 8 ? set_apart(leaf[k], exponent) : leaf[k];
    }
    const double signed_product = (leaf[0] * leaf[1]) * (leaf[2] * leaf[3]);
    const double product = r.absolute ? fabs(signed_product) : signed_product;
    return set_apart(product, exponent);
}

/* A tree that is small enough for registers. It must be given every quad up to its last. */
template <typename Bits>
struct small_tree : reading<Bits, y_use::difference> {
    static constexpr bool needs_zeros = false;
    static constexpr int leaves = 8 * quad_size;

    const wf_recipe &r;
    double one = 1, two = 1, fours = 1; /* the finished nodes over so many quads */
    int quads = 0, exponent = 0;

    WF_DEVICE explicit small_tree(const wf_recipe &recipe) : r(recipe)
    {
    }

    WF_DEVICE void add(const quad<Bits> &q)
    {
        one *= times_of(r, q, &exponent);
        if (++quads % 2 == 0)
            two *= one, one = 1;
        if (quads % 4 == 0)
            fours *= two, two = 1;
    }

    WF_DEVICE wf_scaled root() const
    {
        wf_scaled s = wf_scaled_of(fours * (two * one));
        s.exponent += exponent;
        return s;
    }
};

/* The node of an output's tree that a thread takes, `together` with some neighbouring lanes. */
WF_DEVICE wf_range node_of(wf_range run, const task &t, int together)
{
    const int shift = 31 - __clz(together), nodes = t.f.lanes >> shift;
    if (t.splits * nodes == 1)
        return run;
    const int64_t size = wf_bit_ceil(wf_ceil_div(run.end - run.begin, (int64_t)t.splits * nodes));
    const int64_t begin = run.begin + (t.split * nodes + (t.f.lane >> shift)) * size;
    return wf_range{wf_imin(begin, run.end), wf_imin(begin + size, run.end)};
}

template <typename Bits>
struct product_reader : reading<Bits, y_use::difference> {
    using state = product_state;
    static constexpr int size = tile_size<reading<Bits>>(WF_PRODUCT_TILE_BYTES);
    static_assert(size <= small_tree<Bits>::leaves &&
                      2 * size / quad_size * warp_size < WF_EXPONENT_BIAS,
                  "a tile is a small tree, and the mantissa of a warp's tiles is finite");

    /* Fills a tile's positions from `begin` to `end`, where the tile would start `at`. Neighbouring
     * lanes come back to the same sectors. */
    static WF_DEVICE auto load_in_row(const wf_launch &l, const place &at, int begin, int end)
    {
        const unsigned there = low_bits(end, size) & ~0u << begin;
        return load_filtered<small_tree<Bits>, size, true>(
            l, at, extent{there, end, false},
            [&](auto *item, auto type, const char *next, int operand) {
                using element = const decltype(type);
                constexpr int width = vector_width<product_reader>;
                const int64_t stride = l.problem.dim[0].stride[operand];
                if constexpr (sizeof type == sizeof(Bits))
                    if (stride == sizeof type && (uintptr_t)next % WF_LOAD_BYTES == 0 && !begin &&
                        end % width == 0)
                        return load_vectors<size, width, reuse::soon>(item, (element *)next, 1,
                                                                      end);
                for_each_slot<size>(end, [&](int k) {
                    if (there & 1u << k)
                        item[k] = __ldg((element *)next);
                    next += stride;
                });
            });
    }

    /* Up to a tile of positions, from number `first` of the output at `start`. */
    static WF_DEVICE auto load(const wf_launch &l, const place &start, int64_t first, int inside)
    {
        const wf_problem &p = l.problem;
        tile<Bits, 1, size> t = {{}, {}, 0, inside, 0};
        int64_t row = l.rows > 1 ? (int64_t)((uint64_t)first / p.dim[0].extent) : 0;
        first -= row * p.dim[0].extent;
#pragma unroll 1
        for (int k = 0; k < inside; row++, first -= p.dim[0].extent) {
            const place at = l.rows > 1 ? place_of_row(p, start, row) : start;
            const int end = l.rows > 1 ? (int)wf_imin(p.dim[0].extent - first, inside) : inside;
            const auto part = load_in_row(l, at.moved(p.dim[0].stride, first), k, end);
            if (end - k == inside)
                return part;
#pragma unroll
            for (int j = 0; j < size; j++)
                t.x[j] |= part.x[j];
            t.keep |= part.keep;
            k = end;
        }
        return t;
    }

    /* A whole tile of one row, with nothing to leave out. */
    static WF_DEVICE auto load_whole(const char *next, int64_t stride)
    {
        tile<Bits, 1, size> t = {{}, {}, t.whole, size, 0};
        if (stride == sizeof(Bits) && (uintptr_t)next % WF_LOAD_BYTES == 0)
            load_vectors<size, vector_width<product_reader>, reuse::soon>(t.x, (const Bits *)next,
                                                                          1, size);
        else
            load_strided<size>(
                t.x, size, [&] { return __ldg((const Bits *)next); }, [&] { next += stride; });
        return t;
    }

    /* The whole warp calls this. Neighbouring lanes multiply their tiles at once. The first returns
     * the mantissa, and each a part of the exponent. Bit k of the tiles that it has taken says that
     * level[k] holds a node over 2^k of them. */
    static WF_DEVICE wf_scaled read(const wf_launch &l, const place &at, wf_range run,
                                    const task &t)
    {
        const int together = t.f.width == 1 ? min(t.f.lanes, warp_size) : 1;
        const int lane = t.f.lane & (together - 1), span = size * together;
        const int64_t stride = l.problem.dim[0].stride[WF_OPERAND_X];
        const bool plain = l.rows == 1 && !(l.problem.features & (WF_FILTERS | WF_HAS_Y));
        run = node_of(run, t, together);
        double level[64], root = 1;
        int64_t exponent = 0, first = run.begin + lane * size, left = run.end - run.begin;
#pragma unroll 1
        for (uint64_t tiles = 0; __any_sync(all_lanes, left > 0);
             tiles++, first += span, left -= span) {
            const int inside = left > 0 ? (int)wf_imin(left, span) - lane * size : 0;
            const char *x = at.x + first * stride;
            if (l.teams.dense && plain && left > span + lane * size)
                prefetch(x + span * sizeof(Bits));
            small_tree<Bits> mine(l.problem.recipe);
            const bool whole = __all_sync(all_lanes, plain && (inside <= 0 || inside >= size));
            if (inside > 0 && whole)
                load_whole(x, stride).feed_quads(mine);
            else if (inside > 0)
                load(l, at, first, min(inside, size)).feed_quads(mine);
            double node = mine.fours * (mine.two * mine.one);
#pragma unroll 1
            for (int step = 1; step < together; step *= 2)
                node *= shuffle_xor(node, step);
            if (lane == 0 && left > 0) {
                root = set_apart(node, &mine.exponent);
                int k = 0;
#pragma unroll 1
                for (uint64_t due = left > span ? tiles & ~(tiles + 1) : tiles; due; due >>= 1, k++)
                    if (due & 1)
                        root = set_apart(level[k] * root, &mine.exponent);
                if (left > span)
                    level[k] = root;
            }
            exponent += mine.exponent;
        }
        wf_scaled node = wf_scaled_of(root);
        node.exponent += exponent;
        return node;
    }

    template <int N>
    static WF_DEVICE auto read_strands(const wf_launch &l, const place &at, const strands<N> &s)
    {
        static_assert(small_tree<Bits>::leaves >= WF_LONGEST_STRAND, "");
        auto trees = make_several<N>([&](int) { return small_tree<Bits>(l.problem.recipe); });
        walk_strands(trees.of, l, at, s);
        return make_several<N>([&](int q) { return trees.of[q].root(); });
    }
};

struct any_product_reader : element_reader {
    using state = product_state;

    static WF_DEVICE auto read(const wf_launch &l, const place &at, wf_range run, const task &t)
    {
        const wf_range node = node_of(run, t, 1);
        return wf_element_tree(&l.problem, at.output, node);
    }
};

} // namespace wf

WF_STRIDED_KERNELS(product_f32, wf::product_reader<uint32_t>)
WF_STRIDED_KERNELS(product_f64, wf::product_reader<uint64_t>)
WF_AXES_KERNEL(product_any, wf::any_product_reader)
