#!/usr/bin/env bash
# gsum-tune, against the emulator's scripted clock and planted faults. A kernel there takes 2 µs,
# plus its bytes at 51.2 GB/s. Most checks tune one problem, so that they share its kernels.
# tests/run: emulator, slow
# shellcheck disable=SC2317 # the checks are called by name, at the end
set -u
. "$GSUM_SOURCE/tests/tuner/support.sh"

export GSUM_SITE_DB=$PWD/site.db
"$GSUM_SOURCE/tests/tuner/selector" "$GSUM_SITE_DB" "$usual"

problem='sum f32 2^10'
program=$BUILD/bin/gsum-tune

# The memory limit shortens the read that finds the ceiling. A search climbs from the fastest of its
# starts, which the added rule keeps in the usual family.
tune() {
    GSUM_EMU_RULES="${GSUM_EMU_RULES-};family=strided:time=4" \
        "$program" --quick --json --max-memory 64KiB "$@" >out 2>err
}
recheck() { "$program" --check --json --max-memory 64KiB "$@" >out 2>err; }

# fails STATUS MESSAGE ARGUMENT...
fails() {
    local status=0
    tune "${@:3}" || status=$?
    has "$(<err)" "$2" && same "$status" "$1"
}

children_of() { grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d / -f 3; }

helpers_are_gone() {
    for process in $helpers; do
        ! grep -qs '^State:.[^Z]' "/proc/$process/status" || return 1
    done
}

# Starts a run that tunes one problem, and then hangs in the next. Sets $parent and $helpers.
start_stuck_run() {
    GSUM_EMU_RULES='max of f32:hang' "$program" --quick --json --timeout 1h \
        "$problem" 'max f32 2^10' >out 2>err &
    parent=$!
    await grep -qs '^\[1/2\]' err
    local worker
    worker=$(children_of "$parent")
    [[ -n $worker ]]
    helpers="$worker $(children_of "$worker")"
}

check_the_scripted_winner_wins_and_another_process_gets_it() {
    GSUM_EMU_RULES='cache=l2:time=0.5;items=2&!cache=l2:time=0.8' tune "$problem"
    has "$(field config)" cache=l2
    same "$(field between_us) $(field gain)" '1.04 2'
    has "$(<err)" 'Read ceiling: '
    local explained
    explained=$("$BUILD/bin/gsum-db" explain --device 0 --json "$problem")
    has "$explained" "\"config\": \"$(field config)\""
    has "$explained" '"rung": "tuned"'
}

check_the_gain_is_over_what_would_have_run_and_not_over_the_default() {
    GSUM_EMU_RULES='block=128:time=3;block=256&cache=l2:time=0.5' tune "$problem"
    same "$(field between_us) $(field gain)" '1.04 6'
    has "$(<err)" '6.000x what would have run'
}

check_the_usual_search_climbs_through_several_parameters() {
    # Blocks of other sizes are slow, which keeps them out of the slow part of the race.
    GSUM_EMU_RULES='cache=l2:time=0.8;items=2:time=0.9;!block=128:time=50' \
        "$program" --json "$problem" >out 2>err
    has "$(field config)" ,items=2,
    has "$(field config)" ,cache=l2,
}

check_time_to_spare_finds_a_gain_that_needs_two_changes() {
    # From the usual config, items=2 alone is slower, and so is block=64 alone.
    local rules='items=2&block=64:time=0.5;items=2&block=128:time=1.01;items=4&block=64:time=1.02'
    rules+=';!block=128&!block=64:time=50;!items=4&!items=2:time=50'
    GSUM_EMU_RULES="$rules;!unroll=1:time=50;!vector=16:time=50" \
        "$program" --json --budget 1h --max-memory 64KiB "$problem" >out 2>err
    has "$(field config)" ,block=64,items=2,
}

check_a_pin_that_overrides_the_winner_is_pointed_out() {
    "$BUILD/bin/gsum-db" pin "$problem" --device 0 >/dev/null
    tune "$problem"
    has "$(<err)" 'a pin overrides this winner'
}

# Whether some finalist, which a quick search times 11 times, seemed faster than the winner.
luck_favoured_a_loser() {
    stored | sed -n 's/.*"between_us":\([^,]*\),.*"samples":11.*/\1/p' |
        awk -v winner="$(field between_us)" '$1 < 0.98 * winner { seen = 1 } END { exit !seen }'
}

