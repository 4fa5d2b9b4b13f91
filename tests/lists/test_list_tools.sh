#!/usr/bin/env bash
# The tools on the text form of a list.
# tests/run: emulator
# shellcheck disable=SC2317 # the checks are called by name
. "$GSUM_SOURCE/tests/tuner/support.sh"

a_pin_serves_lists_of_any_length_and_nothing_else() {
    exits 0 "$BUILD/bin/gsum-db" pin --device 0 'norm f32 3 list=each' --set block=64
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 'norm f32 5000 list=each'
    has "$(<out)" family=list,block=64
    for other in 'norm f32 3 list=all' 'norm f32 3'; do
        exits 0 "$BUILD/bin/gsum-db" explain --device 0 "$other"
        lacks pinned out
    done
}

the_tuner_skips_a_list_and_says_why() {
    exits 0 "$BUILD/bin/gsum-tune" --quick --json 'sum f32 9 list=all'
    same "$(field status)" skipped
    has "$(<err)" 'no sizes'
}

a_header_cannot_be_of_a_list_but_its_kernel_can_be_precompiled() {
    exits 2 "$BUILD/bin/gsum-gen" --header 'sum f32 9 list=each'
    has "$(<err)" 'of a list'
    exits 0 "$BUILD/bin/gsum-gen" --precompile --sm 90 -o cache 'sum f32 9 list=each'
    [[ -n $(find cache -type f) ]]
}

run_checks a_pin_serves_lists_of_any_length_and_nothing_else the_tuner_skips_a_list_and_says_why \
    a_header_cannot_be_of_a_list_but_its_kernel_can_be_precompiled
