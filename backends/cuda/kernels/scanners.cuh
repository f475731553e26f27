/* A warp's scan of one line: of floating-point sums, or of words (core/line.h).
 *
 * The whole warp makes every call but `scan_alone`. A tile is loaded and stored with neighbouring
 * lanes side by side, and passes through shared memory so that each lane scans consecutive items.
 */
#ifndef WF_KERNELS_SCANNERS_CUH
#define WF_KERNELS_SCANNERS_CUH

#include "backends/cuda/kernels/terms.cuh"
#include "core/line.h"

namespace wf {

/* The padding keeps both orders clear of bank conflicts. */
struct scan_tile {
    uint64_t slots[WF_SCAN_TILE + warp_size];

    WF_DEVICE uint64_t &operator[](int i)
    {
        return slots[i + i / WF_SCAN_ITEMS];
    }

    WF_DEVICE uint64_t &mine(int item)
    {
        return slots[lane_index() * (WF_SCAN_ITEMS + 1) + item];
    }
};

WF_DEVICE scan_tile &warp_tile()
{
    __shared__ scan_tile tiles[WF_BLOCK_WARPS];
    return tiles[warp_index()];
}

template <typename Bits>
WF_DEVICE void store_tile(scan_tile &tile, char *out, int64_t step, int count)
{
#pragma unroll
    for (int k = 0; k < WF_SCAN_ITEMS; k++) {
        const int i = k * warp_size + lane_index();
        if (i < count)
            *(Bits *)(out + i * step) = (Bits)tile[i];
    }
}

/* For each tile of a range: fills it with convert(element, whether there is one), calls scan(count)
 * to turn it into the bits of results, and stores those. The next tile loads meanwhile. */
template <typename Bits, typename Convert, typename Scan>
WF_DEVICE void sweep_tiles(const wf_problem &p, int64_t line, wf_range range, Convert convert,
                           Scan scan)
{
    const int64_t x_step = p.dim[0].stride[WF_SLOT_X], out_step = p.dim[0].stride[WF_SLOT_OUT];
    const char *x = wf_output_at(&p, WF_SLOT_X, line) + (range.begin + lane_index()) * x_step;
    char *out = wf_output_at(&p, WF_SLOT_OUT, line) + range.begin * out_step;
    scan_tile &tile = warp_tile();
    Bits next[WF_SCAN_ITEMS];
    const auto fetch = [&](int64_t left) {
        const int count = (int)wf_least(left, WF_SCAN_TILE);
#pragma unroll
        for (int k = 0; k < WF_SCAN_ITEMS; k++) {
            next[k] = k * warp_size + lane_index() < count ? *(const Bits *)x : 0;
            x += warp_size * x_step;
        }
    };
    fetch(range.end - range.begin);
    for (int64_t left = range.end - range.begin; left > 0; left -= WF_SCAN_TILE) {
        const int count = (int)wf_least(left, WF_SCAN_TILE);
        __syncwarp();
#pragma unroll
        for (int k = 0; k < WF_SCAN_ITEMS; k++) {
            const int i = k * warp_size + lane_index();
            tile[i] = convert(next[k], i < count);
        }
        fetch(left - WF_SCAN_TILE);
        __syncwarp();
        scan(count);
        __syncwarp();
        if (p.bytes[WF_SLOT_OUT] == sizeof(Bits))
            store_tile<Bits>(tile, out, out_step, count);
        else
            store_tile<uint64_t>(tile, out, out_step, count);
        out += WF_SCAN_TILE * out_step;
    }
}

template <typename T>
struct sum_scanner {
    using bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    using progress = wf_ball; /* what scan_alone leaves for the warp */
    static constexpr int words = WF_ACC_WORDS;

    struct memory {
        warp_accumulator rest;
        uint32_t room[WF_SUM_ROOM];
    };

    const wf_launch &l;
    memory &m;
    wf_ball near = {0, 0, 0};

    static WF_DEVICE memory &warp_memory()
    {
        __shared__ memory all[WF_BLOCK_WARPS];
        return all[warp_index()];
    }

    WF_DEVICE explicit sum_scanner(const wf_launch &launch) : l(launch), m(warp_memory())
    {
    }

    /* Runs `work` on the wide accumulator in one lane. */
    template <typename Work>
    WF_DEVICE void alone(Work work)
    {
        __syncwarp();
        if (lane_index() == 0)
            work(&m.rest.acc);
        __syncwarp();
    }

