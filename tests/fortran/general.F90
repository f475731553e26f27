! wf_reduce and wf_scan, accumulators, and contexts.

program general
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use, intrinsic :: iso_c_binding
  use tap
  use warpfold
  implicit none

  integer :: stat

  call reductions()
  call scans()
  call accumulators()
  call adders()
  call checkpoints()
  call contexts()
  call finish()

contains

  subroutine reductions()
    real(real64), parameter :: x(4) = [1d0, -2d0, 3d0, -4d0], y(4) = [4d0, 2d0, 3d0, -4d0]
    real(real64) :: s, parts(3), vectors(2, 3), high(2, 2, 2, 2, 3, 2, 2, 2, 2, 2)
    real(real64) :: lower(2, 2, 2, 2, 2, 2, 2, 2, 2)
    integer(int64) :: before
    logical(int64) :: wide
    integer :: i

    call wf_reduce(WF_OP_SUM, [2.**30, 1.], s)
    call check('a wider result', same(s, 2d0**30 + 1))
    call wf_reduce(WF_OP_SUM, x, s, initial=10d0)
    call check('an initial value', same(s, 8d0))
    call wf_reduce(WF_OP_ARGMAX, x, before)
    call check('argmax counts the elements before', before == 2)
    call check('scalar maps', &
               same([mapped(WF_MAP_NONE, x), mapped(WF_MAP_ABS, x), mapped(WF_MAP_SQUARE, x)], &
               [3d0, 4d0, 16d0]))
    call check('maps of two', &
               same([(mapped(i, x, y), i = WF_MAP_PRODUCT, WF_MAP_SQUARED_DIFF)], &
               [16d0, 4d0, 16d0]))
    vectors = reshape([1, 0, 3, 4, 0, 2], shape(vectors))
    call check('vector lengths', &
               same([mapped(WF_MAP_LENGTH, vectors), mapped(WF_MAP_SQUARED_LENGTH, vectors)], &
               [5d0, 25d0]))
    call check('distances', &
               same([mapped(WF_MAP_DISTANCE, vectors, -vectors), &
               mapped(WF_MAP_SQUARED_DISTANCE, vectors, -vectors)], [10d0, 100d0]))
    call wf_reduce(WF_OP_SUM, x, parts(3:1:-1), offsets=[0, 1, 1, 4])
    call check('segments into a section', same(parts, [-3d0, 0d0, 1d0]))
    high = reshape([(i, i = 1, size(high))], shape(high))
    call wf_reduce(WF_OP_SUM, high, lower, dim=5)
    call check('along a dimension of rank 10', same(lower, sum(high, 5)))

    call wf_reduce(WF_OP_SUM, x, s, mask=logical(x > 0, int64))
    call check('a mask of 8 bytes', same(s, 4d0))
    call wf_reduce(WF_OP_ANY, x > 0, wide, stat=stat)
    call check('a logical result of 8 bytes', refused(stat, WF_ERROR_UNSUPPORTED, 'must have 4'))

    call wf_reduce(WF_OP_SUM, vectors, parts, dim=2, stat=stat)
    call check('out of the wrong shape', refused(stat, WF_ERROR_ARGUMENT, 'out has extent 3'))
    call wf_reduce(WF_OP_SUM, x, parts, offsets=[0, 3, 2, 4], stat=stat)
    call check('decreasing offsets', refused(stat, WF_ERROR_ARGUMENT, 'offsets decrease'))
    call check('a refused call writes nothing', same(parts, [-3d0, 0d0, 1d0]))
    call wf_reduce(WF_OP_SUM, x, before, stat=stat)
    call check('out of the wrong type', refused(stat, WF_ERROR_UNSUPPORTED, 'type is i64'))
    call wf_reduce(WF_OP_SUM, x, s, initial=1., stat=stat)
    call check('initial of the wrong kind', refused(stat, WF_ERROR_ARGUMENT, 'initial must'))
    call wf_reduce(WF_OP_SUM, [.true._int16], before, stat=stat)
    call check('an unsupported kind', refused(stat, WF_ERROR_UNSUPPORTED, 'x is not real32'))
    call wf_reduce(WF_OP_MAX, vectors(2:1:-1, :), s, map=WF_MAP_LENGTH, stat=stat)
    call check('components apart', refused(stat, WF_ERROR_ARGUMENT, 'must be contiguous'))
    call wf_reduce(WF_OP_SUM, x, s, comm=never_made(), stat=stat)
    call check('a communicator that was not made', refused(stat, WF_ERROR_ARGUMENT, 'wf_comm'))
  end subroutine

  type(wf_communicator) function never_made()
    type(wf_communicator) :: fresh

    never_made = fresh
  end function

  real(real64) function mapped(map, x, y)
    integer, intent(in) :: map
    real(real64), intent(in) :: x(..)
    real(real64), intent(in), optional :: y(..)

    mapped = -1
    call wf_reduce(WF_OP_MAX, x, mapped, y, map=map)
  end function

  subroutine scans()
    real(real64) :: x(3, 400), out(3, 400), totals(3)
    type(wf_accumulator) :: carry(3)
    integer :: counts(5), total

    counts = [3, 1, 4, 1, 5]
    call wf_scan_in_place(WF_OP_SUM, counts, exclusive=.true., initial=1, total=total)
    call check('row pointers from counts', all(counts == [1, 4, 5, 9, 10]) .and. total == 15)
    call wf_scan(WF_OP_MAX, [3, 1, 4, 1, 2], counts, offsets=[0, 3, 5])
    call check('running maxima of segments', all(counts == [3, 3, 4, 1, 2]))
    x = reshape(scattered(size(x)), shape(x))
    call wf_scan(WF_OP_SUM, x(:, :150), out(:, :150), 2, carry=carry)
    call wf_scan(WF_OP_SUM, x(:, 151:), out(:, 151:), 2, carry=carry, total=totals)
    call check('a scan in chunks', same(out, wf_cumsum(x, 2)) .and. same(totals, wf_sum(x, 2)))
    call wf_scan(WF_OP_SUM, x, out, 2, carry=carry(:2), stat=stat)
    call check('too few carries', refused(stat, WF_ERROR_ARGUMENT, 'carry must be 3'))
  end subroutine

  subroutine adders()
