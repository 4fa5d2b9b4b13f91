# Fetches packages into $DEPS, without root. Sourced by tools/setup/run, which owns $work and $log.
# shellcheck shell=bash disable=SC2154

# Lists and cache of our own, for a machine whose lists are absent or stale.
private_apt() {
    mkdir -p "$work/apt/lists/partial"
    apt-get -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt" \
        -o Debug::NoLocking=1 -o Acquire::Languages=none -o Acquire::Retries=1 "$@"
}

download_debs() {
    if [[ ! -d $work/apt ]]; then
        apt-get -o Acquire::Retries=1 download "$@" && return
        # An update fails if any one source or hook does, so only the download can tell.
        private_apt update || true
    fi
    private_apt download "$@"
}

# unpack_debs FOLDER PACKAGE...
unpack_debs() {
    local folder=$1 deb
    shift
    (cd "$folder" && download_debs "$@") || return
    for deb in "$folder"/*.deb; do
        dpkg -x "$deb" "$folder" && rm "$deb" || return
    done
}

# unpack_wheels FOLDER PACKAGE...  With --target, pip leaves the system's Python alone.
unpack_wheels() {
    local folder=$1 pip=(python3 -m pip)
    shift
    "${pip[@]}" --version || pip=("$(command -v pip3 || echo pip)")
    PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 "${pip[@]}" install --target "$folder" --no-deps \
        --only-binary :all: --no-compile --retries 1 "$@"
}

# fetch NAME debs|wheels PACKAGE...
# Leaves the packages' headers in $DEPS/NAME/include and their libraries in $DEPS/NAME/lib. The
# folder appears whole or not at all, and is never fetched twice.
fetch() {
    local name=$1 kind=$2 stage=$staging/$1
    shift 2
    [[ ! -d $DEPS/$name ]] || return 0
    [[ ! -d $stage ]] || return 1 # it has just failed
    echo "  FETCH $*"
    mkdir -p "$stage"/{unpacked,flat/include,flat/lib} &&
        "unpack_$kind" "$stage/unpacked" "$@" >>"$log" 2>&1 || return
    find "$stage/unpacked" -path '*/share' -prune -o -path '*/include/*/*/*' -prune \
        -o -name '*.h' -exec mv -t "$stage/flat/include" {} + \
        -o \( -name '*.so*' -o -name '*.a' \) ! -name '*.alt.*' -exec mv -t "$stage/flat/lib" {} +
    mv -T "$stage/flat" "$DEPS/$name" || [[ -d $DEPS/$name ]] # another build may have been first
}
