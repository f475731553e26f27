# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
root=$PWD
export MAKEFLAGS=${MAKEFLAGS:--j$(nproc) --no-print-directory}

build_packages=(gcc g++ libc6-dev make autoconf automake libtool pkg-config)
# shellcheck disable=SC2034 # for the scripts that source this one
test_packages=("${build_packages[@]}" check libsubunit-dev libmpfr-dev gfortran libopenmpi-dev
    openmpi-bin python3 python3-dev python3-venv)

# install_packages NAME...: installs those that are missing, on Debian and its relatives. Where it
# cannot, it says so and goes on, since the tools may have come from elsewhere.
install_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null ||
        echo "Could not install them; trying without." >&2
}

# A tarball comes with its configure script, and a clone does not.
bootstrap() {
    [[ -x configure ]] || autoreconf --install
}

# configure_in FOLDER [OPTION...]
configure_in() {
    bootstrap && mkdir -p "$1" && (cd "$1" && "$root/configure" --quiet "${@:2}")
}

has_gpu() {
    [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]
}

# Whether a list of configure options names GPU architectures, or leaves CUDA out.
chooses_cuda() {
    [[ " $* " =~ \ --with(out-cuda|-cuda-arch|-cuda=no) ]]
}

# value_of FOLDER VARIABLE: prints a variable of the makefile there.
value_of() {
    make -s -C "$1" Makefile >&2 # or a rerun of configure would print into the value
    make -s -C "$1" --eval "value: ; @echo \$($2)" value
}

# Reads TAP, or the logs that Automake makes of it, and prints "N passed, N failed, N skipped".
tally() {
    awk '/^(ok .*# SKIP|SKIP: |XFAIL: )/ { skipped++; next }
         /^(ok |PASS: )/ { passed++ }
         /^(not ok |FAIL: |XPASS: |ERROR: )/ { failed++ }
         END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }'
}
