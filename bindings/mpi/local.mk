## libwarpfold-mpi: the collectives. What needs no MPI is in core/share*.c.

if HAVE_MPI
pkginclude_HEADERS += include/warpfold/mpi.h include/warpfold/origin.h
endif
