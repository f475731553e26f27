/* The loops that a user would write: in the element's type, with extents known at run time, and
 * with the columns in the inner loop. */
#include "tools/bench/halves.h"
#include "tools/bench/sweep/sweep.h"

#include <cmath>
#include <limits>

namespace sweep {

namespace {

template <class T>
struct pair {
    T re, im;
};

template <class T>
struct triple {
    T u, v, w;
};

/* What an operation has, unless it says otherwise. `n` is a count or an index. One that `centres`
 * is the second of two passes, and is given the result of its `first`. */
template <class Element, class State, class Result = State>
struct basic {
    using element = Element;
    using state = State;
    using result = Result;
    static constexpr bool counts = false, finds = false, centres = false, stops = false;

    static state start()
    {
        return {};
    }

    static result end(state s, int64_t)
    {
        return result(s);
    }
};

template <class T>
using wide = std::conditional_t<std::is_integral_v<T>, int64_t, T>;

template <class T, class S = wide<T>>
struct sum : basic<T, S> {
    static S add(S s, T x, T)
    {
        if constexpr (std::is_integral_v<S>)
            return S(std::make_unsigned_t<S>(s) + std::make_unsigned_t<S>(x));
        else
            return s + x;
    }
};

template <class T>
struct mean : sum<T> {
    static constexpr bool counts = true;
    static T end(T s, int64_t n)
    {
        return s / T(n);
    }
};

template <class T>
struct squared_difference : basic<T, wide<T>> {
    static wide<T> add(wide<T> s, T x, T y)
    {
        const wide<T> d = wide<T>(x) - y;
        if constexpr (std::is_integral_v<T>)
            return int64_t(uint64_t(s) + uint64_t(d * d));
        else
            return s + d * d;
    }
};

template <class T>
struct variance : mean<T> {
    using first = mean<T>;
    static constexpr bool centres = true;
    static T add(T s, T x, T, T centre)
    {
        return s + (x - centre) * (x - centre);
    }
};

template <class T>
struct two {
    T of_x, of_y;
};

template <class T>
struct weighted_mean : basic<T, two<T>, T> {
    static two<T> add(two<T> s, T x, T w)
    {
        return {s.of_x + w * x, s.of_y + w};
    }
    static T end(two<T> s, int64_t)
    {
        return s.of_x / s.of_y;
    }
};

template <class T>
struct weighted_variance : weighted_mean<T> {
    using first = weighted_mean<T>;
    static constexpr bool centres = true;
    static two<T> add(two<T> s, T x, T w, T centre)
    {
        return first::add(s, (x - centre) * (x - centre), w);
    }
};

template <class T>
struct both_means : basic<T, two<T>> {
    static constexpr bool counts = true;
    static two<T> add(two<T> s, T x, T y)
    {
        return {s.of_x + x, s.of_y + y};
    }
    static two<T> end(two<T> s, int64_t n)
    {
        return {s.of_x / T(n), s.of_y / T(n)};
    }
};

template <class T>
struct covariance : mean<T> {
    using first = both_means<T>;
    static constexpr bool centres = true;
    static T add(T s, T x, T y, two<T> centre)
    {
        return s + (x - centre.of_x) * (y - centre.of_y);
    }
};

template <class T>
struct dot : basic<T, T> {
    static T add(T s, T x, T y)
    {
        return s + x * y;
    }
};

template <class T, class S>
struct squares : basic<T, S> {
    static S add(S s, T x, T)
    {
        return s + x * x;
    }
};

template <class T, class S = T>
struct norm : squares<T, S> {
    static S end(S s, int64_t)
    {
        return std::sqrt(s);
    }
};

template <class T>
struct product : basic<T, T> {
    static T start()
    {
        return 1;
    }
    static T add(T s, T x, T)
    {
        return s * x;
    }
};

template <class T>
struct maximum : basic<T, T> {
    static T start()
    {
        return std::numeric_limits<T>::lowest();
    }
    static T add(T s, T x, T)
    {
        return x > s ? x : s;
    }
};

template <class T>
struct argmax : maximum<T> {
    using result = int64_t;
    static constexpr bool finds = true;
    static int64_t end(T, int64_t n)
    {
        return n;
    }
};

template <class T>
struct largest_difference : basic<T, T> {
    static T add(T s, T x, T y)
    {
        return maximum<T>::add(s, std::abs(x - y), 0);
    }
};

template <class T>
struct any : basic<T, uint8_t, int32_t> {
    static constexpr bool stops = true;
    static uint8_t add(uint8_t s, T x, T)
    {
        return s | (x != 0);
    }
};

template <class T>
struct nonzeros : basic<T, int64_t> {
    static int64_t add(int64_t s, T x, T)
    {
        return s + (x != 0);
    }
};

template <class T>
struct complex_sum : basic<pair<T>, pair<T>> {
    static pair<T> add(pair<T> s, pair<T> x, pair<T>)
    {
        return {s.re + x.re, s.im + x.im};
    }
};

template <class T>
struct dotc : basic<pair<T>, pair<T>> {
    static pair<T> add(pair<T> s, pair<T> x, pair<T> y)
    {
        return {s.re + (x.re * y.re + x.im * y.im), s.im + (x.re * y.im - x.im * y.re)};
    }
};

template <class T, class Vector>
struct longest : basic<Vector, T> {
    static T add(T s, pair<T> x, Vector)
    {
        return maximum<T>::add(s, x.re * x.re + x.im * x.im, 0);
    }
    static T add(T s, triple<T> x, Vector)
    {
        return maximum<T>::add(s, x.u * x.u + x.v * x.v + x.w * x.w, 0);
    }
    static T end(T s, int64_t)
    {
        return std::sqrt(s);
    }
};

enum use { STATES, COUNTS, CENTRES };

/* Lasts from call to call, so that no loop is timed allocating. */
template <class T, use Use>
std::vector<T> kept;

template <class T, use Use>
T *scratch(size_t n)
{
    if (kept<T, Use>.size() < n)
        kept<T, Use>.resize(n);
    return kept<T, Use>.data();
}

/* The output holds a first pass's results, if they have its type. */
template <class Centre, class Result>
Centre *centres_beside([[maybe_unused]] Result *out, [[maybe_unused]] size_t n)
{
    if constexpr (std::is_same_v<Centre, Result>)
        return out;
    else
        return scratch<Centre, CENTRES>(n);
}

template <class Op, filter How>
struct reducer {
    using element = typename Op::element;
    using state = typename Op::state;
    const element *x, *y;
    const uint8_t *mask;
    typename Op::result *out;