    WF_DEVICE void rebalance()
    {
        alone([&](wf_accumulator *rest) {
            wf_prefix_gather(rest, near);
            near = wf_prefix_extract(rest, m.room);
        });
        near = broadcast(near);
    }

    WF_DEVICE void clear()
    {
        m.rest.clear();
        near = wf_ball{0, 0, 0};
    }

    WF_DEVICE void resume(progress from)
    {
        clear();
        if (wf_is_finite(from.high)) {
            near = from;
        } else {
            alone([&](wf_accumulator *rest) { wf_wide_add(rest, from.high); });
            near.error = wf_infinity();
        }
    }

    WF_DEVICE void open(int64_t line)
    {
        if (!l.problem.bytes[WF_SLOT_CARRY]) {
            resume(wf_ball{wf_line_initial(&l.problem, line), 0, 0});
            return;
        }
        clear();
        alone([&](wf_accumulator *rest) { wf_line_open_sum(&l.problem, line, rest); });
        rebalance();
    }

    WF_DEVICE void close(int64_t line)
    {
        if (l.problem.write_total || l.problem.bytes[WF_SLOT_CARRY])
            alone([&](wf_accumulator *rest) {
                wf_prefix_gather(rest, near);
                wf_line_close_sum(&l.problem, line, rest, m.room);
            });
    }

    WF_DEVICE void save(int cell)
    {
        alone([&](wf_accumulator *rest) {
            wf_prefix_gather(rest, near);
            if (wf_detail_in_headroom(rest))
                wf_detail_carry(rest);
        });
        for (int k = lane_index(); k < words; k += warp_size)
            l.scratch->u.scan.carry[k][cell] = (uint64_t)m.rest.acc.word[k];
    }

    WF_DEVICE void restore(int cell)
    {
        clear();
        for (int k = lane_index(); k < words; k += warp_size)
            m.rest.acc.word[k] = (int64_t)l.scratch->u.scan.carry[k][cell];
        rebalance();
    }

    WF_DEVICE void add_count(int64_t count)
    {
        count = warp_reduce(count, [](int64_t a, int64_t b) { return a + b; });
        alone([&](wf_accumulator *rest) { rest->word[WF_ACC_COUNT] += count; });
    }

    /* Only `save` may follow. */
    WF_DEVICE void skip(int64_t line, wf_range range)
    {
        exact_sum<warp_accumulator> sum{&m.rest};
        const int64_t count = typed_terms<T, terms::values>::read(
            &sum, l, line, range, share{lane_index(), warp_size, 0, 1});
        sum.flush();
        add_count(count);
    }

    /* By one lane. Returns whether it closed the line; if not, it may have made a start. */
    WF_DEVICE bool scan_alone(int64_t line, wf_range *range, progress *left) const
    {
        return wf_line_scan_short_sum(&l.problem, line, range, left);
    }

    WF_DEVICE void advance(int64_t line, wf_range range)
    {
        int64_t count = 0;
        sweep_tiles<bits>(
            l.problem, line, range,
            [&](bits element, bool present) {
                T x;
                memcpy(&x, &element, sizeof x);
                present &= !(l.problem.recipe.skip_nan && x != x);
                count += present;
                return wf_bits_of(present ? x : 0);
            },
            [&](int items) {
                if (!scan_on_grids())
                    near = redo_tile(l, m, near, items);
            });
        if (l.problem.bytes[WF_SLOT_CARRY])
            add_count(count);
    }

private:
    struct sums {
        double coarse, fine;
    };

    /* Sets *result to the bits that the upper end rounds to. Returns whether the lower end agrees.
     */
    template <wf_type Type>
    static WF_DEVICE bool round(sums prefix, double reach, uint64_t *result)
    {
        if (Type == WF_F64) {
            *result = wf_bits_of(prefix.coarse + (prefix.fine + reach));
            return *result == wf_bits_of(prefix.coarse + (prefix.fine - reach));
        }
        /* Rounding down makes a zero negative; adding 0 restores it. */
        const double below = __dadd_rd(prefix.coarse, prefix.fine - reach) + 0.0;
        *result = __float_as_uint((float)__dadd_ru(prefix.coarse, prefix.fine + reach));
        return *result == __float_as_uint((float)below);
    }

