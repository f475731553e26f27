! Weights, covariance, statistics of integers and complex numbers, mixed precisions and moments.
! On small whole numbers every sum is exact, so one division gives the correctly rounded answer.

program statistics
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use, intrinsic :: ieee_arithmetic
  use tap
  use warpfold
  implicit none

  real(real64) :: x(5, 4, 3), y(5, 4, 3), w(5, 4, 3), nan
  logical :: m(5, 4, 3)
  integer :: i, stat

  nan = ieee_value(nan, ieee_quiet_nan)
  x = reshape([(mod(i * i, 17) - 5, i = 1, size(x))], shape(x))
  y = reshape([(mod(i * 7, 11), i = 1, size(x))], shape(x))
  w = reshape([(mod(i * 5, 7) + 1, i = 1, size(x))], shape(x))
  m = reshape([(mod(i, 7) /= 0, i = 1, size(x))], shape(x))

  call weights()
  call covariances()
  call integers()
  call complexes()
  call mixed_precisions()
  call counts()
  call moments()
  call finish()

contains

  ! From the sums of w, w x, w y and w x y.
  elemental real(real64) function covariance(s, sx, sy, sxy, ddof)
    real(real64), intent(in) :: s, sx, sy, sxy
    integer, intent(in) :: ddof

    covariance = (s * sxy - sx * sy) / (s * (s - ddof))
  end function

  subroutine weights()
    type cell
      real(real64) :: area
      integer :: depth
    end type
    type(cell) :: cells(2)
    real(real64) :: s, bins(2)
    integer :: d

    call check('a weighted mean', same(wf_mean(x, weights=w), sum(w * x) / sum(w)))
    call check('a masked element drops its weight', &
               same(wf_mean(x, weights=w, mask=m), sum(w * x, m) / sum(w, m)))
    call check('and so does a skipped one', &
               same(wf_mean([10d0, nan, 20d0], weights=[1, 5, 3], flags=WF_SKIP_NAN), 17.5d0))
    call check('the mean of a constant', all([(same(wf_mean(spread(0.1d0, 1, d), &
               weights=abs(scattered(d))), 0.1d0), d = 1, 60)]))
    call check('a weighted variance and deviation', &
               same([wf_variance([10., 20.], weights=[1., 3.]), &
               wf_std([10., 20.], weights=[1_int8, 3_int8], ddof=1)], [18.75, 5.]))
    do d = 1, 3
      call check('weights along a dimension', &
                 same(wf_mean(x, d, m, weights=w), sum(w * x, d, m) / sum(w, d, m)) .and. &
                 same(wf_variance(x, d, weights=w, ddof=1), &
                      covariance(sum(w, d), sum(w * x, d), sum(w * x, d), sum(w * x * x, d), 1)))
    end do
    call check('a deviation along one', same(wf_std([10., 20.], 1, weights=[1, 3], ddof=1), 5.))
    call check('weights that sum to zero', logical(ieee_is_nan(wf_mean([1., 2.], weights=[1, -1]))))
    cells = [cell(1, 9), cell(3, 9)]
    call check('a component as weights', same(wf_mean([10d0, 20d0], weights=cells%area), 17.5d0))
    call wf_reduce_by_key(WF_OP_MEAN, [10, 7, 20], [1, 2, 1], bins, weights=[1., 5., 3.])
    call check('weights by key', same(bins, [17.5d0, 7d0]))
    call wf_reduce(WF_OP_VARIANCE, [10d0, 20d0, 7d0], bins, offsets=[0, 2, 3], weights=[1, 3, 2])
    call check('weights in segments', same(bins, [18.75d0, 0d0]))

    call wf_reduce(WF_OP_SUM, x, s, weights=w, stat=stat)
    call check('a weighted sum', refused(stat, WF_ERROR_UNSUPPORTED, 'takes no weights'))
    s = wf_mean(x, weights=m, stat=stat)
    call check('logical weights', refused(stat, WF_ERROR_UNSUPPORTED, 'weights must be numbers'))
    s = wf_mean([1d0], weights=[(1., 0.)], stat=stat)
    call check('complex weights', refused(stat, WF_ERROR_UNSUPPORTED, 'must be real'))
    s = wf_mean(x, weights=w(:, :3, :), stat=stat)
    call check('weights of the wrong shape', &
               refused(stat, WF_ERROR_ARGUMENT, 'dimension 2 of weights') .and. ieee_is_nan(s))
  end subroutine

  subroutine covariances()
    real(real64) :: s

    call check('a covariance', &
               same(wf_covariance(x, y, ddof=1), covariance(60d0, sum(x), sum(y), sum(x * y), 1)))
    call check('along a dimension, with integers', same(wf_covariance(x, int(y), 2), &
               covariance(4d0, sum(x, 2), sum(y, 2), sum(x * y, 2), 0)))
    call check('weighted and masked', same(wf_covariance(x, y, weights=w, mask=m), &
               covariance(sum(w, m), sum(w * x, m), sum(w * y, m), sum(w * x * y, m), 0)))
    call wf_reduce(WF_OP_COVARIANCE, x, s, stat=stat)
    call check('a covariance without y', refused(stat, WF_ERROR_ARGUMENT, 'y is'))
    call wf_reduce(WF_OP_COVARIANCE, int(x, int16), s, int(y, int64))
    call check('of two kinds of integer', same(s, covariance(60d0, sum(x), sum(y), sum(x * y), 0)))
  end subroutine

  subroutine integers()
    integer(int64) :: times(9)

    times = [(1800000000000000000_int64 + i, i = -4, 4)]
    call check('timestamps do not wrap', &
               same([wf_mean(times), wf_variance(times), wf_std(times(::4), ddof=1)], &
               [1.8d18, 60d0 / 9, 4d0]))
    call check('means of each kind', &
               same([wf_mean(int(x, int8)), wf_mean(int(x, int16), m), wf_mean(int(x, int32))], &
               [sum(x) / 60, sum(x, m) / count(m), sum(x) / 60]))
    call check('variances along a dimension', same(wf_variance(int(x, int8), 3), &
               covariance(3d0, sum(x, 3), sum(x, 3), sum(x * x, 3), 0)))
    call check('short sums are wide', &
               same([wf_sum(spread(-128_int16, 1, 999)), wf_sum(spread(-100_int8, 1, 999))], &
               999 * [-128_int64, -100_int64]))
  end subroutine

  subroutine complexes()
    complex(real64) :: z(3), prefixes(3), s
    type(wf_accumulator) :: carry(2)

    call check('a complex variance and deviation', &
               same([wf_variance([(1., 2.), (7., 10.)]), wf_std([(1., 2.), (7., 10.)])], [25., 5.]))
    call wf_reduce(WF_OP_MEAN, [(10d0, 4d0), (20d0, 8d0)], s, weights=[1, 3])
    call check('a weighted complex mean', same(s, (17.5d0, 7d0)))
    z = [(1d100, 1d0), (1d0, 1d100), (-1d100, -1d100)]
    call check('exact complex prefixes', same(wf_cumsum(z), [z(1), (1d100, 1d100), (1d0, 1d0)]))
    call wf_scan(WF_OP_SUM, z(:2), prefixes(:2), carry=carry)
    call wf_scan(WF_OP_SUM, z(3:), prefixes(3:), carry=carry)
    call check('in chunks', same(prefixes, wf_cumsum(z)))
    call wf_scan(WF_OP_SUM, z, prefixes, carry=carry(1), stat=stat)
    call check('which need two carries', refused(stat, WF_ERROR_ARGUMENT, 'carry must be 2'))
  end subroutine

  subroutine mixed_precisions()
    real(real64), parameter :: fine = 1 + 2d0**(-40)
    type(wf_accumulator) :: parts(2)
    complex(real64) :: z
    real(real64) :: s
    real(real32) :: r

    call wf_reduce(WF_OP_DOT, [3., 1.], s, [fine, -3d0])
    call check('real32 against real64', same(s, 3 * 2d0**(-40)))
    call wf_reduce(WF_OP_DOT_PRODUCT, [(1d0, 2d0), (3d0, 4d0)], z, [2., 1.])
    call check('complex against real', same(z, (5d0, -8d0)))
    call wf_accumulate(WF_OP_DOT, [2., 1.], parts, [(1d0, 2d0), (3d0, 4d0)])
    call wf_acc_sum(parts(2), s)
    call check('real against complex takes two accumulators', same(s, 8d0))
    call wf_reduce(WF_OP_SUM, [1d0, 2d0**(-24), 2d0**(-80)], r)
    call check('real64 rounded once to real32', same(r, 1 + epsilon(r)))
    call wf_reduce(WF_OP_MEAN, [1., 0.], s, weights=[fine, 2 - fine])
    call check('real64 weights keep their precision', same(s, fine / 2))
  end subroutine

  subroutine counts()
    real(real64) :: gaps(2, 3), sums(3)
    integer(int64) :: n, kept(3)
    integer(int32) :: narrow(3)
    logical(int32) :: some, every

    call wf_reduce(WF_OP_COUNT, [0d0, -0d0, nan, tiny(nan)], n)
    call wf_reduce(WF_OP_ANY, [0., 2.], some)
    call wf_reduce(WF_OP_ALL, [0., 2.], every)
    call check('count, any and all of reals', logical(n == 2 .and. some .and. .not. every))
    gaps = reshape([1d0, -1d0, nan, nan, nan, 4d0], shape(gaps))
    call wf_reduce(WF_OP_SUM, gaps, sums, dim=1, flags=WF_SKIP_NAN, kept=kept)
    call check('nothing is told from zero', &
               same(sums, [0d0, 0d0, 4d0]) .and. all(kept == [2, 0, 1]))
    call wf_reduce(WF_OP_STD, x, sums(1), mask=m, weights=w, ddof=1, kept=n)
    call check('beside a statistic', &
               n == count(m) .and. same(sums(1), wf_std(x, mask=m, weights=w, ddof=1)))
    sums = 1
    call wf_reduce_by_key(WF_OP_SUM, [5d0, 6d0, 7d0], [3, 1, 3], sums, in_place=.true., kept=kept)
    call check('beside bins', same(sums, [7d0, 1d0, 13d0]) .and. all(kept == [1, 0, 2]))
    call wf_reduce(WF_OP_KEPT, gaps, n, flags=WF_SKIP_NAN)
    call check('and alone', n == 3)

    call wf_reduce(WF_OP_SUM, gaps, sums, dim=1, kept=narrow, stat=stat)
    call check('kept of the wrong kind', refused(stat, WF_ERROR_UNSUPPORTED, 'kept must be'))
    call wf_reduce(WF_OP_SUM, gaps, sums, dim=1, kept=n, stat=stat)
    call check('kept of the wrong shape', refused(stat, WF_ERROR_ARGUMENT, 'kept has rank 0'))
    call wf_reduce(WF_OP_IALL, gaps, sums, dim=1, kept=kept, stat=stat)
    call check('a refusal writes neither, and names no batch', &
               refused(stat, WF_ERROR_UNSUPPORTED, 'no operation') .and. &
               index(wf_last_error(), 'batch') == 0 .and. all(kept == [1, 0, 2]))
  end subroutine

  subroutine moments()
    type(wf_moments) :: early, late, loaded, levels(3)
    integer(int8) :: bytes(WF_MOMENTS_SAVED_BYTES)
    real(real64) :: s(3)
    real(real32) :: r(2)

    call wf_accumulate_moments([4d9 + 1, 4d9 + 2], early)
    call wf_moments_add(late, 4d9 + 6)
    call wf_moments_save(early, bytes)
    call wf_moments_load(loaded, bytes)
    call wf_moments_merge(loaded, late)
    call wf_moments_variance(loaded, s(1))
    call wf_moments_std(loaded, s(2), ddof=1)
    call wf_acc_mean(loaded%values, s(3))
    call check('a variance from chunks', same(s, [14d0 / 3, sqrt(7d0), 4d9 + 3]))
    late = wf_moments()
    call wf_moments_add(late, 1.0_real32)
    call wf_moments_add(late, 7.0_real32)
    call wf_moments_variance(late, r(1))
    call wf_moments_std(late, r(2))
    call check('in single precision', same(r, [9., 3.]))
    call wf_accumulate_moments(x(:2, :, :), levels, dims=[1, 2], mask=m(:2, :, 1), spans=[1, 2])
    call wf_accumulate_moments(x(3:, :, :), levels, dims=[1, 2], mask=m(3:, :, 1), spans=[1, 2])
    do i = 1, 3
      call wf_moments_variance(levels(i), s(i))
    end do
    call check('one for each level', same(s, [(wf_variance(x(:, :, i), m(:, :, 1)), i = 1, 3)]))

    call wf_accumulate_moments(x, levels, dim=3, stat=stat)
    call check('too few moments', refused(stat, WF_ERROR_ARGUMENT, 'moments must be 20'))
    call wf_moments_variance(late, s(1), -1, stat)
    call check('a negative ddof', refused(stat, WF_ERROR_ARGUMENT, 'ddof is negative'))
    call wf_moments_load(loaded, bytes(:100), stat)
    call check('a truncated checkpoint', stat == WF_ERROR_FORMAT)
  end subroutine

end program
