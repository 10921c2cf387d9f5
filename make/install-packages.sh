#!/bin/sh
# Usage: install-packages.sh PACKAGE... [--optional PACKAGE...]
# Installs those that are missing. Optional ones are left out where the distribution lacks them.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "make setup needs Debian or Ubuntu. Elsewhere, install the equivalents of: $*" >&2
    exit 1
fi

required='' optional='' list=required
for package; do
    if [ "$package" = --optional ]; then
        list=optional
    elif dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed'; then
        continue
    elif [ $list = required ]; then
        required="$required $package"
    else
        optional="$optional $package"
    fi
done
[ -n "$required$optional" ] || exit 0

apt_get() {
    if [ "$(id -u)" = 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get "$@"
    else
        sudo DEBIAN_FRONTEND=noninteractive apt-get "$@"
    fi
}

apt_get update -qq
for package in $optional; do
    if apt-get install --simulate "$package" >/dev/null 2>&1; then
        required="$required $package"
    fi
done
# shellcheck disable=SC2086 # a list of words
apt_get install -y -qq --no-install-recommends $required
