## The Fortran module, under HAVE_FORTRAN.
