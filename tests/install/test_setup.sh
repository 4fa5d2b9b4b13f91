#!/usr/bin/env bash
# Set-up, against stand-ins for apt-get, pip, the driver and NVRTC. tests/run: host
# shellcheck source=../support/checks.sh
source "$GSUM_SOURCE/tests/support/checks.sh"

for tool in make cc dpkg-deb; do
    command -v $tool >/dev/null || { echo "it needs $tool" && exit 77; }
done
unset MAKEFLAGS IGNORE_SYSTEM GSUM_NVRTC
export HERE=$PWD

# library FILE CODE
library() {
    mkdir -p "${1%/*}"
    cc -shared -fPIC -x c - -o "$1" <<<"$2"
}

# fake_nvrtc MAJOR ARCHS
fake_nvrtc() {
    local wheel=wheels/nvrtc$1/nvidia/cuda_nvrtc
    library "$wheel/lib/libnvrtc.so.$1" "static int archs[] = {$2};
        int nvrtcVersion(int *major, int *minor) { *major = $1; return *minor = 0; }
        int nvrtcGetNumSupportedArchs(int *n) { *n = sizeof archs / 4; return 0; }
        int nvrtcGetSupportedArchs(int *out) { __builtin_memcpy(out, archs, sizeof archs); return 0; }"
    mkdir "$wheel/include"
    touch "$wheel/lib/libnvrtc-builtins.so.$1.0" "$wheel/include/nvrtc.h"
}

# fake_driver VERSION SM
fake_driver() {
    library driver/libcuda.so.1 "int cuInit(int flags) { return 0; }
        int cuDriverGetVersion(int *v) { *v = $1; return 0; }
        int cuDeviceGetCount(int *n) { *n = 1; return 0; }
        int cuDeviceGet(int *d, int i) { return *d = 0; }
        int cuDeviceGetAttribute(int *v, int a, int d) { *v = a == 75 ? $2 / 10 : $2 % 10; return 0; }"
}

# fake_debs SQLITE_VERSION
fake_debs() {
    mkdir -p deb/{DEBIAN,usr/include/lua5.4,usr/lib}
    printf 'Package: all\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n' \
        >deb/DEBIAN/control
    printf '#define LUA_VERSION_NUM 504\n#define luaL_newstate()\n' |
        tee deb/usr/include/lua5.4/lua.h >deb/usr/include/lua5.4/lauxlib.h
    ar rc deb/usr/lib/liblua5.4.a
    printf '#define SQLITE_VERSION_NUMBER %d\n#define sqlite3_initialize()\n' "$1" \
        >deb/usr/include/sqlite3.h
    ar rc deb/usr/lib/libsqlite3.a
    chmod 755 deb/DEBIAN
    dpkg-deb -Znone --build deb all.deb
}

fake_packages() {
    fake_debs 3037000
    mkdir -p wheels/runtime/nvidia/cuda_runtime/include
    echo '#define CUDA_VERSION 12090' |
        tee wheels/runtime/nvidia/cuda_runtime/include/{cuda,cudaTypedefs}.h
    fake_nvrtc 12 50,90
    fake_nvrtc 13 90,110
}

# This apt-get has no lists until it is given a folder for them, as on a fresh machine.
fake_package_managers() {
    mkdir bin
    cat >bin/apt-get <<'END'
#!/bin/sh
echo "apt-get $*" >>"$HERE/calls"
[ -z "$OFFLINE" ] || exit 100
case $* in
*Lists=*update) ;;
*Lists=*download*) cp "$HERE/all.deb" . ;;
*) exit 100 ;;
esac
END
    cat >bin/python3 <<'END'
#!/bin/sh
[ "$3" = install ] || exit 0
echo "pip $*" >>"$HERE/calls"
[ -z "$OFFLINE" ] || exit 1
case $* in
*runtime-cu12) cp -r "$HERE"/wheels/runtime/* "$5" ;;
*nvrtc-cu12) cp -r "$HERE"/wheels/nvrtc12/* "$5" ;;
*nvrtc==13*) cp -r "$HERE"/wheels/nvrtc13/* "$5" ;;
esac
END
    chmod +x bin/*
}

make_here() {
    PATH=$HERE/bin:$PATH LD_LIBRARY_PATH=$HERE/driver \
        make -C "$GSUM_SOURCE" BUILD="$HERE/build" DEPS="$HERE/deps" IGNORE_SYSTEM=1 "$@"
}

set_up() {
    make_here "$HERE/build/config.mk"
}

# start_afresh DRIVER_VERSION SM
start_afresh() {
    rm -rf build deps calls
    fake_driver "$@"
}

offline_one_message_lists_all_that_is_missing() {
    start_afresh 13000 90
    OFFLINE=1 make_here test 2>message && return 1
    [[ $(grep -c 'could neither find nor fetch' message) == 1 ]]
    [[ $(grep -cE '^  (Lua 5.4|SQLite|cmocka|CUDA headers|NVRTC)' message) == 5 ]]
    [[ ! -e build/config.mk && -z $(ls -A deps) ]]
}

make_clean_fetches_nothing() {
    start_afresh 13000 90
    make_here clean
    [[ ! -e calls && ! -e deps && ! -e build ]]
}

a_machine_without_apt_lists_gets_everything() {
    start_afresh 13000 90
    set_up
    grep -Fx "LUA_ARCHIVE ?= $HERE/deps/lua/lib/liblua5.4.a" build/config.mk
    grep -F "$HERE/deps/sqlite/lib/libsqlite3.a" build/config.mk
    ls -L build/lib/gsum/{libnvrtc.so.12,libnvrtc-builtins.so.12.0}
    ls -L deps/cuda/include/{cuda,nvrtc}.h
}

what_was_fetched_serves_offline_after_make_clean() {
    make_here clean
    OFFLINE=1 set_up
}

what_was_deleted_is_fetched_again() {
    rm -r deps/lua
    set_up
    ls deps/lua/lib/liblua5.4.a
}

a_gpu_too_new_for_nvrtc_12_gets_13() {
    start_afresh 13000 110
    set_up
    [[ $(cd build/lib/gsum && echo libnvrtc.so.*) == libnvrtc.so.13 ]]
}

an_nvrtc_newer_than_the_driver_is_never_chosen() {
    start_afresh 12080 110
    set_up
    [[ $(cd build/lib/gsum && echo libnvrtc.so.*) == libnvrtc.so.12 ]]
}

a_gpu_that_no_nvrtc_lists_gets_the_newest() {
    start_afresh 13000 130
    set_up
    [[ $(cd build/lib/gsum && echo libnvrtc.so.*) == libnvrtc.so.13 ]]
}

an_sqlite_that_is_too_old_is_named() {
    start_afresh 13000 90
    fake_debs 3036000
    set_up 2>message && return 1
    grep '^  SQLite 3.37' message
}

fake_packages >/dev/null
fake_package_managers
check offline_one_message_lists_all_that_is_missing
check make_clean_fetches_nothing
check a_machine_without_apt_lists_gets_everything
check what_was_fetched_serves_offline_after_make_clean
check what_was_deleted_is_fetched_again
check a_gpu_too_new_for_nvrtc_12_gets_13
check an_nvrtc_newer_than_the_driver_is_never_chosen
check a_gpu_that_no_nvrtc_lists_gets_the_newest
check an_sqlite_that_is_too_old_is_named
