! The reduction across several dimensions. How many is not known until the call, and a result's rank
! must be, so the result is a list.

#ifdef DECLARING
    module procedure SPECIFIC(_across)
#else
#if HAS(TAKES_WEIGHTS)
  function SPECIFIC(_across)(OPERANDS, dims, mask, AND_DDOF comm, ctx, flags, stat, spans, &
                             weights) result(r)
    type(*), intent(in), optional :: weights(..)
#define PASS_ALL EXTRAS weights=weights, PASS_OPTIONS
#else
  function SPECIFIC(_across)(OPERANDS, dims, mask, comm, ctx, flags, stat, spans) result(r)
#define PASS_ALL EXTRAS PASS_OPTIONS
#endif
    ELEMENT, intent(in) :: x(..)
#if HAS(TAKES_Y)
    type(*), intent(in) :: y(..)
#endif
    integer, intent(in) :: dims(:)
    type(*), intent(in), optional :: mask(..)
    DECLARE_SPANS
    DECLARE_DDOF
    OPTIONS
    RESULT, allocatable :: r(:)

    allocate (r(results_over(x, dims)))
    call reduce_to(OP, x, r, dims=dims, mask=mask, spans=spans, PASS_ALL)
  end function
#undef PASS_ALL
#endif
