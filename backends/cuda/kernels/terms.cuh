/* Sums and moments: from elements to terms, for either pass. */
#ifndef WF_KERNELS_TERMS_CUH
#define WF_KERNELS_TERMS_CUH

#include "backends/cuda/kernels/bounded_sum.cuh"
#include "backends/cuda/kernels/thread_sum.cuh"
#include "backends/cuda/kernels/walk.cuh"
#include "core/problem/terms.h"

namespace wf {

enum class term_kind {
    values,
    squares,
    pairs,
    moments,
    halves, /* the values or the squares of 16-bit floats */
    half_moments,
    vectors, /* the squares of their components */
    complex_pairs
};

template <term_kind Kind>
constexpr bool of_halves = Kind == term_kind::halves || Kind == term_kind::half_moments;
template <term_kind Kind>
constexpr bool of_moments = Kind == term_kind::moments || Kind == term_kind::half_moments;

template <typename T, term_kind Kind>
using term_reading =
    reading<std::conditional_t<of_halves<Kind>, uint16_t, bits_of<T>>,
            Kind == term_kind::pairs || Kind == term_kind::complex_pairs ? y_use::operand
            : Kind == term_kind::moments || Kind == term_kind::vectors   ? y_use::difference
                                                                         : y_use::none,
            Kind == term_kind::vectors         ? WF_MAX_ARRAYS
            : Kind == term_kind::complex_pairs ? 2
                                               : 1>;

template <typename Sum>
constexpr bool is_tile_sum = false;
template <typename Superacc, bool Inline>
constexpr bool is_tile_sum<tile_sum<Superacc, Inline>> = true;

template <typename Sum>
constexpr bool is_bounded_sum = false;
template <typename T, int Sums, bool Multiplies>
constexpr bool is_bounded_sum<bounded_sum<T, Sums, Multiplies>> = true;

/* A sink for floating-point elements. Sum is one of bounded_sum.cuh, lane_sum.cuh or
 * thread_sum.cuh. */
template <typename T, term_kind Kind, typename Sum>
struct term_sink : term_reading<T, Kind> {
    static constexpr bool indexed = Kind == term_kind::complex_pairs,
                          takes_tiles = is_tile_sum<Sum> ||
                                        (Kind == term_kind::halves && is_bounded_sum<Sum>);

    static constexpr unsigned maps = Kind == term_kind::pairs ? WF_HAS_ABSOLUTE | WF_HAS_DIFFERENCE
                                     : Kind == term_kind::values || Kind == term_kind::moments
                                         ? WF_HAS_ABSOLUTE
                                         : 0;

    const wf_recipe &recipe;
    Sum *sum;               /* for moments two, unless it is a bounded_sum */
    bool imaginary = false; /* which part of a complex result this is */
    bool is_long = false;   /* it will have many terms */

    WF_DEVICE term_sink(const wf_recipe &r, Sum *sums) : recipe(r), sum(sums)
    {
    }

    WF_DEVICE void start_row(int64_t part)
    {
        imaginary = part != 0;
    }

    template <typename Tile>
    static WF_DEVICE void map(const wf_recipe &recipe, Tile &t)
    {
        using bits = bits_of<T>;
        constexpr bits magnitude = ~bits() >> 1;
        if (Kind == term_kind::pairs && recipe.difference)
            t.for_each([&](int k) {
                t.x[k] = bit_cast<bits>(bit_cast<T>(t.x[k]) - bit_cast<T>(t.y[k]));
                t.y[k] = recipe.term == WF_TERM_SQUARE ? t.x[k] : bit_cast<bits>((T)1);
            });
        if (recipe.absolute)
            t.for_each([&](int k) { t.x[k] &= magnitude, t.y[k] &= magnitude; });
    }

    WF_DEVICE void add(const quad<uint16_t> &q)
    {
        auto x = make_several<4>(
            [&](int k) { return float_of_half((uint16_t)q.x[k], recipe.stored[WF_STORED_X]); });
        if (recipe.absolute)
            x = make_several<4>([&](int k) { return fabsf(x.of[k]); });
        if constexpr (of_moments<Kind>)
            add_real(x.of, x.of, q.keep);
        else if (recipe.term == WF_TERM_SQUARE)
            sum->add_products(x.of, x.of);
        else
            sum->add_values(x.of);
    }

    template <typename Quad>
    WF_DEVICE void add(const Quad &q)
    {
        T x[term_sink::components][4], y[term_sink::components][4];
        memcpy(x, q.x, sizeof x);
        memcpy(y, q.y, sizeof y);
        if constexpr (Kind == term_kind::complex_pairs) {
            add_complex(x, y);
        } else if constexpr (Kind == term_kind::vectors) {
#pragma unroll
            for (int c = 0; c < WF_MAX_ARRAYS; c++)
                if (c < 2 || c < recipe.components)
                    sum->add_products(x[c], x[c]);
        } else {
            add_real(x[0], y[0], q.keep);
        }
    }

    WF_DEVICE void add_real(T (&x)[4], T (&y)[4], [[maybe_unused]] unsigned keep)
    {
        if constexpr (of_moments<Kind> && is_bounded_sum<Sum>) {
            sum->add_moments(x, keep, is_long);
        } else {
            if constexpr (Kind == term_kind::values || of_moments<Kind>)
                sum[0].add_values(x);
            if constexpr (Kind != term_kind::values)
                sum[of_moments<Kind>].add_products(x, Kind == term_kind::pairs ? y : x);
        }
    }

