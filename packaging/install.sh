#!/bin/bash
# Usage: install.sh install BIN | uninstall
# Works below $INSTALL_DESTDIR$INSTALL_PREFIX. A list of the installed files is kept with them, so
# that an upgrade leaves none of the old ones behind, and nothing else is ever removed.
set -euo pipefail
umask 022

prefix=${INSTALL_PREFIX/#\~\//$HOME/}
root=${INSTALL_DESTDIR/#\~\//$HOME/}$prefix
list=share/tracemill/installed-files

remove_listed() {
    local file folder
    while IFS= read -r file; do rm -f -- "$root/$file"; done <"$root/$list"
    rm -- "$root/$list"
    for folder in "$root/share/tracemill" "$root/share/doc/tracemill"; do
        if [ -d "$folder" ]; then find "$folder" -type d -empty -delete; fi
    done
}

if [ "$1" = uninstall ]; then
    if [ ! -e "$root/$list" ]; then
        echo "make install has put nothing in $root; give the same PREFIX and DESTDIR as then." >&2
        exit 1
    fi
    remove_listed
    exit
fi

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
packaging/lay-out.sh "$2" "$tree"
files=$(find "$tree" ! -type d -printf '%P\n' | LC_ALL=C sort)

if [ -e "$root/$list" ]; then remove_listed; fi
# The list goes first, so that a copy that is cut short can still be removed.
mkdir -p -- "$root/${list%/*}"
printf '%s\n' "$files" >"$root/$list"
# Folders are left to tar to make where missing: those that exist keep their modes and links.
printf '%s\n' "$files" | tar -c -C "$tree" -T - | (cd -- "$root/" && tar -x --no-same-owner)
echo "Installed $root/bin/tracemill"
