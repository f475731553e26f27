! Started by programs.sh. Every rank holds all the data, reduces its own part over the communicator,
! and compares with the plain call on the whole.

program ranks
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use mpi_f08
  use tap, only: same, scattered, refused
  use warpfold
  implicit none

  integer, parameter :: rows = 7, columns = 300
  real(real64), target :: whole(rows, columns)
  real(real64), pointer :: x(:, :)
  type(wf_communicator) :: world
  integer :: me, count, first, last, failures

  me = -1
  failures = 0
  call outside_mpi()
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, me)
  call MPI_Comm_size(MPI_COMM_WORLD, count)
  whole = reshape(scattered(size(whole)), shape(whole))
  whole(5, 10) = maxval(whole) ! ties, on different ranks
  whole(2, 290) = whole(5, 10)
  first = columns_before(me) + 1
  last = columns_before(me + 1)
  x => whole(:, first:last)
  world = wf_comm(MPI_COMM_WORLD, first=[1, first], extents=shape(whole))

  call results()
  call other_decompositions()
  call by_key()
  call statistics()
  call batches()
  call errors()
  call errors_in_options()
  call MPI_Finalize()
  call outside_mpi()
  if (failures > 0) stop 1
  if (me == 0) print '("agreed on ", i0)', count

contains

  ! Uneven parts. With three ranks or more, rank 1 holds nothing.
  integer function columns_before(rank)
    integer, intent(in) :: rank

    columns_before = columns * merge(1, rank, rank == 2 .and. count > 2)**2 / count**2
  end function

  subroutine expect(name, passed)
    character(*), intent(in) :: name
    logical, intent(in) :: passed

    if (passed) return
    failures = failures + 1
    print '("rank ", i0, ": ", a, "; last error: ", a)', me, name, wf_last_error()
  end subroutine

  subroutine outside_mpi()
    real(real64) :: s
    integer :: stat

    s = wf_sum([1.0_real64], comm=wf_comm(MPI_COMM_WORLD), stat=stat)
    call expect('MPI is not running', refused(stat, WF_ERROR_MPI, 'MPI has') .and. ieee_is_nan(s))
  end subroutine

  subroutine by_key()
    integer :: key(columns), k
    real(real64) :: want(rows, 4), got(rows, 4)
    type(wf_sums) :: sums

    key = [(mod(k * k, 5), k = 1, columns)]
    call wf_reduce_by_key(WF_OP_MEAN, whole, key, want, dim=2)
    call wf_reduce_by_key(WF_OP_MEAN, x, key(first:last), got, dim=2, comm=world)
    call expect('means by key', same(got, want))
    got = 0
    call wf_sums_create(sums, size(got))
    call wf_sums_add(sums, x, key(first:last), dim=2)
    call wf_sums_merge_ranks(sums, world)
    call wf_sums_mean(sums, got)
    call wf_sums_destroy(sums)
    call expect('running sums', same(got, want))
  end subroutine

  subroutine results()
    type(wf_accumulator) :: acc, of_rows(rows)
    real(real64) :: prefixes(rows, columns), s

    call expect('sum', same(wf_sum(x, comm=world), wf_sum(whole)))
    call expect('integer handle', &
               same(wf_sum(x, comm=wf_comm(MPI_COMM_WORLD%MPI_VAL)), wf_sum(whole)))
    call expect('masked mean', same(wf_mean(x, x > 0, world), wf_mean(whole, whole > 0)))
    call expect('dot', same(wf_dot(x(1, :), x(2, :), comm=world), wf_dot(whole(1, :), whole(2, :))))
    call expect('std of rows', same(wf_std(x, 2, ddof=1, comm=world), wf_std(whole, 2, ddof=1)))
    call expect('count', wf_count(x > 0, comm=world) == wf_count(whole > 0))
    call expect('maxloc', same(wf_maxloc(x, comm=world), int(maxloc(whole), int64)))
    call expect('minloc of rows', same(wf_minloc(x, 2, comm=world), int(minloc(whole, 2), int64)))
    call expect('maxloc of a list', &
               same(wf_maxloc(x(3, :), comm=wf_comm(MPI_COMM_WORLD, first)), &
               int(maxloc(whole(3, :)), int64)))
    call expect('no location', same(wf_maxloc(x, .false., world), [0_int64, 0_int64]))
    prefixes = wf_cumsum(whole, 2)
    call expect('cumsum', same(wf_cumsum(x, 2, comm=world), prefixes(:, first:last)))

    call wf_accumulate(WF_OP_SUM, x, acc)
    call MPI_Allreduce(MPI_IN_PLACE, acc%word, WF_ACC_WORDS, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD)
    call wf_acc_sum(acc, s)
    call expect('accumulators', same(s, wf_sum(whole)))

    call wf_accumulate(WF_OP_SUM, x, of_rows, dim=2)
    call wf_acc_merge_ranks(of_rows, world)
    call wf_acc_sum(of_rows(3), s)
    call expect('merged accumulators', same(s, wf_sum(whole(3, :))))
    call wf_acc_merge_ranks(acc, world)
    call expect('one merged accumulator', acc%word(2) == count * size(whole))
  end subroutine

  subroutine statistics()
    real(real64) :: area(columns), field(rows, columns, 2), want(rows, 2), got(rows, 2)
    complex(real64) :: z(columns), prefixes(columns)
    integer(int64) :: times(columns), kept(rows, 2)
    integer(int8) :: small(rows, columns)
    type(wf_moments) :: moments(rows)
    integer :: k

    area = abs(whole(1, columns:1:-1))
    field = reshape(scattered(size(field)), shape(field))
    small = int(100 * sin(whole), int8)
    times = [(1800000000000000000_int64 + k * k, k = 1, columns)]
    z = cmplx(whole(1, :), whole(2, :), real64)
    call expect('weighted mean', same(wf_mean(x, weights=area(first:last), spans=2, comm=world), &
                wf_mean(whole, weights=area, spans=2)))
    call expect('weighted std by level', &
                same(wf_std(field(:, first:last, :), [1, 2], small(:, first:last), comm=world, &
                            weights=abs(x), spans=[1, 2]), &
                     wf_std(field, [1, 2], small, weights=abs(whole), spans=[1, 2])))
    call expect('covariance', same(wf_covariance(x, small(:, first:last), 2, comm=world), &
                wf_covariance(whole, small, 2)))
    call expect('integers', same(wf_variance(times(first:last), comm=world), wf_variance(times)))
    call expect('bytes', same(wf_sum(small(:, first:last), comm=world), sum(int(small, int64))))
    call expect('least byte', same(wf_minval(small(:, first:last), comm=world), minval(small)))
    call expect('complex variance', same(wf_variance(z(first:last), comm=world), wf_variance(z)))
    prefixes = wf_cumsum(z)
    call expect('complex cumsum', same(wf_cumsum(z(first:last), comm=world), prefixes(first:last)))
    call expect('maxloc from the back', all(wf_maxloc(x, back=.true., comm=world) == [2, 290]))
    call expect('of rows', all(wf_maxloc(small(:, first:last), 2, back=.true., comm=world) == &
                maxloc(small, 2, back=.true.)))
    call expect('of nothing', all(wf_minloc(x, mask=.false., back=.true., comm=world) == 0))

    call wf_reduce(WF_OP_DOT, real(field, real32), want, area, 2, field > 0, spans=2)
    call wf_reduce(WF_OP_DOT, real(field(:, first:last, :), real32), got, area(first:last), 2, &
                   field(:, first:last, :) > 0, comm=world, spans=2, kept=kept)
    call expect('mixed precisions', same(got, want))
    call expect('kept', same(kept, wf_count(field > 0, 2)))
    call wf_accumulate_moments(x, moments, dim=2)
    call wf_moments_merge_ranks(moments, world)
    call wf_moments_variance(moments(rows), got(1, 1))
    call expect('merged moments', same(got(1, 1), wf_variance(whole(rows, :))))
  end subroutine

  subroutine batches()
    integer, parameter :: ops(3) = [WF_OP_MIN, WF_OP_MEAN, WF_OP_STD]
    real(real64), target :: got(rows, 3), s
    integer(int64), target :: before
    type(wf_batch) :: batch

    call wf_reduce_each(ops, x, got, dim=2, comm=world)
    call expect('each operation', &
                same(got, [minval(whole, 2), wf_mean(whole, 2), wf_std(whole, 2)]))
    call wf_batch_add(batch, WF_OP_SUM, x(3, :), s)
    call wf_batch_add(batch, WF_OP_ARGMAX, x, before)
    call wf_batch_run(batch, world)
    call expect('a batch', same(s, wf_sum(whole(3, :))) .and. before == 9 * rows + 4)
  end subroutine

  subroutine other_decompositions()
    type(wf_communicator) :: by_rows
    integer :: top, bottom

    top = rows * me / count + 1
    bottom = rows * (me + 1) / count
    by_rows = wf_comm(MPI_COMM_WORLD, int([top, 1], int64), shape(whole, int64))
    call expect('maxloc by rows', &
               same(wf_maxloc(whole(top:bottom, :), comm=by_rows), int(maxloc(whole), int64)))
    call expect('and from the back', &
                all(wf_maxloc(whole(top:bottom, :), back=.true., comm=by_rows) == [2, 290]))
    call expect('one rank alone', same(wf_sum(x, comm=wf_comm(MPI_COMM_SELF)), wf_sum(x)))
  end subroutine

  subroutine errors()
    real(real64) :: sums(rows), out(rows, columns)
    logical :: mask(rows + 1, columns), at_fault
    integer(int64) :: at(2)
    integer :: stat, extra

    at_fault = me == count - 1
    extra = merge(1, 0, at_fault)
    mask = .true.
    sums = wf_sum(x, 2, mask(:rows + extra, first:last), world, stat=stat)
    call expect('a bad mask on one rank', stat == merge(WF_ERROR_ARGUMENT, WF_ERROR_MPI, at_fault))
    call expect('fails on all', all(ieee_is_nan(sums)))
    if (at_fault) call expect('and is named', refused(stat, WF_ERROR_ARGUMENT, 'of mask'))
    call wf_scan(WF_OP_SUM, x, out(:rows - extra, first:last), 2, comm=world, stat=stat)
    call expect('a bad scan on one rank', stat == merge(WF_ERROR_ARGUMENT, WF_ERROR_MPI, at_fault))
    call wf_reduce(WF_OP_SUM, real(x, real32), sums, dim=2, mask=mask(:rows + extra, first:last), &
                   comm=world, stat=stat)
    call expect('a bad mask, widening', stat == merge(WF_ERROR_ARGUMENT, WF_ERROR_MPI, at_fault))
    call expect('is named on every rank', index(wf_last_error(), 'of mask') > 0)
    call wf_scan(WF_OP_SUM, real(x, real32), out(:rows - extra, first:last), 2, comm=world, stat=stat)
    call expect('a bad widening scan', stat == merge(WF_ERROR_ARGUMENT, WF_ERROR_MPI, at_fault))
    call wf_reduce(WF_OP_SUM, x, sums, dim=2 + extra, comm=world, stat=stat)
    call expect('a bad dim on one rank', stat == merge(WF_ERROR_ARGUMENT, WF_ERROR_MPI, at_fault))
    at = wf_maxloc(x, comm=wf_comm(MPI_COMM_WORLD), stat=stat)
    call expect('a location without first', refused(stat, WF_ERROR_ARGUMENT, 'first'))
    sums(1) = wf_sum(x, comm=wf_comm(1.0), stat=stat)
    call expect('not a communicator', refused(stat, WF_ERROR_ARGUMENT, 'MPI_Comm'))
    sums(1) = wf_product(x, comm=world, stat=stat)
    call expect('no real product', stat == WF_ERROR_UNSUPPORTED)
    call expect('the next call works', same(wf_sum(x, comm=world), wf_sum(whole)))
  end subroutine

  ! In each call the last rank alone goes wrong.
  subroutine errors_in_options()
    real(real64), target :: s(2)
    real(real64) :: ones(rows + 1), sums(rows)
    real(real64), allocatable :: list(:)
    integer(int64) :: at(2), kept(rows + 1)
    type(wf_moments) :: moments(3)
    type(wf_batch) :: batch
    integer :: stat, extra, expected

    extra = merge(1, 0, me == count - 1)
    expected = merge(WF_ERROR_ARGUMENT, WF_ERROR_MPI, extra == 1)
    ones = 1
    allocate (list, source=wf_sum(x, [2 + extra], comm=world, stat=stat))
    call expect('bad dims', refused(stat, expected, 'dims(1) is 3') .and. all(ieee_is_nan(list)))
    s(1) = wf_mean(x, weights=ones(:rows + extra), spans=1, comm=world, stat=stat)
    call expect('bad weights', refused(stat, expected, 'of weights') .and. ieee_is_nan(s(1)))
    s(1) = wf_sum(x, mask=ones(:rows), spans=1 - extra, comm=world, stat=stat)
    call expect('bad spans', refused(stat, expected, 'spans(1) is 0'))
    call wf_reduce(WF_OP_SUM, x, sums, dim=2, kept=kept(:rows + extra), comm=world, stat=stat)
    call expect('bad kept', refused(stat, expected, 'of kept'))
    call wf_reduce_each([WF_OP_MIN, WF_OP_MAX], x, s(:2 - extra), comm=world, stat=stat)
    call expect('too few places', refused(stat, expected, 'of out'))
    call wf_moments_merge_ranks(moments(1:2 + extra:1 + extra), world, stat=stat)
    call expect('moments apart', refused(stat, expected, 'contiguous'))
    at = wf_maxloc(x, back=.true., stat=stat, &
                   comm=wf_comm(MPI_COMM_WORLD, [1 + extra, first], shape(whole)))
    call expect('a part outside the whole', refused(stat, expected, 'passes extents(1)'))
    s = -1
    call wf_batch_add(batch, WF_OP_SUM, x, s(1))
    call wf_batch_add(batch, WF_OP_VARIANCE, x, s(2), ddof=-extra)
    call wf_batch_run(batch, world, stat=stat)
    call expect('a bad entry', refused(stat, expected, 'reduction 2 of the batch: ddof'))
    call wf_batch_add(batch, WF_OP_SUM, x, s(1))
    call wf_batch_add(batch, WF_OP_SUM, x, s(2), map=99 * extra)
    call wf_batch_run(batch, world, stat=stat)
    call expect('a bad map', refused(stat, expected, 'reduction 2 of the batch: unknown map'))
    call expect('neither writes', same(s, [-1d0, -1d0]))
    if (count == 1) return

    if (extra == 0) call wf_batch_add(batch, WF_OP_SUM, x, s(1))
    call wf_batch_run(batch, world, stat=stat)
    call expect('an empty batch', refused(stat, WF_ERROR_ARGUMENT, 'different calls'))
    at = wf_maxloc(x, back=extra == 1, comm=world, stat=stat)
    call expect('another back', refused(stat, WF_ERROR_ARGUMENT, 'different calls'))
    if (extra == 0) s(1) = wf_mean(x, comm=world, stat=stat)
    if (extra == 1) s(1) = wf_mean(x, weights=x, comm=world, stat=stat)
    call expect('weights on one rank', refused(stat, WF_ERROR_ARGUMENT, 'different calls'))
    call expect('the next call works', same(wf_sum(x, comm=world), wf_sum(whole)))
  end subroutine

end program
