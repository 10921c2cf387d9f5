#!/bin/bash
# Usage: report.sh TRACEMILL
# Turns the variables of `make report`, given as REPORT_* in the environment, into a command.
set -eu

arguments=()

# Make leaves a leading ~ alone, and so does the shell after "NAME=" in some modes.
home_expanded() {
    printf '%s' "${1/#\~\//$HOME/}"
}

add_option() {
    if [ -n "$2" ]; then arguments+=("$1" "$(home_expanded "$2")"); fi
}

if [ -z "$REPORT_DATA" ]; then
    echo "No DATA given: reporting on the bundled sample, a synthesized recording." >&2
    sample=samples/wordfreq
    arguments+=("$sample/etm.data" --symfs "$sample/symfs" --source-map "/build/wordfreq=$sample/src")
elif [ -e "$(home_expanded "$REPORT_DATA")" ]; then
    arguments+=("$(home_expanded "$REPORT_DATA")")
else
    # Not one file, so a list of files or patterns.
    for word in $REPORT_DATA; do arguments+=("$(home_expanded "$word")"); done
fi

add_option -o "${REPORT_OUT:-report}"
add_option --symfs "$REPORT_SYMFS"
add_option --archive "$REPORT_ARCHIVE"
add_option --vmlinux "$REPORT_VMLINUX"
add_option --source-map "$REPORT_SOURCE_MAP"
add_option --baseline "$REPORT_BASELINE"
add_option --history "$REPORT_HISTORY"
add_option --gates "$REPORT_GATES"

# xargs splits FLAGS at spaces and honours quotes, but runs and expands nothing.
flags=$(printf '%s' "$REPORT_FLAGS" | xargs -r printf '%s\n')
if [ -n "$flags" ]; then mapfile -t -O "${#arguments[@]}" arguments <<<"$flags"; fi

exec "$1" report "${arguments[@]}"
