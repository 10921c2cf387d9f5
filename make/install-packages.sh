#!/bin/sh
# Usage: install-packages.sh PACKAGE... [--optional PACKAGE...]
# Installs those that are missing; A|B is the first of those that exists. Optional ones are left out
# where the distribution lacks them. It asks no question and starts no daemon.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "make setup needs Debian or Ubuntu. Elsewhere, install the equivalents of: $*" >&2
    exit 1
fi

is_installed() {
    dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

# A name that other packages only provide does not count: Ubuntu's chromium would bring in snapd.
is_available() {
    LC_ALL=C apt-cache policy "^$(echo "$1" | sed 's/[+.]/[&]/g')\$" 2>/dev/null |
        grep -q 'Candidate: [0-9]'
}

# Usage: first_that TEST 'A|B...'
first_that() {
    for name in $(echo "$2" | tr '|' ' '); do
        if "$1" "$name"; then
            echo "$name"
            return
        fi
    done
    return 1
}

required='' optional='' list=required
for package; do
    if [ "$package" = --optional ]; then
        list=optional
    elif first_that is_installed "$package" >/dev/null; then
        continue
    elif [ $list = required ]; then
        required="$required $package"
    else
        optional="$optional $package"
    fi
done
[ -n "$required$optional" ] || exit 0

if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null && exec sudo "$0" "$@"
    echo "make setup needs root or sudo, to install:$required${optional:+, and if it can:$optional}" >&2
    [ -z "$required" ]
    exit
fi

apt-get update -qq
chosen=''
for package in $required; do
    chosen="$chosen $(first_that is_available "$package" || echo "${package%%|*}")"
done
for package in $optional; do
    if name=$(first_that is_available "$package"); then
        chosen="$chosen $name"
    else
        echo "This distribution has no ${package%%|*}; the tests that need it will skip." >&2
    fi
done
[ -n "$chosen" ] || exit 0

# Packages ask this program before they start a daemon. An administrator's own is left in charge.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ] && [ ! -L $policy ]; then
    trap 'rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod 755 $policy
fi

export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
# shellcheck disable=SC2086 # a list of words
apt-get install -y -qq --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 \
    -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold $chosen </dev/null

# The tests start their own, so those that were just installed need not start at boot either.
for package in $chosen; do
    case $package in munge | slurmctld | slurmd)
        update-rc.d "$package" disable 2>/dev/null || true
        rm -f "/etc/systemd/system/multi-user.target.wants/$package.service"
        ;;
    esac
done
