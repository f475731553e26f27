/* Sums and moments: from elements to terms, and the partial that the bounded pass makes of them. */
#ifndef WF_KERNELS_TERMS_CUH
#define WF_KERNELS_TERMS_CUH

#include "backends/cuda/kernels/interval.cuh"
#include "core/partial.h"

namespace wf {

enum class terms { values, squares, pairs, moments };

/* A sink for floating-point elements. Sum is bounded_sum or an exact_sum. */
template <typename T, terms Kind, typename Sum>
struct term_sink {
    using bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    static constexpr int operands = Kind == terms::pairs ? 2 : 1;
    static constexpr bool indexed = false;

    const wf_recipe &recipe;
    Sum *sum; /* two for moments */

    template <typename Position>
    WF_DEVICE void add(const quad<bits> &q, Position)
    {
        T x[4], y[4];
        memcpy(x, q.x, sizeof x);
        memcpy(y, q.y, sizeof y);

        if (Kind == terms::pairs && recipe.difference) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                x[k] -= y[k];
                y[k] = recipe.term == WF_TERM_SQUARE ? x[k] : 1;
            }
        }
#pragma unroll
        for (int k = 0; k < 4 && Kind != terms::squares; k++) {
            x[k] = mapped(x[k]);
            y[k] = mapped(y[k]);
        }
        if constexpr (Kind == terms::values || Kind == terms::moments)
            sum[0].add_values(x);
        if constexpr (Kind != terms::values)
            sum[Kind == terms::moments].add_products(x, Kind == terms::pairs ? y : x);
    }

    WF_DEVICE T mapped(T x) const
    {
        bits word;
        memcpy(&word, &x, sizeof x);
        word &= ~((bits)recipe.absolute << (8 * sizeof(bits) - 1));
        memcpy(&x, &word, sizeof x);
        return x;
    }
};

/* Each reads a thread's share of an output into `sum`, and returns how many positions it kept. */
template <typename T, terms Kind, bool Matrix = false, int Bytes = WF_TILE_BYTES>
struct typed_terms {
    static constexpr int sums = Kind == terms::moments ? 2 : 1;
    static constexpr bool has_vectors = true;

    template <typename Sum>
    static WF_DEVICE int64_t read(Sum *sum, const wf_launch &l, int64_t output, wf_range range,
                                  share s)
    {
        term_sink<T, Kind, Sum> sink{l.problem.recipe, sum};
        return walk_strides<Matrix, Bytes>(sink, l, output, range, s);
    }

    template <int TileBytes, typename Sum>
    static WF_DEVICE int64_t read_vectors(Sum *sum, const wf_problem &p, int64_t output,
                                          wf_range range, int team, int teams)
    {
        term_sink<T, Kind, Sum> sink{p.recipe, sum};
        walk_vectors<TileBytes>(sink, p, output, range, team, teams);
        return team == 0 && threadIdx.x == 0 ? range.end - range.begin : 0;
    }
};

template <int Sums>
struct any_terms {
    static constexpr int sums = Sums;
    static constexpr bool has_vectors = false;

    template <typename Sum>
    static WF_DEVICE int64_t read(Sum *sum, const wf_launch &l, int64_t output, wf_range range,
                                  share s)
    {
        const wf_problem &p = l.problem;
        int64_t count = 0;
        walk_elements(l, output, range, s, [&](const wf_row &row, int64_t i) {
            count++;
#pragma unroll 1
            for (int64_t j = 0; j < wf_element_products(&p.recipe); j++) {
                const wf_factors f = wf_element_factors(&p, &row, i, j);
                sum[0].add_product(f.a, f.b);
                if constexpr (Sums > 1)
                    sum[1].add_product(f.a, f.a);
            }
        });
        return count;
    }
};

template <int Sums>
constexpr int room_for = Sums > 1 ? WF_MOMENTS_ROOM : WF_SUM_ROOM;