    /* As wf_element_factors. */
    WF_DEVICE void add_complex(T (&x)[2][4], T (&y)[2][4])
    {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const T real = y[0][k];
            y[0][k] = imaginary ? y[1][k] : real;
            y[1][k] = imaginary ? real : y[1][k];
            x[1][k] = imaginary == recipe.conjugate ? -x[1][k] : x[1][k];
        }
        sum->add_products(x[0], y[0]);
        sum->add_products(x[1], y[1]);
    }

    template <typename Tile, typename Position>
    WF_DEVICE void add_tile(const Tile &t, Position)
    {
        if constexpr (is_tile_sum<Sum>)
            add_exactly(t);
        else if (recipe.stored[WF_STORED_X] == WF_F16)
            add_halves(t, [&](int k) { return (double)float_of_f16((uint16_t)t.x[k]); });
        else
            add_halves(t, [&](int k) { return (double)float_of_bf16((uint16_t)t.x[k]); });
    }

    /* They have few bits, so a double nearly always holds a tile's sum. */
    template <typename Tile, typename Value>
    WF_DEVICE void add_halves(const Tile &t, Value value)
    {
        double below[2] = {}, above[2] = {};
        const auto add = [&](int k, double a, double b) {
            below[k % 2] = __fma_rd(a, b, below[k % 2]);
            above[k % 2] = __fma_ru(a, b, above[k % 2]);
        };
        if (recipe.term == WF_TERM_SQUARE)
            t.for_each([&](int k) { add(k, value(k), value(k)); });
        else if (recipe.absolute)
            t.for_each([&](int k) { add(k, fabs(value(k)), 1); });
        else
            t.for_each([&](int k) { add(k, value(k), 1); });
        sum->x.sum->add(__dadd_rd(below[0], below[1]), __dadd_ru(above[0], above[1]));
    }

    /* Which lanes happen to vote together changes only the speed. */
    template <typename Tile>
    WF_DEVICE void add_exactly(const Tile &t)
    {
        constexpr int last = of_moments<Kind>;
        if (__all_sync(__activemask(), sum->tiles_to_spill == 0)) {
            held_sum next[] = {sum[0].held, sum[last].held};
            term_sink<T, Kind, held_sum> trial(recipe, next);
            trial.imaginary = imaginary;
            t.feed_quads(trial);
            const bool fits =
                __all_sync(__activemask(), next[0].is_exact() && next[last].is_exact());
#pragma unroll
            for (int k = 0; k <= last; k++) {
                if (fits)
                    sum[k].held = next[k];
                else
                    sum[k].flush();
            }
            if (fits)
                return;
            sum->tiles_to_spill = WF_TILES_BETWEEN_TRIES;
        }
        sum->tiles_to_spill -= sum->tiles_to_spill > 0;
        t.feed_quads(*this);
    }
};

/* Some of the products that a position adds to one of its sums: all, unless they are very many. */
struct some_products {
    int sum = 0;
    wf_range range = {0, INT64_MAX};
};

/* Each reads a thread's share into `sum`, and returns how many positions it kept. */
template <typename T, term_kind Kind>
struct typed_terms : term_reading<T, Kind> {
    using element = T;
    static constexpr int sums = of_moments<Kind> ? 2 : 1;
    static constexpr bool has_vectors = true, multiplies = Kind != term_kind::values;

    template <typename Sum>
    static WF_DEVICE auto sink_of(const wf_launch &l, Sum *sum)
    {
        return term_sink<T, Kind, Sum>(l.problem.recipe, sum);
    }

    template <int Bytes, typename Sum, typename Share>
    static WF_DEVICE auto read(Sum *sum, const wf_launch &l, const place &at, const Share &s,
                               some_products = {})
    {
        auto sink = sink_of(l, sum);
        return walk<Bytes, is_bounded_sum<Sum>>(sink, l, at, s);
    }

    template <int Bytes, typename Sum>
    static WF_DEVICE int64_t read_vectors(Sum *sum, const wf_launch &l, const place &at,
                                          wf_range range, int team, int teams)
    {
        auto sink = sink_of(l, sum);
        sink.is_long = true;
        walk_blocks<Bytes>(sink, l, at, range, team, teams);
        return team == 0 && threadIdx.x == 0 ? range.end - range.begin : 0;
    }
};

/* One sum at a time. */
struct any_terms : element_reader {
    using element = double;
    static constexpr int sums = 1;
    static constexpr bool has_vectors = false, multiplies = true;

    template <int Bytes, typename Sum>
    static WF_DEVICE auto read(Sum *sum, const wf_launch &l, const place &at, const share &s,
                               some_products some = {})
    {
        const wf_problem &p = l.problem;
        const int64_t end = wf_imin(some.range.end, wf_products_of(&p.recipe, some.sum));
        int64_t count = 0;
        walk_elements(l, at.output, s, [&](const wf_row &row, int64_t i) {
            count += some.sum == 0 && some.range.begin == 0;
#pragma unroll 1
            for (int64_t j = some.range.begin; j < end; j++) {
                if constexpr (is_bounded_sum<Sum>) {
                    sum->add_factors(wf_element_factors(&p, &row, i, j));
                } else {
                    const wf_factors f = wf_factors_of(&p, &row, i, some.sum, j);
                    sum->add_product(f.a, f.b);
                }
            }
        });
        return count;
    }
};

} // namespace wf

#endif