#ifdef HAS_REDUCTIONS
    use warpfold_openmp
#endif
    integer, parameter :: n = 30000
    real(real64), allocatable :: x(:)
    type(wf_adder), save :: values, squares
    type(wf_accumulator) :: acc(3)
    type(wf_moments) :: moments
    real(real64) :: s(3)
    integer :: i

    allocate (x, source=scattered(n))
    !$omp parallel do num_threads(3) schedule(dynamic, 7) reduction(+ : values, squares)
    do i = 1, n
      call wf_adder_add(values, x(i))
      call wf_adder_add(squares, x(i), x(i))
    end do
    call wf_adder_finish(values, acc(1))
    call wf_adder_finish(squares, acc(2))
    call wf_acc_sum(acc(1), s(1))
    call wf_acc_mean(acc(1), s(2))
    call wf_acc_sqrt(acc(2), s(3))
    call check('a loop through adders', same(s, [wf_sum(x), wf_mean(x), wf_norm2(x)]))

    call wf_adder_add(values, 1e30_real32)
    call wf_adder_add(values, 3.0_real32, 0.5_real32)
    call wf_adder_add(squares, -1e30_real32)
    call wf_adder_merge(values, squares)
    call wf_adder_finish(values, acc(3))
    call wf_acc_mean(acc(3), s(1))
    call check('finishing empties an adder', same(s(1), 0.5_real64))

    !$omp parallel do num_threads(3) schedule(dynamic, 7) reduction(+ : moments)
    do i = 1, n
      call wf_moments_add(moments, x(i))
    end do
    call wf_moments_variance(moments, s(1))
    call check('a loop through moments', same(s(1), wf_variance(x)))
  end subroutine

  subroutine accumulators()
#ifdef HAS_REDUCTIONS
    use warpfold_openmp
