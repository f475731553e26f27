/* Facts about element types, and access to elements by type. */
#ifndef TESTS_TYPES_H
#define TESTS_TYPES_H

#include "tests/harness/support.h"
#include <warpfold.h>

static inline bool is_complex(wf_type type)
{
    return type == WF_CF32 || type == WF_CF64;
}

static inline bool is_integer(wf_type type)
{
    return type >= WF_I32 && type <= WF_U8;
}

static inline bool is_signed(wf_type type)
{
    return type == WF_I32 || type == WF_I64;
}

static inline wf_type real_type(wf_type type)
{
    return type == WF_CF32 ? WF_F32 : type == WF_CF64 ? WF_F64 : type;
}

static inline wf_type wide_type(wf_type type)
{
    if (is_integer(type))
        return is_signed(type) ? WF_I64 : WF_U64;
    return is_complex(type) ? WF_CF64 : WF_F64;
}

static inline size_t type_size(wf_type type)
{
    static const size_t sizes[] = {
        [WF_F32] = 4, [WF_F64] = 8, [WF_I32] = 4,  [WF_I64] = 8,  [WF_U32] = 4,
        [WF_U64] = 8, [WF_U8] = 1,  [WF_CF32] = 8, [WF_CF64] = 16};
    return sizes[type];
}

static inline double load_real(const void *from, wf_type type)
{
    return real_type(type) == WF_F32 ? *(const float *)from : *(const double *)from;
}

static inline void store_real(void *to, wf_type type, double value)
{
    if (real_type(type) == WF_F32)
        *(float *)to = (float)value;
    else
        *(double *)to = value;
}

/* Widens an integer to 64 bits. Of a float, gives the bits. */
static inline uint64_t load_integer(const void *from, wf_type type)
{
    uint32_t narrow;
    uint64_t wide;
    if (type == WF_U8)
        return *(const uint8_t *)from;
    if (type_size(type) == sizeof narrow) {
        memcpy(&narrow, from, sizeof narrow);
        return type == WF_I32 ? (uint64_t)(int64_t)(int32_t)narrow : narrow;
    }
    memcpy(&wide, from, sizeof wide);
    return wide;
}

static inline void store_integer(void *to, wf_type type, uint64_t value)
{
    const uint32_t narrow = (uint32_t)value;
    if (type == WF_U8)
        *(uint8_t *)to = (uint8_t)value;
    else if (type_size(type) == sizeof narrow)
        memcpy(to, &narrow, sizeof narrow);
    else
        memcpy(to, &value, sizeof value);
}

static inline uint64_t greatest_integer(wf_type type)
{
    return UINT64_MAX >> (64 - 8 * type_size(type) + is_signed(type));
}

static inline uint64_t least_integer(wf_type type)
{
    return is_signed(type) ? ~greatest_integer(type) : 0;
}

#endif
