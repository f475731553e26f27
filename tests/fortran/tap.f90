! TAP output, and comparison by bits.
module tap
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use, intrinsic :: iso_c_binding, only: c_int
  use warpfold, only: wf_last_error
  implicit none
  private
  public :: check, skip, finish, same, refused, scattered

  integer :: tests = 0, failures = 0

contains

  subroutine check(name, passed)
    character(*), intent(in) :: name
    logical, intent(in) :: passed

    tests = tests + 1
    if (passed) then
      print '("ok ", i0, " ", a)', tests, name
    else
      failures = failures + 1
      print '("not ok ", i0, " ", a, /, "# last error: ", a)', tests, name, wf_last_error()
    end if
  end subroutine

  subroutine skip(name, reason)
    character(*), intent(in) :: name, reason

    call check(name // ' # SKIP ' // reason, .true.)
  end subroutine

  subroutine finish()
    print '("1..", i0)', tests
    if (failures > 0) stop 1
  end subroutine

  ! Whether two scalars or arrays have the same type, size and bits.
  pure logical function same(a, b)
    type(*), intent(in) :: a(..), b(..)

    interface
      pure integer(c_int) function differ(a, b) bind(c)
        import
        type(*), intent(in) :: a(..), b(..)
      end function
    end interface

    same = differ(a, b) == 0
  end function

  ! Whether the last call gave the expected status, and a message with these words.
  logical function refused(stat, expected, words)
    integer, intent(in) :: stat, expected
    character(*), intent(in) :: words

    refused = index(wf_last_error(), words) > 0
    refused = refused .and. stat == expected
  end function

  ! The same n values every time, of both signs and spread over 2^60, so that order matters.
  pure function scattered(n) result(x)
    integer, intent(in) :: n
    real(real64) :: x(n)
    integer(int64) :: state
    integer :: i

    state = 1
    do i = 1, n
      state = mod(state * 48271, 2147483647_int64)
      x(i) = scale(real(state - 2**30, real64) / 3, int(mod(state, 61_int64)) - 60)
    end do
  end function

end module
