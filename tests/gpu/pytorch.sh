#!/usr/bin/env bash
# Runs pytorch.py where PyTorch is installed.
set -eu
library=${top_builddir:-.}/.libs/libwarpfold.so
if [[ ! -e $library ]] ||
    ! python3 -c 'import importlib.util as u; assert u.find_spec("torch")' 2>/dev/null; then
    echo "1..0 # SKIP needs PyTorch and the shared library"
    exit 0
fi
exec python3 "$(dirname "$0")/pytorch.py" "$library"
