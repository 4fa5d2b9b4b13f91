#!/usr/bin/env bash
# GSUM_TEMPLATES: the example of docs/families.md, and folders with mistakes in them.
# tests/run: emulator
# shellcheck source=../support/checks.sh
. "$GSUM_SOURCE/tests/support/checks.sh"

gen=$BUILD/bin/gsum-gen
problem='sum f32 1000'
example=$GSUM_SOURCE/examples/templates
rules=mine/families/plain.lua
kernel=mine/families/plain.cu.in
export GSUM_TEMPLATES=mine

# The example checks its own sum.
program() { "$BUILD/examples/sum" 1000; }
generate() { "$gen" "$problem" --set family=plain; }

# A fresh copy of the example, with a sed script applied to one file.
copy() {
    rm -rf mine "$GSUM_DB"
    cp -r "$example" mine
    chmod -R go-w mine
    (($# == 0)) || sed -i "$2" "$1"
}

the_manual_shows_the_example_as_it_is() {
    for file in "$example"/families/*; do
        [[ $(<"$GSUM_SOURCE/docs/families.md") == *"$(<"$file")"* ]]
    done
}

the_example_is_tuned_then_selected_and_without_it_the_ladder_goes_on() {
    copy
    exits 0 program
    lacks family=plain out
    cp $kernel mine/families/broken.cu.in
    echo 'return {{' >mine/families/broken.lua
    GSUM_EMU_RULES='family=plain&block=128&cache=default&step=shuffle:time=0.1' \
        exits 0 "$BUILD/bin/gsum-tune" --quick --max-memory 64KiB "$problem"
    grep -q 'broken.lua:2: ' err
    exits 0 program
    grep -q family=plain out
    grep -q tuned out

    cp $rules mine/families/broken.lua
    exits 0 "$BUILD/bin/gsum-db" show --device 0
    grep -q current out

    exits 0 "$gen" --precompile "$problem" --sm 90 -o site
    GSUM_TEMPLATES=$example GSUM_SITE_CACHE=site GSUM_CACHE=none GSUM_NVRTC=./absent.so \
        exits 0 program
    grep -q family=plain out

    GSUM_TEMPLATES='' exits 0 program
    grep -q '^config *family=whole' out
    echo '@ if' >>$kernel
    exits 0 program
    grep -q '^config *family=whole' out
}

a_family_changes_no_other_kernel() {
    copy
    GSUM_TEMPLATES='' "$gen" "$problem" >without
    "$gen" "$problem" | cmp - without
}

digests() {
    "$BUILD/bin/gsum-db" explain --device 0 "$problem" | sed -n 's/^templates *//p' | tr , '\n'
}

adding_or_editing_a_family_changes_only_its_own_digest() {
    GSUM_TEMPLATES='' digests >built_in
    grep -q '^whole=' built_in
    copy
    digests >added
    grep -v '^plain=' added | cmp - built_in
    copy $rules 's/^-- One result/-- A result/'
    digests | cmp - added
    for edit in "$rules s/128/64/" "$kernel s/Chain/::Chain/"; do
        copy "${edit% *}" "${edit#* }"
        digests >edited
        grep -v '^plain=' edited | cmp - built_in
        lacks "$(grep '^plain=' added)" edited
    done
}

a_family_serves_only_the_kinds_that_it_names() {
    copy $rules '3s/$/ kinds = { "segments" },/'
    exits 2 generate
    grep -q 'family=plain does not serve this problem' err
    copy $rules '3s/$/ kinds = { "segments", "dense" },/'
    exits 0 generate
}

a_rule_that_changes_its_problem_spoils_no_answer() {
    copy $rules 's|fit = function(problem)|& problem.count = problem.count // 2|'
    grep -q 'count // 2' $rules
    exits 0 program
}

files_are_read_as_any_editor_saves_them() {
    copy
    generate >clean
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' $rules $kernel
    truncate -s -2 $rules $kernel
    touch mine/families/{._plain.lua,plain.lua~,README}
    exits 0 generate
    cmp out clean
    [[ ! -s err ]]
}

# The tools must give this message, and a reduction must work in silence.
is_left_out() {
    exits 0 "$gen" "$problem"
    grep -qE -- "$1" err
    exits 0 program
    [[ ! -s err ]]
}

a_broken_family_is_reported_and_fails_no_reduction() {
    copy $rules '3s/=/= =/'
    is_left_out "$rules:3: "
    exits 0 "$BUILD/bin/gsum-db" explain --device 0 "$problem"
    grep -q "$rules:3: " err
    GSUM_LOG=1 exits 0 program
    grep -q "$rules:3: " err

    copy $rules '6s/problem.layout/problem.lay.out/'
    is_left_out "$rules:6: "
    copy $rules '1s/.*/io.open("x")/'
    is_left_out "$rules:1: .*'io'"
    copy $rules '1s/.*/error({})/'
    is_left_out "$rules: it failed"
    copy $rules 's/tiling =/tilling =/'
    is_left_out "$rules: tiling must be a function"
    copy $rules '3s/"block"/"block", "colour"/'
    is_left_out "$rules: there is no parameter colour"
    copy $rules '3s/"block"/"items"/'
    is_left_out "$rules: parameters must include block"
    copy $rules d
    is_left_out "$rules: it must return a table"
    copy $kernel '5s/.*/@ if then/'
    is_left_out "$kernel:5: "
}

a_broken_folder_is_reported_and_fails_no_reduction() {
    GSUM_TEMPLATES=absent is_left_out 'absent: No such file'
    for file in $rules $kernel; do
        copy && rm "$file"
        is_left_out "$file: No such file"
    done
    copy && rm mine/families/*
    is_left_out 'mine/families holds no'
    for opened in mine mine/families $kernel; do
        copy && chmod o+w "$opened"
        is_left_out "$opened is writable by everyone"
    done
    copy && truncate -s 2M $rules
    is_left_out "$rules is larger than 1 MiB"
    copy $rules 's/a/a\x00/'
    is_left_out "$rules is not UTF-8"
}

a_bad_name_spoils_no_other_family() {
    copy
    for name in whole My-own; do
        cp $rules "mine/families/$name.lua"
        cp $kernel "mine/families/$name.cu.in"
    done
    exits 0 generate
    grep -q 'whole.lua: a built-in family has this name' err
    grep -q 'My-own.lua: a name is' err
}

# A mistake that shows only where the family is used.
fails_when_used() {
    exits 1 generate
    grep -qE -- "$1" err
    exits 0 program
}

later_mistakes_name_the_users_file() {
    copy $rules 's/block = 128/block = 256 \/ 2/'
    fails_when_used "$rules: default gives no integer for block"
    copy $rules 's/slots = 1, //'
    fails_when_used "$rules: tiling gives no whole number of slots"
    copy $rules '14s/problem.count/problem.size/'
    fails_when_used "$rules:14: "
    copy $kernel "7s/BLOCK/\${config.blok}/"
    fails_when_used "$kernel:7: "
    copy $kernel '10s/chain.add/chain.ad/'
    exits 0 generate
    grep -qE 'chain\.ad\(.* // plain.cu.in:10$' out
}

time_and_memory_are_limited() {
    copy $rules '6s/^/while true do pcall(function() while true do end end) end/'
    is_left_out "$rules:6: it ran for too long"
    copy $kernel '2s/.*/@ while true do end/'
    fails_when_used "$kernel:2: it ran for too long"
    copy $rules '1s/.*/local text = ("x"):rep(300 << 20)/'
    is_left_out "$rules: it ran out of memory: the limit is 256 MiB"
    copy $rules '1s/.*/local function deeper() return 1 + deeper() end deeper()/'
    is_left_out "$rules:1: .*stack overflow"
}

check the_manual_shows_the_example_as_it_is
check the_example_is_tuned_then_selected_and_without_it_the_ladder_goes_on
check a_family_changes_no_other_kernel
check adding_or_editing_a_family_changes_only_its_own_digest
check a_family_serves_only_the_kinds_that_it_names
check a_rule_that_changes_its_problem_spoils_no_answer
check files_are_read_as_any_editor_saves_them
check a_broken_family_is_reported_and_fails_no_reduction
check a_broken_folder_is_reported_and_fails_no_reduction
check a_bad_name_spoils_no_other_family
check later_mistakes_name_the_users_file
check time_and_memory_are_limited
