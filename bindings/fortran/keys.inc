! Interfaces for reductions by key. The keys lie along as many dimensions of x as they have, from
! `dim` or the first, and those become one dimension of bins. Keys of x's rank with `dim` reduce
! that dimension alone. Bin 1 has the key 1, or `first_key`.

  public :: wf_reduce_by_key, wf_count_by_key

  interface
    ! If `in_place`, each bin starts from what `out` holds.
    subroutine wf_reduce_by_key(op, x, keys, out, y, dim, mask, map, initial, in_place, ddof, &
                                first_key, comm, ctx, flags, stat, spans, mask_spans, weights, &
                                kept) bind(c, name='wf_fortran_reduce_by_key')
      import
      C_INTEGER, value :: op
      type(*), intent(in) :: x(..), keys(..)
      type(*), intent(inout) :: out(..)
      type(*), dimension(..), intent(in), optional :: y, mask, initial, in_place, weights
      type(*), dimension(..), intent(in), optional :: spans, mask_spans
      type(*), intent(inout), optional :: kept(..)
      C_INTEGER, intent(in), optional :: dim, map, ddof, first_key
      OPTIONS
    end subroutine

    ! The counts are int64.
    subroutine wf_count_by_key(keys, counts, dim, mask, first_key, comm, ctx, flags, stat, spans) &
      bind(c, name='wf_fortran_count_by_key')
      import
      type(*), intent(in) :: keys(..)
      type(*), intent(inout) :: counts(..)
      type(*), intent(in), optional :: mask(..), spans(..)
      C_INTEGER, intent(in), optional :: dim, first_key
      OPTIONS
    end subroutine
  end interface
