#!/bin/bash
# The axis benchmark's verdicts, on made-up runs whose figures can be worked out by hand.
set -u
command -v python3 >/dev/null || exit 77
root=$(cd "$(dirname "$0")/../.." && pwd)
status=0

axes() {
    python3 -B "$root/tools/bench/axes" "$@"
}

# claim NAME PATTERN ARGUMENT...: the program prints a line that matches, once spaces are squeezed.
claim() {
    if axes "${@:3}" 2>&1 | tr -s ' ' | grep -qF -- "$2"; then
        echo "ok $1"
    else
        echo "not ok $1"
        status=1
    fi
}

machine() {
    echo '{"gpu": "made up", "bytes_per_second": 1e12, "cub": [3, 2, 0]}'
}

# row PROBLEM INPUT_BYTES RESULT_BYTES RUNG GSUM_TIME [NAME=TIME]...
row() {
    local each outcomes="\"gsum\": {\"status\": \"timed\", \"microseconds\": $5, \"rung\": \"$4\"}"
    for each in "${@:6}"; do
        outcomes+=", \"${each%=*}\": {\"status\": \"timed\", \"microseconds\": ${each#*=}}"
    done
    echo "{\"problem\": \"$1\", \"compared\": true, \"input_bytes\": $2, \"result_bytes\": $3," \
        "\"outcomes\": {$outcomes}}"
}

slow=({compile,cupy,gemv,cub,cub-fixed,naive}"=9000")
{
    machine
    row tied 64 4 tuned 1.1 pytorch=1.0 "${slow[@]}"
    row reads 900000000 0 tuned 1000 pytorch=2000 "${slow[@]}"
    row writes 300000000 100000000 tuned 500 pytorch=2000 "${slow[@]}" copy=450
} >all.jsonl
claim speed_is_against_the_fastest_peer 'mean | 2.000 | >= 1.10 | yes |' report all.jsonl
claim a_small_difference_is_a_tie 'worst | 1.000 | >= 0.97 | yes |' report all.jsonl
claim large_rows_are_judged_by_bandwidth '| 90.000 | >= 88.00 | yes | 1 | reads' report all.jsonl
claim writing_rows_are_judged_by_a_copy '| 90.000 | >= 95.00 | no | 1 | writes' report all.jsonl

{ machine && row fast 64 4 tuned 1 "${slow[@]}"; } >few.jsonl
claim a_target_needs_every_peer 'no (without pytorch)' report few.jsonl

{
    machine
    row sum 64 4 tuned 100
    row custom 64 4 tuned 103 | sed 's/^{/{"like": "sum", /'
    row argmax 64 4 tuned 10 pytorch=24 "${slow[@]}" | sed 's/^{/{"speed_target": 2.5, /'
} >own.jsonl
claim a_row_can_have_its_own_speed_target '| 2.400 | >= 2.50 | no | 1 | argmax' report own.jsonl
claim a_row_can_be_held_to_another '| 1.030 | <= 1.02 | no | 1 | custom' report own.jsonl

for rung in nearest tuned; do
    machine >$rung.jsonl
    for i in {1..59}; do row "shape $i" 64 4 $rung 10; done >>$rung.jsonl
done
row odd 64 4 nearest 14 >>nearest.jsonl
row odd 64 4 tuned 10 >>tuned.jsonl
claim one_slow_shape_misses_the_bound '| 1.400 | <= 1.30 | no | 60 | odd' \
    compare nearest.jsonl tuned.jsonl
claim an_untuned_second_run_proves_nothing 'no (rows missing)' compare nearest.jsonl nearest.jsonl
head -41 tuned.jsonl >some.jsonl
claim forty_tuned_rows_are_enough '| 1.000 | <= 1.05 | yes | 40 |' compare nearest.jsonl some.jsonl
claim a_bound_of_its_own_takes_any_rung '| 1.000 | <= 1.12 | yes | 60 |' \
    compare nearest.jsonl nearest.jsonl --within 1.12

# The floor of these rows is 2.4 + 7.6 microseconds.
{
    machine
    for i in {1..199}; do row "shape $i" 7000000 220000 tuned 11 pytorch=20; done
    row odd 7000000 220000 tuned 18 pytorch=9
} | sed '2,$s/^{/{"random": true, /' >random.jsonl
claim random_rows_are_judged_by_the_floor '| 1.103 | <= 1.15 | yes | 200 |' report random.jsonl
claim one_row_far_from_the_floor_misses '| 1.800 | <= 1.70 | no | 200 | odd' report random.jsonl
claim a_row_slower_than_pytorch_is_named 'slower than PyTorch | 0.500 | >= 1.00 | no | 1 | odd' \
    report random.jsonl

echo '[1]' >other.jsonl
claim a_foreign_file_is_named 'other.jsonl is not the output of a run' report other.jsonl
claim a_seed_gives_the_same_shapes "$(axes shapes --seed 7 | sed -n 200p | grep . || echo none)" \
    shapes --seed 7
exit $status
