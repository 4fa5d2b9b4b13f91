#!/usr/bin/env bash
# gsum-gen --header's command line, and what nvcc makes of its output.
# tests/run: host
# shellcheck source=../support/checks.sh
. "$GSUM_SOURCE/tests/support/checks.sh"

gen=$BUILD/bin/gsum-gen
nvcc=$(sed -n 's/^NVCC ?= //p' "$BUILD/config.mk")

emulated() {
    "$GSUM_SOURCE/tests/emulate" "$@"
}

strict_nvcc() {
    [[ -x $nvcc ]] || skip "it needs nvcc"
    "$nvcc" -std=c++17 -Wno-deprecated-gpu-targets -Werror all-warnings \
        -Xcompiler -Wall,-Wextra,-Werror "$@"
}

the_config_is_the_tuned_one_unless_set_changes_it() {
    export GSUM_DB=$PWD/mine.db
    emulated "$BUILD/bin/gsum-tune" --device 0 --quick 'sum i16 64' >tuning 2>&1
    # An emulated GPU lends its tunings to no real one.
    "$BUILD/bin/gsum-db" export | sed 's/emulated GPU/Real GPU/' >real.json
    "$BUILD/bin/gsum-db" import real.json --db real.db
    GSUM_DB=$PWD/real.db exits 0 "$gen" --header 'sum i16 64' --sm 90
    grep -E '^// From: .*winner for .* on Real GPU, from the user database' out
    grep -F 'with 3 multiprocessors' out

    emulated "$BUILD/bin/gsum-db" pin 'sum i16 64' --set block=64,items=16
    exits 0 emulated "$gen" --header 'sum i16 64' --device 0
    grep -E '^// From: +pinned' out
    grep -E '^// Config: .*block=64,items=16,' out
    exits 0 emulated "$gen" --header 'sum i16 64' --device 0 --set block=512
    grep -E '^// From: +pinned.*--set' out
    grep -E '^// Config: .*block=512,items=16,' out
}

a_file_holds_what_would_be_printed() {
    exits 0 "$gen" --header 'sum f32 2^24' -o sums.cuh
    [[ ! -s out ]]
    "$gen" --header 'sum f32 2^24' | cmp - sums.cuh
    grep -x 'namespace gsum_sum_f32 {' sums.cuh
    command -v python3 >/dev/null || skip "it needs python3"
    "$gen" --header 'sum f32 2^24' --json |
        python3 -c 'import json, sys; print(json.load(sys.stdin)["source"], end="")' | cmp - sums.cuh
}

only_a_header_from_gsum_gen_is_replaced() {
    local file
    echo 'int main() {}' >main.cu
    "$BUILD/bin/gsum-db" pin 'sum f32 8' --gpu H100 --db tunings.db
    for file in main.cu tunings.db; do
        cp $file before
        exits 1 "$gen" --header 'sum f32 8' -o $file
        grep -F "$file is not a header from gsum-gen" err
        cmp $file before
    done
    : >own.cuh
    exits 0 "$gen" --header 'sum f32 8' -o own.cuh
    exits 0 "$gen" --header 'max f32 8' -o own.cuh
    grep -x 'namespace gsum_max_f32 {' own.cuh
}

compile_call() {
    printf '#include "h.cuh"\n__global__ void k(float *x) { *x = h::%s; }\n' "$1" >k.cu
    nvcc -std=c++17 -arch=sm_90 -cubin k.cu
}

# A plain sum in place of what the problem says would be a wrong answer.
a_default_that_would_not_follow_the_problem_does_not_compile() {
    command -v nvcc >/dev/null || skip "it needs nvcc"
    "$gen" --header 'norm f32 8' --name h -o h.cuh
    exits 1 compile_call 'thread_reduce(x, 8, 0.f)'
    grep -q 'pass a combine' err
    exits 0 compile_call 'thread_reduce(x, 8, 0.f, h::Cast<float>(), h::Add())'
}

