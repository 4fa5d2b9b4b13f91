#!/usr/bin/env bash
# The tools on problems with segments, against the emulator's scripted clock and planted faults.
# tests/run: emulator, slow
# shellcheck disable=SC2317 # the checks are called by name
. "$GSUM_SOURCE/tests/tuner/support.sh"

tuner=("$BUILD/bin/gsum-tune" --quick --json --max-memory 64KiB)
problem='sum f32 4000 segments=90'

# Shortens a search, by refusing to compile most configs.
few='family=segment_rows&!items=1:reject;!block=128&family=segments:reject;!cache=no_l1&family=segments:reject;!cache=default&segment_rows:reject'

a_winner_is_checked_stored_and_explained() {
    GSUM_EMU_RULES="$few;items=4&serial=32:time=0.5;serial=16:wrong;serial=16:time=0.1" exits 0 "${tuner[@]}" "$problem"
    same "$(field status)" tuned
    has "$(field config)" 'family=segments,block=128,items=4'
    same "$(outcomes serial=16,)" wrong
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 'sum f32 3900 segments=88'
    has "$(<out)" 'sum f32 segments rows 2^'
    has "$(<out)" 'items=4'
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 'sum f32 4000'
    lacks family=segments out
}

the_plain_kernel_that_others_are_compared_with_is_checked_by_the_host() {
    GSUM_EMU_RULES="$few;offset_at:wrong" exits 1 "${tuner[@]}" "$problem"
    "$BUILD/bin/gsum-db" export | lacks winner
}

runs_are_tuned_and_a_config_that_lists_none_is_wrong() {
    GSUM_EMU_RULES='run_starts&items=8:skip;run_starts&block=128:time=0.5' exits 0 "${tuner[@]}" 'runs i32 9000'
    has "$(field config)" family=run_starts,block=128
    same "$(outcomes items=8,)" wrong
}

the_methods_for_keys_are_raced_and_checked() {
    local keyed='sum f32 9000 groups=50' rules="${few/no_l1/default};tallies&items=2:wrong"
    GSUM_EMU_RULES="$rules" exits 0 "${tuner[@]}" "$keyed"
    has "$(field config)" family=tallies
    same "$(outcomes 'tallies.*items=2,')" wrong
    GSUM_EMU_RULES="$rules;tallies:time=50;partitions:time=50" exits 0 "${tuner[@]}" --force "$keyed"
    has "$(field config)" family=segment
}

groups_that_fit_do_not_share_a_winner_with_those_that_do_not() {
    GSUM_EMU_RULES="$few" exits 0 "${tuner[@]}" 'sum f64 4000 groups=1300'
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 'sum f64 4000 groups=1200'
    has "$(<out)" family=tallies
}

each_result_of_stats_is_checked_under_a_mask() {
    local problem='stats f32 9000 segments=50 of=min,argmax,var where'
    GSUM_EMU_RULES=items=2:wrong exits 0 "${tuner[@]}" "$problem"
    same "$(field status)" tuned
    same "$(outcomes items=2,)" wrong
}

only_the_exact_results_of_stats_must_have_the_same_bits() {
    GSUM_EMU_RULES=$few exits 0 "${tuner[@]}" 'stats f64 4000 segments=50 of=sum,var exact'
    same "$(field status)" tuned
    [[ $(outcomes family=) != *wrong* ]]
}

a_survey_gives_segments_a_selector() {
    GSUM_EMU_RULES='segment_rows&!block=256:time=20' exits 0 "${tuner[@]}" --region 'wide segments, large'
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 'sum f32 900x16 axes=0 segments=30'
    has "$(<out)" "nearest"
    has "$(<out)" family=segment_rows,block=256
}

a_survey_gives_runs_a_selector() {
    GSUM_EMU_RULES='run_starts&!block=64:time=20' exits 0 "${tuner[@]}" --region 'runs, large'
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 'runs i32 5000'
    has "$(<out)" nearest
    has "$(<out)" family=run_starts,block=64
}

no_selector_is_asked_about_a_grouping() {
    exits 0 "$BUILD/bin/gsum-db" explain --sm 90 'group i64 2^20 groups=1000'
    has "$(<out)" "there is no selector for 'groupings'"
    lacks '^region' out
}

a_header_cannot_have_segments_but_their_kernels_can_be_precompiled() {
    exits 2 "$BUILD/bin/gsum-gen" --header "$problem"
    has "$(<err)" 'cannot have segments'
    printf '%s\n' "$problem" 'runs i32 9000' >workload
    exits 0 "$BUILD/bin/gsum-gen" --precompile --sm 90 -o cache --workload workload
    [[ -n $(find cache -type f) ]]
}

run_checks a_winner_is_checked_stored_and_explained \
    the_plain_kernel_that_others_are_compared_with_is_checked_by_the_host \
    the_methods_for_keys_are_raced_and_checked each_result_of_stats_is_checked_under_a_mask \
    only_the_exact_results_of_stats_must_have_the_same_bits \
    groups_that_fit_do_not_share_a_winner_with_those_that_do_not \
    runs_are_tuned_and_a_config_that_lists_none_is_wrong a_survey_gives_segments_a_selector \
    a_survey_gives_runs_a_selector no_selector_is_asked_about_a_grouping \
    a_header_cannot_have_segments_but_their_kernels_can_be_precompiled
