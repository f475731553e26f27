! reduction(+ : acc), for accumulators, adders and moments. It is a module of its own because some
! compilers lack such reductions, and gfortran 12 crashes on a `use, only` that reaches a declared
! reduction but leaves out its type.
module warpfold_openmp
  use warpfold, only: wf_accumulator, wf_acc_merge, wf_adder, wf_adder_merge, wf_moments, &
                      wf_moments_merge
  implicit none

  !$omp declare reduction(+ : wf_accumulator : wf_acc_merge_each(omp_out, omp_in)) &
  !$omp   initializer(omp_priv = wf_accumulator())
  !$omp declare reduction(+ : wf_adder : wf_adder_merge_each(omp_out, omp_in))
  !$omp declare reduction(+ : wf_moments : wf_moments_merge_each(omp_out, omp_in)) &
  !$omp   initializer(omp_priv = wf_moments(wf_accumulator(), wf_accumulator()))

contains

  ! A failure marks acc, so that rounding it fails too.
  impure elemental subroutine wf_acc_merge_each(acc, other)
    type(wf_accumulator), intent(inout) :: acc
    type(wf_accumulator), intent(in) :: other

    call wf_acc_merge(acc, other)
  end subroutine

  impure elemental subroutine wf_adder_merge_each(adder, other)
    type(wf_adder), intent(inout) :: adder
    type(wf_adder), intent(in) :: other

    call wf_adder_merge(adder, other)
  end subroutine

  impure elemental subroutine wf_moments_merge_each(moments, other)
    type(wf_moments), intent(inout) :: moments
    type(wf_moments), intent(in) :: other

    call wf_moments_merge(moments, other)
  end subroutine

end module