refuses() {
    local cause=$1
    shift
    exits 2 "$gen" -o kept "$@"
    grep -qF -- "$cause" err
    [[ $(cat kept) == old ]]
}

bad_arguments_are_named_and_leave_the_file_alone() {
    echo old >kept
    refuses --header 'sum f32 8'
    refuses identifier --header 'sum f32 8' --name 'my sums'
    refuses identifier --header 'sum f32 8' --name 2d
    refuses block --header 'sum f32 8' --set block=100
    refuses 'no results' --header 'sum f32 0x8 axes=1'
    refuses exact --header 'sum f32 8 exact'
    refuses partial --header 'sum f32 8 partial'
    refuses --compile --header 'sum f32 8' --compile 90
    refuses --device --header 'sum f32 8' --sm 90 --device 0
    exits 1 emulated "$gen" --header 'sum f32 8' --device 7
    exits 1 "$gen" --header 'sum f32 8' -o /dev/full
    exits 1 "$gen" --header 'sum f32 8' -o no/such/folder
    grep -F no/such/folder err
}

headers_of_every_family_share_a_file_without_warnings() {
    local n=0 problem
    for problem in 'logsumexp f16 64x5000 axes=1' 'meanvar f64 4000x400 axes=0' 'dot c64 2^20' \
        'sum u8 2^20x3 axes=0' 'minmax bf16 2^20x3 axes=1' 'any bool 64x8x300 axes=0,2' \
        'prod i64 100x100 strides=400,2' 'sum none 1e9 map_type=f64 parameters=f16 map="p0 / (i + 1)"'; do
        "$gen" --header "$problem" --name "h$((++n))" --set cache=ahead -o "h$n.cuh"
        echo "#include \"h$n.cuh\""
    done >many.cu
    strict_nvcc -c many.cu
}

one_header_is_in_two_files_of_a_program() {
    "$gen" --header 'custom f32 2^24 code="__device__ float identity() { return 1; }
        __device__ float combine(float a, float b) { return a * b; }"' --name mine -o mine.cuh
    cat >first.cu <<'END'
#include "mine.cuh"
#include "mine.cuh"
__global__ void kernel(float *x) { mine::grid_reduce<100>(x, 1000, x, 1.0f); }
cudaError_t second();
int main() { return mine::launch(nullptr, 1, nullptr, nullptr) != second(); }
END
    printf '#include "mine.cuh"\ncudaError_t second() { return mine::launch(0, -1, 0, 0); }\n' >second.cu
    strict_nvcc -arch=sm_90 -rdc=true first.cu second.cu -o program
    ./program
}

different_headers_of_one_name_are_an_error() {
    [[ -x $nvcc ]] || skip "it needs nvcc"
    "$gen" --header 'sum f32 2^24' >clash.cu
    "$gen" --header 'sum f32 100x100 axes=0' >>clash.cu
    if strict_nvcc -c clash.cu 2>err; then return 1; fi
    grep -q 'already been' err
}

# 0.2126 / 2 + 0.7152 / 4 + 0.0722 / 8
the_pixels_example_gives_the_mean_luminance_both_ways() {
    "$BUILD/tests/find-gpu" || skip "it needs a GPU"
    [[ -x $BUILD/examples/pixels ]] || skip "it needs nvcc"
    exits 0 "$BUILD/examples/pixels"
    [[ $(grep -c ' 0\.2941$' out) == 2 ]]
}

check the_config_is_the_tuned_one_unless_set_changes_it
check a_file_holds_what_would_be_printed
check only_a_header_from_gsum_gen_is_replaced
check a_default_that_would_not_follow_the_problem_does_not_compile
check bad_arguments_are_named_and_leave_the_file_alone
check headers_of_every_family_share_a_file_without_warnings
check one_header_is_in_two_files_of_a_program
check different_headers_of_one_name_are_an_error
check the_pixels_example_gives_the_mean_luminance_both_ways
