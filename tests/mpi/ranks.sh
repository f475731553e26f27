#!/usr/bin/env bash
# Runs tests/mpi/ranks on each number of ranks in $RANKS, and then with one rank on a GPU.
# shellcheck source=tests/programs/tap.sh
. "${top_srcdir:?}/tests/programs/tap.sh"
# shellcheck source=tests/mpi/launch.sh
. "$top_srcdir/tests/mpi/launch.sh"
cd "${top_builddir:?}" || exit

# relay LABEL RANKS [ARGUMENT]: makes the program's tests our own.
relay() {
    local output line status=0
    output=$(launch "$2" tests/mpi/ranks "${@:3}" 2>&1) || status=$?
    while IFS= read -r line; do
        if [[ $line =~ ^ok\ [0-9]+\ (.*)\ #\ SKIP\ (.*) ]]; then
            skip "$1: ${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
        elif [[ $line =~ ^(not )?ok\ [0-9]+\ (.*) ]]; then
            check "$1: ${BASH_REMATCH[2]}" test -z "${BASH_REMATCH[1]}"
        elif [[ $line != 1..* ]]; then
            echo "# ${line#\# }"
        fi
    done <<<"$output"
    [[ $status == 0 && $output == *1..* ]] || check "$1: ended with status $status" false
}

for count in ${RANKS-1 2 3 4 7}; do
    CUDA_VISIBLE_DEVICES='' FAKE_CUDA_GPUS=0 relay "$count ranks" "$count"
done
# Rank 0 reads the initial values, and any other starts its scans from a carry.
relay "rank 0 of 2 on CUDA" 2 0
relay "rank 1 of 3 on CUDA" 3 1
finish
