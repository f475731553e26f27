! Diagnostics of an ocean whose rows are divided among MPI ranks: area-weighted level means, basin
! totals and a time mean. It prints the same bits on any number of ranks.
!
!     mpifort ocean.f90 $(pkg-config --cflags --libs warpfold-fortran-mpi) && mpirun -n 3 ./a.out
program ocean
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use mpi_f08
  use warpfold
  implicit none
  integer, parameter :: nx = 60, ny = 45, nz = 4, basins = 3, steps = 24
  real(real32), allocatable, target :: with_halo(:, :, :)
  real(real32), pointer :: t(:, :, :) ! temperature, without the halo
  real(real64), allocatable :: area(:, :), time_mean(:, :, :)
  integer(int8), allocatable :: basin(:, :), wet(:, :, :)
  real(real64) :: levels(nz, 2), heat(basins, nz), overall
  integer(int64) :: cells(basins, nz), warmest(3)
  type(wf_communicator) :: world
  type(wf_sums) :: history
  integer :: me, ranks, first, last, step, k

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, me)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  first = ny * me / ranks + 1
  last = ny * (me + 1) / ranks
  world = wf_comm(MPI_COMM_WORLD, first=[1, first, 1], extents=[nx, ny, nz])
  call make_grid()

  ! An exact running sum for each cell, rounded only when the mean is asked for.
  call wf_sums_create(history, size(t))
  do step = 1, steps
    call advance(step)
    call wf_sums_add(history, t)
  end do
  call wf_sums_mean(history, time_mean)
  call wf_sums_destroy(history)
  overall = wf_mean(time_mean, weights=area, spans=[1, 2], mask=wet, comm=world)
  warmest = wf_maxloc(time_mean, mask=wet, comm=world)

  ! One collective for both statistics of all levels. The area spans the first two dimensions.
  call wf_reduce_each([WF_OP_MEAN, WF_OP_STD], t, levels, dims=[1, 2], weights=area, &
                      spans=[1, 2], mask=wet, comm=world)

  ! And one for temperature times area, by basin and level, with the number of cells in each.
  call wf_reduce_by_key(WF_OP_DOT, t, basin, heat, y=area, spans=[1, 2], mask=wet, kept=cells, &
                        comm=world)

  if (wf_last_error() /= '') error stop wf_last_error()
  if (me == 0) then
    print '("level ", i0, ": mean", es24.16, ", std", es24.16)', (k, levels(k, :), k = 1, nz)
    print '("basin ", i0, ": surface total", es24.16, " in ", i0, " cells")', &
      (k, heat(k, 1), cells(k, 1), k = 1, basins)
    print '("time mean:", es24.16, ", warmest at", 3(1x, i0))', overall, warmest
  end if
  call MPI_Finalize()

contains

  subroutine make_grid()
    integer :: i, j

    allocate (with_halo(0:nx + 1, first - 1:last + 1, nz), source=huge(1.0_real32)) ! never read
    t(1:, first:, 1:) => with_halo(1:nx, first:last, :)
    allocate (area(nx, first:last), basin(nx, first:last))
    allocate (wet(nx, first:last, nz), time_mean(nx, first:last, nz))
    do j = first, last
      do i = 1, nx
        area(i, j) = 1d10 * (j * (ny + 1 - j)) / 529
        basin(i, j) = int((i - 1) / 20 + 1, int8)
        wet(i, j, :) = merge(1_int8, 0_int8, [(mod(i + j / 3, 20) > 2 * k, k = 1, nz)])
      end do
    end do
  end subroutine

  ! Stands for the model. A value depends on its place in the whole grid, and not on the ranks.
  subroutine advance(step)
    integer, intent(in) :: step
    integer :: i, j, k

    do concurrent(i = 1:nx, j = first:last, k = 1:nz)
      t(i, j, k) = real(j * (ny + 1 - j) + mod(i * j + 7 * step, 31), real32) / (19 * k)
    end do
  end subroutine

end program
