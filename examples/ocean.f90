! Statistics of the wet cells of a field with a halo. No section is copied.
program ocean
  use warpfold
  implicit none
  integer, parameter :: nx = 64, ny = 48
  double precision :: t(0:nx + 1, 0:ny + 1), rows(ny), mean
  logical :: wet(nx, ny)
  integer :: i, j, stat

  t = huge(t) ! the halo is never read
  do concurrent(i = 1:nx, j = 1:ny)
    t(i, j) = (i + j) / 4d0
    wet(i, j) = i > 16
  end do

  mean = wf_mean(t(1:nx, 1:ny), mask=wet, stat=stat)
  if (stat /= WF_OK) error stop wf_last_error()
  rows = wf_mean(t(1:nx, 1:ny), dim=1, mask=wet)
  print '("mean ", f0.3, ", first row ", f0.3, ", coldest at ", i0, " ", i0)', &
    mean, rows(1), wf_minloc(t(1:nx, 1:ny), mask=wet)
end program