    explicit reducer(const arrays &a)
        : x(static_cast<element *>(a.x)), y(static_cast<element *>(a.y)), mask(a.mask),
          out(static_cast<typename Op::result *>(a.out))
    {
    }

    /* Element k, at position i of its line. */
    template <class Pass, class... Centre>
    void take(typename Pass::state &s, int64_t &n, size_t k, size_t i, Centre... centre) const
    {
        if constexpr (How == filter::skip_nan)
            if (std::isnan(x[k]))
                return;
        if (How == filter::mask && !mask[k])
            return;
        if constexpr (Pass::finds)
            n = x[k] > s ? int64_t(i) : n;
        if (Pass::counts && How != filter::none)
            n++;
        s = Pass::add(s, x[k], y[k], centre...);
    }

    template <class Pass>
    static auto end(typename Pass::state s, int64_t n, size_t length)
    {
        return Pass::end(s, Pass::counts && How == filter::none ? int64_t(length) : n);
    }

    template <class Pass, class... Centre>
    auto row(size_t first, size_t length, Centre... centre) const
    {
        auto s = Pass::start();
        int64_t n = 0;
        for (size_t i = 0; i < length; i++) {
            take<Pass>(s, n, first + i, i, centre...);
            if constexpr (Pass::stops)
                if (s)
                    break;
        }
        return end<Pass>(s, n, length);
    }

    template <class Pass, class... Centre>
    auto interior(const layout &l, Centre... centre) const
    {
        auto s = Pass::start();
        int64_t n = 0;
        size_t i = 0;
        for (size_t plane = l.halo; plane < l.outer - l.halo; plane++)
            for (size_t r = l.halo; r < l.n - l.halo; r++)
                for (size_t c = l.halo; c < l.inner - l.halo; c++)
                    take<Pass>(s, n, (plane * l.n + r) * l.inner + c, i++, centre...);
        return end<Pass>(s, n, i);
    }

