/* What the benchmarks know of the element types. */
#ifndef WF_BENCH_TYPES_H
#define WF_BENCH_TYPES_H

#include <warpfold.h>

namespace bench {

struct type_facts {
    const char *name;
    size_t size;
    wf_type sum; /* the type of a sum */
    int depth;   /* how many powers of two reach from 1 to the least value; 0 for integers */
};

/* In the order of wf_type. */
constexpr type_facts types[] = {
    {"", 0, WF_TYPE_DEFAULT, 0}, {"f32", 4, WF_F32, 149}, {"f64", 8, WF_F64, 1074},
    {"i32", 4, WF_I64, 0},       {"i64", 8, WF_I64, 0},   {"u32", 4, WF_U64, 0},
    {"u64", 8, WF_U64, 0},       {"u8", 1, WF_U64, 0},    {"cf32", 8, WF_CF32, 149},
    {"cf64", 16, WF_CF64, 1074}, {"i8", 1, WF_I64, 0},    {"i16", 2, WF_I64, 0},
    {"u16", 2, WF_U64, 0},       {"f16", 2, WF_F32, 24},  {"bf16", 2, WF_F32, 133}};

inline size_t size_of(wf_type type)
{
    return types[type].size;
}

} // namespace bench

#endif
