/* Integer sums, products, counts and bitwise operations, in wrapping 64-bit arithmetic. */
#include "backends/cuda/kernels/kinds.cuh"

namespace wf {

struct integer_state {
    using partial = uint64_t;
    static constexpr bool ordered = false, may_be_undecided = false;

    static WF_DEVICE partial identity(const wf_recipe &r)
    {
        return wf_combine_identity(r.combine);
    }

    static WF_DEVICE partial merge(const wf_recipe &r, partial a, partial b)
    {
        return wf_combine_words(r.combine, a, b);
    }

    template <int N>
    static WF_DEVICE unsigned emit_plain(const wf_launch &l, char *out,
                                         const several<partial, N> &x, unsigned due)
    {
        const wf_finish finish = l.problem.recipe.finish;
        const auto words = make_several<N>([&](int q) -> uint64_t {
            return finish == WF_FINISH_VALUE ? x.of[q]
                                             : (x.of[q] == 0) == (finish == WF_FINISH_IS_ZERO);
        });
        const auto word = [&](int q) { return words.of[q]; };
        return l.plain_bytes == 8   ? store_all<uint64_t, N>(l, out, due, word)
               : l.plain_bytes == 4 ? store_all<uint32_t, N>(l, out, due, word)
               : l.plain_bytes == 2 ? store_all<uint16_t, N>(l, out, due, word)
               : l.plain_bytes == 1 ? store_all<uint8_t, N>(l, out, due, word)
                                    : due;
    }

    static __device__ __noinline__ bool emit(const wf_launch &l, int64_t output, partial x)
    {
        wf_emit_integer(&l.problem, output, x);
        return true;
    }
};

/* It takes whole tiles, so that it asks once for each what to do. */
template <typename Bits, int Operands>
struct word_sink : reading<Bits, Operands == 1 ? y_use::none : y_use::operand> {
    static constexpr bool takes_tiles = true;
    static constexpr Bits top_bit = (Bits)1 << (8 * sizeof(Bits) - 1);

    const wf_recipe &r;
    uint64_t word;

    WF_DEVICE explicit word_sink(const wf_launch &l)
        : r(l.problem.recipe), word(integer_state::identity(r))
    {
    }

    WF_DEVICE uint32_t sign() const
    {
        return sizeof(Bits) < 8 && wf_is_signed(r.type) ? (uint32_t)top_bit : 0;
    }

    WF_DEVICE uint64_t widen(typename quad<Bits>::item x) const
    {
        return (uint64_t)(x ^ sign()) - sign();
    }

    template <wf_combine How, typename Tile>
    WF_DEVICE void fold(const Tile &t)
    {
        constexpr bool zero_is_neutral = How != WF_COMBINE_AND && How != WF_COMBINE_MULTIPLY;
        t.for_each([&](int k) {
            if (zero_is_neutral || t.keep >> k & 1)
                word =
                    wf_combine_words(How, word, widen(t.x[k]) * (Operands > 1 ? widen(t.y[k]) : 1));
        });
    }

    /* A tile of narrow ones adds up in an int. */
    template <typename Tile>
    WF_DEVICE void add_values(const Tile &t)
    {
        if constexpr (Operands == 1 && sizeof(Bits) < 4) {
            int sum = 0;
            if (!sign())
                t.for_each([&](int k) { sum += (int)t.x[k]; });
            else if (sizeof(Bits) == 1)
                t.for_each([&](int k) { sum = __dp4a((int)t.x[k], 1, sum); });
            else
                t.for_each([&](int k) { sum += (int16_t)t.x[k]; });
            word += sum;
        } else {
            fold<WF_COMBINE_ADD>(t);
        }
    }

    /* A float is zero if its magnitude's bits are. */
    template <typename Tile>
    WF_DEVICE void add_count(const Tile &t)
    {
        const Bits counts = wf_is_float(r.stored[WF_STORED_X]) ? top_bit - 1 : (Bits) ~(Bits)0;
        int nonzero = 0;
        t.for_each([&](int k) { nonzero += (t.x[k] & counts) != 0; });
        const int zero = __popc(t.keep) - nonzero;
        word += (unsigned)((r.term == WF_TERM_ZERO ? 0 : nonzero) +
                           (r.term == WF_TERM_NONZERO ? 0 : zero));
    }

