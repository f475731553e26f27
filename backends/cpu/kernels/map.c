/* The element maps and filters of core/problem/element.h, a panel at a time. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/order.h"

/* What a loop is compiled to look for. */
enum { MAY_MASK = 1, MAY_SKIP = 2, MAY_READ_Y = 4, MAY_DO_MORE = 8, MAY_DO_ALL = 15 };

WF_SPECIALIZED vi64 float_difference(wf_type type, vi64 x, vi64 y)
{
    return type == WF_F32 ? (vi64)((vf32)x - (vf32)y) : (vi64)((vf64)x - (vf64)y);
}

/* An integer's distance from y is unsigned. */
WF_SPECIALIZED vi64 mapped(wf_type type, unsigned may, const wf_mapping *m, vi64 x, vi64 y)
{
    const int width = wf_size_of(type);
    const vi64 sign = v_splat_bits(width, sign_bit(type));
    if (!wf_is_float(type)) {
        const vi64 order = wf_is_signed(m->type) ? (vi64){0} : sign;
        if (!m->difference && !m->absolute)
            return x;
        const vi64 swap = v_greater(width, y ^ order, x ^ order) & (x ^ y);
        return ~v_add_words(width, ~(x ^ swap), y ^ swap);
    }
    if (may & MAY_READ_Y && m->difference)
        x = float_difference(type, x, y);
    x &= v_splat_bits(width, m->absolute ? ~sign_bit(type) : UINT64_MAX);
    return may & MAY_DO_MORE && m->negate ? x ^ sign : x;
}

WF_SPECIALIZED vi64 masked_out(int width, unsigned may, const wf_mapping *m, int i, int lane)
{
    const char *row = m->mask.at + i * m->mask.pitch;
    if (!(may & MAY_DO_MORE) || m->mask_size == 1)
        return v_is_zero(width, v_widen_bytes(width, row + lane));
    return v_is_zero(width, width == 4 ? v_load(row + 4 * lane)
                                       : v_widen_integers(WF_U32, row + 4 * lane));
}

WF_SPECIALIZED void count_dropped(int width, int64_t *dropped, vi64 counts)
{
    const wf_type type = width == 1 ? WF_U8 : width == 4 ? WF_U32 : WF_U64;
    const int lanes = WF_VECTOR_BYTES / width;
    WF_UNROLLED
    for (int k = 0; k < lanes; k += WF_DOUBLES)
        v_store(dropped + k,
                (vf64)(v_load(dropped + k) + v_widen_integers(type, (char *)&counts + k * width)));
}

WF_SPECIALIZED int64_t map_as(wf_type type, unsigned may, const wf_mapping *m)
{
    const int width = wf_size_of(type), pitch = m->lanes * width;
    const vi64 fill[] = {v_splat_bits(width, m->fill[0]), v_splat_bits(width, m->fill[1])};
    const vi64 one = v_splat_bits(width, 1);
    const bool has_y = may & MAY_READ_Y && m->y.at, filters = may & (MAY_MASK | MAY_SKIP);
    int64_t total[WF_VECTOR_BYTES] = {0};
    vi64 counts = {0};
    for (int at = 0; at < pitch; at += WF_VECTOR_BYTES) {
        for (int i = 0; i < m->rows; i++) {
            const char *x_at = m->x.at + i * m->x.pitch + at;
            const vi64 x = v_load(x_at),
                       y = has_y ? v_load(m->y.at + i * m->y.pitch + at) : (vi64){0};
            vi64 out = {0};
            if (m->rows == 1) { /* one output's positions, which go on where these end */
                v_prefetch_far(x_at, WF_FAR_BYTES);
                if (has_y)
                    v_prefetch_far(m->y.at, at + WF_FAR_BYTES);
            }
            if (may == MAY_MASK || (may & MAY_MASK && m->mask.at))
                out = masked_out(width, may, m, i, at / width);
            if (wf_is_float(type) && (may == MAY_SKIP || (may & MAY_SKIP && m->skip_nan)))
                out |= v_is_nan(type, x) | v_is_nan(type, y);
            counts = v_add_words(width, counts, out & one);
            v_store(m->to[0] + i * pitch + at,
                    (vf64)v_select(out, fill[0], mapped(type, may, m, x, y)));
            if (has_y && m->to[1])
                v_store(m->to[1] + i * pitch + at, (vf64)v_select(out, fill[1], y));
        }
        if (filters && m->dropped) {
            count_dropped(width, m->dropped + at / width, counts);
            counts = (vi64){0};
        }
    }
    int64_t sum = 0;
    if (filters && !m->dropped) {
        count_dropped(width, total, counts);
        for (int k = 0; k < WF_VECTOR_BYTES / width; k++)
            sum += total[k];
    }
    return sum;
}

