#!/usr/bin/env bash
# Runs the examples and checks what they print.
# shellcheck source=tests/programs/tap.sh
. "${top_srcdir:?}/tests/programs/tap.sh"
cd "${top_builddir:?}" || exit
unset WARPFOLD_BACKEND WARPFOLD_VERBOSE WARPFOLD_TRACE

check "first_call" gives 0 "1 on cpu" examples/first_call
check "first_call says what went wrong" gives 1 "*WARPFOLD_BACKEND*" \
    env WARPFOLD_BACKEND=tpu examples/first_call
check "any_backend with no GPU" gives 0 "backend *cpu (?*)*no GPU *wf_sum      100000" \
    env CUDA_VISIBLE_DEVICES= examples/any_backend
check "halo_and_mask" gives 0 "mean 14.8125, first row 8.9375, warmest at (47, 63)" \
    examples/halo_and_mask

if [[ ! -e .libs/libwarpfold.so ]] || ! command -v python3 >/dev/null; then
    skip "from_python" "needs python3 and the shared library"
elif grep -q '__[at]san_init' .libs/libwarpfold.so; then
    skip "from_python" "Python cannot load a library built with a sanitizer"
else
    check "from_python" gives 0 "1.0" \
        env LD_LIBRARY_PATH="$PWD/.libs" python3 "$top_srcdir/examples/from_python.py"
fi

if [[ ${WARPFOLD_TEST_REQUIRE_GPU-} =~ [^0\ ] ]] || WARPFOLD_BACKEND=cuda tools/warpfold-info &>/dev/null
then
    check "any_backend on a GPU" gives 0 "backend *cuda (?*)*wf_sum      100000" \
        examples/any_backend
    check "streams_and_graphs" gives 0 $'stream 1048576\ngraph 10485760' \
        examples/streams_and_graphs
    check "user_kernel" gives 0 "*threads a block*" examples/user_kernel
else
    skip "any_backend on a GPU" "no GPU"
    skip "streams_and_graphs" "no GPU"
    skip "user_kernel" "no GPU"
fi
finish
