! Several dimensions at once, operands that span only some, masks of numbers, and batches.
! On small whole numbers the intrinsics are exact, so they are the reference.

program layouts
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use, intrinsic :: ieee_arithmetic
  use tap
  use warpfold
  implicit none

  real(real64), target :: q(5, 4, 3, 2), t(5, 4, 3), area(5, 4), dz(3)
  logical, target :: wet(5, 4)
  real(real64) :: areas(5, 4, 3)
  logical :: wets(5, 4, 3)
  integer :: i, stat

  q = reshape([(mod(i * i, 23) - 7, i = 1, size(q))], shape(q))
  t = q(:, :, :, 2)
  area = reshape([(mod(i * 5, 7) + 1, i = 1, size(area))], shape(area))
  wet = reshape([(mod(i, 3) /= 0, i = 1, size(wet))], shape(wet))
  dz = [1, 2, 5]
  areas = spread(area, 3, 3)
  wets = spread(wet, 3, 3)

  call several_dimensions()
  call spanning()
  call masks()
  call each_operation()
  call batches()
  call failed_batches()
  call finish()

contains

  function by_level(field)
    real(real64), intent(in) :: field(:, :, :)
    real(real64) :: by_level(size(field, 3))

    by_level = sum(sum(field, 1), 1)
  end function

  subroutine several_dimensions()
    real(real64) :: both(3, 2), apart(4, 2), s, high(2, 2, 2, 2, 3, 2, 2, 2, 2, 2)
    real(real64) :: lower(2, 2, 2, 2, 2, 2, 2)
    real(real64), allocatable :: list(:)
    integer(int64) :: before(3)
    type(wf_accumulator) :: acc(3)
    type(wf_sums) :: sums

    call wf_reduce(WF_OP_SUM, q, both, dims=[1, 2])
    call check('by level and tracer', same(both, sum(sum(q, 1), 1)))
    call wf_reduce(WF_OP_MAX, q(5:1:-2, :, :, :), apart(4:1:-1, :), dims=int([3, 1], int8))
    call check('apart, in any order', same(apart(4:1:-1, :), maxval(maxval(q(::2, :, :, :), 3), 1)))
    call wf_reduce(WF_OP_SUM, t, s, dims=[1, 2, 3])
    call check('all of them', same(s, sum(t)) .and. same(wf_sum(t, [1, 2, 3]), [s]))
    call check('a function gives a list', same(wf_sum(t, dims=[1, 2]), by_level(t)) .and. &
               same(wf_minval(q, [2, 4]), minval(minval(q, 4), 2)))
    call check('which may be empty', size(wf_sum(t(:, :, 2:1), [1, 2])) == 0 .and. &
               same(wf_sum(t(2:1, :, :), [1, 2]), [0d0, 0d0, 0d0]))
    call wf_reduce(WF_OP_ARGMAX, t, before, dims=[2, 1])
    call check('argmax counts in array element order', &
               all(before == [(maxloc(reshape(t(:, :, i), [20]), 1) - 1, i = 1, 3)]))
    high = reshape([(i, i = 1, size(high))], shape(high))
    call wf_reduce(WF_OP_SUM, high, lower, dims=[5, 8, 9])
    call check('of rank 10', same(lower, sum(sum(sum(high, 9), 8), 5)))
    call wf_accumulate(WF_OP_DOT, t, acc, area, dims=[1, 2], spans=[1, 2])
    call wf_acc_sum(acc(2), s)
    call check('into accumulators', same(s, sum(t(:, :, 2) * area)))
    call wf_sums_create(sums, 3)
    call wf_sums_add(sums, t, mask=wet, dims=[1, 2], spans=[1, 2])
    call wf_sums_sum(sums, both(:, 1))
    call wf_sums_destroy(sums)
    call check('into running sums', same(both(:, 1), by_level(merge(t, 0d0, wets))))

    allocate (list, source=wf_sum(t, [1, 4], stat=stat))
    call check('a dimension out of range', logical(all(ieee_is_nan(list))) .and. &
               refused(stat, WF_ERROR_ARGUMENT, 'dims(2) is 4, but must be from 1 to 3'))
    call wf_reduce(WF_OP_SUM, q, both, dims=[1, 2, 1], stat=stat)
    call check('one twice', refused(stat, WF_ERROR_ARGUMENT, 'dims has dimension 1 twice'))
    call wf_reduce(WF_OP_SUM, q, s, dims=before(2:1), stat=stat)
    call check('none', refused(stat, WF_ERROR_ARGUMENT, 'at least one dimension'))
    call wf_reduce(WF_OP_SUM, q, s, dims=[1.], stat=stat)
    call check('reals', refused(stat, WF_ERROR_UNSUPPORTED, 'dims must have an integer type'))
    call wf_reduce(WF_OP_SUM, q, both, dim=1, dims=[2], stat=stat)
    call check('dim too', refused(stat, WF_ERROR_ARGUMENT, 'dim or dims'))
    call wf_reduce(WF_OP_SUM, q, both, dims=[1, 2], offsets=[0, 1], stat=stat)
    call check('with offsets', refused(stat, WF_ERROR_ARGUMENT, 'offsets cut one dimension'))
  end subroutine

  subroutine spanning()
    real(real64) :: s, columns(5, 4), bins(2, 3)
    integer(int64) :: counts(2)
    integer :: basin(5, 4)

    call check('an area', same(wf_dot(t, real(area, real32), spans=[1, 2]), sum(t * areas)))
    call check('a mask', same(wf_sum(t, mask=wet, spans=[1, 2]), sum(t, wets)) .and. &
               all(wf_maxloc(t, mask=wet, spans=[1, 2]) == maxloc(t, wets)))
    call check('both', same(wf_mean(t, [1, 2], wet, weights=area, spans=[1, 2]), &
               by_level(merge(t * areas, 0d0, wets)) / sum(area, wet)))
    call check('one beside a whole mask', &
               same(wf_mean(t, weights=area, mask=t > 0, spans=[1, 2]), &
                    sum(t * areas, t > 0) / sum(areas, t > 0)))
    call check('transposed', same(wf_dot(t, transpose(area), spans=[2, 1]), sum(t * areas)))
    call check('dimensions apart', &
               same(wf_dot(t, t(:, 1, :), spans=[1, 3]), sum(t * spread(t(:, 1, :), 2, 4))))
    call check('a thickness', same(wf_mean(t, 3, weights=dz, spans=3), &
               (t(:, :, 1) + 2 * t(:, :, 2) + 5 * t(:, :, 3)) / 8))
    call wf_reduce(WF_OP_DOT, t, columns, dz, 3, wet, spans=[3], mask_spans=[1, 2])
    call check('a mask that spans others', &
               same(columns, merge(t(:, :, 1) + 2 * t(:, :, 2) + 5 * t(:, :, 3), 0d0, wet)))
    basin = merge(1, 2, wet)
    call wf_reduce_by_key(WF_OP_DOT, t, basin, bins, area, spans=[1, 2])
    call check('by key', same(bins(2, :), by_level(merge(0d0, t * areas, wets))))
    call wf_count_by_key(basin, counts, mask=[1, 0, 0, 1], spans=[2])
    call check('counting keys', counts(1) == count(wet(:, ::3)) .and. sum(counts) == 10)

    s = wf_mean(t, weights=area, stat=stat)
    call check('nothing is guessed', refused(stat, WF_ERROR_ARGUMENT, 'unless spans says'))
    s = wf_mean(t, weights=area, spans=[1, 3], stat=stat)
    call check('the wrong dimensions', refused(stat, WF_ERROR_ARGUMENT, &
               'dimension 2 of weights has extent 4, but must have 3, like dimension 3 of x'))
    s = wf_mean(t, weights=dz, spans=[1, 2], stat=stat)
    call check('too many', refused(stat, WF_ERROR_ARGUMENT, 'or 2 to lie along spans'))
    s = wf_sum(t, mask=wet, spans=[0, 1], stat=stat)
    call check('out of range', refused(stat, WF_ERROR_ARGUMENT, 'spans(1) is 0'))
  end subroutine

  subroutine masks()
    integer :: marks(5, 4, 3)
    integer(int64) :: n

    marks = merge(-1, 0, wets)
    call check('integer masks', &
               same([wf_sum(t, mask=int(marks, int8)), wf_sum(t, mask=int(256 * marks, int16)), &
               wf_sum(t, mask=int(marks, int32)), wf_sum(t, mask=marks * 2_int64**32)], &
               spread(sum(t, wets), 1, 4)))
    call check('real masks, in which -0 is zero', &
               same([wf_sum(t, mask=merge(0.5, -0., wets)), &
               wf_sum(t, mask=merge(1d-300, -0d0, wets))], spread(sum(t, wets), 1, 2)))
    call check('along a dimension', same(wf_sum(t, 2, marks), sum(t, 2, wets)) .and. &
               all(wf_minloc(int(t), 3, real(marks)) == minloc(t, 3, wets)))
    call check('with other options', &
               same(wf_variance(t, mask=marks, ddof=1), wf_variance(t, wets, 1)) .and. &
               all(wf_maxloc(t, mask=marks, back=.true.) == maxloc(t, wets, back=.true.)))
    call wf_reduce(WF_OP_SUM, int(t, int16), n, mask=real(marks))
    call check('against integers', n == nint(sum(t, wets)))
    call wf_reduce(WF_OP_KEPT, t, n, mask=cmplx(marks), stat=stat)
    call check('a complex mask', refused(stat, WF_ERROR_UNSUPPORTED, 'must be real'))
  end subroutine

  subroutine each_operation()
    integer, parameter :: ops(4) = [WF_OP_MIN, WF_OP_MAX, WF_OP_MEAN, WF_OP_STD]
    real(real64) :: whole(4), levels(3, 4)

    call wf_reduce_each(ops, t, whole, ddof=1)
    call check('several operations', &
               same(whole, [minval(t), maxval(t), sum(t) / 60, wf_std(t, ddof=1)]))
    call wf_reduce_each(ops, t, levels, dims=[1, 2], mask=wet, weights=area, spans=[1, 2])
    call check('weights go to those that take them', same(levels, &
               [minval(minval(t, 1, wets), 1), maxval(maxval(t, 1, wets), 1), &
               by_level(merge(t * areas, 0d0, wets)) / sum(area, wet), &
               (wf_std(t(:, :, i), weights=area, mask=wet), i = 1, 3)]))
    call wf_reduce_each([WF_OP_SUM, WF_OP_DOT], t, whole(3:1:-2), areas)
    call check('and so does y', same(whole(::2), [sum(t * areas), sum(t)]))

    call wf_reduce_each(ops(:2), t, whole(:2), weights=areas, stat=stat)
    call check('weights that none takes', refused(stat, WF_ERROR_UNSUPPORTED, 'takes no weights'))
    call wf_reduce_each(ops, t, levels(:, :3), dims=[1, 2], stat=stat)
    call check('too few places', refused(stat, WF_ERROR_ARGUMENT, 'dimension 2 of out'))
    call wf_reduce_each([WF_OP_MAX, WF_OP_COUNT], t, whole(::2), stat=stat)
    call check('results of two types', refused(stat, WF_ERROR_UNSUPPORTED, 'reduction 2 of') .and. &
               same(whole(1), sum(t * areas)))
  end subroutine

  subroutine batches()
    real(real64), target :: heat(3), bins(2, 3), many(100)
    real(real32), target :: mean
    integer(int64), target :: cells
    integer, target :: basin(5, 4)
    type(wf_batch) :: batch

    basin = merge(1, 2, wet)
    heat = -1
    call wf_batch_add(batch, WF_OP_DOT, t, heat, area, dims=[1, 2], spans=[1, 2])
    call wf_batch_add(batch, WF_OP_MEAN, q(::2, 1, 1, 1), mean, weights=dz)
    call wf_batch_add(batch, WF_OP_COUNT, wet, cells)
    call wf_batch_add(batch, WF_OP_SUM, t, bins, keys=basin, stat=stat)
    call check('adding runs nothing', stat == WF_OK .and. same(heat, [-1d0, -1d0, -1d0]))
    call wf_batch_run(batch, stat=stat)
    call check('a batch of unlike reductions', stat == WF_OK .and. cells == count(wet) .and. &
               same(heat, by_level(t * areas)) .and. &
               same(mean, real(sum(q(::2, 1, 1, 1) * dz) / 8, real32)) .and. &
               same(bins(1, :), by_level(merge(t, 0d0, wets))))
    cells = -1
    call wf_batch_run(batch, stat=stat)
    call check('running empties it', stat == WF_OK .and. cells == -1)
    do i = 1, size(many)
      call wf_batch_add(batch, WF_OP_SUM, t(:mod(i, 6), :, :), many(i))
    end do
    call wf_batch_run(batch)
    call check('a long one', same(many, [(sum(t(:mod(i, 6), :, :)), i = 1, size(many))]))
  end subroutine

  subroutine failed_batches()
    real(real64), target :: s(3)
    type(wf_batch) :: batch

    s = -1
    call wf_batch_add(batch, WF_OP_SUM, t, s(1))
    call wf_batch_add(batch, WF_OP_SUM, t, s(2), dim=7, stat=stat)
    call check('a refused reduction', refused(stat, WF_ERROR_ARGUMENT, 'reduction 2 of the batch'))
    call wf_batch_add(batch, WF_OP_SUM, t, s(3))
    s(3) = wf_sum(t, mask=wet)
    call wf_batch_run(batch, stat=stat)
    call check('fails the run', &
               refused(stat, WF_ERROR_ARGUMENT, 'reduction 2 of the batch: dim is'))
    call wf_batch_add(batch, WF_OP_SUM, t, s(1))
    call wf_batch_add(batch, WF_OP_IALL, t, s(2))
    call wf_batch_run(batch, stat=stat)
    call check('as one that the library refuses does', &
               refused(stat, WF_ERROR_UNSUPPORTED, 'reduction 2 of the batch: the type'))
    call check('neither writes', same(s(:2), [-1d0, -1d0]))
    call wf_batch_add(batch, WF_OP_SUM, t, s(1))
    call wf_batch_run(batch, stat=stat)
    call check('and the batch serves again', stat == WF_OK .and. same(s(1), sum(t)))
  end subroutine

end program
