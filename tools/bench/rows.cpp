#include "tools/bench/rows.h"

#include <array>

namespace bench {

namespace {

constexpr double allowed_slowdown = 12; /* at ten times the size */

bool reads_y(wf_op op)
{
    return op == WF_DOT || op == WF_COV;
}

void *advance(void *array, wf_type type, size_t n)
{
    return static_cast<char *>(array) + n * size_of(type);
}

template <typename T>
wf_status typed_call(wf_context *ctx, wf_op op, const arrays &a, size_t n)
{
    const T *x = static_cast<const T *>(a.x), *y = static_cast<const T *>(a.y);
    T *out = static_cast<T *>(a.out);
    return op == WF_SUM    ? wf_sum(ctx, x, n, out)
           : op == WF_ASUM ? wf_asum(ctx, x, n, out)
                           : wf_dot(ctx, x, y, n, out);
}

/* The same bytes, summed as one flat array. */
row against_flat_sum(machine &m, row r, size_t n, double target = 0)
{
    const wf_type type = r.x.type;
    r.same_result = false;
    r.peer_bytes = double(n * size_of(type));
    return against(r, "our flat sum", m.as_peer(flat_row("", WF_SUM, type, n).ours), target);
}

/* The same elements, in ten calls of `small`. */
row against_tenths(machine &m, const row &r, const call &small)
{
    const auto tenths = [small, x = r.x](wf_context *ctx, const arrays &a) {
        for (size_t k = 0; k < 10; k++)
            require(small(ctx, {advance(a.x, x.type, k * (x.n / 10)), a.y, a.out}));
        return WF_OK;
    };
    return against(r, "our tenths", m.as_peer(tenths), 10 / allowed_slowdown);
}

row matrix_row(const std::string &name, wf_type type, size_t rows, size_t cols, int axis)
{
    row r = flat_row(name, WF_SUM, type, rows * cols);
    r.out.n = axis == 0 ? cols : rows;
    r.ours = [=](wf_context *ctx, const arrays &a) {
        const size_t shape[] = {rows, cols};
        wf_reduce_desc d = describe(WF_SUM, type, 2, shape, a);
        d.axes = WF_AXIS(axis);
        return wf_reduce(ctx, &d);
    };
    return r;
}

row masked_row(wf_type type, size_t n)
{
    row r = flat_row("masked sum", WF_SUM, type, n);
    r.y = {WF_U8, n};
    r.ours = [=](wf_context *ctx, const arrays &a) {
        wf_reduce_desc d = describe(WF_SUM, type, 1, &n, a);
        d.mask.data = a.y;
        return wf_reduce(ctx, &d);
    };
    return r;
}

row longest_vector_row(wf_type type, size_t vectors)
{
    row r = flat_row("largest 3-vector norm", WF_MAX, type, 3 * vectors);
    r.ours = [=](wf_context *ctx, const arrays &a) {
        wf_reduce_desc d = describe(WF_MAX, type, 1, &vectors, a);
        d.map = WF_MAP_LENGTH;
        d.components = 3;
        return wf_reduce(ctx, &d);
    };
    return r;
}

/* A step of GMRES: x holds the basis, and y the new vector. */
row fused_dots_row(machine &m, wf_type type, size_t n)
{
    constexpr size_t dots = 30;
    const auto describe_all = [type](const size_t *length, const arrays &a) {
        std::array<wf_reduce_desc, dots> d;
        for (size_t k = 0; k < dots; k++)
            d[k] = describe(WF_DOT, type, 1, length,
                            {advance(a.x, type, k * *length), a.y, advance(a.out, type, k)});
        return d;
    };
    row r = flat_row("30 fused dots", WF_DOT, type, dots * n);
    r.y.n = n;
    r.out.n = dots;
    r.ours = [=](wf_context *ctx, const arrays &a) {
        return wf_reduce_batch(ctx, describe_all(&n, a).data(), dots);
    };
    r.reference = [=](wf_context *ctx, const arrays &a) {
        for (const wf_reduce_desc &d : describe_all(&n, a))
            require(wf_reduce(ctx, &d));
        return WF_OK;
    };
    return against(r, "our 30 dots", m.as_peer(r.reference));
}

struct field {
    const char *name;
    pattern shape;
    bool has_integers;
    unsigned flags;
};

constexpr field fields[] = {{"random", pattern::normal, true, 0},
                            {"decay", pattern::decay, false, 0},
                            {"const", pattern::constant, true, 0},
                            {"nan", pattern::some_nan, false, 0},
                            {"skip", pattern::some_nan, false, WF_SKIP_NAN}};

row on(const field &f, row r)
{
    r.name += std::string(" ") + f.name;
    r.x.contents.shape = f.shape;
    if (r.y.contents.shape != pattern::weights)
        r.y.contents.shape = f.shape;
    r.flags = f.flags;
    r.same_result &= f.shape != pattern::some_nan;
    return r;
}

/* The weights are in y. */
row weighted_row(const std::string &name, wf_op op, wf_type type, size_t n)
{
    row r = flat_row(name, op, type, n);
    r.y = {type, n, {pattern::weights}};
    r.ours = [=](wf_context *ctx, const arrays &a) {
        wf_reduce_desc d = describe(op, type, 1, &n, a);
        d.weights.data = a.y;
        return wf_reduce(ctx, &d);
    };
    return r;
}

/* Min, max, mean and standard deviation. */
row summary_row(const std::string &name, wf_type type, size_t n)
{
    static constexpr std::array<wf_op, 4> ops = {WF_MIN, WF_MAX, WF_MEAN, WF_STD};
    const auto describe_all = [type](const size_t *length, const arrays &a) {
        std::array<wf_reduce_desc, ops.size()> d;
        for (size_t k = 0; k < ops.size(); k++)
            d[k] = describe(ops[k], type, 1, length, {a.x, nullptr, advance(a.out, type, k)});
        return d;
    };
    row r = flat_row(name, WF_SUM, type, n);
    r.out.n = ops.size();
    r.ours = [=](wf_context *ctx, const arrays &a) {
        return wf_reduce_batch(ctx, describe_all(&n, a).data(), ops.size());
    };
    r.reference = [=](wf_context *ctx, const arrays &a) {
        for (const wf_reduce_desc &d : describe_all(&n, a))
            require(wf_reduce(ctx, &d));
        return WF_OK;
    };
    return r;
}

} // namespace

wf_reduce_desc describe(wf_op op, wf_type type, int rank, const size_t *shape, const arrays &a)
{
    wf_reduce_desc d = {};
    d.size = sizeof d;
    d.op = op;
    d.x = {a.x, type, rank, shape, nullptr, WF_MEMORY_UNKNOWN};
    d.y.data = reads_y(op) ? a.y : nullptr;
    d.out.data = a.out;
    return d;
}

row flat_row(const std::string &name, wf_op op, wf_type type, size_t n)
{
    row r;
    r.name = name;
    r.x = {type, n};
    r.y = {type, reads_y(op) ? n : 0};
    r.out = {op == WF_ARGMAX ? WF_I64 : types[type].sum, 1};
    r.ours = [=](wf_context *ctx, const arrays &a) {
        const wf_reduce_desc d = describe(op, type, 1, &n, a);
        return wf_reduce(ctx, &d);
    };
    /* These are also timed at sizes where the way in matters, so they take the usual one. */
    if ((op == WF_SUM || op == WF_ASUM || op == WF_DOT) && (type == WF_F32 || type == WF_F64))
        r.ours = [=](wf_context *ctx, const arrays &a) {
            return type == WF_F32 ? typed_call<float>(ctx, op, a, n)
                                  : typed_call<double>(ctx, op, a, n);
        };
    return r;
}

row scan_row(const std::string &name, wf_type type, size_t n)
{
    row r;
    r.name = name;
    r.x = r.out = {type, n};
    r.bytes = 2 * double(r.x.bytes());
    r.ours = [=](wf_context *ctx, const arrays &a) {
        wf_scan_desc d = {};
        d.size = sizeof d;
        d.x = {a.x, type, 1, &n, nullptr, WF_MEMORY_UNKNOWN};
        d.out.data = a.out;
        return wf_scan(ctx, &d);
    };
    return r;
}

row against(row r, const std::string &peer_name, peer_call peer, double target)
{
    r.peer_name = peer_name;
    r.peer = std::move(peer);
    r.target = target;
    return r;
}

void run_layouts(machine &m, wf_type type, size_t n)
{
    m.run(against_flat_sum(m, masked_row(type, n), n));
    m.run(against_flat_sum(m, matrix_row("5 interleaved sums", type, n / 5, 5, 0), n));
    m.run(against_flat_sum(m, longest_vector_row(type, n / 3), n));
    m.run(fused_dots_row(m, type, n / 32));
}

void run_statistics(machine &m, const std::string &prefix, wf_type type, size_t n)
{
    const auto against_dot = [&](row r, double target) {
        r.same_result = false;
        return against(r, "our dot", m.as_peer(flat_row("", WF_DOT, type, n).ours), target);
    };
    for (const field &f : fields) {
        m.run(on(f, against_dot(weighted_row(prefix + " wmean", WF_MEAN, type, n), 0.9)));
        m.run(on(f, against_dot(weighted_row(prefix + " wvar", WF_VAR, type, n), 0.7)));
        m.run(on(f, against_dot(flat_row(prefix + " cov", WF_COV, type, n), 0.7)));
        m.run(on(f, against_flat_sum(m, summary_row(prefix + " batch", type, n), n, 0.8)));
    }
}

void run_narrow_sums(machine &m, const std::string &name, size_t n,
                     const std::function<row(row)> &with_peer)
{
    for (const wf_type type : {WF_F16, WF_BF16, WF_I8, WF_I16, WF_U16})
        for (const field &f : fields)
            if (!f.flags && (f.has_integers || types[type].depth))
                m.run(on(f, with_peer(flat_row(name, WF_SUM, type, n))));
}

void run_halo(machine &m, wf_type type)
{
    constexpr size_t inner = 512, halo = 2, outer = inner + 2 * halo, cells = inner * inner * inner;
    row r = flat_row("interior of 512^3", WF_SUM, type, outer * outer * outer);
    r.bytes = double(cells * size_of(type));
    r.ours = [=](wf_context *ctx, const arrays &a) {
        const auto size = ptrdiff_t(size_of(type)), side = ptrdiff_t(outer);
        const size_t shape[] = {inner, inner, inner};
        const ptrdiff_t strides[] = {side * side * size, side * size, size};
        wf_reduce_desc d = describe(WF_SUM, type, 3, shape, a);
        d.x.data = advance(a.x, type, halo * (outer * outer + outer + 1));
        d.x.strides = strides;
        return wf_reduce(ctx, &d);
    };
    m.run(against_flat_sum(m, r, cells, 0.8));
}

void run_axes(machine &m)
{
    constexpr size_t n = size_t(3) << 26;
    const auto run = [&](const std::string &name, size_t cols, int axis) {
        m.run(against_flat_sum(m, matrix_row(name, WF_F64, n / cols, cols, axis), n));
    };
    for (const size_t cols : {3, 12, 4096})
        run(text("axis: cols of n x %zu", cols), cols, 0);
    run("axis: cols of 8 x n", n / 8, 0);
    for (const size_t cols : {3, 32, 4096})
        run(text("axis: rows of n x %zu", cols), cols, 1);
}

/* The small sums move through the array, so that neither size fits in a cache. */
void run_scaling(machine &m, wf_type type, size_t n)
{
    const size_t tenth = n / 10 / 1024 * 1024;
    const call small = flat_row("", WF_SUM, type, tenth).ours;
    row r = flat_row("sum of 10 x the size", WF_SUM, type, 10 * tenth);
    r.same_result = false;
    r.interpret = [&m, small, large = r.ours](figures &f) {
        wf_context *fresh = make_context(m.name == "gpu" ? WF_BACKEND_CUDA : WF_BACKEND_CPU);
        const auto memory_after = [&](const call &work) {
            require(work(fresh, m.own));
            require(wf_wait(fresh));
            return double(m.memory_in_use());
        };
        const double before = memory_after(small), growth = memory_after(large) - before;
        wf_context_destroy(fresh);
        f.note = text("(%.1f x time, %+.0f KiB)", 10 / f.ratio(), growth / 1024);
    };
    m.run(against_tenths(m, r, small));
}

void run_cancelling_scan(machine &m, wf_type type, size_t tenth)
{
    row r = scan_row("scan that keeps cancelling", type, 10 * tenth);
    r.x.contents.shape = pattern::seesaw;
    r.same_result = false;
    m.run(against_tenths(m, r, scan_row("", type, tenth).ours));
}

void run_sweep(machine &m, wf_type type, size_t n, const std::string &peer_name,
               const std::function<peer_call(size_t)> &peer_for)
{
    for (int bits = 12; m.sweeps() && (size_t(1) << bits) <= n * size_of(type); bits += 2) {
        const size_t length = (size_t(1) << bits) / size_of(type);
        row r = flat_row(text("sweep 2^%d bytes", bits), WF_SUM, type, length);
        r.brief = true;
        m.run(against(r, peer_name, peer_for(length)));
    }
}

} // namespace bench
