! The generic functions.

program functions
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use, intrinsic :: iso_c_binding, only: c_bool
  use, intrinsic :: ieee_arithmetic
  use tap
  use warpfold
  implicit none

  integer(int32) :: values(504)
  integer :: d
  logical :: m(4, 6, 5)
  logical(c_bool) :: m1(4, 6, 5)

  values = [(int(mod(d * d + shiftr(d, 2), 19) - 9, int32), d = 1, 504)]
  where (values == 0) values = 1 ! the sign of a zero is not the intrinsics' to say
  m = reshape(values(101:220) > -3, shape(m))
  m1 = .not. m

  call each_type()
  call each_rank()
  call logicals()
  call rounding()
  call own_bounds()
  call empty_arrays(5, 2)
  call failures([1d0, 2d0])
  call finish()

contains

  subroutine each_type()
#define WIDE(v) v
#define ELEMENT real(real32)
#define LABEL 'real32'
#include "like_intrinsics.inc"
#define ELEMENT real(real64)
#define LABEL 'real64'
#include "like_intrinsics.inc"

#define IS_COMPLEX
#define ELEMENT complex(real32)
#define LABEL 'complex32'
#include "like_intrinsics.inc"
#define ELEMENT complex(real64)
#define LABEL 'complex64'
#include "like_intrinsics.inc"
#undef IS_COMPLEX

#undef WIDE
#define WIDE(v) int(v, int64)
#define IS_INTEGER
#define ELEMENT integer(int8)
#define LABEL 'int8'
#include "like_intrinsics.inc"
#define ELEMENT integer(int16)
#define LABEL 'int16'
#include "like_intrinsics.inc"
#define ELEMENT integer(int32)
#define LABEL 'int32'
#include "like_intrinsics.inc"
#define ELEMENT integer(int64)
#define LABEL 'int64'
#include "like_intrinsics.inc"
  end subroutine