    /* The maps of wf_element_integer. Without a y, that is zero. */
    template <typename Tile>
    WF_DEVICE void add_distances(const Tile &t)
    {
        using word_type = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
        const word_type order = wf_is_signed(r.type) ? top_bit : 0;
        t.for_each([&](int k) {
            const word_type x = t.x[k] ^ order, y = (Operands > 1 ? t.y[k] : 0) ^ order;
            const uint64_t distance = max(x, y) - min(x, y);
            word += r.term == WF_TERM_SQUARE ? distance * distance : distance;
        });
    }

    /* A tile's squares of bytes add up in an int. */
    template <typename Tile>
    WF_DEVICE void add_narrow_squares(const Tile &t)
    {
        std::conditional_t<sizeof(Bits) == 1, uint32_t, uint64_t> sum = 0;
        if (!sign())
            t.for_each([&](int k) { sum += (decltype(sum))t.x[k] * t.x[k]; });
        else if (sizeof(Bits) == 1)
            t.for_each([&](int k) { sum = __dp4a((int)t.x[k], (int)t.x[k], (int)sum); });
        else
            t.for_each([&](int k) { sum += (int64_t)(int16_t)t.x[k] * (int16_t)t.x[k]; });
        word += sum;
    }

    template <typename Tile, typename Position>
    WF_DEVICE void add_tile(const Tile &t, Position)
    {
        if (Operands == 1 && r.term != WF_TERM_VALUE && r.term != WF_TERM_SQUARE)
            add_count(t);
        else if (Operands == 1 && sizeof(Bits) < 4 && r.term == WF_TERM_SQUARE)
            add_narrow_squares(t);
        else if (Operands > 1 ? r.difference : r.absolute || r.term == WF_TERM_SQUARE)
            add_distances(t);
        else if (Operands > 1 || r.combine == WF_COMBINE_ADD)
            add_values(t);
        else if (r.combine == WF_COMBINE_MULTIPLY)
            fold<WF_COMBINE_MULTIPLY>(t);
        else if (r.combine == WF_COMBINE_AND)
            fold<WF_COMBINE_AND>(t);
        else if (r.combine == WF_COMBINE_OR)
            fold<WF_COMBINE_OR>(t);
        else
            fold<WF_COMBINE_XOR>(t);
    }

    WF_DEVICE uint64_t partial() const
    {
        return word;
    }
};

template <typename Bits, int Operands>
using word_reader = sink_reader<integer_state, word_sink<Bits, Operands>>;

struct any_word_reader : element_reader {
    using state = integer_state;

    static WF_DEVICE auto read(const wf_launch &l, const place &at, const share &s)
    {
        const wf_recipe &r = l.problem.recipe;
        uint64_t word = integer_state::identity(r);
        walk_elements(l, at.output, s, [&](const wf_row &row, int64_t i) {
            word = integer_state::merge(r, word, wf_element_integer(&l.problem, &row, i));
        });
        return word;
    }
};

} // namespace wf

WF_TYPED_KERNELS(words_1, wf::word_reader<uint8_t, 1>)
WF_TYPED_KERNELS(words_2, wf::word_reader<uint16_t, 1>)
WF_TYPED_KERNELS(words_4, wf::word_reader<uint32_t, 1>)
WF_TYPED_KERNELS(words_8, wf::word_reader<uint64_t, 1>)
WF_TYPED_KERNELS(word_pairs_1, wf::word_reader<uint8_t, 2>)
WF_TYPED_KERNELS(word_pairs_4, wf::word_reader<uint32_t, 2>)
WF_TYPED_KERNELS(word_pairs_8, wf::word_reader<uint64_t, 2>)
WF_AXES_KERNEL(words_any, wf::any_word_reader)
