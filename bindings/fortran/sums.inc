! Interfaces for running sums. Cells are numbered from 1, in array element order.

  public :: wf_sums_create, wf_sums_destroy, wf_sums_clear, wf_sums_add, wf_sums_sum, wf_sums_mean
  public :: wf_sums_merge, wf_sums_merge_ranks, wf_sums_save, wf_sums_load, wf_deposit

#define SUMS type(wf_sums), intent(in) :: sums

  interface
    ! `cells` and `room` are int32 or int64, and `uncounted` is logical.
    subroutine wf_sums_create(sums, cells, memory, uncounted, room, ctx, stat) &
      bind(c, name='wf_fortran_sums_create')
      import
      type(wf_sums), intent(inout) :: sums
      type(*), intent(in) :: cells(..)
      C_INTEGER, intent(in), optional :: memory
      type(*), dimension(..), intent(in), optional :: uncounted, room
      CTX_AND_STAT
    end subroutine

    subroutine wf_sums_destroy(sums, ctx, stat) bind(c, name='wf_fortran_sums_destroy')
      import
      type(wf_sums), intent(inout) :: sums
      CTX_AND_STAT
    end subroutine

    subroutine wf_sums_clear(sums, ctx, stat) bind(c, name='wf_fortran_sums_clear')
      import
      SUMS
      CTX_AND_STAT
    end subroutine

    ! Each element goes to a cell of its own, unless there are keys, dim or dims. With y, terms
    ! are products.
    subroutine wf_sums_add(sums, x, keys, y, dim, mask, map, first_key, ctx, flags, stat, dims, &
                           spans, mask_spans) bind(c, name='wf_fortran_sums_add')
      import
      SUMS
      type(*), intent(in) :: x(..)
      type(*), dimension(..), intent(in), optional :: keys, y, mask, dims, spans, mask_spans
      C_INTEGER, intent(in), optional :: dim, map, first_key, flags
      CTX_AND_STAT
    end subroutine

    ! `out` is a real array of any shape, with an element for each cell.
    subroutine wf_sums_sum(sums, out, ctx, stat) bind(c, name='wf_fortran_sums_sum')
      import
      SUMS
      type(*), intent(inout) :: out(..)
      CTX_AND_STAT
    end subroutine

    subroutine wf_sums_mean(sums, out, ctx, stat) bind(c, name='wf_fortran_sums_mean')
      import
      SUMS
      type(*), intent(inout) :: out(..)
      CTX_AND_STAT
    end subroutine

    subroutine wf_sums_merge(sums, other, ctx, stat) bind(c, name='wf_fortran_sums_merge')
      import
      SUMS, other
      CTX_AND_STAT
    end subroutine

    subroutine wf_sums_merge_ranks(sums, comm, ctx, stat) &
      bind(c, name='wf_fortran_sums_merge_ranks')
      import
      SUMS
      type(wf_communicator), intent(in) :: comm
      CTX_AND_STAT
    end subroutine

    subroutine c_sums_save(sums, to, room, bytes, ctx, stat) bind(c, name='wf_fortran_sums_save')
      import
      SUMS
      integer(c_int8_t), intent(inout), optional :: to(*)
      integer(c_size_t), value :: room
      integer(c_size_t), intent(out) :: bytes
      CTX_AND_STAT
    end subroutine

    subroutine c_sums_load(sums, from, bytes, ctx, stat) bind(c, name='wf_fortran_sums_load')
      import
      SUMS
      integer(c_int8_t), intent(in) :: from(*)
      integer(c_size_t), value :: bytes
      CTX_AND_STAT
    end subroutine
  end interface

#define DEPOSITS(kind) import; SUMS; C_INTEGER, value :: cell; real(kind), value :: x; \
  real(kind), intent(in), optional :: y; C_INTEGER, intent(out), optional :: stat

  ! Adds x, or x * y, to one cell of sums in host memory, from any thread.
  interface wf_deposit
    subroutine deposit_f32(sums, cell, x, y, stat) bind(c, name='wf_fortran_deposit_f32')
      DEPOSITS(c_float)
    end subroutine

    subroutine deposit_f64(sums, cell, x, y, stat) bind(c, name='wf_fortran_deposit_f64')
      DEPOSITS(c_double)
    end subroutine
  end interface
