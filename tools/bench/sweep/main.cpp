/* Lists the sweep's rows, and times and checks each on one CPU core. */
#include "tools/bench/data.h"
#include "tools/bench/sweep/sweep.h"
#include "tools/bench/table.h"
#include "tools/bench/types.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <getopt.h>
#include <stdexcept>

namespace sweep {

namespace {

const char usage[] =
    "usage: warpfold-sweep [--all] [--threads N] [FILTER...]\n"
    "Prints, as CSV, Warpfold's time over a plain loop's, each the least of interleaved runs.\n"
    "\n"
    "  FILTER       run the rows whose name holds every filter; a comma separates alternatives\n"
    "  --all        run every field on every row, rather than one drawn for it\n"
    "  --threads N  give Warpfold N threads; the loop keeps one\n";

constexpr size_t about = size_t(1) << 21; /* elements in each row */
constexpr size_t widest = 3 * sizeof(double), room = about + about / 2;
constexpr size_t checked_results = 2000;
constexpr int runs = 5;

std::vector<int64_t> cut(size_t n, size_t least, size_t most)
{
    std::vector<int64_t> offsets = {0};
    while (size_t(offsets.back()) < n) {
        const size_t length = least + bench::random_bits(offsets.size()) % (most - least + 1);
        offsets.push_back(int64_t(std::min(size_t(offsets.back()) + length, n)));
    }
    return offsets;
}

std::vector<layout> layouts()
{
    std::vector<layout> all = {{"flat", 1, about, 1}};
    for (const size_t n : {3, 12, 50, 300, 5000})
        all.push_back({bench::text("rows-of-%zu", n), about / n, n, 1});
    for (const size_t n : {3, 12, 100, 1024})
        all.push_back({bench::text("%zu-by-n", n), 1, n, about / n});
    for (const size_t width : {3, 20})
        all.push_back({bench::text("n-by-%zu", width), 1, about / width, width});
    all.insert(all.end(), {{"n-by-8-by-16", about / 128, 8, 16},
                           {"n-by-20-by-3", about / 60, 20, 3},
                           {"n-by-128-by-128", about / 16384, 128, 128},
                           {"interior-30", about / 900, 34, 34, {}, 2},
                           {"interior-200", about / 40000 + 4, 204, 204, {}, 2},
                           {"segments-of-3", 1, about, 1, cut(about, 0, 6)},
                           {"segments-of-100", 1, about, 1, cut(about, 1, 200)},
                           {"8-segments-by-n", 1, 96, about / 96, cut(96, 12, 12)},
                           {"segments-by-1024", 1, about / 1024, 1024, cut(about / 1024, 16, 16)},
                           {"n-by-12-segments", about / 365, 365, 1, cut(365, 30, 31)}});
    return all;
}

struct row {
    const operation &op;
    const layout &l;
    const field &f;
    filter how;

    std::string name() const
    {
        static const char *const filters[] = {"plain", "mask", "skip-nan"};
        return bench::text("%s %s %s %s %s", op.name, bench::types[op.type].name, l.name.c_str(),
                           filters[int(how)], f.name);
    }

