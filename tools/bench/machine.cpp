#include "tools/bench/machine.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace bench {

namespace {

constexpr size_t least_samples = 3, most_samples = 101;
constexpr int warming_steps = 4;
constexpr size_t page = 4096;
constexpr int garbage = 0x5b; /* repeated, it is a large finite number of every type */

/* Loose, since the peers round at every step: it only shows that they did the same job. */
constexpr double peer_tolerance = 0.02;

/* Whether an array that holds `a` can stand for `b`. Only data that cancels or decays depends on
 * its length. */
bool serves_as(const operand &a, const operand &b)
{
    return a.type == b.type && a.contents.shape == b.contents.shape &&
           a.contents.cancels == b.contents.cancels && a.contents.seed == b.contents.seed &&
           a.contents.keys == b.contents.keys && a.contents.bins == b.contents.bins &&
           (a.contents.cancels || a.contents.shape == pattern::decay ? a.n == b.n : a.n >= b.n);
}

double median(std::vector<double> samples)
{
    std::sort(samples.begin(), samples.end());
    return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

/* The offset of the first page that differs, or `bytes`. */
size_t first_difference(const char *a, const char *b, size_t bytes)
{
    size_t first = bytes;
#pragma omp parallel for reduction(min : first) if (bytes > 256 * page)
    for (size_t at = 0; at < bytes; at += page)
        if (memcmp(a + at, b + at, std::min(page, bytes - at)) != 0)
            first = std::min(first, at);
    return first;
}

double value_at(const void *array, wf_type type, size_t i)
{
    return type == WF_F32   ? static_cast<const float *>(array)[i]
           : type == WF_F64 ? static_cast<const double *>(array)[i]
           : type == WF_I32 ? static_cast<const int32_t *>(array)[i]
                            : double(static_cast<const int64_t *>(array)[i]);
}

} // namespace

void require(wf_status status)
{
    if (status != WF_OK)
        throw std::runtime_error(wf_last_error());
}

wf_context *make_context(wf_backend backend, const char *isa)
{
    const char *variable = "WARPFOLD_ISA", *setting = getenv(variable);
    const std::string before = setting ? setting : "";
    wf_context *ctx = nullptr;
    setenv(variable, isa ? isa : before.c_str(), 1);
    require(wf_context_create(&ctx));
    setenv(variable, before.c_str(), 1);
    require(wf_context_set_backend(ctx, backend));
    return ctx;
}

double wall_seconds(const std::function<void()> &work)
{
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void *host_array(size_t bytes)
{
    void *array = aligned_alloc(page, bytes);
    if (!array)
        throw std::bad_alloc();
    return array;
}

machine::~machine()
{
    wf_context_destroy(ctx);
    wf_context_destroy(checker);
    free(expected);
}

peer_call machine::as_peer(call ours)
{
    return [this, ours = std::move(ours)](const arrays &a) { require(ours(ctx, a)); };
}

std::optional<figures> machine::run(row r)
{
    figures f;
    f.machine = name;
    f.row = r.name;
    f.type = types[r.x.type].name;
    if (!out.wants(name + " " + r.name + " " + f.type))
        return {};
    if (!started) {
        expected = host_array(capacity);
        out.heading(start());
        started = true;
    }
    if (!r.absent.empty()) {
        out.skip(r.name + " " + f.type, r.absent);
        return {};
    }
    try {
        measure(r, f);
    } catch (const std::exception &error) {
        f.failure = error.what();
    }
    out.print(f);
    return f;
}

void machine::prepare(row &r)
{
    if (!serves_as(x_holds, r.x)) {
        x_holds = {};
        fill(own.x, r.x);
        x_holds = r.x;
    }
    r.y.contents.seed = 1;
    if (r.offsets) {
        y_holds = {};
        void *offsets = on_host(own.y, 0);
        r.y = {WF_I64, r.offsets(static_cast<int64_t *>(offsets))};
        r.out.n = r.y.n - 1;
        copy(own.y, offsets, r.y.bytes());
    } else if (r.y.n > 0 && !serves_as(y_holds, r.y)) {
        y_holds = {};
        fill(own.y, r.y);
        y_holds = r.y;
    }
}

void machine::measure(row &r, figures &f)
{
    f.peer = r.peer_name;
    f.bytes = r.bytes != 0 ? r.bytes : double(r.x.bytes() + r.y.bytes());
    f.peer_bytes = r.peer_bytes != 0 ? r.peer_bytes : f.bytes;
    f.target = r.target;
    f.bandwidth = r.one_core || r.host_input ? 0 : bandwidth;
    require(wf_context_set_flags(ctx, r.flags | (r.fast ? WF_FAST : 0)));
    require(wf_context_set_flags(checker, r.flags));
    prepare(r);
    const arrays a = place(r);

    int exact = 0;
    require(wf_took_exact_pass(ctx, &exact)); /* clears what earlier rows left */
    f.failure = check(r, a);
    require(wf_took_exact_pass(ctx, &exact));
    const double ours = last_output(r, a);
    set_bytes(a.out, 0, r.out.bytes());
    r.peer(a);
    const double theirs = last_output(r, a);

    time(r, a, f);
    if (r.interpret)
        r.interpret(f);
    if (exact)
        f.note += "(exact pass)";
    if (r.same_result && !(std::abs(theirs - ours) <= peer_tolerance * (std::abs(ours) + 1)))
        f.note += text("(peer gave %.4g for %.4g)", theirs, ours);
}

double machine::last_output(const row &r, const arrays &a)
{
    const size_t size = size_of(r.out.type);
    copy(expected, static_cast<char *>(a.out) + r.out.bytes() - size, size);
    return value_at(expected, r.out.type, 0);
}

std::string machine::check(const row &r, const arrays &a)
{
    const size_t bytes = r.out.bytes();
    const arrays host = {on_host(a.x, r.x.bytes()), on_host(a.y, r.y.bytes()), expected};
    if (r.accumulator)
        memset(expected, 0, bytes);
    require((r.reference ? r.reference : r.ours)(checker, host));

    set_bytes(a.out, r.accumulator ? 0 : garbage, bytes);
    require(r.ours(ctx, a));
    require(wf_wait(ctx));
    void *got = on_host(a.out, bytes);
    if (r.accumulator) {
        require(wf_acc_normalize(static_cast<wf_accumulator *>(got)));
        require(wf_acc_normalize(static_cast<wf_accumulator *>(expected)));
    }

    const char *left = static_cast<char *>(got), *right = static_cast<char *>(expected);
    size_t at = first_difference(left, right, bytes);
    if (at == bytes)
        return "";
    /* The bound of a pairwise sum of blocks of 128, for terms that average less than 1. */
    const double epsilon = r.out.type == WF_F32 ? 0x1p-24 : 0x1p-53, n = double(r.x.n);
    if (r.fast && std::abs(value_at(got, r.out.type, 0) - value_at(expected, r.out.type, 0)) <=
                      (128 + std::log2(n)) * epsilon * n)
        return "";
    while (left[at] == right[at])
        at++;
    const size_t i = at / size_of(r.out.type);
    return text("out[%zu] is %a, not %a", i, value_at(got, r.out.type, i),
                value_at(expected, r.out.type, i));
}

/* The two sides take turns, so that both see the same clocks and the same neighbours. */
void machine::time(const row &r, const arrays &a, figures &f)
{
    struct side {
        peer_call work;
        long batch = 1;
        std::vector<double> samples = {};
    } sides[] = {{as_peer(r.timed ? r.timed : r.ours)}, {r.peer}};

    /* Running sums touch more of their memory as they fill. */
    for (int step = 0; r.timed && step < warming_steps; step++)
        sides[0].work(a);
    const double budget = r.brief ? seconds_a_row / 4 : seconds_a_row;
    /* Shorter calls are timed in batches. One core needs no time to start or stop, and a short
     * sample is seldom interrupted. */
    const double least_sample = r.one_core ? 1e-4 : 1e-3;
    double spent = 0;
    for (size_t turn = 0; turn < most_samples && (turn < least_samples || spent < budget); turn++) {
        for (side &s : sides) {
            const auto sample = [&] {
                return seconds(r, [&] {
                    for (long k = 0; k < s.batch; k++)
                        s.work(a);
                });
            };
            double took = sample();
            while (turn < least_samples && took < least_sample) {
                s.batch *= 2;
                took = sample();
            }
            s.samples.push_back(took / double(s.batch));
            spent += took + r.pause;
        }
    }
    require(wf_wait(ctx));
    f.seconds = median(sides[0].samples);
    f.peer_seconds = median(sides[1].samples);
}

} // namespace bench