#endif
    integer, parameter :: n = 30000
    real(real64), allocatable :: x(:)
    type(wf_accumulator) :: acc, squares, singles, part, halves(0:1), rows(2), pair(2)
    real(real64) :: s(3)
    real(real32) :: r(3)
    integer :: i, threads

    allocate (x, source=scattered(n))
    threads = 0
    !$omp parallel num_threads(3) reduction(+ : acc, squares, halves, threads)
    threads = 1
    !$omp do schedule(dynamic, 7)
    do i = 1, n
      call wf_acc_add(acc, x(i))
      call wf_acc_add(squares, x(i), x(i))
      call wf_acc_add(halves(mod(i, 2)), x(i))
    end do
    !$omp end parallel
    call wf_acc_sum(acc, s(1))
    call wf_acc_mean(acc, s(2))
    call wf_acc_sqrt(squares, s(3))
    call check('a loop of additions', same(s, [wf_sum(x), wf_mean(x), wf_norm2(x)]))
    s(2) = 0
    do i = 1, n
      s(2) = s(2) + x(i)
    end do
    call check('a plain sum of that data differs', .not. same(s(2), s(1)))
    call wf_acc_sum(halves(1), s(1))
    call check('into an array of accumulators', same(s(1), wf_sum(x(::2))))
    if (threads > 1) then
      call check('that loop was an OpenMP reduction', threads <= 3)
    else
      call skip('that loop was an OpenMP reduction', 'one thread, or no warpfold_openmp')
    end if

    call wf_accumulate(WF_OP_SUM, x, part, mask=x < 0)
    call wf_acc_subtract(acc, part)
    call wf_acc_mean(acc, s(1))
    call wf_acc_merge(acc, part)
    call wf_acc_normalize(acc)
    call wf_acc_sum(acc, s(2))
    call check('subtract and merge', same(s(:2), [wf_mean(x, x >= 0), wf_sum(x)]))

    call wf_acc_add(singles, 2.)
    call wf_acc_add(singles, 2., 7.)
    call wf_acc_sum(singles, r(1))
    call wf_acc_mean(singles, r(2))
    call wf_acc_sqrt(singles, r(3))
    call check('single precision', same(r, [16., 8., 4.]))

    call wf_accumulate(WF_OP_DOT, reshape(x, [2, n / 2]), rows, reshape(x, [2, n / 2]), dim=2)
    call wf_acc_sum(rows(2), s(1))
    call check('one accumulator a row', same(s(1), wf_sumsq(x(2::2))))
    call wf_accumulate(WF_OP_SUM, [(1d0, 2d0), (3d0, 4d0)], pair)
    call wf_acc_sum(pair(2), s(1))
    call check('two for a complex sum', same(s(1), 6d0))
    call wf_accumulate(WF_OP_SUM, [(1d0, 2d0)], acc, stat=stat)
    call check('too few accumulators', refused(stat, WF_ERROR_ARGUMENT, 'acc must be 2'))
    acc%word(1) = huge(0_int32)
    call wf_acc_sum(acc, s(1), stat)
    call check('past the headroom', refused(stat, WF_ERROR_HEADROOM, 'headroom'))
  end subroutine

  subroutine checkpoints()
    type(wf_accumulator) :: acc, loaded
    integer(int8) :: bytes(WF_ACC_SAVED_BYTES)
    real(real64) :: s

    call wf_accumulate(WF_OP_SUM, [1d100, 1d0], acc)
    call wf_acc_save(acc, bytes)
    call wf_acc_load(loaded, bytes)
    call wf_acc_load(loaded, bytes(:size(bytes) - 1), stat)
    call check('a truncated checkpoint', stat == WF_ERROR_FORMAT)
    call wf_acc_add(loaded, -1d100)
    call wf_acc_sum(loaded, s)
    call check('save and load', same(s, 1d0))
    call wf_acc_save(acc, bytes(2:), stat)
    call check('too little room to save', stat == WF_ERROR_ARGUMENT)
  end subroutine

  subroutine contexts()
    type(wf_context) :: ctx
    real(real64) :: x(2), s

    x = [1d0, transfer(-1_int64, 1d0)]
    call wf_context_create(ctx, stat)
    call check('a context', stat == WF_OK .and. c_associated(ctx%handle))
    call wf_context_set_backend(ctx, WF_BACKEND_CPU)
    call wf_context_set_flags(ctx, WF_SKIP_NAN)
    call check('its flags apply', same(wf_sum(x, ctx=ctx), 1d0))
    call check('and only to it', .not. same(wf_sum(x), 1d0))
    call check('its backend', wf_last_backend(ctx) == 'cpu')
    call check('and the reason', len(wf_last_reason(ctx)) > 0)
    call wf_context_set_threads(ctx, -2, stat)
    call check('a bad thread count', refused(stat, WF_ERROR_ARGUMENT, '-2'))
    call wf_context_set_device(ctx, -3, stat)
    call check('a bad device', refused(stat, WF_ERROR_ARGUMENT, '-3'))
    call wf_context_set_stream(ctx, c_null_ptr, stat)
    call check('the default stream', stat == WF_OK)
    call wf_context_set_backend(ctx, WF_BACKEND_CUDA)
    s = wf_sum(x, ctx=ctx, stat=stat)
    if (wf_cuda_unavailable(ctx) == '') then
      call check('forcing CUDA', wf_last_backend(ctx) == 'cuda' .and. same(s, 1d0))
    else
      call check('forcing CUDA', stat == WF_ERROR_NO_CUDA)
    end if
    call wf_context_destroy(ctx)
    call check('a destroyed context', .not. c_associated(ctx%handle))
    call check('the version', verify(wf_version(), '0123456789.') == 0)
  end subroutine

end program
