#!/usr/bin/env bash
# The database under kills, crowds and bad files, as the tuner, gsum-db and a reduction meet it.
# shellcheck disable=SC2317 # the checks are called by name
. "$GSUM_SOURCE/tests/tuner/support.sh"

GSUM_EMU_RULES=$(only_the_default)
export GSUM_EMU_RULES
db=$BUILD/bin/gsum-db
tuner=("$BUILD/bin/gsum-tune" --quick --max-memory 64KiB)
problems=('max f32 2^8' 'max f32 2^10')
sample=$GSUM_SOURCE/tests/data/tunings-v1.json

tune() { "$emulate" "${tuner[@]}" "$@"; }
winners() { "$db" export --winners | sed -n 's/.*"problem":"\([^"]*\)".*"winner".*/\1/p'; }
complain() { echo "# $1" && return 1; }
is_sound() { [[ $(sqlite3 "$GSUM_DB" 'PRAGMA integrity_check; PRAGMA foreign_key_check') == ok ]]; }

# suffer MISHAP CALL COMMAND...: see mishap.c.
suffer() {
    rm -f calls
    setsid --fork --wait "$emulate" env LD_PRELOAD="$BUILD/tests/mishap.so" MISHAP="$1" \
        MISHAP_AT="$2" MISHAP_COUNT="$PWD/calls" "${@:3}"
}

count_calls() {
    rm -f "$GSUM_DB"
    suffer "$1" 1000000 "${tuner[@]}" "${problems[@]}" >out 2>err
    wc -c <calls
}

a_tuner_killed_at_100_moments_leaves_every_finished_result() {
    local kinds=(kill-write kill-poll) calls kills=0 journals=0 finished=0 tries=0 problem
    tune "${problems[@]}" >out 2>err
    calls=("$(count_calls kill-write)" "$(count_calls kill-poll)")
    RANDOM=${GSUM_TEST_SEED:-1}
    while ((kills < 100)); do
        ((++tries < 200))
        local kind=$((kills % 4 == 3))
        local moment=$((1 + RANDOM % calls[kind]))
        rm -f "$GSUM_DB" "$GSUM_DB-journal"
        suffer "${kinds[kind]}" $moment "${tuner[@]}" "${problems[@]}" >out 2>err && continue
        lacks '^Took' err
        kills=$((kills + 1))
        [[ ! -s $GSUM_DB-journal ]] || journals=$((journals + 1))
        local when="after ${kinds[kind]} at call $moment"
        winners >stored || complain "$when"
        while read -r problem; do
            grep -qxF "$problem" stored || complain "$when"
            finished=$((finished + 1))
        done < <(sed -n 's/^\[.*\] \(.*\): .* µs.*/\1/p' err)
        is_sound
        ((kills % 10 == 0)) || continue
        tune "${problems[@]}" >out 2>err
        [[ $(winners | wc -l) == 2 ]]
    done
    ((journals > 10 && finished > 10))
}

# Each of them is a model of its own, so each has its own winner to lose.
sixteen_tuners_and_their_readers_share_a_new_database_and_a_cold_cache() {
    local processes=() process
    for process in {1..16}; do
        (
            export GSUM_EMU_NAME=$process GSUM_CACHE=$PWD/cache
            tune "${problems[@]}" && "$db" import "$sample" && "$db" show && "$db" prune
        ) >"$process.log" 2>&1 &
        processes+=($!)
    done
    for process in "${processes[@]}"; do
        wait "$process" || complain "$(tail -n 2 ./*.log)"
    done
    [[ $(winners | grep -c 'max f32') == 32 ]]
    is_sound
}

# reduces_by RUNG [WRAPPER...]: the client checks its own sum.
reduces_by() {
    GSUM_LOG=1 exits 0 "${@:2}" "$BUILD/examples/sum" 1024
    grep -qE "runs .*\(($1):" err
}

# A database with a winner for the client's problem, and the site's selector to fall back on.
store_a_winner() {
    export GSUM_EMU_SM=75 GSUM_SITE_DB=$PWD/site.db
    "$GSUM_SOURCE/tests/tuner/selector" "$GSUM_SITE_DB" "$usual"
    tune 'sum f32 2^10' >out 2>err
    reduces_by tuned "$emulate"
}

# is_passed_over_and_spared MESSAGE
is_passed_over_and_spared() {
    cp "$GSUM_DB" before
    reduces_by same-sm "$emulate"
    exits 1 tune "${problems[@]}"
    grep -qE "user.db.*$1" err
    exits 1 "$db" show
    grep -qE "user.db.*$1" err
    exits 1 "$db" import "$sample"
    exits 1 "$db" prune --all
    exits 1 "$db" pin --gpu emulated 'sum f32 2^10'
    cmp before "$GSUM_DB"
}

a_bad_file_fails_no_reduction_and_no_tool_changes_it() {
    store_a_winner
    cp "$GSUM_DB" good
    truncate -s 5000 "$GSUM_DB"
    is_passed_over_and_spared malformed
    { head -c 100 good && head -c 50000 "$db"; } >"$GSUM_DB"
    is_passed_over_and_spared malformed
    head -c 50000 "$db" >"$GSUM_DB"
    is_passed_over_and_spared 'not a gsum database'
    rm "$GSUM_DB"
    sqlite3 "$GSUM_DB" 'CREATE TABLE theirs (x)'
    is_passed_over_and_spared 'not a gsum database'
    cp good "$GSUM_DB"
    sqlite3 "$GSUM_DB" 'PRAGMA user_version = 1000'
    is_passed_over_and_spared 'from a newer gsum'

    cp good "$GSUM_DB"
    sqlite3 "$GSUM_DB" "UPDATE searches SET winner = 'block=99999,grid=0'"
    reduces_by same-sm "$emulate"

    cp good "$GSUM_DB"
    printf '%s\n' 'BEGIN EXCLUSIVE;' ".shell GSUM_LOG=1 '$emulate' '$BUILD/examples/sum' 1024 2>err && touch right" |
        sqlite3 "$GSUM_DB" >out
    [[ -e right ]]
    grep -q 'database is locked' err
}

a_read_only_or_full_disk_serves_reductions_and_loses_no_tuning() {
    local call
    store_a_winner
    "$db" export >before
    reduces_by tuned suffer read-only 1
    reduces_by tuned suffer full 1
    exits 1 suffer read-only 1 "${tuner[@]}" "${problems[@]}"
    grep -q 'user.db: .*readonly' err
    for ((call = 1; ; call += 3)); do
        suffer full $call "$db" import "$sample" >out 2>err && break
        grep -q 'user.db: .*disk is full' err
        "$db" export | cmp - before
    done
    ((call > 10))
    exits 1 suffer full 1 "${tuner[@]}" "${problems[@]}"
    grep -q 'user.db: .*disk is full' err
    is_sound
}

run_checks a_tuner_killed_at_100_moments_leaves_every_finished_result \
    sixteen_tuners_and_their_readers_share_a_new_database_and_a_cold_cache \
    a_bad_file_fails_no_reduction_and_no_tool_changes_it \
    a_read_only_or_full_disk_serves_reductions_and_loses_no_tuning
