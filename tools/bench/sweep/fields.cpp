/* The sweep's data. */
#include "tools/bench/data.h"
#include "tools/bench/sweep/sweep.h"
#include "tools/bench/types.h"

namespace sweep {

namespace {

double normal(size_t i)
{
    return bench::random_float({}, false, i);
}

/* From 1 at the centre to below the least value at the ends. */
double gaussian(double from_centre, int depth)
{
    return exp2(-4.4 * depth * from_centre * from_centre);
}

bool is_land(size_t i)
{
    return sin(double(i) * 0.013) + sin(double(i) * 0.0031) + 0.3 * normal(i + 99) > 0.5;
}

void store(void *array, wf_type type, size_t i, double value)
{
    const auto whole = int64_t(std::isfinite(value) ? fmod(value * 100, 1e9) : 0);
    if (type == WF_F32 || type == WF_CF32)
        static_cast<float *>(array)[i] = float(value);
    else if (type == WF_F64 || type == WF_CF64)
        static_cast<double *>(array)[i] = value;
    else if (type == WF_F16 || type == WF_BF16)
        static_cast<uint16_t *>(array)[i] = bench::half_bits(float(value), type);
    else if (type == WF_I16 || type == WF_U16)
        static_cast<int16_t *>(array)[i] = int16_t(whole);
    else if (type == WF_I32)
        static_cast<int32_t *>(array)[i] = int32_t(whole);
    else if (type == WF_I64)
        static_cast<int64_t *>(array)[i] = whole;
    else
        static_cast<uint8_t *>(array)[i] = uint8_t(whole);
}

} // namespace

const std::vector<field> &fields()
{
    using at = const place &;
    static const std::vector<field> all = {
        {"normal", [](at p, int) { return normal(p.index); }},
        {"constant", [](at, int) { return 0.1; }},
        {"zeros", [](at, int) { return 0.0; }},
        {"sparse", [](at p, int) { return normal(p.index) > 2.3 ? normal(p.index + 7) : 0; }},
        {"sine", [](at p, int) { return sin(double(p.index) * (2 * M_PI / 1000)); }},
        {"pulse", [](at p, int depth) { return gaussian(p.overall - 0.5, depth); }},
        {"odd-pulse",
         [](at p, int depth) {
             return (2 + sin(double(p.line))) * (p.along - 0.5) * gaussian(p.along - 0.5, depth);
         }},
        {"decay", [](at p, int depth) { return normal(p.index) * exp2(-depth * p.overall); }},
        {"log-normal", [](at p, int) { return exp(10 * normal(p.index)); }},
        {"offset", [](at p, int) { return 288 + 1e-3 * normal(p.index); }},
        {"anomaly", [](at p, int) { return (288 + normal(p.index)) - 288; }},
        {"some-nan", [](at p, int) { return normal(p.index) > 2.33 ? NAN : normal(p.index + 7); }},
        {"first-inf", [](at p, int) { return p.index ? normal(p.index) : INFINITY; }}};
    return all;
}

void fill(const arrays &a, const operation &op, const layout &l, const field &f, filter how)
{
    const bool is_complex = op.type == WF_CF32 || op.type == WF_CF64;
    const int depth = bench::types[op.type].depth;
    const size_t reals = is_complex ? 2 : std::max<size_t>(op.components, 1);
#pragma omp parallel for
    for (size_t i = 0; i < l.elements(); i++) {
        /* A multiple of 2^-30, so that places mirror each other exactly. */
        const double from_centre = double(i / l.inner % l.n) - double(l.n - 1) / 2;
        const double along = 0.5 + round(from_centre / double(l.n) * 0x1p30) * 0x1p-30;
        place p = {i, double(i) / double(l.elements()), along,
                   i / l.inner / l.n * l.inner + i % l.inner};
        a.mask[i] = how == filter::none || !is_land(i);
        for (size_t k = i * reals; k < (i + 1) * reals; k++) {
            p.index = k;
            const double value = f.at(p, depth);
            store(a.x, op.type, k, a.mask[i] ? value : how == filter::mask ? 1e36 : NAN);
            if (op.weighted)
                store(a.y, op.type, k, exp(0.5 * normal(~k)));
            else if (op.reads_y)
                store(a.y, op.type, k, std::isfinite(value) ? value * (1 + 0.1 * normal(~k)) : 1);
        }
    }
}

} // namespace sweep
