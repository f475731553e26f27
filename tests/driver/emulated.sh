#!/usr/bin/env bash
# Runs the CUDA tests of the main suite on the emulated GPU, in the quick tier. Their names end in
# /emulated instead of /cuda: they say nothing of nvcc's code or of a real GPU's memory ordering.
set -euo pipefail

build=${top_builddir:-$PWD}
export LD_LIBRARY_PATH=$build/tests/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export WARPFOLD_TEST_TIER=quick WARPFOLD_TEST_REQUIRE_GPU=1 CK_INCLUDE_TAGS=cuda

"$build/tests/warpfold-test" | sed -uE '/^(not )?ok /s|/cuda|/emulated|'