check_noise_does_not_beat_what_would_have_run() {
    for seed in {1..12}; do
        rm -f "$GSUM_DB"
        GSUM_EMU_SEED=$seed GSUM_EMU_NOISE=0.2 tune "$problem"
        same "$(field gain)" 1
        ! luck_favoured_a_loser || return 0
    done
    return 1
}

check_disturbed_timings_get_a_warning() {
    GSUM_EMU_NOISE=0.5 GSUM_EMU_RULES='sum:time=10' tune "$problem"
    has "$(<err)" 'another process or throttling'
    same "$(field disturbed)" true
}

check_times_that_vary_by_a_tick_or_two_get_no_warning() {
    for seed in {1..12} none; do
        [[ $seed != none ]]
        GSUM_EMU_SEED=$seed GSUM_EMU_NOISE=0.3 GSUM_EMU_RULES='sum:time=2' tune --force "$problem"
        # It takes 4 µs, so these vary by over 5%, and by under 0.4 µs.
        awk -v spread="$(field spread)" 'BEGIN { exit spread > 0.05 && spread < 0.1 }' || break
    done
    same "$(field disturbed)" false
}

check_a_gpu_that_is_slow_throughout_gets_a_warning() {
    "$program" --budget 1ms "$problem" >out 2>err
    same "$(grep -c throttling err)" 0
    GSUM_EMU_RULES='sum:time=2' "$program" --budget 1ms "$problem" >out 2>err
    has "$(<err)" 'of 64 GB/s: another process or throttling'
}

check_a_ceiling_above_the_theoretical_bandwidth_is_neither_reported_nor_stored() {
    # The ceiling's 64 KiB are read at 20 GB/s, and the problem's 4 KiB at 2 GB/s.
    tune --bandwidth 25 "$problem"
    has "$(<err)" 'Read ceiling: 20 GB/s measured'
    "$BUILD/bin/gsum-db" export | grep -E '"ceiling_gbs": ?(19|20)'
    rm "$GSUM_DB"
    tune --bandwidth 15 "$problem"
    has "$(<err)" 'Read ceiling: 2 GB/s measured'
    same "$(field ceiling_gbs)" "$(field gbs)"
    has "$(stored)" '"outcome":"timed"'
    same "$("$BUILD/bin/gsum-db" export | grep -cE '"ceiling_gbs": ?[0-9]')" 0
}

check_wrong_idle_and_impossibly_fast_variants_never_win() {
    local rules='cache=l2:wrong;cache=l2:time=0.2;items=8:skip;items=8:time=0.2'
    GSUM_EMU_RULES="$rules;items=2:time=0.01;step=tree:time=0.5" tune "$problem"
    has "$(field config)" step=tree
    same "$(outcomes cache=l2) $(outcomes items=8) $(outcomes items=2)" 'wrong wrong failed'
    GSUM_EMU_RULES='items=2:time=0.01' tune --force "$problem"
    has "$(<err)" 'is impossible at 64 GB/s'
}

check_a_variant_that_is_wrong_only_at_a_ragged_size_never_wins() {
    # 2049 elements need a second block of 128 threads, and the sizes just below do not.
    local variant='block=128&finish=last'
    GSUM_EMU_RULES="$variant:time=0.5;$variant&@grid=1:wrong" tune 'sum f32 2049'
    same "$(outcomes 'block=128.*finish=last') $(field gain)" 'wrong 1'
    has "$(<err)" 'for sum f32 2046'
}

check_variants_that_fault_or_hang_are_recorded_and_the_search_goes_on() {
    GSUM_EMU_RULES='cache=l2:fault;step=tree:hang;vector=8:time=0.5' tune --timeout 2s "$problem"
    has "$(field config)" vector=8
    same "$(outcomes cache=l2) $(outcomes step=tree)" 'crashed crashed'
    same "$(grep ' crashed: ' err | sort | uniq -d)" ''
}

check_a_fault_before_the_search_is_named_and_the_ceilings_loses_only_the_ceiling() {
    GSUM_EMU_RULES='sum of f32:fault' fails 1 'fault in the read that empties L2 (family=' "$problem"
    # Only the ceiling's read has three blocks, of 32 KiB each.
    GSUM_EMU_RULES='block=256&items=8&@grid=3:fault' tune --max-memory 96KiB "$problem"
    has "$(<err)" 'fault in the read that finds the ceiling (family='
    same "$(field status)" tuned
}