    template <class Pass, class... Centre>
    void columns(size_t first, size_t length, size_t width, typename Pass::state *__restrict s,
                 int64_t *__restrict n, typename Pass::result *to, const Centre *...centres) const
    {
        const reducer copy = *this;
        for (size_t c = 0; c < width; c++) {
            s[c] = Pass::start();
            if (Pass::finds || (Pass::counts && How != filter::none))
                n[c] = 0;
        }
        for (size_t i = 0; i < length; i++)
            for (size_t c = 0; c < width; c++)
                copy.take<Pass>(s[c], n[c], first + i * width + c, i, centres[c]...);
        for (size_t c = 0; c < width; c++)
            to[c] = end<Pass>(s[c], n[c], length);
    }

    template <class Body>
    static void each_line(const layout &l, Body body)
    {
        const size_t outer = l.outer, n = l.n, segments = l.segments();
        const int64_t *offsets = l.offsets.data();
        if (l.offsets.empty())
            for (size_t o = 0; o < outer; o++)
                body(o * n, n, o);
        else
            for (size_t o = 0; o < outer; o++)
                for (size_t s = 0; s < segments; s++)
                    body(o * n + size_t(offsets[s]), size_t(offsets[s + 1] - offsets[s]),
                         o * segments + s);
    }

    static void reduce(const layout &l, const arrays &a)
    {
        const reducer r(a);
        const size_t width = l.inner;
        if (l.halo) {
            if constexpr (Op::centres)
                *r.out = r.interior<Op>(l, r.interior<typename Op::first>(l));
            else
                *r.out = r.interior<Op>(l);
        } else if (width == 1) {
            each_line(l, [r](size_t first, size_t length, size_t line) {
                if constexpr (Op::centres)
                    r.out[line] =
                        r.row<Op>(first, length, r.row<typename Op::first>(first, length));
                else
                    r.out[line] = r.row<Op>(first, length);
            });
        } else {
            each_line(l, [r, width](size_t first, size_t length, size_t line) {
                auto *to = r.out + line * width;
                auto *s = scratch<state, STATES>(width);
                auto *n = scratch<int64_t, COUNTS>(width);
                if constexpr (Op::centres) {
                    using First = typename Op::first;
                    auto *centres = centres_beside<typename First::result>(to, width);
                    r.columns<First>(first * width, length, width,
                                     scratch<typename First::state, STATES>(width), n, centres);
                    r.columns<Op>(first * width, length, width, s, n, to, centres);
                } else {
                    r.columns<Op>(first * width, length, width, s, n, to);
                }
            });
        }
    }

