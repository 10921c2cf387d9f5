#!/bin/bash
# Records each test of a suite as FOLDER/NAME/perf.data, so that `tracemill report FOLDER` calls its
# run NAME. It exits as the test does, or as ctest does. See docs/suites.md.
set -euo pipefail

usage() {
    cat >&2 <<END
Usage: $0 FOLDER --ctest BUILD [OPTION of ctest]...
       $0 FOLDER [--name NAME] COMMAND [ARGUMENT]...
END
    exit 2
}

refuse() {
    echo "$0: $1" >&2
    exit 2
}

record_one() {
    local name=$1 status=0 record
    shift
    case /$name/ in
    */.* | *//*) refuse "'$name' cannot name a run: a part of it is empty or starts with a dot" ;;
    esac
    local data=$folder/$name/perf.data
    [ ! -e "$data" ] || refuse "$data is there already; use a new folder, and one name for each test"
    mkdir -p "$folder/$name"
    # CTest looks for a program in the test's folder first.
    if [[ -v RECORD_TESTS_BUILD && $1 != */* && -f $1 && -x $1 ]]; then set -- "./$1" "${@:2}"; fi
    read -ra record <<<"${TRACEMILL_RECORD:--e cs_etm//u}"
    # Quietly, since a runner may judge a test by what it prints.
    perf record -q "${record[@]}" -o "$data" -- "$@" || status=$?
    [ -s "$data" ] || refuse "perf did not record $name; to see why, try: perf record ${record[*]} $1"
    return "$status"
}

# CTest reads the build's own lists of tests through an add_test() that puts this script in front of
# each command. So folders, variables, fixtures, time limits and -j all work as they do without it.
record_ctest() {
    [ -f "$1/CTestTestfile.cmake" ] || refuse "$1 has no CTestTestfile.cmake; name CMake's build folder"
    [ -z "$(ls -A "$folder")" ] || refuse "$folder is not empty, and its old recordings would count as tonight's"
    RECORD_TESTS_BUILD=$(realpath "$1") RECORD_TESTS_SCRIPT=$(realpath "$0")
    export RECORD_TESTS_BUILD RECORD_TESTS_SCRIPT RECORD_TESTS_FOLDER=$folder
    shift
    mkdir "$folder/.ctest"
    cat >"$folder/.ctest/CTestTestfile.cmake" <<'END'
function(add_test name program)
  set(words "")
  if(NOT program STREQUAL "NOT_AVAILABLE")
    set(words [["$ENV{RECORD_TESTS_SCRIPT}" "$ENV{RECORD_TESTS_FOLDER}" --name "${name}"]])
  endif()
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(APPEND words " \"\${ARGV${index}}\"")
  endforeach()
  cmake_language(EVAL CODE "_add_test(\"\${name}\" ${words})")
endfunction()
subdirs("$ENV{RECORD_TESTS_BUILD}")
END
    ctest --test-dir "$folder/.ctest" --no-tests=error "$@"
}

[ $# -ge 2 ] || usage
case $2:$# in
--ctest:2 | --name:[23]) usage ;;
--ctest:* | --name:*) ;;
-*) usage ;;
esac
mkdir -p -- "$1"
folder=$(realpath -- "$1")
case $2 in
--ctest) record_ctest "${@:3}" ;;
--name) record_one "${@:3}" ;;
*) record_one "${2##*/}" "${@:2}" ;;
esac
