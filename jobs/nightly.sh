#!/bin/bash
# Usage: nightly.sh COMMAND [ARGUMENT]...
# Records COMMAND, reports on it against the last good night, and exits as Tracemill does.
# docs/nightly.md lists the TRACEMILL_* variables.
set -euo pipefail

state=${TRACEMILL_STATE:?name a folder that lasts from night to night}
out=${TRACEMILL_OUT:-report}
data=${TRACEMILL_DATA:-}
repeats=${TRACEMILL_REPEATS:-1}
if [ -z "$data" ] && [ $# = 0 ]; then
    echo "Usage: $0 COMMAND [ARGUMENT]...   (or set TRACEMILL_DATA to a recording, or a folder of them)" >&2
    exit 2
fi
if [[ ! $repeats =~ ^[1-9][0-9]{0,3}$ ]]; then
    echo "$0: TRACEMILL_REPEATS is '$repeats'; expected a number from 1 to 9999" >&2
    exit 2
fi

mkdir -p "$state/baseline"
scratch=$(mktemp -d "$state/run.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
# A night that fails must not publish the results of the one before.
for name in junit.xml summary.md; do
    if grep -qsxF "$name" "$out/.tracemill-files"; then rm -f "$out/$name"; fi
done

inputs=("$data")
if [ -z "$data" ]; then
    inputs=()
    read -ra record <<<"${TRACEMILL_RECORD:--e cs_etm//u}"
    for ((repeat = 1; repeat <= repeats; repeat++)); do
        mkdir "$scratch/$repeat"
        inputs+=("$scratch/$repeat/perf.data")
        if ! perf record "${record[@]}" -o "${inputs[-1]}" -- "$@"; then
            echo "$0: perf or the command failed, so there is no report tonight" >&2
            exit 1
        fi
    done
fi

label=${TRACEMILL_LABEL:-$(git rev-parse --short HEAD 2>/dev/null || date +%F)}
read -ra options <<<"${TRACEMILL_OPTIONS:-}"
if [ -n "${TRACEMILL_GATES:-}" ]; then options+=(--gates "$TRACEMILL_GATES"); fi
if [ "$repeats" != 1 ]; then options+=(--repeats); fi

status=0
tracemill report -o "$out" --baseline "$state/baseline" --history "$state/history" \
    --label "$label" "${options[@]}" -- "${inputs[@]}" || status=$?

# A red night is no baseline until someone accepts it, so running the job again cannot hide it.
case $status:${TRACEMILL_ACCEPT:-} in
0:* | [34]:true)
    cp "$out/profile.tmr" "$scratch/profile.tmr"
    mv "$scratch/profile.tmr" "$state/baseline/profile.tmr"
    ;;
esac
exit "$status"