    static void scan(const layout &l, const arrays &a)
    {
        const reducer r(a);
        const size_t width = l.inner;
        const auto after = [r](state s, size_t k) {
            int64_t unused = 0;
            r.take<Op>(s, unused, k, 0);
            return s;
        };
        if (width == 1) {
            each_line(l, [r, after](size_t first, size_t length, size_t) {
                state s = Op::start();
                for (size_t k = first; k < first + length; k++)
                    r.out[k] = s = after(s, k);
            });
            return;
        }
        each_line(l, [r, after, width](size_t first, size_t length, size_t) {
            for (size_t i = first; i < first + length; i++)
                for (size_t k = i * width; k < (i + 1) * width; k++)
                    r.out[k] = after(i == first ? Op::start() : r.out[k - width], k);
        });
    }
};

enum : unsigned { READS_Y = 1, MASKED = 2, SKIPS = 4, SCAN = 8, WEIGHTED = 16 };

template <class Op, unsigned Has, filter How, unsigned Needs>
loop loop_of()
{
    if constexpr ((Has & Needs) != Needs)
        return nullptr;
    else if constexpr (Has & SCAN)
        return reducer<Op, How>::scan;
    else
        return reducer<Op, How>::reduce;
}

template <class Op, unsigned Has = 0>
operation entry(const char *name, wf_type type, wf_op op, wf_map map = WF_MAP_NONE,
                size_t components = 0)
{
    return {name,
            op,
            map,
            (Has & SCAN) != 0,
            (Has & (READS_Y | WEIGHTED)) != 0,
            (Has & WEIGHTED) != 0,
            type,
            components,
            sizeof(typename Op::element),
            sizeof(typename Op::result),
            loop_of<Op, Has, filter::none, 0>(),
            loop_of<Op, Has, filter::mask, MASKED>(),
            loop_of<Op, Has, filter::skip_nan, SKIPS>()};
}

template <class T>
void add_floats(std::vector<operation> &all, wf_type type, wf_type complex)
{
    all.insert(
        all.end(),
        {entry<sum<T>, MASKED | SKIPS>("sum", type, WF_SUM),
         entry<mean<T>, MASKED | SKIPS>("mean", type, WF_MEAN),
         entry<variance<T>, SKIPS>("var", type, WF_VAR), entry<norm<T>>("nrm2", type, WF_NRM2),
         entry<weighted_mean<T>, WEIGHTED | MASKED | SKIPS>("weighted-mean", type, WF_MEAN),
         entry<weighted_variance<T>, WEIGHTED | SKIPS>("weighted-var", type, WF_VAR),
         entry<covariance<T>, READS_Y>("cov", type, WF_COV),
         entry<dot<T>, READS_Y | MASKED>("dot", type, WF_DOT),
         entry<squared_difference<T>, READS_Y>("sum-sq-diff", type, WF_SUM, WF_MAP_SQUARED_DIFF),
         entry<product<T>>("prod", type, WF_PROD), entry<maximum<T>, MASKED>("max", type, WF_MAX),
         entry<argmax<T>, SKIPS>("argmax", type, WF_ARGMAX),
         entry<largest_difference<T>, READS_Y>("max-abs-diff", type, WF_MAX, WF_MAP_ABS_DIFF),
         entry<longest<T, triple<T>>>("max-length", type, WF_MAX, WF_MAP_LENGTH, 3),
         entry<sum<T>, SCAN | SKIPS>("cumsum", type, WF_SUM),
         entry<maximum<T>, SCAN>("cummax", type, WF_MAX),
         entry<complex_sum<T>>("sum", complex, WF_SUM),
         entry<dotc<T>, READS_Y>("dotc", complex, WF_DOTC),
         entry<longest<T, pair<T>>>("maxabs", complex, WF_MAXABS)});
}

} // namespace

const std::vector<operation> &operations()
{
    static const std::vector<operation> all = [] {
        std::vector<operation> list = {
            entry<sum<int32_t>, MASKED>("sum", WF_I32, WF_SUM),
            entry<sum<int64_t>>("sum", WF_I64, WF_SUM),
            entry<squared_difference<int32_t>, READS_Y>("sum-sq-diff", WF_I32, WF_SUM,
                                                        WF_MAP_SQUARED_DIFF),
            entry<maximum<int32_t>>("max", WF_I32, WF_MAX),
            entry<maximum<uint8_t>>("max", WF_U8, WF_MAX),
            entry<argmax<int64_t>>("argmax", WF_I64, WF_ARGMAX),
            entry<any<uint8_t>>("any", WF_U8, WF_ANY),
            entry<nonzeros<int32_t>>("count", WF_I32, WF_COUNT_NONZERO),
            entry<sum<int32_t, int32_t>, SCAN>("cumsum", WF_I32, WF_SUM),
            entry<sum<int8_t>>("sum", WF_I8, WF_SUM),
            entry<sum<int16_t>>("sum", WF_I16, WF_SUM),
            entry<sum<uint16_t>>("sum", WF_U16, WF_SUM),
            entry<squares<int8_t, int64_t>>("sum-sq", WF_I8, WF_SUM, WF_MAP_SQUARE),
            entry<squares<int16_t, int64_t>>("sum-sq", WF_I16, WF_SUM, WF_MAP_SQUARE),
            entry<sum<bench::f16, float>>("sum", WF_F16, WF_SUM),
            entry<sum<bench::bf16, float>>("sum", WF_BF16, WF_SUM),
            entry<norm<bench::f16, float>>("nrm2", WF_F16, WF_NRM2),
            entry<norm<bench::bf16, float>>("nrm2", WF_BF16, WF_NRM2)};
        add_floats<float>(list, WF_F32, WF_CF32);
        add_floats<double>(list, WF_F64, WF_CF64);
        return list;
    }();
    return all;
}

} // namespace sweep
