#!/usr/bin/env bash
# Installs gsum, and builds and runs the C examples against it, outside the checkout.
# shellcheck source=installing.sh
source "$GSUM_SOURCE/tests/install/installing.sh"

staged=$PWD/stage/opt/gsum

destdir_holds_the_files_and_is_named_in_none() {
    project_make install DESTDIR="$PWD/stage" PREFIX=/opt/gsum
    ls "$staged"/{bin/gsum-{db,gen,tune},include/gsum.h,lib/libgsum.so{,.0,".$version"}}
    grep -x prefix=/opt/gsum "$staged/lib/pkgconfig/gsum.pc"
    ! grep -rlF "$PWD/stage" stage
}

luas_licence_notice_is_installed_whole() {
    local notice=$staged/share/doc/gsum/LICENSE-Lua.txt
    head -n 1 "$notice" | grep '^Copyright .* Lua.org'
    tail -n 1 "$notice" | grep 'DEALINGS IN THE SOFTWARE.$'
}

uninstall_removes_its_own_files_and_no_others() {
    local others=("$staged"/{bin/other,lib/gsum/other,share/gsum/tunings.db})
    mkdir -p "${others[@]%/*}"
    touch "${others[@]}"
    project_make uninstall DESTDIR="$PWD/stage" PREFIX=/opt/gsum
    diff <(find "$staged" ! -type d | sort) <(printf '%s\n' "${others[@]}")
}

uninstall_says_when_a_prefix_holds_no_gsum() {
    project_make uninstall PREFIX="$staged" | grep -F "no gsum in $staged"
    project_make uninstall PREFIX="$PWD/absent" | grep -F "no gsum in $PWD/absent"
}

another_libdir_is_refused_and_nothing_is_installed() {
    if project_make install PREFIX="$PWD/refused" LIBDIR=lib64 2>complaint; then false; fi
    grep 'LIBDIR=lib64 is not supported' complaint
    [[ ! -e refused ]]
}

