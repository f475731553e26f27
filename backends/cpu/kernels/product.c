/* Floating-point products, in the tree of core/exact/scaled.h. Scaling by a power of two changes no
 * rounding, so exponents are taken out and added up in any order, and a mantissa need only be
 * brought back below 2 before it could overflow. */
#include "backends/cpu/kernels/balls.h"
#include "backends/cpu/kernels/shuffles.h"

WF_STATIC_ASSERT((int)WF_MOST_LEAVES < (int)WF_EXPONENT_BIAS,
                 "the product of the mantissas would overflow");
WF_STATIC_ASSERT(WF_PRODUCT_ROWS == 8 && 4 * 149 + 2 * (1 + WF_PRODUCT_LEVELS) < WF_EXPONENT_BIAS,
                 "a lane's node is two fours, and stays finite through every level");

/* wf_scaled_of: returns the mantissas, and adds to the exponents. */
WF_SPECIALIZED vf64 mantissas(vf64 x, vi64 *exponent)
{
    const vi64 field = (vi64)v_splat(wf_infinity());
    const vi64 ordinary = are_finite(x) & (vi64)(x != 0);
    const vi64 small = ordinary & (vi64)(v_abs(x) < wf_power_of_two(1 - WF_EXPONENT_BIAS));
    if (v_any(small)) {
        x = either(small, v_lift(only_if(small, x)), x);
        *exponent -= small & WF_LIFT;
    }
    *exponent += (vi64)((vu64)((vi64)x & field) >> WF_FRACTION_BITS) - WF_EXPONENT_BIAS;
    return either(ordinary, (vf64)(((vi64)x & ~field) | (vi64)v_splat(1)), x);
}

/* Four floats cannot leave the range of normal doubles. */
WF_SPECIALIZED vf64 leaf_at(wf_type type, const char *at, vi64 *exponent)
{
    return type == WF_F32 ? v_widen(type, at) : mantissas(v_widen(type, at), exponent);
}

WF_SPECIALIZED vf64 pairs_of(vf64 a, vf64 b)
{
    return v_alternate(a, b, false) * v_alternate(a, b, true);
}

WF_SPECIALIZED wf_scaled node_of(wf_type type, const char *x, int n)
{
    const int vector = WF_DOUBLES * wf_size_of(type);
    vf64 node[WF_MOST_LEAVES / 2 / WF_DOUBLES];
    vi64 exponent = {0};
    int nodes = n / 2 / WF_DOUBLES;
    for (int k = 0; k < nodes; k++) {
        const char *at = x + 2 * k * vector;
        v_read_ahead(at, 2 * vector);
        node[k] = pairs_of(leaf_at(type, at, &exponent), leaf_at(type, at + vector, &exponent));
        if (type == WF_F32)
            node[k] = mantissas(node[k], &exponent);
    }
    for (; nodes > 1; nodes /= 2)
        for (int k = 0; k < nodes / 2; k++)
            node[k] = pairs_of(node[2 * k], node[2 * k + 1]);
    vf64 last = node[0];
    for (int left = WF_DOUBLES; left > 1; left /= 2)
        last = pairs_of(last, last);
    wf_scaled root = wf_scaled_of(last[0]);
    root.exponent += (int64_t)v_add_word_lanes((vu64)exponent);
    return root;
}

