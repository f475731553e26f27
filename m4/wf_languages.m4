# Both languages are optional. A compiler that is missing or broken is set to "no", which tells
# Libtool to leave it alone, so these macros come before LT_INIT.

# WF_CXX
# Sets HAVE_CXX. Only tests are written in C++.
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
# Sets FC, HAVE_FORTRAN and, for the summary, wf_fortran.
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
AC_LANG_POP([Fortran])
])