    loop peer() const
    {
        return how == filter::none ? op.plain : how == filter::mask ? op.masked : op.skips_nan;
    }
};

void require(wf_status status)
{
    if (status != WF_OK)
        throw std::runtime_error(wf_last_error());
}

/* A part of the layout's array: where it starts, its shape, and what is reduced or scanned. */
struct part {
    size_t first, shape[3];
    bool whole, cut;
};

void call(wf_context *ctx, const row &r, const arrays &a, const part &p, void *out)
{
    const auto size = ptrdiff_t(r.op.bytes), n = ptrdiff_t(r.l.n), inner = ptrdiff_t(r.l.inner);
    const ptrdiff_t steps[] = {n * inner, inner, 1};
    const ptrdiff_t strides[] = {n * inner * size, inner * size, size};
    const auto view = [&](void *array, wf_type type, size_t bytes, const ptrdiff_t *by) {
        return wf_view{static_cast<char *>(array) + p.first * bytes, type, 3, p.shape, by, {}};
    };
    const wf_segments segments = {r.l.offsets.data(), r.l.segments(), {}, {}};
    const auto describe = [&](auto &d) {
        d.size = sizeof d;
        d.op = r.op.op;
        d.flags = r.how == filter::skip_nan ? WF_SKIP_NAN : 0;
        d.x = view(a.x, r.op.type, r.op.bytes, strides);
        d.out.data = out;
        d.segments = p.cut ? segments : wf_segments{};
    };
    if (r.op.scan) {
        wf_scan_desc d = {};
        describe(d);
        d.axis = 1;
        require(wf_scan(ctx, &d));
        return;
    }
    wf_reduce_desc d = {};
    describe(d);
    d.map = r.op.map;
    d.components = r.op.components;
    d.axes = p.whole ? 0 : WF_AXIS(1);
    if (r.op.reads_y)
        (r.op.weighted ? d.weights : d.y) = view(a.y, r.op.type, r.op.bytes, strides);
    if (r.how == filter::mask)
        d.mask = view(a.mask, WF_U8, 1, steps);
    require(wf_reduce(ctx, &d));
}

part all_of(const layout &l)
{
    return {((l.n + 1) * l.inner + 1) * l.halo,
            {l.outer - 2 * l.halo, l.n - 2 * l.halo, l.inner - 2 * l.halo},
            l.halo != 0,
            !l.offsets.empty()};
}

/* Results spread over the output must have the bits that the portable kernels give each alone. */
bool is_right(wf_context *checker, const row &r, const arrays &a, char *alone)
{
    const layout &l = r.l;
    const size_t results = l.halo ? 1 : l.outer * l.segments() * l.inner, size = r.op.result_bytes;
    const char *out = static_cast<char *>(a.out);
    for (size_t k = 0; k < results; k += (results / checked_results) | 1) {
        const size_t c = k % l.inner, s = k / l.inner % l.segments();
        const size_t begin = l.offsets.empty() ? 0 : size_t(l.offsets[s]);
        const size_t length = l.offsets.empty() ? l.n : size_t(l.offsets[s + 1]) - begin;
        const size_t first = (k / l.inner / l.segments() * l.n + begin) * l.inner + c;
        call(checker, r, a, l.halo ? all_of(l) : part{first, {1, length, 1}, false, false}, alone);
        if (r.op.op == WF_ARGMAX && *reinterpret_cast<int64_t *>(alone) >= 0)
            *reinterpret_cast<int64_t *>(alone) += int64_t(begin);
        for (size_t i = 0; i < (r.op.scan ? length : 1); i++)
            if (memcmp(out + (r.op.scan ? first + i * l.inner : k) * size, alone + i * size,
                       size) != 0)
                return false;
    }
    return true;
}

template <class Work>
double seconds(Work work)
{
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/* Every operation on every layout, under each of its filters. The field is drawn from the name. */
std::vector<row> list_rows(const std::vector<layout> &shapes, bool every_field)
{
    std::vector<row> rows;
    for (const layout &l : shapes)
        for (const operation &op : operations())
            for (const filter how : {filter::none, filter::mask, filter::skip_nan}) {
                const bool integer = bench::types[op.type].depth == 0;
                const size_t choices = integer ? 5 : fields().size();
                uint64_t draw = 0;
                for (const char c : row{op, l, fields()[0], how}.name())
                    draw = bench::random_bits(draw + uint64_t(c));
                for (size_t k = 0; k < choices; k++) {
                    const row r = {op, l, fields()[k], how};
                    if (r.peer() && !(op.scan && l.halo) && (every_field || k == draw % choices))
                        rows.push_back(r);
                }
            }
    return rows;
}

void summarize(std::vector<double> ratios, int wrong)
{
    double logs = 0;
    std::sort(ratios.begin(), ratios.end());
    for (const double ratio : ratios)
        logs += log(ratio);
    const auto n = double(ratios.size());
    const auto within = double(std::upper_bound(ratios.begin(), ratios.end(), 3) - ratios.begin());
    fprintf(stderr,
            "%.0f rows, %d wrong; geometric mean %.2f (target 1); %.1f%% within 3 (95%%); worst "
            "%.1f (8)\n",
            n, wrong, exp(logs / n), 100 * within / n, ratios.back());
}

int run(const bench::table &wanted, bool every_field, int threads)
{
    wf_context *ctx, *checker;
    require(wf_context_create(&ctx));
    require(wf_context_set_backend(ctx, WF_BACKEND_CPU));
    require(wf_context_set_threads(ctx, threads));
    setenv("WARPFOLD_ISA", "generic", 1);
    require(wf_context_create(&checker));
    require(wf_context_set_backend(checker, WF_BACKEND_CPU));
    std::vector<char> x(room * widest), y(x), out(x), alone(x);
    std::vector<uint8_t> mask(room);
    const arrays a = {x.data(), y.data(), mask.data(), out.data()};
    const std::vector<layout> shapes = layouts();
    std::vector<double> ratios;
    int wrong = 0;
    puts("row,ns an element,loop's,ratio,result");
    for (const row &r : list_rows(shapes, every_field)) {
        if (!wanted.wants(r.name()))
            continue;
        double ours = INFINITY, loops = INFINITY;
        fill(a, r.op, r.l, r.f, r.how);
        for (int k = 0; k < runs; k++) {
            loops = std::min(loops, seconds([&] { r.peer()(r.l, a); }));
            ours = std::min(ours, seconds([&] { call(ctx, r, a, all_of(r.l), a.out); }));
        }
        const bool right = is_right(checker, r, a, alone.data());
        const double each = 1e9 / double(r.l.elements());
        wrong += !right;
        /* A call that a loop leaves at once is taken to last a microsecond. */
        ratios.push_back(std::max(ours, 1e-6) / std::max(loops, 1e-6));
        printf("%s,%.3f,%.3f,%.2f,%s\n", r.name().c_str(), ours * each, loops * each, ratios.back(),
               right ? "ok" : "WRONG");
        fflush(stdout);
    }
    wf_context_destroy(ctx);
    wf_context_destroy(checker);
    if (ratios.empty())
        throw std::runtime_error("no row matches the filters");
    summarize(ratios, wrong);
    return wrong != 0;
}

} // namespace

} // namespace sweep

int main(int argc, char **argv)
{
    const option options[] = {{"all", no_argument, nullptr, 'a'},
                              {"threads", required_argument, nullptr, 't'},
                              {"help", no_argument, nullptr, 'h'},
                              {}};
    bench::table wanted;
    bool every_field = false;
    long threads = 1;
    for (int c; (c = getopt_long(argc, argv, "h", options, nullptr)) != -1;) {
        every_field |= c == 'a';
        threads = c == 't' ? strtol(optarg, nullptr, 10) : threads;
        if ((c != 'a' && c != 't') || threads < 1) {
            fputs(sweep::usage, c == 'h' ? stdout : stderr);
            return c == 'h' ? 0 : 2;
        }
    }
    wanted.set_filters(argv + optind, argv + argc);
    try {
        return sweep::run(wanted, every_field, int(threads));
    } catch (const std::exception &error) {
        fprintf(stderr, "warpfold-sweep: %s\n", error.what());
        return 1;
    }
}
