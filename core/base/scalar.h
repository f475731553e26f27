/* Loads and stores of single values, for host and device. */
#ifndef WF_CORE_BASE_SCALAR_H
#define WF_CORE_BASE_SCALAR_H

#include "core/base/half.h"

WF_INLINE double wf_load_float(const void *at, wf_type type)
{
    switch (type) {
    case WF_F32:
        return *(const float *)at;
    case WF_F64:
        return *(const double *)at;
    case WF_F16:
    case WF_BF16:
        return wf_half_value(*(const uint16_t *)at, type);
    case WF_NO_FLOAT_AT_ALL:
        break;
    }
    WF_UNREACHABLE();
}

/* Widens to 64 bits, with the sign if the type has one. */
WF_INLINE uint64_t wf_load_integer(const void *at, wf_type type)
{
    switch (type) {
    case WF_U8:
        return *(const uint8_t *)at;
    case WF_I32:
        return (uint64_t)(int64_t) * (const int32_t *)at;
    case WF_U32:
        return *(const uint32_t *)at;
    case WF_I64:
    case WF_U64:
        return *(const uint64_t *)at;
    case WF_I8:
        return (uint64_t)(int64_t) * (const int8_t *)at;
    case WF_I16:
        return (uint64_t)(int64_t) * (const int16_t *)at;
    case WF_U16:
        return *(const uint16_t *)at;
    case WF_NO_INTEGER_AT_ALL:
        break;
    }
    WF_UNREACHABLE();
}

/* Any real type. A 64-bit integer is rounded. */
WF_INLINE double wf_load_real(const void *at, wf_type type)
{
    if (wf_is_float(type))
        return wf_load_float(at, type);
    const uint64_t x = wf_load_integer(at, type);
    return wf_is_signed(type) ? (double)(int64_t)x : (double)x;
}

/* Rounds to the type. Every NaN becomes the one that results use. */
WF_INLINE void wf_store_float(void *at, wf_type type, double x)
{
    switch (type) {
    case WF_F32:
        *(float *)at = x == x ? (float)x : wf_nan_f32();
        break;
    case WF_F64:
        *(double *)at = x == x ? x : wf_nan();
        break;
    case WF_F16:
    case WF_BF16:
        *(uint16_t *)at = (uint16_t)wf_half_bits(x, type);
        break;
    case WF_NO_FLOAT_AT_ALL:
        WF_UNREACHABLE();
    }
}

/* Keeps the low bits. */
WF_INLINE void wf_store_integer(void *at, wf_type type, uint64_t x)
{
    switch (type) {
    case WF_I8:
    case WF_U8:
        *(uint8_t *)at = (uint8_t)x;
        break;
    case WF_I16:
    case WF_U16:
        *(uint16_t *)at = (uint16_t)x;
        break;
    case WF_I32:
    case WF_U32:
        *(uint32_t *)at = (uint32_t)x;
        break;
    case WF_I64:
    case WF_U64:
        *(uint64_t *)at = x;
        break;
    case WF_NO_INTEGER_AT_ALL:
        WF_UNREACHABLE();
    }
}

/* x - y, rounded to a compute type that holds both. */
WF_INLINE double wf_subtract(double x, double y, wf_type type)
{
    switch (type) {
    case WF_F32:
        return (float)x - (float)y;
    case WF_F64:
        return x - y;
    case WF_NOT_FLOAT:
        break;
    }
    WF_UNREACHABLE();
}

#endif
