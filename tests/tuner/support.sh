# What the suites of this folder share.
# shellcheck shell=bash source=../support/checks.sh
. "$GSUM_SOURCE/tests/support/checks.sh"

# shellcheck disable=SC2034 # the suites use it
emulate=$GSUM_SOURCE/tests/emulate

# What the suites make their selector choose for a small array.
# shellcheck disable=SC2034 # the suites use it
usual=family=whole,block=128,items=4,unroll=1,vector=16,cache=default,step=shuffle,finish=one,grid=8

# Rules that shorten a search for a small array's maximum: they refuse to compile all but the default.
only_the_default() {
    local setting
    for setting in family=whole block=256 items=8 unroll=1 vector=16 step=shuffle finish=one cache=default; do
        printf 'max of f32&!%s:reject;' "$setting"
    done
}

same() { [[ $1 == "$2" ]] || ! printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2"; }
has() { [[ $1 == *"$2"* ]] || ! printf 'no "%s" in:\n%s\n' "$2" "$1"; }

# One field of every row of the last run, with ";" between rows.
field() { sed -nE "s/.*\"$1\": (\"([^\"]*)\"|([^,}]*)).*/\2\3/p" out | paste -sd ';'; }

# The stored measurements, and the distinct outcomes of those that match a pattern.
stored() { "$BUILD/bin/gsum-db" export | grep '"outcome"'; }
outcomes() { stored | grep -E "$1" | sed 's/.*"outcome":"\([a-z]*\)".*/\1/' | sort -u; }

# Waits until a command succeeds. The limit only ends a test that has already failed.
await() {
    for _ in {1..1200}; do
        "$@" && return
        sleep 0.1
    done
    echo "gave up waiting for: $*"
    return 1
}

# Runs each function named, in a folder of its own.
run_checks() {
    local name
    for name; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ $name == ${GSUM_TEST_ONLY:-*} ]] || continue
        mkdir "$name"
        (cd "$name" && GSUM_DB=$PWD/user.db check "$name")
    done
}
