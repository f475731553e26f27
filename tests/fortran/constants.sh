#!/usr/bin/env bash
# The Fortran module has every constant of the C headers that it should, with the same value.
# shellcheck source=tests/programs/tap.sh
. "${top_srcdir:?}/tests/programs/tap.sh"
work=$(mktemp -d) || exit
trap 'rm -r "$work"' EXIT

# Prints NAME = VALUE for each, under its C name.
fortran_constants() {
    grep -oE 'WF_[A-Z0-9_]+ = [0-9]+' "$top_srcdir/bindings/fortran/constants.inc" | sed '
        s/^WF_OP_/WF_/; s/^WF_DOT_PRODUCT /WF_DOTC /; s/^WF_NORM2 /WF_NRM2 /; s/^WF_VARIANCE /WF_VAR /
        s/^WF_PRODUCT /WF_PROD /; s/^WF_IALL /WF_BIT_AND /; s/^WF_IANY /WF_BIT_OR /
        s/^WF_IPARITY /WF_BIT_XOR /; s/^WF_COUNT /WF_COUNT_NONZERO /
        s/^WF_COVARIANCE /WF_COV /; s/^WF_KEPT /WF_COUNT /'
}

values_agree() {
    fortran_constants | sed -E 's/(.*) = (.*)/_Static_assert(\1 == \2, "\1");/' >"$work/values.c"
    # shellcheck disable=SC2086 # a compiler and its flags
    ${MANUAL_C:-cc} -fsyntax-only -I"$top_srcdir/include" -include warpfold.h "$work/values.c"
}

# Fortran has no use for the enum of types, or for a memory that is unknown.
none_is_missing() {
    sed '/^typedef enum wf_type/,/^}/d; /WF_MEMORY_UNKNOWN/d' "$top_srcdir"/include/warpfold/{base,context,general}.h |
        grep -oE '^ +WF_[A-Z0-9_]+ = [0-9]+' | sed 's/^ *//' | sort >"$work/c"
    [[ $(wc -l <"$work/c") -gt 40 ]]
    gives 0 "" comm -23 "$work/c" <(fortran_constants | sort)
}

check "the values agree" values_agree
check "none is missing" none_is_missing
finish
