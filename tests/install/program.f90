program installed
  use warpfold
  implicit none
  if (wf_sum([1d100, 1d0, -1d100]) /= 1d0) error stop
end program
