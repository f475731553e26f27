! One generic name: the type of x, of the result, and the result of a call that fails.

#ifdef DECLARING
  public :: NAME
#endif

#if HAS(TAKES_Y)
#define OPERANDS x, y
#define EXTRAS y=y,
#elif HAS(TAKES_DDOF)
#define OPERANDS x
#define EXTRAS ddof=ddof,
#else
#define OPERANDS x
#define EXTRAS
#endif

#if HAS(REALS)
#define SUFFIX _f32
#define ELEMENT real(real32)
#define RESULT real(real32)
#define FAILED nan32
#include "forms.inc"

#define SUFFIX _f64
#define ELEMENT real(real64)
#define RESULT real(real64)
#define FAILED nan64
#include "forms.inc"
#endif

#if HAS(COMPLEXES)
#define SUFFIX _c32
#define ELEMENT complex(real32)
#define RESULT complex(real32)
#define FAILED (nan32, nan32)
#include "forms.inc"

#define SUFFIX _c64
#define ELEMENT complex(real64)
#define RESULT complex(real64)
#define FAILED (nan64, nan64)
#include "forms.inc"
#endif

#if HAS(MODULI)
#define SUFFIX _c32
#define ELEMENT complex(real32)
#define RESULT real(real32)
#define FAILED nan32
#include "forms.inc"

#define SUFFIX _c64
#define ELEMENT complex(real64)
#define RESULT real(real64)
#define FAILED nan64
#include "forms.inc"
#endif

#if HAS(INTEGERS)
#define SUFFIX _i32
#define ELEMENT integer(int32)
#define RESULT integer(int32)
#define FAILED -huge(r)
#include "forms.inc"
#elif HAS(WIDE_INTEGERS)
#define SUFFIX _i32
#define ELEMENT integer(int32)
#define RESULT integer(int64)
#define FAILED -huge(r)
#include "forms.inc"
#endif

#if HAS(INTEGERS + WIDE_INTEGERS)
#define SUFFIX _i64
#define ELEMENT integer(int64)
#define RESULT integer(int64)
#define FAILED -huge(r)
#include "forms.inc"
#endif

#if HAS(LOGICALS)
#define SUFFIX _l
#define ELEMENT logical
#define RESULT logical
#define FAILED .false.
#include "forms.inc"

#define SUFFIX _bool
#define ELEMENT logical(c_bool)
#define RESULT logical
#define FAILED .false.
#include "forms.inc"
#endif

#undef NAME
#undef OP
#undef TRAITS
#undef OPERANDS
#undef EXTRAS