/* The exact pass over one output, by one warp. */
template <int Sums>
WF_DEVICE void redo_in_warp(const wf_launch &l, int64_t output)
{
    __shared__ warp_accumulator wide[WF_BLOCK_WARPS][Sums];
    __shared__ uint32_t room[WF_BLOCK_WARPS][room_for<Sums>];
    warp_accumulator *mine = wide[warp_index()];
    exact_sum<warp_accumulator> sum[Sums];
    for (int k = 0; k < Sums; k++) {
        mine[k].clear();
        sum[k].wide = &mine[k];
    }
    int64_t count = any_terms<Sums>::read(sum, l, output, wf_range_of(&l.problem, output),
                                          share{lane_index(), warp_size, 0, 1});
    for (int k = 0; k < Sums; k++)
        sum[k].flush();
    count = warp_reduce(count, [](int64_t a, int64_t b) { return a + b; });
    __syncwarp();
    if (lane_index() == 0) {
        mine->acc.word[WF_ACC_COUNT] = count;
        wf_emit_rounded(&l.problem, output, &mine->acc, room[warp_index()], Sums > 1);
        l.notes->took_exact_pass = 1;
    }
}

template <int Sums>
struct sum_state {
    static constexpr bool ordered = false, may_be_undecided = true;

    struct partial {
        interval sum[Sums];
        int64_t count; /* negative once a term has been NaN */
    };

    static WF_DEVICE partial identity(const wf_recipe &)
    {
        return partial{};
    }

    static WF_DEVICE partial merge(const wf_recipe &, partial a, const partial &b)
    {
#pragma unroll
        for (int k = 0; k < Sums; k++)
            a.sum[k].merge(b.sum[k]);
        a.count = (a.count | b.count) < 0 ? -1 : (int64_t)((uint64_t)a.count + (uint64_t)b.count);
        return a;
    }

    static WF_DEVICE bool emit(const wf_problem &p, int64_t output, const partial &x)
    {
        return wf_emit_estimate(
            &p, output, wf_estimate{x.sum[0].ball(), x.sum[Sums - 1].ball(), x.count, x.count < 0},
            Sums > 1);
    }

    static WF_DEVICE bool emit_if_plain(const wf_problem &p, int64_t output, const partial &x)
    {
        double result;
        if (Sums > 1 || p.recipe.finish != WF_FINISH_VALUE || p.initial != WF_INITIAL_NONE ||
            p.rank - p.reduced > 1 || p.fused ||
            !wf_ball_round(x.sum[0].ball(), p.recipe.out_type, &result))
            return false;
        wf_store_float(p.base[WF_SLOT_OUT] + output * p.dim[p.reduced].stride[WF_SLOT_OUT],
                       p.recipe.out_type, result);
        return true;
    }

    static WF_DEVICE void redo(const wf_launch &l, int64_t output)
    {
        redo_in_warp<Sums>(l, output);
    }
};

/* The bounded pass, in the form that the shapes take. */
template <typename Terms>
struct sum_reader {
    using state = sum_state<Terms::sums>;
    using partial = typename state::partial;

    static WF_DEVICE partial read(const wf_launch &l, int64_t output, wf_range range, share s)
    {
        bounded_sum sum[Terms::sums];
        return partial_of(sum, Terms::read(sum, l, output, range, s));
    }

    static WF_DEVICE partial read_vectors(const wf_problem &p, int team, int teams)
    {
        bounded_sum sum[Terms::sums];
        return partial_of(sum, Terms::template read_vectors<WF_FLAT_TILE_BYTES>(
                                   sum, p, 0, wf_range{0, p.length}, team, teams));
    }

    static WF_DEVICE partial partial_of(const bounded_sum *sum, int64_t count)
    {
        partial x;
#pragma unroll
        for (int k = 0; k < Terms::sums; k++)
            x.sum[k] = sum[k].sum;
        x.count = sum[0].nan ? -1 : count;
        return x;
    }
};

} // namespace wf

#endif
