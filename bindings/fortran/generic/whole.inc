! The reduction of a whole array of any rank.

#ifdef DECLARING
    module procedure SPECIFIC(FORM)
#else
  function SPECIFIC(FORM)(OPERANDS, ARGUMENTS) result(r)
#if HAS(TAKES_Y) && (HAS(TAKES_DDOF) || defined SPANNED)
    ELEMENT, intent(in) :: x(..)
    type(*), intent(in) :: y(..)
#else
    ELEMENT, dimension(..), intent(in) :: OPERANDS
#endif
    MASK, intent(in) :: mask(..)
#ifdef SPANNED
    integer, intent(in) :: spans(..)
#define PASS_ALL EXTRAS mask=mask, spans=spans, PASS_OPTIONS
#else
#define PASS_ALL EXTRAS mask=mask, PASS_OPTIONS
#endif
    DECLARE_DDOF
    DECLARE_KEYWORDS
    OPTIONS
#if HAS(LOCATES)
    RESULT, allocatable :: r(:) ! gfortran's callers get the size of r(rank(x)) wrong
    RESULT :: place

    call reduce_to(OP, x, place, PASS_ALL)
    call locate(r, place, x, comm)
#elif HAS(LOGICALS) && !HAS(COUNTS)
    RESULT :: r
    integer(int32) :: truth

    call reduce_to(OP, x, truth, PASS_ALL)
    r = truth /= 0
#else
    RESULT :: r

    call reduce_to(OP, x, r, PASS_ALL)
#endif
  end function
#undef PASS_ALL
#endif

#undef FORM
#undef MASK
