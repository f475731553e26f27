! One generic name and one type: its specific functions.

#if HAS(LOCATES + COUNTS)
#undef RESULT
#define RESULT integer(int64)
#endif

#ifdef DECLARING
  interface NAME
#endif

! In second place, a mask that may be an integer could not be told from dim. So it comes later,
! where the other forms have no integer, and in practice by keyword.
#if HAS(NEEDS_WEIGHTS + NEEDS_BACK)
#define FORM _whole
#define ARGUMENTS comm, ctx, mask, flags, AND_DDOF stat KEYWORDS
#define MASK type(*), optional
#include "whole.inc"
#undef ARGUMENTS

#elif !HAS(SCANS)
#define ARGUMENTS mask, AND_DDOF comm, ctx, flags, stat
#define FORM _whole
#define MASK logical, optional
#include "whole.inc"

#define FORM _bool_mask
#define MASK logical(c_bool)
#include "whole.inc"
#undef ARGUMENTS

#ifdef IS_REAL
#define ARGUMENTS comm, ctx, mask, flags, AND_DDOF stat
#define FORM _f32_mask
#define MASK real(real32)
#include "whole.inc"

#define FORM _f64_mask
#define MASK real(real64)
#include "whole.inc"

#define FORM _i8_mask
#define MASK integer(int8)
#include "whole.inc"

#define FORM _i16_mask
#define MASK integer(int16)
#include "whole.inc"

#define FORM _i32_mask
#define MASK integer(int32)
#include "whole.inc"

#define FORM _i64_mask
#define MASK integer(int64)
#include "whole.inc"
#undef ARGUMENTS

#define SPANNED
#define FORM _spans
#define ARGUMENTS comm, ctx, mask, flags, AND_DDOF stat, spans
#define MASK type(*), optional
#include "whole.inc"
#undef ARGUMENTS
#undef SPANNED

#if !HAS(LOCATES)
#include "across.inc"
#endif
#endif
#endif

#define FORM _1
#define EACH_DIM(f) (f(1))
#define ONE_FEWER(f)
#include "along.inc"

#define FORM _2
#define EACH_DIM(f) (f(1), f(2))
#define ONE_FEWER(f) (f(1))
#include "along.inc"

#define FORM _3
#define EACH_DIM(f) (f(1), f(2), f(3))
#define ONE_FEWER(f) (f(1), f(2))
#include "along.inc"

#define FORM _4
#define EACH_DIM(f) (f(1), f(2), f(3), f(4))
#define ONE_FEWER(f) (f(1), f(2), f(3))
#include "along.inc"

#if HIGH_RANKS
#define FORM _5
#define EACH_DIM(f) (f(1), f(2), f(3), f(4), f(5))
#define ONE_FEWER(f) (f(1), f(2), f(3), f(4))
#include "along.inc"

#define FORM _6
#define EACH_DIM(f) (f(1), f(2), f(3), f(4), f(5), f(6))
#define ONE_FEWER(f) (f(1), f(2), f(3), f(4), f(5))
#include "along.inc"

#define FORM _7
#define EACH_DIM(f) (f(1), f(2), f(3), f(4), f(5), f(6), f(7))
#define ONE_FEWER(f) (f(1), f(2), f(3), f(4), f(5), f(6))
#include "along.inc"
#endif

#ifdef DECLARING
  end interface
#endif

#undef SUFFIX
#undef ELEMENT
#undef RESULT
