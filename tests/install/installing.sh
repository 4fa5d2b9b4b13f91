# What the suites that install gsum share. Sourcing it copies the examples here.
# shellcheck shell=bash disable=SC2034
# shellcheck source=../support/checks.sh
source "$GSUM_SOURCE/tests/support/checks.sh"

# make, told that the build is up to date: other suites are using it.
project_make() {
    command -v make >/dev/null || skip "it needs make"
    MAKEFLAGS='' make -C "$GSUM_SOURCE" -o all -o "$BUILD/config.mk" BUILD="$BUILD" DESTDIR= "$@"
}

install_here() {
    project_make install PREFIX="$prefix"
}

setting() {
    sed -n "s/^$1 ?= //p" "$BUILD/config.mk"
}

prefix="$PWD/my prefix"
version=$(grep -m1 'define GSUM_VERSION' "$GSUM_SOURCE/include/gsum.h" | cut -d'"' -f2)
cuda_include=$(cd "$GSUM_SOURCE" && realpath -m "$(setting CUDA_INCLUDE)")
nvcc=$(setting NVCC)
cp -r "$GSUM_SOURCE/examples" .
