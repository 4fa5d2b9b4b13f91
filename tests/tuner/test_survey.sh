#!/usr/bin/env bash
# gsum-tune's surveys, against the emulator's scripted clock and planted faults. A kernel there takes
# 2 µs, plus its bytes at 51.2 GB/s. A faster machine times more problems, which changes no verdict.
# tests/run: emulator
# shellcheck disable=SC2317 # the checks are called by name
. "$GSUM_SOURCE/tests/tuner/support.sh"

tuner=("$BUILD/bin/gsum-tune" --quick --json --max-memory 64KiB)

# What would have run has blocks of 1024 threads, as no candidate has.
export GSUM_SITE_DB=$PWD/site.db
"$GSUM_SOURCE/tests/tuner/selector" "$GSUM_SITE_DB" "${usual/block=128/block=1024}"

survey() { exits 0 "${tuner[@]}" --region 'whole, large' "$@"; }
exported() { "$BUILD/bin/gsum-db" export; }
pool() { exported | grep '"rank"'; }

# runs RUNG SETTING: what another program gets. It checks its own sum.
runs() {
    "$BUILD/examples/sum" 5000 >used
    has "$(<used)" "rung    $1"
    has "$(<used)" ",$2,"
}

# Each timing is of floats or doubles, and takes the scripted time.
timings_are_as_scripted() {
    exported | awk -F '[:,]' '
        /"outcome"/ { factor[$2] = /items=2,/ ? 0.5 : 1 }
        /"timings"/ { split($4, words, /[ "^]/); bytes = (words[3] == "f32" ? 4 : 8) * (words[5] ? 2 ^ words[5] : words[4]) }
        /"registers"/ {
            miss = $4 / (factor[$2] * (2 + bytes / 51200)) - 1
            if (miss * miss > 0.0004 || bytes > 65536 || $6 != 32 || $8 + 0 != 2048) { print "# " bytes " bytes: " $0; bad = 1 }
            losers += factor[$2] == 1
        }
        END { exit bad || losers < 10 }'
}

another_program_uses_the_selector_and_the_losers_times_are_kept() {
    runs same-sm block=1024
    GSUM_EMU_RULES='items=2:time=0.5' survey
    same "$(field status) $(field cut_short) $(field kernels) $(field slowdown)" 'tuned false 1 1'
    runs nearest items=2
    timings_are_as_scripted
}

the_gain_is_over_what_would_have_run_and_a_region_is_surveyed_again_only_by_force() {
    export GSUM_EMU_RULES='items=2:time=0.5;block=1024:time=3'
    survey
    printf '%.2f' "$(field gain)" | grep -qx 6.00
    survey
    same "$(field status) $(exported | grep -c '"region"')" 'skipped 1'
    survey --force
    same "$(field status) $(field gain)" 'tuned 1'
}

a_selector_that_loses_to_what_would_have_run_is_not_used() {
    GSUM_EMU_RULES='block=1024:time=0.5' survey
    has "$(field note)" 'it is not used'
    runs same-sm block=1024
}

a_wrong_or_crashing_candidate_never_enters_the_pool() {
    local rules='items=2:wrong;items=2:time=0.4;vector=4:fault;vector=4:time=0.4'
    GSUM_EMU_RULES="$rules;block=512:time=0.5" survey
    has "$(outcomes items=2,)" wrong
    has "$(outcomes vector=4,)" crashed
    pool | lacks 'items=2,|vector=4,'
    runs nearest block=512
}

# The pool is picked on sums, and meets variances only afterwards.
a_candidate_that_is_wrong_for_one_operator_leaves_the_pool() {
    GSUM_EMU_RULES='items=2:time=0.5;var of f64&items=2:wrong' survey
    has "$(outcomes items=2,)" wrong
    exported | lacks '"rank".*items=2,'
    runs same-sm block=1024
}

# A quick survey keeps the pool in use, which here has only the faulty kernel.
a_selector_whose_only_kernel_is_wrong_is_replaced() {
    GSUM_EMU_RULES='items=2:time=0.5' survey
    runs nearest items=2
    export GSUM_EMU_RULES='items=2:wrong'
    survey --force
    same "$(field status)" tuned
    lacks ' 0\.000x' err
    runs nearest step=shuffle
    lacks items=2, used
}

a_region_fails_if_nothing_can_replace_a_wrong_kernel() {
    GSUM_EMU_RULES='items=2:time=0.5' survey
    GSUM_EMU_RULES='family=whole:wrong' exits 1 "${tuner[@]}" --region 'whole, large' --force
    same "$(field status)" failed
    has "$(field note)" 'a kernel in use is faulty'
}

# The budget is for ten regions, so the first has little of it, however slowly the run starts.
a_survey_that_a_budget_cut_short_says_so_and_is_not_taken_for_done() {
    "${tuner[@]}" --budget 49s >out 2>err &
    await grep -qs '^\[1/20\]' err
    kill -INT $!
    wait $! || true
    has "$(grep -F '[1/20] whole, small' err)" 'the budget cut it short'
    same "$(field cut_short | cut -d ';' -f 1)" true
    has "$(exported | grep '"effort"')" '"effort":"quick, cut short"'
    exits 0 "${tuner[@]}" --region 'whole, small'
    same "$(field status) $(field cut_short)" 'tuned false'
}

regions_are_picked_by_a_part_of_their_names() {
    exits 0 "${tuner[@]}" --budget 1ms --region 'ROWS, small'
    same "$(field problem)" 'rows, small elements;nested rows, small elements'
    exits 2 "${tuner[@]}" --region diagonal
    has "$(<err)" "no region has 'diagonal'"
    exits 2 "${tuner[@]}" --region rows 'sum f32 8'
    has "$(<err)" 'takes no problem'
}

a_quick_survey_skips_segments_and_keys_unless_it_is_forced() {
    exits 0 "${tuner[@]}" --budget 1ms
    same "$(field problem | tr ';' '\n' | sort -u | wc -l)" 20
    same "$(grep -F 'too slow for --quick' out | grep -cE 'segments|keys|runs')" 10
    same "$(grep -c 'too slow for --quick' out)" 10
    exits 0 "${tuner[@]}" --budget 1ms --force
    lacks 'too slow for --quick' out
}

run_checks another_program_uses_the_selector_and_the_losers_times_are_kept \
    the_gain_is_over_what_would_have_run_and_a_region_is_surveyed_again_only_by_force \
    a_selector_that_loses_to_what_would_have_run_is_not_used \
    a_wrong_or_crashing_candidate_never_enters_the_pool \
    a_candidate_that_is_wrong_for_one_operator_leaves_the_pool \
    a_selector_whose_only_kernel_is_wrong_is_replaced \
    a_region_fails_if_nothing_can_replace_a_wrong_kernel \
    a_survey_that_a_budget_cut_short_says_so_and_is_not_taken_for_done \
    regions_are_picked_by_a_part_of_their_names \
    a_quick_survey_skips_segments_and_keys_unless_it_is_forced