check_a_starved_search_races_todays_config_and_is_not_taken_for_done() {
    export GSUM_EMU_RULES='cache=l2:time=0.5' GSUM_SITE_DB=$PWD/site.db
    cp ../site.db "$GSUM_SITE_DB"
    tune --db "$GSUM_SITE_DB" "$problem"
    # The others take their shares of the budget, and then fail at once.
    { echo "$problem" && seq -f 'sum f32 2^40 map="x + %g"' 4000; } >list
    tune --workload list --budget 30s --max-memory 5000GiB || true
    has "$(grep -F '[1/' err)" 'the budget cut it short'
    has "$("$BUILD/bin/gsum-db" show --device 0 --source user)" cache=l2
    tune --budget 1h "$problem"
    same "$(field status) $(field note)" 'tuned null'
    tune "$problem"
    same "$(field status)" skipped
}

check_a_winner_whose_family_has_gone_is_tuned_again() {
    tune "$problem"
    "$BUILD/bin/gsum-db" export | sed 's/family=whole/family=gone/g' >gone.json
    "$BUILD/bin/gsum-db" import gone.json --db gone.db
    tune --db gone.db "$problem"
    same "$(field status)" tuned
}

check_an_error_in_a_users_family_spares_the_built_in_ones() {
    cp -r "$GSUM_SOURCE/examples/templates" mine
    chmod -R go-w mine
    sed -i 's/problem.count/problem.cuont/' mine/families/plain.lua
    GSUM_EMU_RULES="$(two_configs)" GSUM_TEMPLATES=mine tune "$problem" 'xor u8 2^12'
    same "$(field status) $(grep -c 'plain.lua:14: ' err)" 'tuned;tuned 2'
}

check_gsum_exact_applies_to_named_problems_and_not_to_stored_ones() {
    GSUM_EXACT=1 tune --budget 1ms "$problem" 'max f32 2^10'
    same "$(field problem)" "$problem exact;max f32 2^10"
    tune "$problem"
    GSUM_EXACT=1 recheck
    same "$(field problem) $(field status)" "$problem steady"
}

# Rules that refuse to compile all but the usual config and its cache=l2 twin, which seems the faster and
# reads wrong bits. They suit whole arrays of 4 KiB, and spare the tuner's own sums.
two_configs() {
    local ours='family=whole&!sum of f32' setting
    for setting in block=128 items=4 unroll=1 vector=16 step=shuffle finish=one; do
        printf '%s&!%s:reject;' "$ours" "$setting"
    done
    echo "family=strided&!block=32:reject;$ours&!cache=default&!cache=l2:reject;cache=l2:wrong;cache=l2:time=0.5"
}

# The families' defaults join the race too. The rules refuse to compile those, so they count as failed.
twins_were_caught() {
    local twin='block=128,items=4,unroll=1,vector=16,(method=bounds,)?cache=l2,step=shuffle,finish=one'
    same "$(outcomes "$twin") $(outcomes cache=l2 | grep -vx failed)" 'wrong wrong'
}

# Tunes problems under those rules: the usual config must pass, and each twin must be caught.
usual_configs_pass_and_twins_fail() {
    GSUM_EMU_RULES=$(two_configs) tune "$@"
    same "$(field status | tr ';' '\n' | sort -u)" tuned
    twins_were_caught
}

check_each_kind_of_operator_is_checked() {
    usual_configs_pass_and_twins_fail 'argmax f32 2^10 strides=-1' 'minmax i32 2^10' 'dot c64 512' \
        'meanvar f16 2^11 ddof=1 skipnan' 'norm f64 512' 'logsumexp bf16 2^11' 'xor u8 2^12'
}

check_exact_problems_are_checked_with_and_without_a_map() {
    local rules
    rules="$(two_configs);method=split:reject;family=complete:reject"
    GSUM_EMU_RULES=$rules tune 'mean f32 2^10 exact' 'sumabs f32 2^10 exact map="x / 3"'
    same "$(field status)" 'tuned;tuned'
    twins_were_caught
    has "$(field class)" 'mean f32 exact whole'
    has "$(field config)" method=bounds
}

