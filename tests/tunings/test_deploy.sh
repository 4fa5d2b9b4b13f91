#!/usr/bin/env bash
# gsum-gen --precompile, and the caches as the nodes of a cluster meet them.
# tests/run: emulator
# shellcheck source=../support/checks.sh
. "$GSUM_SOURCE/tests/support/checks.sh"

gen=$BUILD/bin/gsum-gen
problem='sum f32 1000'

# The example checks its own sum.
program() { "$BUILD/examples/sum" 1000; }

# With no NVRTC, no home, and no user's database.
node() {
    env -u HOME -u XDG_CACHE_HOME -u XDG_DATA_HOME -u GSUM_CACHE -u GSUM_DB \
        GSUM_NVRTC=./absent.so GSUM_SITE_CACHE="$1" "$BUILD/examples/sum" 1000
}

precompile() { GSUM_EMU_DEVICES=0 "$gen" --precompile "$@"; }

# Runs the example, which must compile so many kernels.
compiles() {
    GSUM_LOG=1 exits 0 program
    [[ $(sed -n '/compiled a kernel/p' err | wc -l) == "$1" ]]
}

# covers FOLDER PROBLEM SM OPTION...: the folder has a kernel of the config that `gsum-db explain`
# names, and `holder` names its file. A cached kernel holds its source, whose second line is its config.
covers() {
    exits 0 "$BUILD/bin/gsum-db" explain --json "$2" "${@:4}"
    "$gen" "$2" --sm "$3" --set "$(grep -om1 'family=[^"]*' out)" | sed -n 2p >heading
    grep -q . heading
    grep -laFf heading "$1"/* >holder
}

# A kernel's file is named after its whole source, which also follows the problem's extents.
has_alphas_kernel() {
    rm -rf alone
    exits 0 precompile "$2" --sm 86 --gpu alpha -o alone
    covers alone "$2" 86 --gpu alpha
    [[ -e $1/$(basename "$(head -n 1 holder)") ]]
}

# The sample's selectors are for sm_86, which is nearer to the older GPUs than any shipped one.
import_sample() {
    sed "${1:-}" "$GSUM_SOURCE/tests/data/tunings-v3.json" |
        "$BUILD/bin/gsum-db" import - --db "$GSUM_SITE_DB" >/dev/null
}

the_example_names_a_driver_error_that_has_no_text() {
    GSUM_EMU_FAIL=cuInit:1:12345 exits 1 program
    grep -q 'the CUDA driver gave 12345: unknown' err
}

a_recorded_workload_runs_on_each_sm_with_no_nvrtc_and_no_writes() {
    GSUM_RECORD=problems exits 0 program
    exits 0 precompile --workload problems --sm 8.0,sm_90,90 -o site --json
    [[ $(grep -cE '"sm": (80|90), "kernels": ([1-9][0-9]*), "compiled": \2,' out) == 2 ]]
    covers site "$problem" 90 --gpu H100
    covers site "$problem" 90 --gpu H200
    chmod -R a-w site
    ls -l --full-time site >before
    GSUM_EMU_SM=80 exits 0 node site
    GSUM_EMU_SM=90 exits 0 node site
    exits 0 precompile --workload problems --sm 80,90 -o site --json
    [[ $(grep -c '"compiled": 0,' out) == 2 ]]
    ls -l --full-time site >after
    cmp before after
}

a_miss_with_no_nvrtc_is_explained_and_recorded() {
    exits 0 precompile "$problem" --sm 90 -o partial
    GSUM_EMU_SM=80 GSUM_RECORD=missed exits 1 node partial
    grep -q 'GSUM_SITE_CACHE: partial has no .*no NVRTC' err
    [[ $(<missed) == "$problem" ]]
}

a_mistyped_site_database_is_pointed_out() {
    GSUM_SITE_DB=sit.db exits 0 precompile "$problem" --sm 90 -o without
    grep -q 'GSUM_SITE_DB: sit.db: No such file' err
    GSUM_SITE_DB=sit.db GSUM_LOG=1 exits 0 node without
    grep -q 'GSUM_SITE_DB: sit.db: No such file' err
}

kernels_serve_later_drivers_but_not_earlier_ones() {
    GSUM_EMU_NVRTC_VERSION=12040 exits 0 precompile "$problem" --sm 90 -o from-12 --json
    grep -q '"oldest_driver": 12,' out
    GSUM_EMU_DRIVER_VERSION=12000 exits 0 node from-12
    GSUM_EMU_DRIVER_VERSION=13000 exits 0 node from-12
    exits 0 precompile "$problem" --sm 90 -o from-13
    GSUM_EMU_DRIVER_VERSION=12040 exits 1 node from-13
}

# Precompiles for any sm_86, and checks GPUs of three sizes, which must need so many configs.
covers_any_number_of_multiprocessors() {
    local rung=$1 rows=$2 configs=$3
    exits 0 precompile "$rows" --sm 86 -o "$rung"
    for count in 1 40 256; do
        GSUM_EMU_SM=86 GSUM_EMU_MULTIPROCESSORS=$count covers "$rung" "$rows" 86 --device 0
        grep -q "\"rung\": \"$rung\"" out
        cat heading >>"$rung.configs"
    done
    (($(sort -u "$rung.configs" | wc -l) == configs))
}

# Where no config of the selector suits, the default splits these rows only on a large GPU.
the_default_is_covered_for_any_number_of_multiprocessors() {
    export GSUM_SITE_DB=$PWD/unsuited.db
    import_sample s/family=rows/family=gone/
    covers_any_number_of_multiprocessors default 'sum f32 60x2^16 axes=1' 2
}

a_selectors_choice_is_covered_for_any_number_of_multiprocessors() {
    export GSUM_SITE_DB=$PWD/sample.db
    import_sample
    covers_any_number_of_multiprocessors same-sm 'sum f32 60x2^16 axes=1' 2
}

a_pool_covers_other_sizes_whether_selected_or_pinned() {
    export GSUM_SITE_DB=$PWD/pool.db
    local others=('sum f32 8x2^20 axes=1' 'sum f32 100001x517 axes=1' 'sum f32 3x1000001 axes=1'
        'sum f32 2^16x2^10 axes=1' 'sum f32 5000x66 axes=1' 'sum f32 700x9000 axes=1')
    import_sample
    exits 0 "$BUILD/bin/gsum-db" pin 'sum f32 700x9000 axes=1' --gpu alpha --db "$GSUM_SITE_DB" \
        --set cache=l2
    exits 0 precompile 'sum f32 4096x512 axes=1' --sm 86 --gpu alpha --pool -o pool
    for other in "${others[@]}"; do has_alphas_kernel pool "$other"; done
    exits 0 precompile 'sum f32 4096x512 axes=1' --sm 86 --gpu alpha -o plain
    [[ ! -e plain/$(basename "$(head -n 1 holder)") ]]
}

a_pool_covers_the_default_where_no_config_of_the_selector_suits() {
    export GSUM_SITE_DB=$PWD/none-suits.db
    import_sample /rank/s/family=whole/family=gone/
    exits 0 precompile 'max f32 8' --sm 86 --gpu alpha --pool -o defaults
    has_alphas_kernel defaults 'max f32 2^28'
    grep -q '"rung": "default"' out
}

pin() { "$BUILD/bin/gsum-db" pin "$problem" --device 0 "$@" >/dev/null; }

tuned_models_are_covered_with_and_without_the_users_database() {
    export GSUM_DB=$PWD/own.db GSUM_SITE_DB=$PWD/common.db
    GSUM_EMU_NAME=Alpha pin --db "$GSUM_SITE_DB" --set cache=l2
    GSUM_EMU_NAME=Alpha pin --set items=2
    exits 0 precompile "$problem" --sm 90 -o tuned
    grep -q 'emulated Alpha, .*and any other' out
    GSUM_EMU_NAME=Alpha exits 0 node tuned
    grep -q cache=l2 out
    GSUM_EMU_NAME=Alpha GSUM_SITE_DB=$GSUM_DB exits 0 node tuned
    grep -q items=2 out
    GSUM_EMU_NAME=Beta exits 0 node tuned
    echo damaged >unreadable.db
    exits 0 precompile "$problem" --sm 90 --gpu ALPHA -o alpha
    GSUM_EMU_NAME=Alpha GSUM_SITE_DB=unreadable.db exits 0 node alpha

    exits 0 precompile "$problem" --sm 90 --gpu ALPHA -o narrow
    GSUM_EMU_NAME=Alpha exits 0 node narrow
    GSUM_EMU_NAME=Gamma pin --db "$GSUM_SITE_DB" --set cache=streaming,block=32,items=16
    GSUM_EMU_NAME=Gamma exits 1 node narrow
}

a_kernel_that_the_driver_rejects_is_a_miss() {
    export GSUM_CACHE=rejected GSUM_SITE_CACHE=rejected-site
    exits 0 precompile "$problem" --sm 90 -o "$GSUM_SITE_CACHE"
    GSUM_EMU_FAIL=cuLibraryLoadData:1 exits 1 node "$GSUM_SITE_CACHE"
    grep -q 'the driver rejected' err
    GSUM_EMU_FAIL=cuLibraryLoadData:1 compiles 1
    GSUM_EMU_FAIL=cuLibraryLoadData:1 compiles 0
    GSUM_SITE_CACHE='' GSUM_EMU_FAIL=cuLibraryLoadData:1 compiles 1
    GSUM_SITE_CACHE='' GSUM_EMU_FAIL=cuLibraryGetKernel:1 compiles 1 # as a lazy driver does it
}

a_damaged_kernel_never_reaches_the_driver_and_is_mended() {
    exits 0 precompile "$problem" --sm 90 -o damaged
    for damage in 'truncate -s -1' 'truncate -s 0' 'shred -n 1 --exact' 'sed -i s/ELF/ELG/'; do
        $damage damaged/*
        rm -f calls
        GSUM_EMU_LOG=calls exits 1 node damaged
        grep -q cuInit calls
        lacks cuLibraryLoadData calls
        exits 0 precompile "$problem" --sm 90 -o damaged
    done
    exits 0 node damaged
}

nothing_is_loaded_from_where_everyone_may_write() {
    export GSUM_CACHE=open
    compiles 1
    exits 0 node open
    for opened in open open/*; do
        chmod o+w "$opened"
        exits 1 node open
        compiles 1
        chmod o-w "$opened"
    done
    chmod 1777 open
    exits 1 node open
    grep -q 'open is writable by everyone' err
    exits 1 precompile "$problem" --sm 90 -o open
    grep -q 'open is writable by everyone' err
}

sixteen_processes_share_one_cold_cache() {
    export GSUM_CACHE=cold/cache
    local started=()
    for _ in {1..16}; do
        program >/dev/null &
        started+=($!)
    done
    for process in "${started[@]}"; do wait "$process"; done
    [[ $(find cold -type f | wc -l) == 1 ]]
    compiles 0
}

a_problem_that_does_not_compile_is_named_and_the_rest_are_stored() {
    GSUM_EMU_RULES='max of f32:reject' exits 1 precompile 'max f32 9' "$problem" --sm 90 -o most
    grep -qF "'max f32 9' for sm_90" err
    exits 0 node most
}

refuses() {
    exits "$1" "$gen" "${@:3}"
    grep -qF -- "$2" err
    [[ ! -e never ]]
}

mistakes_are_named_and_write_nothing() {
    printf 'sum f32 8\nsum f33 8\n' >typo
    refuses 1 typo:2 --precompile --workload typo --sm 90 -o never
    refuses 1 absent --precompile --workload absent --sm 90 -o never
    refuses 1 sm_990 --precompile "$problem" --sm 990 -o never
    refuses 1 typo --precompile "$problem" --sm 90 -o typo/below
    GSUM_SITE_DB=typo refuses 1 typo --precompile "$problem" --sm 90 -o never
    refuses 2 --workload --precompile --sm 90 -o never
    refuses 2 --sm --precompile "$problem" -o never
    refuses 2 '-o DIR' --precompile "$problem" --sm 90
    refuses 2 hopper --precompile "$problem" --sm 80,hopper -o never
    refuses 2 Z100 --precompile "$problem" --sm 90 --gpu Z100 -o never
    refuses 2 --set --precompile "$problem" --sm 90 --set block=64 -o never
    refuses 2 --precompile "$problem" --sm 80,90
    refuses 2 --pool "$problem" --pool
}

check the_example_names_a_driver_error_that_has_no_text
check a_recorded_workload_runs_on_each_sm_with_no_nvrtc_and_no_writes
check a_miss_with_no_nvrtc_is_explained_and_recorded
check a_mistyped_site_database_is_pointed_out
check kernels_serve_later_drivers_but_not_earlier_ones
check the_default_is_covered_for_any_number_of_multiprocessors
check a_selectors_choice_is_covered_for_any_number_of_multiprocessors
check a_pool_covers_other_sizes_whether_selected_or_pinned
check a_pool_covers_the_default_where_no_config_of_the_selector_suits
check tuned_models_are_covered_with_and_without_the_users_database
check a_kernel_that_the_driver_rejects_is_a_miss
check a_damaged_kernel_never_reaches_the_driver_and_is_mended
check nothing_is_loaded_from_where_everyone_may_write
check sixteen_processes_share_one_cold_cache
check a_problem_that_does_not_compile_is_named_and_the_rest_are_stored
check mistakes_are_named_and_write_nothing
