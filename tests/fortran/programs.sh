#!/usr/bin/env bash
# What a program links, and the example and the MPI tests on several numbers of ranks.
# shellcheck source=tests/programs/tap.sh
. "${top_srcdir:?}/tests/programs/tap.sh"
# shellcheck source=tests/mpi/launch.sh
. "$top_srcdir/tests/mpi/launch.sh"
cd "${top_builddir:?}" || exit

needs_no_mpi() {
    gives 1 "" grep libmpi <(ldd tests/fortran/layouts)
}
check "a program without wf_comm needs no MPI" needs_no_mpi

# Worked out from the example's formulas in rational arithmetic, and rounded once.
ocean='level 1: mean  2.3080407324211098E+01, std  5.9478151975447231E+00
level 2: mean  1.1538830075889859E+01, std  2.9750286732229325E+00
level 3: mean  7.6915146030405452E+00, std  1.9846082496453203E+00
level 4: mean  5.7688771413654454E+00, std  1.4873199043704426E+00
basin 1: surface total  1.2028288631175102E+14 in 765 cells
basin 2: surface total  1.2025850552308762E+14 in 765 cells
basin 3: surface total  1.2026558440081789E+14 in 765 cells
time mean:  1.3013445931248281E+01, warmest at 6 23 1'
for ranks in 1 2 3 4; do
    if [[ -x examples/ocean ]]; then
        check "the example on $ranks ranks" gives 0 "$ocean" launch "$ranks" examples/ocean
    else
        skip "the example on $ranks ranks" "no MPI with mpi_f08"
    fi
done

if [[ -x tests/fortran/handles ]]; then
    check "integer communicators" gives 0 "agreed?agreed" launch 2 tests/fortran/handles
    in_session=$(launch 2 tests/fortran/handles session 2>&1 || echo failed)
    if [[ $in_session == "no sessions"?"no sessions" ]]; then
        skip "a communicator from a session" "this MPI has no sessions"
    else
        check "a communicator from a session" gives 0 "agreed?agreed" echo "$in_session"
    fi
fi

for ranks in ${RANKS:-1 2 3 4 7}; do
    if [[ -x tests/fortran/ranks ]]; then
        check "$ranks ranks" gives 0 "*agreed on $ranks*" launch "$ranks" tests/fortran/ranks
    else
        skip "$ranks ranks" "no MPI with mpi_f08"
    fi
done
finish
