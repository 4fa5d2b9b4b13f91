#!/usr/bin/env bash
# The exhaustive search, and the script that holds the usual search against it.
# shellcheck disable=SC2317 # the check is called by name
. "$GSUM_SOURCE/tests/tuner/support.sh"

measure() {
    "$emulate" "$GSUM_SOURCE/tools/yardstick/run.py" --workload list --cold 'max f32 8' \
        --folder kept --rounds 1 "$@"
}

# The fastest config is in another family than the default, and is fast only with two settings at once.
a_winner_that_no_climb_reaches_is_found_and_reported() {
    local ours='max of f32' lair='family=strided&team=8&items=1'
    GSUM_EMU_RULES="$ours&!family=strided&!block=256:reject;$ours&!family=strided&!cache=default:reject"
    GSUM_EMU_RULES+=";$ours:time=100;$ours&!family=strided:time=0.02;$ours&$lair:time=0.022"
    export GSUM_EMU_RULES+=";$ours&$lair&cache=l2&step=tree:time=0.4545454"
    echo 'max f32 8' >list
    exits 1 measure --seconds 0
    grep -q '^MISSED: problems still to sweep: 1 ' out
    exits 1 measure
    [[ $(grep -c 'already tuned' err) == 2 ]]
    grep -qE '^MISSED: the first run behind exhaustive, at worst: (100|99\.[5-9])% ' out
    grep -q '^met: problems still to sweep' out
    grep -q "^met: two runs' winners" out
    grep -q '^met: exports' out
    "$BUILD/bin/gsum-db" show --db kept/exhaustive.db --source user >out
    grep -q 'family=strided.*team=8,.*cache=l2,step=tree' out
}

run_checks a_winner_that_no_climb_reaches_is_found_and_reported
