# Both languages are optional. A compiler that is missing or broken is set to "no", which tells
# Libtool to leave it alone, so these macros come before LT_INIT.

# WF_CXX
# Sets HAVE_CXX. Only tests and the benchmark are written in C++.
AC_DEFUN([WF_CXX], [
AC_REQUIRE([AC_PROG_CXX])
AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether the C++ compiler works])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <vector>]])], [wf_cxx=yes], [wf_cxx=no CXX=no])
AC_MSG_RESULT([$wf_cxx])
AC_LANG_POP([C++])
AM_CONDITIONAL([HAVE_CXX], [test "$wf_cxx" = yes])
])

# WF_FORTRAN
# Sets FC, FORTRAN_FLAGS, OPENMP_FCFLAGS, FORTRAN_BINDING_CFLAGS, HAVE_FORTRAN and, for the summary,
# wf_fortran.
AC_DEFUN([WF_FORTRAN], [
AC_REQUIRE([AC_PROG_FC])
AC_ARG_WITH([fortran],
  [AS_HELP_STRING([--without-fortran], [omit the Fortran module (default: build it if FC works)])])
AS_IF([test "$with_fortran" = no], [wf_fortran_absent="disabled by --without-fortran"],
      [test -z "$FC"], [wf_fortran_absent="no Fortran compiler found"],
      [_WF_FORTRAN_2018])
AS_IF([test -z "$wf_fortran_absent"], [wf_fortran="yes ($FC)"],
      [test "$with_fortran" = yes], [AC_MSG_ERROR([--with-fortran was given, but $wf_fortran_absent])],
      [wf_fortran="no ($wf_fortran_absent)" FC=no])
AM_CONDITIONAL([HAVE_FORTRAN], [test -z "$wf_fortran_absent"])
])

AC_DEFUN([_WF_FORTRAN_2018], [
AC_LANG_PUSH([Fortran])
AC_MSG_CHECKING([whether $FC passes assumed-rank arrays to C])
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      interface
        subroutine takes_any_array(x) bind(c)
          type(*), dimension(..) :: x
        end subroutine
      end interface]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   wf_fortran_absent="$FC does not compile Fortran 2018"])
AC_OPENMP
AC_LANG_POP([Fortran])

dnl Descriptors are laid out as FC says, and gfortran keeps its header where only its own GCC looks.
AS_IF([test "$ac_cv_fc_compiler_gnu" = yes],
      [FORTRAN_FLAGS="-ffree-line-length-none $WARN_CFLAGS"
       FORTRAN_BINDING_CFLAGS="-idirafter `$FC -print-file-name=include`"])
AC_SUBST([FORTRAN_FLAGS])
AC_SUBST([FORTRAN_BINDING_CFLAGS])
wf_saved_CPPFLAGS=$CPPFLAGS CPPFLAGS="$CPPFLAGS $FORTRAN_BINDING_CFLAGS"
AC_CHECK_HEADER([ISO_Fortran_binding.h], [],
                [: "${wf_fortran_absent:=$CC finds no ISO_Fortran_binding.h}"], [ ])
CPPFLAGS=$wf_saved_CPPFLAGS
])

# WF_MPI_F08
# Sets HAVE_MPI_F08, for the tests. Comes after WF_FORTRAN and WF_MPI.
AC_DEFUN([WF_MPI_F08], [
wf_mpi_f08=no
AS_IF([test -z "$wf_fortran_absent$wf_mpi_absent" && test -n "$MPIFC"], [
  AC_LANG_PUSH([Fortran])
  AC_MSG_CHECKING([whether $MPIFC has mpi_f08])
  wf_saved_FC=$FC FC=$MPIFC
  AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[      use mpi_f08]])], [wf_mpi_f08=yes])
  FC=$wf_saved_FC
  AC_MSG_RESULT([$wf_mpi_f08])
  AC_LANG_POP([Fortran])])
AM_CONDITIONAL([HAVE_MPI_F08], [test "$wf_mpi_f08" = yes])
])
