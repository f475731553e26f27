! Interfaces for several reductions that share a wait, a collective and, where they can, a read.

  public :: wf_reduce_each, wf_batch_add, wf_batch_run

  interface
    ! The last dimension of `out` has a place for each operation. Each takes those of y, weights and
    ! ddof that it has a use for.
    subroutine wf_reduce_each(ops, x, out, y, dim, mask, ddof, dims, weights, spans, mask_spans, &
                              comm, ctx, flags, stat) bind(c, name='wf_fortran_reduce_each')
      import
      type(*), intent(in) :: ops(..), x(..)
      type(*), intent(inout) :: out(..)
      type(*), dimension(..), intent(in), optional :: y, mask, dims, weights, spans, mask_spans
      C_INTEGER, intent(in), optional :: dim, ddof
      OPTIONS
    end subroutine

    ! Keeps the addresses of the targets, which must last until the batch has run.
    subroutine wf_batch_add(batch, op, x, out, y, dim, mask, map, offsets, ddof, dims, weights, &
                            spans, mask_spans, keys, first_key, flags, stat) &
      bind(c, name='wf_fortran_batch_add')
      import
      type(wf_batch), intent(inout) :: batch
      C_INTEGER, value :: op
      type(*), intent(in), target :: x(..)
      type(*), intent(inout), target :: out(..)
      type(*), dimension(..), intent(in), target, optional :: y, mask, offsets, weights, keys
      type(*), dimension(..), intent(in), optional :: dims, spans, mask_spans
      C_INTEGER, intent(in), optional :: dim, map, ddof, first_key, flags
      C_INTEGER, intent(out), optional :: stat
    end subroutine

    ! Leaves the batch empty, even on failure. It fails if any wf_batch_add did.
    subroutine wf_batch_run(batch, comm, ctx, stat) bind(c, name='wf_fortran_batch_run')
      import
      type(wf_batch), intent(inout) :: batch
      type(wf_communicator), intent(in), optional :: comm
      CTX_AND_STAT
    end subroutine
  end interface
