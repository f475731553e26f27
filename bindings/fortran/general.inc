! Interfaces for the general calls. They lead straight to C, since gfortran copies a component
! such as cells%mass when it passes one to a Fortran procedure.

  public :: wf_reduce, wf_accumulate, wf_scan, wf_scan_in_place, wf_comm, wf_acc_merge_ranks

  interface
    subroutine wf_reduce(op, x, out, y, dim, mask, map, initial, offsets, ddof, comm, ctx, flags, &
                         stat, dims, spans, mask_spans, weights, kept) &
      bind(c, name='wf_fortran_reduce_2')
      import
      C_INTEGER, value :: op
      type(*), intent(in) :: x(..)
      type(*), intent(inout) :: out(..)
      type(*), dimension(..), intent(in), optional :: y, mask, initial, offsets, weights
      type(*), dimension(..), intent(in), optional :: dims, spans, mask_spans
      type(*), intent(inout), optional :: kept(..)
      C_INTEGER, intent(in), optional :: dim, map, ddof
      OPTIONS
    end subroutine

    subroutine wf_accumulate(op, x, acc, y, dim, mask, map, offsets, ctx, flags, stat, dims, &
                             spans, mask_spans) bind(c, name='wf_fortran_accumulate_2')
      import
      C_INTEGER, value :: op
      type(*), intent(in) :: x(..)
      type(wf_accumulator), intent(inout) :: acc(..)
      type(*), dimension(..), intent(in), optional :: y, mask, offsets, dims, spans, mask_spans
      C_INTEGER, intent(in), optional :: dim, map, flags
      CTX_AND_STAT
    end subroutine

#define SCAN_OPTIONS C_INTEGER, intent(in), optional :: dim; \
  type(*), dimension(..), intent(in), optional :: exclusive, initial, offsets; \
  type(*), intent(inout), optional :: total(..); \
  type(wf_accumulator), intent(inout), optional :: carry(..); OPTIONS

    subroutine wf_scan(op, x, out, dim, exclusive, initial, total, offsets, carry, comm, ctx, &
                       flags, stat) bind(c, name='wf_fortran_scan')
      import
      C_INTEGER, value :: op
      type(*), intent(in) :: x(..)
      type(*), intent(inout) :: out(..)
      SCAN_OPTIONS
    end subroutine

    subroutine wf_scan_in_place(op, x, dim, exclusive, initial, total, offsets, carry, comm, ctx, &
                                flags, stat) bind(c, name='wf_fortran_scan_in_place')
      import
      C_INTEGER, value :: op
      type(*), intent(inout) :: x(..)
      SCAN_OPTIONS
    end subroutine

    ! Replaces each accumulator by its merge over all ranks.
    subroutine wf_acc_merge_ranks(acc, comm, ctx, stat) bind(c, name='wf_fortran_acc_merge_ranks')
      import
      type(wf_accumulator), intent(inout) :: acc(..)
      type(wf_communicator), intent(in) :: comm
      CTX_AND_STAT
    end subroutine

    ! Takes an integer or a type(MPI_Comm), and is defined in libwarpfold-fortran-mpi. Locations
    ! need the global subscripts of x's first element, and the extents of the global array.
    type(wf_communicator) function wf_comm(comm, first, extents) bind(c, name='wf_fortran_comm')
      import
      type(*), intent(in) :: comm(..)
      type(*), dimension(..), intent(in), optional :: first, extents
    end function
  end interface
