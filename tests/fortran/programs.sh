#!/usr/bin/env bash
# The example, what it links, the programs in the manual, and the MPI test on several numbers of ranks.
# shellcheck source=tests/programs/tap.sh
. "${top_srcdir:?}/tests/programs/tap.sh"
# shellcheck source=tests/mpi/launch.sh
. "$top_srcdir/tests/mpi/launch.sh"
cd "${top_builddir:?}" || exit

needs_no_mpi() {
    gives 1 "" grep libmpi <(ldd examples/ocean)
}
check "the example" gives 0 "mean 16.250, first row 10.375, coldest at 17 1" examples/ocean
check "the example needs no MPI" needs_no_mpi

# compiles COMPILER PROGRAM
compiles() {
    local folder
    folder=$(mktemp -d)
    # shellcheck disable=SC2064 # the name is local
    trap "rm -r '$folder'" EXIT
    sed -n "/^program $2\$/,/^end program/p" "$top_srcdir/docs/fortran.md" >"$folder/$2.f90"
    # shellcheck disable=SC2086 # the compiler may have options
    $1 -I. -c "$folder/$2.f90" -o "$folder/$2.o"
}
if [[ -n ${FORTRAN_COMPILER-} ]]; then
    while read -r program; do
        if [[ $program != on_ranks ]]; then
            check "the manual's $program" compiles "$FORTRAN_COMPILER" "$program"
        elif [[ -x tests/fortran/ranks ]]; then
            check "the manual's $program" compiles "$MPIFC" "$program"
        else
            skip "the manual's $program" "no MPI with mpi_f08"
        fi
    done < <(sed -n 's/^program \([a-z_]*\)$/\1/p' "$top_srcdir/docs/fortran.md")
else
    skip "the manual's programs" "no compiler"
fi

for ranks in 1 2 3 4 7; do
    if [[ -x tests/fortran/ranks ]]; then
        check "$ranks ranks" gives 0 "*agreed on $ranks*" launch $ranks tests/fortran/ranks
    else
        skip "$ranks ranks" "no MPI with mpi_f08"
    fi
done
finish