WF_SPECIALIZED int64_t map_floats(wf_type type, const wf_mapping *m)
{
    const unsigned needs = (m->mask.at ? MAY_MASK : 0) | (m->skip_nan ? MAY_SKIP : 0) |
                           (m->y.at ? MAY_READ_Y : 0) |
                           (m->negate || m->mask_size > 1 ? MAY_DO_MORE : 0);
    if (needs == MAY_MASK)
        return map_as(type, MAY_MASK, m);
    if (needs == MAY_SKIP)
        return map_as(type, MAY_SKIP, m);
    if (needs == (MAY_MASK | MAY_READ_Y))
        return map_as(type, MAY_MASK | MAY_READ_Y, m);
    return !(needs & ~MAY_READ_Y) ? map_as(type, MAY_READ_Y, m) : map_as(type, MAY_DO_ALL, m);
}

int64_t WF_KERNEL(map)(const wf_mapping *mapping)
{
    const wf_mapping m = *mapping; /* which no store can alias */
    WF_ASSERT(m.rows <= WF_MAX_ROWS && m.mask_size <= wf_size_of(m.type));
    switch (m.type) {
    case WF_F32:
        return map_floats(WF_F32, &m);
    case WF_F64:
        return map_floats(WF_F64, &m);
    case WF_U8:
        return map_as(WF_U8, MAY_DO_ALL, &m);
    case WF_I32:
    case WF_U32:
        return map_as(WF_U32, MAY_DO_ALL, &m);
    case WF_I64:
    case WF_U64:
        return map_as(WF_U64, MAY_DO_ALL, &m);
    case WF_NOT_REAL:
        break;
    }
    WF_UNREACHABLE();
}

/* wf_element_length. Floats need no scaling, since their squares are normal doubles. */
WF_SPECIALIZED vi64 length_keys(wf_type type, const wf_recipe *r, const wf_panel *from, int i,
                                int at)
{
    vi64 largest = {0}, tiny = {0}, exponent = {0};
    vf64 chain = {0}, scale = v_splat(1);
    for (int j = 0; type == WF_F64 && j < r->components; j++)
        largest = v_max(8, largest, v_load(from[j].at + i * from[j].pitch + at) & INT64_MAX);
    if (type == WF_F64)
        tiny = (vi64)((vf64)largest < wf_power_of_two(1 - WF_EXPONENT_BIAS)) & (vi64)(largest != 0);
    const bool lifts = type == WF_F64 && v_any(tiny);
    if (type == WF_F64) {
        const vf64 top = lifts ? either(tiny, v_lift((vf64)largest), (vf64)largest) : (vf64)largest;
        exponent = (vi64)((vu64)top >> WF_FRACTION_BITS) - WF_EXPONENT_BIAS;
        exponent &= (vi64)(exponent <= WF_GREATEST_KEYED_EXPONENT);
        scale = (vf64)((WF_EXPONENT_BIAS - exponent) << WF_FRACTION_BITS);
        exponent -= tiny & WF_LIFT;
    }
    for (int j = 0; j < r->components; j++) {
        vf64 c = v_widen(type, from[j].at + i * from[j].pitch + at);
        if (type == WF_F64)
            c = (lifts ? either(tiny, v_lift(c), c) : c) * scale;
        chain = type == WF_F64 ? v_fma(c, c, chain) : v_multiply_add(c, c, chain);
    }
    const vi64 huge = (vi64)((type == WF_F64 ? (vf64)largest : chain) >=
                             wf_power_of_two(WF_GREATEST_KEYED_EXPONENT));
    vi64 key = (vi64)((vu64)chain + ((vu64)(2 * exponent + WF_LENGTH_BIAS - WF_EXPONENT_BIAS)
                                     << WF_FRACTION_BITS));
    key = v_select((vi64)(chain == 0), v_splat_bits(8, WF_ZERO_LENGTH), key);
    key = v_select(huge, v_splat_bits(8, WF_HUGE_LENGTH), key);
    if (type == WF_F32)
        largest = (vi64)chain;
    return (r->minimum ? ~key : key) | v_is_nan(WF_F64, largest);
}

WF_SPECIALIZED void score_as(wf_type type, const wf_recipe *r, const wf_panel *from, int lanes,
                             int rows, double *to)
{
    for (int i = 0; i < rows; i++) {
        for (int lane = 0; lane < lanes; lane += WF_DOUBLES, to += WF_DOUBLES) {
            const int at = lane * wf_size_of(type);
            if (r->term == WF_TERM_LENGTH) {
                v_store(to, (vf64)length_keys(type, r, from, i, at));
                continue;
            }
            const vf64 product = v_widen(type, from[0].at + i * from[0].pitch + at) *
                                 v_widen(type, from[1].at + i * from[1].pitch + at);
            v_store(to, r->absolute ? v_abs(product) : product);
        }
    }
}

WF_STATIC_ASSERT(2 * WF_GREATEST_KEYED_EXPONENT + 2 * WF_MAX_COMPONENTS + WF_LENGTH_BIAS < 4095,
                 "a length's exponent must fit its key");

void WF_KERNEL(score)(const wf_recipe *recipe, const wf_panel *from, int lanes, int rows, void *to)
{
    const wf_recipe r = *recipe;
    switch (r.type) {
    case WF_F32:
        score_as(WF_F32, &r, from, lanes, rows, to);
        break;
    case WF_F64:
        score_as(WF_F64, &r, from, lanes, rows, to);
        break;
    case WF_NOT_FLOAT:
        WF_UNREACHABLE();
    }
}
