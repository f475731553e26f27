/* The GPU's rows and their targets. */
#include "tools/bench/gpu.h"
#include "tools/bench/key_rows.h"

#include <algorithm>

namespace bench {

namespace {

constexpr size_t n = gpu::elements;

row against_cub(row r, peer_call peer, double target, const char *name = "CUB")
{
    if (!peer)
        r.absent = "needs a later CUB than " + cub_version() + "; set CCCL_INCLUDE";
    return against(r, name, std::move(peer), target);
}

/* Beside CUB's sum of the same data, which gives another result. That goes past our own output,
 * which may be an accumulator that our next call reads. */
row against_cub_sum(row r, double target)
{
    r.same_result = false;
    const auto sum = [cub = cub_reduce(WF_SUM, r.x.type, n)](const arrays &a) {
        cub({a.x, a.y, static_cast<wf_accumulator *>(a.out) + 1});
    };
    return against_cub(r, sum, target, "CUB sum");
}

row sum_of(const std::string &name, wf_type type, data contents)
{
    row r = flat_row(name, WF_SUM, type, n);
    r.x.contents = contents;
    return r;
}

row accumulator_row(wf_type type)
{
    row r = sum_of("sum into accumulator", type, {});
    r.accumulator = true;
    r.out = {WF_I64, WF_ACC_WORDS};
    r.ours = [=](wf_context *ctx, const arrays &a) {
        const wf_reduce_desc d = describe(WF_SUM, type, 1, &n, {a.x, nullptr, nullptr});
        return wf_accumulate(ctx, &d, static_cast<wf_accumulator *>(a.out));
    };
    return r;
}

void run_whole_arrays(gpu &m, wf_type type)
{
    const std::pair<const char *, wf_op> like_cub[] = {
        {"sum", WF_SUM}, {"min", WF_MIN}, {"max", WF_MAX}, {"argmax", WF_ARGMAX}};
    for (const auto &[name, op] : like_cub)
        m.run(against_cub(flat_row(name, op, type, n), cub_reduce(op, type, n), 0.97));
    m.run(against_cub(sum_of("sum repeatable", type, {}), cub_gpu_to_gpu_sum(type, n), 1.15,
                      "gpu_to_gpu"));
    m.run(against_cub_sum(accumulator_row(type), 0.9));
    m.run(against(flat_row("dot", WF_DOT, type, n), "cuBLAS", cublas(WF_DOT, type, n), 0.95));
    m.run(against(flat_row("nrm2", WF_NRM2, type, n), "cuBLAS", cublas(WF_NRM2, type, n), 1.25));
    m.run(against_cub_sum(flat_row("var", WF_VAR, type, n), 0.85));
    m.run(against_cub(scan_row("scan", type, n), cub_scan(type, n), 0.9));
    for (const int bits : {10, 15, 20}) {
        const size_t length = size_t(1) << bits;
        m.run(against_cub(scan_row(text("scan 2^%d", bits), type, length), cub_scan(type, length),
                          1 / 1.5));
    }
    m.run(against_cub_sum(sum_of("sum shuffled", type, {pattern::shuffled}), 0.95));
    m.run(against_cub_sum(sum_of("sum cancels", type, {pattern::normal, true}), 0.45));
}

/* Each candidate cancels exactly, so that the bounded pass cannot decide it. */
void run_worst_data(gpu &m, wf_type type)
{
    const std::pair<const char *, pattern> candidates[] = {
        {"shuffled", pattern::shuffled},
        {"full range", pattern::full_range},
        {"three scales", pattern::three_scales},
        {"spikes", pattern::spikes},
        {"near overflow", pattern::near_overflow}};
    std::optional<figures> worst;
    for (const auto &[name, shape] : candidates) {
        row r = sum_of(text("worst? %s", name), type, {shape, true});
        r.brief = true;
        const std::optional<figures> f = m.run(against_cub_sum(r, 0));
        if (f && f->seconds != 0 && (!worst || f->ratio() < worst->ratio())) {
            worst = f;
            worst->note = text("(%s)", name);
        }
    }
    if (worst) {
        worst->row = "sum of the worst";
        worst->target = 0.1;
        m.out.print(*worst);
    }
}

void run_host_rows(gpu &m, wf_type type)
{
    for (const int bits : {16, 18, 20}) {
        row r = flat_row(text("sum 2^%d to host", bits), WF_SUM, type, size_t(1) << bits);
        r.host_result = true;
        const auto sum_and_copy = [&m, type,
                                   sum = cub_reduce(WF_SUM, type, r.x.n)](const arrays &a) {
            sum(m.own);
            require(cudaMemcpy(a.out, m.own.out, size_of(type), cudaMemcpyDeviceToHost));
        };
        m.run(against(r, "CUB + copy", sum_and_copy, 1.3));
    }
    row r = flat_row("sum of pinned memory", WF_SUM, type, n);
    r.host_input = r.host_result = true;
    r.same_result = false;
    const auto copy = [&m, bytes = r.x.bytes()](const arrays &a) {
        require(cudaMemcpy(m.own.out, a.x, bytes, cudaMemcpyHostToDevice));
    };
    m.run(against(r, "cudaMemcpy", copy, 0.9));
}

/* Pareto's distribution with index 1.1, from 8 elements up to 2^20. */
size_t power_law_length(size_t segment)
{
    const double uniform = double((random_bits(segment) >> 11) + 1) * 0x1p-53;
    return size_t(std::min(8 * std::pow(uniform, -1 / 1.1), 0x1p20));
}

/* A length of 0 asks for the power law. */
void run_segments(gpu &m, wf_type type, const std::string &name, size_t length, double target)
{
    size_t count = 0;
    row r = flat_row("segments of " + name, WF_SUM, type, n);
    r.offsets = [&](int64_t *offsets) {
        for (size_t at = 0; at < n; count++) {
            offsets[count] = int64_t(at);
            at += length ? length : power_law_length(count);
        }
        offsets[count] = n;
        return count + 1;
    };
    r.ours = [&](wf_context *ctx, const arrays &a) {
        wf_reduce_desc d = describe(WF_SUM, type, 1, &n, a);
        d.segments = {a.y, count, WF_I64, WF_MEMORY_UNKNOWN};
        return wf_reduce(ctx, &d);
    };
    m.run(against_cub(r, cub_segments(type, &count), target));
}

void run_shapes(gpu &m, wf_type type)
{
    run_segments(m, type, "4", 4, 40);
    run_segments(m, type, "32", 32, 8);
    run_segments(m, type, "256", 256, 0.9);
    run_segments(m, type, "4096", 4096, 0.9);
    run_segments(m, type, "2^25", size_t(1) << 25, 12);
    run_segments(m, type, "a power law", 0, 0.9);
    run_halo(m, type);
    run_layouts(m, type, n);
}

void run_keys(gpu &m, wf_type type)
{
    const adding deposit = [=](wf_context *, wf_sums *sums, const arrays &a) {
        return deposit_from_kernel(type, keyed_elements, sums, a);
    };
    for_keys([&](const data &keys) {
        const peer_call atomics = best_atomics(type, keyed_elements, keys.bins);
        row sorting = key_row("sort: key", type, keys);
        sorting.same_result = false;
        m.run(against(key_row("atomics: key", type, keys), "atomicAdd", atomics,
                      keys.keys == key_order::sorted ? 1 : 0.55));
        m.run(against(sorting, "CUB", cub_sort_and_reduce(type, keyed_elements, keys.bins), 3));
        if (keys.bins >= 1 << 16)
            m.run(against(deposit_row("deposit: key", type, keys, deposit), "atomicAdd",
                          global_atomics(type, keyed_elements, keys.bins), 0.5));
        if (keys.keys == key_order::random)
            m.run(against(key_row("spiky key", type, keys, pattern::spikes), "atomicAdd", atomics));
    });
    for (const size_t cells : {1 << 16, 1 << 20, 1 << 24, 1 << 27})
        m.run(against(field_row("no key, field", type, cells), "plain kernel",
                      add_field_kernel(type, cells), 0.2));
}

} // namespace

void run_gpu(table &out)
{
    if (out.names("cpu") && !out.names("gpu"))
        return;
    if (const char *why = wf_cuda_unavailable(nullptr)) {
        out.skip("gpu", why);
        return;
    }
    gpu m(out);
    for (const wf_type type : {WF_F32, WF_F64}) {
        if (out.names("key"))
            run_keys(m, type);
        run_whole_arrays(m, type);
        run_statistics(m, "stat 2^27", type, n / 2);
        run_worst_data(m, type);
        run_host_rows(m, type);
        run_scaling(m, type, n);
        run_cancelling_scan(m, type, size_t(3) << 21);
        run_shapes(m, type);
    }
    run_axes(m);
    run_narrow_sums(m, "stat sum", n, [](const row &r) {
        return against(r, "CUB", cub_narrow_sum(r.x.type, n), 0.9);
    });
    for (const wf_type type : {WF_I32, WF_I64}) {
        m.run(against_cub(flat_row("sum", WF_SUM, type, n), cub_reduce(WF_SUM, type, n), 0.97));
        m.run(against_cub(scan_row("scan", type, n), cub_scan(type, n), 0.9));
    }
    for (const wf_type type : {WF_F32, WF_F64})
        run_sweep(m, type, n, "CUB",
                  [=](size_t length) { return cub_reduce(WF_SUM, type, length); });
}

} // namespace bench
