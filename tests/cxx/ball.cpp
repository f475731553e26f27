// Runs core/exact/ball.h and quotient.h themselves on a format so small that every input can be
// tried. For a longer run, compile with -DPRECISION=5.
#include "core/base/scalar.h"
#include "tests/cxx/tiny_float.h"

#include <algorithm>
#include <cstdio>
#include <map>

#ifndef PRECISION
#define PRECISION 4
#endif

// The range has room for underflow, for safe products and roots, and for overflow.
constexpr int least_exponent = 2 - 4 * PRECISION;
using real = tiny_float<PRECISION, least_exponent, PRECISION + 1>;
using narrow = tiny_float<PRECISION / 2, least_exponent / 2, PRECISION>;
constexpr double unit_roundoff = power_of_two(-PRECISION), root_of_e = 1.6487212707001282;

static bool wf_is_finite(real x)
{
    return std::isfinite(x.value);
}

static uint64_t wf_bits_of(real x)
{
    return wf_bits_of(x.value);
}

#define WF_EPSILON real(2 * unit_roundoff)
#define WF_LEAST_DOUBLE real(real::least)
#define WF_LEAST_SAFE_PRODUCT real(real::least / unit_roundoff / unit_roundoff)
#define WF_NARROWNESS real(8)
// NOLINTBEGIN(clang-diagnostic-keyword-macro)
#define double real
#define float narrow
#include "core/exact/quotient.h"
#undef double
#undef float
// NOLINTEND(clang-diagnostic-keyword-macro)

static const std::vector<real> numbers = real::all(true), sizes = real::all(false);
static const real some_errors[] = {0, real::least, 7 * real::least, 0x7p-9, 0x5p-3};
static long tried, failed;

static void expect(bool holds, wf_ball in, double other)
{
    tried++;
    if (!holds && failed++ < 3)
        std::printf("# {%a, %a, %a} and %a\n", in.high.value, in.low.value, in.error.value, other);
}

static double centre(wf_ball b)
{
    return b.high.value + b.low.value;
}

// How far the true value may lie after this many roundings of `error`.
template <int Roundings>
static double radius(wf_ball b)
{
    double factor = 1;
    for (int k = 0; k < Roundings; k++)
        factor *= 1 + unit_roundoff;
    return factor * b.error.value;
}

// A ball that has overflowed claims nothing. The true value is `times` the one that is given.
template <int Roundings>
static bool holds(wf_ball b, double value, double error, double times = 1)
{
    return !std::isfinite(centre(b) + b.error.value) ||
           std::fabs(value - times * centre(b)) + error <= times * radius<Roundings>(b);
}

// Every operation is symmetric in the sign.
template <typename Visit>
static void each_centre(Visit visit)
{
    for (const real high : sizes)
        for (const real low : numbers)
            visit(high, low);
}

template <typename Visit>
static void each_ball(Visit visit)
{
    each_centre([&](real high, real low) {
        for (const real error : sizes)
            visit(wf_ball{high, low, error});
    });
}

// The greatest true sum that each computed one can stand for, after each number of additions.
static void opening_lemma()
{
    std::map<double, double> most = {{0, 0}};
    for (int roundings = 0; roundings <= 1 << (PRECISION - 1); roundings++) {
        std::map<double, double> next;
        for (const auto &[computed, exact] : most)
            for (const real x : sizes) {
                double &best = next[(real(computed) + x).value];
                best = std::max(best, exact + x.value);
            }
        most = next;
    }
    bool needs_a_factor = false;
    for (const auto &[computed, exact] : most) {
        expect(exact <= root_of_e * computed, {0, 0, computed}, exact);
        needs_a_factor |= exact > 1.4 * computed;
    }
    expect(needs_a_factor, {0, 0, 0}, 0);
}

static void sums()
{
    each_centre([](real high, real low) {
        const wf_ball in = {high, low, 0};
        expect(holds<0>(wf_ball_normalize(in), centre(in), 0), in, 0);
        for (const real x : numbers) {
            wf_ball b = in;
            wf_ball_add(&b, x);
            expect(holds<0>(b, centre(in) + x.value, 0), in, x.value);
        }
    });
}

static void merges()
{
    each_centre([](real high, real low) {
        for (const real error : some_errors)
            for (size_t k = 0; k < numbers.size(); k += 13) {
                const wf_ball in = {high, low, error};
                const wf_ball other = {numbers[k], numbers[k / 3], some_errors[k % 3]};
                wf_ball b = in;
                wf_ball_merge(&b, other);
                expect(holds<3>(b, centre(in) + centre(other), error.value + other.error.value), in,
                       centre(other));
            }
    });
}

static void products()
{
    for (const real x : sizes)
        for (const real y : sizes)
            for (const real high : numbers) {
                const wf_ball in = {high, high * real(unit_roundoff), 0};
                wf_ball b = in;
                wf_ball_add_product(&b, x, y);
                expect(holds<2>(b, centre(in) + x.value * y.value, 0), in, x.value * y.value);
            }
}