installed_files_load_nothing_from_the_checkout() {
    install_here
    ldd "$prefix"/bin/* "$prefix/lib/libgsum.so" >loaded
    find "$prefix" -type l -exec realpath {} + >>loaded
    ! grep -F -e "$GSUM_SOURCE/" -e "$BUILD/" -e 'not found' loaded | grep -vF "$PWD/"
}

installed_tools_run() {
    "$prefix/bin/gsum-tune" --version | grep -F "$version"
    "$prefix/bin/gsum-db" show
    "$prefix/bin/gsum-gen" 'sum f32 2^24' | grep __global__
}

# Builds examples/NAME.c as the manual says to, and runs it.
example() {
    local name=$1
    shift
    command -v pkg-config >/dev/null || skip "it needs pkg-config"
    [[ -f $cuda_include/cuda.h ]] || skip "it needs CUDA's headers"
    local flags
    # shellcheck disable=SC2162 # pkg-config escapes spaces with backslashes
    read -a flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs gsum)
    "${CC:-cc}" "examples/$name.c" -I"$cuda_include" "${flags[@]}" -Wl,-rpath,"$prefix/lib" \
        -L"$BUILD/emulator" -lcuda -o "$name"
    "./$name" "$@" >output
}

the_sum_example_adds_up_and_reports_its_speed() {
    example sum 7000
    grep '^sum  *21000 ' output # 1000 times 0 + 1 + ... + 6
    grep -E 'GB/s, [0-9.]+% of the theoretical' output
}

the_sum_example_fits_a_small_gpu_by_default() {
    GSUM_EMU_MEMORY_MIB=1 example sum
    grep '^speed' output
}

# Runs the commands in an example's opening comment, up to the one that starts it.
build_as_commented() {
    command -v pkg-config >/dev/null || skip "it needs pkg-config"
    [[ -x $nvcc ]] || skip "it needs a CUDA toolkit"
    local private=$PWD/private folder=examples/${1%/*}
    [[ $private != *' '* ]] || skip "it needs a folder with no space in its name"
    project_make install PREFIX="$private"
    sed -nE '/a\.out/q; s,^( \*|//)     ,,p' "examples/$1" >commands
    (cd "$folder" && PREFIX=$private CUDA_HOME=${nvcc%/bin/*} PATH=${nvcc%/*}:$PATH sh -e) <commands
    LD_LIBRARY_PATH='' ldd "$folder/a.out" | grep -F "$private/lib/libgsum.so"
}

the_mpi_examples_comment_builds_it_in_a_private_prefix() {
    command -v mpicc >/dev/null || skip "it needs MPI"
    build_as_commented mpi/mpi_sum.c
}

the_nccl_examples_comment_builds_it_in_a_private_prefix() {
    local nccl=${NCCL_HOME:-/usr}
    [[ -f $nccl/include/nccl.h ]] || skip "it needs NCCL, in /usr or NCCL_HOME"
    [[ $nccl == /usr || -e $nccl/lib/libnccl.so ]] || skip "it needs $nccl/lib/libnccl.so"
    [[ $nccl == /usr ]] || export CPATH=$nccl/include LIBRARY_PATH=$nccl/lib
    build_as_commented nccl/nccl_sum.c
}

the_pixels_examples_comment_builds_it_in_a_private_prefix() {
    build_as_commented pixels/pixels.cu
}

the_ising_example_gives_the_mean_spin() {
    example ising
    grep -x 'magnetisation per spin: 0.625' output # the mean of 1/2 and 3/4
}

the_means_example_gives_row_and_column_means() {
    example means
    diff output - <<<$'row means: 5.5 6.5 7.5\ncolumn means: 2 5 8 11'
}

the_cells_example_gives_each_cells_mass() {
    example cells
    diff output - <<<$'cell 2: 6\ncell 3: 0.5\ncell 7: 8\ncell 9: 30'
}

the_group_by_example_gives_each_sensors_statistics() {
    example group_by
    diff output - <<'END'
sensor 0: 2 readings, mean 12, variance 4
sensor 1: 1 readings, mean 5, variance 0
sensor 2: 3 readings, mean 3, variance 4.67
END
}

cmake_finds_a_moved_tree_and_refuses_a_later_version() {
    command -v cmake >/dev/null || skip "it needs CMake"
    mv "$prefix" moved
    mkdir client
    cat >client/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(client C)
find_package(gsum 99 QUIET)
if(gsum_FOUND)
  message(FATAL_ERROR "found gsum 99")
endif()
find_package(gsum 0.1 REQUIRED)
add_executable(client main.c)
target_link_libraries(client gsum::gsum)
END
    printf '#include <%s.h>\n' gsum stdio >client/main.c
    echo 'int main(void) { puts(gsum_version()); }' >>client/main.c
    cmake -S client -B client/build -DCMAKE_PREFIX_PATH="$PWD/moved"
    cmake --build client/build
    [[ $(client/build/client) == "$version" ]]
}

check destdir_holds_the_files_and_is_named_in_none
check luas_licence_notice_is_installed_whole
check uninstall_removes_its_own_files_and_no_others
check uninstall_says_when_a_prefix_holds_no_gsum
check another_libdir_is_refused_and_nothing_is_installed
check installed_files_load_nothing_from_the_checkout
check installed_tools_run
check the_sum_example_adds_up_and_reports_its_speed
check the_sum_example_fits_a_small_gpu_by_default
check the_mpi_examples_comment_builds_it_in_a_private_prefix
check the_nccl_examples_comment_builds_it_in_a_private_prefix
check the_pixels_examples_comment_builds_it_in_a_private_prefix
check the_ising_example_gives_the_mean_spin
check the_means_example_gives_row_and_column_means
check the_cells_example_gives_each_cells_mass
check the_group_by_example_gives_each_sensors_statistics
check cmake_finds_a_moved_tree_and_refuses_a_later_version
