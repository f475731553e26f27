! Warpfold for Fortran: correctly rounded reductions and scans. docs/fortran.md is the manual.

! The default integer, by its name in C.
#if WF_FORTRAN_INTEGER_BYTES == 8
#define C_INTEGER integer(c_int64_t)
#else
#define C_INTEGER integer(c_int)
#endif

#define CTX_AND_STAT type(wf_context), intent(in), optional :: ctx; \
  C_INTEGER, intent(out), optional :: stat
#define OPTIONS type(wf_communicator), intent(in), optional :: comm; \
  C_INTEGER, intent(in), optional :: flags; CTX_AND_STAT
#define PASS_OPTIONS comm=comm, ctx=ctx, flags=flags, stat=stat
#define DECLARE_SPANS integer, intent(in), optional :: spans(..)

! Fortran's preprocessor has no ##, but joins what stands side by side.
#define PIECE(text) text
#define SPECIFIC_OF(name, form) PIECE(name)PIECE(SUFFIX)PIECE(VARIANT)PIECE(form)
#define SPECIFIC(form) SPECIFIC_OF(NAME,form)

! Dimension k of x, and of its reduction along dim. A bad dim still gives a valid shape.
#define COLON(k) :
#define EXTENT(k) size(x, k, int64)
#define KEPT_EXTENT(k) size(x, merge(k, k + 1, k < dim), int64)

module warpfold
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  implicit none
  private

#include "constants.inc"

  ! Stands for the calling thread's default context until wf_context_create is called on it.
  type, bind(c), public :: wf_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! An exact sum, which starts empty. Adding two word by word merges them.
  type, bind(c), public :: wf_accumulator
    integer(c_int64_t) :: word(WF_ACC_WORDS) = 0
  end type

  ! What a variance needs, exactly. It starts empty, and `values` gives the sum and the mean.
  type, bind(c), public :: wf_moments
    type(wf_accumulator) :: values = wf_accumulator(), squares = wf_accumulator()
  end type

  ! Reductions that wait for wf_batch_run. It starts empty, and must not be copied unless it is.
  type, bind(c), public :: wf_batch
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! An exact sum for a loop, which starts empty. It buffers terms for the SIMD kernels.
  type, bind(c), public :: wf_adder
    private
    integer(c_int64_t) :: word(ADDER_WORDS) = 0
  end type

  ! Many exact sums, between wf_sums_create and wf_sums_destroy. A copy is the same sums.
  type, bind(c), public :: wf_sums
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! These two mirror communicator.h.
  type, bind(c) :: subscripts
    integer(c_int) :: count = 0
    integer(c_int64_t) :: value(WF_MAX_RANK) = 0
  end type

  type, bind(c), public :: wf_communicator
    private
    type(c_ptr) :: mpi = c_null_ptr, unused = c_null_ptr
    integer(c_int) :: handle = 0
    type(subscripts) :: first, extents
  end type

  public :: wf_version, wf_last_error, wf_last_backend, wf_last_reason, wf_cuda_unavailable

#include "accumulators.inc"
#include "adders.inc"
#include "batch.inc"
#include "contexts.inc"
#include "general.inc"
#include "keys.inc"
#include "moments.inc"
#include "sums.inc"

#define DECLARING
#include "generic/list.inc"
#undef DECLARING

contains

#include "generic/list.inc"

  ! The generic functions share these two, so that each does not build its own C descriptors.
  subroutine reduce_to(op, x, out, y, dim, mask, ddof, comm, ctx, flags, stat, dims, spans, &
                       weights, back)
#define REDUCES C_INTEGER, intent(in) :: op; type(*), intent(in) :: x(..); \
  type(*), intent(inout) :: out(..); C_INTEGER, intent(in), optional :: dim, ddof; \
  type(*), dimension(..), intent(in), optional :: y, mask, dims, spans, weights; OPTIONS
    REDUCES
    logical, intent(in), optional :: back
    logical(c_bool) :: from_the_end

#if defined __GFORTRAN__ && __GNUC__ < 12
#define REDUCE_IN_C wf_fortran_reduce_natively
#define BINDING ! none: see gfortran11.c
#else
#define REDUCE_IN_C wf_fortran_reduce_function
#define BINDING bind(c)
#endif
    interface
      subroutine REDUCE_IN_C(op, x, out, y, dim, mask, ddof, comm, ctx, flags, stat, dims, spans, &
                             weights, back) BINDING
        import
        REDUCES
        logical(c_bool), intent(in) :: back
      end subroutine
    end interface

    from_the_end = .false.
    if (present(back)) from_the_end = logical(back, c_bool)
    call REDUCE_IN_C(op, x, out, y, dim, mask, ddof, comm, ctx, flags, stat, dims, spans, weights, &
                     from_the_end)
  end subroutine

  subroutine scan_to(op, x, out, dim, exclusive, comm, ctx, flags, stat)
