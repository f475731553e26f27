! Interfaces for a variance that is built from chunks.

  public :: wf_accumulate_moments, wf_moments_add, wf_moments_merge, wf_moments_merge_ranks
  public :: wf_moments_variance, wf_moments_std, wf_moments_save, wf_moments_load

  interface wf_moments_add
    pure subroutine moments_add_f32(moments, x) bind(c, name='wf_fortran_moments_add_f32')
      import
      type(wf_moments), intent(inout) :: moments
      real(c_float), value :: x
    end subroutine

    pure subroutine moments_add_f64(moments, x) bind(c, name='wf_fortran_moments_add_f64')
      import
      type(wf_moments), intent(inout) :: moments
      real(c_double), value :: x
    end subroutine
  end interface

#define SPREAD_IN(kind) import; type(wf_moments), intent(in) :: moments; \
  real(kind), intent(inout) :: out; C_INTEGER, intent(in), optional :: ddof; \
  C_INTEGER, intent(out), optional :: stat

  ! Each is rounded once, to the kind of `out`.
  interface wf_moments_variance
    subroutine moments_var_f32(moments, out, ddof, stat) &
      bind(c, name='wf_fortran_moments_var_f32')
      SPREAD_IN(c_float)
    end subroutine

    subroutine moments_var_f64(moments, out, ddof, stat) &
      bind(c, name='wf_fortran_moments_var_f64')
      SPREAD_IN(c_double)
    end subroutine
  end interface

  interface wf_moments_std
    subroutine moments_std_f32(moments, out, ddof, stat) &
      bind(c, name='wf_fortran_moments_std_f32')
      SPREAD_IN(c_float)
    end subroutine

    subroutine moments_std_f64(moments, out, ddof, stat) &
      bind(c, name='wf_fortran_moments_std_f64')
      SPREAD_IN(c_double)
    end subroutine
  end interface

  interface
    subroutine wf_accumulate_moments(x, moments, dim, mask, offsets, dims, spans, ctx, flags, &
                                     stat) bind(c, name='wf_fortran_accumulate_moments')
      import
      type(*), intent(in) :: x(..)
      type(wf_moments), intent(inout) :: moments(..)
      type(*), dimension(..), intent(in), optional :: mask, offsets, dims, spans
      C_INTEGER, intent(in), optional :: dim, flags
      CTX_AND_STAT
    end subroutine

    subroutine wf_moments_merge(moments, other, stat) bind(c, name='wf_fortran_moments_merge')
      import
      type(wf_moments), intent(inout) :: moments
      type(wf_moments), intent(in) :: other
      C_INTEGER, intent(out), optional :: stat
    end subroutine

    subroutine wf_moments_merge_ranks(moments, comm, ctx, stat) &
      bind(c, name='wf_fortran_moments_merge_ranks')
      import
      type(wf_moments), intent(inout) :: moments(..)
      type(wf_communicator), intent(in) :: comm
      CTX_AND_STAT
    end subroutine

    subroutine c_moments_save(moments, to, bytes, stat) bind(c, name='wf_fortran_moments_save')
      import
      type(wf_moments), intent(in) :: moments
      integer(c_int8_t), intent(inout) :: to(*)
      integer(c_size_t), value :: bytes
      C_INTEGER, intent(out), optional :: stat
    end subroutine

    subroutine c_moments_load(moments, from, bytes, stat) bind(c, name='wf_fortran_moments_load')
      import
      type(wf_moments), intent(inout) :: moments
      integer(c_int8_t), intent(in) :: from(*)
      integer(c_size_t), value :: bytes
      C_INTEGER, intent(out), optional :: stat
    end subroutine
  end interface
