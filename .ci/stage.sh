# shellcheck shell=bash
# What the stages share. Sourcing it moves to the root of the source tree.

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
# shellcheck source=tests/programs/tap.sh
. tests/programs/tap.sh

work=$root/build/ci
mkdir -p "$work"
# Stages share the cores, so a waiting thread should sleep.
export OMP_WAIT_POLICY=passive

# NVCC=none leaves CUDA out.
has_nvcc() {
    command -v "${NVCC:-nvcc}" >/dev/null
}

# shellcheck disable=SC2034 # for the stages
cpu_only=(--enable-werror --without-cuda --without-mpi --without-fortran --disable-static CFLAGS=-O2)
# The oldest architecture that every toolkit has: it refuses the most code.
with_kernels=(--enable-werror --with-cuda-arch=75)
has_nvcc || with_kernels=(--enable-werror --without-cuda)
# Static libraries would compile everything twice. The stages that install test them.
reference=("${with_kernels[@]}" --disable-static)

# Waits for, or makes, the one build of the library that several stages read: $work/suite.
reference_build() {
    (
        flock 9
        [[ -e $work/suite/Makefile ]] || configure_in "$work/suite" "${reference[@]}" || exit
        make -C "$work/suite" "$@"
    ) 9>"$work/suite.lock"
}

# reuse_kernels FOLDER: spares a folder that was configured `with_kernels` from compiling them.
reuse_kernels() {
    has_nvcc || return 0
    reference_build backends/cuda/fatbins.c
    install -D -m 644 -t "$1/backends/cuda/kernels" "$work"/suite/backends/cuda/kernels/*.fatbin
}

# build_tests FOLDER [CONFIGURE OPTION...]
build_tests() {
    configure_in "$@" && make -C "$1" tests/warpfold-test tools/warpfold-info
}

# quick_suite [VARIABLE=VALUE...] PROGRAM...: the CPU's tests, on small cases.
quick_suite() {
    env top_srcdir="$root" WARPFOLD_TEST_TIER=quick CK_EXCLUDE_TAGS=cuda "$@"
}

# sources PATTERN...: the files that git has or would add.
sources() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

# Sets $outside to a folder outside the checkout, which lasts as long as the stage.
make_outside_folder() {
    outside=$(mktemp -d) || exit
    trap 'chmod -R u+w "$outside" && rm -rf "$outside"' EXIT
}

# unpack_tarball FOLDER
unpack_tarball() {
    reference_build dist
    tar -xf "$work"/suite/warpfold-*.tar.gz -C "$1" --strip-components 1
}
