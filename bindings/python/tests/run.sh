#!/usr/bin/env bash
# Installs the package, with the library of a build folder, into an environment there, and tests it.
# Prints results as `make check` does.
#
#     bindings/python/tests/run.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath "${1:?a build folder}")
cd "$(dirname "$0")/../../.."
python=$build/python/bin/python

if [[ ! -e $build/.libs/libwarpfold.so ]] ||
    ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "SKIP: the Python package needs Python 3.11, and a build with shared libraries"
    exit
fi
[[ -x $python ]] || python3 -m venv "$build/python"
WARPFOLD_BUILD=$build "$python" -m pip install --quiet --disable-pip-version-check --no-compile \
    '.[test]'

# run_tests SUFFIX [PYTEST ARGUMENT...]
run_tests() {
    "$python" -m pytest -qq -rpfEs --no-fold-skipped --tb=short -p no:cacheprovider "${@:2}" |
        sed -E "s/^(PASS|FAIL|SKIP|ERROR)(P?ED)? /\1:$1 /"
}

status=0
run_tests "" || status=1
if [[ -e $build/tests/driver/libcuda.so.1 ]]; then
    PYTHONPATH=bindings/python/tests/emulated LD_LIBRARY_PATH=$build/tests/driver \
        run_tests " emulated" bindings/python/tests/test_libraries.py -k cupy || status=1
fi
exit $status
