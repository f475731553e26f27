# WF_MPI
# Sets MPI_CFLAGS, MPI_LIBS, MPIRUN, MPIFC, HAVE_MPI and, for the summary, wf_mpi. The wrapper is
# only asked for its flags, so that CC builds everything and the core library never links MPI.
AC_DEFUN([WF_MPI], [
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi@<:@=DIR@:>@],
                  [require MPI, from DIR/bin/mpicc (default: use it if mpicc is found)])],
  [], [with_mpi=auto])
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper])
AC_ARG_VAR([MPIFC], [MPI's Fortran compiler wrapper, for the tests])
AC_ARG_VAR([MPIRUN], [MPI's launcher, for the tests])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of those from MPICC])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those from MPICC])

AS_CASE([$with_mpi],
        [no], [wf_mpi_absent="disabled by --without-mpi"],
        [yes | auto], [_WF_MPI_FIND],
        [MPICC=${MPICC:-$with_mpi/bin/mpicc}
         _WF_MPI_FIND])
AS_IF([test -z "$wf_mpi_absent"], [wf_mpi="yes (${MPICC:-$CC})"],
      [test "$with_mpi" = no || test "$with_mpi" = auto], [wf_mpi="no ($wf_mpi_absent)"],
      [AC_MSG_ERROR([--with-mpi was given, but $wf_mpi_absent])])
AM_CONDITIONAL([HAVE_MPI], [test -z "$wf_mpi_absent"])
])

AC_DEFUN([_WF_MPI_FIND], [
AC_CHECK_PROGS([MPICC], [mpicc])
AS_IF([test -n "$MPICC" && test -z "$MPI_CFLAGS$MPI_LIBS"], [
  dnl Intel's wrapper quotes its paths and uses -Xlinker. A run path must stay one word, as
  dnl pkg-config may drop a word that repeats.
  wf_mpi_command=`$MPICC -show 2>&AS_MESSAGE_LOG_FD |
                  $SED 's/"//g; s/-Xlinker  */-Wl,/g; s/-Wl,-rpath  *-Wl,/-Wl,-rpath,/g'`
  for wf_flag in $wf_mpi_command; do
    AS_CASE([$wf_flag],
            [-I* | -D*], [MPI_CFLAGS="$MPI_CFLAGS $wf_flag"],
            [-L* | -l* | -Wl,*], [MPI_LIBS="$MPI_LIBS $wf_flag"])
  done])

dnl The other tools must come from the same MPI: mpicc.mpich goes with mpirun.mpich.
wf_mpi_sibling () { AS_ECHO(["$MPICC"]) | $SED -n "s|mpicc\(@<:@^/@:>@*\)\$|$[1]\1|p"; }
: "${MPIRUN:=`wf_mpi_sibling mpirun`}" "${MPIFC:=`wf_mpi_sibling mpifort`}"

wf_saved_CPPFLAGS=$CPPFLAGS wf_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
AC_MSG_CHECKING([for MPI 3])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]],
                 [[MPI_Request request;
                   return MPI_Iallreduce(0, 0, 0, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AS_IF([test -z "$MPICC$MPI_LIBS"], [wf_mpi_absent="no mpicc found"],
         [wf_mpi_absent="$CC cannot link MPI 3 with the flags of ${MPICC:-MPI_LIBS}; see config.log"])])
CPPFLAGS=$wf_saved_CPPFLAGS LIBS=$wf_saved_LIBS
])
