! One generic name: its arguments, and the types of x and of the result.

#if HAS(NEEDS_WEIGHTS)
#define VARIANT _weighted
#define KEYWORDS , spans, weights
#define DECLARE_KEYWORDS DECLARE_SPANS; type(*), intent(in) :: weights(..)
#define PASS_KEYWORDS spans=spans, weights=weights,
#elif HAS(NEEDS_BACK)
#define VARIANT _back
#define KEYWORDS , spans, back
#define DECLARE_KEYWORDS DECLARE_SPANS; logical, intent(in) :: back
#define PASS_KEYWORDS spans=spans, back=back,
#else
#define VARIANT
#define KEYWORDS
#define DECLARE_KEYWORDS
#define PASS_KEYWORDS
#ifdef DECLARING
  public :: NAME
#endif
#endif

#if HAS(TAKES_Y)
#define OPERANDS x, y
#define PASS_Y y=y,
#else
#define OPERANDS x
#define PASS_Y
#endif

#if HAS(TAKES_DDOF)
#define AND_DDOF ddof,
#define DECLARE_DDOF integer, intent(in), optional :: ddof
#define EXTRAS PASS_Y ddof=ddof, PASS_KEYWORDS
#else
#define AND_DDOF
#define DECLARE_DDOF
#define EXTRAS PASS_Y PASS_KEYWORDS
#endif

! A specific's cost to compile grows as the square of its rank, so only the commonest pass rank 4.
#define COMMON !HAS(NEEDS_WEIGHTS + NEEDS_BACK) && !(HAS(TAKES_Y) && HAS(TAKES_DDOF))

#if HAS(REALS)
#define IS_REAL
#define HIGH_RANKS COMMON
#define RESULT real(real32)
#define ELEMENT real(real32)
#define SUFFIX _f32
#include "forms.inc"

#define RESULT real(real64)
#define ELEMENT real(real64)
#define SUFFIX _f64
#include "forms.inc"
#undef HIGH_RANKS
#undef IS_REAL
#endif

#if HAS(COMPLEXES + MODULI)
#define HIGH_RANKS !HAS(TAKES_DDOF + SCANS)
#if HAS(MODULI)
#define OF_KIND(kind) real(kind)
#else
#define OF_KIND(kind) complex(kind)
#endif
#define RESULT OF_KIND(real32)
#define ELEMENT complex(real32)
#define SUFFIX _c32
#include "forms.inc"

#define RESULT OF_KIND(real64)
#define ELEMENT complex(real64)
#define SUFFIX _c64
#include "forms.inc"
#undef OF_KIND
#undef HIGH_RANKS
#endif

#if HAS(INTEGERS + WIDE_INTEGERS + AVERAGES)
#if HAS(AVERAGES)
#define OF_KIND(kind) real(real64)
#elif HAS(WIDE_INTEGERS)
#define OF_KIND(kind) integer(int64)
#else
#define OF_KIND(kind) integer(kind)
#endif
#define HIGH_RANKS 0
#define RESULT OF_KIND(int8)
#define ELEMENT integer(int8)
#define SUFFIX _i8
#include "forms.inc"

#define RESULT OF_KIND(int16)
#define ELEMENT integer(int16)
#define SUFFIX _i16
#include "forms.inc"
#undef HIGH_RANKS

#define HIGH_RANKS COMMON && !HAS(AVERAGES)
#define RESULT OF_KIND(int32)
#define ELEMENT integer(int32)
#define SUFFIX _i32
#include "forms.inc"

#define RESULT OF_KIND(int64)
#define ELEMENT integer(int64)
#define SUFFIX _i64
#include "forms.inc"
#undef OF_KIND
#undef HIGH_RANKS
#endif

#if HAS(LOGICALS)
#define HIGH_RANKS 1
#define RESULT logical
#define ELEMENT logical
#define SUFFIX _l
#include "forms.inc"

#define RESULT logical
#define ELEMENT logical(c_bool)
#define SUFFIX _bool
#include "forms.inc"
#undef HIGH_RANKS
#endif

#undef NAME
#undef OP
#undef SECOND
#undef SECOND_OP
#undef THIRD
#undef THIRD_OP
#undef TRAITS
#undef VARIANT
#undef KEYWORDS
#undef DECLARE_KEYWORDS
#undef PASS_KEYWORDS
#undef OPERANDS
#undef PASS_Y
#undef AND_DDOF
#undef DECLARE_DDOF
#undef EXTRAS
#undef COMMON
