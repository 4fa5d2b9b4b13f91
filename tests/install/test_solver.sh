#!/usr/bin/env bash
# Builds the CUDA C++ example with CMake against an installed gsum. tests/run: host
# shellcheck source=installing.sh
source "$GSUM_SOURCE/tests/install/installing.sh"

the_solver_builds_with_cmake() {
    command -v cmake >/dev/null || skip "it needs CMake"
    [[ -x $nvcc ]] || skip "it needs nvcc"
    install_here
    cmake -S examples/solver -B built -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CUDA_COMPILER="$nvcc"
    cmake --build built
    ldd built/solver | grep -F "$prefix/lib/libgsum.so.0"
}

# The error shrinks slowest far from the ends, where the residual is 2 in the first sweep and
# halves in each one after. It first falls below 1e-10 in sweep 36, as 2^-34.
the_solver_converges_inside_a_graph() {
    "$BUILD/tests/find-gpu" || skip "it needs a GPU"
    local solver=built/solver
    [[ -x $solver ]] || solver=$BUILD/examples/solver
    [[ -x $solver ]] || skip "it needs nvcc"
    $solver | grep -x '36 sweeps, residual 5.8e-11, mean of x 1.000000'
}

check the_solver_builds_with_cmake
check the_solver_converges_inside_a_graph
