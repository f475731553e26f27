/* The one list of element types.
 *
 * Code that treats types differently reads this list, or switches on the type with no default. The
 * library is compiled with -Werror=switch, so it does not build until every such switch knows a new
 * type. */
#ifndef WF_CORE_BASE_TYPES_H
#define WF_CORE_BASE_TYPES_H

#include "core/base/bits.h"

#include <warpfold/general.h>

/* X(type, name, storage, real, compute, wide):
 *
 *     storage  the C type of one real component in memory
 *     real     the type of that component
 *     compute  the type in which kernels take that component, and its differences
 *     wide     the type of a result that is widened */
/* clang-format off */
#define WF_FLOAT_TYPES(X) \
    X(WF_F32, "f32", float, WF_F32, WF_F32, WF_F64) \
    X(WF_F64, "f64", double, WF_F64, WF_F64, WF_F64)
#define WF_SIGNED_TYPES(X) \
    X(WF_I32, "i32", int32_t, WF_I32, WF_I32, WF_I64) \
    X(WF_I64, "i64", int64_t, WF_I64, WF_I64, WF_I64)
#define WF_UNSIGNED_TYPES(X) \
    X(WF_U32, "u32", uint32_t, WF_U32, WF_U32, WF_U64) \
    X(WF_U64, "u64", uint64_t, WF_U64, WF_U64, WF_U64) \
    X(WF_U8, "u8", uint8_t, WF_U8, WF_U8, WF_U64)
#define WF_COMPLEX_TYPES(X) \
    X(WF_CF32, "cf32", float, WF_F32, WF_F32, WF_CF64) \
    X(WF_CF64, "cf64", double, WF_F64, WF_F64, WF_CF64)

/* These are widened to their compute types as they load, so no kernel has them. */
#define WF_HALF_TYPES(X) \
    X(WF_F16, "f16", uint16_t, WF_F16, WF_F32, WF_F64) \
    X(WF_BF16, "bf16", uint16_t, WF_BF16, WF_F32, WF_F64)
#define WF_SHORT_SIGNED_TYPES(X) \
    X(WF_I8, "i8", int8_t, WF_I8, WF_I32, WF_I64) \
    X(WF_I16, "i16", int16_t, WF_I16, WF_I32, WF_I64)
#define WF_SHORT_TYPES(X) \
    WF_SHORT_SIGNED_TYPES(X) X(WF_U16, "u16", uint16_t, WF_U16, WF_U32, WF_U64)

#define WF_INTEGER_TYPES(X) WF_SIGNED_TYPES(X) WF_UNSIGNED_TYPES(X)
#define WF_TYPES(X) \
    WF_FLOAT_TYPES(X) WF_INTEGER_TYPES(X) WF_COMPLEX_TYPES(X) WF_HALF_TYPES(X) WF_SHORT_TYPES(X)

/* For `case WF_NOT_FLOAT:` and the like, in a switch that only one class of compute types can
 * reach; and the last two where any type of that class can. */
#define WF_OR_CASE(type, ...) : case type
#define WF_NOT_SCALAR WF_TYPE_DEFAULT WF_COMPLEX_TYPES(WF_OR_CASE)
#define WF_NOT_REAL WF_NOT_SCALAR WF_HALF_TYPES(WF_OR_CASE) WF_SHORT_TYPES(WF_OR_CASE)
#define WF_NOT_FLOAT WF_NOT_REAL WF_INTEGER_TYPES(WF_OR_CASE)
#define WF_NOT_INTEGER WF_NOT_REAL WF_FLOAT_TYPES(WF_OR_CASE)
#define WF_NO_FLOAT_AT_ALL WF_NOT_SCALAR WF_INTEGER_TYPES(WF_OR_CASE) WF_SHORT_TYPES(WF_OR_CASE)
#define WF_NO_INTEGER_AT_ALL WF_NOT_SCALAR WF_FLOAT_TYPES(WF_OR_CASE) WF_HALF_TYPES(WF_OR_CASE)

/* Kernels ask the questions below of types known only at run time, so the answers are bit fields
 * of constants. */
#define WF_TYPE_BIT(type, ...) | 1u << (type)
#define WF_LOG_SIZE_FIELD(type, name, storage, ...) \
    | (uint64_t)((sizeof(storage) > 1) + (sizeof(storage) > 2) + (sizeof(storage) > 4)) << 2 * (type)
/* clang-format on */

WF_INLINE bool wf_is_float(wf_type type)
{
    return (0 WF_FLOAT_TYPES(WF_TYPE_BIT) WF_HALF_TYPES(WF_TYPE_BIT)) >> type & 1;
}

WF_INLINE bool wf_is_integer(wf_type type)
{
    return (0 WF_INTEGER_TYPES(WF_TYPE_BIT) WF_SHORT_TYPES(WF_TYPE_BIT)) >> type & 1;
}

/* Whether a type is a signed integer. */
WF_INLINE bool wf_is_signed(wf_type type)
{
    return (0 WF_SIGNED_TYPES(WF_TYPE_BIT) WF_SHORT_SIGNED_TYPES(WF_TYPE_BIT)) >> type & 1;
}

WF_INLINE bool wf_is_half(wf_type type)
{
    return (0 WF_HALF_TYPES(WF_TYPE_BIT)) >> type & 1;
}

WF_INLINE bool wf_is_complex(wf_type type)
{
    return (0 WF_COMPLEX_TYPES(WF_TYPE_BIT)) >> type & 1;
}

/* The bytes of one real component. */
WF_INLINE int wf_size_of(wf_type type)
{
    return 1 << ((0 WF_TYPES(WF_LOG_SIZE_FIELD)) >> 2 * type & 3);
}

WF_INLINE wf_detail_format wf_format_of(wf_type type)
{
    const wf_detail_format binary16 = {11, -24, 16}, bfloat16 = {8, -133, 128};
    switch (type) {
    case WF_F16:
        return binary16;
    case WF_BF16:
        return bfloat16;
    case WF_F32:
        return wf_detail_binary32();
    case WF_F64:
        return wf_detail_binary64();
    case WF_NO_FLOAT_AT_ALL:
        break;
    }
    WF_UNREACHABLE();
}

/* A type's row of the list. */
typedef struct wf_type_facts {
    const char *name; /* NULL if the value is not a type */
    wf_type real, compute, wide;
} wf_type_facts;

/* Takes any value, since callers' types are checked with it. */
static inline wf_type_facts wf_facts_of(wf_type type)
{
    wf_type_facts facts = {NULL, WF_TYPE_DEFAULT, WF_TYPE_DEFAULT, WF_TYPE_DEFAULT};
#define WF_FACTS_CASE(type, text, storage, its_real, its_compute, its_wide)                        \
    case type:                                                                                     \
        facts.name = text, facts.real = its_real, facts.compute = its_compute,                     \
        facts.wide = its_wide;                                                                     \
        break;
    switch (type) {
        WF_TYPES(WF_FACTS_CASE)
    case WF_TYPE_DEFAULT:
        break;
    }
#undef WF_FACTS_CASE
    return facts;
}

/* A name for messages. */
static inline const char *wf_type_name(wf_type type)
{
    return wf_facts_of(type).name ? wf_facts_of(type).name : "an unknown type";
}

#endif