wf_scaled WF_KERNEL(multiply)(wf_type type, const void *x, int n)
{
    double padded[2 * WF_DOUBLES];
    WF_ASSERT(n >= 1 && n <= WF_MOST_LEAVES);
    if (n < 2 * WF_DOUBLES) {
        for (int i = 0; i < 2 * WF_DOUBLES; i++)
            padded[i] = i < n ? wf_load_float((const char *)x + i * wf_size_of(type), type) : 1;
        return node_of(WF_F64, (const char *)padded, 2 * WF_DOUBLES);
    }
    switch (type) {
    case WF_F32:
        return node_of(WF_F32, x, n);
    case WF_F64:
        return node_of(WF_F64, x, n);
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}

/* Brings normal numbers into [1, 4), and subnormal ones above 2^-52, by one exact multiplication.
 */
WF_SPECIALIZED vf64 near_one(vf64 x, vi64 *exponent)
{
    const vi64 field = (vi64)x & (vi64)v_splat(wf_infinity());
    const vi64 scale = v_max(4, (vi64)v_splat(0x1p1023) - field, (vi64)v_splat(0x1p-1022));
    *exponent -= (vi64)((vu64)scale >> WF_FRACTION_BITS) - WF_EXPONENT_BIAS;
    return x * (vf64)scale;
}

/* Neighbouring vectors of nodes, which share their rows' addresses and prefetches. */
typedef struct nodes {
    vf64 of[WF_WIDENED_ABREAST];
} nodes;

WF_SPECIALIZED nodes join(int width, nodes left, nodes right)
{
    WF_UNROLLED
    for (int j = 0; j < width; j++)
        left.of[j] *= right.of[j];
    return left;
}

WF_SPECIALIZED nodes all_near_one(int width, nodes n, vi64 *exponent)
{
    WF_UNROLLED
    for (int j = 0; j < width; j++)
        n.of[j] = near_one(n.of[j], exponent + j);
    return n;
}

WF_SPECIALIZED nodes leaves_of(wf_type type, int width, const wf_panels *t, int i, int lane,
                               vi64 *exponent)
{
    const int size = wf_size_of(type);
    const char *row = t->x.at + i * t->x.pitch + lane * size;
    nodes n = {{{0}}};
    fetch_ahead(t, 0, i, lane * size);
    WF_UNROLLED
    for (int j = 0; j < width; j++)
        n.of[j] = v_widen(type, row + j * WF_DOUBLES * size);
    return type == WF_F32 ? n : all_near_one(width, n, exponent);
}

/* Each gives the node over up to so many of the `rows` from i on. */
WF_SPECIALIZED nodes two_leaves(wf_type type, int width, const wf_panels *t, int i, int rows,
                                int lane, vi64 *exponent)
{
    const nodes first = leaves_of(type, width, t, i, lane, exponent);
    return rows <= 1 ? first : join(width, first, leaves_of(type, width, t, i + 1, lane, exponent));
}

WF_SPECIALIZED nodes four_leaves(wf_type type, int width, const wf_panels *t, int i, int rows,
                                 int lane, vi64 *exponent)
{
    const nodes first = two_leaves(type, width, t, i, rows, lane, exponent);
    return rows <= 2
               ? first
               : join(width, first, two_leaves(type, width, t, i + 2, rows - 2, lane, exponent));
}

/* Four floats, times a number near one, stay in the range of normal doubles. */
WF_SPECIALIZED nodes eight_leaves(wf_type type, int width, const wf_panels *t, int i, int rows,
                                  int lane, vi64 *exponent)
{
    const nodes first = four_leaves(type, width, t, i, rows, lane, exponent);
    if (rows <= 4)
        return first;
    return join(width, type == WF_F32 ? all_near_one(width, first, exponent) : first,
                four_leaves(type, width, t, i + 4, rows - 4, lane, exponent));
}

/* Takes `width` vectors at a time from `lane` on, and returns where it stopped. */
WF_SPECIALIZED int multiply_panel(wf_type type, int width, wf_states *s, const wf_panels *t,
                                  int lane)
{
    const int64_t before = s->rows;
    for (; lane + (width - 1) * WF_DOUBLES < t->lanes; lane += width * WF_DOUBLES) {
        vi64 exponent[WF_WIDENED_ABREAST] = {{0}};
        WF_UNROLLED
        for (int j = 0; j < width; j++)
            exponent[j] = t->fresh ? (vi64){0} : v_load(s->exponent + lane + j * WF_DOUBLES);
        for (int i = 0; i < t->rows; i += WF_PRODUCT_ROWS) {
            const int rows = t->rows - i;
            nodes n = rows >= WF_PRODUCT_ROWS
                          ? eight_leaves(type, width, t, i, WF_PRODUCT_ROWS, lane, exponent)
                          : eight_leaves(type, width, t, i, rows, lane, exponent);
            int k = 0;
            for (; (uint64_t)(before + i) / WF_PRODUCT_ROWS >> k & 1; k++) {
                WF_UNROLLED
                for (int j = 0; j < width; j++)
                    n.of[j] *= (vf64)v_load(s->level[k] + lane + j * WF_DOUBLES);
            }
            WF_UNROLLED
            for (int j = 0; j < width; j++)
                v_store(s->level[k] + lane + j * WF_DOUBLES, near_one(n.of[j], exponent + j));
        }
        WF_UNROLLED
        for (int j = 0; j < width; j++)
            v_store(s->exponent + lane + j * WF_DOUBLES, (vf64)exponent[j]);
    }
    return lane;
}

void WF_KERNEL(multiply_lanes)(wf_states *states, const wf_panels *terms)
{
    const wf_panels t = *terms;
    WF_ASSERT(t.lanes <= WF_PRODUCT_LANES && states->rows % WF_PRODUCT_ROWS == 0 &&
              !((states->rows + t.rows) / WF_PRODUCT_ROWS >> (WF_PRODUCT_LEVELS - 1)));
    switch (t.type) {
    case WF_F32:
        multiply_panel(WF_F32, 1, states, &t,
                       multiply_panel(WF_F32, WF_WIDENED_ABREAST, states, &t, 0));
        break;
    case WF_F64:
        multiply_panel(WF_F64, 1, states, &t, multiply_panel(WF_F64, WF_ABREAST, states, &t, 0));
        break;
    case WF_NOT_FLOAT:
        WF_UNREACHABLE();
    }
}

void WF_KERNEL(round_products)(wf_type type, const wf_states *s, int lanes, wf_results *to)
{
    const int64_t nodes = wf_ceil_div(s->rows, WF_PRODUCT_ROWS);
    for (int lane = 0; lane < lanes; lane += WF_DOUBLES) {
        vi64 exponent = v_load(s->exponent + lane);
        vf64 root = v_splat(1);
        for (int k = 0; nodes >> k; k++)
            if (nodes >> k & 1)
                root *= (vf64)v_load(s->level[k] + lane);
        root = near_one(root, &exponent);
        store_floats(type, to->value + lane * wf_size_of(type), scaled_by(root, exponent));
    }
}