    template <wf_type Type>
    WF_DEVICE bool round_all(const sums (&item)[WF_SCAN_ITEMS], sums before, double reach,
                             uint64_t (&result)[WF_SCAN_ITEMS]) const
    {
        bool decided = true;
#pragma unroll
        for (int k = 0; k < WF_SCAN_ITEMS; k++)
            decided &= round<Type>(sums{before.coarse + item[k].coarse, before.fine + item[k].fine},
                                   reach, &result[k]);
        return decided;
    }

    /* The method of core/exact/prefix.h. Leaves everything as it was if it returns false. */
    WF_DEVICE bool scan_on_grids()
    {
        const auto plus = [](sums a, sums b) { return sums{a.coarse + b.coarse, a.fine + b.fine}; };
        scan_tile &tile = warp_tile();
        double x[WF_SCAN_ITEMS], carry_dust[2], dust = 0;
        int largest = 0;
#pragma unroll
        for (int k = 0; k < WF_SCAN_ITEMS; k++) {
            x[k] = wf_double_of(tile.mine(k));
            largest = max(largest, __double2hiint(x[k]) & INT32_MAX);
        }
        largest = warp_all_reduce(largest, [](int a, int b) { return max(a, b); });
        const wf_ball before = wf_ball_normalize(near);
        wf_grids grids;
        if (!wf_grids_choose(&grids, before, wf_exponent_above(__hiloint2double(largest, 0))))
            return false;
        wf_ball start = wf_grids_place(grids, before, carry_dust);

        sums item[WF_SCAN_ITEMS], own = {0, 0}, total;
#pragma unroll
        for (int k = 0; k < WF_SCAN_ITEMS; k++) {
            const wf_split s = wf_grids_split(grids, x[k]);
            const sums with = plus(own, sums{s.coarse, s.fine});
            item[k] = l.problem.exclusive ? own : with;
            own = with;
            dust += fabs(s.dust);
        }
        const sums lower =
            plus(sums{start.high, start.low}, warp_exclusive_scan(own, plus, sums{0, 0}, &total));
        if (__any_sync(all_lanes, dust != 0))
            start.error += warp_all_reduce(dust, [](double a, double b) { return a + b; });

        const double reach = wf_grids_reach(grids, start.error);
        uint64_t result[WF_SCAN_ITEMS];
        const bool decided = sizeof(T) == 4 && l.problem.recipe.out_type == WF_F32
                                 ? round_all<WF_F32>(item, lower, reach, result)
                                 : round_all<WF_F64>(item, lower, reach, result);
        if (!__all_sync(all_lanes, decided))
            return false;
        if (dust != 0 || (lane_index() == 0 && (carry_dust[0] != 0 || carry_dust[1] != 0)))
            keep_dust(m, grids, carry_dust[0], carry_dust[1]);
#pragma unroll
        for (int k = 0; k < WF_SCAN_ITEMS; k++)
            tile.mine(k) = result[k];
        near = wf_ball{start.high + total.coarse, start.low + total.fine, start.error};
        return true;
    }

    static __device__ __noinline__ void keep_dust(memory &m, wf_grids grids, double of_high,
                                                  double of_low)
    {
        for (int k = 0; k < WF_SCAN_ITEMS; k++)
            m.rest.add(wf_grids_split(grids, wf_double_of(warp_tile().mine(k))).dust);
        if (lane_index() == 0) {
            m.rest.add(of_high);
            m.rest.add(of_low);
        }
    }

    static __device__ __noinline__ wf_ball redo_tile(const wf_launch &l, memory &m, wf_ball near,
                                                     int items)
    {
        scan_tile &tile = warp_tile();
        __syncwarp();
        if (lane_index() == 0) {
            wf_accumulator *rest = &m.rest.acc;
            wf_prefix_gather(rest, near);
            for (int i = 0; i < items; i++) {
                const double result =
                    wf_prefix_step(rest, &near, wf_double_of(tile[i]), &l.problem, m.room);
                union {
                    double wide;
                    float narrow;
                } stored = {0};
                wf_store_float(&stored, l.problem.recipe.out_type, result);
                memcpy(&tile[i], &stored, sizeof stored);
            }
            near = wf_prefix_extract(rest, m.room);
            l.notes->took_exact_pass = 1;
        }
        return broadcast(near);
    }
};

template <typename Bits>
struct word_scanner {
    using progress = uint64_t;
    static constexpr int words = 1;

