program installed
  use mpi
  use warpfold
  implicit none
  integer :: error
  call MPI_Init(error)
  if (wf_sum([1d100, 1d0, -1d100], comm=wf_comm(MPI_COMM_WORLD)) /= 1d0) error stop
  call MPI_Finalize(error)
end program