check_a_partial_is_tuned_as_the_whole_and_a_merge_is_passed_over() {
    printf '%s\n' "$problem partial" "$problem exact partial" 'sum f32 8 merge' 'custom f32 8 merge' >list
    tune --workload list
    same "$(field status)" 'tuned;skipped;skipped;skipped'
    has "$(field note)" 'exact partial state needs no tuning;a merge needs no tuning'
    has "$("$BUILD/bin/gsum-db" explain --device 0 --json "$problem partial")" '"rung": "tuned"'
    recheck --workload list
    same "$(field status)" 'steady;skipped;skipped;skipped'
}

check_code_from_a_file_is_checked_against_a_serial_run_and_is_not_stored() {
    cat >span.cu <<'END'
struct Span { float total, most; };
__device__ Span identity() { return {0, 0}; }
__device__ Span combine(Span a, Span b) { return {a.total + b.total, fmaxf(a.most, b.most)}; }
END
    local custom='custom f32 2^10 result=struct8 parameters=f32 map="{x / (p0 + 1), x}"'
    usual_configs_pass_and_twins_fail "$custom" --code span.cu
    same "$("$BUILD/bin/gsum-db" export | grep -cE 'Span|p0')" 0
    recheck
    has "$(field note)" 'holds no code'
    has "$(<err)" 'parameters=f32 code='
    recheck --code span.cu "$custom"
    same "$(field status)" steady
}

check_a_long_reduction_that_depends_on_order_is_refused() {
    local code='__device__ int identity() { return 0; }\n#define OP -\n'
    code+='__device__ int combine(int a, int b) { return a OP b; }'
    echo "custom i32 9000 code=\"$code\" # a mistake" >list
    fails 1 'associative' --workload list
}

check_check_tells_steady_drifted_and_wrong_winners_apart() {
    recheck && return 1
    has "$(<err)" 'has no winners'
    tune "$problem"
    "$BUILD/bin/gsum-db" export >before
    recheck
    same "$(field status) $(field drift_percent) $(field stale)" 'steady 0 false'
    GSUM_EMU_RULES='sum:time=1.2' recheck # which is 0.4 µs
    same "$(field status) $(field drift_percent)" 'steady 20'
    GSUM_EMU_DRIVER_VERSION=13010 GSUM_EMU_RULES='sum:time=1.5' recheck && return 1
    same "$(field status) $(field drift_percent) $(field stale)" 'drifted 50 true'
    GSUM_EMU_RULES='sum:wrong' recheck "$problem" 'sum f32 2^20' && return 1
    has "$(field note)" 'right results in a credible time;it has no winner'
    "$BUILD/bin/gsum-db" export | cmp - before
}

check_crashes_are_recorded_also_when_no_config_passes() {
    GSUM_EMU_RULES="$(two_configs);max of f32&cache=default&@grid=1:fault;max of f32:wrong" \
        fails 1 'gave right results' 'max f32 2^10'
    same "$(outcomes .)" crashed
}

check_a_problem_with_no_right_config_fails_and_stores_nothing() {
    GSUM_EMU_RULES='sum:wrong' fails 1 'gave right results' "$problem"
    same "$(field status) $(stored)" 'failed '
}

check_an_unwritable_database_stops_it_before_any_kernel_runs() {
    echo precious >file
    GSUM_EMU_LOG=calls fails 1 file --db file/tunings.db "$problem"
    GSUM_EMU_LOG=calls fails 1 file --db file "$problem"
    same "$(<file)" precious
    has "$(<calls)" cuInit
    same "$(grep -c Launch calls)" 0
}

check_the_pool_compiles_the_search_unless_the_cache_is_unusable() {
    (($(nproc) > 1)) || return 0
    GSUM_CACHE=$PWD/cache GSUM_LOG=1 tune "$problem"
    # The measuring process compiles only what empties L2, finds the ceiling, and stands between calls.
    (($(grep -c 'compiled a kernel' err) <= 3 && $(find cache -type f | wc -l) > 10))
    touch file
    GSUM_CACHE=$PWD/file/cache tune --force "$problem"
    same "$(field status)" tuned
    has "$(<err)" 'compiling on one core'
}

check_kill_9_keeps_finished_work_and_leaves_no_child() {
    start_stuck_run
    kill -KILL "$parent"
    await helpers_are_gone
    tune "$problem"
    same "$(field status)" skipped
    tune --force "$problem"
    same "$(field status)" tuned
}

