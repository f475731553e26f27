! The reduction or scan along one dimension, which needs a function for each rank of the result.
! gfortran spends most of its time on their descriptors, so names that differ only in the operation
! are entries of one function.

#ifdef DECLARING
    module procedure SPECIFIC(FORM)
#elif HAS(SCANS)
  function SPECIFIC(FORM)(x, dim, exclusive, comm, ctx, flags, stat) result(r)
    ELEMENT, dimension EACH_DIM(COLON), intent(in) :: x
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: exclusive
    OPTIONS
    RESULT :: r EACH_DIM(EXTENT)

    call scan_to(OP, x, r, dim, exclusive, PASS_OPTIONS)
  end function
#elif !HAS(FOLLOWS)
#define DUMMIES (OPERANDS, dim, mask, AND_DDOF comm, ctx, flags, stat KEYWORDS) result(r)
  function SPECIFIC(FORM) DUMMIES
#if HAS(TAKES_Y) && HAS(TAKES_DDOF)
    ELEMENT, dimension EACH_DIM(COLON), intent(in) :: x
    type(*), intent(in) :: y(..)
#else
    ELEMENT, dimension EACH_DIM(COLON), intent(in) :: OPERANDS
#endif
    integer, intent(in) :: dim
    type(*), intent(in), optional :: mask(..)
    DECLARE_DDOF
    DECLARE_KEYWORDS
    OPTIONS
    RESULT :: r ONE_FEWER(KEPT_EXTENT)
#if HAS(LOGICALS) && !HAS(COUNTS)
    integer(int32) :: truth ONE_FEWER(KEPT_EXTENT)

    call reduce_to(OP, x, truth, dim=dim, mask=mask, PASS_OPTIONS)
    r = truth /= 0
#else
    integer :: chosen

    chosen = OP
#ifdef SECOND
    go to 1
  entry SPECIFIC_OF(SECOND,FORM) DUMMIES
    chosen = SECOND_OP
#ifdef THIRD
    go to 1
  entry SPECIFIC_OF(THIRD,FORM) DUMMIES
    chosen = THIRD_OP
#endif
1   continue
#endif
    call reduce_to(chosen, x, r, EXTRAS dim=dim, mask=mask, PASS_OPTIONS)
#endif
  end function
#undef DUMMIES
#endif

#undef FORM
#undef EACH_DIM
#undef ONE_FEWER
