#!/bin/sh
# Usage: check-packages.sh 'COMPILER FLAGS' PACKAGE:HEADER...
# Names the packages whose headers the compiler cannot find.
set -eu

compiler=$1
shift
missing=''
if ! command -v "${compiler%% *}" >/dev/null; then
    missing=' gcc'
else
    for pair; do
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "${pair#*:}" |
            $compiler -E - >/dev/null 2>&1 || missing="$missing ${pair%%:*}"
    done
fi
if [ -n "$missing" ]; then
    echo "Missing packages:$missing. Install them with: make setup" >&2
    exit 1
fi