check_an_interrupted_run_prints_what_it_has() {
    start_stuck_run
    kill -INT "$parent"
    local status=0
    wait "$parent" || status=$?
    same "$status $(field status)" '1 tuned;not reached'
    await helpers_are_gone
}

check_device_all_tunes_each_model_once() {
    export GSUM_EMU_DEVICES=3 GSUM_EMU_MULTIPROCESSORS=3,3,2
    tune --list
    same "$(field multiprocessors)" '3;3;2'
    tune --device all 'sum f32 0'
    same "$(field device) $(field note)" '0;2 it is empty;it is empty'
}

check_an_sm_50_with_2_gib_and_cuda_12_0_is_tuned() {
    export GSUM_EMU_SM=50 GSUM_EMU_MEMORY_MIB=2048
    export GSUM_EMU_DRIVER_VERSION=12000 GSUM_EMU_NVRTC_VERSION=12000
    tune "$problem"
    same "$(field status)" tuned
    has "$("$BUILD/bin/gsum-db" explain --sm 50 "$problem")" "$(field config)"
}

check_a_workload_may_be_typed_untidily() {
    printf '\xef\xbb\xbf# mine\r\n\r\n  SUM  float32 2**10 # first\r\nsum f32 1_025\nmax i8 4e3' >list
    tune --workload list --budget 1ms
    same "$(field problem)" 'sum f32 2^10;sum f32 1025;max i8 4000'
    has "$(field note)" "out;it shares an earlier problem's tuning;the"
    printf 'sum f32 8×3 axis=0\r\n' | iconv -f UTF-8 -t UTF-16 >list
    tune --workload list --budget 1ms
    has "$(field problem)" 'sum f32 8x3 '
}

check_a_bad_workload_names_its_file_and_line() {
    printf 'sum f32 8\n\nsum f33 8\n' >list
    fails 1 'list:3: ' --workload list
    has "$(<err)" f33
    printf 'sum f32 8\r\rsum f33 8\r' >list
    fails 1 'list:3: ' --workload list
    printf 's\0u\0m\0' >wide
    fails 1 'wide:1: this is not UTF-8' --workload wide
    truncate -s 65M huge
    fails 1 'huge is larger than the limit of 64 MiB' --workload huge
    fails 1 'larger than the limit of 64 MiB' --workload /dev/zero
    yes 'sum f32 8' | fails 1 'larger than the limit' --workload -
    yes 'sum f32 8' | head -n 100001 >list
    fails 1 'list:100001: this is past the limit of 100000 problems' --workload list
    fails 1 'standard input names no problem' --workload - <<<'# nothing'
    fails 1 'cannot read missing' --workload missing
    [[ ! -e $GSUM_DB ]]
}

check_bad_arguments_name_their_cause() {
    fails 2 "'sum f33 8'" 'sum f33 8'
    fails 2 'in quotes' sum f32 1000
    fails 2 'use --workload' w.txt
    fails 2 'unknown option --fast' --fast
    fails 2 'one of --quick and --exhaustive' --exhaustive
    fails 2 '--budget needs a time' --budget soon
    fails 2 '--max-memory needs a size' --max-memory -1G
    fails 2 '--device needs a whole number' --device first
    fails 2 'custom needs code' 'custom f32 8'
    fails 2 '--code needs a problem with a map' --code "$0" "$problem"
    fails 1 'cannot read missing' --code missing
    fails 2 '--check searches nothing' --check
    fails 1 'device 7' --device 7
    fails 1 'larger than --max-memory' --max-memory 1MiB 'sum f32 2^20'
    fails 1 'cuMemAlloc' --max-memory 5000GiB 'sum f32 2^40'
    GSUM_EMU_DEVICES=0 fails 1 GPU
}

failures=0
for claim in $(compgen -A function check_); do
    name=${claim#check_}
    # shellcheck disable=SC2053 # it is a pattern
    [[ $name == ${GSUM_TEST_ONLY:-*} ]] || continue
    mkdir "$name"
    (
        set -e
        cd "$name"
        export GSUM_DB=$PWD/user.db
        "$claim"
    ) >"$name.log" 2>&1
    # shellcheck disable=SC2181 # a subshell in a condition would ignore set -e
    if (($? == 0)); then
        echo "ok $name"
    else
        echo "not ok $name"
        cat "$name.log" "$name/err" | sed 's/^/# /'
        failures=$((failures + 1))
    fi
done
((failures == 0))
