! One generic name and one type: its specific functions.

#ifdef DECLARING
  interface NAME
#if !HAS(SCANS)
    module procedure SPECIFIC(_whole), SPECIFIC(_bool_mask)
#endif
    module procedure SPECIFIC(_1), SPECIFIC(_2), SPECIFIC(_3), SPECIFIC(_4)
    module procedure SPECIFIC(_5), SPECIFIC(_6), SPECIFIC(_7)
  end interface
#else

#if HAS(LOCATES + COUNTS)
#undef RESULT
#undef FAILED
#define RESULT integer(int64)
#define FAILED -1
#endif

#if !HAS(SCANS)
#define FORM _whole
#define MASK logical, optional
#include "whole.inc"

#define FORM _bool_mask
#define MASK logical(c_bool)
#include "whole.inc"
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

#undef SUFFIX
#undef ELEMENT
#undef RESULT
#undef FAILED