#define SHAPES_AGREE(x) all(shape(wf_sum(x, d)) == shape(sum(x, d)))
#define ALONG_EACH(x) all([(AGREE(sum, (x, d)) .and. SHAPES_AGREE(x), d = 1, rank(x))])

  subroutine each_rank()
    real :: r2(3, 4), r4(2, 3, 4, 5), r5(2, 3, 1, 4, 5), r6(2, 3, 1, 4, 2, 5)
    real :: r7(2, 3, 1, 4, 2, 5, 2), r11(2, 1, 2, 3, 2, 1, 2, 2, 1, 2, 2)
    real, allocatable :: r9(:, :, :, :, :, :, :, :, :)
    integer :: stat

    r2 = reshape(values, shape(r2))
    r4 = reshape(values, shape(r4))
    r5 = reshape(values, shape(r5))
    r6 = reshape(values, shape(r6))
    r7 = reshape(values, shape(r7))
    r11 = reshape(values, shape(r11))
    r11(2, 1, 1, 3, 2, 1, 1, 2, 1, 2, 1) = 50
    call check('rank 2', ALONG_EACH(r2) .and. AGREE(sum, (transpose(r2), 1)))
    call check('rank 4', ALONG_EACH(r4) .and. AGREE_AT(maxloc, (r4, 4, back=.true.)))
    call check('rank 5', ALONG_EACH(r5))
    call check('rank 6', ALONG_EACH(r6))
    call check('rank 7', ALONG_EACH(r7) .and. AGREE_AT(maxloc, (r7)) .and. &
               AGREE(maxval, (r7, 4)) .and. AGREE_AT(maxloc, (r7, 7)))
    call check('rank 11', AGREE(sum, (r11, r11 > 0)) .and. AGREE_AT(maxloc, (r11)))
    call check('from its back', AGREE_AT(minloc, (r11, back=.true.)))
    allocate (r9(3, 3, 3, 3, 3, 3, 3, 3, 3), source=1.0)
    call check('a section of rank 9', AGREE(sum, (r9(:2, :2, :2, :2, :2, :2, :, :2, :2))))
    r2(1, 1) = wf_sum(r9(:2, :2, :2, :2, :2, :2, :2, :2, :2), stat=stat)
    call check('too many strides', refused(stat, WF_ERROR_UNSUPPORTED, '9 separate strides'))
    call check('a scalar mask', AGREE(sum, (r4, .true.)) .and. AGREE(sum, (r4, 2, .false.)))
    call check('a section as mask', AGREE(sum, (r2, m(3:1:-1, 2, :4))))
    r2 = reshape(r4(1, :, :, 1), shape(r2))
    r2(:, 2) = wf_sum(r2, 2)
    call check('a result assigned to its own input', same(r2(:, 2), sum(r4(1, :, :, 1), 2)))
  end subroutine

  subroutine logicals()
    call check('count', AGREE_AT(count, (m)) .and. AGREE_AT(count, (m1, 2)))
    call check('any', AGREE(any, (m, 1)) .and. wf_any(m1) .and. .not. wf_any(m1, mask=m))
    call check('all', AGREE(all, (m, 1)) .and. .not. wf_all(m1) .and. wf_all(m, mask=m))
  end subroutine

  subroutine rounding()
    real(real64), parameter :: hard(3) = [1d100, 1d0, -1d100], x(4) = [2d0, -4d0, 4d0, 6d0]
    real(real64) :: nan

    nan = ieee_value(nan, ieee_quiet_nan)
    call check('an exact sum', same(wf_sum(hard), 1d0) .and. same(wf_mean(hard), 1d0 / 3))
    call check('exact prefixes', same(wf_cumsum(hard), [1d100, 1d100, 1d0]))
    call check('exact products', &
               same(wf_dot([1 + 2d0**(-30), -1d0], [1 - 2d0**(-30), 1d0]), -2d0**(-60)))
    call check('norm2 without overflow', same(wf_norm2([3, 4] * 2d0**1000), 5 * 2d0**1000))
    call check('asum, sumsq, maxabs', &
               same([wf_asum(x), wf_sumsq(x), wf_maxabs(-x)], [16d0, 72d0, 6d0]))
    call check('variance, std', &
               same([wf_variance(x), wf_variance(x, ddof=1), wf_std(x, 1, ddof=2)], &
               [14d0, 56d0 / 3, sqrt(28d0)]))
    call check('those along a dimension', &
               same([wf_sumsq(x, 1), wf_norm2(x(2:3) + [1, 0], 1), wf_maxabs(-x, 1), &
               wf_variance(x, 1)], [72d0, 5d0, 6d0, 14d0]))
    call check('complex moduli', &
               same([wf_norm2([(3., 4.)]), wf_sumsq([(3., 4.)]), wf_maxabs([(1., 0.), (3., 4.)])], &
               [5., 25., 5.]))
    call check('a complex mean', same(wf_mean([(1d0, 2d0), (2d0, 6d0)]), (1.5d0, 4d0)))
    call check('an int32 sum is wide', wf_sum([huge(1_int32), 1_int32]) == 2_int64**31)
    call check('NaN propagates', logical(ieee_is_nan(wf_maxval([1d0, nan]))))
    call check('the last NaN', all(wf_maxloc([nan, nan, 1d0], back=.true.) == 2))
    call check('NaN is skipped on request', same(wf_maxval([1d0, nan], flags=WF_SKIP_NAN), 1d0))
  end subroutine

  subroutine own_bounds()
    real(real64), allocatable :: x(:), y(:)
    logical, allocatable :: keep(:)
    real(real64) :: s(5)

    allocate (x(3:5), y(0:2), source=2d0)
    allocate (keep(-1:1), source=.true.)
    s(1) = wf_dot(x, y, keep)
    s(2) = wf_sum(x, 1, keep)
    s(3:) = wf_cumsum(x)
    call check('arguments keep their bounds', &
               all([lbound(x), lbound(y), lbound(keep)] == [3, 0, -1]))
    call check('and give their sums', same(s, [12d0, 6d0, 2d0, 4d0, 6d0]))
  end subroutine

  subroutine empty_arrays(first, last)
    integer, intent(in) :: first, last
    real(real64) :: x(6, 3), s
    integer :: stat
    real(real64), allocatable :: none(:)

    x = 1
    allocate (none(0))
    call check('empty sums', &
               same([wf_sum(none), wf_sum(x(first:last, :)), wf_sum(x(:, first:last))], &
               [0d0, 0d0, 0d0]))
    call check('an empty constructor', same(wf_dot([real ::], [real ::], [logical ::]), 0.))
    call check('empty along a dimension', AGREE(sum, (x(first:last, :), 1)) .and. &
               size(wf_sum(x(first:last, :), 2)) == 0 .and. size(wf_cumsum(none)) == 0)
    s = wf_sum(x(first:first - 2, 1), stat=stat)
    call check('bounds two apart give zero or say why not', &
               same(s, 0d0) .or. refused(stat, WF_ERROR_ARGUMENT, '(i:i-2)'))
    call check('empty locations are 0', &
               same(wf_maxloc(x(first:last, :)), [0_int64, 0_int64]) .and. &
               same(wf_minloc(x, x > 1), [0_int64, 0_int64]) .and. wf_minloc(none, 1) == 0)
    call check('from the back too', all(wf_maxloc(x(first:last, :), back=.true.) == 0))
    call check('an empty minimum is infinite', wf_minval(none) > huge(1d0))
  end subroutine

  subroutine failures(assumed_size)
    real(real64), intent(in) :: assumed_size(*)
    real(real64) :: x(2, 3), s, line(2)
    integer(int64) :: at(2)
    integer :: stat

    x = 1
    s = wf_sum(x, stat=stat)
    call check('success', stat == WF_OK .and. same(s, 6d0))
    line = wf_sum(x, 3, stat=stat)
    call check('dim too large', &
               refused(stat, WF_ERROR_ARGUMENT, 'dim is 3, but must be from 1 to 2'))
    call check('a failed real is NaN', logical(all(ieee_is_nan(line))))
    at = wf_maxloc(x, transpose(x) > 0, stat=stat)
    call check('a mask of the wrong shape', &
               refused(stat, WF_ERROR_ARGUMENT, &
                          'dimension 1 of mask has extent 3, but must have 2'))
    call check('a failed location is -1', all(at == -1))
    line = wf_variance(x, 2, 1, stat=stat)
    call check('a number as mask', refused(stat, WF_ERROR_UNSUPPORTED, 'mask must be logical'))
    s = wf_dot(x, line, stat=stat)
    call check('y of the wrong rank', refused(stat, WF_ERROR_ARGUMENT, 'y has rank 1'))
    s = wf_sum(1d0, stat=stat)
    call check('a scalar', refused(stat, WF_ERROR_ARGUMENT, 'x must be an array'))
    s = wf_sum(assumed_size, stat=stat)
    call check('an assumed-size array', refused(stat, WF_ERROR_ARGUMENT, 'assumed-size'))
    s = wf_std(x, ddof=-1, stat=stat)
    call check('a negative ddof', refused(stat, WF_ERROR_ARGUMENT, 'ddof is negative'))
    x = wf_cumsum(x, stat=stat)
    call check('a scan of a matrix without dim', refused(stat, WF_ERROR_ARGUMENT, 'needs dim'))
    at(1) = wf_sum([1, 2], flags=64)
    call check('without stat the program goes on, and the message is kept', &
               index(wf_last_error(), 'unknown flags') > 0 .and. at(1) == -huge(at))
    call check('each type has its mark of failure', &
               wf_maxval([1_int8], flags=64) == -huge(1_int8) .and. &
               all(wf_cumsum([1_int16, 1_int16], flags=64) == -huge(1_int16)) .and. &
               wf_iall([1_int32], flags=64) == -huge(1_int32) .and. &
               wf_count([.true.], flags=64) == -1 .and. .not. wf_all([.true.], flags=64) .and. &
               ieee_is_nan(aimag(wf_sum([(1., 1.)], flags=64))))
  end subroutine

end program