static void quotients()
{
    each_centre([](real high, real low) {
        for (const real error : some_errors)
            for (int n = 1; n <= 1 << PRECISION; n++) {
                const wf_ball in = {high, low, error};
                expect(holds<3>(wf_ball_divide(in, n), centre(in), error.value, n), in, n);
            }
    });
}

// Normalized balls that sample every magnitude, of both signs.
static std::vector<wf_ball> some_balls(size_t step)
{
    std::vector<wf_ball> balls;
    for (size_t k = 0; k < numbers.size() * numbers.size(); k += step) {
        const wf_ball b = {numbers[k / numbers.size()], numbers[k % numbers.size()],
                           some_errors[k / step % std::size(some_errors)]};
        if (std::isfinite(centre(wf_ball_normalize(b))))
            balls.push_back(wf_ball_normalize(b));
    }
    return balls;
}

// Each end of one ball with each end of the other.
template <typename Check>
static void each_pair_of_ends(Check check)
{
    const std::vector<wf_ball> others = some_balls(211);
    for (const wf_ball a : some_balls(37))
        for (const wf_ball b : others)
            for (int ends = 0; ends < 4; ends++)
                check(a, b, centre(a) + (ends & 1 ? 1 : -1) * a.error.value,
                      centre(b) + (ends & 2 ? 1 : -1) * b.error.value);
}

static void products_of_balls()
{
    each_pair_of_ends([](wf_ball a, wf_ball b, double x, double y) {
        wf_ball s = {0, 0, 0};
        wf_ball_add_leading(&s, a, b);
        wf_ball_add_trailing(&s, a, b);
        expect(holds<1 << (PRECISION - 1)>(s, x * y, 0), a, y);
    });
}

static void quotients_of_balls()
{
    long bounded = 0;
    each_pair_of_ends([&bounded](wf_ball n, wf_ball d, double x, double y) {
        const wf_ball q = wf_ball_quotient(n, d);
        bounded += std::isfinite(centre(q) + q.error.value) && d.error != 0;
        expect(holds<1 << (PRECISION - 1)>(q, y < 0 ? -x : x, 0, std::fabs(y)), n, y);
    });
    expect(bounded > tried / 20, {0, 0, 0}, double(bounded));
}

static void roots()
{
    each_ball([](wf_ball in) {
        const double lowest = std::max(centre(in) - in.error.value, 0.0);
        const double highest = centre(in) + in.error.value;
        const wf_ball b = wf_ball_root(in);
        if (highest >= 0)
            expect(holds<4>(b, std::sqrt(lowest), 0) && holds<4>(b, std::sqrt(highest), 0), in, 0);
    });
}

// The squares are those that leave the spread near zero, where it matters.
static void spreads()
{
    each_centre([](real high, real low) {
        for (const real error : some_errors)
            for (const int n : {1, 2, 3, 7, 1 << PRECISION}) {
                const wf_ball sum = {high, low, error};
                const double square = centre(sum) * centre(sum), reach = error.value;
                const real leading = square / n;
                const wf_ball squares = {leading, square / n - leading.value, some_errors[n % 2]};
                const double moved = (2 * std::fabs(centre(sum)) + reach) * reach;
                expect(holds<1 << (PRECISION - 1)>(wf_ball_spread(sum, squares, n),
                                                   n * centre(squares) - square,
                                                   n * squares.error.value + moved),
                       sum, n);
            }
    });
}

// With the lemma's whole factor. A true zero gives +0, and a point that is in range must decide.
template <typename Result>
static void check_rounding(bool (*round)(wf_ball, real *))
{
    each_ball([round](wf_ball b) {
        real result;
        if (!round(b, &result)) {
            const bool plain = std::is_same_v<Result, real> || b.low == 0;
            expect(b.error != 0 || !plain || std::isinf(real::rounded(centre(b))), b, 0);
            return;
        }
        for (const double side : {-root_of_e, root_of_e}) {
            const double end = Result::rounded(centre(b) + side * b.error.value + 0.0);
            expect(wf_bits_of(end) == wf_bits_of(result), b, result.value);
        }
    });
}

int main()
{
    const struct {
        const char *name;
        void (*run)();
    } tests[] = {{"the opening lemma", opening_lemma},
                 {"sums", sums},
                 {"merges", merges},
                 {"products", products},
                 {"quotients", quotients},
                 {"products of balls", products_of_balls},
                 {"quotients of balls", quotients_of_balls},
                 {"roots", roots},
                 {"spreads", spreads},
                 {"rounding", [] { check_rounding<real>(wf_ball_round_f64); }},
                 {"rounding to fewer bits", [] { check_rounding<narrow>(wf_ball_round_f32); }}};
    int number = 0, failures = 0;
    for (const auto &test : tests) {
        tried = failed = 0;
        test.run();
        failures += failed != 0;
        std::printf("%sok %d %s, in %ld cases\n", failed ? "not " : "", ++number, test.name, tried);
    }
    std::printf("1..%d\n", number);
    return failures != 0;
}
