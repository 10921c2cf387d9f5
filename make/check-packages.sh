#!/bin/sh
# Usage: check-packages.sh 'COMPILER FLAGS' LLVM_CONFIG PACKAGE:HEADER...
# Names the packages that the build needs and cannot find.
set -eu

compiler=$1 llvm_config=$2
shift 2
missing=''

lacks() {
    case "$missing " in *" $1 "*) ;; *) missing="$missing $1" ;; esac
}

if command -v "${compiler%% *}" >/dev/null; then
    for pair; do
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "${pair#*:}" |
            $compiler -E - >/dev/null 2>&1 || lacks "${pair%%:*}"
    done
    [ -e "$($compiler -print-file-name=libstdc++.so 2>/dev/null)" ] || lacks g++
else
    case $compiler in *clang*) lacks clang ;; *) lacks gcc ;; esac
fi
command -v "$llvm_config" >/dev/null || lacks llvm-dev

if [ -n "$missing" ]; then
    echo "Missing packages:$missing. Install them with: make setup" >&2
    exit 1
fi
