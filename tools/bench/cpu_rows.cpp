/* The CPU's rows and their targets. */
#include "tools/bench/cpu.h"
#include "tools/bench/key_rows.h"

namespace bench {

namespace {

constexpr size_t in_cache = size_t(256) << 10; /* bytes */

/* Checked against an accumulator, which shares no arithmetic with the kernels. */
row sum_row(const std::string &name, wf_op op, wf_type type, size_t n, bool fast = false)
{
    row r = flat_row(name, op, type, n);
    r.reference = accumulator_loop(op, type, n);
    r.fast = fast;
    return r;
}

row on_one_core(row r)
{
    r.one_core = r.brief = true;
    return r;
}

row against_openblas(row r, wf_op op, double target)
{
    const openblas_build build = find_openblas();
    r.absent = build.found ? "" : build.description;
    /* Two pools of spinning threads would slow each other. */
    r.pause = build.openmp || r.one_core ? 0 : 0.05;
    return against(r, "OpenBLAS", openblas(op, r.x.type, r.x.n), target);
}

void run_all_cores(cpu &m, wf_type type, size_t n)
{
    m.run(against(sum_row("sum", WF_SUM, type, n), "SIMD sum", m.simd_sum(type), 0.9));
    const std::pair<const char *, wf_op> extremes[] = {
        {"min", WF_MIN}, {"max", WF_MAX}, {"argmax", WF_ARGMAX}};
    for (const auto &[name, op] : extremes) {
        row r = flat_row(name, op, type, n);
        r.same_result = false;
        m.run(against(r, "SIMD sum", m.simd_sum(type), 0.9));
    }
    if (type == WF_F64)
        m.run(against(flat_row("sum of 2^27", WF_SUM, type, n), "SIMD sum", m.simd_sum(type), 0.8));
    m.run(against(flat_row("sum beside a loop", WF_SUM, type, n), "OpenMP loop",
                  openmp_loop(WF_SUM, type, n)));
    m.run(against_openblas(sum_row("dot", WF_DOT, type, n), WF_DOT, 0.85));
    m.run(against_openblas(sum_row("nrm2", WF_NRM2, type, n), WF_NRM2, 1.5));
    m.run(against(scan_row("scan", type, n), "serial loop", serial_scan(type, n), 1.0));
}

void run_one_core(cpu &m, wf_type type)
{
    const size_t n = in_cache / size_of(type);
    m.run(against(on_one_core(sum_row("1 core 256k: sum", WF_SUM, type, n)), "plain loop",
                  serial_sum(type, n), 2.5));
    m.run(against_openblas(on_one_core(sum_row("1 core 256k: fast asum", WF_ASUM, type, n, true)),
                           WF_ASUM, 1.0));
    /* The two vectors together fill the 256 KiB. */
    m.run(against_openblas(on_one_core(sum_row("1 core 256k: fast dot", WF_DOT, type, n / 2, true)),
                           WF_DOT, 1.0));

    constexpr double allowed = 100e-9;
    row r = on_one_core(sum_row("1 core: sum of 16", WF_SUM, type, 16));
    r.interpret = [](figures &f) {
        f.target = f.peer_seconds / (f.peer_seconds + allowed);
        f.note = text("(%.0f ns more; 100 allowed)", (f.seconds - f.peer_seconds) * 1e9);
    };
    m.run(against(r, "plain loop", serial_sum(type, 16)));
}

void run_user_loops(cpu &m, wf_type type)
{
    constexpr size_t n = size_t(1) << 24;
    for (const wf_op op : {WF_SUM, WF_DOT}) {
        row r = flat_row(op == WF_SUM ? "loop: acc_add" : "loop: acc_add_product", op, type, n);
        r.reference = r.ours;
        r.ours = accumulator_loop(op, type, n);
        r.brief = true;
        r.interpret = [&m](figures &f) {
            const double each = 1e9 * m.cores / n;
            f.note = text("(%.2f ns a term on a thread; peer %.2f)", f.seconds * each,
                          f.peer_seconds * each);
        };
        m.run(against(r, "OpenMP loop", openmp_loop(op, type, n)));
    }
}

void run_keys(cpu &m, wf_type type)
{
    for_keys([&](const data &keys) {
        const peer_call loop = serial_scatter(type, keyed_elements, keys.bins);
        m.run(
            against(on_one_core(key_row("1 core: key", type, keys)), "plain loop", loop, 1 / 3.0));
        if (keys.keys != key_order::random)
            return;
        m.run(against(key_row("all cores: key", type, keys), "plain loop", loop));
        m.run(against(on_one_core(key_row("1 core: spiky key", type, keys, pattern::spikes)),
                      "plain loop", loop));
    });
    for (const size_t cells : {1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 27})
        m.run(against(on_one_core(field_row("1 core: no key, field", type, cells)), "plain loop",
                      serial_add_field(type, cells), 0.2));
}

} // namespace

void run_cpu(table &out)
{
    if (out.names("gpu") && !out.names("cpu"))
        return;
    cpu m(out);
    for (const wf_type type : {WF_F32, WF_F64}) {
        const size_t n = m.capacity / size_of(type);
        if (out.names("key"))
            run_keys(m, type);
        run_all_cores(m, type, n);
        run_statistics(m, "stat", type, n);
        run_scaling(m, type, n);
        run_cancelling_scan(m, type, size_t(3) << 18);
        run_one_core(m, type);
        run_user_loops(m, type);
        run_layouts(m, type, n / 2);
        run_sweep(m, type, n, "SIMD sum", [&](size_t length) {
            return length == n ? m.simd_sum(type) : fastest_simd_sum(type, length);
        });
    }
    run_narrow_sums(m, "stat 2^28 sum", size_t(1) << 28, [](row r) {
        r.same_result = false; /* the peer takes the same bytes as floats */
        return against(r, "SIMD sum", fastest_simd_sum(WF_F32, r.x.bytes() / sizeof(float)));
    });
}

} // namespace bench
