## libwarpfold-mpi, under HAVE_MPI.