    const wf_launch &l;
    const wf_recipe &r;
    uint64_t word = 0;

    WF_DEVICE explicit word_scanner(const wf_launch &launch) : l(launch), r(launch.problem.recipe)
    {
    }

    WF_DEVICE uint64_t operator()(uint64_t a, uint64_t b) const
    {
        return wf_combine_words(r.combine, a, b);
    }

    WF_DEVICE void clear()
    {
        word = wf_line_identity(&r);
    }

    WF_DEVICE void resume(progress from)
    {
        word = from;
    }

    WF_DEVICE void open(int64_t line)
    {
        word = wf_line_open_word(&l.problem, line);
    }

    WF_DEVICE void close(int64_t line)
    {
        __syncwarp();
        if (lane_index() == 0)
            wf_line_close_word(&l.problem, line, word);
    }

    WF_DEVICE void save(int cell)
    {
        __syncwarp();
        if (lane_index() == 0)
            l.scratch->u.scan.carry[0][cell] = word;
    }

    WF_DEVICE void restore(int cell)
    {
        word = l.scratch->u.scan.carry[0][cell];
    }

    WF_DEVICE uint64_t word_of(Bits element, bool present) const
    {
        uint64_t x = element;
        if (sizeof(Bits) == 4 && r.type == WF_I32)
            x = (uint64_t)(int32_t)element;
        if (sizeof(Bits) > 1 && wf_is_float(r.type))
            x = wf_key_of_float(sizeof(Bits) == 4 ? __uint_as_float((uint32_t)x) : wf_double_of(x),
                                r.minimum);
        else if (r.state == WF_STATE_EXTREME)
            x = wf_flip_integer(x, &r);
        return present && !(r.skip_nan && x == WF_NAN_KEY) ? x : wf_combine_identity(r.combine);
    }

    WF_DEVICE uint64_t bits_of(uint64_t x) const
    {
        if (r.state != WF_STATE_EXTREME)
            return x;
        Bits element;
        if (sizeof(Bits) == 1 || !wf_is_float(r.type))
            return wf_flip_integer(x, &r);
        std::conditional_t<sizeof(Bits) == 4, float, double> stored;
        wf_store_float(&stored, sizeof(Bits) == 4 ? WF_F32 : WF_F64, wf_float_of_key(x, r.minimum));
        memcpy(&element, &stored, sizeof element);
        return element;
    }

    /* As a sink, for `skip`. */
    using bits = Bits;
    static constexpr int operands = 1;
    static constexpr bool indexed = false;

    template <typename Position>
    WF_DEVICE void add(const quad<Bits> &q, Position)
    {
#pragma unroll
        for (int k = 0; k < 4; k++)
            word = (*this)(word, word_of(q.x[k], q.keep >> k & 1));
    }

    WF_DEVICE void skip(int64_t line, wf_range range)
    {
        if (lane_index())
            clear();
        walk_strides(*this, l, line, range, share{lane_index(), warp_size, 0, 1});
        word = warp_all_reduce(word, *this);
    }

    WF_DEVICE bool scan_alone(int64_t line, wf_range *range, progress *) const
    {
        const wf_problem &p = l.problem;
        wf_line_close_word(&p, line,
                           wf_line_scan_words(&p, r, line, *range, wf_line_open_word(&p, line)));
        return true;
    }

    WF_DEVICE void advance(int64_t line, wf_range range)
    {
        sweep_tiles<Bits>(
            l.problem, line, range,
            [&](Bits element, bool present) { return word_of(element, present); },
            [&](int) {
                scan_tile &tile = warp_tile();
                const uint64_t neutral = wf_combine_identity(r.combine);
                uint64_t own = neutral, total;
#pragma unroll
                for (int k = 0; k < WF_SCAN_ITEMS; k++)
                    own = (*this)(own, tile.mine(k));
                own = (*this)(word, warp_exclusive_scan(own, *this, neutral, &total));
                word = (*this)(word, total);
#pragma unroll
                for (int k = 0; k < WF_SCAN_ITEMS; k++) {
                    const uint64_t with = (*this)(own, tile.mine(k));
                    tile.mine(k) = bits_of(l.problem.exclusive ? own : with);
                    own = with;
                }
            });
    }
};

} // namespace wf

#endif
