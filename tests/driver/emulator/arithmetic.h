/* CUDA's integer and floating-point intrinsics. Part of device.h. */
#ifndef TESTS_DRIVER_ARITHMETIC_H
#define TESTS_DRIVER_ARITHMETIC_H

#include <limits>

enum emu_rounding { EMU_DOWN = 1, EMU_UP = 2, EMU_TO_ZERO = 3 }; /* as in MXCSR */

/* The empty asm statements keep the operation between the two changes of mode. */
template <emu_rounding mode, class T, class Operation>
static inline auto emu_rounded(T a, T b, T c, Operation operation)
{
    constexpr int rounding_shift = 13;
    __builtin_ia32_ldmxcsr(EMU_MXCSR | mode << rounding_shift);
    __asm__ volatile("" : "+x"(a), "+x"(b), "+x"(c));
    auto result = operation(a, b, c);
    __asm__ volatile("" : "+x"(result));
    __builtin_ia32_ldmxcsr(EMU_MXCSR);
    return result;
}

#define EMU_DIRECTED(name, mode, T, expression)                                                    \
    static inline auto name(T a, T b = 0, T c = 0)                                                 \
    {                                                                                              \
        return emu_rounded<mode>(                                                                  \
            a, b, c, [](T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { return expression; });  \
    }
#define EMU_ROUNDINGS(name, T, expression)                                                         \
    static inline auto name##_rn(T a, [[maybe_unused]] T b = 0, [[maybe_unused]] T c = 0)          \
    {                                                                                              \
        return expression;                                                                         \
    }                                                                                              \
    EMU_DIRECTED(name##_rd, EMU_DOWN, T, expression)                                               \
    EMU_DIRECTED(name##_ru, EMU_UP, T, expression)                                                 \
    EMU_DIRECTED(name##_rz, EMU_TO_ZERO, T, expression)
EMU_ROUNDINGS(__dadd, double, a + b)
EMU_ROUNDINGS(__dsub, double, a - b)
EMU_ROUNDINGS(__dmul, double, (a * b))
EMU_ROUNDINGS(__ddiv, double, a / b)
EMU_ROUNDINGS(__dsqrt, double, sqrt(a))
EMU_ROUNDINGS(__fma, double, fma(a, b, c))
EMU_ROUNDINGS(__double2float, double, (float)a)
EMU_ROUNDINGS(__fadd, float, a + b)
EMU_ROUNDINGS(__fsub, float, a - b)
EMU_ROUNDINGS(__fmul, float, (a * b))
EMU_ROUNDINGS(__fdiv, float, a / b)
EMU_ROUNDINGS(__fmaf, float, fmaf(a, b, c))

template <class To, class From>
static inline To emu_bits(From value)
{
    To bits;
    static_assert(sizeof bits == sizeof value, "a cast keeps every bit");
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The GPU saturates where C leaves a conversion undefined. */
template <class T>
static inline T emu_saturate(double whole)
{
    using limits = std::numeric_limits<T>;
    if (whole >= (double)limits::max())
        return limits::max();
    return whole > (double)limits::min() ? (T)whole : limits::min();
}

#define EMU_FUNCTION(R, name, parameters, value)                                                   \
    static inline R name parameters                                                                \
    {                                                                                              \
        return value;                                                                              \
    }
EMU_FUNCTION(long long, __double_as_longlong, (double x), emu_bits<long long>(x))
EMU_FUNCTION(double, __longlong_as_double, (long long x), emu_bits<double>(x))
EMU_FUNCTION(int, __float_as_int, (float x), emu_bits<int>(x))
EMU_FUNCTION(unsigned, __float_as_uint, (float x), emu_bits<unsigned>(x))
EMU_FUNCTION(float, __int_as_float, (int x), emu_bits<float>(x))
EMU_FUNCTION(float, __uint_as_float, (unsigned x), emu_bits<float>(x))
EMU_FUNCTION(float, __fdividef, (float x, float y), x / y)
EMU_FUNCTION(int, __double2hiint, (double x), emu_bits<int2>(x).y)
EMU_FUNCTION(int, __double2loint, (double x), emu_bits<int2>(x).x)
EMU_FUNCTION(double, __hiloint2double, (int high, int low), emu_bits<double>(int2{low, high}))
EMU_FUNCTION(long long, __double2ll_rn, (double x), emu_saturate<long long>(rint(x)))
EMU_FUNCTION(long long, __double2ll_rz, (double x), emu_saturate<long long>(trunc(x)))
EMU_FUNCTION(double, __ll2double_rn, (long long x), (double)x)
EMU_FUNCTION(double, __ull2double_rn, (unsigned long long x), (double)x)
EMU_FUNCTION(int, __ffs, (int x), __builtin_ffs(x))
EMU_FUNCTION(int, __ffsll, (long long x), __builtin_ffsll(x))
EMU_FUNCTION(int, __popc, (unsigned x), __builtin_popcount(x))
EMU_FUNCTION(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
EMU_FUNCTION(int, __clz, (int x), x ? __builtin_clz(x) : 32)
EMU_FUNCTION(int, __clzll, (long long x), x ? __builtin_clzll(x) : 64)
EMU_FUNCTION(unsigned, __umulhi, (unsigned a, unsigned b), (unsigned)((uint64_t)a *b >> 32))
EMU_FUNCTION(unsigned long long, __umul64hi, (unsigned long long a, unsigned long long b),
             (unsigned long long)((unsigned __int128)a *b >> 64))
EMU_FUNCTION(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned shift),
             (unsigned)(((uint64_t)high << 32 | low) >> shift % 32))
EMU_FUNCTION(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned shift),
             (unsigned)(((uint64_t)high << 32 | low) << shift % 32 >> 32))

static inline int __dp4a(int a, int b, int sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
    return sum;
}

/* As fmin and fmax on the GPU: a NaN loses, and -0 is less than +0. */
template <class A, class B, class T = decltype(A() + B())>
static inline T min(A a, B b)
{
    if constexpr (std::is_floating_point<T>::value)
        if (isnan(b) || (a == b && signbit(a)))
            return a;
    return (T)a < (T)b ? (T)a : (T)b;
}

template <class A, class B, class T = decltype(A() + B())>
static inline T max(A a, B b)
{
    if constexpr (std::is_floating_point<T>::value)
        if (isnan(b) || (a == b && signbit(b)))
            return a;
    return (T)a > (T)b ? (T)a : (T)b;
}

#endif
