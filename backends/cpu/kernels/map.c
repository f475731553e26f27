/* The element maps and filters of core/problem/element.h, a panel at a time. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"

/* What a loop is compiled to look for. */
enum { MAY_MASK = 1, MAY_SKIP = 2, MAY_READ_Y = 4, MAY_DO_MORE = 8, MAY_DO_ALL = 15 };

/* An integer's distance from y is unsigned. */
WF_SPECIALIZED vi64 mapped(wf_type type, unsigned may, const wf_mapping *m, vi64 x, vi64 y)
{
    const int width = wf_size_of(type);
    const vi64 sign = v_splat_bits(width, sign_bit(type));
    if (!wf_is_float(type)) {
        const vi64 order = wf_is_signed(m->type) ? (vi64){0} : sign;
        if (!m->difference && !m->absolute)
            return x;
        const vi64 greater = v_max(width, x ^ order, y ^ order) ^ order;
        return ~v_add_words(width, ~greater, greater ^ x ^ y);
    }
    if (may & MAY_READ_Y && m->difference)
        x = v_subtract_floats(type, x, y);
    x &= v_splat_bits(width, m->absolute ? ~sign_bit(type) : UINT64_MAX);
    return may & MAY_DO_MORE && m->negate ? x ^ sign : x;
}

WF_SPECIALIZED vi64 masked_out(int width, unsigned may, const wf_mapping *m, const char *at)
{
    if (!(may & MAY_DO_MORE) || m->mask_size == 1 || width == 1)
        return v_is_zero(width, v_widen_to(width, WF_U8, at));
    return v_is_zero(width, v_widen_to(width, WF_U32, at));
}

/* `tally` has lost 1 for each position. */
WF_SPECIALIZED void count_dropped(int width, int64_t *dropped, vi64 tally)
{
    const wf_type type = width == 1 ? WF_I8 : width == 4 ? WF_I32 : WF_I64;
    const int lanes = WF_VECTOR_BYTES / width;
    WF_UNROLLED
    for (int k = 0; k < lanes; k += WF_DOUBLES)
        v_store(dropped + k,
                (vf64)(v_load(dropped + k) - v_widen_integers(type, (char *)&tally + k * width)));
}

/* Goes down the panel a vector of lanes at a time; or along it, if it is one output's positions. */
WF_SPECIALIZED int64_t map_as(wf_type type, unsigned may, const wf_mapping *m)
{
    const int width = wf_size_of(type), lanes = WF_VECTOR_BYTES / width;
    const vi64 fill[] = {v_splat_bits(width, m->fill[0]), v_splat_bits(width, m->fill[1])};
    const bool has_y = may == MAY_DO_ALL ? m->y.at != NULL : may & MAY_READ_Y;
    const bool masks = may == MAY_DO_ALL ? m->mask.at != NULL : may & MAY_MASK;
    const bool filters = may & (MAY_MASK | MAY_SKIP), along = m->rows == 1 && !m->dropped;
    const int steps = along ? m->lanes / lanes : m->rows;
    const int64_t x_step = along ? WF_VECTOR_BYTES : m->x.pitch;
    const int64_t y_step = along ? WF_VECTOR_BYTES : m->y.pitch;
    const int64_t mask_step = along ? lanes * m->mask_size : m->mask.pitch;
    const int64_t to_step = along ? WF_VECTOR_BYTES : m->lanes * width;
    int64_t total[WF_VECTOR_BYTES] = {0};
    WF_ASSERT(!filters || width > 1 || -steps >= INT8_MIN);
    for (int lane = 0; lane < (along ? 1 : m->lanes); lane += lanes) {
        int64_t x_at = lane * width, y_at = x_at, to_at = x_at, mask_at = lane * m->mask_size;
        vi64 tally = {0};
        uint64_t bits = 0;
        for (int i = 0; i < steps; i++) {
            const vi64 x = v_load(m->x.at + x_at), y = has_y ? v_load(m->y.at + y_at) : (vi64){0};
            vi64 out = masks ? masked_out(width, may, m, m->mask.at + mask_at) : (vi64){0};
            if (along) {
                v_prefetch_far(m->x.at + x_at, WF_FAR_BYTES);
                if (has_y)
                    v_prefetch_far(m->y.at + y_at, WF_FAR_BYTES);
            }
            if (wf_is_float(type) && (may == MAY_DO_ALL ? m->skip_nan : may & MAY_SKIP))
                out |= v_is_nan(type, x) | v_is_nan(type, y);
            const vi64 value = mapped(type, may, m, x, y);
            v_store(m->to[0] + to_at, (vf64)(filters ? v_select(out, fill[0], value) : value));
            if (filters && has_y && m->to[1])
                v_store(m->to[1] + to_at, (vf64)v_select(out, fill[1], y));
            tally = v_add_words(width, tally, out);
            if (filters && m->left_out) {
                const unsigned first = (unsigned)(i * lanes);
                bits = (first % 64 ? bits : 0) | v_bits(width, out) << first % 64;
                m->left_out[first / 64] = bits;
            }
            x_at += x_step, y_at += y_step, to_at += to_step, mask_at += mask_step;
        }
        if (filters && (along || m->dropped))
            count_dropped(width, m->dropped ? m->dropped + lane : total, tally);
    }
    int64_t sum = 0;
    for (int k = 0; filters && along && k < lanes; k++)
        sum += total[k];
    return sum;
}

WF_SPECIALIZED int64_t map_typed(wf_type type, const wf_mapping *m)
{
    const bool floats = wf_is_float(type);
    const unsigned needs = (m->mask.at ? MAY_MASK : 0) | (floats && m->skip_nan ? MAY_SKIP : 0) |
                           (m->y.at ? MAY_READ_Y : 0) |
                           (m->negate || m->mask_size > 1 ? MAY_DO_MORE : 0);
    if (needs == MAY_MASK)
        return map_as(type, MAY_MASK, m);
    if (needs == MAY_READ_Y && type != WF_U8)
        return map_as(type, MAY_READ_Y, m);
    if (floats && needs == MAY_SKIP)
        return map_as(type, MAY_SKIP, m);
    if (floats && needs == (MAY_MASK | MAY_READ_Y))
        return map_as(type, MAY_MASK | MAY_READ_Y, m);
    return map_as(type, MAY_DO_ALL, m);
}

int64_t WF_KERNEL(map)(const wf_mapping *mapping)
{
    const wf_mapping m = *mapping; /* which no store can alias */
    WF_ASSERT(m.rows <= WF_MAX_ROWS && m.mask_size <= wf_size_of(m.type));
    WF_ASSERT(!m.left_out || (m.rows == 1 && !m.dropped));
    switch (m.type) {
    case WF_F32:
        return map_typed(WF_F32, &m);
    case WF_F64:
        return map_typed(WF_F64, &m);
    case WF_U8:
        return map_typed(WF_U8, &m);
    case WF_I32:
    case WF_U32:
        return map_typed(WF_U32, &m);
    case WF_I64:
    case WF_U64:
        return map_typed(WF_U64, &m);
    case WF_NOT_REAL:
        break;
    }
    WF_UNREACHABLE();
}
