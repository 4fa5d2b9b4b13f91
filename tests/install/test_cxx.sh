#!/usr/bin/env bash
# gsum.hpp as it is installed, and the manual's C examples in a .cu file.
# shellcheck source=installing.sh
source "$GSUM_SOURCE/tests/install/installing.sh"

read -ra cxx <<<"${CXX:-c++}"
export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
linked=(-I"$prefix/include" -L"$prefix/lib" -lgsum -L"$BUILD/emulator" -lcuda)

the_example_runs_with_no_runtime() {
    install_here
    "${cxx[@]}" -std=c++17 -Wall -Wextra -Wpedantic -Werror -isystem "$cuda_include" \
        examples/typed.cpp "${linked[@]}" -o example
    ./example >output
    diff output <(printf '%s\n' 'sum 4501500, greatest 3000' 'means 500.5 1500.5 2500.5')
}

# compiles INPUT RESULT
compiles() {
    printf '#include <gsum.hpp>\nvoid f(%s *x, %s *sum) { gsum::sum(x, 1, sum); }\n' "$@" >call.cpp
    "${cxx[@]}" -std=c++17 -fsyntax-only -I"$prefix/include" call.cpp 2>err
}

a_wrong_type_does_not_compile() {
    compiles int 'long long'
    compiles 'const float' float
    local pair
    for pair in int:int unsigned:long double:float; do
        compiles "${pair%:*}" "${pair#*:}" && return 1
        grep -q 'result must point at' err
    done
    compiles 'long double' 'long double' && return 1
    grep -q 'no such type' err
}

# The header needs them while it is compiled, so it cannot ask the library.
its_result_types_are_the_librarys() {
    cat >types.cpp <<'END'
#include <gsum.hpp>
extern "C" {
#include "runtime/problem/catalog.h"
}

int main()
{
    for (int op = 0; catalog_op(gsum_op(op)); op++)
        for (int type = GSUM_BOOL; catalog_type(gsum_type(type)); type++) {
            gsum_type value = catalog_read_as(gsum_type(type));
            bool refused = catalog_op_has(gsum_op(op), OP_CUTS) || type == GSUM_NO_INPUT ||
                           (catalog_op_has(gsum_op(op), OP_NO_COMPLEX) && value >= GSUM_C64);
            if (!refused && gsum::result_type(gsum_op(op), gsum_type(type)) !=
                                catalog_default_result(gsum_op(op), value))
                return 1 + op;
        }
}
END
    "${CC:-cc}" -I"$prefix/include" -I"$GSUM_SOURCE" -c "$GSUM_SOURCE/runtime/problem/catalog.c"
    "${cxx[@]}" -std=c++17 -I"$prefix/include" -I"$GSUM_SOURCE" types.cpp catalog.o -pthread -o types
    ./types
}

calls_plans_and_cubs_signatures_are_right() {
    [[ $nvcc ]] || skip "it needs nvcc"
    "$nvcc" -std=c++17 -Wno-deprecated-gpu-targets -I"$GSUM_SOURCE" \
        "$GSUM_SOURCE/tests/install/typed.cu" "${linked[@]}" -o typed
    ./typed
}

a_host_file_may_use_cubs_signatures_on_its_threads_stream() {
    [[ $nvcc ]] || skip "it needs the toolkit's headers"
    cat >host.cpp <<'END'
#include <cuda_runtime.h>
#include <gsum.hpp>

gsum_status gsum_reduce(const gsum_problem *, const void *, void *, const gsum_extras *, gsum_stream stream)
{
    return stream == cudaStreamPerThread ? GSUM_OK : GSUM_ERROR_INVALID;
}

int main()
{
    size_t bytes = 1;
    int x = 0;
    return gsum::DeviceReduce::Max(&x, bytes, &x, &x, 1);
}
END
    "${cxx[@]}" -std=c++17 -DCUDA_API_PER_THREAD_DEFAULT_STREAM -I"$prefix/include" \
        -isystem "$cuda_include" host.cpp -o host
    ./host
}

# Each example becomes a function, among the names that the manual takes for granted.
the_manuals_examples_compile_as_c_and_as_cuda() {
    cat >manual.c <<'END'
#include <gsum.h>
#include <stdio.h>
extern void *x, *a, *b, *out, *result, *row_means, *first_piece, *second_piece, *sum, *sums;
extern void *keys, *offsets, *indices, *mask, *least, *spread, *buffers[];
extern char *states;
extern int n, rows, columns, pitch, groups, lengths[];
extern gsum_stream stream;
extern gsum_problem p;
END
    awk '/^```c$/ { print "void example_" NR "(void) {\n#line " FNR + 1 " \"" FILENAME "\""; inside = 1; next }
         inside && /^```$/ { print "}"; inside = 0 } inside' "$GSUM_SOURCE"/{README,docs/*}.md >>manual.c
    grep -q gsum_reduce manual.c
    "${CC:-cc}" -std=c11 -I"$prefix/include" -c manual.c
    [[ $nvcc ]] || skip "it needs nvcc"
    "$nvcc" -std=c++17 -Wno-deprecated-gpu-targets -I"$prefix/include" -x cu -c manual.c
}

check the_example_runs_with_no_runtime
check a_wrong_type_does_not_compile
check its_result_types_are_the_librarys
check calls_plans_and_cubs_signatures_are_right
check a_host_file_may_use_cubs_signatures_on_its_threads_stream
check the_manuals_examples_compile_as_c_and_as_cuda
