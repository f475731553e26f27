# shellcheck shell=bash
# TAP for shell tests. Source it, call check and skip, and end with finish.

passed=0 failed=0 skipped=0

# check NAME COMMAND...: passes if the command does. In a function, the first failure counts. Shows
# the output only on failure.
check() {
    local name=$1 output
    shift
    output=$(set -eo pipefail && exec 2>&1 && "$@")
    # shellcheck disable=SC2181 # inside an `if`, bash would ignore set -e
    if (($? == 0)); then
        echo "ok $((++passed + failed + skipped)) $name"
    else
        echo "not ok $((passed + ++failed + skipped)) $name"
        sed '/^ok /d; s/^/# /' <<<"$output"
    fi
}

# skip NAME REASON
skip() {
    echo "ok $((passed + failed + ++skipped)) $1 # SKIP $2"
}

finish() {
    echo "1..$((passed + failed + skipped))"
    exit $((failed > 0))
}

# gives STATUS PATTERN COMMAND...: the command exits with STATUS, and its output matches the glob.
gives() {
    local expected=$1 pattern=$2 output status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    printf 'expected status %s and: %s\ngot status %s and: %s\n' \
        "$expected" "$pattern" "$status" "$output"
    # shellcheck disable=SC2053 # a glob on purpose
    [[ $status == "$expected" && $output == $pattern ]]
}