#define SCANS_TO C_INTEGER, intent(in) :: op; type(*), intent(in) :: x(..); \
  type(*), intent(inout) :: out(..); C_INTEGER, intent(in), optional :: dim; OPTIONS
    SCANS_TO
    logical, intent(in), optional :: exclusive
    logical :: leaves_out

    interface
      subroutine wf_fortran_scan_function(op, x, out, dim, exclusive, comm, ctx, flags, stat) &
        bind(c)
        import
        SCANS_TO
        type(*), intent(in) :: exclusive(..)
      end subroutine
    end interface

    leaves_out = .false.
    if (present(exclusive)) leaves_out = exclusive
    call wf_fortran_scan_function(op, x, out, dim, leaves_out, comm, ctx, flags, stat)
  end subroutine

  ! How many results a reduction over `dims` has. Bad dims still give a valid size.
  pure integer(int64) function results_over(x, dims) result(results)
    type(*), intent(in) :: x(..)
    integer, intent(in) :: dims(:)
    integer :: k

    results = 1
    do k = 1, rank(x)
      if (all(dims /= k)) results = results * max(size(x, k, int64), 0_int64)
    end do
  end function

  ! The subscripts of element `place` of x, or of the global array. 0 and -1 are only repeated.
  pure subroutine locate(at, place, x, comm)
    integer(int64), allocatable, intent(out) :: at(:)
    integer(int64), intent(in) :: place
    type(*), intent(in) :: x(..)
    type(wf_communicator), intent(in), optional :: comm
    integer(int64) :: extent, rest
    integer :: k

    allocate (at(rank(x)), source=place)
    if (place < 1) return
    rest = place - 1
    do k = 1, rank(x) - 1
      extent = size(x, k, int64)
      if (present(comm)) extent = max(comm%extents%value(k), 1_int64)
      at(k) = mod(rest, extent) + 1
      rest = rest / extent
    end do
    at(rank(x)) = rest + 1
  end subroutine

  ! Writes WF_ACC_SAVED_BYTES that any machine and any later release can load.
  subroutine wf_acc_save(acc, to, stat)
    type(wf_accumulator), intent(in) :: acc
    integer(c_int8_t), intent(inout) :: to(:)
    C_INTEGER, intent(out), optional :: stat

    call c_save(acc, to, size(to, kind=c_size_t), stat)
  end subroutine

  ! Truncated, damaged or unknown input leaves acc as it was.
  subroutine wf_acc_load(acc, from, stat)
    type(wf_accumulator), intent(inout) :: acc
    integer(c_int8_t), intent(in) :: from(:)
    C_INTEGER, intent(out), optional :: stat

    call c_load(acc, from, size(from, kind=c_size_t), stat)
  end subroutine

  ! These two are like them, with WF_MOMENTS_SAVED_BYTES.
  subroutine wf_moments_save(moments, to, stat)
    type(wf_moments), intent(in) :: moments
    integer(c_int8_t), intent(inout) :: to(:)
    C_INTEGER, intent(out), optional :: stat

    call c_moments_save(moments, to, size(to, kind=c_size_t), stat)
  end subroutine

  subroutine wf_moments_load(moments, from, stat)
    type(wf_moments), intent(inout) :: moments
    integer(c_int8_t), intent(in) :: from(:)
    C_INTEGER, intent(out), optional :: stat

    call c_moments_load(moments, from, size(from, kind=c_size_t), stat)
  end subroutine

  ! Allocates and writes bytes that any machine and any later release can load.
  subroutine wf_sums_save(sums, to, ctx, stat)
    type(wf_sums), intent(in) :: sums
    integer(c_int8_t), allocatable, intent(inout) :: to(:)
    CTX_AND_STAT
    integer(c_int8_t), allocatable :: saved(:)
    integer(c_size_t) :: bytes
    C_INTEGER :: status

    call c_sums_save(sums, room=0_c_size_t, bytes=bytes, ctx=ctx, stat=status)
    if (status == WF_OK) then
      allocate (saved(bytes))
      call c_sums_save(sums, saved, size(saved, kind=c_size_t), bytes, ctx, status)
    end if
    if (status == WF_OK) call move_alloc(saved, to)
    if (present(stat)) stat = status
  end subroutine

  subroutine wf_sums_load(sums, from, ctx, stat)
    type(wf_sums), intent(in) :: sums
    integer(c_int8_t), intent(in) :: from(:)
    CTX_AND_STAT

    call c_sums_load(sums, from, size(from, kind=c_size_t), ctx, stat)
  end subroutine

  function wf_version() result(text)
    character(:), allocatable :: text

    call copy_text(c_version(), text)
  end function

  ! The calling thread's last failure in a sentence, or '' if it has had none.
  function wf_last_error() result(text)
    character(:), allocatable :: text

    call copy_text(c_last_error(), text)
  end function

  ! 'cuda' or 'cpu'.
  function wf_last_backend(ctx) result(text)
    type(wf_context), intent(in), optional :: ctx
    character(:), allocatable :: text

    call copy_text(c_last_backend(ctx), text)
  end function

  function wf_last_reason(ctx) result(text)
    type(wf_context), intent(in), optional :: ctx
    character(:), allocatable :: text

    call copy_text(c_last_reason(ctx), text)
  end function

  ! Why the context's GPU cannot be used, or '' if it can. This may start CUDA.
  function wf_cuda_unavailable(ctx) result(text)
    type(wf_context), intent(in), optional :: ctx
    character(:), allocatable :: text

    call copy_text(c_cuda_unavailable(ctx), text)
  end function

  subroutine copy_text(from, text)
    type(c_ptr), intent(in) :: from
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(from, letters, [strlen(from)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine

end module
